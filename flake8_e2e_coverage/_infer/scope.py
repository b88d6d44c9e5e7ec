"""What a name holds at a point in a module, class, function or comprehension."""

from __future__ import annotations

import ast
import bisect
import builtins
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from .._source.bindings import (
    BINDING,
    Body,
    Definition,
    Event,
    Function,
    Step,
    always_before,
    exclusive,
    loops,
    step_number,
)
from .._source.file import Source
from . import expressions
from .changes import changed
from .containers import unpack
from .marks import operand
from .values import Const, Defined, Origin, Ref, Seq, Unknown, Value, constant, either, is_container, unknown

if TYPE_CHECKING:
    from .evaluator import Evaluator


class Context(NamedTuple):
    """A point in a scope: just before a statement, or at the end."""

    scope: Scope
    step: Step | None

    @property
    def evaluator(self) -> Evaluator:
        return self.scope.evaluator

    def origin(self, node: ast.AST) -> Origin:
        return Origin(self.scope.source, node)

    def infer_lazily(self, node: ast.expr) -> Value:
        """Fold an expression, leaving imports unfollowed where its value does not depend on them."""
        return expressions.infer_lazily(node, self)

    def infer(self, node: ast.expr) -> Value:
        return self.evaluator.resolve_import(expressions.infer_lazily(node, self))

    def attribute(self, value: Value, name: str, origin: Origin) -> Value:
        return expressions.attribute(value, name, origin, self.evaluator)

    def having(self, variables: Mapping[str, Value]) -> Context:
        """Step into a comprehension."""
        return Context(
            Scope(self.evaluator, self.scope.source, None, self._outside_classes(), variables, self.scope.caller), None
        )

    def _outside_classes(self) -> Context:
        """A class's names are not seen from the scopes inside it."""
        context = self
        while isinstance(context.scope.body, ast.ClassDef) and context.scope.parent:
            context = context.scope.parent
        return context

    def enter(self, body: Definition, given: Mapping[str, Value] | None = None, caller: Context | None = None) -> Scope:
        """Open the scope of a class or function that is defined here."""
        outer = self._outside_classes()
        if isinstance(body, Function):
            # A function sees the names around it as they are when it is called.
            now = caller
            while now and now.scope is not outer.scope:
                now = now.scope.caller or now.scope.parent
            outer = now or Context(outer.scope, None)
        return Scope(self.evaluator, self.scope.source, body, outer, given, caller)

    def eventually(self, node: ast.expr) -> Value:
        """Fold an expression whose object pytest looks at only after the import, when later changes to it show."""
        context: Context | None = self
        while context and isinstance(node, ast.Name):
            if context.scope.find(node.id, context.step) is not None:
                return Context(context.scope, context.scope.bindings.after_changes(node.id, context.step)).infer_lazily(
                    node
                )
            context = context.scope.parent
        return self.infer_lazily(node)

    def lookup(self, name: str, origin: Origin) -> Value:
        context: Context | None = self
        while context:
            if (value := context.scope.find(name, context.step)) is not None:
                return value
            if isinstance(context.scope.body, Function) and context.scope.bindings.binds(name):
                return Unknown(origin)
            context = context.scope.parent
        # Any other name may come from a star import that cannot be followed.
        return Ref(origin, ("builtins" if hasattr(builtins, name) else "*", name))


