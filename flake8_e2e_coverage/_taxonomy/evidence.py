"""Reading ``VALUE_EVIDENCE``, ``IGNORED_EVIDENCE`` and ``INFERRED_DIMS``."""

from __future__ import annotations

from collections.abc import Iterator

from .._model.declarations import Pair
from .._support.errors import UserError
from . import shapes
from .clues import Clue, EvidenceRules, parse_clue, parse_name
from .draft import Draft
from .formulas import Term
from .selectors import parse_selector
from .shapes import entry

TABLES = ("VALUE_EVIDENCE", "IGNORED_EVIDENCE", "INFERRED_DIMS")


def read_evidence(draft: Draft) -> EvidenceRules:
    clues: dict[Pair, list[Clue]] = {}
    for key, written in draft.entries("VALUE_EVIDENCE"):
        with entry("VALUE_EVIDENCE", key):
            clues.setdefault(_value_of(key, draft), []).extend(_clues(written))
    with entry("IGNORED_EVIDENCE"):
        ignored = [parse_name(text) for text in shapes.strings(draft.tables.get("IGNORED_EVIDENCE", ()))]
    with entry("INFERRED_DIMS"):
        inferred = set(_inferred_dimensions(draft))
    return EvidenceRules(clues, ignored, [name for name in draft.dimensions if name in inferred])


def _value_of(key: str, draft: Draft) -> Pair:
    selector = parse_selector(key, draft.dimensions)
    if not isinstance(selector, Term) or len(selector.values) != 1:
        raise UserError("a key must name exactly one value, as in parallel=TP")
    return selector.dimension, selector.values[0]


def _clues(written: object) -> list[Clue]:
    clues = [parse_clue(text) for text in shapes.strings(written)]
    if not clues:
        raise UserError("it lists no clue, so no test could show the value; add one, or remove the entry")
    return clues


def _inferred_dimensions(draft: Draft) -> Iterator[str]:
    for dimension in map(draft.dimension, draft.members("INFERRED_DIMS")):
        if not dimension.source.in_marker:
            raise UserError(f"{dimension.name} has the source {dimension.source.name}; only keywords can be inferred")
        yield dimension.name
