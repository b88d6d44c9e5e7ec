"""Splitting a keyword's string into items, once for the rules and the claims alike."""

from __future__ import annotations

import enum
import functools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .._model.declarations import Written
from .._support.words import quote
from .schema import Dimension

# Text between wrong separators, of which a space is one.
_WORD = re.compile(r"[^;|+/\s，、]+")
# The same, but with spaces allowed inside, since a value may be loosely spelt, as in "multi lora; mtp".
_PHRASE = re.compile(r"[^;|+/\s，、](?:[^;|+/，、]*[^;|+/\s，、])?")


class Item(NamedTuple):
    text: str
    offset: int


class Split(NamedTuple):
    items: tuple[Item, ...]
    # What is wrong with the string's form, in words, and the offset at which it first goes wrong.
    faults: tuple[str, ...] = ()
    first_fault: int = 0


class UnknownValue(NamedTuple):
    item: Item
    string: Written
    # The dimensions that it should have been a value of.
    dimensions: tuple[Dimension, ...]
    # The Bazel target that it is on, if it is a tag.
    target: str = ""


def as_text(value: object) -> str | None:
    """Return the text that a live value counts as, or None if it is no scalar."""
    if isinstance(value, enum.Enum):
        if isinstance(value.value, str):
            return value.value
        return value.name
    if isinstance(value, str | int | float):
        try:
            return str(value)
        except ValueError:  # an integer too long to print
            return None
    return None


def items_of(written: Written, dimension: Dimension) -> Iterator[tuple[Item, Written]]:
    """Yield each item of a value with the string that holds it."""
    strings: Sequence[Written] = [written]
    if written.kind == "list":
        strings = written.items
    for string in strings:
        if string.kind == "text":
            for item in split(string.text, dimension).items:
                yield item, string


def unknown_items(written: Written, dimension: Dimension) -> Iterator[UnknownValue]:
    """Yield the items that are no values, or no longer. One that is given twice is yielded once."""
    seen = set()
    for item, string in items_of(written, dimension):
        if item.text not in seen and (not dimension.allows(item.text) or item.text in dimension.renamed):
            yield UnknownValue(item, string, (dimension,))
        seen.add(item.text)


@functools.lru_cache(maxsize=4096)
def split(text: str, dimension: Dimension) -> Split:
    if not text.strip():
        return Split(())
    if not dimension.source.in_marker or (dimension.is_open and not dimension.multi):
        return Split((_stripped(text, 0),))
    items: list[Item] = []
    faults: dict[str, int] = {}
    offset = 0
    for part in text.split(","):
        whole = _stripped(part, offset)
        offset += len(part) + 1
        if not whole.text:
            faults.setdefault("an empty item", min(whole.offset, len(text) - 1))
            continue
        pieces = _cut_at_wrong_separators(whole, dimension)
        if pieces != [whole]:
            faults.setdefault("a separator that is not a comma", _first_separator(whole, pieces[0]))
        items += pieces
    seen = set()
    for item in items:
        if item.text in seen:
            faults.setdefault(f"{quote(item.text)} twice", item.offset)
        seen.add(item.text)
    return Split(tuple(items), tuple(faults), min(faults.values(), default=0))


def _stripped(text: str, offset: int) -> Item:
    indent = len(text) - len(text.lstrip())
    return Item(text.strip(), offset + indent)


def _first_separator(whole: Item, first_piece: Item) -> int:
    if first_piece.offset > whole.offset:
        return whole.offset
    return first_piece.offset + len(first_piece.text)


def _resembles_value(text: str, dimension: Dimension) -> bool:
    return dimension.allows(text) or text in dimension.renamed or bool(dimension.respellings(text))


def _cut_at_wrong_separators(whole: Item, dimension: Dimension) -> list[Item]:
    """Cut an item only if it is no value and one of its pieces is."""
    if _resembles_value(whole.text, dimension):
        return [whole]
    pieces = []
    for phrase in _matches(_PHRASE, whole):
        words = _matches(_WORD, phrase)
        if not _resembles_value(phrase.text, dimension) and _holds_value(words, dimension):
            pieces += words
        else:
            pieces.append(phrase)
    if _holds_value(pieces, dimension):
        return pieces
    return [whole]


def _matches(pattern: re.Pattern[str], item: Item) -> list[Item]:
    return [Item(match[0], item.offset + match.start()) for match in pattern.finditer(item.text)]


def _holds_value(items: Sequence[Item], dimension: Dimension) -> bool:
    return any(_resembles_value(item.text, dimension) for item in items)
