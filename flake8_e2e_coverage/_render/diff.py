"""A diff, short enough for a pull request's comment, with what blocks set apart."""

from __future__ import annotations

import collections
import itertools
from collections.abc import Collection, Iterator, Sequence

import attrs

from .._coverage.cells import Cell, cell_json
from .._coverage.diff import Diff, Grade
from .._coverage.snapshot import finding_json, json_by_line
from .._model.findings import Finding
from .._support.words import count, shorten
from .._taxonomy.formulas import Term
from .._taxonomy.schema import JOB, Taxonomy, gap_key
from .._taxonomy.sources.base import string_literal
from .document import Block, Code, Grid, Heading, Line, Paragraph, Span, section
from .findings import cell_text, cells_noun, finding_line, weakness_text

# These limits on each section keep a comment below GitHub's 65,536 characters.
_MAX_LINES = 10
_MAX_NAME_LENGTH = 160
_MAX_MESSAGE_LENGTH = 240
# Text goes to a log, which has room for more blocking lines.
_MAX_BLOCKING_LINES_IN_LOG = 200
_CHANGES = ("regressed", "removed", "improved", "added")


def as_json(diff: Diff) -> str:
    return json_by_line(
        {
            "blocking": diff.blocking,
            "possible": diff.possible,
            "before": diff.before._asdict(),
            "after": diff.after._asdict(),
            "lost": map(cell_json, diff.lost),
            "unsure": (
                cell_json(cell) for cell, loss in diff.lost.items() if loss.unsure and loss.grade is not Grade.WEAK
            ),
            "accepted": ({"cell": cell_json(cell), "reason": reason} for cell, reason in diff.accepted.items()),
            "corrected": (cell_json(cell) for cell in diff.lost if cell in diff.corrected),
            "gained": map(cell_json, diff.gained),
            "new_findings": map(finding_json, diff.new_findings),
            "fixed_findings": map(finding_json, diff.fixed_findings),
            "tests": ({"id": test, "verdict": verdict} for test, verdict in diff.verdicts.items()),
        }
    )


def blocks(diff: Diff, taxonomy: Taxonomy, *, brief: bool) -> Iterator[Block]:
    yield from _blocking_sections(diff, taxonomy, _MAX_LINES if brief else _MAX_BLOCKING_LINES_IN_LOG)
    yield Heading("For information") if diff.blocking else Heading("Nothing blocks", "good")
    yield _totals(diff)
    yield _verdict_counts(diff)
    yield from section(
        Heading("Accepted losses"),
        _smallest(diff.accepted),
        lambda cell: [_cell(cell), Span(f": {shorten(diff.accepted[cell], _MAX_MESSAGE_LENGTH)}")],
        _MAX_LINES,
    )
    yield from section(
        Heading("No longer claimed by tests that had a COV008"),
        _smallest([cell for cell in diff.lost if cell in diff.corrected]),
        lambda cell: _loss(cell, diff),
        _MAX_LINES,
    )
    yield from section(Heading("Newly covered"), _smallest(diff.gained), lambda cell: [_cell(cell)], _MAX_LINES)
    yield from section(Heading("Fixed findings"), diff.fixed_findings, _finding, _MAX_LINES)
    changed = _changed_tests(diff)
    yield from section(
        Heading("Changed tests"), changed, lambda test: [Span(f"{diff.verdicts[test]} "), _test(test)], _MAX_LINES
    )


def _changed_tests(diff: Diff) -> list[str]:
    """The tests that regressed come first. The other kinds share the lines that are left, by their numbers."""
    kinds = [[test for test, verdict in diff.verdicts.items() if verdict == kind] for kind in _CHANGES]
    places = {test: index / len(tests) for tests in kinds[1:] for index, test in enumerate(tests)}
    changed = [*kinds[0], *sorted(places, key=places.__getitem__)]
    return sorted(changed[:_MAX_LINES], key=lambda test: _CHANGES.index(diff.verdicts[test])) + changed[_MAX_LINES:]


def _blocking_sections(diff: Diff, taxonomy: Taxonomy, most: int) -> Iterator[Block]:
    losses = {cell: diff.lost[cell] for cell in diff.blocking_losses}
    gone = _smallest([cell for cell, loss in losses.items() if not loss.unsure])
    hidden = _smallest([cell for cell, loss in losses.items() if loss.unsure and loss.grade is Grade.UNCOVERED])
    weak = _smallest([cell for cell, loss in losses.items() if loss.grade is Grade.WEAK])
    doubtful = _smallest([cell for cell, loss in losses.items() if loss.grade is Grade.DOUBTFUL])
    if gone:
        title = f"Blocking: the last test of {_cell(gone[0]).text} is gone"
        if len(gone) > 1:
            title += f", and that of {count(len(gone) - 1, 'other cell')}"
        yield from section(Heading(title, "bad"), gone, lambda cell: _loss(cell, diff), most)
    if hidden:
        title = f"Blocking: {_first_of(hidden)} can no longer be read, and may only be hidden"
        yield from section(Heading(title, "bad"), hidden, lambda cell: _unsure_loss(cell, diff, taxonomy), most)
    if weak:
        title = f"Blocking: only manual or muted commands select a test of {_first_of(weak)} now"
        yield from section(Heading(title, "bad"), weak, lambda cell: _weak_loss(cell, diff), most)
    if doubtful:
        title = f"Blocking: no job is sure to select a test of {_first_of(doubtful)} any more"
        yield from section(Heading(title, "bad"), doubtful, lambda cell: _unsure_loss(cell, diff, taxonomy), most)
    yield from _how_to_accept(_smallest(losses)[:most])
    title = f"Blocking: {count(len(diff.new_findings), 'new finding')}"
    yield from section(Heading(title, "bad"), diff.new_findings, _finding, most)


