"""What a value becomes when statements change it in place."""

from __future__ import annotations

import ast
import itertools
import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from .._source.bindings import Event
from .._source.file import is_build_file
from .._source.syntax import argument_nodes, last_name, own_expressions
from . import calls, classes, containers, decorators
from .values import (
    Defined,
    Either,
    Map,
    MarkValue,
    Ref,
    Seq,
    Unknown,
    Value,
    constant,
    is_definition,
    is_mutable,
    perhaps,
    unknown,
)

if TYPE_CHECKING:
    from .context import Context

# Calls that are known to leave their arguments alone, as loggers' methods do.
_READ_ONLY_CALLS = ("debug", "info", "warning", "error", "dump", "dumps", "pprint")


class Change(NamedTuple):
    event: Event
    context: Context
    # False where it stands under a condition or in a loop.
    is_sure: bool


def apply(name: str, value: Value, changes: Sequence[Change]) -> Value:
    for are_additions, run in itertools.groupby(changes, _is_sure_addition):
        group = list(run)
        evaluator = group[0].context.evaluator
        if are_additions and isinstance(start := evaluator.imports.follow(value), Seq) and start.kind == "list":
            # Joined in one go, a long table is not copied for each row.
            additions = [_addition(name, change.event.node, change.context) for change in group]
            event, context, _ = group[-1]
            value = containers.add(context.origin(event.step.statement), [start, *additions], evaluator)
            continue
        for change in group:
            evaluator.budget.spend(1)
            value = evaluator.semantics.changed(name, value, change)
    return value


def _is_sure_addition(change: Change) -> bool:
    return change.is_sure and change.event.kind in ("augment", "method") and _added_node(change.event.node) is not None


def _added_node(node: ast.AST) -> ast.expr | None:
    """Return what ``append``, ``extend`` or ``+=`` is given."""
    match node:
        case ast.AugAssign(op=ast.Add(), value=added):
            return added
        case ast.Call(func=ast.Attribute(attr="append" | "extend"), args=[added]):
            return added
    return None


def _addition(name: str, change: ast.AST, context: Context) -> Value:
    node = _added_node(change)
    assert node is not None
    added = decorators.infer_for_name(name, node, context)
    if isinstance(change, ast.Call) and last_name(change) == "append":
        return Seq(context.origin(change), "list", (added,))
    return added


def grown(name: str, value: Value, change: ast.AST, context: Context) -> Value | None:
    """Return a value after ``append``, ``extend``, ``update``, ``+=`` or ``|=``, or None for any other change."""
    evaluator, origin = context.evaluator, context.origin(change)
    is_list = isinstance(value, Seq) and value.kind == "list"
    if _added_node(change) and (is_list or isinstance(change, ast.AugAssign)):
        return containers.add(origin, [value, _addition(name, change, context)], evaluator)
    match value, change:
        case Map() as before, ast.AugAssign(op=ast.BitOr(), value=other):
            return containers.merge(origin, [before, containers.mapping(context.infer(other), evaluator)], evaluator)
        case Map() as before, ast.Call(func=ast.Attribute(attr="update")) as call:
            return containers.merge(origin, [before, calls.make_dict(call, origin, context)], evaluator)
    return None


def after_change(name: str, value: Value, change: Change) -> Value:
    """Follow what is certain to add to a list or a dict. Any other change that can reach the value makes it unknown."""
    event, context, is_sure = change
    if isinstance(value, Either) and is_definition(value):
        return value._replace(arms=tuple(after_change(name, arm, change) for arm in value.arms))
    if event.kind in ("pass", "attribute") and not _is_about(name, value, change):
        return value
    if event.kind == "pass" and isinstance(event.node, ast.Call):
        return _after_passing(name, value, event.node, change)
    resolved = context.evaluator.imports.follow(value)
    if event.kind != "augment":
        if isinstance(resolved, Defined):
            return _with_attribute(resolved, change)
        if event.kind == "attribute" or isinstance(resolved, Ref):
            return value
        if event.kind == "mutate" and not is_mutable(resolved) and not isinstance(resolved, Unknown):
            return value
    if is_sure and (followed := _follow(name, resolved, change)):
        return followed
    if name == "pytestmark" and (followed := _follow(name, resolved, change)):
        return _perhaps_longer(resolved, followed)
    return unknown(resolved.origin, resolved, *_operands(name, change))


