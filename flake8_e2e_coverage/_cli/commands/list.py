"""``e2e-coverage list``."""

from __future__ import annotations

import argparse

from ..._coverage.cells import test_counts
from ..._coverage.snapshot import dumps
from ..._render.data import as_csv
from ..._render.findings import case_lines
from ..._support.words import count
from .. import console, counting


def run(arguments: argparse.Namespace) -> int:
    snapshot = counting.read_narrowed(arguments, with_commit=arguments.format == "json")
    if arguments.format == "json":
        console.write(dumps(snapshot), arguments.output)
    elif arguments.format == "csv":
        names = snapshot.taxonomy.dimensions
        rows = (
            [case.id, case.status, str(case.exact).lower(), *(",".join(case.values.get(name, ())) for name in names)]
            for case in snapshot.cases
        )
        console.write(as_csv([["id", "status", "exact", *names], *rows]), arguments.output)
    else:
        console.show(case_lines(snapshot.cases), arguments.output)
        tests, classified = test_counts(snapshot.cases)
        console.note(f"{count(tests, 'test')}, {classified:,} classified.")
    return counting.conclude(snapshot)
