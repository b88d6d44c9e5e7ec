"""``e2e-coverage gaps``."""

from __future__ import annotations

import argparse

from ..._coverage.cells import Space
from ..._coverage.gaps import gaps
from ..._coverage.suggest import suggest
from ..._render import gaps as render
from ..._support.errors import UserError
from ..._support.words import count
from ..._taxonomy.schema import Taxonomy
from .. import console, counting


def run(arguments: argparse.Namespace) -> int:
    def in_view(taxonomy: Taxonomy) -> list[str]:
        names = counting.chosen_dimensions(arguments.dims, taxonomy)
        if not names:
            raise UserError("every dimension is open; name those to look at with --dims")
        if arguments.strength > len(names):
            advice = "; --dims can add others" if len(names) < len(taxonomy.dimensions) else ""
            dimensions = count(len(names), "dimension")
            raise UserError(f"--strength {arguments.strength} is more than the {dimensions} in view{advice}")
        return names

    snapshot = counting.read_narrowed(
        arguments, vet=lambda taxonomy: Space(taxonomy, in_view(taxonomy), ()).checked_size(arguments.strength)
    )
    found = gaps(snapshot, in_view(snapshot.taxonomy), arguments.strength)
    suggestions = suggest(found.space, found.missing) if arguments.suggest else []
    if arguments.format == "json":
        console.write(render.as_json(found, suggestions), arguments.output)
    else:
        console.show_document(render.blocks(found, suggestions), arguments.format, arguments.output)
    return counting.conclude(snapshot)
