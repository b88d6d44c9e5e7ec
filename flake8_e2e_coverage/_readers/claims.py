"""From a test's marks, tags and id to what it claims. Static and live marks both come through here."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Container, Iterable, Iterator, Sequence, Sized
from typing import TYPE_CHECKING, NamedTuple, cast

from .._model.cases import Case, Status
from .._model.declarations import (
    UNKNOWN,
    Doubt,
    Evidence,
    Labels,
    Mark,
    Pair,
    Part,
    Position,
    Sighting,
    Table,
    Test,
    Written,
    starts_with,
)
from .._support.paths import relative
from .._taxonomy.formulas import any_true
from .._taxonomy.schema import JOB, Taxonomy
from .cases import CaseBuilder

if TYPE_CHECKING:
    from .python.selector import JobSelector

# Several `parametrize` marks on one test multiply. Past this many combinations of their marks, the test is inexact.
MAX_COMBINATIONS = 10_000

# The code of a test is read once for each case. Past this many, what depends on the row is unsure.
MAX_CASES = 2_000

# Stands among the marks of a case that pytest's settings deselect. With its dot, no `-m` or `-k` can name it.
_DESELECTED = "pytest.deselected"

_Marks = tuple[Mark, ...]
# The index of a row in each table, or None where that is not known.
_Rows = tuple[int | None, ...]


class _Group(NamedTuple):
    """The rows of a table that must give the same claim."""

    marks: _Marks
    # That of the first, for messages.
    name: str
    indexes: list[int]


class _Parameter(NamedTuple):
    """One group of rows from each of a test's tables."""

    marks: _Marks = ()
    name: str = ""
    groups: Sequence[_Group] = ()
    # Its rows in each table, if a skip has left it fewer than its groups have.
    columns: Sequence[Sequence[int | None]] = ()
    # Once its code is read, those of its rows that show the same, and what they show.
    rows: Sequence[_Rows] = ()
    evidence: Evidence | None = None


class _Claims(NamedTuple):
    """The cases of some parameters, which are alike in their marks and their jobs."""

    parameter: _Parameter
    cases: list[Case]
    # None if there are no jobs, or these parameters are skipped.
    part: Part | None = None


