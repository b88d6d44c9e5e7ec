"""Calls of any of the project's functions, and instances of its classes. Marks need none of this.

An instance is a value like any other. Its constructor gets it as ``self``, and what that name holds at the end is the
result.
"""

from __future__ import annotations

import ast
import functools
import re
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..._source.syntax import Function, defaults, find_argument, last_name
from .. import classes, containers, helpers
from ..values import (
    Bound,
    Const,
    Defined,
    Entry,
    Instance,
    Map,
    Origin,
    Ref,
    Unknown,
    Value,
    children,
    either,
    is_class,
    unknown,
)
from . import strings

if TYPE_CHECKING:
    from ..context import Context
    from ..evaluator import Evaluator
    from ..scope import Scope

# What these do to an instance comes before or after all its other uses.
_BEFORE_OR_AFTER = re.compile(r"(?i)__(post_)?init__|__a?exit__|__del__|(async)?(set_?up|tear_?down)|test|close|stop")


def unbound(callee: Value, positional: Sequence[Value], keywords: Map, evaluator: Evaluator) -> Bound:
    """Return the function that a call ends up in, with all its arguments."""
    callee = evaluator.imports.follow(callee)
    if isinstance(callee, Instance):
        callee = attribute(callee, "__call__", callee.origin, evaluator) or callee
    if not isinstance(callee, Bound):
        return Bound(callee.origin, callee, tuple(positional), keywords)
    if callee.keywords:
        keywords = containers.merge(keywords.origin, [callee.keywords, keywords], evaluator)
    return unbound(callee.function, [*callee.positional, *positional], keywords, evaluator)


def open_call(callee: Value, positional: Sequence[Value], keywords: Map, caller: Context) -> Scope | None:
    """Open a call of one of the project's functions. Its decorators are taken to pass the arguments on."""
    _, function, positional, given = unbound(callee, positional, keywords, caller.evaluator)
    assert given is not None
    if not isinstance(function, Defined) or not isinstance(function.node, Function):
        return None
    if not caller.evaluator.semantics.follows(function):
        return None
    # What a call in a test shows, what it gives and what it changes are all read from one scope.
    named = [(name, identity(entry.value)) for name, entry in given.entries.items()]
    place = caller.step, given.origin, function.node, function.context
    key = *place, id(given.rest), given.holders, *named, *[identity(each) for each in positional]
    if key in caller.scope.opened_calls:
        return caller.scope.opened_calls[key]
    arguments = helpers.bind_arguments(function, positional, given, given.origin)
    if arguments is None:
        return None
    if helpers.is_too_deep(function.node, caller):
        caller.evaluator.depends_on_order = True
        return None
    for name, default in defaults(function.node).items():
        if arguments[name] is given.rest:
            arguments[name] = either(given.origin, [function.context.infer_lazily(default), arguments[name]])
    scope = function.context.enter(function, arguments, caller)
    if caller.scope.is_in_test:
        if caller.scope.is_temporary and not (positional or given.entries or given.rest):
            scope = first_equal_call(scope)
        caller.scope.opened_calls[key] = scope
    return scope


def first_equal_call(call: Scope) -> Scope:
    """Return the checked file's first call of a function with the very same arguments, which serves every case."""
    if call.evaluator.budget.was_exceeded:  # what was cut short in one case must not last
        return call
    key = call.body, call.parent, *[identity(each) for each in call.given.values()]
    return call.evaluator.top.opened_calls.setdefault(key, call)


def identity(value: Value) -> object:
    """Return a key for an argument that is kept alive. Those with nothing in them are made afresh for each who asks."""
    if isinstance(value, Instance) and not value.attributes:
        return value.origin, value.cls and (value.cls.node, value.cls.context)
    return value if isinstance(value, Ref) or (isinstance(value, Unknown) and not children(value)) else id(value)


def call(callee: Value, positional: Sequence[Value], keywords: Map, caller: Context) -> Value | None:
    """Return what a call gives, or None if it cannot be followed."""
    _, function, positional, given = unbound(callee, positional, keywords, caller.evaluator)
    assert given is not None
    if isinstance(function, Ref):
        return _call_library(function.dotted, positional, given, caller)
    if isinstance(function, Defined) and is_class(function):
        if classes.is_enum(function):
            return None
        instance = new_instance(function, positional, given)
        if first := constructor_call(instance, positional, given):
            instance = after_call(instance, *first, caller)
        return blurred(instance)
    scope = open_call(function, positional, given, caller)
    return result_of(scope) if scope else None


