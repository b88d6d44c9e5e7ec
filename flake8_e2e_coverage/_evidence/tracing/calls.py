"""Noting the settings that one statement stores, or gives to its calls."""

from __future__ import annotations

import ast
import functools
from collections.abc import Iterable
from typing import TYPE_CHECKING

from ..._infer import classes, conditions, containers, expressions, loops, marks
from ..._infer.context import Context
from ..._infer.evaluator import Evaluator
from ..._infer.running import edits, objects
from ..._infer.values import (
    Bound,
    Const,
    Defined,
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
    is_missing,
    text_of,
    truth_of,
    walk,
)
from ..._source.syntax import last_name, root_name
from ..clues import Name, name_from
from . import patches, product, unevaluated
from .roles import is_patch, role_of
from .semantics import name_of
from .settings import may_hold_anything
from .trace import ENVIRONMENT, Trace
from .variables import is_generator

if TYPE_CHECKING:
    from .tracer import Tracer

# These go through all of a generator that they are given.
_CONSUMERS = ("dict", "extend", "frozenset", "join", "list", "max", "min", "set", "sorted", "sum", "tuple")
_MESSAGE_KEYWORDS = ("reason", "msg", "match", "err_msg", "id", "marks")
_SETTERS = ("setenv", "putenv", "setdefault", "setattr", "setitem", "object")


