"""A Python or BUILD file: its text, its tree, and positions in characters."""

from __future__ import annotations

import ast
import bisect
import codecs
import contextlib
import functools
import io
import itertools
import os
import re
import sys
import tokenize
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from .._model.declarations import Position
from .._support.paths import read_bytes, unix_lines
from .bindings import Bindings, Event
from .shortcuts import ALL_SHORTCUTS, Shortcuts
from .syntax import Body, Definition, first_line, function_from_lambda, last_line
from .words import any_between, lines_with, searchable, words_in

# Python's parser needs some hundred times a file's size in memory.
MAX_BYTES = 64 * 2**20
BUILD_FILES = ("BUILD", "BUILD.bazel")
_OPENING = re.compile(r"""[rRuU]?("{3}|'{3}|"|')""")
_LOAD_AT_LINE_START = re.compile(r"^load\b", re.MULTILINE)


class Unparsable(Exception):
    def __init__(self, cause: str, line: int = 1, column: int = 1) -> None:
        super().__init__(cause)
        self.line, self.column = line, column


def is_build_file(path: str) -> bool:
    return os.path.basename(path) in BUILD_FILES


def is_source_file(path: str) -> bool:
    """Tell whether a path, or the file that it links to, is named like code that no output may replace."""
    names = path, os.path.realpath(path)
    return any(
        is_build_file(name) or name.lower().endswith((".py", ".pyi", ".pyw", ".bzl", ".bazel")) for name in names
    )


def decode(data: bytes) -> tuple[str, str]:
    """Return the text, with its own line ends, and its encoding. Like flake8, fall back to Latin-1."""
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
        return data.decode(encoding), encoding
    except (SyntaxError, UnicodeError, LookupError):
        return data.decode("latin-1"), "latin-1"


def size_of(path: str) -> int:
    try:
        return os.path.getsize(path)
    except OSError:  # reading it will say why
        return 0


def read_content(path: str) -> bytes:
    """Read a source file. Raises ``Unparsable`` where that is pointless, and ``UserError`` where it fails."""
    if size_of(path) > MAX_BYTES:
        raise Unparsable(f"the file is larger than the limit of {MAX_BYTES // 2**20} MiB")
    data = read_bytes(path)
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise Unparsable("the file is UTF-16, which neither Python nor Bazel reads; save it as UTF-8")
    return data


def as_text(content: bytes) -> str:
    return unix_lines(decode(content)[0])


def parse(text: str) -> ast.Module:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(text)
    except SyntaxError as error:
        # The file may be right, and written for a newer Python.
        parser = f"Python {sys.version_info.major}.{sys.version_info.minor}"
        cause = f"{type(error).__name__}: {error.msg} (parsed by {parser})"
        raise Unparsable(cause, error.lineno or 1, max(error.offset or 1, 1)) from None
    except (RecursionError, MemoryError):
        raise Unparsable("the file is too large or too deeply nested for Python's parser") from None
    except ValueError as error:
        raise Unparsable(f"ValueError: {error}") from None


class Reached(NamedTuple):
    """An event, in a body or in a definition inside it."""

    event: Event
    # The classes and functions on the way to it, outermost first.
    way: tuple[Definition, ...] = ()


