"""A keyword's string has an empty item, a repeated item or a wrong separator, or is a list in place of a string.

Other tools that read the marker split on commas and nothing else. All of these are fixed.

Wrong::

    @pytest.mark.e2e_coverage(arch="moe", feature="lora;mtp")
    def test_decode(): ...

Right::

    @pytest.mark.e2e_coverage(arch="moe", feature="lora,mtp")
    def test_decode(): ...
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from .._model.declarations import Edit, Reading, Written
from .._support.words import listing, quote
from .._taxonomy.items import items_of, split
from .._taxonomy.schema import Dimension, Taxonomy
from .._taxonomy.sources.keyword import keyword_values_to_check
from .common import finding, fits_in_quotes, replacement

if TYPE_CHECKING:
    from .._model.results import Finding

CODE = "COV004"
NAME = "malformed-list"


def check(reading: Reading, taxonomy: Taxonomy) -> Iterator[Finding]:
    for dimension, value in keyword_values_to_check(reading, taxonomy):
        if value.kind == "list":
            yield _list(value, dimension)
        elif value.kind == "text" and (faults := split(value.text, dimension).faults):
            clean = (", " if ", " in value.text.strip() else ",").join(_texts(value, dimension))
            message = f"{dimension.name}={quote(value.text)} has {listing(faults, 3)}; write {quote(clean)}"
            position = value.at(split(value.text, dimension).first_fault)
            yield finding(
                CODE,
                position,
                message,
                dimension.name,
                value.text,
                fix=replacement(value, 0, value.text, clean) or _rewritten(value, clean),
            )


def _texts(value: Written, dimension: Dimension) -> list[str]:
    return list(dict.fromkeys(item.text for item, _ in items_of(value, dimension)))


def _rewritten(value: Written, clean: str) -> Edit | None:
    return (
        Edit(value.position, value.end, value.quote + clean + value.quote)
        if value.end and fits_in_quotes(clean)
        else None
    )


def _list(value: Written, dimension: Dimension) -> Finding:
    texts = _texts(value, dimension)
    clean = ",".join(texts)
    known = all(item.kind == "text" for item in value.items)
    # An open dimension that takes one value would read the joined string as that value.
    same_meaning = known and texts == [item.text for item in split(clean, dimension).items]
    fix = _rewritten(value, clean) if same_meaning else None
    advice = f"write {quote(clean)}" if same_meaning else "write one string"
    return finding(
        CODE, value.position, f"{dimension.name} is a {value.text}; {advice}", dimension.name, clean, fix=fix
    )
