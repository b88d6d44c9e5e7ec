"""What ``--where`` says about each value, so that the page treats it as one of its own filters."""

from __future__ import annotations

from collections.abc import Sequence

from ..._model.declarations import Pair
from ..._taxonomy.formulas import Facts, all_of, terms_toward
from ..._taxonomy.schema import Taxonomy
from ..._taxonomy.selectors import parse_selector


def asked_and_excluded(where: Sequence[str], taxonomy: Taxonomy) -> tuple[set[Pair], set[Pair]]:
    """``arch=moe`` asks for moe, and excludes the other values of arch. Having no test, those are still no gaps."""
    selector = all_of([parse_selector(text, taxonomy.dimensions) for text in where])
    asked = {(term.dimension, value) for term in terms_toward(True, selector) for value in term.values}
    excluded = set()
    for name, dimension in taxonomy.dimensions.items():
        others = taxonomy.dimensions.keys() - {name}
        for value in dimension.values or ():
            if selector.truth(Facts({name: [value]}, uncertain_dimensions=others)) is False:
                excluded.add((name, value))
    return asked, excluded - asked
