"""The feature's tables in a taxonomy, such as ``VALUE_EVIDENCE`` and ``INFERRED_DIMS``."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from .._config.entries import parse_entry
from .._model.declarations import Pair
from .._source.files import Files
from .._support.errors import UserError
from .._support.paths import is_glob
from .._support.words import quote
from .._taxonomy import shapes
from .._taxonomy.extension import Extension
from .._taxonomy.formulas import Term
from .._taxonomy.schema import Taxonomy
from .._taxonomy.selectors import parse_selector
from .._taxonomy.shapes import Draft, entry
from .clues import Clue, Name, parse_clue, parse_name

if TYPE_CHECKING:
    from .verdicts import DataCase


def extension(tables: Mapping[str, object], files: Files | None) -> EvidenceRules:
    """A snapshot's taxonomy comes without ``files``. Its data cases are among its tests."""
    rules = EvidenceRules()
    with entry("TEST_HELPERS"):
        for path in shapes.paths(tables.get("TEST_HELPERS", ())):
            if files and not files.glob(os.path.join(glob.escape(files.root), _anywhere(parse_entry(path))), deep=True):
                raise UserError(f"{quote(path)} matches no file or folder; spell it from the project root")
    if files and "DATA_CASES" in tables:
        from .data_cases import read_data_cases  # it imports the parsers

        rules.data_cases = read_data_cases(tables["DATA_CASES"], files)
    return rules


def _anywhere(path: str) -> str:
    """As for ``require``, a glob without a slash applies at any depth."""
    return f"**/{path}" if is_glob(path) and "/" not in path else path


def rules_of(taxonomy: Taxonomy) -> EvidenceRules:
    return next(each for each in taxonomy.extensions if isinstance(each, EvidenceRules))


class EvidenceRules(Extension):
    def __init__(self) -> None:
        self.clues: dict[Pair, list[Clue]] = {}
        self.ignored: Sequence[Name] = ()
        # The dimensions that a test need not write.
        self.inferred: Sequence[str] = ()
        # The paths of the test code that lies outside the tests' folders.
        self.test_helpers: Sequence[str] = ()
        # The cases that DATA_CASES gives each test.
        self.data_cases: Mapping[str, Sequence[DataCase]] = {}
        self._by_part: dict[Name, list[tuple[Pair, Clue]]] = {}

    def read_tables(self, draft: Draft) -> None:
        for key, written in draft.entries("VALUE_EVIDENCE"):
            with entry("VALUE_EVIDENCE", key):
                self.clues.setdefault(_value_of(key, draft), []).extend(_clues(written))
        with entry("IGNORED_EVIDENCE"):
            self.ignored = [parse_name(text) for text in shapes.strings(draft.tables.get("IGNORED_EVIDENCE", ()))]
        with entry("TEST_HELPERS"):
            self.test_helpers = [parse_entry(path) for path in shapes.paths(draft.tables.get("TEST_HELPERS", ()))]
        with entry("INFERRED_DIMS"):
            for name in _inferred_dimensions(draft):
                draft.dimensions[name].is_inferred = True
        self.inferred = [name for name, dimension in draft.dimensions.items() if dimension.is_inferred]
        for (name, value), listed in self.clues.items():
            draft.dimensions[name].clues[value] = [clue.text for clue in listed]
            for clue in listed:
                parts: set[Name] = {(each,) for each in clue.name}
                for part in parts or [()]:
                    self._by_part.setdefault(part, []).append(((name, value), clue))

    def clues_with_part(self, part: Name) -> Sequence[tuple[Pair, Clue]]:
        """Return the clues that have this one word in their name, or for no word, those about any string."""
        return self._by_part.get(part, ())

    def saved_tables(self) -> dict[str, object]:
        tables = {
            "VALUE_EVIDENCE": {"=".join(pair): [clue.text for clue in clues] for pair, clues in self.clues.items()},
            "IGNORED_EVIDENCE": [".".join(name) for name in self.ignored],
            "INFERRED_DIMS": list(self.inferred),
            "TEST_HELPERS": list(self.test_helpers),
        }
        return {name: table for name, table in tables.items() if table}

    def data_cases_in(self, file: str) -> list[tuple[str, Sequence[DataCase]]]:
        """Return the tests of a file, which is spelt from the root, that have data cases, each with those."""
        return [each for each in self.data_cases.items() if each[0].startswith(f"{file}::")]


def _value_of(key: str, draft: Draft) -> Pair:
    selector = parse_selector(key, draft.dimensions)
    if not isinstance(selector, Term) or len(selector.values) != 1:
        raise UserError("a key must name exactly one value, as in parallel=TP")
    return selector.dimension, selector.values[0]


def _clues(written: object) -> list[Clue]:
    clues = [parse_clue(text) for text in shapes.strings(written)]
    if not clues:
        raise UserError("it lists no clue, so no test could show the value; add one, or remove the entry")
    return clues


def _inferred_dimensions(draft: Draft) -> Iterator[str]:
    for name in draft.members("INFERRED_DIMS"):
        dimension = draft.dimension(name)
        if not dimension.source.in_marker:
            raise UserError(f"{dimension.name} has the source {dimension.source.name}; only keywords can be inferred")
        yield dimension.name
