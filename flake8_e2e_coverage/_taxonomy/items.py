"""Reading written values: splitting a string into items, and collecting the items that a test claims."""

from __future__ import annotations

import enum
import functools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .._model.declarations import Labels, Pair, Written
from .._support.words import quote
from .schema import Dimension, Taxonomy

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
    for string in written.items if written.kind == "list" else [written]:
        if string.kind == "text":
            for item in split(string.text, dimension).items:
                yield item, string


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
            first = pieces[0]
            separator = whole.offset if first.offset > whole.offset else first.offset + len(first.text)
            faults.setdefault("a separator that is not a comma", separator)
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
    return pieces if _holds_value(pieces, dimension) else [whole]


def _matches(pattern: re.Pattern[str], item: Item) -> list[Item]:
    return [Item(match[0], item.offset + match.start()) for match in pattern.finditer(item.text)]


def _holds_value(items: Sequence[Item], dimension: Dimension) -> bool:
    return any(_resembles_value(item.text, dimension) for item in items)


class FoundValues:
    """The values that the sources have found in one test."""

    def __init__(self, taxonomy: Taxonomy) -> None:
        self.taxonomy = taxonomy
        self.pairs: list[Pair] = []
        # The dimensions that it writes, even as "", or that unreadable ** arguments may write.
        self.written: set[str] = set()
        # False once something cannot be read without running code.
        self.exact = True
        # The dimensions in which that may hide a value.
        self.hidden_dimensions: set[str] = set()
        # Dimensions in which a mistake that is reported elsewhere may hide a value.
        self.uncertain_dimensions: set[str] = set()
        # Whether a pattern matches the test's id, and the parts of the id that are no values.
        self.name_matches = False
        self.unknown_name_parts: list[Pair] = []

    def add_labels(self, labels: Labels) -> None:
        """Ask each source for the values that a test claims by it."""
        for source in self.taxonomy.used_sources:
            if labels.kind in source.kinds:
                source.find_values(labels, self)

    def doubt(self, *names: str) -> None:
        """Make the test inexact, since it may have values in these dimensions that cannot be read."""
        self.exact = False
        self.hidden_dimensions.update(names)

    def add_value(self, dimension: Dimension, arms: Sequence[Written]) -> None:
        """Add a written value. Of ``a if c else b``, only what both arms hold is claimed."""
        if len(arms) != 1:
            self.doubt(dimension.name)
        elif arms[0].kind == "text" and dimension.lists(arms[0].text):
            self.pairs.append((dimension.name, arms[0].text))
            return
        values_by_arm = [self._read_arm(dimension, arm) for arm in arms]
        if values_by_arm:
            self.pairs += [(dimension.name, value) for value in set.intersection(*values_by_arm)]

    def _read_arm(self, dimension: Dimension, arm: Written) -> set[str]:
        """Return the arm's valid values, and note what its other items make inexact or uncertain."""
        kinds = {part.kind for part in (arm, *arm.items)}
        if "unreadable" in kinds or "pending" in kinds:
            self.doubt(dimension.name)
        texts = {item.text for item, _ in items_of(arm, dimension)}
        unknown = {text for text in texts if not dimension.allows(text)}
        if unknown or "invalid" in kinds:
            self.uncertain_dimensions.add(dimension.name)
        for text in unknown:
            # It may be a value that was put under the wrong dimension.
            for other in self.taxonomy.dimensions.values():
                if other.respellings(text):
                    self.uncertain_dimensions.add(other.name)
        return texts - unknown
