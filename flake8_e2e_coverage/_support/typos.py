"""Telling a slip of the finger from another word, where a false alarm would cost more than a miss."""

from __future__ import annotations

from .words import within_two_edits


def within_one_slip(one: str, other: str) -> bool:
    """A slip replaces, removes or inserts a character, or swaps two neighbours."""
    if within_two_edits(one, other, edits=1):
        return True
    for index, (left, right) in enumerate(zip(one, other, strict=False)):
        if left != right:
            return one[index:] == other[index + 1 : index + 2] + right + other[index + 2 :]
    return False
