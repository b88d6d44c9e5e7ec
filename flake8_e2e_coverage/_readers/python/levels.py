"""The marks of one level: a function, a class or a module."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..._infer import LIMIT_REACHED, Scope, Use, body_scope, decorators, flatten, is_class
from ..._infer.values import Applied, Defined, Ref, Unknown, perhaps
from ..._model.declarations import Mark
from .marks import MarkReader, doubt

# These make new test functions, and the marks above them end up on something that pytest does not collect.
_DROPPING_DECORATORS = ("parameterized.expand", "parameterized.parameters", "parameterized.named_parameters")


class Level(NamedTuple):
    marks: tuple[Mark, ...] = ()
    # What the marks were read from.
    uses: Sequence[Use] = ()


def split_at_dropping_decorator(defined: Defined) -> tuple[tuple[Applied, ...], tuple[Applied, ...]]:
    """Return the decorators that reach a function's tests, and those that do not."""
    uses = decorators(defined)
    if not is_class(defined):
        for index, (_, value) in enumerate(uses):
            if not isinstance(value, Unknown) or not isinstance(value.callee, Ref):
                continue
            if ".".join(value.callee.parts[-2:]) in _DROPPING_DECORATORS:
                return uses[: index + 1], uses[index + 1 :]
    return uses, ()


class LevelReader:
    def __init__(self, marks: MarkReader) -> None:
        self._marks = marks
        self._evaluator = marks.evaluator

    def of_module(self, module: Scope) -> Level:
        return self._read(self._pytestmark(module))

    def of_definition(self, defined: Defined) -> Level:
        if "pytestmark" in defined.attributes:
            uses = [Applied(defined.origin, defined.attributes["pytestmark"])]
        elif is_class(defined):
            uses = [*self._pytestmark(body_scope(defined)), *decorators(defined)]
        else:
            uses = list(split_at_dropping_decorator(defined)[0])
        return self._read([*uses, *defined.marks])

    def _pytestmark(self, scope: Scope) -> list[Applied]:
        context = scope.before(None)
        binding = self._evaluator.within_budget(lambda: scope.last_binding("pytestmark"), None)
        if binding is None:
            return []
        origin = context.origin(binding.step.statement)
        lost = Unknown(origin, doubt=LIMIT_REACHED)
        value = self._evaluator.within_budget(lambda: scope.find("pytestmark", None), lost)
        if value is None:
            return []
        if binding.step.block:
            value = perhaps(origin, value)
        return [Applied(origin, value)]

    def _read(self, applied: Sequence[Applied]) -> Level:
        if not applied:
            return Level()

        def read() -> Level:
            uses = flatten(applied, self._evaluator)
            return Level(self._marks.read(uses), uses)

        return self._evaluator.within_budget(read, Level((doubt(applied[0].origin, LIMIT_REACHED),)))
