"""Comparing spellings, and putting users' text into one-line messages."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

_MESSAGE_LENGTH = 480


def normalize(text: str) -> str:
    """Reduce text to what is left when case, ``-``, ``_`` and spaces do not count.

    A sign does, and so does a gap between digits: ``-2`` is not ``2``, nor ``v1_0`` ``v10``.
    """
    return re.sub(r"(\A-(?=\d)|(?<=\d)[-_\s]+(?=\d))|[-_\s]", lambda gap: "-" if gap[1] else "", text.casefold())


def within_two_edits(one: str, other: str, edits: int = 2) -> bool:
    if abs(len(one) - len(other)) > edits:
        return False
    for index, (mine, theirs) in enumerate(zip(one, other, strict=False)):
        if mine != theirs:
            rests = (index + 1, index + 1), (index + 1, index), (index, index + 1)
            return edits > 0 and any(within_two_edits(one[i:], other[j:], edits - 1) for i, j in rests)
    return True


def nearest(text: str, choices: Iterable[str]) -> str | None:
    """Return the choice that the text most likely misspells."""
    import difflib

    by_key = {normalize(choice): choice for choice in reversed(list(choices))}
    key = normalize(text[:200])
    # difflib scores a swap of two letters in a short word too low.
    swapped = [other for other in by_key if sorted(other) == sorted(key) and within_two_edits(key, other)]
    matches = [key] if key in by_key else swapped or difflib.get_close_matches(key, by_key, n=1, cutoff=0.65)
    return by_key[matches[0]] if matches else None


def hint(text: str, choices: Collection[str]) -> str:
    """Say what the text probably meant, or else what it could be."""
    if (near := nearest(text, choices)) is not None:
        return f"did you mean {quote(near)}?"
    return f"use one of {listing(choices)}" if choices else "none is declared"


def shorten(text: str, length: int = 80) -> str:
    return text if len(text) <= length else text[: length - 3] + "..."


def quote(text: str) -> str:
    return repr(shorten(text))


def listing(names: Collection[str], most: int = 8) -> str:
    first = ", ".join(shorten(name, 50) for name, _ in zip(names, range(most), strict=False))
    return first if len(names) <= most else f"{first} and {len(names) - most} more"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def printable(text: str) -> str:
    """Escape what would break a line, drive a terminal or fail to encode."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def one_line(message: str) -> str:
    """Make a message safe for editors, which take ``:1:2: `` anywhere in it for a position."""
    return shorten(re.sub(r"(:\d*:\d*):(?= )", r"\1 :", printable(message[: _MESSAGE_LENGTH + 1])), _MESSAGE_LENGTH)
