"""Dividing a test's parameters into variants: by their marks, and by whether they are switched off."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .._model.declarations import Mark, Table, Test, Written, starts_with
from .._model.variants import MAX_COMBINATIONS, Rows, Variant, has_too_many_combinations, suffix_of
from .._taxonomy.formulas import any_true
from .._taxonomy.schema import Taxonomy

# Stands among the marks of a case that pytest's settings deselect. With its dot, no `-m` or `-k` can name it.
DESELECTED = "pytest.deselected"

_Marks = tuple[Mark, ...]


class _Group(NamedTuple):
    """The rows of a table that must give the same claim."""

    marks: _Marks
    # The name of the first row, for messages.
    name: str
    indexes: list[int]


class VariantReader:
    """``rows_matter`` says that a later stage tells parameters apart even where their marks are the same."""

    def __init__(self, taxonomy: Taxonomy, *, rows_matter: bool = True) -> None:
        self._taxonomy = taxonomy
        self._rows_matter = rows_matter
        # Many tests may share the rows of one table. The table is kept too, so that nothing else can take their id.
        self._groups: dict[int, tuple[Table, list[_Group]]] = {}

    def variants(self, test: Test) -> list[Variant]:
        by_marks = self._by_marks(test)
        if not test.row_skip and not test.deselected:
            return by_marks
        return [each for variant in by_marks for each in self._by_skips(variant)]

    def _by_marks(self, test: Test) -> list[Variant]:
        if not test.tables:
            return [Variant(test)]
        tables = [self._groups_of(table) for table in test.tables]
        if has_too_many_combinations(tables):
            cause = "its parameters have too many combinations of marks"
            return [Variant(test, (Mark("", test.position, certain=False, doubt=cause),))]
        variants = []
        for groups in itertools.product(*tables):
            marks = tuple(mark for group in groups for mark in group.marks)
            name = "-".join(group.name for group, table in zip(groups, tables, strict=True) if len(table) > 1)
            variants.append(Variant(test, marks, name, [group.indexes for group in groups]))
        return variants

    def _groups_of(self, table: Table) -> list[_Group]:
        if id(table.rows) not in self._groups:
            groups: dict[object, _Group] = {}
            for index, row in enumerate(table.rows):
                marks = tuple(filter(self._can_affect_case, row.marks))
                key = tuple(map(_without_positions, marks))
                groups.setdefault(key, _Group(marks, row.name, [])).indexes.append(index)
            self._groups[id(table.rows)] = table, list(groups.values())
        return self._groups[id(table.rows)][1]

    def _can_affect_case(self, mark: Mark) -> bool:
        if not mark.certain or mark.gates or mark.skips:
            return True
        return self._taxonomy.is_about(mark.name) or self._taxonomy.selects_by(mark.name)

    def _by_skips(self, variant: Variant) -> list[Variant]:
        """Divide a variant's rows into those that run and those that are switched off, which get a mark for that."""
        test, columns = variant.test, variant.columns()
        deciding = test.row_skip.tables if test.row_skip else ()
        if test.deselected and "" not in test.deselected:  # it goes by whole ids
            deciding = range(len(columns))
        # For the rows in all deciding tables but the last, and the marks that follow, the rows in the last table.
        alike: dict[tuple[Rows, _Marks], list[int | None]] = {}
        for number, chosen in enumerate(itertools.product(*(columns[table] for table in deciding))):
            if number == MAX_COMBINATIONS:
                cause = "it has too many cases to tell which of them are skipped"
                return [
                    variant._replace(marks=(*variant.marks, Mark("skip", test.position, certain=False, doubt=cause)))
                ]
            rows = dict(zip(deciding, chosen, strict=True))
            marks = _switching_off(test, [rows.get(table) for table in range(len(columns))])
            if not marks and not self._rows_matter:  # all rows make one claim, and this row runs
                return [variant]
            alike.setdefault((chosen[:-1], marks), []).extend(chosen[-1:])
        if len(kinds := {marks for _, marks in alike}) == 1:
            return [variant._replace(marks=variant.marks + kinds.pop())]
        divided = []
        for (first, marks), last in alike.items():
            narrowed = dict(zip(deciding, [*([row] for row in first), last], strict=True))
            own = [narrowed.get(table, column) for table, column in enumerate(columns)]
            divided.append(variant._replace(marks=variant.marks + marks, only_columns=own))
        return divided


def _switching_off(test: Test, rows: Sequence[int | None]) -> _Marks:
    if test.row_skip and test.row_skip.applies(rows):
        return (Mark("skip", test.position, skips=True),)
    is_deselected = any_true([starts_with(suffix_of(test, rows), each) for each in test.deselected])
    if is_deselected is False:
        return ()
    if is_deselected:
        return (Mark(DESELECTED, test.position, skips=True),)
    cause = "addopts deselects some ids of it, and its own cannot be read"
    return (Mark(DESELECTED, test.position, certain=False, doubt=cause),)


def _without_positions(mark: Mark) -> object:
    """Return a key that is equal for marks that say the same thing in different places."""

    def value_key(arms: Iterable[Written]) -> object:
        return tuple((arm.kind, arm.text, value_key(arm.items)) for arm in arms)

    keywords = tuple((keyword.name.text, value_key(keyword.arms)) for keyword in mark.keywords)
    positional = tuple(map(value_key, mark.positional))
    arguments = mark.rest is None, keywords, positional, mark.compared_arguments, mark.unreadable_arguments
    return mark.name, mark.called, mark.certain, mark.only_selects, mark.skips, mark.gates, arguments
