"""``e2e-coverage diff``."""

from __future__ import annotations

import argparse
import os
import tempfile

import attrs

from .. import _git
from .._coverage.diff import diff
from .._coverage.snapshot import Snapshot
from .._errors import TaxonomyError, UserError
from .._files import is_inside, relative
from .._lint import UNPARSABLE
from .._render import diff as render
from .._render.data import as_json
from .._settings import load_settings
from .._silence import Silencer
from .._taxonomy.load import find, load
from .._taxonomy.schema import Taxonomy
from . import console, inputs
from .discover import discover
from .workspace import Workspace, open_workspace


def run(arguments: argparse.Namespace) -> int:
    head, workspace = inputs.read_input(arguments)
    if os.path.exists(arguments.base) and not os.path.isdir(arguments.base):
        base = inputs.read_snapshots([arguments.base])
    else:
        base = _at_revision(arguments, workspace or open_workspace(arguments))
    result = diff(base, head, inputs.chosen_dimensions(arguments.dims, head.taxonomy), arguments.strength)
    if arguments.format == "json":
        console.write(as_json(render.data(result)), arguments.output)
    else:
        console.show_document(render.blocks(result), arguments.format, arguments.output)
    unread = head._replace(findings=[finding for finding in head.findings if finding.code == UNPARSABLE])
    return max(inputs.conclude(unread), int(result.blocking))


def _at_revision(arguments: argparse.Namespace, today: Workspace) -> Snapshot:
    try:
        top = _git.top_level(today.root)
    except UserError as error:
        raise UserError(f"{arguments.base!r} is no snapshot file, and {error}") from None
    commit = _git.commit_of(arguments.base, top)
    # Snapshots of a run are compared with what the revision's sources claim.
    form, paths = (None, []) if arguments.form == "snapshot" else (arguments.form, arguments.paths)
    with tempfile.TemporaryDirectory(prefix="e2e-coverage-") as temporary:
        tree = os.path.realpath(temporary)

        def then(path: str) -> str:
            path = os.path.abspath(path)
            return os.path.normpath(os.path.join(tree, relative(path, top))) if is_inside(path, top) else path

        _git.export(commit, top, tree, [relative(os.path.abspath(path), top) for path in paths])
        os.mkdir(os.path.join(tree, ".git"))  # searches upward stop here
        old_paths = [path for path in map(then, paths) if os.path.lexists(path) and is_inside(path, tree)]
        if form and not old_paths:
            raise UserError(f"the listing is not in {arguments.base}; compare with a snapshot of it instead")
        root, directory = then(today.root), then(os.getcwd())
        own = load_settings(arguments.taxonomy, start=directory if is_inside(directory, tree) else root)
        taxonomy = _taxonomy_then(arguments.base, [own.taxonomy, today.settings.taxonomy], [directory, root], tree)
        # Today's rules judge both sides, so that turning on `require` does not make every old test a new finding.
        settings = today.settings._replace(
            require=(*today.settings.require, *(own.require if arguments.require is None else ())),
            flake8_file=then(today.settings.flake8_file) if today.settings.flake8_file else "",
        )
        workspace = Workspace(settings, attrs.evolve(taxonomy or today.taxonomy, root=root), Silencer(settings))
        files = [] if form else discover(old_paths if paths else [root][: os.path.isdir(root)], workspace)
        return inputs.read_suite(form, old_paths, files, workspace)


def _taxonomy_then(revision: str, settings: list[str | None], starts: list[str], tree: str) -> Taxonomy | None:
    """Return the revision's own taxonomy, if it holds one."""
    for setting in filter(None, settings):
        try:
            location = find(setting, [start for start in starts if is_inside(start, tree)], tree)
        except TaxonomyError:
            continue
        if is_inside(location.file, tree):
            try:
                return load(location)
            except TaxonomyError as error:
                raise TaxonomyError(f"in {revision}: {str(error).replace(tree + os.sep, '')}") from None
    return None
