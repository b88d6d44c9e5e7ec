"""A diff, short enough for a pull request's comment, with what blocks set apart."""

from __future__ import annotations

import collections
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import attrs

from .._coverage.cells import Cell
from .._coverage.diff import Diff
from .._coverage.snapshot import finding_json, json_by_line
from .._model.results import Finding
from .._support.words import count, shorten
from .document import Block, Heading, Line, Paragraph, Span, Table, truncated_list
from .findings import cell_text, cells_noun, finding_line

T = TypeVar("T")
# With so few and so short lines a section, a comment stays below GitHub's 65,536 characters.
_FEW = 10
_LENGTH = 160
# A log has room for more of what blocks.
_MANY = 200
_CHANGES = ("regressed", "removed", "improved", "added")


def as_json(diff: Diff) -> str:
    return json_by_line(
        {
            "blocking": diff.blocking,
            "possible": diff.possible,
            "before": diff.before._asdict(),
            "after": diff.after._asdict(),
            "lost": map(dict, diff.lost),
            "unsure": (dict(cell) for cell in diff.lost if cell in diff.unsure),
            "gained": map(dict, diff.gained),
            "new_findings": map(finding_json, diff.new_findings),
            "fixed_findings": map(finding_json, diff.fixed_findings),
            "tests": ({"id": test, "verdict": verdict} for test, verdict in diff.verdicts.items()),
        }
    )


def blocks(diff: Diff, *, brief: bool) -> Iterator[Block]:
    def section(title: str, items: Sequence[T], line: Callable[[T], Line], *, blocks: bool = False) -> Iterator[Block]:
        most = _MANY if blocks and not brief else _FEW
        if items:
            yield Heading(title, "bad" if blocks else "strong")
            yield truncated_list([line(item) for item in items[:most]], most, len(items))

    if lost := _smallest([cell for cell in diff.lost if cell not in diff.unsure]):
        others = f", and that of {count(len(lost) - 1, 'other cell')}" if lost[1:] else ""
        title = f"Blocking: the last test of {_short(lost[0])} is gone{others}"
        yield from section(title, lost, lambda cell: _loss(cell, diff), blocks=True)
    title = f"Blocking: {count(len(diff.new_findings), 'new finding')}"
    yield from section(title, diff.new_findings, _finding, blocks=True)
    yield Heading("For information" if diff.blocking else "Nothing blocks", "strong" if diff.blocking else "good")
    yield _totals(diff)
    counts: collections.Counter[str] = collections.Counter(diff.verdicts.values())
    tally = ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in (*_CHANGES, "unchanged") if counts[verdict])
    yield Paragraph([Span(f"Tests: {tally or 'none'}.")])
    unsure = _smallest([cell for cell in diff.lost if cell in diff.unsure])
    yield from section("Perhaps lost, since a test can no longer be read exactly", unsure, lambda c: _loss(c, diff))
    yield from section("Newly covered", _smallest(diff.gained), lambda cell: [Span(_short(cell), "code")])
    yield from section("Fixed findings", diff.fixed_findings, _finding)
    changed = [test for verdict in _CHANGES for test, given in diff.verdicts.items() if given == verdict]
    yield from section("Changed tests", changed, lambda test: [Span(f"{diff.verdicts[test]} "), _test(test)])


def _smallest(cells: Sequence[Cell]) -> list[Cell]:
    """Leave out the cells that follow from a smaller one: with a value go all its pairs."""
    known = set(cells)
    return [cell for cell in cells if known.isdisjoint(itertools.combinations(cell, len(cell) - 1))]


def _short(cell: Cell) -> str:
    return shorten(cell_text(cell), _LENGTH)


def _test(test: str) -> Span:
    return Span(shorten(test, _LENGTH), "code")


def _finding(finding: Finding) -> Line:
    return finding_line(
        attrs.evolve(finding, path=shorten(finding.path, _LENGTH), message=shorten(finding.message, 240))
    )


def _loss(cell: Cell, diff: Diff) -> Line:
    first, *others = diff.lost[cell]
    fate = "removed" if diff.verdicts[first] == "removed" else diff.stopped.get(first, "changed")
    more = f" and {len(others):,} more" if others else ""
    return [Span(_short(cell), "code"), Span(" was covered by "), _test(first), Span(f" ({fate}){more}")]


def _totals(diff: Diff) -> Table:
    before, after = diff.before, diff.after
    figures = [("classified tests", before.classified, before.tests, after.classified, after.tests)]
    for index, possible in enumerate(diff.possible):
        figures.append((cells_noun(index + 1), before.covered[index], possible, after.covered[index], possible))
    rows = [
        [
            Span(name),
            Span(f"{old:,} of {of_old:,}"),
            Span(f"{new:,} of {of_new:,}"),
            Span(f"{new - old:+,}" if new != old else "0"),
        ]
        for name, old, of_old, new, of_new in figures
    ]
    return Table([[Span(title, "dim") for title in ("", "before", "after", "change")], *rows])
