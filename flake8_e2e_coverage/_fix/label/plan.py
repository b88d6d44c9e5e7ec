"""The edits that label one file's tests."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..._config.code_style import CodeStyle
from ..._infer import Evaluator
from ..._infer.values import Defined
from ..._model.declarations import Edit, Evidence, Position, Test
from ..._readers.claims import ClaimReader
from ..._readers.python.collection import collect
from ..._readers.python.file import Request, read_python
from ..._readers.python.reader import PythonReader
from ..._source.syntax import Definition, first_line
from . import definitions
from .imports import name_for_pytest
from .keywords import keywords_for
from .layout import decorator_text


class Plan(NamedTuple):
    edits: list[Edit]
    # The ids of the tests that get a marker.
    labelled: list[str]
    # The unmarked tests whose code shows a value, but that must be labelled by hand, each with why.
    left_out: dict[str, str]


class _Marker(NamedTuple):
    function: Defined
    keywords: Mapping[str, str]


class Planner:
    """Serves one file."""

    def __init__(self, reader: PythonReader, evaluator: Evaluator, style: CodeStyle) -> None:
        self._reader = reader
        self._taxonomy = reader.taxonomy
        self._evaluator = evaluator
        self._source = evaluator.source
        self._style = style
        self._reading = read_python(reader, evaluator, Request(is_named=True))
        self._claims = ClaimReader(reader.taxonomy, self._reading.registered)
        self._outermost = definitions.outermost_definitions(self._source)

    def plan(self) -> Plan:
        tests = collect(self._reader, self._evaluator, wants_absent=True)
        functions = {test.id: definitions.definitions_of(test, self._evaluator) for test in tests}
        # One `def` is several tests if it is inherited or has an alias.
        users: dict[Definition, list[Test]] = {}
        for test in tests:
            for function in functions[test.id]:
                users.setdefault(function.node, []).append(test)
        markers: dict[Definition, _Marker] = {}
        labelled = []
        left_out = {}
        for test in filter(self._wants_marker, tests):
            if why := self._why_unsure(test) or self._why_no_place(test, functions[test.id], users):
                left_out[test.id] = why
            else:
                (function,) = functions[test.id]
                markers[function.node] = _Marker(function, self._keywords(test))
                labelled.append(test.id)
        return Plan(self._edits(list(markers.values())), labelled, left_out)

    def _wants_marker(self, test: Test) -> bool:
        evidence = test.evidence or Evidence()
        if not any(name in self._taxonomy.keywords for name, _ in evidence.shown):
            return False
        return not any(self._means_marker(mark.name) for mark in test.all_marks())

    def _means_marker(self, name: str) -> bool:
        return name == self._taxonomy.marker or self._taxonomy.misspells_marker(name, self._reading.registered)

    def _keywords(self, test: Test) -> dict[str, str]:
        return keywords_for(test.evidence or Evidence(), self._taxonomy)

    def _why_unsure(self, test: Test) -> str:
        if not all(case.exact for case in self._claims.cases_of(test, required=False)):
            return "it is inexact, so it may have a marker already"
        if not any(self._keywords(test).values()):
            return "its code shows several values where one is allowed"
        return ""

    def _why_no_place(self, test: Test, functions: Sequence[Defined], users: Mapping[Definition, list[Test]]) -> str:
        if any(function.origin.source.path != self._source.path for function in functions):
            return "it is defined in another file"
        if len(functions) != 1 or functions[0].node not in self._outermost:
            return "it has no def of its own"
        node = functions[0].node
        if self._has_dead_marker(node):
            return "it has a marker that pytest does not see"
        if not all(self._agrees(other, test) for other in users[node]):
            return "it shares its def with a test that needs another label"
        module = os.path.splitext(os.path.basename(self._source.path))[0]
        if definitions.may_be_used_elsewhere(self._outermost[node], module, self._source, self._reader.project):
            return "another file may import or inherit it"
        return ""

    def _has_dead_marker(self, node: Definition) -> bool:
        for label in self._reading.dead_labels:
            is_on_it = node.lineno in label.meant_for or first_line(node) <= label.position.line < node.lineno
            if is_on_it and self._taxonomy.marker in label.names:
                return True
        return False

    def _agrees(self, other: Test, test: Test) -> bool:
        if not self._wants_marker(other) or self._why_unsure(other):
            return False
        return self._keywords(other) == self._keywords(test)

    def _edits(self, markers: Sequence[_Marker]) -> list[Edit]:
        if not markers:
            return []
        source = self._source
        by_line = {definitions.marker_line(marker.function): marker for marker in markers}
        pytest, new_import = name_for_pytest(source, min(by_line), self._taxonomy.root)
        texts = {}
        if new_import:
            texts[new_import.line] = new_import.text
        for line, (function, keywords) in by_line.items():
            indentation = definitions.indentation_of(function.node, source, self._style.indent_width)
            text = decorator_text(f"{pytest}.mark.{self._taxonomy.marker}", keywords, indentation, self._style)
            texts[line] = texts.get(line, "") + text
        starts = {Position(source.path, line, 1): text for line, text in texts.items()}
        return [Edit(start, start, text, "insert") for start, text in starts.items()]
