"""The files and folders that pytest passes over, for its settings, its arguments or a conftest.py."""

from __future__ import annotations

import ast
import fnmatch
import functools
import os
from typing import TYPE_CHECKING

from ..._config.pytest_settings import PytestConfig
from ..._infer import Evaluator
from ..._infer.values import Seq, Value, present, text_of
from ..._source.bindings import Event
from ..._support.paths import ENVIRONMENT_FILES

if TYPE_CHECKING:
    from .reader import PythonReader


class Skipping:
    def __init__(self, reader: PythonReader) -> None:
        self._files = reader.files
        # The files of a folder all ask about the same folders above them.
        self._conftest_list = functools.cache(functools.partial(_ignored_paths, reader))
        self._is_skipped_anyway = functools.cache(self._is_environment_or_listed)

    def skips(self, place: str, config: PytestConfig) -> bool:
        """Tell whether pytest, on meeting a file or a folder in its walk, leaves it out."""
        if config.ignores(place) or (config.skips_folder(place) and self._files.kind(place) == "folder"):
            return True
        return self._is_skipped_anyway(place)

    def _is_environment_or_listed(self, place: str) -> bool:
        parent = os.path.dirname(place)
        if not place.endswith(".py") and any(self._files.kind(os.path.join(place, name)) for name in ENVIRONMENT_FILES):
            return True
        if place in self._nearest_list(parent, "collect_ignore"):
            return True
        return any(fnmatch.fnmatch(place, glob) for glob in self._nearest_list(parent, "collect_ignore_glob"))

    def _nearest_list(self, folder: str, name: str) -> list[str]:
        """pytest uses the list of the nearest conftest that has one, and does not add those above it."""
        for conftest in self._files.conftests(folder):
            paths = self._conftest_list(conftest, name)
            if paths is not None:
                return paths
        return []


def _ignored_paths(reader: PythonReader, conftest: str, name: str) -> list[str] | None:
    """Return the absolute paths or globs that are certainly in a list such as ``collect_ignore``.

    None means that this conftest has no such list, so that pytest asks the one above it.
    """
    if name not in (reader.files.text(conftest) or ""):
        return None
    folder = os.path.dirname(conftest)
    texts = reader.files.keep((name, conftest), folder, lambda: _listed_texts(reader, conftest, name))
    return None if texts is None else [os.path.normpath(os.path.join(folder, text)) for text in texts if text]


def _listed_texts(reader: PythonReader, conftest: str, name: str) -> list[str | None] | None:
    source = reader.files.source(conftest)
    if source is None:
        return None
    with reader.evaluators.open(source) as evaluator:
        if evaluator.member(evaluator.top, name) is None:
            return None
        parts = _certain_parts(evaluator, name)
        return [text_of(item) for part in parts for item in (part, *evaluator.items(part).items)]


def _certain_parts(evaluator: Evaluator, name: str) -> list[Value]:
    """Return the list as it is assigned, and what is always added. To add more under an ``if`` takes nothing away."""
    scope = evaluator.top
    assignment, *changes = scope.history(name, None)
    if assignment.step.block or not assignment.binds:
        return []
    whole = evaluator.member(scope, name)
    if isinstance(whole, Seq) or not changes or not all(map(_added_by, changes)):
        return list(present(whole))
    parts = list(present(evaluator.member(scope, name, changes[0].step)))
    for change in changes:
        if not change.step.block and (added := _added_by(change)):
            parts.append(evaluator.value(added, scope.before(change.step)))
    return parts


def _added_by(event: Event) -> ast.expr | None:
    match event.node:
        case ast.AugAssign(op=ast.Add(), value=added):
            return added
        case ast.Call(func=ast.Attribute(attr="append" | "extend"), args=[added]) if event.kind == "method":
            return added
    return None
