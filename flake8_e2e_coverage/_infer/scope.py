"""What a name holds at a point in a module, a class, a function, or one pass of a loop or a comprehension."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Collection, Iterator, Mapping
from typing import TYPE_CHECKING

from .._source.bindings import Event, count_before, step_number
from .._source.file import Reached, Source
from .._source.label_search import SPELT_NAMES
from .._source.modules import imported_by
from .._source.steps import LOOPS, Block, Step, are_exclusive, arms_of, loops_in
from .._source.syntax import Body, Definition, Function
from . import changes, conditions, containers, decorators, loops, unseen
from .context import Context
from .values import (
    Const,
    Defined,
    Origin,
    Ref,
    Seq,
    Statement,
    Value,
    either,
    is_definition,
    text_of,
    truth_of,
    unknown,
)

if TYPE_CHECKING:
    from .classes import Class
    from .evaluator import Evaluator
    from .faults import Fault
    from .mentions import Searched

_READ_BY_PYTEST = ("pytestmark", "__test__")
_NO_STATEMENTS = ast.Module(body=[], type_ignores=[])


class Scope:
    def __init__(
        self,
        evaluator: Evaluator,
        source: Source,
        body: Body | None,
        parent: Context | None = None,
        caller: Context | None = None,
    ) -> None:
        self.evaluator = evaluator
        self.source = source
        # None for a comprehension.
        self.body = body
        self.bindings = source.bindings(body or _NO_STATEMENTS)
        self.parent = parent
        self.caller = caller
        # For a pass of a loop: the scope whose names it uses, the pass before, and how many there are in all.
        self.home: Scope = parent.scope.home if parent and isinstance(body, ast.For) else self
        self.previous: Scope | None = None
        self.repeats = 1
        self.module: Scope = parent.scope.module if parent else self
        # The function or class whose scope this is.
        self.owner: Defined | None = None
        # A function's arguments, or the variables of a loop or a comprehension.
        self.given: Mapping[str, Value] = {}
        # Whether it runs as part of a test, and not while its module is imported.
        self.is_in_test: bool = any(around.scope.is_in_test for around in (parent, caller) if around)
        # The `return` statements that this call of a function can reach.
        self.exits: list[Step] = []
        # Whether it is forgotten with the checked file.
        self.is_temporary: bool = source is evaluator.source or any(
            around.scope.is_temporary for around in (parent, caller) if around
        )
        (evaluator.temporary_scopes if self.is_temporary else evaluator.shared_scopes).append(self)
        # What has been worked out about the definitions in this scope.
        self.class_scopes: dict[Definition, Scope] = {}
        self.classes: dict[Definition, Class] = {}
        self.decorators: dict[ast.expr, list[Value]] = {}
        self.faults: dict[tuple[Definition, bool], Fault | None] = {}
        self.inferred: dict[tuple[ast.expr, int | None], Value] = {}
        self.opened_calls: dict[object, Scope] = {}
        self.passes: dict[ast.stmt, list[Scope]] = {}
        self.changed_by: dict[tuple[str, bool], list[Statement]] = {}
        self.possible_lineages: dict[Definition, list[Defined]] = {}
        self.code: dict[object, Searched] = {}
        self.reported_in_helper: dict[Definition, set[object]] = {}
        # For the body of an Enum: each member, with the first that has the same value.
        self.enum_names: dict[str, str] | None = None
        self._values: dict[object, Value | None] = {}
        self._in_progress: set[object] = set()
        self._decided: dict[ast.If, bool | None] = {}
        self._settled: dict[ast.stmt, bool | None] = {}
        self._public_names: dict[str, None] | None = None
        self._star_names: dict[ast.AST, Collection[str]] = {}

    def inner(
        self,
        body: Body | None,
        parent: Context,
        given: Mapping[str, Value],
        caller: Context | None,
        owner: Defined | None = None,
    ) -> Scope:
        scope = type(self)(self.evaluator, self.source, body, parent, caller)
        scope.owner = owner
        scope.given = given
        return scope

    def before(self, step: Step | None) -> Context:
        return Context(self, step)

    @property
    def origin(self) -> Origin:
        return Origin(self.source, self.body or _NO_STATEMENTS)

    def statement_around(self, change: Reached) -> Statement:
        step = self.bindings.step_of[change.way[0]] if change.way else change.event.step
        return Statement(Origin(self.source, step.statement), self.before(step))

    def exit_after(self, step: Step | None) -> Step | None:
        """Return the point at which the scope is left after a step. None is its end."""
        return next((each for each in self.exits if step and each.number >= step.number), None)

    def find(self, name: str, step: Step | None) -> Value | None:
        """Return what this scope itself binds a name to, just before a step."""
        stars = self.bindings.star_imports
        if name not in self.bindings.events and not stars:
            given = self.given.get(name)
            return given and unseen.of_variable(self, name, given)
        block = step.block if step else ()
        key = name, count_before(self.bindings.events.get(name, []), step), count_before(stars, step), block
        if key in self._in_progress:  # a circle of imports
            self.evaluator.depends_on_order = True
            return None
        if key not in self._values:
            self._in_progress.add(key)
            try:
                self._values[key] = self._resolve(name, step, block)
            finally:
                self._in_progress.discard(key)
        return self._values[key]

    def last_binding(self, name: str) -> Event | None:
        return next((event for event in reversed(self.history(name, None)) if event.binds), None)

    def names(self) -> list[str]:
        """Return the names that may be bound at the end."""
        starred = [name for star in self.bindings.star_imports for name in self._names_from(star)]
        return [name for name in dict.fromkeys([*starred, *self.bindings.events]) if self.is_bound_at_end(name)]

    def is_bound_at_end(self, name: str) -> bool:
        binding = self.last_binding(name)
        return binding is not None and (binding.kind != "delete" or bool(binding.step.block))

    def public_names(self) -> Collection[str]:
        """Return the names that a star import takes from this module."""
        if self._public_names is None:
            listed = self.find("__all__", None) if "__all__" in self.bindings.events else None
            if isinstance(listed, Seq) and listed.complete:
                # The search for labels relies on some submodules being spelt where they are used.
                hidden = set(SPELT_NAMES) - self.bindings.events.keys()
                texts = [text_of(item) for item in listed.items]
                self._public_names = dict.fromkeys(text for text in texts if text and text not in hidden)
            else:
                self._public_names = dict.fromkeys(name for name in self.names() if not name.startswith("_"))
        return self._public_names

    def star_modules(self) -> Iterator[Ref]:
        return map(self._imported, self.bindings.star_imports)

    def _names_from(self, star: Event) -> Collection[str]:
        if star.node in self._in_progress:  # modules that import each other's stars
            self.evaluator.depends_on_order = True
            return ()
        if star.node not in self._star_names:
            self._in_progress.add(star.node)
            try:
                self._star_names[star.node] = self.evaluator.imports.star_names(self._imported(star), self)
            finally:
                self._in_progress.discard(star.node)
        return self._star_names[star.node]

    def history(self, name: str, step: Step | None) -> list[Event]:
        """Return what happens to a name before a step, from its last unconditional binding on."""
        events = self.bindings.events.get(name, [])
        history = []
        start = -1
        for index in reversed(range(count_before(events, step))):
            history.append(events[index])
            if events[index].binds and not events[index].step.block:
                start = events[index].step.number
                break
        history.reverse()
        stars = self.bindings.star_imports
        for star in reversed(stars[: count_before(stars, step)]):
            if star.step.number < start:
                break
            if name in self._names_from(star):
                history = sorted([*history, star], key=step_number)
                if not star.step.block:
                    break
        return history

    @property
    def decides_conditions(self) -> bool:
        """A call's arguments or a loop's variables may settle a condition here.

        Elsewhere both arms count, since a switch at the top of a file is there to be turned.
        """
        return self.caller is not None or not isinstance(self.body, ast.Module | Definition)

    def follows(self, name: str, change: ast.AST) -> bool:
        """Tell whether a change of a name is followed in order. Any other makes its value unknown."""
        return change in self.bindings.in_order

    def decide(self, statement: ast.If) -> bool | None:
        """Return the truth of a condition, if it is settled."""
        if not self.decides_conditions:
            return None
        if statement not in self._decided:
            self._decided[statement] = truth_of(self.before(self.bindings.step_of[statement]).infer(statement.test))
        return self._decided[statement]

    def may_run(self, block: Block) -> bool:
        """Tell whether a block can be entered, given the call's arguments."""
        for statement, arm in block:
            if isinstance(statement, ast.If) and self.decide(statement) is (arm == 1):
                return False
        return True

    def is_settled(self, block: Block) -> bool | None:
        """Tell whether a block is entered, as far as the literals and constants of this file settle it."""
        answer: bool | None = True
        for statement, arm in block:
            if isinstance(statement, ast.If) and statement not in self._settled:
                before = self.before(self.bindings.step_of[statement])
                self._settled[statement] = conditions.settled_truth(statement.test, before)
            if self._settled.get(statement) is None:
                answer = None
            elif self._settled[statement] is (arm == 1):
                return False
        return answer

    def has_run(self, earlier: Block, later: Block) -> bool | None:
        """Tell whether a statement in one block has run by the time that another is reached. None means perhaps."""
        if are_exclusive(earlier, later):
            return False
        answer: bool | None = True
        for depth, (statement, arm) in enumerate(earlier):
            if later[depth : depth + 1] == ((statement, arm),):
                continue
            passed = None if any(statement is around for around, _ in later) else self._arm_passed(statement)
            if passed is None:
                answer = None
            elif passed != arm:
                return False
        return answer

    def _arm_passed(self, statement: ast.stmt) -> int | None:
        """Return the arm that was taken to get past an ``if`` or a ``try``, if only one can have been."""
        if isinstance(statement, ast.If) and (truth := self.decide(statement)) is not None:
            return 0 if truth else 1
        if not isinstance(statement, ast.If | ast.Try):
            return None
        open_arms = []
        for statements, number in arms_of(statement):
            leaves = statements and isinstance(statements[-1], ast.Return | ast.Raise)
            if number is not None and not leaves:
                open_arms.append(number)
        return open_arms[0] if len(open_arms) == 1 else None

    def _resolve(self, name: str, step: Step | None, block: Block) -> Value | None:
        replayed = self._replay(name, step, block)
        if replayed is None:
            return None
        value, sure_binding = replayed
        if self._changes_on_earlier_pass(name, step, sure_binding):
            return unknown(value.origin, value)
        return unseen.of_variable(self, name, value)

    def _replay(self, name: str, step: Step | None, block: Block) -> tuple[Value, Event | None] | None:
        """Return what the statements before a step make of a name, and the last that surely binds it."""
        history: list[changes.Change] = []
        sure_binding = merged = None
        for event in reversed(self.history(name, step)):
            event = self._whole_loop(name, event, block) or event
            has_run = self.has_run(event.step.block, block)
            if has_run is None and (merged := self._after_branch(name, event, block)):
                sure_binding = event
                break
            # Which tests there are goes by the constants as they stand. For a value, both arms count.
            if has_run is None and (event.kind in ("define", "import", "delete") or name in _READ_BY_PYTEST):
                has_run = self.is_settled(event.step.block)
            if has_run is not False:
                history.append(changes.Change(event, self.before(event.step), bool(has_run)))
            if has_run and event.binds:
                sure_binding = event
                break
        history.reverse()
        candidates: list[Value] = [merged] if merged else []
        is_changed = any(not change.event.binds for change in history)
        if not sure_binding and (earlier := self._value_from_outside(name, is_changed=is_changed)):
            candidates.append(earlier)
        all_imports = all(change.event.kind == "import" for change in history if change.event.binds)
        for binds, run in itertools.groupby(history, lambda change: change.event.binds):
            if binds:
                for event, _, _ in run:
                    self._add_candidate(name, event, candidates)
            elif candidates:
                candidates = [changes.apply(name, self._merge(candidates, all_imports=all_imports), list(run))]
        return (self._merge(candidates, all_imports=all_imports), sure_binding) if candidates else None

    def _after_branch(self, name: str, event: Event, block: Block) -> Value | None:
        """Return what a name holds after an undecided branch around an event, if that can be told from its arms."""
        return None

    def _whole_loop(self, name: str, event: Event, block: Block) -> Event | None:
        """Return one event for the loop that an event is part of, if all its passes have run and can be followed."""
        around = [statement for statement, arm in event.step.block if isinstance(statement, LOOPS) and arm == 0]
        if isinstance(event.step.statement, ast.For):
            around.append(event.step.statement)
        loop = next((each for each in around if (each, 0) not in block), None)
        if loop is None or not self.has_run(self.bindings.step_of[loop].block, block):
            return None
        passes = loops.passes(self, loop)
        if not passes or not loops.runs_to_its_end(passes[0]):
            return None
        # In this order, no pass has to go back through all those before it.
        if not self.evaluator.budget.run(lambda: [each.find(name, None) for each in passes][-1], None):
            return None
        return Event("loop", self.bindings.step_of[loop], loop)

    def _add_candidate(self, name: str, event: Event, candidates: list[Value]) -> None:
        """Keep the likeliest last: what an ``except`` binds is only a fallback."""
        if event.kind == "delete":
            return
        if any(isinstance(statement, ast.Try) and arm > 0 for statement, arm in event.step.block):
            candidates.insert(0, self._bound_value(name, event))
        else:
            candidates.append(self._bound_value(name, event))

    def _changes_on_earlier_pass(self, name: str, step: Step | None, sure_binding: Event | None) -> bool:
        """A later assignment in the same loop can reach this line on the next pass."""
        if step is None or not step.block:
            return False
        loops = loops_in(step.block)
        if sure_binding:
            loops -= loops_in(sure_binding.step.block)
        events = self.bindings.events.get(name, [])
        later = events[count_before(events, step) :]
        return any(event.kind != "pass" and loops & loops_in(event.step.block) for event in later)

    def _value_from_outside(self, name: str, *, is_changed: bool) -> Value | None:
        """Return what a name holds before this scope binds it."""
        if name in self.given:
            return self.given[name]
        if self.parent and self.home is not self:
            scope, step = self.previous.before(None) if self.previous else self.parent
            if earlier := scope.find(name, step):
                return (
                    unknown(earlier.origin, earlier) if self.previous and not loops.runs_to_its_end(self) else earlier
                )
        if not is_changed or self.parent is None or (isinstance(self.body, Function) and self.bindings.is_local(name)):
            return None
        return self.parent.lookup(name, self.origin)

    def _merge(self, candidates: list[Value], *, all_imports: bool) -> Value:
        """Return the value of a name that several statements may have bound."""
        if len(candidates) == 1:
            return candidates[0]
        # `try: import pytest` and `except ImportError: pytest = None`: a file that uses it has it.
        real = [value for value in candidates if not (isinstance(value, Const) and value.value is None)]
        targets = [value.target for value in real if isinstance(value, Ref)]
        if len(targets) == len(real) and len(set(targets)) == 1:
            return real[0]
        if all_imports and (only := self._only_import_that_works(candidates)):
            return only
        return self._one_of(candidates)

    def _one_of(self, candidates: list[Value]) -> Value:
        """A name that is bound under a condition is unreadable, unless each candidate is a function or a class."""
        origin = candidates[-1].origin
        resolved = [self.evaluator.imports.follow(value) for value in candidates]
        return either(origin, resolved) if all(map(is_definition, resolved)) else unknown(origin, *candidates)

    def _only_import_that_works(self, candidates: list[Value]) -> Value | None:
        """Return the one object that is found, where the same thing is tried under several names."""
        ends = [self.evaluator.imports.chain(value)[-1] for value in candidates]
        found = {id(end): value for value, end in zip(candidates, ends, strict=True) if not isinstance(end, Ref)}
        if len(found) == 1:
            return found.popitem()[1]
        is_one_foreign_thing = not found and len({end.target for end in ends if isinstance(end, Ref)}) == 1
        return candidates[0] if is_one_foreign_thing else None

    def _bound_value(self, name: str, event: Event) -> Value:
        context, node = self.before(event.step), event.node
        if isinstance(node, ast.alias):
            return self.imported(name, event)
        if event.kind == "loop":
            return self.passes[event.step.statement][-1].find(name, None) or unknown(context.origin(node))
        if isinstance(node, Definition):
            return Defined(context.origin(node), node, context)
        if event.kind == "assign" and isinstance(node, ast.expr):
            return _assigned_value(name, node, event, context)
        # What such a variable comes from tells whether marks are involved.
        if isinstance(event.step.statement, ast.For | ast.AsyncFor):
            return unknown(context.origin(node), context.infer_lazily(event.step.statement.iter))
        if isinstance(node, ast.NamedExpr):
            return unknown(context.origin(node), context.infer_lazily(node.value))
        if isinstance(event.step.statement, ast.Assign):
            return unknown(context.origin(node), context.infer_lazily(event.step.statement.value))
        return unknown(context.origin(node))

    def imported(self, name: str, event: Event) -> Ref:
        """Return what an import binds a name to."""
        ref = self._imported(event)
        if isinstance(event.node, ast.alias) and event.node.name == "*":
            return ref._replace(parts=(*ref.parts, name))
        return ref

    def _imported(self, event: Event) -> Ref:
        statement, alias = event.step.statement, event.node
        assert isinstance(alias, ast.alias)
        return Ref(Origin(self.source, statement), *imported_by(alias, statement, self.source.path))


def _assigned_value(name: str, node: ast.expr, event: Event, context: Context) -> Value:
    if not event.unpacking:
        return decorators.infer_for_name(name, node, context)
    value = context.infer_lazily(node)
    for index, length in event.unpacking:
        value = containers.unpack(value, length, context.evaluator)[index]
    return value
