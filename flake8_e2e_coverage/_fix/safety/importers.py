"""Proving an edit safe in the rest of the project. That reads every file, so only ``--fix`` and ``--diff`` do it."""

from __future__ import annotations

import functools
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from ..._infer import Evaluator
from ..._model.declarations import Position
from ..._readers.python.declarations import declared_marks
from ..._readers.python.reader import PythonReader
from ..._source.file import Source, is_build_file
from ..._source.files import Files
from ..._support.paths import is_inside
from .literals import FixSafety
from .meanings import Meanings
from .proof import Prover, Reach
from .reflection import REFLECTION
from .routes import Export, SharedName
from .spellings import imports_of, is_package, module_name, spellings_of
from .syntax import Syntax, words_in


class Importers:
    """Looks for the files that use a literal of another file, through an import or in any other way."""

    def __init__(self, files: Callable[[], Iterable[str]], reader: PythonReader) -> None:
        self._files = files
        self._reader = reader
        self._syntax = Syntax()
        self._provers: dict[str, tuple[Source, Prover] | None] = {}
        self._searches: dict[SharedName | Export, list[tuple[str, Reach | None]]] = {}

    def running_with(self, source: Source, positions: Iterable[Position]) -> dict[Position, str]:
        """Map each position whose literal must keep its spelling to a file that may need it."""
        if is_build_file(source.path):  # nothing can load from one
            return {}
        safety = FixSafety(self._evaluator_with_marks(source))
        users = {}
        for position in positions:
            reach = safety.reach(position)
            if reach is None:
                users[position] = source.path
            elif user := self._first_user(reach):
                users[position] = user
        return users

    def _first_user(self, in_own_file: Reach) -> str | None:
        total = Reach()
        total.include(in_own_file)
        pending = list(total.names)
        while pending:
            for file, reach in self._search(pending.pop()):
                if reach is None:
                    return file
                # The file may pass the literal on, under a name of its own.
                pending += [name for name in reach.names if name not in total.names]
                total.include(reach)
                if total.serves_two_dimensions:
                    return file
        return None

    def _search(self, name: SharedName | Export) -> list[tuple[str, Reach | None]]:
        """Return the files that use a name, each with what it reaches there, or None for an unknown use."""
        if name not in self._searches:
            self._searches[name] = list(self._uses(name))
        return self._searches[name]

    def _uses(self, name: SharedName | Export) -> Iterator[tuple[str, Reach | None]]:
        for file, wanted in self._texts.candidates(name):
            reach = self._prove_in(file, wanted)
            if reach is None:
                yield file, None
                return
            if reach.dimensions or reach.names:
                yield file, reach

    def _prove_in(self, file: str, name: SharedName | Export) -> Reach | None:
        if file not in self._provers:
            self._provers[file] = self._open(file)
        opened = self._provers[file]
        if opened is None:  # it cannot be parsed here, but a newer Python may run it
            if self._texts.may_spell(file, name):
                return None
            return Reach()
        source, prover = opened
        index = self._syntax.index(source)
        if isinstance(name, Export):
            return prover.prove(imports_of(name, index, self._syntax))
        return prover.prove(spellings_of(name, index, prover.meanings))

    def _open(self, file: str) -> tuple[Source, Prover] | None:
        source = self._reader.files.source(file)
        if source is None:
            return None
        evaluator = functools.cache(lambda: self._evaluator_with_marks(source))
        return source, Prover(Meanings(self._syntax, evaluator))

    def _evaluator_with_marks(self, source: Source) -> Evaluator:
        evaluator = self._reader.evaluators.open_for_good(source)
        declared_marks(self._reader, evaluator)
        return evaluator

    @functools.cached_property
    def _texts(self) -> _ProjectTexts:
        return _ProjectTexts(self._files(), self._reader.files)


class _ProjectTexts:
    """Spares parsing the files that cannot matter: what is not in a file's text is not in its tree."""

    def __init__(self, files: Iterable[str], store: Files) -> None:
        self._files = [file for file in files if not is_build_file(file) and os.path.isfile(file)]
        self._by_word: dict[str, list[str]] = defaultdict(list)
        self._by_real_path: dict[str, list[str]] = defaultdict(list)
        self._reflecting: list[str] = []
        self._unreadable: list[str] = []
        for file in self._files:
            self._by_real_path[os.path.realpath(file)].append(file)
            text = store.text(file)
            if text is None:
                self._unreadable.append(file)
                continue
            for word in words_in(text):
                self._by_word[word].append(file)
            if REFLECTION.search(text):
                self._reflecting.append(file)

    def candidates(self, name: SharedName | Export) -> Iterator[tuple[str, SharedName | Export]]:
        """Yield each file that may use a name, with what to look for in it."""
        if isinstance(name, SharedName):
            for file in dict.fromkeys(self._by_word[name.attribute.name] + self._reflecting + self._unreadable):
                yield file, name
            return
        for file in self._reflecting:
            if module_name(file) in name.imported_modules:
                yield file, name
        # A link to a file makes it a module of another name.
        for path in dict.fromkeys([name.file, *self._by_real_path[os.path.realpath(name.file)]]):
            for file in self._possible_importers(path):
                yield file, name._replace(file=path)

    def may_spell(self, file: str, name: SharedName | Export) -> bool:
        if file in self._unreadable:
            return True
        if isinstance(name, SharedName):
            return file in self._by_word[name.attribute.name]
        return file in self._by_word[module_name(name.file)]

    def _possible_importers(self, exporter: str) -> Iterable[str]:
        files = list(self._by_word[module_name(exporter)])
        if is_package(exporter):  # `from . import name` does not spell its package
            files += [file for file in self._files if is_inside(file, os.path.dirname(exporter))]
        return dict.fromkeys(files)