class ClaimReader:
    """Makes the cases of Python tests."""

    def __init__(self, taxonomy: Taxonomy, registered: Container[str], jobs: JobSelector | None = None) -> None:
        self._taxonomy = taxonomy
        self._registered = registered
        self._jobs = jobs
        # Many tests may share the rows of one table. They are kept here too, so that nothing else can take their id.
        self._groups: dict[int, tuple[Table, list[_Group]]] = {}
        self.not_implied: dict[Position | None, set[str]] = {}

    def cases_of(self, test: Test, *, required: bool) -> list[Case]:
        """Return one case for each distinct claim of a test, or of each of its data cases."""
        if not test.data:
            claims = self._claims_of_all(test, self._with_evidence(test), required)
            return self._merged(test, claims, _unsupported(claims, test))
        by_data = [self._claims_of_all(test, [_Parameter(evidence=each)], required) for _, each in test.data]
        unsupported = _unsupported([each for claims in by_data for each in claims], test)
        cases = []
        for (data, _), claims in zip(test.data, by_data, strict=True):
            place = relative(data.position.path, self._taxonomy.root), data.position.line
            merged = self._merged(test, claims, unsupported)
            cases += [each._replace(test=f"{test.id}[{data.name}]", data=place, suffix="") for each in merged]
        return cases

    def _claims_of_all(self, test: Test, parameters: Iterable[_Parameter], required: bool) -> list[_Claims]:
        return [each for parameter in parameters for each in self._claims_of(test, parameter, required)]

    def _merged(self, test: Test, claims: Sequence[_Claims], unsupported: Container[Pair]) -> list[Case]:
        match claims:
            case [_Claims(_, [only], None)] if only.marks_are_exact and not only.unsupported:  # as most tests are
                return [only]
        differ = len({each.part[:2] for each in claims if each.part}) > 1
        named = _with_unclassified_named([self._named(test, each, differ) for each in claims])
        firsts = [functools.partial(_first_suffix, test, each) for each in claims]
        cases = merge_parameters(list(zip(firsts, named, strict=True)))
        for index, case in enumerate(cases):
            if case.unsupported:
                cases[index] = case._replace(unsupported=tuple(p for p in case.unsupported if p in unsupported))
        # Doubt about the marks of one parameter goes for the whole test.
        for parameter, own, _ in claims:
            if not all(case.marks_are_exact for case in own):
                doubt = _why_inexact([*parameter.marks, *itertools.chain(*test.levels)], test, for_jobs=False)
                return [case.inexact(doubt, self._taxonomy.root)._replace(marks_are_exact=False) for case in cases]
        return cases

    def evidence_of(self, test: Test, *, active: bool = False) -> list[tuple[str, Evidence]]:
        """Return the suffix and the evidence of each case, or of each active one, in pytest's order."""
        found = []
        for parameter in self._with_evidence(test):
            is_skipped = any(mark.skips and mark.certain for mark in parameter.marks)
            if parameter.evidence and not (active and is_skipped):
                found += [(rows, _suffix(test, rows), parameter.evidence) for rows in parameter.rows]
        return [(suffix, evidence) for _, suffix, evidence in sorted(found, key=lambda each: _order(each[0]))]

    def _with_evidence(self, test: Test) -> list[_Parameter]:
        """Return the parameters that may differ in their marks, or in what their code shows."""
        parameters = self._with_skips(test)
        if test.evidence is None:
            return parameters
        columns = [_indexes(test, parameter) for parameter in parameters]
        if sum(math.prod(map(len, each)) for each in columns) > MAX_CASES:
            blind = test.evidence((None,) * len(test.tables))
            unsure = dict.fromkeys(self._taxonomy.evidence.clues, Sighting(test.position, ""))
            blind = blind._replace(unsure=unsure, limit=f"it has more than {MAX_CASES:,} cases")
            return [parameter._replace(evidence=blind) for parameter in parameters]
        divided: dict[object, _Parameter] = {}
        for number, parameter in enumerate(parameters):
            for rows in itertools.product(*columns[number]):
                evidence = test.evidence(rows)
                key = number, tuple(map(frozenset, evidence.claims)), frozenset(evidence.unsure), evidence.possible
                alike = divided.setdefault(key, parameter._replace(rows=[], evidence=evidence))
                cast(list[_Rows], alike.rows).append(rows)
        return sorted(divided.values(), key=lambda each: _order(each.rows[0]))

    def _with_skips(self, test: Test) -> list[_Parameter]:
        """Return the parameters that may differ in their marks, or in being switched off for their values or ids."""
        parameters = self._parameters(test)
        if not test.row_skip and not test.deselected:
            return parameters
        return [each for parameter in parameters for each in _divided_by_skips(test, parameter, self._jobs is not None)]

    def skipped_suffixes(self, test: Test) -> set[str]:
        """Return the suffixes of the cases that leave at the top of the test for their parameters."""
        if not test.row_skip:
            return set()
        divided = [each for parameter in self._parameters(test) for each in _divided_by_skips(test, parameter, True)]
        return {
            suffix for each in divided if any(mark.skips for mark in each.marks) for suffix in _suffixes(test, each)
        }

    def suffixes_of(self, test: Test) -> list[str]:
        return [suffix for parameter in self._parameters(test) for suffix in _suffixes(test, parameter)]

    def _named(self, test: Test, claims: _Claims, differ: bool) -> tuple[str, list[Case]]:
        """Give the cases their part. Its ids are wanted only if the test's parameters differ in their jobs."""
        parameter, cases, part = claims
        if part is None:
            return parameter.name, cases
        suffixes = (part.suffixes or _suffixes(test, parameter)) if differ else ()
        part = part._replace(suffixes=tuple(dict.fromkeys(each.replace(UNKNOWN, "...") for each in suffixes)))
        name = parameter.name or "".join(part.suffixes[:1])[1:-1]
        return name, [case._replace(parts=(part,)) for case in cases]

    def _parameters(self, test: Test) -> list[_Parameter]:
        """Return the parameters that may differ in their marks."""
        if not test.tables:
            return [_Parameter()]
        tables = [self._groups_of(table) for table in test.tables]
        if _has_too_many_combinations(tables):
            cause = "its parameters have too many combinations of marks"
            return [_Parameter((Mark("", test.position, certain=False, doubt=cause),))]
        parameters = []
        for groups in itertools.product(*tables):
            marks = tuple(mark for group in groups for mark in group.marks)
            name = "-".join(group.name for group, table in zip(groups, tables, strict=True) if len(table) > 1)
            parameters.append(_Parameter(marks, name, groups))
        return parameters

    def _groups_of(self, table: Table) -> list[_Group]:
        if id(table.rows) not in self._groups:
            groups: dict[object, _Group] = {}
            for index, row in enumerate(table.rows):
                marks = tuple(filter(self._can_affect_case, row.marks))
                key = tuple(map(_without_positions, marks))
                groups.setdefault(key, _Group(marks, row.name, [])).indexes.append(index)
            self._groups[id(table.rows)] = table, list(groups.values())
        return self._groups[id(table.rows)][1]

    def _can_affect_case(self, mark: Mark) -> bool:
        if not mark.certain or mark.gates or mark.skips or self._taxonomy.is_about(mark.name):
            return True
        return self._taxonomy.jobs is not None and self._taxonomy.jobs.minds(mark.name)

    def _claims_of(self, test: Test, parameter: _Parameter, required: bool) -> Iterator[_Claims]:
        taxonomy = self._taxonomy
        levels = (parameter.marks, *test.levels)
        marks = list(itertools.chain(*levels))
        markers = _winning_markers(levels, taxonomy)
        # A mistake that is reported by itself must not also count against the test.
        missed = {*test.missed_labels, *filter(None, (self._misspelt_as(mark.name) for mark in marks))}
        labelled = bool(markers) or taxonomy.marker in missed
        status: Status = "skipped" if any(mark.skips and mark.certain for mark in marks) else "active"
        # Each marker is a claim of its own. A test with none still has one claim, from its other marks.
        claiming: list[Mark | None] = [marker for marker in markers if marker.certain]
        numbers = range(len(parameter.evidence.claims) if parameter.evidence else 1)
        each_claim = list(itertools.product(claiming or [None], numbers))
        builders = [self._builder(test, marks, marker, missed, parameter, number) for marker, number in each_claim]

        def cases(builders: Iterable[CaseBuilder], status: Status) -> list[Case]:
            return [
                b.case(test.id, test.position, "python", status, labelled=labelled, required=required) for b in builders
            ]

        is_deselected = any(mark.name == _DESELECTED and mark.certain for mark in marks)
        if self._jobs is None:
            yield _Claims(parameter, cases(builders, "skipped" if is_deselected else status))
            return
        for part, doubt in self._jobs.parts_of(test, marks, builders, lambda: _suffixes(test, parameter)):
            in_jobs = [builder.in_jobs(part) for builder in builders]
            for (marker, _), builder in zip(each_claim, in_jobs, strict=True):
                lacking = taxonomy.implied_by_jobs - builder.settled_by_jobs()
                self.not_implied.setdefault(marker and marker.applied, set()).update(lacking)
            # A job can select a deselected case only if it replaces the settings' addopts.
            is_active = status == "active" and not (is_deselected and part.is_unrun)
            found = cases(in_jobs, "active" if is_active and not (part.is_unrun and taxonomy.needs_jobs) else "skipped")
            if part.is_unrun and self._jobs.may_select_once_mended(test, builders):
                part = part._replace(is_excused=True)
                found = [each._replace(uncertain_dimensions=each.uncertain_dimensions | {JOB}) for each in found]
            if part.possible_jobs:
                doubt = doubt or _why_inexact([*marks, *test.added_marks], test, for_jobs=True)
                found = [case.inexact(doubt, taxonomy.root) for case in found]
            yield _Claims(parameter, found, part if is_active else None)

    def _builder(
        self,
        test: Test,
        marks: Sequence[Mark],
        marker: Mark | None,
        missed: Iterable[str],
        parameter: _Parameter,
        claim: int,
    ) -> CaseBuilder:
        taxonomy = self._taxonomy
        builder = CaseBuilder(taxonomy, parameter.evidence, claim)
        in_doubt = [mark for mark in marks if not mark.certain and not mark.only_for_jobs]
        for mark in in_doubt:
            builder.doubt(*self._hidden_by(mark))
        builder.uncertain_dimensions.update(test.uncertain_dimensions, *map(taxonomy.dimensions_of_mark, missed))
        builder.written.update(self._possibly_written(in_doubt))
        builder.add_labels(Labels("python", test.id, [mark for mark in marks if mark.certain], marker))
        return builder

    def _hidden_by(self, mark: Mark) -> Iterable[str]:
        """Return the dimensions that a mark in doubt bears on. Each job says for itself whether it minds the mark."""
        taxonomy = self._taxonomy
        if not mark.name:
            return [name for name, each in taxonomy.dimensions.items() if each.source.name not in ("name", JOB)]
        if mark.name == "skipif":
            return taxonomy.gated_dimensions
        return taxonomy.dimensions_of_mark(mark.name)

    def _possibly_written(self, in_doubt: Iterable[Mark]) -> Iterator[str]:
        """Yield the dimensions in which these marks may give a value."""
        for mark in in_doubt:
            yield from self._taxonomy.dimensions_of_mark(mark.name) if mark.name else self._taxonomy.dimensions

    def _misspelt_as(self, name: str) -> str | None:
        """Return the label that a mark's name is a misspelling of."""
        if self._taxonomy.misspells_marker(name, self._registered):
            return self._taxonomy.marker
        return self._taxonomy.meant_by_mark(name, self._registered)


