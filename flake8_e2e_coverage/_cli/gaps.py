"""``e2e-coverage gaps``."""

from __future__ import annotations

import argparse

from .._coverage.gaps import gaps
from .._coverage.suggest import suggest
from .._errors import UserError
from .._render import gaps as render
from .._render.data import as_json
from .._words import count
from . import console, inputs


def run(arguments: argparse.Namespace) -> int:
    snapshot = inputs.read_narrowed(arguments)
    names = inputs.chosen_dimensions(arguments.dims, snapshot.taxonomy)
    if arguments.strength > len(names):
        in_view = f"{count(len(names), 'dimension')} in view"
        raise UserError(f"--strength {arguments.strength} is more than the {in_view}; --dims can add open ones")
    found = gaps(snapshot, names, arguments.strength)
    suggestions = suggest(found.space, found.missing) if arguments.suggest else []
    if arguments.format == "json":
        console.write(as_json(render.data(found, suggestions)), arguments.output)
    else:
        console.show_document(render.blocks(found, suggestions, snapshot.taxonomy), arguments.format, arguments.output)
    return inputs.conclude(snapshot)
