"""The cells that nothing covers, and which of them matter most."""

from __future__ import annotations

import collections
import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from .._model.declarations import Pair
from .._model.results import Case, Status
from .cells import Cell, Space
from .snapshot import Snapshot


class Gaps(NamedTuple):
    space: Space
    strength: int
    possible: int
    # In the taxonomy's order.
    missing: list[Cell]
    # The values that nothing covers, each with the unclassified tests whose id mentions it.
    unused: Mapping[Pair, Sequence[str]]
    # How many tests cover each value.
    usage: Mapping[Pair, int]
    # How many tests claim each value without covering it, by their status.
    idle: Mapping[tuple[Pair, Status], int]

    @property
    def covered(self) -> int:
        return self.possible - len(self.missing)

    def ranked(self) -> list[Cell]:
        """Return the missing cells whose values are all in use, the most used first.

        Those are the surprising ones: every cell of an unused value is missing for the same reason.
        """
        cells = [cell for cell in self.missing if all(pair in self.usage for pair in cell)]
        return sorted(cells, key=lambda cell: -math.prod(self.usage[pair] for pair in cell))


def gaps(snapshot: Snapshot, names: Collection[str], strength: int) -> Gaps:
    space = Space(snapshot.taxonomy, names, snapshot.cases)
    possible = space.checked_size(strength)
    covered = space.covered(snapshot.cases, strength)
    active, others = ([case for case in snapshot.cases if case.covers is wanted] for wanted in (True, False))
    usage = _usage(active, space)
    idle = {
        (pair, status): number
        for status in sorted({case.status for case in others})
        for pair, number in _usage([case for case in others if case.status == status], space).items()
    }
    unused = _mentions([pair for (pair,) in space.cells(1) if pair not in usage], snapshot.cases)
    missing = [cell for cell in space.cells(strength) if cell not in covered]
    return Gaps(space, strength, possible, missing, unused, usage, idle)


def _usage(cases: Iterable[Case], space: Space) -> collections.Counter[Pair]:
    uses = {(name, value, case.test) for case in cases for name in space.axes for value in case.values.get(name, ())}
    return collections.Counter((name, value) for name, value, _ in uses)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def _mentions(pairs: Sequence[Pair], cases: Iterable[Case]) -> dict[Pair, list[str]]:
    """Whole words must match, so that ``TP`` is not found in ``http``."""
    found: dict[Pair, list[str]] = {pair: [] for pair in pairs}
    by_first_word: dict[str, list[tuple[Pair, str]]] = {}
    for pair in pairs:
        if words := _words(pair[1]):
            by_first_word.setdefault(words[0], []).append((pair, f" {' '.join(words)} "))
    for test in dict.fromkeys(case.test for case in cases if not case.classified) if pairs else ():
        bare = test.replace(".py::", "::")
        # As it is written, and again with CamelCase taken apart.
        words = [*_words(bare), "", *_words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", bare))]
        sentence = f" {' '.join(words)} "
        for word in by_first_word.keys() & words:
            for pair, phrase in by_first_word[word]:
                if phrase in sentence:
                    found[pair].append(test)
    return found