class Scope:
    """``given`` holds a function's arguments or a comprehension's variables. A comprehension has no body."""

    def __init__(
        self,
        evaluator: Evaluator,
        source: Source,
        body: Body | None,
        parent: Context | None = None,
        given: Mapping[str, Value] | None = None,
        caller: Context | None = None,
    ) -> None:
        evaluator.opened.append(self)
        self.evaluator = evaluator
        self.source = source
        self.body = body
        self.parent = parent
        self.given = given or {}
        self.caller = caller
        self.bindings = source.bindings(body or _EMPTY)
        self._values: dict[object, Value | None] = {}
        self._busy: set[object] = set()
        self._stars: dict[ast.AST, dict[str, None]] = {}

    def before(self, step: Step | None) -> Context:
        return Context(self, step)

    def find(self, name: str, step: Step | None) -> Value | None:
        """Return what this scope itself binds the name to."""
        if name not in self.bindings.events and not self.bindings.stars:
            return self.given.get(name)
        events = self.bindings.events.get(name, [])
        stars = self.bindings.stars
        ends = [
            bisect.bisect_left(each, step.number, key=step_number) if step else len(each) for each in (events, stars)
        ]
        key = name, *ends, step.block if step else ()
        if key in self._busy:  # a circle of imports
            return None
        if key not in self._values:
            self._busy.add(key)
            try:
                self._values[key] = self._resolve(name, step, *ends)
            finally:
                self._busy.discard(key)
        return self._values[key]

    def last_binding(self, name: str) -> Event | None:
        """Return the last event that binds a name."""
        history = self._history(name, len(self.bindings.events.get(name, ())), len(self.bindings.stars))
        return next((event for event in reversed(history) if event.kind in BINDING), None)

    def holds(self, name: str) -> bool:
        """Tell whether a name may still be bound at the end."""
        binding = self.last_binding(name)
        return binding is not None and (binding.kind != "delete" or bool(binding.step.block))

    def names(self) -> list[str]:
        starred = (name for star in self.bindings.stars for name in self._starred(star))
        return list(dict.fromkeys([*starred, *self.bindings.events]))

    def public_names(self) -> list[str]:
        listed = self.find("__all__", None) if "__all__" in self.bindings.events else None
        if isinstance(listed, Seq) and listed.whole:
            return [name for name in map(constant, listed.items) if isinstance(name, str)]
        return [name for name in self.names() if not name.startswith("_") and self.holds(name)]

    def _starred(self, star: Event) -> dict[str, None]:
        if star.node not in self._stars:
            self._stars[star.node] = {}  # for modules that import each other's stars
            self._stars[star.node] = dict.fromkeys(self.evaluator.star(self._imported(star)))
        return self._stars[star.node]

    def _history(self, name: str, events: int, stars: int) -> list[Event]:
        """Return the events from the last sure binding on."""
        own = self.bindings.events.get(name, [])
        start = next((i for i in reversed(range(events)) if own[i].kind in BINDING and not own[i].step.block), None)
        history = own[start or 0 : events]
        for star in reversed(self.bindings.stars[:stars]):
            if start is not None and star.step.number < history[0].step.number:
                break
            if name in self._starred(star):
                history = sorted([*history, star], key=step_number)
                if not star.step.block:
                    break
        return history

    def _resolve(self, name: str, step: Step | None, events: int, stars: int) -> Value | None:
        block = step.block if step else ()
        bound: list[Event] = []
        changes: list[tuple[Event, bool]] = []
        settled = False
        for event in reversed(self._history(name, events, stars)):
            if exclusive(event.step.block, block):
                continue
            sure = always_before(event.step.block, block)
            if event.kind not in BINDING:
                changes.append((event, sure))
                continue
            bound.append(event)
            if settled := sure:
                break
        candidates = [self._bound(name, event) for event in reversed(bound) if event.kind != "delete"]
        if not settled and (before := self._inherited(name, changed=bool(changes))) is not None:
            candidates.insert(0, before)
        if not candidates:
            return None
        value = self._merge(candidates, imports=all(event.kind == "import" for event in bound))
        for event, sure in reversed(changes):
            value = changed(name, value, event, Context(self, event.step), sure=sure)
        # In a loop, what comes later has also come before.
        around = loops(block) - (loops(bound[-1].step.block) if settled else set())
        if around and any(e.kind != "pass" and around & loops(e.step.block) for e in self._later(name, events)):
            return unknown(value.origin, value)
        return self._unless_changed_by_functions(name, value) if self.parent is None else value

    def _later(self, name: str, events: int) -> list[Event]:
        return self.bindings.events.get(name, [])[events:]

    def _inherited(self, name: str, *, changed: bool) -> Value | None:
        """Return what a name holds before this scope binds it."""
        if name in self.given:
            return self.given[name]
        outer = changed and self.parent and not (isinstance(self.body, Function) and self.bindings.binds(name))
        return self.parent.lookup(name, Origin(self.source, _EMPTY)) if outer and self.parent else None

    def _merge(self, candidates: list[Value], *, imports: bool) -> Value:
        if len(candidates) == 1:
            return candidates[0]
        origin = candidates[-1].origin
        # `try: import pytest` and `except ImportError: pytest = None`: a file that uses it has it.
        real = [value for value in candidates if not (isinstance(value, Const) and value.value is None)]
        if real and all(isinstance(value, Ref) and value[1:] == real[0][1:] for value in real):
            return real[0]
        if imports:  # the same thing, tried under two names
            found = [self.evaluator.resolve_import(value) for value in candidates]
            ends = {id(list(self.evaluator.import_chain(value))[-1]): value for value in candidates}
            inside = [value for value, end in zip(candidates, found, strict=True) if not isinstance(end, Ref)]
            if len(inside) == 1 or (inside and len(ends) == 1):
                return inside[0]
        if all(isinstance(value, Defined) for value in candidates):
            return either(origin, candidates)
        return unknown(origin, *candidates)

    def _unless_changed_by_functions(self, name: str, value: Value) -> Value:
        if isinstance(value, Ref | Defined) or not (is_container(value) or self.source.declares_globals):
            return value
        changers = [
            Defined(Origin(self.source, body), body, Context(self, None))
            for how, body in self.source.changed_by_functions.get(name, ())
            if (how == "rebinds" or is_container(value)) and not isinstance(body, ast.Module)
        ]
        return unknown(value.origin, value, *changers) if changers else value

    def _bound(self, name: str, event: Event) -> Value:
        context, node = Context(self, event.step), event.node
        if event.kind == "import":
            ref = self._imported(event)
            return ref._replace(parts=(*ref.parts, name)) if getattr(node, "name", "") == "*" else ref
        if isinstance(node, Function | ast.ClassDef):
            return Defined(context.origin(node), node, context)
        if event.kind == "assign" and isinstance(node, ast.expr):
            value = context.infer_lazily(node) if event.path else operand(name, node, context)
            for index, length in event.path:
                value = unpack(value, length, self.evaluator)[index]
            return value
        # A loop's variable, or the like. What it comes from tells whether marks are involved.
        binding = getattr(event.step.statement, "iter", None) or getattr(node, "value", None)
        return unknown(
            context.origin(node), *([context.infer_lazily(binding)] if isinstance(binding, ast.expr) else [])
        )

    def _imported(self, event: Event) -> Ref:
        statement, alias = event.step.statement, event.node
        assert isinstance(alias, ast.alias)
        origin = Origin(self.source, statement)
        if not isinstance(statement, ast.ImportFrom):
            parts = tuple(alias.name.split("."))
            return Ref(origin, parts if alias.asname else parts[:1])
        folder = self.source.path if statement.level else ""
        for _ in range(statement.level):
            folder = os.path.dirname(folder)
        module = statement.module.split(".") if statement.module else []
        return Ref(origin, (*module, *([] if alias.name == "*" else [alias.name])), folder)


_EMPTY = ast.Module(body=[], type_ignores=[])
