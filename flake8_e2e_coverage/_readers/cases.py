"""Making one case: what a test or target writes, what is filled in for it, and what follows from both."""

from __future__ import annotations

import copy
from collections.abc import Collection

from .._model.cases import Case, Status
from .._model.declarations import (
    Claim,
    Doubt,
    Evidence,
    Kind,
    Labels,
    Pair,
    Part,
    Position,
    Sighting,
    grouped,
    pairs_of,
)
from .._support.paths import relative
from .._support.words import listing
from .._taxonomy.formulas import Facts
from .._taxonomy.items import FoundValues
from .._taxonomy.schema import JOB, Taxonomy


class CaseBuilder(FoundValues):
    """Gathers the values of one claim, and makes a case of them."""

    def __init__(self, taxonomy: Taxonomy, evidence: Evidence | None = None, claim: int = 0) -> None:
        """``claim`` says which of the evidence's claims this is."""
        super().__init__(taxonomy)
        self._evidence = evidence
        self._shown_here = evidence.claims[claim] if evidence else {}
        self._unsupported: list[Pair] = []
        self._inferred: list[str] = []
        # The inferred dimensions that its code leaves in doubt, each with why.
        self.unsure: dict[str, Doubt | None] = {}
        self._possible_jobs: tuple[str, ...] = ()

    def add_labels(self, labels: Labels) -> None:
        """Gather what the test writes, and fill in what it does not."""
        for source in self.taxonomy.used_sources:
            if labels.kind in source.kinds:
                source.find_values(labels, self)
        if labels.kind == "python":
            self.file = labels.id.partition("::")[0]
            self._unsupported = [pair for pair in self.pairs if self._is_absent(pair)] if self._evidence else []
            self._infer()
            self._fill_defaults(self.file)
        if labels.marker:
            # COV001 reports these.
            self.uncertain_dimensions |= self._required_keywords() - self.written - self.derived

    def facts(self) -> Facts:
        """Return what is known before the jobs are, with all that it implies."""
        hidden = self.taxonomy.with_implied(self.hidden_dimensions | self.unsure.keys())
        return Facts(self.taxonomy.claim(self.pairs, self.file), self.file, hidden)

    def default_marks(self) -> list[str]:
        """Return the values that it has by default in ``mark`` dimensions."""
        derived = [(self.taxonomy.dimensions[name], value) for name, value in self.pairs if name in self.derived]
        return [value for dimension, value in derived if dimension.source.is_claimed_by(value, dimension)]

    def in_jobs(self, part: Part) -> CaseBuilder:
        """Return a copy for the parameters that these jobs select."""
        other = copy.copy(self)
        other.pairs = [*self.pairs, *((JOB, name) for name in part.jobs)]
        other._possible_jobs = part.possible_jobs
        other.derived = self.derived | (other.settled_by_jobs() & self.taxonomy.keywords.keys() - self.written)
        return other

    def settled_by_jobs(self) -> set[str]:
        """Return the dimensions in which its jobs imply a value, or those that may select it would."""
        if not self.taxonomy.implied_by_jobs:
            return set()
        claim = self.taxonomy.claim([*self.pairs, *((JOB, name) for name in self._possible_jobs)], self.file)
        return claim.keys() - self.taxonomy.claim([p for p in self.pairs if p[0] != JOB], self.file).keys() - {JOB}

    def _is_absent(self, pair: Pair) -> bool:
        evidence = self._evidence
        if evidence is None or pair not in self.taxonomy.evidence.clues or evidence.may_hold(pair):
            return False
        return not any(pair in claim for claim in evidence.claims)

    def _infer(self) -> None:
        """What the code shows is claimed. A default is next, unless a value may hold."""
        for name in filter(self._is_unsettled, self.taxonomy.evidence.inferred):
            dimension = self.taxonomy.dimensions[name]
            shown = [pair for pair in self._shown_here if pair[0] == name]
            evidence = self._evidence or Evidence()
            unsure = [pair for pair in evidence.unsure if pair[0] == name and pair not in shown]
            if self._evidence is None:  # a test that only a run creates
                self.unsure[name] = None
            elif len(shown) > 1 and not dimension.multi:
                values = listing(dimension.ordered(value for _, value in shown))
                self.unsure[name] = Doubt(self._shown_here[shown[-1]].position, f"its code shows {values} at once")
                shown = []
            elif unsure:
                position, clue, _ = evidence.unsure[unsure[0]]
                cause = f"whether {clue} holds cannot be read" if clue else "any setting may hide here"
                self.unsure[name] = Doubt(position, evidence.limit or cause)
            self.pairs += shown
            may_hold = name in self.unsure or any(other == name for other, _ in evidence.possible)
            if shown or may_hold or name not in self.taxonomy.defaults_in(self.file or ""):
                self._inferred.append(name)
                self.derived.add(name)

    def _fill_defaults(self, file: str) -> None:
        for name, values in self.taxonomy.defaults_in(file).items():
            if self._is_unsettled(name):
                self.derived.add(name)
                self.pairs += [(name, value) for value in values]

    def _is_unsettled(self, name: str) -> bool:
        """Tell whether the test surely gives nothing in a dimension, and nothing has been filled in there."""
        return name not in self.written and name not in self.uncertain_dimensions and name not in self.derived

    def _required_keywords(self) -> set[str]:
        return {name for name, dimension in self.taxonomy.keywords.items() if dimension.required}

    def _needs_no_marker(self) -> bool:
        required = self._required_keywords()
        return bool(required) and required <= self.derived | set(self.taxonomy.evidence.inferred)

    def case(
        self, test: str, position: Position, kind: Kind, status: Status, *, labelled: bool, required: bool
    ) -> Case:
        if self.file is None and self.taxonomy.implies:
            self.file = self.taxonomy.file_of(test, position)
        claim = self.taxonomy.claim(self.pairs, self.file)
        if kind == "python" and self.taxonomy.keywords:
            labelled = labelled or self._needs_no_marker()
            has_label = labelled
        else:
            has_label = bool(claim)
        lacking = self.taxonomy.lacking(claim, kind)
        # A test that is switched off needs no job.
        if status == "skipped" and self.taxonomy.needs_jobs and JOB in lacking:
            lacking.remove(JOB)
        # These are in doubt whatever its marks are.
        in_doubt = self._hidden_by_jobs(claim) | self.taxonomy.with_implied(self.unsure.keys())
        case = Case(
            test,
            position,
            claim,
            status,
            self.exact and not in_doubt,
            kind,
            labelled=labelled,
            classified=has_label and not lacking,
            required=required,
            uncertain_dimensions=self.taxonomy.with_implied(self.uncertain_dimensions) | in_doubt,
            hidden_dimensions=self.taxonomy.with_implied(self.hidden_dimensions) | in_doubt,
            marks_are_exact=self.exact,
            possible_jobs=self._possible_jobs,
            unknown_name_parts=tuple(self.unknown_name_parts),
            too_many_values=self._too_many_values(),
            derived=tuple(name for name in self.taxonomy.dimensions if name in self.derived),
            inferred=tuple(self._inferred),
            shown=self._shown(),
            unsupported=self._in_order(self._unsupported),
        )
        if not self.unsure:
            return case
        doubt = next(iter(self.unsure.values())) or Doubt(position, "its code cannot be found")
        return case.inexact(doubt, self.taxonomy.root)

    def _hidden_by_jobs(self, claim: Claim) -> set[str]:
        if not self._possible_jobs:
            return set()
        wider = self.taxonomy.claim([*self.pairs, *((JOB, name) for name in self._possible_jobs)], self.file)
        return {name for name, values in wider.items() if claim.get(name) != values}

    def _in_order(self, pairs: Collection[Pair]) -> tuple[Pair, ...]:
        return tuple(pairs_of(self.taxonomy.in_order(grouped(pairs)))) if pairs else ()

    def _shown(self) -> dict[Pair, Sighting]:
        shown = {}
        for pair in self._in_order(self._shown_here):
            position, clue, text = self._shown_here[pair]
            shown[pair] = Sighting(Position(relative(position.path, self.taxonomy.root), position.line, 1), clue, text)
        return shown

    def _too_many_values(self) -> tuple[tuple[str, tuple[str, ...]], ...]:
        """The marker's keywords are left out, since those are reported where they are written."""
        if len(self.taxonomy.keywords) == len(self.taxonomy.dimensions):
            return ()
        stated = grouped(self.pairs)
        too_many = []
        for name, dimension in self.taxonomy.dimensions.items():
            if not dimension.multi and not dimension.source.in_marker and len(stated.get(name, ())) > 1:
                too_many.append((name, dimension.ordered(stated[name])))
        return tuple(too_many)
