"""The class that flake8 calls."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar

from ._config.settings import DEFAULT_MARKER, OPTIONS, PREFIX, UNCONFIGURED, Settings, load_settings
from ._support.errors import UserError
from ._support.paths import unix_lines

if TYPE_CHECKING:
    import argparse
    import ast

    from ._model.results import Finding
    from ._taxonomy.locate import Location
    from ._taxonomy.schema import Taxonomy

__all__ = ["Checker"]


class _Run:
    """What one run of flake8 shares between files."""

    def __init__(self, taxonomy: str | None = None, require: str | None = None) -> None:
        self._flags = taxonomy, require
        self._settings: Settings | None = None
        self._taxonomies: dict[Location, Taxonomy] = {}

    def findings(self, path: str, text: str, tree: ast.Module) -> list[Finding]:
        cause = UNCONFIGURED
        try:
            settings = self._settings = self._settings or load_settings(*self._flags, under_flake8=True)
            if settings.taxonomy:
                return self._lint(path, text, tree, settings.taxonomy, settings)
        except UserError as error:
            cause = str(error)
        # A project that does not use the plugin should not pay for importing it.
        if cause is UNCONFIGURED and DEFAULT_MARKER not in text:
            return []
        from ._engine.lint import without_taxonomy

        return without_taxonomy(path, text, tree, cause, configured=cause is not UNCONFIGURED)

    def _lint(self, path: str, text: str, tree: ast.Module, where: str, settings: Settings) -> list[Finding]:
        from ._engine.lint import lint
        from ._source.file import Source
        from ._source.files import Files
        from ._taxonomy.load import find, is_current, load

        location = find(where, [os.getcwd(), os.path.dirname(path)], settings.folder)
        # An editor may keep this process, and this run, across edits.
        if location not in self._taxonomies or not is_current(self._taxonomies[location]):
            self._taxonomies[location] = load(location)
        taxonomy = self._taxonomies[location]
        return lint(Source(path, text, tree), taxonomy, settings.require, Files(taxonomy.root), fixes=False).findings


class Checker:
    """Checks the labels on tests against a taxonomy, and reports COV001 to COV010."""

    _run: ClassVar[_Run] = _Run()

    def __init__(self, tree: ast.Module, filename: str, lines: list[str]) -> None:
        self._tree = tree
        self._filename = filename
        self._lines = lines

    @staticmethod
    def add_options(manager: Any) -> None:
        for name, placeholder, description in OPTIONS:
            manager.add_option(f"--{PREFIX}-{name}", metavar=placeholder, help=description, parse_from_config=True)

    @classmethod
    def parse_options(cls, options: argparse.Namespace) -> None:
        # Nothing is read yet: flake8 has no good way to report a failure from here.
        cls._run = _Run(options.e2e_coverage_taxonomy, options.e2e_coverage_require)

    def run(self) -> Iterator[tuple[int, int, str, type[Checker]]]:
        # Standard input keeps its line ends.
        text = unix_lines("".join(self._lines))
        for finding in self._run.findings(os.path.abspath(self._filename), text, self._tree):
            yield finding.line, finding.column - 1, f"{finding.code} {finding.message}", type(self)
