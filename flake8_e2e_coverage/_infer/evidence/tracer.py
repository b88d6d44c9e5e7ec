"""Going through the statements that a case reaches, and noting the settings as calls are made."""

from __future__ import annotations

import ast
import functools
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Literal, TypeVar, cast

from ..._source.syntax import Function, last_name, parameters, root_name
from ..._taxonomy.clues import EvidenceRules, Name, name_from
from ..._taxonomy.formulas import any_true
from .. import classes, conditions, containers, edits, expressions, helpers, loops, marks, objects
from ..context import Context
from ..evaluator import Evaluator
from ..scope import Scope
from ..values import (
    Bound,
    Const,
    Defined,
    Either,
    Entry,
    Instance,
    Map,
    MarkValue,
    Origin,
    Ref,
    Seq,
    Unknown,
    Value,
    arms_of,
    children,
    constant,
    is_class,
    is_mutable,
    text_of,
    truth_of,
    walk,
)
from .roles import role_of
from .settings import Scanned, Scanner, may_hold_anything
from .sharing import Fingerprint, Traced
from .trace import Hit, Stage, Trace
from .variables import names_used, names_worked_with, runs_of

T = TypeVar("T")
# What happens on each way through some statements. A way on which the case fails or is skipped counts for nothing.
_End = Literal["goes on", "continues", "breaks", "returns"]
_Ways = dict[_End, Trace]
_NOTHING_TO_TRACE = (ast.Name, ast.Constant, ast.Lambda, ast.expr_context)
_MESSAGE_KEYWORDS = ("reason", "msg", "match", "err_msg", "id", "marks")
_SETTERS = ("setenv", "putenv", "setdefault", "setattr", "setitem", "object")


