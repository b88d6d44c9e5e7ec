"""The command line."""

from __future__ import annotations

import argparse
import functools
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from .._config.settings import OPTIONS

# Each command's purpose, its formats with the default first, and an example.
_COMMANDS = {
    "check": ("Report the same findings as flake8, and fix the safe ones.", "text json github", "check --fix tests"),
    "list": ("List the tests and their claims. The JSON is a snapshot.", "text json csv", "list --where feature=lora"),
    "matrix": (
        "Count the tests that cover each cell of two dimensions.",
        "text markdown csv json",
        "matrix --rows feature --columns arch --format markdown",
    ),
    "gaps": ("Show the cells that nothing covers.", "text markdown json", "gaps --strength 2 --suggest"),
    "report": ("Write one self-contained HTML page.", "", "report -o coverage.html"),
    "diff": ("Show what changed since a git revision or a snapshot.", "text markdown json", "diff origin/main"),
    "probes": (
        "Show what this machine can do.\nThis is the one command that imports and runs the project's code.",
        "text json",
        "probes",
    ),
}
_STATUSES = """exit status:
  0  fine
  1  findings in check, a blocking diff, a broken probe or an unparsable file
  2  could not do the job"""


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        import importlib_metadata

        print(parser.prog, importlib_metadata.version("flake8-e2e-coverage"))
        parser.exit()


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    argv = sys.argv[1:] if argv is None else argv
    if not argv or argv[0] not in _COMMANDS:
        _answer_without_command(argv)
    purpose, formats, example = _COMMANDS[argv[0]]
    parser = _parser(f"e2e-coverage {argv[0]}", purpose, example)
    _add_arguments(parser, argv[0], formats.split())
    # Intermixed parsing lets paths stand on both sides of a flag, but in older Pythons it forgets a `--`.
    end = argv.index("--") if "--" in argv else len(argv)
    paths = [f"./{path}" if path.startswith("-") and path != "-" else path for path in argv[end + 1 :]]
    return parser.parse_intermixed_args([*argv[1:end], *paths], argparse.Namespace(command=argv[0]))


def _answer_without_command(argv: Sequence[str]) -> NoReturn:
    purpose = "Check the labels on tests, and see what they cover, without running them."
    parser = _parser("e2e-coverage", purpose, "check tests")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, (purpose, _, _) in _COMMANDS.items():
        commands.add_parser(name, help=purpose)
    parser.parse_known_args(argv)
    parser.error("the command must come first, before any option")


def _parser(name: str, purpose: str, example: str) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(
        prog=name,
        description=purpose,
        epilog=f"example:\n  e2e-coverage {example}\n\n{_STATUSES}",
        # An abbreviation that works today would break when a flag is added.
        allow_abbrev=False,
        # To ask for the terminal's width, argparse would import shutil and three compressors on every run.
        formatter_class=functools.partial(argparse.RawDescriptionHelpFormatter, width=79),
    )


def _add_arguments(parser: argparse.ArgumentParser, name: str, formats: list[str]) -> None:
    add = parser.add_argument
    if name == "diff":
        add("base", metavar="BASE", help="a git revision or a snapshot file")
    if name != "probes":
        add("paths", nargs="*", default=[], metavar="PATH", help="files and folders (default: the project root)")
        add(
            "--from",
            dest="form",
            choices=["bazel", "ctest", "names", "snapshot"],
            help="read the paths, or standard input, as 'bazel query --output=build', 'ctest -N' or ctest's JSON, "
            "one test name a line, or snapshots to merge",
        )
    for option, placeholder, description in OPTIONS:
        add(f"--{option}", metavar=placeholder, help=description, action="append" if option == "require" else "store")
    if formats:
        add("--format", choices=formats, default=formats[0], help="default: %(default)s")
    add("-o", "--output", metavar="FILE", help="write the result here, not to standard output")
    if name in ("list", "matrix", "gaps", "report"):
        add("--where", action="append", default=[], metavar="SELECTOR", help="count only tests with dim, or dim=a,b")
    if name in ("gaps", "diff"):
        help_strength = "the number of values in a cell: 1 for values, 2 for pairs (default: %(default)s)"
        add("--strength", type=_positive, default=1 if name == "gaps" else 2, metavar="N", help=help_strength)
        add("--dims", metavar="A,B", help="the dimensions to look at (default: all that are not open)")
    if name == "check":
        add("--select", action="append", metavar="CODES", help="report only these codes or prefixes")
        add("--ignore", action="append", metavar="CODES", help="do not report these codes or prefixes")
        add("--fix", action="store_true", help="apply the fixes that cannot be wrong")
        add("--diff", action="store_true", help="show those fixes, and change nothing")
    elif name == "matrix":
        add("--rows", required=True, metavar="DIM", help="the dimension down the side")
        add("--columns", required=True, metavar="DIM", help="the dimension along the top")
    elif name == "gaps":
        add("--suggest", action="store_true", help="print markers for few new tests that close all gaps")
    elif name == "report":
        add("--title", help="the page's heading")
        add("--source-url", metavar="URL", help="link tests to their source; {commit}, {path} and {line} are filled in")


def _positive(text: str) -> int:
    if not text.isdecimal() or len(text) > 9 or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)
