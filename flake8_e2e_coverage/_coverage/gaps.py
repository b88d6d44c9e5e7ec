"""The cells that nothing covers, which of them matter most, and the unclassified tests that probably cover them."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from .._model.cases import Case, Status
from .._model.declarations import Pair, pairs_of
from .._taxonomy.formulas import Facts, Formula, all_of
from .._taxonomy.schema import JOB, AcceptedGap, Taxonomy
from .cells import Cell, Space, tests_by_cell, tests_by_value
from .snapshot import Snapshot


class Gaps(NamedTuple):
    space: Space
    strength: int
    possible: int
    # In the taxonomy's order.
    missing: list[Cell]
    # The values that nothing covers, each with the tests that may have it unlabelled, and whose id mentions it.
    unused: Mapping[Pair, Sequence[str]]
    # How many tests cover each value.
    usage: Mapping[Pair, int]
    # How many tests claim each value without covering it, by their status.
    idle: Mapping[tuple[Pair, Status], int]
    # At strength 1, the tags that count as used although no test covers them, each with the targets that have it.
    on_no_test: Mapping[Pair, Sequence[str]]
    # The missing cells that ACCEPTED_GAPS has, each with its reason.
    accepted: Mapping[Cell, str]
    idle_jobs: Sequence[str]
    # The missing cells that unclassified tests probably cover, each with those tests; and the same for unused values.
    leads: Mapping[Cell, Sequence[str]]
    value_leads: Mapping[Cell, Sequence[str]]
    # How many tests were counted, if selectors chose them.
    selected_tests: int | None

    @property
    def covered(self) -> int:
        return self.possible - len(self.missing)

    def ranked(self) -> list[Cell]:
        """Return the missing cells whose values are all in use, the most used first.

        Those are the surprising ones: every cell of an unused value is missing for the same reason.
        """
        cells = [cell for cell in self.missing if all(pair in self.usage for pair in cell)]
        return sorted(cells, key=lambda cell: -math.prod(self.usage[pair] for pair in cell))


def gaps(snapshot: Snapshot, names: Collection[str], strength: int, selectors: Sequence[Formula] = ()) -> Gaps:
    """``selectors`` are those that the snapshot was narrowed by. A cell that they rule out is no gap."""
    space = Space(snapshot.taxonomy, names, snapshot.cases, own_pairs=len(names) == 1)
    possible = space.checked_size(strength)
    tests = snapshot.only_tests().cases
    covered = space.covered(tests, strength)
    usage = tests_by_value([case for case in tests if case.covers], space.axes)
    idle = {}
    for status in sorted({case.status for case in tests if not case.covers}):
        for pair, number in tests_by_value([case for case in tests if case.status == status], space.axes).items():
            idle[pair, status] = number
    unclaimed = [cell for cell in space.cells(1) if cell[0] not in usage]
    untested = [pair for (pair,) in _not_ruled_out(unclaimed, selectors, snapshot.taxonomy)]
    # Strength 1 shows which tags can be deleted, so a tag on a library counts as used.
    on_no_test = _on_other_targets(untested, snapshot) if strength == 1 else {}
    covered.update((pair,) for pair in on_no_test)
    unused = _mentions([pair for pair in untested if pair not in on_no_test], tests, snapshot.taxonomy)
    uncovered = [cell for cell in space.cells(strength) if cell not in covered]
    missing = _not_ruled_out(uncovered, selectors, snapshot.taxonomy)
    probable = leads_as_claims(snapshot, selectors)
    leads = tests_by_cell(probable, space, strength, set(missing))
    return Gaps(
        space=space,
        strength=strength,
        possible=possible - len(uncovered) + len(missing),
        missing=missing,
        unused=unused,
        usage=usage,
        idle=idle,
        on_no_test=on_no_test,
        accepted=accepted_cells(missing, snapshot.taxonomy),
        idle_jobs=idle_jobs(snapshot),
        leads={cell: leads[cell] for cell in space.in_order(leads)},
        value_leads=tests_by_cell(probable, space, 1, {(pair,) for pair in unused}),
        selected_tests=len({case.test for case in tests}) if selectors else None,
    )


def _not_ruled_out(cells: list[Cell], selectors: Sequence[Formula], taxonomy: Taxonomy) -> list[Cell]:
    """Keep the cells that a test could cover and still be selected: under ``arch=moe``, none with ``arch=dense``."""
    if not selectors:
        return cells
    selector = all_of(selectors)
    # In these, a test can have other values beside the cell's.
    several = {name for name, dimension in taxonomy.dimensions.items() if dimension.multi}
    several.update(name for _, implied in taxonomy.implies for name, _ in implied)
    kept = []
    for cell in cells:
        undecided = several | (taxonomy.dimensions.keys() - dict(cell).keys())
        if selector.truth(Facts(taxonomy.claim(cell), uncertain_dimensions=undecided)) is not False:
            kept.append(cell)
    return kept


def accepted_cells(cells: Iterable[Cell], taxonomy: Taxonomy) -> dict[Cell, str]:
    return {cell: reason for cell in cells if (reason := taxonomy.why_accepted(cell))}


def covered_again(snapshot: Snapshot) -> list[AcceptedGap]:
    """Return the entries of ACCEPTED_GAPS that some test covers."""
    claims = [case.values for case in snapshot.cases if case.covers]
    entries = snapshot.taxonomy.accepted_gaps
    return [gap for gap in entries if any(set(gap.pairs).issubset(pairs_of(claim)) for claim in claims)]


def idle_jobs(snapshot: Snapshot) -> list[str]:
    """Return the jobs that surely select none of the tests that were read, whatever ``--where`` has left of them."""
    if not snapshot.taxonomy.has_jobs:
        return []
    cases = [*snapshot.cases, *snapshot.deselected]
    busy = {name for case in cases for name in (*case.values.get(JOB, ()), *case.jobs.possible)}
    return [name for name in snapshot.taxonomy.dimensions[JOB].values or () if name not in busy]


def _on_other_targets(pairs: Iterable[Pair], snapshot: Snapshot) -> dict[Pair, list[str]]:
    """Map each value to the targets that have it as a tag and are not tests. Leave out values with none."""
    targets: dict[Pair, list[str]] = {}
    for case in snapshot.cases:
        if not case.is_test:
            for name, value in pairs_of(case.values):
                if snapshot.taxonomy.dimensions[name].source.reads_tags:
                    targets.setdefault((name, value), []).append(case.test)
    return {pair: targets[pair] for pair in pairs if pair in targets}


def _mentions(pairs: Sequence[Pair], cases: Sequence[Case], taxonomy: Taxonomy) -> dict[Pair, list[str]]:
    """Map each value to the tests whose id has it as whole words: ``TP`` is not in ``http``.

    A test counts if it is unclassified, or leaves to inference a value that has no clue.
    """
    if not pairs:
        return {}
    by_first_word: dict[str, list[tuple[Pair, str]]] = {}
    for name, value in pairs:
        if words := _words(value):
            by_first_word.setdefault(words[0], []).append(((name, value), _phrase(words)))
    found: dict[Pair, list[str]] = {pair: [] for pair in pairs}
    unclassified = {case.test for case in cases if not case.classified}
    inferring = {(case.test, name) for case in cases for name in case.code.inferred}
    for test in dict.fromkeys(case.test for case in cases if not case.classified or case.code.inferred):
        words = _words_of_id(test)
        whole_id = _phrase(words)
        for word in by_first_word.keys() & words:
            for pair, phrase in by_first_word[word]:
                is_blind = (test, pair[0]) in inferring and pair not in taxonomy.clues
                if phrase in whole_id and (test in unclassified or is_blind):
                    found[pair].append(test)
    return found


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def _words_of_id(test: str) -> list[str]:
    """Return its words as they are written, then a gap, then again with CamelCase taken apart."""
    written = test.replace(".py::", "::")
    taken_apart = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", written)
    return [*_words(written), "", *_words(taken_apart)]


def _phrase(words: Iterable[str]) -> str:
    """Put a space on both sides of each word, so that only whole words match."""
    return f" {' '.join(words)} "


def leads_as_claims(snapshot: Snapshot, selectors: Sequence[Formula]) -> Sequence[Case]:
    """Return the unclassified tests as they would be if they also claimed what they show.

    A test that ``--where`` has left out for want of a label may match once it has one.
    """
    taxonomy = snapshot.taxonomy
    cases = []
    for case in *snapshot.cases, *snapshot.deselected:
        if case.covers and case.leads:
            claim = taxonomy.claim([*pairs_of(case.values), *case.leads], taxonomy.file_of(case.test, case.position))
            cases.append(case._replace(values=claim))
    return Snapshot(taxonomy, cases).where(selectors).cases
