"""What a new marker says."""

from __future__ import annotations

from ..._model.declarations import Evidence, grouped
from ..._taxonomy.schema import Dimension, Taxonomy


def keywords_for(evidence: Evidence, taxonomy: Taxonomy) -> dict[str, str]:
    """Leave out the dimensions that the code does not settle, so that COV001 asks a person for them."""
    shown = grouped(evidence.shown)
    keywords = {}
    for name, dimension in taxonomy.keywords.items():
        values = dimension.ordered(shown.get(name, ()))
        if len(values) == 1 or (values and dimension.multi):
            keywords[name] = ",".join(values)
        elif _has_no_value(dimension, evidence):
            keywords[name] = ""
    return keywords


def _has_no_value(dimension: Dimension, evidence: Evidence) -> bool:
    """Only a value that has clues can be absent, and an open dimension has values that nobody has listed."""
    if not dimension.values:
        return False
    return all((dimension.name, value) in evidence.absent for value in dimension.values)
