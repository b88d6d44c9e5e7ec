"""t-way coverage, as NIST IR 7878 measures it, less ``INVALID_COMBOS``.

A cell is one value from each of t dimensions. A claim with several values in a dimension covers their cross product.
"""

from __future__ import annotations

import collections
import itertools
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from .._model.declarations import Claim, Pair
from .._model.results import Case
from .._support.errors import UserError
from .._taxonomy.schema import Taxonomy

Cell = tuple[Pair, ...]
_Rules = frozenset[frozenset[Pair]]
MAX_CELLS = 1_000_000
_MAX_KINDS = 20_000


def closed_dimensions(taxonomy: Taxonomy) -> list[str]:
    return [name for name, dimension in taxonomy.dimensions.items() if dimension.values is not None]


def within_limit(size: int) -> int:
    if size > MAX_CELLS:
        advice = "use fewer dimensions or a lower strength"
        raise UserError(f"{size:,} cells are more than the limit of {MAX_CELLS:,} that can be listed; {advice}")
    return size


def cells_of(claim: Claim, names: Iterable[str], strength: int) -> Iterator[Cell]:
    columns = [[(name, value) for value in claim[name]] for name in names if claim.get(name)]
    for chosen in itertools.combinations(columns, strength):
        yield from itertools.product(*chosen)


class Space:
    """The cells over some dimensions. An open dimension has the values that the given cases claim."""

    def __init__(self, taxonomy: Taxonomy, names: Collection[str], cases: Sequence[Case]) -> None:
        self.taxonomy = taxonomy
        self.axes: Mapping[str, tuple[str, ...]] = {
            name: dimension.ordered(
                (v for case in cases for v in case.values.get(name, ()))
                if dimension.values is None
                else dimension.values
            )
            for name, dimension in taxonomy.dimensions.items()
            if name in names
        }
        self._rules = [rule for rule in taxonomy.invalid if rule.keys() <= self.axes.keys()]
        self._rules_by_pair: dict[Pair, list[frozenset[Pair]]] = {}
        for rule in self._rules:
            self._rules_by_pair.setdefault(min(rule.items()), []).append(frozenset(rule.items()))

    def is_valid(self, cell: Collection[Pair]) -> bool:
        """A rule applies only where all its dimensions are in view."""
        if not self._rules:
            return True
        held = set(cell)
        return not any(any(map(held.issuperset, self._rules_by_pair.get(pair, ()))) for pair in held)

    def size(self, strength: int) -> int:
        """Count the valid cells without listing them.

        Dimensions are taken one by one. Partial cells are alike if they have as many values and are on the way to the
        same rules, so only the number of each kind is kept.
        """
        usable = frozenset(frozenset(rule.items()) for rule in self._rules if len(rule) <= strength)
        ways = collections.Counter({(0, usable): 1})
        for name, values in self.axes.items():
            following: collections.Counter[tuple[int, _Rules]] = collections.Counter()
            for (taken, rules), number in ways.items():
                for added, left, choices in _steps(rules, name, values, strength - taken):
                    following[taken + added, left] += number * choices
                if len(following) > _MAX_KINDS:
                    raise UserError(f"INVALID_COMBOS is too tangled to count at strength {strength}; use a lower one")
            ways = +following
        return sum(number for (taken, _), number in ways.items() if taken == strength)

    def checked_size(self, strength: int) -> int:
        return within_limit(self.size(strength))

    def cells(self, strength: int) -> Iterator[Cell]:
        return filter(self.is_valid, cells_of(self.axes, self.axes, strength))

    def covered(self, cases: Iterable[Case], strength: int) -> set[Cell]:
        claims = self._views(cases)
        columns = {name: [claim[index] for claim in claims] for index, name in enumerate(self.axes)}
        cells: set[Cell] = set()
        for names in itertools.combinations([name for name, column in columns.items() if any(column)], strength):
            # Most tests agree on any few dimensions, so each distinct view is expanded once.
            views = set(zip(*(columns[name] for name in names), strict=True))
            points = {point for view in views for point in itertools.product(*view)}
            cells.update(filter(self.is_valid, (tuple(zip(names, point, strict=True)) for point in points)))
        return cells

    def most_covered(self, cases: Iterable[Case], strength: int) -> int:
        """Return a number that ``covered`` cannot exceed, without listing a cell."""
        total = 0
        for sizes, number in collections.Counter(tuple(map(len, view)) for view in self._views(cases)).items():
            ways = [1] + [0] * strength  # to choose no value, one, two and so on
            for size in sizes:
                ways[1:] = [same + fewer * size for fewer, same in itertools.pairwise(ways)]
            total += number * ways[strength]
        return total

    def _views(self, cases: Iterable[Case]) -> set[tuple[tuple[str, ...], ...]]:
        return {tuple([case.values.get(name, ()) for name in self.axes]) for case in cases if case.covers}

    def in_order(self, cells: Iterable[Cell]) -> list[Cell]:
        ranks = {
            (name, value): (i, j)
            for i, (name, values) in enumerate(self.axes.items())
            for j, value in enumerate(values)
        }
        return sorted(cells, key=lambda cell: (len(cell), [ranks[pair] for pair in cell]))


def _steps(rules: _Rules, name: str, values: Sequence[str], room: int) -> Iterator[tuple[int, _Rules, int]]:
    """Yield the ways in which a partial cell with room for so many values goes on in a dimension.

    Each has the number of values added, what is left of the rules that the cell could still match, and the number of
    choices that lead there.
    """
    rests: dict[str | None, set[frozenset[Pair]]] = collections.defaultdict(set)
    for rule in rules:
        value = dict(rule).get(name)
        rests[value].add(rule if value is None else rule - {(name, value)})
    untouched = rests.pop(None, set())
    yield 0, frozenset(untouched), 1
    if room:
        reachable = frozenset(rule for rule in untouched if len(rule) < room)
        named = [left for value, left in rests.items() if value in values]
        yield 1, reachable, len(values) - len(named)
        yield from ((1, reachable | left, 1) for left in named if all(left))


def test_counts(cases: Iterable[Case]) -> tuple[int, int]:
    """Return the number of test functions, and how many of them are classified in all their cases."""
    classified: dict[str, bool] = {}
    for case in cases:
        classified[case.test] = classified.get(case.test, True) and case.classified
    return len(classified), sum(classified.values())
