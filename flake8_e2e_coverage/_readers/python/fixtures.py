"""Which fixtures a test gets, and the marks that their parameters bring, by pytest's rules."""

from __future__ import annotations

import ast
import functools
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..._infer import Evaluator, Scope
from ..._infer.values import Defined, Fixture, MarkValue, Unknown, Value, arms_of, definitions_in, text_of, truth_of
from ..._model.declarations import Mark, Position
from ..._source.references import Uses
from ..._source.syntax import Definition, Function, defaults, find_argument, last_name, own_expressions
from ..._support.paths import relative_as_spelt
from . import collectable
from .exits import Top
from .imported import names_for_pytest
from .reader import PythonReader
from .skips import skips_module

_ADD_MARKER = "add_marker"
_GENERATE = "pytest_generate_tests"
_MAKE_ID = "pytest_make_parametrize_id"
# A text and a position, with its path from the project root.
_Note = tuple[str, Sequence[Any]]
_INDEX_OF_NEW = {"mock.patch": 1, "mock.patch.object": 2}


class Offer(NamedTuple):
    """A fixture, as far as most tests need to know it. That is plain data, so a conftest is seldom parsed again."""

    name: str
    # The fixtures that it asks for.
    requests: Sequence[str]
    # False if a condition decides whether it is defined like this, or whether it is `autouse`.
    is_sure: bool
    is_autouse: bool
    has_rows: bool
    # Whether it always skips, and whether it may for some parameters.
    skips: bool
    skips_by_row: bool
    # The variable that holds it, and which of that variable's definitions it is.
    variable: str
    number: int


class Hook(NamedTuple):
    """A definition of ``pytest_generate_tests``."""

    number: int
    # The arguments that it fills, or None unless it spells them all out.
    filled: Sequence[str] | None
    names_spelt: Sequence[str]
    may_hide_marks: bool


class Offering(NamedTuple):
    """What one class, module, conftest or plugin offers to the tests below it."""

    offers: Sequence[Offer] = ()
    hooks: Sequence[Hook] = ()
    # The names whose values cannot be read, and so may be fixtures. None if any may be among them.
    unreadable: Sequence[str] | None = ()
    makes_ids: bool = False
    # Whether importing it skips every test below it.
    skips: bool = False
    plugins: Sequence[str] = ()
    # Why it may offer anything at all, and the marks that its hooks may add.
    doubts: Sequence[_Note] = ()
    added_marks: Sequence[_Note] = ()


class Provider:
    """An offering, with a way to the values behind it."""

    def __init__(self, offering: Offering, member: Callable[[str], Value | None], root: str) -> None:
        self.offering = offering
        self.member = member
        self._unreadable = None if offering.unreadable is None else set(offering.unreadable)
        # Through `name=`, several can share a name. The one that pytest meets last comes first.
        self.fixtures: dict[str, list[Offered]] = {}
        for offer in reversed(offering.offers):
            self.fixtures.setdefault(offer.name, []).append(Offered(offer, self))
        self.autouse = [offer.name for offer in offering.offers if offer.is_autouse]

        def mark(name: str, doubt: str, place: Sequence[Any]) -> Mark:
            position = Position(os.path.normpath(os.path.join(root, place[0])), *place[1:])
            return Mark(name, position, certain=False, doubt=doubt)

        self.doubts = [mark("", *each) for each in offering.doubts]
        self.added_marks = [
            mark(name, f"a hook may add {name or 'any mark'}", place)._replace(only_selects=True)
            for name, place in offering.added_marks
        ]

    def unreadable_among(self, names: Collection[str]) -> list[Value]:
        candidates = names if self._unreadable is None else self._unreadable.intersection(names)
        return [value for name in sorted(candidates) if isinstance(value := self.member(name), Unknown)]

    def definition_of(self, hook: Hook) -> Defined:
        return _plain_definitions(self.member(_GENERATE))[hook.number]


class Offered(NamedTuple):
    offer: Offer
    provider: Provider

    def fixture(self) -> Fixture:
        function = definitions_in(self.provider.member(self.offer.variable))[self.offer.number]
        mark = collectable.fixture_mark(function)
        assert mark is not None
        return Fixture(function, mark, tuple(self.offer.requests), self.offer.is_sure)


def _offers(variable: str, value: Value | None, scope: Scope) -> Iterator[Offer]:
    evaluator = scope.evaluator
    for number, function in enumerate(definitions_in(value)):
        if not _is_fixture(function) or not (mark := collectable.fixture_mark(function)):
            continue
        binding = scope.last_binding(variable)
        is_sure = function is value and (binding is None or evaluator.surely_runs(scope, binding.step))
        given_name, autouse = evaluator.argument(mark, "name"), evaluator.argument(mark, "autouse")
        is_autouse = truth_of(autouse) if autouse else False
        top = Top(function)
        yield Offer(
            name=(given_name and text_of(given_name)) or variable,
            requests=requested_by(function),
            is_sure=is_sure and is_autouse is not None,
            is_autouse=is_autouse is not False,
            has_rows=bool(mark.rows),
            skips=top.leaves(),
            skips_by_row=bool(top.deciding_parameters()),
            variable=variable,
            number=number,
        )


