"""Reading the two sides of a diff. The base is a snapshot file or a git revision."""

from __future__ import annotations

import os
from collections.abc import Sequence

from .._coverage.snapshot import Snapshot
from .._support import git
from .._support.errors import UserError
from .._support.paths import relative
from .discover import base_files_in_scope
from .feedback import Feedback
from .inputs import STDIN, Inputs, read_snapshots, read_tests
from .revision import find_revision, read_revision
from .workspace import Options, open_workspace


def read_base_and_head(base: str, inputs: Inputs, options: Options, feedback: Feedback) -> tuple[Snapshot, Snapshot]:
    saved = _read_if_snapshot(base, feedback)
    if saved and inputs.are_snapshots:  # both sides carry their taxonomy, so no settings are needed
        return saved, read_snapshots(inputs.paths, feedback)
    workspace = open_workspace(options, inputs.source_paths)
    if saved:
        head, files = read_tests(inputs, workspace, feedback)
        if inputs.source_paths:
            saved = _narrow_to_paths(saved, inputs.source_paths, files, workspace.root)
        return saved, head
    # Refuse a wrong revision before spending time on the suite.
    revision = find_revision(base, workspace.root)
    head, files = read_tests(inputs, workspace, feedback)
    return read_revision(revision, inputs, files, workspace, options, feedback), head


def _read_if_snapshot(name: str, feedback: Feedback) -> Snapshot | None:
    if name != STDIN and (os.path.isdir(name) or not os.path.exists(name)):
        return None
    try:
        return read_snapshots([name], feedback)
    except UserError:
        if git.commit_of(name, os.curdir):  # a file can have a branch's name, such as a program called main
            return None
        raise


def _narrow_to_paths(base: Snapshot, paths: Sequence[str], current_files: Sequence[str], root: str) -> Snapshot:
    """Leave out the tests outside the paths, which would otherwise count as lost."""
    base_files = {case.position.path for case in base.cases} | {finding.path for finding in base.findings}
    relative_paths = [relative(os.path.abspath(path), root) for path in paths]
    kept = base_files_in_scope(base_files, relative_paths, current_files, root)
    return base._replace(
        cases=[case for case in base.cases if case.position.path in kept],
        findings=[finding for finding in base.findings if finding.path in kept],
    )
