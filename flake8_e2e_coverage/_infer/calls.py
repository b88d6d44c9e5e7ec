"""Calls: telling apart pytest's, Python's own and the project's helpers."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from .._source.bindings import FOLLOWED_METHODS
from .._source.imports import loads_modules
from .._source.syntax import argument_nodes, find_argument, last_name
from .._source.words import searchable
from . import containers, expressions, helpers, marks, standard
from .values import (
    Condition,
    Const,
    Defined,
    Either,
    MarkValue,
    Origin,
    Param,
    Ref,
    Seq,
    Value,
    either,
    perhaps,
    unknown,
)

if TYPE_CHECKING:
    from .context import Context


def infer_call(node: ast.Call, origin: Origin, context: Context) -> Value:
    evaluator, name = context.evaluator, last_name(node)
    if name in ("add_marker", "applymarker") and (marker := find_argument(node, "marker", 0)):
        return Param(origin, tuple(marks.applied(marker, context)))
    if not isinstance(node.func, ast.Attribute):
        callee = context.infer_lazily(node.func)
    elif name in FOLLOWED_METHODS and _is_whole_statement(node, context):
        # Its effect is for changes.py. Looking the list up here would build a long table once for each row.
        return unknown(origin, *map(context.infer_lazily, argument_nodes(node)))
    else:
        receiver = context.infer_lazily(node.func.value)
        if name in standard.METHODS and (result := standard.call_method(receiver, node, origin, context)):
            return result
        callee = expressions.attribute(receiver, name, context.origin(node.func), evaluator)
    result = _call(callee, node, origin, context)
    if isinstance(result, MarkValue) and result.name in evaluator.watch.with_arguments:
        evaluator.mark_calls.add(node)
    return result


def _is_whole_statement(node: ast.Call, context: Context) -> bool:
    if context.step is None or not isinstance(context.step.statement, ast.Expr):
        return False
    return context.step.statement.value is node and isinstance(getattr(node.func, "value", None), ast.Name)


def _call(callee: Value, node: ast.Call, origin: Origin, context: Context) -> Value:
    if pairs := context.evaluator.probed_values(callee):
        return Condition(origin, needs=pairs, maybe_needs=pairs)
    callee = context.evaluator.resolve_import(callee)
    if isinstance(callee, MarkValue):
        return marks.call(callee, node, origin, context)
    if isinstance(callee, Either):
        return either(origin, [_call(arm, node, origin, context) for arm in callee.arms])
    if isinstance(callee, Ref) and (result := _call_on_syntax(callee.dotted, node, origin, context)):
        return result
    positional, complete = containers.spread(node.args, context)
    if "compose" in (last_name(node), _own_name(callee)):
        return Seq(origin, "tuple", positional, complete)
    keywords, _ = marks.infer_keywords(node, origin, context)
    result = None
    if complete and isinstance(callee, Defined):
        result = helpers.call(callee, positional, keywords, origin, context)
    elif complete and isinstance(callee, Ref) and not node.keywords:
        result = standard.call_function(callee.dotted, positional, origin, context.evaluator)
    if result:
        return result
    if node.keywords:
        positional = (*positional, keywords)
    return unknown(origin, *positional, callee=callee)


def _own_name(callee: Value) -> str:
    if isinstance(callee, Ref):
        return callee.dotted.rpartition(".")[2]
    if isinstance(callee, Defined):
        return callee.node.name
    return ""


def _call_on_syntax(dotted: str, node: ast.Call, origin: Origin, context: Context) -> Value | None:
    """Infer the calls that need to know how their arguments are written."""
    if dotted == "pytest.param":
        return marks.make_param(node, origin, context)
    if dotted == "builtins.dict":
        return standard.make_dict(node, origin, context)
    if dotted == "pytest.importorskip":
        return _loaded_module(find_argument(node, "modname", 0), origin, context)
    if dotted == "importlib.import_module":
        return _loaded_module(find_argument(node, "name", 0), origin, context)
    if dotted == "functools.partial" and node.args and isinstance(mark := context.infer(node.args[0]), MarkValue):
        # Its values are checked, but it is no mark until it is called, so what it claims is unsure.
        rest = ast.copy_location(ast.Call(node.args[0], node.args[1:], node.keywords), node)
        return perhaps(origin, marks.call(mark, rest, origin, context))
    return None


def _loaded_module(argument: ast.expr | None, origin: Origin, context: Context) -> Ref | None:
    """Return the module that a call imports, if a file that loads modules spells out its name.

    Those are the imports that ``possible_imports`` can see too.
    """
    if argument is None:
        return None
    name = context.infer(argument)
    if not isinstance(name, Const) or not isinstance(name.value, str):
        return None
    parts = tuple(name.value.split("."))
    source, node = name.origin
    if (
        all(map(str.isidentifier, parts))
        and source.opening(node, name.value)
        and loads_modules(searchable(source.text))
    ):
        return Ref(origin, parts, importer=source)
    return None
