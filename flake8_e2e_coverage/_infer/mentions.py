"""Telling whether marks are visibly involved in something that cannot be read."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .._source.bindings import Function, parameters
from . import classes
from .values import Defined, Marking, Param, Ref, Unknown, Value, children, is_named

if TYPE_CHECKING:
    from .evaluator import Project

# How many calls deep a project's functions are searched. Each level can mean parsing more modules.
_DEPTH = 3


def involves_marks(value: Value, project: Project) -> bool:
    """The value is taken as something that is called, as a decorator is."""
    return project.attempt(lambda: _search(Unknown(value.spot, callee=value), project, _DEPTH), otherwise=True)


def _search(start: Value, project: Project, depth: int) -> bool:
    seen: dict[int, Value] = {}
    pending = [(start, False)]
    while pending:
        value, called = pending.pop()
        if id(value) in seen:
            continue
        seen[id(value)] = value
        project.spend(1)
        if isinstance(value, Ref):
            *_, value = project.hops(value)
        if (
            isinstance(value, Marking)
            or is_named(value, "pytest.mark")
            or (isinstance(value, Unknown) and value.suspect)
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
    project = defined.at.project
    key = "mentions", (defined.node, depth)
    if key not in project.memo:
        project.memo[key] = False  # for functions that call each other
        holders = classes.lineage(defined) if classes.is_class(defined) else (defined,)
        # A class names far more than a function does, so the search goes no deeper from it.
        deeper = 0 if classes.is_class(defined) else depth - 1
        project.memo[key] = any(_search(name, project, deeper) for holder in holders for name in _names(holder))
    return bool(project.memo[key])


def _names(defined: Defined) -> Iterator[Value]:
    """Yield what the dotted names in a definition stand for."""
    node = defined.node
    given = {a.arg: Unknown(defined.spot) for a in parameters(node)} if isinstance(node, Function) else {}
    at = defined.at.enter(node, given).at(None)
    pending: list[ast.AST] = [*node.body, *node.decorator_list, *([node.args] if isinstance(node, Function) else [])]
    while pending:
        each = pending.pop()
        root = each
        while isinstance(root, ast.Attribute):
            root = root.value
        if isinstance(each, ast.Attribute) and each.attr == "pytestmark":
            yield Unknown(defined.spot, suspect=True)
        elif isinstance(root, ast.Name) and isinstance(each, ast.expr):
            origin = at.scope.origin(root.id)
            if origin is None or origin.kind == "import":  # a local variable's own statement is searched anyway
                yield at.peek(each)
        elif not isinstance(each, ast.arg):  # annotations do not run
            pending += ast.iter_child_nodes(each)
