"""``e2e-coverage probes``."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Mapping

from ..._engine.probes import Answer, Prober
from ..._engine.workspace import open_workspace
from ..._model.declarations import Pair
from ..._render.document import Block, Bullets, Grid, Heading, Span, as_json
from ..._source.files import Files
from ..._support.errors import UserError
from ..._taxonomy.load import silenced
from ..._taxonomy.schema import Taxonomy
from .. import console, flags

PURPOSE = "Show what this machine can do.\nThis is the one command that imports and runs the project's code."
EXAMPLE = "probes"

_RESULT_WORDS = {True: Span("yes", "good"), False: Span("no", "dim"), None: Span("broken", "bad")}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_settings(parser)
    flags.add_output(parser, "text", "json")


def run(arguments: argparse.Namespace) -> int:
    taxonomy = open_workspace(flags.options_from(arguments)).taxonomy
    prober = Prober(taxonomy)
    if not prober.probes:
        raise UserError("the taxonomy has no PROBES")
    _make_project_importable(taxonomy)
    with silenced():
        answers = prober.survey()
    if arguments.format == "json":
        entries = [_json_entry(pair, answer) for pair, answer in answers.items()]
        console.write(as_json({"probes": entries}), arguments.output)
    else:
        console.show_document(_blocks(answers), "text", arguments.output)
    return 1 if any(answer.error for answer in answers.values()) else 0


def _make_project_importable(taxonomy: Taxonomy) -> None:
    files = Files(taxonomy.root)
    sys.path[:0] = files.search_path(taxonomy.root)
    sys.path += files.search_path(os.path.dirname(taxonomy.file))


def _json_entry(pair: Pair, answer: Answer) -> dict[str, object]:
    dimension, value = pair
    return {
        "dimension": dimension,
        "value": value,
        "probe": answer.probe,
        "result": answer.result,
        "error": answer.error or None,
        "needs_arguments": answer.needs_arguments,
    }


def _blocks(answers: Mapping[Pair, Answer]) -> list[Block]:
    rows = [[Span(title, "strong") for title in ("value", "here", "probe")]]
    for (dimension, value), answer in answers.items():
        word = Span("needs arguments", "dim") if answer.needs_arguments else _RESULT_WORDS[answer.result]
        rows.append([Span(f"{dimension}={value}"), word, Span(answer.probe, "code")])
    blocks: list[Block] = [Grid(rows)]
    errors = [[Span(f"{answer.probe} {answer.error}")] for answer in answers.values() if answer.error]
    if errors:
        blocks += [Heading("Broken probes", "bad"), Bullets(errors)]
    return blocks
