"""Giving unmarked tests the marker that their code shows, or making a patch that does."""

from __future__ import annotations

import os
from collections.abc import Iterable

from .._config.code_style import code_style
from .._fix.label.plan import Planner
from .._model.declarations import Edit
from .._model.results import Case
from .._source.file import Source
from .editor import Editor
from .lint import Linter
from .workspace import Workspace


class Labeller(Editor):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._reader = Linter.for_workspace(workspace).reader
        self._labelled: dict[str, set[str]] = {}
        # The tests that must be labelled by hand, each with why.
        self.left_out: dict[str, str] = {}

    @property
    def labelled(self) -> dict[str, set[str]]:
        """The ids of the tests that get a marker, by file."""
        return {path: tests for path, tests in self._labelled.items() if tests and path not in self.failures}

    def patch(self, cases: Iterable[Case]) -> bytes:
        return self._patch(_files_that_show_values(cases), self._edits_for)

    def apply(self, cases: Iterable[Case]) -> None:
        self._write(_files_that_show_values(cases), self._edits_for)

    def _edits_for(self, source: Source) -> list[Edit]:
        """This is also asked of the edited text, which is kept only once no test in it wants a marker."""
        with self._reader.evaluators.open(source) as evaluator:
            plan = Planner(self._reader, evaluator, code_style(os.path.dirname(source.path))).plan()
        self._labelled.setdefault(source.path, set()).update(plan.labelled)
        self.left_out.update(plan.left_out)
        return plan.edits


def _files_that_show_values(cases: Iterable[Case]) -> list[str]:
    return sorted({case.position.path for case in cases if case.shown})
