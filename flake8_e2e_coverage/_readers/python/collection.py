"""The tests that pytest would collect from a file, with the marks of each level."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..._infer import Evaluator, Scope
from ..._infer.values import (
    Defined,
    Either,
    Ref,
    Unknown,
    Value,
    definitions_in,
    is_class,
    truth_of,
)
from ..._model.declarations import Mark, Position, Test
from ..._source.syntax import first_line
from ..._support.paths import relative, relative_as_spelt, through_root
from . import collectable
from .exits import Top, skip_by_row
from .marks import Level, MarkReader, doubt
from .parameters import ParameterReader, Parameters
from .reader import PythonReader
from .skips import set_up_of, skips_module
from .tables import TableReader


class Collected(NamedTuple):
    """A test, with the code that it was read from. That is of use only while its file is open."""

    test: Test
    function: Defined
    # The classes around it, outermost first.
    classes: Sequence[Defined]
    # What its marks were read from, in pytest's order.
    applied: Sequence[Value]
    parameters: Parameters


class _Path(NamedTuple):
    """The way from the module to a test."""

    id: str
    # From the inside out.
    levels: tuple[Level, ...]
    # What the marks were read from, in pytest's order, which has a base before its subclass.
    applied: Sequence[Value] = ()
    # The classes on the way, outermost first.
    classes: tuple[Defined, ...] = ()
    # The import or the subclass that brings the test into this file, if it is not defined in place.
    entry: Position | None = None
    in_unittest_case: bool = False

    def inside(self, *levels: Level) -> _Path:
        return self._replace(levels=(*levels, *self.levels))


def collect(reader: PythonReader, evaluator: Evaluator) -> list[Collected]:
    return list(_Collector(reader, evaluator).module())


class _Collector:
    def __init__(self, reader: PythonReader, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        marks = MarkReader(reader, evaluator)
        self._marks = marks
        self._parameters = ParameterReader(marks, TableReader(marks))
        self._set_up_skips: dict[object, bool] = {}
        self._pytest = reader.files.pytest(os.path.dirname(evaluator.source.path))
        self._file = relative(evaluator.source.path, reader.files.root)

    def module(self) -> Iterator[Collected]:
        evaluator, top = self._evaluator, self._evaluator.top
        flag = evaluator.member(top, "__test__")
        if flag and truth_of(flag) is False:
            return
        own = self._marks.of_module(top)
        path = _Path(self._file, (own, _doubt_about_flag(flag)), own.applied)
        if any(map(skips_module, self._packages())):
            path = path.inside(_skip(top.origin.position))
        for name in self._parameters.providers.own_names:
            if (
                self._pytest.collect_imported_tests
                or not (binding := top.last_binding(name))
                or binding.kind != "import"
            ):
                yield from self._member(name, evaluator.member(top, name), top, path)

    def _packages(self) -> Iterator[Scope]:
        """Yield the ``__init__.py`` files that are imported with this one, if they could skip."""
        files, folder = self._evaluator.files, os.path.dirname(self._evaluator.source.path)
        for each in itertools.takewhile(lambda each: files.has_module(each, "__init__.py"), files.up_to_root(folder)):
            file = os.path.join(each, "__init__.py")
            if "skip" in (files.text(file) or "").lower() and isinstance(module := self._evaluator.module(file), Scope):
                yield module

    def _never_runs(self, top: Top, path: _Path) -> bool:
        key = tuple(cls.node for cls in path.classes)
        if key not in self._set_up_skips:
            self._set_up_skips[key] = any(Top(each).leaves() for each in set_up_of(path.classes, self._evaluator))
        if self._set_up_skips[key] or top.leaves():
            return True
        return path.in_unittest_case and collectable.is_never_awaited(top.function, path.classes[-1])

    def _deselected(self, test: str) -> tuple[str, ...]:
        """pytest compares the start of an id as text, and its ids start from its own rootdir."""
        if not self._pytest.deselect:
            return ()
        file = through_root(self._evaluator.source.path, self._evaluator.files.root)
        own = relative_as_spelt(file, self._pytest.folder) + test.removeprefix(self._file)
        return tuple(
            each[len(own) :] for each in self._pytest.deselect if own.startswith(each) or each.startswith(own + "[")
        )

    def _member(self, name: str, value: Value | None, scope: Scope, path: _Path) -> Iterator[Collected]:
        """Yield the tests under one name of a module or a class."""
        candidates = definitions_in(value)
        if value is None or not candidates:
            return
        defined = candidates[-1]
        if isinstance(value, Unknown) and not self._may_wrap(value, name, defined):
            return
        if not self._is_collected(name, defined, path):
            return
        path = path._replace(id=f"{path.id}::{name}")
        binding = scope.last_binding(name)
        if path.entry is None and binding and binding.node is not defined.node:
            path = path._replace(entry=scope.source.position(binding.step.statement))
        if not _has_sure_marks(value):
            path = path.inside(Level((doubt(value.origin, f"what {name} is depends on running code"),)))
        path = path.inside(_doubt_about_flag(self._evaluator.member(defined, "__test__")))
        if collectable.uncalled_factory(defined):
            path = path.inside(_skip(defined.origin.position))
        if is_class(defined):
            yield from self._class(defined, path)
        else:
            yield self._function(defined, path)

    def _may_wrap(self, value: Unknown, name: str, inner: Defined) -> bool:
        """Tell ``test_a = wrap(function)`` from ``suite = load(TestA)`` and ``test_data = map(function, data)``."""
        if isinstance(value.callee, Ref) and value.callee.parts[0] == "builtins":
            return value.callee.parts[-1] in ("staticmethod", "classmethod")
        return name == inner.node.name or not is_class(inner) or self._pytest.names_class(name)

    def _is_collected(self, name: str, defined: Defined, path: _Path) -> bool:
        given = self._evaluator.member(defined, "__test__")
        flag = given and truth_of(given)
        if flag is False:
            return False
        if not is_class(defined):
            is_named = path.in_unittest_case or self._pytest.names_function(name)
            return bool(is_named or flag) and collectable.is_plain_function(defined)
        if path.in_unittest_case or any(defined.node is outer.node for outer in path.classes):
            return False
        if collectable.is_unittest_case(defined):
            return not collectable.is_abstract(defined)
        if not flag and not self._pytest.names_class(name):
            return False
        return not collectable.has_constructor(defined) and not collectable.is_abstract(defined)

    def _class(self, cls: Defined, path: _Path) -> Iterator[Collected]:
        evaluator, lineage = self._evaluator, collectable.lineage(cls)
        unsure_bases = evaluator.ancestry(cls).unsure_bases[:1]
        doubts = [self._marks.doubt_about(base, "its base class cannot be read") for base in unsure_bases]
        if not collectable.is_unittest_case(cls) and any(map(collectable.may_be_given_constructor, lineage)):
            doubts.append(doubt(cls.origin, "a decorator may give its class a constructor, which pytest refuses"))
        levels = [self._marks.of_definition(each) for each in lineage]
        if not collectable.is_unittest_case(cls):
            levels = [_without(level, "unittest.") for level in levels]
        applied = [each for level in reversed(levels) for each in level.applied]
        path = path.inside(*levels, Level(tuple(doubts)))._replace(applied=[*applied, *path.applied])
        path = path._replace(classes=(*path.classes, cls), in_unittest_case=collectable.is_unittest_case(cls))
        inherited = path._replace(entry=path.entry or cls.origin.position)
        holders = collectable.attribute_holders(cls)
        names = list(holders)
        if path.in_unittest_case:
            names = [name for name in names if name.startswith("test")] or [name for name in names if name == "runTest"]
        for name in names:
            holder = holders[name]
            value = evaluator.member(holder, name)
            yield from self._member(name, value, evaluator.inside(holder), path if holder is cls else inherited)

    def _function(self, function: Defined, path: _Path) -> Collected:
        own = self._marks.of_definition(function)
        levels = [own if path.in_unittest_case else _without(own, "unittest.expectedFailure"), *path.levels]
        applied = [*own.applied, *path.applied]
        parameters = self._parameters.read(function, path.classes, applied)
        top = Top(function, is_test=True)
        if parameters.is_skipped or self._never_runs(top, path):
            levels.append(_skip(function.origin.position))
        if path.in_unittest_case:  # pytest does not parametrize these
            parameters = parameters._replace(tables=(), listings=(), doubts=(), may_have_more=False)
        test = Test(
            path.id,
            function.origin.position,
            (*(level.marks for level in levels if level.marks), parameters.doubts),
            parameters.tables,
            first_line(function.node),
            row_skip=skip_by_row(top, parameters),
            deselected=self._deselected(path.id),
            added_marks=parameters.added_marks,
        )
        if (self._marks.reader.taxonomy.has_selection or not test.tables) and collectable.is_renamed(function):
            test = test._replace(named_by="decorator")
        elif parameters.may_have_more:
            test = test._replace(named_by="hook")
        if path.entry:
            test = test._replace(position=path.entry, first_line=path.entry.line)
        return Collected(test, function, path.classes, applied, parameters)


def _skip(position: Position) -> Level:
    return Level((Mark("skip", position, skips=True),))


def _without(level: Level, prefix: str) -> Level:
    """Leave out the decorators of unittest's that do nothing outside a ``TestCase``."""
    return level._replace(marks=tuple(mark for mark in level.marks if not mark.name.startswith(prefix)))


def _doubt_about_flag(flag: Value | None) -> Level:
    if flag is None or truth_of(flag) is not None:
        return Level()
    return Level((doubt(flag.origin, "whether it is collected depends on a computed __test__"),))


def _has_sure_marks(value: Value) -> bool:
    """Tell whether a value is one definition, or one of several functions that are decorated alike."""
    if isinstance(value, Defined):
        return True
    candidates = definitions_in(value)
    if not isinstance(value, Either) or any(is_class(each) or each.marks for each in candidates):
        return False
    return len({tuple(map(each.origin.source.segment, each.node.decorator_list)) for each in candidates}) == 1
