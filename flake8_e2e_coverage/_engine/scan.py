"""Checking many files, in several processes when there is enough work for them."""

from __future__ import annotations

import functools
import json
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from .._model.cases import Case
from .._model.findings import Finding
from .._source.file import Source, Unparsable, size_of
from .._support.paths import display_path
from .._support.words import count
from . import workers
from .codec import Codec
from .lint import UNPARSABLE, Linter, open_cache, unparsable
from .workspace import Feedback, Workspace

if TYPE_CHECKING:
    from .._source.cache import Cache

# Parsing this much takes about as long as starting a process and sending its results back.
_BYTES_PER_PROCESS = 750_000
# Few enough that the workers finish together, and enough that messages between processes cost little.
_FILES_PER_BATCH = 16
# The cache's entry for a file that need not be parsed.
_PASSED_OVER = "passed over"


class Checked(NamedTuple):
    """The result of checking one file."""

    # These include the findings that will be silenced.
    findings: list[Finding]
    cases: Sequence[Case] = ()
    inexact: int = 0
    # The modules that it was the first to need and that could not be parsed, each as the E999 that it would get.
    unparsable_imports: Sequence[Finding] = ()


_Batch = list[tuple[str, Checked]]


class Scan(NamedTuple):
    findings: list[Finding]
    cases: list[Case]
    # How many of the test functions that were collected are inexact.
    inexact: int
    # Lines for the user about what was not read.
    notes: list[str]


