"""Going through the functions and the branches that a case reaches."""

from __future__ import annotations

import ast
import functools
import re
from collections.abc import Callable, Sequence
from typing import TypeVar, cast

from ..._infer import containers, expressions, loops
from ..._infer.context import Context
from ..._infer.evaluator import Evaluator
from ..._infer.running import objects
from ..._infer.scope import Scope
from ..._infer.values import (
    Const,
    Defined,
    Instance,
    Map,
    MarkValue,
    Origin,
    Unknown,
    constant,
    is_class,
    is_mutable,
    truth_of,
)
from ..._source.syntax import Function, last_name
from ..._taxonomy.formulas import any_true
from ..taxonomy import EvidenceRules
from .calls import CallTracer, is_record
from .idle import IdleFinder, Progress
from .roles import role_of
from .settings import Scanned, ValueScanner
from .sharing import Fingerprint, Traced
from .summaries import Search, Summaries
from .trace import Stage, Trace
from .unevaluated import opened_blindly
from .variables import is_generator, names_used, names_worked_with, runs_of
from .ways import Ways, go_on, joined, one_of

T = TypeVar("T")


class Tracer:
    """Serves one checked file. A function is traced once for the same arguments."""

    def __init__(self, rules: EvidenceRules, evaluator: Evaluator, summaries: Summaries) -> None:
        self._idle = IdleFinder(summaries)
        # What counts as a trace of a clue in the test in hand. Without it, no statement is passed over.
        self.search: Search | None = None
        self.progress: Progress | None = None
        self._rules = rules
        self._evaluator = evaluator
        self._shortcuts = evaluator.files.shortcuts
        self._traced: dict[object, dict[tuple[Origin, ...], Traced]] = {}
        self._between_other_files: dict[object, dict[tuple[Origin, ...], Traced]] = evaluator.once(Tracer, dict)
        self._for_all_calls: dict[object, object] = {}
        self._scanned: Scanned = {}
        self.calls = CallTracer(self, evaluator)
        # Starts the fixture of a name, or for None, any that the test sees.
        self.start_fixture: Callable[[str | None], Trace] = lambda _: Trace()
        # Whether the trace in hand depends on more than the fingerprints of its arguments.
        self.is_for_one_call = False
        # The functions that are being traced with unknown arguments.
        self.traced_blindly: set[ast.AST] = set()

    def scanner(self, context: Context, stage: Stage = "arrives") -> ValueScanner:
        return ValueScanner(self._rules, self._evaluator, context.scope.source.path, stage, self._scanned)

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
        for traced in self._traced, self._between_other_files:
            calls = traced.get(key, {})
            earlier = calls.get(tuple(origins)) or next(iter(calls.values()), None)
            if earlier and (trace := earlier.with_arguments_at(origins)):
                return trace
        trace, can_share = self._watched(lambda: self._within_limits(scope, function, site, is_inline=is_inline))
        trace.followed |= {function.node}
        if not is_inline:
            trace.drop_empty_calls()
        if can_share and not trace.limit:
            # What other files do among themselves serves the next checked file too, unless it keeps a scope.
            is_lasting = self._evaluator.source not in sources and not trace.named
            calls = (self._between_other_files if is_lasting else self._traced).setdefault(key, {})
            calls[tuple(origins)] = Traced(trace, origins, site.step and site.origin(site.step.statement))
        return trace

    def _within_limits(self, scope: Scope, function: Defined, site: Context, *, is_inline: bool) -> Trace:
        """What was shown before a limit was reached stays shown."""
        ways: Ways = {}

        def work() -> Trace:
            progress = self.progress = self._idle.start(scope, self.search) if self.search and not is_inline else None
            minded: set[str] = set()
            while True:
                ways.clear()
                trace = self._body(scope, function, site, ways)
                # A second call of one function is a claim of its own, even if it shows nothing.
                if progress is None or progress.passed_over & progress.showing <= minded:
                    trace.has_idle_result = bool(
                        progress and not progress.returns_carrier and not is_generator(function.node)
                    )
                    return trace
                minded = set(progress.showing)

        outer_progress = self.progress
        try:
            trace = self._evaluator.budget.run(work, None)
        finally:
            self.progress = outer_progress
        if trace is None:
            trace = Trace()
            for way in ways.values():
                way.stores.clear()  # the rest of the function may have replaced them
            trace.add_one_of(list(ways.values()) or [Trace()], scope.source.path)
            trace.limit = trace.limit or function.origin
        return trace

    def _watched(self, work: Callable[[], T]) -> tuple[T, bool]:
        """Do some work, and tell whether its result can serve another call."""
        was_for_one_call, self.is_for_one_call = self.is_for_one_call, False
        try:
            return work(), self._shortcuts.shared_traces and not self.is_for_one_call
        finally:
            self.is_for_one_call |= was_for_one_call

    def _body(self, scope: Scope, function: Defined, site: Context, ways: Ways) -> Trace:
        assert isinstance(function.node, Function)
        ways["goes on"] = Trace()
        runs = runs_of(function.node, scope.bindings)
        for varies, statements in runs.statements:
            self._run(statements, scope, ways, varies=varies)
        trace = Trace()
        trace.add_one_of([way for end, way in ways.items() if end != "raises"] or [Trace()], scope.source.path)
        if "raises" in ways:  # the case fails, unless a caller catches it
            trace.add_possible(ways["raises"])
        for node in function.node.decorator_list:
            self.decorator(node, function.context, trace)
        for varies, names in [(True, list(scope.given)), *runs.variables]:
            wanted = [name for name in names if not self.progress or name in self.progress.carriers]
            work = functools.partial(self._variables, wanted, scope, site)
            trace.add(work() if varies or not wanted else self._once(names[0], scope, work))
        if trace.calls:
            trace.arrive()
        return trace

    def _run(self, statements: Sequence[ast.stmt], scope: Scope, ways: Ways, *, varies: bool) -> None:
        """Unless it ``varies`` with the arguments, it serves all calls once no earlier store is open to it."""
        for index, statement in enumerate(statements):
            if not varies and "goes on" in ways and not ways["goes on"].stores:
                rest = self._once(statement, scope, functools.partial(self.block, statements[index:], scope))
                go_on(ways, [rest], scope.source.path)
                return
            self._next(statement, scope, ways)

    def _once(self, part: object, scope: Scope, work: Callable[[], T]) -> T:
        """Do the work for a part of a function that no argument bears on."""
        key = part, scope.body, scope.parent, self.progress and frozenset(self.progress.showing)
        if key in self._for_all_calls:
            result, learnt = cast(tuple[T, Progress | None], self._for_all_calls[key])
            if self.progress and learnt:
                self.progress.take_over(learnt)
            return result
        result, can_share = self._watched(work)
        if can_share:
            self._for_all_calls[key] = result, self.progress and self.progress.copy()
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
            value = scope.find(name, None) or scope.given.get(name) or Unknown(function.origin)
            is_default = value.origin.source is not site.scope.source
            where = site if is_parameter and not is_default else end
            names = [() if name in spread else (name,)]
            if name in used or (is_parameter and name in scope.bindings.events and is_mutable(value)):
                # What is inside it counts where it ends up.
                trace.add(self.scanner(where, "parameter").setting(names, value.origin, value, inside=False))
                is_text = isinstance(value, Const) and name in names_worked_with(function.node)
                if is_text or (isinstance(value, Instance) and is_record(value)):
                    trace.add(self.scanner(where, "holds").value(value, names))
            elif is_parameter:
                trace.add(self.scanner(where, "holds").alone(value, names, as_setting=True))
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
        self.calls.expression(node, context, own)
        stand_in, nothing = Unknown(context.origin(node), pending=True), Map(context.origin(node), {})
        if scope := objects.open_call(context.infer(node), [stand_in], nothing, context):
            wrapper = objects.result_of(scope)
            if isinstance(wrapper, Defined) and not is_class(wrapper):
                self.include(wrapper.node, self.function(opened_blindly(wrapper, context, pending=True), context), own)
        # What it calls belongs to every claim.
        own.calls = {(node, function): claims for function, claims in own.calls.items() if any(claims)}
        trace.add(own)

    def include(self, function: object, call: Trace, trace: Trace) -> None:
        if call.adds and not call.calls:
            trace.add(call)
        else:
            trace.add_call(function, call)

    # Statements

    def block(self, statements: Sequence[ast.stmt], scope: Scope) -> Ways:
        ways: Ways = {"goes on": Trace()}
        for statement in statements:
            self._next(statement, scope, ways)
        return ways

    def _next(self, statement: ast.stmt, scope: Scope, ways: Ways) -> None:
        if "goes on" in ways and (step := scope.bindings.step_of.get(statement)):
            self._evaluator.budget.spend(1)
            context, progress = scope.before(step), self.progress
            if not progress or not self._idle.pass_over(statement, context, progress, ways["goes on"]):
                if progress:
                    progress.note_run(statement)
                self._statement(statement, context, ways)
            elif isinstance(statement, ast.Return):
                go_on(ways, [{"returns": Trace()}], scope.source.path)

    def _statement(self, statement: ast.stmt, context: Context, ways: Ways) -> None:
        trace, scope = ways["goes on"], context.scope
        file = scope.source.path
        match statement:
            case ast.If() | ast.Match():
                go_on(ways, [self.block(arm, scope) for arm in self._arms(statement, context, trace)], file)
            case ast.For() | ast.AsyncFor() | ast.While():
                go_on(ways, [self._loop(statement, context)], file)
            case ast.With() | ast.AsyncWith():
                self._with(statement, context, ways)
            case ast.Return(value=node):
                self.calls.expressions([node] if node else [], context, trace)
                go_on(ways, [{"returns": Trace()}], file)
            case ast.Continue() | ast.Break():
                go_on(ways, [{"continues" if isinstance(statement, ast.Continue) else "breaks": Trace()}], file)
            case ast.Raise():
                go_on(ways, [{"raises": Trace()}], file)
            case ast.Expr(ast.Call() as call) if role_of(call, context.infer(call.func)) == "ends":
                del ways["goes on"]
            case _ if hasattr(statement, "finalbody"):  # `try`, with `except` or with `except*`
                go_on(ways, [self._try(cast(ast.Try, statement), scope)], file)
            case _:
                self.calls.simple_statement(statement, context, trace)

    def _try(self, statement: ast.Try, scope: Scope) -> Ways:
        """A handler that lets the case go on is an arm of its own, in which only the first statement surely ran."""
        file = scope.source.path
        arms = [self.block([*statement.body, *statement.orelse], scope)]
        for handler in statement.handlers:
            handled = self.block(handler.body, scope)
            if handled.keys() - {"raises"}:
                interrupted: Ways = {"goes on": Trace()}
                if not hasattr(statement.body[0], "body"):
                    interrupted["goes on"].add_one_of(
                        list(self.block(statement.body[:1], scope).values()) or [Trace()], file
                    )
                go_on(interrupted, [handled], file)
                arms.append(interrupted)
                if "raises" in arms[0]:
                    interrupted[next(iter(handled))].add_perhaps(arms[0]["raises"], file)
            elif handled:
                arms.append(handled)
        ways = one_of(arms, file)
        if not statement.finalbody:
            return ways
        final, finished = self.block(statement.finalbody, scope), []
        for end, way in ways.items():
            after: Ways = {"goes on": way}
            go_on(after, [final], file)
            finished.append({end if each == "goes on" else each: trace for each, trace in after.items()})
        return one_of(finished, file)

    def _arms(self, statement: ast.If | ast.Match, context: Context, trace: Trace) -> list[Sequence[ast.stmt]]:
        """Return the arms that the case can take."""
        if isinstance(statement, ast.If):
            self.calls.expression(statement.test, context, trace)
            arms = {True: statement.body, False: statement.orelse}
            truth = context.scope.decide(statement)
            return [arm for when, arm in arms.items() if truth in (when, None)]
        self.calls.expression(statement.subject, context, trace)
        bodies: list[Sequence[ast.stmt]] = []
        for case in statement.cases:
            matches = _matches(case.pattern, statement.subject, context)
            if matches is not False:
                bodies.append(case.body)
            if matches and not case.guard:
                return bodies
        return [*bodies, []]

    def _loop(self, loop: ast.For | ast.AsyncFor | ast.While, context: Context) -> Ways:
        scope, file = context.scope, context.scope.source.path
        ways: Ways = {"goes on": Trace()}
        head = loop.test if isinstance(loop, ast.While) else loop.iter
        if not any(isinstance(each, ast.Break | ast.Return) for each in ast.walk(loop)):
            self.calls.consumed.add(head)
        self.calls.expression(head, context, ways["goes on"])
        value = context.infer(head)
        items = None if isinstance(loop, ast.While) else containers.sequence(value, self._evaluator)
        is_entered = truth_of(items or value)
        if (
            self._shortcuts.numeric_rows
            and items
            and items.items[2:]
            and all(isinstance(constant(each), int) for each in items.items)
        ):
            # If nothing is in doubt while the number is unknown, every pass shows the same.
            for_all = self.block(loop.body, scope)
            if list(for_all) == ["goes on"] and for_all["goes on"].is_certain:
                go_on(ways, [for_all], file)
                is_entered = False
        for each in loops.passes(scope, loop) or [scope] if is_entered is not False else ():
            if "goes on" in ways:
                one_pass = joined(self.block(loop.body, each), "continues", file)
                go_on(ways, [one_pass] if is_entered else [one_pass, {"goes on": Trace()}], file)
        if loop.orelse and "goes on" in ways:
            go_on(ways, [self.block(loop.orelse, scope)], file)
        return joined(ways, "breaks", file)

    def _with(self, statement: ast.With | ast.AsyncWith, context: Context, ways: Ways) -> None:
        if any(re.search("(?i)raises", last_name(item.context_expr)) for item in statement.items):
            return
        for item in statement.items:
            self.calls.expression(item.context_expr, context, ways["goes on"])
            manager = context.infer(item.context_expr)
            if (
                isinstance(manager, Unknown)
                and manager.call
                and role_of(manager.call.node, manager.callee) == "settings"
            ):
                ways["goes on"].add(self.scanner(context).value(manager))
            for name in ("__enter__", "__aenter__") if isinstance(manager, Instance) else ():
                method = expressions.attribute(manager, name, manager.origin, self._evaluator)
                if scope := objects.open_call(method, (), Map(manager.origin, {}), context):
                    # It is no claim of its own, since each instance has its constructor's.
                    ways["goes on"].add(entered := self.function(scope, context, is_inline=True))
                    if self.progress:
                        callees = [
                            getattr(key, "name", str(key)) for key, claims in entered.calls.items() if any(claims)
                        ]
                        self.progress.showing.update(each.rpartition(".")[2] for each in callees)
        go_on(ways, [self.block(statement.body, context.scope)], context.scope.source.path)


def _matches(pattern: ast.pattern, subject: ast.expr, context: Context) -> bool | None:
    match pattern:
        case ast.MatchAs(pattern=None):
            return True
        case ast.MatchValue(value):
            return truth_of(context.infer(ast.Compare(subject, [ast.Eq()], [value])))
        case ast.MatchOr(patterns):
            return any_true([_matches(each, subject, context) for each in patterns])
    return None
