"""The marks and parameter tables of one level: a function, a class or a module."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..._infer import LIMIT_REACHED, Scope, body_scope, decorators, flatten, is_class, sequence
from ..._infer.values import Applied, Defined, Either, MarkValue, Param, Unknown, Value, perhaps
from ..._model.declarations import Mark
from .marks import MarkReader, doubt

Table = tuple[tuple[Mark, ...], ...]


class Level(NamedTuple):
    marks: tuple[Mark, ...] = ()
    tables: tuple[Table, ...] = ()


class LevelReader:
    def __init__(self, marks: MarkReader) -> None:
        self._marks = marks
        self._evaluator = marks.evaluator
        # By the id of the rows, which are kept so that no other value can take that id.
        self._tables: dict[int, tuple[Value, Table]] = {}

    def of_module(self, module: Scope) -> Level:
        return self._read(self._pytestmark(module))

    def of_definition(self, defined: Defined) -> Level:
        if "pytestmark" in defined.attributes:
            uses = [Applied(defined.origin, defined.attributes["pytestmark"])]
        elif is_class(defined):
            uses = [*self._pytestmark(body_scope(defined)), *decorators(defined)]
        else:
            uses = list(decorators(defined))
        return self._read([*uses, *defined.marks])

    def _pytestmark(self, scope: Scope) -> list[Applied]:
        context = scope.before(None)
        binding = self._evaluator.within_budget(lambda: scope.last_binding("pytestmark"), None)
        if binding is None:
            return []
        origin = context.origin(binding.step.statement)
        value = self._evaluator.within_budget(
            lambda: scope.find("pytestmark", None), Unknown(origin, doubt=LIMIT_REACHED)
        )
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
            tables = []
            for value, _, is_sure in uses:
                if is_sure and isinstance(value, MarkValue) and value.name == "parametrize" and value.rows:
                    tables.append(self.table(value.rows))
            return Level(self._marks.read(uses), tuple(tables))

        return self._evaluator.within_budget(read, Level((doubt(applied[0].origin, LIMIT_REACHED),)))

    def table(self, rows: Value) -> Table:
        if id(rows) not in self._tables:
            listed = sequence(rows, self._evaluator)
            table = tuple(map(self._row, listed.items))
            if not table:  # pytest skips a test that has no parameters to run with
                table = ((Mark("skip", listed.origin.position, skips=True),),)
            self._tables[id(rows)] = rows, table
        return self._tables[id(rows)][1]

    def _row(self, row: Value) -> tuple[Mark, ...]:
        row = self._evaluator.resolve_import(row)
        if isinstance(row, Param):
            return self._marks.read_applied(row.marks)
        if isinstance(row, Unknown | Either) and self._marks.may_hide_marks(row):
            return (self._marks.doubt_about(row, row.origin),)
        return ()
