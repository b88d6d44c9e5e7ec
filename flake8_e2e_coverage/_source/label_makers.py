"""Where a label can start: at a use of the word ``pytest`` that is not plainly something else."""

from __future__ import annotations

import ast
import functools
import re
from collections.abc import Callable, Iterator

from .file import Unparsable, parse
from .files import Files
from .syntax import first_line, last_line
from .words import any_between, line_numbers, searchable

_PYTEST = re.compile(r"pytest\b")
_ATTRIBUTE = re.compile(r"\.(\w+)(?:\.(\w+))?")
_IMPORTED_NAMES = re.compile(r" import\b *(\((?:#.*|[^)#])*\)|(?:\\\n|.)*)")
_LINE_END = re.compile(r"[ \t]*[#\n]")


class LabelMakers:
    def __init__(self, files: Files, is_label: Callable[[str], bool]) -> None:
        self._files = files
        self._is_label = is_label
        self.may_make_label = functools.cache(self._may_make_label)

    def made_in(self, text: str) -> Iterator[int]:
        """Yield the offsets in a searchable text."""
        for match in _PYTEST.finditer(text):
            if not self._is_harmless(match):
                yield match.start()

    def _is_harmless(self, use: re.Match[str]) -> bool:
        """Tell whether one occurrence of the word ``pytest`` surely leads to no label. Any other may be an alias."""
        text, (start, end) = use.string, use.span()
        if attribute := _ATTRIBUTE.match(text, end):  # pytest.raises, pytest.mark.other
            return attribute[1] != "mark" or (bool(attribute[2]) and not self._is_label(attribute[2]))
        if imported := _IMPORTED_NAMES.match(text, end):  # from pytest import fixture
            return "mark" not in imported[1] and "*" not in imported[1]
        return text.endswith("import ", 0, start) and bool(_LINE_END.match(text, end))

    def _may_make_label(self, path: str) -> bool:
        text = self._files.text(path)
        if text is None:
            return True
        text = searchable(text)
        lines = line_numbers(self.made_in(text), text)
        if not lines:
            return False
        # Parsing this one file can spare parsing all that import it.
        try:
            return _says_pytest_on(lines, parse(text))
        except Unparsable:
            return True


def _says_pytest_on(lines: list[int], tree: ast.Module) -> bool:
    """Tell whether the word stands on one of these lines as code, and not in a comment or a longer string."""
    pending: list[ast.AST] = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.stmt) and not any_between(lines, first_line(node), last_line(node)):
            continue
        if isinstance(node, ast.expr) and not any_between(lines, node.lineno, last_line(node)):
            continue
        if any(value == "pytest" for _, value in ast.iter_fields(node)):
            return True
        pending += ast.iter_child_nodes(node)
    return False
