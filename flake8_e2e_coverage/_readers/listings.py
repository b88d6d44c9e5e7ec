"""What the readers of tests that are known by name alone have in common."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .._model.declarations import Labels, Position, Reading
from .._model.results import Status
from .cases import CaseBuilder
from .table import Listing

# A log may have colours, and where files were joined a byte order mark can start any line.
_COLOUR_OR_BOM = re.compile("\x1b\\[[0-9;]*m|\ufeff")


class ListedTest(NamedTuple):
    name: str
    line: int
    disabled: bool = False


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield each line with its number, and without colours or surrounding space."""
    for number, line in enumerate(_COLOUR_OR_BOM.sub("", text).split("\n"), 1):
        yield number, line.strip()


def reading_of(tests: Iterable[ListedTest], listing: Listing) -> Reading:
    """Make a case of each test, with the values that the taxonomy's patterns find in its name."""
    cases = []
    for test in tests:
        builder = CaseBuilder(listing.taxonomy)
        builder.add_labels(Labels("name", test.name))
        position = Position(listing.path, test.line, 1)
        status: Status = "active"
        if test.disabled:
            status = "skipped"
        cases.append(builder.case(test.name, position, "name", status, labelled=builder.name_matches, required=False))
    return Reading(cases=tuple(cases))
