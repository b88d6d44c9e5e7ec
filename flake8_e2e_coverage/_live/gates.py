"""A live ``skipif`` holds only a bool, so its probes are taken from the same mark as the static reader saw it."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from typing import TypeVar

import pytest

from .._model.declarations import Mark, Row, Table, Test
from .marks import parameter_marks, unpacked

M = TypeVar("M", Mark, pytest.Mark)


class Gates:
    """The gates of one test function."""

    def __init__(self, static: Test | None, levels: Sequence[Sequence[pytest.Mark]]) -> None:
        live = list(itertools.chain(*levels))
        # The gates that all parameters share, and for the id() of each parameter's live skipif, the static one.
        self._shared: list[Mark] = []
        self._of_parameter: dict[int, Mark] = {}
        self._fixture_tables: list[Table] = []
        if static:
            self._shared = [mark for mark in _named("skipif", itertools.chain(*static.levels)) if mark.certain]
            tables = _named("parametrize", live)
            static_tables = [table for table in static.tables if not table.fixture]
            self._fixture_tables = [table for table in static.tables if table.fixture]
            if len(tables) == len(static_tables):
                for parametrize, table in zip(tables, static_tables, strict=True):
                    self._match_rows(parametrize, table.rows)
        self._shared_are_complete = len(self._shared) >= len(_named("skipif", live))

    def _match_rows(self, parametrize: pytest.Mark, static_rows: Sequence[Row]) -> None:
        """Marks are matched by their order, which is sound only where both sides have the same number."""
        if len(parametrize.args) > 1:
            rows = parametrize.args[1]
        else:
            rows = parametrize.kwargs.get("argvalues")
        if not isinstance(rows, list | tuple) or len(rows) != len(static_rows):
            return
        for row, static_row in zip(rows, static_rows, strict=True):
            if type(row).__name__ != "ParameterSet":  # pytest does not export the class
                continue
            live, static = _named("skipif", unpacked(row.marks)), _named("skipif", static_row.marks)
            if len(live) == len(static):
                self._of_parameter.update(zip(map(id, live), static, strict=True))

    def of(self, item: pytest.Item) -> tuple[tuple[Mark, ...], bool]:
        """Return the gates of one item, and whether every ``skipif`` on it could be read."""
        live = _named("skipif", parameter_marks(item))
        static = [self._of_parameter[id(mark)] for mark in live if id(mark) in self._of_parameter]
        indices = getattr(getattr(item, "callspec", None), "indices", {})
        for table in self._fixture_tables:
            if table.fixture in indices and indices[table.fixture] < len(table.rows):
                static += _named("skipif", table.rows[indices[table.fixture]].marks)
        gates = [mark for mark in static if mark.certain]
        return (*self._shared, *gates), self._shared_are_complete and len(gates) == len(live)


def _named(name: str, marks: Iterable[M]) -> list[M]:
    return [mark for mark in marks if mark.name == name]
