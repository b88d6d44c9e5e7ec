"""Few new tests that close all gaps: a greedy cover, restarted from a few seeds."""

from __future__ import annotations

import collections
import heapq
import itertools
import random
from collections.abc import Iterator, Sequence

from .._model.declarations import Kind, Pair
from .._support.errors import UserError
from .._taxonomy.schema import Selector, Taxonomy
from .cells import Cell, Space

MAX_MISSING = 100_000
_RESTARTS = 8
# Bounds on the searches that only polish a result, which would otherwise take quadratic time.
_MOST_TO_POLISH = 5000
_MOST_TRIED = 12


def lower_bound(missing: Sequence[Cell]) -> int:
    """A test with one value in each dimension closes at most one cell of any choice of dimensions."""
    return max(collections.Counter(map(_names, missing)).values(), default=0)


def suggest(space: Space, missing: Sequence[Cell]) -> list[Cell]:
    """Return valid claims that cover all missing cells, each closing at least as many as the next."""
    if len(missing) > MAX_MISSING:
        raise UserError(f"{len(missing):,} gaps are more than the limit of {MAX_MISSING:,} for --suggest; use --dims")
    best: list[Cell] = []
    bound = lower_bound(missing)
    polish = len(missing) < _MOST_TO_POLISH
    for seed in range(_RESTARTS if polish else 1) if missing else ():
        rows = _best_first(_Cover(space, missing, random.Random(seed)).rows(), missing)
        if polish and len(rows) > bound:
            rows = _best_first(_squeezed(rows, missing, space), missing)
        best = min(best, rows, key=len) if best else rows
        if len(best) == bound:
            break
    return best


def completed(row: Cell, space: Space) -> Cell:
    """Add what the rules ask of a test with these values, where some value fits. ``space`` has all dimensions."""
    while addition := _next_addition(row, space):
        row = (*row, addition)
    return row


def _next_addition(row: Cell, space: Space) -> Pair | None:
    for need in unmet(row, space.taxonomy):
        for value in _values_that_meet(need, space):
            pair = need.dimension, value
            if _has_room(row, pair, space) and _fits((*row, pair), space):
                return pair
    return None


def unmet(row: Cell, taxonomy: Taxonomy) -> Iterator[Selector]:
    """Yield what a test with just these values would lack for COV008 and COV009."""
    claim = taxonomy.claim(row)
    for when, needs in taxonomy.requires:
        if when.matches(claim):
            yield from (need for need in needs if not need.matches(claim))
    kind: Kind = "target"
    if taxonomy.python_can_claim(claim):
        kind = "python"
    for name in taxonomy.lacking(claim, kind):
        yield Selector(name)


def _values_that_meet(need: Selector, space: Space) -> Sequence[str]:
    dimension = space.taxonomy.dimensions[need.dimension]
    values = dimension.source.values_to_suggest(dimension, need.values or space.axes[need.dimension])
    return [value for value in values if need.matches(space.taxonomy.claim([(need.dimension, value)]))]


def _has_room(row: Cell, pair: Pair, space: Space) -> bool:
    return pair[0] not in _names(row) or space.taxonomy.dimensions[pair[0]].multi


def _fits(row: Cell, space: Space) -> bool:
    """Tell whether values are valid together, and none of them stands where ``REQUIRES`` wants another."""
    taxonomy = space.taxonomy
    if not space.is_valid(row):
        return False
    taken = {name for name, _ in row if not taxonomy.dimensions[name].multi} if taxonomy.requires else ()
    return not taken or not any(need.dimension in taken for need in unmet(row, taxonomy))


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
        while self.groups:
            group = max(self.groups.values(), key=len)
            # Unlike reversed(), popitem does not step over all the cells that were closed before.
            first, _ = group.popitem()
            group[first] = None
            row = self.extend(first)
            for cell in itertools.combinations(row, self.strength):
                self.close(cell)
            rows.append(row)
        return rows

    def extend(self, row: Cell) -> Cell:
        """Add the value that closes most, or failing that the values of another cell, until nothing fits."""
        while len(row) < len(self.order):
            # At strength 1 all values close as much, so there is nothing to rank.
            options = itertools.chain(self.single_values(row) if self.strength > 1 else (), self.other_cells(row))
            choice = next((values for values in options if _fits((*row, *values), self.space)), None)
            if choice is None:
                break
            row = tuple(sorted((*row, *choice), key=lambda pair: self.order[pair[0]]))
        return row

    def single_values(self, row: Cell) -> Iterator[Cell]:
        gains: collections.Counter[Pair] = collections.Counter()
        for part in itertools.combinations(row, self.strength - 1):
            gains.update(iter(self.completions.get(part, ())))
        taken = dict(row)
        return zip(sorted((p for p in gains if p[0] not in taken), key=lambda p: (-gains[p], -self.wanted[p])))

    def other_cells(self, row: Cell) -> Iterator[Cell]:
        """Yield the values that the row lacks for a few missing cells that agree with it."""
        taken = dict(row)
        for names, group in self.groups.items():
            if not all(map(taken.__contains__, names)):
                for cell in itertools.islice(group, _MOST_TRIED):
                    if all(taken.get(name, value) == value for name, value in cell):
                        yield tuple(pair for pair in cell if pair[0] not in taken)

    def close(self, cell: Cell) -> None:
        group = self.groups.get(_names(cell), {})
        if cell in group:
            del group[cell]
            if not group:
                del self.groups[_names(cell)]
            self.wanted.subtract(cell)
            for index, pair in enumerate(cell):
                del self.completions[cell[:index] + cell[index + 1 :]][pair]


def _squeezed(rows: Sequence[Cell], missing: Sequence[Cell], space: Space) -> list[Cell]:
    """Empty the last rows where others can take over their cells, in place of values that close nothing alone."""
    strength, wanted = len(missing[0]), set(missing)

    def closed(row: Cell) -> Iterator[Cell]:
        return filter(wanted.__contains__, itertools.combinations(row, strength))

    left = list(rows)
    times = collections.Counter(cell for row in left for cell in closed(row))

    def hand_over(cell: Cell, source: int) -> bool:
        for index, row in enumerate(left):
            values = dict(row) | dict(cell)
            dropped = {pair for pair in row if values[pair[0]] != pair[1]}
            if index == source or (dropped and any(times[c] == 1 and not dropped.isdisjoint(c) for c in closed(row))):
                continue
            if _fits(changed := tuple((name, values[name]) for name in space.axes if name in values), space):
                times.subtract(closed(row))
                times.update(closed(changed))
                left[index] = changed
                return True
        return False

    for index in reversed(range(len(left))[-_MOST_TRIED:]):
        # Its cells are counted without it meanwhile, so that no other row gives up one that the two share.
        cells = list(closed(left[index]))
        times.subtract(cells)
        if all(times[cell] or hand_over(cell, index) for cell in cells):
            del left[index]
        else:
            times.update(cells)
    return left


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
