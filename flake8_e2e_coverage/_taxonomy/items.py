"""Splitting a keyword's string into items, once for the rules and the claims alike."""

from __future__ import annotations

import enum
import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from .._model.declarations import Written
from .._support.words import quote
from .schema import Dimension

_PIECE = re.compile(r"[^;|+/\s，、]+")
# Between these a value may be loosely spelt with spaces, as in "multi lora; mtp".
_WIDE_PIECE = re.compile(r"[^;|+/\s，、](?:[^;|+/，、]*[^;|+/\s，、])?")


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
        return value.value if isinstance(value.value, str) else value.name
    if isinstance(value, str | int | float):
        try:
            return str(value)
        except ValueError:  # an integer too long to print
            return None
    return None


def items_of(written: Written, dimension: Dimension) -> Iterator[tuple[Item, Written]]:
    """Yield each item of a value with the string that holds it."""
    for string in written.items if written.kind == "list" else (written,):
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
        return Split((Item(text.strip(), len(text) - len(text.lstrip())),))
    items: list[Item] = []
    faults: dict[str, int] = {}
    offset = 0
    for part in text.split(","):
        whole = Item(part.strip(), offset + len(part) - len(part.lstrip()))
        offset += len(part) + 1
        if not whole.text:
            faults.setdefault("an empty item", min(whole.offset, len(text) - 1))
            continue
        pieces = _pieces(whole, dimension)
        if pieces != [whole]:
            end = pieces[0].offset + len(pieces[0].text) if pieces[0].offset == whole.offset else whole.offset
            faults.setdefault("a separator that is not a comma", end)
        items += pieces
    seen = set()
    for item in items:
        if item.text in seen:
            faults.setdefault(f"{quote(item.text)} twice", item.offset)
        seen.add(item.text)
    return Split(tuple(items), tuple(faults), min(faults.values(), default=0))


def _is_value(text: str, dimension: Dimension) -> bool:
    return dimension.allows(text) or text in dimension.renamed or bool(dimension.respellings(text))


def _pieces(whole: Item, dimension: Dimension) -> list[Item]:
    """Cut an item at wrong separators, but only if it is no value and one of its pieces is."""
    if _is_value(whole.text, dimension):
        return [whole]
    pieces = []
    for wide in _WIDE_PIECE.finditer(whole.text):
        narrow = list(_PIECE.finditer(whole.text, *wide.span()))
        cut = not _is_value(wide[0], dimension) and any(_is_value(match[0], dimension) for match in narrow)
        pieces += [Item(match[0], whole.offset + match.start()) for match in (narrow if cut else [wide])]
    return pieces if any(_is_value(piece.text, dimension) for piece in pieces) else [whole]