def _first_of(cells: Sequence[Cell]) -> str:
    others = f" and {count(len(cells) - 1, 'other cell')}" if len(cells) > 1 else ""
    return _cell(cells[0]).text + others


def _how_to_accept(cells: Sequence[Cell]) -> Iterator[Block]:
    # A key cannot be shortened, so a huge one is left out.
    keys = [key for key in map(gap_key, cells) if len(key) <= _MAX_MESSAGE_LENGTH]
    if keys:
        yield Paragraph([Span("If that is meant, paste this at the end of the taxonomy's file, and say why:")])
        # This keeps the entries above it, if there are any, and does not change a table that is imported.
        earlier = '    **locals().get("ACCEPTED_GAPS", {}),'
        yield Code(["ACCEPTED_GAPS = {", earlier, *(f'    {string_literal(key)}: "",' for key in keys), "}"])


def _verdict_counts(diff: Diff) -> Paragraph:
    counts: collections.Counter[str] = collections.Counter(diff.verdicts.values())
    text = ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in (*_CHANGES, "unchanged") if counts[verdict])
    return Paragraph([Span(f"Tests: {text or 'none'}.")])


def _smallest(cells: Collection[Cell]) -> list[Cell]:
    """Leave out the cells that contain a smaller one. If a value is lost, all its pairs are lost too."""
    known = set(cells)
    return [cell for cell in cells if known.isdisjoint(itertools.combinations(cell, len(cell) - 1))]


def _cell(cell: Cell) -> Span:
    return Span(shorten(cell_text(cell), _MAX_NAME_LENGTH), "code")


def _test(test: str) -> Span:
    return Span(shorten(test, _MAX_NAME_LENGTH), "code")


def _finding(finding: Finding) -> Line:
    path, message = shorten(finding.path, _MAX_NAME_LENGTH), shorten(finding.message, _MAX_MESSAGE_LENGTH)
    return finding_line(attrs.evolve(finding, path=path, message=message))


def _loss(cell: Cell, diff: Diff) -> Line:
    first, *others = diff.lost[cell].tests
    note = " (removed)" if diff.verdicts[first] == "removed" else f" ({diff.stopped.get(first, 'changed')})"
    if others:
        note += f" and {len(others):,} more"
    return [_cell(cell), Span(" was covered by "), _test(first), Span(note)]


def _weak_loss(cell: Cell, diff: Diff) -> Line:
    case = diff.lost[cell].unsure
    assert case
    return [_cell(cell), Span(": "), Span(case.test, "code"), Span(f" is {weakness_text(case)}")]


def _unsure_loss(cell: Cell, diff: Diff, taxonomy: Taxonomy) -> Line:
    """Name the case that is in doubt and the cause, and say how to write it so that it can be read."""
    case = diff.lost[cell].unsure
    assert case is not None
    unread = [(name, value) for name, value in cell if value not in case.values.get(name, ())]
    to_write = [pair for pair in unread if not case.jobs.possible or pair[0] not in {JOB, *taxonomy.implied_by_jobs}]
    if to_write:
        labels = [taxonomy.how_to_claim(Term(name, (value,))) for name, value in to_write]
        advice = f"if it still has the value, spell out {' and '.join(labels)}"
    else:
        advice = "spell out the job's command and the marks that it goes by, or say in CI_JOBS what it runs"
    cause = f" ({shorten(case.doubts.reason, _MAX_MESSAGE_LENGTH)})" if case.doubts.reason else ""
    verb = " may be hidden in " if unread else " is left to "
    return [_cell(cell), Span(verb), _test(case.test), Span(f"{cause}; {shorten(advice, _MAX_MESSAGE_LENGTH)}")]


def _totals(diff: Diff) -> Grid:
    before, after = diff.before, diff.after
    rows = [
        [Span(title, "dim") for title in ("", "before", "after", "change")],
        _totals_row("classified tests", before.classified, before.tests, after.classified, after.tests),
    ]
    for index, possible in enumerate(diff.possible):
        rows.append(_totals_row(cells_noun(index + 1), before.covered[index], possible, after.covered[index], possible))
    return Grid(rows)


def _totals_row(name: str, old: int, old_total: int, new: int, new_total: int) -> list[Span]:
    change = f"{new - old:+,}" if new != old else "0"
    return [Span(name), Span(f"{old:,} of {old_total:,}"), Span(f"{new:,} of {new_total:,}"), Span(change)]
