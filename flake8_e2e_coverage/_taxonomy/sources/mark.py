"""Values as plain marks: ``@pytest.mark.gpu``."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from ..._model.declarations import Labels
from ..._support.typos import within_one_slip
from ..draft import Draft
from ..formulas import Term
from ..found import FoundValues
from ..schema import Dimension, Taxonomy
from .base import DimensionSource
from .checks import require_listed_values, require_unshared_values
from .code import is_python_name, string_literal

# Shorter words are often one edit apart by chance, as `cpu` and `gpu` are.
_MIN_LENGTH_FOR_SLIPS = 5


class MarkSource(DimensionSource):
    name = "mark"
    kinds = ("python",)
    takes_defaults = True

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
                    found.written.add(dimension.name)
                    found.pairs.append((dimension.name, mark.name))

    def is_claimed_by(self, mark: str, dimension: Dimension) -> bool:
        return dimension.lists(mark)

    def mark_near(self, name: str) -> str | None:
        respellings = [value for dimension in self.dimensions.values() for value in dimension.respellings(name)]
        slips = (value for value in self.declared_marks() if _is_slip(name, value))
        return next(itertools.chain(respellings, slips), None)

    def how_to_claim(self, term: Term, taxonomy: Taxonomy) -> str:
        values = self.wanted_values(term)
        if len(values) == 1:
            return f"@pytest.mark.{values[0]}"
        return f"one of the marks {self.choices(term)}"

    def suggestion_lines(self, dimension: Dimension, value: str) -> Iterator[str]:
        if is_python_name(value):
            yield f"@pytest.mark.{value}"
        else:
            yield f"@getattr(pytest.mark, {string_literal(value)})"


def _is_slip(name: str, value: str) -> bool:
    """Tell whether one character was added, lost, replaced or swapped. ``tier3`` is no slip for ``tier2``."""
    if sum(map(str.isalnum, value)) < _MIN_LENGTH_FOR_SLIPS:
        return False
    return within_one_slip(name, value) and _digits(name) == _digits(value)


def _digits(name: str) -> str:
    return "".join(filter(str.isdigit, name))
