"""What the commands that count tests share: reading them, ``--where``, ``--dims`` and the closing notes."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable

from .._coverage.cells import closed_dimensions
from .._coverage.gaps import covered_again
from .._coverage.snapshot import Snapshot
from .._engine.inputs import Inputs, read_snapshots, read_tests, refuse_settings_for_snapshots
from .._engine.lint import UNPARSABLE
from .._engine.workspace import open_workspace
from .._render.findings import findings_text
from .._support import git
from .._support.errors import UserError
from .._support.words import count, quote
from .._taxonomy.formulas import Formula
from .._taxonomy.schema import Taxonomy, gap_key
from .._taxonomy.selectors import find_dimension, parse_selector
from . import console, flags


def read_selected_tests(
    arguments: argparse.Namespace, *, with_commit: bool = False, validate: Callable[[Taxonomy], None] | None = None
) -> Snapshot:
    """Read the tests that ``--where`` selects. ``validate`` can refuse the job before a large suite is read."""

    def validated_selectors(taxonomy: Taxonomy) -> list[Formula]:
        try:
            selectors = [parse_selector(text, taxonomy.dimensions) for text in arguments.where]
        except UserError as error:
            raise UserError(f"--where: {error}") from None
        if validate:
            validate(taxonomy)
        return selectors

    inputs = Inputs(arguments.paths, arguments.input_format, arguments.results)
    if inputs.results and inputs.input_format:
        raise UserError("--results cannot go with --from: the reports are matched with the tests in the source")
    if inputs.are_snapshots:
        refuse_settings_for_snapshots(flags.options_from(arguments))
        snapshot = read_snapshots(inputs.paths, console)
        return snapshot.where(validated_selectors(snapshot.taxonomy))
    workspace = open_workspace(flags.options_from(arguments), inputs.source_paths)
    selectors = validated_selectors(workspace.taxonomy)
    snapshot, _ = read_tests(inputs, workspace, console)
    if with_commit:
        snapshot = snapshot._replace(commit=git.head(workspace.root))
    return snapshot.where(selectors)


def validate_dimension(flag: str, name: str, taxonomy: Taxonomy) -> str:
    try:
        return find_dimension(name, taxonomy.dimensions).name
    except UserError as error:
        raise UserError(f"{flag}: {error}") from None


def chosen_dimensions(dims_flag: str | None, taxonomy: Taxonomy) -> list[str]:
    if dims_flag is None:
        return closed_dimensions(taxonomy)
    names = [validate_dimension("--dims", name.strip(), taxonomy) for name in dims_flag.split(",")]
    return list(dict.fromkeys(names))


def note_gaps_covered_again(snapshot: Snapshot) -> None:
    for gap in covered_again(snapshot):
        console.note(f"note: {quote(gap_key(gap.pairs))} is covered again; take it out of ACCEPTED_GAPS")


def finish(snapshot: Snapshot) -> int:
    """Mention the findings, and return the exit status. The status is 1 only if a file could not be parsed."""
    unparsable = [finding for finding in snapshot.findings if finding.code == UNPARSABLE]
    sys.stderr.write(findings_text(unparsable))
    if others := len(snapshot.findings) - len(unparsable):
        console.note(f"note: {count(others, 'finding')}; see 'e2e-coverage check'")
    if not snapshot.cases:
        console.note("note: no test was found, or none matches")
    return 1 if unparsable else 0
