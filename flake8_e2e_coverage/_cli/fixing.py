"""``check --fix`` and ``check --diff``."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence

from .._config.silence import Silencer
from .._fix.apply import Fixed, fixed, patch
from .._fix.safety.importers import Importers
from .._model.declarations import Edit
from .._model.results import Finding
from .._source.file import Source
from .._support.atomic import write_file
from .._support.errors import UserError
from .._support.paths import relative
from .discover import discover
from .scan import Scanner
from .workspace import Workspace

_MAX_ROUNDS = 8


class Fixer:
    """One file's failure does not stop the others."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.edits = 0
        # By file, what went wrong.
        self.failures: dict[str, str] = {}
        # Each file that keeps a value, with a file that imports and needs it.
        self.held_back: set[tuple[str, str]] = set()

    def patch(self, findings: Sequence[Finding]) -> bytes:
        results = list(self._results(findings))
        self.edits = sum(result.edits for _, result in results)
        # Tools that apply a patch do not follow links.
        return b"".join(patch(relative(os.path.realpath(path), os.getcwd()), result) for path, result in results)

    def apply(self, findings: Sequence[Finding], scan: Callable[[], Sequence[Finding]]) -> Sequence[Finding]:
        """Return the findings that remain. A mended helper can bring out more to fix in the files that call it."""
        for _ in range(_MAX_ROUNDS):
            before = self.edits
            for path, result in self._results(findings):
                try:
                    write_file(path, result.after, replacing=result.before)
                    self.edits += result.edits
                except UserError as error:
                    self.failures[path] = str(error)
            if self.edits == before:
                break
            findings = scan()
        return findings

    def _results(self, findings: Sequence[Finding]) -> Iterator[tuple[str, Fixed]]:
        workspace = self._workspace
        scanner = Scanner(workspace, cases=False)
        # A test that flake8 leaves out still runs.
        whole = workspace._replace(silencer=Silencer(workspace.settings._replace(flake8={})))
        importers = Importers(lambda: discover([whole.root], whole), workspace.taxonomy, scanner.disk)

        def safe_edits(source: Source) -> list[Edit]:
            edits = [finding.fix for finding in scanner.check(source).findings if finding.fix]
            users = importers.running_with(source, [edit.start for edit in edits]) if edits else {}
            self.held_back.update((source.path, user) for user in users.values())
            return [edit for edit in edits if edit.start not in users]

        # A file and a link to it are one file.
        for path in {os.path.realpath(finding.path): finding.path for finding in findings if finding.fix}.values():
            try:
                if path not in self.failures and (result := fixed(path, safe_edits)).edits:
                    yield path, result
            except UserError as error:
                self.failures[path] = str(error)
