"""What a suggested test needs besides its own values, so that it passes the rules."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .._model.declarations import Kind, Pair
from .._taxonomy.formulas import Facts, Formula, Term, terms_toward
from .._taxonomy.schema import Taxonomy
from .cells import Cell, Space


class Completer:
    """A row holds the values of one new test. Its file is not known, so a rule for one path does not bind it."""

    def __init__(self, taxonomy: Taxonomy) -> None:
        self._taxonomy = taxonomy
        self._space = Space(taxonomy, taxonomy.dimensions, ())
        self._known: dict[frozenset[Pair], Cell | None] = {}

    def is_allowed(self, row: Cell) -> bool:
        """Tell whether some test with these values keeps ``REQUIRES``."""
        return not self._taxonomy.requires or self._additions(row) is not None

    def keeping_requires(self, row: Cell) -> Cell:
        return (*row, *(self._additions(row) or ()))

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
        kind: Kind = "target"
        if self._taxonomy.python_can_claim(claim):
            kind = "python"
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
