"""pytest's items as tests and cases."""

from __future__ import annotations

import contextlib
import functools
import itertools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import pytest

from .._config.pytest_settings import mark_names
from .._config.settings import Settings, is_required
from .._engine.features import evidence_rules, job_selector
from .._engine.stages import Stages
from .._model.cases import Case
from .._model.declarations import Mark, Position, Reading, Test
from .._readers.python.reader import PythonReader
from .._readers.variants import VariantReader
from .._source.file import Unparsable
from .._source.files import Files
from .._support.paths import is_visible, relative, walk
from .._taxonomy.schema import Taxonomy
from . import marks
from .marks import Gates

if TYPE_CHECKING:
    from .._evidence.items import ItemEvidence
    from .._evidence.verdicts import TestEvidence

# An item's place among those of its test, in the order in which pytest makes them, and their number.
PLACE = pytest.StashKey[tuple[int, int]]()


class Seen(NamedTuple):
    """One item's live marks and cases, and its function as the static reader sees it."""

    reading: Reading
    static: Test | None


def is_own(case: Case) -> bool:
    """Tell whether an item's outcome counts for one of its cases. A data case must have pytest's very id."""
    return not case.code.data[0] or case.test == case.function + case.suffix


class Suite:
    """Files are read only for gates, for inferred values, and with ``placed``, for lines and evidence."""

    def __init__(self, taxonomy: Taxonomy, settings: Settings, config: pytest.Config, *, placed: bool) -> None:
        self.taxonomy = taxonomy
        self.files = Files(taxonomy.root)
        self._reader = PythonReader(taxonomy, self.files)
        self._settings = settings
        self._config = config
        rules = evidence_rules(taxonomy)
        has_derived = bool(taxonomy.gated_dimensions or taxonomy.inferred or (rules and rules.data_cases))
        self._reads_source = placed or has_derived
        self._places: dict[Path, tuple[str, bool]] = {}
        self._static: dict[str, dict[str, Test]] = {}
        # For each test, the suffixes of the cases that their parameters skip.
        self._skipped: dict[str, set[str]] = {}
        self._gates: dict[str, Gates] = {}
        self._evidence: dict[str, ItemEvidence] = {}
        self._marks: dict[int, tuple[pytest.Mark, Mark]] = {}
        self._seen: dict[pytest.Item, Seen] | None = None

    @functools.cached_property
    def _registered(self) -> frozenset[str]:
        """Conftests may register marks until collection ends, so this is asked only when the first item is read."""
        return mark_names(self._config.getini("markers"))

    @functools.cached_property
    def _stages(self) -> Stages:
        return Stages(self._reader, self._registered, job_selector(self._reader))

    def keep_items(self) -> None:
        """Remember what is seen of each item. Checking alone asks once, and is quicker without."""
        self._seen = {}

    def with_places(self) -> Suite:
        """Return the same suite, read statically too."""
        if self._reads_source:
            return self
        return Suite(self.taxonomy, self._settings, self._config, placed=True)

    def cases(self, item: pytest.Item) -> Sequence[Case]:
        """Of a test's data cases, an item has the one with its id, or else all."""
        cases = self.see(item).reading.cases
        return [case for case in cases if is_own(case)] or cases

    def see(self, item: pytest.Item) -> Seen:
        if not isinstance(item, pytest.Function):  # doctests and the items of other plugins are not ours to label
            return Seen(Reading(), None)
        if self._seen is None:
            return self._read(item)
        if item not in self._seen:
            self._seen[item] = self._read(item)
        return self._seen[item]

    def _read(self, item: pytest.Function) -> Seen:
        file, required = self._file_of(item)
        classes = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
        test_id = "::".join([file, *classes, item.originalname])
        static = None
        if self._reads_source:
            static = self._static_tests(str(item.path)).get(test_id)
        if static:
            position = static.position
            mark_position = Position(str(item.path), static.first_line, 1)
        elif self._reads_source:
            position = mark_position = _first_line(item)
        else:
            position = mark_position = Position(str(item.path), 1, 1)
        live = marks.parameter_marks(item), *marks.levels(item)
        levels = [tuple([self._mark(mark, mark_position) for mark in level]) for level in live if level]
        gates, uncertain = self._gates_of(item, test_id, static)
        suffix = item.name.removeprefix(item.originalname)
        all_levels = (*levels, gates, self._static_skips(static, suffix))
        test = Test(test_id, position, all_levels, uncertain_dimensions=uncertain, suffix=suffix)
        found = self._stages.cases_of(test, self._evidence_of(item, test_id, suffix), required=required)
        cases = tuple([case if case.suffix == suffix else case._replace(suffix=suffix) for case in found])
        applied, not_implied = tuple(itertools.chain(*levels)), self._stages.not_implied
        return Seen(Reading(applied, cases=cases, registered=self._registered, not_implied=not_implied), static)

    def _evidence_of(self, item: pytest.Function, test_id: str, suffix: str) -> TestEvidence | None:
        if test_id in self._evidence:
            return self._evidence[test_id].of_item(suffix, *item.stash.get(PLACE, (0, 0)))
        if not self.taxonomy.inferred:
            return None
        from .._evidence.verdicts import TestEvidence

        return TestEvidence()  # only a run creates this test, so its code is not known

    def _file_of(self, item: pytest.Item) -> tuple[str, bool]:
        """Return the file's path from the project root, and whether its tests must have labels."""
        if item.path not in self._places:
            file = relative(str(item.path), self.taxonomy.root)
            self._places[item.path] = file, is_required(file, self._settings.require)
        return self._places[item.path]

    def _gates_of(
        self, item: pytest.Function, test_id: str, static: Test | None
    ) -> tuple[tuple[Mark, ...], frozenset[str]]:
        """Return an item's gates, and the dimensions in which it may have more."""
        if not self.taxonomy.gates:
            return (), frozenset()
        if test_id not in self._gates:
            self._gates[test_id] = Gates(static, item)
        gates, complete = self._gates[test_id].of(item)
        if complete:
            return gates, frozenset()
        return gates, frozenset(self.taxonomy.gated_dimensions)

    def _mark(self, mark: pytest.Mark, position: Position) -> Mark:
        """A mark that many tests share stays at the first of them, so that its faults are listed once."""
        compared = marks.compared_arguments(mark, self.taxonomy.selecting_marks.get(mark.name, ()))
        if mark.name not in self.taxonomy.watched:
            return Mark(mark.name, position, called=True, skips=marks.always_skips(mark), compared_arguments=compared)
        if id(mark) not in self._marks:
            converted = marks.converted(mark, position)
            self._marks[id(mark)] = mark, converted._replace(compared_arguments=compared) if compared else converted
        return self._marks[id(mark)][1]

    def _static_skips(self, static: Test | None, suffix: str) -> tuple[Mark, ...]:
        """unittest's skip, and one in the test's body, leave no live mark, but the static reader gives one for each."""
        if static is None:
            return ()
        if suffix in self._skipped[static.id]:
            return (Mark("skip", static.position, skips=True),)
        return tuple(mark for mark in itertools.chain(*static.levels) if mark.skips and mark.certain)

    def _kept(self, test: Test, evidence: TestEvidence | None) -> Test:
        """Read all that an item will need of its test, since the file is closed by the time that the items come."""
        variants = VariantReader(self.taxonomy).variants(test._replace(deselected=())) if test.row_skip else []
        skipped = [variant for variant in variants if any(mark.skips for mark in variant.marks)]
        self._skipped[test.id] = {suffix for variant in skipped for suffix in variant.suffixes()}
        if evidence:
            from .._evidence.items import ItemEvidence

            self._evidence[test.id] = ItemEvidence(test, evidence, self.taxonomy, self._stages.cases_of)
        return test

    def cases_in(self, path: str) -> Iterator[Case]:
        """Read from the source the tests of a file or a folder that pytest has not collected."""
        below = [each.path for each in walk(path, is_visible) if self.files.is_test_file(each.path)]
        for file in below if os.path.isdir(path) else [path]:
            required = is_required(relative(file, self.taxonomy.root), self._settings.require)
            with (
                contextlib.suppress(Unparsable),
                self._reader.evaluators.open(self.files.checked_source(file)) as opened,
            ):
                for test, evidence in self._stages.tests_in(opened, wants_evidence=True):
                    yield from self._stages.cases_of(test, evidence, required=required)

    def _static_tests(self, path: str) -> dict[str, Test]:
        if path not in self._static:
            try:
                with self._reader.evaluators.open(self.files.checked_source(path)) as evaluator:
                    read = self._stages.tests_in(evaluator, wants_evidence=True)
                    tests = [self._kept(test, evidence) for test, evidence in read]
            except Unparsable:  # another plugin's kind of file, or one that has changed since it was imported
                tests = []
            self._static[path] = {test.id: test for test in tests}
        return self._static[path]


def _first_line(item: pytest.Item) -> Position:
    path, index, _ = item.reportinfo()
    # An inherited or imported test has its lines in another file.
    if index is None or index < 0 or os.fspath(path) != str(item.path):
        return Position(str(item.path), 1, 1)
    return Position(str(item.path), index + 1, 1)
