"""The marks and parameter tables of one level: a function, a class or a module."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..._infer import classes, containers
from ..._infer.mentions import involves_marks
from ..._infer.values import Applied, Defined, Either, Marking, Param, Unknown
from ..._model.declarations import Mark, Place
from .marks import decorators, read_marks

if TYPE_CHECKING:
    from ..._infer.evaluator import Project
    from ..._infer.scope import Scope

Table = tuple[tuple[Mark, ...], ...]


class Level(NamedTuple):
    marks: tuple[Mark, ...]
    tables: tuple[Table, ...] = ()


def unreadable(place: Place) -> Level:
    return Level((Mark("", place, certain=False),))


def module_level(top: Scope) -> Level:
    return _level(_pytestmark(top, top.project), top.project)


def _pytestmark(scope: Scope, project: Project) -> list[Applied]:
    lost = Unknown(scope.at(None).spot(scope.source.tree), suspect=True)
    value = project.attempt(lambda: scope.find("pytestmark", None), lost)
    if value is None:
        return []
    origin = scope.origin("pytestmark")
    spot = scope.at(None).spot(origin.step.statement) if origin else value.spot
    return [Applied(spot, Either(spot, (value,)) if origin and origin.step.block else value)]


def own_level(defined: Defined) -> Level:
    project = defined.at.project
    if "pytestmark" in defined.attributes:
        uses = [Applied(defined.spot, defined.attributes["pytestmark"])]
    else:
        in_body = _pytestmark(classes.build(defined).scope, project) if classes.is_class(defined) else []
        uses = [*in_body, *decorators(defined)]
    return _level([*uses, *defined.marks], project)


def _level(uses: Sequence[Applied], project: Project) -> Level:
    if not uses:
        return Level(())

    def read() -> Level:
        marks, tables = read_marks(uses, project)
        return Level(marks, tuple(_table(table, project) for table in tables if len(table.positional) > 1))

    return project.attempt(read, unreadable(uses[0].spot.place))


def _table(marking: Marking, project: Project) -> Table:
    rows = containers.sequence(marking.positional[1], project)
    if not rows.items:  # pytest skips a test that has no parameters to run with
        return ((Mark("skip", rows.spot.place),),)
    table: list[tuple[Mark, ...]] = []
    for row in map(project.force, rows.items):
        if isinstance(row, Param):
            table.append(read_marks(row.marks, project)[0])
        elif isinstance(row, Unknown | Either) and involves_marks(row, project):
            table.append(unreadable(row.spot.place).marks)
        else:
            table.append(())
    return tuple(table)
