"""Reading saved snapshots. Fields that this release does not know are passed over, so that later ones can add some."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any, TypeVar, get_args

from .._model.declarations import Position
from .._model.results import Case, Finding, Status
from .._support.errors import UserError
from .._support.words import quote
from .._taxonomy.schema import Taxonomy
from .._taxonomy.selectors import check_value, find_dimension
from .._taxonomy.validate import validate
from .snapshot import VERSION, Snapshot

T = TypeVar("T")
_STATUSES = get_args(Status)
_KINDS = {dict: "an object", list: "an array", str: "a string", int: "a whole number", bool: "true or false"}
_BETWEEN = re.compile(r"[\s\ufeff]*")
_HOW = "write one with 'e2e-coverage list --format json'"


def restore(text: str, name: str) -> list[Snapshot]:
    """Return the snapshots in a text. There are several where files were joined, as by ``cat``."""
    snapshots = [_snapshot(data, name) for data in _documents(text, name)]
    if not snapshots:
        raise UserError(f"{name} is not a snapshot: it is empty; {_HOW}")
    return snapshots


def _documents(text: str, name: str) -> Iterator[object]:
    position = 0
    while (gap := _BETWEEN.match(text, position)) and gap.end() < len(text):
        try:
            data, position = json.JSONDecoder().raw_decode(text, gap.end())
        except (ValueError, RecursionError) as error:
            raise UserError(f"{name} is not a snapshot, or is damaged: it is not valid JSON ({error})") from None
        yield data


def _snapshot(data: object, name: str) -> Snapshot:
    if not isinstance(data, dict) or type(data.get("version")) is not int or data["version"] < 1:
        raise UserError(f"{name} is not a snapshot: it has no version number; {_HOW}")
    if data["version"] > VERSION:
        advice = f"this release reads version {VERSION}, so upgrade flake8-e2e-coverage"
        raise UserError(f"{name} is a snapshot of version {data['version']}; {advice}")
    try:
        taxonomy = _taxonomy(_field(data, "taxonomy", dict))
        cases = [_case(entry, index, taxonomy) for index, entry in enumerate(_field(data, "tests", list))]
        findings = [_finding(entry, index) for index, entry in enumerate(_field(data, "findings", list))]
        return Snapshot(taxonomy, cases, findings, _field(data, "commit", str, ""))
    except UserError as error:
        raise UserError(f"{name} is a damaged snapshot: {error}") from None


def _field(entry: object, key: str, kind: type[T], default: T | None = None) -> T:
    if not isinstance(entry, dict):
        raise UserError("it must be an object")
    value = entry.get(key, default)
    if type(value) is not kind:
        raise UserError(f"{quote(key)} must be {_KINDS[kind]}" if key in entry else f"{quote(key)} is missing")
    return value


def _strings(entry: object, key: str) -> list[str]:
    values = _field(entry, key, list)
    if not all(isinstance(value, str) for value in values):
        raise UserError(f"{quote(key)} must be an array of strings")
    return values


def _taxonomy(names: dict[str, object]) -> Taxonomy:
    allowed, descriptions = _field(names, "ALLOWED_VALUES", dict), _field(names, "DESCRIPTIONS", dict, {})

    def described(name: str) -> dict[str, object]:
        texts = _field(descriptions, name, dict, {})
        return {value: texts.get(value) for value in _strings(allowed, name)}

    try:
        return validate(names | {"ALLOWED_VALUES": {n: None if allowed[n] is None else described(n) for n in allowed}})
    except ValueError as error:  # from a pattern whose flags contradict each other
        raise UserError(f"NAME_PATTERNS: {error}") from None


def _case(entry: object, index: int, taxonomy: Taxonomy) -> Case:
    try:
        identifier, given = _field(entry, "id", str), _field(entry, "values", dict)
        for name in given:
            dimension = find_dimension(name, taxonomy.dimensions)
            for value in _strings(given, name):
                check_value(value, dimension)
        status: Any = _field(entry, "status", str)
        if status not in _STATUSES:
            raise UserError(f"{quote(status)} is not a status; use one of {', '.join(_STATUSES)}")
        test = _field(entry, "test", str, "")
        # An entry whose id was edited goes by that id.
        if not test or not (identifier == test or identifier.startswith(test + "[")):
            file, colons, rest = identifier.partition("::")
            test = file + colons + rest.partition("[")[0]
        values = {name: d.ordered(given[name]) for name, d in taxonomy.dimensions.items() if given.get(name)}
        position = Position(_field(entry, "path", str, test.partition("::")[0]), _field(entry, "line", int, 1), 1)
        exact, classified = _field(entry, "exact", bool), _field(entry, "classified", bool, bool(values))
        return Case(test, position, values, status, exact, suffix=identifier[len(test) :], classified=classified)
    except UserError as error:
        raise UserError(f"tests[{index}]: {error}") from None


def _finding(entry: object, index: int) -> Finding:
    try:
        code, message, path = (_field(entry, key, str) for key in ("code", "message", "path"))
        line, column = (_field(entry, key, int) for key in ("line", "column"))
        dimension, value, test = (_field(entry, key, str, "") for key in ("dimension", "value", "test"))
        return Finding(code, message, path, line, column, dimension, value, test)
    except UserError as error:
        raise UserError(f"findings[{index}]: {error}") from None
