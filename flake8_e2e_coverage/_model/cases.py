"""A case: what a test claims with some of its parameters. Each stage fills in one of its groups of fields."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from .._support.paths import is_inside, relative
from .declarations import UNKNOWN, Claim, Doubt, Kind, Mark, Pair, Position, Test
from .variants import Variant

Status = Literal["active", "skipped", "passed", "failed"]

_STATUS_ORDER: tuple[Status, ...] = ("passed", "failed", "active", "skipped")
# Each kind of miss says more than the one before.
MISS_KINDS = ("unrun", "skipped", "unsure")


def outcome_of(statuses: Collection[str]) -> tuple[Status, bool]:
    """Return the status of what has had all these, and whether it has also failed. With none, it has not run.

    A pass anywhere counts, and the outcome of a run beats a static status.
    """
    for status in _STATUS_ORDER:
        if status in statuses:
            return status, status == "passed" and "failed" in statuses
    return "skipped", False


class Labelling(NamedTuple):
    """Whether a case is labelled as the taxonomy asks."""

    # Whether it carries what classifies its kind: the marker, a tag or a matching name.
    labelled: bool = False
    # Whether it has all that COV009 asks for, and whether it must.
    classified: bool = False
    required: bool = False
    # If only some of the test's parameters are classified, the name of one that is not.
    parameter: str = ""
    # Parts of its name that are no values, and several values where one is allowed.
    unknown_name_parts: tuple[Pair, ...] = ()
    too_many_values: tuple[tuple[str, tuple[str, ...]], ...] = ()
    # The dimensions that it did not write, and that a stage filled in.
    derived: tuple[str, ...] = ()

    def merged(self, other: Labelling) -> Labelling:
        return self._replace(
            labelled=self.labelled and other.labelled,
            classified=self.classified and other.classified,
            parameter=self.parameter or other.parameter,
            too_many_values=self.too_many_values or other.too_many_values,
            derived=tuple(name for name in self.derived if name in other.derived),
        )


class Doubts(NamedTuple):
    """What is not known of a case. Any stage may add to this."""

    exact: bool = True
    # False if its very marks are in doubt, so that rules must leave it alone. Other doubt is about single dimensions.
    marks_are_exact: bool = True
    # Why it is inexact, starting with the cause's place. `place` is that file, from the root, and that line.
    reason: str = ""
    place: tuple[str, int] = ("", 0)
    # The dimensions in which it may have more values than could be read.
    hidden: frozenset[str] = frozenset()
    # The dimensions about which rules say nothing, since they are in doubt or have a mistake with its own finding.
    uncertain: frozenset[str] = frozenset()

    def because(self, doubt: Doubt, root: str) -> Doubts:
        """Make the case inexact. Doubt about its marks matters most, so that stays the reason."""
        if not self.marks_are_exact and self.reason:
            return self
        path, line, _ = doubt.position
        if is_inside(path, root):  # a Bazel query may come from another machine
            path = relative(path, root)
        return self._replace(exact=False, reason=f"{path}:{line}: {doubt.cause}", place=(path, line))

    def about(self, dimensions: Iterable[str]) -> Doubts:
        names = frozenset(dimensions)
        return self._replace(
            exact=self.exact and not names, hidden=self.hidden | names, uncertain=self.uncertain | names
        )

    def merged(self, other: Doubts, hidden: frozenset[str]) -> Doubts:
        explained = self if self.reason else other
        exact, marks_are_exact = self.exact and other.exact, self.marks_are_exact and other.marks_are_exact
        return Doubts(
            exact, marks_are_exact, explained.reason, explained.place, hidden, self.uncertain & other.uncertain
        )


class Sighting(NamedTuple):
    """Where a clue holds, or may. Without a clue, it is a place that may hide any setting."""

    position: Position
    clue: str
    # For a clue with a pattern, the word in which that was found.
    text: str = ""


class CodeFacts(NamedTuple):
    """What the code of a case says. Only a taxonomy with clues gets any."""

    # The derived dimensions that its code settled, as opposed to a default.
    inferred: tuple[str, ...] = ()
    # The values that its code shows, whether it claims them or not, with paths from the root.
    shown: Mapping[Pair, Sighting] = {}
    # The written values that are absent from its code.
    unsupported: tuple[Pair, ...] = ()
    # For a case in a data file, that file from the root, and the line.
    data: tuple[str, int] = ("", 0)
    # Whether it has such values and calls into the product, where the setting may be.
    may_need_helpers: bool = False


class Part(NamedTuple):
    """Some active parameters of a test, which the same jobs select."""

    jobs: tuple[str, ...]
    # The other jobs that may select them.
    possible_jobs: tuple[str, ...]
    # The ``[...]`` of their ids. There are none if all the test's active parameters fare alike.
    suffixes: tuple[str, ...] = ()
    # If no job can select them, the nearest commands: each one's job, its place, and why it leaves them out.
    near: tuple[tuple[str, str, str], ...] = ()
    # Whether a job may select them once a mistake that is reported elsewhere is mended.
    is_excused: bool = False
    # If only manual or muted commands are sure to select them, the best one: "muted" or "manual", its place, and why.
    weakness: tuple[str, ...] = ()

    @property
    def is_guarded(self) -> bool:
        return bool(self.jobs) and not self.weakness

    def is_only(self, kind: str) -> bool:
        """Tell whether they are "muted", or "manual", and no other command may select them."""
        return self.weakness[:1] == (kind,) and not self.possible_jobs

    @property
    def is_unrun(self) -> bool:
        return not self.jobs and not self.possible_jobs

    @property
    def is_unsure(self) -> bool:
        """Whether some job may select them, but none guards them."""
        return not self.is_guarded and bool(self.possible_jobs)


def named_parts(parts: Sequence[Part], of_test: Sequence[Part], is_wanted: Callable[[Part], bool]) -> dict[str, Part]:
    """Map the suffix of each wanted parameter to its part. If the test has no others, one empty suffix names all."""
    wanted = [part for part in parts if is_wanted(part)]
    if wanted and all(map(is_wanted, of_test)):
        return {"": wanted[0]}
    return {suffix: part for part in wanted for suffix in part.suffixes}


class JobCommand(NamedTuple):
    """A command of a job, as a snapshot keeps it."""

    # Empty for one from CI_JOBS.
    path: str
    line: int
    text: str
    # Why it cannot be read, if it cannot.
    doubt: str
    # The events that start it, for the CI systems that name them.
    triggers: tuple[str, ...] = ()


def triggers_of(commands: Iterable[JobCommand]) -> list[str]:
    return list(dict.fromkeys(event for command in commands for event in command.triggers))


class JobFacts(NamedTuple):
    """How a case fares in CI. The jobs that are sure to select it are among its values."""

    possible: tuple[str, ...] = ()
    parts: tuple[Part, ...] = ()

    def merged(self, other: JobFacts) -> JobFacts:
        possible, parts = self.possible + other.possible, self.parts + other.parts
        return JobFacts(tuple(dict.fromkeys(possible)), tuple(dict.fromkeys(parts)))


class Miss(NamedTuple):
    """An active parameter that ran in no report."""

    # "unrun" if it is in none, "skipped" if it is in some, or "unsure".
    kind: str
    reason: str
    # The ``[...]`` of its id. There is none if all the test's active parameters fare alike.
    suffix: str


class RunFacts(NamedTuple):
    """How a case fared in the reports of a run."""

    # Until the reports are read, the ``[...]`` of the id of each parameter that is active, and of each that is not.
    active: tuple[str, ...] = ("",)
    switched_off: tuple[str, ...] = ()
    # Why it did not pass, as a report says.
    note: str = ""
    misses: tuple[Miss, ...] = ()

    @property
    def suffixes(self) -> tuple[str, ...]:
        return self.active + self.switched_off

    def merged(self, other: RunFacts) -> RunFacts:
        """Of two sets of reports, a parameter ran in neither only if both miss it."""
        if self == other:
            return self
        theirs = {miss.suffix: miss for miss in other.misses}
        pairs = [(miss, theirs.get(miss.suffix) or theirs.get("")) for miss in self.misses]
        pairs += [(miss, each) for each in self.misses if not each.suffix for miss in other.misses if miss.suffix]
        misses = [
            max(one, two, key=lambda miss: MISS_KINDS.index(miss.kind))._replace(suffix=one.suffix)
            for one, two in pairs
            if two
        ]
        active = tuple(dict.fromkeys(self.active + other.active))
        switched_off = self.switched_off + other.switched_off
        return RunFacts(active, switched_off, self.note or other.note, tuple(misses))


class Making(NamedTuple):
    """What the stages need to know of a Python test's case. A finished case does not keep it."""

    variant: Variant = Variant(Test("", Position("", 0, 0), ()))
    # The marker that makes this claim. A test with several has a case for each.
    marker: Mark | None = None
    # The dimensions that the test writes, even as "", or that what cannot be read may write.
    written: frozenset[str] = frozenset()
    # The dimensions in which it has a mistake that is reported elsewhere.
    mistaken: frozenset[str] = frozenset()


