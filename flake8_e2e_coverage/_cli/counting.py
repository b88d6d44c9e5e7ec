"""What the commands that count share: their input, ``--where``, ``--dims`` and their last words."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable

from .._coverage.cells import closed_dimensions
from .._coverage.snapshot import Snapshot
from .._engine.lint import UNPARSABLE
from .._render.document import plain
from .._render.findings import finding_line
from .._support import git
from .._support.errors import UserError
from .._support.words import count
from .._taxonomy.schema import Taxonomy
from .._taxonomy.selectors import find_dimension, parse_selector
from . import console, inputs
from .workspace import open_workspace


def read_narrowed(
    arguments: argparse.Namespace, *, with_commit: bool = False, vet: Callable[[Taxonomy], object] | None = None
) -> Snapshot:
    """Read the tests that ``--where`` keeps. ``vet`` can refuse the job before a large suite is read for nothing."""
    source = inputs.read_snapshots(arguments.paths) if arguments.form == "snapshot" else open_workspace(arguments)
    try:
        selectors = [parse_selector(text, source.taxonomy.dimensions) for text in arguments.where]
    except UserError as error:
        raise UserError(f"--where: {error}") from None
    if vet:
        vet(source.taxonomy)
    if isinstance(source, Snapshot):
        return source.where(selectors)
    files = () if arguments.form else inputs.find_files(arguments.paths, source)
    snapshot = inputs.read_suite(arguments.form, arguments.paths, files, source).where(selectors)
    return snapshot._replace(commit=git.head(source.root)) if with_commit else snapshot


def check_dimension(flag: str, name: str, taxonomy: Taxonomy) -> str:
    try:
        return find_dimension(name, taxonomy.dimensions).name
    except UserError as error:
        raise UserError(f"{flag}: {error}") from None


def chosen_dimensions(text: str | None, taxonomy: Taxonomy) -> list[str]:
    if text is None:
        return closed_dimensions(taxonomy)
    return list(dict.fromkeys(check_dimension("--dims", name.strip(), taxonomy) for name in text.split(",")))


def conclude(snapshot: Snapshot) -> int:
    """Note the findings, and return the status of a command that only counts. A file that was not read fails it."""
    unread = [finding for finding in snapshot.findings if finding.code == UNPARSABLE]
    sys.stderr.write(plain(map(finding_line, unread)))
    if others := len(snapshot.findings) - len(unread):
        console.note(f"note: {count(others, 'finding')}; see 'e2e-coverage check'")
    if not snapshot.cases:
        console.note("note: no test was found, or none matches")
    return 1 if unread else 0
