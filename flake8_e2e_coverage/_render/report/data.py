"""A snapshot in the compact form that ``assets/data.js`` reads.

The page does its own counting, since its filters change every figure. Values, claims, tests and files are listed once
and named by their position, so users' text is never a key. What cannot be shown or put in a URL is escaped.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

from ..._coverage.cells import MAX_CELLS, Space, closed_dimensions
from ..._coverage.gaps import gaps
from ..._coverage.snapshot import Snapshot
from ..._model.declarations import Claim, Pair
from ..._support.words import printable
from ..._taxonomy.schema import Dimension

T = TypeVar("T", bound=Hashable)


def page_data(snapshot: Snapshot, link: Callable[[str], str], where: Sequence[str]) -> dict[str, object]:
    taxonomy = snapshot.taxonomy
    axes = Space(taxonomy, taxonomy.dimensions, snapshot.cases).axes
    values = _numbered(_pairs(axes))
    tests = _numbered(case.test for case in snapshot.cases)
    files = _numbered(itertools.chain((c.position.path for c in snapshot.cases), (f.path for f in snapshot.findings)))
    claims: dict[tuple[int, ...], int] = {}
    cases = [
        (
            tests[case.test],
            printable(case.suffix),
            claims.setdefault(tuple(sorted(values[pair] for pair in _pairs(case.values))), len(claims)),
            case.status,
            int(case.exact),
            int(case.classified),
            files[case.position.path],
            case.position.line,
        )
        # With a test's cases side by side, the page counts tests without keeping sets of them.
        for case in sorted(snapshot.cases, key=lambda case: tests[case.test])
    ]
    return {
        "commit": printable(snapshot.commit),
        "where": list(map(printable, where)),
        "limit": MAX_CELLS,
        "dimensions": [_dimension(taxonomy.dimensions[name], axis) for name, axis in axes.items()],
        # A rule may name a value of an open dimension that no test claims.
        "invalid": [
            sorted(values[pair] for pair in rule.items()) for rule in taxonomy.invalid if rule.items() <= values.keys()
        ],
        "claims": list(claims),
        "tests": list(map(printable, tests)),
        "files": [(printable(path), link(path)) for path in files],
        "cases": cases,
        "mentions": [(values[pair], [tests[t] for t in named]) for pair, named in _mentions(snapshot).items() if named],
        "findings": [(printable(f.code), f.message, files[f.path], f.line, f.column) for f in snapshot.findings],
    }


def _numbered(items: Iterable[T]) -> dict[T, int]:
    return {item: number for number, item in enumerate(dict.fromkeys(items))}


def _pairs(claim: Claim) -> Iterable[Pair]:
    return ((name, value) for name, values in claim.items() for value in values)


def _dimension(dimension: Dimension, axis: Sequence[str]) -> dict[str, object]:
    descriptions = dimension.values or {}
    return {
        "name": printable(dimension.name),
        "label": printable(dimension.label),
        "open": dimension.values is None,
        "values": [(printable(value), printable(" ".join(descriptions.get(value, "").split()))) for value in axis],
    }


def _mentions(snapshot: Snapshot) -> Mapping[Pair, Sequence[str]]:
    """They are only hints, so a taxonomy with too many values for ``gaps`` goes without."""
    names = closed_dimensions(snapshot.taxonomy)
    if Space(snapshot.taxonomy, names, ()).size(1) > MAX_CELLS:
        return {}
    # The page's filters can hide the classified tests of any value, and leave it unused.
    return gaps(snapshot._replace(cases=[case for case in snapshot.cases if not case.classified]), names, 1).unused
