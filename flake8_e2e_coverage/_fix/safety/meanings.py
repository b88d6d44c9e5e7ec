"""The questions that syntax cannot answer. This is the only part of a proof that uses the evaluator."""

from __future__ import annotations

import ast
from collections.abc import Callable

from ..._infer import Evaluator, Scope
from ..._infer.values import Defined, Ref, Value
from ..._source.syntax import LAMBDA_NAME, last_name, root_name
from .syntax import Syntax


class Meanings:
    """The view from one file. ``evaluator`` gives an evaluator that has read its marks, and is called only on need."""

    def __init__(self, syntax: Syntax, evaluator: Callable[[], Evaluator]) -> None:
        self.syntax = syntax
        self._evaluator = evaluator

    def makes_mark(self, call: ast.Call) -> bool:
        """Tell whether a call makes one of the taxonomy's marks, and nothing else."""
        return call in self._evaluator().mark_calls

    def function_called(self, call: ast.Call) -> ast.FunctionDef | None:
        """Return the function that a call leads to, if it is one of the project's."""
        callee = self._infer(call.func)
        if isinstance(callee, Defined) and isinstance(callee.node, ast.FunctionDef) and callee.node.name != LAMBDA_NAME:
            self.syntax.index(callee.origin.source)
            return callee.node
        return None

    def is_class_or_module(self, node: ast.expr) -> bool:
        """Tell whether an expression is a class of the project, or something imported under its own name."""
        value = self._infer(node)
        if isinstance(value, Ref):
            return value.parts[-1:] == (last_name(node),)
        return isinstance(value, Defined) and isinstance(value.node, ast.ClassDef)

    def _infer(self, node: ast.expr) -> Value | None:
        """Evaluate a dotted name that starts at a variable of its module."""
        source = self.syntax.links[node].source
        name = root_name(node)
        if not name or self.syntax.owner(node, name) is not source.tree:
            return None
        evaluator = self._evaluator()
        scope: Scope | None = evaluator.top
        if source.tree is not evaluator.source.tree:
            scope = evaluator.module_scope(source.path)
        if scope is None:
            return None
        return evaluator.within_budget(lambda: scope.before(None).infer(node), None)
