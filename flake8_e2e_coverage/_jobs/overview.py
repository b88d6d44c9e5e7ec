"""What the ``jobs`` command shows: the tests that each job selects, and those that none does."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from .._model.cases import Case, Part, named_parts
from .._model.declarations import UNKNOWN
from .._model.findings import Finding
from .._support.paths import relative_as_spelt, upward
from .._taxonomy.schema import JOB
from .catalogue import Jobs
from .selection import Selection


class Unrun(NamedTuple):
    id: str
    # The nearest command: its job, its place, and why it leaves the test out. None if there is no command at all.
    nearest: tuple[str, str, str] | None


class Overview(NamedTuple):
    """A test is named without a suffix where that goes for all its active parameters."""

    commands: Mapping[str, Sequence[Selection]]
    # The ids that each job selects, how many tests those are, and how many more it may select.
    selected: Mapping[str, Sequence[str]]
    sure: Mapping[str, int]
    possible: Mapping[str, int]
    unrun: Sequence[Unrun]
    # Each with the cause.
    unsure: Mapping[str, str]
    # The tests that only muted commands, or only manual ones, select. Each has the command's place and the cause.
    muted: Mapping[str, str]
    manual: Mapping[str, str]
    findings: Sequence[Finding]
    tests: int
    # The test files and the CI files that cannot be parsed.
    unparsable: Sequence[Finding]
    failures: Sequence[str]
    # If the taxonomy has no CI_FILES, the patterns by which the files were found.
    undeclared_patterns: Sequence[str]
    # The jobs that may select a test which no job guards.
    leave_unsure: Collection[str] = ()
    # The files that are named like tests and have some, but that pytest's settings or a conftest keep out.
    passed_over: Sequence[str] = ()


def overview_of(by_test: Mapping[str, Sequence[Case]], jobs: Jobs, root: str, unread: Sequence[str]) -> Overview:
    selected: dict[str, list[str]] = {name: [] for name in jobs.selections}
    sure, possible = dict.fromkeys(jobs.selections, 0), dict.fromkeys(jobs.selections, 0)
    neighbours = _Neighbours(jobs, root)
    unrun: list[Unrun] = []
    unsure: dict[str, str] = {}
    leave_unsure: set[str] = set()
    weak: dict[str, dict[str, str]] = {"muted": {}, "manual": {}}
    for test, cases in by_test.items():
        parts = [part for case in cases for part in case.jobs.parts]
        for name in {name for case in cases for name in case.values.get(JOB, ())}:
            selected[name] += _ids(test, parts, lambda part: name in part.jobs) if parts else [test]
            sure[name] += 1
        for name in {name for part in parts for name in part.possible_jobs}:
            possible[name] += 1
        leave_unsure.update(name for part in parts if part.is_unsure for name in part.possible_jobs)
        reason = next((case.doubts.reason for case in cases if any(part.is_unsure for part in case.jobs.parts)), "")
        unsure |= dict.fromkeys(_ids(test, parts, lambda part: part.is_unsure), reason)
        for kind, found in weak.items():
            for suffix, part in named_parts(parts, parts, functools.partial(Part.is_only, kind=kind)).items():
                (unsure if unread else found)[test + suffix] = unread[0] if unread else ": ".join(part.weakness[1:])
        left_out = list(_ids(test, parts, lambda part: part.is_unrun))
        if unread:  # such a file may run anything
            unsure |= dict.fromkeys(left_out, unread[0])
            continue
        near = {test + suffix: part.near for part in parts if part.is_unrun for suffix in ("", *part.suffixes)}
        unrun += [Unrun(each, near[each][0] if near[each] else neighbours.nearest(test)) for each in left_out]
    return Overview(
        jobs.selections,
        selected,
        sure,
        possible,
        unrun,
        unsure,
        weak["muted"],
        weak["manual"],
        (),
        len(by_test),
        (),
        jobs.failures,
        jobs.undeclared_patterns,
        leave_unsure,
    )


def _ids(test: str, parts: Sequence[Part], is_wanted: Callable[[Part], bool]) -> list[str]:
    return [test + suffix for suffix in named_parts(parts, parts, is_wanted)]


class _Neighbours:
    """Finds the command that comes nearest to a file that no command's paths hold."""

    def __init__(self, jobs: Jobs, root: str) -> None:
        self._root = root
        # For each folder, the first command that is sent to something in it.
        self._inside: dict[str, tuple[str, str, str]] = {}
        for name, selection in jobs.each():
            paths = [start.path for start in selection.starts if UNKNOWN not in start.path]
            for path in paths:
                more = f" and {len(paths) - 1} more" if len(paths) > 1 else ""
                why = f"selects only {relative_as_spelt(path, root)}{more}"
                for folder in upward(os.path.dirname(path), stop_at_git=False):
                    self._inside.setdefault(folder, (name, selection.place, why))

    def nearest(self, test: str) -> tuple[str, str, str] | None:
        file = os.path.normpath(os.path.join(self._root, test.partition("::")[0]))
        return next((self._inside[each] for each in upward(file, stop_at_git=False) if each in self._inside), None)
