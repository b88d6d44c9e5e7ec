"""A matrix as a table, as CSV rows and as JSON."""

from __future__ import annotations

from collections.abc import Iterator

from .._coverage.matrix import Count, Matrix
from .document import Block, Paragraph, Span, Table
from .findings import fraction


def blocks(matrix: Matrix, *, ticks: bool) -> list[Block]:
    header = [Span(f"{matrix.rows} / {matrix.columns}", "dim"), *(Span(v, "strong") for v in matrix.column_values)]
    body = [[Span(row, "strong"), *(_cell(count, ticks) for count in counts)] for row, counts in matrix.cells.items()]
    legend = " n/a is an invalid cell." if any(None in counts for counts in matrix.cells.values()) else ""
    return [Table([header, *body]), Paragraph([Span(f"{fraction(*matrix.totals)} cells are covered.{legend}")])]


def _cell(count: Count | None, ticks: bool) -> Span:
    if count is None:
        return Span("n/a", "dim")
    if count.tests:
        return Span(f"✓ {count.tests}" if ticks else str(count.tests), "good")
    why = " failed" if count.failed else " skipped" if count.skipped else ""
    return Span(("✗" if ticks else "0") + why, "bad")


def rows(matrix: Matrix) -> Iterator[list[object]]:
    yield [matrix.rows, *matrix.column_values]
    for row, counts in matrix.cells.items():
        yield [row, *("" if count is None else count.tests for count in counts)]


def data(matrix: Matrix) -> dict[str, object]:
    covered, possible = matrix.totals
    tables = {
        key: [[None if count is None else count[index] for count in counts] for counts in matrix.cells.values()]
        for index, key in enumerate(("counts", "failed", "skipped"))
    }
    return {
        "rows": {"dimension": matrix.rows, "values": list(matrix.cells)},
        "columns": {"dimension": matrix.columns, "values": matrix.column_values},
        "possible": possible,
        "covered": covered,
        **tables,
    }
