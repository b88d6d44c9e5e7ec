"""A taxonomy that has passed validation."""

from __future__ import annotations

import copy
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Literal, NamedTuple

from .._config.settings import DEFAULT_MARKER
from .._model.declarations import Claim, Kind, Pair
from .._support.words import normalize, within_two_edits

Source = Literal["keyword", "mark", "args", "gate", "tag", "name"]
# The sources that each kind of test can claim values by.
SOURCES = {"python": ("keyword", "mark", "args", "gate", "name"), "target": ("tag", "name"), "name": ("name",)}
_BUILT_IN_MARKS = frozenset({"filterwarnings", "parametrize", "skip", "skipif", "usefixtures", "xfail"})


class Selector(NamedTuple):
    """``dim``, or ``dim=a,b``."""

    dimension: str
    values: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.dimension}={','.join(self.values)}" if self.values else self.dimension

    def matches(self, claim: Mapping[str, Collection[str]]) -> bool:
        held = claim.get(self.dimension, ())
        return any(value in held for value in self.values) if self.values else bool(held)


class Dimension:
    """Validation fills it in. After that it is only read."""

    def __init__(self, name: str, values: Mapping[str, str] | None) -> None:
        self.name = name
        self.label = name
        # Each value with its description, in order. None for an open dimension.
        self.values = values
        self.source: Source = "keyword"
        # The mark whose arguments hold the values, for the source ``args``.
        self.mark = ""
        self.required = False
        self.multi = False
        self.renamed: Mapping[str, str | None] = {}
        self.probes: Mapping[str, tuple[str, ...]] = {}
        self._ranks = {value: rank for rank, value in enumerate(values or ())}
        self._by_normalized: dict[str, list[str]] = {}
        for value in values or ():
            self._by_normalized.setdefault(normalize(value), []).append(value)

    def allows(self, value: str) -> bool:
        return self.values is None or value in self.values

    def respellings(self, text: str) -> list[str]:
        """Return the values that differ from the text only in case, ``-``, ``_`` or spaces."""
        return self._by_normalized.get(normalize(text), [])

    def ordered(self, values: Iterable[str]) -> tuple[str, ...]:
        """Put values in their declared order, once each. An open dimension's are sorted."""
        return tuple(sorted(set(values), key=None if self.values is None else self._ranks.__getitem__))


class Taxonomy:
    """The dimensions and values that tests may claim. Get one from ``load_taxonomy``; its attributes are private."""

    def __init__(
        self,
        dimensions: Mapping[str, Dimension],
        marker: str = DEFAULT_MARKER,
        invalid: tuple[Mapping[str, str], ...] = (),
        patterns: tuple[re.Pattern[str], ...] = (),
        implies: tuple[tuple[Selector, tuple[Pair, ...]], ...] = (),
        requires: tuple[tuple[Selector, tuple[Selector, ...]], ...] = (),
    ) -> None:
        self.dimensions = dimensions
        self.marker = marker
        self.invalid = invalid
        self.patterns = patterns
        self.implies = implies
        self.requires = requires
        # The project root, and the files that the taxonomy was made from, with their content.
        self.root = ""
        self.files: Mapping[str, bytes] = {}
        self._by_source: dict[str, dict[str, Dimension]] = {}
        for dimension in dimensions.values():
            self._by_source.setdefault(dimension.source, {})[dimension.name] = dimension
        with_arguments = {dimension.mark for dimension in self.of("args").values()}
        # The marks whose arguments hold values, and all that it declares besides the marker.
        self.watched = {marker, *with_arguments}
        self.marks = with_arguments.union(*(dimension.values or () for dimension in self.of("mark").values()))

    def rooted_at(self, root: str) -> Taxonomy:
        moved = copy.copy(self)
        moved.root = root
        return moved

    def of(self, source: Source) -> Mapping[str, Dimension]:
        return self._by_source.get(source, {})

    @property
    def has_plain_sources(self) -> bool:
        """Whether a Python test can claim a value without the marker."""
        return not self._by_source.keys() <= {"keyword", "tag"}

    def lacking(self, claim: Claim, kind: Kind) -> list[str]:
        """Return the required dimensions that a claim has no value in, other than the marker's."""
        required = (d for d in self.dimensions.values() if d.required and d.source != "keyword")
        return [d.name for d in required if d.source in SOURCES[kind] and d.name not in claim]

    def misspells_marker(self, name: str, registered: Collection[str] = ()) -> bool:
        if name == self.marker or name in self.marks or name in registered or name in _BUILT_IN_MARKS:
            return False
        return bool(name) and within_two_edits(name, self.marker)

    def owner(self, source: Source, value: str) -> Dimension | None:
        """Return the ``mark`` or ``tag`` dimension that a name belongs to. One that lists it beats an open one."""
        fitting = [dimension for dimension in self.of(source).values() if dimension.allows(value)]
        return min(fitting, key=lambda dimension: dimension.values is None, default=None)

    def claim(self, pairs: Iterable[Pair]) -> Claim:
        """Arrange values as a claim, with all that they imply."""
        held: dict[str, set[str]] = {}
        for name, value in pairs:
            held.setdefault(name, set()).add(value)
        pending = list(self.implies)
        while fired := [entry for entry in pending if entry[0].matches(held)]:
            for entry in fired:
                pending.remove(entry)
                for name, value in entry[1]:
                    held.setdefault(name, set()).add(value)
        return {name: dimension.ordered(held[name]) for name, dimension in self.dimensions.items() if name in held}
