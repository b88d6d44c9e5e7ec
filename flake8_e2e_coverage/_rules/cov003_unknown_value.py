"""A value, a Bazel tag or a part of a test's name is not in its dimension.

The test drops out of every count, and out of every selection by that value. Renamed values are fixed, and so are those
that differ only in case, ``-``, ``_`` or spaces. A near spelling is only suggested, since it may be a new value.

Wrong::

    @pytest.mark.e2e_coverage(arch="moe", feature="lroa")
    def test_decode(): ...

Right::

    @pytest.mark.e2e_coverage(arch="moe", feature="lora")
    def test_decode(): ...
"""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from .._model.declarations import Reading, Written
from .._support.words import listing, nearest, normalize, quote, shorten
from .._taxonomy.items import Item, items_of
from .._taxonomy.schema import Dimension, Taxonomy
from .common import finding, keyword_values, name_of, replacement

if TYPE_CHECKING:
    from .._model.results import Finding

CODE = "COV003"
NAME = "unknown-value"


def check(reading: Reading, taxonomy: Taxonomy) -> Iterator[Finding]:
    arguments = (
        (dimension, arm)
        for dimension in taxonomy.of("args").values()
        for mark in reading.marks
        if mark.name == dimension.mark
        for arms in mark.positional
        for arm in arms
    )
    for values in keyword_values(reading, taxonomy), arguments:
        for dimension, value in values:
            # An item that is given twice is one unknown value.
            for item, string in {i.text: (i, s) for i, s in reversed(list(items_of(value, dimension)))}.values():
                if not dimension.allows(item.text) or item.text in dimension.renamed:
                    yield _unknown(item, string, (dimension,), taxonomy, f"is not a value of {dimension.name}")
    tag_dimensions = tuple(taxonomy.of("tag").values())
    for string, target in reading.tags if tag_dimensions else ():
        item = Item(string.text.removeprefix("-"), int(string.text.startswith("-")))
        if not taxonomy.owner("tag", item.text):
            names = " or ".join(dimension.name for dimension in tag_dimensions)
            yield _unknown(
                item, string, tag_dimensions, taxonomy, f"on {shorten(target, 160)} is not a value of {names}"
            )
    for case in reading.cases:
        for name, part in case.unknown_name_parts:
            advice, _ = _advice(part, (taxonomy.dimensions[name],), taxonomy)
            message = f"{quote(part)} in the name of {name_of(case)} is not a value of {name}; {advice}"
            yield finding(CODE, case.position, message, name, part, case.test)


def _unknown(item: Item, string: Written, homes: tuple[Dimension, ...], taxonomy: Taxonomy, fault: str) -> Finding:
    advice, new = _advice(item.text, homes, taxonomy)
    fix = None if new is None else replacement(string, item.offset, item.text, new)
    return finding(
        CODE, string.at(item.offset), f"{quote(item.text)} {fault}; {advice}", homes[0].name, item.text, fix=fix
    )


@functools.lru_cache(maxsize=1024)
def _advice(text: str, homes: Sequence[Dimension], taxonomy: Taxonomy) -> tuple[str, str | None]:
    """Return the best hint, and the value to write instead if that cannot be wrong."""
    renamed = {old: new for home in homes for old, new in home.renamed.items()}
    alike = [value for home in homes for value in home.respellings(text)]
    old_names = (
        [text] if text in renamed else [] if alike else [old for old in renamed if normalize(old) == normalize(text)]
    )
    if len(old_names) == 1:
        new = renamed[old_names[0]]
        return ("it is retired, so remove it", None) if new is None else (f"it is now called {quote(new)}", new)
    if alike:
        return f"write {' or '.join(map(quote, alike))}", alike[0] if len(alike) == 1 else None
    others = [other.name for other in taxonomy.dimensions.values() if other not in homes and other.respellings(text)]
    if others:
        return f"it belongs to {' or '.join(others[:3])}", None
    values = [value for home in homes for value in home.values or ()]
    if near := nearest(text, values):
        return f"did you mean {quote(near)}?", None
    return f"add it to the taxonomy{f', or use one of {listing(values, 6)}' if values else ''}", None
