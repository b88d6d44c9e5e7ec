"""A diff, short enough for a pull request's comment, with what blocks set apart."""

from __future__ import annotations

import collections
import itertools
from collections.abc import Iterator, Sequence

from .._coverage.cells import Cell
from .._coverage.diff import Diff
from .._coverage.snapshot import finding_json
from .._words import shorten
from .document import Block, Heading, Line, Paragraph, Span, Table, some
from .findings import cell_text, cells_noun, finding_line

# With this many lines a section, a comment stays below GitHub's 65,536 characters.
_MOST = 12


def data(diff: Diff) -> dict[str, object]:
    return {
        "blocking": diff.blocking,
        "lost": list(map(dict, diff.lost)),
        "unsure": [dict(cell) for cell in diff.lost if cell in diff.unsure],
        "gained": list(map(dict, diff.gained)),
        "new_findings": list(map(finding_json, diff.new_findings)),
        "fixed_findings": list(map(finding_json, diff.fixed_findings)),
        "tests": [{"id": test, "verdict": verdict} for test, verdict in diff.verdicts.items()],
        "before": diff.before._asdict(),
        "after": diff.after._asdict(),
        "possible": diff.possible,
    }


def blocks(diff: Diff) -> Iterator[Block]:
    lost = [cell for cell in diff.lost if cell not in diff.unsure]
    if lost:
        first = _smallest(lost)
        others = f", and of {len(first) - 1:,} more" if first[1:] else ""
        yield Heading(f"Blocking: the last test of {_short(first[0])} is gone{others}", "bad")
        yield some([_loss(cell, diff) for cell in first[:_MOST]], _MOST, len(first))
    if diff.new_findings:
        yield Heading(f"Blocking: new findings ({len(diff.new_findings):,})", "bad")
        yield some([finding_line(finding) for finding in diff.new_findings[:_MOST]], _MOST, len(diff.new_findings))
    yield Heading("For information" if diff.blocking else "Nothing blocks", "strong" if diff.blocking else "good")
    yield _totals(diff)
    counts: collections.Counter[str] = collections.Counter(diff.verdicts.values())
    verdicts = ("regressed", "removed", "improved", "added", "unchanged")
    tally = ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in verdicts if counts[verdict])
    yield Paragraph([Span(f"Tests: {tally or 'none'}.")])
    sections: dict[str, list[Line]] = {
        "No longer sure, since a test became inexact": [
            _loss(cell, diff) for cell in _smallest([cell for cell in diff.lost if cell in diff.unsure])
        ],
        "Newly covered": [[Span(_short(cell), "code")] for cell in _smallest(diff.gained)],
        "Fixed findings": [finding_line(finding) for finding in diff.fixed_findings],
        "Changed tests": [
            [Span(f"{verdict} "), Span(shorten(test, 200), "code")]
            for verdict in verdicts[:-1]
            for test, given in diff.verdicts.items()
            if given == verdict
        ],
    }
    for title, lines in sections.items():
        if lines:
            yield Heading(title)
            yield some(lines, _MOST)


def _smallest(cells: Sequence[Cell]) -> list[Cell]:
    """Leave out the cells that follow from a smaller one: with a value go all its pairs."""
    known = set(cells)
    return [cell for cell in cells if known.isdisjoint(itertools.combinations(cell, len(cell) - 1))]


def _short(cell: Cell) -> str:
    return shorten(cell_text(cell), 200)


def _loss(cell: Cell, diff: Diff) -> Line:
    first, *others = diff.lost[cell]
    more = Span(f" and {len(others):,} more" if others else "")
    return [Span(_short(cell), "code"), Span(" was covered by "), Span(shorten(first, 200), "code"), more]


def _totals(diff: Diff) -> Table:
    before, after = diff.before, diff.after
    figures = [("classified tests", before.classified, before.tests, after.classified, after.tests)]
    for index, possible in enumerate(diff.possible):
        figures.append((cells_noun(index + 1), before.covered[index], possible, after.covered[index], possible))
    rows = [
        [Span(name), Span(f"{old:,} of {of_old:,}"), Span(f"{new:,} of {of_new:,}"), Span(f"{new - old:+,}")]
        for name, old, of_old, new, of_new in figures
    ]
    return Table([[Span(title, "dim") for title in ("", "before", "after", "change")], *rows])
