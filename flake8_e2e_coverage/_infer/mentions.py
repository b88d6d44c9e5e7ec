"""Telling whether marks are visibly involved in something that cannot be read."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .._source.bindings import Function, parameters
from . import classes
from .values import Defined, MarkValue, Param, Ref, Unknown, Value, children, is_named

if TYPE_CHECKING:
    from .evaluator import Evaluator

# How many calls deep a project's functions are searched. Each level can mean parsing more modules.
_DEPTH = 3


def involves_marks(value: Value, evaluator: Evaluator) -> bool:
    """The value is taken as something that is called, as a decorator is."""
    return evaluator.within_budget(
        lambda: _search(Unknown(value.origin, callee=value), evaluator, _DEPTH), otherwise=True
    )


def _search(start: Value, evaluator: Evaluator, depth: int) -> bool:
    seen: dict[int, Value] = {}
    pending = [(start, False)]
    while pending:
        value, called = pending.pop()
        if id(value) in seen:
            continue
        seen[id(value)] = value
        evaluator.spend(1)
        if isinstance(value, Ref):
            *_, value = evaluator.import_chain(value)
        if (
            isinstance(value, MarkValue)
            or is_named(value, "pytest.mark")
            or (isinstance(value, Unknown) and value.may_hide_marks)
        ):
            return True
        if isinstance(value, Defined):
            # A class that is merely passed along is data.
            if depth and (called or not classes.is_class(value)) and _mentions(value, depth):
                return True
        elif isinstance(value, Unknown):
            pending += [(part, False) for part in value.parts]
            pending += [(value.callee, True)] if value.callee else []
        elif isinstance(value, Param) and value.marks:
            return True
        else:
            pending += [(child, called) for child in children(value)]
    return False


def _mentions(defined: Defined, depth: int) -> bool:
    evaluator = defined.context.evaluator
    key = "mentions", (defined.node, depth)
    if key not in evaluator.memo:
        evaluator.memo[key] = False  # for functions that call each other
        holders = classes.lineage(defined) if classes.is_class(defined) else (defined,)
        # A class names far more than a function does, so the search goes no deeper from it.
        deeper = 0 if classes.is_class(defined) else depth - 1
        evaluator.memo[key] = any(_search(name, evaluator, deeper) for holder in holders for name in _names(holder))
    return bool(evaluator.memo[key])


def _names(defined: Defined) -> Iterator[Value]:
    """Yield what the dotted names in a definition stand for."""
    node = defined.node
    given = {a.arg: Unknown(defined.origin) for a in parameters(node)} if isinstance(node, Function) else {}
    context = defined.context.enter(node, given).before(None)
    pending: list[ast.AST] = [*node.body, *node.decorator_list, *([node.args] if isinstance(node, Function) else [])]
    while pending:
        each = pending.pop()
        root = each
        while isinstance(root, ast.Attribute):
            root = root.value
        if isinstance(each, ast.Attribute) and each.attr == "pytestmark":
            yield Unknown(defined.origin, may_hide_marks=True)
        elif isinstance(root, ast.Name) and isinstance(each, ast.expr):
            binding = context.scope.last_binding(root.id)
            if binding is None or binding.kind == "import":  # a local variable's own statement is searched anyway
                yield context.infer_lazily(each)
        elif not isinstance(each, ast.arg):  # annotations do not run
            pending += ast.iter_child_nodes(each)
