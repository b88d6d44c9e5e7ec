"""The project's files as CI's commands spell them: from the top of the repository, with forward slashes."""

from __future__ import annotations

import glob
import os
from typing import Any

from .._source.files import Files

DOCKERFILES = ("Dockerfile*", "*.[Dd]ockerfile", "Containerfile*")
COMPOSE_FILES = "*compose*.y*ml"


def near(*names: str) -> list[str]:
    """Return patterns for some names near the top. To search deeper would have each lint list the whole project."""
    return [folder + name for folder in ("", "*/", ".[!.]*/", ".[!.]*/*/") for name in names]


class Disk:
    """Every question goes through ``Files``, which records it."""

    def __init__(self, files: Files, root: str = "") -> None:
        self.files = files
        self.root = root or files.root
        # What has been worked out from these files, for the other jobs that need the same.
        self.known: dict[object, Any] = {}

    def text(self, path: str) -> str:
        """Return a file's text with plain line ends, or nothing if it is not there."""
        return self.files.config(os.path.join(self.root, path))

    def kind(self, path: str) -> str:
        """Return "file", "folder" or nothing."""
        return self.files.kind(os.path.join(self.root, path))

    def glob(self, pattern: str, *, deep: bool = False) -> list[str]:
        """Return the matches in order. Only with ``deep`` does ``**`` span folders."""
        start = "" if os.path.isabs(pattern) else os.path.join(self.root, "")
        matches = self.files.glob(glob.escape(start) + pattern, deep=deep)
        return sorted(match.removeprefix(start).replace(os.sep, "/") for match in matches if match != start)

    def listing(self, folder: str) -> list[str]:
        """Return the absolute paths of what a folder holds."""
        start = glob.escape(os.path.join(self.root, folder, ""))
        return [*self.files.glob(start + "*"), *self.files.glob(start + ".*")]
