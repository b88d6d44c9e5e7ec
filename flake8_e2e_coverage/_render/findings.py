"""Findings and claims, one on each line."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from .._model.cases import Case, Sighting
from .._model.declarations import Pair, pairs_of
from .._model.findings import Finding
from .._taxonomy.formulas import Formula
from .._taxonomy.schema import JOB, Taxonomy
from .document import Line, Span, plain

_BY_SOURCE = {
    "keyword": "written in the marker",
    "mark": "written as a mark",
    "args": "written as a mark's argument",
    "gate": "from a skipif on its probe",
    "tag": "written as a tag",
    "name": "from the test's id",
    "job": "the job selects the test",
}


def finding_line(finding: Finding) -> Line:
    where = Span(f"{finding.path}:{finding.line}:{finding.column}", "code")
    return [where, Span(": "), Span(finding.code, "bad"), Span(" " + finding.message)]


def findings_text(findings: Iterable[Finding]) -> str:
    return plain(finding_line(finding) for finding in findings)


def as_annotation(finding: Finding) -> str:
    """Return the workflow command that shows a finding on GitHub."""
    path, code = _escaped_property(finding.path), _escaped_property(finding.code)
    message = _escaped_message(f"{finding.code} {finding.message}")
    return f"::error file={path},line={finding.line},col={finding.column},title={code}::{message}\n"


def _escaped_message(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _escaped_property(text: str) -> str:
    return _escaped_message(text).replace(":", "%3A").replace(",", "%2C")


def cell_text(cell: Iterable[Pair]) -> str:
    return " ".join(f"{name}={value}" for name, value in cell)


def case_lines(cases: Iterable[Case]) -> Iterator[Line]:
    for case in cases:
        line = [Span(case.id, "code")]
        if case.values:
            line += [Span(" "), *_claim(case)]
        if notes := _notes(case):
            style = "bad" if case.status == "failed" or case.also_failed else "dim"
            line.append(Span(f"  ({', '.join(notes)})", style))
        yield line


def _claim(case: Case) -> Iterator[Span]:
    for name, values in case.values.items():
        yield Span(f" {name}={','.join(values)}")
        if name in case.code.inferred:
            yield Span(" (inferred)", "dim")
        elif name in case.labels.derived:
            yield Span(" (default)", "dim")


def _notes(case: Case) -> list[str]:
    notes = []
    if not case.is_test:
        notes.append("not a test")
    elif not case.classified:
        notes.append("unclassified")
    if case.status != "active":
        notes.append(f"{case.status}: {case.run.note}" if case.run.note and not case.covers else case.status)
    if case.also_failed:
        notes.append("also failed")
    if not case.exact:
        notes.append(f"inexact: {case.doubts.reason}" if case.doubts.reason else "inexact")
    return notes


def covered_text(part: int, whole: int, noun: str) -> str:
    text = f"{part:,} of {whole:,} {noun} are covered"
    if whole:
        # Rounded down, so that 100% means all.
        text += f" ({part * 100 // whole}%)"
    return text + "."


def cells_noun(strength: int) -> str:
    return {1: "values", 2: "pairs", 3: "triples"}.get(strength, f"{strength}-way cells")


def explained_lines(cases: Iterable[Case], taxonomy: Taxonomy) -> Iterator[Line]:
    for case in cases:
        yield from case_lines([case])
        if case.code.data[0]:
            yield [Span("  written at ", "dim"), Span(f"{case.code.data[0]}:{case.code.data[1]}", "code")]
        claimed = list(pairs_of(case.values))
        for pair in claimed:
            yield _line(pair, origin_of(pair, case, taxonomy), case.code.shown.get(pair))
        for pair, sighting in case.code.shown.items():
            if pair not in claimed:
                yield _line(pair, "not claimed", sighting)


def _line(pair: Pair, origin: str, sighting: Sighting | None) -> Line:
    line = [Span(f"  {cell_text([pair])}"), Span(f": {origin}", "dim")]
    if sighting:
        position, clue, _ = sighting
        place = Span(f"{position.path}:{position.line}", "code")
        line += [Span("; shown at ", "dim"), place, Span(f" by the clue {clue}", "dim")]
    return line


def origin_of(pair: Pair, case: Case, taxonomy: Taxonomy) -> str:
    """Say how a case came by one of its values."""
    name = pair[0]
    if rule := implied_by(pair, case, taxonomy):
        return f"implied by {rule}"
    if name in case.labels.derived and name != JOB:
        return "inferred" if name in case.code.inferred else "the default for its path"
    source = taxonomy.dimensions[name].source.name
    return _BY_SOURCE.get(source, f"from the source {source}")


def weakness_text(case: Case) -> str:
    """Say why only manual or muted commands select a case."""
    kind, place, why = next(part.weakness for part in case.jobs.parts if part.weakness)
    return f"{kind}, at {place}: {why}"


def implied_by(pair: Pair, case: Case, taxonomy: Taxonomy) -> Formula | None:
    """Return the key of IMPLIES that gives a case a value, unless its code or a default does."""
    name, value = pair
    is_inferred = name in case.code.inferred
    defaults = taxonomy.defaults_in(taxonomy.file_of(case.test, case.position)) if name in case.labels.derived else {}
    if pair in case.code.shown if is_inferred else value in defaults.get(name, ()):
        return None
    return next(
        (when for when, pairs in taxonomy.implies if pair in pairs and when.truth(taxonomy.facts_of(case))), None
    )
