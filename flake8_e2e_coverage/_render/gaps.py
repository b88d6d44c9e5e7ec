"""Gaps, short and ranked for people and whole for programs."""

from __future__ import annotations

import json
import keyword
from collections.abc import Iterator, Sequence

from .._coverage.cells import Cell
from .._coverage.gaps import Gaps
from .._coverage.suggest import lower_bound
from .._model import Pair
from .._taxonomy.schema import Taxonomy
from .._words import count
from .document import Block, Code, Heading, Line, Paragraph, Span, some
from .findings import cell_text, cells_noun, fraction

_MOST_VALUES = 100
_MOST_CELLS = 15


def data(gaps: Gaps, suggestions: Sequence[Cell]) -> dict[str, object]:
    return {
        "strength": gaps.strength,
        "possible": gaps.possible,
        "covered": gaps.covered,
        "missing": list(map(dict, gaps.missing)),
        "suggestions": list(map(dict, suggestions)),
        "lower_bound": lower_bound(gaps.missing),
    }


def blocks(gaps: Gaps, suggestions: Sequence[Cell], taxonomy: Taxonomy) -> Iterator[Block]:
    noun = cells_noun(gaps.strength)
    yield Paragraph([Span(f"{fraction(gaps.covered, gaps.possible)} {noun} are covered.", "strong")])
    if gaps.unused:
        yield Heading(f"Unused values ({len(gaps.unused):,})")
        yield some([_unused(pair, tests, taxonomy) for pair, tests in gaps.unused.items()], _MOST_VALUES)
    if ranked := gaps.ranked():
        yield Heading(f"Missing {noun} whose values are in use ({len(ranked):,}), the most used first")
        yield some([_used(cell, gaps) for cell in ranked[:_MOST_CELLS]], _MOST_CELLS, len(ranked))
    if len(gaps.unused) > _MOST_VALUES or (gaps.strength > 1 and len(gaps.missing) > min(len(ranked), _MOST_CELLS)):
        yield Paragraph([Span(f"--format json lists all {len(gaps.missing):,} missing {noun}.", "dim")])
    if suggestions:
        bound = lower_bound(gaps.missing)
        yield Heading(
            f"{count(len(suggestions), 'new test')} would close every gap (lower bound {bound:,}), best first"
        )
        yield Code([line for row in suggestions for line in (*_decorators(row, taxonomy), "")][:-1])


def _unused(pair: Pair, tests: Sequence[str], taxonomy: Taxonomy) -> Line:
    description = (taxonomy.dimensions[pair[0]].values or {}).get(pair[1])
    line = [Span(cell_text([pair]), "code"), Span(f": {' '.join(description.split())}" if description else "")]
    if tests:
        line += [Span(f" (in the id of {count(len(tests), 'unclassified test')}: ", "dim"), Span(tests[0], "code")]
        line.append(Span(", ...)" if tests[1:] else ")", "dim"))
    return line


def _used(cell: Cell, gaps: Gaps) -> Line:
    return [Span(cell_text(cell), "code"), Span(f" ({' and '.join(f'{gaps.usage[p]:,}' for p in cell)} tests)", "dim")]


def _decorators(row: Cell, taxonomy: Taxonomy) -> Iterator[str]:
    """Spell a claim the way that each of its dimensions is claimed."""
    claim = dict(row)
    keywords = {name: claim.get(name, "") for name, d in taxonomy.of("keyword").items() if d.required or name in claim}
    if keywords:
        spelt = (
            f"{name}={_literal(value)}"
            if name.isidentifier() and not keyword.iskeyword(name)
            else f"**{{{_literal(name)}: {_literal(value)}}}"
            for name, value in keywords.items()
        )
        yield f"@pytest.mark.{taxonomy.marker}({', '.join(spelt)})"
    for name, value in row:
        dimension = taxonomy.dimensions[name]
        if dimension.source == "mark":
            yield f"@pytest.mark.{value}"
        elif dimension.source == "args":
            yield f"@pytest.mark.{dimension.mark}({_literal(value)})"
        elif dimension.source == "gate" and value in dimension.probes:
            yield f"@pytest.mark.skipif(not {dimension.probes[value][0]}(), reason={_literal('needs ' + value)})"
        elif dimension.source in ("gate", "name"):
            yield f"# with {'a name' if dimension.source == 'name' else 'a gate'} that gives {name}={value}"
    if tags := [value for name, value in row if name in taxonomy.of("tag")]:
        yield f"tags = [{', '.join(map(_literal, tags))}],"


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
