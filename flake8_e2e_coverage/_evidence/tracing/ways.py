"""The ways through a block of statements, each with its trace."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from .trace import Trace

# What happens on each way through some statements. A way on which the case is skipped counts for nothing.
End = Literal["goes on", "continues", "breaks", "returns", "raises"]
Ways = dict[End, Trace]


def go_on(ways: Ways, arms: Sequence[Ways], file: str) -> None:
    """Continue the way that goes on through some arms, of which one is taken."""
    before = ways.pop("goes on")
    for end in sorted({end for arm in arms for end in arm}, key="goes on".__eq__):
        way = before if end == "goes on" else before.copy()
        way.add_one_of([arm[end] for arm in arms if end in arm], file)
        _merge(ways, end, way, file)


def one_of(arms: Sequence[Ways], file: str) -> Ways:
    ways: Ways = {"goes on": Trace()}
    go_on(ways, arms, file)
    return ways


def _merge(ways: Ways, end: End, way: Trace, file: str) -> None:
    if end in ways:
        (either := Trace()).add_one_of([ways[end], way], file)
        way = either
    ways[end] = way


def joined(ways: Ways, end: End, file: str) -> Ways:
    """Let a way that jumps join the one that goes on."""
    if end in ways:
        _merge(ways, "goes on", ways.pop(end), file)
    return ways