class Case(NamedTuple):
    """One distinct claim of a test. Once it is finished, its values include the implied ones."""

    test: str
    position: Position
    values: Claim
    status: Status = "active"
    kind: Kind = "python"
    # Tells it from the same test's other parameters, where their claims differ.
    suffix: str = ""
    # False for a Bazel library, alias or suite, which has tags but covers nothing.
    is_test: bool = True
    # Whether it passed for one parameter or run, and failed for another.
    also_failed: bool = False
    labels: Labelling = Labelling()
    doubts: Doubts = Doubts()
    code: CodeFacts = CodeFacts()
    jobs: JobFacts = JobFacts()
    run: RunFacts = RunFacts()
    making: Making = Making()

    @property
    def id(self) -> str:
        return self.test + self.suffix

    @property
    def exact(self) -> bool:
        return self.doubts.exact

    @property
    def classified(self) -> bool:
        return self.labels.classified

    @property
    def covers(self) -> bool:
        return self.is_test and self.status in ("active", "passed")

    @property
    def file(self) -> str:
        """A Python test's file, from the root."""
        return self.test.partition("::")[0]

    @property
    def is_python(self) -> bool:
        """This goes by the id, since a snapshot does not keep the kind."""
        return "::" in self.test and self.file.endswith(".py")

    @property
    def leads(self) -> list[Pair]:
        """What its code shows, if it is unclassified. That counts for nothing, but says where to look."""
        return [] if self.labels.classified else list(self.code.shown)

    @property
    def claim_key(self) -> tuple[tuple[str, tuple[str, ...]], ...]:
        """Its values in a form that can be hashed."""
        return tuple(self.values.items())

    @property
    def entry_key(self) -> tuple[tuple[tuple[str, tuple[str, ...]], ...], tuple[Pair, ...]]:
        """What the cases of a test must share in order to be merged. Leads of different rows must not mix."""
        return tuple(sorted(self.values.items())), tuple(sorted(self.leads))

    @property
    def function(self) -> str:
        """Its test, without the name of a data case."""
        file, colons, name = self.test.partition("::")
        return file + colons + name.partition("[")[0] if self.code.data[0] else self.test

    def is_unsettled(self, name: str) -> bool:
        """Tell whether the test surely gives nothing in a dimension, and no stage has filled anything in."""
        return name not in self.making.written and name not in self.making.mistaken and name not in self.labels.derived

    def with_suffix(self, suffix: str) -> Case:
        """Take pytest's suffix. If that cannot be read, name the case after its claim, which every run shares."""
        if not suffix or UNKNOWN in suffix:
            parts = ["+".join(values) for values in self.values.values()] or [value for _, value in self.leads]
            suffix = f"[{'-'.join(parts)}]"
        return self._replace(suffix=suffix)

    def merged(self, other: Case) -> Case:
        """Combine two cases of one claim."""
        status, also_failed = outcome_of((self.status, other.status))
        # What a skipped parameter shows, lacks or may hide says nothing of one that runs.
        best = [case for case in (self, other) if case.status == status]
        first, last = best[0], best[-1]
        return self._replace(
            status=status,
            suffix=self.suffix or other.suffix,
            is_test=self.is_test or other.is_test,
            also_failed=self.also_failed or other.also_failed or also_failed,
            labels=self.labels.merged(other.labels),
            doubts=self.doubts.merged(other.doubts, hidden=first.doubts.hidden | last.doubts.hidden),
            code=self.code._replace(
                inferred=tuple(name for name in self.code.inferred if name in other.labels.derived),
                shown={**last.code.shown, **first.code.shown},
                unsupported=tuple(pair for pair in first.code.unsupported if pair in last.code.unsupported),
            ),
            jobs=self.jobs.merged(other.jobs),
            run=self.run.merged(other.run),
        )


def by_variant(cases: Iterable[Case]) -> Iterator[tuple[Variant, list[Case]]]:
    """Group unfinished cases by their parameters. The stages keep the cases of one variant together."""
    for _, group in itertools.groupby(cases, lambda case: id(case.making.variant)):
        alike = list(group)
        yield alike[0].making.variant, alike


def unsupported_throughout(cases: Sequence[Case]) -> set[Pair]:
    """Return the written values that are absent in each active case that claims them, or in all if none is active."""
    found = set()
    for name, value in {pair for case in cases for pair in case.code.unsupported}:
        claiming = [case for case in cases if value in case.values.get(name, ())]
        if all(
            (name, value) in case.code.unsupported for case in [each for each in claiming if each.covers] or claiming
        ):
            found.add((name, value))
    return found


def misses_in(cases: Iterable[Case]) -> dict[str, dict[str, str]]:
    """For each kind of miss, map the ids that have it to their reasons."""
    found: dict[str, dict[str, str]] = {kind: {} for kind in MISS_KINDS}
    for case in cases:
        for kind, reason, suffix in case.run.misses:
            found[kind].setdefault(case.test + suffix, reason)
    return found
