"""Writing a file whole or not at all."""

from __future__ import annotations

import contextlib
import os
import stat

from .errors import UserError
from .paths import display_path, read_bytes

_WRITE_BITS = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


def write_file(path: str, data: bytes, *, replacing: bytes | None = None) -> None:
    """Follow a symlink, and keep the file's mode. With ``replacing``, fail unless the file still has that content."""
    try:
        # Devices cannot be replaced. /dev/stdout may also lead to a file that the shell is appending to.
        if path.startswith(("/dev/std", "/dev/fd/")) or (os.path.exists(path) and not os.path.isfile(path)):
            with open(path, "ab") as device:
                device.write(data)
        else:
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
