"""A dimension that takes one value has several.

One run has one architecture and one stage. For a test that runs in two configurations, write two markers, or put one
on each parameter. Values that ``IMPLIES`` adds do not count.

Wrong::

    @pytest.mark.e2e_coverage(arch="dense,moe", feature="")
    def test_decode(): ...

Right::

    @pytest.mark.e2e_coverage(arch="dense", feature="")
    @pytest.mark.e2e_coverage(arch="moe", feature="")
    def test_decode(): ...
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from .._model.declarations import Position, Reading
from .._support.words import listing, nearest
from .._taxonomy.items import items_of
from .._taxonomy.schema import Dimension, Taxonomy
from .._taxonomy.sources.keyword import keyword_values_to_check
from .common import finding, name_of

if TYPE_CHECKING:
    from .._model.results import Finding

CODE = "COV005"
NAME = "too-many-values"


def check(reading: Reading, taxonomy: Taxonomy) -> Iterator[Finding]:
    for dimension, value in keyword_values_to_check(reading, taxonomy):
        items = [] if dimension.multi else list(items_of(value, dimension))
        positions: dict[str, Position] = {}
        for item, string in items if len(items) > 1 else ():
            positions.setdefault(_meant(item.text, dimension), string.at(item.offset))
        if len(positions) > 1:
            message = (
                f"{dimension.name} takes one value, not {listing(positions)}; keep one, or write a marker for each"
            )
            yield finding(CODE, list(positions.values())[1], message, dimension.name, ",".join(sorted(positions)))
    reported = set()
    for case in reading.cases:
        if case.too_many_values and (case.test, case.position) not in reported:
            reported.add((case.test, case.position))
            faults = " and ".join(
                f"several values of {name} ({listing(values)})" for name, values in case.too_many_values
            )
            name, values = case.too_many_values[0]
            yield finding(
                CODE, case.position, f"{name_of(case)} has {faults}; keep one", name, ",".join(values), case.test
            )


def _meant(text: str, dimension: Dimension) -> str:
    """Two spellings of one value are one mistake, which COV003 reports."""
    if dimension.allows(text):
        return text
    return dimension.renamed.get(text) or nearest(text, dimension.values or ()) or text
