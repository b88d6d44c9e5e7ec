"""Checking many files, in several processes when there is enough work for them."""

from __future__ import annotations

import contextlib
import functools
import itertools
import os
import signal
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import ClassVar, NamedTuple

from .._model.results import Case, Finding
from .._source.file import Source, Unparsable, size_of
from .._support.errors import UserError
from .._support.paths import display_path
from .._support.words import count
from .feedback import Feedback
from .lint import UNPARSABLE, Linter, unparsable
from .workspace import Workspace

# Parsing this much takes about as long as starting a process and sending its results back.
_BYTES_PER_PROCESS = 750_000
# Few enough that the workers finish together, and enough that messages between processes cost little.
_FILES_PER_BATCH = 16


class Checked(NamedTuple):
    """What came of one file."""

    findings: list[Finding]
    cases: Sequence[Case] = ()
    inexact: int = 0
    # The modules that were needed so far and could not be parsed, each as the E999 that it would get.
    unparsable_imports: Sequence[Finding] = ()


class Scan(NamedTuple):
    findings: list[Finding]
    cases: list[Case]
    # How many of the test functions that were collected are inexact.
    inexact: int
    # Lines for the user about what was not read.
    notes: list[str]


class Scanner:
    """Checks files, and drops the findings that are silenced. With ``cases`` it also returns what each test claims."""

    # In a worker process, the scanner that checks its batches.
    _in_worker: ClassVar[Scanner]

    def __init__(self, workspace: Workspace, *, cases: bool) -> None:
        self.workspace = workspace
        self.cases = cases
        self.linter = Linter.for_workspace(workspace)

    def scan(self, paths: Sequence[str], named: Iterable[str], feedback: Feedback) -> Scan:
        """Check the files that can have a finding or a wanted case, and always those that the user named."""
        chosen = self._choose(paths, {os.path.abspath(path) for path in named})
        checked = itertools.chain.from_iterable(self._check_in_batches(chosen))
        results = list(feedback.with_progress(checked, len(chosen)))
        findings = [finding for result in results for finding in result.findings]
        cases = [case for result in results for case in result.cases]
        notes = [*_import_warnings(results, findings), *self._notes_on_files_left_out(paths)]
        return Scan(findings, cases, sum(result.inexact for result in results), notes)

    def check(self, source: Source) -> Checked:
        result = self.linter.lint(source, cases=self.cases, fixes=not self.cases)
        findings = self.workspace.silencer.keep(result.findings, source.path, source.text)
        inexact = len({case.test for case in result.cases if not case.exact})
        failures = [unparsable(path, error) for path, error in self.linter.files.failures.items()]
        if self.cases:
            return Checked(findings, result.cases, inexact, failures)
        return Checked(findings, (), inexact, failures)

    def _notes_on_files_left_out(self, paths: Sequence[str]) -> list[str]:
        left_out = [path for path in paths if self.linter.has_labels_out_of_reach(path)]
        if not left_out:
            return []
        return [
            f"note: left out the tests of {count(len(left_out), 'labelled file')} that pytest passes over, "
            f"such as {display_path(left_out[0])}; to count them, name their folder in the paths setting"
        ]

    def _choose(self, paths: Sequence[str], named: Collection[str]) -> list[str]:
        return sorted(path for path in paths if path in named or self.linter.must_parse(path, cases=self.cases))

    def _check_in_batches(self, paths: Sequence[str]) -> Iterator[list[Checked]]:
        batches = [paths[start : start + _FILES_PER_BATCH] for start in range(0, len(paths), _FILES_PER_BATCH)]
        processes = min(_cores(), len(batches), sum(map(size_of, paths)) // _BYTES_PER_PROCESS)
        if processes > 1:
            return self._check_in_processes(batches, processes)
        return map(self._check_batch, batches)

    def _check_batch(self, paths: Sequence[str]) -> list[Checked]:
        results = []
        for path in paths:
            try:
                results.append(self.check(self.linter.files.checked_source(path)))
            except Unparsable as error:
                results.append(Checked(self.workspace.silencer.keep([unparsable(path, error)], path)))
        return results

    def _check_in_processes(self, batches: Sequence[Sequence[str]], processes: int) -> Iterator[list[Checked]]:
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


def _import_warnings(results: Iterable[Checked], findings: Iterable[Finding]) -> Iterator[str]:
    reported = {finding.path for finding in findings if finding.code == UNPARSABLE}
    failures = {failure.path: failure for result in results for failure in result.unparsable_imports}
    for path in sorted(failures.keys() - reported):
        failure = failures[path]
        place = f"{display_path(path)}:{failure.line}"
        yield f"warning: {place}: the tests need this module, which cannot be parsed: {failure.message}"


def _check_in_worker(paths: Sequence[str]) -> list[Checked]:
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
