"""The one piece of a BUILD file's syntax that Python's parser refuses."""

from __future__ import annotations

import contextlib
import io
import re
import tokenize
from collections.abc import Iterator

_LOAD_AT_LINE_START = re.compile(r"^load\b", re.MULTILINE)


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
