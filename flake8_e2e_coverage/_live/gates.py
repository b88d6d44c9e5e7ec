"""A live ``skipif`` holds only a bool, so its probes are taken from the same mark as the static reader saw it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TypeVar

import pytest

from .._model.declarations import Mark, Test
from .marks import unpacked

M = TypeVar("M", Mark, pytest.Mark)


class Gates:
    """The gates of one test function."""

    def __init__(self, static: Test | None, levels: Sequence[Sequence[pytest.Mark]]) -> None:
        live = [mark for level in levels for mark in level]
        self._shared = _named("skipif", (mark for level in static.levels for mark in level)) if static else []
        self._complete = sum(mark.certain for mark in self._shared) >= len(_named("skipif", live))
        self._of_parameter: dict[int, Mark] = {}
        tables = _named("parametrize", live)
        for mark, table in (
            zip(tables, static.tables, strict=True) if static and len(tables) == len(static.tables) else ()
        ):
            rows = mark.args[1] if len(mark.args) > 1 else mark.kwargs.get("argvalues")
            for row, seen in (
                zip(rows, table, strict=True) if isinstance(rows, list | tuple) and len(rows) == len(table) else ()
            ):
                own = _named("skipif", unpacked(row.marks)) if type(row).__name__ == "ParameterSet" else []
                if len(own) == len(twins := _named("skipif", seen)):
                    self._of_parameter.update(zip(map(id, own), twins, strict=True))

    def of(self, parameter_marks: Sequence[pytest.Mark]) -> tuple[tuple[Mark, ...], bool]:
        """Return the gates of one item, and whether every ``skipif`` on it could be read."""
        twins = [self._of_parameter.get(id(mark)) for mark in _named("skipif", parameter_marks)]
        known = tuple(mark for mark in (*self._shared, *twins) if mark and mark.certain)
        return known, self._complete and all(twin and twin.certain for twin in twins)


def _named(name: str, marks: Iterable[M]) -> list[M]:
    return [mark for mark in marks if mark.name == name]
