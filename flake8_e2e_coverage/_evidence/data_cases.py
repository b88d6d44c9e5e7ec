"""``DATA_CASES``: the cases of a test that are written in YAML, JSON or TOML files."""

from __future__ import annotations

import collections
import glob
import json
import os
import re
import zlib
from collections.abc import Iterator, Mapping
from typing import Any

from .._config.entries import parse_entry
from .._config.formats import toml_table
from .._model.declarations import Position
from .._source.files import Files
from .._support.errors import UserError
from .._support.paths import relative_as_spelt
from .._support.typos import hint
from .._support.words import quote
from .._support.yaml_files import MAX_CHARACTERS, MAX_NESTING, as_pyyaml_does, load_documents
from .._taxonomy import shapes
from .verdicts import DataCase

_KEYS = ("files", "each")
# A name that is spelt with escapes is never found, and to search the whole file for each would take long.
_MAX_CASE_LENGTH = 100_000


def read_data_cases(table: object, files: Files) -> dict[str, list[DataCase]]:
    found = {}
    with shapes.entry("DATA_CASES"):
        entries = {shapes.string(test): settings for test, settings in shapes.mapping(table).items()}
    for test, settings in entries.items():
        with shapes.entry("DATA_CASES", test):
            found[_test_id(test, files)] = _with_unique_names(list(_cases(shapes.mapping(settings), files)))
    return found


def _test_id(written: str, files: Files) -> str:
    """Whether pytest would collect it is checked when its file is read."""
    file, _, name = written.partition("::")
    text = files.config(os.path.join(files.root, parse_entry(file)))
    if not name or not re.search(rf"\b{re.escape(name.partition('::')[0])}\b", text):
        raise UserError("there is no such test; write its id from the project root, as in tests/test_a.py::test_a")
    return f"{parse_entry(file)}::{name}"


def _cases(settings: Mapping[object, object], files: Files) -> Iterator[DataCase]:
    for key in map(shapes.string, settings):
        if key not in _KEYS:
            raise UserError(f"{quote(key)} is not a key of an entry; {hint(key, _KEYS)}")
    if not settings.get("files"):
        raise UserError("it names no files")
    paths: dict[str, None] = {}
    for pattern in map(parse_entry, shapes.strings(settings["files"])):
        found = files.glob(os.path.join(glob.escape(files.root), pattern), deep=True)
        if not (matches := [os.path.normpath(path) for path in found if files.kind(path) == "file"]):
            raise UserError(f"{quote(pattern)} matches no file")
        paths |= dict.fromkeys(matches)
    for path in paths:
        try:
            yield from _cases_in(path, shapes.string(settings.get("each", "")), files)
        except UserError as error:
            raise UserError(f"{relative_as_spelt(path, files.root)}: {error}") from None


def _cases_in(path: str, each: str, files: Files) -> Iterator[DataCase]:
    if os.path.getsize(path) > MAX_CHARACTERS:
        raise UserError(f"it is larger than the limit of {MAX_CHARACTERS:,} bytes")
    text, stem = files.config(path), os.path.splitext(os.path.basename(path))[0]
    data = _parse(path, text)
    for key in each.split(".") if each else ():
        if not isinstance(data, dict) or key not in data:
            raise UserError(f"it has no key {quote(each)}")
        data = data[key]
    if not isinstance(data, dict | list):
        raise UserError(f"{quote(each) if each else 'it'} holds no list or mapping")
    items = [(stem, data)] if not each else data.items() if isinstance(data, dict) else [(stem, item) for item in data]
    digest = zlib.crc32(text.encode(errors="replace"))
    start, start_line = 0, 1
    for key, item in items:
        name = item.get("name") if isinstance(item, dict) else None
        is_named = isinstance(name, str | int) and name != ""
        name = str(name if is_named else key)
        # Only YAML's values know their lines. Elsewhere, look for the name a little further on.
        line = getattr(key, "line", None) or getattr(item, "line", None)
        if line is None and each and (is_named or isinstance(data, dict)):
            found = max(text.find(name, start + 1, start + _MAX_CASE_LENGTH), start)
            start, start_line = found, start_line + text.count("\n", start, found)
        yield DataCase(name, Position(path, line or start_line, 1), item, digest)


def _parse(path: str, text: str) -> Any:
    if path.endswith((".yaml", ".yml")):
        documents = load_documents(text, as_pyyaml_does)
        if len(documents) > 1:
            raise UserError("it has several documents")
        return documents[0] if documents else None
    if not path.endswith((".json", ".toml")):
        raise UserError("it is not named as a YAML, JSON or TOML file")
    try:
        data = json.loads(text) if path.endswith(".json") else toml_table(path, text)
    except (ValueError, RecursionError) as error:
        raise UserError(str(error)) from None
    level = [data]
    for _ in range(MAX_NESTING):
        holders = [each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list)]
        level = [inner for each in holders for inner in each]
    if level:
        raise UserError(f"it is nested more than {MAX_NESTING} levels deep")
    return data


def _with_unique_names(cases: list[DataCase]) -> list[DataCase]:
    """Two cases of one name must not share an outcome, so each gets its number in front."""
    counts = collections.Counter(case.name for case in cases)
    seen = collections.Counter[str]()
    for index, case in enumerate(cases):
        if counts[case.name] > 1:
            seen[case.name] += 1
            cases[index] = case._replace(name=f"{seen[case.name]}-{case.name}")
    return cases
