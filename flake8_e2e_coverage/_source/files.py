"""The project's files as one run sees them. Each question is put to the disk once."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from .._config.pytest_settings import PytestConfig, config_in
from .._support.errors import UserError
from .._support.paths import is_inside, upward
from .file import Source, Unparsable, read_text, shared_source


class Module(NamedTuple):
    """A module's file, unless it is a namespace package, and the folders of its submodules."""

    file: str
    folders: tuple[str, ...]


class Files:
    def __init__(self, root: str) -> None:
        self.root = root
        self._modules: dict[tuple[tuple[str, ...], str], Module | None] = {}
        self._texts: dict[str, str | None] = {}
        self._parsed: set[str] = set()
        self._configs: dict[str, PytestConfig] = {}
        self._search_paths: dict[str, tuple[str, ...]] = {}

    def text(self, path: str) -> str | None:
        if path not in self._texts:
            try:
                self._texts[path] = read_text(path)
            except (Unparsable, UserError):
                self._texts[path] = None
        return self._texts[path]

    def source(self, path: str) -> Source | None:
        self._parsed.add(path)
        text = self.text(path)
        return None if text is None else shared_source(path, text)

    def checked_source(self, path: str) -> Source:
        """Parse a file in order to check it. Its tree is kept only if something has needed it before."""
        if path in self._parsed and (source := self.source(path)):
            return source
        try:
            return Source(path, self._texts.pop(path, None) or read_text(path))
        except UserError as error:
            raise Unparsable(str(error)) from None

    def is_test_file(self, path: str) -> bool:
        return self.pytest(os.path.dirname(path)).is_test_file(path)

    def pytest(self, folder: str) -> PytestConfig:
        """Return the settings that pytest would use if it were given this folder."""
        if folder not in self._configs:
            parents = upward(folder)
            config = config_in(next(parents))
            if config is None:
                parent = next(parents, None)
                config = self.pytest(parent) if parent else PytestConfig()
            self._configs[folder] = config
        return self._configs[folder]

    def search_path(self, folder: str) -> tuple[str, ...]:
        """Return the folders in which a file of this folder finds its imports, in order."""
        if folder not in self._search_paths:
            chain = [each for each in upward(folder, stop_at_git=False) if is_inside(each, self.root)] or [folder]
            conftests = [each for each in chain if os.path.isfile(os.path.join(each, "conftest.py"))]
            inserted = map(package_base, [folder, *conftests])
            every = *inserted, *self.pytest(folder).pythonpath, self.root, os.path.join(self.root, "src"), *chain
            self._search_paths[folder] = tuple(dict.fromkeys(every))
        return self._search_paths[folder]

    def module(self, folders: tuple[str, ...], name: str) -> Module | None:
        if (folders, name) not in self._modules:
            self._modules[folders, name] = _find([os.path.join(folder, name) for folder in folders])
        return self._modules[folders, name]


def package_base(folder: str) -> str:
    """Return the folder that pytest puts on ``sys.path`` for a file in this one."""
    while os.path.isfile(os.path.join(folder, "__init__.py")) and os.path.basename(folder).isidentifier():
        folder = os.path.dirname(folder)
    return folder


def _find(stems: Sequence[str]) -> Module | None:
    portions = []
    for stem in stems:
        if os.path.isdir(stem):
            if os.path.isfile(file := os.path.join(stem, "__init__.py")):
                return Module(file, (stem,))
            portions.append(stem)
        if os.path.isfile(stem + ".py"):
            return Module(stem + ".py", ())
    return Module("", tuple(portions)) if portions else None
