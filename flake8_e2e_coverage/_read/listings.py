"""Tests known by name alone: ``ctest -N``, ctest's JSON, or one name a line."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from .._errors import UserError
from .._model import Place, Reading
from .._taxonomy.schema import Taxonomy
from .claims import Tally

_CTEST_LINE = re.compile(r"\s*Test\s+#\d+: (.+?)( \(Disabled\))?\s*")
# A name, its line, and whether it is disabled.
_Listed = tuple[str, int, bool]


def read_ctest(text: str, path: str, name: str, taxonomy: Taxonomy) -> Reading:
    listed = list(_ctest_json(text, name) if text.lstrip().startswith("{") else _ctest_lines(text))
    if not listed and ("Total Tests: 0" in text or "ctestInfo" in text):
        raise UserError(f"{name} lists no test; was ctest run in the build folder?")
    if not listed:
        raise UserError(f"{name} is not the output of 'ctest -N' or 'ctest --show-only=json-v1'; try --from names")
    return _reading(listed, path, taxonomy)


def read_names(text: str, path: str, name: str, taxonomy: Taxonomy) -> Reading:
    if next(_ctest_lines(text), None) or re.match(r'\s*(\{\s*"|Test project )', text):
        raise UserError(f"{name} is not a list of names; for ctest's output use --from ctest")
    stripped = enumerate((line.strip() for line in text.split("\n")), 1)
    listed = [(line, number, False) for number, line in stripped if line and not line.startswith("#")]
    if not listed:
        raise UserError(f"{name} lists no test")
    return _reading(listed, path, taxonomy)


def _ctest_lines(text: str) -> Iterator[_Listed]:
    for number, line in enumerate(text.split("\n"), 1):
        if match := _CTEST_LINE.fullmatch(line):
            yield match[1], number, bool(match[2])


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
        tally = Tally(taxonomy)
        matched = tally.add_name(name)
        place = Place(path, line, 1)
        cases.append(
            tally.case(name, place, "name", "skipped" if disabled else "active", labelled=matched, required=False)
        )
    return Reading(cases=tuple(cases))
