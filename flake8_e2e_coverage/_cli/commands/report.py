"""``e2e-coverage report``."""

from __future__ import annotations

import argparse

from ..._render.report.page import page
from .. import console, counting


def run(arguments: argparse.Namespace) -> int:
    snapshot = counting.read_narrowed(arguments, with_commit=True)
    console.write(page(snapshot, arguments.title, arguments.source_url, arguments.where), arguments.output)
    return counting.conclude(snapshot)
