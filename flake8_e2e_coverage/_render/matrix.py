"""A matrix as a table, as CSV rows and as JSON."""

from __future__ import annotations

from collections.abc import Iterator

from .._coverage.matrix import Count, Matrix
from .._coverage.snapshot import json_by_line
from .document import Block, Paragraph, Span, Table
from .findings import covered_text


def blocks(matrix: Matrix, *, ticks: bool) -> list[Block]:
    header = [Span(f"{matrix.rows} / {matrix.columns}", "dim"), *(Span(v, "strong") for v in matrix.column_values)]
    body = [[Span(row, "strong"), *(_cell(count, ticks) for count in counts)] for row, counts in matrix.cells.items()]
    legend = " n/a marks an invalid one." if any(None in counts for counts in matrix.cells.values()) else ""
    return [Table([header, *body]), Paragraph([Span(covered_text(*matrix.totals, "cells") + legend)])]


def _cell(count: Count | None, ticks: bool) -> Span:
    if count is None:
        return Span("n/a", "dim")
    if count.tests:
        return Span(f"✓ {count.tests}" if ticks else str(count.tests), "good")
    why = " (failed)" if count.failed else " (skipped)" if count.skipped else ""
    return Span(("✗" if ticks else "0") + why, "bad")


def rows(matrix: Matrix) -> Iterator[list[object]]:
    yield [matrix.rows, *matrix.column_values]
    for row, counts in matrix.cells.items():
        yield [row, *("" if count is None else count.tests for count in counts)]


def as_json(matrix: Matrix) -> str:
    def table(index: int) -> Iterator[list[int | None]]:
        return ([None if count is None else count[index] for count in counts] for counts in matrix.cells.values())

    covered, possible = matrix.totals
    return json_by_line(
        {
            "rows": {"dimension": matrix.rows, "values": list(matrix.cells)},
            "columns": {"dimension": matrix.columns, "values": matrix.column_values},
            "possible": possible,
            "covered": covered,
            **{key: table(index) for index, key in enumerate(("counts", "failed", "skipped"))},
        }
    )
