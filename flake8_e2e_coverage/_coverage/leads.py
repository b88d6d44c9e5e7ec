"""Leads: the unclassified tests that probably cover a cell. They count for nothing."""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence

import attrs

from .._model.declarations import pairs_of
from .._model.results import Case
from .._taxonomy.formulas import Formula
from .cells import Cell, cells_of
from .snapshot import Snapshot


def leads_as_claims(snapshot: Snapshot, selectors: Sequence[Formula]) -> Sequence[Case]:
    """Return the unclassified tests as they would be if they also claimed what they show.

    A test that ``--where`` has left out for want of a label may match once it has one.
    """
    taxonomy = snapshot.taxonomy
    cases = []
    for case in *snapshot.cases, *snapshot.deselected:
        if case.covers and case.leads:
            claim = taxonomy.claim([*pairs_of(case.values), *case.leads], taxonomy.file_of(case.test, case.position))
            cases.append(attrs.evolve(case, values=claim))
    return Snapshot(taxonomy, cases).where(selectors).cases


def tests_by_cell(
    cases: Iterable[Case], names: Sequence[str], strength: int, wanted: Container[Cell]
) -> dict[Cell, list[str]]:
    tests: dict[Cell, set[str]] = {}
    for case in cases:
        for cell in cells_of(case.values, names, strength):
            if cell in wanted:
                tests.setdefault(cell, set()).add(case.test)
    return {cell: sorted(each) for cell, each in tests.items()}
