"""The marks and parameter tables of one level: a function, a class or a module."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..._infer import classes, containers
from ..._infer.mentions import involves_marks
from ..._infer.values import Applied, Defined, Either, MarkValue, Param, Unknown
from ..._model.declarations import Mark, Position
from .marks import decorators, read_marks

if TYPE_CHECKING:
    from ..._infer.evaluator import Evaluator
    from ..._infer.scope import Scope

Table = tuple[tuple[Mark, ...], ...]


class Level(NamedTuple):
    marks: tuple[Mark, ...]
    tables: tuple[Table, ...] = ()


def unreadable(position: Position) -> Level:
    return Level((Mark("", position, certain=False),))


def module_level(top: Scope) -> Level:
    return _level(_pytestmark(top, top.evaluator), top.evaluator)


def _pytestmark(scope: Scope, evaluator: Evaluator) -> list[Applied]:
    lost = Unknown(scope.before(None).origin(scope.source.tree), may_hide_marks=True)
    value = evaluator.within_budget(lambda: scope.find("pytestmark", None), lost)
    if value is None:
        return []
    binding = scope.last_binding("pytestmark")
    origin = scope.before(None).origin(binding.step.statement) if binding else value.origin
    return [Applied(origin, Either(origin, (value,)) if binding and binding.step.block else value)]


def own_level(defined: Defined) -> Level:
    evaluator = defined.context.evaluator
    if "pytestmark" in defined.attributes:
        uses = [Applied(defined.origin, defined.attributes["pytestmark"])]
    else:
        in_body = _pytestmark(classes.build(defined).scope, evaluator) if classes.is_class(defined) else []
        uses = [*in_body, *decorators(defined)]
    return _level([*uses, *defined.marks], evaluator)


def _level(uses: Sequence[Applied], evaluator: Evaluator) -> Level:
    if not uses:
        return Level(())

    def read() -> Level:
        marks, tables = read_marks(uses, evaluator)
        return Level(marks, tuple(_table(table, evaluator) for table in tables if len(table.positional) > 1))

    return evaluator.within_budget(read, unreadable(uses[0].origin.position))


def _table(mark_value: MarkValue, evaluator: Evaluator) -> Table:
    rows = containers.sequence(mark_value.positional[1], evaluator)
    if not rows.items:  # pytest skips a test that has no parameters to run with
        return ((Mark("skip", rows.origin.position),),)
    table: list[tuple[Mark, ...]] = []
    for row in map(evaluator.resolve_import, rows.items):
        if isinstance(row, Param):
            table.append(read_marks(row.marks, evaluator)[0])
        elif isinstance(row, Unknown | Either) and involves_marks(row, evaluator):
            table.append(unreadable(row.origin.position).marks)
        else:
            table.append(())
    return tuple(table)
