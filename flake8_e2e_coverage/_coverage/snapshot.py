"""A suite's tests and findings with their taxonomy, and the JSON that they are saved as."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar, get_args

import attrs

from .._errors import UserError
from .._model import Case, Finding, Place, Status
from .._taxonomy.schema import Selector, Taxonomy
from .._taxonomy.selectors import check_value, find_dimension
from .._taxonomy.validate import validate
from .._words import quote

VERSION = 1
T = TypeVar("T")
# Labels, descriptions and order may differ between snapshots that are merged. What counts may not.
_MUST_AGREE = ("ALLOWED_VALUES", "MULTI_VALUE_DIMS", "DIM_SOURCES", "INVALID_COMBOS", "IMPLIES")


class Snapshot(NamedTuple):
    """Its paths are relative to the project root."""

    taxonomy: Taxonomy
    cases: Sequence[Case]
    findings: Sequence[Finding] = ()
    commit: str = ""

    def where(self, selectors: Sequence[Selector]) -> Snapshot:
        return self._replace(cases=[case for case in self.cases if all(s.matches(case.values) for s in selectors)])


def union(cases: Iterable[Case]) -> list[Case]:
    """Keep one case for each claim of each test, in an order that does not depend on how they were found."""
    merged: dict[object, Case] = {}
    for case in cases:
        key = case.test, frozenset(case.values.items())
        merged[key] = merged[key].merged(case) if key in merged else case
    return sorted(merged.values(), key=lambda case: (case.place, case.test, tuple(case.values.items())))


def merge(named: Sequence[tuple[str, Snapshot]]) -> Snapshot:
    (first_name, first), *others = named
    for name, other in others:
        mine, theirs = (_meaning(snapshot.taxonomy) for snapshot in (first, other))
        for key in mine | theirs:
            if mine.get(key) != theirs.get(key):
                raise UserError(f"cannot merge {first_name} and {name}: their taxonomies differ in {key}")
    dimensions = first.taxonomy.dimensions
    cases = [case for _, snapshot in named for case in snapshot.cases]
    reordered = (
        attrs.evolve(c, values={n: d.ordered(c.values[n]) for n, d in dimensions.items() if n in c.values})
        for c in cases
    )
    findings = {finding for _, snapshot in named for finding in snapshot.findings}
    commits = {snapshot.commit for _, snapshot in named}
    return Snapshot(
        first.taxonomy,
        union(reordered if others else cases),
        in_order(findings),
        commits.pop() if len(commits) == 1 else "",
    )


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda f: (f.path, f.line, f.column, f.code, f.message))


def _meaning(taxonomy: Taxonomy) -> dict[str, object]:
    names = taxonomy_names(taxonomy)
    values = {
        f"ALLOWED_VALUES[{quote(name)}]": (listed is None, sorted(listed or ()))
        for name, listed in sorted(names["ALLOWED_VALUES"].items())
    }
    entries = {key: names[key].items() if isinstance(names[key], dict) else names[key] for key in _MUST_AGREE[1:]}
    return values | {key: sorted(json.dumps(e, sort_keys=True) for e in listed) for key, listed in entries.items()}


def taxonomy_names(taxonomy: Taxonomy) -> dict[str, Any]:
    """Spell a taxonomy with the names that a taxonomy file uses, so that one validator reads both."""
    dimensions = taxonomy.dimensions.values()
    implies: dict[str, list[str]] = {}
    for when, pairs in taxonomy.implies:
        implies.setdefault(str(when), []).extend(f"{name}={value}" for name, value in pairs)
    requires: dict[str, list[str]] = {}
    for when, needs in taxonomy.requires:
        requires.setdefault(str(when), []).extend(map(str, needs))
    return {
        "ALLOWED_VALUES": {d.name: None if d.values is None else dict(d.values) for d in dimensions},
        "REQUIRED_DIMS": [d.name for d in dimensions if d.required],
        "MULTI_VALUE_DIMS": [d.name for d in dimensions if d.multi],
        "DIM_ORDER": [d.name for d in dimensions],
        "DIM_LABELS": {d.name: d.label for d in dimensions},
        "INVALID_COMBOS": [dict(rule) for rule in taxonomy.invalid],
        "RENAMED_VALUES": {d.name: dict(d.renamed) for d in dimensions if d.renamed},
        "MARKER": taxonomy.marker,
        "DIM_SOURCES": {d.name: f"args:{d.mark}" if d.mark else d.source for d in dimensions},
        "NAME_PATTERNS": [_with_flags(pattern) for pattern in taxonomy.patterns],
        "PROBES": {d.name: {value: list(names) for value, names in d.probes.items()} for d in dimensions if d.probes},
        "IMPLIES": implies,
        "REQUIRES": requires,
    }


def _with_flags(pattern: re.Pattern[str]) -> str:
    letters = "".join(letter for letter in "aimsx" if pattern.flags & getattr(re, letter.upper()))
    return (
        f"(?{letters}){pattern.pattern}"
        if letters and not pattern.pattern.startswith(f"(?{letters})")
        else pattern.pattern
    )


def finding_json(finding: Finding) -> dict[str, object]:
    fields = "code", "message", "path", "line", "column", "dimension", "value", "test"
    return {field: getattr(finding, field) for field in fields}


def case_json(case: Case) -> dict[str, object]:
    return {
        "id": case.id,
        "values": case.values,
        "status": case.status,
        "exact": case.exact,
        "test": case.test,
        "classified": case.classified,
        "path": case.place.path,
        "line": case.place.line,
    }


def dumps(snapshot: Snapshot) -> str:
    """Write one test or finding a line, so that saved snapshots diff well."""

    def array(entries: Iterable[object]) -> str:
        body = ",\n    ".join(map(json.dumps, entries))
        return f"[\n    {body}\n  ]" if body else "[]"

    fields = {
        "version": json.dumps(VERSION),
        "commit": json.dumps(snapshot.commit),
        "taxonomy": json.dumps(taxonomy_names(snapshot.taxonomy)),
        "findings": array(map(finding_json, snapshot.findings)),
        "tests": array(map(case_json, snapshot.cases)),
    }
    return "{\n" + ",\n".join(f'  "{key}": {text}' for key, text in fields.items()) + "\n}\n"


def loads(text: str, name: str) -> Snapshot:
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{name} is not a snapshot: it is not valid JSON ({error})") from None
    if not isinstance(data, dict) or type(data.get("version")) is not int or data["version"] < 1:
        raise UserError(f"{name} is not a snapshot: it has no version; write one with 'list --format json'")
    if data["version"] > VERSION:
        raise UserError(f"{name} is a snapshot of version {data['version']}; upgrade flake8-e2e-coverage to read it")
    try:
        taxonomy = validate(_field(data, "taxonomy", dict))
        cases = [_case(entry, taxonomy) for entry in _field(data, "tests", list)]
        findings = [_finding(entry) for entry in _field(data, "findings", list)]
        return Snapshot(taxonomy, cases, findings, _field(data, "commit", str, ""))
    except UserError as error:
        raise UserError(f"{name} is a damaged snapshot: {error}") from None


def _field(entry: object, key: str, kind: type[T], default: T | None = None) -> T:
    value = entry.get(key, default) if isinstance(entry, Mapping) else None
    if type(value) is not kind:
        raise UserError(f"{quote(key)} is missing or is no {kind.__name__}")
    return value


def _case(entry: object, taxonomy: Taxonomy) -> Case:
    identifier = _field(entry, "id", str)
    try:
        given = _field(entry, "values", dict)
        for name in given:
            dimension = find_dimension(name, taxonomy.dimensions)
            for value in _field(given, name, list):
                check_value(_field({name: value}, name, str), dimension)
        status: Any = _field(entry, "status", str)
        if status not in get_args(Status):
            raise UserError(f"{quote(status)} is not a status")
        test = _field(entry, "test", str, identifier.partition("[")[0])
        # An entry whose id was edited goes by that id.
        test = test if identifier.startswith(test) and identifier[len(test) :][:1] in ("", "[") else identifier
        values = {name: d.ordered(given[name]) for name, d in taxonomy.dimensions.items() if given.get(name)}
        place = Place(_field(entry, "path", str, test.partition("::")[0]), _field(entry, "line", int, 1), 1)
        exact, classified = _field(entry, "exact", bool), _field(entry, "classified", bool, bool(values))
        return Case(test, place, values, status, exact, suffix=identifier[len(test) :], classified=classified)
    except UserError as error:
        raise UserError(f"test {quote(identifier)}: {error}") from None


def _finding(entry: object) -> Finding:
    code, message, path = (_field(entry, key, str) for key in ("code", "message", "path"))
    dimension, value, test = (_field(entry, key, str, "") for key in ("dimension", "value", "test"))
    return Finding(
        code, message, path, _field(entry, "line", int), _field(entry, "column", int), dimension, value, test
    )
