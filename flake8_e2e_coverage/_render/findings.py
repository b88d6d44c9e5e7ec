"""Findings and claims, a line each."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from .._model.declarations import Pair
from .._model.results import Case, Finding
from .document import Line, Span


def finding_line(finding: Finding) -> Line:
    where = Span(f"{finding.path}:{finding.line}:{finding.column}", "code")
    return [where, Span(": "), Span(finding.code, "bad"), Span(" " + finding.message)]


def cell_text(cell: Iterable[Pair]) -> str:
    return " ".join(f"{name}={value}" for name, value in cell)


def case_lines(cases: Iterable[Case]) -> Iterator[Line]:
    for case in cases:
        notes = [
            *([] if case.classified else ["unclassified"]),
            *([] if case.status == "active" else [case.status]),
            *([] if case.exact else ["inexact"]),
        ]
        claim = cell_text((name, ",".join(values)) for name, values in case.values.items())
        remark = Span(f"  ({', '.join(notes)})" if notes else "", "bad" if case.status == "failed" else "dim")
        yield [Span(case.id, "code"), Span(f"  {claim}" if claim else ""), remark]


def covered_text(part: int, whole: int, noun: str) -> str:
    # Rounded down, so that 100% means all.
    return f"{part:,} of {whole:,} {noun} are covered{f' ({part * 100 // whole}%)' if whole else ''}."


def cells_noun(strength: int) -> str:
    return {1: "values", 2: "pairs", 3: "triples"}.get(strength, f"{strength}-way cells")
