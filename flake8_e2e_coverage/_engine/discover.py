"""Finding the files to read under some paths."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator, Sequence

from .._config.entries import fixed_start, matches_anything, takes_in
from .._config.pytest_settings import PytestConfig
from .._source.file import BUILD_FILES, is_build_file
from .._support.errors import UserError
from .._support.paths import display_path, is_file, is_glob, is_visible, relative, upward, walk
from .workspace import Feedback, Workspace

_SOURCE_SUFFIXES = ("", ".py", ".pyi", ".pyw")
# pre-commit can pass thousands of paths, and a message is one line.
_PATHS_IN_A_MESSAGE = 5


def find_files(paths: Sequence[str], workspace: Workspace, feedback: Feedback) -> list[str]:
    """Return the files under the paths that the user gave, or else the default ones. To find none is an error."""
    root, settings = workspace.root, workspace.settings
    if paths:
        files = discover(paths, workspace, feedback)
    else:
        for entry in settings.paths:
            if not matches_anything(entry, root):
                raise UserError(f"the paths setting names {entry}, which is not in {root}")
        files = default_files(workspace, feedback)
    if not files:
        searched = ", ".join((paths or settings.paths)[:_PATHS_IN_A_MESSAGE]) or root
        raise UserError(f"no Python or BUILD file to read in {searched}")
    # One misspelt entry among good ones leaves its folder unchecked.
    for entry in settings.require:
        if not matches_anything(entry, root):
            feedback.note(f"warning: require names {entry}, which is not in {root}")
    return files


def default_files(workspace: Workspace, feedback: Feedback) -> list[str]:
    """Return the files that the ``paths`` setting takes in, or without it all those under the root."""
    root = workspace.root
    files: set[str] = set()
    for entry in workspace.settings.paths or [os.curdir]:
        start = fixed_start(entry, root)
        if not os.path.lexists(start):
            continue
        found = discover([start], workspace, feedback)
        if is_glob(entry):
            found = [file for file in found if takes_in(entry, relative(file, root))]
        files.update(found)
    if workspace.taxonomy.has_jobs and workspace.taxonomy.file:  # the findings about jobs sit there
        files.add(workspace.taxonomy.file)
    return sorted(files)


def discover(paths: Iterable[str], workspace: Workspace, feedback: Feedback) -> list[str]:
    """Return the sorted absolute paths of the Python and BUILD files that are not excluded."""
    files: set[str] = set()
    for path in map(os.path.abspath, paths):
        # The project's own folder may have a name that flake8 excludes inside it, such as `build`.
        if workspace.silencer.excludes(path) and path not in (workspace.root, os.getcwd()):
            continue
        if os.path.isdir(path):
            files.update(_walk(path, workspace))
        elif _is_source(path):
            files.add(path)
        else:  # the output of a Bazel query would parse as Python, and have no finding
            feedback.note(f"note: {display_path(path)} is skipped, as no Python or BUILD file; a listing needs --from")
    return sorted(files)


def once_each(files: Sequence[str]) -> list[str]:
    """Leave out each link to a test file that is there under its own name too."""
    links = {path for path in files if os.path.islink(path)}
    real = {
        os.path.realpath(path) for path in files if links and path not in links and PytestConfig().is_test_file(path)
    }
    return [path for path in files if path not in links or os.path.realpath(path) not in real]


def base_files_in_scope(
    base_files: Collection[str], paths: Sequence[str], current_files: Sequence[str], root: str
) -> set[str]:
    """Return the files of a diff's base that lie in the paths, or that have since moved into them.

    ``base_files`` and ``paths`` are relative to the root. ``current_files`` are the files in the paths now.
    """
    new_names = {os.path.basename(file) for file in current_files if relative(file, root) not in base_files}
    absolute_paths = {os.path.normpath(os.path.join(root, path)) for path in paths}
    in_scope = set()
    for name in base_files:
        file = os.path.normpath(os.path.join(root, name))
        has_moved = os.path.basename(file) in new_names and not os.path.lexists(file)
        if has_moved or not absolute_paths.isdisjoint(upward(file, stop_at_git=False)):
            in_scope.add(name)
    return in_scope


def _is_source(path: str) -> bool:
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device
        return False
    return is_build_file(path) or os.path.splitext(path)[1] in _SOURCE_SUFFIXES


def _walk(start: str, workspace: Workspace) -> Iterator[str]:
    excludes = workspace.silencer.excludes
    reads_build_files = bool(workspace.taxonomy.reads_tags)
    unreadable: list[str] = []
    for entry in walk(start, lambda folder: is_visible(folder) and not excludes(folder.path), unreadable):
        is_wanted = entry.name.endswith(".py") or (reads_build_files and entry.name in BUILD_FILES)
        if is_wanted and not excludes(entry.path) and (is_file(entry) or _is_broken_link(entry)):
            yield entry.path
    yield from unreadable  # they will be reported like files that cannot be read


def _is_broken_link(entry: os.DirEntry[str]) -> bool:
    """A broken link is worth reporting, unless it is hidden: some editors make such links as lock files."""
    return entry.is_symlink() and not os.path.exists(entry.path) and is_visible(entry)
