"""What a file may import, told from its text alone.

Every import is found. So are look-alikes in comments and strings, which cost only time.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

# The functions that import the module that a string names.
MODULE_LOADERS = ("importorskip", "import_module")

# A module is searched again for each search path that finds other modules.
_REMEMBERED_TEXTS = 4096

_IMPORT = re.compile(r"import\b((?:[\w., \t\f]|\\\n)*)")
_FROM = re.compile(r"(?:^|[\s;:])from\b([. \t\f]*)([\w. \t\f]*)$")
_FIRST_PART = re.compile(r"(?<![\w.])\w+")
_QUOTED_NAME = re.compile(r"""["'](\w+)[\w.]*(?=["'])""")


class Import(NamedTuple):
    offset: int
    # The module whose names, and whose submodules, the file can then get at.
    parts: tuple[str, ...]
    leading_dots: int = 0


@functools.lru_cache(maxsize=_REMEMBERED_TEXTS)
def possible_imports(text: str) -> list[Import]:
    found: list[Import] = []
    offset = text.find("import")
    while offset >= 0:
        found += _imports_at(text, offset)
        offset = text.find("import", offset + 1)
    if loads_modules(text):
        found += [Import(match.start(), (match[1],)) for match in _QUOTED_NAME.finditer(text)]
    return found


def loads_modules(text: str) -> bool:
    return any(loader in text for loader in MODULE_LOADERS)


def _imports_at(text: str, offset: int) -> Iterator[Import]:
    statement = _IMPORT.match(text, offset)
    if statement is None:
        return
    before = _logical_line_before(text, offset)
    if "from" in before and (source := _FROM.search(before.replace("\\\n", " "))):
        parts = tuple(source[2].replace(".", " ").split())
        dots = source[1].count(".")
        if parts or dots:
            yield Import(offset, parts, dots)
            # In a comment, a backslash joins no lines.
            if "\n" not in before:
                return
    # `import a.b` binds `a`.
    for name in _FIRST_PART.findall(statement[1]):
        yield Import(offset, (name,))


def _logical_line_before(text: str, offset: int) -> str:
    start = text.rfind("\n", 0, offset)
    while start > 0 and text[start - 1] == "\\":
        start = text.rfind("\n", 0, start)
    return text[start + 1 : offset]
