"""A taxonomy while it is being validated."""

from __future__ import annotations

from collections.abc import Mapping

from .._config.settings import DEFAULT_MARKER
from . import shapes
from .schema import Dimension
from .selectors import find_dimension
from .shapes import entry


class Draft:
    """The tables that the taxonomy file defines, and what has been read from them so far."""

    def __init__(self, tables: Mapping[str, object]) -> None:
        self.tables = tables
        self.dimensions: dict[str, Dimension] = {}
        self.marker = DEFAULT_MARKER

    def entries(self, table: str) -> list[tuple[str, object]]:
        """Return the items of a table that must be a dict. An absent table is empty."""
        with entry(table):
            items = shapes.mapping(self.tables.get(table, {})).items()
            return [(shapes.string(key), value) for key, value in items]

    def members(self, table: str) -> list[object]:
        """Return the members of a table that must be a set, list or tuple. An absent table is empty."""
        with entry(table):
            return shapes.collection(self.tables.get(table, ()))

    def dimension(self, name: object) -> Dimension:
        return find_dimension(shapes.string(name), self.dimensions)