class Source:
    """Holds only what follows from the text."""

    def __init__(
        self, path: str, text: str, tree: ast.Module | None = None, shortcuts: Shortcuts = ALL_SHORTCUTS
    ) -> None:
        self.path = path
        self.text = text
        if tree is None and is_build_file(path):
            tree = parse(as_python(text))
        self.tree = tree or parse(text)
        self._shortcuts = shortcuts
        self._is_ascii = text.isascii()
        self._searchable = searchable(text)
        self._lines_with: dict[str, list[int]] = {}
        self._bindings: dict[Body, Bindings] = {}
        self._lambdas: dict[ast.Lambda, ast.FunctionDef] = {}
        self._columns: dict[int, list[int]] = {}

    @functools.cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @functools.cached_property
    def words(self) -> set[str]:
        return words_in(self._searchable)

    def may_contain(self, word: str, statement: ast.stmt | None = None) -> bool:
        """Tell whether it is worth searching the file's tree, or a statement, for a keyword, an operator or a name."""
        if not self._shortcuts.missing_words:
            return True
        if word not in self._lines_with:
            self._lines_with[word] = lines_with(word, self._searchable)
        if statement is None:
            return bool(self._lines_with[word])
        return any_between(self._lines_with[word], first_line(statement), last_line(statement))

    def bindings(self, body: Body, outer: Bindings | None = None) -> Bindings:
        if body not in self._bindings:
            self._bindings[body] = Bindings(body, functools.partial(self.may_contain, ":="), outer)
        return self._bindings[body]

    def as_function(self, node: ast.Lambda) -> ast.FunctionDef:
        if node not in self._lambdas:
            self._lambdas[node] = function_from_lambda(node)
        return self._lambdas[node]

    def changes(self, body: Body, name: str, *, in_place: bool = True, in_tests: bool = False) -> Iterator[Reached]:
        """Yield what rebinds a body's name from further in, and with ``in_place`` what may change its object.

        A test runs after collection, too late to change a mark, so tests are searched only with ``in_tests``.
        """

        def definitions_in(outer: Body) -> list[Definition]:
            wanted = [each for each in self.bindings(outer).definitions if in_tests or not each.name.startswith("test")]
            return [each for each in wanted if self.may_contain(name.strip(".*"), each)]

        if in_place:
            yield from map(Reached, self.bindings(body).changes(name))
        elif not self.may_contain("global") and not self.may_contain("nonlocal"):
            return
        # Methods do not see the names of their class.
        ways: list[tuple[Definition, ...]] = (
            [] if isinstance(body, ast.ClassDef) else [(inner,) for inner in definitions_in(body)]
        )
        for way in ways:
            bindings = self.bindings(way[-1])
            if name in bindings.declared_outer:
                rebinding = [each for each in bindings.events.get(name, ()) if each.binds or each.kind == "augment"]
                yield from (Reached(event._replace(kind="opaque"), way) for event in rebinding)
            if in_place and not bindings.is_local(name):
                yield from (Reached(event, way) for event in bindings.changes(name))
            if not bindings.is_local(name) or isinstance(way[-1], ast.ClassDef):
                ways += [(*way, inner) for inner in definitions_in(way[-1])]

    def position(self, node: ast.AST) -> Position:
        # A module has no position of its own.
        return self._position(getattr(node, "lineno", 1), getattr(node, "col_offset", 0))

    def end(self, node: ast.expr | ast.keyword) -> Position:
        return self._position(node.end_lineno or 1, node.end_col_offset or 0)

    def _position(self, line: int, offset: int) -> Position:
        """Turn the parser's offset in UTF-8 bytes into a column in characters."""
        if self._is_ascii or line > len(self.lines) or self.lines[line - 1].isascii():
            return Position(self.path, line, offset + 1)
        if line not in self._columns:
            sizes = (len(char.encode("utf-8", "surrogatepass")) for char in self.lines[line - 1])
            self._columns[line] = list(itertools.accumulate(sizes))
        return Position(self.path, line, bisect.bisect_right(self._columns[line], offset) + 1)

    def segment(self, node: ast.expr) -> str:
        """Return the text of an expression."""
        start, end = self.position(node), self.end(node)
        if start.line == end.line:
            return self.lines[start.line - 1][start.column - 1 : end.column - 1]
        lines = self.lines[start.line - 1 : end.line]
        lines[-1] = lines[-1][: end.column - 1]
        return "\n".join(lines)[start.column - 1 :]

    def opening(self, node: ast.AST, value: str) -> str | None:
        """Return the prefix and quote of a literal that spells the value character for character."""
        if not isinstance(node, ast.Constant):
            return None
        segment = self.segment(node)
        if segment[1:-1] == value:
            return segment[0]
        match = _OPENING.match(segment)
        return match[0] if match and segment == match[0] + value + match[1] else None


def as_python(text: str) -> str:
    """Return text that Python can parse, with every character in its place.

    In ``load(":a.bzl", b = "b", "c")`` a plain argument follows a named one, so each ``=`` there becomes a comma.
    """
    load_offsets = [match.start() for match in _LOAD_AT_LINE_START.finditer(text)]
    if not load_offsets:
        return text
    last_load_line = text.count("\n", 0, load_offsets[-1]) + 1
    lines = text.split("\n")
    # The parser will report broken syntax, with a better message.
    with contextlib.suppress(tokenize.TokenError, SyntaxError, ValueError):
        for number, column in _equals_signs_in_loads(text, last_load_line):
            line = lines[number - 1]
            lines[number - 1] = line[:column] + "," + line[column + 1 :]
    return "\n".join(lines)


def _equals_signs_in_loads(text: str, last_load_line: int) -> Iterator[tuple[int, int]]:
    """Loads come first in most files, so stopping after the last one saves nearly all the work."""
    in_load = False
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        line, column = token.start
        if token.string == "load" and column == 0:
            in_load = True
        elif token.string == ")" or token.type == tokenize.NEWLINE:
            in_load = False
        elif in_load and token.string == "=":
            yield line, column
        elif not in_load and line > last_load_line:
            return
