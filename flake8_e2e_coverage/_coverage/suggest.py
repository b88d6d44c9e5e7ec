"""Few new tests that close all gaps: a greedy cover, restarted from a few seeds."""

from __future__ import annotations

import collections
import functools
import heapq
import itertools
import random
from collections.abc import Callable, Iterator, Sequence

from .._model.declarations import Kind, Pair, grouped, pairs_of
from .._support.errors import UserError
from .._taxonomy.formulas import Facts, Formula, Term, terms_toward
from .._taxonomy.schema import JOB, Taxonomy
from .cells import Cell, Space

# The cover holds several indexes of the missing cells in memory, so more than this is refused with advice.
MAX_MISSING = 100_000
# The limits below can only make the list of suggestions longer. It always closes every gap that it may.
_RESTARTS = 8
# Restarting and shortening take quadratic time, so they are left out from this many missing cells on.
_MAX_CELLS_TO_POLISH = 5000
# How many cells of a group are tried for a row, and how many of the last rows are tried for removal.
_MAX_TRIES = 12
# Tells whether one test can have all these values.
_Fits = Callable[[Cell], bool]


def lower_bound(missing: Sequence[Cell]) -> int:
    """A test with one value in each dimension closes at most one cell of any choice of dimensions."""
    groups = collections.Counter(map(_names, missing))
    # One test can have all the pairs within a dimension.
    return max((number if len(set(names)) == len(names) else 1 for names, number in groups.items()), default=0)


def closable(space: Space, missing: Sequence[Cell]) -> list[Cell]:
    """Return the missing cells that a test can cover without breaking ``REQUIRES``."""
    completer = Completer(space.taxonomy)
    return [cell for cell in missing if completer.is_allowed(cell)]


def suggest(space: Space, missing: Sequence[Cell]) -> list[Cell]:
    """Return valid claims that cover all closable cells, each closing at least as many as the next."""
    if len(missing) > MAX_MISSING:
        raise UserError(f"{len(missing):,} gaps are more than the limit of {MAX_MISSING:,} for --suggest; use --dims")
    completer = Completer(space.taxonomy)

    def fits(row: Cell) -> bool:
        return space.is_valid(row) and completer.is_allowed(row)

    cells = [cell for cell in missing if completer.is_allowed(cell)]
    if space.paired and cells and len(cells[0]) == 2:
        # A row has one value in each of its columns. To let it have many of this dimension, each gets its own column.
        (name,) = space.axes
        swapped = _shortest_cover(space.axes[name], [_swap(cell) for cell in cells], lambda row: fits(_swap(row)))
        rows = [_swap(row) for row in swapped]
    else:
        rows = _shortest_cover(list(space.axes), cells, fits)
    return [tuple(pairs_of(space.taxonomy.in_order(grouped(completer.keeping_requires(row))))) for row in rows]


def _swap(cell: Cell) -> Cell:
    return tuple((value, name) for name, value in cell)


def _shortest_cover(columns: Sequence[str], missing: Sequence[Cell], fits: _Fits) -> list[Cell]:
    if not missing:
        return []
    if len(missing) >= _MAX_CELLS_TO_POLISH:
        return _greedy_cover(columns, missing, fits, seed=0)
    bound = lower_bound(missing)
    attempts = []
    for seed in range(_RESTARTS):
        rows = _greedy_cover(columns, missing, fits, seed)
        if len(rows) > bound:
            rows = _best_first(_Shortener(columns, missing, fits, rows).shorten(), missing)
        attempts.append(rows)
        if min(map(len, attempts)) == bound:
            break
    return min(attempts, key=len)


def _greedy_cover(columns: Sequence[str], missing: Sequence[Cell], fits: _Fits, seed: int) -> list[Cell]:
    return _best_first(_Cover(columns, missing, fits, random.Random(seed)).rows(), missing)


def _names(cell: Cell) -> tuple[str, ...]:
    return tuple(name for name, _ in cell)


