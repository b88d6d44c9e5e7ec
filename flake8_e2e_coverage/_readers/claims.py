"""From a test's marks, tags and id to what it claims. Static and live marks both come through here."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Iterable, Sequence

import attrs

from .._model.declarations import Kind, Labels, Mark, Position, Test, Written
from .._model.results import Case, Status
from .._taxonomy.found import FoundValues
from .._taxonomy.schema import Taxonomy

# Several `parametrize` marks on one test multiply. Past this many combinations of their marks, the test is inexact.
MAX_COMBINATIONS = 10_000

_Marks = tuple[Mark, ...]


class CaseBuilder(FoundValues):
    """Gathers the values of one claim, and makes a case of them."""

    def add_labels(self, labels: Labels) -> None:
        """Ask each source for the values that it finds."""
        for source in self.taxonomy.used_sources:
            if labels.kind in source.kinds:
                source.find_values(labels, self)

    def case(
        self, test: str, position: Position, kind: Kind, status: Status, *, labelled: bool, required: bool
    ) -> Case:
        claim = self.taxonomy.claim(self.pairs)
        if kind == "python" and self.taxonomy.keywords:
            has_label = labelled
        else:
            has_label = bool(claim)
        return Case(
            test,
            position,
            claim,
            status,
            self.exact,
            kind,
            labelled=labelled,
            classified=has_label and not self.taxonomy.lacking(claim, kind),
            required=required,
            uncertain_dimensions=self._with_implied_uncertainty(),
            unknown_name_parts=tuple(self.unknown_name_parts),
            too_many_values=self._too_many_values(),
        )

    def _with_implied_uncertainty(self) -> frozenset[str]:
        """A hidden value also hides the values that it would imply."""
        uncertain = set(self.uncertain_dimensions)
        pending = list(uncertain)
        while pending:
            current = pending.pop()
            for when, implied in self.taxonomy.implies:
                if when.dimension == current:
                    added = {name for name, _ in implied} - uncertain
                    uncertain |= added
                    pending += added
        return frozenset(uncertain)

    def _too_many_values(self) -> tuple[tuple[str, tuple[str, ...]], ...]:
        """The marker's keywords are left out, since those are reported where they are written."""
        stated: dict[str, set[str]] = {}
        for name, value in self.pairs:
            stated.setdefault(name, set()).add(value)
        too_many = []
        for name, dimension in self.taxonomy.dimensions.items():
            if not dimension.multi and not dimension.source.in_marker and len(stated.get(name, ())) > 1:
                too_many.append((name, dimension.ordered(stated[name])))
        return tuple(too_many)


def cases_of(test: Test, taxonomy: Taxonomy, registered: Collection[str], *, required: bool) -> list[Case]:
    """Return one case for each distinct claim of a test."""
    tables = [_distinct_rows(table, taxonomy, registered) for table in test.tables if any(table)]
    is_over_limit = _has_too_many_combinations(tables)
    if is_over_limit:
        tables = []
    cases_by_parameter = []
    for rows in itertools.product(*tables):
        parameter_marks = tuple(itertools.chain(*rows))
        levels = (parameter_marks, *test.levels)
        cases_by_parameter.append(_cases_of_parameter(test, levels, taxonomy, registered, required))
    cases = merge_parameters(cases_by_parameter)
    if is_over_limit or not all(case.exact for case in cases):
        return [attrs.evolve(case, exact=False) for case in cases]
    return cases


def merge_parameters(cases_by_parameter: Sequence[Sequence[Case]]) -> list[Case]:
    """Merge the cases of a test's parameters. They get a suffix only if the parameters differ in their claims."""
    if len(cases_by_parameter) == 1 and len(cases_by_parameter[0]) == 1:
        return list(cases_by_parameter[0])
    merged: dict[object, Case] = {}
    for case in itertools.chain(*cases_by_parameter):
        if case.claim_key in merged:
            merged[case.claim_key] = merged[case.claim_key].merged(case)
        else:
            merged[case.claim_key] = case
    for cases in cases_by_parameter:
        if {case.claim_key for case in cases} != merged.keys():
            return [case.with_suffix() for case in merged.values()]
    return list(merged.values())


def _has_too_many_combinations(tables: Sequence[Sequence[_Marks]]) -> bool:
    """One table is never too long, since it gives no more combinations than it has rows."""
    sizes = [len(table) for table in tables if len(table) > 1]
    return len(sizes) > 1 and math.prod(sizes) > MAX_COMBINATIONS


def _distinct_rows(table: Iterable[_Marks], taxonomy: Taxonomy, registered: Collection[str]) -> list[_Marks]:
    """Keep one of each set of rows in a ``parametrize`` that must give the same claim."""
    rows = {}
    for row in table:
        marks = tuple(mark for mark in row if _can_affect_case(mark, taxonomy, registered))
        rows[tuple(map(_without_positions, marks))] = marks
    return list(rows.values())


def _can_affect_case(mark: Mark, taxonomy: Taxonomy, registered: Collection[str]) -> bool:
    if not mark.certain or mark.gates or mark.skips:
        return True
    if mark.name in taxonomy.watched or mark.name in taxonomy.marks:
        return True
    return taxonomy.misspells_marker(mark.name, registered)


def _without_positions(mark: Mark) -> object:
    """Return a key that is equal for marks that say the same thing in different places."""

    def value_key(arms: Iterable[Written]) -> object:
        return tuple((arm.kind, arm.text, value_key(arm.items)) for arm in arms)

    keywords = tuple((keyword.name.text, value_key(keyword.arms)) for keyword in mark.keywords)
    positional = tuple(map(value_key, mark.positional))
    return mark.name, mark.called, mark.certain, mark.skips, mark.gates, mark.rest is None, keywords, positional


def _cases_of_parameter(
    test: Test, levels: Sequence[_Marks], taxonomy: Taxonomy, registered: Collection[str], required: bool
) -> list[Case]:
    marks = list(itertools.chain(*levels))
    certain_marks = [mark for mark in marks if mark.certain]
    markers = _winning_markers(levels, taxonomy)
    has_misspelt_marker = any(taxonomy.misspells_marker(mark.name, registered) for mark in marks)
    labelled = bool(markers) or has_misspelt_marker
    status: Status = "active"
    if any(mark.skips for mark in certain_marks):
        status = "skipped"
    # Each marker is a claim of its own. A test with none still has one claim, from its other marks.
    claiming: list[Mark | None] = [marker for marker in markers if marker.certain]
    if not claiming:
        claiming = [None]
    cases = []
    for marker in claiming:
        builder = CaseBuilder(taxonomy)
        builder.exact = len(certain_marks) == len(marks)
        builder.uncertain_dimensions.update(test.uncertain_dimensions)
        if has_misspelt_marker:
            builder.uncertain_dimensions.update(taxonomy.keywords)
        builder.add_labels(Labels("python", test.id, certain_marks, marker))
        cases.append(builder.case(test.id, test.position, "python", status, labelled=labelled, required=required))
    return cases


def _winning_markers(levels: Sequence[_Marks], taxonomy: Taxonomy) -> list[Mark]:
    """Return the markers of the most specific level that has any. Those of other levels add nothing."""
    if not taxonomy.keywords:
        return []
    for level in levels:
        markers = [mark for mark in level if mark.name == taxonomy.marker]
        if markers:
            return markers
    return []
