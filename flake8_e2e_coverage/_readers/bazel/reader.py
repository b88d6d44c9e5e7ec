"""``--from bazel``."""

from __future__ import annotations

from collections.abc import Iterator

from ..._model.declarations import Reading
from ..._support.errors import UserError
from ..table import Listing
from .query import read_query


def read(listing: Listing) -> Iterator[Reading]:
    taxonomy = listing.taxonomy
    if not taxonomy.can_label("target"):
        raise UserError("the taxonomy has no dimension with the source 'tag', so there is nothing to read in targets")
    return read_query(listing.file, listing.name, taxonomy, listing.requires)
