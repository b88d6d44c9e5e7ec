"""A keyword of the marker is no keyword dimension.

pytest accepts any keyword, so the values under a misspelt one are never counted. A keyword that differs only in case,
``-`` or ``_`` is fixed.

Wrong::

    @pytest.mark.e2e_coverage(arch="moe", features="lora")
    def test_decode(): ...

Right::

    @pytest.mark.e2e_coverage(arch="moe", feature="lora")
    def test_decode(): ...
"""

from __future__ import annotations

import keyword as python_keyword
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .._model.declarations import Reading
from .._support.words import listing, normalize, quote
from .._taxonomy.schema import Selector, Taxonomy
from .common import finding, markers, replacement, unknown_keywords

if TYPE_CHECKING:
    from .._model.results import Finding

CODE = "COV002"
NAME = "unknown-dimension"


def check(reading: Reading, taxonomy: Taxonomy) -> Iterator[Finding]:
    dimensions = taxonomy.keywords
    for mark in markers(reading, taxonomy):
        for (name, _), meant in unknown_keywords(mark, taxonomy):
            fix = None
            if name.text in taxonomy.dimensions:
                advice = f"remove it and use {taxonomy.how_to_claim(Selector(name.text))}"
            elif meant:
                advice = f"did you mean {quote(meant)}?"
                alike = [other for other in dimensions if normalize(other) == normalize(name.text)]
                if alike == [meant] and meant.isidentifier() and not python_keyword.iskeyword(meant):
                    fix = replacement(name, 0, name.text, meant)
            else:
                advice = f"remove it, or use one of {listing(dimensions, 12)}" if dimensions else "remove it"
            message = f"{quote(name.text)} is not a dimension of {mark.name}; {advice}"
            yield finding(CODE, name.at(0), message, name.text, fix=fix)
