"""The words in a file's text. Every name in its code is among them."""

from __future__ import annotations

import bisect
import functools
import re
import string
import unicodedata
from collections.abc import Iterable

_PUNCTUATION = string.punctuation.replace("_", "").encode()
_PUNCTUATION_TO_SPACES = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))


def searchable(text: str) -> str:
    """Return the text with its names spelt as the parser reads them: to Python, the ligature in ``ﬁle`` is ``fi``."""
    return text if text.isascii() else normalized(text)


@functools.lru_cache(maxsize=4096)
def normalized(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def words_in(text: str) -> set[str]:
    return set(_without_punctuation(text).split())


def words_by_line(text: str) -> list[list[str]]:
    return [line.split() for line in _without_punctuation(text).split("\n")]


def lines_with(word: str, text: str) -> list[int]:
    if word not in text:
        return []
    return line_numbers((match.start() for match in re.finditer(re.escape(word), text)), text)


def line_numbers(offsets: Iterable[int], text: str) -> list[int]:
    """Return the line of each offset, in order."""
    numbers = []
    line, counted = 1, 0
    for offset in sorted(offsets):
        line += text.count("\n", counted, offset)
        counted = offset
        numbers.append(line)
    return numbers


def any_between(lines: list[int], first: int, last: int) -> bool:
    index = bisect.bisect_left(lines, first)
    return index < len(lines) and lines[index] <= last


def _without_punctuation(text: str) -> str:
    # On bytes this is many times faster than `str.translate` or a regular expression.
    return text.encode("utf-8", "surrogatepass").translate(_PUNCTUATION_TO_SPACES).decode("utf-8", "surrogatepass")
