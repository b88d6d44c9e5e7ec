"""Telling whether a literal serves only marks. Rewriting one that a test also runs with would change the test."""

from __future__ import annotations

import ast
import bisect

from ..._infer.evaluator import Project
from ..._model.declarations import Place
from .escape import KEY, Holder, Trail
from .usage import Usage

# Steps for a whole file. Once they are gone, each literal still has enough to get to a marker nearby.
_FILE_STEPS = 1_000_000
_LITERAL_STEPS = 100


class Sharing:
    """Looks at one file, whose marks have been read, and at the helpers that it calls."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._usage = Usage()
        self._left = _FILE_STEPS
        self._starting: dict[Place, Holder] = {}
        self._strings: dict[Place, Holder] = {}
        for node in self._usage.add(project.source):
            match node:
                case ast.Constant(value=str()):
                    self._strings[project.source.place(node)] = node, ()
                case ast.keyword():
                    self._starting[project.source.place(node)] = node, (KEY,)
                case ast.List() | ast.Tuple() | ast.Set():
                    self._starting[project.source.place(node)] = node, ()
        self._places = sorted(self._strings)

    def only_for_marks(self, place: Place) -> bool:
        return self.trail(place) is not None

    def trail(self, place: Place) -> Trail | None:
        """Follow what an edit at this place changes: a keyword, a list, or else the string around it."""
        literal = self._starting.get(place) or self._strings[self._places[bisect.bisect(self._places, place) - 1]]
        trail = Trail(self._usage, self._project)
        safe = trail.ends_in_marks([literal], max(self._left, _LITERAL_STEPS))
        self._left -= len(trail.seen)
        return trail if safe else None
