"""The statements of a function that cannot bear on any clue in one call, so that the tracer passes over them.

A test may spell a clue once, and then compute a reference result in a thousand steps. A statement is idle if it leads
to no word of a clue, reads no variable that carries one, and is no way out.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..._infer.containers import template_of
from ..._infer.context import Context
from ..._infer.scope import Scope
from ..._infer.values import Bound, Const, Defined, Instance, Map, Member, Ref, Unknown, Value, children
from ..._model.declarations import UNKNOWN
from ..._source.steps import LOOPS, arms_of
from ..._source.syntax import Definition, dotted_parts, last_name, root_name
from .roles import ENDS, is_patch, role_of
from .summaries import Search, Summaries, Summary, joined_summary, own_parts, parts_that_run
from .texts import strings_given
from .trace import Trace

# These end the case, or get at a function's variables without naming them.
_ALWAYS_FOLLOWED = ENDS | {"super", "locals", "vars"}
_EXITS = (ast.Return, ast.Raise, ast.Break, ast.Continue)


class _StatementFacts(NamedTuple):
    """What the text of a statement says, with all the statements inside it."""

    summary: Summary
    # The variables that it reads, each with the attribute that it takes from it, if it takes one.
    reads: frozenset[tuple[str, str]]
    # The variables that it binds or may change itself. The statements inside it say so when they are run.
    writes: frozenset[str]
    # The last names of the functions that it calls, and whether one of them does more than make a value.
    callees: frozenset[str]
    makes_call: bool
    # The kinds of statement by which it can be left early.
    exits: frozenset[type]


class Progress:
    """What is known so far of one call that is being traced."""

    def __init__(self, facts: Mapping[ast.stmt, _StatementFacts], search: Search, parameters: Iterable[str]) -> None:
        self.facts = facts
        self.search = search
        # The variables that may carry a word: the parameters, and those that a statement wrote which was not idle.
        self.carriers = set(parameters)
        # The names of the functions that were called in idle statements, and of those whose calls showed something.
        self.passed_over: set[str] = set()
        self.showing: set[str] = set()
        self.returns_carrier = False
        # The value of the assignment in hand, and the variables that only it has made carriers.
        self._assigned: tuple[ast.expr, frozenset[str]] | None = None

    def note_run(self, statement: ast.stmt) -> None:
        """Note a statement that is not idle. This comes before its calls are noted."""
        new = self.facts[statement].writes - self.carriers
        self.carriers |= new
        self._assigned = (statement.value, new) if isinstance(statement, ast.Assign) else None
        self.returns_carrier |= isinstance(statement, ast.Return)

    def note_call(self, call: ast.Call, arms: Sequence[Trace]) -> None:
        if any(any(claims) for arm in arms for claims in arm.calls.values()):
            self.showing.add(last_name(call))
        # To work out a result only to see that it carries nothing can take far longer than the trace did.
        if self._assigned and self._assigned[0] is call and all(arm.has_idle_result for arm in arms):
            self.carriers -= self._assigned[1] - {each.id for each in ast.walk(call) if isinstance(each, ast.Name)}

    def copy(self) -> Progress:
        copied = Progress(self.facts, self.search, ())
        copied.take_over(self)
        return copied

    def take_over(self, other: Progress) -> None:
        """Learn what another call of the function did, whose work this one shares."""
        self.carriers |= other.carriers
        self.passed_over |= other.passed_over
        self.showing |= other.showing
        self.returns_carrier |= other.returns_carrier


class IdleFinder:
    """Serves one checked file."""

    def __init__(self, summaries: Summaries) -> None:
        self._summaries = summaries
        # Each value is kept, so that no other can take its id.
        self._carries: dict[tuple[int, Search], tuple[Value, bool]] = {}

    def start(self, scope: Scope, search: Search) -> Progress | None:
        """Return None for an inner function, since the variables around it may carry anything."""
        function = scope.owner
        assert function is not None
        if _is_inner(function):
            return None
        return Progress(
            self._summaries.once(_StatementFacts, function, lambda: self._facts_of(function)), search, scope.given
        )

    def pass_over(self, statement: ast.stmt, context: Context, progress: Progress, trace: Trace) -> bool:
        """Tell whether a statement is idle, and if so add to the trace all that it would."""
        facts, search = progress.facts[statement], progress.search
        is_needed = search.finds(facts.summary) or not progress.showing.isdisjoint(facts.callees)
        if is_needed or (facts.exits and not isinstance(statement, ast.Return)):
            return False
        for name, attribute in facts.reads:
            if name in progress.carriers:
                value = context.lookup(name, context.origin(statement))
                if isinstance(value, Instance) and attribute in value.attributes:
                    value = value.attributes[attribute]
                if self._may_carry(value, context.scope, search):
                    return False
        progress.passed_over |= facts.callees
        if facts.makes_call:
            trace.add_idle_call()
        return True

    def _facts_of(self, function: Defined) -> dict[ast.stmt, _StatementFacts]:
        inside = function.context.enter(function, {}).before(None)
        bindings = inside.scope.bindings
        writes: dict[ast.stmt, set[str]] = {}
        for name, events in bindings.events.items():
            for event in events:
                writes.setdefault(event.step.statement, set()).add(name)
        facts: dict[ast.stmt, _StatementFacts] = {}
        for statement in reversed(bindings.step_of):  # those inside a statement come after it
            own = self._own_facts(statement, inside)._replace(writes=frozenset(writes.get(statement, ())))
            arms = [] if isinstance(statement, Definition) else [arm for arm, _ in arms_of(statement)]
            inner = [facts[each] for arm in arms for each in arm if each in facts]
            facts[statement] = _of_block(statement, [own, *inner]) if inner else own
        return facts

    def _own_facts(self, statement: ast.stmt, inside: Context) -> _StatementFacts:
        parts = own_parts(statement)
        nodes = list(parts)
        for node in nodes:
            nodes += parts_that_run(node)
        taken = {node.value: node.attr for node in nodes if isinstance(node, ast.Attribute)}
        reads = frozenset((node.id, taken.get(node, "")) for node in nodes if isinstance(node, ast.Name))
        calls = [node for node in nodes if isinstance(node, ast.Call)]
        callees = frozenset(map(last_name, calls))
        summary = self._summaries.of_nodes(parts, inside)
        # An inner function sees the variables as they are when it is called.
        messages = [node.value for node in nodes if isinstance(node, ast.keyword) and node.arg == "msg"]
        is_late = any(isinstance(node, Definition | ast.Lambda) and node not in messages for node in nodes)
        if is_late or not callees.isdisjoint(_ALWAYS_FOLLOWED) or any(_may_patch(node, inside) for node in nodes):
            summary = summary._replace(has_word=True)
        makes_call = any(role_of(call, _static_callee(call, inside)) == "call" for call in calls)
        exits = [type(statement)] if isinstance(statement, _EXITS) else []
        return _StatementFacts(summary, reads, frozenset(), callees, makes_call, frozenset(exits))

    def _may_carry(self, value: Value, scope: Scope, search: Search) -> bool:
        key = id(value), search
        if key not in self._carries:
            self._carries[key] = value, False  # this stands if it holds itself
            self._carries[key] = value, self._work_out(scope.evaluator.imports.follow(value), scope, search)
        return self._carries[key][1]

    def _work_out(self, value: Value, scope: Scope, search: Search) -> bool:
        names: list[str] = []
        texts = [text] if (text := template_of(value)) != UNKNOWN else []
        inside: list[Value] = list(children(value))
        match value:
            case Const(made_of=made_of, setting=setting):
                names += setting
                inside += made_of
            case Ref():  # any name may be taken from a module
                return bool(scope.evaluator.imports.module_file(value))
            case Defined():
                return _is_inner(value) or search.finds(self._summaries.of_code(value))
            case Map(entries=entries, holders=holders):
                names += [part for holder in holders for part in holder]
                inside += [entry.key for entry in entries.values()]
            case Instance(cls=cls, attributes=attributes):
                names += attributes
                inside += [*attributes.values(), *([cls] if cls else [])]
            case Bound(function=function, positional=positional, keywords=keywords):
                inside += [function, *positional, *([keywords] if keywords else [])]
            case Member(value=inner):
                inside.append(inner)
            case Unknown(call=call) if (
                call and role_of(call.node, value.callee) == "call" and call.context.scope.is_in_test
            ):
                texts += strings_given(value)
                inside = [value.callee] if isinstance(value.callee, Defined) else []
            case Unknown(made_of=made_of):
                inside += made_of
        words = self._summaries.words
        if search.finds(Summary(words.has_any(names, texts), spans=words.spans_in(texts if search.pieces else ()))):
            return True
        return any(self._may_carry(each, scope, search) for each in inside)


def _of_block(statement: ast.stmt, parts: Sequence[_StatementFacts]) -> _StatementFacts:
    summaries, reads, _, callees, calls, exits = zip(*parts, strict=True)
    inner_jumps = {ast.Break, ast.Continue} if isinstance(statement, LOOPS) else set()
    leaving = frozenset().union(*exits) - inner_jumps
    union = frozenset().union
    return _StatementFacts(
        joined_summary(summaries), union(*reads), parts[0].writes, union(*callees), any(calls), leaving
    )


def _may_patch(node: ast.AST, inside: Context) -> bool:
    """Tell whether a node may replace a constant or a function that other code uses."""
    if isinstance(node, ast.Call):
        return is_patch(node)
    if not isinstance(node, ast.Attribute | ast.Subscript) or not isinstance(node.ctx, ast.Store):
        return False
    bindings, name = inside.scope.bindings, root_name(node)
    return not bindings.is_local(name) or any(each.kind == "import" for each in bindings.events.get(name, ()))


def _static_callee(call: ast.Call, inside: Context) -> Value | None:
    """Return what a call calls, if that takes no look at a variable."""
    return (
        None
        if inside.scope.bindings.is_local(root_name(call.func)) or not dotted_parts(call.func)
        else inside.infer_lazily(call.func)
    )


def _is_inner(function: Defined) -> bool:
    return any(not isinstance(each.scope.body, ast.Module | ast.ClassDef) for each in function.context.outward())
