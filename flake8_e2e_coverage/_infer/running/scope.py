"""What a name holds in a test that runs."""

from __future__ import annotations

import ast
import functools

from ..._source.bindings import Event, count_before
from ..._source.steps import Block, Step, skips_rest_of_pass
from .. import changes
from ..scope import Scope
from ..values import Value, either, truth_of
from . import edits, objects


class RunningScope(Scope):
    @property
    def decides_conditions(self) -> bool:
        """A test runs with its constants as they stand."""
        return True

    def follows(self, name: str, change: ast.AST) -> bool:
        """A call that is a statement is followed too, with what it does to its arguments."""
        return super().follows(name, change) or any(
            event.node is change for event in self.bindings.events.get(name, ())
        )

    def _arm_passed(self, statement: ast.stmt) -> int | None:
        if not isinstance(statement, ast.For):
            return super()._arm_passed(statement)
        iterated = self.before(self.bindings.step_of[statement]).infer(statement.iter)
        return 1 if truth_of(iterated) is False else None

    @functools.cached_property
    def _replayed(self) -> dict[object, tuple[Value, Event | None]]:
        return {}

    def _replay(self, name: str, step: Step | None, block: Block) -> tuple[Value, Event | None] | None:
        """The tracer asks after each of a long run of changes, so only the last change is new."""
        events = self.bindings.events.get(name, [])
        count = count_before(events, step)
        replayed = self._replayed.get((name, count - 1, block))
        if replayed and _is_plain_change(last := events[count - 1], block):
            replayed = (
                changes.apply(name, replayed[0], [changes.Change(last, self.before(last.step), True)]),
                replayed[1],
            )
        else:
            replayed = super()._replay(name, step, block)
        if replayed and not self.bindings.star_imports and (replayed[1] or name in self.given):
            self._replayed[name, count, block] = replayed
        return replayed

    def _after_branch(self, name: str, event: Event, block: Block) -> Value | None:
        for depth, (statement, arm) in enumerate(event.step.block):
            if block[depth : depth + 1] == ((statement, arm),) or self._arm_passed(statement) is not None:
                continue
            if not isinstance(statement, ast.If) or skips_rest_of_pass(statement):
                return None
            ends = [event.step.after()._replace(block=(*event.step.block[:depth], (statement, n))) for n in (0, 1)]
            values = [self.evaluator.imports.follow(value) for end in ends if (value := self.find(name, end))]
            return edits.one_or_other(values[0], values[-1]) if values else None
        return None

    def _one_of(self, candidates: list[Value]) -> Value:
        return either(candidates[-1].origin, [self.evaluator.imports.follow(value) for value in candidates])

    def _bound_value(self, name: str, event: Event) -> Value:
        if isinstance(statement := event.step.statement, ast.With | ast.AsyncWith):
            context = self.before(event.step)
            for item in statement.items:
                if item.optional_vars is event.node:
                    return objects.entered(context.infer(item.context_expr), context)
        return super()._bound_value(name, event)


def _is_plain_change(event: Event, block: Block) -> bool:
    """Tell whether it is a change that happens once, earlier in this very block."""
    return not event.binds and event.step.block == block and not isinstance(event.step.statement, ast.For)
