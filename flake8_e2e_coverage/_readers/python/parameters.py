"""All the tables of parameters that a test runs with: its own, its fixtures', and those that a hook may add."""

from __future__ import annotations

import os
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ..._infer import Scope
from ..._infer.values import Const, Defined, Fixture, MarkValue, Value, constant, place_of, text_of
from ..._model.declarations import Mark, Table
from .fixtures import Hook, Offered, Provider, Providers, fixtures_used, requested_by
from .marks import MarkReader, doubt
from .rows import TableValues
from .tables import TableReader

# Parameters of fixtures come in this order in an id, before those of function scope.
_WIDE_SCOPES = ("session", "package", "module", "class")
# The fixtures of pytest and of common plugins that bring no parameters.
_PLAIN_FIXTURES = frozenset(
    """
    cache capfd capfdbinary caplog capsys capsysbinary capteesys doctest_namespace monkeypatch pytestconfig pytester
    record_property record_testsuite_property recwarn request subtests testdir tmp_path tmp_path_factory tmpdir
    tmpdir_factory benchmark class_mocker event_loop httpx_mock mocker module_mocker requests_mock session_mocker
    unused_tcp_port worker_id
    """.split()  # noqa: SIM905
)
# The marks by which common plugins add parameters.
_PARAMETRIZING_MARKS = ("anyio", "repeat")
# The definitions of each fixture that a test gets.
_Used = Mapping[str, Sequence[Offered]]


class Parameters(NamedTuple):
    tables: tuple[Table, ...]
    doubts: tuple[Mark, ...]
    fixtures: _Used
    # Whether its module, a conftest or a fixture skips it.
    is_skipped: bool
    # The fixtures that skip some parameters, each after its name.
    skipping_fixtures: Sequence[tuple[str, Defined]]
    # Whether something that cannot be followed may give it more parameters.
    may_have_more: bool
    added_marks: tuple[Mark, ...]
    # The values of each table's rows, and the names that get them directly and not through a fixture.
    listings: Sequence[TableValues]
    direct: Container[str]
    # Where its fixtures come from, the nearest first.
    providers: Sequence[Provider]

    def visible_fixtures(self) -> _Used:
        """Return the definitions of each fixture that the test could ask for."""
        found: dict[str, list[Offered]] = {}
        for provider in self.providers:
            for name, definitions in provider.fixtures.items():
                found.setdefault(name, []).extend(definitions)
        return found


