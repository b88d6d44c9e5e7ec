"""Few new tests that close all gaps: a greedy cover, restarted from a few seeds."""

from __future__ import annotations

import collections
import heapq
import itertools
import random
from collections.abc import Sequence

from .._errors import UserError
from .._model import Pair
from .cells import Cell, Space

MAX_MISSING = 100_000
_RESTARTS = 8


def lower_bound(missing: Sequence[Cell]) -> int:
    """A test with one value in each dimension closes at most one cell of any choice of dimensions."""
    return max(collections.Counter(map(_names, missing)).values(), default=0)


def suggest(space: Space, missing: Sequence[Cell]) -> list[Cell]:
    """Return valid claims that cover all missing cells, each closing at least as many as the next."""
    if len(missing) > MAX_MISSING:
        raise UserError(f"{len(missing):,} gaps are more than the limit of {MAX_MISSING:,} for --suggest; use --dims")
    best: list[Cell] = []
    for seed in range(_RESTARTS if len(missing) < 5000 else 1) if missing else ():
        rows = _best_first(_Cover(space, missing, random.Random(seed)).rows(), missing)
        best = min(best, rows, key=len) if best else rows
        if len(best) == lower_bound(missing):
            break
    return best


def _names(cell: Cell) -> tuple[str, ...]:
    return tuple(name for name, _ in cell)


class _Cover:
    def __init__(self, space: Space, missing: Sequence[Cell], rng: random.Random) -> None:
        self.space = space
        self.rng = rng
        self.strength = len(missing[0])
        self.order = {name: index for index, name in enumerate(space.axes)}
        self.groups: dict[tuple[str, ...], dict[Cell, None]] = {}
        # For a cell with one value left out, the values that make a missing cell of it.
        self.completions: dict[Cell, dict[Pair, None]] = {}
        self.wanted: collections.Counter[Pair] = collections.Counter()
        for cell in rng.sample(missing, len(missing)):
            self.groups.setdefault(_names(cell), {})[cell] = None
            self.wanted.update(cell)
            for index, pair in enumerate(cell):
                self.completions.setdefault(cell[:index] + cell[index + 1 :], {})[pair] = None

    def rows(self) -> list[Cell]:
        rows = []
        # The largest group sets the lower bound, so every row takes a cell from it.
        while group := max(self.groups.values(), key=len):
            row = self.complete(next(reversed(group)))
            for cell in itertools.combinations(row, self.strength):
                self.close(cell)
            rows.append(row)
        return rows

    def complete(self, row: Cell) -> Cell:
        """Add the value that closes most, until none closes any."""
        while len(row) < len(self.order):
            gains: collections.Counter[Pair] = collections.Counter()
            for part in itertools.combinations(row, self.strength - 1):
                gains.update(iter(self.completions.get(part, ())))
            taken = _names(row)
            options = sorted((p for p in gains if p[0] not in taken), key=lambda p: (-gains[p], -self.wanted[p]))
            choice = next((pair for pair in options if self.space.is_valid({*row, pair})), None)
            if choice is None:
                break
            row = tuple(sorted((*row, choice), key=lambda pair: self.order[pair[0]]))
        return row

    def close(self, cell: Cell) -> None:
        group = self.groups.get(_names(cell), {})
        if cell in group:
            del group[cell]
            self.wanted.subtract(cell)
            for index, pair in enumerate(cell):
                del self.completions[cell[:index] + cell[index + 1 :]][pair]


def _best_first(rows: Sequence[Cell], missing: Sequence[Cell]) -> list[Cell]:
    """Order rows by what each adds to those before it, and drop any that add nothing."""
    left = set(missing)
    heap = [(-len(missing), index, row) for index, row in enumerate(rows)]
    ordered = []
    while heap:
        promised, index, row = heapq.heappop(heap)
        closes = left.intersection(itertools.combinations(row, len(missing[0])))
        if len(closes) == -promised:
            ordered.append(row)
            left -= closes
        elif closes:
            heapq.heappush(heap, (-len(closes), index, row))
    return ordered
