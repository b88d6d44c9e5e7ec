"""The settings and taxonomy that a command works with."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence
from typing import NamedTuple

from .._config.settings import UNCONFIGURED, Settings, is_required, load_settings
from .._config.silence import Silencer, words
from .._support.errors import TaxonomyError, UserError
from .._support.paths import display_path, relative
from .._taxonomy.load import find, load
from .._taxonomy.schema import Taxonomy


class Workspace(NamedTuple):
    settings: Settings
    taxonomy: Taxonomy
    silencer: Silencer

    @property
    def root(self) -> str:
        return self.taxonomy.root

    def requires(self, path: str) -> bool:
        return bool(self.settings.require) and is_required(relative(path, self.root), self.settings.require)


def codes(given: Sequence[str] | None) -> list[str] | None:
    return None if given is None else words(",".join(given).upper())


def silencer_for(settings: Settings, arguments: argparse.Namespace) -> Silencer:
    select, ignore = (codes(getattr(arguments, name, None)) for name in ("select", "ignore"))
    return Silencer(settings, select or (), ignore)


def open_workspace(arguments: argparse.Namespace) -> Workspace:
    paths = [] if getattr(arguments, "form", None) else list(map(os.path.abspath, getattr(arguments, "paths", ())))
    for path in paths:
        if not os.path.lexists(path):
            raise UserError(f"{display_path(path)}: no such file or folder")
    settings = load_settings(arguments.taxonomy, None if arguments.require is None else ",".join(arguments.require))
    if not settings.taxonomy:
        raise TaxonomyError(f"{UNCONFIGURED}, or pass --taxonomy")
    folders = {path if os.path.isdir(path) else os.path.dirname(path) for path in paths} or {os.getcwd()}
    first, *others = sorted({find(settings.taxonomy, [os.getcwd(), folder], settings.folder) for folder in folders})
    if others:
        raise UserError(
            f"the paths have different taxonomies, {display_path(first.file)} and {display_path(others[0].file)}"
        )
    return Workspace(settings, load(first), silencer_for(settings, arguments))
