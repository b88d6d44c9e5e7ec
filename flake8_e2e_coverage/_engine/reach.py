"""Which files the test runners reach. A stale copy that no runner finds must not cover anything."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING

from .._config.entries import fixed_start, names_file, takes_in
from .._readers.python.reader import PythonReader
from .._source.file import is_build_file
from .._support.paths import relative, through_root, upward

if TYPE_CHECKING:
    from .._jobs.selector import JobSelector


class Reach:
    """A runner passes over some files and folders, unless it is sent to them or into them.

    ``entries`` are the paths that the settings name, and ``given`` the absolute ones from the command line.
    """

    def __init__(
        self, reader: PythonReader, entries: Sequence[str], given: Collection[str], jobs: JobSelector | None = None
    ) -> None:
        self._jobs = jobs
        self._reader = reader
        self._files = reader.files
        self._root = reader.files.root
        self._entries = entries
        self._given = frozenset(through_root(path, self._root) for path in given)
        # The files of a folder all ask about the same folders above them.
        self._pytest_skips = functools.cache(self._is_skipped_by_pytest)
        self._is_work_tree = functools.cache(self._is_linked_work_tree)
        self._has_work_tree_above = functools.cache(
            lambda folder: any(map(self._is_work_tree, self._files.up_to_root(folder)))
        )
        self.is_named = functools.cache(self._is_named)
        self.pytest_passes_over = functools.cache(self._pytest_passes_over)
        self._bazelignore = functools.cache(self._read_bazelignore)

    def _is_named(self, path: str) -> bool:
        """Tell whether the settings name this very file, or a job collects it, whatever it is called."""
        if through_root(path, self._root) in self._testpaths(path) or self._is_collected_by_job(path):
            return True
        return any(names_file(entry, relative(path, self._root)) for entry in self._entries)

    def is_test_file(self, path: str) -> bool:
        return self._files.is_test_file(path) or self.is_named(path)

    def _pytest_passes_over(self, path: str) -> bool:
        return self._is_passed_over(path, self._pytest_skips) and not self._is_collected_by_job(path)

    def is_foreign(self, path: str) -> bool:
        """Tell whether a file is no part of the project: it is in another work tree, or Bazel does not read it."""
        if is_build_file(path) and self._is_passed_over(path, self._is_skipped_by_bazel):
            return True
        return self._has_work_tree_above(os.path.dirname(path)) and self._is_passed_over(path, self._is_work_tree)

    def _is_passed_over(self, path: str, is_skipped: Callable[[str], bool]) -> bool:
        """Go up from the file to where the runner starts. What is above that does not stop it."""
        path = through_root(path, self._root)
        starts = self._starts(path)
        for place in [path, *self._files.up_to_root(os.path.dirname(path))]:
            if place in starts or place in self._given:
                break
            if is_skipped(place):
                return True
        return False

    def _starts(self, path: str) -> set[str]:
        starts = {self._root, *self._testpaths(path)}
        for entry in self._entries:
            if takes_in(entry, relative(path, self._root)):
                starts.add(fixed_start(entry, self._root))
        return starts

    def _testpaths(self, path: str) -> tuple[str, ...]:
        if not path.endswith(".py"):
            return ()
        return self._files.pytest(os.path.dirname(path)).testpaths

    def _is_skipped_by_pytest(self, place: str) -> bool:
        return self._reader.skipping.skips(place, self._files.pytest(os.path.dirname(place)))

    def _is_collected_by_job(self, path: str) -> bool:
        return self._jobs is not None and path.endswith(".py") and self._jobs.collects(path)

    def _is_skipped_by_bazel(self, place: str) -> bool:
        parent, name = os.path.split(place)
        if name == "BUILD" and self._files.kind(place + ".bazel") == "file" and self._files.kind(place) != "folder":
            return True
        return any(place in self._bazelignore(folder) for folder in upward(parent))

    def _read_bazelignore(self, folder: str) -> set[str]:
        lines = [line.strip() for line in self._files.config(os.path.join(folder, ".bazelignore")).split("\n")]
        return {os.path.normpath(os.path.join(folder, line)) for line in lines if line and not line.startswith("#")}

    def _is_linked_work_tree(self, folder: str) -> bool:
        """Its ``.git`` is a file that says ``gitdir: .../worktrees/NAME``. A submodule's leads to ``modules/NAME``."""
        git_folder = self._files.config(os.path.join(folder, ".git")).strip()
        return os.path.basename(os.path.dirname(git_folder)) == "worktrees"
