"""``e2e-coverage diff``."""

from __future__ import annotations

import argparse

from ..._coverage.diff import diff
from ..._engine.baseline import read_base_and_head
from ..._engine.inputs import Inputs
from ..._engine.lint import UNPARSABLE
from ..._render import diff as render
from .. import console, counting, flags

PURPOSE = "Fail if a change loses coverage or adds a finding."
EXAMPLE = "diff origin/main"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("base", metavar="BASE", help="a git revision, or a snapshot from 'list --format json'")
    flags.add_inputs(parser)
    flags.add_settings(parser)
    flags.add_output(parser, "text", "markdown", "json")
    flags.add_cells(parser, default_strength=2)


def run(arguments: argparse.Namespace) -> int:
    inputs = Inputs(arguments.paths, arguments.input_format)
    base, head = read_base_and_head(arguments.base, inputs, flags.options_from(arguments), console)
    dimensions = counting.chosen_dimensions(arguments.dims, head.taxonomy)
    result = diff(base, head, dimensions, arguments.strength)
    if arguments.format == "json":
        console.write(render.as_json(result), arguments.output)
    else:
        blocks = render.blocks(result, head.taxonomy, brief=arguments.format == "markdown")
        console.show_document(blocks, arguments.format, arguments.output)
    if not dimensions:
        console.note("note: every dimension is open, so no cell is compared; name some with --dims")
    counting.note_gaps_covered_again(head)
    # The diff has already shown the other findings that matter.
    unparsable = [finding for finding in head.findings if finding.code == UNPARSABLE]
    status = counting.finish(head._replace(findings=unparsable))
    return 1 if result.blocking else status
