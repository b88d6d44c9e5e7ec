"""``e2e-coverage server``."""

from __future__ import annotations

import argparse
import importlib.util

from ..._support.errors import UserError

PURPOSE = "Give an editor findings, completion and quick fixes, as a language server.\nIt finds the settings by itself."
EXAMPLE = "server"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="accepted, since some editors always pass it")
    parser.set_defaults(output=None)


def run(arguments: argparse.Namespace) -> int:
    if importlib.util.find_spec("pygls") is None:
        raise UserError("the server needs an extra; install it with: pip install 'flake8-e2e-coverage[server]'")
    from ..._server.protocol import serve

    serve()
    return 0
