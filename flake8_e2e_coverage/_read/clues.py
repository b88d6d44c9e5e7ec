"""Finding, in a file's text, the few lines that can hold a marker. This spares walking whole trees."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator

from .._taxonomy.schema import Taxonomy
from .._words import within_two_edits

_WORD_END = re.compile(r"\w*")
_ASSIGNED = re.compile(r"""\s*=(?!=)|["']""")
_COMPUTED = re.compile(r"getattr\s*\([^,]*mark[\s)]*,")


def occurrences(text: str, needle: str) -> Iterator[int]:
    index = text.find(needle)
    while index >= 0:
        yield index
        index = text.find(needle, index + len(needle))


def word_at(text: str, index: int) -> str:
    start = index
    while start and index - start < 100 and (text[start - 1].isalnum() or text[start - 1] == "_"):
        start -= 1
    end = _WORD_END.match(text, index, index + 100)
    return text[start : end.end() if end else index]


@functools.lru_cache(maxsize=4096)
def is_near(word: str, marker: str) -> bool:
    return within_two_edits(word, marker)


def mark_names(text: str, taxonomy: Taxonomy) -> Iterator[int]:
    """Yield where the text may name the marker, a misspelling of it, or a mark whose arguments are values."""
    marker = taxonomy.marker
    third = len(marker) // 3
    # Two edits leave at least one of three pieces whole.
    for piece in (marker[:third], marker[third : 2 * third], marker[2 * third :]) if third else (".", "'", '"'):
        for index in occurrences(text, piece):
            if not third or is_near(word_at(text, index), marker):
                yield index
    for dimension in taxonomy.of("args").values():
        yield from occurrences(text, dimension.mark)
    if "getattr" in text:
        yield from (match.start() for match in _COMPUTED.finditer(text))


def names_a_mark(text: str, taxonomy: Taxonomy) -> bool:
    return next(mark_names(text, taxonomy), None) is not None


def lines(text: str, taxonomy: Taxonomy) -> list[int]:
    """Return, in order, the lines that name such a mark, apply marks or give a dimension as a keyword."""
    offsets = list(mark_names(text, taxonomy))
    for word in ("add_marker", "applymarker"):
        offsets += occurrences(text, word)
    for word in ("marks", *taxonomy.of("keyword")):
        found = (index for index in occurrences(text, word) if _ASSIGNED.match(text, index + len(word)))
        offsets += (index for index in found if word_at(text, index) == word)
    numbers = []
    line, counted = 1, 0
    for offset in sorted(offsets):
        line, counted = line + text.count("\n", counted, offset), offset
        numbers.append(line)
    return numbers
