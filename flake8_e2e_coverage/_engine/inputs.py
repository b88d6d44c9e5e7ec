"""Reading a command's input, which is source files, listings or snapshots."""

from __future__ import annotations

import contextlib
import functools
import io
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TextIO

import attrs

from .. import _rules
from .._coverage.snapshot import Snapshot, in_order, union
from .._model.cases import Case
from .._model.findings import Finding
from .._readers.table import READERS, SNAPSHOT, Listing, Reader
from .._support.errors import UserError
from .._support.paths import encoding_of, is_inside, relative
from .._support.words import listing
from .discover import find_files
from .features import job_commands, taxonomy_from
from .scan import Scanner
from .workspace import Feedback, Options, Workspace

STDIN = "-"
# Enough of a hash to tell two commits apart in a message.
_SHORT_HASH = 10


class Inputs(NamedTuple):
    """The paths that the user gave, and the value of ``--from``. Without one, the paths hold source files."""

    paths: Sequence[str] = ()
    input_format: str | None = None
    # The reports of a run, or folders with some.
    results: Sequence[str] = ()

    @property
    def are_snapshots(self) -> bool:
        return self.input_format == SNAPSHOT

    @property
    def reader(self) -> Reader | None:
        """The reader for the paths, if they are listings."""
        return READERS.get(self.input_format or "")

    @property
    def source_paths(self) -> Sequence[str]:
        return () if self.input_format else self.paths


def read_tests(inputs: Inputs, workspace: Workspace, feedback: Feedback) -> tuple[Snapshot, list[str]]:
    """Read any kind of input. Return its tests, and the source files that were found, if it is sources."""
    if inputs.are_snapshots:
        return read_snapshots(inputs.paths, feedback), []
    if inputs.reader:
        return snapshot_of_listings(inputs.reader, inputs.paths, workspace), []
    files = find_files(inputs.paths, workspace, feedback)
    snapshot, notes = snapshot_of_sources(files, inputs.paths, workspace, feedback, inputs.results)
    for note in notes:
        feedback.note(note)
    return snapshot, files


def refuse_settings_for_snapshots(options: Options) -> None:
    """Call this where only snapshots are read, so that a flag is not ignored in silence."""
    flags = {"--taxonomy": options.taxonomy, "--require": options.require, "--require-exact": options.require_exact}
    for flag, value in flags.items():
        if value is not None:
            raise UserError(f"{flag} cannot go with --from snapshot: a snapshot has its own taxonomy and findings")


def read_snapshots(paths: Sequence[str], feedback: Feedback) -> Snapshot:
    """Merge the snapshots in the files, or on standard input."""
    from .._coverage.restore import merge, restore

    named_snapshots = []
    for path in paths or [STDIN]:
        name = _display_name(path)
        with _open_text(path) as file:
            named_snapshots += [(name, snapshot) for snapshot in restore(file.read(), name, taxonomy_from)]
    merged = merge(named_snapshots)
    commits = {commit[:_SHORT_HASH] for commit in merged.mixed_commits}
    if len(commits) > 1:
        feedback.note(f"warning: the snapshots are of different commits: {listing(sorted(commits))}")
    return merged


def snapshot_of_sources(
    files: Sequence[str], named: Sequence[str], workspace: Workspace, feedback: Feedback, reports: Sequence[str] = ()
) -> tuple[Snapshot, list[str]]:
    """Return the tests in the files, with the statuses that any reports give them, and notes on what was not read."""
    findings, cases, _, notes = Scanner(workspace, cases=True, ids=bool(reports)).scan(files, named, feedback)
    if reports:
        from .results import note_on, with_results

        results = with_results(cases, files, reports, workspace.root, feedback)
        cases, notes = results.cases, [*notes, note_on(results)]
    return _as_snapshot(findings, cases, workspace, keep_outside_paths=False)._replace(is_run=bool(reports)), notes


def snapshot_of_listings(reader: Reader, paths: Sequence[str], workspace: Workspace) -> Snapshot:
    findings: list[Finding] = []
    cases: list[Case] = []
    for new_findings, new_cases in _read_listings(reader, paths, workspace):
        findings += new_findings
        cases += new_cases
    # A listing can come from another machine, where a path relative to this root means nothing.
    return _as_snapshot(findings, cases, workspace, keep_outside_paths=True)


def check_listings(reader: Reader, paths: Sequence[str], workspace: Workspace) -> tuple[list[Finding], int]:
    """Return the findings and the number of tests. The tests are not kept, since a listing can be very large."""
    findings: list[Finding] = []
    tests = 0
    for new_findings, cases in _read_listings(reader, paths, workspace):
        findings += new_findings
        tests += len(cases)
    return findings, tests


def _read_listings(
    reader: Reader, paths: Sequence[str], workspace: Workspace
) -> Iterator[tuple[list[Finding], Sequence[Case]]]:
    """Yield the reported findings and the cases, a part of a listing at a time."""
    for path in paths or [STDIN]:
        name = _display_name(path)
        full_path = name if path == STDIN else os.path.abspath(path)
        with _open_text(path) as file:
            for reading in reader.read(Listing(file, full_path, name, workspace.taxonomy, workspace.requires)):
                findings = _rules.check(reading, workspace.taxonomy)
                yield [each for each in findings if workspace.silencer.reports(each.code, each.path)], reading.cases


def _as_snapshot(
    findings: Iterable[Finding], cases: Iterable[Case], workspace: Workspace, *, keep_outside_paths: bool
) -> Snapshot:
    """Make the paths relative to the root, so that the snapshot is the same on every machine."""

    @functools.cache
    def from_root(path: str) -> str:
        if keep_outside_paths and not is_inside(path, workspace.root):
            return path
        return relative(path, workspace.root)

    cases = (case._replace(position=case.position._replace(path=from_root(case.position.path))) for case in cases)
    findings = (attrs.evolve(finding, path=from_root(finding.path), fix=None) for finding in findings)
    return Snapshot(workspace.taxonomy, union(cases), in_order(findings), jobs=job_commands(workspace.taxonomy))


@contextlib.contextmanager
def _open_text(path: str) -> Iterator[TextIO]:
    """Open a listing or a snapshot. A failure while it is being read also becomes a ``UserError``."""
    name = _display_name(path)
    try:
        with _open_binary(path) as raw:
            head = raw.peek(2)[:2]
            if b"\0" in head:
                raise UnicodeError("it holds NUL bytes")
            yield io.TextIOWrapper(raw, encoding_of(head))
    except OSError as error:
        raise UserError(f"cannot read {name}: {error.strerror}") from None
    except UnicodeError as error:
        raise UserError(f"{name} is neither UTF-8 nor UTF-16 with a byte order mark: {error}") from None


def _open_binary(path: str) -> io.BufferedReader:
    if path != STDIN:
        return open(path, "rb")
    if sys.stdin is None or sys.stdin.isatty():
        raise UserError("no input: name a file, or pipe one in")
    return open(sys.stdin.fileno(), "rb", closefd=False)


def _display_name(path: str) -> str:
    return "stdin" if path == STDIN else path
