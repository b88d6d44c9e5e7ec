"""Telling the new findings of a snapshot from those that its base already had."""

from __future__ import annotations

import bisect
import collections
from collections.abc import Callable, Sequence
from typing import NamedTuple

from .._model.findings import Finding
from .._taxonomy.schema import Taxonomy
from .snapshot import Snapshot

# The dimension of these findings is a list of all that is lacking.
_LACKING_CODES = ("COV001", "COV009")


class _Subject(NamedTuple):
    """What a finding is about, as today's taxonomy spells it."""

    code: str
    dimensions: frozenset[str]
    value: str


class _Known(NamedTuple):
    """A finding, with what it is known again by."""

    finding: Finding
    subject: _Subject
    test: str


def name_of(test: str) -> str:
    """Return what stays of an id when its file or package moves."""
    separator = ":" if test.startswith("//") else "::"  # only a Bazel target starts with //
    return test.partition(separator)[2] or test


def unmatched(base: Snapshot, head: Snapshot) -> tuple[list[Finding], list[Finding]]:
    """Pair findings off, the likeliest pairs first. Return what is left on each side: the new and the fixed."""
    old, new = _known(base, head.taxonomy), _known(head, head.taxonomy)
    keys: list[Callable[[_Known], object]] = [
        lambda entry: (entry.subject, entry.test, entry.finding.path),
        lambda entry: (entry.subject, entry.test),
        _key_ignoring_what_lacks,
        lambda entry: (entry.subject, entry.finding.path),
        lambda entry: entry.subject,
    ]
    for key in keys:
        old, new = _pair_off(old, new, key)
    return [entry.finding for entry in new], [entry.finding for entry in old]


def _key_ignoring_what_lacks(entry: _Known) -> object:
    """Match COV001 and COV009 by test alone, so that lacking fewer dimensions is not a new finding."""
    if entry.finding.code not in _LACKING_CODES:
        return None
    return entry.finding.code, entry.test, entry.finding.path


def _pair_off(
    old: Sequence[_Known], new: Sequence[_Known], key_of: Callable[[_Known], object]
) -> tuple[list[_Known], list[_Known]]:
    """Return the old and the new entries that find no partner with the same key."""
    waiting: dict[object, collections.deque[int]] = collections.defaultdict(collections.deque)
    for index, entry in enumerate(old):
        if (key := key_of(entry)) is not None:
            waiting[key].append(index)
    paired = set()
    new_left = []
    for entry in new:
        queue = waiting.get(key_of(entry))
        if queue and entry.subject.dimensions <= old[queue[0]].subject.dimensions:
            paired.add(queue.popleft())
        else:
            new_left.append(entry)
    old_left = [entry for index, entry in enumerate(old) if index not in paired]
    return old_left, new_left


def _known(snapshot: Snapshot, today: Taxonomy) -> list[_Known]:
    tests = sorted((case.position.path, case.position.line, case.test) for case in snapshot.cases)
    entries = []
    for finding in snapshot.findings:
        test = finding.test or _nearest_test(finding, tests)
        entries.append(_Known(finding, _subject(finding, snapshot.taxonomy, today), name_of(test)))
    return entries


def _subject(finding: Finding, then: Taxonomy, today: Taxonomy) -> _Subject:
    values = finding.value.split(",")
    if dimension := today.dimensions.get(finding.dimension):
        values = [dimension.renamed.get(value) or value for value in values]
    names = set(finding.dimension.split(","))
    # COV009 lists the marker among what is lacking, and that too can be renamed.
    if then.marker in names:
        names.remove(then.marker)
        names.add(today.marker)
        # A test with no marker lacks each keyword too, so being asked for one by name is nothing new.
        names.update(today.keywords)
    return _Subject(finding.code, frozenset(names), ",".join(sorted(values)))


def _nearest_test(finding: Finding, tests: Sequence[tuple[str, int, str]]) -> str:
    """``tests`` are sorted by path and line. A marker is above its test, and a tag is inside its target."""
    if finding.path.endswith(".py"):
        index = bisect.bisect_left(tests, (finding.path, finding.line))
    else:
        index = bisect.bisect_left(tests, (finding.path, finding.line + 1)) - 1
    if 0 <= index < len(tests):
        path, _, test = tests[index]
        if path == finding.path:
            return test
    return ""
