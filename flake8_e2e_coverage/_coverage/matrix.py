"""How many test functions cover each cell of two dimensions."""

from __future__ import annotations

from typing import NamedTuple

from .cells import Space
from .snapshot import Snapshot


class Count(NamedTuple):
    """Tests that cover the cell, and those that claim it but failed or were skipped."""

    tests: int = 0
    failed: int = 0
    skipped: int = 0


class Matrix(NamedTuple):
    rows: str
    columns: str
    column_values: tuple[str, ...]
    # For each row's value, its cells. An invalid one is None.
    cells: dict[str, list[Count | None]]

    @property
    def totals(self) -> tuple[int, int]:
        """The covered and the possible cells."""
        valid = [count for row in self.cells.values() for count in row if count is not None]
        return sum(count.tests > 0 for count in valid), len(valid)


def matrix(snapshot: Snapshot, rows: str, columns: str) -> Matrix:
    space = Space(snapshot.taxonomy, (rows, columns), snapshot.cases)
    space.checked_size(2)
    tests: dict[tuple[str, str], tuple[set[str], set[str], set[str]]] = {}
    for case in snapshot.cases:
        outcome = 0 if case.covers else 1 if case.status == "failed" else 2
        for row in case.values.get(rows, ()):
            for column in case.values.get(columns, ()):
                tests.setdefault((row, column), (set(), set(), set()))[outcome].add(case.test)

    def count(row: str, column: str) -> Count | None:
        return (
            Count(*map(len, tests.get((row, column), ()))) if space.is_valid({(rows, row), (columns, column)}) else None
        )

    cells = {row: [count(row, column) for column in space.axes[columns]] for row in space.axes[rows]}
    return Matrix(rows, columns, space.axes[columns], cells)