def _is_fixture(defined: Defined) -> bool:
    return isinstance(defined.node, Function) and collectable.fixture_mark(defined) is not None


def _plain_definitions(value: Value | None) -> list[Defined]:
    return [each for each in definitions_in(value) if not _is_fixture(each)]


def _offering(values: Mapping[str, tuple[Value | None, Scope]], reader: PythonReader) -> Offering:
    """``values`` has each variable's value, and the scope that binds it."""
    hooks = {name: _plain_definitions(values[name][0]) if name in values else [] for name in (_GENERATE, _MAKE_ID)}
    return Offering(
        offers=[offer for name in sorted(values) for offer in _offers(name, *values[name])],
        unreadable=[name for name, (value, _) in values.items() if isinstance(value, Unknown)],
        makes_ids=bool(hooks[_MAKE_ID]),
        hooks=[_hook(number, each, reader) for number, each in enumerate(hooks[_GENERATE])],
    )


def _hook(number: int, hook: Defined, reader: PythonReader) -> Hook:
    uses, may_hide_marks = Uses(hook.node), hook.context.evaluator.mentions(hook, reader.matters)
    return Hook(number, _names_filled_by(hook), sorted(uses.read | uses.called | uses.strings), may_hide_marks)


def _names_filled_by(hook: Defined) -> list[str] | None:
    evaluator, filled = hook.context.evaluator, []
    if _hands_on_metafunc(hook):
        return None
    for call in ast.walk(hook.node):
        if isinstance(call, ast.Call) and last_name(call) == "parametrize":
            argnames = find_argument(call, "argnames", 0)
            if argnames is None or any(isinstance(node, ast.Name) for node in ast.walk(argnames)):
                return None
            filled += [name for name in evaluator.strings(evaluator.value(argnames, hook.context)) if name]
    return filled or None


def _hands_on_metafunc(hook: Defined) -> bool:
    """Tell whether a hook lets other code call ``parametrize``, which may then fill any argument."""
    nodes = list(ast.walk(hook.node))
    holders = {node.value for node in nodes if isinstance(node, ast.Attribute)}
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    for node in nodes:
        if isinstance(node, ast.Name) and node.id == "metafunc" and node not in holders:
            return True
        if isinstance(node, ast.Attribute) and node.attr == "parametrize" and node not in called:
            return True
    return False


def _marks_added_by(defined: Defined) -> Iterator[tuple[str, Position]]:
    """Yield what the calls of ``add_marker`` in a definition add, unless they come after tests are selected."""
    if not defined.origin.source.may_contain(_ADD_MARKER) or defined.node.name.startswith("pytest_runtest"):
        return
    evaluator = defined.context.evaluator
    scope = evaluator.inside(defined)
    for step in scope.bindings.steps:
        if isinstance(step.statement, Definition):
            context = scope.before(step)
            yield from _marks_added_by(Defined(context.origin(step.statement), step.statement, context))
            continue
        nodes = [node for expression in own_expressions(step.statement) for node in ast.walk(expression)]
        for call in [node for node in nodes if isinstance(node, ast.Call) and last_name(node) == _ADD_MARKER]:
            argument = find_argument(call, "marker", 0) or call
            for context in evaluator.runs(scope, step):
                for arm in arms_of(evaluator.value(argument, context)):
                    name = arm.name if isinstance(arm, MarkValue) else text_of(arm) or ""
                    yield name, context.origin(call).position


def requested_by(function: Defined, classes: Sequence[Defined] = ()) -> tuple[str, ...]:
    """Return the parameters that pytest fills: those without a default, but for ``self`` and those of mocks."""
    node = function.node
    assert isinstance(node, Function)
    names = [parameter.arg for parameter in (*node.args.args, *node.args.kwonlyargs)]
    owner = function.context.scope.owner
    is_method = owner and not isinstance(owner.node, Function)
    if is_method and not node.args.posonlyargs and not collectable.has_decorator(function, "staticmethod"):
        names = names[1:]
    optional = defaults(node)
    mocks = sum(map(_mocks_given_by, [function, *classes[-1:]]))
    return tuple(name for name in names if name not in optional)[mocks:]


def _mocks_given_by(defined: Defined) -> int:
    """``mock.patch`` passes its mock as an argument, unless it is given what to put in place."""
    count = 0
    for dotted, node in defined.context.evaluator.decorated_with(defined):
        index = _INDEX_OF_NEW.get(dotted.removeprefix("unittest."))
        count += index is not None and isinstance(node, ast.Call) and find_argument(node, "new", index) is None
    return count


