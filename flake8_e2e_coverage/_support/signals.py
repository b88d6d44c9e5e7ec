"""Cleaning up when the process is told to end, as when a CI job is cancelled or its terminal is closed."""

from __future__ import annotations

import contextlib
import signal
import threading
from collections.abc import Iterator

# Windows has no SIGHUP.
ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class _Terminated(KeyboardInterrupt):
    """The code that catches everything from a taxonomy lets Ctrl-C through, and so this too."""


@contextlib.contextmanager
def cleaning_up_on_signals() -> Iterator[None]:
    """Run the block's ``finally`` clauses before a signal ends the process. By default, Python ends at once."""
    # A host such as pytest may have a handler of its own, nohup ignores SIGHUP, and only the main thread can set one.
    is_main = threading.current_thread() == threading.main_thread()
    handled = [each for each in ENDING_SIGNALS if is_main and signal.getsignal(each) == signal.SIG_DFL]
    received: list[int] = []

    def unwind(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1:  # a second signal must not stop the cleaning
            raise _Terminated

    for each in handled:
        signal.signal(each, unwind)
    try:
        yield
    finally:
        for each in handled:
            signal.signal(each, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
