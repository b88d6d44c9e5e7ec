"""Noting the settings that one statement stores, or gives to its calls."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import TYPE_CHECKING, cast

from ..._infer import classes, conditions, containers, helpers, loops, marks
from ..._infer.context import Context
from ..._infer.evaluator import Evaluator
from ..._infer.running import edits, objects
from ..._infer.scope import Scope
from ..._infer.values import (
    Bound,
    Const,
    Defined,
    Either,
    Entry,
    Instance,
    Map,
    MarkValue,
    Ref,
    Seq,
    Unknown,
    Value,
    arms_of,
    children,
    is_class,
    text_of,
    truth_of,
    walk,
)
from ..._source.syntax import Function, last_name, parameters, root_name
from ..clues import Name, name_from
from .roles import role_of
from .settings import may_hold_anything
from .trace import Trace
from .variables import names_used

if TYPE_CHECKING:
    from .tracer import Tracer

_NOTHING_TO_TRACE = (ast.Name, ast.Constant, ast.Lambda, ast.expr_context)
_MESSAGE_KEYWORDS = ("reason", "msg", "match", "err_msg", "id", "marks")
_SETTERS = ("setenv", "putenv", "setdefault", "setattr", "setitem", "object")


class CallTracer:
    """It hands each call of the project's own functions back to the tracer."""

    def __init__(self, tracer: Tracer, evaluator: Evaluator) -> None:
        self._tracer = tracer
        self._evaluator = evaluator

    def simple_statement(self, statement: ast.stmt, context: Context, trace: Trace) -> None:
        match statement:
            case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
                targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
                self.expression(value, context, trace, holder=self._name_of(targets[0], context))
                if not all(isinstance(target, ast.Name) for target in targets):
                    for target, assigned in edits.assigned_values(statement, context):
                        self._store(target, assigned, context, trace)
            case ast.AugAssign(target, _, value):
                self.expression(value, context, trace)
                trace.adds = True
                if not _is_own(context.infer(target), target, context):
                    trace.add(self._tracer.scanner(context).value(context.infer(value)))
            case ast.Delete(targets):
                trace.stores.update({self._name_of(target, context): Trace() for target in targets})
            case ast.Assert(test):
                self.expression(test, context, trace)
            case ast.Expr(ast.Constant()):  # a docstring
                pass
            case ast.Expr(ast.Yield(value) | ast.YieldFrom(value)):
                self.expressions([value] if value else [], context, trace)
            case ast.Expr(value):
                self.expression(value, context, trace)
                result = context.infer(value)
                if not isinstance(result, Instance) or is_record(result):
                    trace.add(self._tracer.scanner(context, "holds").value(result, [self._name_of(value, context)]))
            case ast.FunctionDef() | ast.AsyncFunctionDef() if statement.decorator_list:
                if statement.name not in names_used(context.scope.home.body or statement):  # the decorator may call it
                    self._handed_over(Defined(context.origin(statement), statement, context), context, trace)

    def _store(self, target: ast.expr, value: Value, context: Context, trace: Trace) -> None:
        if isinstance(target, ast.Subscript | ast.Attribute):
            key = context.infer(target.slice) if isinstance(target, ast.Subscript) else Const(value.origin, target.attr)
            self._set(target.value, key._replace(origin=context.origin(target)), value, context, trace)

    def _set(self, holder: ast.expr | None, key: Value, value: Value, context: Context, trace: Trace) -> None:
        """Note an entry, an attribute or a variable of the environment."""
        held = holder and context.infer(holder)
        is_own = bool(holder and held and _is_own(held, holder, context))
        trace.adds |= not (holder and root_name(holder) == "self")
        if is_own and not isinstance(held, Instance):  # it counts where the dict ends up
            return
        scanner = self._tracer.scanner(context, "holds" if is_own else "arrives")
        path = self._name_of(holder, context) if holder else ()
        path = () if path[-1:] == ("environ",) else path
        if (text := text_of(key)) is None:
            trace.add(scanner.value(value))
            trace.add_perhaps(self._names_in(key, value, context), context.scope.source.path)
        else:
            trace.stores[path + name_from(text)] = scanner.setting([path + name_from(text)], key.origin, value)

    def _names_in(self, key: Value, value: Value, context: Context) -> Trace:
        """A name that cannot be read may be any string or key that it comes from."""
        scanner = self._tracer.scanner(context)
        inner = list(walk([key]))
        # A fingerprint leaves out the arguments of a call that was made further up.
        calls = [each.call for each in inner if isinstance(each, Unknown) and each.call]
        self._tracer.is_for_one_call |= any(call.context.scope.home is not context.scope.home for call in calls)
        keys = [entry.key for each in inner if isinstance(each, Map) for entry in each.entries.values()]
        for each in [*keys, *(child for part in inner for child in children(part))]:
            if text := text_of(each):
                scanner.setting([name_from(text)], each.origin, value)
        return scanner.trace

    def _name_of(self, node: ast.expr, context: Context) -> Name:
        """Return ``("config", "draft", "eager")`` for ``config["draft"].eager``."""
        match node:
            case ast.Name(name):
                return (name,)
            case ast.Attribute(holder, name):
                return (*self._name_of(holder, context), name)
            case ast.Subscript(holder, index) if key := text_of(context.infer(index)):
                return self._name_of(holder, context) + name_from(key)
        return ()

    def expressions(self, nodes: Iterable[ast.AST], context: Context, trace: Trace, *, reads: bool = True) -> None:
        for node in nodes:
            self.expression(node, context, trace, reads=reads)

    def expression(
        self, node: ast.AST, context: Context, trace: Trace, holder: Name = (), *, reads: bool = True
    ) -> None:
        """Trace the calls in it. ``holder`` names the keyword, entry or variable that gets its value."""
        if isinstance(node, _NOTHING_TO_TRACE):
            return
        file = context.scope.source.path
        match node:
            case ast.Call():
                self._call(node, context, trace, holder)
            case ast.Attribute(owner) | ast.Subscript(owner):
                self.expressions(ast.iter_child_nodes(node), context, trace, reads=reads)
                self._read(node, context.infer(owner), context, trace, reads=reads)
            case ast.Dict(keys, values):
                for key, value in zip(keys, values, strict=True):
                    text = key and text_of(context.infer(key))
                    self.expression(value, context, trace, holder + name_from(text) if text else holder)
            case ast.IfExp(test, body, orelse):
                self.expression(test, context, trace)
                taken = conditions.taken_arm(node, context)
                arms = {arm: Trace() for arm in ([taken] if taken else [body, orelse])}
                for arm, own in arms.items():
                    self.expression(arm, context, own, holder)
                trace.add_one_of(list(arms.values()), file)
            case ast.BoolOp(sign, [first, *others]):
                self.expression(first, context, trace, holder, reads=reads)
                truth = truth_of(context.infer(first))
                if others and truth is not isinstance(sign, ast.Or):
                    rest = others[0] if len(others) == 1 else ast.BoolOp(sign, others)
                    self.expression(rest, context, own := Trace(), holder, reads=reads)
                    trace.add_one_of([own] if truth is not None else [own, Trace()], file)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                self.expression(node.generators[0].iter, context, trace)
                elements = [each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr)]
                for inside, is_sure in loops.iterations(node.generators, context):
                    self.expressions(elements, inside, own := Trace())
                    trace.add_one_of([own] if is_sure else [own, Trace()], file)
            case _:
                self.expressions(ast.iter_child_nodes(node), context, trace, reads=reads)

    def _read(self, node: ast.expr, owner: Value, context: Context, trace: Trace, *, reads: bool) -> None:
        """To read one entry or attribute is to use that setting. A property runs code."""
        if isinstance(owner, Instance) and isinstance(node, ast.Attribute) and owner.cls:
            member = classes.find_attribute(owner.cls, node.attr)
            if member and objects.has_decorator(member, "property", "cached_property"):
                self._follow(member, Bound(member.origin, member, (owner,), Map(member.origin, {})), context, trace)
        name = self._name_of(node, context) if reads and isinstance(owner, Map | Instance) else ()
        if name and isinstance(value := context.infer(node), Const):
            trace.add(self._tracer.scanner(context, "holds").setting([name], value.origin, value, inside=False))

    def _call(self, node: ast.Call, context: Context, trace: Trace, holder: Name) -> None:
        callee, origin = context.infer(node.func), context.origin(node)
        if isinstance(callee, MarkValue) and callee.name == self._evaluator.watch.marker:
            return  # a label is no evidence for itself
        if isinstance(node.func, ast.Attribute):
            self.expression(node.func.value, context, trace)
        for argument in node.args:
            self.expression(argument, context, trace, holder if last_name(node) in ("dict", "dumps") else ())
        for keyword in node.keywords:
            self.expression(keyword.value, context, trace, (keyword.arg,) if keyword.arg else ())
        positional, complete = containers.spread(node.args, context)
        if len(positional) == len(node.args):
            names = [self._name_of(each, context) for each in node.args]
            positional = tuple(map(self._held_by, positional, names))
        keywords, _ = marks.infer_keywords(node, origin, context)
        entries = dict(keywords.entries)
        for keyword in node.keywords:
            name = self._name_of(keyword.value, context)
            if keyword.arg and keyword.arg in entries:
                key, value = entries[keyword.arg]
                entries[keyword.arg] = Entry(key, self._held_by(self._held_by(value, name), (keyword.arg,)))
            elif name:
                keywords = keywords._replace(holders=(*keywords.holders, name))
        keywords = keywords._replace(entries=entries)
        arms = [Trace() for _ in callee.arms] if isinstance(callee, Either) else [trace]
        for arm, own in zip(arms_of(callee), arms, strict=True):
            call = objects.unbound(arm, positional, keywords, self._evaluator)
            if not (complete and self._follow(call.function, call, context, own)):
                self._leave_project(node, call, context, own, holder)
        if isinstance(callee, Either):
            trace.add_one_of(arms, origin.source.path)

    def _held_by(self, value: Value, name: Name) -> Value:
        value = self._evaluator.imports.follow(value)
        if name and isinstance(value, Map) and name not in value.holders:
            return value._replace(holders=(*value.holders, name))
        return value

    def _follow(self, function: Value, call: Bound, context: Context, trace: Trace) -> bool:
        """Trace a call into the project, and tell whether it is one."""
        _, _, positional, keywords = call
        assert keywords is not None
        if not isinstance(function, Defined):
            return False
        own = Trace()
        if keywords.rest:
            # Its written entries are noted here. Below, the rest only stands for what is not given.
            own.add(self._spread(keywords._replace(entries={}), context, ()))
            keywords = keywords._replace(rest=Unknown(keywords.origin, pending=True))
        method: Value = function
        if is_class(function):
            instance = objects.new_instance(function, positional, keywords)
            first = objects.constructor_call(instance, positional, keywords)
            if first is None:
                trace.add(own)
                # A base class from elsewhere gets the arguments, unless they are just fields.
                return is_record(instance) or classes.is_enum(function)
            method, positional, keywords = first[0], (instance, *first[1]), first[2]
        scope = objects.open_call(method, positional, keywords, context)
        if scope is None:
            return False
        body = self._tracer.function(scope, context)
        if is_class(function) or own.common or own.doubts or own.open_arguments:
            own.add(body)
            own.arrive()
            body = own
        if is_class(function):
            trace.add_call(function.node, body)
        else:
            self._tracer.include(function.node, body, trace)
        return True

    def _spread(self, keywords: Map, context: Context, holder: Name) -> Trace:
        trace = self._tracer.scanner(context).value(keywords, [holder])
        if keywords.rest and may_hold_anything(keywords.rest):
            trace.open_arguments[context.scope.source.path] = keywords.origin
        return trace

    def _leave_project(self, node: ast.Call, call: Bound, context: Context, trace: Trace, holder: Name) -> None:
        """What is given to a call that cannot be followed ends up there."""
        _, callee, positional, keywords = call
        assert keywords is not None
        name, role = last_name(node), role_of(node, callee)
        receiver = node.func.value if isinstance(node.func, ast.Attribute) else None
        held = receiver and context.infer(receiver)
        if name == "getfixturevalue" and positional:
            self._tracer.is_for_one_call = True  # what a fixture gives differs from case to case
            trace.add(self._tracer.start_fixture(text_of(self._evaluator.imports.follow(positional[0]))))
            return
        if name in ("delenv", "pop") and positional and (key := text_of(positional[0])):
            path = self._name_of(receiver, context) if receiver and name == "pop" else ()
            trace.stores[(() if path[-1:] == ("environ",) else path) + name_from(key)] = Trace()
        if (
            name == "get"
            and isinstance(held, Map)
            and positional
            and (key := text_of(positional[0]) or "") in held.entries
        ):
            value = held.entries[key].value
            trace.add(
                self._tracer.scanner(context, "holds").setting(
                    [name_from(key or "")], value.origin, value, inside=False
                )
            )
        if name == "partial" or role in ("message", "ends"):
            return
        # A thread or a process calls its target with the arguments that stand beside it.
        target = keywords.entries.get("target")
        if target and self._start_target(target.value, keywords, context, trace):
            return
        for value in (*positional, *(entry.value for entry in keywords.entries.values()), callee):
            self._handed_over(value, context, trace)
        for method in self._possible_methods(held, name) if isinstance(held, Unknown | Either) else ():
            self._handed_over(method, context, trace)
        if role in ("value", "settings"):
            return
        if role == "adds" and name in _SETTERS and len(positional) in (2, 3):
            owner = node.args[0] if len(node.args) == 3 else receiver if name == "setdefault" else None
            self._set(owner, self._evaluator.imports.follow(positional[-2]), positional[-1], context, trace)
            return
        if role == "adds" and receiver and held and _is_own(held, receiver, context):
            trace.adds = True
            return
        holder = self._name_of(receiver, context) if role == "adds" and receiver else holder
        wanted = {key: entry for key, entry in keywords.entries.items() if key not in _MESSAGE_KEYWORDS}
        own = self._spread(keywords._replace(entries=wanted), context, holder)
        scanner = self._tracer.scanner(context)
        scanner.value(Seq(keywords.origin, "tuple", tuple(positional)), [holder if role == "adds" else ()])
        if isinstance(held, Unknown):
            scanner.value(held)
        own.add(scanner.trace)
        if role == "adds":
            own.adds = True
            trace.add(own)
        else:
            trace.add_call(callee.dotted if isinstance(callee, Ref) else name, own)

    def _start_target(self, target: Value, keywords: Map, context: Context, trace: Trace) -> bool:
        given = {name: self._evaluator.imports.follow(entry.value) for name, entry in keywords.entries.items()}
        positional = containers.sequence(given.get("args", Seq(keywords.origin, "tuple", ())), self._evaluator)
        named = containers.mapping(given.get("kwargs", Map(keywords.origin, {})), self._evaluator)
        call = objects.unbound(target, positional.items, named, self._evaluator)
        return positional.complete and self._follow(call.function, call, context, trace)

    def _possible_methods(self, receiver: Value, name: str) -> list[Value]:
        """An object that cannot be read may be any instance that it comes from."""
        holders = [each.cls if isinstance(each, Instance) else each for each in _callables(receiver)]
        found = [classes.find_attribute(each, name) for each in holders if isinstance(each, Defined) and is_class(each)]
        return [each for each in found if each]

    def _handed_over(self, value: Value, context: Context, trace: Trace) -> None:
        """A function that is given to another library may be called, with arguments that we do not see."""
        for inner in _callables(self._evaluator.imports.follow(value)):
            call = objects.unbound(inner, (), Map(inner.origin, {}), self._evaluator)
            function: Value | None = call.function
            if isinstance(function, Defined) and is_class(function):
                function = classes.find_attribute(function, "__init__")
            if isinstance(function, Defined) and not helpers.is_too_deep(cast(Function, function.node), context):
                scope = opened_blindly(function, context, call)
                trace.add_perhaps(self._tracer.function(scope, context), function.origin.source.path)


