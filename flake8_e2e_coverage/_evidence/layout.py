"""Writing a decorator as ruff's formatter would, and ``import pytest`` where isort would."""

from __future__ import annotations

import ast
import itertools
import os
import sys
from collections.abc import Mapping
from typing import Literal, NamedTuple

from .._config.code_style import CodeStyle
from .._source.file import Source
from .._source.syntax import Body, Definition, first_line, last_line
from .._support.words import printable
from .._taxonomy.sources.base import is_python_name

_Section = Literal["standard", "third party", "project"]
# A shebang and a coding line work only within this many lines of the top.
_MAGIC_LINES = 2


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
        return f"{name}={python_string(value, quote)}"
    return f"**{{{python_string(name, quote)}: {python_string(value, quote)}}}"


def python_string(text: str, quote: str = '"') -> str:
    """Write a string literal. As formatters do, use the other quote if it needs fewer backslashes."""
    other = "'" if quote == '"' else '"'
    if text.count(quote) > text.count(other):
        quote = other
    return quote + printable(text.replace("\\", "\\\\").replace(quote, "\\" + quote)) + quote


def _width(line: str, style: CodeStyle) -> int:
    """Count columns on the screen, as the formatter does."""
    from rich.cells import cell_len

    return cell_len(line.replace("\t", " " * style.indent_width))


class Insertion(NamedTuple):
    """Whole lines that go above a line."""

    line: int
    text: str


def name_for_pytest(source: Source, first_use: int, root: str, style: CodeStyle) -> tuple[str, Insertion | None]:
    """Return the name to use from a line on, and the import to add if the file has none that will do."""
    for statement in source.tree.body:
        if isinstance(statement, ast.Import) and statement.lineno < first_use:
            for alias in statement.names:
                name = alias.asname or alias.name
                if alias.name == "pytest" and not _has_other_meaning(name, source):
                    return name, None
    if not _has_other_meaning("pytest", source):
        return "pytest", _insertion("import pytest\n", source, root, style)
    name = "pytest_"
    while name in source.words:
        name += "_"
    return name, _insertion(f"import pytest as {name}\n", source, root, style)


def _has_other_meaning(name: str, source: Source) -> bool:
    """Tell whether the module or one of its classes binds the name to anything but pytest."""
    bodies: list[Body] = [source.tree]
    for body in bodies:
        bodies += [inner for inner in source.bindings(body).definitions if isinstance(inner, ast.ClassDef)]
        for event in source.bindings(body).events.get(name, ()):
            match event.step.statement, event.node:
                case ast.Import(), ast.alias(name="pytest"):
                    continue
            if event.binds:
                return True
    return False


def _insertion(text: str, source: Source, root: str, style: CodeStyle) -> Insertion:
    statements = list(source.tree.body)
    has_docstring = ast.get_docstring(source.tree, clean=False) is not None
    previous = statements.pop(0) if has_docstring else None
    for previous in list(itertools.takewhile(lambda each: _comes_before_pytest(each, root, style), statements)):
        statements.remove(previous)
    following = statements[0]
    if previous and _section(previous, root) == "third party":
        return Insertion(_line_after(previous, source), text)
    if previous and (_section(following, root) != "third party" or following.lineno == last_line(previous)):
        return Insertion(_line_after(previous, source), "\n" + text)
    return Insertion(_line_before(following, source), text + _blank_lines_before(following, root))


def _comes_before_pytest(statement: ast.stmt, root: str, style: CodeStyle) -> bool:
    section = _section(statement, root)
    if section == "third party" and isinstance(statement, ast.Import):
        return statement.names[0].name.lower() < "pytest"
    if section == "third party" and isinstance(statement, ast.ImportFrom) and style.force_sort_within_sections:
        return str(statement.module).lower() < "pytest"
    return section == "standard"


def _section(statement: ast.stmt, root: str) -> _Section | None:
    """Return the group of imports that a statement belongs in, if it is an import."""
    match statement:
        case ast.Import(names=[ast.alias(name=module), *_]) | ast.ImportFrom(module=str(module), level=0):
            package = module.partition(".")[0]
        case ast.ImportFrom():
            return "project"
        case _:
            return None
    if package in sys.stdlib_module_names:
        return "standard"
    for folder in root, os.path.join(root, "src"):
        if os.path.isdir(os.path.join(folder, package)) or os.path.isfile(os.path.join(folder, package + ".py")):
            return "project"
    return "third party"


def _blank_lines_before(statement: ast.stmt, root: str) -> str:
    if isinstance(statement, Definition):
        return "\n\n"
    if _section(statement, root) == "third party":
        return ""
    return "\n"


def _line_after(statement: ast.stmt, source: Source) -> int:
    end = last_line(statement)
    for other in source.tree.body:
        if other.lineno <= end:  # it may follow after a semicolon
            end = max(end, last_line(other))
    return end + 1


def _line_before(statement: ast.stmt, source: Source) -> int:
    """Keep a statement together with the comments right above it, unless those are the file's header."""
    line = first_line(statement)
    while line > 1 and source.lines[line - 2].startswith("#"):
        line -= 1
    return first_line(statement) if line <= _MAGIC_LINES else line
