"""Tests known by name alone: ``ctest -N``, ctest's JSON, or one name a line."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from .._model.declarations import Position, Reading
from .._support.errors import UserError
from .._taxonomy.schema import Taxonomy
from .claims import CaseBuilder

_CTEST_LINE = re.compile(r"Test\s+#\d+:\s(.+)")
# A log may have colours, and where files were joined a byte order mark can start any line.
_NOISE = re.compile("\x1b\\[[0-9;]*m|\ufeff")
_DISABLED = " (Disabled)"
# The forms that are given as a list of names by mistake, each by the start of one of its lines.
_OTHER_FORMS = {
    "ctest": r'Test +#\d+: |Test project |"kind" *: *"ctestInfo"',
    "bazel": r"# \S.*BUILD(\.bazel)?:\d+:\d+$",
    "snapshot": r'\{( *"|$)',
}
# A name, its line, and whether it is disabled.
_Listed = tuple[str, int, bool]


def read_ctest(text: str, path: str, name: str, taxonomy: Taxonomy) -> Reading:
    listed = list(_ctest_lines(text))
    # With --test-dir, some versions say where they are going before they print the JSON.
    if not listed and (opening := re.search(r"(?m)^ *\{", text)):
        listed = list(_ctest_json(text[opening.start() :], name))
    if not listed and ("Total Tests: 0" in text or "ctestInfo" in text or not text.strip()):
        raise UserError(f"{name} lists no test; was ctest run in the build folder?")
    if not listed:
        raise UserError(f"{name} is not the output of 'ctest -N' or 'ctest --show-only=json-v1'; try --from names")
    return _reading(listed, path, taxonomy)


def read_names(text: str, path: str, name: str, taxonomy: Taxonomy) -> Reading:
    if "\0" in text:
        raise UserError(f"{name} is not a list of names; it is binary, or UTF-16 without a byte order mark")
    for form, sign in _OTHER_FORMS.items():
        if re.search(rf"(?m)^(?:\{{| *)(?:{sign})", text):
            raise UserError(f"{name} is not a list of names; try --from {form}")
    listed = [(test, number, False) for number, line in _lines(text) if (test := _bare(line))]
    if not listed:
        raise UserError(f"{name} lists no test")
    return _reading(listed, path, taxonomy)


def _lines(text: str) -> Iterator[tuple[int, str]]:
    return enumerate(map(str.strip, _NOISE.sub("", text).split("\n")), 1)


def _bare(line: str) -> str:
    """Drop a comment and quotes. In ``issue #12``, with no space after it, the sign is part of the name."""
    line = re.split(r"^#|\s#\s", line, maxsplit=1)[0].rstrip()
    return line[1:-1] if re.fullmatch(r""""[^"]+"|'[^']+'""", line) else line


def _ctest_lines(text: str) -> Iterator[_Listed]:
    for number, line in _lines(text):
        if match := _CTEST_LINE.fullmatch(line):
            yield match[1].removesuffix(_DISABLED), number, line.endswith(_DISABLED)


def _ctest_json(text: str, name: str) -> Iterator[_Listed]:
    try:
        tests = json.loads(text)["tests"]
        for test in tests:
            if not isinstance(test["name"], str):
                raise TypeError
            properties = test.get("properties", ())
            yield test["name"], 1, any(each["name"] == "DISABLED" and each["value"] is True for each in properties)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{name} is not valid JSON: {error}") from None
    except (KeyError, TypeError):
        raise UserError(f"{name} is JSON, but not that of 'ctest --show-only=json-v1'") from None


def _reading(listed: list[_Listed], path: str, taxonomy: Taxonomy) -> Reading:
    cases = []
    for name, line, disabled in listed:
        builder = CaseBuilder(taxonomy)
        matched = builder.add_name(name)
        position = Position(path, line, 1)
        cases.append(
            builder.case(name, position, "name", "skipped" if disabled else "active", labelled=matched, required=False)
        )
    return Reading(cases=tuple(cases))
