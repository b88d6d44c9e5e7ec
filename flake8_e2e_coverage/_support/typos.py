"""Deciding whether one word is a typo for another.

The ``misspells_*`` functions lead to a finding or an error, so they are strict. ``nearest`` only chooses a hint for a
word that is already known to be wrong, so it is loose.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

from .words import listing, quote

# difflib takes quadratic time, and no real name is this long.
_COMPARED_LENGTH = 200
# A little stricter than difflib's default, since a wrong suggestion is worse than none.
_MIN_SIMILARITY = 0.65
# Shorter words are often one letter apart by chance, as `cpu` and `gpu` are. Only long ones are seldom two apart.
_MIN_LENGTH_FOR_ONE_EDIT = 5
_MIN_LENGTH_FOR_TWO_EDITS = 9
# `TP` and `PT`, or `fp` and `pf`, are more often two things than one.
_MIN_LENGTH_FOR_SWAPS = 3
# Two letters are in too many words by chance: `ep` is in `deepseek`.
_MIN_LENGTH_OF_PART = 3
# The group captures the two gaps that matter: a minus sign, and a gap between digits.
_GAP = re.compile(r"(\A-(?=\d)|(?<=\d)[-_\s]+(?=\d))|[-_\s]")


def normalize(text: str) -> str:
    """Drop case, ``-``, ``_`` and spaces, so that different spellings of a name compare equal.

    A minus sign and a gap between digits are kept: ``-2`` differs from ``2``, and ``v1_0`` from ``v10``.
    """
    return _GAP.sub(lambda gap: "-" if gap[1] else "", text.casefold())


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


def within_one_slip(one: str, other: str) -> bool:
    """A slip is one edit, or a swap of two neighbouring characters."""
    if within_two_edits(one, other, edits=1):
        return True
    for index, (left, right) in enumerate(zip(one, other, strict=False)):
        if left != right:
            return one[index:] == other[index + 1 : index + 2] + right + other[index + 2 :]
    return False


def misspells_mark(name: str, mark: str) -> bool:
    """Allow one slip in a long enough mark, but not in a digit: ``tier3`` is no typo for ``tier2``."""
    is_long = sum(char.isalnum() for char in mark) >= _MIN_LENGTH_FOR_ONE_EDIT
    return is_long and within_one_slip(name, mark) and re.findall(r"\d", name) == re.findall(r"\d", mark)


def misspells_tag(text: str, tag: str) -> bool:
    """Allow a swap in a short tag, any slip in a longer one, and two edits in a long one."""
    text, tag = normalize(text), normalize(tag)
    if not _same_numbers(text, tag):
        return False
    if len(tag) >= _MIN_LENGTH_FOR_TWO_EDITS:
        return within_two_edits(text, tag)
    return within_one_slip(text, tag) and (len(tag) >= _MIN_LENGTH_FOR_ONE_EDIT or sorted(text) == sorted(tag))


def misspells_table(name: str, table: str) -> bool:
    """Allow one slip in the name of a taxonomy's table, or one in each word, as in ``DIMS_LABEL``."""
    name = name.upper().replace("DIMENSION", "DIM")
    if within_one_slip(normalize(name), normalize(table)):
        return True
    words, table_words = name.split("_"), table.split("_")
    return len(words) == len(table_words) and all(map(within_one_slip, words, table_words))


def look_alike(one: str, other: str) -> bool:
    """Tell whether either name may be a typo for the other, when it is not known which is right."""
    one, other = normalize(one), normalize(other)
    if one == other:
        return True
    shortest = _MIN_LENGTH_FOR_SWAPS if sorted(one) == sorted(other) else _MIN_LENGTH_FOR_ONE_EDIT
    return max(len(one), len(other)) >= shortest and within_one_slip(one, other) and _same_numbers(one, other)


def _same_numbers(one: str, other: str) -> bool:
    """``sm80`` is no typo for ``sm90``."""
    return re.findall(r"\d+", one) == re.findall(r"\d+", other)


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
    matches = difflib.get_close_matches(key, by_key, n=1, cutoff=_MIN_SIMILARITY)
    return by_key[matches[0]] if matches else None


def overlapping(text: str, choices: Iterable[str]) -> list[str]:
    """Return the choices that hold the text, or that it holds: ``spec_decode`` for ``spec``."""
    key = normalize(text)
    pairs = [(choice, sorted([key, normalize(choice)], key=len)) for choice in choices]
    return [choice for choice, (part, whole) in pairs if len(part) >= _MIN_LENGTH_OF_PART and part in whole]


def hint(text: str, choices: Collection[str]) -> str:
    """Suggest the choice that was probably meant, or else list the choices."""
    if not choices:
        return "none is declared"
    suggestion = nearest(text, choices)
    return f"use one of {listing(choices)}" if suggestion is None else f"did you mean {quote(suggestion)}?"
