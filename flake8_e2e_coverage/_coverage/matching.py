"""Knowing findings again after their code has moved."""

from __future__ import annotations

import bisect
import collections
from collections.abc import Callable, Sequence
from typing import NamedTuple

from .._model.results import Finding
from .._taxonomy.schema import Taxonomy
from .snapshot import Snapshot

# Their dimension is a list of all that is lacking.
_LACKING = ("COV001", "COV009")


class _Known(NamedTuple):
    finding: Finding
    # The code, the dimensions and the value, as today's taxonomy spells it.
    about: tuple[str, frozenset[str], str]
    test: str


def name_of(test: str) -> str:
    """Return what stays of an id when its file or package moves."""
    return test.partition(":" if test.startswith("//") else "::")[2] or test


def unmatched(base: Snapshot, head: Snapshot) -> tuple[list[Finding], list[Finding]]:
    """Pair findings off, the likeliest pairs first. Return what is left on each side: the new and the fixed."""
    old, new = _known(base, head.taxonomy), _known(head, head.taxonomy)
    keys: list[Callable[[_Known], object]] = [
        lambda each: (each.about, each.test, each.finding.path),
        lambda each: (each.about, each.test),
        # A test that lacks fewer dimensions than it did has no new fault.
        lambda each: each.finding.code in _LACKING and (each.finding.code, each.test, each.finding.path),
        lambda each: (each.about, each.finding.path),
        lambda each: each.about,
    ]
    for key in keys:
        old, new = _pair_off(old, new, key)
    return [each.finding for each in new], [each.finding for each in old]


def _pair_off(
    old: Sequence[_Known], new: Sequence[_Known], key: Callable[[_Known], object]
) -> tuple[list[_Known], list[_Known]]:
    waiting: dict[object, collections.deque[int]] = collections.defaultdict(collections.deque)
    for index, each in enumerate(old):
        if shared := key(each):
            waiting[shared].append(index)
    paired, left = set(), []
    for each in new:
        queue = waiting.get(key(each))
        if queue and each.about[1] <= old[queue[0]].about[1]:
            paired.add(queue.popleft())
        else:
            left.append(each)
    return [each for index, each in enumerate(old) if index not in paired], left


def _known(snapshot: Snapshot, taxonomy: Taxonomy) -> list[_Known]:
    positions = sorted((case.position.path, case.position.line, case.test) for case in snapshot.cases)

    def nearest(finding: Finding) -> str:
        """A marker stands above its test, and a tag below the start of its target."""
        if finding.path.endswith(".py"):
            index = bisect.bisect_left(positions, (finding.path, finding.line))
        else:
            index = bisect.bisect_left(positions, (finding.path, finding.line + 1)) - 1
        return positions[index][2] if 0 <= index < len(positions) and positions[index][0] == finding.path else ""

    known = []
    for finding in snapshot.findings:
        dimension = taxonomy.dimensions.get(finding.dimension)
        renamed = dimension.renamed if dimension else {}
        value = ",".join(sorted(renamed.get(part) or part for part in finding.value.split(",")))
        # COV009 lists the marker among what is lacking, and that too can be renamed.
        names = (taxonomy.marker if n == snapshot.taxonomy.marker else n for n in finding.dimension.split(","))
        about = finding.code, frozenset(names), value
        known.append(_Known(finding, about, name_of(finding.test or nearest(finding))))
    return known
