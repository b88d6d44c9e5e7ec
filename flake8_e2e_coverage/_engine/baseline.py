"""Reading the two sides of a diff. The base is a snapshot file, or a git revision in a temporary folder."""

from __future__ import annotations

import contextlib
import os
import sys
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from .._config.settings import Settings
from .._config.silence import Silencer
from .._coverage.snapshot import Snapshot
from .._readers.table import Reader
from .._source.files import Files
from .._support import git
from .._support.errors import TaxonomyError, UserError
from .._support.paths import is_inside, relative
from .._support.words import quote
from .._taxonomy.schema import Taxonomy
from .copy_on_write import copying_on_write
from .discover import base_files_in_scope, default_files, discover
from .inputs import (
    STDIN,
    Inputs,
    read_snapshots,
    read_tests,
    refuse_settings_for_snapshots,
    snapshot_of_listings,
    snapshot_of_sources,
)
from .redirect import redirected
from .workspace import Feedback, Options, Workspace, WorkspaceLoader, find_settings, open_workspace

_EXCLUSION_KEYS = ("exclude", "extend-exclude")


def read_base_and_head(base: str, inputs: Inputs, options: Options, feedback: Feedback) -> tuple[Snapshot, Snapshot]:
    if not base.strip():
        raise UserError("BASE is empty; perhaps a variable is not set, or git merge-base found no common commit")
    saved = _read_if_snapshot(base, feedback)
    if saved and inputs.are_snapshots:  # both sides carry their taxonomy, so no settings are needed
        refuse_settings_for_snapshots(options)
        return saved, read_snapshots(inputs.paths, feedback)
    workspace = open_workspace(options, inputs.source_paths)
    if saved:
        head, files = read_tests(inputs, workspace, feedback)
        if inputs.source_paths:
            saved = _narrow_to_paths(saved, inputs.source_paths, files, workspace.root)
        return saved, head
    # Refuse a wrong revision before spending time on the suite.
    revision = find_revision(base, workspace.root)
    head, files = read_tests(inputs, workspace, feedback)
    return read_revision(revision, inputs, files, workspace, options, feedback), head


def _read_if_snapshot(name: str, feedback: Feedback) -> Snapshot | None:
    if name != STDIN and (os.path.isdir(name) or not os.path.exists(name)):
        return None
    try:
        return read_snapshots([name], feedback)
    except UserError:
        if git.commit_of(name, os.curdir):  # a file can have a branch's name, such as a program called main
            return None
        raise


def _narrow_to_paths(base: Snapshot, paths: Sequence[str], current_files: Sequence[str], root: str) -> Snapshot:
    """Leave out the tests outside the paths, which would otherwise count as lost."""
    base_files = {case.position.path for case in base.cases} | {finding.path for finding in base.findings}
    relative_paths = [relative(os.path.abspath(path), root) for path in paths]
    kept = base_files_in_scope(base_files, relative_paths, current_files, root)
    return base._replace(
        cases=[case for case in base.cases if case.position.path in kept],
        findings=[finding for finding in base.findings if finding.path in kept],
    )


class Revision(NamedTuple):
    name: str  # as the user wrote it
    commit: str
    work_tree: str  # the repository's top folder


def find_revision(name: str, root: str) -> Revision:
    """Look up the base of a diff that has turned out not to be a snapshot file."""
    try:
        work_tree = git.top_level(root)
    except UserError as error:
        raise UserError(f"{quote(name)} is not a snapshot file, and {error}") from None
    if commit := git.commit_of(name, work_tree):
        return Revision(name, commit, work_tree)
    problem = f"{quote(name)} is neither a snapshot file nor a revision of this repository"
    if ".." in name and not name.startswith("."):
        problem += "; in place of a range give one revision, such as $(git merge-base origin/main HEAD)"
    elif not name.endswith(".json") and (command := git.fetch_command(name, work_tree)):
        problem += f", which is a shallow clone; fetch it with: {command}"
    raise UserError(problem)


def read_revision(
    revision: Revision,
    inputs: Inputs,
    current_files: Sequence[str],
    current: Workspace,
    options: Options,
    feedback: Feedback,
) -> Snapshot:
    """Read the same inputs at the revision. ``current_files`` are the source files that the inputs hold now."""
    if inputs.are_snapshots:  # snapshots of a run are compared with what the revision's sources claim
        inputs = Inputs()
    paths = [os.path.abspath(path) for path in inputs.paths]
    # If a signal interrupts the removal, `cleanup` is called a second time and finishes it.
    folder = tempfile.TemporaryDirectory(prefix="e2e-coverage-")
    with contextlib.ExitStack() as cleaning:
        cleaning.callback(folder.cleanup)
        temporary = cleaning.enter_context(folder)
        old = OldProject(revision, os.path.realpath(temporary), current, options)
        try:
            old.check_out()
            if inputs.reader:
                return old.read_listings(inputs.reader, paths)
            return old.read_sources(paths, current_files, feedback)
        except UserError as error:
            raise type(error)(f"in {revision.name}: {str(error).replace(old.folder + os.sep, '')}") from None


