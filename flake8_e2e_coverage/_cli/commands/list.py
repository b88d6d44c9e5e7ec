"""``e2e-coverage list``."""

from __future__ import annotations

import argparse

from ..._coverage.cells import test_counts
from ..._coverage.snapshot import Snapshot, dumps
from ..._engine.inputs import Inputs
from ..._engine.overwriting import Reads
from ..._render.document import as_csv
from ..._render.findings import case_lines, explained_lines
from ..._support.errors import UserError
from ..._support.words import count
from .. import console, counting, flags

PURPOSE = "List the tests and their labels.\n--format json saves them as a snapshot, which other commands can read."
EXAMPLE = "list --where feature=lora"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_inputs(parser)
    flags.add_settings(parser)
    flags.add_output(parser, "text", "json", "csv")
    flags.add_where(parser)
    flags.add_results(parser)
    parser.add_argument(
        "--why",
        action="store_true",
        help="say whether each value is written, inferred or a default, and where the code shows it",
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.why and arguments.format != "text":
        raise UserError("--why goes with text; --format json always has the clues, as evidence")
    snapshot = counting.read_selected_tests(arguments, with_commit=arguments.format == "json")
    if arguments.format == "json":
        if Inputs(arguments.paths, arguments.input_format).are_snapshots and not arguments.where:
            Reads.clear()  # the merged snapshot has all that they had, so it may replace one of them
        console.write(dumps(snapshot), arguments.output)
    elif arguments.format == "csv":
        console.write(as_csv(_csv_rows(snapshot)), arguments.output)
    else:
        lines = explained_lines(snapshot.cases, snapshot.taxonomy) if arguments.why else case_lines(snapshot.cases)
        console.show(lines, arguments.output)
        tests, classified = test_counts(snapshot.cases)
        console.note(f"{count(tests, 'test')}, {classified:,} classified.")
    return counting.finish(snapshot)


def _csv_rows(snapshot: Snapshot) -> list[list[str]]:
    taxonomy = snapshot.taxonomy
    dimensions = taxonomy.dimensions
    can_derive = bool(taxonomy.defaults or taxonomy.inferred)
    first = ["id", "status", "exact"]
    last = ["inferred_dims", "default_dims"] if can_derive else []
    # A reader that goes by the header would lose one of two columns of the same name.
    rows = [[*first, *(f"dim.{name}" if name in first + last else name for name in dimensions), *last]]
    for case in snapshot.cases:
        values = [",".join(case.values.get(name, ())) for name in dimensions]
        row = [case.id, case.status, str(case.exact).lower(), *values]
        if can_derive:
            defaults = [name for name in case.labels.derived if name not in case.code.inferred]
            row += [",".join(case.code.inferred), ",".join(defaults)]
        rows.append(row)
    return rows
