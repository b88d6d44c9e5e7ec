"""What changed between two snapshots, and whether that should block.

Each cell has a grade, which is that of the best case that covers it. A change blocks if a cell's grade falls.
"""

from __future__ import annotations

import collections
import enum
import functools
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from .._model.cases import Case
from .._model.declarations import Pair, pairs_of
from .._model.findings import Finding
from .._taxonomy.schema import JOB, Taxonomy
from .cells import Cell, Space, test_counts, within_limit
from .gaps import accepted_cells
from .matching import name_of, unmatched
from .snapshot import Snapshot

Verdict = Literal["added", "removed", "regressed", "improved", "unchanged"]
# Neighbouring tests often claim the same, but a claim can have very many cells, so only a few are remembered.
_CACHED_CLAIMS = 64


class Grade(enum.IntEnum):
    """How well a case covers its cells."""

    UNCOVERED = 0
    # A job is required, and no job is sure to select the case.
    DOUBTFUL = 1
    # A job is required, and only manual or muted commands are sure to select the case.
    WEAK = 2
    FIRM = 3


def grade_of(case: Case, taxonomy: Taxonomy) -> Grade:
    if not case.covers:
        return Grade.UNCOVERED
    if taxonomy.needs_jobs and case.is_python and JOB not in case.values:
        return Grade.DOUBTFUL
    parts = case.jobs.parts
    if taxonomy.needs_jobs and any(part.weakness for part in parts) and not any(part.is_guarded for part in parts):
        return Grade.WEAK
    return Grade.FIRM


_Claim = tuple[tuple[str, tuple[str, ...]], ...]
# The claims of one test that cover something, each with its grade.
_Claims = frozenset[tuple[_Claim, Grade]]


class Loss(NamedTuple):
    """A cell whose grade has fallen."""

    # The tests that gave the cell a better grade than it has today.
    tests: Sequence[str]
    grade: Grade
    # A case of today's that covers the cell at its lower grade, or that may have the cell's values unread.
    unsure: Case | None


class Figures(NamedTuple):
    """One side's totals, against today's taxonomy. ``covered`` has the cells of one value, of two, and so on."""

    tests: int
    classified: int
    covered: tuple[int, ...]


class Diff(NamedTuple):
    lost: Mapping[Cell, Loss]
    # The lost cells that ACCEPTED_GAPS has, each with its reason.
    accepted: Mapping[Cell, str]
    # The lost cells whose tests all had a COV008 about them. Those tests still run, so a label was corrected.
    corrected: Collection[Cell]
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
    def blocking_losses(self) -> list[Cell]:
        return [cell for cell in self.lost if cell not in self.accepted and cell not in self.corrected]

    @property
    def blocking(self) -> bool:
        return bool(self.new_findings or self.blocking_losses)


def diff(base: Snapshot, head: Snapshot, names: Collection[str], strength: int) -> Diff:
    new_findings, fixed_findings = unmatched(base, head)
    base, head = base.only_tests(), head.only_tests()
    old_cases = [_in_todays_values(case, head.taxonomy) for case in base.cases]
    space = Space(head.taxonomy, names, [*old_cases, *head.cases], own_pairs=True)
    strengths = range(1, min(strength, space.max_strength) + 1)
    possible = _checked_sizes(space, strengths, old_cases, head.cases)
    # The base is graded by its own taxonomy, since today's may have lost the very job that made a case firm.
    old = _Side(old_cases, [grade_of(case, base.taxonomy) for case in base.cases], space, strengths)
    new = _Side(head.cases, [grade_of(case, head.taxonomy) for case in head.cases], space, strengths)
    changes = _Changes(old, new, space, strengths)
    lost = changes.losses()
    disputed = _disputed(base.findings, head.taxonomy)
    return Diff(
        lost=lost,
        accepted=accepted_cells(lost, head.taxonomy),
        corrected={
            cell
            for cell, loss in lost.items()
            if all(_bears_on(disputed[test], cell) and changes.runs_without(test, cell) for test in loss.tests)
        },
        gained=space.in_order(new.grades.keys() - old.grades.keys()),
        new_findings=new_findings,
        fixed_findings=fixed_findings,
        verdicts=changes.verdicts(),
        stopped=new.tests_that_cover_nothing(),
        before=old.figures,
        after=new.figures,
        possible=possible,
    )


def _disputed(findings: Iterable[Finding], today: Taxonomy) -> dict[str, set[Pair]]:
    """Map any test to what its findings call into question. An empty value stands for all of its dimension."""
    disputed: dict[str, set[Pair]] = collections.defaultdict(set)
    for finding in findings:
        for term in finding.about:
            name, _, value = term.partition("=")
            if dimension := today.dimensions.get(name):
                disputed[finding.test].add((name, dimension.renamed.get(value) or value))
    return disputed


def _bears_on(disputed: Collection[Pair], cell: Cell) -> bool:
    return any((name, value) in disputed or (name, "") in disputed for name, value in cell)


def _checked_sizes(space: Space, strengths: range, old: Sequence[Case], new: Sequence[Case]) -> tuple[int, ...]:
    """Return the number of cells at each strength, or refuse if too many would have to be listed.

    Only covered cells are listed, so a huge space with few tests is no trouble.
    """
    sizes = []
    listed = 0
    for strength in strengths:
        size = space.size(strength)
        listed += min(size, max(space.most_covered(old, strength), space.most_covered(new, strength)))
        within_limit(listed)
        sizes.append(size)
    return tuple(sizes)