class Tracer:
    """Serves one checked file. A function is traced once for the same arguments."""

    def __init__(self, rules: EvidenceRules, evaluator: Evaluator) -> None:
        self._rules = rules
        self._evaluator = evaluator
        self._traced: dict[object, dict[tuple[Origin, ...], Traced]] = {}
        self._for_all_calls: dict[object, object] = {}
        self._scanned: Scanned = {}
        # Starts the fixture of a name, or for None, any that the test sees.
        self.start_fixture: Callable[[str | None], Trace] = lambda _: Trace()
        # Whether the trace in hand depends on more than the fingerprints of its arguments.
        self._is_for_one_call = False

    def scanner(self, context: Context, stage: Stage = "arrives") -> Scanner:
        return Scanner(self._rules, self._evaluator, context.scope.source.path, stage, self._scanned)

    def anything(self, origin: Origin) -> Trace:
        """Return the trace of code that cannot be followed at all."""
        trace = Trace()
        for pair, clues in self._rules.clues.items():
            trace.doubts[pair, origin.source.path] = Hit(origin, clues[0]._replace(text=""))
        return trace

    # Functions

    def function(self, scope: Scope, site: Context, *, is_inline: bool = False) -> Trace:
        """Trace an open call. ``site`` is where its arguments are written.

        With ``is_inline``, the calls that it makes will count as its caller's own.
        """
        assert scope.owner is not None
        function = scope.owner
        scope.is_in_test = True
        arguments = Fingerprint(scope.given.values(), site)
        origins = arguments.origins
        sources = site.scope.source, *[each.source for each in origins]
        key = function.node, function.context.scope, scope.parent, arguments.key, sources, is_inline
        # What other files do among themselves serves the next checked file too.
        traced = self._traced if self._evaluator.source in sources else self._evaluator.traced
        calls: dict[tuple[Origin, ...], Traced] = traced.setdefault(key, {})
        earlier = calls.get(tuple(origins)) or next(iter(calls.values()), None)
        if earlier and (trace := earlier.with_arguments_at(origins)):
            return trace
        was_for_one_call, self._is_for_one_call = self._is_for_one_call, False
        trace = self._evaluator.budget.run(lambda: self._body(scope, function, site), None)
        trace = trace or self.anything(function.origin)
        if not is_inline:
            trace.drop_empty_calls()
        if not self._is_for_one_call:
            calls[tuple(origins)] = Traced(trace, origins, site.step and site.origin(site.step.statement))
        self._is_for_one_call |= was_for_one_call
        return trace

    def _body(self, scope: Scope, function: Defined, site: Context) -> Trace:
        assert isinstance(function.node, Function)
        runs = runs_of(function.node, scope.bindings)
        ways: _Ways = {"goes on": Trace()}
        for varies, statements in runs.statements:
            self._run(statements, scope, ways, varies=varies)
        trace = Trace()
        trace.add_one_of(list(ways.values()) or [Trace()], scope.source.path)
        for node in function.node.decorator_list:
            self.decorator(node, function.context, trace)
        for varies, names in [(True, list(scope.given)), *runs.variables]:
            work = functools.partial(self._variables, names, scope, site)
            trace.add(work() if varies else self._once(names[0], scope, work))
        if trace.calls:
            trace.arrive()
        return trace

    def _run(self, statements: Sequence[ast.stmt], scope: Scope, ways: _Ways, *, varies: bool) -> None:
        """Unless it ``varies`` with the arguments, it serves all calls once no earlier store is open to it."""
        for index, statement in enumerate(statements):
            if not varies and "goes on" in ways and not ways["goes on"].stores:
                rest = self._once(statement, scope, functools.partial(self.block, statements[index:], scope))
                _go_on(ways, [rest], scope.source.path)
                return
            self._next(statement, scope, ways)

    def _once(self, part: object, scope: Scope, work: Callable[[], T]) -> T:
        """Do the work for a part of a function that no argument bears on."""
        key = part, scope.body, scope.parent
        if key in self._for_all_calls:
            return cast(T, self._for_all_calls[key])
        was_for_one_call, self._is_for_one_call = self._is_for_one_call, False
        try:
            result = work()
            if not self._is_for_one_call:
                self._for_all_calls[key] = result
        finally:
            self._is_for_one_call |= was_for_one_call
        return result

    def _variables(self, variables: Sequence[str], scope: Scope, site: Context) -> Trace:
        """Return what some of a function's variables hold at its end."""
        function, trace, end = scope.owner, Trace(), scope.before(None)
        assert function and isinstance(function.node, Function)
        used = names_used(function.node)
        spread = [each.arg for each in (function.node.args.vararg, function.node.args.kwarg) if each]
        for name in variables:
            is_parameter = name in scope.given
            if name in ("self", "cls") or (name in used and not is_parameter):
                continue
            value = scope.find(name, None) or Unknown(function.origin)
            is_default = value.origin.source is not site.scope.source
            where = site if is_parameter and not is_default else end
            names = [() if name in spread else (name,)]
            if name in used or (is_parameter and name in scope.bindings.events and is_mutable(value)):
                # What is inside it counts where it ends up.
                trace.add(self.scanner(where, "parameter").setting(names, value.origin, value, inside=False))
                is_text = isinstance(value, Const) and name in names_worked_with(function.node)
                if is_text or (isinstance(value, Instance) and _is_record(value)):
                    trace.add(self.scanner(where, "holds").value(value, names))
            elif is_parameter:
                trace.add(self.scanner(where).alone(value, names, as_setting=True))
            elif not isinstance(value, Const):
                trace.add(self.scanner(where, "holds").alone(value, names))
            elif isinstance(value.value, str):
                trace.add(self.scanner(where, "holds").value(value))
        return trace

    def decorator(self, node: ast.expr, context: Context, trace: Trace) -> None:
        """Its arguments count, and so does the wrapper that one of the project's puts around the function."""
        called = context.infer(node.func if isinstance(node, ast.Call) else node)
        if isinstance(called, MarkValue) or last_name(node) in ("fixture", "wraps", "expand"):
            return
        own = Trace()
        self.expression(node, context, own)
        stand_in, nothing = Unknown(context.origin(node), pending=True), Map(context.origin(node), {})
        if scope := objects.open_call(context.infer(node), [stand_in], nothing, context):
            wrapper = objects.result_of(scope)
            if isinstance(wrapper, Defined) and not is_class(wrapper):
                self.include(wrapper.node, self.function(_opened_blindly(wrapper, context, pending=True), context), own)
        # What it calls belongs to every claim.
        own.calls = {(node, function): claims for function, claims in own.calls.items() if any(claims)}
        trace.add(own)

    def include(self, function: object, call: Trace, trace: Trace) -> None:
        if call.adds and not call.calls:
            trace.add(call)
        else:
            trace.add_call(function, call)

    # Statements

    def block(self, statements: Sequence[ast.stmt], scope: Scope) -> _Ways:
        ways: _Ways = {"goes on": Trace()}
        for statement in statements:
            self._next(statement, scope, ways)
        return ways

    def _next(self, statement: ast.stmt, scope: Scope, ways: _Ways) -> None:
        if "goes on" in ways and (step := scope.bindings.step_of.get(statement)):
            self._evaluator.budget.spend(1)
            self._statement(statement, scope.before(step), ways)

    def _statement(self, statement: ast.stmt, context: Context, ways: _Ways) -> None:
        trace, scope = ways["goes on"], context.scope
        file = scope.source.path
        match statement:
            case ast.If() | ast.Match():
                _go_on(ways, [self.block(arm, scope) for arm in self._arms(statement, context, trace)], file)
            case ast.For() | ast.AsyncFor() | ast.While():
                _go_on(ways, [self._loop(statement, context)], file)
            case ast.With() | ast.AsyncWith():
                self._with(statement, context, ways)
            case ast.Return(value=node):
                self._expressions([node] if node else [], context, trace)
                _go_on(ways, [{"returns": Trace()}], file)
            case ast.Continue() | ast.Break():
                _go_on(ways, [{"continues" if isinstance(statement, ast.Continue) else "breaks": Trace()}], file)
            case ast.Raise():
                del ways["goes on"]
            case ast.Expr(ast.Call() as call) if role_of(call, context.infer(call.func)) == "ends":
                del ways["goes on"]
            case _ if hasattr(statement, "finalbody"):  # `try`, with `except` or with `except*`
                tried = cast(ast.Try, statement)
                for handled in [
                    each for handler in tried.handlers for each in self.block(handler.body, scope).values()
                ]:
                    trace.add_perhaps(handled, file)
                _go_on(ways, [self.block([*tried.body, *tried.orelse, *tried.finalbody], scope)], file)
            case _:
                self.simple_statement(statement, context, trace)

    def _arms(self, statement: ast.If | ast.Match, context: Context, trace: Trace) -> list[Sequence[ast.stmt]]:
        """Return the arms that the case can take."""
        if isinstance(statement, ast.If):
            is_filter = isinstance(statement.body[-1], ast.Continue | ast.Return)
            self.expression(statement.test, context, trace, reads=not is_filter)
            arms = {True: statement.body, False: statement.orelse}
            truth = context.scope.decide(statement)
            return [arm for when, arm in arms.items() if truth in (when, None)]
        self.expression(statement.subject, context, trace)
        bodies: list[Sequence[ast.stmt]] = []
        for case in statement.cases:
            matches = _matches(case.pattern, statement.subject, context)
            if matches is not False:
                bodies.append(case.body)
            if matches and not case.guard:
                return bodies
        return [*bodies, []]

    def _loop(self, loop: ast.For | ast.AsyncFor | ast.While, context: Context) -> _Ways:
        scope, file = context.scope, context.scope.source.path
        ways: _Ways = {"goes on": Trace()}
        head = loop.test if isinstance(loop, ast.While) else loop.iter
        self.expression(head, context, ways["goes on"])
        value = context.infer(head)
        items = None if isinstance(loop, ast.While) else containers.sequence(value, self._evaluator)
        is_entered = truth_of(items or value)
        if items and items.items[2:] and all(isinstance(constant(each), int) for each in items.items):
            # If nothing is in doubt while the number is unknown, every pass shows the same.
            for_all = self.block(loop.body, scope)
            if list(for_all) == ["goes on"] and for_all["goes on"].is_certain:
                _go_on(ways, [for_all], file)
                is_entered = False
        for each in loops.passes(scope, loop) or [scope] if is_entered is not False else ():
            if "goes on" in ways:
                one_pass = _joined(self.block(loop.body, each), "continues", file)
                _go_on(ways, [one_pass] if is_entered else [one_pass, {"goes on": Trace()}], file)
        if loop.orelse and "goes on" in ways:
            _go_on(ways, [self.block(loop.orelse, scope)], file)
        return _joined(ways, "breaks", file)

    def _with(self, statement: ast.With | ast.AsyncWith, context: Context, ways: _Ways) -> None:
        if any(re.search("(?i)raises", last_name(item.context_expr)) for item in statement.items):
            return
        for item in statement.items:
            self.expression(item.context_expr, context, ways["goes on"])
            manager = context.infer(item.context_expr)
            ways["goes on"].add(
                self.scanner(context, "holds").value(manager) if isinstance(manager, Unknown) else Trace()
            )
            for name in ("__enter__", "__aenter__") if isinstance(manager, Instance) else ():
                method = expressions.attribute(manager, name, manager.origin, self._evaluator)
                if scope := objects.open_call(method, (), Map(manager.origin, {}), context):
                    # It is no claim of its own, since each instance has its constructor's.
                    ways["goes on"].add(self.function(scope, context, is_inline=True))
        _go_on(ways, [self.block(statement.body, context.scope)], context.scope.source.path)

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
                    trace.add(self.scanner(context).value(context.infer(value)))
            case ast.Delete(targets):
                trace.stores.update({self._name_of(target, context): Trace() for target in targets})
            case ast.Assert(test):
                self.expression(test, context, trace)
            case ast.Expr(ast.Constant()):  # a docstring
                pass
            case ast.Expr(ast.Yield(value) | ast.YieldFrom(value)):
                self._expressions([value] if value else [], context, trace)
            case ast.Expr(value):
                self.expression(value, context, trace)
                result = context.infer(value)
                if not isinstance(result, Instance) or _is_record(result):
                    trace.add(self.scanner(context, "holds").value(result, [self._name_of(value, context)]))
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
        scanner = self.scanner(context, "holds" if is_own else "arrives")
        path = self._name_of(holder, context) if holder else ()
        path = () if path[-1:] == ("environ",) else path
        if (text := text_of(key)) is None:
            trace.add(scanner.value(value))
            trace.add_perhaps(self._names_in(key, value, context), context.scope.source.path)
        else:
            trace.stores[path + name_from(text)] = scanner.setting([path + name_from(text)], key.origin, value)

    def _names_in(self, key: Value, value: Value, context: Context) -> Trace:
        """A name that cannot be read may be any string or key that it comes from."""
        scanner = self.scanner(context)
        inner = list(walk([key]))
        # A fingerprint leaves out the arguments of a call that was made further up.
        calls = [each.call for each in inner if isinstance(each, Unknown) and each.call]
        self._is_for_one_call |= any(call.context.scope.home is not context.scope.home for call in calls)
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

    # Expressions

    def _expressions(self, nodes: Iterable[ast.AST], context: Context, trace: Trace, *, reads: bool = True) -> None:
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
                self._expressions(ast.iter_child_nodes(node), context, trace, reads=reads)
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
                    self._expressions(elements, inside, own := Trace())
                    trace.add_one_of([own] if is_sure else [own, Trace()], file)
            case _:
                self._expressions(ast.iter_child_nodes(node), context, trace, reads=reads)

    def _read(self, node: ast.expr, owner: Value, context: Context, trace: Trace, *, reads: bool) -> None:
        """To read one entry or attribute is to use that setting. A property runs code."""
        if isinstance(owner, Instance) and isinstance(node, ast.Attribute) and owner.cls:
            member = classes.find_attribute(owner.cls, node.attr)
            if member and objects.has_decorator(member, "property", "cached_property"):
                self._follow(member, Bound(member.origin, member, (owner,), Map(member.origin, {})), context, trace)
        name = self._name_of(node, context) if reads and isinstance(owner, Map | Instance) else ()
        if name and isinstance(value := context.infer(node), Const):
            trace.add(self.scanner(context, "holds").setting([name], value.origin, value, inside=False))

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
                return _is_record(instance) or classes.is_enum(function)
            method, positional, keywords = first[0], (instance, *first[1]), first[2]
        scope = objects.open_call(method, positional, keywords, context)
        if scope is None:
            return False
        body = self.function(scope, context)
        if is_class(function) or own.common or own.doubts or own.open_arguments:
            own.add(body)
            own.arrive()
            body = own
        if is_class(function):
            trace.add_call(function.node, body)
        else:
            self.include(function.node, body, trace)
        return True

    def _spread(self, keywords: Map, context: Context, holder: Name) -> Trace:
        trace = self.scanner(context).value(keywords, [holder])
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
            self._is_for_one_call = True  # what a fixture gives differs from case to case
            trace.add(self.start_fixture(text_of(self._evaluator.imports.follow(positional[0]))))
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
            trace.add(self.scanner(context, "holds").setting([name_from(key or "")], value.origin, value, inside=False))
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
        scanner = self.scanner(context)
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
                scope = _opened_blindly(function, context, call)
                trace.add_perhaps(self.function(scope, context), function.origin.source.path)


