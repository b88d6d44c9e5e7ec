"""Where the statements of one module, class or function bind and change names."""

from __future__ import annotations

import ast
import bisect
import functools
from collections.abc import Callable
from typing import Literal, NamedTuple

from .steps import Step, steps_of
from .syntax import Body, Definition, Function, own_expressions, parameters, root_name

# The methods whose effect on a list or a dict the evaluator follows, and all that have one.
FOLLOWED_METHODS = frozenset({"append", "extend", "update"})
_CHANGING_METHODS = FOLLOWED_METHODS | {
    *("add", "clear", "discard", "insert", "pop", "popitem", "remove", "reverse", "setdefault", "sort"),
    *("difference_update", "intersection_update", "symmetric_difference_update", "__setitem__", "__delitem__"),
}

Kind = Literal[
    "assign",  # x = 1
    "define",  # def x(): ...
    "import",  # import x
    "delete",  # del x
    "opaque",  # for x in xs: ...
    "augment",  # x += [1]
    "method",  # x.append(1)
    "item",  # x[0] = 1
    "attribute",  # x.y = 1
    "mutate",  # x.pop(), or any other change that is not followed
    "pass",  # f(x)
]
_BINDING_KINDS = frozenset({"assign", "define", "import", "delete", "opaque"})
# For `a, (x, b) = ...`: the index of the target and the number of targets, at each depth.
Unpacking = tuple[tuple[int, int], ...]


class Event(NamedTuple):
    """One thing that a statement does to a name."""

    kind: Kind
    step: Step
    node: ast.AST
    unpacking: Unpacking = ()

    @property
    def binds(self) -> bool:
        """Whether the name gets another object, as opposed to its object being changed."""
        return self.kind in _BINDING_KINDS


def step_number(event: Event) -> int:
    return event.step.number


def count_before(events: list[Event], step: Step | None) -> int:
    """Count the events that come before a step. No step means the end."""
    if step is None:
        return len(events)
    return bisect.bisect_left(events, step.number, key=step_number)


