"""A taxonomy that has passed validation."""

from __future__ import annotations

import copy
import functools
import os
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from .._config.entries import takes_in
from .._config.settings import DEFAULT_MARKER
from .._model.declarations import Claim, Kind, Pair, Position, grouped
from .._support.paths import relative
from .._support.typos import misspells_mark, normalize, within_two_edits
from .formulas import Facts, Formula, Term, dimensions_of

if TYPE_CHECKING:
    from .._model.cases import Case
    from .extension import Extension
    from .sources.base import DimensionSource

# The dimension that CI_FILES and CI_JOBS declare.
JOB = "job"
BUILT_IN_MARKS = frozenset({"filterwarnings", "parametrize", "skip", "skipif", "usefixtures", "xfail"})


class Dimension:
    """One dimension of a taxonomy. Only validation sets its attributes."""

    def __init__(self, name: str, values: Mapping[str, str] | None, source: DimensionSource) -> None:
        self.name = name
        self.label = name
        # Each value with its description, in order. None for an open dimension.
        self.values = values
        self.source = source
        # The mark that its entry in DIM_SOURCES names, as in ``args:NAME``.
        self.mark = ""
        self.required = False
        self.multi = False
        self.renamed: Mapping[str, str | None] = {}
        self.probes: Mapping[str, tuple[str, ...]] = {}
        # Whether a test need not write it, and the clues of its values, as they are written.
        self.is_inferred = False
        self.clues: dict[str, list[str]] = {}
        self._ranks = {value: rank for rank, value in enumerate(values or ())}
        self._by_normalized: dict[str, list[str]] = {}
        for value in values or ():
            self._by_normalized.setdefault(normalize(value), []).append(value)

    @property
    def is_open(self) -> bool:
        return self.values is None

    @property
    def has_pairs(self) -> bool:
        """Whether two of its values make a cell, as LoRA together with MTP."""
        return self.multi and self.source.in_marker

    def lists(self, value: str) -> bool:
        """Tell whether the value is declared. An open dimension allows any value, but lists none."""
        return value in self._ranks

    def allows(self, value: str) -> bool:
        return self.values is None or value in self.values

    def description(self, value: str) -> str:
        """Return the value's description on one line, or an empty string."""
        return " ".join(self.values.get(value, "").split()) if self.values else ""

    def respellings(self, text: str) -> list[str]:
        """Return the values that differ from the text only in case, ``-``, ``_`` or spaces."""
        return self._by_normalized.get(normalize(text), [])

    def ordered(self, values: Iterable[str]) -> tuple[str, ...]:
        """Put values in their declared order, once each. An open dimension's are sorted."""
        return tuple(sorted(set(values), key=None if self.is_open else self._ranks.__getitem__))


class AcceptedGap(NamedTuple):
    pairs: tuple[Pair, ...]
    reason: str


def gap_key(pairs: Iterable[Pair]) -> str:
    """Spell values as a key of ACCEPTED_GAPS."""
    return " and ".join(f"{name}={value}" for name, value in pairs)


