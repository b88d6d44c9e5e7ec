"""Checks of a dimension that several sources make."""

from __future__ import annotations

from ..._support.errors import UserError
from ..._support.words import quote
from ..draft import Draft
from ..schema import Dimension
from ..shapes import entry


def require_listed_values(dimension: Dimension) -> None:
    with entry("ALLOWED_VALUES", dimension.name):
        if dimension.is_open:
            raise UserError(f"a dimension with the source {dimension.source.name} must list its values")


def require_unshared_values(dimension: Dimension, draft: Draft) -> None:
    """A mark or a tag does not name its dimension, so no two dimensions of that source may share one."""
    owners: dict[str, str] = {}
    for earlier in draft.dimensions.values():
        if earlier is dimension:
            break
        if earlier.source is dimension.source:
            owners.update(dict.fromkeys(earlier.values or (), earlier.name))
    with entry("ALLOWED_VALUES", dimension.name):
        for value in dimension.values or ():
            if value in owners:
                raise UserError(f"the {dimension.source.name} {quote(value)} is also a value of {owners[value]}")
