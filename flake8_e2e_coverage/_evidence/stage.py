"""The stage: cases are divided by what their code shows, get their inferred values, and learn what they lack."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence

from .._model.cases import Case, CodeFacts, Sighting, by_variant
from .._model.declarations import Doubt, Pair, Position, grouped, pairs_of
from .._model.variants import Rows, Variant, suffix_of
from .._readers.stages import with_derived
from .._support.paths import relative
from .._support.words import listing
from .._taxonomy.schema import Taxonomy
from .verdicts import Evidence, TestEvidence

# The code of a test is read once for each case. Past this many, what depends on the row is unsure.
MAX_CASES = 2_000

# Some parameters, their cases as they are written, and what their code says, if it was read.
_Traced = tuple[Variant, Sequence[Case], Evidence | None]


def with_evidence(cases: Sequence[Case], found: TestEvidence, taxonomy: Taxonomy) -> list[Case]:
    """Two calls that differ in what they show are two claims, so one case can become several."""
    traced = _by_data(cases, found, taxonomy) if found.data else _by_rows(cases, found, taxonomy)
    result = []
    for variant, written, evidence in traced:
        for case, shown in itertools.product(written, evidence.claims if evidence else [{}]):
            unsupported = tuple(pair for pair in _absent(case, evidence, taxonomy) if pair not in found.supported)
            may_need_helpers = bool(unsupported and evidence and evidence.calls_product)
            code = CodeFacts((), _from_root(shown, taxonomy), unsupported, case.code.data, may_need_helpers)
            case = case._replace(code=code, making=case.making._replace(variant=variant))
            result.append(_with_inferred(case, shown, evidence, taxonomy))
    return result


def each_parameter(
    cases: Sequence[Case], found: TestEvidence, taxonomy: Taxonomy
) -> list[tuple[Variant, str, Evidence]]:
    """Return the variant, the suffix and the evidence of each of a test's parameters, in pytest's order."""
    traced = _by_rows(cases, found, taxonomy)
    listed = [(rows, variant, evidence) for variant, _, evidence in traced for rows in variant.only_rows if evidence]
    listed.sort(key=lambda each: _order(each[0]))
    return [(variant, suffix_of(variant.test, rows), evidence) for rows, variant, evidence in listed]


def _by_data(cases: Sequence[Case], found: TestEvidence, taxonomy: Taxonomy) -> Iterator[_Traced]:
    """Each data case counts as a test of its own. It is skipped with the parameter of its name, or with all."""
    rows = found.own_rows
    skipping_all = next(iter(rows.values())) if rows and all(rows.values()) else ()
    for data, evidence in found.data:
        code = CodeFacts(data=(relative(data.position.path, taxonomy.root), data.position.line))
        suffix = f"[{data.name}]"
        skips = rows.get(suffix, skipping_all)
        for variant, written in by_variant(cases):
            named = [case._replace(test=case.test + suffix, code=code) for case in written]
            if skips:
                named = [case._replace(status="skipped") for case in named]
            variant = variant._replace(name="", marks=variant.marks + skips)
            if variant.test.suffix is None:
                variant = variant._replace(only_suffixes=[suffix], may_have_other_id=suffix not in rows)
            yield variant, named, evidence


def _by_rows(cases: Sequence[Case], found: TestEvidence, taxonomy: Taxonomy) -> list[_Traced]:
    """Divide each variant into the rows whose code says the same."""
    variants = list(by_variant(cases))
    if found.of_rows is None:
        return [(variant, written, None) for variant, written in variants]
    if sum(math.prod(map(len, variant.columns())) for variant, _ in variants) > MAX_CASES:
        test = variants[0][0].test
        unsure = dict.fromkeys(taxonomy.clues, Sighting(test.position, ""))
        blind = found.of_rows((None,) * len(test.tables))
        blind = blind._replace(unsure=unsure, limit=f"it has more than {MAX_CASES:,} cases")
        return [(variant, written, blind) for variant, written in variants]
    divided: list[_Traced] = []
    for variant, written in variants:
        alike: dict[object, tuple[Evidence, list[Rows]]] = {}
        for rows in itertools.product(*variant.columns()):
            evidence = found.of_rows(rows)
            key = tuple(map(frozenset, evidence.claims)), frozenset(evidence.unsure), evidence.possible
            alike.setdefault(key, (evidence, []))[1].append(rows)
        divided += [(variant._replace(only_rows=rows), written, evidence) for evidence, rows in alike.values()]
    return sorted(divided, key=lambda each: _order(each[0].only_rows[0]))


def _order(rows: Rows) -> list[int]:
    return [row or 0 for row in rows]


def _absent(case: Case, evidence: Evidence | None, taxonomy: Taxonomy) -> list[Pair]:
    if evidence is None:
        return []
    judged = [pair for pair in pairs_of(case.values) if pair in taxonomy.clues and not evidence.may_hold(pair)]
    return [pair for pair in judged if not any(pair in claim for claim in evidence.claims)]


def _from_root(shown: Mapping[Pair, Sighting], taxonomy: Taxonomy) -> dict[Pair, Sighting]:
    placed = {}
    for pair in pairs_of(taxonomy.in_order(grouped(shown))) if shown else ():
        path, line, _ = shown[pair].position
        placed[pair] = shown[pair]._replace(position=Position(relative(path, taxonomy.root), line, 1))
    return placed


def _with_inferred(case: Case, shown: Mapping[Pair, Sighting], evidence: Evidence | None, taxonomy: Taxonomy) -> Case:
    """A case claims what its code shows. If that is nothing, and no value may hold, its default is next."""
    pairs: list[Pair] = []
    inferred: list[str] = []
    doubts: dict[str, Doubt] = {}
    for name in filter(case.is_unsettled, taxonomy.inferred):
        dimension = taxonomy.dimensions[name]
        own = [pair for pair in shown if pair[0] == name]
        if evidence is None:  # a test that only a run creates
            doubts[name] = Doubt(case.position, "its code cannot be found")
        elif len(own) > 1 and not dimension.multi:
            values = listing(dimension.ordered(value for _, value in own))
            doubts[name] = Doubt(shown[own[-1]].position, f"its code shows {values} at once")
            own = []
        elif unsure := [pair for pair in evidence.unsure if pair[0] == name and pair not in own]:
            position, clue, _ = evidence.unsure[unsure[0]]
            cause = f"whether {clue} holds cannot be read" if clue else "any setting may hide here"
            doubts[name] = Doubt(position, evidence.limit or cause)
        pairs += own
        may_hold = name in doubts or (evidence and any(other == name for other, _ in evidence.possible))
        if own or may_hold or name not in taxonomy.defaults_in(case.file):
            inferred.append(name)
    if not inferred:
        return case
    case = with_derived(case._replace(code=case.code._replace(inferred=tuple(inferred))), inferred, pairs, taxonomy)
    if not doubts:
        return case
    first = next(iter(doubts.values()))
    return case._replace(doubts=case.doubts.about(taxonomy.with_implied(doubts)).because(first, taxonomy.root))
