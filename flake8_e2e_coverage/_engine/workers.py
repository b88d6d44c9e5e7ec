"""Running batches of work in several processes."""

from __future__ import annotations

import contextlib
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from .._support.errors import UserError
from .._support.signals import ENDING_SIGNALS
from .overwriting import Reads

Batch = TypeVar("Batch")
Done = TypeVar("Done")
# On Windows, a pool refuses to start more.
_MAX_WINDOWS_PROCESSES = 61


class _Worker:
    # In a worker process, what it does with each batch.
    work: Callable[[Any], Any]


def cores() -> int:
    if sys.platform == "win32":
        return min(os.cpu_count() or 1, _MAX_WINDOWS_PROCESSES)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def map_in_processes(work: Callable[[Batch], Done], batches: Sequence[Batch], processes: int) -> Iterator[Done]:
    """``work`` goes to each process once, so it can keep what it learns from one batch to the next."""
    import multiprocessing
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    # A forked worker inherits the taxonomy and the files read so far, but forking is safe only on Linux.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    try:
        pool = ProcessPoolExecutor(processes, context, _start_worker, (work, Reads.is_recording()))
    except (OSError, NotImplementedError):  # some sandboxes have no semaphores
        yield from map(work, batches)
        return
    try:
        with _interrupts_blocked():
            results = pool.map(_do_batch, batches)
        for result, files_read in results:
            Reads.add(files_read)
            yield result
    except BrokenExecutor:
        raise UserError("a worker process was killed, perhaps for lack of memory") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(work: Callable[[Any], Any], records_reads: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process handles Ctrl-C
    for each in ENDING_SIGNALS:
        if callable(signal.getsignal(each)):  # a forked worker inherits a handler, but has nothing to clean up
            signal.signal(each, signal.SIG_DFL)
    if hasattr(signal, "pthread_sigmask"):
        signal.pthread_sigmask(signal.SIG_UNBLOCK, ENDING_SIGNALS)
    if records_reads:
        Reads.start()
    _Worker.work = work


def _do_batch(batch: object) -> tuple[Any, list[str]]:
    Reads.clear()
    return _Worker.work(batch), Reads.paths()


@contextlib.contextmanager
def _interrupts_blocked() -> Iterator[None]:
    """Delay Ctrl-C and other signals while workers start. Before ``_start_worker`` has run, each prints a traceback."""
    if not hasattr(signal, "pthread_sigmask"):  # Windows
        yield
        return
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, *ENDING_SIGNALS])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)
