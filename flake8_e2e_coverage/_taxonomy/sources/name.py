"""Values as parts of a test's id, which the named groups of ``NAME_PATTERNS`` pick out."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._model.declarations import Labels
from ..._support.errors import UserError
from ..._support.words import quote
from .. import shapes
from ..formulas import Term
from ..items import FoundValues
from ..schema import Dimension, Taxonomy
from ..shapes import Draft, entry
from .base import DimensionSource

_PARAMETERS = re.compile(r"\[.*\]\Z", re.DOTALL)
_FLAG_LETTERS = {re.ASCII: "a", re.IGNORECASE: "i", re.MULTILINE: "m", re.DOTALL: "s", re.VERBOSE: "x"}


class NameSource(DimensionSource):
    name = "name"
    kinds = ("python", "target", "name")
    tables = ("NAME_PATTERNS",)
    can_hide_in_marks = False

    def __init__(self) -> None:
        super().__init__()
        self.patterns: list[re.Pattern[str]] = []

    def read_tables(self, draft: Draft) -> None:
        """A group makes this the source of its dimension, with no need for an entry in DIM_SOURCES."""
        declared_sources = dict(draft.entries("DIM_SOURCES"))
        for index, written in enumerate(draft.members("NAME_PATTERNS")):
            with entry("NAME_PATTERNS", index):
                pattern = _compile(written)
                for name in pattern.groupindex:
                    dimension = draft.dimension(name)
                    if name in declared_sources and dimension.source is not self:
                        raise UserError(f"{name} already has the source {declared_sources[name]}")
                    dimension.source = self
            self.patterns.append(pattern)

    def saved_tables(self) -> dict[str, object]:
        return {"NAME_PATTERNS": [_with_inline_flags(pattern) for pattern in self.patterns]}

    def validate(self, dimension: Dimension, draft: Draft) -> None:
        with entry("DIM_SOURCES", dimension.name):
            if not any(dimension.name in pattern.groupindex for pattern in self.patterns):
                raise UserError("no entry of NAME_PATTERNS has a group of that name")

    def is_used(self) -> bool:
        """A pattern with no group has no dimension, but still says which names are well formed."""
        return bool(self.patterns)

    def find_values(self, labels: Labels, found: FoundValues) -> None:
        name = _PARAMETERS.sub("", labels.id) if labels.id.endswith("]") else labels.id
        for pattern in self.patterns:
            if match := pattern.search(name):
                found.name_matches = True
                self._add_groups(match, found)

    def _add_groups(self, match: re.Match[str], found: FoundValues) -> None:
        for name, part in match.groupdict().items():
            if not part:
                continue
            if self.dimensions[name].allows(part):
                found.pairs.append((name, part))
            else:
                found.unknown_name_parts.append((name, part))
                found.uncertain_dimensions.add(name)

    def how_to_claim(self, term: Term, taxonomy: Taxonomy) -> str:
        return f"a part of its name ({self.choices(term)})"

    def suggestion_lines(self, dimension: Dimension, value: str) -> Iterator[str]:
        yield f"# with a name that gives {dimension.name}={value}"


def _compile(written: object) -> re.Pattern[str]:
    flags = 0
    if isinstance(written, re.Pattern):
        written, flags = written.pattern, written.flags
    text = shapes.string(written)
    try:
        return re.compile(text, flags)
    except (re.error, OverflowError, RecursionError) as error:
        raise UserError(f"{quote(text)} is not a regular expression: {error}") from None


def _with_inline_flags(pattern: re.Pattern[str]) -> str:
    letters = "".join(letter for flag, letter in _FLAG_LETTERS.items() if pattern.flags & flag)
    prefix = f"(?{letters})" if letters else ""
    return prefix + pattern.pattern.removeprefix(prefix)
