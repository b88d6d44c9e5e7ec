"""What ``--where`` says about each value, so that the page treats it as one of its own filters."""

from __future__ import annotations

from collections.abc import Sequence

from ..._coverage.cells import MAX_CELLS, Cell, Space, closed_dimensions
from ..._coverage.gaps import gaps
from ..._coverage.snapshot import Snapshot
from ..._model.declarations import Pair
from ..._taxonomy.formulas import Formula, all_of, terms_toward
from ..._taxonomy.schema import Taxonomy


def asked_values(selectors: Sequence[Formula]) -> set[Pair]:
    """Return the values that help a test to be selected."""
    return {(term.dimension, value) for term in terms_toward(True, all_of(selectors)) for value in term.values}


def ruled_out_cells(selectors: Sequence[Formula], taxonomy: Taxonomy) -> list[Cell]:
    """Return the values that are no gaps under the selectors, and then such pairs of the other values."""
    if not selectors:
        return []
    values = _ruled_out(selectors, taxonomy, 1)
    excluded = {pair for (pair,) in values}
    return values + [cell for cell in _ruled_out(selectors, taxonomy, 2) if excluded.isdisjoint(cell)]


def _ruled_out(selectors: Sequence[Formula], taxonomy: Taxonomy, strength: int) -> list[Cell]:
    names = closed_dimensions(taxonomy)
    space = Space(taxonomy, names, ())
    if space.size(strength) > MAX_CELLS:
        return []
    # With no tests, every cell that is not ruled out is missing.
    possible = set(gaps(Snapshot(taxonomy, []), names, strength, selectors).missing)
    return [cell for cell in space.cells(strength) if cell not in possible]


def undecided_tests(selectors: Sequence[Formula], snapshot: Snapshot) -> int:
    """Count the unclassified tests that were left out, but may match once they are labelled."""
    taxonomy = snapshot.taxonomy
    tests = set()
    for case in snapshot.deselected:
        if case.is_test and not case.classified:
            unlabelled = taxonomy.dimensions.keys() - case.values.keys()
            facts = taxonomy.facts_of(case)._replace(uncertain_dimensions=unlabelled)
            if all_of(selectors).truth(facts) is not False:
                tests.add(case.test)
    return len(tests)
