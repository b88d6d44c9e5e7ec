"""The base of a diff: the project as a git revision has it, read in a temporary folder."""

from __future__ import annotations

import argparse
import contextlib
import os
import tempfile
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from .._config.settings import load_settings
from .._config.silence import Silencer
from .._coverage.snapshot import Snapshot
from .._support import git
from .._support.errors import TaxonomyError, UserError
from .._support.paths import is_inside, relative, upward
from .._taxonomy.load import find, load
from .._taxonomy.schema import Taxonomy
from . import inputs
from .discover import discover
from .workspace import Workspace

# Code, settings, and the usual data files of a taxonomy. A repository's other files can be gigabytes.
_SUFFIXES = (".py", "BUILD", ".bazel", ".cfg", ".ini", ".toml", ".flake8", ".json", ".yaml", ".yml", ".txt", ".csv")


def scope(old: Collection[str], paths: Sequence[str], files: Sequence[str], root: str) -> set[str]:
    """Return the base's files that lie in the paths, or that have since moved into them.

    ``old`` and ``paths`` are spelt from the root. ``files`` are those in the paths today.
    """
    arrived = {os.path.basename(file) for file in files if relative(file, root) not in old}
    starts = {os.path.normpath(os.path.join(root, path)) for path in paths}

    def counts(file: str) -> bool:
        has_moved = os.path.basename(file) in arrived and not os.path.lexists(file)
        return has_moved or not starts.isdisjoint(upward(file, stop_at_git=False))

    return {name for name in old if counts(os.path.normpath(os.path.join(root, name)))}


class Revision(NamedTuple):
    name: str
    commit: str
    # The top of the work tree.
    top: str

    def read(self, arguments: argparse.Namespace, today: Workspace, files: Sequence[str]) -> Snapshot:
        with tempfile.TemporaryDirectory(prefix="e2e-coverage-") as temporary:
            past = ExportedRevision(self, os.path.realpath(temporary), today)
            try:
                return past.read(arguments, files)
            except UserError as error:
                raise type(error)(f"in {self.name}: {str(error).replace(past.tree + os.sep, '')}") from None


class ExportedRevision:
    def __init__(self, revision: Revision, tree: str, today: Workspace) -> None:
        self.revision = revision
        self.tree = tree
        self.today = today
        self.root = self.exported(today.root)

    def exported(self, path: str) -> str:
        """Return the place in the tree of one of today's paths. One outside the repository stays as it is."""
        name = relative(path, self.revision.top)
        return path if name.split("/")[0] == ".." else os.path.normpath(os.path.join(self.tree, name))

    def then(self, path: str) -> str:
        """Like ``exported``, but follow the project if it has moved."""
        if is_inside(path, self.today.root):
            return os.path.normpath(os.path.join(self.root, relative(path, self.today.root)))
        return self.exported(path)

    def read(self, arguments: argparse.Namespace, files: Sequence[str]) -> Snapshot:
        # Snapshots of a run are compared with what the revision's sources claim.
        form, given = (None, []) if arguments.form == "snapshot" else (arguments.form, arguments.paths)
        paths = list(map(os.path.abspath, given))
        borrowed = self.export({self.exported(path) for path in paths})
        self.root = self.former_root() or self.root
        old_paths = list(map(self.then, paths))
        listed = [path for path in old_paths if is_inside(path, self.tree) and os.path.exists(path)]
        if form and not listed:
            raise UserError("the listing is not in that revision; compare with a snapshot of it instead")
        workspace = self.workspace(arguments)
        if form:
            # Bazel writes absolute paths, which are those of the work tree.
            root = self.today.root if form == "bazel" else self.root
            return inputs.read_suite(form, listed, (), workspace._replace(taxonomy=workspace.taxonomy.rooted_at(root)))
        found = discover([*listed, *filter(os.path.isdir, [self.root])], workspace)
        found += [self.then(file) for file in files if (self.exported(file) + os.sep).startswith(borrowed)]
        old = {relative(file, self.root): file for file in found if os.path.lexists(file)}
        names = [relative(path, self.root) for path in old_paths or [self.root]]
        kept = sorted(old[name] for name in scope(old, names, files, self.today.root))
        return inputs.read_suite(None, listed, kept, workspace)

    def export(self, named: Collection[str]) -> tuple[str, ...]:
        """Fill the tree. What git ignores has no past, so today's stands in; return those places."""
        _, commit, top = self.revision
        git.export(commit, top, self.tree, lambda path: path.endswith(_SUFFIXES) or path in named)
        os.makedirs(os.path.join(self.tree, ".git"), exist_ok=True)  # searches upward stop here
        ignored = [os.path.normpath(os.path.join(top, name)) for name in git.ignored(top)]
        for path in ignored:
            if is_inside(self.root, self.exported(path)):
                raise UserError("git ignores the whole project; compare with a snapshot instead")
            if os.path.basename(path) != "__pycache__":
                git.link(self.exported(path), path)
        return tuple(self.exported(path) + os.sep for path in ignored)

    def former_root(self) -> str | None:
        """Find a project that has moved within the repository, by a taxonomy file that has gone from there."""
        file = next(iter(self.today.taxonomy.files))
        if not is_inside(file, self.today.root) or os.path.exists(self.then(file)):
            return None
        name = relative(file, self.today.root)
        for folder, _, _ in sorted(os.walk(self.tree)):
            now = os.path.join(self.revision.top, os.path.relpath(folder, self.tree), name)
            if os.path.isfile(os.path.join(folder, name)) and not os.path.exists(now):
                # From a folder of the project that had no settings, it is only the taxonomy that has moved.
                own = load_settings(start=folder)
                if not is_inside(folder, self.root) or (own.taxonomy and own.folder == folder):
                    return folder
        return None

    def workspace(self, arguments: argparse.Namespace) -> Workspace:
        today = self.today.settings
        start = self.then(os.getcwd())
        start = start if is_inside(start, self.tree) else self.root
        own = load_settings(arguments.taxonomy, start=start)
        taxonomy = self.taxonomy([own.taxonomy, today.taxonomy], start) or self.today.taxonomy
        # Today's rules judge both sides, so that turning on `require` does not make every old test a new finding.
        settings = today._replace(
            require=(*today.require, *(own.require if arguments.require is None else ())),
            flake8_file=today.flake8_file and self.then(today.flake8_file),
        )
        return Workspace(settings, taxonomy.rooted_at(self.root), Silencer(settings))

    def taxonomy(self, settings: Sequence[str | None], start: str) -> Taxonomy | None:
        """Return the revision's own taxonomy, if it holds one."""
        for setting in filter(None, settings):
            try:
                location = find(setting, [start, self.root], self.root)
            except TaxonomyError:
                continue
            if not is_inside(location.file, self.tree):  # an absolute path or an editable install names today's file
                location = location._replace(file=self.then(location.file), base=self.then(location.base))
            if is_inside(location.file, self.tree) and os.path.isfile(location.file):
                with _working_in(start if os.path.isdir(start) else location.root):
                    with contextlib.suppress(TaxonomyError):
                        return load(location)
                    # It may read a kind of file that was left out.
                    git.export(self.revision.commit, self.revision.top, self.tree, lambda p: not os.path.lexists(p))
                    return load(location)
        return None


@contextlib.contextmanager
def _working_in(folder: str) -> Iterator[None]:
    """A taxonomy that opens a file by a relative name must get the revision's."""
    before = os.getcwd()
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(before)
