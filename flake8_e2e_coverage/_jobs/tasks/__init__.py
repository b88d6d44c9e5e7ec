"""Task runners. A task is a name for commands, so each runner is one function from a call of it to lines of shell.

With ``check: ; cd tests && pytest $(PART)`` in a Makefile, ``make check PART=unit`` gives the line
``cd tests && pytest unit``, with its place in that file. The shell follows it like any other. Nothing is executed.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable

from . import hatch, just, make, pdm, pixi, poe, tox
from .calls import TaskCall, TaskLine

RUNNERS: dict[str, Callable[[TaskCall], Iterable[TaskLine]]] = {
    "gmake": make.lines,
    "hatch": hatch.lines,
    "just": just.lines,
    "make": make.lines,
    "pdm": pdm.lines,
    "pixi": pixi.lines,
    "poe": poe.lines,
    "poethepoet": poe.lines,
    "tox": tox.lines,
}
