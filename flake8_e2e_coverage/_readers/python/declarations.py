"""Finding the marks that a file writes or applies. Every statement is inferred, in functions too."""

from __future__ import annotations

import ast
import os
from collections.abc import Callable

from ..._infer import Evaluator, Scope, body_scope, decorators, flatten, is_class, is_fixture, open_without_arguments
from ..._infer.values import Applied, Defined, MarkValue, Value, walk
from ..._model.declarations import Mark
from ..._source.label_search import LabelledLines
from ..._source.syntax import LAMBDA_NAME, Definition, first_line, last_line, own_expressions
from .dead_labels import DeadLabelFinder
from .marks import MarkReader
from .reader import PythonReader


def declared_marks(reader: PythonReader, evaluator: Evaluator, dead: DeadLabelFinder | None = None) -> tuple[Mark, ...]:
    """Return the marks that the rules check. On the way, ``dead`` is shown each statement that may have a label."""
    source = evaluator.source
    if not reader.may_declare_marks(source.path, source.text):
        return ()
    return _Finder(reader, evaluator, dead).run()


class _Finder:
    def __init__(self, reader: PythonReader, evaluator: Evaluator, dead: DeadLabelFinder | None) -> None:
        self._dead = dead
        self._reader = reader
        self._evaluator = evaluator
        self._marks = MarkReader(reader, evaluator)
        self._pytest = reader.files.pytest(os.path.dirname(evaluator.source.path))
        self._labelled: LabelledLines | None = None
        if reader.files.shortcuts.unlabelled_statements:
            self._labelled = LabelledLines(evaluator.source, reader.label_search(evaluator.source.path))
        # What is still to be looked into.
        self._scopes: list[Scope] = [evaluator.top]
        self._values: list[Value] = []
        self._seen: dict[int, Value] = {}
        self._opened_lambdas: set[ast.AST] = set()
        # The marks that are applied, and by their ids all that are written.
        self._applied: list[Mark] = []
        self._applied_ids: set[int] = set()
        self._written: list[MarkValue] = []

    def run(self) -> tuple[Mark, ...]:
        while self._scopes or self._values:
            while self._scopes:
                self._visit(self._scopes.pop())
            values, self._values = self._values, []
            for value in walk(values, self._seen):
                self._note(value)
        unapplied = [self._marks.convert(value) for value in self._written if id(value) not in self._applied_ids]
        return (*self._applied, *unapplied)

    def _may_be_labelled(self, scope: Scope, first: int, last: int) -> bool:
        """Local variables are not tracked, so a function that has to do with labels is read whole."""
        return self._labelled is None or _is_in_function(scope) or self._labelled.touch(first, last)

    def _visit(self, scope: Scope) -> None:
        for step in scope.bindings.steps:
            statement, context = step.statement, scope.before(step)
            if not self._may_be_labelled(scope, first_line(statement), last_line(statement)):
                continue
            if isinstance(statement, Definition):
                self._visit_definition(Defined(context.origin(statement), statement, context))
                continue
            for node in own_expressions(statement):
                value = self._infer(lambda: context.infer_lazily(node))
                if value and (dead := self._dead):
                    self._evaluator.within_budget(lambda: dead.check_statement(statement, value, context), None)
        for event in scope.bindings.events.get("pytestmark", ()):
            self._infer(lambda: scope.find("pytestmark", event.step.after()))

    def _infer(self, work: Callable[[], Value | None]) -> Value | None:
        if value := self._evaluator.within_budget(work, None):
            self._values.append(value)
        return value

    def _visit_definition(self, defined: Defined) -> None:
        node, scope = defined.node, defined.context.scope
        if node.decorator_list and self._may_be_labelled(scope, first_line(node), node.lineno):
            for use in decorators(defined):
                self._seen[id(use)] = use
                self._note_use(use)
            if dead := self._dead:
                self._evaluator.within_budget(lambda: dead.check_definition(defined), None)
        if is_class(defined):
            self._scopes.append(body_scope(defined))
        elif self._may_be_labelled(scope, node.lineno, last_line(node)):
            # pytest supplies the arguments of these, so no call will come at which to judge them.
            is_called_by_pytest = (
                node.name.startswith("pytest_") or self._pytest.names_function(node.name) or is_fixture(defined)
            )
            self._scopes.append(open_without_arguments(defined, pending=not is_called_by_pytest))

    def _note(self, value: Value) -> None:
        if isinstance(value, Applied):
            self._note_use(value)
        elif isinstance(value, MarkValue) and self._reader.is_checked(value.name):
            self._written.append(value)
        elif isinstance(value, Defined) and value.node.name == LAMBDA_NAME:
            self._visit_lambda(value)

    def _visit_lambda(self, function: Defined) -> None:
        if function.origin.source is self._evaluator.source and function.node not in self._opened_lambdas:
            self._opened_lambdas.add(function.node)
            self._scopes.append(open_without_arguments(function))

    def _note_use(self, use: Applied) -> None:
        for value, origin, is_sure in self._evaluator.within_budget(lambda: flatten([use], self._evaluator), []):
            self._values.append(value)
            if isinstance(value, MarkValue) and self._reader.is_checked(value.name):
                self._applied_ids.add(id(value))
                self._applied.append(self._marks.convert(value, origin, is_sure=is_sure))


def _is_in_function(scope: Scope) -> bool:
    return any(not isinstance(around.body, ast.ClassDef | ast.Module) for around, _ in scope.before(None).outward())
