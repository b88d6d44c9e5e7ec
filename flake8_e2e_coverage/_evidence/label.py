"""The edits that give one file's unmarked tests the marker that their code shows."""

from __future__ import annotations

import ast
import functools
import os
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from .._config.code_style import CodeStyle
from .._infer import Evaluator
from .._infer.values import Defined, definitions_in
from .._model.declarations import Edit, Pair, Position, Test, grouped
from .._readers.python.collection import collect
from .._readers.python.reader import PythonReader, read_marks
from .._readers.written import ClaimReader
from .._source.file import Source
from .._source.references import Uses
from .._source.syntax import Definition, first_line
from .._support.errors import UserError
from .._taxonomy.schema import Taxonomy
from .layout import Indentation, decorator_text, name_for_pytest
from .reader import FileEvidence
from .stage import each_parameter
from .verdicts import Evidence, TestEvidence


class Plan(NamedTuple):
    edits: list[Edit]
    # The ids of the tests that get a marker.
    labelled: list[str]
    # The unmarked tests whose code shows a value, but that must be labelled by hand, each with why.
    left_out: dict[str, str]


class _Marker(NamedTuple):
    function: Defined
    # The keywords of each marker.
    claims: Sequence[Mapping[str, str]]


class Planner:
    """Serves one file."""

    def __init__(self, reader: PythonReader, evaluator: Evaluator, style: CodeStyle) -> None:
        self._reader = reader
        self._taxonomy = reader.taxonomy
        self._evaluator = evaluator
        self._source = evaluator.source
        self._module = os.path.splitext(os.path.basename(self._source.path))[0]
        self._style = style
        self._reading = read_marks(reader, evaluator, is_named=True)
        self._claims = ClaimReader(reader.taxonomy, self._reading.registered)
        self._outermost = outermost_definitions(self._source)
        self._found: dict[str, TestEvidence] = {}
        self._evidence: dict[str, list[Evidence]] = {}

    def plan(self) -> Plan:
        read = FileEvidence(self._taxonomy, self._evaluator).read(collect(self._reader, self._evaluator))
        tests, self._found = [test for test, _ in read], {test.id: found for test, found in read}
        functions = {test.id: definitions_of(test, self._evaluator) for test in tests}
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
        if markers and self._pytest_would_refuse_marker():
            line = f"{self._taxonomy.marker}: what the test exercises"
            raise UserError(f"pytest is strict about markers; first add this line to its markers setting: {line}")
        return Plan(self._edits(list(markers.values())), labelled, left_out)

    def _pytest_would_refuse_marker(self) -> bool:
        config = self._reader.files.pytest(os.path.dirname(self._source.path))
        is_plugin_on = any(word.startswith("--e2e-coverage") for word in config.addopts)  # it registers the marker
        return config.is_strict and not is_plugin_on and self._taxonomy.marker not in self._reading.registered

    def _wants_marker(self, test: Test) -> bool:
        if any(self._means_marker(mark.name) for mark in test.all_marks()):
            return False
        shown = (pair for evidence in self._evidence_of(test) for claim in evidence.claims for pair in claim)
        return any(name in self._taxonomy.keywords for name, _ in shown)

    def _evidence_of(self, test: Test) -> list[Evidence]:
        if test.id not in self._evidence:
            parameters = each_parameter(self._claims.as_written(test), self._found[test.id], self._taxonomy)
            self._evidence[test.id] = [
                evidence
                for variant, _, evidence in parameters
                if not any(mark.skips and mark.certain for mark in variant.marks)
            ]
        return self._evidence[test.id]

    def _means_marker(self, name: str) -> bool:
        return name == self._taxonomy.marker or self._taxonomy.misspells_marker(name, self._reading.registered)

    def _keywords(self, test: Test) -> list[dict[str, str]]:
        """Return those of a marker for each distinct claim."""
        defaults = self._taxonomy.defaults_in(test.id.partition("::")[0])
        claims = [(claim, evidence) for evidence in self._evidence_of(test) for claim in evidence.claims]
        markers = [keywords_for(claim, evidence, self._taxonomy, defaults) for claim, evidence in claims]
        return list({tuple(each.items()): each for each in markers}.values())

    def _why_unsure(self, test: Test) -> str:
        if not all(case.exact for case in self._claims.as_written(test)):
            return "it is inexact, so it may have a marker already"
        if not any(value for keywords in self._keywords(test) for value in keywords.values()):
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
        if self._may_be_used_elsewhere(self._outermost[node]):
            return "another file may import or inherit it"
        return ""

    def _may_be_used_elsewhere(self, outermost: Definition) -> bool:
        """Tell whether another file may import or inherit a definition, and with it any marker that it gets."""
        names = self._names_leading_to(outermost) if self._other_files else set()
        for uses in self._other_files:
            if uses is None:
                return True
            imported = uses.imported.get(self._module, set())
            if "*" in imported or not imported.isdisjoint(names):
                return True
            if uses.spells(self._module) and any(map(uses.holds, names)):
                return True
        return False

    @functools.cached_property
    def _other_files(self) -> list[Uses | None]:
        return list(self._reader.project.uses_in_other_files(self._module, self._source))

    def _names_leading_to(self, outermost: Definition) -> set[str]:
        """Return its own name, and those of the module's aliases and subclasses of it."""
        names = {outermost.name}
        for name, uses in self._holders:
            if any(map(uses.holds, names)):
                names.add(name)
        return names

    @functools.cached_property
    def _holders(self) -> list[tuple[str, Uses]]:
        """The module's variables and classes, in order."""
        bindings = self._source.bindings(self._source.tree)
        events = [(name, event) for name, each in bindings.events.items() for event in each if event.binds]
        events.sort(key=lambda pair: pair[1].step.number)
        return [(name, Uses(event.node)) for name, event in events if isinstance(event.node, ast.ClassDef | ast.expr)]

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
        by_line = {marker_line(marker.function): marker for marker in markers}
        pytest, new_import = name_for_pytest(source, min(by_line), self._taxonomy.root, self._style)
        texts = {}
        if new_import:
            texts[new_import.line] = new_import.text
        for line, (function, claims) in by_line.items():
            indentation = indentation_of(function.node, source, self._style.indent_width)
            marker = f"{pytest}.mark.{self._taxonomy.marker}"
            text = "".join(decorator_text(marker, keywords, indentation, self._style) for keywords in claims)
            texts[line] = texts.get(line, "") + text
        starts = {Position(source.path, line, 1): text for line, text in texts.items()}
        return [Edit(start, start, text) for start, text in starts.items()]