def result(function: Value, argument: Value, evaluator: Evaluator) -> Value:
    """Return what a function gives for one argument, within the budget."""
    origin, caller = function.origin, evaluator.top.before(None)
    called = evaluator.budget.run(lambda: call(function, [argument], Map(origin, {}), caller), None)
    return evaluator.resolved(called) if called else Unknown(origin)


def result_of(scope: Scope) -> Value:
    """A fixture or a context manager gives what it yields."""
    assert scope.owner is not None
    origin = scope.owner.origin
    yielded = [
        scope.before(step).infer(node) if node else Const(origin, None)
        for step, node in scope.bindings.yields
        if scope.may_run(step.block)
    ]
    if yielded:
        return either(origin, yielded) if scope.owner.node.decorator_list else unknown(origin, *yielded)
    results = helpers.results_of(scope, origin)
    return either(origin, results) if results else Const(origin, None)


def _call_library(dotted: str, positional: Sequence[Value], keywords: Map, caller: Context) -> Value | None:
    origin, evaluator = keywords.origin, caller.evaluator
    named = {str(name): entry.value for name, entry in keywords.entries.items()}
    match dotted.removeprefix("builtins."), [evaluator.imports.follow(each) for each in positional[:2]]:
        case "functools.partial", [function, *_]:
            return Bound(origin, function, tuple(positional[1:]), keywords)
        case "types.SimpleNamespace" | "argparse.Namespace", [] if not keywords.rest:
            return Instance(origin, None, named)
        case "dataclasses.replace" | "attrs.evolve", [Instance() as old] if not keywords.rest:
            return old._replace(attributes={**old.attributes, **named})
        case "dataclasses.asdict" | "attrs.asdict" | "vars", [Instance() as instance]:
            return as_dict(instance)
        case "json.dumps", [value]:
            return strings.as_json(value, origin, evaluator)
        case "shlex.split", [command]:
            return strings.as_words(command)
        case "pathlib.Path", [value] if len(positional) == 1:
            return strings.as_path(value)
        case "os.fspath", [value]:
            return containers.as_string(value.origin, value)
        case "textwrap.dedent", [Const(value=str(text)) as value]:
            return value._replace(value=textwrap.dedent(text))
        case "textwrap.dedent" | "shlex.quote", [value]:
            return value
        case "super", _:
            return _super(caller)
    return None


def as_dict(instance: Instance) -> Map:
    entries = instance.attributes.items()
    return Map(instance.origin, {name: Entry(Const(value.origin, name), value) for name, value in entries})


def _super(caller: Context) -> Value | None:
    """Return a namespace with the methods that come after those of the class around the call."""
    scope, step = next(each for each in caller.outward() if each.scope.owner or each.scope.parent is None)
    method = scope.home.owner
    instance = scope.find(next(iter(scope.home.given), ""), step)
    if method is None or not isinstance(instance, Instance) or instance.cls is None:
        return None
    holders = list(classes.lineage(instance.cls))
    nodes = [holder.node for holder in holders]
    later = holders[nodes.index(body) + 1 :] if (body := method.context.scope.body) in nodes else []
    found = {name: classes.own_attribute(each, name) for each in reversed(later) for name in classes.own_names(each)}
    return Instance(
        instance.origin, None, {name: bound_method(value, instance) for name, value in found.items() if value}
    )


def new_instance(cls: Defined, positional: Sequence[Value], keywords: Map) -> Instance:
    """Without an ``__init__``, the arguments go to the fields of a dataclass or the like."""
    if classes.find_attribute(cls, "__init__"):
        return Instance(keywords.origin, cls, {})
    fields: dict[str, Value] = {}
    for holder in reversed(classes.lineage(cls)):
        scope = classes.body_scope(holder)
        for step in scope.bindings.steps:
            match step.statement:
                case ast.AnnAssign(ast.Name(name), annotation, default) if "ClassVar" not in ast.dump(annotation):
                    value = _default(default, scope.before(step)) if default else Unknown(holder.origin)
                    fields[name] = either(value.origin, [value, keywords.rest]) if keywords.rest else value
    fields.update(zip(fields, positional, strict=False))
    fields.update({str(name): entry.value for name, entry in keywords.entries.items()})
    return Instance(keywords.origin, cls, fields)


