"""From a command's paths, in whatever form they are read, to a snapshot."""

from __future__ import annotations

import argparse
import contextlib
import io
import os
import sys
from collections.abc import Iterator, Sequence
from typing import TextIO

import attrs

from .. import _rules
from .._coverage import snapshot as snapshots
from .._coverage.cells import closed_dimensions
from .._coverage.snapshot import Snapshot
from .._errors import UserError
from .._files import encoding_of, is_inside, relative
from .._lint import UNPARSABLE, Result
from .._model import Case, Reading
from .._render.document import plain
from .._render.findings import finding_line
from .._taxonomy.schema import Taxonomy
from .._taxonomy.selectors import find_dimension, parse_selector
from .._words import count
from . import console
from .discover import discover
from .scan import Scanner
from .workspace import Workspace, open_workspace

_STDIN = "stdin"


@contextlib.contextmanager
def opened(path: str) -> Iterator[TextIO]:
    """Open a listing or a snapshot, or standard input for ``-``."""
    if path == "-" and (sys.stdin is None or sys.stdin.isatty()):
        raise UserError("no input: name a file, or pipe one in")
    try:
        with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as raw:
            yield io.TextIOWrapper(raw, encoding_of(raw.peek(2)))
    except OSError as error:
        raise UserError(f"cannot read {_name(path)}: {error.strerror}") from None
    except UnicodeError as error:
        raise UserError(f"{_name(path)} is neither UTF-8 nor UTF-16 with a byte order mark: {error}") from None


def _name(path: str) -> str:
    return _STDIN if path == "-" else path


def read_snapshots(paths: Sequence[str]) -> Snapshot:
    named = []
    for path in paths or ["-"]:
        with opened(path) as file:
            named.append((_name(path), snapshots.loads(file.read(), _name(path))))
    return snapshots.merge(named)


def read_listings(form: str, paths: Sequence[str], workspace: Workspace, *, cases: bool) -> tuple[Result, int]:
    """Return the findings, the cases if they are wanted, and the number of tests."""
    kept: list[Case] = []
    result = Result([], kept)
    total = 0
    for path in paths or ["-"]:
        with opened(path) as file:
            for reading in _readings(form, file, path, workspace):
                total += len(reading.cases)
                kept += reading.cases if cases else ()
                findings = _rules.check(reading, workspace.taxonomy)
                result.findings.extend(f for f in findings if workspace.silencer.reports(f.code, f.path))
    return result, total


def _readings(form: str, file: TextIO, path: str, workspace: Workspace) -> Iterator[Reading]:
    from .._read.listings import read_ctest, read_names
    from .._read.query import read_query

    taxonomy = workspace.taxonomy
    if form != "bazel":
        read = read_ctest if form == "ctest" else read_names
        yield read(file.read(), _STDIN if path == "-" else os.path.abspath(path), _name(path), taxonomy)
    elif taxonomy.of("tag") or taxonomy.patterns:
        yield from read_query(file, _name(path), taxonomy, workspace.requires)
    else:
        raise UserError("the taxonomy has no dimension with the source 'tag', so there is nothing to read in targets")


def find_files(paths: Sequence[str], workspace: Workspace) -> list[str]:
    files = discover(paths or [workspace.root], workspace)
    if not files:
        raise UserError(f"no Python or BUILD file to read in {', '.join(paths[:5]) or workspace.root}")
    for entry in workspace.settings.require:
        parts = entry.split() if not os.path.exists(os.path.join(workspace.root, entry)) else ()
        for part in parts:
            if not any(char in part for char in "*?[") and not os.path.exists(os.path.join(workspace.root, part)):
                console.note(f"warning: require names {part}, which is not in {workspace.root}")
    return files


def read_suite(form: str | None, paths: Sequence[str], files: Sequence[str], workspace: Workspace) -> Snapshot:
    if form:
        result, _ = read_listings(form, paths, workspace, cases=True)
    else:
        result = Scanner(workspace, cases=True).scan(files, set(map(os.path.abspath, paths)))
    spelt: dict[str, str] = {}

    def from_root(path: str) -> str:
        if path not in spelt:
            spelt[path] = relative(path, workspace.root) if not form or is_inside(path, workspace.root) else path
        return spelt[path]

    cases = (attrs.evolve(case, place=case.place._replace(path=from_root(case.place.path))) for case in result.cases)
    findings = (attrs.evolve(finding, path=from_root(finding.path), fix=None) for finding in result.findings)
    return Snapshot(workspace.taxonomy, snapshots.union(cases), snapshots.in_order(findings))


def read_input(arguments: argparse.Namespace, *, with_commit: bool = False) -> tuple[Snapshot, Workspace | None]:
    if arguments.form == "snapshot":
        return read_snapshots(arguments.paths), None
    workspace = open_workspace(arguments)
    files = () if arguments.form else find_files(arguments.paths, workspace)
    snapshot = read_suite(arguments.form, arguments.paths, files, workspace)
    if with_commit:
        from .. import _git

        snapshot = snapshot._replace(commit=_git.head(workspace.root))
    return snapshot, workspace


def read_narrowed(arguments: argparse.Namespace, *, with_commit: bool = False) -> Snapshot:
    snapshot, _ = read_input(arguments, with_commit=with_commit)
    try:
        return snapshot.where([parse_selector(text, snapshot.taxonomy.dimensions) for text in arguments.where])
    except UserError as error:
        raise UserError(f"--where: {error}") from None


def chosen_dimensions(text: str | None, taxonomy: Taxonomy) -> list[str]:
    if text is None:
        return closed_dimensions(taxonomy)
    return list(dict.fromkeys(find_dimension(name.strip(), taxonomy.dimensions).name for name in text.split(",")))


def conclude(snapshot: Snapshot) -> int:
    """Note the findings, and return the status of a command that only counts. A file that was not read fails it."""
    unread = [finding for finding in snapshot.findings if finding.code == UNPARSABLE]
    sys.stderr.write(plain(map(finding_line, unread)))
    if others := len(snapshot.findings) - len(unread):
        console.note(f"note: {count(others, 'finding')}; 'e2e-coverage check' lists them")
    if not snapshot.cases:
        console.note("note: no test was found, or none matches")
    return 1 if unread else 0
