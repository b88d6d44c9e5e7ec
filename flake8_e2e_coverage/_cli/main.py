"""Running a command, and turning every failure into a message and an exit status."""

from __future__ import annotations

import gc
import sys
from collections.abc import Sequence

from .._support.errors import TaxonomyError, UserError
from . import console
from .parser import parse

_FAILED = 2
# As a shell reports a process that was ended by SIGINT or SIGPIPE.
_INTERRUPTED = 130
_BROKEN_PIPE = 141


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        argv = sys.argv[1:]
    console.prepare()
    try:
        return _run(argv)
    except TaxonomyError as error:
        cause = f"COV010 {error}"
    except UserError as error:
        cause = str(error)
    except KeyboardInterrupt:
        console.note("e2e-coverage: interrupted")
        return _INTERRUPTED
    except BrokenPipeError:
        console.discard(sys.stdout)
        return _BROKEN_PIPE
    except OSError as error:
        console.discard(sys.stdout)
        cause = f"{error.filename or 'cannot write the output'}: {error.strerror or error}"
    except MemoryError:
        cause = "out of memory"
    except Exception as error:  # Python would exit with 1, which means findings
        if sys.flags.dev_mode:
            raise
        cause = f"internal error, {error!r}; PYTHONDEVMODE=1 shows where"
    console.note(f"e2e-coverage: error: {cause}")
    return _FAILED


def _run(argv: Sequence[str]) -> int:
    # Syntax trees are millions of small objects that reference counting frees. Searching them for cycles wastes time.
    gc.disable()
    try:
        command, arguments = parse(argv)
        return command.run(arguments)
    finally:
        gc.enable()
        # Flush while a failure can still be caught. This also runs when `--help` exits.
        sys.stdout.flush()
