"""Applying the fixes of findings, or making a patch of them."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence

from .._config.entries import fixed_start
from .._config.silence import Silencer
from .._fix.apply import Fixed, fixed, patch
from .._fix.safety.importers import Importers
from .._model.declarations import Edit
from .._model.results import Finding
from .._source.file import Source
from .._support.atomic import write_file
from .._support.errors import UserError
from .._support.paths import is_inside, relative
from .discover import discover
from .feedback import Feedback
from .scan import Scanner
from .workspace import Workspace

# Fixing a helper can reveal more to fix in its callers. The limit ends the run if fixes should ever undo each other.
_MAX_ROUNDS = 8


class Fixer:
    """A file that cannot be fixed is recorded in ``failures``, and does not stop the others."""

    def __init__(self, workspace: Workspace, feedback: Feedback) -> None:
        self._workspace = workspace
        self._feedback = feedback
        self.edits = 0
        # The message for each file that failed.
        self.failures: dict[str, str] = {}
        # Pairs of a file with a value that was not fixed, and a file that imports the value and needs it unchanged.
        self.held_back: set[tuple[str, str]] = set()
        # The files that have fixes, but lie outside the project and were not named.
        self.outside: set[str] = set()

    def patch(self, findings: Sequence[Finding]) -> bytes:
        results = list(self._fixed_files(findings))
        self.edits = sum(result.edits for _, result in results)
        # Tools that apply a patch do not follow links.
        return b"".join(patch(relative(os.path.realpath(path), os.getcwd()), result) for path, result in results)

    def apply(self, findings: Sequence[Finding], check_again: Callable[[], Sequence[Finding]]) -> Sequence[Finding]:
        """Write the fixes to the files, and return the findings that remain."""
        for _ in range(_MAX_ROUNDS):
            edits_before = self.edits
            for path, result in self._fixed_files(findings):
                try:
                    write_file(path, result.after, replacing=result.before)
                    self.edits += result.edits
                except UserError as error:
                    self.failures[path] = str(error)
            if self.edits == edits_before:
                break
            findings = check_again()
        return findings

    def _fixed_files(self, findings: Sequence[Finding]) -> Iterator[tuple[str, Fixed]]:
        scanner = Scanner(self._workspace, cases=False)
        importers = Importers(self._all_files, scanner.linter.reader)

        def safe_edits(source: Source) -> list[Edit]:
            edits = [finding.fix for finding in scanner.check(source).findings if finding.fix]
            if not edits:
                return []
            needed_by = importers.running_with(source, [edit.start for edit in edits])
            self.held_back.update((source.path, importer) for importer in needed_by.values())
            return [edit for edit in edits if edit.start not in needed_by]

        # A file and a link to it must be fixed only once.
        by_real_path = {os.path.realpath(finding.path): finding.path for finding in findings if finding.fix}
        allowed = [os.path.realpath(place) for place in self._places_to_fix()]
        for real_path, path in by_real_path.items():
            if path in self.failures:
                continue
            if not any(is_inside(real_path, place) for place in allowed):
                self.outside.add(path)
                continue
            try:
                result = fixed(path, safe_edits)
            except UserError as error:
                self.failures[path] = str(error)
                continue
            if result.edits:
                yield path, result

    def _places_to_fix(self) -> list[str]:
        """Return the root and what the user named. A link in one of them does not bring its target in."""
        root, settings = self._workspace.root, self._workspace.settings
        return [root, *(settings.given or [fixed_start(entry, root) for entry in settings.paths])]

    def _all_files(self) -> list[str]:
        """Include the files that flake8 excludes or pytest passes over: they may still run, and break."""
        silencer = Silencer(self._workspace.settings._replace(flake8={}))
        return discover([self._workspace.root], self._workspace._replace(silencer=silencer), self._feedback)
