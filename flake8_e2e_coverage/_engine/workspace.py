"""Finding and loading a project's settings and taxonomy. Every front end starts here::

    settings = find_settings(Options(taxonomy="tests.labels"))
    workspace = WorkspaceLoader(settings).open([os.getcwd()])

flake8 imports this module even for projects that do not use the plugin. So whatever needs a taxonomy is imported only
once the settings name one.
"""

from __future__ import annotations

import functools
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeVar

from .._config.entries import matches_anything
from .._config.settings import Settings, advice_to_configure, is_required, load_settings
from .._support.errors import NotConfigured, TaxonomyError, UserError
from .._support.paths import display_path, relative
from .._support.words import listing

if TYPE_CHECKING:
    from .._config.silence import Silencer
    from .._source.files import Files
    from .._taxonomy.locate import Location
    from .._taxonomy.schema import Taxonomy


T = TypeVar("T")


class Feedback(Protocol):
    """A front end passes one of these to the jobs that can take long, or have something to remark on."""

    def note(self, text: str) -> None:
        """Show a line that is not part of the result."""

    def with_progress(self, results: Iterable[T], total: int) -> Iterator[T]:
        """Yield the results unchanged, and show how many of the total have come."""


class Options(NamedTuple):
    """What the user gave as flags. Each one replaces the setting of the same name."""

    taxonomy: str | None = None
    require: str | list[str] | None = None
    require_exact: str | None = None
    paths: str | list[str] | None = None
    select: Sequence[str] = ()
    ignore: Sequence[str] | None = None
    # The files and folders on the command line.
    given: Sequence[str] = ()
    use_cache: bool = False


class Workspace(NamedTuple):
    settings: Settings
    taxonomy: Taxonomy
    silencer: Silencer

    @property
    def root(self) -> str:
        return self.taxonomy.root

    def requires(self, path: str) -> bool:
        """Tell whether every test in a file must be classified."""
        return bool(self.settings.require) and is_required(relative(path, self.root), self.settings.require)

    def rooted_at(self, root: str) -> Workspace:
        return self._replace(taxonomy=self.taxonomy.rooted_at(root))


def find_settings(options: Options, folders: Sequence[str] = (), *, under_flake8: bool = False) -> Settings:
    """Search upward from each folder, or from the working directory, until the settings name a taxonomy."""
    for folder in folders or [os.getcwd()]:
        settings = load_settings(
            options.taxonomy,
            options.require,
            options.require_exact,
            options.paths,
            start=folder,
            under_flake8=under_flake8,
        )
        if settings.taxonomy:
            break
    use_cache = options.use_cache and os.environ.get("E2E_COVERAGE_NO_CACHE", "") in ("", "0")
    settings = settings._replace(given=[os.path.abspath(path) for path in options.given], use_cache=use_cache)
    if under_flake8:  # flake8 applies its own exclusions
        return settings._replace(flake8={})
    return settings._replace(select=options.select, ignore=options.ignore)


class WorkspaceLoader:
    """Loads the taxonomy that the settings name. The same name can lead to different files from different folders."""

    def __init__(self, settings: Settings, only: Sequence[str] = ()) -> None:
        self._settings = settings
        self._only = only
        self._loaded: dict[Location, Workspace] = {}
        self._read_by: dict[Location, Files] = {}
        # flake8 opens the workspace once for every file.
        self._check_require = functools.cache(functools.partial(check_require, settings.require))

    def open(self, folders: Sequence[str]) -> Workspace:
        return self.open_at(self.locate(folders))

    def open_at(self, location: Location) -> Workspace:
        workspace = self.load(location)
        self._check_require(workspace.root)
        return workspace

    def locate(self, folders: Sequence[str]) -> Location:
        """Find the taxonomy's file, searching upward from each folder in turn."""
        if not self._settings.taxonomy:
            raise NotConfigured(f"no taxonomy is configured; {advice_to_configure(self._settings)}")
        from .._taxonomy.load import find

        return find(self._settings.taxonomy, folders, self._settings.folder)

    def load(self, location: Location) -> Workspace:
        """Run the taxonomy, once for each place."""
        from .._config.silence import Silencer
        from .features import load_at, reading_project

        if location not in self._loaded:
            use_cache = self._settings.use_cache and not self._settings.copy_of  # a copy's folder does not come again
            with reading_project(location.root, use_cache=use_cache) as files:
                taxonomy = load_at(location, files, self._only)
            self._loaded[location] = Workspace(self._settings, taxonomy, Silencer(self._settings))
            self._read_by[location] = files
        return self._loaded[location]

    def forget_changed(self) -> None:
        """Have each taxonomy run again whose files have changed. A process that outlives an edit must call this."""
        for location, files in list(self._read_by.items()):
            if not files.is_current():
                del self._loaded[location], self._read_by[location]


def check_require(require: Sequence[str], root: str) -> None:
    """Refuse a ``require`` that requires nothing: every check of it would pass."""
    if require and not any(matches_anything(entry, root) for entry in require):
        raise TaxonomyError(
            f"require matches no file or folder: {listing(require)}; spell its paths from the project root, {root}"
        )


def bare_workspace(settings: Settings, root: str) -> Workspace:
    """Return the workspace of a project that has no taxonomy."""
    from .._config.silence import Silencer
    from .._taxonomy.schema import Taxonomy

    for path in settings.given:
        _folder_of(path)  # it refuses a path that does not exist
    return Workspace(settings, Taxonomy({}).rooted_at(root), Silencer(settings))


def open_workspace(options: Options, paths: Sequence[str] = (), only: Sequence[str] = ()) -> Workspace:
    """Open the one workspace that all the files and folders given to a command belong to.

    With ``only``, the taxonomy's other tables are passed over.
    """
    folders = {_folder_of(os.path.abspath(path)) for path in paths} or {os.getcwd()}
    loader = WorkspaceLoader(find_settings(options._replace(given=paths)), only)
    try:
        first, *others = sorted({loader.locate([os.getcwd(), folder]) for folder in folders})
    except NotConfigured as error:
        raise NotConfigured(f"{error}, or pass --taxonomy. 'e2e-coverage init' drafts one") from None
    if others:
        raise UserError(
            f"the paths have different taxonomies, {display_path(first.file)} and {display_path(others[0].file)}"
        )
    return loader.open_at(first)


def _folder_of(path: str) -> str:
    if not os.path.lexists(path):
        raise UserError(f"{display_path(path)}: no such file or folder")
    return path if os.path.isdir(path) else os.path.dirname(path)
