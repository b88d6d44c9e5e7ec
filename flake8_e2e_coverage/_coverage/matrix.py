"""How many test functions cover each cell of two dimensions."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from .._model.results import Case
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
    covering = _tests_by_cell([case for case in snapshot.cases if case.covers], rows, columns)
    failed = _tests_by_cell([case for case in snapshot.cases if case.status == "failed"], rows, columns)
    skipped = _tests_by_cell([case for case in snapshot.cases if case.status == "skipped"], rows, columns)

    def count(row: str, column: str) -> Count | None:
        if not space.is_valid({(rows, row), (columns, column)}):
            return None
        cell = row, column
        return Count(len(covering.get(cell, ())), len(failed.get(cell, ())), len(skipped.get(cell, ())))

    cells = {row: [count(row, column) for column in space.axes[columns]] for row in space.axes[rows]}
    return Matrix(rows, columns, space.axes[columns], cells)


def _tests_by_cell(cases: Iterable[Case], rows: str, columns: str) -> dict[tuple[str, str], set[str]]:
    tests: dict[tuple[str, str], set[str]] = {}
    for case in cases:
        for row in case.values.get(rows, ()):
            for column in case.values.get(columns, ()):
                tests.setdefault((row, column), set()).add(case.test)
    return tests
