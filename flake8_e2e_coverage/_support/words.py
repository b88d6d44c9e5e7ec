"""Comparing spellings, and putting users' text into one-line messages."""

from __future__ import annotations

import itertools
import re
from collections.abc import Collection, Iterable

# Room for the longest advice, while a huge value in a test cannot flood the output.
_MESSAGE_LENGTH = 480
# Users' text inside a message is cut to these lengths, so that the advice after it still shows.
_QUOTE_LENGTH = 80
_LISTED_NAME_LENGTH = 50
_LISTED_NAMES = 8
# difflib takes quadratic time, and no real name is this long.
_COMPARED_LENGTH = 200
# A little stricter than difflib's default, since a wrong suggestion is worse than none.
_MIN_SIMILARITY = 0.65


def normalize(text: str) -> str:
    """Drop case, ``-``, ``_`` and spaces, so that different spellings of a name compare equal.

    A minus sign and a gap between digits are kept: ``-2`` differs from ``2``, and ``v1_0`` from ``v10``.
    """
    return re.sub(r"(\A-(?=\d)|(?<=\d)[-_\s]+(?=\d))|[-_\s]", _normalize_gap, text.casefold())


def _normalize_gap(match: re.Match[str]) -> str:
    if match[1]:  # a minus sign, or a gap between digits
        return "-"
    return ""


def within_two_edits(one: str, other: str, edits: int = 2) -> bool:
    """An edit replaces, removes or inserts one character."""
    if abs(len(one) - len(other)) > edits:
        return False
    for index, (left, right) in enumerate(zip(one, other, strict=False)):
        if left != right:
            return edits > 0 and (
                within_two_edits(one[index + 1 :], other[index + 1 :], edits - 1)
                or within_two_edits(one[index + 1 :], other[index:], edits - 1)
                or within_two_edits(one[index:], other[index + 1 :], edits - 1)
            )
    return True


def nearest(text: str, choices: Iterable[str]) -> str | None:
    """Return the choice that the text most likely misspells."""
    import difflib

    # Reversed, so that the first of two choices with the same key wins.
    by_key = {normalize(choice): choice for choice in reversed(list(choices))}
    key = normalize(text[:_COMPARED_LENGTH])
    if key in by_key:
        return by_key[key]
    # difflib scores a swap of two letters in a short word too low.
    for other, choice in by_key.items():
        if sorted(other) == sorted(key) and within_two_edits(key, other):
            return choice
    if matches := difflib.get_close_matches(key, by_key, n=1, cutoff=_MIN_SIMILARITY):
        return by_key[matches[0]]
    return None


def hint(text: str, choices: Collection[str]) -> str:
    """Suggest the choice that was probably meant, or else list the choices."""
    if not choices:
        return "none is declared"
    suggestion = nearest(text, choices)
    if suggestion is None:
        return f"use one of {listing(choices)}"
    return f"did you mean {quote(suggestion)}?"


def shorten(text: str, length: int = _QUOTE_LENGTH) -> str:
    if len(text) <= length:
        return text
    return text[: length - 3] + "..."


def quote(text: str) -> str:
    return repr(shorten(text))


def listing(names: Collection[str], most: int = _LISTED_NAMES) -> str:
    """Return ``a, b, c``, or for a long list ``a, b and 5 more``."""
    first = ", ".join(shorten(name, _LISTED_NAME_LENGTH) for name in itertools.islice(names, most))
    if len(names) <= most:
        return first
    return f"{first} and {len(names) - most} more"


def count(number: int, noun: str) -> str:
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {noun}s"


def printable(text: str) -> str:
    """Escape what would break a line, control a terminal or fail to encode."""
    if text.isprintable():
        return text
    return "".join(map(_printable_char, text))


def _printable_char(char: str) -> str:
    if char.isprintable():
        return char
    return ascii(char)[1:-1]


def one_line(message: str) -> str:
    """Make a message safe for editors, which take ``:1:2: `` anywhere in it for a position."""
    escaped = printable(message[: _MESSAGE_LENGTH + 1])
    return shorten(re.sub(r"(:\d*:\d*):(?= )", r"\1 :", escaped), _MESSAGE_LENGTH)