def keywords_for(
    claim: Iterable[Pair], evidence: Evidence, taxonomy: Taxonomy, defaults: Container[str]
) -> dict[str, str]:
    """Leave out the dimensions that the code does not settle, so that COV001 asks a person for them."""
    shown = grouped(claim)
    keywords = {}
    for name, dimension in taxonomy.keywords.items():
        values = dimension.ordered(shown.get(name, ()))
        # Only a value that has clues can be absent, and an open dimension has values that nobody has listed.
        pairs = [(name, value) for value in dimension.values or ()]
        are_absent = all(pair in taxonomy.clues and not evidence.may_hold(pair) for pair in pairs)
        if len(values) == 1 or (values and dimension.multi):
            keywords[name] = ",".join(values)
        elif pairs and are_absent and not values and name not in defaults:
            keywords[name] = ""
    return keywords


def definitions_of(test: Test, evaluator: Evaluator) -> list[Defined]:
    """Follow a test's id to its function. There are several where running code chooses one."""
    first, *rest = test.id.split("::")[1:]
    found = definitions_in(evaluator.member(evaluator.top, first))
    for name in rest:
        found = [inner for cls in found for inner in definitions_in(evaluator.member(cls, name))]
    return found


def outermost_definitions(source: Source) -> dict[Definition, Definition]:
    """Map each function or class that is in no function to the top-level definition that it is, or is in."""
    return {inner: outer for outer in source.bindings(source.tree).definitions for inner in _members(outer, source)}


def _members(definition: Definition, source: Source) -> Iterator[Definition]:
    yield definition
    if isinstance(definition, ast.ClassDef):
        for inner in source.bindings(definition).definitions:
            yield from _members(inner, source)


def marker_line(function: Defined) -> int:
    """Return the line above which the marker goes: as high as pytest will see it.

    Low down it could be lost, under a decorator that does not copy the attributes of what it wraps.
    """
    node, source = function.node, function.origin.source
    line = node.lineno
    foreign = function.context.evaluator.decorated_with(function)
    hiding = [decorator for dotted, decorator in foreign if _hides_marks_above(dotted)]
    for decorator in reversed(node.decorator_list):
        if decorator in hiding:
            break
        line = decorator.lineno
        while not source.lines[line - 1].lstrip().startswith("@"):  # its expression may start on a later line
            line -= 1
    return line


def _hides_marks_above(decorator: str) -> bool:
    """These return something other than the function that pytest takes the marks from."""
    return decorator in ("builtins.staticmethod", "builtins.classmethod") or "parameterized" in decorator.split(".")


def indentation_of(function: Definition, source: Source, indent_width: int) -> Indentation:
    outer = _leading_space(source.lines[function.lineno - 1])
    step = _leading_space(source.lines[function.body[0].lineno - 1]).removeprefix(outer)
    if step:
        return Indentation(outer, step)
    # Its body is on the line of its `def`.
    return Indentation(outer, "\t" if "\t" in outer else " " * indent_width)


def _leading_space(line: str) -> str:
    """Python counts indentation from the last form feed."""
    return line.removesuffix(line.lstrip()).rpartition("\f")[2]
