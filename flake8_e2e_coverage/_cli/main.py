"""Starting a subcommand, and ending every failure in a message and a status."""

from __future__ import annotations

import gc
import importlib
import sys
from collections.abc import Sequence

from .._errors import TaxonomyError, UserError
from . import console
from .arguments import parse


def main(argv: Sequence[str] | None = None) -> int:
    # Syntax trees are many small objects that mostly die by reference counting; looking for cycles often is wasted.
    gc.set_threshold(200_000, 50, 1000)
    console.prepare()
    try:
        return _run(argv)
    except UserError as error:
        cause = f"COV010 {error}" if isinstance(error, TaxonomyError) else str(error)
    except KeyboardInterrupt:
        console.note("e2e-coverage: interrupted")
        return 130
    except OSError as error:
        console.discard(sys.stdout)
        if isinstance(error, BrokenPipeError):
            return 141
        cause = f"{error.filename or 'cannot write the output'}: {error.strerror or error}"
    except MemoryError:
        cause = "out of memory"
    console.note(f"e2e-coverage: error: {cause}")
    return 2


def _run(argv: Sequence[str] | None) -> int:
    try:
        arguments = parse(argv)
        status: int = importlib.import_module(f".{arguments.command}", __package__).run(arguments)
        return status
    finally:
        sys.stdout.flush()  # here, where its failure can still be caught; `--help` comes this way too
