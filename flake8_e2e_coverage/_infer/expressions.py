"""Folding expressions to values. Nothing is executed, and what is not certain is unknown."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from . import calls, classes, conditions, containers
from .values import Const, Defined, Either, Map, Marking, Member, Ref, Seq, Spot, Unknown, Value, either, unknown

if TYPE_CHECKING:
    from .evaluator import Project
    from .scope import At


def peek(node: ast.expr, at: At) -> Value:
    at.scope.project.spend(1)
    return _FOLDERS.get(type(node), _opaque)(node, Spot(at.scope.source, node), at)


def attribute(value: Value, name: str, spot: Spot, project: Project) -> Value:
    if isinstance(value, Ref):
        if value.parts == ("pytest", "mark") and not value.folder:
            return Marking(spot, name)
        return Ref(spot, (*value.parts, name), value.folder)
    if isinstance(value, Marking) and name in ("with_args", "mark"):
        return value
    if isinstance(value, Defined):
        return project.bring(classes.attribute(value, name, spot), spot)
    if isinstance(value, Member) and name in ("name", "value"):
        return project.bring(value.value, spot) if name == "value" else Const(spot, value.name)
    if isinstance(value, Either):
        return either(spot, [attribute(arm, name, spot, project) for arm in value.arms])
    return unknown(spot, value)


def _opaque(node: ast.expr, spot: Spot, at: At) -> Value:
    return unknown(spot, *(at.peek(child) for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)))


def _name(node: ast.Name, spot: Spot, at: At) -> Value:
    value = at.lookup(node.id, spot)
    if isinstance(value, Ref) and isinstance(value.spot.node, ast.stmt):
        return Ref(spot, value.parts, value.folder)
    # An unknown is reported where it is used, unless it is a helper's argument.
    if isinstance(value, Unknown) and not (at.scope.body and at.scope.caller and at.scope.given.get(node.id) is value):
        return value._replace(spot=spot)
    return value


def _display(node: ast.List | ast.Tuple | ast.Set, spot: Spot, at: At) -> Value:
    items, whole = containers.spread(node.elts, at)
    if isinstance(node, ast.Set):
        return containers.distinct(Seq(spot, "set", items, whole))
    return Seq(spot, "list" if isinstance(node, ast.List) else "tuple", items, whole)


def _dict(node: ast.Dict, spot: Spot, at: At) -> Value:
    parts = (
        containers.single(spot, at.peek(key), at.peek(value), at.project)
        if key
        else containers.mapping(at.peek(value), at.project)
        for key, value in zip(node.keys, node.values, strict=True)
    )
    return containers.merged(spot, parts, at.project)


def _comprehension(node: ast.ListComp | ast.SetComp | ast.GeneratorExp, spot: Spot, at: At) -> Value:
    rounds = [(inside.peek(node.elt), sure) for inside, sure in containers.iterations(node.generators, at)]
    items = tuple(item if sure else unknown(item.spot, item) for item, sure in rounds)
    result = Seq(spot, "list", items, all(sure for _, sure in rounds))
    return containers.distinct(result._replace(kind="set")) if isinstance(node, ast.SetComp) else result


def _dict_comprehension(node: ast.DictComp, spot: Spot, at: At) -> Value:
    parts = []
    for inside, sure in containers.iterations(node.generators, at):
        key, value = inside.peek(node.key), inside.peek(node.value) if node.value else Unknown(spot)
        parts.append(containers.single(spot, key if sure else unknown(spot, key), value, at.project))
    return containers.merged(spot, parts, at.project)


def _binary(node: ast.BinOp, spot: Spot, at: At) -> Value:
    # A long chain of one operator would overflow the stack if it were folded by recursion.
    nodes = []
    left: ast.expr = node
    while isinstance(left, ast.BinOp) and type(left.op) is type(node.op):
        nodes.append(left.right)
        left = left.left
    operands = [at.peek(each) for each in (left, *reversed(nodes))]
    if isinstance(node.op, ast.Add):
        return containers.added(spot, operands, at.project)
    if isinstance(node.op, ast.BitOr) and any(isinstance(at.project.force(each), Map) for each in operands):
        return containers.merged(spot, [containers.mapping(each, at.project) for each in operands], at.project)
    return unknown(spot, *operands)


def _unary(node: ast.UnaryOp, spot: Spot, at: At) -> Value:
    operand = at.fold(node.operand)
    if isinstance(node.op, ast.Not):
        return conditions.negated(spot, operand)
    if isinstance(node.op, ast.USub) and isinstance(operand, Const) and isinstance(operand.value, int | float):
        return Const(spot, -operand.value)
    return unknown(spot, operand)


def _format(node: ast.FormattedValue, spot: Spot, at: At) -> Value:
    value = at.fold(node.value)
    if node.format_spec or node.conversion not in (-1, ord("s")):
        return unknown(spot, value)
    return containers.printed(spot, value)


def _slice(node: ast.Slice, spot: Spot, at: At) -> Value:
    parts = [at.fold(part) if part else Const(spot, None) for part in (node.lower, node.upper, node.step)]
    bounds = [part.value for part in parts if isinstance(part, Const) and isinstance(part.value, int | None)]
    return Const(spot, containers.Bounds(*bounds)) if len(bounds) == 3 and bounds[2] != 0 else unknown(spot, *parts)


def _choice(node: ast.IfExp, spot: Spot, at: At) -> Value:
    arm = conditions.taken_arm(node, at)
    return at.peek(arm) if arm else either(spot, [at.peek(node.body), at.peek(node.orelse)])


def _lambda(node: ast.Lambda, spot: Spot, at: At) -> Value:
    inside = at.having({a.arg: Unknown(spot, pending=True) for a in ast.walk(node.args) if isinstance(a, ast.arg)})
    return Unknown(spot, (inside.peek(node.body),))


_FOLDERS: dict[type, Callable[[Any, Spot, At], Value]] = {
    ast.Constant: lambda node, spot, at: Const(spot, node.value),
    ast.Name: _name,
    ast.Attribute: lambda node, spot, at: attribute(at.peek(node.value), node.attr, spot, at.project),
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
    ast.JoinedStr: lambda node, spot, at: containers.joined(spot, "", [at.peek(v) for v in node.values], at.project),
    ast.FormattedValue: _format,
    ast.Subscript: lambda node, spot, at: containers.subscript(
        spot, at.fold(node.value), at.fold(node.slice), at.project
    ),
    ast.Slice: _slice,
    ast.NamedExpr: lambda node, spot, at: at.peek(node.value),
    ast.Lambda: _lambda,
}
