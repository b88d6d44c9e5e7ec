"""pytest's items as tests and cases."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Sequence
from typing import NamedTuple

import pytest

from .._config.pytest_settings import mark_names
from .._config.settings import Settings, is_required
from .._infer.evaluator import Evaluator
from .._model.declarations import Mark, Position, Reading, Test
from .._model.results import Case
from .._readers.claims import cases_of
from .._readers.python.collection import collect
from .._source.file import Unparsable
from .._source.files import Files
from .._support.paths import relative
from .._taxonomy.schema import Taxonomy
from . import marks
from .gates import Gates


class Seen(NamedTuple):
    """One item's live marks and cases, and its function as the static reader sees it."""

    reading: Reading
    static: Test | None


class Suite:
    """``placed`` asks for the static reader even where there are no gates, for the positions that it knows."""

    def __init__(self, taxonomy: Taxonomy, settings: Settings, config: pytest.Config, *, placed: bool) -> None:
        self.taxonomy = taxonomy
        self.disk = Files(taxonomy.root)
        self._require = settings.require
        self._config = config
        self._reads_source = placed or bool(taxonomy.gated_dimensions)
        self._static: dict[str, dict[str, Test]] = {}
        self._gates: dict[str, Gates] = {}
        self._marks: dict[int, tuple[pytest.Mark, Mark]] = {}
        self._seen: dict[pytest.Item, Seen] = {}
        self._registered: frozenset[str] | None = None

    def cases(self, item: pytest.Item) -> Sequence[Case]:
        return self.see(item).reading.cases

    def see(self, item: pytest.Item) -> Seen:
        if item not in self._seen:
            # Doctests and the items of other plugins are not ours to label.
            self._seen[item] = self._see(item) if isinstance(item, pytest.Function) else Seen(Reading(), None)
        return self._seen[item]

    def _see(self, item: pytest.Function) -> Seen:
        if self._registered is None:  # conftests may register marks until collection ends
            self._registered = mark_names(self._config.getini("markers"))
        path = str(item.path)
        file = relative(path, self.taxonomy.root)
        classes = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
        identifier = "::".join([file, *classes, item.originalname])
        static = self._static_tests(path).get(identifier) if self._reads_source else None
        position = static.position if static else _first_line(item)
        mark_position = Position(path, static.first_line, 1) if static else position
        own, levels = marks.parameter_marks(item), list(marks.levels(item))
        gates: tuple[Mark, ...] = ()
        complete = True
        if self.taxonomy.gated_dimensions:
            if identifier not in self._gates:
                self._gates[identifier] = Gates(static, levels)
            gates, complete = self._gates[identifier].of(own)
        # unittest's own skip is no mark.
        skips = tuple(m for level in static.levels for m in level if m.name == "skip" and m.certain) if static else ()
        read = [tuple(self._mark(mark, mark_position) for mark in level) for level in (own, *levels)]
        test = Test(
            identifier,
            position,
            (*read, gates, skips),
            uncertain_dimensions=frozenset(() if complete else self.taxonomy.gated_dimensions),
        )
        cases = cases_of(test, self.taxonomy, self._registered, required=is_required(file, self._require))
        every = tuple(mark for level in read for mark in level)
        return Seen(Reading(every, cases=tuple(cases), registered=self._registered), static)

    def _mark(self, mark: pytest.Mark, position: Position) -> Mark:
        """A mark that many tests share stays at the first of them, so that its faults are listed once."""
        if mark.name not in self.taxonomy.watched and mark.name != "xfail":
            return Mark(mark.name, position, called=True)
        if id(mark) not in self._marks:
            self._marks[id(mark)] = mark, marks.converted(mark, position)
        return self._marks[id(mark)][1]

    def _static_tests(self, path: str) -> dict[str, Test]:
        if path not in self._static:
            try:
                with contextlib.closing(
                    Evaluator(self.disk.checked_source(path), self.taxonomy, self.disk)
                ) as evaluator:
                    tests = collect(evaluator)
            except Unparsable:  # another plugin's kind of file, or one that has changed since it was imported
                tests = []
            self._static[path] = {test.id: test for test in tests}
        return self._static[path]


def _first_line(item: pytest.Item) -> Position:
    path, line, _ = item.reportinfo()
    return Position(str(item.path), line + 1 if line and line > 0 and os.fspath(path) == str(item.path) else 1, 1)