class _Side:
    """The base or the head: its cases in today's values, with their grades."""

    def __init__(self, cases: Sequence[Case], grades: Sequence[Grade], space: Space, strengths: range) -> None:
        self.tests: dict[str, list[Case]] = {}
        self._claims: dict[str, set[tuple[_Claim, Grade]]] = {}
        by_grade: dict[Grade, list[Case]] = {}
        for case, grade in zip(cases, grades, strict=True):
            self.tests.setdefault(case.test, []).append(case)
            if grade is not Grade.UNCOVERED and case.values:
                by_grade.setdefault(grade, []).append(case)
                self._claims.setdefault(case.test, set()).add((case.claim_key, grade))
        # The grade of each covered cell. A better grade comes later, and replaces a worse one.
        self.grades: dict[Cell, Grade] = {}
        for grade in sorted(by_grade):
            for strength in strengths:
                self.grades |= dict.fromkeys(space.covered(by_grade[grade], strength), grade)
        sizes = collections.Counter(map(len, self.grades))
        self.figures = Figures(*test_counts(cases), tuple(sizes[strength] for strength in strengths))
        self.by_grade = by_grade

    def claims(self, test: str) -> _Claims:
        return frozenset(self._claims.get(test, ()))

    def tests_that_cover_nothing(self) -> dict[str, str]:
        """Map each such test to its status. "failed" sorts first, and so is preferred to "skipped"."""
        stopped = {test: cases for test, cases in self.tests.items() if not any(case.covers for case in cases)}
        return {test: min(case.status for case in cases) for test, cases in stopped.items()}


class _Changes:
    """Compares each test's cases in the base with its cases today."""

    def __init__(self, old: _Side, new: _Side, space: Space, strengths: range) -> None:
        self._old = old
        self._new = new
        self._space = space
        self._strengths = strengths
        self._added: dict[str, list[Case]] = {}
        for test in sorted(new.tests.keys() - old.tests.keys()):
            self._added.setdefault(name_of(test), []).extend(new.tests[test])
        self._grades = functools.lru_cache(maxsize=_CACHED_CLAIMS)(self._grade_cells)

    def _grade_cells(self, claims: _Claims) -> dict[Cell, Grade]:
        grades: dict[Cell, Grade] = {}
        for claim, grade in sorted(claims, key=lambda each: each[1]):
            # Every claim has the empty cell, so that it shows when a test with only open values stops.
            for strength in 0, *self._strengths:
                grades |= dict.fromkeys(self._space.cells_of(dict(claim), strength), grade)
        return {cell: grade for cell, grade in grades.items() if self._space.is_valid(cell)}

    def verdicts(self) -> dict[str, Verdict]:
        return {test: self._verdict(test) for test in sorted(self._old.tests.keys() | self._new.tests.keys())}

    def _verdict(self, test: str) -> Verdict:
        if test not in self._old.tests:
            return "added"
        if test not in self._new.tests:
            return "removed"
        before, after = self._old.claims(test), self._new.claims(test)
        if before == after or self._grades(before) == self._grades(after):
            return "unchanged"
        return "regressed" if _fallen(self._grades(before), self._grades(after)) else "improved"

    def losses(self) -> dict[Cell, Loss]:
        today = self._new.grades
        covering: dict[Cell, list[str]] = {cell: [] for cell in self._space.in_order(_fallen(self._old.grades, today))}
        if not covering:
            return {}
        for test in sorted(self._old.tests):
            if (before := self._old.claims(test)) != self._new.claims(test):
                for cell in covering.keys() & _fallen(self._grades(before), today):
                    covering[cell].append(test)
        return {
            cell: Loss(tests, today.get(cell, Grade.UNCOVERED), self._unsure_case(cell, tests))
            for cell, tests in covering.items()
        }

    def _unsure_case(self, cell: Cell, tests: Sequence[str]) -> Case | None:
        """Prefer a case of the tests that had the cell, since the change that matters is likely to be there."""
        running = [case for test in tests for case in self._today(test) if case.covers]
        if cell in self._new.grades:
            best = self._new.by_grade[self._new.grades[cell]]
            own = [case for case in running if case in best]
            return next(case for case in (*own, *best) if not _lacking(case, cell))
        return next((case for case in running if _lacking(case, cell) <= case.doubts.hidden), None)

    def _today(self, test: str) -> Sequence[Case]:
        """Return an old test's cases today. A test that moved to another file is matched by its name."""
        return self._new.tests.get(test) or self._added.get(name_of(test), ())

    def runs_without(self, test: str, cell: Cell) -> bool:
        """Tell whether the test still runs, and has dropped the claim. To skip the case that makes it will not do."""
        cases = self._today(test)
        return any(case.covers for case in cases) and all(_lacking(case, cell) for case in cases)


def _fallen(before: Mapping[Cell, Grade], after: Mapping[Cell, Grade]) -> list[Cell]:
    return [cell for cell, grade in before.items() if after.get(cell, Grade.UNCOVERED) < grade]


def _lacking(case: Case, cell: Cell) -> set[str]:
    return {name for name, _ in set(cell).difference(pairs_of(case.values))}


def _in_todays_values(case: Case, taxonomy: Taxonomy) -> Case:
    """Apply renames to an old claim, and leave out the values that are gone."""
    values = {}
    for name, dimension in taxonomy.dimensions.items():
        renamed = [dimension.renamed.get(value, value) for value in case.values.get(name, ())]
        kept = [value for value in renamed if value is not None and dimension.allows(value)]
        if kept:
            values[name] = dimension.ordered(kept)
    return case if values == case.values else case._replace(values=values)
