"""Test code that a case names or uses, and that the tracer did not follow. It may run all the same.

A library may call a method, Python a special method, and anyone a function that was put in a table. So the tracer only
notes each function that the case names. At the end, those that it never followed are traced with unknown arguments, and
what they show is in doubt.
"""

from __future__ import annotations

import ast
import re
from typing import TYPE_CHECKING

from ..._infer import classes
from ..._infer.context import Context
from ..._infer.running import objects
from ..._infer.scope import Scope
from ..._infer.values import Bound, Defined, Either, Instance, Map, Ref, Seq, Unknown, Value, children, is_class
from ..._source.syntax import Function, parameters
from .trace import Trace

if TYPE_CHECKING:
    from .tracer import Tracer

# These bases call no method of their subclasses.
_IDLE_BASES = re.compile(r"(abc|builtins|enum|typing|unittest)\.")
# A call of an object is followed where it is made.
_SPECIAL = re.compile(r"__(?!call_)\w+__")
# pytest starts these itself, and a constructor has run by the time that there is an instance.
_STARTED_ELSEWHERE = re.compile(r"(?i)__(post_)?init__|(async)?set_?up|test")


def name_expression(node: ast.Name | ast.Attribute | ast.Lambda, context: Context, trace: Trace) -> None:
    if isinstance(node, ast.Name):
        scope = context.scope.home
        # A variable's value was named where the variable got it.
        if node.id in scope.given or any(each.kind == "assign" for each in scope.bindings.events.get(node.id, ())):
            return
    value = context.infer_lazily(node)
    if not isinstance(value, Ref) or context.evaluator.imports.modules_along(value)[-1].file:
        name(context.evaluator.imports.follow(value), trace)


def name(value: Value, trace: Trace) -> None:
    """Note the functions of test code that a value is or holds."""
    for each in _callables(value):
        function = each.function if isinstance(each, Bound) else each
        if _is_test_code(function) and isinstance(function, Defined) and function.node not in trace.named:
            if is_class(function):
                name_methods_of(function, None, trace)
            else:
                trace.named = {**trace.named, function.node: each}


def name_methods_of(cls: Defined, instance: Value | None, trace: Trace, *, is_handed_on: bool = False) -> None:
    """Python may call an object's special methods. A library that has the object, or is its base, may call any."""
    lineage = [each for each in classes.lineage(cls) if _is_test_code(each)] if is_class(cls) else []
    is_open = lineage and (is_handed_on or has_active_base(cls))
    for holder in lineage:
        for method in classes.body_scope(holder).bindings.definitions:
            if (is_open or _SPECIAL.fullmatch(method.name)) and not _STARTED_ELSEWHERE.match(method.name):
                member = classes.find_attribute(cls, method.name)
                if isinstance(member, Defined) and not is_class(member):
                    name(objects.bound_method(member, instance) if instance else member, trace)


def has_active_base(cls: Defined) -> bool:
    """Tell whether a class inherits code that is not followed, and that may use its methods and attributes."""
    built = classes.build_class(cls)
    is_foreign = built.unsure_bases or not all(map(_IDLE_BASES.match, built.foreign_bases))
    return bool(is_foreign) or not all(map(_is_test_code, built.ancestors))


def _is_test_code(function: Value) -> bool:
    return isinstance(function, Defined) and function.context.evaluator.semantics.follows(function)


def add_unfollowed(tracer: Tracer, context: Context, trace: Trace) -> None:
    """Apply the rule at the end of a case. What is traced here may name more."""
    tried: set[ast.AST] = set()
    while waiting := [node for node in trace.named if node not in trace.followed and node not in tried]:
        tried.add(waiting[0])
        _trace_blindly(tracer, trace.named[waiting[0]], context, trace)


def may_be_called(tracer: Tracer, value: Value, context: Context, trace: Trace) -> None:
    """Serve a value that is handed to code that is not followed, which may call it with any arguments."""
    for each in _callables(context.evaluator.imports.follow(value)):
        cls = each.cls if isinstance(each, Instance) else each
        if is_class(cls) and _is_test_code(cls):
            name_methods_of(cls, each if isinstance(each, Instance) else None, trace, is_handed_on=True)
            scanner = tracer.scanner(context)
            for attribute in {name for holder in classes.lineage(cls) for name in classes.own_names(holder)}:
                if (member := classes.find_attribute(cls, attribute)) and not isinstance(member, Defined):
                    scanner.setting([(attribute,)], member.origin, member)
            trace.add_perhaps(scanner.trace, cls.origin.source.path)
        if not isinstance(each, Instance):
            _trace_blindly(tracer, each, context, trace)


def may_be_method(tracer: Tracer, receiver: Value | None, method: str, context: Context, trace: Trace) -> None:
    """Serve a method that was not found. An object that cannot be read may be any instance that it comes from."""
    if isinstance(receiver, Instance) and receiver.cls and has_active_base(receiver.cls):
        may_be_called(tracer, receiver, context, trace)
        trace.add_perhaps(tracer.scanner(context).value(receiver), context.scope.source.path)
    for each in _callables(receiver) if isinstance(receiver, Unknown | Either) else ():
        cls = each.cls if isinstance(each, Instance) else each
        if is_class(cls) and (found := classes.find_attribute(cls, method)):
            _trace_blindly(tracer, found, context, trace)


def _trace_blindly(tracer: Tracer, value: Value, context: Context, trace: Trace) -> None:
    call = objects.unbound(value, (), Map(value.origin, {}), context.evaluator)
    function = classes.find_attribute(call.function, "__init__") if is_class(call.function) else call.function
    if not isinstance(function, Defined) or not isinstance(function.node, Function) or not _is_test_code(function):
        return
    if function.node in tracer.traced_blindly:  # it calls itself, and will be done by the time that this matters
        tracer.is_for_one_call = True
        return
    tracer.traced_blindly.add(function.node)
    try:
        scope = opened_blindly(function, context, call)
        own = tracer.function(scope, context).copy()
        # Its caller gets its result.
        own.add(tracer.scanner(scope.before(None)).value(objects.result_of(scope)))
        trace.add_perhaps(own, function.origin.source.path)
    finally:
        tracer.traced_blindly.discard(function.node)


def _callables(value: Value, depth: int = 3) -> list[Value]:
    """Return the functions, classes and instances that a value is, or may be picked from."""
    if isinstance(value, Defined | Bound | Instance):
        return [value]
    if isinstance(value, Unknown) and value.call:  # what it was given has been seen there
        return [value.callee] if is_class(value.callee) else []
    inside = children(value) if depth and isinstance(value, Seq | Map | Either | Unknown) else ()
    return [each for inner in inside for each in _callables(inner, depth - 1)]


def opened_blindly(function: Defined, caller: Context, call: Bound | None = None, *, pending: bool = False) -> Scope:
    """Open a call of which at most the arguments of a ``partial`` or a method are known."""
    assert isinstance(function.node, Function)
    names = [each.arg for each in parameters(function.node)]
    given: dict[str, Value] = {name: Unknown(function.origin, pending=pending) for name in names}
    if spread := function.node.args.kwarg:
        given[spread.arg] = call.keywords if call and call.keywords else Map(function.origin, {})
    if call and call.keywords:
        given |= zip([each.arg for each in function.node.args.args], call.positional, strict=False)
        given |= {name: call.keywords.entries[name].value for name in names if name in call.keywords.entries}
    return function.context.enter(function, given, caller)
