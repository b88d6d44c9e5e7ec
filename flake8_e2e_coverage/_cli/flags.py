"""The arguments that several commands have."""

from __future__ import annotations

import argparse

from .._config.settings import OPTIONS
from .._engine.workspace import Options
from .._readers.table import READERS, SNAPSHOT

# More than any real number needs. Python refuses to convert very long ones.
_MAX_DIGITS = 9


def add_inputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", default=[], metavar="PATH", help="files and folders (default: the project root)"
    )
    descriptions = ", ".join(reader.description for reader in READERS.values())
    parser.add_argument(
        "--from",
        dest="input_format",
        choices=[*READERS, SNAPSHOT],
        help=f"read the paths, or standard input, as {descriptions}, or snapshots to merge",
    )


def add_settings(parser: argparse.ArgumentParser) -> None:
    for option in OPTIONS:
        action = "store"
        if option.is_list:
            action = "append"
        parser.add_argument(f"--{option.name}", metavar=option.metavar, help=option.help, action=action)


def options_from(arguments: argparse.Namespace) -> Options:
    """Return what was given for the flags of ``add_settings``."""
    if arguments.require is None:
        return Options(arguments.taxonomy)
    return Options(arguments.taxonomy, ",".join(arguments.require))


def add_output(parser: argparse.ArgumentParser, *formats: str) -> None:
    """The first format is the default."""
    if formats:
        parser.add_argument("--format", choices=formats, default=formats[0], help="default: %(default)s")
    parser.add_argument("-o", "--output", metavar="FILE", help="write the result here, not to standard output")


def add_where(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--where", action="append", default=[], metavar="SELECTOR", help="count only tests with dim, or dim=a,b"
    )


def add_cells(parser: argparse.ArgumentParser, *, default_strength: int) -> None:
    parser.add_argument(
        "--strength",
        type=_positive_number,
        default=default_strength,
        metavar="N",
        help="the number of values in a cell: 1 for values, 2 for pairs (default: %(default)s)",
    )
    parser.add_argument("--dims", metavar="A,B", help="the dimensions to look at (default: all that are not open)")


def _positive_number(text: str) -> int:
    if not text.isdecimal() or len(text) > _MAX_DIGITS or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)