def _callables(value: Value, depth: int = 3) -> list[Value]:
    """Return the functions, classes and instances that a value is, or may be picked from."""
    if isinstance(value, Defined | Bound | Instance):
        return [value]
    if isinstance(value, Unknown) and value.call:  # what it was given has been seen there
        return [value.callee] if isinstance(value.callee, Defined) and is_class(value.callee) else []
    inside = children(value) if depth and isinstance(value, Seq | Map | Either | Unknown) else ()
    return [each for inner in inside if not isinstance(inner, Const) for each in _callables(inner, depth - 1)]


def _is_own(value: Value, node: ast.expr, context: Context) -> bool:
    """Tell whether a change to it is followed, so that it will be seen where the value ends up."""
    return isinstance(value, Map | Seq | Instance | Const) and context.scope.home.bindings.is_local(root_name(node))


def is_record(instance: Instance) -> bool:
    """Tell whether its attributes are just the fields of a dataclass or the like."""
    if instance.cls is None or classes.is_named_tuple(instance.cls):
        return True
    is_decorated = any(each.node.decorator_list for each in classes.lineage(instance.cls))
    return is_decorated and not classes.find_attribute(instance.cls, "__init__")


def opened_blindly(function: Defined, caller: Context, call: Bound | None = None, *, pending: bool = False) -> Scope:
    """Open a call of which at most the arguments of a ``partial`` or a method are known."""
    assert isinstance(function.node, Function)
    names = [each.arg for each in parameters(function.node)]
    given: dict[str, Value] = {name: Unknown(function.origin, pending=pending) for name in names}
    for spread in filter(None, [function.node.args.kwarg]):
        given[spread.arg] = call.keywords if call and call.keywords else Map(function.origin, {})
    if call and call.keywords:
        given |= zip([each.arg for each in function.node.args.args], call.positional, strict=False)
        given |= {name: call.keywords.entries[name].value for name in names if name in call.keywords.entries}
    return function.context.enter(function, given, caller)
