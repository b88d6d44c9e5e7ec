"""The one record of what was read. It tells when a remembered result no longer holds, and what ``-o`` must not replace.

``Files`` notes each question that it puts to the disk, for Python files, CI files and the taxonomy alike. ``opened.py``
adds what other code opens. Much work is done once for many files. Each such piece has a ``Need`` of its own, which its
users add to theirs. The needs thus form a graph, and its leaves are the questions.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Hashable, Iterator
from typing import Any, Literal, TypeVar

from .._support.graphs import leaves_first

T = TypeVar("T")
Topic = Literal[
    "text",  # a Python file's content
    "names",  # the modules in a folder
    "pytest",  # pytest's settings for a folder
    "project",  # all the Python files under a folder
    "unparsable",  # a module that cannot be parsed, of which the command warns
    "config",  # the text of any other file
    "kind",  # whether a path is a file, a folder or nothing
    "glob",  # what a pattern matches
    "deep glob",  # the same, where `**` spans folders
]
# A topic, and the absolute path or pattern that it is about.
Question = tuple[Topic, str]


class Need:
    __slots__ = ("inner", "question")

    def __init__(self, question: Question | None = None) -> None:
        self.question = question
        self.inner: set[Need] = set()

    def questions(self) -> list[Question]:
        """Return all the questions that this need leads to."""
        return [need.question for need in leaves_first([self], lambda need: need.inner) if need.question]


class Needs:
    def __init__(self) -> None:
        # That of the work in hand.
        self.current = Need()
        self._named: dict[Hashable, Need] = {}

    def of(self, name: Hashable) -> Need:
        """Return the need of a piece of shared work. That of a module that others import goes by its file."""
        if name not in self._named:
            self._named[name] = Need()
        return self._named[name]

    def add(self, need: Need) -> None:
        self.current.inner.add(need)

    def question(self, topic: Topic, path: str) -> Need:
        need = self.of((topic, path))
        need.question = topic, path
        return need

    def all_questions(self) -> list[Question]:
        return [need.question for need in self._named.values() if need.question]

    def ask(self, topic: Topic, path: str) -> None:
        self.add(self.question(topic, path))

    @contextlib.contextmanager
    def under(self, need: Need | None = None) -> Iterator[Need]:
        """Put what a block needs under a need of its own. The work around it must add that itself."""
        outer, self.current = self.current, need or Need()
        try:
            yield self.current
        finally:
            self.current = outer

    def cached(self, function: Callable[..., T]) -> Callable[..., T]:
        """Like ``functools.cache``, but every call needs what the first one did."""
        memo = Memo(self)
        return lambda *arguments: memo.get(arguments, function, *arguments)


class Memo:
    """The one way to do work once for many files. Whoever gets a result also needs what the work needed."""

    def __init__(self, needs: Needs) -> None:
        self._needs = needs
        self._done: dict[object, tuple[Any, Need]] = {}

    def get(self, key: object, work: Callable[..., T], *arguments: object) -> T:
        done = self._done.get(key)
        if done is None:
            with self._needs.under() as need:
                done = self._done[key] = work(*arguments), need
        self._needs.current.inner.add(done[1])
        result: T = done[0]
        return result
