"""A snapshot in the compact form that ``assets/data.js`` reads.

The page does its own counting, since its filters change every figure. Values, claims, tests and files are listed once
and named by their position, so users' text is never a key. What cannot be shown or put in a URL is escaped.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

from ..._coverage.cells import MAX_CELLS, Space, closed_dimensions
from ..._coverage.gaps import gaps, idle_jobs
from ..._coverage.snapshot import Snapshot
from ..._model.declarations import Pair, pairs_of
from ..._support.words import printable
from ..._taxonomy.schema import Dimension, Taxonomy

T = TypeVar("T", bound=Hashable)


def page_data(snapshot: Snapshot, link: Callable[[str], str], where: Sequence[str]) -> dict[str, object]:
    snapshot = snapshot.only_tests()
    taxonomy = snapshot.taxonomy
    axes = Space(taxonomy, taxonomy.dimensions, snapshot.cases).axes
    values = _numbered(pairs_of(axes))
    tests = _numbered(case.test for case in snapshot.cases)
    paths = [case.position.path for case in snapshot.cases] + [finding.path for finding in snapshot.findings]
    files = _numbered(paths)
    claims: dict[tuple[int, ...], int] = {}
    cases = []
    # With a test's cases side by side, the page counts tests without keeping sets of them.
    for case in sorted(snapshot.cases, key=lambda case: tests[case.test]):
        claim = tuple(sorted(values[pair] for pair in pairs_of(case.values)))
        claims.setdefault(claim, len(claims))
        identity = tests[case.test], printable(case.suffix), claims[claim]
        state = case.status, int(case.exact), int(case.classified)
        cases.append((*identity, *state, files[case.position.path], case.position.line))
    return {
        "commit": printable(snapshot.commit),
        "where": list(map(printable, where)),
        "limit": MAX_CELLS,
        "dimensions": [_dimension(taxonomy.dimensions[name], axis) for name, axis in axes.items()],
        "invalid": _invalid_combos(taxonomy, values),
        "accepted": _accepted_gaps(taxonomy, values),
        "idleJobs": list(map(printable, idle_jobs(snapshot))),
        "claims": list(claims),
        "tests": list(map(printable, tests)),
        "files": [(printable(path), link(path)) for path in files],
        "cases": cases,
        "mentions": _numbered_mentions(snapshot, values, tests),
        "findings": [
            (printable(finding.code), finding.message, files[finding.path], finding.line, finding.column)
            for finding in snapshot.findings
        ],
    }


def _numbered(items: Iterable[T]) -> dict[T, int]:
    return {item: number for number, item in enumerate(dict.fromkeys(items))}


def _dimension(dimension: Dimension, axis: Sequence[str]) -> dict[str, object]:
    return {
        "name": printable(dimension.name),
        "label": printable(dimension.label),
        "open": dimension.is_open or not dimension.source.counted_by_default,
        "values": [(printable(value), printable(dimension.description(value))) for value in axis],
    }


def _invalid_combos(taxonomy: Taxonomy, values: Mapping[Pair, int]) -> list[list[int]]:
    combos = []
    for rule in taxonomy.invalid:
        # A rule may name a value of an open dimension that no test claims.
        if all(pair in values for pair in rule.items()):
            combos.append(sorted(values[pair] for pair in rule.items()))
    return combos


def _accepted_gaps(taxonomy: Taxonomy, values: Mapping[Pair, int]) -> list[tuple[list[int], str]]:
    accepted = []
    for pairs, reason in taxonomy.accepted_gaps:
        if all(pair in values for pair in pairs):
            accepted.append((sorted(values[pair] for pair in pairs), printable(reason)))
    return accepted


def _numbered_mentions(
    snapshot: Snapshot, values: Mapping[Pair, int], tests: Mapping[str, int]
) -> list[tuple[int, list[int]]]:
    mentions = []
    for pair, mentioning in _mentions(snapshot).items():
        if mentioning:
            mentions.append((values[pair], [tests[test] for test in mentioning]))
    return mentions


def _mentions(snapshot: Snapshot) -> Mapping[Pair, Sequence[str]]:
    """They are only hints, so a taxonomy with too many values for ``gaps`` goes without."""
    names = closed_dimensions(snapshot.taxonomy)
    if Space(snapshot.taxonomy, names, ()).size(1) > MAX_CELLS:
        return {}
    # The page's filters can hide the classified tests of any value, and leave it unused.
    return gaps(snapshot._replace(cases=[case for case in snapshot.cases if not case.classified]), names, 1).unused
