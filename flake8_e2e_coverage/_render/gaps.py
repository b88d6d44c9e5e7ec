"""Gaps, short and ranked for people and whole for programs."""

from __future__ import annotations

import json
import keyword
from collections.abc import Iterator, Sequence

from .._coverage.cells import Cell, Space
from .._coverage.gaps import Gaps
from .._coverage.snapshot import json_by_line
from .._coverage.suggest import completed, lower_bound, unmet
from .._model.declarations import Pair
from .._model.results import Status
from .._support.words import count
from .._taxonomy.schema import Taxonomy
from .document import Block, Code, Heading, Line, Paragraph, Span, truncated_list
from .findings import cell_text, cells_noun, covered_text

_MOST_VALUES = 100
_MOST_CELLS = 15
_ROOM_FOR_IDS = 120  # characters


def as_json(gaps: Gaps, suggestions: Sequence[Cell]) -> str:
    return json_by_line(
        {
            "strength": gaps.strength,
            "dimensions": list(gaps.space.axes),
            "possible": gaps.possible,
            "covered": gaps.covered,
            "lower_bound": lower_bound(gaps.missing),
            "unused": ({"dimension": d, "value": v, "mentioned_by": tests} for (d, v), tests in gaps.unused.items()),
            "missing": map(dict, gaps.missing),
            "suggestions": map(dict, suggestions),
        }
    )


def blocks(gaps: Gaps, suggestions: Sequence[Cell]) -> Iterator[Block]:
    noun = cells_noun(gaps.strength)
    yield Paragraph([Span(covered_text(gaps.covered, gaps.possible, noun), "strong")])
    if unused := list(gaps.unused):
        yield Heading(f"Unused values ({len(unused):,})")
        yield truncated_list([_unused(pair, gaps) for pair in unused[:_MOST_VALUES]], _MOST_VALUES, len(unused))
    if ranked := gaps.ranked():
        yield Heading(f"Missing {noun} whose values are in use ({len(ranked):,}), the most used first")
        yield truncated_list([_used(cell, gaps) for cell in ranked[:_MOST_CELLS]], _MOST_CELLS, len(ranked))
    if len(gaps.missing) > (_MOST_VALUES if gaps.strength == 1 else len(ranked[:_MOST_CELLS])):
        yield Paragraph([Span(f"--format json lists all the missing {noun} ({len(gaps.missing):,}).", "dim")])
    if suggestions:
        tests, bound = count(len(suggestions), "new test"), lower_bound(gaps.missing)
        yield Heading(f"{tests} would close every gap (lower bound {bound:,}), best first")
        taxonomy = gaps.space.taxonomy
        whole = Space(taxonomy, taxonomy.dimensions, ())
        yield Code([line for row in suggestions for line in (*_decorators(completed(row, whole), taxonomy), "")][:-1])


def _unused(pair: Pair, gaps: Gaps) -> Line:
    description = (gaps.space.taxonomy.dimensions[pair[0]].values or {}).get(pair[1])
    line = [Span(cell_text([pair]), "code"), Span(f" ({' '.join(description.split())})" if description else "")]
    statuses: tuple[Status, ...] = "failed", "skipped"
    idle = [count(gaps.idle[pair, status], f"{status} test") for status in statuses if (pair, status) in gaps.idle]
    if idle:
        line.append(Span(f": claimed only by {' and '.join(idle)}", "dim"))
    if tests := gaps.unused[pair]:
        line.append(Span(f"{';' if idle else ':'} mentioned by {count(len(tests), 'unclassified test')}, ", "dim"))
        fit = sum(map(len, tests)) <= _ROOM_FOR_IDS or len(tests) == 1
        for index, test in enumerate(tests if fit else [min(tests, key=len)]):
            line += [Span(", " if index else "" if fit else "such as ", "dim"), Span(test, "code")]
    return line


def _used(cell: Cell, gaps: Gaps) -> Line:
    (_, first), *others = cell
    rest = "".join(f", {value} has {gaps.usage[name, value]:,}" for name, value in others)
    return [Span(cell_text(cell), "code"), Span(f": {first} has {count(gaps.usage[cell[0]], 'test')}{rest}", "dim")]


def _decorators(row: Cell, taxonomy: Taxonomy) -> Iterator[str]:
    """Spell a claim the way that each of its dimensions is claimed."""
    keywords = {
        name: ",".join(value for other, value in row if other == name)
        for name, dimension in taxonomy.of("keyword").items()
        if dimension.required or name in dict(row)
    }
    tags = [value for name, value in row if name in taxonomy.of("tag")]
    # A Python test needs the marker even with no keywords. A target has no use for it.
    if any(keywords.values()) or (taxonomy.of("keyword") and not tags):
        spelt = (
            f"{name}={_literal(value)}" if _is_name(name) else f"**{{{_literal(name)}: {_literal(value)}}}"
            for name, value in keywords.items()
        )
        yield f"@pytest.mark.{taxonomy.marker}({', '.join(spelt)})"
    for name, value in row:
        dimension = taxonomy.dimensions[name]
        if dimension.source == "mark":
            yield f"@pytest.mark.{value}" if _is_name(value) else f"@getattr(pytest.mark, {_literal(value)})"
        elif dimension.source == "args":
            yield f"@pytest.mark.{dimension.mark}({_literal(value)})"
        elif dimension.source == "gate" and value in dimension.probes:
            yield f"@pytest.mark.skipif(not {dimension.probes[value][0]}(), reason={_literal('needs ' + value)})"
        elif dimension.source in ("gate", "name"):
            yield f"# with {'a name' if dimension.source == 'name' else 'a gate'} that gives {name}={value}"
    if tags:
        yield f"tags = [{', '.join(map(_literal, tags))}],"
    for need in dict.fromkeys(unmet(row, taxonomy)):
        yield f"# the taxonomy also asks for {need}"


def _is_name(text: str) -> bool:
    return text.isidentifier() and not keyword.iskeyword(text)


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
