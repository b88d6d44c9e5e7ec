"""Finding the files under some paths."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

from .._errors import UserError
from .._files import shown
from .._read.bazel import BUILD_FILES
from .workspace import Workspace

_ENVIRONMENT_SIGNS = frozenset({"pyvenv.cfg", "conda-meta"})


def discover(paths: Iterable[str], workspace: Workspace) -> list[str]:
    """Return absolute paths, in order."""
    names = BUILD_FILES if workspace.taxonomy.of("tag") else ()
    return sorted({file for path in paths for file in _under(os.path.abspath(path), workspace, names)})


def _under(start: str, workspace: Workspace, names: tuple[str, ...]) -> Iterator[str]:
    excludes = workspace.silencer.excludes
    if not os.path.isdir(start):
        yield from () if excludes(start) else (start,)
        return
    # The project's own folder may well have a name that flake8 leaves out inside it, such as `build`.
    pending = [] if start not in (workspace.root, os.getcwd()) and excludes(start) else [start]
    while pending:
        folder = pending.pop()
        try:
            entries = list(os.scandir(folder))
        except OSError as error:
            raise UserError(f"cannot list {shown(folder)}: {error.strerror}") from None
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