def _divided_by_skips(test: Test, parameter: _Parameter, ids_matter: bool) -> list[_Parameter]:
    """Divide a parameter's rows into those that run and those that are switched off, which get a mark for that."""
    columns = _indexes(test, parameter)
    goes_by_id = test.deselected and "" not in test.deselected
    deciding = test.row_skip.tables if test.row_skip else ()
    if goes_by_id:
        deciding = range(len(columns))
    # For the rows in all deciding tables but the last, and the marks that follow, the rows in the last.
    alike: dict[tuple[_Rows, _Marks], list[int | None]] = {}
    for number, chosen in enumerate(itertools.product(*(columns[table] for table in deciding))):
        if number == MAX_COMBINATIONS:
            cause = "it has too many cases to tell which of them are skipped"
            return [
                parameter._replace(marks=(*parameter.marks, Mark("skip", test.position, certain=False, doubt=cause)))
            ]
        rows = dict(zip(deciding, chosen, strict=True))
        marks = _switching_off(test, [rows.get(table) for table in range(len(columns))])
        if not marks and not ids_matter and not test.evidence:  # all make one claim, and a case of it runs
            return [parameter]
        alike.setdefault((chosen[:-1], marks), []).extend(chosen[-1:])
    if len(kinds := {marks for _, marks in alike}) == 1:
        return [parameter._replace(marks=parameter.marks + kinds.pop())]
    divided = []
    for (first, marks), last in alike.items():
        narrowed = dict(zip(deciding, [*([row] for row in first), last], strict=True))
        own = [narrowed.get(table, column) for table, column in enumerate(columns)]
        divided.append(parameter._replace(marks=parameter.marks + marks, columns=own))
    return divided


