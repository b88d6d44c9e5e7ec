"""Finding the marks that a file writes or applies. Any statement may have one, in functions too."""

from __future__ import annotations

import ast
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from ..._infer import Context, Evaluator, Scope
from ..._infer.values import Defined, MarkValue, Value, present, walk
from ..._model.declarations import Mark
from ..._source.label_search import LabelledLines
from ..._source.steps import loops_in
from ..._source.syntax import LAMBDA_NAME, Definition, first_line, last_line, own_expressions
from .collectable import applied_to, is_fixture
from .dead_labels import DeadLabelFinder
from .imported import entry_lines
from .marks import MarkReader

if TYPE_CHECKING:
    from .reader import PythonReader


def declared_marks(reader: PythonReader, evaluator: Evaluator, dead: DeadLabelFinder | None = None) -> tuple[Mark, ...]:
    """Return the marks that the rules check. On the way, ``dead`` is shown each statement that may have a label."""
    source = evaluator.source
    if not reader.may_declare_marks(source.path, source.text):
        return ()
    return _MarkFinder(reader, evaluator, dead).run()


class _MarkFinder:
    def __init__(self, reader: PythonReader, evaluator: Evaluator, dead: DeadLabelFinder | None) -> None:
        self._dead = dead
        self._reader = reader
        self._evaluator = evaluator
        self._pytest = reader.files.pytest(os.path.dirname(evaluator.source.path))
        entries = entry_lines(reader, evaluator) if reader.files.shortcuts.unlabelled_statements else None
        self._scopes = [(evaluator.top, LabelledLines(evaluator.source, entries))]
        self._seen: dict[int, Value] = {}
        self._opened_lambdas: set[ast.AST] = set()
        self._found: list[MarkValue] = []

    def run(self) -> tuple[Mark, ...]:
        while self._scopes:
            self._visit(*self._scopes.pop())
        applied = [mark for mark in self._found if mark.applied]
        used = {mark.identity for mark in applied}
        unapplied = [mark for mark in self._found if mark.identity not in used]
        return tuple(map(MarkReader(self._reader, self._evaluator).convert, [*applied, *unapplied]))

    def _visit(self, scope: Scope, labelled: LabelledLines) -> None:
        for step in scope.bindings.steps:
            statement, context = step.statement, scope.before(step)
            if not labelled.touch(first_line(statement), last_line(statement)):
                continue
            values = self._values_of(statement, context, labelled)
            if isinstance(statement, Definition):
                self._visit_definition(Defined(context.origin(statement), statement, context), values, labelled)
            elif self._dead and values:
                self._dead.check_statement(statement, values[0], context)
            # Few loops make marks, so only those are gone through pass by pass.
            if loops_in(step.block) and any(map(self._is_checked, walk(values))):
                values = [
                    each
                    for run in self._evaluator.runs(scope, step)
                    for each in self._values_of(statement, run, labelled)
                ]
            self._note(values)
        for event in scope.bindings.events.get("pytestmark", ()):
            after = None if loops_in(event.step.block) else event.step.after()
            self._note(present(self._evaluator.member(scope, "pytestmark", after)))

    def _values_of(self, statement: ast.stmt, context: Context, labelled: LabelledLines) -> list[Value]:
        if not isinstance(statement, Definition):
            return [self._evaluator.value(node, context, follow=False) for node in own_expressions(statement)]
        if statement.decorator_list and labelled.touch(first_line(statement), statement.lineno):
            return applied_to(Defined(context.origin(statement), statement, context))
        return []

    def _visit_definition(self, defined: Defined, applied: list[Value], labelled: LabelledLines) -> None:
        node = defined.node
        if applied and self._dead:
            self._dead.check_definition(defined)
        if isinstance(node, ast.ClassDef):
            self._scopes.append((self._evaluator.inside(defined), labelled))
        elif labelled.touch(first_line(node.body[0]), last_line(node)):
            # pytest supplies the arguments of these, so no call will come at which to judge them.
            is_called_by_pytest = (
                node.name.startswith("pytest_") or self._pytest.names_function(node.name) or is_fixture(defined)
            )
            self._scopes.append(
                (self._evaluator.inside(defined, pending=not is_called_by_pytest), labelled.inside(node))
            )

    def _is_checked(self, value: Value) -> bool:
        return isinstance(value, MarkValue) and self._reader.is_checked(value.name)

    def _note(self, values: Iterable[Value]) -> None:
        for value in walk(values, self._seen):
            if isinstance(value, MarkValue) and self._is_checked(value):
                self._found.append(value)
            elif isinstance(value, Defined) and value.node.name == LAMBDA_NAME:
                self._visit_lambda(value)

    def _visit_lambda(self, function: Defined) -> None:
        if function.origin.source is self._evaluator.source and function.node not in self._opened_lambdas:
            self._opened_lambdas.add(function.node)
            self._scopes.append(
                (self._evaluator.inside(function, pending=True), LabelledLines(function.origin.source, None))
            )
