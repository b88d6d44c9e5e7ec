"""Checking many files, in several processes where that repays starting them."""

from __future__ import annotations

import contextlib
import functools
import os
import signal
import sys
from collections.abc import Collection, Iterator, Sequence
from typing import ClassVar

from .._engine.lint import Result, lint, unparsable
from .._readers.python.screen import worth_parsing
from .._source.file import Source, Unparsable, size_of
from .._source.files import Files
from .._support.errors import UserError
from . import console
from .workspace import Workspace

# Parsing this much takes about as long as starting a process and sending its results back.
_BYTES_PER_PROCESS = 750_000
_FILES_PER_BATCH = 16


class Scanner:
    _of_worker: ClassVar[Scanner]

    def __init__(self, workspace: Workspace, *, cases: bool) -> None:
        self.workspace = workspace
        self.cases = cases
        self.disk = Files(workspace.root)

    def scan(self, files: Sequence[str], named: Collection[str] = ()) -> Result:
        """Check the files that can have a finding or, if cases are wanted, a test. A file that is named always can."""
        workspace, disk = self.workspace, self.disk

        def is_needed(path: str) -> bool:
            return path in named or ((self.cases or workspace.requires(path)) and disk.is_test_file(path))

        chosen = sorted(worth_parsing(files, workspace.taxonomy, disk, is_needed))
        batches = [chosen[start : start + _FILES_PER_BATCH] for start in range(0, len(chosen), _FILES_PER_BATCH)]
        size = sum(map(size_of, chosen))
        processes = min(_cores(), len(batches), size // _BYTES_PER_PROCESS)
        work = self._in_processes(batches, processes) if processes > 1 else map(self._batch, batches)
        results = list(console.with_progress(work, len(chosen)))
        return Result([f for result in results for f in result.findings], [c for r in results for c in r.cases])

    def check(self, source: Source) -> Result:
        settings, taxonomy, silencer = self.workspace
        findings, cases = lint(source, taxonomy, settings.require, self.disk, cases=self.cases, fixes=not self.cases)
        return Result(silencer.keep(findings, source.path, source.text), cases if self.cases else ())

    def _batch(self, paths: Sequence[str]) -> list[Result]:
        results = []
        for path in paths:
            try:
                results.append(self.check(self.disk.checked_source(path)))
            except Unparsable as error:
                results.append(Result(self.workspace.silencer.keep([unparsable(path, error)], path)))
        return results

    def _in_processes(self, batches: Sequence[Sequence[str]], processes: int) -> Iterator[list[Result]]:
        import multiprocessing
        from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

        # Forking hands over the taxonomy and all that was read, where it is safe.
        context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        try:
            pool = ProcessPoolExecutor(processes, context, self._start_worker)
        except (OSError, NotImplementedError):  # some sandboxes have no semaphores
            yield from map(self._batch, batches)
            return
        try:
            with _interrupts_held():
                results = pool.map(_work, batches)
            yield from results
        except BrokenExecutor:
            raise UserError("a worker process was killed, perhaps for lack of memory") from None
        finally:
            pool.shutdown(cancel_futures=True)

    def _start_worker(self) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process answers Ctrl-C
        Scanner._of_worker = self

    def __reduce__(self) -> tuple[object, ...]:
        """A spawned worker gets the workspace, and reads for itself."""
        return functools.partial(Scanner, cases=self.cases), (self.workspace,)


def _work(paths: Sequence[str]) -> list[Result]:
    return Scanner._of_worker._batch(paths)


@contextlib.contextmanager
def _interrupts_held() -> Iterator[None]:
    """A worker that got Ctrl-C before it had set itself to ignore that would print a traceback."""
    hold = getattr(signal, "pthread_sigmask", None)
    before = hold and hold(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        if hold:
            hold(signal.SIG_SETMASK, before)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
