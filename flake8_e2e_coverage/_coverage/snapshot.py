"""A suite's tests and findings with their taxonomy, and the JSON that they are saved as."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from .._model.results import Case, Finding
from .._taxonomy.schema import Selector, Taxonomy

# docs/snapshot.rst describes the format. Fields can be added; any other change needs a new version.
VERSION = 1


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
    return sorted(merged.values(), key=lambda case: (case.position, case.test, tuple(case.values.items())))


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda f: (f.path, f.line, f.column, f.code, f.message))


def _taxonomy_json(taxonomy: Taxonomy) -> dict[str, object]:
    """Spell a taxonomy with the names that a taxonomy file uses, so that one validator reads both.

    Whatever has an order is an array, since programs that pass JSON on are free to sort an object's keys.
    """
    dimensions = taxonomy.dimensions.values()
    descriptions = {d.name: {value: text for value, text in (d.values or {}).items() if text} for d in dimensions}
    implies: dict[str, list[str]] = {}
    for when, pairs in taxonomy.implies:
        implies.setdefault(str(when), []).extend(f"{name}={value}" for name, value in pairs)
    requires: dict[str, list[str]] = {}
    for when, needs in taxonomy.requires:
        requires.setdefault(str(when), []).extend(map(str, needs))
    return {
        "ALLOWED_VALUES": {d.name: None if d.values is None else list(d.values) for d in dimensions},
        "DESCRIPTIONS": {name: texts for name, texts in descriptions.items() if texts},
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
    prefix = f"(?{letters})" if letters else ""
    return prefix + pattern.pattern.removeprefix(prefix)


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
        "path": case.position.path,
        "line": case.position.line,
    }


def dumps(snapshot: Snapshot) -> str:
    return json_by_line(
        {
            "version": VERSION,
            "commit": snapshot.commit,
            "taxonomy": _taxonomy_json(snapshot.taxonomy),
            "findings": map(finding_json, snapshot.findings),
            "tests": map(case_json, snapshot.cases),
        }
    )


def json_by_line(fields: Mapping[str, object]) -> str:
    """Write an object, each iterator in it as an array with one entry a line.

    That diffs well, and takes a fraction of the time and memory of ``json.dumps(indent=2)``.
    """

    def spelt(value: object) -> str:
        if not isinstance(value, Iterator):
            return json.dumps(value)
        body = ",\n    ".join(map(json.dumps, value))
        return f"[\n    {body}\n  ]" if body else "[]"

    return "{\n" + ",\n".join(f'  "{key}": {spelt(value)}' for key, value in fields.items()) + "\n}\n"
