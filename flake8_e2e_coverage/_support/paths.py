"""Reading, writing and relating files."""

from __future__ import annotations

import codecs
import contextlib
import os
import stat
from collections.abc import Callable, Iterator

from .errors import UserError
from .signals import cleaning_up_on_signals

# A folder that holds one of these is a virtual or conda environment.
ENVIRONMENT_FILES = frozenset({"pyvenv.cfg", "conda-meta"})
_WRITE_BITS = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


def encoding_of(head: bytes) -> str:
    """Choose the codec for a data or configuration file by its first bytes. A PowerShell redirect writes UTF-16."""
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    return "utf-8-sig"


def unix_lines(text: str) -> str:
    if "\r" not in text:  # much quicker than searching for two characters
        return text
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_bytes(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except OSError as error:
        raise UserError(f"cannot read {display_path(path)}: {error.strerror}") from None


def read_config(path: str) -> str:
    """Return a configuration file's text, or an empty string if there is no such file."""
    if not os.path.isfile(path):
        return ""
    data = read_bytes(path)
    # An invalid byte in a comment must not make the whole file unreadable.
    return unix_lines(data.decode(encoding_of(data), "replace"))


def upward(folder: str, *, stop_at_git: bool = True) -> Iterator[str]:
    """Yield an absolute folder and its parents."""
    while True:
        yield folder
        parent = os.path.dirname(folder)
        if parent == folder or (stop_at_git and os.path.exists(os.path.join(folder, ".git"))):
            return
        folder = parent


def walk(
    start: str, enters: Callable[[os.DirEntry[str]], bool], unreadable: list[str] | None = None
) -> Iterator[os.DirEntry[str]]:
    """Yield what is under a folder, shallowest first, but for environments and the folders that ``enters`` refuses.

    Like pytest it follows links to folders, but not in a circle, and not to Bazel's output.
    """
    linked: set[str] = set()

    def is_new(link: os.DirEntry[str]) -> bool:
        target = os.path.realpath(link)
        leads_back = target in linked or is_inside(os.path.realpath(os.path.dirname(link)), target)
        linked.add(target)
        return not leads_back and not link.name.startswith("bazel-")

    folders = [start]
    for folder in folders:
        try:
            entries = sorted(os.scandir(folder), key=os.fspath)
        except OSError:
            if unreadable is not None:
                unreadable.append(folder)
            continue
        if folder == start or not any(entry.name in ENVIRONMENT_FILES for entry in entries):
            yield from entries
            inner = [entry for entry in entries if is_folder(entry) and enters(entry)]
            folders += [entry.path for entry in inner if not entry.is_symlink() or is_new(entry)]


def is_folder(entry: os.DirEntry[str]) -> bool:
    """``is_dir`` is quick, but raises for a link that leads to itself."""
    return os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()


def is_file(entry: os.DirEntry[str]) -> bool:
    return os.path.isfile(entry) if entry.is_symlink() else entry.is_file()


def is_visible(entry: os.DirEntry[str]) -> bool:
    return not entry.name.startswith(".")


def is_glob(text: str) -> bool:
    return "*" in text or "?" in text or "[" in text


def is_inside(path: str, folder: str) -> bool:
    path, folder = os.path.normcase(path), os.path.normcase(folder)  # Windows ignores case, and takes either slash
    return path == folder or path.startswith(folder if folder.endswith(os.sep) else folder + os.sep)


def through_root(path: str, root: str) -> str:
    """Spell a path from the root, if it gets there by a link. The working directory has none, but an editor's may."""
    if is_inside(path, root):
        return path
    real_root = os.path.realpath(root)
    for start in reversed(list(upward(path, stop_at_git=False))):
        if is_inside(real := os.path.realpath(start), real_root):
            return os.path.normpath(os.path.join(root, os.path.relpath(real, real_root), os.path.relpath(path, start)))
    return path


def relative(path: str, root: str) -> str:
    """Make an absolute path relative to the root, with forward slashes."""
    if not is_inside(path, root) and not is_inside(path := through_root(path, root), root):
        path, root = os.path.realpath(path), os.path.realpath(root)
    return relative_as_spelt(path, root)


def relative_as_spelt(path: str, root: str) -> str:
    """Like ``relative``, but resolve no link."""
    if path.startswith(root + os.sep) and path == os.path.normpath(path):  # `relpath` is ten times slower
        return path[len(root) + 1 :].replace(os.sep, "/")
    with contextlib.suppress(ValueError):  # on another Windows drive, it stays absolute
        path = os.path.relpath(path, root)
    return path.replace(os.sep, "/")


def display_path(path: str) -> str:
    """Return a path for a message: relative if it is inside the working directory."""
    if is_inside(path, os.getcwd()):
        return os.path.relpath(path)
    return path


def write_file(path: str, data: bytes, *, replacing: bytes | None = None) -> None:
    """Follow a symlink, and keep the file's mode. With ``replacing``, fail unless the file still has that content."""
    try:
        # Devices cannot be replaced. /dev/stdout may also lead to a file that the shell is appending to.
        if path.startswith(("/dev/std", "/dev/fd/")) or (os.path.exists(path) and not os.path.isfile(path)):
            with open(path, "ab") as device:
                device.write(data)
        else:
            with cleaning_up_on_signals():
                _replace(os.path.realpath(path), data, replacing)
    except OSError as error:
        raise UserError(f"cannot write {display_path(os.path.abspath(path))}: {error.strerror}") from None


def _replace(path: str, data: bytes, replacing: bytes | None) -> None:
    old = None
    if os.path.lexists(path):
        old = os.stat(path)
    # A rename can replace a read-only file, and `access` allows root anything, so check the mode as well.
    if old and not (old.st_mode & _WRITE_BITS and os.access(path, os.W_OK)):
        raise UserError(f"cannot write {display_path(path)}: it is read-only")
    temporary = os.path.join(os.path.dirname(path), f".e2e-coverage-{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if old:
            with contextlib.suppress(OSError, AttributeError):  # only root may keep another user's ownership
                os.chown(temporary, old.st_uid, old.st_gid)
            os.chmod(temporary, stat.S_IMODE(old.st_mode))
        if replacing is not None and read_bytes(path) != replacing:
            raise UserError(f"cannot write {display_path(path)}: it changed while it was being fixed")
        os.replace(temporary, path)
    finally:
        with contextlib.suppress(OSError):
            os.unlink(temporary)
