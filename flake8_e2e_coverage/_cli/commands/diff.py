"""``e2e-coverage diff``."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence

from ..._coverage.diff import diff
from ..._coverage.snapshot import Snapshot
from ..._engine.lint import UNPARSABLE
from ..._render import diff as render
from ..._support import git
from ..._support.errors import UserError
from ..._support.paths import relative
from ..._support.words import quote
from .. import console, counting, inputs
from ..base import Revision, scope
from ..workspace import Workspace, open_workspace


def run(arguments: argparse.Namespace) -> int:
    form, paths = arguments.form, arguments.paths
    saved = _saved(arguments.base)
    if saved and form == "snapshot":
        base, head = saved, inputs.read_snapshots(paths)
    else:
        workspace = open_workspace(arguments)
        # A wrong base is refused before the suite is read.
        source = saved or _revision(arguments.base, workspace.root)
        files = [] if form else inputs.find_files(paths, workspace)
        head = inputs.read_snapshots(paths) if form == "snapshot" else inputs.read_suite(form, paths, files, workspace)
        if isinstance(source, Revision):
            base = source.read(arguments, workspace, files)
        else:
            base = _narrowed(source, paths, files, workspace) if paths and not form else source
    names = counting.chosen_dimensions(arguments.dims, head.taxonomy)
    result = diff(base, head, names, arguments.strength)
    if arguments.format == "json":
        console.write(render.as_json(result), arguments.output)
    else:
        blocks = render.blocks(result, brief=arguments.format == "markdown")
        console.show_document(blocks, arguments.format, arguments.output)
    if not names:
        console.note("note: every dimension is open, so no cell is compared; name some with --dims")
    unread = head._replace(findings=[finding for finding in head.findings if finding.code == UNPARSABLE])
    return max(counting.conclude(unread), int(result.blocking))


def _saved(name: str) -> Snapshot | None:
    """Read the base if it is a snapshot."""
    if name != "-" and (os.path.isdir(name) or not os.path.exists(name)):
        return None
    try:
        return inputs.read_snapshots([name])
    except UserError:
        if git.commit_of(name, os.curdir):  # such as a program called main, beside the branch
            return None
        raise


def _revision(name: str, root: str) -> Revision:
    try:
        top = git.top_level(root)
    except UserError as error:
        raise UserError(f"{quote(name)} is not a snapshot file, and {error}") from None
    if commit := git.commit_of(name, top):
        return Revision(name, commit, top)
    problem = f"{quote(name)} is neither a snapshot file nor a revision of this repository"
    if ".." in name and not name.startswith("."):
        problem += "; in place of a range give one revision, such as $(git merge-base origin/main HEAD)"
    elif not name.endswith(".json") and (command := git.fetch_command(name, top)):
        problem += f", which is a shallow clone; fetch it with: {command}"
    raise UserError(problem)


def _narrowed(base: Snapshot, paths: Sequence[str], files: Sequence[str], workspace: Workspace) -> Snapshot:
    """Leave out what lies outside the paths, which would otherwise count as lost."""
    root = workspace.root
    old = {case.position.path for case in base.cases} | {finding.path for finding in base.findings}
    kept = scope(old, [relative(os.path.abspath(path), root) for path in paths], files, root)
    return base._replace(
        cases=[case for case in base.cases if case.position.path in kept],
        findings=[finding for finding in base.findings if finding.path in kept],
    )
