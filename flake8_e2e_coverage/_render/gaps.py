"""Gaps as a short ranked list for people, and as complete JSON for programs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .._coverage.cells import Cell, cell_json
from .._coverage.gaps import Gaps
from .._coverage.snapshot import json_by_line
from .._coverage.suggest import Completer, closable, lower_bound
from .._model.cases import Status
from .._model.declarations import Pair
from .._support.words import count, quote
from .._taxonomy.schema import JOB, Taxonomy
from .document import Block, Code, Heading, Line, Paragraph, Span, section
from .findings import cell_text, cells_noun, covered_text

# Text and Markdown are for reading, so they stop at about a screenful. JSON has everything.
_MAX_VALUES = 100
_MAX_CELLS = 15
_MAX_LENGTH_OF_IDS = 120


def as_json(gaps: Gaps, suggestions: Sequence[Cell]) -> str:
    unused = (
        {"dimension": name, "value": value, "mentioned_by": tests} for (name, value), tests in gaps.unused.items()
    )
    on_no_test = (
        {"dimension": name, "value": value, "targets": targets} for (name, value), targets in gaps.on_no_test.items()
    )
    return json_by_line(
        {
            "strength": gaps.strength,
            "dimensions": list(gaps.space.axes),
            "possible": gaps.possible,
            "covered": gaps.covered,
            "lower_bound": lower_bound(gaps.missing),
            "unused": unused,
            "on_no_test": on_no_test,
            "missing": map(cell_json, gaps.missing),
            "accepted": ({"cell": cell_json(cell), "reason": reason} for cell, reason in gaps.accepted.items()),
            "leads": ({"cell": cell_json(cell), "tests": tests} for cell, tests in gaps.leads.items()),
            "idle_jobs": gaps.idle_jobs,
            "suggestions": map(cell_json, suggestions),
        }
    )


def blocks(gaps: Gaps, suggestions: Sequence[Cell]) -> Iterator[Block]:
    noun = cells_noun(gaps.strength)
    yield Paragraph([Span(_headline(gaps), "strong")])
    heading = Heading(f"Unused values ({len(gaps.unused):,})")
    yield from section(heading, list(gaps.unused), lambda pair: _unused_value_line(pair, gaps), _MAX_VALUES)
    heading = Heading(f"Tags that are used, but on no test ({len(gaps.on_no_test):,})")
    yield from section(heading, list(gaps.on_no_test), lambda pair: _on_no_test_line(pair, gaps), _MAX_VALUES)
    ranked = gaps.ranked()
    heading = Heading(f"Missing {noun} whose values are in use ({len(ranked):,}), the most used first")
    yield from section(heading, ranked, lambda cell: _missing_cell_line(cell, gaps), _MAX_CELLS)
    if gaps.strength > 1:
        yield from _other_cells_with_leads(gaps, listed=ranked[:_MAX_CELLS])
    room = _MAX_VALUES if gaps.strength == 1 else min(len(ranked), _MAX_CELLS)
    if len(gaps.missing) > room:
        yield Paragraph([Span(f"--format json lists all the missing {noun} ({len(gaps.missing):,}).", "dim")])
    yield from _accepted_gaps(gaps)
    heading = Heading(f"Jobs that select none of these tests ({len(gaps.idle_jobs):,})")
    yield from section(heading, gaps.idle_jobs, lambda name: [Span(name, "code")], _MAX_VALUES)
    if suggestions:
        yield _suggestions_heading(gaps, suggestions)
        yield _suggested_tests(suggestions, gaps.space.taxonomy)


def _headline(gaps: Gaps) -> str:
    covered = covered_text(gaps.covered, gaps.possible, cells_noun(gaps.strength))
    if gaps.selected_tests is None:
        return covered
    if gaps.selected_tests == 1:
        return f"In this 1 test, {covered}"
    return f"Among these {gaps.selected_tests:,} tests, {covered}"


def _other_cells_with_leads(gaps: Gaps, listed: Sequence[Cell]) -> Iterator[Block]:
    cells = [cell for cell in gaps.leads if cell not in listed]
    heading = Heading(f"Other missing {cells_noun(gaps.strength)} that may need only a label ({len(cells):,})")
    return section(
        heading, cells, lambda cell: [Span(cell_text(cell), "code"), *_leads(":", gaps.leads[cell])], _MAX_CELLS
    )


def _leads(separator: str, tests: Sequence[str]) -> Line:
    lead_in = f"{separator} probably covered by {count(len(tests), 'unclassified test')}, "
    return [Span(lead_in, "dim"), *_test_ids(tests)]


def _accepted_gaps(gaps: Gaps) -> Iterator[Block]:
    """List the entries, since each can stand for many cells."""
    entries = gaps.space.taxonomy.accepted_gaps
    used = [gap for gap in entries if any(set(gap.pairs).issubset(cell) for cell in gaps.accepted)]
    heading = Heading(f"Accepted gaps ({len(used):,})")
    return section(
        heading, used, lambda gap: [Span(cell_text(gap.pairs), "code"), Span(f": {gap.reason}")], _MAX_VALUES
    )


def _suggestions_heading(gaps: Gaps, suggestions: Sequence[Cell]) -> Heading:
    cells = closable(gaps.space, gaps.missing)
    closed = "every gap"
    if len(cells) < len(gaps.missing):
        closed = f"the {count(len(cells), 'gap')} that REQUIRES allows"
    tests = count(len(suggestions), "new test")
    return Heading(f"{tests} would close {closed} (lower bound {lower_bound(cells):,}), best first")


def _unused_value_line(pair: Pair, gaps: Gaps) -> Line:
    name, value = pair
    line = [Span(cell_text([pair]), "code")]
    if description := gaps.space.taxonomy.dimensions[name].description(value):
        line.append(Span(f" ({description})"))
    separator = ":"
    statuses: tuple[Status, ...] = "failed", "skipped"
    idle = [count(gaps.idle[pair, status], f"{status} test") for status in statuses if (pair, status) in gaps.idle]
    if idle:
        line.append(Span(f": claimed only by {' and '.join(idle)}", "dim"))
        separator = ";"
    leads = gaps.value_leads.get((pair,), ())
    if leads:
        line += _leads(separator, leads)
        separator = ";"
    if tests := [test for test in gaps.unused[pair] if test not in leads]:
        noun = "test" if name in gaps.space.taxonomy.inferred else "unclassified test"
        line.append(Span(f"{separator} mentioned by {count(len(tests), noun)}, ", "dim"))
        line += _test_ids(tests)
    return line


def _on_no_test_line(pair: Pair, gaps: Gaps) -> Line:
    targets = gaps.on_no_test[pair]
    lead_in = Span(f": on {count(len(targets), 'target')}, ", "dim")
    return [Span(cell_text([pair]), "code"), lead_in, *_test_ids(targets)]


def _test_ids(tests: Sequence[str]) -> Line:
    """List all the tests if they fit, or else the shortest as an example."""
    if len(tests) > 1 and sum(map(len, tests)) > _MAX_LENGTH_OF_IDS:
        return [Span("such as ", "dim"), Span(min(tests, key=len), "code")]
    line = [Span(tests[0], "code")]
    for test in tests[1:]:
        line += [Span(", ", "dim"), Span(test, "code")]
    return line


def _missing_cell_line(cell: Cell, gaps: Gaps) -> Line:
    (name, value), *others = cell
    usage = f": {value} has {count(gaps.usage[name, value], 'test')}"
    for name, value in others:
        usage += f", {value} has {gaps.usage[name, value]:,}"
    line = [Span(cell_text(cell), "code"), Span(usage, "dim")]
    if cell in gaps.leads:
        line += _leads(";", gaps.leads[cell])
    return line


def _suggested_tests(suggestions: Sequence[Cell], taxonomy: Taxonomy) -> Code:
    completer = Completer(taxonomy)
    lines: list[str] = []
    for index, row in enumerate(suggestions):
        if index > 0:
            lines.append("")
        row = completer.through_jobs(row)
        whole = completer.classified(row)
        # A job that is there only because the test needs one is not named, since any will do.
        spare = [pair for pair in whole if pair[0] == JOB and pair not in row and len(taxonomy.claim([pair])) == 1]
        lines += _suggested_test(tuple(pair for pair in whole if pair not in spare), taxonomy)
        lines += ["# where a job selects it"] if spare else []
        lines += [f"# the taxonomy also asks for {need}" for need in dict.fromkeys(completer.unmet(whole))]
    return Code(lines)


def _suggested_test(row: Cell, taxonomy: Taxonomy) -> Iterator[str]:
    """Write each value the way that its source claims it. What can be inferred needs code, and no label."""
    blind = {name for name, value in row if (name, value) not in taxonomy.clues}
    shown = [(name, value) for name, value in row if name in taxonomy.inferred and name not in blind]
    for name, value in shown:
        yield f"# its code should show {name}={value}, as by {quote(taxonomy.dimensions[name].clues[value][0])}"
    row = tuple(pair for pair in row if pair not in shown)
    for source in taxonomy.used_sources:
        yield from source.suggestion_start(row, taxonomy)
    for name, value in row:
        dimension = taxonomy.dimensions[name]
        yield from dimension.source.suggestion_lines(dimension, value)
    for source in taxonomy.used_sources:
        yield from source.suggestion_end(row)