def fixtures_used(names: Iterable[str], providers: Sequence[Provider], given: set[str]) -> dict[str, list[Offered]]:
    """Map each name that a test needs, itself or through fixtures, to the definitions that run, the nearest first.

    ``providers`` has the nearest first too. The names that ``parametrize`` gives directly are no fixtures.
    """
    used: dict[str, list[Offered]] = {}
    tables = [provider.fixtures for provider in providers if provider.fixtures]
    pending = [*(name for provider in reversed(providers) for name in provider.autouse), *names][::-1]
    while pending:
        name = pending.pop()
        if name in used or name in given:
            continue
        used[name] = []
        for offered in [each for table in tables if name in table for each in table[name]]:
            used[name].append(offered)
            pending += reversed(offered.offer.requests)
            # One that asks for its own name builds on the one that it overrides.
            if offered.offer.is_sure and name not in offered.offer.requests:
                break
    return used


class Providers:
    """Finds the providers that the tests of one checked file see."""

    def __init__(self, reader: PythonReader, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._reader = reader
        self._root = reader.files.root
        self._of_classes: dict[object, Provider] = {}
        self._around_file: list[Provider] | None = None
        self.own_names, self._own_doubt = names_for_pytest(evaluator)

    def of_test(self, classes: Sequence[Defined]) -> list[Provider]:
        """Return them with the nearest first. ``classes`` are those around the test, outermost first."""
        if self._around_file is None:
            self._around_file = list(self._find_around_file())
        return [*map(self._of_class, reversed(classes)), *self._around_file]

    def _find_around_file(self) -> Iterator[Provider]:
        evaluator = self._evaluator
        own = self._of_module(evaluator.top, self.own_names, self._own_doubt)._replace(unreadable=None)
        yield Provider(own, functools.cache(functools.partial(evaluator.member, evaluator.top)), self._root)
        folder = os.path.dirname(evaluator.source.path)
        given = reversed(evaluator.files.pytest(folder).plugins)
        names = [*evaluator.files.conftests(folder), *own.plugins, *given]
        seen = {""}
        for name in names:
            if (file := evaluator.file_of(name)) not in seen:
                seen.add(file)
                # Without the cache, an evaluator knows by itself whether it can serve another search path.
                key = file, evaluator.files.cache and evaluator.files.search_path(folder)
                provider = evaluator.once(key, functools.partial(self._of_shared_module, file))
                if provider is None:
                    provider = self._of_unparsable(file)
                # Of two plugins, the later one wins.
                names += reversed(provider.offering.plugins)
                yield provider

    def _of_unparsable(self, file: str) -> Provider:
        lost = self._evaluator.module(file)
        assert isinstance(lost, Unknown)
        return Provider(Offering(doubts=[self._note(lost.doubt, lost.origin.position)]), lambda _: None, self._root)

    def _of_shared_module(self, file: str) -> Provider | None:
        evaluator = self._evaluator

        def member(name: str) -> Value | None:
            module = evaluator.module(file)
            return evaluator.member(module, name) if isinstance(module, Scope) else None

        kept = evaluator.keep(("provider", file), lambda: evaluator.once(file, lambda: self._read(file)))
        if kept is None:
            return None
        offers, hooks = [Offer(*each) for each in kept[0]], [Hook(*each) for each in kept[1]]
        return Provider(Offering(offers, hooks, *kept[2:]), member, self._root)

    def _read(self, file: str) -> Offering | None:
        module = self._evaluator.module(file)
        if not isinstance(module, Scope):
            return None
        names, doubt = self._evaluator.names(module)
        offering = self._of_module(module, names, doubt)
        if not self._reader.taxonomy.has_selection:
            return offering
        definitions = [
            each for name in sorted(names) for each in _plain_definitions(self._evaluator.member(module, name))
        ]
        return offering._replace(
            added_marks=[self._note(*mark) for each in definitions for mark in _marks_added_by(each)]
        )

    def _of_module(self, module: Scope, names: Iterable[str], doubt: Unknown | None) -> Offering:
        evaluator = self._evaluator
        plugins = evaluator.member(module, "pytest_plugins")
        values = {name: (evaluator.member(module, name), module) for name in sorted(names)}
        return _offering(values, self._reader)._replace(
            skips=skips_module(module),
            plugins=[name for name in evaluator.strings(plugins) if name] if plugins else [],
            doubts=[self._note(doubt.doubt, doubt.origin.position)] if doubt else [],
        )

    def _note(self, text: str, position: Position) -> _Note:
        return text, (relative_as_spelt(position.path, self._root), *position[1:])

    def _of_class(self, cls: Defined) -> Provider:
        key, evaluator = (cls.node, cls.context.scope), self._evaluator
        if key not in self._of_classes:
            holders = sorted(collectable.attribute_holders(cls).items())
            values = {name: (evaluator.member(holder, name), evaluator.inside(holder)) for name, holder in holders}
            self._of_classes[key] = Provider(_offering(values, self._reader), lambda name: values[name][0], self._root)
        return self._of_classes[key]
