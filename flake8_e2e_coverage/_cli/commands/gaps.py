"""``e2e-coverage gaps``."""

from __future__ import annotations

import argparse

from ..._coverage.cells import Space
from ..._coverage.gaps import gaps
from ..._coverage.suggest import suggest
from ..._render import gaps as render
from ..._support.errors import UserError
from ..._support.words import count
from ..._taxonomy.schema import Taxonomy
from ..._taxonomy.selectors import parse_selector
from .. import console, counting, flags

PURPOSE = "Show the values, or pairs of values, that no test covers."
EXAMPLE = "gaps --strength 2 --suggest"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_inputs(parser)
    flags.add_settings(parser)
    flags.add_output(parser, "text", "markdown", "json")
    flags.add_where(parser)
    flags.add_results(parser)
    flags.add_cells(parser, default_strength=1)
    parser.add_argument(
        "--suggest", action="store_true", help="print the labels of a few new tests that would close the gaps"
    )


def run(arguments: argparse.Namespace) -> int:
    snapshot = counting.read_selected_tests(
        arguments, validate=lambda taxonomy: _validate(taxonomy, arguments.dims, arguments.strength)
    )
    dimensions = counting.chosen_dimensions(arguments.dims, snapshot.taxonomy)
    selectors = [parse_selector(text, snapshot.taxonomy.dimensions) for text in arguments.where]
    result = gaps(snapshot, dimensions, arguments.strength, selectors)
    suggestions = suggest(result.space, result.missing) if arguments.suggest else []
    if arguments.format == "json":
        console.write(render.as_json(result, suggestions), arguments.output)
    else:
        console.show_document(render.blocks(result, suggestions), arguments.format, arguments.output)
    counting.note_gaps_covered_again(snapshot)
    return counting.finish(snapshot)


def _validate(taxonomy: Taxonomy, dims_flag: str | None, strength: int) -> None:
    dimensions = counting.chosen_dimensions(dims_flag, taxonomy)
    if not dimensions:
        raise UserError("every dimension is open; name those to look at with --dims")
    space = Space(taxonomy, dimensions, (), own_pairs=len(dimensions) == 1)
    if strength > space.max_strength:
        problem = f"--strength {strength} is more than the {count(len(dimensions), 'dimension')} in view"
        if strength == 2:
            problem += f", and {dimensions[0]} is not a multi-valued keyword"
        if len(dimensions) < len(taxonomy.dimensions):
            problem += "; --dims can add others"
        raise UserError(problem)
    space.checked_size(strength)
