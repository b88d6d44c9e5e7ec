"""The commands. To add one, write a module here that has what ``Subcommand`` lists, and add its name to ``NAMES``."""

from __future__ import annotations

import argparse
import importlib
from typing import Protocol, cast

# In the order of the help.
NAMES = ("check", "jobs", "list", "matrix", "gaps", "report", "diff", "label", "probes", "init", "server")


class Subcommand(Protocol):
    PURPOSE: str
    # A command line for the help, without the program's name.
    EXAMPLE: str

    def add_arguments(self, parser: argparse.ArgumentParser) -> None: ...

    def run(self, arguments: argparse.Namespace) -> int:
        """Do the job, and return the exit status."""


def load(name: str) -> Subcommand:
    """Import one command, so that a run does not wait for what only the others need."""
    return cast(Subcommand, importlib.import_module(f".{name}", __package__))