def _default(node: ast.expr, context: Context) -> Value:
    if not isinstance(node, ast.Call) or last_name(node) not in ("field", "Field"):
        return context.infer_lazily(node)
    if factory := find_argument(node, "default_factory") or find_argument(node, "factory"):
        return context.infer(ast.copy_location(ast.Call(factory, [], []), node))
    return context.infer_lazily(find_argument(node, "default", 0) or node)


def constructor_call(
    instance: Instance, positional: Sequence[Value], keywords: Map
) -> tuple[Value, Sequence[Value], Map] | None:
    """Return the project's method that runs on a new instance, and its arguments."""
    assert instance.cls is not None
    if method := classes.find_attribute(instance.cls, "__init__"):
        return method, positional, keywords
    method = classes.find_attribute(instance.cls, "__post_init__")
    return method and (method, (), Map(keywords.origin, {}))


def after_call(
    instance: Instance, method: Value, positional: Sequence[Value], keywords: Map, caller: Context
) -> Instance:
    scope = open_call(method, [instance, *positional], keywords, caller)
    changed = scope and scope.find(next(iter(scope.given), ""), None)
    return changed if isinstance(changed, Instance) else instance


def blurred(instance: Instance) -> Instance:
    """What a method assigns may change at any time, so it is unknown from now on."""
    attributes = dict(instance.attributes)
    for holder in classes.lineage(instance.cls) if instance.cls else ():
        for name in _assigned_by_methods(holder.node):
            before = attributes.get(name) or classes.own_attribute(holder, name) or Unknown(holder.origin)
            attributes[name] = either(before.origin, [before, Unknown(before.origin)])
    return instance._replace(attributes=attributes)


@functools.lru_cache(maxsize=256)
def _assigned_by_methods(cls: ast.AST) -> set[str]:
    methods = [each for each in ast.iter_child_nodes(cls) if isinstance(each, Function)]
    nodes = [node for method in methods if not _BEFORE_OR_AFTER.match(method.name) for node in ast.walk(method)]
    stored = [node for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)]
    return {node.attr for node in stored if last_name(node.value) in ("self", "cls")}


def attribute(owner: Value, name: str, origin: Origin, evaluator: Evaluator) -> Value | None:
    if isinstance(owner, Defined) and is_class(owner):
        found = classes.find_attribute(owner, name)
        return Bound(origin, found, (owner,)) if found and has_decorator(found, "classmethod") else None
    if not isinstance(owner, Instance):
        return None
    if name in owner.attributes:
        return owner.attributes[name]
    if name == "__dict__":
        return as_dict(owner)
    found = owner.cls and classes.find_attribute(owner.cls, name)
    if not found:
        return Unknown(origin)
    if has_decorator(found, "property", "cached_property"):
        # The call belongs to the checked file, so a module that keeps its result cannot serve the next one.
        evaluator.depends_on_order |= evaluator.source not in (origin.source, owner.origin.source)
        return result(found, owner, evaluator)
    return bound_method(evaluator.imports.follow(found), owner)


def bound_method(member: Value, instance: Value) -> Value:
    if not isinstance(member, Defined) or is_class(member) or has_decorator(member, "staticmethod"):
        return member
    return Bound(member.origin, member, (instance,))  # for a class method, the instance does as well as its class


def has_decorator(value: Value, *names: str) -> bool:
    return isinstance(value, Defined) and any(last_name(node) in names for node in value.node.decorator_list)


def entered(manager: Value, context: Context) -> Value:
    """Return what ``with`` makes of a value. A generator's call already stands for what it yields."""
    for name in ("__enter__", "__aenter__") if isinstance(manager, Instance) else ():
        if isinstance(method := attribute(manager, name, manager.origin, context.evaluator), Bound):
            given = call(method, (), Map(manager.origin, {}), context)
            return given if given and not isinstance(given, Const) else manager
    return manager
