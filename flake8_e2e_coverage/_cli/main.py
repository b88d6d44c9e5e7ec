"""Starting a subcommand, and ending every failure in a message and a status."""

from __future__ import annotations

import gc
import importlib
import sys
from collections.abc import Sequence

from .._support.errors import TaxonomyError, UserError
from . import console
from .arguments import parse


def main(argv: Sequence[str] | None = None) -> int:
    # Syntax trees are millions of small objects, all freed by reference counting. Searching them for cycles is wasted.
    gc.disable()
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
    except Exception as error:  # Python's own status for this, 1, would mean findings
        if sys.flags.dev_mode:
            raise
        cause = f"internal error, {error!r}; PYTHONDEVMODE=1 shows where"
    console.note(f"e2e-coverage: error: {cause}")
    return 2


def _run(argv: Sequence[str] | None) -> int:
    try:
        arguments = parse(argv)
        status: int = importlib.import_module(f".commands.{arguments.command}", __package__).run(arguments)
        return status
    finally:
        gc.enable()
        sys.stdout.flush()  # here, where its failure can still be caught; `--help` comes this way too
