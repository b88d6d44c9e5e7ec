"""The stage: cases are divided by the jobs that select them, and get those jobs as values."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Container, Iterator, Sequence

from .._model.cases import Case, JobFacts, Part, Status, by_variant
from .._model.declarations import UNKNOWN, Doubt, Position, pairs_of
from .._model.variants import Variant
from .._readers.stages import with_derived
from .._readers.variants import DESELECTED
from .._readers.written import why_inexact
from .._taxonomy.schema import JOB, Taxonomy
from .selector import JobSelector


class JobStage:
    def __init__(self, selector: JobSelector, taxonomy: Taxonomy) -> None:
        self._taxonomy = taxonomy
        self._selector = selector
        # For each applied marker, the dimensions in which some test that has it gets no value from a job.
        self.not_implied: dict[Position | None, set[str]] = {}

    def with_jobs(self, cases: Sequence[Case]) -> list[Case]:
        result = []
        for _, of_test in itertools.groupby(cases, lambda case: case.test):
            divided = [each for variant, alike in by_variant(of_test) for each in self._divided(variant, alike)]
            # Ids are wanted only if the test's active parameters differ in their jobs.
            differ = len({(*part[:2], part.weakness[:1]) for _, part, _ in divided if part}) > 1
            differ |= bool(divided[0][0].test.suffix)  # pytest's items come one by one, so the others are not known
            for variant, part, alike in divided:
                parts = (_named(part, variant.suffixes() if differ else ()),) if part else ()
                if parts and parts[0].suffixes and not variant.name:
                    variant = variant._replace(name=parts[0].suffixes[0][1:-1])
                for case in alike:
                    result.append(
                        case._replace(
                            jobs=case.jobs._replace(parts=parts), making=case.making._replace(variant=variant)
                        )
                    )
        return result

    def _divided(self, variant: Variant, cases: Sequence[Case]) -> Iterator[tuple[Variant, Part | None, list[Case]]]:
        """Yield the parameters that the same jobs select, with their part if they are active, and their cases."""
        test, marks = variant.test, variant.all_marks()
        skips = {mark.name for mark in marks if mark.skips and mark.certain}
        for part, doubt in self._parts(variant, cases):
            # A job can select a deselected case only if it replaces the settings' addopts.
            is_active = not skips or (skips == {DESELECTED} and not part.is_unrun)
            status: Status = "active" if is_active and not (part.is_unrun and self._taxonomy.needs_jobs) else "skipped"
            if part.is_unrun and self._selector.may_select_once_mended(test, cases):
                part = part._replace(is_excused=True)
            if part.possible_jobs:
                doubt = doubt or _doubt_about_marks(variant, self._selector.jobs.marks)
            selected = [self._in_jobs(case._replace(status=status), part, doubt) for case in cases]
            yield (
                variant._replace(only_suffixes=part.suffixes if is_active else ()),
                part if is_active else None,
                selected,
            )

    def _parts(self, variant: Variant, cases: Sequence[Case]) -> Iterator[tuple[Part, Doubt | None]]:
        parts_of = functools.partial(self._selector.parts_of, variant.test, variant.all_marks(), cases)
        for part, doubt in parts_of(variant.suffixes):
            if variant.may_have_other_id:  # a job that does not pick it by its name may pick it by its real id
                ((vague, doubt),) = parts_of(lambda: [f"[{UNKNOWN}]"])
                possible = tuple(name for name in vague.possible_jobs if name not in part.jobs)
                part, doubt = part._replace(possible_jobs=possible), doubt if possible else None
            yield part, doubt

    def _in_jobs(self, case: Case, part: Part, doubt: Doubt | None) -> Case:
        taxonomy = self._taxonomy
        own = list(pairs_of(case.values))
        sure, possible = ([(JOB, name) for name in names] for names in (part.jobs, part.possible_jobs))
        # The dimensions in which its jobs imply a value, or those that may select it would.
        settled: set[str] = set()
        doubts = case.doubts
        if taxonomy.implied_by_jobs or possible:
            widest = taxonomy.claim(own + sure + possible, case.file)
            settled = widest.keys() - taxonomy.claim(own, case.file).keys() - {JOB}
            if doubt:
                certain = taxonomy.claim(own + sure, case.file)
                doubts = doubts.about(name for name in widest if certain.get(name) != widest[name])
                doubts = doubts.because(doubt, taxonomy.root)
        if part.is_excused:
            doubts = doubts._replace(uncertain=doubts.uncertain | {JOB})
        marker = case.making.marker
        self.not_implied.setdefault(marker and marker.applied, set()).update(taxonomy.implied_by_jobs - settled)
        case = case._replace(doubts=doubts, jobs=JobFacts(part.possible_jobs))
        return with_derived(case, settled.intersection(taxonomy.keywords) - case.making.written, sure, taxonomy)


def _named(part: Part, suffixes: Sequence[str]) -> Part:
    return part._replace(suffixes=tuple(dict.fromkeys(each.replace(UNKNOWN, "...") for each in suffixes)))


def _doubt_about_marks(variant: Variant, asked_for: Container[str]) -> Doubt:
    """Say which of the marks that a job goes by cannot be read."""
    marks = sorted([*variant.all_marks(), *variant.test.added_marks], key=lambda mark: mark.name not in asked_for)
    if all(mark.certain for mark in marks):
        for mark in marks:
            if mark.unreadable_arguments:
                cause = f"the argument {mark.unreadable_arguments[0]} of {mark.name} depends on running code"
                return Doubt(mark.applied or mark.position, cause)
    return why_inexact(marks, variant.test)
