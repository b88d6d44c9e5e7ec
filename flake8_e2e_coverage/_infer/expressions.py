"""One function for each kind of expression."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from . import calls, classes, conditions, containers, loops
from .values import Const, Defined, Either, Map, MarkValue, Member, Origin, Ref, Seq, Unknown, Value, either, unknown

if TYPE_CHECKING:
    from .context import Context
    from .evaluator import Evaluator


def infer_lazily(node: ast.expr, context: Context) -> Value:
    scope = context.scope
    scope.evaluator.budget.spend(1)
    return scope.evaluator.semantics.infer(node, context)


def by_kind(node: ast.expr, context: Context) -> Value:
    return _BY_TYPE.get(type(node), _other)(node, Origin(context.scope.source, node), context)


def attribute(value: Value, name: str, origin: Origin, evaluator: Evaluator) -> Value:
    if isinstance(value, Ref):
        if value.parts == ("pytest", "mark") and not value.folder:
            return MarkValue(origin, name)
        holders = tuple((scope.module, f".{name}") for scope, _ in value.holders[-1:])
        return Ref(origin, (*value.parts, name), value.folder, holders)
    if isinstance(value, MarkValue) and name in ("with_args", "mark"):
        return value
    if found := evaluator.semantics.attribute(value, name, origin, evaluator):
        return found
    if isinstance(value, Defined):
        return evaluator.imports.relocate(classes.attribute(value, name, origin), origin)
    if isinstance(value, Member) and name == "value":
        return evaluator.imports.relocate(value.value, origin)
    if isinstance(value, Member) and name == "name":
        return Const(origin, value.name)
    if isinstance(value, Either):
        return either(origin, [attribute(arm, name, origin, evaluator) for arm in value.arms])
    possible = classes.behind_instance_attribute(value, name)
    if isinstance(value, Unknown) and value.callee is None:  # it may be one of several modules
        possible += [attribute(part, name, origin, evaluator) for part in value.parts if isinstance(part, Ref)]
    return unknown(origin, value, *possible)


def _other(node: ast.expr, origin: Origin, context: Context) -> Value:
    operands = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
    return unknown(origin, *map(context.infer_lazily, operands))


def _constant(node: ast.Constant, origin: Origin, context: Context) -> Value:
    return Const(origin, node.value)


def _name(node: ast.Name, origin: Origin, context: Context) -> Value:
    value = context.lookup(node.id, origin)
    if isinstance(value, Ref) and isinstance(value.origin.node, ast.stmt):  # straight from its import
        return Ref(origin, value.parts, value.folder, value.holders)
    if not isinstance(value, Unknown):
        return value
    # An unknown is reported where it is used, unless it is a helper's argument.
    scope = context.scope
    if scope.body and scope.caller and scope.given.get(node.id) is value:
        return value
    return Unknown(origin, *value[1:])


def _attribute(node: ast.Attribute, origin: Origin, context: Context) -> Value:
    return attribute(context.infer_lazily(node.value), node.attr, origin, context.evaluator)


def _subscript(node: ast.Subscript, origin: Origin, context: Context) -> Value:
    return containers.subscript(origin, context.infer(node.value), context.infer(node.slice), context.evaluator)


def _slice(node: ast.Slice, origin: Origin, context: Context) -> Value:
    parts = [context.infer(part or ast.Constant(None)) for part in (node.lower, node.upper, node.step)]
    bounds = [part.value for part in parts if isinstance(part, Const) and isinstance(part.value, int | None)]
    if len(bounds) < 3 or bounds[2] == 0:
        return unknown(origin, *parts)
    return Const(origin, containers.Bounds(*bounds))


def _list(node: ast.List, origin: Origin, context: Context) -> Value:
    return Seq(origin, "list", *containers.spread(node.elts, context))


def _tuple(node: ast.Tuple, origin: Origin, context: Context) -> Value:
    return Seq(origin, "tuple", *containers.spread(node.elts, context))


def _set(node: ast.Set, origin: Origin, context: Context) -> Value:
    return containers.as_set(Seq(origin, "set", *containers.spread(node.elts, context)))


def _dict(node: ast.Dict, origin: Origin, context: Context) -> Value:
    evaluator = context.evaluator
    parts = []
    for key, value in zip(node.keys, node.values, strict=True):
        if key is None:
            parts.append(containers.mapping(context.infer_lazily(value), evaluator))
        else:
            parts.append(containers.one_entry(origin, context.infer(key), context.infer_lazily(value), evaluator))
    return containers.merge(origin, parts, evaluator)


def _list_comprehension(node: ast.ListComp | ast.SetComp | ast.GeneratorExp, origin: Origin, context: Context) -> Seq:
    items = []
    complete = True
    for inside, is_sure in loops.iterations(node.generators, context):
        item = inside.infer_lazily(node.elt)
        if not is_sure:
            item = unknown(item.origin, item)
            complete = False
        items.append(item)
    return Seq(origin, "list", tuple(items), complete)


def _set_comprehension(node: ast.SetComp, origin: Origin, context: Context) -> Value:
    return containers.as_set(_list_comprehension(node, origin, context))


def _dict_comprehension(node: ast.DictComp, origin: Origin, context: Context) -> Value:
    if node.value is None:  # `{**each for each in dicts}`
        return unknown(origin, *(inside.infer(node.key) for inside, _ in loops.iterations(node.generators, context)))
    parts = []
    for inside, is_sure in loops.iterations(node.generators, context):
        key = inside.infer_lazily(node.key)
        if not is_sure:
            key = unknown(origin, key)
        parts.append(containers.one_entry(origin, key, inside.infer_lazily(node.value), context.evaluator))
    return containers.merge(origin, parts, context.evaluator)


def operands_of(node: ast.BinOp, context: Context) -> list[Value]:
    """Infer a whole chain of one operator. A long one would overflow the stack if it were inferred by recursion."""
    rights = []
    left: ast.expr = node
    while isinstance(left, ast.BinOp) and type(left.op) is type(node.op):
        rights.append(left.right)
        left = left.left
    return [context.infer_lazily(each) for each in (left, *reversed(rights))]


def _binary(node: ast.BinOp, origin: Origin, context: Context) -> Value:
    operands, evaluator = operands_of(node, context), context.evaluator
    if isinstance(node.op, ast.Add):
        return containers.add(origin, operands, evaluator)
    if isinstance(node.op, ast.BitOr) and any(isinstance(evaluator.imports.follow(each), Map) for each in operands):
        return containers.merge(origin, [containers.mapping(each, evaluator) for each in operands], evaluator)
    return unknown(origin, *operands)


def _unary(node: ast.UnaryOp, origin: Origin, context: Context) -> Value:
    operand = context.infer(node.operand)
    if isinstance(node.op, ast.Not):
        return conditions.negate(origin, operand)
    if isinstance(node.op, ast.USub) and isinstance(operand, Const) and isinstance(operand.value, int | float):
        return Const(origin, -operand.value)
    return unknown(origin, operand)


def _f_string(node: ast.JoinedStr, origin: Origin, context: Context) -> Value:
    return containers.join(origin, "", [context.infer_lazily(part) for part in node.values], context.evaluator)


def _placeholder(node: ast.FormattedValue, origin: Origin, context: Context) -> Value:
    value = context.infer(node.value)
    if node.format_spec or node.conversion not in (-1, ord("s")):
        return unknown(origin, value)
    return containers.as_string(origin, value)


def _choice(node: ast.IfExp, origin: Origin, context: Context) -> Value:
    if arm := conditions.taken_arm(node, context):
        return context.infer_lazily(arm)
    return either(origin, [context.infer_lazily(node.body), context.infer_lazily(node.orelse)])


def _inner_value(node: ast.NamedExpr | ast.Await, origin: Origin, context: Context) -> Value:
    return context.infer_lazily(node.value)


def _lambda(node: ast.Lambda, origin: Origin, context: Context) -> Value:
    return Defined(origin, origin.source.as_function(node), context)


_BY_TYPE: dict[type, Callable[[Any, Origin, Context], Value]] = {
    ast.Constant: _constant,
    ast.Name: _name,
    ast.Attribute: _attribute,
    ast.Subscript: _subscript,
    ast.Slice: _slice,
    ast.Call: calls.infer_call,
    ast.List: _list,
    ast.Tuple: _tuple,
    ast.Set: _set,
    ast.Dict: _dict,
    ast.ListComp: _list_comprehension,
    ast.GeneratorExp: _list_comprehension,
    ast.SetComp: _set_comprehension,
    ast.DictComp: _dict_comprehension,
    ast.BinOp: _binary,
    ast.UnaryOp: _unary,
    ast.BoolOp: conditions.infer_and_or,
    ast.Compare: conditions.infer_comparison,
    ast.IfExp: _choice,
    ast.JoinedStr: _f_string,
    ast.FormattedValue: _placeholder,
    ast.NamedExpr: _inner_value,
    ast.Await: _inner_value,
    ast.Lambda: _lambda,
}
