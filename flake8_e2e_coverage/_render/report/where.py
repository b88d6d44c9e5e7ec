"""What ``--where`` says about each value, so that the page treats it as one of its own filters."""

from __future__ import annotations

from collections.abc import Sequence

from ..._coverage.snapshot import Snapshot
from ..._model.declarations import Pair
from ..._taxonomy.formulas import Facts, Formula, all_of, terms_toward
from ..._taxonomy.schema import Taxonomy


def asked_and_excluded(selectors: Sequence[Formula], taxonomy: Taxonomy) -> tuple[set[Pair], set[Pair]]:
    """``arch=moe`` asks for moe, and excludes the other values of arch. Having no test, those are still no gaps."""
    selector = all_of(selectors)
    asked = {(term.dimension, value) for term in terms_toward(True, selector) for value in term.values}
    excluded = set()
    for name, dimension in taxonomy.dimensions.items():
        others = taxonomy.dimensions.keys() - {name}
        for value in dimension.values or ():
            if selector.truth(Facts({name: [value]}, uncertain_dimensions=others)) is False:
                excluded.add((name, value))
    return asked, excluded - asked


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
