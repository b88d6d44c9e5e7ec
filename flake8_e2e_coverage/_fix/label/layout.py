"""Spelling a decorator as ruff's formatter would."""

from __future__ import annotations

import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

from ..._config.code_style import CodeStyle
from ..._taxonomy.sources.code import is_python_name


class Indentation(NamedTuple):
    outer: str
    # What one more level adds.
    step: str


def decorator_text(callee: str, keywords: Mapping[str, str], indentation: Indentation, style: CodeStyle) -> str:
    """Return whole lines: the call on one if it fits, else its arguments on one, else a line for each argument."""
    arguments = [_argument(name, value, style.quote) for name, value in keywords.items()]
    joined = ", ".join(arguments)
    outer, inner = indentation.outer, indentation.outer + indentation.step
    one_line = f"{outer}@{callee}({joined})"
    if _width(one_line, style) <= style.line_length:
        return one_line + "\n"
    if len(arguments) == 1 or _width(inner + joined, style) <= style.line_length:
        body = f"{inner}{joined}\n"
    else:
        body = "".join(f"{inner}{argument},\n" for argument in arguments)
    return f"{outer}@{callee}(\n{body}{outer})\n"


def _argument(name: str, value: str, quote: str) -> str:
    if is_python_name(name):
        return f"{name}={_literal(value, quote)}"
    return f"**{{{_literal(name, quote)}: {_literal(value, quote)}}}"


def _literal(text: str, quote: str) -> str:
    """The other quote is used where it needs fewer backslashes."""
    other = {'"': "'", "'": '"'}[quote]
    if text.count(quote) > text.count(other):
        quote = other
    escaped = "".join(repr(char)[1:-1] for char in text)
    return quote + escaped.replace(quote, "\\" + quote) + quote


def _width(line: str, style: CodeStyle) -> int:
    """Count columns on the screen, as the formatter does."""
    width = 0
    for char in line:
        if char == "\t":
            width += style.indent_width
        elif unicodedata.east_asian_width(char) in ("W", "F"):
            width += 2
        elif not unicodedata.combining(char):
            width += 1
    return width