class Taxonomy:
    """The dimensions and values that tests may claim. Get one from ``load_taxonomy``; its attributes are private."""

    def __init__(
        self,
        dimensions: Mapping[str, Dimension],
        sources: Sequence[DimensionSource] = (),
        marker: str = DEFAULT_MARKER,
        invalid: tuple[Mapping[str, str], ...] = (),
        implies: tuple[tuple[Formula, tuple[Pair, ...]], ...] = (),
        requires: tuple[tuple[Formula, tuple[Formula, ...]], ...] = (),
        defaults: Sequence[tuple[str, Claim]] = (),
        accepted_gaps: Sequence[AcceptedGap] = (),
        extensions: Sequence[Extension] = (),
    ) -> None:
        self.dimensions = dimensions
        self.marker = marker
        self.invalid = invalid
        self.implies = implies
        self.requires = requires
        self.defaults = defaults
        self.accepted_gaps = accepted_gaps
        # All that has read tables of its own: the sources, and the features.
        self.extensions = extensions
        # The project root, and the taxonomy's own file.
        self.root = ""
        self.file = ""

        self.all_sources = sources
        self.used_sources = [source for source in sources if source.is_used()]
        # The dimensions that are keywords of the marker.
        self.keywords = {name: dimension for name, dimension in dimensions.items() if dimension.source.in_marker}
        self.required_keywords = frozenset(name for name, dimension in self.keywords.items() if dimension.required)
        self.inferred = [name for name, dimension in dimensions.items() if dimension.is_inferred]
        self.clues = {(name, value): texts for name, each in dimensions.items() for value, texts in each.clues.items()}
        self._selecting = [source for source in self.used_sources if source.selects]
        # The marks that some `-m` names, each with the keywords that it compares.
        self.selecting_marks = {
            name: each for source in self._selecting for name, each in source.selecting_marks().items()
        }
        # The marks that it declares besides the marker, each with its description.
        self.marks: dict[str, str] = {}
        # The marks whose arguments must be read.
        self.watched = {marker}
        # For a probe's dotted name, the values that a ``skipif`` on it claims.
        self.gates: dict[str, set[Pair]] = {}
        self.gated_dimensions: set[str] = set()
        self._meant: dict[str, str | None] = {}
        for source in self.used_sources:
            self.marks.update(source.declared_marks())
            self.watched.update(source.watched_marks())
            for probe, (name, value) in source.gates():
                self.gates.setdefault(probe, set()).add((name, value))
                self.gated_dimensions.add(name)

    def rebuilt(self, dimensions: Mapping[str, Dimension], source: DimensionSource) -> Taxonomy:
        """Return a taxonomy with other dimensions, in which a source replaces the one of its name, or is added."""
        kept = [each for each in self.all_sources if each.name != source.name]
        others = [each for each in self.extensions if each not in self.all_sources]
        rules = self.invalid, self.implies, self.requires, self.defaults, self.accepted_gaps
        taxonomy = Taxonomy(dimensions, [*kept, source], self.marker, *rules, [*kept, source, *others])
        taxonomy.root, taxonomy.file = self.root, self.file
        return taxonomy

    def rooted_at(self, root: str) -> Taxonomy:
        moved = copy.copy(self)
        moved.root = root
        return moved

    def can_label(self, kind: Kind) -> bool:
        return any(kind in source.kinds for source in self.used_sources)

    @property
    def reads_tags(self) -> bool:
        """Whether it says which Bazel tags are allowed, so that BUILD files are to be checked."""
        return any(source.reads_tags for source in self.used_sources)

    @property
    def has_plain_sources(self) -> bool:
        """Whether a Python test can claim a value without the marker."""
        return any(self.python_can_claim([name]) for name in self.dimensions if name not in self.keywords)

    @functools.cached_property
    def invalid_sets(self) -> list[frozenset[Pair]]:
        """The values of each entry of INVALID_COMBOS, with ``"lora,mtp"`` taken apart."""
        sets = []
        for rule in self.invalid:
            values = {
                name: text.split(",") if self.dimensions[name].has_pairs else [text] for name, text in rule.items()
            }
            sets.append(frozenset((name, value) for name in values for value in values[name]))
        return sets

    @property
    def has_selection(self) -> bool:
        """Whether some values follow from what pytest would select, so that ids and all marks can matter."""
        return bool(self._selecting)

    def selects_by(self, mark: str) -> bool:
        """Tell whether a mark of this name can decide if a test is selected."""
        return any(source.selects_by(mark) for source in self._selecting)

    @property
    def has_jobs(self) -> bool:
        return JOB in self.dimensions and self.dimensions[JOB].source.selects

    @property
    def needs_jobs(self) -> bool:
        """Whether a test that no CI job selects counts as skipped."""
        return self.has_jobs and self.dimensions[JOB].required

    @functools.cached_property
    def implied_by_jobs(self) -> frozenset[str]:
        """The dimensions in which a job can give a test a value."""
        return self.with_implied({JOB}) - {JOB} if self.has_jobs else frozenset()

    def with_implied(self, names: Collection[str]) -> frozenset[str]:
        """Return the dimensions, and those in which they could imply a value."""
        found = set(names)
        pending = list(found)
        while pending:
            current = pending.pop()
            for when, implied in self.implies:
                if current in dimensions_of(when):
                    added = {name for name, _ in implied} - found
                    found |= added
                    pending += added
        return frozenset(found)

    @property
    def has_rules_on_tests(self) -> bool:
        """Whether a test can have a finding that none of its marks has alone."""
        return bool(self.requires or self.clues) or self.has_plain_sources

    @property
    def asks_about_inferred(self) -> bool:
        """Whether an entry of IMPLIES or REQUIRES, or a source's selector, names an inferred dimension."""
        formulas = [when for when, _ in self.implies]
        formulas += [each for when, needs in self.requires for each in (when, *needs)]
        formulas += [each for source in self.used_sources for each in source.selectors()]
        return any(name in self.inferred for formula in formulas for name in dimensions_of(formula))

    def python_can_claim(self, names: Iterable[str]) -> bool:
        """Tell whether a Python test can claim values in all these dimensions."""
        return all("python" in self.dimensions[name].source.kinds for name in names)

    def lacking(self, claim: Claim, kind: Kind) -> list[str]:
        """Return the required dimensions that a claim has no value in, other than the marker's."""
        return [
            name
            for name, dimension in self.dimensions.items()
            if dimension.required and kind in dimension.source.kinds and name not in claim and name not in self.keywords
        ]

    def defaults_in(self, file: str) -> Claim:
        """Return the defaults for a path from the root. An empty one says that the dimension does not apply."""
        found: dict[str, tuple[str, ...]] = {}
        for path, defaults in self.defaults:
            if takes_in(path, file):
                found = {**defaults, **found}
        return found

    def why_accepted(self, cell: Collection[Pair]) -> str | None:
        """Return the reason of the first accepted gap that has all its values in the cell."""
        return next((gap.reason for gap in self.accepted_gaps if all(pair in cell for pair in gap.pairs)), None)

    def file_of(self, test: str, position: Position) -> str:
        """Return a test's file, from the root."""
        file, colons, _ = test.partition("::")
        if colons and file.endswith(".py"):
            return file
        return relative(position.path, self.root) if os.path.isabs(position.path) else position.path

    def facts_of(self, case: Case) -> Facts:
        return Facts(case.values, self.file_of(case.test, case.position), case.doubts.hidden)

    def how_to_claim(self, term: Term) -> str:
        """Say what a test needs in order to match a term."""
        return self.dimensions[term.dimension].source.how_to_claim(term, self)

    def misspells_marker(self, name: str, registered: Container[str] = ()) -> bool:
        """``registered`` is asked last, since its answer may take a search of the project."""
        return self._may_be_misspelt(name) and within_two_edits(name, self.marker) and name not in registered

    def meant_by_mark(self, name: str, registered: Container[str] = ()) -> str | None:
        """Return the plain mark that a name is a misspelling of."""
        if name not in self._meant:
            self._meant[name] = self._mark_near(name) if self._may_be_misspelt(name) else None
        return self._meant[name] if self._meant[name] and name not in registered else None

    def _mark_near(self, name: str) -> str | None:
        dimensions = [dimension for dimension in self.dimensions.values() if dimension.source.name == "mark"]
        near = [mark for dimension in dimensions for mark in dimension.respellings(name)]
        near += [mark for dimension in dimensions for mark in dimension.values or () if misspells_mark(name, mark)]
        return near[0] if near else None

    def _may_be_misspelt(self, name: str) -> bool:
        is_declared = (
            name == self.marker or name in self.marks or name in self.selecting_marks or name in BUILT_IN_MARKS
        )
        return bool(name) and not is_declared

    def is_about(self, mark: str) -> bool:
        """Tell whether a mark of this name is one of the taxonomy's, or may be meant as one."""
        if mark in self.watched or mark in self.marks:
            return True
        return self.misspells_marker(mark) or self.meant_by_mark(mark) is not None

    def dimensions_of_mark(self, mark: str) -> list[str]:
        """Return the dimensions that the marker, or another of the taxonomy's marks, gives values in."""
        if mark == self.marker and self.keywords:
            return list(self.keywords)
        return [name for name, each in self.dimensions.items() if each.source.is_claimed_by(mark, each)]

    def claim(self, pairs: Iterable[Pair], file: str | None = None) -> Claim:
        """Arrange values as a claim, with all that they imply."""
        values = grouped(pairs)
        self._add_implied(values, file)
        return self.in_order(values)

    def in_order(self, values: Mapping[str, Collection[str]]) -> Claim:
        """Put dimensions and their values in the taxonomy's order, and leave out empty dimensions."""
        return {name: each.ordered(values[name]) for name, each in self.dimensions.items() if values.get(name)}

    def _add_implied(self, values: dict[str, set[str]], file: str | None) -> None:
        """An implied value can imply more, so repeat until no further entry of IMPLIES applies."""
        facts = Facts(values, file)
        unapplied = list(self.implies)
        while applying := [(when, implied) for when, implied in unapplied if when.truth(facts)]:
            for when, implied in applying:
                unapplied.remove((when, implied))
                for name, value in implied:
                    values.setdefault(name, set()).add(value)
