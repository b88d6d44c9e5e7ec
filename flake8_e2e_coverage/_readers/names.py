"""Tests that are known by name alone. ``--from names`` has one a line."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .._model.cases import Status
from .._model.declarations import Labels, Position, Reading
from .._support.errors import UserError
from .._taxonomy.items import FoundValues
from .stages import with_implied
from .table import Listing
from .written import written_case

# Any text would pass for a list of names. These patterns recognise another format by the start of one of its lines.
_OTHER_FORMATS = {
    "ctest": r'Test +#\d+: |Test project |"kind" *: *"ctestInfo"',
    "bazel": r"# \S.*BUILD(\.bazel)?:\d+:\d+$",
    "snapshot": r'\{( *"|$)',
}
# A log may have colours, and where files were joined a byte order mark can start any line.
_COLOUR_OR_BOM = re.compile("\x1b\\[[0-9;]*m|\ufeff")


def read(listing: Listing) -> list[Reading]:
    text = listing.file.read()
    _refuse_other_formats(text, listing.name)
    tests = [ListedTest(name, number) for number, line in numbered_lines(text) if (name := _test_name(line))]
    if not tests:
        raise UserError(f"{listing.name} lists no test")
    return [reading_of(tests, listing)]


def _refuse_other_formats(text: str, name: str) -> None:
    if "\0" in text:
        raise UserError(f"{name} is not a list of names; it is binary, or UTF-16 without a byte order mark")
    for input_format, pattern in _OTHER_FORMATS.items():
        if re.search(rf"(?m)^(?:\{{| *)(?:{pattern})", text):
            raise UserError(f"{name} is not a list of names; try --from {input_format}")


def _test_name(line: str) -> str:
    """Drop a comment and quotes. In ``issue #12`` no space follows the ``#``, so it is part of the name."""
    name = re.split(r"^#|\s#\s", line, maxsplit=1)[0].rstrip()
    return name[1:-1] if re.fullmatch(r""""[^"]+"|'[^']+'""", name) else name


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
        found, labels = FoundValues(listing.taxonomy), Labels("name", test.name)
        found.add_labels(labels)
        position = Position(listing.path, test.line, 1)
        status: Status = "skipped" if test.disabled else "active"
        cases.append(written_case(found, labels, position, status, labelled=found.name_matches, required=False))
    return Reading(cases=tuple(with_implied(cases, listing.taxonomy)))
