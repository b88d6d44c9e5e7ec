"""The tests that pytest would collect from a file, with the marks of each level."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple, cast

from ..._infer import classes
from ..._infer.values import Const, Defined, Either, MarkValue, Ref, Value, is_named
from ..._model.declarations import Mark, Position, Test
from ..._source.bindings import Function, Step, last_name
from ..._support.paths import relative
from .levels import Level, module_level, own_level, unreadable
from .marks import decorator_names, decorators, is_fixture

if TYPE_CHECKING:
    from ..._infer.evaluator import Evaluator
    from ..._infer.scope import Scope

_PROPERTIES = frozenset({"property", "cached_property", "setter", "getter", "deleter"})
_MAX_NESTING = 32


class _Where(NamedTuple):
    """The id so far, the levels around it from the inside out, and the line that brings it in from elsewhere."""

    id: str
    levels: tuple[Level, ...]
    unmarked_only: bool
    entry: Position | None = None


def collect(evaluator: Evaluator, *, unmarked_only: bool = False) -> list[Test]:
    """``unmarked_only`` may leave out the tests that have the marker, whose other decorators then need no reading."""
    top = evaluator.top
    if evaluator.within_budget(lambda: _flag(top.find("__test__", None), evaluator), None) is False:
        return []
    level = module_level(top)
    if any(_skips_module(top, step) for step in top.bindings.steps if not step.block):
        level = level._replace(marks=(*level.marks, Mark("skip", Position(top.source.path, 1, 1))))
    where = _Where(relative(top.source.path, evaluator.disk.root), (level,), unmarked_only)
    tests: list[Test] = []
    for name in evaluator.within_budget(top.names, list(top.bindings.events)):
        if value := evaluator.within_budget(lambda: _candidate(top, name), None):
            tests += _member(name, value, top, where)
    return tests


def _skips_module(top: Scope, step: Step) -> bool:
    call = step.statement.value if isinstance(step.statement, ast.Expr) else None
    if not isinstance(call, ast.Call) or not any(keyword.arg == "allow_module_level" for keyword in call.keywords):
        return False
    return top.evaluator.within_budget(lambda: is_named(top.before(step).infer(call.func), "pytest.skip"), False)


def _flag(value: Value | None, evaluator: Evaluator) -> bool | None:
    value = value and evaluator.resolve_import(value)
    return bool(value.value) if isinstance(value, Const) else None


def _candidate(scope: Scope, name: str, *, unittest: bool = False) -> Value | None:
    """Return what a name holds, unless it is plain from its statement that it is no test."""
    evaluator = scope.evaluator
    named = unittest or evaluator.pytest.names_function(name) or evaluator.pytest.names_class(name)
    binding = scope.last_binding(name)
    if not named and binding and binding.kind != "import":
        # A function, or a class with no base, is a test under such a name only if `__test__` says so.
        ordinary = isinstance(binding.node, Function | ast.ClassDef) and not getattr(binding.node, "bases", None)
        remarked = isinstance(binding.node, ast.Call) and name in map(last_name, binding.node.args)
        if not (remarked or isinstance(binding.node, _MAY_BE_TESTS)) or (ordinary and not scope.source.sets_test_flag):
            return None
    value = scope.find(name, None)
    if isinstance(value, Ref):
        if not evaluator.pytest.collect_imported_tests and scope.parent is None:
            return None
        if not named and not _may_be_imported_test(name, value, evaluator):
            return None
    return value and evaluator.resolve_import(value)


def _may_be_imported_test(name: str, ref: Ref, evaluator: Evaluator) -> bool:
    """Under another name, only a ``TestCase`` or ``__test__`` makes a test. Most imports are plainly neither."""
    definition = evaluator.definition(ref)

    def clue(path: str, text: str) -> bool:
        among_tests = "test" in path[len(evaluator.disk.root) :].lower() or "TestCase" in text or "def test" in text
        return "__test__" in text or (among_tests and not definition.startswith(("def ", f"class {ref.parts[-1]}:")))

    is_constant = name.isupper() and not definition
    return not is_constant and evaluator.may_lead_to(ref, clue)


_MAY_BE_TESTS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Name, ast.Attribute)


def _member(name: str, value: Value, scope: Scope, where: _Where, *, unittest: bool = False) -> Iterator[Test]:
    evaluator = scope.evaluator
    defined, sure = _definition(value)
    if defined is None or len(where.levels) > 8 * _MAX_NESTING or where.id.count("::") > _MAX_NESTING:
        return
    flag = evaluator.within_budget(lambda: _flag(classes.find(defined, "__test__"), evaluator), None)
    is_class = classes.is_class(defined)
    if not is_class and not (unittest or flag or evaluator.pytest.names_function(name)):
        return
    if flag is False or (unittest and is_class):
        return
    binding = scope.last_binding(name)
    own = binding is None or binding.node is defined.node
    entry = where.entry or (None if own or binding is None else scope.source.position(binding.step.statement))
    position = entry or defined.origin.position
    doubt = () if sure else (unreadable(position),)
    where = where._replace(id=f"{where.id}::{name}", levels=(*doubt, *where.levels), entry=entry)
    if is_class:
        yield from (
            evaluator.within_budget(lambda: _class(name, defined, where, position, forced=bool(flag)), None) or ()
        )
        return
    names = decorator_names(defined)
    if is_fixture(names) or names & _PROPERTIES:
        return
    marker = evaluator.taxonomy.marker
    if where.unmarked_only and any(isinstance(v, MarkValue) and v.name == marker for _, v in decorators(defined)):
        return
    levels = (own_level(defined), *where.levels)
    tables = () if unittest else tuple(table for level in levels for table in level.tables)
    first = position.line if entry else min([position.line, *(node.lineno for node in defined.node.decorator_list)])
    yield Test(where.id, position, tuple(level.marks for level in levels), tables, first)


def _definition(value: Value) -> tuple[Defined | None, bool]:
    """Return the function or class that a value is, and whether its marks are sure."""
    if isinstance(value, Defined):
        return value, True
    found = classes.options(value)
    if not found:
        return None, False
    spellings = {tuple(map(each.origin.source.segment, each.node.decorator_list)) for each in found}
    alike = isinstance(value, Either) and len(spellings) == 1 and isinstance(found[-1].node, Function)
    return found[-1], alike


def _class(name: str, defined: Defined, where: _Where, position: Position, *, forced: bool) -> Iterator[Test] | None:
    evaluator = defined.context.evaluator
    foreign = classes.build(defined).foreign
    unittest = any(base.endswith("TestCase") for base in foreign)
    if not unittest and not (forced or evaluator.pytest.names_class(name)):
        return None
    lineage = classes.lineage(defined)
    if _is_abstract(lineage) or (not unittest and _has_constructor(lineage, foreign)):
        return None
    return _class_members(lineage, where, position, unittest=unittest)


def _class_members(lineage: Sequence[Defined], where: _Where, position: Position, *, unittest: bool) -> Iterator[Test]:
    evaluator = lineage[0].context.evaluator
    doubt = () if classes.build(lineage[0]).sure else (unreadable(position),)
    inner = where._replace(levels=(*map(own_level, lineage), *doubt, *where.levels))
    holders = {name: holder for holder in reversed(lineage) for name in classes.own_names(holder)}
    if unittest:
        names = [name for name in holders if name.startswith("test")] or ["runTest"]
        holders = {name: holders[name] for name in names if name in holders}
    for name, holder in holders.items():
        scope = classes.build(holder).scope
        value = holder.attributes.get(name) or evaluator.within_budget(
            lambda: _candidate(scope, name, unittest=unittest), None
        )
        if value:
            inherited = inner if holder is lineage[0] else inner._replace(entry=position)
            yield from _member(name, value, scope, inherited, unittest=unittest)


def _has_constructor(lineage: Sequence[Defined], foreign: Collection[str]) -> bool:
    for base in foreign:
        if (base.startswith(("builtins.", "enum.")) and base != "builtins.object") or base == "typing.NamedTuple":
            return True
    for holder in lineage:
        if classes.own(holder, "__init__") or classes.own(holder, "__new__"):
            return True
        if decorator_names(holder) & {"dataclass", "define", "frozen"}:
            keywords = [k for node in holder.node.decorator_list for k in getattr(node, "keywords", ())]
            if not any(k.arg == "init" and getattr(k.value, "value", None) is False for k in keywords):
                return True
    return False


def _is_abstract(lineage: Sequence[Defined]) -> bool:
    """``abstractmethod`` counts only in a class that is itself built by ``ABCMeta``."""
    holders = {name: holder for holder in reversed(lineage) for name in classes.own_names(holder)}
    for holder in filter(_has_abc_metaclass, lineage):
        for name in classes.own_names(holder):
            if _is_abstract_method(classes.own(holder, name)) and _is_abstract_method(classes.own(holders[name], name)):
                return True
    return False


def _is_abstract_method(value: Value | None) -> bool:
    return isinstance(value, Defined) and "abstractmethod" in decorator_names(value)


def _has_abc_metaclass(holder: Defined) -> bool:
    keywords = (keyword for each in classes.lineage(holder) for keyword in cast(ast.ClassDef, each.node).keywords)
    return "abc.ABC" in classes.build(holder).foreign or any(last_name(k.value) == "ABCMeta" for k in keywords)
