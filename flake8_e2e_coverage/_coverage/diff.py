"""What changed between two snapshots, and whether that should block."""

from __future__ import annotations

import functools
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

import attrs

from .._model.results import Case, Finding
from .._taxonomy.schema import Taxonomy
from .cells import Cell, Space, cells_of, test_counts, within_limit
from .matching import name_of, unmatched
from .snapshot import Snapshot

Verdict = Literal["added", "removed", "regressed", "improved", "unchanged"]
_Claims = frozenset[tuple[tuple[str, tuple[str, ...]], ...]]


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
    # The tests that are still there but cover nothing, as skipped or failed.
    stopped: Mapping[str, str]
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
    # Only covered cells are listed, so a huge space with few tests is no trouble.
    possible, listed = [], 0
    for each in strengths:
        possible.append(space.size(each))
        listed += min(possible[-1], max(space.most_covered(cases, each) for cases in (old_cases, head.cases)))
        within_limit(listed)
    old, new = ([space.covered(cases, each) for each in strengths] for cases in (old_cases, head.cases))
    old_cells, new_cells = set().union(*old), set().union(*new)
    old_tests, new_tests = _by_test(old_cases), _by_test(head.cases)

    @functools.lru_cache(maxsize=64)
    def cells(claims: _Claims) -> set[Cell]:
        """The empty cell stands for any claim, so that it shows when a test with only open values stops."""
        every = (
            cell for claim in claims for each in (0, *strengths) for cell in cells_of(dict(claim), space.axes, each)
        )
        return set(filter(space.is_valid, every))

    lost: dict[Cell, list[str]] = {cell: [] for cell in space.in_order(old_cells - new_cells)}
    verdicts: dict[str, Verdict] = {}
    for test in sorted(old_tests.keys() | new_tests.keys()):
        was, now = _claims(old_tests.get(test, ())), _claims(new_tests.get(test, ()))
        if test not in old_tests or test not in new_tests:
            verdicts[test] = "added" if test in new_tests else "removed"
        elif was == now or cells(was) == cells(now):
            verdicts[test] = "unchanged"
        else:
            verdicts[test] = "improved" if cells(was) < cells(now) else "regressed"
        for cell in lost.keys() & cells(was) if lost and was != now else ():
            lost[cell].append(test)
    blurred = _became_inexact(old_tests, new_tests)
    new_findings, fixed_findings = unmatched(base, head)
    return Diff(
        lost,
        {cell for cell, tests in lost.items() if not blurred.isdisjoint(tests)},
        space.in_order(new_cells - old_cells),
        new_findings,
        fixed_findings,
        verdicts,
        {test: min(c.status for c in cases) for test, cases in new_tests.items() if not any(c.covers for c in cases)},
        Figures(*test_counts(old_cases), tuple(map(len, old))),
        Figures(*test_counts(head.cases), tuple(map(len, new))),
        tuple(possible),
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


def _claims(cases: Iterable[Case]) -> _Claims:
    return frozenset(tuple(case.values.items()) for case in cases if case.covers and case.values)


def _became_inexact(old: Mapping[str, list[Case]], new: Mapping[str, list[Case]]) -> set[str]:
    inexact = {test for test, cases in new.items() if any(case.covers and not case.exact for case in cases)}
    moved = {name_of(test) for test in inexact - old.keys()}
    exact = (test for test, cases in old.items() if all(case.exact for case in cases))
    return {test for test in exact if test in inexact or (test not in new and name_of(test) in moved)}
