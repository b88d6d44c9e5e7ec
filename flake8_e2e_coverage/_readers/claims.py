"""From a test's marks, tags and id to what it claims. Static and live marks both come through here."""

from __future__ import annotations

import itertools
import math
from collections.abc import Container, Iterable, Sequence

import attrs

from .._model.declarations import Kind, Labels, Mark, Position, Row, Table, Test, Written
from .._model.results import Case, Status
from .._support.paths import relative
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


class ClaimReader:
    """Makes the cases of Python tests."""

    def __init__(self, taxonomy: Taxonomy, registered: Container[str]) -> None:
        self._taxonomy = taxonomy
        self._registered = registered
        # Many tests may share the rows of one table. They are kept here too, so that nothing else can take their id.
        self._distinct: dict[int, tuple[Table, list[Row]]] = {}

    def cases_of(self, test: Test, *, required: bool) -> list[Case]:
        """Return one case for each distinct claim of a test."""
        tables = list(map(self._distinct_rows, test.tables))
        reason = ""
        if _has_too_many_combinations(tables):
            tables = []
            reason = self._located(test.position, "its parameters have too many combinations of marks")
        cases_by_parameter = []
        for rows in itertools.product(*tables):
            levels = (tuple(mark for row in rows for mark in row.marks), *test.levels)
            name = "-".join(row.name for row, table in zip(rows, tables, strict=True) if len(table) > 1)
            cases = self._cases_of_parameter(test, levels, required)
            if not all(case.exact for case in cases):
                reason = reason or self._why_inexact(levels, test)
            cases_by_parameter.append((name, cases))
        cases = merge_parameters(_with_unclassified_named(cases_by_parameter))
        if reason:
            return [attrs.evolve(case, exact=False, reason=reason) for case in cases]
        return cases

    def _distinct_rows(self, table: Table) -> list[Row]:
        """Keep the first of each set of rows that must give the same claim."""
        if id(table.rows) not in self._distinct:
            rows: dict[object, Row] = {}
            for row in table.rows:
                marks = tuple(filter(self._can_affect_case, row.marks))
                rows.setdefault(tuple(map(_without_positions, marks)), Row(marks, row.name))
            self._distinct[id(table.rows)] = table, list(rows.values())
        return self._distinct[id(table.rows)][1]

    def _can_affect_case(self, mark: Mark) -> bool:
        return not mark.certain or bool(mark.gates) or mark.skips or self._taxonomy.is_about(mark.name)

    def _cases_of_parameter(self, test: Test, levels: Sequence[_Marks], required: bool) -> list[Case]:
        taxonomy = self._taxonomy
        marks = list(itertools.chain(*levels))
        certain_marks = [mark for mark in marks if mark.certain]
        markers = _winning_markers(levels, taxonomy)
        # A mistake that is reported by itself must not also count against the test.
        missed = {*test.missed_labels, *filter(None, (self._misspelt_as(mark.name) for mark in marks))}
        labelled = bool(markers) or taxonomy.marker in missed
        status: Status = "active"
        if any(mark.skips for mark in certain_marks):
            status = "skipped"
        # Each marker is a claim of its own. A test with none still has one claim, from its other marks.
        claiming: list[Mark | None] = [marker for marker in markers if marker.certain]
        cases = []
        for marker in claiming or [None]:
            builder = CaseBuilder(taxonomy)
            builder.exact = len(certain_marks) == len(marks)
            builder.uncertain_dimensions.update(test.uncertain_dimensions, *map(taxonomy.dimensions_of_mark, missed))
            builder.add_labels(Labels("python", test.id, certain_marks, marker))
            cases.append(builder.case(test.id, test.position, "python", status, labelled=labelled, required=required))
        return cases

    def _misspelt_as(self, name: str) -> str | None:
        """Return the label that a mark's name is a misspelling of."""
        if self._taxonomy.misspells_marker(name, self._registered):
            return self._taxonomy.marker
        return self._taxonomy.meant_by_mark(name, self._registered)

    def _why_inexact(self, levels: Sequence[_Marks], test: Test) -> str:
        marks = list(itertools.chain(*levels))
        for mark in marks:
            if not mark.certain:
                cause = mark.doubt or f"whether {mark.name} is applied depends on running code"
                return self._located(mark.applied or mark.position, cause)
        for mark in marks:
            for arms in (*mark.positional, *(keyword.arms for keyword in mark.keywords)):
                unreadable = [part for part in (*arms, *arms[0].items) if part.kind in ("unreadable", "pending")]
                if unreadable or len(arms) > 1:
                    return self._located(
                        (*unreadable, *arms)[0].position, f"a value of {mark.name} depends on running code"
                    )
            if mark.rest:
                return self._located(mark.rest.position, f"the **arguments of {mark.name} depend on running code")
        return self._located(test.position, "a value depends on running code")

    def _located(self, position: Position, cause: str) -> str:
        return f"{relative(position.path, self._taxonomy.root)}:{position.line}: {cause}"


def _with_unclassified_named(cases_by_parameter: Sequence[tuple[str, list[Case]]]) -> list[list[Case]]:
    """Where only some parameters lack a label, name them, and put them first so that a merge keeps the name."""
    classified = []
    unclassified = []
    for name, cases in cases_by_parameter:
        if all(case.classified for case in cases):
            classified.append(cases)
        else:
            unclassified.append((name, cases))
    if not classified:
        return [cases for _, cases in unclassified]
    return [*([attrs.evolve(case, parameter=name) for case in cases] for name, cases in unclassified), *classified]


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


def _has_too_many_combinations(tables: Sequence[Sequence[Row]]) -> bool:
    """One table is never too long, since it gives no more combinations than it has rows."""
    sizes = [len(table) for table in tables if len(table) > 1]
    return len(sizes) > 1 and math.prod(sizes) > MAX_COMBINATIONS


def _without_positions(mark: Mark) -> object:
    """Return a key that is equal for marks that say the same thing in different places."""

    def value_key(arms: Iterable[Written]) -> object:
        return tuple((arm.kind, arm.text, value_key(arm.items)) for arm in arms)

    keywords = tuple((keyword.name.text, value_key(keyword.arms)) for keyword in mark.keywords)
    positional = tuple(map(value_key, mark.positional))
    return mark.name, mark.called, mark.certain, mark.skips, mark.gates, mark.rest is None, keywords, positional


def _winning_markers(levels: Sequence[_Marks], taxonomy: Taxonomy) -> list[Mark]:
    """Return the markers of the most specific level that has any. Those of other levels add nothing."""
    if not taxonomy.keywords:
        return []
    for level in levels:
        markers = [mark for mark in level if mark.name == taxonomy.marker]
        if markers:
            return markers
    return []
