"""Finding the files under some paths."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

from .._source.file import BUILD_FILES, is_build_file
from .._support.paths import display_path
from . import console
from .workspace import Workspace

_ENVIRONMENT_SIGNS = frozenset({"pyvenv.cfg", "conda-meta"})
_SOURCE_SUFFIXES = ("", ".py", ".pyi", ".pyw")


def discover(paths: Iterable[str], workspace: Workspace) -> list[str]:
    """Return absolute paths, in order."""
    files: set[str] = set()
    for path in map(os.path.abspath, paths):
        # The project's own folder may well have a name that flake8 leaves out inside it, such as `build`.
        if workspace.silencer.excludes(path) and path not in (workspace.root, os.getcwd()):
            continue
        if os.path.isdir(path):
            files.update(_under(path, workspace))
        elif _is_source(path):
            files.add(path)
        else:  # Bazel's query output would pass for Python without a finding
            console.note(f"note: {display_path(path)} is skipped, as no Python or BUILD file; a listing needs --from")
    return sorted(files)


def _is_source(path: str) -> bool:
    special = os.path.exists(path) and not os.path.isfile(path)
    return not special and (is_build_file(path) or os.path.splitext(path)[1] in _SOURCE_SUFFIXES)


def _under(start: str, workspace: Workspace) -> Iterator[str]:
    excludes = workspace.silencer.excludes
    names = BUILD_FILES if workspace.taxonomy.of("tag") else ()
    pending = [start]
    while pending:
        folder = pending.pop()
        try:
            entries = list(os.scandir(folder))
        except OSError:
            yield folder  # to be reported like a file that cannot be read
            continue
        if folder != start and any(entry.name in _ENVIRONMENT_SIGNS for entry in entries):
            continue
        for entry in entries:
            # Like flake8, do not follow links to folders. That also keeps out loops, and Bazel's output trees.
            if entry.is_dir(follow_symlinks=False):
                if not entry.name.startswith(".") and not excludes(entry.path):
                    pending.append(entry.path)
            elif (entry.name.endswith(".py") or entry.name in names) and not excludes(entry.path):
                # A dead link is kept, to be reported. An editor's lock file is one too, but hidden.
                dead = entry.is_symlink() and not os.path.exists(entry.path) and not entry.name.startswith(".")
                if dead or os.path.isfile(entry.path):
                    yield entry.path
