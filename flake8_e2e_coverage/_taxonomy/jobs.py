"""One entry of ``CI_JOBS``: which tests a call of pytest selects."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .._config.entries import takes_in
from .formulas import Facts, Formula, all_of

# The dimension that CI_JOBS declares.
JOB = "job"


class PathArgument(NamedTuple):
    """``tests/e2e``, or ``tests/test_a.py::TestBoot::test_small[fp8]``."""

    path: str
    # What follows the first ``::``.
    node: str = ""

    def __str__(self) -> str:
        if self.node:
            return f"{self.path}::{self.node}"
        return self.path


class Job(NamedTuple):
    paths: Sequence[PathArgument]
    ignore: Sequence[str]
    # The -m expression, as it is written and parsed.
    marks_text: str
    marks: Formula
    where: Sequence[Formula]

    def holds(self, test: str, parameter_id: str | None = None) -> bool:
        """Tell whether its paths hold one parameter of a test, or with None, any of them."""
        file, _, node = test.partition("::")
        for argument in self.paths:
            is_inside = takes_in(argument.path, file) and _holds_node(argument.node, node, parameter_id)
            if is_inside and not self._ignores(file, argument.path):
                return True
        return False

    def _ignores(self, file: str, start: str) -> bool:
        """pytest ignores only what it finds below an argument, never the argument itself."""
        parts = file.split("/")
        for ignored in self.ignore:
            if takes_in(ignored, file) and _depth_of_match(ignored, parts) > _depth_of_match(start, parts):
                return True
        return False

    def accepts(self, facts: Facts) -> bool | None:
        """Tell whether a test has the marks and values that it asks for."""
        return all_of([self.marks, *self.where]).truth(facts)

    def demands(self) -> str:
        """Say what it asks of the tests in its paths."""
        demands = [str(selector) for selector in self.where]
        if self.marks_text:
            demands.insert(0, f'-m "{self.marks_text}"')
        return " with ".join(demands)


def _holds_node(named: str, node: str, parameter_id: str | None) -> bool:
    name, bracket, _ = named.partition("[")
    if bracket:
        return name == node and (parameter_id is None or named == f"{node}[{parameter_id}]")
    return not name or name == node or node.startswith(name + "::")


def _depth_of_match(entry: str, parts: Sequence[str]) -> int:
    """Return how many parts of a file's path it takes to match an entry that takes the file in."""
    return min(depth for depth in range(len(parts) + 1) if takes_in(entry, "/".join(parts[:depth])))