class CallTracer:
    """It hands each call of the project's own functions back to the tracer."""

    def __init__(self, tracer: Tracer, evaluator: Evaluator) -> None:
        self._tracer = tracer
        self._evaluator = evaluator
        # The expressions that are iterated over to their end. A generator anywhere else may never run.
        self.consumed: set[ast.AST] = set()

    def simple_statement(self, statement: ast.stmt, context: Context, trace: Trace) -> None:
        match statement:
            case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
                targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
                self.expression(value, context, trace, holder=name_of(targets[0], context))
                if not all(isinstance(target, ast.Name) for target in targets):
                    for target, assigned in edits.assigned_values(statement, context):
                        self._store(target, assigned, context, trace)
            case ast.AugAssign(target, _, value):
                self.expression(value, context, trace)
                trace.adds = True
                if not patches.is_own(context.infer(target), target, context):
                    trace.add(self._tracer.scanner(context).value(context.infer(value)))
            case ast.Delete(targets):
                names = [name for target in targets if (name := name_of(target, context))]
                trace.stores.update({_stored_as(name[:-1], name[-1:]): Trace() for name in names})
            case ast.Assert(test):
                self.expression(test, context, trace)
            case ast.Expr(ast.Constant()):  # a docstring
                pass
            case ast.Expr(ast.Yield() | ast.YieldFrom() as value):
                self.expression(value, context, trace)
            case ast.Expr(value):
                self.expression(value, context, trace)
                result = context.infer(value)
                if not isinstance(result, Instance) or is_record(result):
                    trace.add(self._tracer.scanner(context, "holds").value(result, [name_of(value, context)]))
            case ast.FunctionDef() | ast.AsyncFunctionDef() if statement.decorator_list:  # the decorator may call it
                unevaluated.name(Defined(context.origin(statement), statement, context), trace)

    def _store(self, target: ast.expr, value: Value, context: Context, trace: Trace) -> None:
        if isinstance(target, ast.Subscript | ast.Attribute):
            key = context.infer(target.slice) if isinstance(target, ast.Subscript) else Const(value.origin, target.attr)
            self._set(target.value, key._replace(origin=context.origin(target)), value, context, trace)

    def _set(self, holder: ast.expr | None, key: Value, value: Value, context: Context, trace: Trace) -> None:
        """Note an entry, an attribute or a variable of the environment."""
        held = holder and context.infer(holder)
        is_own = bool(holder and held and patches.is_own(held, holder, context))
        trace.adds |= not (holder and root_name(holder) == "self")
        text = text_of(key)
        if holder and isinstance(held, Map | Seq) and not is_own:
            trace.patched |= {last_name(holder)}
        elif held and text and isinstance(held, Ref | Defined):
            patches.note_replaced(expressions.attribute(held, text, key.origin, self._evaluator), text, context, trace)
        if is_own and not isinstance(held, Instance):  # it counts where the dict ends up
            if holder and text and context.scope.home.bindings.has_alias(root_name(holder)):  # by any of its names
                setting = self._tracer.scanner(context).setting([name_from(text)], key.origin, value)
                trace.add_perhaps(setting, context.scope.source.path)
            return
        scanner = self._tracer.scanner(context, "holds" if is_own else "arrives")
        path = name_of(holder, context) if holder else ("environ",)
        if text is None:
            trace.add(scanner.value(value))
            trace.add_perhaps(self._names_in(key, value, context), context.scope.source.path)
        else:
            name = (() if path[-1:] == ("environ",) else path) + name_from(text)
            trace.stores[_stored_as(path, name_from(text))] = scanner.setting([name], key.origin, value)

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

    def expressions(self, nodes: Iterable[ast.AST], context: Context, trace: Trace) -> None:
        for node in nodes:
            self.expression(node, context, trace)

    def expression(self, node: ast.AST, context: Context, trace: Trace, holder: Name = ()) -> None:
        """Trace the calls in it. ``holder`` names the keyword, entry or variable that gets its value."""
        if isinstance(node, ast.Constant | ast.expr_context):
            return
        file = context.scope.source.path
        match node:
            case ast.Call():
                self._call(node, context, trace, holder)
            case ast.Name() | ast.Lambda():
                unevaluated.name_expression(node, context, trace)
            case ast.Attribute(owner):
                self.expression(owner, context, trace)
                self._read(node, context.infer_lazily(owner), context, trace)
            case ast.Starred(value) | ast.YieldFrom(value):
                self.consumed.add(value)
                self.expression(value, context, trace)
            case ast.Dict(keys, values):
                for key, value in zip(keys, values, strict=True):
                    self.expressions([key] if key else [], context, trace)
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
                self.expression(first, context, trace, holder)
                truth = truth_of(context.infer(first))
                if others and truth is not isinstance(sign, ast.Or):
                    rest = others[0] if len(others) == 1 else ast.BoolOp(sign, others)
                    self.expression(rest, context, own := Trace(), holder)
                    trace.add_one_of([own] if truth is not None else [own, Trace()], file)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                self._comprehension(node, context, trace)
            case _:
                self.expressions(ast.iter_child_nodes(node), context, trace)

    def _comprehension(
        self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp, context: Context, trace: Trace
    ) -> None:
        """Each part runs for the passes of the loops and conditions before it."""
        generators, file, later = node.generators, context.scope.source.path, Trace()
        self.consumed.update(each.iter for each in generators)
        self.expression(generators[0].iter, context, trace)
        parts = [(generators[:depth], each.iter) for depth, each in enumerate(generators) if depth]
        for depth, each in enumerate(generators):
            for number, test in enumerate(each.ifs):
                up_to_test = ast.comprehension(each.target, each.iter, each.ifs[:number], each.is_async)
                parts.append(([*generators[:depth], up_to_test], test))
        parts += [(generators, each) for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr)]
        for before, part in parts:
            for inside, is_sure in loops.iterations(before, context) if _may_run_code(part) else ():
                self.expression(part, inside, own := Trace())
                later.add_one_of([own] if is_sure else [own, Trace()], file)
        is_run = not isinstance(node, ast.GeneratorExp) or node in self.consumed
        trace.add_one_of([later] if is_run else [later, Trace()], file)

    def _read(self, node: ast.Attribute, owner: Value, context: Context, trace: Trace) -> None:
        """A property runs code, and a method that is not called here may be called elsewhere."""
        if isinstance(owner, Instance) and owner.cls:
            member = classes.find_attribute(owner.cls, node.attr)
            if member and objects.has_decorator(member, "property", "cached_property"):
                self._follow(Bound(member.origin, member, (owner,), Map(member.origin, {})), context, trace)
                return
        if isinstance(owner, Instance | Ref | Defined):
            unevaluated.name_expression(node, context, trace)

    def _call(self, node: ast.Call, context: Context, trace: Trace, holder: Name) -> None:
        callee, origin = context.infer(node.func), context.origin(node)
        if isinstance(callee, MarkValue) and callee.name == self._evaluator.watch.marker:
            return  # a label is no evidence for itself
        if isinstance(node.func, ast.Attribute):
            self.expression(node.func.value, context, trace)
        elif not isinstance(node.func, ast.Name):  # as in `load(model)(prompt)`
            self.expression(node.func, context, trace)
        if last_name(node) in _CONSUMERS:
            self.consumed.update(node.args)
        for argument in node.args:
            self.expression(argument, context, trace, holder if last_name(node) in ("dict", "dumps") else ())
        for keyword in node.keywords:
            self.expression(keyword.value, context, trace, (keyword.arg,) if keyword.arg else ())
        positional, complete = containers.spread(node.args, context)
        if len(positional) == len(node.args):
            names = [name_of(each, context) for each in node.args]
            positional = tuple(map(self._held_by, positional, names))
        keywords, _ = marks.infer_keywords(node, origin, context)
        entries = dict(keywords.entries)
        for keyword in node.keywords:
            name = name_of(keyword.value, context)
            if keyword.arg and keyword.arg in entries:
                key, value = entries[keyword.arg]
                entries[keyword.arg] = Entry(key, self._held_by(self._held_by(value, name), (keyword.arg,)))
            elif name:
                keywords = keywords._replace(holders=(*keywords.holders, name))
        keywords = keywords._replace(entries=entries)
        arms = [Trace() for _ in arms_of(callee)]
        for arm, own in zip(arms_of(callee), arms, strict=True):
            call = objects.unbound(arm, positional, keywords, self._evaluator)
            function = call.function
            if is_missing(function) and len(arms) > 1:  # see TracingSemantics.work_out
                continue
            if not isinstance(function, Defined):
                self._hand_on(node, call, context, own, holder)
            elif not self._evaluator.semantics.follows(function):
                self._call_product(node, product.with_named_arguments(call) if complete else call, context, own, holder)
            elif not (complete and self._follow(call, context, own, is_consumed=node in self.consumed)):
                self._call_not_followed(node, call, context, own, holder)
        if progress := self._tracer.progress:
            progress.note_call(node, arms)
        trace.add_one_of(arms, origin.source.path)

    def _call_product(self, node: ast.Call, call: Bound, context: Context, trace: Trace, holder: Name) -> None:
        """The product is given the arguments as a library is. A literal in the function's own text is possible."""
        function = call.function
        assert isinstance(function, Defined)

        def literals() -> Trace:
            scanner = self._tracer.scanner(function.context)
            for literal in product.literals_in(function):
                scanner.value(literal)
            (possible := Trace()).add_possible(scanner.trace)
            return possible

        trace.add(self._evaluator.once((literals.__name__, function.node), literals))
        self._hand_on(node, call, context, trace, holder)
        unevaluated.name_methods_of(function, None, trace)

    def _call_not_followed(self, node: ast.Call, call: Bound, context: Context, trace: Trace, holder: Name) -> None:
        """Serve test code that is called in a way that cannot be followed, as in a recursion or with ``*unknown``."""
        function = call.function
        assert isinstance(function, Defined)
        if is_class(function) and not classes.find_attribute(function, "__init__"):  # a library's constructor runs
            self._hand_on(node, call, context, trace, holder)
        else:
            self._hand_on(node, call, context, own := Trace(), holder)
            trace.add_perhaps(own, context.scope.source.path)
            unevaluated.may_be_called(self._tracer, function, context, trace)

    def _held_by(self, value: Value, name: Name) -> Value:
        value = self._evaluator.imports.follow(value)
        if name and isinstance(value, Map) and name not in value.holders:
            return value._replace(holders=(*value.holders, name))
        return value

    def _follow(self, call: Bound, context: Context, trace: Trace, *, is_consumed: bool = False) -> bool:
        """Trace a call into test code, and tell whether that could be done."""
        _, function, positional, keywords = call
        assert keywords is not None
        if not isinstance(function, Defined) or not self._evaluator.semantics.follows(function):
            return False
        own = Trace()
        if keywords.rest:
            # Its written entries are noted here. Below, the rest only stands for what is not given.
            own.add(self._spread(keywords._replace(entries={}), context, ()))
            keywords = keywords._replace(rest=Unknown(keywords.origin, pending=True))
        method: Value = function
        if is_class(function):
            instance = objects.new_instance(function, positional, keywords)
            made = objects.call(function, positional, keywords, context)
            unevaluated.name_methods_of(function, made, trace)
            first = objects.constructor_call(instance, positional, keywords)
            if first is None:
                trace.add(own)
                # A base class from elsewhere gets the arguments, unless they are just fields.
                return is_record(instance) or classes.is_enum(function) or not (positional or keywords.entries)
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
        elif is_generator(function.node) and not function.node.decorator_list and not is_consumed:
            trace.add_perhaps(body, context.scope.source.path)
        else:
            self._tracer.include(function.node, body, trace)
            trace.has_idle_result = body.has_idle_result
        return True

    def _spread(self, keywords: Map, context: Context, holder: Name) -> Trace:
        trace = self._tracer.scanner(context).value(keywords, [holder])
        if keywords.rest and may_hold_anything(keywords.rest):
            trace.open_arguments[context.scope.source.path] = keywords.origin
        return trace

    def _hand_on(self, node: ast.Call, call: Bound, context: Context, trace: Trace, holder: Name) -> None:
        """What is given to a call that cannot be followed ends up there."""
        _, callee, positional, keywords = call
        assert keywords is not None
        name, role = last_name(node), role_of(node, callee)
        receiver = node.func.value if isinstance(node.func, ast.Attribute) else None
        held = context.infer(receiver) if receiver else None
        if name == "getfixturevalue" and positional:
            self._tracer.is_for_one_call = True  # what a fixture gives differs from case to case
            trace.add(self._tracer.start_fixture(text_of(self._evaluator.imports.follow(positional[0]))))
            return
        if name in ("delenv", "pop") and positional and (key := text_of(positional[0])):
            path = name_of(receiver, context) if receiver and name == "pop" else ("environ",)
            trace.stores[_stored_as(path, name_from(key))] = Trace()
        if is_patch(node) and positional:
            patches.note_patch(node, positional, context, trace)
        if name == "partial" or role in ("message", "ends"):
            return
        if role == "seeming message":
            scanner = self._tracer.scanner(context)
            scanner.value(Seq(keywords.origin, "tuple", (*positional, keywords)))
            trace.add_possible(scanner.trace)
            return
        # A thread or a process calls its target with the arguments that stand beside it.
        target = keywords.entries.get("target")
        if target and self._start_target(target.value, keywords, context, trace):
            return
        for value in (*positional, *(entry.value for entry in keywords.entries.values())):
            unevaluated.may_be_called(self._tracer, value, context, trace)
        if not isinstance(callee, Defined | Ref):
            unevaluated.may_be_called(self._tracer, callee, context, trace)
            unevaluated.may_be_method(self._tracer, held, name, context, trace)
        if role in ("value", "settings"):
            return
        if role == "adds" and name in _SETTERS and len(positional) in (2, 3):
            owner = node.args[0] if len(node.args) == 3 else receiver if name == "setdefault" else None
            self._set(owner, self._evaluator.imports.follow(positional[-2]), positional[-1], context, trace)
            return
        if role == "adds" and receiver and held and patches.is_own(held, receiver, context):
            trace.adds = True
            return
        holder = name_of(receiver, context) if role == "adds" and receiver else holder
        wanted = {key: entry for key, entry in keywords.entries.items() if key not in _MESSAGE_KEYWORDS}
        own = self._spread(keywords._replace(entries=wanted), context, holder)
        scanner = self._tracer.scanner(context)
        scanner.value(Seq(keywords.origin, "tuple", tuple(positional)), [holder if role == "adds" else ()])
        if isinstance(held, Unknown) and not (held.call and role_of(held.call.node, held.callee) == "call"):
            scanner.value(held)
        # As in `engine.set("cards", 2)`.
        names = [text for each in positional if (text := text_of(each)) and text.isidentifier()]
        if role == "call" and name not in ("delenv", "pop", "getoption") and (positional[1:] or keywords.entries):
            scanner.doubt_names_in(names, keywords.origin, context.scope.source.path)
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
        return positional.complete and self._follow(call, context, trace)


def _stored_as(holder: Name, name: Name) -> Name:
    return (ENVIRONMENT, *name) if holder[-1:] == ("environ",) else holder + name


@functools.lru_cache(maxsize=4096)
def _may_run_code(node: ast.expr) -> bool:
    return any(isinstance(each, ast.Call | ast.Attribute | ast.Lambda) for each in ast.walk(node))


def is_record(instance: Instance) -> bool:
    """Tell whether its attributes are just the fields of a dataclass or the like."""
    if instance.cls is None or classes.is_named_tuple(instance.cls):
        return True
    is_decorated = any(each.node.decorator_list for each in classes.lineage(instance.cls))
    return is_decorated and not classes.find_attribute(instance.cls, "__init__")
