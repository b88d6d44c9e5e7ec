"""Linting again and again in one process, which outlives edits on disk.

The settings are read and the taxonomy is run for each lint, since a taxonomy can depend on anything. All else is kept
for as long as the disk gives the answers that it was worked out from.
"""

from __future__ import annotations

import enum
import functools
import gc
import os
from collections.abc import Mapping, Set
from typing import NamedTuple

from .._config.settings import Settings
from .._config.silence import Silencer
from .._model.findings import Finding
from .._source.cache import Cache
from .._source.file import Source
from .._source.files import Files
from .._source.label_search import forget_texts
from .._support.collector import collector_paused
from .._support.errors import TaxonomyError, UserError
from .._support.paths import display_path, read_bytes
from .._taxonomy.load import load
from .._taxonomy.locate import Location
from .._taxonomy.schema import Taxonomy
from .features import all_table_names, reading_project, taxonomy_from
from .lint import Linter, open_cache, without_taxonomy
from .workspace import Options, Workspace, WorkspaceLoader, check_require, find_settings

# A linter remembers each half-typed name and import. So it is replaced after this many uses, and the memory is freed.
USES_PER_LINTER = 200


class Project(NamedTuple):
    workspace: Workspace
    linter: Linter
    cache: Cache | None


class _Validated(NamedTuple):
    tables: object
    # What its features have read, such as CI's files.
    files: Files
    taxonomy: Taxonomy


class Session:
    """Serves any number of projects. Each file finds its own by the settings above it."""

    def __init__(self) -> None:
        self._taxonomies: dict[Location, _Validated] = {}
        self._projects: dict[tuple[Location, str], Project] = {}
        self._uses = 0

    def findings(self, source: Source) -> list[Finding]:
        """Return what ``check`` would find in a file if it held this text."""
        with collector_paused():
            try:
                return self._lint(source, self.project_of(source.path))
            except UserError as error:
                return without_taxonomy(source, os.path.dirname(source.path), error)

    def _lint(self, source: Source, project: Project) -> list[Finding]:
        (_, _, silencer), linter, cache = project
        places = source.path, *linter.files.up_to_root(os.path.dirname(source.path))[:-1]
        if any(map(silencer.excludes, places)):
            return []
        findings = linter.lint(source).findings
        if cache:
            cache.save()
        return silencer.keep(findings, source.path, source.text)

    def project_of(self, path: str) -> Project:
        """Return a file's project, as it is on disk now. Raises ``UserError`` if it has no taxonomy that works."""
        self._count_use()
        folder = os.path.dirname(path)
        settings = find_settings(Options(use_cache=True), [folder])
        location = WorkspaceLoader(settings).locate([settings.folder, folder])
        taxonomy = self._load(location, settings)
        check_require(settings.require, location.root)
        project = self._projects.get((location, settings.folder))
        if project is None or not _is_current(project, settings, taxonomy):
            workspace = Workspace(settings, taxonomy, Silencer(settings))
            linter = Linter.for_workspace(workspace, one_file=True, earlier=project.linter.files if project else None)
            cache = linter.files.cache = open_cache(workspace, linter.files, warns=False)
            project = self._projects[location, settings.folder] = Project(workspace, linter, cache)
        project.linter.reader.project.renew()
        return project

    def _load(self, location: Location, settings: Settings) -> Taxonomy:
        validate = functools.partial(self._validated, location=location, settings=settings)
        try:
            return load(location, all_table_names(), read_bytes, validate)
        except KeyboardInterrupt:  # in the server Ctrl-C raises nothing, so the taxonomy did
            raise TaxonomyError(f"taxonomy {display_path(location.file)}: KeyboardInterrupt") from None

    def _validated(self, tables: Mapping[str, object], location: Location, settings: Settings) -> Taxonomy:
        """Return the last taxonomy again if it would come out the same, since its jobs can take seconds to read."""
        last, plain = self._taxonomies.get(location), _as_plain_data(tables)
        if last is None or last.tables != plain or not last.files.is_current():
            with reading_project(location.root, use_cache=settings.use_cache) as files:
                last = self._taxonomies[location] = _Validated(plain, files, taxonomy_from(tables, files))
        return last.taxonomy

    def _count_use(self) -> None:
        self._uses += 1
        if self._uses % USES_PER_LINTER == 0:
            self._taxonomies.clear()  # a new taxonomy gets a new linter
            forget_texts()
            gc.collect()


def _is_current(project: Project, settings: Settings, taxonomy: Taxonomy) -> bool:
    workspace = project.workspace
    return workspace.settings == settings and workspace.taxonomy is taxonomy and project.linter.files.is_current()


def _as_plain_data(table: object) -> object:
    """Return a copy that compares equal to another run's only if nothing in it differs, not even the order."""
    if isinstance(table, enum.Enum):
        return table.name, _as_plain_data(table.value)
    if isinstance(table, enum.EnumMeta):
        return "enum", _as_plain_data(dict(table.__members__))
    if isinstance(table, Mapping):
        return "mapping", [(_as_plain_data(key), _as_plain_data(value)) for key, value in table.items()]
    if isinstance(table, Set | list | tuple):
        return type(table), [_as_plain_data(each) for each in table]
    if isinstance(table, str | int | float | os.PathLike | None):
        return type(table), table
    return object()  # equal to nothing