def _switching_off(test: Test, rows: Sequence[int | None]) -> _Marks:
    if test.row_skip and test.row_skip.applies(rows):
        return (Mark("skip", test.position, skips=True),)
    is_deselected = any_true([starts_with(_suffix(test, rows), each) for each in test.deselected])
    if is_deselected is False:
        return ()
    doubt = "" if is_deselected else "addopts deselects some ids of it, and its own cannot be read"
    return (Mark(_DESELECTED, test.position, certain=not doubt, doubt=doubt),)


def _why_inexact(marks: Sequence[Mark], test: Test, *, for_jobs: bool) -> Doubt:
    for mark in marks:
        if not mark.certain and (for_jobs or not mark.only_for_jobs):
            cause = mark.doubt or f"whether {mark.name} is applied depends on running code"
            return Doubt(mark.applied or mark.position, cause)
    for mark in marks:
        if for_jobs and mark.unreadable_arguments:
            cause = f"the argument {mark.unreadable_arguments[0]} of {mark.name} depends on running code"
            return Doubt(mark.applied or mark.position, cause)
        for arms in (*mark.positional, *(keyword.arms for keyword in mark.keywords)):
            unreadable = [part for part in (*arms, *arms[0].items) if part.kind in ("unreadable", "pending")]
            if unreadable or len(arms) > 1:
                return Doubt((*unreadable, *arms)[0].position, f"a value of {mark.name} depends on running code")
        if mark.rest:
            return Doubt(mark.rest.position, f"the **arguments of {mark.name} depend on running code")
    return Doubt(test.position, "a value depends on running code")


def _unsupported(claims: Sequence[_Claims], test: Test) -> set[Pair]:
    """Return the written values that are absent in every active case that claims them, or in all if none is active."""
    cases = [case for each in claims for case in each.cases]
    found = set()
    for name, value in {pair for case in cases for pair in case.unsupported} - test.supported:
        claiming = [case for case in cases if value in case.values.get(name, ())]
        if all((name, value) in case.unsupported for case in [each for each in claiming if each.covers] or claiming):
            found.add((name, value))
    return found


