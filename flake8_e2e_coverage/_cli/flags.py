"""The arguments that several commands have."""

from __future__ import annotations

import argparse

from .._config.settings import OPTIONS
from .._engine.workspace import Options
from .._readers.table import READERS, SNAPSHOT

# More than any real number needs. Python refuses to convert very long ones.
_MAX_DIGITS = 9


def add_paths(parser: argparse.ArgumentParser) -> None:
    description = "files and folders (default: the paths setting, or the project root)"
    parser.add_argument("paths", nargs="*", default=[], metavar="PATH", help=description)


def add_inputs(parser: argparse.ArgumentParser) -> None:
    add_paths(parser)
    descriptions = ", ".join(reader.description for reader in READERS.values())
    parser.add_argument(
        "--from",
        dest="input_format",
        choices=[*READERS, SNAPSHOT],
        help=f"read the paths, or standard input, as {descriptions}, or snapshots to merge",
    )


def add_settings(parser: argparse.ArgumentParser) -> None:
    for option in OPTIONS:
        flag = f"--{option.name}"
        if option.name == "paths":  # the PATH arguments are its flag
            continue
        if option.is_switch:
            parser.add_argument(flag, help=option.help, action="store_const", const="true")
        else:
            action = "append" if option.is_list else "store"
            parser.add_argument(flag, help=option.help, metavar=option.metavar, action=action)
    parser.add_argument(
        "--no-cache",
        action="store_true",
        help="read every file again, and keep nothing (or set E2E_COVERAGE_NO_CACHE=1)",
    )


def options_from(arguments: argparse.Namespace) -> Options:
    """Return what was given for the flags of ``add_settings``."""
    require = ",".join(arguments.require) if arguments.require is not None else None
    return Options(arguments.taxonomy, require, arguments.require_exact, use_cache=not arguments.no_cache)


def add_output(parser: argparse.ArgumentParser, *formats: str) -> None:
    """The first format is the default."""
    if formats:
        parser.add_argument(
            "--format", choices=formats, default=formats[0], help="the form of the output (default: %(default)s)"
        )
    parser.add_argument("-o", "--output", metavar="FILE", help="write the result here, not to standard output")


def add_results(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--results",
        action="append",
        default=[],
        metavar="PATH",
        help="go by what really ran: a JUnit XML report, or a folder with some; can be repeated",
    )


def add_where(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--where",
        action="append",
        default=[],
        metavar="SELECTOR",
        help="count only the tests that match, as in 'arch=moe and not feature=lora,mtp' or 'path:tests/e2e'",
    )


def add_cells(parser: argparse.ArgumentParser, *, default_strength: int) -> None:
    parser.add_argument(
        "--strength",
        type=_positive_number,
        default=default_strength,
        metavar="N",
        help="1 looks at single values, 2 at pairs, and so on (default: %(default)s)",
    )
    parser.add_argument(
        "--dims", metavar="A,B", help="the dimensions to look at (default: all that list their values, except job)"
    )


def _positive_number(text: str) -> int:
    if not text.isdecimal() or len(text) > _MAX_DIGITS or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)
