"""``e2e-coverage label``."""

from __future__ import annotations

import argparse
import sys

from ..._engine.discover import find_files
from ..._engine.editing import Labeller
from ..._engine.lint import UNPARSABLE
from ..._engine.scan import Scanner
from ..._engine.workspace import open_workspace
from ..._render.findings import findings_text
from ..._support.errors import UserError
from ..._support.paths import display_path
from ..._support.words import count
from .. import console, flags

PURPOSE = "Give unmarked tests the marker that their code shows."
EXAMPLE = "label --write tests"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_paths(parser)
    flags.add_settings(parser)
    flags.add_output(parser)
    parser.add_argument("--write", action="store_true", help="change the files, instead of printing a patch")


def run(arguments: argparse.Namespace) -> int:
    if arguments.write and arguments.output:
        raise UserError("--write changes the files and makes no patch, so it cannot go with -o")
    workspace = open_workspace(flags.options_from(arguments), arguments.paths)
    taxonomy = workspace.taxonomy
    if not any(name in taxonomy.keywords for name, _ in taxonomy.clues):
        raise UserError("the taxonomy has no clue for any of the marker's values; add some to VALUE_EVIDENCE")
    files = find_files(arguments.paths, workspace, console)
    scan = Scanner(workspace, cases=True).scan(files, arguments.paths, console)
    labeller = Labeller(workspace)
    if arguments.write:
        labeller.apply(scan.cases)
    else:
        console.write(labeller.patch(scan.cases), arguments.output)
    unparsable = [finding for finding in scan.findings if finding.code == UNPARSABLE]
    sys.stderr.write(findings_text(unparsable))
    for note in *scan.notes, *_notes(labeller), _summary(labeller, is_written=arguments.write):
        console.note(note)
    if labeller.failures:
        return 2
    return 1 if unparsable else 0


def _notes(labeller: Labeller) -> list[str]:
    notes = [f"note: {test} is not labelled, since {why}" for test, why in labeller.left_out.items()]
    for file in sorted(labeller.outside):
        notes.append(f"note: {display_path(file)} is not labelled, since it leads outside the project; name it")
    return notes + [f"e2e-coverage: error: {failure}" for failure in dict.fromkeys(labeller.failures.values())]


def _summary(labeller: Labeller, *, is_written: bool) -> str:
    by_file = labeller.labelled
    if not by_file:
        return "No test was labelled."
    tests = f"{count(sum(map(len, by_file.values())), 'test')} in {count(len(by_file), 'file')}"
    if is_written:
        return f"Labelled {tests}; 'e2e-coverage check' lists what is left to add."
    return f"This would label {tests}; --write applies it."
