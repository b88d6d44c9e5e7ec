"""Adding to the record whatever Python opens for reading, be it this package, a taxonomy or pytest."""

from __future__ import annotations

import contextlib
import functools
import os
import sys
from collections.abc import Iterator
from typing import Any

from .needs import Needs

_watchers: list[Needs] = []


@contextlib.contextmanager
def watching(needs: Needs) -> Iterator[None]:
    """The audit hook slows Python a little and cannot be removed, so watch only where there is a reason."""
    _install_hook()
    _watchers.append(needs)
    try:
        yield
    finally:
        _watchers.remove(needs)


@functools.cache
def _install_hook() -> None:
    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and _watchers and not arguments[2] & os.O_WRONLY:
            path = f"/dev/fd/{arguments[0]}" if isinstance(arguments[0], int) else os.fsdecode(arguments[0])
            # The working directory, a link or a descriptor may lead elsewhere by the time that the record is read.
            with contextlib.suppress(ValueError):
                for needs in _watchers:
                    needs.ask("text", os.path.realpath(path))

    sys.addaudithook(on_event)
