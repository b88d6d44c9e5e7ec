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
        line = [Span(case.id, "code")]
        if case.values:
            line += [Span(" "), *_claim(case)]
        if notes := _notes(case):
            style = "dim"
            if case.status == "failed" or case.also_failed:
                style = "bad"
            line.append(Span(f"  ({', '.join(notes)})", style))
        yield line


def _claim(case: Case) -> Iterator[Span]:
    for name, values in case.values.items():
        yield Span(f" {name}={','.join(values)}")
        if name in case.inferred:
            yield Span(" (inferred)", "dim")
        elif name in case.derived:
            yield Span(" (default)", "dim")


def _notes(case: Case) -> list[str]:
    notes = []
    if not case.is_test:
        notes.append("not a test")
    elif not case.classified:
        notes.append("unclassified")
    if case.status != "active":
        notes.append(case.status)
    if case.also_failed:
        notes.append("also failed")
    if not case.exact:
        notes.append(_inexact_note(case))
    return notes


def _inexact_note(case: Case) -> str:
    if case.reason:
        return f"inexact: {case.reason}"
    return "inexact"


def covered_text(part: int, whole: int, noun: str) -> str:
    text = f"{part:,} of {whole:,} {noun} are covered"
    if whole:
        # Rounded down, so that 100% means all.
        text += f" ({part * 100 // whole}%)"
    return text + "."


def cells_noun(strength: int) -> str:
    return {1: "values", 2: "pairs", 3: "triples"}.get(strength, f"{strength}-way cells")
