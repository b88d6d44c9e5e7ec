"""One snapshot from those of several machines."""

from __future__ import annotations

from collections.abc import Sequence

import attrs

from .._support.errors import UserError
from .._support.words import quote
from .._taxonomy.formulas import Term
from .._taxonomy.schema import Taxonomy
from .snapshot import Snapshot, in_order, union


def merge(named: Sequence[tuple[str, Snapshot]]) -> Snapshot:
    """Return the union, with the first one's labels and order."""
    (first_name, first), *others = named
    cases = list(first.cases)
    findings = list(first.findings)
    commit = first.commit
    for name, other in others:
        if table := _first_difference(first.taxonomy, other.taxonomy):
            advice = "take them at the same commit, or compare them with 'diff'"
            raise UserError(f"cannot merge {first_name} and {name}: their taxonomies differ in {table}; {advice}")
        cases += [attrs.evolve(case, values=first.taxonomy.in_order(case.values)) for case in other.cases]
        findings += other.findings
        if other.commit != first.commit:
            commit = ""
    merged = Snapshot(first.taxonomy, union(cases), in_order(dict.fromkeys(findings)), commit)
    commits = {snapshot.commit for _, snapshot in named if snapshot.commit}
    if len(commits) > 1:
        return merged._replace(mixed_commits=sorted(commits))
    return merged


def _first_difference(one: Taxonomy, other: Taxonomy) -> str | None:
    mine, theirs = _tables_that_count(one), _tables_that_count(other)
    for table in sorted(mine | theirs):
        if mine.get(table) != theirs.get(table):
            return table
    return None


def _tables_that_count(taxonomy: Taxonomy) -> dict[str, object]:
    """Return what decides the counts. Labels, descriptions and order do not."""
    dimensions = taxonomy.dimensions.values()
    implications: set[object] = set()
    for when, pairs in taxonomy.implies:
        if isinstance(when, Term):
            for value in when.values or [""]:
                implications.update((when.dimension, value, pair) for pair in pairs)
        else:
            implications.update((when, pair) for pair in pairs)
    tables: dict[str, object] = {
        "MULTI_VALUE_DIMS": {dimension.name for dimension in dimensions if dimension.multi},
        "DIM_SOURCES": {dimension.name: dimension.source.spelling(dimension) for dimension in dimensions},
        "INVALID_COMBOS": {frozenset(rule.items()) for rule in taxonomy.invalid},
        "IMPLIES": implications,
    }
    for dimension in dimensions:
        tables[f"ALLOWED_VALUES[{quote(dimension.name)}]"] = dimension.is_open, set(dimension.values or ())
    return tables