def _go_on(ways: _Ways, arms: Sequence[_Ways], file: str) -> None:
    """Continue the way that goes on through some arms, of which one is taken."""
    before = ways.pop("goes on")
    for end in sorted({end for arm in arms for end in arm}, key="goes on".__eq__):
        way = before if end == "goes on" else before.copy()
        way.add_one_of([arm[end] for arm in arms if end in arm], file)
        _merge(ways, end, way, file)


def _merge(ways: _Ways, end: _End, way: Trace, file: str) -> None:
    if end in ways:
        (either := Trace()).add_one_of([ways[end], way], file)
        way = either
    ways[end] = way


def _joined(ways: _Ways, end: _End, file: str) -> _Ways:
    """Let a way that jumps join the one that goes on."""
    if end in ways:
        _merge(ways, "goes on", ways.pop(end), file)
    return ways


def _matches(pattern: ast.pattern, subject: ast.expr, context: Context) -> bool | None:
    match pattern:
        case ast.MatchAs(pattern=None):
            return True
        case ast.MatchValue(value):
            return truth_of(context.infer(ast.Compare(subject, [ast.Eq()], [value])))
        case ast.MatchOr(patterns):
            return any_true([_matches(each, subject, context) for each in patterns])
    return None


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


def _is_record(instance: Instance) -> bool:
    """Tell whether its attributes are just the fields of a dataclass or the like."""
    if instance.cls is None or objects.is_named_tuple(instance.cls):
        return True
    is_decorated = any(each.node.decorator_list for each in classes.lineage(instance.cls))
    return is_decorated and not classes.find_attribute(instance.cls, "__init__")


def _opened_blindly(function: Defined, caller: Context, call: Bound | None = None, *, pending: bool = False) -> Scope:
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
