"""Choosing and running a command, and turning every failure into a message and an exit status."""

from __future__ import annotations

import argparse
import contextlib
import functools
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from .._engine.overwriting import recording_reads, refuse_to_replace
from .._support.collector import collector_paused, exit_without_collecting
from .._support.errors import TaxonomyError, UserError
from .._support.signals import cleaning_up_on_signals
from . import commands, console

_FAILED = 2
# As a shell reports a process that was ended by SIGINT or SIGPIPE.
_INTERRUPTED = 130
_BROKEN_PIPE = 141
_EXIT_STATUSES = """exit status:
  0  fine
  1  findings in check, anything amiss in jobs, a blocking diff, a broken
     probe or an unparsable file
  2  could not do the job"""


def main(argv: Sequence[str] | None = None) -> int:
    console.prepare()
    if argv is None:
        exit_without_collecting()
    try:
        return _run(sys.argv[1:] if argv is None else argv)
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
    try:
        command, arguments = parse(argv)
        # Writing asks again, once it is known what was read. Asking now too saves the wait, and precedes any fix.
        with collector_paused(), recording_reads(arguments.output):
            if arguments.output:
                refuse_to_replace(arguments.output)
            # A probe can hang inside a driver, where no handler of Python's would get to run. A server saves no file.
            with contextlib.nullcontext() if argv[0] in ("probes", "server") else cleaning_up_on_signals():
                return command.run(arguments)
    finally:
        # Flush while a failure can still be caught. This also runs when `--help` exits.
        sys.stdout.flush()


def parse(argv: Sequence[str]) -> tuple[commands.Subcommand, argparse.Namespace]:
    if not argv or argv[0] not in commands.NAMES:
        _exit_without_command(argv)
    name, *rest = argv
    command = commands.load(name)
    parser = _new_parser(f"e2e-coverage {name}", command.PURPOSE, command.EXAMPLE)
    command.add_arguments(parser)
    # Intermixed parsing lets paths stand on both sides of a flag.
    return command, parser.parse_intermixed_args(_without_double_dash(rest))


def _without_double_dash(argv: list[str]) -> list[str]:
    """Rewrite ``-- -name`` as ``./-name``. In older Pythons, intermixed parsing forgets a ``--``."""
    if "--" not in argv:
        return argv
    index = argv.index("--")
    return argv[:index] + [f"./{path}" if path.startswith("-") and path != "-" else path for path in argv[index + 1 :]]


def _exit_without_command(argv: Sequence[str]) -> NoReturn:
    """Show the help, the version or a usage error."""
    purpose = "Check the labels on tests, and see what they cover, without running them."
    parser = _new_parser("e2e-coverage", purpose, "check tests")
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version and exit")
    # The purposes below need every command imported, and --version need not wait for that.
    if list(argv) == ["--version"]:
        parser.parse_args(argv)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in commands.NAMES:
        subparsers.add_parser(name, help=commands.load(name).PURPOSE)
    parser.parse_known_args(argv)
    parser.error("the command must come first, before any option")


def _new_parser(name: str, purpose: str, example: str) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(
        prog=name,
        description=purpose,
        epilog=f"example:\n  e2e-coverage {example}\n\n{_EXIT_STATUSES}",
        # An abbreviation that works now could break when a flag is added.
        allow_abbrev=False,
        # To ask for the terminal's width, argparse would import shutil and three compressors on every run.
        formatter_class=functools.partial(argparse.RawDescriptionHelpFormatter, width=79),
    )


class _ShowVersion(argparse.Action):
    """argparse's own action needs the version in advance, and looking it up is slow."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        import importlib_metadata

        print(parser.prog, importlib_metadata.version("flake8-e2e-coverage"))
        parser.exit()