def _is_about(name: str, value: Value, change: Change) -> bool:
    """Tell whether a statement handles this value, by this name or by another for the same function or class."""
    node = change.event.node
    operands = argument_nodes(node) if isinstance(node, ast.Call) else ast.iter_child_nodes(node)
    names = [operand for operand in operands if isinstance(operand, ast.Name)]
    if any(each.id == name for each in names):
        return True
    if not isinstance(value, Defined):
        return False
    return any(isinstance(other, Defined) and other.node is value.node for other in map(change.context.infer, names))


def _perhaps_longer(before: Value, after: Value) -> Value:
    """Marks that a module may add to its ``pytestmark`` leave those that it surely has."""
    if isinstance(before, Seq) and isinstance(after, Seq) and all(map(operator.is_, before.items, after.items)):
        added = after._replace(items=after.items[len(before.items) :])
        return before._replace(items=(*before.items, perhaps(after.origin, added)))
    return unknown(before.origin, after)


def _follow(name: str, value: Value, change: Change) -> Value | None:
    """Return the value after a change, or None for a change that is not followed."""
    event, context, _ = change
    if event.kind in ("augment", "method"):
        return grown(name, value, event.node, context)
    if event.kind == "item" and isinstance(value, Map | Seq) and isinstance(event.node, ast.Subscript):
        return with_item(value, context.infer(event.node.slice), _operands(name, change)[0], context)
    return None


def with_item(container: Value, index: Value, item: Value, context: Context) -> Value | None:
    if isinstance(container, Map):
        addition = containers.one_entry(index.origin, index, item, context.evaluator)
        return containers.merge(container.origin, [container, addition], context.evaluator)
    number = constant(index)
    if not isinstance(container, Seq) or not container.complete or not isinstance(number, int):
        return None
    items = list(container.items)
    if not -len(items) <= number < len(items):
        return None
    items[number] = item
    return container._replace(items=tuple(items))


def _operands(name: str, change: Change) -> list[Value]:
    """Infer what a change brings in."""
    event = change.event
    nodes = argument_nodes(event.node) if isinstance(event.node, ast.Call) else own_expressions(event.step.statement)
    return [decorators.infer_for_name(name, node, change.context) for node in nodes]


def _after_passing(name: str, value: Value, call: ast.Call, change: Change) -> Value:
    """Return what is left of a value that was given to a call."""
    context = change.context
    if isinstance(value, Defined):
        return value._replace(marks=(*value.marks, _possible_mark(name, call, change)))
    if not is_mutable(value) or not isinstance(change.event.step.statement, ast.Expr):
        return value
    if is_build_file(context.scope.source.path):  # one list of tags commonly serves many rules
        return value
    callee = context.infer_lazily(call.func)
    if last_name(call) in _READ_ONLY_CALLS or (isinstance(callee, Ref) and callee.parts[0] in ("builtins", "pytest")):
        return value
    return unknown(value.origin, value, *_other_arguments(name, call, context), callee=callee)


def _possible_mark(name: str, call: ast.Call, change: Change) -> Value:
    """A mark changes the function that it is called with, whatever becomes of the result."""
    context = change.context
    origin = context.origin(call)
    callee = context.infer_lazily(call.func)
    if change.is_sure and isinstance(callee, MarkValue) and len(call.args) == 1 and not call.keywords:
        return callee._replace(applied=context.origin(call.func))
    return Unknown(origin, _other_arguments(name, call, context), callee)


def _other_arguments(name: str, call: ast.Call, context: Context) -> tuple[Value, ...]:
    others = [node for node in argument_nodes(call) if not (isinstance(node, ast.Name) and node.id == name)]
    return tuple(map(context.infer_lazily, others))


def _with_attribute(defined: Defined, change: Change) -> Value:
    """Follow ``f.a = x``. After ``f.a.b = x`` or ``f.a.append(x)``, ``f.a`` is unknown."""
    event = change.event
    target = event.node.func if isinstance(event.node, ast.Call) else event.node
    while isinstance(target, ast.Attribute | ast.Subscript) and not isinstance(target.value, ast.Name):
        target = target.value
    if not isinstance(target, ast.Attribute):
        return defined
    operands = _operands(target.attr, change)
    if change.is_sure and event.kind == "attribute" and isinstance(event.step.statement, ast.Assign | ast.AnnAssign):
        value = operands[0]
    else:
        if before := classes.own_attribute(defined, target.attr):
            operands.append(before)
        value = unknown(change.context.origin(target), *operands)
    return defined._replace(attributes={**defined.attributes, target.attr: value})
