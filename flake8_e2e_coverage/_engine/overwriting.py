"""Which files a result may not replace. ``-o`` and ``--e2e-coverage-json`` both ask here::

    with recording_reads(output):
        result = do_the_job()
        refuse_to_replace(output)

The record is fed by ``_source/opened.py``, so it has whatever is opened, by this package or by the taxonomy.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Iterator

from .._config.pytest_settings import PYTEST_FILES
from .._config.settings import FLAKE8_FILES
from .._source.file import is_source_file
from .._source.needs import Needs
from .._source.opened import watching
from .._support.errors import UserError
from .._support.paths import display_path, upward

_SETTINGS_FILES = {*FLAKE8_FILES, *PYTEST_FILES}
_GIT_FILES = (".git", ".gitattributes", ".gitignore", ".gitmodules")


class Reads:
    """The files that this process has opened, while there is a file to lose."""

    needs = Needs()
    _watching: contextlib.ExitStack | None = None

    @classmethod
    def start(cls) -> None:
        if cls._watching is None:
            cls._watching = contextlib.ExitStack()
            cls._watching.enter_context(watching(cls.needs))

    @classmethod
    def stop(cls) -> None:
        if cls._watching:
            cls._watching.close()
            cls._watching = None

    @classmethod
    def is_recording(cls) -> bool:
        return cls._watching is not None

    @classmethod
    def add(cls, paths: Iterable[str]) -> None:
        for path in paths:
            cls.needs.ask("text", os.path.realpath(path))

    @classmethod
    def paths(cls) -> list[str]:
        return [path for _, path in cls.needs.current.questions()]

    @classmethod
    def clear(cls) -> None:
        cls.needs.current.inner.clear()


@contextlib.contextmanager
def recording_reads(output: str | None) -> Iterator[None]:
    Reads.clear()
    if output and _is_file(output):
        Reads.start()
    try:
        yield
    finally:
        Reads.stop()


def refuse_to_replace(output: str) -> None:
    if output != "-" and _is_gits_own(output):
        raise UserError(f"will not write {display_path(output)}, which is git's own; name another file")
    if not _is_file(output):
        return
    if is_source_file(output):
        kind = "a Python or BUILD file"
    elif _holds_settings(output):
        kind = "a file in which flake8 or pytest looks for settings"
    elif _identity(os.path.realpath(output)) in map(_identity, Reads.paths()):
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


def _identity(path: str) -> tuple[int, int] | None:
    """A file's device and inode are the same under every spelling and link."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino
