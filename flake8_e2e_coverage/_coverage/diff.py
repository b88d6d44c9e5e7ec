"""What changed between two snapshots, and whether that should block."""

from __future__ import annotations

import bisect
import collections
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

import attrs

from .._model import Case, Finding
from .._taxonomy.schema import Taxonomy
from .cells import Cell, Space, cells_of, test_counts
from .snapshot import Snapshot

Verdict = Literal["added", "removed", "regressed", "improved", "unchanged"]


class Figures(NamedTuple):
    """One side's totals, against today's taxonomy. ``covered`` has the cells of one value, of two, and so on."""

    tests: int
    classified: int
    covered: tuple[int, ...]


class Diff(NamedTuple):
    # Each lost cell with the tests that covered it.
    lost: Mapping[Cell, Sequence[str]]
    # The lost cells that a test may still cover, since it can no longer be read exactly.
    unsure: Collection[Cell]
    gained: Sequence[Cell]
    new_findings: Sequence[Finding]
    fixed_findings: Sequence[Finding]
    verdicts: Mapping[str, Verdict]
    before: Figures
    after: Figures
    possible: tuple[int, ...]

    @property
    def blocking(self) -> bool:
        return bool(self.new_findings) or len(self.lost) > len(self.unsure)


def diff(base: Snapshot, head: Snapshot, names: Collection[str], strength: int) -> Diff:
    taxonomy = head.taxonomy
    old_cases = [_translated(case, taxonomy) for case in base.cases]
    space = Space(taxonomy, names, [*old_cases, *head.cases])
    strengths = range(1, min(strength, len(space.axes)) + 1)
    possible = tuple(map(space.checked_size, strengths))
    old, new = ([space.covered(cases, each) for each in strengths] for cases in (old_cases, head.cases))
    old_cells, new_cells = set().union(*old), set().union(*new)
    old_tests, new_tests = _by_test(old_cases), _by_test(head.cases)

    def cells(cases: Iterable[Case], names: Collection[str]) -> set[Cell]:
        claims = [case.values for case in cases if case.covers]
        return {cell for claim in claims for each in strengths or [1] for cell in cells_of(claim, names, each)}

    lost: dict[Cell, list[str]] = {cell: [] for cell in space.in_order(old_cells - new_cells)}
    verdicts: dict[str, Verdict] = {}
    for test in sorted(old_tests.keys() | new_tests.keys()):
        was, now = old_tests.get(test, []), new_tests.get(test, [])
        if was and now and _claims(was) == _claims(now):
            verdicts[test] = "unchanged"
            continue
        had, has = cells(was, taxonomy.dimensions), cells(now, taxonomy.dimensions)
        changed: Verdict = "regressed" if had - has else "improved" if has - had else "unchanged"
        verdicts[test] = "added" if not was else "removed" if not now else changed
        for cell in lost.keys() & had:
            lost[cell].append(test)
    blurred = _became_inexact(old_tests, new_tests)
    new_findings, fixed_findings = _unmatched(base, head)
    return Diff(
        lost,
        {cell for cell, tests in lost.items() if not blurred.isdisjoint(tests)},
        space.in_order(new_cells - old_cells),
        new_findings,
        fixed_findings,
        verdicts,
        Figures(*test_counts(old_cases), tuple(map(len, old))),
        Figures(*test_counts(head.cases), tuple(map(len, new))),
        possible,
    )


def _translated(case: Case, taxonomy: Taxonomy) -> Case:
    """Spell an old claim in today's values, leaving out those that are gone."""
    values = {}
    for name, dimension in taxonomy.dimensions.items():
        renamed = (dimension.renamed.get(value, value) for value in case.values.get(name, ()))
        if kept := dimension.ordered(value for value in renamed if value is not None and dimension.allows(value)):
            values[name] = kept
    return case if values == case.values else attrs.evolve(case, values=values)


def _by_test(cases: Iterable[Case]) -> dict[str, list[Case]]:
    tests: dict[str, list[Case]] = {}
    for case in cases:
        tests.setdefault(case.test, []).append(case)
    return tests


def _claims(cases: Iterable[Case]) -> set[object]:
    return {tuple(case.values.items()) for case in cases if case.covers}


def _name(test: str) -> str:
    """Return what stays of an id when its file moves."""
    return test.partition("::")[2] or test


def _became_inexact(old: Mapping[str, list[Case]], new: Mapping[str, list[Case]]) -> set[str]:
    inexact = {test for test, cases in new.items() if not all(case.exact for case in cases)}
    moved = {_name(test) for test in inexact - old.keys()}
    exact = (test for test, cases in old.items() if all(case.exact for case in cases))
    return {test for test in exact if test in inexact or (test not in new and _name(test) in moved)}


class _Located(NamedTuple):
    finding: Finding
    about: tuple[str, str, str]
    test: str


def _located(snapshot: Snapshot, taxonomy: Taxonomy) -> list[_Located]:
    """A finding in a decorator is taken to be about the next test in its file."""
    places = sorted((case.place.path, case.place.line, case.test) for case in snapshot.cases)
    located = []
    for finding in snapshot.findings:
        index = bisect.bisect_left(places, (finding.path, finding.line, ""))
        nearest = places[index][2] if index < len(places) and places[index][0] == finding.path else ""
        dimension = taxonomy.dimensions.get(finding.dimension)
        renamed = dimension.renamed if dimension and finding.code != "COV003" else {}
        value = ",".join(sorted(renamed.get(part) or part for part in finding.value.split(",")))
        located.append(_Located(finding, (finding.code, finding.dimension, value), _name(finding.test or nearest)))
    return located


def _unmatched(base: Snapshot, head: Snapshot) -> tuple[list[Finding], list[Finding]]:
    """Pair findings off, the likeliest pairs first. Return what is left on each side: the new and the fixed."""
    old, new = _located(base, head.taxonomy), _located(head, head.taxonomy)
    keys: list[Callable[[_Located], object]] = [
        lambda each: (each.about, each.test, each.finding.path),
        lambda each: (each.about, each.test),
        # A marker that lacks fewer dimensions than it did has no new fault.
        lambda each: (each.finding.code, each.test, each.finding.path),
        lambda each: (each.about, each.finding.path),
        lambda each: each.about,
    ]
    for key in keys:
        waiting: dict[object, collections.deque[_Located]] = {}
        for each in old:
            waiting.setdefault(key(each), collections.deque()).append(each)
        left = []
        for each in new:
            queue = waiting.get(key(each))
            if queue and _is_no_worse(each, queue[0]):
                queue.popleft()
            else:
                left.append(each)
        still = {id(each) for queue in waiting.values() for each in queue}
        old, new = [each for each in old if id(each) in still], left
    return [each.finding for each in new], [each.finding for each in old]


def _is_no_worse(new: _Located, old: _Located) -> bool:
    if new.finding.code in ("COV001", "COV009"):
        return set(new.finding.dimension.split(",")) <= set(old.finding.dimension.split(","))
    return new.about == old.about
