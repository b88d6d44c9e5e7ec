"""``e2e-coverage matrix``."""

from __future__ import annotations

import argparse

from .._coverage.matrix import matrix
from .._errors import UserError
from .._render import matrix as render
from .._render.data import as_csv, as_json
from .._taxonomy.selectors import find_dimension
from . import console, inputs


def run(arguments: argparse.Namespace) -> int:
    if arguments.rows == arguments.columns:
        raise UserError("--rows and --columns must be two different dimensions")
    snapshot = inputs.read_narrowed(arguments)
    rows, columns = (find_dimension(name, snapshot.taxonomy.dimensions) for name in (arguments.rows, arguments.columns))
    table = matrix(snapshot, rows.name, columns.name)
    if arguments.format == "json":
        console.write(as_json(render.data(table)), arguments.output)
    elif arguments.format == "csv":
        console.write(as_csv(render.rows(table)), arguments.output)
    else:
        blocks = render.blocks(table, ticks=arguments.format == "markdown")
        console.show_document(blocks, arguments.format, arguments.output)
    return inputs.conclude(snapshot)
