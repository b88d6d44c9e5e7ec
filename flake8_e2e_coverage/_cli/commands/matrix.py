"""``e2e-coverage matrix``."""

from __future__ import annotations

import argparse

from ..._coverage.cells import Space
from ..._coverage.matrix import matrix
from ..._render import matrix as render
from ..._render.data import as_csv
from ..._support.errors import UserError
from ..._taxonomy.schema import Taxonomy
from .. import console, counting


def run(arguments: argparse.Namespace) -> int:
    rows, columns = arguments.rows.strip(), arguments.columns.strip()
    if rows == columns:
        raise UserError("--rows and --columns must be two different dimensions")

    def vet(taxonomy: Taxonomy) -> None:
        counting.check_dimension("--rows", rows, taxonomy)
        counting.check_dimension("--columns", columns, taxonomy)
        Space(taxonomy, (rows, columns), ()).checked_size(2)

    snapshot = counting.read_narrowed(arguments, vet=vet)
    table = matrix(snapshot, rows, columns)
    if arguments.format == "json":
        console.write(render.as_json(table), arguments.output)
    elif arguments.format == "csv":
        console.write(as_csv(render.rows(table)), arguments.output)
    else:
        blocks = render.blocks(table, ticks=arguments.format == "markdown")
        console.show_document(blocks, arguments.format, arguments.output)
    return counting.conclude(snapshot)
