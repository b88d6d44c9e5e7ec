"""The changes in place that ``changes.py`` does not follow: nested, conditional, or by a function."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from ..._source.bindings import is_call_on_self
from ..._source.syntax import last_name
from .. import changes, containers, marks
from ..values import Const, Either, Instance, Map, Seq, Unknown, Value, constant, either, text_of, unknown
from . import objects

if TYPE_CHECKING:
    from ..changes import Change
    from ..context import Context

# Given the container or the instance that a statement acts on, it returns that after the statement.
_Edit = Callable[[Value], "Value | None"]


def apply(name: str, value: Value, change: Change) -> Value | None:
    """Return the value after a change, or None to leave that to the plain rules."""
    event, context, is_sure = change
    before = context.evaluator.imports.follow(value)
    if isinstance(before, Either) and event.kind != "augment":
        return either(before.origin, [apply(name, arm, change) or arm for arm in before.arms])
    after: Value | None
    if event.kind == "pass" and isinstance(event.node, ast.Call):
        after = _after_passing(name, before, event.node, context)
    elif isinstance(event.node, ast.AugAssign):
        after = _augmented(before, event.node, context)
    elif isinstance(before, Map | Seq | Instance):
        after = _edited(name, before, event.node, event.step.statement, context)
    else:
        # What is done to an object that cannot be read is seen where it is done.
        return before if isinstance(before, Unknown) else None
    if after is None:
        return before if isinstance(before, Instance) else None
    return after if is_sure else one_or_other(before, after)


def one_or_other(before: Value, after: Value) -> Value:
    """Keep what both have certain."""
    if before is after:
        return before
    if isinstance(before, Map) and isinstance(after, Map):
        return containers.one_of([before, after], after.origin)
    if isinstance(before, Instance) and isinstance(after, Instance):
        merged = containers.one_of([objects.as_dict(before), objects.as_dict(after)], after.origin)
        return after._replace(attributes={str(name): entry.value for name, entry in merged.entries.items()})
    if isinstance(before, Seq) and isinstance(after, Seq):
        shared = [*map(operator.is_, before.items, after.items), False].index(False)
        ends = Either(after.origin, tuple(each._replace(items=each.items[shared:]) for each in (before, after)))
        if shared or not before.items or not after.items:
            return before._replace(items=(*before.items[:shared], unknown(after.origin, ends)), complete=False)
    return either(after.origin, [before, after])


def _after_passing(name: str, value: Value, call: ast.Call, context: Context) -> Value:
    """Other libraries are taken to leave what they are given alone."""
    if not isinstance(value, Map | Seq | Instance):
        return value
    positional, complete = containers.spread(call.args, context)
    keywords, _ = marks.infer_keywords(call, context.origin(call), context)
    scope = objects.open_call(context.infer(call.func), positional, keywords, context) if complete else None
    if scope is None:
        return value
    held = context.lookup(name, value.origin)
    parameters = [each for each, given in scope.given.items() if given is held]
    if name == "self" and is_call_on_self(call):
        parameters = list(scope.given)[:1]
    for parameter in parameters:
        # After `options = dict(options)`, it is a copy that is changed.
        events = scope.bindings.events.get(parameter, ())
        copied = next((each for each in events if each.binds and not isinstance(each.node, ast.BoolOp)), None)
        if events and isinstance(after := scope.find(parameter, copied and copied.step), type(value)):
            return after
        if events:
            return unknown(value.origin, value)
    return value


def _augmented(before: Value, statement: ast.AugAssign, context: Context) -> Value:
    is_number = isinstance(constant(before), int | float)
    after = None if is_number else changes.grown("", before, statement, context)
    return after or unknown(context.origin(statement), before, context.infer(statement.value))


def _edited(name: str, value: Value, node: ast.AST, statement: ast.stmt, context: Context) -> Value | None:
    """``node`` is the target of an assignment or a ``del``, or the call of a method."""
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        return _at(node.func.value, name, value, lambda holder: _after_method(holder, node, context), context)
    if not isinstance(node, ast.Subscript | ast.Attribute):
        return None
    key = _key(node, context)
    if isinstance(statement, ast.Delete):
        return _at(node.value, name, value, lambda holder: _without(holder, key), context)
    if isinstance(statement, ast.AugAssign):
        return _at(node, name, value, lambda old: _augmented(old, statement, context), context)
    item = dict(assigned_values(statement, context)).get(node) or Unknown(context.origin(node))
    return _at(node.value, name, value, lambda holder: _with(holder, key, item, context), context)


def assigned_values(statement: ast.stmt, context: Context) -> Iterator[tuple[ast.expr, Value]]:
    """Yield each target of an assignment with what it gets."""
    if not isinstance(statement, ast.Assign | ast.AnnAssign) or statement.value is None:
        return
    targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
    for target in targets:
        value = context.infer_lazily(statement.value)
        if isinstance(target, ast.Tuple | ast.List):
            yield from zip(target.elts, containers.unpack(value, len(target.elts), context.evaluator), strict=True)
        else:
            yield target, value


def _key(node: ast.Subscript | ast.Attribute, context: Context) -> Value:
    return context.infer(node.slice) if isinstance(node, ast.Subscript) else Const(context.origin(node), node.attr)


def _at(place: ast.expr, name: str, whole: Value, edit: _Edit, context: Context) -> Value | None:
    """Apply an edit to the part of a variable that an expression such as ``name["draft"].options`` leads to."""
    if isinstance(place, ast.Name):
        return edit(whole) if place.id == name else None
    if isinstance(place, ast.Subscript | ast.Attribute):
        outer, key = place.value, _key(place, context)
    elif isinstance(place, ast.Call) and isinstance(place.func, ast.Attribute) and last_name(place) == "setdefault":
        outer, key = place.func.value, context.infer(place.args[0] if place.args else place)
    else:
        return None
    part = context.infer(place)
    changed = edit(part) or (part if isinstance(part, Unknown) else unknown(part.origin, part))
    return _at(outer, name, whole, lambda holder: _with(holder, key, changed, context), context)


def _with(holder: Value, key: Value, item: Value, context: Context) -> Value | None:
    if isinstance(holder, Instance) and (name := text_of(key)):
        return holder._replace(attributes={**holder.attributes, name: item})
    return changes.with_item(holder, key, item, context)


def _without(holder: Value, key: Value) -> Value | None:
    if not isinstance(holder, Map) or not isinstance(key, Const):
        return None
    return holder._replace(entries={name: entry for name, entry in holder.entries.items() if name != key.value})


def _after_method(holder: Value, call: ast.Call, context: Context) -> Value | None:
    if after := changes.grown("", holder, call, context):
        return after
    origin = context.origin(call)
    arguments: Sequence[Value] = [context.infer(each) for each in call.args]
    match last_name(call), holder, arguments:
        case "pop", Map(), [key, *_]:
            return _without(holder, key)
        case "clear", Map(), []:
            return Map(origin, {})
        case "setdefault", Map(entries=entries, rest=rest), [Const() as key, item]:
            added = item if rest is None else either(origin, [item, rest])
            return holder if key.value in entries else _with(holder, key, added, context)
        case "insert", Seq(items=items, complete=True) as before, [Const(value=int(index)), item]:
            return before._replace(items=(*items[:index], item, *items[index:]))
        case "remove", Seq(items=items, complete=True) as before, [Const(value=gone)] if gone in map(constant, items):
            index = [constant(each) for each in items].index(gone)
            return before._replace(items=items[:index] + items[index + 1 :])
    return None
