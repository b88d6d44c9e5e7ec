"""Reading ``DIM_DEFAULTS``, the values that a test claims by its place where it writes none."""

from __future__ import annotations

from collections.abc import Iterator

from .._model.declarations import Claim
from .._support.errors import UserError
from .._support.words import listing
from . import shapes
from .draft import Draft
from .items import as_text
from .schema import Dimension
from .selectors import check_value
from .shapes import entry


def read_defaults(draft: Draft) -> Iterator[tuple[str, Claim]]:
    with entry("DIM_DEFAULTS"):
        table = shapes.mapping(draft.tables.get("DIM_DEFAULTS", {}))
    for written_path, written_values in table.items():
        with entry("DIM_DEFAULTS", str(written_path)):
            path = shapes.project_path(written_path)
            defaults = {}
            for name, written in shapes.mapping(written_values).items():
                dimension = draft.dimension(name)
                defaults[dimension.name] = _values(written, dimension)
        yield path, defaults


def _values(written: object, dimension: Dimension) -> tuple[str, ...]:
    if not dimension.source.takes_defaults:
        source = dimension.source.name
        raise UserError(f"{dimension.name} has the source {source}; only keyword and mark dimensions take a default")
    values = dimension.ordered(check_value(shapes.scalar(item), dimension) for item in _items(written, dimension))
    if len(values) > 1 and not dimension.multi:
        raise UserError(f"{dimension.name} takes one value, not {listing(values)}")
    return values


def _items(written: object, dimension: Dimension) -> list[object]:
    """A string means what it would in a marker, so ``""`` is "does not apply"."""
    text = as_text(written)
    if text is None:
        return shapes.collection(written)
    if not text.strip():
        return []
    if dimension.is_open and not dimension.multi:
        return [text]
    return list(text.split(","))
