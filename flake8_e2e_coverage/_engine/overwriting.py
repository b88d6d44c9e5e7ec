"""Which files a result may not replace. ``-o`` and ``--e2e-coverage-json`` both ask here::

    with recording_reads(output):
        result = do_the_job()
        refuse_to_replace(output)

The record comes from Python's audit events, so it has whatever is opened, by this package or by the taxonomy.
"""

from __future__ import annotations

import contextlib
import functools
import os
import sys
from collections.abc import Iterator
from typing import Any

from .._config.pytest_settings import PYTEST_FILES
from .._config.settings import FLAKE8_FILES
from .._source.file import is_source_file
from .._support.errors import UserError
from .._support.paths import display_path, upward

_SETTINGS_FILES = {*FLAKE8_FILES, *PYTEST_FILES}
_GIT_FILES = (".git", ".gitattributes", ".gitignore", ".gitmodules")


class Reads:
    """The files that this run has read."""

    is_recording = False
    # The device and inode of each, which are the same under every spelling and link.
    files: set[tuple[int, int]] = set()  # noqa: RUF012

    @classmethod
    def start(cls) -> None:
        _install_hook()
        cls.is_recording = True

    @classmethod
    def add(cls, path: str | int) -> None:
        if identity := _identity(path):
            cls.files.add(identity)


@contextlib.contextmanager
def recording_reads(output: str | None) -> Iterator[None]:
    """An audit hook slows Python a little and cannot be removed, so record only if there is a file to lose."""
    Reads.files.clear()
    if output and _is_file(output):
        Reads.start()
    try:
        yield
    finally:
        Reads.is_recording = False


def refuse_to_replace(output: str) -> None:
    if output != "-" and _is_gits_own(output):
        raise UserError(f"will not write {display_path(output)}, which is git's own; name another file")
    if not _is_file(output):
        return
    if is_source_file(output):
        kind = "a Python or BUILD file"
    elif _holds_settings(output):
        kind = "a file in which flake8 or pytest looks for settings"
    elif _identity(os.path.realpath(output)) in Reads.files:
        kind = "a file that this run reads"
    else:
        return
    raise UserError(f"will not replace {display_path(output)}, {kind}; name another file")


def _is_file(output: str) -> bool:
    """Look where ``write_file`` would write: ``nowhere/../a.py`` cannot be opened, but it resolves."""
    return output != "-" and os.path.isfile(os.path.realpath(output))


def _is_gits_own(output: str) -> bool:
    """A new file can break a repository too, as ``.git/index.lock`` does."""
    target = os.path.realpath(output)
    if any(os.path.basename(path).lower() in _GIT_FILES for path in (output, target)):
        return True
    # git's folder can have any name, as in a bare repository, so go by what it holds.
    folders = upward(os.path.dirname(target), stop_at_git=False)
    return any(
        all(os.path.exists(os.path.join(each, name)) for name in ("HEAD", "objects", "refs")) for each in folders
    )


def _holds_settings(output: str) -> bool:
    target = os.path.realpath(output)
    if any(os.path.basename(path).lower() in _SETTINGS_FILES for path in (output, target)):
        return True
    # One of the project's settings files may be a link to it.
    places = [os.path.join(folder, name) for folder in upward(os.getcwd()) for name in _SETTINGS_FILES]
    return any(_identity(place) == _identity(target) for place in places)


def _identity(path: str | int) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


@functools.cache
def _install_hook() -> None:
    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and Reads.is_recording:
            path, _, flags = arguments
            if not flags & os.O_WRONLY:
                Reads.add(path)

    sys.addaudithook(on_event)