class _Cover:
    """Builds rows, each the values of one new test, until no cell is missing."""

    def __init__(self, columns: Sequence[str], missing: Sequence[Cell], fits: _Fits, rng: random.Random) -> None:
        self.fits = fits
        self.rng = rng
        self.strength = len(missing[0])
        self.order = {name: index for index, name in enumerate(columns)}
        # The cells still missing, by their dimensions. Dicts serve as ordered sets, so that a seed fixes the result.
        self.groups: dict[tuple[str, ...], dict[Cell, None]] = {}
        # For a cell with one value left out, the values that make a missing cell of it.
        self.completions: dict[Cell, dict[Pair, None]] = {}
        # How many missing cells each value is in.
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
            addition = self.best_addition(row)
            if addition is None:
                break
            row = tuple(sorted((*row, *addition), key=lambda pair: self.order[pair[0]]))
        return row

    def best_addition(self, row: Cell) -> Cell | None:
        # At strength 1 each value closes one cell, so there is nothing to rank.
        if self.strength > 1:
            for pair in self.ranked_values(row):
                if self.fits((*row, pair)):
                    return (pair,)
        for pairs in self.rests_of_missing_cells(row):
            if self.fits((*row, *pairs)):
                return pairs
        return None

    def ranked_values(self, row: Cell) -> list[Pair]:
        """Return the values that would close a cell if added to the row, those that close most first."""
        gains: collections.Counter[Pair] = collections.Counter()
        for part in itertools.combinations(row, self.strength - 1):
            gains.update(self.completions.get(part, {}).keys())
        taken = dict(row)
        free = [(name, value) for name, value in gains if name not in taken]
        return sorted(free, key=lambda pair: (-gains[pair], -self.wanted[pair]))

    def rests_of_missing_cells(self, row: Cell) -> Iterator[Cell]:
        """Yield the values that the row lacks for a few missing cells that agree with it."""
        taken = dict(row)
        for names, group in self.groups.items():
            if all(name in taken for name in names):
                continue
            for cell in itertools.islice(group, _MAX_TRIES):
                if all(taken.get(name, value) == value for name, value in cell):
                    yield tuple((name, value) for name, value in cell if name not in taken)

    def close(self, cell: Cell) -> None:
        group = self.groups.get(_names(cell), {})
        if cell not in group:
            return
        del group[cell]
        if not group:
            del self.groups[_names(cell)]
        self.wanted.subtract(cell)
        for index, pair in enumerate(cell):
            del self.completions[cell[:index] + cell[index + 1 :]][pair]


class _Shortener:
    """Removes a last row if its cells can move into other rows, replacing values that those rows do not need."""

    def __init__(self, columns: Sequence[str], missing: Sequence[Cell], fits: _Fits, rows: Sequence[Cell]) -> None:
        self.columns = columns
        self.fits = fits
        self.strength = len(missing[0])
        self.missing = set(missing)
        self.rows = list(rows)
        self.times_closed: collections.Counter[Cell] = collections.Counter()
        for row in rows:
            self.times_closed.update(self.closed_by(row))

    def closed_by(self, row: Cell) -> list[Cell]:
        return [cell for cell in itertools.combinations(row, self.strength) if cell in self.missing]

    def shorten(self) -> list[Cell]:
        for index in reversed(range(len(self.rows))[-_MAX_TRIES:]):
            # Take this row out of the counts first, so that no other row gives up a cell that the two share.
            cells = self.closed_by(self.rows[index])
            self.times_closed.subtract(cells)
            if all(self.times_closed[cell] or self.move_to_other_row(cell, index) for cell in cells):
                del self.rows[index]
            else:
                self.times_closed.update(cells)
        return self.rows

    def move_to_other_row(self, cell: Cell, from_index: int) -> bool:
        for index, row in enumerate(self.rows):
            values = dict(row) | dict(cell)
            replaced = {(name, value) for name, value in row if values[name] != value}
            if index == from_index or (replaced and self.needs_any(row, replaced)):
                continue
            changed = tuple((name, values[name]) for name in self.columns if name in values)
            if self.fits(changed):
                self.times_closed.subtract(self.closed_by(row))
                self.times_closed.update(self.closed_by(changed))
                self.rows[index] = changed
                return True
        return False

    def needs_any(self, row: Cell, pairs: set[Pair]) -> bool:
        """Tell whether one of these values is in a cell that only this row closes."""
        cells = itertools.combinations(row, self.strength)
        return any(not pairs.isdisjoint(cell) and self.times_closed[cell] == 1 for cell in cells)


def _best_first(rows: Sequence[Cell], missing: Sequence[Cell]) -> list[Cell]:
    """Order rows by what each adds to those before it, and drop any that add nothing."""
    left = set(missing)
    # What a row adds can only shrink, so the heap holds upper bounds, and only the top row is counted again.
    heap = [(-len(missing), index, row) for index, row in enumerate(rows)]
    ordered = []
    while heap:
        negated_bound, index, row = heapq.heappop(heap)
        closes = left.intersection(itertools.combinations(row, len(missing[0])))
        if len(closes) == -negated_bound:
            ordered.append(row)
            left -= closes
        elif closes:
            heapq.heappush(heap, (-len(closes), index, row))
    return ordered


