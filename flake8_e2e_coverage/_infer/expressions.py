"""Folding expressions to values. Nothing is executed, and what is not certain is unknown."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from . import calls, classes, conditions, containers
from .values import Const, Defined, Either, Map, MarkValue, Member, Origin, Ref, Seq, Unknown, Value, either, unknown

if TYPE_CHECKING:
    from .evaluator import Evaluator
    from .scope import Context


def infer_lazily(node: ast.expr, context: Context) -> Value:
    context.scope.evaluator.spend(1)
    return _FOLDERS.get(type(node), _opaque)(node, Origin(context.scope.source, node), context)


def attribute(value: Value, name: str, origin: Origin, evaluator: Evaluator) -> Value:
    if isinstance(value, Ref):
        if value.parts == ("pytest", "mark") and not value.folder:
            return MarkValue(origin, name)
        return Ref(origin, (*value.parts, name), value.folder)
    if isinstance(value, MarkValue) and name in ("with_args", "mark"):
        return value
    if isinstance(value, Defined):
        return evaluator.relocate(classes.attribute(value, name, origin), origin)
    if isinstance(value, Member) and name in ("name", "value"):
        return evaluator.relocate(value.value, origin) if name == "value" else Const(origin, value.name)
    if isinstance(value, Either):
        return either(origin, [attribute(arm, name, origin, evaluator) for arm in value.arms])
    return unknown(origin, value)


def _opaque(node: ast.expr, origin: Origin, context: Context) -> Value:
    return unknown(
        origin, *(context.infer_lazily(child) for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr))
    )


def _name(node: ast.Name, origin: Origin, context: Context) -> Value:
    value = context.lookup(node.id, origin)
    if isinstance(value, Ref) and isinstance(value.origin.node, ast.stmt):
        return Ref(origin, value.parts, value.folder)
    # An unknown is reported where it is used, unless it is a helper's argument.
    if isinstance(value, Unknown) and not (
        context.scope.body and context.scope.caller and context.scope.given.get(node.id) is value
    ):
        return value._replace(origin=origin)
    return value


def _display(node: ast.List | ast.Tuple | ast.Set, origin: Origin, context: Context) -> Value:
    items, whole = containers.spread(node.elts, context)
    if isinstance(node, ast.Set):
        return containers.distinct(Seq(origin, "set", items, whole))
    return Seq(origin, "list" if isinstance(node, ast.List) else "tuple", items, whole)


def _dict(node: ast.Dict, origin: Origin, context: Context) -> Value:
    parts = (
        containers.single(origin, context.infer_lazily(key), context.infer_lazily(value), context.evaluator)
        if key
        else containers.mapping(context.infer_lazily(value), context.evaluator)
        for key, value in zip(node.keys, node.values, strict=True)
    )
    return containers.merged(origin, parts, context.evaluator)


def _comprehension(node: ast.ListComp | ast.SetComp | ast.GeneratorExp, origin: Origin, context: Context) -> Value:
    rounds = [(inside.infer_lazily(node.elt), sure) for inside, sure in containers.iterations(node.generators, context)]
    items = tuple(item if sure else unknown(item.origin, item) for item, sure in rounds)
    result = Seq(origin, "list", items, all(sure for _, sure in rounds))
    return containers.distinct(result._replace(kind="set")) if isinstance(node, ast.SetComp) else result


def _dict_comprehension(node: ast.DictComp, origin: Origin, context: Context) -> Value:
    parts = []
    for inside, sure in containers.iterations(node.generators, context):
        key, value = inside.infer_lazily(node.key), inside.infer_lazily(node.value) if node.value else Unknown(origin)
        parts.append(containers.single(origin, key if sure else unknown(origin, key), value, context.evaluator))
    return containers.merged(origin, parts, context.evaluator)


def _binary(node: ast.BinOp, origin: Origin, context: Context) -> Value:
    # A long chain of one operator would overflow the stack if it were folded by recursion.
    nodes = []
    left: ast.expr = node
    while isinstance(left, ast.BinOp) and type(left.op) is type(node.op):
        nodes.append(left.right)
        left = left.left
    operands = [context.infer_lazily(each) for each in (left, *reversed(nodes))]
    if isinstance(node.op, ast.Add):
        return containers.added(origin, operands, context.evaluator)
    if isinstance(node.op, ast.BitOr) and any(
        isinstance(context.evaluator.resolve_import(each), Map) for each in operands
    ):
        return containers.merged(
            origin, [containers.mapping(each, context.evaluator) for each in operands], context.evaluator
        )
    return unknown(origin, *operands)


def _unary(node: ast.UnaryOp, origin: Origin, context: Context) -> Value:
    operand = context.infer(node.operand)
    if isinstance(node.op, ast.Not):
        return conditions.negated(origin, operand)
    if isinstance(node.op, ast.USub) and isinstance(operand, Const) and isinstance(operand.value, int | float):
        return Const(origin, -operand.value)
    return unknown(origin, operand)


def _format(node: ast.FormattedValue, origin: Origin, context: Context) -> Value:
    value = context.infer(node.value)
    if node.format_spec or node.conversion not in (-1, ord("s")):
        return unknown(origin, value)
    return containers.printed(origin, value)


def _slice(node: ast.Slice, origin: Origin, context: Context) -> Value:
    parts = [context.infer(part) if part else Const(origin, None) for part in (node.lower, node.upper, node.step)]
    bounds = [part.value for part in parts if isinstance(part, Const) and isinstance(part.value, int | None)]
    return Const(origin, containers.Bounds(*bounds)) if len(bounds) == 3 and bounds[2] != 0 else unknown(origin, *parts)


def _choice(node: ast.IfExp, origin: Origin, context: Context) -> Value:
    arm = conditions.taken_arm(node, context)
    return (
        context.infer_lazily(arm)
        if arm
        else either(origin, [context.infer_lazily(node.body), context.infer_lazily(node.orelse)])
    )


def _lambda(node: ast.Lambda, origin: Origin, context: Context) -> Value:
    inside = context.having(
        {a.arg: Unknown(origin, pending=True) for a in ast.walk(node.args) if isinstance(a, ast.arg)}
    )
    return Unknown(origin, (inside.infer_lazily(node.body),))


_FOLDERS: dict[type, Callable[[Any, Origin, Context], Value]] = {
    ast.Constant: lambda node, origin, context: Const(origin, node.value),
    ast.Name: _name,
    ast.Attribute: lambda node, origin, context: attribute(
        context.infer_lazily(node.value), node.attr, origin, context.evaluator
    ),
    ast.Call: calls.call,
    ast.List: _display,
    ast.Tuple: _display,
    ast.Set: _display,
    ast.Dict: _dict,
    ast.ListComp: _comprehension,
    ast.SetComp: _comprehension,
    ast.GeneratorExp: _comprehension,
    ast.DictComp: _dict_comprehension,
    ast.BinOp: _binary,
    ast.UnaryOp: _unary,
    ast.BoolOp: conditions.combined,
    ast.Compare: conditions.compared,
    ast.IfExp: _choice,
    ast.JoinedStr: lambda node, origin, context: containers.joined(
        origin, "", [context.infer_lazily(v) for v in node.values], context.evaluator
    ),
    ast.FormattedValue: _format,
    ast.Subscript: lambda node, origin, context: containers.subscript(
        origin, context.infer(node.value), context.infer(node.slice), context.evaluator
    ),
    ast.Slice: _slice,
    ast.NamedExpr: lambda node, origin, context: context.infer_lazily(node.value),
    ast.Lambda: _lambda,
}
