"""The snapshot of a real run."""

from __future__ import annotations

import functools
import os
import pickle
import tempfile
import traceback
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from typing import Any

import attrs
import pytest

from .._coverage.snapshot import Snapshot, dumps, in_order, union
from .._engine.features import job_commands
from .._engine.lint import UNPARSABLE
from .._engine.overwriting import Reads, refuse_to_replace
from .._model.cases import Case, Part, Status, outcome_of
from .._model.findings import Finding
from .._readers.stages import merge_parameters
from .._support import git
from .._support.errors import UserError
from .._support.paths import display_path, read_bytes, relative, write_file
from .._taxonomy.load import describe
from .._taxonomy.schema import Taxonomy
from .suite import is_own

_Collected = tuple[Mapping[str, Sequence[Case]], Sequence[Finding]]
# Where a worker puts what it collected, on a report or in its output, for the controller.
_COLLECTED_KEY = "e2e_coverage_catalogue"
_READS_KEY = "e2e_coverage_reads"
_START_OF_SNAPSHOT = b'{\n  "version": '


class Recorder:
    """Under xdist only workers collect, and only the controller sees every result, so it writes the file."""

    def __init__(self, config: pytest.Config, taxonomy: Taxonomy, path: str) -> None:
        self._config = config
        self._taxonomy = taxonomy
        self._path = path
        self._is_worker = hasattr(config, "workerinput")
        self._collected: _Collected | None = None
        # By test, then by worker: with --dist=each one test runs on several.
        self._outcomes: dict[str, dict[object, Status]] = {}
        self._summary = ""
        self.skipped_paths: list[str] = []

    def collected(self, cases: Mapping[str, Sequence[Case]], findings: Sequence[Finding]) -> None:
        earlier, failures = self._collected or ({}, [])
        self._collected = {**earlier, **cases}, [*failures, *findings]

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any]:
        """A file or a folder that skips itself gives no items, so its tests are read from the source."""
        outcome = yield
        if not outcome.excinfo and outcome.get_result().skipped:
            self.skipped_paths.append(str(collector.path))

    def pytest_exception_interact(self, node: object, call: pytest.CallInfo[Any], report: pytest.CollectReport) -> None:
        """Keep what pytest fails to collect. Otherwise its tests would just be missing from the snapshot."""
        if isinstance(node, pytest.Collector) and report.failed and call.excinfo:
            # pytest wraps an ImportError or a SyntaxError in an error of its own.
            error = call.excinfo.value.__cause__ or call.excinfo.value
            self.collected({}, [_failure_to_collect(str(node.path), error)])

    def pytest_sessionstart(self) -> None:
        """Check now that the file may be written, and can be."""
        if self._is_worker:
            return
        # pytest has read its settings already, and may read its arguments only in a worker.
        Reads.add(str(path).partition("::")[0] for path in (self._config.inipath or "", *self._config.args))
        folder = os.path.dirname(self._path)
        try:
            refuse_to_replace(self._path)
            os.makedirs(folder, exist_ok=True)
            if not os.path.islink(self._path):
                tempfile.TemporaryFile(dir=folder).close()
                self._remove_old_snapshot()
        except UserError as error:
            raise pytest.UsageError(f"--e2e-coverage-json: {error}") from None
        except OSError as error:
            raise pytest.UsageError(
                f"--e2e-coverage-json: cannot write {display_path(self._path)}: {error.strerror}"
            ) from None

    def _remove_old_snapshot(self) -> None:
        """It could be taken for this run's. Any other file stays until the end, since the tests may yet read it."""
        is_snapshot = os.path.isfile(self._path) and read_bytes(self._path).startswith(_START_OF_SNAPSHOT)
        Reads.clear()  # that look does not make it an input, and the earlier reads have been checked
        if is_snapshot or os.path.isdir(self._path):  # a folder raises the error that writing would
            os.unlink(self._path)
            Reads.stop()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, Any]:
        """A worker sends what it collected with its first report, since it may crash before its last."""
        outcome = yield
        if self._is_worker and self._collected and not outcome.excinfo:
            setattr(outcome.get_result(), _COLLECTED_KEY, pickle.dumps(self._collected))
            self._collected = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._is_worker:
            return
        self._receive(vars(report).pop(_COLLECTED_KEY, None))
        outcomes = self._outcomes.setdefault(report.nodeid, {})
        # The report that xdist makes up for a worker's death has this too, though it has no `worker_id`.
        worker = getattr(report, "node", None)
        if report.failed:
            outcomes[worker] = "failed"
        # A subtest's pass says nothing yet about its test.
        elif report.when == "call" and report.passed and not hasattr(report, "context"):
            outcomes.setdefault(worker, "passed")

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        output = getattr(node, "workeroutput", {})
        self._receive(output.get(_COLLECTED_KEY))
        Reads.add(output.get(_READS_KEY, set()))

    def _receive(self, pickled: bytes | None) -> None:
        if pickled and self._collected is None:
            self._collected = pickle.loads(pickled)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._is_worker:
            vars(self._config)["workeroutput"][_READS_KEY] = Reads.paths()
        if self._collected is None:
            return
        if self._is_worker:  # it ran no test
            vars(self._config)["workeroutput"][_COLLECTED_KEY] = pickle.dumps(self._collected)
            return
        try:
            refuse_to_replace(self._path)
            write_file(self._path, dumps(self._snapshot(*self._collected)).encode())
            self._summary = f"e2e-coverage: wrote {display_path(self._path)}"
        except UserError as error:
            self._summary = f"e2e-coverage: error: {error}"
            session.exitstatus = pytest.ExitCode.INTERNAL_ERROR

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._summary:
            terminalreporter.write_line(self._summary)

    def _snapshot(self, by_item: Mapping[str, Sequence[Case]], findings: Sequence[Finding]) -> Snapshot:
        root = self._taxonomy.root
        with_own_item = {case.test for cases in by_item.values() for case in cases if is_own(case)}
        parameters: dict[str, list[tuple[Callable[[], str], list[Case]]]] = {}
        for nodeid, cases in by_item.items():
            by_test: dict[str, list[Case]] = {}
            for case in cases:
                if is_own(case) or case.test not in with_own_item:
                    by_test.setdefault(case.test, []).append(self._recorded(case, nodeid))
            for test, recorded in by_test.items():
                parameters.setdefault(test, []).append((functools.partial(str, cases[0].suffix), recorded))
        merged = [case for by_parameter in parameters.values() for case in _with_parts(merge_parameters(by_parameter))]
        placed = in_order(attrs.evolve(finding, path=relative(finding.path, root), fix=None) for finding in findings)
        jobs, is_run = job_commands(self._taxonomy), not self._config.getoption("collectonly")
        return Snapshot(self._taxonomy, union(merged), placed, git.head(root), jobs=jobs, is_run=is_run)

    def _recorded(self, case: Case, nodeid: str) -> Case:
        position = case.position._replace(path=relative(case.position.path, self._taxonomy.root))
        # Live marks are exact. Only gates come from the static reader, which may have missed one.
        if not case.doubts.uncertain.isdisjoint(self._taxonomy.gated_dimensions):
            reason = f"{position.path}:{position.line}: it has a skipif whose condition cannot be read in the source"
            case = case._replace(doubts=case.doubts._replace(exact=False, reason=reason, hidden=case.doubts.uncertain))
        if not self._config.getoption("collectonly"):
            # Nothing shows that a data case of another id ran. With --dist=each, a test has an outcome on each worker.
            status, also_failed = outcome_of(self._outcomes.get(nodeid, {}).values() if is_own(case) else ())
            case = case._replace(status=status, also_failed=also_failed)
        return case._replace(position=position, suffix="")


def _with_parts(cases: Sequence[Case]) -> Iterator[Case]:
    """Each item has come with a part of its own. Join those that fare alike, as the static reader has them."""
    kinds = {part._replace(suffixes=(), near=()) for case in cases for part in case.jobs.parts}
    for case in cases:
        alike: dict[Part, list[str]] = {}
        for part in case.jobs.parts:
            alike.setdefault(part._replace(suffixes=()), []).extend(part.suffixes if len(kinds) > 1 else ())
        parts = tuple(part._replace(suffixes=tuple(suffixes)) for part, suffixes in alike.items())
        yield case._replace(jobs=case.jobs._replace(parts=parts))


def _failure_to_collect(path: str, error: BaseException) -> Finding:
    lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == path]
    if isinstance(error, SyntaxError) and error.filename == path and error.lineno:
        lines.append(error.lineno)
    return Finding(UNPARSABLE, f"pytest cannot collect it: {describe(error)}", path, lines[-1] if lines else 1, 1)
