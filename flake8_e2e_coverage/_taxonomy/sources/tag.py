"""Values as the tags of a Bazel target: ``tags = ["gpu"]``."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..._model.declarations import Labels, Pair, Reading
from ..draft import Draft
from ..found import FoundValues
from ..items import Item, UnknownValue
from ..schema import Dimension, Selector, Taxonomy
from .base import DimensionSource
from .checks import require_unshared_values
from .code import string_literal


class TagSource(DimensionSource):
    name = "tag"
    kinds = ("target",)
    reads_tags = True

    def validate(self, dimension: Dimension, draft: Draft) -> None:
        require_unshared_values(dimension, draft)

    def find_values(self, labels: Labels, found: FoundValues) -> None:
        for tag in labels.tags:
            # With a leading "-", a tag filters a suite and claims nothing.
            if tag.kind != "text" or not tag.text or tag.text.startswith("-"):
                continue
            if dimension := self.owner(tag.text):
                found.pairs.append((dimension.name, tag.text))
            else:
                found.uncertain_dimensions.update(self.dimensions)

    def unknown_values(self, reading: Reading, taxonomy: Taxonomy) -> Iterator[UnknownValue]:
        for string, target in reading.tags:
            tag = string.text.removeprefix("-")
            if not self.owner(tag):
                item = Item(tag, offset=len(string.text) - len(tag))
                yield UnknownValue(item, string, tuple(self.dimensions.values()), target)

    def how_to_claim(self, selector: Selector, taxonomy: Taxonomy) -> str:
        return f"a tag ({self.choices(selector)})"

    def suggestion_end(self, pairs: Sequence[Pair]) -> Iterator[str]:
        tags = [string_literal(value) for name, value in pairs if name in self.dimensions]
        if tags:
            yield f"tags = [{', '.join(tags)}],"