def _suffixes(test: Test, parameter: _Parameter) -> Sequence[str]:
    """Return what follows the test's name in the id of each of these parameters."""
    if parameter.rows:
        return [_suffix(test, rows) for rows in parameter.rows]
    columns = _indexes(test, parameter)
    if _has_too_many_combinations(columns):
        columns = [[None]] * len(columns)
    return [_suffix(test, rows) for rows in itertools.product(*columns)]


def _first_suffix(test: Test, claims: _Claims) -> str:
    parameter, _, part = claims
    if part and part.suffixes:
        return part.suffixes[0]
    return _suffix(test, parameter.rows[0] if parameter.rows else [each[0] for each in _indexes(test, parameter)])


def _suffix(test: Test, rows: Sequence[int | None]) -> str:
    if test.suffix is not None:
        return test.suffix
    if test.named_by == "decorator":
        return UNKNOWN
    ids = [UNKNOWN if row is None else table.ids()[row] for row, table in zip(rows, test.tables, strict=True)]
    if test.named_by == "hook":  # its parameters may stand anywhere among these
        return f"[{UNKNOWN.join(['', *ids, ''])}]"
    return f"[{'-'.join(ids)}]" if ids else ""


def _order(rows: _Rows) -> list[int]:
    return [row or 0 for row in rows]


def _indexes(test: Test, parameter: _Parameter) -> list[Sequence[int | None]]:
    """Return its rows in each table. To follow calls may give more rows than the marks were read from."""
    if parameter.columns:
        return list(parameter.columns)
    columns: list[Sequence[int | None]] = []
    for group, table in itertools.zip_longest(parameter.groups, test.tables):
        length = len(table.ids())
        if group and length and len(group.indexes) == len(table.rows):
            columns.append(range(length))
        else:
            columns.append(group.indexes if group and length == len(table.rows) else [None])
    return columns


def _with_unclassified_named(cases_by_parameter: Sequence[tuple[str, list[Case]]]) -> list[list[Case]]:
    """Where only some parameters lack a label, name them."""
    if not any(all(case.classified for case in cases) for _, cases in cases_by_parameter):
        return [cases for _, cases in cases_by_parameter]
    return [
        [case if case.classified else case._replace(parameter=name) for case in cases]
        for name, cases in cases_by_parameter
    ]


def merge_parameters(parameters: Sequence[tuple[Callable[[], str], Sequence[Case]]]) -> list[Case]:
    """Merge the cases of a test's parameters, each of which comes with a way to get its suffix.

    They have a suffix only if the parameters differ in their claims.
    """
    if len(parameters) == 1 and len(parameters[0][1]) == 1:
        return list(parameters[0][1])
    merged: dict[object, Case] = {}
    suffixes: dict[object, Callable[[], str]] = {}
    for suffix, cases in parameters:
        for case in cases:
            key = case.entry_key
            # An entry that passed must not bear the id of a parameter that failed.
            if key not in merged or (case.status == "passed" and merged[key].status != "passed"):
                suffixes[key] = suffix
            merged[key] = merged[key].merged(case) if key in merged else case
    if all({case.entry_key for case in cases} == merged.keys() for _, cases in parameters):
        return list(merged.values())
    return [case.with_suffix(suffixes[key]()) for key, case in merged.items()]


def _has_too_many_combinations(tables: Sequence[Sized]) -> bool:
    """One table is never too long, since it gives no more combinations than it has rows."""
    sizes = [len(table) for table in tables if len(table) > 1]
    return len(sizes) > 1 and math.prod(sizes) > MAX_COMBINATIONS


def _without_positions(mark: Mark) -> object:
    """Return a key that is equal for marks that say the same thing in different places."""

    def value_key(arms: Iterable[Written]) -> object:
        return tuple((arm.kind, arm.text, value_key(arm.items)) for arm in arms)

    keywords = tuple((keyword.name.text, value_key(keyword.arms)) for keyword in mark.keywords)
    positional = tuple(map(value_key, mark.positional))
    arguments = mark.rest is None, keywords, positional, mark.compared_arguments, mark.unreadable_arguments
    return mark.name, mark.called, mark.certain, mark.only_for_jobs, mark.skips, mark.gates, arguments


def _winning_markers(levels: Sequence[_Marks], taxonomy: Taxonomy) -> list[Mark]:
    """Return the markers of the most specific level that has any. Those of other levels add nothing."""
    if not taxonomy.keywords:
        return []
    for level in levels:
        markers = [mark for mark in level if mark.name == taxonomy.marker]
        if markers:
            return markers
    return []
