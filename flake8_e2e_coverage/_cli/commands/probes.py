"""``e2e-coverage probes``."""

from __future__ import annotations

import argparse
import os
import sys

from ..._engine.probes import Prober
from ..._render.data import as_json
from ..._render.document import Block, Bullets, Heading, Span, Table
from ..._source.files import Files
from ..._support.errors import UserError
from ..._taxonomy.execute import silenced
from .. import console
from ..workspace import open_workspace


def run(arguments: argparse.Namespace) -> int:
    taxonomy = open_workspace(arguments).taxonomy
    prober = Prober(taxonomy)
    if not prober.probes:
        raise UserError("the taxonomy has no PROBES")
    disk = Files(taxonomy.root)
    sys.path[:0] = disk.search_path(taxonomy.root)
    sys.path += [folder for file in taxonomy.files for folder in disk.search_path(os.path.dirname(file))]
    with silenced():
        answers = prober.survey()
    broken = [answer for answer in answers.values() if answer.error]
    if arguments.format == "json":
        entries = [
            {
                "dimension": name,
                "value": value,
                "probe": answer.probe,
                "result": answer.result,
                "error": answer.error or None,
            }
            for (name, value), answer in answers.items()
        ]
        console.write(as_json({"probes": entries}), arguments.output)
    else:
        words = {True: Span("yes", "good"), False: Span("no", "dim"), None: Span("broken", "bad")}
        rows = [
            [Span(f"{n}={v}"), words[answer.result], Span(answer.probe, "code")] for (n, v), answer in answers.items()
        ]
        blocks: list[Block] = [Table([[Span(title, "strong") for title in ("value", "here", "probe")], *rows])]
        if broken:
            blocks += [Heading("Broken probes", "bad"), Bullets([[Span(f"{a.probe} {a.error}")] for a in broken])]
        console.show_document(blocks, "text", arguments.output)
    return 1 if broken else 0
