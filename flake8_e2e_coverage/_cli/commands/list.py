"""``e2e-coverage list``."""

from __future__ import annotations

import argparse

from ..._coverage.cells import test_counts
from ..._coverage.snapshot import Snapshot, dumps
from ..._render.data import as_csv
from ..._render.findings import case_lines
from ..._support.words import count
from .. import console, counting, flags

PURPOSE = "List the tests and their claims. The JSON is a snapshot."
EXAMPLE = "list --where feature=lora"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_inputs(parser)
    flags.add_settings(parser)
    flags.add_output(parser, "text", "json", "csv")
    flags.add_where(parser)


def run(arguments: argparse.Namespace) -> int:
    snapshot = counting.read_selected_tests(arguments, with_commit=arguments.format == "json")
    if arguments.format == "json":
        console.write(dumps(snapshot), arguments.output)
    elif arguments.format == "csv":
        console.write(as_csv(_csv_rows(snapshot)), arguments.output)
    else:
        console.show(case_lines(snapshot.cases), arguments.output)
        tests, classified = test_counts(snapshot.cases)
        console.note(f"{count(tests, 'test')}, {classified:,} classified.")
    return counting.finish(snapshot)


def _csv_rows(snapshot: Snapshot) -> list[list[str]]:
    dimensions = snapshot.taxonomy.dimensions
    rows = [["id", "status", "exact", *dimensions]]
    for case in snapshot.cases:
        values = [",".join(case.values.get(name, ())) for name in dimensions]
        rows.append([case.id, case.status, str(case.exact).lower(), *values])
    return rows
