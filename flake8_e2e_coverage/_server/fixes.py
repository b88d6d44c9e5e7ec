"""The word that a finding is about, and the ways to mend it."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from .._infer.values import MarkValue
from .._model.declarations import Edit, Position
from .._model.findings import Finding
from .._readers.python.reader import PythonReader
from .._rules import cov001_missing_dimension
from .._rules.common import fits_in_quotes
from .._source.file import Source
from .._source.syntax import dotted_parts
from .._support.words import listing, quote
from .._taxonomy.sources.base import is_python_name
from .cursor import bound_to, cursor_at

# A definition's keyword and name, a dotted name, a string, or else one character.
_WORD = re.compile(r"""(?:async +)?(?:def|class) +\w+|\w*(["']).*?\1|[\w.]+|.?""")


class QuickFix(NamedTuple):
    title: str
    edit: Edit
    is_preferred: bool = False


def end_of_word(finding: Finding, source: Source) -> Position:
    rest = _rest_of_line(finding, source)
    match = _WORD.match(rest)
    word = match[0] if match else ""
    if finding.value and rest.startswith(finding.value):
        word = finding.value
    return Position(source.path, finding.line, finding.column + len(word))


def _rest_of_line(finding: Finding, source: Source) -> str:
    return "".join(source.lines[finding.line - 1 : finding.line])[finding.column - 1 :]


def quick_fixes(finding: Finding, source: Source, reader: PythonReader) -> Iterator[QuickFix]:
    fix = finding.fix
    if fix and fix.start.path == source.path:
        caution = "" if fix.is_safe else " (other code may use it too)"
        yield QuickFix(f"Change to {quote(fix.text)}{caution}", fix, fix.is_safe)
    yield from (each for each in _hinted(finding, source) if not fix or each.edit.text != fix.text)
    if finding.code == cov001_missing_dimension.CODE:
        yield from _missing_keywords(finding, source, reader)


def _hinted(finding: Finding, source: Source) -> Iterator[QuickFix]:
    """The finding on a value that is put together or imported is not on its spelling, so that has no such fix."""
    wrong, end = finding.value or finding.dimension, end_of_word(finding, source)
    word = _rest_of_line(finding, source)[: end.column - finding.column]
    if word == wrong or word.endswith(f".{wrong}"):
        start = end._replace(column=end.column - len(wrong))
        for hint in filter(fits_in_quotes, finding.hints):
            yield QuickFix(f"Change to {quote(hint)}", Edit(start, end, hint))


def _missing_keywords(finding: Finding, source: Source, reader: PythonReader) -> Iterator[QuickFix]:
    place = Position(source.path, finding.line, finding.column)
    # The walk meets the outermost expression first.
    nodes = (each for each in ast.walk(source.tree) if isinstance(each, ast.expr) and source.position(each) == place)
    node = next(nodes, None)
    if node is None:
        return
    # A helper would not know what to do with the keywords.
    name = ".".join(dotted_parts(node.func if isinstance(node, ast.Call) else node))
    offset = sum(len(each) + 1 for each in source.lines[: place.line - 1]) + place.column - 1
    statement = cursor_at(source.text, offset).statement
    if isinstance(bound_to(name, reader, source.path, source.text, statement), MarkValue):
        names = finding.dimension.split(",")
        keywords = [f'{each}=""' if is_python_name(each) else f'**{{{each!r}: ""}}' for each in names]
        yield QuickFix(f"Add {listing(names)}", _adding(keywords, node, source))


def _adding(keywords: list[str], node: ast.expr, source: Source) -> Edit:
    end = source.end(node)
    if not isinstance(node, ast.Call):
        return Edit(end, end, f"({', '.join(keywords)})")
    arguments: list[ast.expr | ast.keyword] = [*node.args, *node.keywords]
    if not arguments:
        before_bracket = end._replace(column=end.column - 1)
        return Edit(before_bracket, before_bracket, ", ".join(keywords))
    last = max(arguments, key=source.position)
    start, end = source.position(last), source.end(last)
    indent = source.lines[start.line - 1][: start.column - 1]
    separator = f",\n{indent}" if indent.isspace() else ", "
    return Edit(end, end, "".join(separator + keyword for keyword in keywords))
