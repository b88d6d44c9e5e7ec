"""A matrix as a table, as CSV rows and as JSON."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from .._coverage.cells import Count, Matrix
from .._coverage.snapshot import json_by_line
from .document import Block, Grid, Paragraph, Span
from .findings import covered_text


def blocks(matrix: Matrix, *, ticks: bool) -> list[Block]:
    corner = Span(f"{matrix.rows} / {matrix.columns}", "dim")
    table = [[corner] + [Span(value, "strong") for value in matrix.column_values]]
    for value, counts in matrix.cells.items():
        table.append([Span(value, "strong")] + [_cell(count, ticks) for count in counts])
    summary = covered_text(*matrix.totals, "cells")
    if any(None in counts for counts in matrix.cells.values()):
        summary += " n/a marks an invalid one."
    return [Grid(table), Paragraph([Span(summary)])]


def _cell(count: Count | None, ticks: bool) -> Span:
    if count is None:
        return Span("n/a", "dim")
    if count.tests:
        return Span(f"✓ {count.tests}" if ticks else str(count.tests), "good")
    missing = "✗" if ticks else "0"
    if count.failed:
        return Span(f"{missing} (failed)", "bad")
    if count.skipped:
        return Span(f"{missing} (skipped)", "bad")
    return Span(missing, "bad")


def rows(matrix: Matrix) -> Iterator[list[object]]:
    yield [matrix.rows, *matrix.column_values]
    for value, counts in matrix.cells.items():
        yield [value, *("" if count is None else count.tests for count in counts)]


def as_json(matrix: Matrix) -> str:
    covered, possible = matrix.totals
    return json_by_line(
        {
            "rows": {"dimension": matrix.rows, "values": list(matrix.cells)},
            "columns": {"dimension": matrix.columns, "values": matrix.column_values},
            "possible": possible,
            "covered": covered,
            "counts": _numbers(matrix, lambda count: count.tests),
            "failed": _numbers(matrix, lambda count: count.failed),
            "skipped": _numbers(matrix, lambda count: count.skipped),
        }
    )


def _numbers(matrix: Matrix, number_of: Callable[[Count], int]) -> Iterator[list[int | None]]:
    """Yield each row with one number for each cell, or None for an invalid one."""
    for counts in matrix.cells.values():
        yield [None if count is None else number_of(count) for count in counts]
