"""What a test claims, once it has been read."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, NamedTuple

from .._support.paths import is_inside, relative
from .declarations import UNKNOWN, Claim, Doubt, Kind, Pair, Part, Position, Sighting

Status = Literal["active", "skipped", "passed", "failed"]
_STATUS_ORDER = ("passed", "failed", "active", "skipped")


class Case(NamedTuple):
    """One distinct claim of a test. Its values include the implied ones."""

    test: str
    position: Position
    values: Claim
    status: Status = "active"
    exact: bool = True
    kind: Kind = "python"
    # Tells it from the same test's other parameters, where their claims differ.
    suffix: str = ""
    # Whether it carries what classifies its kind: the marker, a tag or a matching name.
    labelled: bool = False
    # Whether it has all that COV009 asks for, and whether it must.
    classified: bool = False
    required: bool = False
    # Dimensions in which a mistake that is reported elsewhere may hide a value.
    uncertain_dimensions: frozenset[str] = frozenset()
    # If it is inexact, the dimensions in which it may have more values than could be read.
    hidden_dimensions: frozenset[str] = frozenset()
    # Parts of its name that are no values, and several values where one is allowed.
    unknown_name_parts: tuple[Pair, ...] = ()
    too_many_values: tuple[tuple[str, tuple[str, ...]], ...] = ()
    # Why it is inexact, with the file and line of the cause.
    reason: str = ""
    # That file, from the root, and that line.
    reason_place: tuple[str, int] = ("", 0)
    # One of the parameters that make this claim, if the test's parameters differ in their claims.
    parameter: str = ""
    # False for a Bazel library, alias or suite, which has tags but covers nothing.
    is_test: bool = True
    # Whether it passed for one parameter or run, and failed for another.
    also_failed: bool = False
    # The dimensions that it did not write, and that were filled in for it.
    derived: tuple[str, ...] = ()
    # Those of them that its code settled, as opposed to a default.
    inferred: tuple[str, ...] = ()
    # The values that its code shows, whether it claims them or not, with paths from the root.
    shown: Mapping[Pair, Sighting] = {}
    # The written values for which its code has no evidence.
    unsupported: tuple[Pair, ...] = ()
    # False if it is inexact for its marks, so that rules must leave it alone. Doubt from evidence or jobs is less.
    marks_are_exact: bool = True
    # The jobs that may select it, besides those in its values.
    possible_jobs: tuple[str, ...] = ()
    # For a case in a data file, that file from the root, and the line.
    data: tuple[str, int] = ("", 0)
    # How its active parameters fare with the jobs.
    parts: tuple[Part, ...] = ()

    @property
    def id(self) -> str:
        return self.test + self.suffix

    @property
    def covers(self) -> bool:
        return self.is_test and self.status in ("active", "passed")

    @property
    def is_python(self) -> bool:
        """This goes by the id, since a snapshot does not keep the kind."""
        file, colons, _ = self.test.partition("::")
        return bool(colons) and file.endswith(".py")

    @property
    def unrun(self) -> list[Part]:
        return [part for part in self.parts if part.is_unrun]

    @property
    def leads(self) -> list[Pair]:
        """What its code shows, if it is unclassified. That counts for nothing, but says where to look."""
        if self.classified:
            return []
        return list(self.shown)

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
        return file + colons + name.partition("[")[0] if self.data[0] else self.test

    def inexact(self, doubt: Doubt, root: str) -> Case:
        path, line, _ = doubt.position
        if is_inside(path, root):  # a Bazel query may come from another machine
            path = relative(path, root)
        return self._replace(exact=False, reason=f"{path}:{line}: {doubt.cause}", reason_place=(path, line))

    def with_suffix(self, suffix: str) -> Case:
        """Take pytest's suffix. If that cannot be read, name it after its claim, which is the same in every run."""
        if not suffix or UNKNOWN in suffix:
            parts = ["+".join(values) for values in self.values.values()] or [value for _, value in self.leads]
            suffix = f"[{'-'.join(parts)}]"
        return self._replace(suffix=suffix)

    def merged(self, other: Case) -> Case:
        """Combine two cases of one claim. A pass anywhere counts, and the outcome of a run beats a static status."""
        statuses = {self.status, other.status}
        status = min(statuses, key=_STATUS_ORDER.index)
        # What a skipped parameter may hide is not covered by one that runs.
        hidden = [case.hidden_dimensions for case in (self, other) if case.status == status]
        best = self if self.status == status else other
        return self._replace(
            status=status,
            hidden_dimensions=frozenset().union(*hidden),
            also_failed=self.also_failed or other.also_failed or statuses == {"passed", "failed"},
            is_test=self.is_test or other.is_test,
            exact=self.exact and other.exact,
            marks_are_exact=self.marks_are_exact and other.marks_are_exact,
            possible_jobs=tuple(dict.fromkeys(self.possible_jobs + other.possible_jobs)),
            parts=tuple(dict.fromkeys(self.parts + other.parts)),
            suffix=self.suffix or other.suffix,
            parameter=self.parameter or other.parameter,
            reason=self.reason or other.reason,
            reason_place=self.reason_place if self.reason else other.reason_place,
            labelled=self.labelled and other.labelled,
            classified=self.classified and other.classified,
            uncertain_dimensions=self.uncertain_dimensions & other.uncertain_dimensions,
            too_many_values=self.too_many_values or other.too_many_values,
            derived=tuple(name for name in self.derived if name in other.derived),
            inferred=tuple(name for name in self.inferred if name in other.derived),
            shown={**other.shown, **self.shown} if self.status == other.status else best.shown,
            unsupported=tuple(dict.fromkeys(self.unsupported + other.unsupported)),
        )
