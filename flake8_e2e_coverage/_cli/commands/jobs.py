"""``e2e-coverage jobs``."""

from __future__ import annotations

import argparse
import sys

from ..._render.findings import findings_text
from .. import console, flags

PURPOSE = """Find the tests that no CI job runs, and the jobs that name tests that are gone. Needs no set-up.
With --results, find the tests that are in no report of a real run, or were skipped in all."""
EXAMPLE = "jobs"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_paths(parser)
    flags.add_settings(parser)
    flags.add_output(parser, "text", "json")
    flags.add_results(parser)


def run(arguments: argparse.Namespace) -> int:
    return _what_ran(arguments) if arguments.results else _what_is_selected(arguments)


def _what_ran(arguments: argparse.Namespace) -> int:
    from ..._engine.results import survey_results
    from ..._render import results as render

    results = survey_results(flags.options_from(arguments), arguments.paths, arguments.results, console)
    if arguments.format == "json":
        console.write(render.as_json(results), arguments.output)
    else:
        console.show_document(render.blocks(results), arguments.format, arguments.output)
    sys.stderr.write(findings_text(results.unparsable))
    return 1 if any(case.run.misses for case in results.cases) or results.unparsable else 0


def _what_is_selected(arguments: argparse.Namespace) -> int:
    from ..._engine.jobs import survey_jobs
    from ..._render import jobs as render

    overview = survey_jobs(flags.options_from(arguments), arguments.paths, console)
    if arguments.format == "json":
        console.write(render.as_json(overview), arguments.output)
    else:
        console.show_document(render.blocks(overview), arguments.format, arguments.output)
    sys.stderr.write(findings_text(overview.unparsable))
    is_unguarded = overview.unrun or overview.unsure or overview.muted
    has_dead_argument = any(each.code == "COV006" for each in overview.findings)
    return 1 if is_unguarded or has_dead_argument or overview.unparsable else 0
