"""Telling whether a literal serves only marks. Rewriting one that a test also runs with would change the test."""

from __future__ import annotations

import ast
import bisect

from ..._infer.evaluator import Evaluator
from ..._model.declarations import Position
from .escape import KEY, EscapeAnalysis, Holder
from .usage import Usage

# Steps for a whole file. Once they are gone, each literal still has enough to get to a marker nearby.
_FILE_STEPS = 1_000_000
_LITERAL_STEPS = 100


class FixSafety:
    """Looks at one file, whose marks have been read, and at the helpers that it calls."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._project = evaluator
        self._usage = Usage()
        self._left = _FILE_STEPS
        self._starting: dict[Position, Holder] = {}
        self._strings: dict[Position, Holder] = {}
        for node in self._usage.add(evaluator.source):
            match node:
                case ast.Constant(value=str()):
                    self._strings[evaluator.source.position(node)] = node, ()
                case ast.keyword():
                    self._starting[evaluator.source.position(node)] = node, (KEY,)
                case ast.List() | ast.Tuple() | ast.Set():
                    self._starting[evaluator.source.position(node)] = node, ()
        self._positions = sorted(self._strings)

    def only_for_marks(self, position: Position) -> bool:
        return self.trail(position) is not None

    def trail(self, position: Position) -> EscapeAnalysis | None:
        """Follow what an edit at this place changes: a keyword, a list, or else the string around it."""
        literal = (
            self._starting.get(position) or self._strings[self._positions[bisect.bisect(self._positions, position) - 1]]
        )
        trail = EscapeAnalysis(self._usage, self._project)
        safe = trail.ends_in_marks([literal], max(self._left, _LITERAL_STEPS))
        self._left -= len(trail.seen)
        return trail if safe else None
