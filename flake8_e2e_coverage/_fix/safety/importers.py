"""Following a literal into the files that import it. That reads the whole project, so only a real fix does it."""

from __future__ import annotations

import ast
import functools
import os
import re
from collections.abc import Callable, Iterable, Iterator

from ..._infer.evaluator import Evaluator
from ..._model.declarations import Position
from ..._readers.python.declarations import declared_marks
from ..._source.bindings import last_name
from ..._source.file import Source, is_build_file
from ..._source.files import Files
from ..._support.paths import is_inside, upward
from ..._taxonomy.schema import Taxonomy
from .escape import SELVES, Attribute, EscapeAnalysis, Export, Holder
from .literals import FixSafety

_IMPORT = re.compile(r"\b(?:from\b[ \t]*([\w. \t]+?)[ \t\\\n]+)?import\b((?:\([^)]*\)|\\\n|.)*)")
_STEPS = 1_000_000


class Importers:
    def __init__(self, files: Callable[[], Iterable[str]], taxonomy: Taxonomy, disk: Files) -> None:
        self._files = files
        self._taxonomy = taxonomy
        self._disk = disk
        self._projects: dict[str, Evaluator | None] = {}

    def running_with(self, source: Source, positions: Iterable[Position]) -> dict[Position, str]:
        """Map each place whose literal another file needs as it is to that file."""
        if is_build_file(source.path):  # nothing can load from one
            return {}
        safety = FixSafety(self._read(source))
        trails = ((position, safety.trail(position)) for position in positions)
        return {position: user for position, trail in trails if trail and (user := self._first_user(trail))}

    def _first_user(self, trail: EscapeAnalysis) -> str | None:
        for export in trail.exports:  # which grows, as importers pass the literal on
            for file in self._candidates(export):
                if file not in self._projects:
                    source = self._disk.source(file)
                    self._projects[file] = self._read(source) if source else None
                if evaluator := self._projects[file]:
                    trail.evaluator = evaluator
                    if not trail.ends_in_marks(_entries(trail, export), _STEPS):
                        return file
        return None

    def _read(self, source: Source) -> Evaluator:
        evaluator = Evaluator(source, self._taxonomy, self._disk)
        declared_marks(evaluator)
        return evaluator

    def _candidates(self, export: Export) -> Iterator[str]:
        importers, conftests = self._index
        above = (file for file in conftests if is_inside(export.file, os.path.dirname(file)))
        for file in dict.fromkeys([*importers.get(_module_name(export.file), ()), *above]):
            text = self._disk.text(file) or ""
            if file != export.file and any(word in text for word in ("*", export.name, _innermost(export)[0])):
                yield file

    @functools.cached_property
    def _index(self) -> tuple[dict[str, list[str]], list[str]]:
        """Return the files by each word in their import statements, and the conftests."""
        importers: dict[str, list[str]] = {}
        files = list(self._files())
        for file in files:
            statements = _IMPORT.findall(self._disk.text(file) or "")
            words = set(re.findall(r"\w+", " ".join(map(" ".join, statements))))
            # `from . import x` does not spell its package.
            if any(module.startswith(".") for module, _ in statements):
                words.update(map(os.path.basename, upward(os.path.dirname(file), stop_at_git=False)))
            for word in words:
                importers.setdefault(word, []).append(file)
        return importers, [file for file in files if os.path.basename(file) == "conftest.py"]


def _module_name(file: str) -> str:
    return os.path.basename(file.removesuffix(".py").removesuffix(os.sep + "__init__"))


def _innermost(export: Export) -> tuple[str, tuple[object, ...]]:
    """Return the name that a fixture would ask a test's class or module for, and the path from there."""
    if export.path and isinstance(export.path[0], Attribute):
        return export.path[0].name, export.path[1:]
    return export.name, export.path


def _entries(trail: EscapeAnalysis, export: Export) -> Iterator[Holder]:
    """Yield the nodes at which an exported variable enters the file that the trail has come to."""
    usage, source, module = trail.usage, trail.evaluator.source, _module_name(export.file)
    aliases = {module}
    for node in usage.add(source):
        if isinstance(node, ast.alias) and node.name.rpartition(".")[2] == module:
            aliases.add(node.asname or module)
        elif isinstance(node, ast.ImportFrom) and (node.module or module).rpartition(".")[2] == module:
            for alias in node.names:
                if alias.name in (export.name, "*"):
                    yield from trail.variable(alias, alias.asname or export.name, export.path)
    for names, (name, path) in (aliases, (export.name, export.path)), (SELVES, _innermost(export)):
        yield from ((read, path) for read, holder in usage.attributes[source.tree, name] if last_name(holder) in names)
