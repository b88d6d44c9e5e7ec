"""What several rules share."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from .._model.declarations import Edit, Keyword, Mark, Position, Reading, Written
from .._support.words import listing, nearest, normalize, shorten
from .._taxonomy.schema import Dimension, Selector, Taxonomy

if TYPE_CHECKING:
    from .._model.results import Case, Finding


def finding(
    code: str,
    position: Position,
    message: str,
    dimension: str = "",
    value: str = "",
    test: str = "",
    fix: Edit | None = None,
) -> Finding:
    from .._model.results import Finding

    return Finding(code, message, *position, dimension, shorten(value, 200), test, fix)


def markers(reading: Reading, taxonomy: Taxonomy) -> Iterator[Mark]:
    return (mark for mark in reading.marks if mark.name == taxonomy.marker)


def keyword_values(reading: Reading, taxonomy: Taxonomy) -> Iterator[tuple[Dimension, Written]]:
    """Yield the markers' values, but for the many that are simply one value of their dimension."""
    dimensions = taxonomy.of("keyword")
    for mark in markers(reading, taxonomy):
        for name, arms in mark.keywords:
            if dimension := dimensions.get(name.text):
                for arm in arms:
                    if arm.kind != "text" or arm.text not in (dimension.values or ()):
                        yield dimension, arm


def unknown_keywords(mark: Mark, taxonomy: Taxonomy) -> Iterator[tuple[Keyword, str | None]]:
    """Yield each keyword that is no keyword dimension, with the absent dimension that it may misspell."""
    dimensions = taxonomy.of("keyword")
    strays = [keyword for keyword in mark.keywords if keyword.name.text not in dimensions]
    given = {keyword.name.text for keyword in mark.keywords} if strays else ()
    absent = [name for name in dimensions if name not in given] if strays else []
    # A keyword that differs only in case or dashes has the first pick.
    for keyword in sorted(
        strays, key=lambda stray: not any(normalize(stray.name.text) == normalize(n) for n in absent)
    ):
        meant = None if keyword.name.text in taxonomy.dimensions else nearest(keyword.name.text, absent)
        if meant:
            absent.remove(meant)
        yield keyword, meant


def replacement(string: Written, offset: int, old: str, new: str) -> Edit | None:
    """Return the edit of a part of a literal, unless the new text would need escaping there."""
    if string.inside is None or not fits_in_quotes(new):
        return None
    return Edit(string.at(offset), string.at(offset + len(old)), new)


def fits_in_quotes(text: str) -> bool:
    return text.isprintable() and not any(char in text for char in "\\'\"")


def name_of(case: Case) -> str:
    """A Python test's file is already in the finding's position."""
    return shorten(case.test.partition("::")[2] if case.kind == "python" else case.test, 160)


def how_to_claim(selector: Selector, taxonomy: Taxonomy) -> str:
    """Say what a test needs in order to match a selector."""
    dimension = taxonomy.dimensions[selector.dimension]
    values = selector.values or tuple(dimension.values or ())
    choices = listing(values) or "any value"
    if dimension.source == "mark":
        return f"@pytest.mark.{values[0]}" if len(values) == 1 else f"one of the marks {choices}"
    if dimension.source == "args":
        return f"@pytest.mark.{dimension.mark}(...) with {choices}"
    if dimension.source == "gate":
        # A gate for a value that implies the wanted one serves as well.
        serving = (v for v in dimension.probes if selector.matches(taxonomy.claim([(dimension.name, v)])))
        probes = [dimension.probes[value][0] + "()" for value in serving]
        if probes:
            more = f" or a gate on {listing(probes[1:], 4)}" if probes[1:] else ""
            return f"@pytest.mark.skipif(not {probes[0]}, reason=...){more}"
    if dimension.source == "keyword":
        return f"{dimension.name}=... in @pytest.mark.{taxonomy.marker} ({choices})"
    return {"tag": "a tag", "name": "a part of its name", "gate": "a value"}[dimension.source] + f" ({choices})"
