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
from .._support.typos import nearest
from .._support.words import listing
from .._taxonomy.items import items_of
from .._taxonomy.schema import Dimension, Taxonomy
from .common import finding, keyword_values_to_check, name_of

if TYPE_CHECKING:
    from .._model.findings import Finding

CODE = "COV005"
NAME = "too-many-values"


def check(reading: Reading, taxonomy: Taxonomy) -> Iterator[Finding]:
    yield from _check_keywords(reading, taxonomy)
    yield from _check_tests(reading)


def _check_keywords(reading: Reading, taxonomy: Taxonomy) -> Iterator[Finding]:
    for dimension, value in keyword_values_to_check(reading, taxonomy):
        if dimension.multi:
            continue
        items = list(items_of(value, dimension))
        if len(items) < 2:
            continue
        positions: dict[str, Position] = {}
        for item, string in items:
            positions.setdefault(_meant(item.text, dimension), string.at(item.offset))
        if len(positions) > 1:
            advice = "keep one, or write a marker for each"
            message = f"{dimension.name} takes one value, not {listing(positions)}; {advice}"
            second = list(positions.values())[1]
            yield finding(CODE, second, message, dimension.name, ",".join(sorted(positions)))


def _check_tests(reading: Reading) -> Iterator[Finding]:
    """The values of other sources add up over a test's marks, so the finding is on the test."""
    reported = set()
    for case in reading.cases:
        if not case.labels.too_many_values or (case.test, case.position) in reported:
            continue
        reported.add((case.test, case.position))
        faults = [f"several values of {name} ({listing(values)})" for name, values in case.labels.too_many_values]
        message = f"{name_of(case)} has {' and '.join(faults)}; keep one"
        name, values = case.labels.too_many_values[0]
        yield finding(CODE, case.position, message, name, ",".join(values), case.test)


def _meant(text: str, dimension: Dimension) -> str:
    """Two spellings of one value are one mistake, which COV003 reports."""
    if dimension.allows(text):
        return text
    return dimension.renamed.get(text) or nearest(text, dimension.values or ()) or text
