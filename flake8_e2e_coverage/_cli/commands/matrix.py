"""``e2e-coverage matrix``."""

from __future__ import annotations

import argparse

from ..._coverage.cells import Space, matrix
from ..._render import matrix as render
from ..._render.document import as_csv
from ..._support.errors import UserError
from ..._taxonomy.schema import Taxonomy
from .. import console, counting, flags

PURPOSE = "Show two dimensions as a table, with the number of tests in each cell."
EXAMPLE = "matrix --rows feature --columns arch --format markdown"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_inputs(parser)
    flags.add_settings(parser)
    flags.add_output(parser, "text", "markdown", "csv", "json")
    flags.add_where(parser)
    flags.add_results(parser)
    parser.add_argument("--rows", required=True, metavar="DIM", help="the dimension down the side")
    parser.add_argument(
        "--columns", required=True, metavar="DIM", help="the dimension along the top; the same one for its own pairs"
    )


def run(arguments: argparse.Namespace) -> int:
    rows, columns = arguments.rows.strip(), arguments.columns.strip()

    def validate(taxonomy: Taxonomy) -> None:
        counting.validate_dimension("--rows", rows, taxonomy)
        counting.validate_dimension("--columns", columns, taxonomy)
        if rows == columns and not taxonomy.dimensions[rows].has_pairs:
            raise UserError(f"--rows and --columns must be different, since {rows} is not a multi-valued keyword")
        Space(taxonomy, (rows, columns), (), own_pairs=rows == columns).checked_size(2)

    snapshot = counting.read_selected_tests(arguments, validate=validate)
    table = matrix(snapshot, rows, columns)
    if arguments.format == "json":
        console.write(render.as_json(table), arguments.output)
    elif arguments.format == "csv":
        console.write(as_csv(render.rows(table)), arguments.output)
    else:
        blocks = render.blocks(table, ticks=arguments.format == "markdown")
        console.show_document(blocks, arguments.format, arguments.output)
    return counting.finish(snapshot)
