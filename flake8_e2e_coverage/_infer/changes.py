"""What a statement that changes a name's value in place makes of it."""

from __future__ import annotations

import ast
import operator
from typing import TYPE_CHECKING

from .._source.bindings import Event, last_name
from . import classes, containers
from .calls import as_dict
from .marks import operand
from .values import Applied, Defined, Either, Map, Ref, Seq, Unknown, Value, is_container, unknown

if TYPE_CHECKING:
    from .scope import Context

_ONLY_READ = ("debug", "info", "warning", "error", "dump", "dumps", "pprint")


def changed(name: str, value: Value, event: Event, context: Context, *, sure: bool) -> Value:
    context.evaluator.spend(1)
    node = event.node
    if event.kind in ("pass", "attribute") and not _is_about(name, value, node, context):
        return value
    if event.kind == "pass" and isinstance(node, ast.Call):
        return _passed(value, node, event, context)
    forced = context.evaluator.resolve_import(value)
    if isinstance(forced, Defined) and event.kind != "augment":
        return _with_attribute(forced, event, context, sure=sure)
    if event.kind == "attribute" or (event.kind != "augment" and isinstance(forced, Ref)):
        return value
    if event.kind == "touch" and not (is_container(forced) or isinstance(forced, Unknown)):
        return value
    followed = _follow(name, forced, event, context) if sure or name == "pytestmark" else None
    if followed and not sure:
        return _perhaps_longer(forced, followed) or unknown(forced.origin, followed)
    return followed or unknown(forced.origin, forced, *_operands(name, event, context))


def _is_about(name: str, value: Value, node: ast.AST, context: Context) -> bool:
    """Tell whether a statement handles this value, by this name or by another for the same function or class."""
    operands = (
        [*node.args, *(k.value for k in node.keywords)] if isinstance(node, ast.Call) else ast.iter_child_nodes(node)
    )
    names = [each for each in operands if isinstance(each, ast.Name)]
    if any(each.id == name for each in names):
        return True
    return isinstance(value, Defined) and any(
        getattr(context.infer(each), "node", None) is value.node for each in names
    )


def _perhaps_longer(marks: Value, longer: Value) -> Value | None:
    """Marks that a module may add to its ``pytestmark`` leave those that it surely has."""
    if isinstance(marks, Seq) and isinstance(longer, Seq) and all(map(operator.is_, marks.items, longer.items)):
        return marks._replace(items=(*marks.items, Either(longer.origin, longer.items[len(marks.items) :])))
    return None


def _follow(name: str, value: Value, event: Event, context: Context) -> Value | None:
    node, evaluator = event.node, context.evaluator
    origin = context.origin(event.step.statement)
    match event.kind, value, node:
        case "augment", Map(), ast.AugAssign(op=ast.BitOr(), value=other):
            return containers.merged(
                origin,
                [containers.mapping(each, evaluator) for each in (value, context.infer_lazily(other))],
                evaluator,
            )
        case "augment", _, ast.AugAssign(op=ast.Add(), value=other):
            return containers.added(origin, [value, operand(name, other, context)], evaluator)
        case "method", Seq(kind="list"), ast.Call(func=ast.Attribute(attr="append" | "extend" as method), args=[other]):
            addition = operand(name, other, context)
            return containers.added(
                origin, [value, Seq(origin, "list", (addition,)) if method == "append" else addition], evaluator
            )
        case "method", Map(), ast.Call(func=ast.Attribute(attr="update")) as call:
            return containers.merged(
                origin, [containers.mapping(value, evaluator), as_dict(call, origin, context)], evaluator
            )
        case "item", Map() | Seq(), ast.Subscript(slice=index):
            return _with_item(value, context.infer(index), _operands(name, event, context)[0], context)
    return None


def _with_item(container: Value, index: Value, item: Value, context: Context) -> Value | None:
    if isinstance(container, Map):
        addition = containers.single(index.origin, index, item, context.evaluator)
        return containers.merged(container.origin, [container, addition], context.evaluator)
    position = getattr(index, "value", None)
    if (
        isinstance(container, Seq)
        and container.whole
        and position in range(-len(container.items), len(container.items))
    ):
        items = list(container.items)
        items[int(position or 0)] = item
        return container._replace(items=tuple(items))
    return None


def _operands(name: str, event: Event, context: Context) -> list[Value]:
    """Fold what a change brings in."""
    if isinstance(event.node, ast.Call):
        nodes = [*event.node.args, *(keyword.value for keyword in event.node.keywords)]
    else:
        nodes = [node] if (node := getattr(event.step.statement, "value", None)) else []
    return [operand(name, node, context) for node in nodes]


def _passed(value: Value, call: ast.Call, event: Event, context: Context) -> Value:
    origin = context.origin(call)
    if isinstance(value, Defined):
        # The callee may be a mark, which changes the function that it is given.
        return value._replace(
            marks=(*value.marks, Applied(origin, Unknown(origin, callee=context.infer_lazily(call.func))))
        )
    if is_container(value) and isinstance(event.step.statement, ast.Expr) and last_name(call) not in _ONLY_READ:
        callee = context.infer_lazily(call.func)
        if not (isinstance(callee, Ref) and callee.parts[0] in ("builtins", "pytest")):
            return unknown(value.origin, value, callee=callee)
    return value


def _with_attribute(defined: Defined, event: Event, context: Context, *, sure: bool) -> Value:
    target = event.node.func if isinstance(event.node, ast.Call) else event.node
    while isinstance(target, ast.Attribute | ast.Subscript) and not isinstance(target.value, ast.Name):
        target = target.value
    if not isinstance(target, ast.Attribute):
        return defined
    operands = _operands(target.attr, event, context)
    if sure and event.kind == "attribute" and isinstance(event.step.statement, ast.Assign | ast.AnnAssign):
        value = operands[0]
    else:
        value = unknown(context.origin(target), *filter(None, [classes.own(defined, target.attr)]), *operands)
    return defined._replace(attributes={**defined.attributes, target.attr: value})
