"""Which fixtures a test gets, and the marks that their parameters bring, by pytest's rules."""

from __future__ import annotations

import operator
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ..._infer import (
    LIMIT_REACHED,
    Evaluator,
    Scope,
    body_scope,
    definitions_in,
    find_mark_argument,
    fixture_mark,
    own_attribute,
    sequence,
)
from ..._infer.values import Defined, MarkValue, Origin, Unknown, Value, text_of, truth_of
from ..._source.syntax import Function, defaults, last_name
from ..._support.paths import relative
from . import collectable
from .reader import PythonReader


class Fixture(NamedTuple):
    function: Defined
    mark: MarkValue
    # The fixtures that it asks for.
    requests: tuple[str, ...]
    # False if a condition decides whether it is defined like this, or whether it is `autouse`.
    is_sure: bool


class Provider:
    """What one class, module, conftest or plugin offers to the tests below it."""

    def __init__(self) -> None:
        # Through `name=`, several can share a name. The one that pytest meets last comes first.
        self.fixtures: dict[str, list[Fixture]] = {}
        self.autouse: list[str] = []
        # The names whose values cannot be read, and so may be fixtures.
        self.unreadable: dict[str, Value] = {}
        self.generate_tests: list[Defined] = []
        # Why it may offer anything at all.
        self.doubt: Unknown | None = None

    def add(self, name: str, value: Value, scope: Scope) -> None:
        value = scope.evaluator.resolve_import(value)
        if name == "pytest_generate_tests":
            self.generate_tests += definitions_in(value)
        if isinstance(value, Unknown):
            self.unreadable[name] = value
        for function in definitions_in(value):
            binding = scope.last_binding(name)
            is_conditional = binding is not None and bool(binding.step.block)
            self._add_function(name, function, is_sure=function is value and not is_conditional)

    def _add_function(self, name: str, function: Defined, *, is_sure: bool) -> None:
        mark = fixture_mark(function)
        if mark is None or not isinstance(function.node, Function):
            return
        if given_name := find_mark_argument(mark, "name"):
            name = text_of(given_name) or name
        if autouse := find_mark_argument(mark, "autouse"):
            is_sure &= truth_of(autouse) is not None
            if truth_of(autouse) is not False:
                self.autouse.append(name)
        self.fixtures.setdefault(name, []).insert(0, Fixture(function, mark, requested_by(function), is_sure))


def requested_by(function: Defined) -> tuple[str, ...]:
    """Return the parameters that pytest fills: those without a default, but for ``self``."""
    node = function.node
    assert isinstance(node, Function)
    names = [parameter.arg for parameter in (*node.args.args, *node.args.kwonlyargs)]
    owner = function.context.scope.owner
    is_method = owner and not isinstance(owner.node, Function)
    if is_method and not node.args.posonlyargs and "staticmethod" not in map(last_name, node.decorator_list):
        names = names[1:]
    optional = defaults(node)
    return tuple(name for name in names if name not in optional)


def fixtures_used(names: Iterable[str], providers: Sequence[Provider], given: set[str]) -> dict[str, list[Fixture]]:
    """Map each name that a test needs, itself or through fixtures, to the definitions that run, the nearest first.

    ``providers`` has the nearest first too. The names that ``parametrize`` gives directly are no fixtures.
    """
    used: dict[str, list[Fixture]] = {}
    pending = [*(name for provider in reversed(providers) for name in provider.autouse), *names]
    for name in pending:
        if name in used or name in given:
            continue
        used[name] = []
        for fixture in [
            each for provider in providers if name in provider.fixtures for each in provider.fixtures[name]
        ]:
            used[name].append(fixture)
            pending += fixture.requests
            # One that asks for its own name builds on the one that it overrides.
            if fixture.is_sure and name not in fixture.requests:
                break
    return used


class Providers:
    """Finds the providers that the tests of one checked file see."""

    def __init__(self, reader: PythonReader, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._reader = reader
        self._of_classes: dict[object, Provider] = {}
        self._around_file: list[Provider] | None = None

    def of_test(self, classes: Sequence[Defined]) -> list[Provider]:
        """Return them with the nearest first. ``classes`` are those around the test, outermost first."""
        if self._around_file is None:
            lost = [_doubtful(self._top_origin(), LIMIT_REACHED)]
            self._around_file = self._evaluator.within_budget(lambda: list(self._find_around_file()), lost)
        return [*map(self._of_class, reversed(classes)), *self._around_file]

    def _top_origin(self) -> Origin:
        return Origin(self._evaluator.source, self._evaluator.source.tree)

    def _find_around_file(self) -> Iterator[Provider]:
        evaluator = self._evaluator
        modules = [evaluator.top]
        yield self._read_module(evaluator.top)
        files = self._reader.files.conftests(os.path.dirname(evaluator.source.path))
        files += self._plugins(evaluator.top)
        for file in files:
            scope = evaluator.module_scope(file)
            if scope is None:
                name = relative(file, self._reader.files.root)
                yield _doubtful(self._top_origin(), f"it needs {name}, which cannot be parsed")
            elif scope not in modules:
                modules.append(scope)
                # Of two plugins, the later one wins.
                files += reversed(self._plugins(scope))
                yield self._of_shared_module(scope)

    def _plugins(self, module: Scope) -> list[str]:
        """Return the project's files that a module's ``pytest_plugins`` names."""
        value = module.find("pytest_plugins", None)
        if value is None:
            return []
        names = strings_in(value, self._evaluator)
        return [
            file for name in names if name and (file := self._evaluator.module_file(self._evaluator.reference(name)))
        ]

    def _of_shared_module(self, module: Scope) -> Provider:
        known = self._reader.providers.setdefault(self._evaluator, {})
        if module not in known:
            known[module] = self._read_module(module)
        return known[module]

    def _read_module(self, module: Scope) -> Provider:
        provider = Provider()
        with self._evaluator.budget.apart():
            provider.doubt = self._evaluator.unreadable_star(module, Origin(module.source, module.source.tree))
            names = module.names()
        for name in sorted(names):
            self._add(provider, name, module, lambda: module.find(name, None))
        return provider

    def _of_class(self, cls: Defined) -> Provider:
        key = cls.node, cls.context.scope
        if key not in self._of_classes:
            self._of_classes[key] = provider = Provider()
            for name, holder in sorted(collectable.attribute_holders(cls).items(), key=operator.itemgetter(0)):
                self._add(provider, name, body_scope(holder), lambda: own_attribute(holder, name))
        return self._of_classes[key]

    def _add(self, provider: Provider, name: str, scope: Scope, find: Callable[[], Value | None]) -> None:
        def add() -> bool:
            if value := find():
                provider.add(name, value, scope)
            return True

        with self._evaluator.budget.apart():
            if not self._evaluator.within_budget(add, otherwise=False):
                provider.unreadable[name] = Unknown(Origin(scope.source, scope.source.tree), doubt=LIMIT_REACHED)


def _doubtful(origin: Origin, reason: str) -> Provider:
    provider = Provider()
    provider.doubt = Unknown(origin, doubt=reason)
    return provider


def strings_in(value: Value, evaluator: Evaluator) -> list[str | None]:
    """Return the names in ``"a, b"`` or ``["a", "b"]``. None stands for what cannot be read."""
    value = evaluator.resolve_import(value)
    if (text := text_of(value)) is not None:
        return [name.strip() for name in text.split(",") if name.strip()]
    return [text_of(evaluator.resolve_import(item)) for item in sequence(value, evaluator).items]
