"""What expressions are worth in a test that runs."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..._model.declarations import UNKNOWN
from .. import calls, containers, expressions, marks
from ..budget import MAX_TEXT
from ..changes import Change
from ..semantics import Semantics
from ..values import Call, Const, Origin, Unknown, Value, unknown
from . import edits, objects, strings
from .scope import RunningScope

if TYPE_CHECKING:
    from ..context import Context
    from ..evaluator import Evaluator


class RunningSemantics(Semantics):
    scope_class = RunningScope

    def infer(self, node: ast.expr, context: Context) -> Value:
        """The tracer asks again for each expression around this one, so the value is remembered."""
        scope, step = context
        key = node, step and step.number
        if (value := scope.inferred.get(key)) is None:
            value = scope.inferred[key] = self.work_out(node, context)
        return value

    def work_out(self, node: ast.expr, context: Context) -> Value:
        return _number_or_string(node, context) or super().infer(node, context)

    def call(self, callee: Value, node: ast.Call, context: Context) -> Value:
        positional, complete = containers.spread(node.args, context)
        keywords, _ = marks.infer_keywords(node, context.origin(node), context)
        if complete and (result := objects.call(callee, positional, keywords, context)):
            return result
        result = calls.call_builtin(callee, positional, node, context) if complete else None
        return result or calls.unknown_result(callee, positional, keywords)._replace(call=Call(node, context))

    def attribute(self, owner: Value, name: str, origin: Origin, evaluator: Evaluator) -> Value | None:
        return objects.attribute(owner, name, origin, evaluator)

    def changed(self, name: str, value: Value, change: Change) -> Value:
        return edits.apply(name, value, change) or super().changed(name, value, change)

    def unreadable_string(
        self, origin: Origin, separator: str, parts: Sequence[Value], evaluator: Evaluator
    ) -> Unknown:
        """Keep the text that is known, since a clue may be found in it."""
        resolved = [evaluator.imports.follow(part) for part in parts]
        texts = [containers.template_of(part) for part in resolved]
        inner = [
            each for part in resolved for each in (part.parts if isinstance(part, Unknown) and part.text else [part])
        ]
        text = separator.join(texts) if sum(map(len, texts)) < MAX_TEXT else UNKNOWN
        lost = unknown(origin, *(each for each in inner if not isinstance(each, Const)))
        return lost._replace(text=text) if text.strip(UNKNOWN) else lost

    def placed(self, value: Value, origin: Origin, evaluator: Evaluator) -> Value:
        """A value stays where it is written, so that evidence can point there."""
        return value


def _number_or_string(node: ast.expr, context: Context) -> Value | None:
    """Fold the operators and methods with which tests build their settings."""
    origin = context.origin(node)
    if isinstance(node, ast.BinOp):
        return strings.operate(node.op, expressions.operands_of(node, context), origin, context.evaluator)
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and not calls.is_change(node, context):
        return strings.call_method(context.infer_lazily(node.func.value), node, origin, context)
    return None
