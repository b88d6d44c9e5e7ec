"""Values as the positional arguments of a mark: ``@pytest.mark.e2e_model("small")``."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from ..._model.declarations import Labels, Mark, Reading, Written
from ..._support.errors import UserError
from ..draft import Draft
from ..formulas import Term
from ..found import FoundValues
from ..items import UnknownValue, unknown_items
from ..schema import Dimension, Taxonomy
from ..shapes import entry, mark_name
from .base import DimensionSource
from .code import string_literal

_PREFIX = "args:"


class ArgsSource(DimensionSource):
    name = "args"
    kinds = ("python",)

    def syntax(self) -> str:
        return _PREFIX + "NAME"

    def take(self, dimension: Dimension, spelling: str) -> bool:
        if not spelling.startswith(_PREFIX):
            return False
        dimension.source = self
        dimension.mark = mark_name(spelling.removeprefix(_PREFIX).strip())
        return True

    def spelling(self, dimension: Dimension) -> str:
        return _PREFIX + dimension.mark

    def validate(self, dimension: Dimension, draft: Draft) -> None:
        marker_is_used = any(other.source.in_marker for other in draft.dimensions.values())
        with entry("DIM_SOURCES", dimension.name):
            if marker_is_used and dimension.mark == draft.marker:
                raise UserError(f"{draft.marker} is the marker, which takes only keywords")

    def declared_marks(self) -> dict[str, str]:
        return {dimension.mark: f"the test's {dimension.name}" for dimension in self.dimensions.values()}

    def watched_marks(self) -> Iterable[str]:
        return self.declared_marks().keys()

    def find_values(self, labels: Labels, found: FoundValues) -> None:
        for dimension, arms in self._arguments(labels.marks):
            found.add_value(dimension, arms)

    def unknown_values(self, reading: Reading, taxonomy: Taxonomy) -> Iterator[UnknownValue]:
        for dimension, arms in self._arguments(reading.marks):
            for arm in arms:
                yield from unknown_items(arm, dimension)

    def _arguments(self, marks: Sequence[Mark]) -> Iterator[tuple[Dimension, Sequence[Written]]]:
        for dimension in self.dimensions.values():
            for mark in marks:
                if mark.name == dimension.mark:
                    for arms in mark.positional:
                        yield dimension, arms

    def how_to_claim(self, term: Term, taxonomy: Taxonomy) -> str:
        return f"@pytest.mark.{self.dimensions[term.dimension].mark}(...) with {self.choices(term)}"

    def suggestion_lines(self, dimension: Dimension, value: str) -> Iterator[str]:
        yield f"@pytest.mark.{dimension.mark}({string_literal(value)})"
