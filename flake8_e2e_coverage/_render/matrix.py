"""A matrix as a table, as CSV rows and as JSON."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from .._coverage.matrix import Count, Matrix
from .._coverage.snapshot import json_by_line
from .document import Block, Paragraph, Span, Table
from .findings import covered_text


def blocks(matrix: Matrix, *, ticks: bool) -> list[Block]:
    corner = Span(f"{matrix.rows} / {matrix.columns}", "dim")
    table = [[corner] + [Span(value, "strong") for value in matrix.column_values]]
    for value, counts in matrix.cells.items():
        table.append([Span(value, "strong")] + [_cell(count, ticks) for count in counts])
    summary = covered_text(*matrix.totals, "cells")
    if any(None in counts for counts in matrix.cells.values()):
        summary += " n/a marks an invalid one."
    return [Table(table), Paragraph([Span(summary)])]


def _cell(count: Count | None, ticks: bool) -> Span:
    if count is None:
        return Span("n/a", "dim")
    covered, missing = str(count.tests), "0"
    if ticks:
        covered, missing = f"✓ {count.tests}", "✗"
    if count.tests:
        return Span(covered, "good")
    if count.failed:
        return Span(f"{missing} (failed)", "bad")
    if count.skipped:
        return Span(f"{missing} (skipped)", "bad")
    return Span(missing, "bad")


def rows(matrix: Matrix) -> Iterator[list[object]]:
    yield [matrix.rows, *matrix.column_values]
    for value, numbers in zip(matrix.cells, _numbers(matrix, lambda count: count.tests, invalid=""), strict=True):
        yield [value, *numbers]


def as_json(matrix: Matrix) -> str:
    covered, possible = matrix.totals
    return json_by_line(
        {
            "rows": {"dimension": matrix.rows, "values": list(matrix.cells)},
            "columns": {"dimension": matrix.columns, "values": matrix.column_values},
            "possible": possible,
            "covered": covered,
            "counts": _numbers(matrix, lambda count: count.tests, invalid=None),
            "failed": _numbers(matrix, lambda count: count.failed, invalid=None),
            "skipped": _numbers(matrix, lambda count: count.skipped, invalid=None),
        }
    )


def _numbers(matrix: Matrix, number_of: Callable[[Count], int], *, invalid: object) -> Iterator[list[object]]:
    """Yield each row as one number a cell, with ``invalid`` in place of an invalid cell."""
    for counts in matrix.cells.values():
        row = []
        for count in counts:
            if count is None:
                row.append(invalid)
            else:
                row.append(number_of(count))
        yield row
