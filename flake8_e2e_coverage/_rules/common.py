"""What several rules share."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from .._model.declarations import Edit, Keyword, Mark, Position, Reading, Written
from .._support.words import nearest, normalize, shorten
from .._taxonomy.schema import Taxonomy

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


def unknown_keywords(mark: Mark, taxonomy: Taxonomy) -> Iterator[tuple[Keyword, str | None]]:
    """Yield each keyword that is no keyword dimension, with the absent dimension that it may misspell."""
    dimensions = taxonomy.keywords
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