class Completer:
    """Adds the values that the taxonomy asks of a new test. Its file is unknown, so rules for a path do not apply."""

    def __init__(self, taxonomy: Taxonomy) -> None:
        self._taxonomy = taxonomy
        self._space = Space(taxonomy, taxonomy.dimensions, ())
        self._known: dict[frozenset[Pair], Cell | None] = {}

    def is_allowed(self, row: Cell) -> bool:
        """Tell whether some test with these values keeps ``REQUIRES``."""
        return not self._taxonomy.requires or self._additions(row) is not None

    def keeping_requires(self, row: Cell) -> Cell:
        return (*row, *(self._additions(row) or ()))

    def through_jobs(self, row: Cell) -> Cell:
        """Put a job in the place of each value that one implies. Such a value is not for a test to write."""
        return tuple(dict.fromkeys(self._first_job_implying.get(pair, pair) for pair in row))

    @functools.cached_property
    def _first_job_implying(self) -> dict[Pair, Pair]:
        jobs = [(JOB, name) for name in self._space.axes[JOB]] if self._taxonomy.implied_by_jobs else []
        return {pair: job for job in reversed(jobs) for pair in pairs_of(self._taxonomy.claim([job]))}

    def classified(self, row: Cell) -> Cell:
        """Add a value in each required dimension too, where one fits."""
        for term in self._lacking(row):
            if term.matches(self._taxonomy.claim(row)):
                continue
            for pair in self._pairs_for(term, row):
                if self.is_allowed((*row, pair)):
                    row = self.keeping_requires((*row, pair))
                    break
        return row

    def unmet(self, row: Cell) -> list[Formula]:
        """Return what a test with just these values would lack for COV008 and COV009."""
        return [*(need for _, need in self._broken_rules(row)), *self._lacking(row)]

    def _additions(self, row: Cell) -> Cell | None:
        key = frozenset(row)
        if key not in self._known:
            self._known[key] = self._search(row)
        return self._known[key]

    def _search(self, row: Cell) -> Cell | None:
        """Mend the first broken rule in each possible way, until one leads to a row that breaks none."""
        for when, need in self._broken_rules(row):
            if self._is_left_to_the_author(need, row):
                continue
            for term in *terms_toward(True, need), *terms_toward(False, when):
                for pair in self._pairs_for(term, row):
                    rest = self._additions((*row, pair))
                    if rest is not None:
                        return (pair, *rest)
            return None
        return ()

    def _broken_rules(self, row: Cell) -> Iterator[tuple[Formula, Formula]]:
        facts = Facts(self._taxonomy.claim(row))
        for when, needs in self._taxonomy.requires:
            if when.truth(facts):
                yield from ((when, need) for need in needs if need.truth(facts) is False)

    def _is_left_to_the_author(self, need: Formula, row: Cell) -> bool:
        """Tell whether it would be met by a value that we cannot name, such as any of an open dimension."""
        terms = [term for term in terms_toward(True, need) if self._has_room(term.dimension, row)]
        unnamed = {term.dimension for term in terms if not self._values_for(term)}
        return need.truth(Facts(self._taxonomy.claim(row), uncertain_dimensions=unnamed)) is None

    def _lacking(self, row: Cell) -> list[Term]:
        claim = self._taxonomy.claim(row)
        kind: Kind = "python" if self._taxonomy.python_can_claim(claim) else "target"
        return [Term(name) for name in self._taxonomy.lacking(claim, kind)]

    def _pairs_for(self, term: Term, row: Cell) -> list[Pair]:
        """Return the values that the row has room for, each of which would make a term hold."""
        if term.matches(self._taxonomy.claim(row)) or not self._has_room(term.dimension, row):
            return []
        pairs = [(term.dimension, value) for value in self._values_for(term)]
        return [pair for pair in pairs if self._space.is_valid((*row, pair))]

    def _has_room(self, name: str, row: Cell) -> bool:
        return name not in dict(row) or self._taxonomy.dimensions[name].multi

    def _values_for(self, term: Term) -> Sequence[str]:
        dimension = self._taxonomy.dimensions[term.dimension]
        values = dimension.source.values_to_suggest(dimension, term.values or self._space.axes[term.dimension])
        return [value for value in values if term.matches(self._taxonomy.claim([(term.dimension, value)]))]
