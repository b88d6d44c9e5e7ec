"""What a file holds, and telling without reading it that it has not changed."""

from __future__ import annotations

import functools
import os
import sys
import time

from .._support.errors import UserError
from .file import Source, Unparsable, as_text, read_content

# A file that changed this recently may change again and keep its times. The coarsest clock, FAT's, ticks this slowly.
_SETTLING_NANOSECONDS = 2 * 10**9


def stamp_of(path: str) -> str:
    """Return a text that differs after any change to a file, or nothing if no such text can be had."""
    if sys.platform == "win32":  # its `ctime` is the time of creation, and `mtime` can be set back
        return ""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ""
    if time.time_ns() - max(status.st_mtime_ns, status.st_ctime_ns) < _SETTLING_NANOSECONDS:
        return ""
    return f"{status.st_size} {status.st_ino} {status.st_mtime_ns} {status.st_ctime_ns}"


class Content:
    """One file, as it was when it was read."""

    def __init__(self, path: str) -> None:
        self._path = path
        # The stamp comes first, so that a change during the reading shows in the next one.
        self.stamp = stamp_of(path)
        self.data: bytes | None
        try:
            self.data = read_content(path)
        except (Unparsable, UserError):
            self.data = None
        # Its tree, once another file has imported it.
        self.source: Source | None = None

    @functools.cached_property
    def text(self) -> str | None:
        return None if self.data is None else as_text(self.data)

    def renewed(self) -> Content:
        """Return what the file holds now. That is this very object if the bytes are the same."""
        if self.stamp and self.stamp == stamp_of(self._path):
            return self
        now = Content(self._path)
        if now.data != self.data:
            return now
        self.stamp = now.stamp
        return self
