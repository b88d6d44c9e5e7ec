"""A taxonomy as JSON, for a snapshot and for the cache."""

from __future__ import annotations

from collections.abc import Iterable

from .schema import Dimension, Taxonomy, gap_key


def taxonomy_json(taxonomy: Taxonomy) -> dict[str, object]:
    """Spell a taxonomy with the names that a taxonomy file uses, so that one validator reads both.

    Whatever has an order is an array, since programs that pass JSON on are free to sort an object's keys.
    """
    dimensions = taxonomy.dimensions.values()
    source_tables: dict[str, object] = {}
    for source in taxonomy.all_sources:
        source_tables.update(source.saved_tables())
    implies: dict[str, list[str]] = {}
    for when, pairs in taxonomy.implies:
        implies.setdefault(str(when), []).extend(f"{name}={value}" for name, value in pairs)
    requires: dict[str, list[str]] = {}
    for when, needs in taxonomy.requires:
        requires.setdefault(str(when), []).extend(map(str, needs))
    tables = {
        "ALLOWED_VALUES": {each.name: None if each.values is None else list(each.values) for each in dimensions},
        "DESCRIPTIONS": _descriptions(dimensions),
        "REQUIRED_DIMS": [dimension.name for dimension in dimensions if dimension.required],
        "MULTI_VALUE_DIMS": [dimension.name for dimension in dimensions if dimension.multi],
        "DIM_ORDER": [dimension.name for dimension in dimensions],
        "DIM_LABELS": {dimension.name: dimension.label for dimension in dimensions},
        "INVALID_COMBOS": [dict(rule) for rule in taxonomy.invalid],
        "RENAMED_VALUES": {dimension.name: dict(dimension.renamed) for dimension in dimensions if dimension.renamed},
        "MARKER": taxonomy.marker,
        "DIM_SOURCES": {dimension.name: dimension.source.spelling(dimension) for dimension in dimensions},
        **source_tables,
        "PROBES": {dimension.name: dict(dimension.probes) for dimension in dimensions if dimension.probes},
        "IMPLIES": implies,
        "REQUIRES": requires,
    }
    if taxonomy.defaults:
        tables["DIM_DEFAULTS"] = dict(taxonomy.defaults)
    if taxonomy.accepted_gaps:
        tables["ACCEPTED_GAPS"] = {gap_key(gap.pairs): gap.reason for gap in taxonomy.accepted_gaps}
    for extension in taxonomy.extensions:
        tables |= extension.saved_tables()
    return tables


def _descriptions(dimensions: Iterable[Dimension]) -> dict[str, dict[str, str]]:
    descriptions: dict[str, dict[str, str]] = {}
    for dimension in dimensions:
        for value, text in (dimension.values or {}).items():
            if text:
                descriptions.setdefault(dimension.name, {})[value] = text
    return descriptions
