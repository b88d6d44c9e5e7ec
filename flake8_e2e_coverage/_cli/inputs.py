"""From a command's paths, in whatever form they are read, to a snapshot."""

from __future__ import annotations

import contextlib
import io
import os
import sys
from collections.abc import Iterator, Sequence
from typing import TextIO

import attrs

from .. import _rules
from .._config.settings import is_required
from .._coverage.snapshot import Snapshot, in_order, union
from .._engine.lint import Result
from .._model.declarations import Reading
from .._model.results import Case
from .._support.errors import UserError
from .._support.paths import encoding_of, is_inside, relative
from .._support.words import listing
from . import console
from .discover import discover
from .scan import Scanner
from .workspace import Workspace

_STDIN = "stdin"


@contextlib.contextmanager
def opened(path: str) -> Iterator[TextIO]:
    """Open a listing or a snapshot, or standard input for ``-``."""
    if path == "-" and (sys.stdin is None or sys.stdin.isatty()):
        raise UserError("no input: name a file, or pipe one in")
    try:
        with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as raw:
            head = raw.peek(2)[:2]
            if b"\0" in head:
                raise UnicodeError("it holds NUL bytes")
            yield io.TextIOWrapper(raw, encoding_of(head))
    except OSError as error:
        raise UserError(f"cannot read {_name(path)}: {error.strerror}") from None
    except UnicodeError as error:
        raise UserError(f"{_name(path)} is neither UTF-8 nor UTF-16 with a byte order mark: {error}") from None


def _name(path: str) -> str:
    return _STDIN if path == "-" else path


def read_snapshots(paths: Sequence[str]) -> Snapshot:
    from .._coverage.merge import merge
    from .._coverage.restore import restore

    named = []
    for path in paths or ["-"]:
        with opened(path) as file:
            named += [(_name(path), snapshot) for snapshot in restore(file.read(), _name(path))]
    merged = merge(named)
    if len(commits := {snapshot.commit[:10] for _, snapshot in named if snapshot.commit}) > 1:
        console.note(f"warning: the snapshots are of different commits: {listing(sorted(commits))}")
    return merged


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
    from .._readers.bazel.query import read_query
    from .._readers.listings import read_ctest, read_names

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
    root = workspace.root
    # A typing mistake here would require nothing, and pass.
    for entry in workspace.settings.require:
        if not any(char in entry for char in "*?["):
            found = os.path.exists(os.path.join(root, entry))
        else:  # a glob can be judged only by all the files
            found = bool(paths) or any(is_required(relative(file, root), [entry]) for file in files)
        if not found:
            console.note(f"warning: require names {entry}, which is not in {root}")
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

    cases = (
        attrs.evolve(case, position=case.position._replace(path=from_root(case.position.path))) for case in result.cases
    )
    findings = (attrs.evolve(finding, path=from_root(finding.path), fix=None) for finding in result.findings)
    return Snapshot(workspace.taxonomy, union(cases), in_order(findings))
