"""The first stage: the cases of a test as it is written. Static and live marks both come through here."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence

from .._model.cases import Case, Doubts, Labelling, Making, Status
from .._model.declarations import Doubt, Labels, Mark, Position, Test, grouped
from .._model.variants import Variant
from .._taxonomy.items import FoundValues
from .._taxonomy.schema import Taxonomy
from .variants import VariantReader

_Marks = tuple[Mark, ...]
_NO_DOUBT = Doubts()


class ClaimReader:
    """Makes the cases of Python tests. ``registered`` are the marks that the project declares to pytest."""

    def __init__(self, taxonomy: Taxonomy, registered: Container[str], *, rows_matter: bool = True) -> None:
        self._taxonomy = taxonomy
        self._registered = registered
        self._variants = VariantReader(taxonomy, rows_matter=rows_matter)

    def as_written(self, test: Test, *, required: bool = False) -> list[Case]:
        """Return a case for each marker of each variant. ``required`` says that the test must be classified."""
        cases = [case for variant in self._variants.variants(test) for case in self._cases_of(variant, required)]
        for case in cases:
            if not case.exact:  # doubt about the marks of one parameter goes for the whole test
                doubt = why_inexact([mark for mark in case.making.variant.all_marks() if not mark.only_selects], test)
                return [with_unread_marks(each, doubt, self._taxonomy) for each in cases]
        return cases

    def _cases_of(self, variant: Variant, required: bool) -> Iterator[Case]:
        taxonomy, test, marks = self._taxonomy, variant.test, variant.all_marks()
        markers = _winning_markers((variant.marks, *test.levels), taxonomy)
        # A mistake that is reported by itself must not also count against the test.
        missed = {*test.missed_labels, *filter(None, (self._misspelt_as(mark.name) for mark in marks))}
        labelled = bool(markers) or taxonomy.marker in missed
        status: Status = "skipped" if any(mark.skips and mark.certain for mark in marks) else "active"
        certain = [mark for mark in marks if mark.certain]
        # Each marker is a claim of its own. A test with none still has one claim, from its other marks.
        claiming: list[Mark | None] = [marker for marker in markers if marker.certain]
        for marker in claiming or [None]:
            found = FoundValues(taxonomy)
            for mark in marks:
                if not mark.certain and not mark.only_selects:
                    found.doubt(*self._hidden_by(mark))
                    found.written.update(taxonomy.dimensions_of_mark(mark.name) if mark.name else taxonomy.dimensions)
            found.uncertain_dimensions.update(test.uncertain_dimensions, *map(taxonomy.dimensions_of_mark, missed))
            labels = Labels("python", test.id, certain, marker)
            found.add_labels(labels)
            making = Making(variant, marker, frozenset(found.written), frozenset(found.uncertain_dimensions))
            yield written_case(found, labels, test.position, status, making, labelled=labelled, required=required)

    def _hidden_by(self, mark: Mark) -> Iterable[str]:
        """Return the dimensions that a mark in doubt bears on."""
        taxonomy = self._taxonomy
        if not mark.name:
            return [name for name, dimension in taxonomy.dimensions.items() if dimension.source.can_hide_in_marks]
        if mark.name == "skipif":
            return taxonomy.gated_dimensions
        return taxonomy.dimensions_of_mark(mark.name)

    def _misspelt_as(self, name: str) -> str | None:
        """Return the label that a mark's name is a misspelling of."""
        if self._taxonomy.misspells_marker(name, self._registered):
            return self._taxonomy.marker
        return self._taxonomy.meant_by_mark(name, self._registered)


def written_case(
    found: FoundValues,
    labels: Labels,
    position: Position,
    status: Status,
    making: Making = Making(),  # noqa: B008
    *,
    labelled: bool,
    required: bool,
) -> Case:
    """Make a case of the values that the sources have found in a test, a target or a name."""
    taxonomy = found.taxonomy
    values = taxonomy.in_order(grouped(found.pairs))
    # The marker's keywords are left out, since too many values there are reported where they are written.
    single = [name for name in values if name not in taxonomy.keywords and not taxonomy.dimensions[name].multi]
    too_many = tuple([(name, values[name]) for name in single if len(values[name]) > 1])
    doubts = _NO_DOUBT
    if not found.exact or found.uncertain_dimensions:
        hidden, uncertain = map(taxonomy.with_implied, (found.hidden_dimensions, found.uncertain_dimensions))
        doubts = Doubts(found.exact, hidden=hidden, uncertain=uncertain)
    labelling = Labelling(labelled, False, required, "", tuple(found.unknown_name_parts), too_many)
    return Case(labels.id, position, values, status, labels.kind, labels=labelling, doubts=doubts, making=making)


def with_unread_marks(case: Case, doubt: Doubt, taxonomy: Taxonomy) -> Case:
    return case._replace(doubts=case.doubts.because(doubt, taxonomy.root)._replace(marks_are_exact=False))


def why_inexact(marks: Sequence[Mark], test: Test) -> Doubt:
    """Return the first of these marks that cannot be read, or else the first of their values that cannot."""
    for mark in marks:
        if not mark.certain:
            cause = mark.doubt or f"whether {mark.name} is applied depends on running code"
            return Doubt(mark.applied or mark.position, cause)
    for mark in marks:
        for arms in (*mark.positional, *(keyword.arms for keyword in mark.keywords)):
            unreadable = [part for part in (*arms, *arms[0].items) if part.kind in ("unreadable", "pending")]
            if unreadable or len(arms) > 1:
                return Doubt((*unreadable, *arms)[0].position, f"a value of {mark.name} depends on running code")
        if mark.rest:
            return Doubt(mark.rest.position, f"the **arguments of {mark.name} depend on running code")
    return Doubt(test.position, "a value depends on running code")


def _winning_markers(levels: Sequence[_Marks], taxonomy: Taxonomy) -> list[Mark]:
    """Return the markers of the most specific level that has any. Those of other levels add nothing."""
    if not taxonomy.keywords:
        return []
    for level in levels:
        markers = [mark for mark in level if mark.name == taxonomy.marker]
        if markers:
            return markers
    return []
