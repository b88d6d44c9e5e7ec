"""Proving an edit safe as far as its own file goes."""

from __future__ import annotations

import ast
import bisect

from ..._infer import Evaluator
from ..._model.declarations import Position
from .meanings import Meanings
from .proof import Prover, Reach
from .routes import AS_KEY, Carrier
from .syntax import Syntax


class FixSafety:
    """Looks at one file, whose marks the evaluator has read, and at the helpers that it calls."""

    def __init__(self, evaluator: Evaluator) -> None:
        source = evaluator.source
        syntax = Syntax()
        self._prover = Prover(Meanings(syntax, lambda: evaluator))
        # Both are keyed by where the node starts.
        self._keywords_and_lists: dict[Position, Carrier] = {}
        self._strings: dict[Position, Carrier] = {}
        for node in syntax.index(source).nodes:
            match node:
                case ast.Constant(value=str()):
                    self._strings[source.position(node)] = Carrier(node, ())
                case ast.keyword():
                    self._keywords_and_lists[source.position(node)] = Carrier(node, (AS_KEY,))
                case ast.List() | ast.Tuple() | ast.Set():
                    self._keywords_and_lists[source.position(node)] = Carrier(node, ())
        self._string_starts = sorted(self._strings)

    def only_for_marks(self, position: Position) -> bool:
        return self.reach(position) is not None

    def reach(self, position: Position) -> Reach | None:
        """Follow what an edit at this position changes. Return None if more than marks may use it."""
        return self._prover.prove([self._edited_at(position)])

    def _edited_at(self, position: Position) -> Carrier:
        if position in self._keywords_and_lists:
            return self._keywords_and_lists[position]
        # Any other edit is inside a string: the last one that starts at or before it.
        index = bisect.bisect(self._string_starts, position) - 1
        return self._strings[self._string_starts[index]]
