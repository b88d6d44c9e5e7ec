"""A live ``skipif`` holds only a bool, so its probes are taken from the same mark as the static reader saw it."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from typing import TypeVar

import pytest

from .._model.declarations import Mark, Test
from .marks import unpacked

M = TypeVar("M", Mark, pytest.Mark)


class Gates:
    """The gates of one test function."""

    def __init__(self, static: Test | None, levels: Sequence[Sequence[pytest.Mark]]) -> None:
        live = list(itertools.chain(*levels))
        # The gates that all parameters share, and for the id() of each parameter's live skipif, the static one.
        self._shared: list[Mark] = []
        self._of_parameter: dict[int, Mark] = {}
        if static:
            self._shared = [mark for mark in _named("skipif", itertools.chain(*static.levels)) if mark.certain]
            tables = _named("parametrize", live)
            if len(tables) == len(static.tables):
                for parametrize, static_rows in zip(tables, static.tables, strict=True):
                    self._match_rows(parametrize, static_rows)
        self._shared_are_complete = len(self._shared) >= len(_named("skipif", live))

    def _match_rows(self, parametrize: pytest.Mark, static_rows: Sequence[Sequence[Mark]]) -> None:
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
            live, static = _named("skipif", unpacked(row.marks)), _named("skipif", static_row)
            if len(live) == len(static):
                self._of_parameter.update(zip(map(id, live), static, strict=True))

    def of(self, parameter_marks: Sequence[pytest.Mark]) -> tuple[tuple[Mark, ...], bool]:
        """Return the gates of one item, and whether every ``skipif`` on it could be read."""
        gates = list(self._shared)
        complete = self._shared_are_complete
        for live in _named("skipif", parameter_marks):
            static = self._of_parameter.get(id(live))
            if static and static.certain:
                gates.append(static)
            else:
                complete = False
        return tuple(gates), complete


def _named(name: str, marks: Iterable[M]) -> list[M]:
    return [mark for mark in marks if mark.name == name]
