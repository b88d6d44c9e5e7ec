"""Reading and merging saved snapshots. Unknown fields are passed over, so that later releases can add some."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar, get_args

from .._config.entries import takes_in
from .._model.cases import (
    MISS_KINDS,
    Case,
    CodeFacts,
    Doubts,
    JobCommand,
    JobFacts,
    Labelling,
    Miss,
    Part,
    RunFacts,
    Sighting,
    Status,
)
from .._model.declarations import Claim, Pair, Position
from .._model.findings import Finding
from .._support.errors import UserError
from .._support.words import quote
from .._taxonomy.formulas import Term
from .._taxonomy.schema import Taxonomy
from .._taxonomy.selectors import check_value, find_dimension
from .snapshot import VERSION, Snapshot, has_outcome, in_order, union

T = TypeVar("T")
# Makes a taxonomy of its tables. The caller brings it, since some tables belong to features.
Validator = Callable[[Mapping[str, object]], Taxonomy]
_STATUSES = get_args(Status)
_JSON_TYPES = {dict: "an object", list: "an array", str: "a string", int: "a whole number", bool: "true or false"}
_GAP_BETWEEN_DOCUMENTS = re.compile(r"[\s\ufeff]*")
_HOW_TO_WRITE_ONE = "write one with 'e2e-coverage list --format json'"


def restore(text: str, name: str, validate: Validator) -> list[Snapshot]:
    """Return the snapshots in a text. There are several where files were joined, as by ``cat``."""
    snapshots = [_snapshot(data, name, validate) for data in _documents(text, name)]
    if not snapshots:
        raise UserError(f"{name} is not a snapshot: it is empty; {_HOW_TO_WRITE_ONE}")
    return snapshots


def _documents(text: str, name: str) -> Iterator[object]:
    position = 0
    while (gap := _GAP_BETWEEN_DOCUMENTS.match(text, position)) and gap.end() < len(text):
        try:
            data, position = json.JSONDecoder().raw_decode(text, gap.end())
        except (ValueError, RecursionError) as error:
            raise UserError(f"{name} is not a snapshot, or is damaged: it is not valid JSON ({error})") from None
        yield data


def _snapshot(data: object, name: str, validate: Validator) -> Snapshot:
    if not isinstance(data, dict) or type(data.get("version")) is not int or data["version"] < 1:
        raise UserError(f"{name} is not a snapshot: it has no version number; {_HOW_TO_WRITE_ONE}")
    if data["version"] > VERSION:
        advice = f"this release reads version {VERSION}, so upgrade flake8-e2e-coverage"
        raise UserError(f"{name} is a snapshot of version {data['version']}; {advice}")
    try:
        tables = _field(data, "taxonomy", dict)
        taxonomy = _taxonomy(tables, validate)
        cases = _array(data, "tests", lambda entry: _case(entry, taxonomy, tables.get("CI_JOBS", {})))
        findings = _array(data, "findings", _finding)
        commit = _field(data, "commit", str, "")
        mixed, jobs = _strings(data, "mixed_commits", []), dict(_array(data, "jobs", _job, []))
        is_run = has_outcome(cases) or _field(data, "run", bool, False)
        return Snapshot(taxonomy, cases, findings, commit, mixed_commits=mixed, jobs=jobs, is_run=is_run)
    except UserError as error:
        raise UserError(f"{name} is a damaged snapshot: {error}") from None


def _field(entry: object, key: str, kind: type[T], default: T | None = None) -> T:
    if not isinstance(entry, dict):
        raise UserError("it must be an object")
    value = entry.get(key, default)
    if type(value) is not kind:
        if key not in entry:
            raise UserError(f"{quote(key)} is missing")
        raise UserError(f"{quote(key)} must be {_JSON_TYPES[kind]}")
    return value


def _strings(entry: object, key: str, default: list[str] | None = None) -> list[str]:
    values = _field(entry, key, list, default)
    if not all(isinstance(value, str) for value in values):
        raise UserError(f"{quote(key)} must be an array of strings")
    return values


def _taxonomy(tables: dict[str, object], validate: Validator) -> Taxonomy:
    allowed = _field(tables, "ALLOWED_VALUES", dict)
    descriptions = _field(tables, "DESCRIPTIONS", dict, {})
    described: dict[str, object] = {}
    for name, values in allowed.items():
        if values is None:
            described[name] = None
        else:
            texts = _field(descriptions, name, dict, {})
            described[name] = {value: texts.get(value) for value in _strings(allowed, name)}
    try:
        return validate(tables | {"ALLOWED_VALUES": described})
    except ValueError as error:  # from a pattern whose flags contradict each other
        raise UserError(f"NAME_PATTERNS: {error}") from None


def _array(data: object, key: str, read: Callable[[object], T], default: list[object] | None = None) -> list[T]:
    """Read each entry of an array, and say which one a complaint is about."""
    results = []
    for index, entry in enumerate(_field(data, key, list, default)):
        try:
            results.append(read(entry))
        except UserError as error:
            raise UserError(f"{key}[{index}]: {error}") from None
    return results


def _case(entry: object, taxonomy: Taxonomy, ci_jobs: Mapping[str, Any]) -> Case:
    case_id = _field(entry, "id", str)
    values = _claim(_field(entry, "values", dict), taxonomy)
    status: Any = _field(entry, "status", str)
    if status not in _STATUSES:
        raise UserError(f"{quote(status)} is not a status; use one of {', '.join(_STATUSES)}")
    test = _test_id(case_id, _field(entry, "test", str, ""))
    path = _field(entry, "path", str, test.partition("::")[0])
    exact = _field(entry, "exact", bool)
    data = _field(entry, "data", dict, {})
    doubts = Doubts()
    if not exact:
        hidden = frozenset(_strings(entry, "may_hide", list(taxonomy.dimensions)))
        doubts = Doubts(exact=False, reason=_field(entry, "reason", str, ""), hidden=hidden)
    return Case(
        test,
        Position(path, _field(entry, "line", int, 1), 1),
        values,
        status,
        suffix=case_id.removeprefix(test),
        is_test=_field(entry, "is_test", bool, True),
        also_failed=_field(entry, "failed", bool, False) and status == "passed",
        labels=Labelling(
            classified=_field(entry, "classified", bool, bool(values)), derived=tuple(_strings(entry, "derived", []))
        ),
        doubts=doubts,
        code=CodeFacts(
            inferred=tuple(_strings(entry, "inferred", [])),
            shown=dict(_sighting(each, taxonomy) for each in _field(entry, "evidence", list, [])),
            data=(_field(data, "path", str, ""), _field(data, "line", int, 0)),
        ),
        jobs=JobFacts(() if exact else _possible_jobs(entry, path, ci_jobs), tuple(_array(entry, "parts", _part, []))),
        run=RunFacts(note=_field(entry, "note", str, ""), misses=tuple(_array(entry, "missed", _miss, []))),
    )


def _miss(entry: object) -> Miss:
    miss = Miss(*(_field(entry, key, str) for key in Miss._fields))
    if miss.kind not in MISS_KINDS:
        raise UserError(f"{quote(miss.kind)} is not a kind; use one of {', '.join(MISS_KINDS)}")
    return miss


def _job(entry: object) -> tuple[str, list[JobCommand]]:
    def command(each: object) -> JobCommand:
        path, text, doubt = (_field(each, key, str) for key in ("path", "text", "doubt"))
        return JobCommand(path, _field(each, "line", int), text, doubt, tuple(_strings(each, "triggers", [])))

    return _field(entry, "name", str), _array(entry, "commands", command)


def _part(entry: object) -> Part:
    def near(each: object) -> tuple[str, str, str]:
        return _field(each, "job", str), _field(each, "place", str), _field(each, "why", str)

    jobs, possible_jobs, suffixes = (tuple(_strings(entry, key, [])) for key in ("jobs", "possible_jobs", "suffixes"))
    weak = _field(entry, "weakness", dict, {})
    weakness = tuple(_field(weak, key, str) for key in ("kind", "place", "why")) if weak else ()
    return Part(jobs, possible_jobs, suffixes, tuple(_array(entry, "near", near, [])), weakness=weakness)


def _possible_jobs(entry: object, path: str, ci_jobs: Mapping[str, Any]) -> tuple[str, ...]:
    """Where the field is absent, any job whose paths hold an inexact test may select it."""
    holding = []
    for name, job in ci_jobs.items():
        starts = job.get("paths", ["."]) if isinstance(job, dict) else []
        if any(takes_in(start.partition("::")[0], path) for start in ([starts] if isinstance(starts, str) else starts)):
            holding.append(name)
    return tuple(_strings(entry, "possible_jobs", holding))


def _sighting(entry: object, taxonomy: Taxonomy) -> tuple[Pair, Sighting]:
    dimension = find_dimension(_field(entry, "dimension", str), taxonomy.dimensions)
    position = Position(_field(entry, "path", str), _field(entry, "line", int), 1)
    value = check_value(_field(entry, "value", str), dimension)
    return (dimension.name, value), Sighting(position, _field(entry, "clue", str), _field(entry, "text", str, ""))


def _claim(values: dict[str, list[str]], taxonomy: Taxonomy) -> Claim:
    for name in values:
        dimension = find_dimension(name, taxonomy.dimensions)
        for value in _strings(values, name):
            check_value(value, dimension)
    return taxonomy.in_order(values)


def _test_id(case_id: str, saved: str) -> str:
    """Return the id without its suffix. If someone has edited the id, it wins over the saved field."""
    if saved and (case_id == saved or case_id.startswith(saved + "[")):
        return saved
    file, colons, rest = case_id.partition("::")
    return file + colons + rest.partition("[")[0]


def _finding(entry: object) -> Finding:
    command = _field(entry, "command", dict, {})
    return Finding(
        code=_field(entry, "code", str),
        message=_field(entry, "message", str),
        path=_field(entry, "path", str),
        line=_field(entry, "line", int),
        column=_field(entry, "column", int),
        dimension=_field(entry, "dimension", str, ""),
        value=_field(entry, "value", str, ""),
        test=_field(entry, "test", str, ""),
        about=tuple(_strings(entry, "about", [])),
        command=(_field(command, "path", str, ""), _field(command, "line", int, 0)),
        jobs=tuple(_strings(command, "jobs", [])),
    )


def merge(named: Sequence[tuple[str, Snapshot]]) -> Snapshot:
    """Return the union, with the first one's labels and order."""
    (first_name, first), *others = named
    cases = list(first.cases)
    findings = list(first.findings)
    for name, other in others:
        if table := _first_difference(first.taxonomy, other.taxonomy):
            advice = "take them at the same commit, or compare them with 'diff'"
            raise UserError(f"cannot merge {first_name} and {name}: their taxonomies differ in {table}; {advice}")
        cases += [case._replace(values=first.taxonomy.in_order(case.values)) for case in other.cases]
        findings += other.findings
    is_run = any(snapshot.is_run for _, snapshot in named)
    if is_run and others:  # a listing says which tests there are, and only a run says which of them ran
        cases = [
            case._replace(status="skipped") if case.is_python and case.status == "active" else case for case in cases
        ]
    commits = {snapshot.commit for _, snapshot in named}
    known = sorted(commits.union(*(snapshot.mixed_commits for _, snapshot in named)) - {""})
    jobs = next((snapshot.jobs for _, snapshot in named if snapshot.jobs), first.jobs)
    merged = Snapshot(first.taxonomy, union(cases), in_order(dict.fromkeys(findings)), jobs=jobs, is_run=is_run)
    return merged._replace(
        commit=first.commit if len(commits) == 1 else "", mixed_commits=known if len(known) > 1 else ()
    )


def _first_difference(one: Taxonomy, other: Taxonomy) -> str | None:
    mine, theirs = _tables_that_count(one), _tables_that_count(other)
    for table in sorted(mine | theirs):
        if mine.get(table) != theirs.get(table):
            return table
    return None


def _tables_that_count(taxonomy: Taxonomy) -> dict[str, object]:
    """Return what decides the counts. Labels, descriptions and order do not."""
    dimensions = taxonomy.dimensions.values()
    implications: set[object] = set()
    for when, pairs in taxonomy.implies:
        if isinstance(when, Term):
            for value in when.values or [""]:
                implications.update((when.dimension, value, pair) for pair in pairs)
        else:
            implications.update((when, pair) for pair in pairs)
    tables: dict[str, object] = {
        "MULTI_VALUE_DIMS": {dimension.name for dimension in dimensions if dimension.multi},
        "DIM_SOURCES": {dimension.name: dimension.source.spelling(dimension) for dimension in dimensions},
        "INVALID_COMBOS": set(taxonomy.invalid_sets),
        "IMPLIES": implications,
    }
    for dimension in dimensions:
        tables[f"ALLOWED_VALUES[{quote(dimension.name)}]"] = dimension.is_open, set(dimension.values or ())
    return tables
