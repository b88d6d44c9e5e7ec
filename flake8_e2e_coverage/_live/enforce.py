"""Running the rules on live marks, and reporting each fault where flake8 would."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence

import attrs
import pytest

from .. import _rules
from .._config.settings import Settings
from .._config.silence import Comments, Silencer
from .._model.declarations import Reading, Test
from .._model.results import Finding
from .._render.document import plain
from .._render.findings import finding_line
from .._support.paths import display_path, is_inside, upward
from .._support.words import count
from .suite import Suite

_DEF = re.compile(r"\s*(async\s+)?def\s")


class Enforcer:
    def __init__(self, suite: Suite, settings: Settings) -> None:
        self._suite = suite
        self._silencer = Silencer(settings)
        self._files: dict[str, tuple[Comments, list[str]]] = {}
        self._static: dict[str, list[Finding]] = {}

    def findings(self, items: Iterable[pytest.Item]) -> list[Finding]:
        found = []
        for item in items:
            reading, static = self._suite.see(item)
            for finding in _rules.check(reading, self._suite.taxonomy):
                found += [each for each in self._placed(finding, static) if not self._is_silenced(each, item)]
        return _rules.distinct(found)

    def lines(self, findings: Iterable[Finding]) -> list[str]:
        return plain(finding_line(attrs.evolve(f, path=display_path(f.path))) for f in findings).splitlines()

    def _placed(self, finding: Finding, static: Test | None) -> Iterator[Finding]:
        """Yield the static reader's own finding of the same fault, or else the finding at the best place known."""
        if static is None or finding.test:
            yield finding
            return
        if static.id not in self._static:
            rows = (row for table in static.tables for row in table)
            marks = tuple(mark for level in (*static.levels, *rows) for mark in level)
            self._static[static.id] = _rules.check(Reading(marks), self._suite.taxonomy)
        known = self._static[static.id]
        twins = [f for f in known if (f.code, f.dimension, f.value) == (finding.code, finding.dimension, finding.value)]
        if not twins and (finding.code == "COV001" or finding.value == "positional"):
            # Live, a marker that was never called looks like one that was called with nothing.
            twins = [f for f in known if f.value == "uncalled"]
        computed = [f for f in known if f.code == "COV007" and f.dimension in (finding.dimension, "")]
        if twins or not computed:
            yield from twins or [finding]
        else:
            yield attrs.evolve(finding, path=computed[0].path, line=computed[0].line, column=computed[0].column)

    def _is_silenced(self, finding: Finding, item: pytest.Item) -> bool:
        root = self._suite.taxonomy.root
        enclosing = (each for each in upward(finding.path, stop_at_git=False) if is_inside(each, root) and each != root)
        if not self._silencer.reports(finding.code, finding.path) or any(map(self._silencer.excludes, enclosing)):
            return True
        if self._file(finding.path)[0].silence(finding.code, finding.line):
            return True
        path, first, _ = item.reportinfo()
        comments, lines = self._file(os.fspath(path))
        for index in range(max(first or 0, 0), len(lines)):
            if comments.silence(finding.code, index + 1):
                return True
            if _DEF.match(lines[index]):
                break
        return False

    def _file(self, path: str) -> tuple[Comments, list[str]]:
        if path not in self._files:
            text = self._suite.disk.text(path) or ""
            self._files[path] = self._silencer.comments(text), text.split("\n")
        return self._files[path]


def fail_collection(config: pytest.Config, items: list[pytest.Item], problems: Sequence[str]) -> None:
    """A failed collection report is the one way to stop that also works from an xdist worker."""
    text = "\n".join([f"{count(len(problems), 'problem')} with labels, so no test is run:", *problems])
    config.hook.pytest_collectreport(report=pytest.CollectReport("e2e-coverage", "failed", text, []))
    items.clear()
