"""The parameters of one test that are alike, as far as the stages have looked."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence, Sized
from typing import NamedTuple

from .declarations import UNKNOWN, Mark, Test

# Several `parametrize` marks on one test multiply. Past this many combinations, they are not listed one by one.
MAX_COMBINATIONS = 10_000

# One parameter: the index of its row in each of the test's tables, or None where the row is not known.
Rows = tuple[int | None, ...]
# For each table, the indexes of some of its rows.
Columns = Sequence[Sequence[int | None]]


class Variant(NamedTuple):
    """A test starts with one variant for each distinct set of marks. A stage that tells more apart divides them."""

    test: Test
    # The marks that these parameters have besides the test's own.
    marks: tuple[Mark, ...] = ()
    # The name of the first parameter, for messages.
    name: str = ""
    # For each table, the rows that have these marks.
    groups: Sequence[Sequence[int]] = ()
    # A stage narrows a variant by one of these three: to fewer rows in each table, to single parameters, or to ids.
    only_columns: Columns = ()
    only_rows: Sequence[Rows] = ()
    only_suffixes: Sequence[str] = ()
    # For a case in a data file, whether pytest's id may differ from the one that its name gives it.
    may_have_other_id: bool = False

    def all_marks(self) -> list[Mark]:
        return [*self.marks, *itertools.chain(*self.test.levels)]

    def columns(self) -> Columns:
        """Ids are read by following calls, which may find more rows in a table than its marks were read from."""
        if self.only_columns:
            return self.only_columns
        columns: list[Sequence[int | None]] = []
        for group, table in itertools.zip_longest(self.groups, self.test.tables):
            length = len(table.ids())
            if group and length and len(group) == len(table.rows):
                columns.append(range(length))
            else:
                columns.append(group if group and length == len(table.rows) else [None])
        return columns

    def suffixes(self) -> Sequence[str]:
        """Return what follows the test's name in the id of each of these parameters."""
        if self.only_suffixes:
            return self.only_suffixes
        if self.only_rows:
            return [suffix_of(self.test, rows) for rows in self.only_rows]
        columns = self.columns()
        if has_too_many_combinations(columns):
            columns = [[None]] * len(columns)
        return [suffix_of(self.test, rows) for rows in itertools.product(*columns)]

    def first_suffix(self) -> str:
        if self.only_suffixes:
            return self.only_suffixes[0]
        return suffix_of(self.test, self.only_rows[0] if self.only_rows else [each[0] for each in self.columns()])


def suffix_of(test: Test, rows: Sequence[int | None]) -> str:
    """Return the ``[...]`` of one parameter's id, with UNKNOWN for what cannot be read."""
    if test.suffix is not None:
        return test.suffix
    if test.named_by == "decorator":
        return UNKNOWN
    ids = [UNKNOWN if row is None else table.ids()[row] for row, table in zip(rows, test.tables, strict=True)]
    if test.named_by == "hook":  # a hook's parameters may stand anywhere among these
        return f"[{UNKNOWN.join(['', *ids, ''])}]"
    return f"[{'-'.join(ids)}]" if ids else ""


def has_too_many_combinations(tables: Sequence[Sized]) -> bool:
    """One table is never too long, since it gives no more combinations than it has rows."""
    sizes = [len(table) for table in tables if len(table) > 1]
    return len(sizes) > 1 and math.prod(sizes) > MAX_COMBINATIONS