class _Requests:
    """What a test's marks say about the fixtures that it gets."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = list(names)
        # All that `parametrize` names, and those of them that it does not hand to a fixture.
        self.parametrized: set[str] = set()
        self.direct: set[str] = set()
        # What may ask for other fixtures, or take the place of their parameters.
        self.unreadable: list[Value] = []


class ParameterReader:
    def __init__(self, marks: MarkReader, tables: TableReader) -> None:
        self._marks = marks
        self._tables = tables
        self._evaluator = marks.evaluator
        self.providers = Providers(marks.reader, marks.evaluator)
        self._always_used = self._evaluator.files.pytest(os.path.dirname(self._evaluator.source.path)).usefixtures
        self._found_attributes: dict[object, list[Value]] = {}

    def read(self, function: Defined, classes: Sequence[Defined], applied: Sequence[Value]) -> Parameters:
        """``applied`` has the marks of all the test's levels, in pytest's order."""
        providers = self.providers.of_test(classes)
        is_hooked = any(provider.offering.makes_ids for provider in providers)
        requests = _Requests(self._always_used)
        own_tables = []
        for mark in applied:
            self._note(mark, requests)
            if isinstance(mark, MarkValue) and mark.is_sure and mark.name == "parametrize" and mark.rows:
                own_tables.append(self._tables.read(mark, ids_are_hooked=is_hooked))
        requests.names += requested_by(function, classes)
        used = fixtures_used(requests.names, providers, requests.direct)
        doubts = [*self._doubts_of_providers(providers, used), *self._doubts_of_hooks(providers, classes, used)]
        with_params = {}
        may_have_more = (self._marks.reader.taxonomy.has_selection or bool(own_tables)) and self._may_have_more(
            applied, providers, used, requests
        )
        for name, definitions in used.items():
            first = next((each for each in definitions if each.offer.has_rows), None)
            if first is None or name in requests.parametrized:
                continue
            fixture = first.fixture()
            if all(each.offer.is_sure for each in definitions):
                with_params[name] = fixture.mark
                continue
            may_have_more = True
            if any(map(self._rows_may_hide_marks, definitions)):
                doubts.append(doubt(fixture.function.origin, f"whether it gets the fixture {name} cannot be read"))
        names = sorted(with_params, key=lambda name: self._scope_rank(used[name][0].fixture()))
        tables = [
            *(self._tables.read(with_params[name], name, ids_are_hooked=is_hooked) for name in names),
            *own_tables,
        ]
        doubts += self._doubts_of_requests(requests, providers)
        doubts.sort(key=lambda each: each.only_selects)
        skipping = self._skipping_fixtures(used, requests)
        return Parameters(
            tables=tuple(table for table, _ in tables),
            doubts=tuple(doubts[:1]),
            fixtures=used,
            is_skipped=any(each.offering.skips for each in providers) or any(each.offer.skips for each in skipping),
            skipping_fixtures=[(each.offer.name, each.fixture().function) for each in skipping if not each.offer.skips],
            may_have_more=may_have_more,
            added_marks=tuple(mark for provider in providers for mark in provider.added_marks),
            listings=[listing for _, listing in tables],
            direct=requests.direct,
            providers=providers,
        )

    def _rows_may_hide_marks(self, offered: Offered) -> bool:
        return offered.offer.has_rows and self._marks.may_hide_marks(offered.fixture().mark)

    def _scope_rank(self, fixture: Fixture) -> int:
        scope = constant(self._evaluator.argument(fixture.mark, "scope"))
        return _WIDE_SCOPES.index(scope) if scope in _WIDE_SCOPES else len(_WIDE_SCOPES)

    def _may_have_more(
        self,
        applied: Sequence[Value],
        providers: Sequence[Provider],
        used: _Used,
        requests: _Requests,
    ) -> bool:
        """Look for a plugin's fixture or mark, a decorator that cannot be followed, and a hook."""
        if {name for name, found in used.items() if not found} - _PLAIN_FIXTURES - requests.parametrized:
            return True
        if any(isinstance(mark, MarkValue) and mark.name in _PARAMETRIZING_MARKS for mark in applied):
            return True
        if any(self._evaluator.mentions(mark, _chooses_fixtures) for mark in requests.unreadable):
            return True
        return any(self._hooks_that_fill(providers, used)) or any(provider.doubts for provider in providers)

    def _skipping_fixtures(self, used: _Used, requests: _Requests) -> list[Offered]:
        """Return the fixtures that the test is sure to get, and that skip all or some of its cases."""
        every = [each for definitions in used.values() for each in definitions]
        skipping = [each for each in every if each.offer.skips or each.offer.skips_by_row]
        # A fixture that may not be there, or may be replaced by a parameter, could be what asks for the one that skips.
        if not skipping or not all(each.offer.is_sure for each in every):
            return []
        return (
            [] if any(self._evaluator.mentions(each, _chooses_fixtures) for each in requests.unreadable) else skipping
        )

    def _note(self, mark: Value, requests: _Requests) -> None:
        if not isinstance(mark, MarkValue) or not mark.is_sure:
            requests.unreadable.append(mark)
        elif mark.name == "usefixtures":
            names = [text_of(each) for each in self._evaluator.arguments(mark)[0]]
            requests.names += filter(None, names)
            if None in names:
                requests.unreadable.append(mark)
        elif mark.name == "parametrize" and not self._note_parametrize(mark, requests):
            requests.unreadable.append(mark)

    def _note_parametrize(self, mark: MarkValue, requests: _Requests) -> bool:
        """Tell whether its names could be read."""
        argnames = self._evaluator.argument(mark, "argnames", 0)
        if argnames is None:
            return True
        names = self._evaluator.strings(argnames)
        indirect: list[str | None] = []
        given = self._evaluator.argument(mark, "indirect", 2)
        if isinstance(given, Const) and given.value:
            indirect = names
        elif given and not isinstance(given, Const):
            indirect = self._evaluator.strings(given)
        requests.parametrized.update(filter(None, names))
        requests.direct.update(name for name in names if name and name not in indirect)
        return None not in names and None not in indirect

    def _doubts_of_providers(self, providers: Sequence[Provider], used: _Used) -> Iterator[Mark]:
        for provider in providers:
            yield from provider.doubts
            for value in provider.unreadable_among(used):
                if self._marks.may_hide_marks(value):
                    yield self._marks.doubt_about(value)

    def _doubts_of_requests(self, requests: _Requests, providers: Sequence[Provider]) -> Iterator[Mark]:
        """Not to know which fixtures a test gets matters only if some fixture's parameters have labels."""
        for mark in requests.unreadable:
            if not self._evaluator.mentions(mark, _chooses_fixtures):
                continue
            candidates = [each for provider in providers for named in provider.fixtures.values() for each in named]
            if not self._evaluator.mentions(mark, _asks_for_fixtures):
                # It can only take the place of those that the test gets anyway.
                used = fixtures_used(requests.names, providers, requests.direct)
                candidates = [fixture for definitions in used.values() for fixture in definitions]
            if any(map(self._rows_may_hide_marks, candidates)):
                yield doubt(place_of(mark), "which fixtures it gets cannot be read")

    def _doubts_of_hooks(
        self, providers: Sequence[Provider], classes: Sequence[Defined], used: _Used
    ) -> Iterator[Mark]:
        for provider, hook in self._hooks_that_fill(providers, used):
            # A hook often takes its rows from an attribute of the test's class or module.
            hiding = self._attributes_with_marks(hook.names_spelt, classes)
            if hook.may_hide_marks or hiding:
                defined = provider.definition_of(hook)
                cause = "pytest_generate_tests may give it parameters with marks"
                for value in [defined, *hiding] if hook.may_hide_marks else hiding:
                    yield self._marks.doubt_about(value)._replace(position=defined.origin.position, doubt=cause)

    def _hooks_that_fill(self, providers: Sequence[Provider], used: _Used) -> Iterator[tuple[Provider, Hook]]:
        for provider in providers:
            for hook in provider.offering.hooks:
                # Unless it says which, it may fill any argument of the test or of its fixtures.
                if not used.keys().isdisjoint(hook.filled or used.keys() - {"request"}):
                    yield provider, hook

    def _attributes_with_marks(self, names: Sequence[str], classes: Sequence[Defined]) -> list[Value]:
        key = tuple(names), tuple(each.node for each in classes)
        if key not in self._found_attributes:
            holders: list[Scope | Defined] = [self._evaluator.top, *classes]
            values = [self._evaluator.member(each, name) for name in names if name != "pytestmark" for each in holders]
            self._found_attributes[key] = [each for each in values if each and self._marks.may_hide_marks(each)]
        return self._found_attributes[key]


def _chooses_fixtures(mark: str) -> bool:
    return mark in ("usefixtures", "parametrize")


def _asks_for_fixtures(mark: str) -> bool:
    return mark == "usefixtures"
