"""Changes that the order of statements does not show: in functions, inside expressions, and by calls.

Nobody knows when, or how often, such code runs. So a value that it can reach is unreadable.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from .._source.bindings import Event
from .._source.file import Reached
from .._source.syntax import Function, dotted_parts
from .mentions import NameResolver
from .values import Const, Defined, MarkValue, Member, Origin, Ref, Value, is_class, is_mutable, unknown

if TYPE_CHECKING:
    from .context import Context
    from .scope import Scope

_CHANGING_FUNCTIONS = ("shuffle", "insort", "heappush", "heappop", "heapify", "setitem", "delitem")


def of_variable(scope: Scope, name: str, value: Value) -> Value:
    if isinstance(value, Ref):
        return value._replace(holders=(*value.holders, (scope, name)))
    if isinstance(value, Defined) or scope.body is None or isinstance(scope.body, ast.For):
        return value
    in_place = is_mutable(value)
    if scope.changed_by.get((name, in_place)) == []:
        return value
    changes = scope.source.changes(scope.body, name, in_place=in_place)
    unseen = (each for each in changes if not scope.follows(name, each.event.node))
    return _unless_changed(value, scope, name, unseen)


def of_class_attribute(cls: Defined, name: str, value: Value, user: Origin) -> Value:
    """The class's own file may change it, and so may the one that reads it."""
    evaluator = cls.context.evaluator
    is_checked = user.source is evaluator.source
    reader = evaluator.top if is_checked else evaluator.imports.module_scope(user.source.path)
    for module in cls.context.scope.module, reader or cls.context.scope.module:
        for key in f".{name}", f"{cls.node.name}.*":
            # `C.x = 1` at the top of a file is followed in order.
            changes = module.source.changes(module.source.tree, key)
            unseen = (each for each in changes if each.way or not _sets_attribute_of_name(each.event))
            value = _unless_changed(value, module, key, unseen)
    return value


def _sets_attribute_of_name(event: Event) -> bool:
    return isinstance(event.node, ast.Attribute) and isinstance(event.node.value, ast.Name)


def through_import(ref: Ref, value: Value) -> Value:
    """Return what is left of a value, after all that the files that import it do to it."""
    if not is_mutable(value) and not isinstance(value, Const | Member | MarkValue):
        return value
    for scope, name in ref.holders:
        if name.startswith("."):
            value = _unless_changed(value, scope, name, scope.source.changes(scope.source.tree, name))
        else:
            value = of_variable(scope, name, value)
    return value


def _unless_changed(value: Value, scope: Scope, name: str, changes: Iterable[Reached]) -> Value:
    in_place = is_mutable(value)
    if (name, in_place) not in scope.changed_by:
        seen: set[object] = set()
        effective = [each for each in changes if _has_effect(each, scope, seen, in_place=in_place)]
        scope.changed_by[name, in_place] = list(dict.fromkeys(scope.statement_around(each) for each in effective))
    statements = scope.changed_by[name, in_place]
    return unknown(value.origin, value, *statements) if statements else value


def _has_effect(change: Reached, scope: Scope, seen: set[object], *, in_place: bool) -> bool:
    event = change.event
    if event.kind in ("opaque", "attribute"):
        return True
    if not in_place or event.kind != "pass":
        return in_place
    context = scope.before(None)
    for node in change.way:
        context = context.enter(Defined(context.origin(node), node, context), {}).before(None)
    assert isinstance(event.node, ast.Call) and event.argument
    called = dotted_parts(event.node.func)
    if called[-1:] and called[-1] in _CHANGING_FUNCTIONS:
        return True
    for function in _functions_named(called, context):
        for parameter in _parameters_for(event.argument, event.node, function):
            if (function.node, parameter) not in seen:
                seen.add((function.node, parameter))
                if _changes_parameter(function, parameter, seen):
                    return True
    return False


def _functions_named(called: tuple[str, ...], context: Context) -> Iterator[Defined]:
    """Only names are looked up here. To infer the callee could need the very value that is in question."""
    resolver = NameResolver(context.evaluator)
    for meaning in list(resolver.resolve(called, context)) if called else ():
        if isinstance(meaning, Defined):
            found = resolver.members(meaning, ("__init__",)) if is_class(meaning) else [meaning]
            yield from (each for each in found if isinstance(each, Defined) and not is_class(each))


def _parameters_for(argument: ast.expr, call: ast.Call, function: Defined) -> list[str]:
    assert isinstance(function.node, Function)
    if argument not in call.args:
        return [keyword.arg for keyword in call.keywords if keyword.value is argument and keyword.arg]
    names = [each.arg for each in (*function.node.args.posonlyargs, *function.node.args.args)]
    index = call.args.index(argument) + (names[:1] in (["self"], ["cls"]))
    return names[index : index + 1]


def _changes_parameter(function: Defined, name: str, seen: set[object]) -> bool:
    scope = function.context.enter(function, {})
    # After `rows = list(rows)` it is a copy that is changed.
    rebound = [event.step.number for event in scope.bindings.events.get(name, ()) if _makes_copy(event)]
    return any(
        _has_effect(change, scope, seen, in_place=True)
        for change in scope.source.changes(function.node, name)
        if not rebound or (not change.way and change.event.step.number <= rebound[0])
    )


def _makes_copy(event: Event) -> bool:
    """``rows = rows or []`` keeps the object."""
    return event.kind == "assign" and not event.step.block and not isinstance(event.node, ast.BoolOp | ast.IfExp)
