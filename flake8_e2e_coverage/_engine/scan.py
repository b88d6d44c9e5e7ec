"""Checking many files, in several processes when there is enough work for them."""

from __future__ import annotations

import contextlib
import functools
import itertools
import os
import signal
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import ClassVar

from .._source.file import Source, Unparsable, size_of
from .._support.errors import UserError
from .feedback import Feedback
from .lint import Linter, Result, unparsable
from .workspace import Workspace

# Parsing this much takes about as long as starting a process and sending its results back.
_BYTES_PER_PROCESS = 750_000
# Few enough that the workers finish together, and enough that messages between processes cost little.
_FILES_PER_BATCH = 16


class Scanner:
    """Checks files, and drops the findings that are silenced. With ``cases`` it also returns what each test claims."""

    # In a worker process, the scanner that checks its batches.
    _in_worker: ClassVar[Scanner]

    def __init__(self, workspace: Workspace, *, cases: bool) -> None:
        self.workspace = workspace
        self.cases = cases
        self.linter = Linter(workspace.taxonomy, workspace.settings.require)

    def scan(self, paths: Sequence[str], named: Iterable[str], feedback: Feedback) -> Result:
        """Check the files that can have a finding or a wanted case, and always those that the user named."""
        chosen = self._choose(paths, {os.path.abspath(path) for path in named})
        checked = itertools.chain.from_iterable(self._check_in_batches(chosen))
        results = list(feedback.with_progress(checked, len(chosen)))
        findings = [finding for result in results for finding in result.findings]
        return Result(findings, [case for result in results for case in result.cases])

    def check(self, source: Source) -> Result:
        result = self.linter.lint(source, cases=self.cases, fixes=not self.cases)
        findings = self.workspace.silencer.keep(result.findings, source.path, source.text)
        if self.cases:
            return Result(findings, result.cases)
        return Result(findings)

    def _choose(self, paths: Sequence[str], named: Collection[str]) -> list[str]:
        return sorted(path for path in paths if path in named or self.linter.must_parse(path, cases=self.cases))

    def _check_in_batches(self, paths: Sequence[str]) -> Iterator[list[Result]]:
        batches = [paths[start : start + _FILES_PER_BATCH] for start in range(0, len(paths), _FILES_PER_BATCH)]
        processes = min(_cores(), len(batches), sum(map(size_of, paths)) // _BYTES_PER_PROCESS)
        if processes > 1:
            return self._check_in_processes(batches, processes)
        return map(self._check_batch, batches)

    def _check_batch(self, paths: Sequence[str]) -> list[Result]:
        results = []
        for path in paths:
            try:
                results.append(self.check(self.linter.files.checked_source(path)))
            except Unparsable as error:
                results.append(Result(self.workspace.silencer.keep([unparsable(path, error)], path)))
        return results

    def _check_in_processes(self, batches: Sequence[Sequence[str]], processes: int) -> Iterator[list[Result]]:
        import multiprocessing
        from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

        # A forked worker inherits the taxonomy and the files read so far, but forking is safe only on Linux.
        start_method = "spawn"
        if sys.platform == "linux":
            start_method = "fork"
        try:
            pool = ProcessPoolExecutor(processes, multiprocessing.get_context(start_method), self._start_worker)
        except (OSError, NotImplementedError):  # some sandboxes have no semaphores
            yield from map(self._check_batch, batches)
            return
        try:
            with _interrupts_blocked():
                results = pool.map(_check_in_worker, batches)
            yield from results
        except BrokenExecutor:
            raise UserError("a worker process was killed, perhaps for lack of memory") from None
        finally:
            pool.shutdown(cancel_futures=True)

    def _start_worker(self) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process handles Ctrl-C
        Scanner._in_worker = self

    def __reduce__(self) -> tuple[object, ...]:
        """Send only the workspace to a spawned worker, which reads the files itself."""
        return functools.partial(Scanner, cases=self.cases), (self.workspace,)


def _check_in_worker(paths: Sequence[str]) -> list[Result]:
    return Scanner._in_worker._check_batch(paths)


@contextlib.contextmanager
def _interrupts_blocked() -> Iterator[None]:
    """Delay Ctrl-C while workers start. One that got it before ``_start_worker`` ran would print a traceback."""
    if not hasattr(signal, "pthread_sigmask"):  # Windows
        yield
        return
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
