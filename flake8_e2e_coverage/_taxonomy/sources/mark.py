"""Values as plain marks: ``@pytest.mark.gpu``."""

from __future__ import annotations

from collections.abc import Iterator

from ..._model.declarations import Labels
from ..draft import Draft
from ..found import FoundValues
from ..schema import Dimension, Selector, Taxonomy
from .base import DimensionSource
from .checks import require_listed_values, require_unshared_values
from .code import is_python_name, string_literal


class MarkSource(DimensionSource):
    name = "mark"
    kinds = ("python",)

    def validate(self, dimension: Dimension, draft: Draft) -> None:
        require_listed_values(dimension)
        require_unshared_values(dimension, draft)

    def declared_marks(self) -> dict[str, str]:
        marks = {}
        for dimension in self.dimensions.values():
            for value in dimension.values or ():
                marks[value] = dimension.description(value) or f"a value of {dimension.name}"
        return marks

    def find_values(self, labels: Labels, found: FoundValues) -> None:
        for dimension in self.dimensions.values():
            for mark in labels.marks:
                if dimension.lists(mark.name):
                    found.pairs.append((dimension.name, mark.name))

    def how_to_claim(self, selector: Selector, taxonomy: Taxonomy) -> str:
        values = self.wanted_values(selector)
        if len(values) == 1:
            return f"@pytest.mark.{values[0]}"
        return f"one of the marks {self.choices(selector)}"

    def suggestion_lines(self, dimension: Dimension, value: str) -> Iterator[str]:
        if is_python_name(value):
            yield f"@pytest.mark.{value}"
        else:
            yield f"@getattr(pytest.mark, {string_literal(value)})"
