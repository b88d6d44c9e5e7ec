"""One snapshot from those of several machines."""

from __future__ import annotations

from collections.abc import Sequence

import attrs

from .._model.results import Case
from .._support.errors import UserError
from .._support.words import quote
from .._taxonomy.schema import Taxonomy
from .snapshot import Snapshot, in_order, union


def merge(named: Sequence[tuple[str, Snapshot]]) -> Snapshot:
    """Return the union, with the first one's labels and order."""
    (first_name, first), *others = named
    mine = _meaning(first.taxonomy)
    for name, other in others:
        theirs = _meaning(other.taxonomy)
        for key in sorted(mine | theirs):
            if mine.get(key) != theirs.get(key):
                advice = "take them at the same commit, or compare them with 'diff'"
                raise UserError(f"cannot merge {first_name} and {name}: their taxonomies differ in {key}; {advice}")
    cases = [*first.cases, *(_reordered(case, first.taxonomy) for _, other in others for case in other.cases)]
    findings = dict.fromkeys(finding for _, snapshot in named for finding in snapshot.findings)
    commit = first.commit if all(other.commit == first.commit for _, other in others) else ""
    return Snapshot(first.taxonomy, union(cases), in_order(findings), commit)


def _meaning(taxonomy: Taxonomy) -> dict[str, object]:
    """Return what decides the counts. Labels, descriptions and order do not."""
    dimensions = taxonomy.dimensions.values()
    return {
        **{f"ALLOWED_VALUES[{quote(d.name)}]": "open" if d.values is None else set(d.values) for d in dimensions},
        "MULTI_VALUE_DIMS": {d.name for d in dimensions if d.multi},
        "DIM_SOURCES": {d.name: d.source.spelling(d) for d in dimensions},
        "INVALID_COMBOS": {frozenset(rule.items()) for rule in taxonomy.invalid},
        "IMPLIES": {
            (when.dimension, value, pair)
            for when, pairs in taxonomy.implies
            for value in when.values or [""]
            for pair in pairs
        },
    }


def _reordered(case: Case, taxonomy: Taxonomy) -> Case:
    values = {name: d.ordered(case.values[name]) for name, d in taxonomy.dimensions.items() if name in case.values}
    return attrs.evolve(case, values=values)
