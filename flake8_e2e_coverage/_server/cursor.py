"""What the cursor is in. The text is half typed, so it is scanned and not parsed."""

from __future__ import annotations

import re
from typing import NamedTuple

from .._infer import Context, Evaluator
from .._infer.values import Defined, Value
from .._readers.python.reader import PythonReader
from .._source.file import Source, Unparsable
from .._source.syntax import Definition, last_line

# A string that is not closed ends with its line.
_TOKEN = re.compile(
    r"""(?P<comment>\#.*)
    | (?P<quote>\"{3}|'{3})(?P<text>(?:\\[\s\S]|[^\\])*?)(?:(?P=quote)|\Z)
    | (?P<short_quote>["'])(?P<short_text>(?:\\[\s\S]|(?!(?P=short_quote))[^\\\n])*)(?P=short_quote)?
    | (?P<keyword>\w+)\s*=(?!=)
    | (?P<start>^[ \t]*(?:@|(?:async\ +)?def\b|class\b))
    | \w+ | \\\n | [][(){},\n]""",
    re.VERBOSE | re.MULTILINE,
)
# A dotted name that ends where the text does, read backwards.
_NAME_BEFORE = re.compile(r"[\w.]*")
_WORD = re.compile(r"\w*")
# Each broken line above the cursor costs one more parse.
_MAX_BROKEN_LINES = 20


class Bracket:
    """An open bracket, and what it holds."""

    def __init__(self, character: str, callee: str) -> None:
        self.character = character
        # The dotted name before it, if there is one.
        self.callee = callee
        self.keywords: set[str] = set()
        # The keyword of the argument that the scan is in.
        self.keyword = ""


class Cursor(NamedTuple):
    # The offset of the line on which its statement starts.
    statement: int
    # The brackets around it, the innermost last, each with the keyword of the argument that it is in.
    brackets: list[tuple[Bracket, str]]
    # The offsets of the characters of the string that it is in.
    string: range | None = None
    is_in_comment: bool = False


def cursor_at(text: str, offset: int) -> Cursor:
    """Scan up to the cursor, and on to the end of its call for the keywords that follow."""
    brackets: list[Bracket] = []
    statement = 0
    cursor: Cursor | None = None
    for token in _TOKEN.finditer(text):
        if cursor is None:
            group = "text" if token["quote"] else "short_text"
            is_in_string = token[group] is not None and token.start(group) <= offset <= token.end(group)
            is_in_comment = bool(token["comment"]) and token.start() < offset <= token.end()
            if is_in_string or is_in_comment or token.end() > offset:
                string = range(*token.span(group)) if is_in_string else None
                cursor = Cursor(statement, [(each, each.keyword) for each in brackets], string, is_in_comment)
        if token["start"]:  # a bracket above was left open
            brackets.clear()
            statement = token.start()
        elif token[0] in "([{":
            brackets.append(Bracket(token[0], name_before(text, token.start())))
        elif token[0] in ")]}":
            del brackets[-1:]
        elif token[0] == "\n" and not brackets:
            statement = token.end()
        elif brackets and token[0] == ",":
            brackets[-1].keyword = ""
        elif brackets and token["keyword"] and not token.start() <= offset <= token.end("keyword"):
            brackets[-1].keyword = token["keyword"]
            brackets[-1].keywords.add(token["keyword"])
        if cursor and not brackets:
            break
    return cursor or Cursor(statement, [(each, each.keyword) for each in brackets])


def name_before(text: str, offset: int) -> str:
    line = text[text.rfind("\n", 0, offset) + 1 : offset]
    match = _NAME_BEFORE.match(line[::-1])
    return match[0][::-1] if match else ""


def word_at(text: str, offset: int) -> range:
    start = offset - len(name_before(text, offset).rpartition(".")[2])
    match = _WORD.match(text, offset)
    return range(start, match.end() if match else offset)


def bound_to(name: str, reader: PythonReader, path: str, text: str, statement: int) -> Value | None:
    """Return what a dotted name stands for in the statement at an offset. Only the lines above that must parse."""
    if not all(part.isidentifier() for part in name.split(".")):
        return None
    source = _ending_with(name, path, text, statement)
    if source is None:
        return None
    with reader.evaluators.open(source) as evaluator:
        probe, context = _last_definition(evaluator)
        return evaluator.value(probe.decorator_list[-1], context)


def _ending_with(name: str, path: str, text: str, statement: int) -> Source | None:
    """Put a definition with the name as its decorator in place of a statement. That fits below decorators too."""
    lines = text[:statement].split("\n")[:-1]
    indent = _indent_of(text[statement:])
    for _ in range(_MAX_BROKEN_LINES):
        try:
            return Source(path, "\n".join([*lines, f"{indent}@{name}", f"{indent}def _(): ..."]))
        except Unparsable as error:
            broken = error.line - 1
        if broken < len(lines) and lines[broken]:
            lines[broken] = ""
        elif indent:  # as in a `try` that has no `except` yet, so go by the module's names
            indent = ""
        elif lines:
            del lines[max(number for number, line in enumerate(lines) if not number or line[:1].strip()) :]
    return None


def _indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _last_definition(evaluator: Evaluator) -> tuple[Definition, Context]:
    scope, end = evaluator.top, len(evaluator.source.lines)
    while True:
        node = next(each for each in scope.bindings.definitions if last_line(each) == end)
        context = scope.before(scope.bindings.step_of[node])
        if node.lineno == end:
            return node, context
        scope = evaluator.inside(Defined(context.origin(node), node, context))