class Bindings:
    def __init__(self, body: Body, may_have_walrus: Callable[[ast.stmt], bool]) -> None:
        self.steps = steps_of(body)
        self.events: dict[str, list[Event]] = {}
        self.star_imports: list[Event] = []
        self.definitions: list[Definition] = []
        # The names that are declared `global` or `nonlocal`.
        self.declared_outer: set[str] = set()
        self._parameters: set[str] = set()
        if isinstance(body, Function):
            self._parameters = {parameter.arg for parameter in parameters(body)}
        # Names that share an object after `a = b` or `a = b[k]`, so that changing one changes both.
        self._aliases: dict[str, set[str]] = {}
        for step in self.steps:
            if not isinstance(step.statement, Definition) and may_have_walrus(step.statement):
                self._record_walruses(step)
            self._record(step)

    @functools.cached_property
    def step_of(self) -> dict[ast.stmt, Step]:
        return {step.statement: step for step in self.steps}

    def is_local(self, name: str) -> bool:
        if name in self.declared_outer:
            return False
        return name in self._parameters or any(event.binds for event in self.events.get(name, ()))

    def after_changes(self, name: str, step: Step | None) -> Step | None:
        """Return the point after the last change to the object that a name holds at a step."""
        if step is None:
            return None
        events = self.events.get(name, [])
        last = None
        for index in range(count_before(events, step), len(events)):
            event = events[index]
            if not event.binds:
                last = event.step
            elif not (last is event.step and isinstance(event.node, ast.Call)):  # `Base = mark(Base)` keeps the object
                break
        if last is None:
            return step
        return Step(last.number + 1, step.block, last.statement)

    def changes_outer(self, name: str) -> bool:
        """Tell whether this function rebinds a name of an outer scope, or changes its object in place."""
        events = self.events.get(name, [])
        if name in self.declared_outer:
            return bool(events)
        return not self.is_local(name) and any(event.kind in ("method", "item", "mutate") for event in events)

    def _record(self, step: Step) -> None:
        statement = step.statement
        match statement:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                self.definitions.append(statement)
                self._add(statement.name, Event("define", step, statement))
            case ast.Import() | ast.ImportFrom():
                for alias in statement.names:
                    self._record_import(alias, step)
            case ast.Expr():
                self._record_call(statement.value, step)
            case ast.Assign():
                self._record_assignment(statement.targets, statement.value, step)
            case ast.AnnAssign(value=ast.expr() as value):
                self._record_assignment([statement.target], value, step)
            case ast.AugAssign(target=ast.Name(id=name)):
                self._add_change(name, Event("augment", step, statement))
            case ast.AugAssign():
                self._record_target(statement.target, None, step)
            case ast.Delete():
                for target in statement.targets:
                    self._record_target(target, None, step)
            case ast.Global() | ast.Nonlocal():
                self.declared_outer.update(statement.names)
            case ast.For() | ast.AsyncFor():
                self._record_target(statement.target, None, step)
                self._record_alias(statement.target, statement.iter)
            case ast.With() | ast.AsyncWith():
                for item in statement.items:
                    if item.optional_vars:
                        self._record_target(item.optional_vars, None, step)
            case ast.Match():
                for case in statement.cases:
                    self._record_pattern(case.pattern, step)

    def _record_import(self, alias: ast.alias, step: Step) -> None:
        event = Event("import", step, alias)
        if alias.name == "*":
            self.star_imports.append(event)
        else:
            self._add(alias.asname or alias.name.partition(".")[0], event)

    def _record_pattern(self, pattern: ast.pattern, step: Step) -> None:
        for node in ast.walk(pattern):
            match node:
                case ast.MatchAs(name=str(name)) | ast.MatchStar(name=str(name)) | ast.MatchMapping(rest=str(name)):
                    self._add(name, Event("opaque", step, node))

    def _record_walruses(self, step: Step) -> None:
        for expression in own_expressions(step.statement):
            for node in ast.walk(expression):
                if isinstance(node, ast.NamedExpr):
                    self._add(node.target.id, Event("opaque", step, node))

    def _record_assignment(self, targets: list[ast.expr], value: ast.expr, step: Step) -> None:
        self._record_call(value, step)
        for target in targets:
            self._record_target(target, value, step)
            self._record_alias(target, value)
            self._record_alias(target, targets[0])

    def _record_target(self, target: ast.expr, value: ast.expr | None, step: Step, unpacking: Unpacking = ()) -> None:
        match target:
            case ast.Name(ctx=ast.Del()):
                self._add(target.id, Event("delete", step, target))
            case ast.Name() if value is None:
                self._add(target.id, Event("opaque", step, target))
            case ast.Name() if value is not None:
                self._add(target.id, Event("assign", step, value, unpacking))
            case ast.Tuple(elts=elements) | ast.List(elts=elements):
                if any(isinstance(element, ast.Starred) for element in elements):
                    value = None
                for index, element in enumerate(elements):
                    self._record_target(element, value, step, (*unpacking, (index, len(elements))))
            case ast.Starred():
                self._record_target(target.value, None, step)
            case ast.Attribute(value=ast.Name(id=name)):
                self._add_change(name, Event("attribute", step, target))
            case ast.Subscript(value=ast.Name(id=name)) if value and not unpacking:
                self._add_change(name, Event("item", step, target))
            case _ if name := root_name(target):
                self._add_change(name, Event("mutate", step, target))

    def _record_call(self, call: ast.expr, step: Step) -> None:
        if isinstance(call, ast.ListComp):  # [cases.append(x) for x in ...]
            call = call.elt
        if not isinstance(call, ast.Call):
            return
        if isinstance(call.func, ast.Attribute) and call.func.attr in _CHANGING_METHODS:
            self._record_method(call, call.func, step)
            return
        for argument in (*call.args, *(keyword.value for keyword in call.keywords if keyword.arg)):
            if isinstance(argument, ast.Name):
                self._add_change(argument.id, Event("pass", step, call))

    def _record_method(self, call: ast.Call, method: ast.Attribute, step: Step) -> None:
        stands_alone = isinstance(step.statement, ast.Expr) and step.statement.value is call
        if stands_alone and isinstance(method.value, ast.Name) and method.attr in FOLLOWED_METHODS:
            self._add_change(method.value.id, Event("method", step, call))
        elif name := root_name(method.value):
            self._add_change(name, Event("mutate", step, call))

    def _record_alias(self, target: ast.expr, value: ast.expr) -> None:
        if isinstance(target, ast.Name) and (name := root_name(value)) and name != target.id:
            self._aliases.setdefault(name, set()).add(target.id)
            self._aliases.setdefault(target.id, set()).add(name)

    def _add_change(self, name: str, event: Event) -> None:
        self._add(name, event)
        if event.kind not in ("attribute", "pass"):
            event = event._replace(kind="mutate")
        for alias in self._aliases.get(name, ()):
            self._add(alias, event)

    def _add(self, name: str, event: Event) -> None:
        self.events.setdefault(name, []).append(event)
