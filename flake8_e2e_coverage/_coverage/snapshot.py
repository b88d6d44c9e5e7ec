"""A suite's tests and findings with their taxonomy, and the JSON that they are saved as."""

from __future__ import annotations

import json
import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from .._model.cases import Case, JobCommand, Part, Sighting
from .._model.declarations import Pair
from .._model.findings import Finding
from .._taxonomy.formulas import Formula, all_of
from .._taxonomy.saved import taxonomy_json
from .._taxonomy.schema import Taxonomy

# docs/snapshot.rst describes the format. Fields can be added; any other change needs a new version.
VERSION = 1


class Snapshot(NamedTuple):
    """Its paths are relative to the project root."""

    taxonomy: Taxonomy
    cases: Sequence[Case]
    findings: Sequence[Finding] = ()
    commit: str = ""
    # The cases that ``where`` has left out.
    deselected: Sequence[Case] = ()
    # If it was merged from snapshots of different commits, those commits.
    mixed_commits: Sequence[str] = ()
    jobs: Mapping[str, Sequence[JobCommand]] = {}
    # Whether its statuses come from a run.
    is_run: bool = False

    def only_tests(self) -> Snapshot:
        """Leave out the Bazel targets that are no tests."""
        return self._replace(cases=[case for case in self.cases if case.is_test])

    def where(self, selectors: Sequence[Formula]) -> Snapshot:
        if not selectors:
            return self
        selector = all_of(selectors)
        selected, deselected = [], list(self.deselected)
        for case in self.cases:
            if selector.truth(self.taxonomy.facts_of(case)):
                selected.append(case)
            else:
                deselected.append(case)
        return self._replace(cases=selected, deselected=deselected)


def has_outcome(cases: Iterable[Case]) -> bool:
    return any(case.status in ("passed", "failed") for case in cases)


def union(cases: Iterable[Case]) -> list[Case]:
    """Keep one case for each claim of each test, in an order that does not depend on how they were found."""
    merged: dict[object, Case] = {}
    for case in cases:
        key = case.test, case.entry_key
        merged[key] = merged[key].merged(case) if key in merged else case
    return sorted(merged.values(), key=lambda case: (case.position, case.test, case.claim_key, case.leads))


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=operator.attrgetter("path", "line", "column", "code", "message"))


def finding_json(finding: Finding) -> dict[str, object]:
    fields = "code", "message", "path", "line", "column", "dimension", "value", "test"
    entry = {field: getattr(finding, field) for field in fields}
    if finding.about:
        entry["about"] = finding.about
    if finding.command[0]:
        entry["command"] = {"path": finding.command[0], "line": finding.command[1], "jobs": finding.jobs}
    return entry


def case_json(case: Case, taxonomy: Taxonomy) -> dict[str, object]:
    entry: dict[str, object] = {
        "id": case.id,
        "values": case.values,
        "status": case.status,
        "exact": case.exact,
        "test": case.test,
        "classified": case.classified,
        "path": case.position.path,
        "line": case.position.line,
    }
    if not case.exact and case.doubts.reason:
        entry["reason"] = case.doubts.reason
    if not case.exact and case.doubts.hidden != taxonomy.dimensions.keys():
        entry["may_hide"] = sorted(case.doubts.hidden)
    if not case.exact and taxonomy.has_jobs:
        entry["possible_jobs"] = case.jobs.possible
    if case.jobs.parts:
        entry["parts"] = [_part_json(part) for part in case.jobs.parts]
    if case.code.data[0]:
        entry["data"] = {"path": case.code.data[0], "line": case.code.data[1]}
    if case.labels.derived:
        entry["derived"] = case.labels.derived
    if case.code.inferred:
        entry["inferred"] = case.code.inferred
    if case.leads:
        entry["shown"] = {name: [value for other, value in case.leads if other == name] for name, _ in case.leads}
    if case.code.shown:
        entry["evidence"] = [_sighting_json(pair, sighting) for pair, sighting in case.code.shown.items()]
    if case.also_failed:
        entry["failed"] = True
    if case.run.note and not case.covers:
        entry["note"] = case.run.note
    if case.run.misses:
        entry["missed"] = [miss._asdict() for miss in case.run.misses]
    if not case.is_test:
        entry["is_test"] = False
    return entry


def _part_json(part: Part) -> dict[str, object]:
    near = [{"job": job, "place": place, "why": why} for job, place, why in part.near]
    fields = {"jobs": part.jobs, "possible_jobs": part.possible_jobs, "suffixes": part.suffixes, "near": near}
    weakness = dict(zip(("kind", "place", "why"), part.weakness, strict=False))
    return {name: value for name, value in {**fields, "weakness": weakness}.items() if value}


def _sighting_json(pair: Pair, sighting: Sighting) -> dict[str, object]:
    position, clue, text = sighting
    entry = {"dimension": pair[0], "value": pair[1], "clue": clue, "path": position.path, "line": position.line}
    return {**entry, "text": text} if text else entry


def dumps(snapshot: Snapshot) -> str:
    mixed = {"mixed_commits": snapshot.mixed_commits} if snapshot.mixed_commits else {}
    jobs = ({"name": name, "commands": [each._asdict() for each in snapshot.jobs[name]]} for name in snapshot.jobs)
    return json_by_line(
        {
            "version": VERSION,
            "commit": snapshot.commit,
            **mixed,
            **({"run": True} if snapshot.is_run and not has_outcome(snapshot.cases) else {}),
            "taxonomy": taxonomy_json(snapshot.taxonomy),
            **({"jobs": jobs} if snapshot.jobs else {}),
            "findings": map(finding_json, snapshot.findings),
            "tests": (case_json(case, snapshot.taxonomy) for case in snapshot.cases),
        }
    )


def json_by_line(fields: Mapping[str, object]) -> str:
    """Write an object, each iterator in it as an array with one entry a line.

    That diffs well, and takes a fraction of the time and memory of ``json.dumps(indent=2)``.
    """
    members = [f'  "{key}": {_json_value(value)}' for key, value in fields.items()]
    return "{\n" + ",\n".join(members) + "\n}\n"


def _json_value(value: object) -> str:
    if not isinstance(value, Iterator):
        return json.dumps(value)
    body = ",\n    ".join(map(json.dumps, value))
    return f"[\n    {body}\n  ]" if body else "[]"
