"""``--from names``: one test name a line."""

from __future__ import annotations

import re

from .._model.declarations import Reading
from .._support.errors import UserError
from .listings import ListedTest, numbered_lines, reading_of
from .table import Listing

# Any text would pass for a list of names. These patterns recognise another format by the start of one of its lines.
_OTHER_FORMATS = {
    "ctest": r'Test +#\d+: |Test project |"kind" *: *"ctestInfo"',
    "bazel": r"# \S.*BUILD(\.bazel)?:\d+:\d+$",
    "snapshot": r'\{( *"|$)',
}


def read(listing: Listing) -> list[Reading]:
    text = listing.file.read()
    _refuse_other_formats(text, listing.name)
    tests = []
    for number, line in numbered_lines(text):
        if name := _test_name(line):
            tests.append(ListedTest(name, number))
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
    if re.fullmatch(r""""[^"]+"|'[^']+'""", name):
        return name[1:-1]
    return name
