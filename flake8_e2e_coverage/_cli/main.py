"""Starting a subcommand, and ending every failure in a message and a status."""

from __future__ import annotations

import gc
import importlib
import os
import sys
from collections.abc import Sequence

from .._errors import TaxonomyError, UserError
from . import console
from .arguments import parse


def main(argv: Sequence[str] | None = None) -> int:
    # Syntax trees are many small objects that mostly die by reference counting; looking for cycles often is wasted.
    gc.set_threshold(200_000, 50, 1000)
    try:
        console.prepare()
        arguments = parse(argv)
        status: int = importlib.import_module(f".{arguments.command}", __package__).run(arguments)
        sys.stdout.flush()
    except UserError as error:
        console.note(f"e2e-coverage: error: {'COV010 ' if isinstance(error, TaxonomyError) else ''}{error}")
        return 2
    except KeyboardInterrupt:
        console.note("e2e-coverage: interrupted")
        return 130
    except BrokenPipeError:
        _drop_output()
        return 141
    except OSError as error:
        _drop_output()
        console.note(f"e2e-coverage: error: {error.filename or 'cannot write the output'}: {error.strerror}")
        return 2
    except MemoryError:
        console.note("e2e-coverage: error: out of memory")
        return 2
    return status


def _drop_output() -> None:
    """Keep Python's last flush from failing in the same way."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
