"""What several rules share."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from .._model.declarations import Edit, JobFault, Keyword, Mark, Position, Reading, Written
from .._support.typos import nearest, normalize
from .._support.words import shorten
from .._taxonomy.schema import JOB, Dimension, Taxonomy

if TYPE_CHECKING:
    from .._model.cases import Case
    from .._model.findings import Finding


def finding(
    code: str,
    position: Position,
    message: str,
    dimension: str = "",
    value: str = "",
    test: str = "",
    fix: Edit | None = None,
    about: tuple[str, ...] = (),
    hints: tuple[str, ...] = (),
) -> Finding:
    # Imported late, so that a clean file does not load attrs.
    from .._model.findings import Finding

    return Finding(code, message, *position, dimension, shorten(value, 200), test, fix, hints=hints, about=about)


def job_finding(code: str, fault: JobFault, message: str, value: str) -> Finding:
    """It sits on the taxonomy, so its message starts with the place of the command."""
    from .._model.findings import Finding

    path, line = fault.place
    message = f"{path}:{line}: {message}"
    return Finding(code, message, *fault.position, JOB, shorten(value, 200), command=fault.place, jobs=fault.jobs)


def markers(reading: Reading, taxonomy: Taxonomy) -> Iterator[Mark]:
    return (mark for mark in reading.marks if mark.name == taxonomy.marker)


def keyword_values_to_check(reading: Reading, taxonomy: Taxonomy) -> Iterator[tuple[Dimension, Written]]:
    """Yield the values of all markers, except those that are exactly one listed value, which no rule can fault."""
    for mark in markers(reading, taxonomy):
        for name, arms in mark.keywords:
            if dimension := taxonomy.keywords.get(name.text):
                yield from ((dimension, arm) for arm in arms if arm.kind != "text" or not dimension.lists(arm.text))


def unknown_keywords(mark: Mark, taxonomy: Taxonomy) -> Iterator[tuple[Keyword, str | None]]:
    """Yield each keyword that is no keyword dimension, with the absent dimension that it may misspell."""
    unknown = [keyword for keyword in mark.keywords if keyword.name.text not in taxonomy.keywords]
    if not unknown:
        return
    given = {keyword.name.text for keyword in mark.keywords}
    absent = [name for name in taxonomy.keywords if name not in given]
    # A keyword that differs from an absent dimension only in case or dashes is matched first.
    normalized = {normalize(name) for name in absent}
    unknown.sort(key=lambda keyword: normalize(keyword.name.text) not in normalized)
    for keyword in unknown:
        meant = None if keyword.name.text in taxonomy.dimensions else nearest(keyword.name.text, absent)
        if meant:
            absent.remove(meant)
        yield keyword, meant


def replacement(string: Written, offset: int, old: str, new: str) -> Edit | None:
    """Return the edit of a part of a literal, unless the new text would need escaping there."""
    if string.inside is None or not fits_in_quotes(new):
        return None
    return Edit(string.at(offset), string.at(offset + len(old)), new, string.is_in_label)


def fits_in_quotes(text: str) -> bool:
    return text.isprintable() and not any(char in text for char in "\\'\"")


def name_of(case: Case) -> str:
    """Name a test in a message. A Python test's file is left out, since the finding's position has it."""
    return shorten(case.function.partition("::")[2] if case.kind == "python" else case.test, 160)
