"""Finding text in a file, by line."""

from __future__ import annotations

import ast
import bisect
import sys
from collections.abc import Iterable, Iterator


def occurrences(text: str, needle: str) -> Iterator[int]:
    index = text.find(needle)
    while index >= 0:
        yield index
        index = text.find(needle, index + len(needle))


class Lines:
    """The lines on which some offsets of a text lie."""

    def __init__(self, text: str, offsets: Iterable[int]) -> None:
        self._numbers = []
        line, counted = 1, 0
        for offset in sorted(offsets):
            line, counted = line + text.count("\n", counted, offset), offset
            self._numbers.append(line)

    def __bool__(self) -> bool:
        return bool(self._numbers)

    def between(self, first: int, last: int) -> bool:
        index = bisect.bisect_left(self._numbers, first)
        return index < len(self._numbers) and self._numbers[index] <= last

    def touch(self, node: ast.AST) -> bool:
        """Tell whether one lies in a node or its decorators. A node with no position may hold anything."""
        first = (getattr(node, "decorator_list", None) or [node])[0]
        return self.between(getattr(first, "lineno", 0), getattr(node, "end_lineno", None) or sys.maxsize)
