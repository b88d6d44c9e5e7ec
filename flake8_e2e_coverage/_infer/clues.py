"""What a file's text tells about where markers can be. This spares parsing modules and walking whole trees."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator

from .._source.text import Lines as Lines
from .._source.text import occurrences as occurrences
from .._support.words import within_two_edits
from .._taxonomy.schema import Taxonomy

_WORD_END = re.compile(r"\w*")
_IN_QUOTES = re.compile(r"""["']\w*$""")
_TOP_LEVEL = re.compile(r"\n[^\s#)]")
_COMPUTED = re.compile(r"getattr\s*\([^,]*mark[\s)]*,")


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
    for start, end in (0, third), (third, 2 * third), (2 * third, len(marker)):
        for index in occurrences(text, marker[start:end]) if third else ():
            exact = text.startswith(marker, max(index - start, 0))
            if (not start if exact else is_near(word_at(text, index), marker)) and _may_be_attribute(text, index):
                yield index
    if not third:  # any short word is near so short a name
        yield from (match.start() for match in re.finditer(r"[.'\"]", text))
    for dimension in taxonomy.of("args").values():
        yield from occurrences(text, dimension.mark)
    if "getattr" in text:
        yield from (match.start() for match in _COMPUTED.finditer(text))


def _may_be_attribute(text: str, index: int) -> bool:
    """Rule out a word in a comment that has its own line, and one that is a whole string but not for ``getattr``."""
    before = line_before(text, index)
    if before.lstrip().startswith("#") and "'" not in before and '"' not in before:
        return False
    return not _IN_QUOTES.search(before[-100:]) or "getattr" in text[max(index - 500, 0) : index]


def line_before(text: str, index: int) -> str:
    return text[text.rfind("\n", max(index - 1000, 0), index) + 1 or max(index - 1000, 0) : index]


def definition(text: str, name: str) -> str:
    """Return the last top-level ``def`` or ``class`` of a name, unless the name is also assigned to."""
    start = max(
        text.rfind(f"\n{keyword} {name}{end}") for keyword, end in (("def", "("), ("class", "("), ("class", ":"))
    )
    if start < 0 or f"\n{name} =" in text:
        return ""
    end = _TOP_LEVEL.search(text, start + 1)
    return text[start + 1 : end.start() if end else None]


def gives_no_mark(definition: str) -> bool:
    """Tell whether calling a definition plainly gives something else: an instance, or an inner function."""
    returned = definition.rstrip().rpartition("\n")[2].strip()
    inner = returned.startswith("return ") and f" def {returned.removeprefix('return ')}(" in definition
    return inner or definition.startswith("class ")


def names_a_mark(text: str, taxonomy: Taxonomy) -> bool:
    return next(mark_names(text, taxonomy), None) is not None


def lines(text: str, taxonomy: Taxonomy) -> Lines:
    """Return the lines that name such a mark, apply marks or give a dimension as a keyword."""
    offsets = list(mark_names(text, taxonomy))
    for word in ("add_marker", "applymarker"):
        offsets += occurrences(text, word)
    for word in ("marks", *taxonomy.of("keyword")):
        if word in text:
            # With the word first, the search can skip ahead to it.
            given = rf"{re.escape(word)}(?<![\w.]{re.escape(word)})\s*=(?!=)"
            offsets += (match.start() for match in re.finditer(given, text))
    return Lines(text, offsets)