class Scanner:
    """Checks files, and drops the findings that are silenced. With ``cases`` it also returns what each test claims."""

    def __init__(self, workspace: Workspace, *, cases: bool, marks: bool = True, ids: bool = False) -> None:
        self.workspace = workspace
        self.cases = cases
        self.linter = Linter.for_workspace(workspace)
        self.linter.wants_marks = self.linter.counts_inexact = marks
        self.linter.wants_ids = ids
        self._codec = Codec(workspace.root)

    @functools.cached_property
    def _cache(self) -> Cache | None:
        return open_cache(self.workspace, self.linter.files, warns=True)

    def scan(self, paths: Sequence[str], named: Iterable[str], feedback: Feedback) -> Scan:
        """Check the files that can have a finding or a wanted case, and always those that the user named."""
        results = self._results(paths, {os.path.abspath(path) for path in named}, feedback)
        findings = []
        cases: list[Case] = []
        for path in sorted(results):
            if results[path].findings:
                text = self.linter.files.text(path) or ""
                findings += self.workspace.silencer.keep(results[path].findings, path, text)
            cases += results[path].cases
        failures = [unparsable(*each) for each in self.linter.files.failures.items()]
        failures += [each for result in results.values() for each in result.unparsable_imports]
        notes = [*_import_warnings(failures, findings), *self._notes_on_files_left_out(paths, results)]
        return Scan(findings, cases, sum(result.inexact for result in results.values()), notes)

    def findings_in(self, source: Source) -> list[Finding]:
        """Check a text that may differ from its file's."""
        return self.workspace.silencer.keep(self.linter.lint(source).findings, source.path, source.text)

    def _results(self, paths: Sequence[str], named: Collection[str], feedback: Feedback) -> dict[str, Checked]:
        cache = self.linter.files.cache = self._cache
        kept = {path: entry for path in paths if cache and (entry := cache.get(self._key(path)))}
        kept = {path: entry for path, entry in kept.items() if entry.value != _PASSED_OVER or path not in named}
        results = {path: self._decoded(entry.value) for path, entry in kept.items() if entry.value != _PASSED_OVER}
        results |= self._check([path for path in paths if path not in kept], named, feedback)
        # Only the first file to need a module that cannot be parsed warns of it. Once it does not, another may.
        warned = {failure.path for result in results.values() for failure in result.unparsable_imports}
        results |= self._check([path for path, entry in kept.items() if entry.unparsable - warned], named, feedback)
        self.linter.files.cache = None
        if cache:
            cache.save()
        return results

    def _check(self, paths: Sequence[str], named: Collection[str], feedback: Feedback) -> dict[str, Checked]:
        if not paths:
            return {}
        files, cache = self.linter.files, self._cache
        # Among many files, one search for labels is quicker than looking up each import.
        files.cache = cache if len(paths) <= _FILES_PER_BATCH else None
        to_parse = []
        for path in sorted(paths):
            with files.needs.under() as need:
                if path in named or self.linter.must_parse(path, cases=self.cases):
                    to_parse.append(path)
                elif cache:
                    files.needs.ask("text", path)
                    cache.put(self._key(path), _PASSED_OVER, need)
        files.cache = cache
        if cache:
            cache.save()
        checked = (each for batch in self._check_in_batches(to_parse) for each in batch)
        return dict(feedback.with_progress(checked, len(to_parse)))

    def _key(self, path: str) -> object:
        """Return all that decides a file's result, beside the taxonomy and what is asked of the disk."""
        request = self.linter.how_to_read(path, cases=self.cases)
        return [path, tuple(request), *self.linter.inputs_of_features(path, request)] if request else path

    def _decoded(self, value: Any) -> Checked:
        codec, (findings, failures, cases, inexact) = self._codec, value
        findings, failures = ([codec.decode_finding(each) for each in saved] for saved in (findings, failures))
        return Checked(
            findings, [codec.decode_case(each) for each in json.loads(cases)] if self.cases else (), inexact, failures
        )

    def _notes_on_files_left_out(self, paths: Sequence[str], parsed: Collection[str]) -> list[str]:
        left_out = [path for path in paths if self.linter.has_labels_out_of_reach(path, was_parsed=path in parsed)]
        if not left_out:
            return []
        return [
            f"note: left out the tests of {count(len(left_out), 'labelled file')} that pytest passes over, "
            f"such as {display_path(left_out[0])}; to count them, name their folder in the paths setting"
        ]

    def _check_in_batches(self, paths: Sequence[str]) -> Iterator[_Batch]:
        batches = [paths[start : start + _FILES_PER_BATCH] for start in range(0, len(paths), _FILES_PER_BATCH)]
        processes = min(workers.cores(), len(batches), sum(map(size_of, paths)) // _BYTES_PER_PROCESS)
        if processes > 1:
            return workers.map_in_processes(self._check_batch, batches, processes)
        return map(self._check_batch, batches)

    def _check_batch(self, paths: Sequence[str]) -> _Batch:
        batch = [(path, self._check_file(path)) for path in paths]
        if self._cache:
            self._cache.save()
        return batch

    def _check_file(self, path: str) -> Checked:
        files = self.linter.files
        known_failures = len(files.failures)
        with files.needs.under() as need:
            try:
                source = files.checked_source(path)
            except Unparsable as error:
                return Checked([unparsable(path, error)])
            findings, cases = self.linter.lint(source, cases=self.cases)
        inexact = len({case.test for case in cases if case.is_test and not case.exact})
        failures = [unparsable(module, files.failures[module]) for module in list(files.failures)[known_failures:]]
        if self._cache:
            codec = self._codec
            saved = [[codec.encode_finding(each) for each in found] for found in (findings, failures)]
            # The cases are a text of their own, since `check` has no use for them.
            saved_cases = json.dumps([codec.encode_case(each) for each in cases], separators=(",", ":"))
            self._cache.put(self._key(path), [*saved, saved_cases, inexact], need)
        return Checked(findings, cases if self.cases else (), inexact, failures)

    def __reduce__(self) -> tuple[object, ...]:
        """Send only the workspace to a spawned worker, which reads the files itself."""
        marks, ids = self.linter.wants_marks, self.linter.wants_ids
        return functools.partial(Scanner, cases=self.cases, marks=marks, ids=ids), (self.workspace,)


def _import_warnings(unparsable_imports: Iterable[Finding], findings: Iterable[Finding]) -> Iterator[str]:
    reported = {finding.path for finding in findings if finding.code == UNPARSABLE}
    failures = {failure.path: failure for failure in unparsable_imports}
    # A project that is written for a newer Python has dozens with the same cause.
    by_cause: dict[str, list[str]] = {}
    for path in sorted(failures.keys() - reported):
        message = failures[path].message
        by_cause.setdefault("syntax" if message.startswith("SyntaxError") else path, []).append(path)
    for first, *others in by_cause.values():
        place = f"{display_path(first)}:{failures[first].line}"
        more = f"; nor can {count(len(others), 'other module')}" if others else ""
        yield f"warning: {place}: the tests need this module, which cannot be parsed: {failures[first].message}{more}"
