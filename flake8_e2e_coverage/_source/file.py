"""A Python or BUILD file: its text, its tree, and positions in characters."""

from __future__ import annotations

import ast
import codecs
import functools
import io
import os
import re
import tokenize
import warnings

from .._model.declarations import Position
from .._support.paths import read_bytes, unix_lines
from .bindings import Bindings, Body
from .text import Lines, occurrences

MAX_BYTES = 64 * 2**20
BUILD_FILES = ("BUILD", "BUILD.bazel")
_OPENING = re.compile(r"""[rRuU]?("{3}|'{3}|"|')""")


class Unparsable(Exception):
    def __init__(self, cause: str, line: int = 1, column: int = 1) -> None:
        super().__init__(cause)
        self.line, self.column = line, column


def is_build_file(path: str) -> bool:
    return os.path.basename(path) in BUILD_FILES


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


def read_text(path: str) -> str:
    """Read a source file. Raises ``Unparsable`` where that is pointless, and ``UserError`` where it fails."""
    if size_of(path) > MAX_BYTES:
        raise Unparsable(f"the file is larger than the limit of {MAX_BYTES // 2**20} MiB")
    data = read_bytes(path)
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise Unparsable("the file is UTF-16, which neither Python nor Bazel reads; save it as UTF-8")
    return unix_lines(decode(data)[0])


def parse(text: str) -> ast.Module:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(text)
    except SyntaxError as error:
        raise Unparsable(f"{type(error).__name__}: {error.msg}", error.lineno or 1, max(error.offset or 1, 1)) from None
    except (RecursionError, MemoryError):
        raise Unparsable("the file is too large or too deeply nested for Python's parser") from None
    except ValueError as error:
        raise Unparsable(f"ValueError: {error}") from None


class Source:
    """Holds only what follows from the text, so that it can be shared between checks."""

    def __init__(self, path: str, text: str, tree: ast.Module | None = None) -> None:
        self.path = path
        self.text = text
        self.tree = tree or parse(text)
        self._is_ascii = text.isascii()
        self._bindings: dict[Body, Bindings] = {}

    @functools.cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @functools.cached_property
    def sets_test_flag(self) -> bool:
        return "__test__" in self.text

    @functools.cached_property
    def declares_globals(self) -> bool:
        return "global " in self.text

    def bindings(self, body: Body) -> Bindings:
        if body not in self._bindings:
            self._bindings[body] = Bindings(body, walruses=self._walruses)
        return self._bindings[body]

    @functools.cached_property
    def _walruses(self) -> Lines:
        return Lines(self.text, occurrences(self.text, ":="))

    @functools.cached_property
    def changed_by_functions(self) -> dict[str, list[tuple[str, Body]]]:
        """Map each outer name that a function may rebind or change to how, and to that function."""
        changed: dict[str, list[tuple[str, Body]]] = {}
        pending = list(self.bindings(self.tree).definitions)
        while pending:
            body = pending.pop()
            # A test runs after collection, too late to change a mark.
            if not body.name.startswith("test"):
                bindings = self.bindings(body)
                pending += bindings.definitions
                for name, how in () if isinstance(body, ast.ClassDef) else bindings.outer_changes():
                    changed.setdefault(name, []).append((how, body))
        return changed

    def position(self, node: ast.AST) -> Position:
        if self._is_ascii:
            return Position(self.path, getattr(node, "lineno", 1), getattr(node, "col_offset", 0) + 1)
        return self._position(getattr(node, "lineno", 1), getattr(node, "col_offset", 0))

    def end(self, node: ast.expr) -> Position:
        return self._position(node.end_lineno or 1, node.end_col_offset or 0)

    def _position(self, line: int, offset: int) -> Position:
        text = self.lines[line - 1] if line <= len(self.lines) else ""
        if not text.isascii():  # ast counts UTF-8 bytes
            offset = len(text.encode("utf-8", "surrogatepass")[:offset].decode("utf-8", "ignore"))
        return Position(self.path, line, offset + 1)

    def segment(self, node: ast.expr) -> str:
        if node.lineno == node.end_lineno and (text := self.lines[node.lineno - 1]).isascii():
            return text[node.col_offset : node.end_col_offset]
        start, end = self.position(node), self.end(node)
        lines = self.lines[start.line - 1 : end.line] or [""]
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


@functools.lru_cache(maxsize=1024)
def shared_source(path: str, text: str) -> Source | None:
    """Parse a module that others import, once for as long as its text stays the same."""
    try:
        return Source(path, text)
    except Unparsable:
        return None
