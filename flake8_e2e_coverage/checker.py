"""The class that flake8 calls."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar

from ._config.settings import DEFAULT_MARKER, OPTIONS, PREFIX, as_ini_text
from ._engine.workspace import Options, Workspace, WorkspaceLoader, find_settings
from ._support.collector import collector_paused, exit_without_collecting
from ._support.errors import NotConfigured, UserError
from ._support.paths import unix_lines

if TYPE_CHECKING:
    import argparse
    import ast

    from ._engine.lint import Linter
    from ._model.findings import Finding
    from ._source.cache import Cache

__all__ = ["Checker"]

# What flake8 calls standard input, unless --stdin-display-name gives it a name.
_STDIN_NAME = "stdin"


class _Flake8Run:
    """What one run of flake8 shares between files.

    The linter is imported inside functions, so that a project that does not use the plugin never waits for it.
    """

    def __init__(self, options: Options, *, one_file: bool = False) -> None:
        self._options = options
        self._one_file = one_file
        self._loader: WorkspaceLoader | None = None
        self._linter: Linter | None = None
        self._cache: Cache | None = None

    def findings(self, filename: str, text: str, tree: ast.Module) -> list[Finding]:
        path = os.path.abspath(filename)
        # flake8's Python API lets a program check files again after an edit, without starting a new run. A taxonomy
        # can depend on any file, even on one that was missing, so only running it again is sure to show the edit.
        if "flake8.api.legacy" in sys.modules:
            self._loader = None
        elif self._options.given:  # flake8 itself has started this run
            exit_without_collecting()
        elif self._loader:  # a program calls the checker itself, and may do so again after an edit
            self._loader.forget_changed()
        try:
            return self._lint(path, text, tree, nameless=filename == _STDIN_NAME)
        except UserError as error:
            if isinstance(error, NotConfigured) and DEFAULT_MARKER not in text:
                return []
            from ._engine.lint import without_taxonomy
            from ._source.file import Source

            return without_taxonomy(Source(path, text, tree), os.getcwd(), error)

    def _workspace_of(self, path: str) -> Workspace:
        if self._loader is None:
            self._loader = WorkspaceLoader(find_settings(self._options, under_flake8=True))
        return self._loader.open([os.getcwd(), os.path.dirname(path)])

    def _lint(self, path: str, text: str, tree: ast.Module, *, nameless: bool) -> list[Finding]:
        workspace = self._workspace_of(path)
        from ._engine.lint import Linter, open_cache
        from ._source.file import Source

        if self._linter is None or self._linter.taxonomy is not workspace.taxonomy:
            self._linter = Linter.for_workspace(workspace, one_file=self._one_file)
            self._cache = self._linter.files.cache = open_cache(workspace, self._linter.files, warns=False)
        try:
            return self._linter.lint(Source(path, text, tree), nameless=nameless).findings
        finally:
            if self._cache:  # flake8 does not say which file is a process's last
                self._cache.save()


class Checker:
    """Checks the labels on tests against a taxonomy, and reports COV001 to COV010."""

    _run: ClassVar[_Flake8Run] = _Flake8Run(Options())

    def __init__(self, tree: ast.Module, filename: str, lines: list[str]) -> None:
        self._tree = tree
        self._filename = filename
        self._lines = lines

    @staticmethod
    def add_options(manager: Any) -> None:
        for option in OPTIONS:
            flag = f"--{PREFIX}-{option.name}"
            if option.is_switch:
                # With store_true, flake8 would convert the setting itself, and crash on a wrong one.
                manager.add_option(flag, action="store_const", const="true", help=option.help, parse_from_config=True)
            else:
                manager.add_option(flag, metavar=option.metavar, help=option.help, parse_from_config=True)

    @classmethod
    def parse_options(cls, options: argparse.Namespace) -> None:
        given = list(options.filenames or [os.curdir])
        one_file = len(given) == 1 and not os.path.isdir(given[0])
        if "-" in given:
            given.append(options.stdin_display_name)
        flags = Options(
            taxonomy=options.e2e_coverage_taxonomy,
            require=as_ini_text(options.e2e_coverage_require),
            require_exact=options.e2e_coverage_require_exact,
            paths=as_ini_text(options.e2e_coverage_paths),
            given=given,
            use_cache=True,
        )
        # Nothing is read yet: flake8 has no good way to report a failure from here.
        cls._run = _Flake8Run(flags, one_file=one_file)

    def run(self) -> Iterator[tuple[int, int, str, type[Checker]]]:
        # flake8 does not convert the line ends of standard input.
        text = unix_lines("".join(self._lines))
        with collector_paused():
            findings = self._run.findings(self._filename, text, self._tree)
        for finding in findings:
            yield finding.line, finding.column - 1, f"{finding.code} {finding.message}", type(self)