class OldProject:
    """A revision, checked out in a temporary folder. "Current" means the work tree, and "old" means this copy."""

    def __init__(self, revision: Revision, temporary: str, current: Workspace, options: Options) -> None:
        self._revision = revision
        self._current = current
        self._options = options
        self._temporary = temporary
        # What the temporary folder stands for. A workflow can put the repository in a subfolder of its workspace.
        workspace = os.path.realpath(os.environ.get("GITHUB_WORKSPACE") or revision.work_tree)
        self._outermost = workspace if is_inside(revision.work_tree, workspace) else revision.work_tree
        self.folder = self._copied_path(revision.work_tree)
        self._old_root = self._copied_path(current.root)
        # The places in the copy that link to the originals, each with a separator at its end.
        self._linked: tuple[str, ...] = ()
        # The submodules whose commits are not on this machine, each with the command that brings it.
        self._missing: dict[str, str] = {}

    def check_out(self) -> None:
        """Fill the folder, and find the project in it."""
        self._missing = git.check_out(self._revision.commit, self._revision.work_tree, self.folder)
        for folder in self._missing:
            Path(folder, "missing-submodule.py").touch()  # if the search for files finds this, the submodule matters
        self._link_files_without_history()
        self._old_root = self._root_before_move() or self._old_root

    def read_listings(self, reader: Reader, paths: Sequence[str]) -> Snapshot:
        old_paths = self._existing_old_paths(paths)
        if not old_paths:
            raise UserError("the listing is not in that revision; compare with a snapshot of it instead")
        workspace = self._old_workspace()
        if reader.has_absolute_paths:  # they point into the work tree, and not into this copy
            workspace = workspace.rooted_at(self._current.root)
        return snapshot_of_listings(reader, old_paths, workspace)

    def read_sources(self, paths: Sequence[str], current_files: Sequence[str], feedback: Feedback) -> Snapshot:
        named = self._existing_old_paths(paths)
        workspace = self._old_workspace(named)
        by_name = {relative(file, self._old_root): file for file in self._old_files(workspace, current_files, feedback)}
        names: Collection[str] = by_name
        if paths:
            scope = [relative(self._old_path(path), self._old_root) for path in paths]
            names = base_files_in_scope(by_name, scope, current_files, self._current.root)
        files = sorted(by_name[name] for name in names)
        for folder, command in self._missing.items():
            if any(is_inside(file, folder) for file in files):
                raise UserError(f"the submodule {folder} may have had tests, but is not here; fetch it with: {command}")
        # What the base left unread is not the user's to mend.
        snapshot, _ = snapshot_of_sources(files, named, workspace, feedback)
        return snapshot

    def _old_files(self, workspace: Workspace, current_files: Sequence[str], feedback: Feedback) -> list[str]:
        """Search with the revision's exclusions. With today's, a change could hide a loss by excluding its folder."""
        workspace = workspace._replace(silencer=self._old_exclusions(workspace.settings))
        found = discover(workspace.settings.given, workspace, feedback)
        if not self._current.settings.given:
            found += default_files(workspace, feedback)
        elif os.path.isdir(self._old_root):  # a file may have moved into the paths from anywhere
            found += discover([self._old_root], workspace, feedback)
        # The search does not follow links to folders, so add the ignored files that are read now.
        found += [self._old_path(file) for file in current_files if self._is_linked(file)]
        return [file for file in found if os.path.lexists(file)]

    def _old_exclusions(self, current: Settings) -> Silencer:
        settings = self._old_settings()
        if current.flake8_file and not settings.flake8_file and not is_inside(current.flake8_file, self.folder):
            settings = current  # the file is outside the repository, so it has no history
        exclusions = {key: value for key, value in settings.flake8.items() if key in _EXCLUSION_KEYS}
        return Silencer(settings._replace(flake8=exclusions))

    def _copied_path(self, path: str) -> str:
        """Map a path in the work tree to the same place in the copy. One outside the repository stays as it is."""
        name = relative(path, self._outermost)
        if name.split("/")[0] == "..":
            return path
        return os.path.normpath(os.path.join(self._temporary, name))

    def _redirected_path(self, text: str) -> str:
        """Like ``_copied_path``, but leave alone a text that is no absolute path, and files that have no history."""
        if not os.path.isabs(text) or is_inside(text, self._temporary) or self._is_linked(text):
            return text
        return self._copied_path(text)

    def _old_path(self, path: str) -> str:
        """Like ``_copied_path``, but follow the project if it has moved."""
        if is_inside(path, self._current.root):
            return os.path.normpath(os.path.join(self._old_root, relative(path, self._current.root)))
        return self._copied_path(path)

    def _existing_old_paths(self, paths: Sequence[str]) -> list[str]:
        return [path for path in map(self._old_path, paths) if is_inside(path, self.folder) and os.path.exists(path)]

    def _link_files_without_history(self) -> None:
        """Ignored files, the running Python and the repository's neighbours are not in the commit, so link to them."""
        work_tree = self._revision.work_tree
        paths = [os.path.normpath(os.path.join(work_tree, name)) for name in git.ignored(work_tree)]
        if any(is_inside(self._old_root, self._copied_path(path)) for path in paths):
            raise UserError("git ignores the whole project; compare with a snapshot instead")
        paths += [path for path in (sys.prefix, sys.base_prefix) if is_inside(os.path.dirname(path), work_tree)]
        for folder in Path(work_tree).parents:
            if folder.is_relative_to(self._outermost):
                paths += [str(path) for path in folder.iterdir() if not is_inside(work_tree, str(path))]
        for path in paths:
            if os.path.basename(path) != "__pycache__":
                git.link(self._copied_path(path), path)
        # A file that is ignored today may be in the commit all the same.
        self._linked = tuple(copy + os.sep for copy in map(self._copied_path, paths) if os.path.islink(copy))

    def _is_linked(self, file: str) -> bool:
        return (self._copied_path(file) + os.sep).startswith(self._linked)

    def _root_before_move(self) -> str | None:
        """If the project has moved since, find the folder that had its taxonomy file then and no longer has it."""
        file = self._current.taxonomy.file
        if not is_inside(file, self._current.root) or os.path.exists(self._old_path(file)):
            return None
        name = relative(file, self._current.root)
        for folder, _, _ in sorted(os.walk(self.folder)):
            in_work_tree = os.path.join(self._revision.work_tree, os.path.relpath(folder, self.folder), name)
            if os.path.isfile(os.path.join(folder, name)) and not os.path.exists(in_work_tree):
                # If this is a subfolder of the project with no settings of its own, only the taxonomy has moved.
                settings = find_settings(Options(), [folder])
                if not is_inside(folder, self._old_root) or (settings.taxonomy and settings.folder == folder):
                    return folder
        return None

    def _old_start(self) -> str:
        """Return the folder that stands for the working directory."""
        start = self._old_path(os.getcwd())
        if is_inside(start, self.folder):
            return start
        return self._old_root

    def _old_settings(self) -> Settings:
        return find_settings(Options(taxonomy=self._options.taxonomy), [self._old_start()])

    def _old_workspace(self, given: Sequence[str] = ()) -> Workspace:
        """Combine the revision's taxonomy and paths, or else the current ones, with the current settings."""
        start, old_settings = self._old_start(), self._old_settings()
        # The current rules apply to both sides, so that turning on `require` does not make every old test a finding.
        settings = self._current.settings._replace(given=given, copy_of=self._current.root)
        with (
            redirected(self._redirected_path, self.folder, start if os.path.isdir(start) else self.folder),
            copying_on_write(self._temporary, self._revision.work_tree),
        ):
            taxonomy = self._old_taxonomy(old_settings.taxonomy, start) or self._old_taxonomy(settings.taxonomy, start)
        if taxonomy is None:
            taxonomy = self._current.taxonomy
            if taxonomy.has_jobs:
                from .._jobs.taxonomy import with_jobs_of

                taxonomy = with_jobs_of(Files(self._old_root), taxonomy)
        if self._options.require is None:
            settings = settings._replace(require=(*settings.require, *old_settings.require))
        if old_settings.taxonomy:
            settings = settings._replace(paths=old_settings.paths)
        if settings.flake8_file:
            settings = settings._replace(flake8_file=self._old_path(settings.flake8_file))
        return Workspace(settings, taxonomy.rooted_at(self._old_root), Silencer(settings))

    def _old_taxonomy(self, setting: str | None, start: str) -> Taxonomy | None:
        """Load the taxonomy that a setting names, if the revision has it."""
        loader = WorkspaceLoader(self._current.settings._replace(taxonomy=setting, folder=self._old_root))
        try:
            location = loader.locate([start, self._old_root])
        except TaxonomyError:
            return None
        # An absolute path leads to the current file. One outside the repository runs again: it may read the project.
        if not is_inside(location.file, self._temporary):
            location = location._replace(file=self._old_path(location.file), base=self._old_path(location.base))
        return loader.load(location).taxonomy if os.path.isfile(location.file) else None
