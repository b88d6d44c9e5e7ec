"""``e2e-coverage report``."""

from __future__ import annotations

import argparse

from ..._render.report.page import page
from .. import console, counting, flags

PURPOSE = "Show the coverage on one HTML page, which works offline."
EXAMPLE = "report -o coverage.html"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_inputs(parser)
    flags.add_settings(parser)
    flags.add_output(parser)
    flags.add_where(parser)
    flags.add_results(parser)
    parser.add_argument("--title", help="the page's heading")
    parser.add_argument(
        "--source-url", metavar="URL", help="link tests to their source; {commit}, {path} and {line} are filled in"
    )


def run(arguments: argparse.Namespace) -> int:
    snapshot = counting.read_selected_tests(arguments, with_commit=True)
    console.write(page(snapshot, arguments.title, arguments.source_url, arguments.where), arguments.output)
    return counting.finish(snapshot)
