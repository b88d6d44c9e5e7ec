"""Reading text files and relating paths."""

from __future__ import annotations

import codecs
import os
from collections.abc import Iterator

from .errors import UserError


def encoding_of(head: bytes) -> str:
    """Name the codec for a data or configuration file. A PowerShell redirect writes UTF-16."""
    return "utf-16" if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_bytes(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except OSError as error:
        raise UserError(f"cannot read {display_path(path)}: {error.strerror}") from None


def read_config(path: str) -> str:
    """Return a configuration file's text, or nothing where there is no such file."""
    if not os.path.isfile(path):
        return ""
    data = read_bytes(path)
    # A stray byte in a comment must not cost the user the settings beside it.
    return unix_lines(data.decode(encoding_of(data), "replace"))


def upward(folder: str, *, stop_at_git: bool = True) -> Iterator[str]:
    """Yield an absolute folder and its parents."""
    while True:
        yield folder
        parent = os.path.dirname(folder)
        if parent == folder or (stop_at_git and os.path.exists(os.path.join(folder, ".git"))):
            return
        folder = parent


def is_glob(text: str) -> bool:
    return "*" in text or "?" in text or "[" in text


def is_inside(path: str, folder: str) -> bool:
    return path == folder or path.startswith(os.path.join(folder, ""))


def relative(path: str, root: str) -> str:
    """Spell an absolute path from the root, with forward slashes."""
    if not is_inside(path, root):
        # The working directory is always resolved; a path that an editor passes may not be.
        path, root = os.path.realpath(path), os.path.realpath(root)
    try:
        return os.path.relpath(path, root).replace(os.sep, "/")
    except ValueError:  # on another Windows drive
        return path


def display_path(path: str) -> str:
    """Spell a path for a message: short where it lies below the working directory."""
    return os.path.relpath(path) if is_inside(path, os.getcwd()) else path
