"""Changing a project's files, or making a patch of the changes."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence

from .._config.entries import fixed_start
from .._fix.apply import Fixed, fixed, patch
from .._model.declarations import Edit
from .._source.file import Source
from .._support.atomic import write_file
from .._support.errors import UserError
from .._support.paths import is_inside, relative
from .workspace import Workspace

EditsFor = Callable[[Source], Sequence[Edit]]


class Editor:
    """A file that cannot be changed is recorded in ``failures``, and does not stop the others."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.edits = 0
        # The message for each file that failed.
        self.failures: dict[str, str] = {}
        # The files that were to be changed, but lie outside the project and were not named.
        self.outside: set[str] = set()

    def _patch(self, paths: Iterable[str], edits_for: EditsFor) -> bytes:
        results = list(self._edited_files(paths, edits_for))
        self.edits = sum(result.edits for _, result in results)
        # Tools that apply a patch do not follow links.
        return b"".join(patch(relative(os.path.realpath(path), os.getcwd()), result) for path, result in results)

    def _write(self, paths: Iterable[str], edits_for: EditsFor) -> None:
        for path, result in self._edited_files(paths, edits_for):
            try:
                write_file(path, result.after, replacing=result.before)
                self.edits += result.edits
            except UserError as error:
                self.failures[path] = str(error)

    def _edited_files(self, paths: Iterable[str], edits_for: EditsFor) -> Iterator[tuple[str, Fixed]]:
        # A file and a link to it must be changed only once.
        by_real_path = {os.path.realpath(path): path for path in paths}
        allowed = [os.path.realpath(place) for place in self._places_to_edit()]
        for real_path, path in by_real_path.items():
            if path in self.failures:
                continue
            if not any(is_inside(real_path, place) for place in allowed):
                self.outside.add(path)
                continue
            try:
                result = fixed(path, edits_for)
            except UserError as error:
                self.failures[path] = str(error)
                continue
            if result.edits:
                yield path, result

    def _places_to_edit(self) -> list[str]:
        """Return the root and what the user named. A link in one of them does not bring its target in."""
        root, settings = self._workspace.root, self._workspace.settings
        return [root, *(settings.given or [fixed_start(entry, root) for entry in settings.paths])]
