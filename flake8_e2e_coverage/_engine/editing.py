"""Changing a project's files, or making a patch of the changes: the fixes of findings, and new markers."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence

from .._config.code_style import code_style
from .._config.entries import fixed_start
from .._fix.apply import Fixed, fixed, patch
from .._model.cases import Case
from .._model.declarations import Edit
from .._model.findings import Finding
from .._source.file import Source
from .._support.errors import UserError
from .._support.paths import is_inside, relative, write_file
from .lint import Linter
from .scan import Scanner
from .workspace import Workspace

EditsFor = Callable[[Source], Sequence[Edit]]
# Fixing a helper can reveal more to fix in its callers. The limit ends the run if fixes should ever undo each other.
_MAX_ROUNDS = 8


class Editor:
    """A file that cannot be changed is recorded in ``failures``, and does not stop the others."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.edits = 0
        # The message for each file that failed.
        self.failures: dict[str, str] = {}
        # The files that were to be changed, but lie outside the project and were not named.
        self.outside: set[str] = set()

    def _patch(self, paths: Iterable[str], edits_for: EditsFor) -> bytes:
        results = list(self._edited_files(paths, edits_for))
        self.edits = sum(result.edits for _, result in results)
        # Tools that apply a patch do not follow links.
        return b"".join(patch(relative(os.path.realpath(path), os.getcwd()), result) for path, result in results)

    def _write(self, paths: Iterable[str], edits_for: EditsFor) -> None:
        for path, result in self._edited_files(paths, edits_for):
            try:
                write_file(path, result.after, replacing=result.before)
                self.edits += result.edits
            except UserError as error:
                self.failures[path] = str(error)

    def _edited_files(self, paths: Iterable[str], edits_for: EditsFor) -> Iterator[tuple[str, Fixed]]:
        # A file and a link to it must be changed only once.
        by_real_path = {os.path.realpath(path): path for path in paths}
        allowed = [os.path.realpath(place) for place in self._places_to_edit()]
        for real_path, path in by_real_path.items():
            if path in self.failures:
                continue
            if not any(is_inside(real_path, place) for place in allowed):
                self.outside.add(path)
                continue
            try:
                result = fixed(path, edits_for)
            except UserError as error:
                self.failures[path] = str(error)
                continue
            if result.edits:
                yield path, result

    def _places_to_edit(self) -> list[str]:
        """Return the root and what the user named. A link in one of them does not bring its target in."""
        root, settings = self._workspace.root, self._workspace.settings
        return [root, *(settings.given or [fixed_start(entry, root) for entry in settings.paths])]


class Fixer(Editor):
    def __init__(self, workspace: Workspace, *, unsafe: bool) -> None:
        super().__init__(workspace)
        self._unsafe = unsafe

    def patch(self, findings: Sequence[Finding]) -> bytes:
        return self._patch(self._files_to_fix(findings), self._edit_finder())

    def apply(self, findings: Sequence[Finding], check_again: Callable[[], Sequence[Finding]]) -> Sequence[Finding]:
        """Write the fixes to the files, and return the findings that remain."""
        for _ in range(_MAX_ROUNDS):
            edits_before = self.edits
            self._write(self._files_to_fix(findings), self._edit_finder())
            if self.edits == edits_before:
                break
            findings = check_again()
        return findings

    def _files_to_fix(self, findings: Sequence[Finding]) -> list[str]:
        return [edit.start.path for edit in self._allowed_edits(findings)]

    def _edit_finder(self) -> EditsFor:
        """What this returns remembers the files that it has read, so each round needs its own."""
        scanner = Scanner(self._workspace, cases=False)
        return lambda source: self._allowed_edits(scanner.findings_in(source))

    def _allowed_edits(self, findings: Sequence[Finding]) -> list[Edit]:
        return [each.fix for each in findings if each.fix and (each.fix.is_safe or self._unsafe)]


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
        from .._evidence.label import Planner

        with self._reader.evaluators.open(source) as evaluator:
            plan = Planner(self._reader, evaluator, code_style(os.path.dirname(source.path))).plan()
        self._labelled.setdefault(source.path, set()).update(plan.labelled)
        self.left_out.update(plan.left_out)
        return plan.edits


def _files_that_show_values(cases: Iterable[Case]) -> list[str]:
    return sorted({case.position.path for case in cases if case.code.shown})
