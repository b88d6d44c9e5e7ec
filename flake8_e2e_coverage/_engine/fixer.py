"""Applying the fixes of findings, or making a patch of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from .._config.silence import Silencer
from .._fix.safety.importers import Importers
from .._model.declarations import Edit
from .._model.results import Finding
from .._source.file import Source
from .discover import discover
from .editor import Editor, EditsFor
from .feedback import Feedback
from .scan import Scanner
from .workspace import Workspace

# Fixing a helper can reveal more to fix in its callers. The limit ends the run if fixes should ever undo each other.
_MAX_ROUNDS = 8


class Fixer(Editor):
    def __init__(self, workspace: Workspace, feedback: Feedback) -> None:
        super().__init__(workspace)
        self._feedback = feedback
        # Pairs of a file with a value that was not fixed, and a file that imports the value and needs it unchanged.
        self.held_back: set[tuple[str, str]] = set()

    def patch(self, findings: Sequence[Finding]) -> bytes:
        return self._patch(_files_with_fixes(findings), self._safe_edits())

    def apply(self, findings: Sequence[Finding], check_again: Callable[[], Sequence[Finding]]) -> Sequence[Finding]:
        """Write the fixes to the files, and return the findings that remain."""
        for _ in range(_MAX_ROUNDS):
            edits_before = self.edits
            self._write(_files_with_fixes(findings), self._safe_edits())
            if self.edits == edits_before:
                break
            findings = check_again()
        return findings

    def _safe_edits(self) -> EditsFor:
        """What this returns remembers the files that it has read, so each round needs its own."""
        scanner = Scanner(self._workspace, cases=False)
        importers = Importers(self._all_files, scanner.linter.reader)

        def safe_edits(source: Source) -> list[Edit]:
            edits = [finding.fix for finding in scanner.findings_in(source) if finding.fix]
            if not edits:
                return []
            needed_by = importers.running_with(source, [edit.start for edit in edits])
            self.held_back.update((source.path, importer) for importer in needed_by.values())
            return [edit for edit in edits if edit.start not in needed_by]

        return safe_edits

    def _all_files(self) -> list[str]:
        """Include the files that flake8 excludes or pytest passes over: they may still run, and break."""
        silencer = Silencer(self._workspace.settings._replace(flake8={}))
        return discover([self._workspace.root], self._workspace._replace(silencer=silencer), self._feedback)


def _files_with_fixes(findings: Sequence[Finding]) -> list[str]:
    return [finding.path for finding in findings if finding.fix]
