"""Values as keywords of the marker: ``@pytest.mark.e2e_coverage(feature="lora,mtp")``."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..._model.declarations import Labels, Pair, Reading, Written
from ..._support.errors import UserError
from ..._support.words import quote
from ..draft import Draft
from ..formulas import Term
from ..found import FoundValues
from ..items import UnknownValue, unknown_items
from ..schema import Dimension, Taxonomy
from ..shapes import entry
from .base import DimensionSource
from .code import is_python_name, string_literal


class KeywordSource(DimensionSource):
    name = "keyword"
    kinds = ("python",)
    in_marker = True
    takes_defaults = True

    def validate(self, dimension: Dimension, draft: Draft) -> None:
        with entry("ALLOWED_VALUES", dimension.name):
            for value in dimension.values or ():
                if "," in value:
                    raise UserError(f"{quote(value)} holds a comma, which separates values in the marker")

    def find_values(self, labels: Labels, found: FoundValues) -> None:
        marker = labels.marker
        if marker is None:
            return
        if marker.rest is not None:
            found.exact = False
            found.written.update(self.dimensions)
        given = {keyword.name.text: keyword.arms for keyword in marker.keywords}
        is_misused = not marker.called or marker.positional or not given.keys() <= self.dimensions.keys()
        for name, dimension in self.dimensions.items():
            if name in given:
                found.written.add(name)
                found.add_value(dimension, given[name])
            elif is_misused:
                found.uncertain_dimensions.add(name)

    def unknown_values(self, reading: Reading, taxonomy: Taxonomy) -> Iterator[UnknownValue]:
        for dimension, value in keyword_values_to_check(reading, taxonomy):
            yield from unknown_items(value, dimension)

    def how_to_claim(self, term: Term, taxonomy: Taxonomy) -> str:
        return f"{term.dimension}=... in @pytest.mark.{taxonomy.marker} ({self.choices(term)})"

    def suggestion_start(self, pairs: Sequence[Pair], taxonomy: Taxonomy) -> Iterator[str]:
        # A Python test needs the marker even with no keywords. A target has no use for it.
        has_keyword = any(name in self.dimensions for name, _ in pairs)
        if not has_keyword and not taxonomy.python_can_claim(name for name, _ in pairs):
            return
        arguments = []
        for dimension in self.dimensions.values():
            values = [value for name, value in pairs if name == dimension.name]
            if values or dimension.required:
                arguments.append(_argument(dimension.name, ",".join(values)))
        yield f"@pytest.mark.{taxonomy.marker}({', '.join(arguments)})"


def keyword_values_to_check(reading: Reading, taxonomy: Taxonomy) -> Iterator[tuple[Dimension, Written]]:
    """Yield the values of all markers, except those that are exactly one listed value, which no rule can fault."""
    for mark in reading.marks:
        if mark.name != taxonomy.marker:
            continue
        for name, arms in mark.keywords:
            dimension = taxonomy.keywords.get(name.text)
            if dimension is None:
                continue
            for arm in arms:
                if arm.kind != "text" or not dimension.lists(arm.text):
                    yield dimension, arm


def _argument(name: str, value: str) -> str:
    if is_python_name(name):
        return f"{name}={string_literal(value)}"
    return f"**{{{string_literal(name)}: {string_literal(value)}}}"
