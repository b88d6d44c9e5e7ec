"""Keeping what the base's taxonomy writes out of the work tree.

The base's checkout has links to the files that have no history, such as those that git ignores. They can be gigabytes,
so a link gives way to a copy only when Python's audit events show that something is about to write through it.
"""

from __future__ import annotations

import contextlib
import errno
import functools
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

from .._support.paths import ENVIRONMENT_FILES, is_inside

# For each audit event that changes the disk, the places of its arguments that name what is changed.
_CHANGED_ARGUMENTS = {
    **dict.fromkeys(["open", "sqlite3.connect", "shutil.rmtree", "os.mkdir", "os.remove", "os.rmdir"], (0,)),
    **dict.fromkeys(["os.chmod", "os.chown", "os.truncate", "os.utime"], (0,)),
    **dict.fromkeys(["os.rename", "os.link"], (0, 1)),
    "os.symlink": (1,),
}
_STARTING_EVENTS = ("subprocess.Popen", "os.system", "os.posix_spawn", "os.spawn")
_WRITING_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
# When all links must go, a larger file is left out and not copied. It is a model or an archive, not a taxonomy's input.
MAX_COPIED_BYTES = 64 * 2**20


@contextlib.contextmanager
def copying_on_write(temporary: str, work_tree: str) -> Iterator[None]:
    """Both paths must be real ones. A write that names the work tree itself raises ``PermissionError``."""
    _install_hook()
    _Guard.current = _Guard(temporary, work_tree)
    try:
        yield
    finally:
        _Guard.current = None


@functools.cache
def _install_hook() -> None:
    """An audit hook cannot be removed, so one serves every guard."""

    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        guard = _Guard.current
        if guard and (event in _CHANGED_ARGUMENTS or event in _STARTING_EVENTS):
            _Guard.current = None  # the guard's own copying needs no guard
            try:
                guard.before(event, arguments)
            finally:
                _Guard.current = guard

    sys.addaudithook(on_event)


class _Guard:
    current: ClassVar[_Guard | None] = None

    def __init__(self, temporary: str, work_tree: str) -> None:
        self._temporary = temporary
        self._work_tree = work_tree

    def before(self, event: str, arguments: Sequence[Any]) -> None:
        if event in _STARTING_EVENTS:
            # There is no telling what another program writes. Taxonomies start git only to ask it something.
            if os.path.basename(str(arguments[0])).removesuffix(".exe") != "git":
                self._copy_all()
        elif event != "open" or arguments[2] & _WRITING_FLAGS:
            for index in _CHANGED_ARGUMENTS[event]:
                if not isinstance(arguments[index], int):  # a descriptor, which was checked when it was opened
                    self._before_change(os.path.abspath(os.fsdecode(arguments[index])))

    def _before_change(self, path: str) -> None:
        self._copy_links_along(path)
        real = os.path.realpath(path)
        # An environment can lie in the work tree, and its libraries may keep caches there.
        is_allowed = is_inside(real, self._temporary) or is_inside(real, os.path.realpath(sys.prefix))
        if is_inside(real, self._work_tree) and not is_allowed:
            raise PermissionError(errno.EACCES, "the base's taxonomy may not change the work tree", path)

    def _copy_links_along(self, path: str) -> None:
        """Replace each link that takes a path out of the temporary folder, the outermost first."""
        if not is_inside(path, self._temporary) or is_inside(os.path.realpath(path), self._temporary):
            return
        self._copy_links_along(os.path.dirname(path))
        if os.path.islink(path):
            target = os.path.normpath(os.path.join(os.path.dirname(path), os.readlink(path)))
            if is_inside(target, self._temporary):
                self._copy_links_along(target)
            else:
                _replace_link(path)

    def _copy_all(self) -> None:
        """The walk enters each new folder, and so meets the links in it in turn."""
        for top, folders, files in os.walk(self._temporary):
            for path in [os.path.join(top, name) for name in (*folders, *files)]:
                if not os.path.islink(path) or is_inside(target := os.path.realpath(path), self._temporary):
                    continue
                if os.path.isfile(target) and os.path.getsize(target) > MAX_COPIED_BYTES:
                    os.unlink(path)
                elif _is_worth_copying(os.readlink(path)):
                    _replace_link(path)


def _is_worth_copying(original: str) -> bool:
    """Leave out environments, and the user's own links to folders, which may lead anywhere and in a circle."""
    if not os.path.isdir(original):
        return True
    return not os.path.islink(original) and ENVIRONMENT_FILES.isdisjoint(os.listdir(original))


def _replace_link(path: str) -> None:
    """Put a copy in the place of a link to a file, and a folder of links in the place of a link to a folder."""
    target = os.path.realpath(path)
    if os.path.isdir(target):
        os.unlink(path)
        os.mkdir(path)
        for name in os.listdir(target):
            os.symlink(os.path.join(target, name), os.path.join(path, name))
    elif os.path.isfile(target):
        os.unlink(path)
        shutil.copy2(target, path)
    elif not os.path.exists(target):
        os.unlink(path)
