"""Which of a file's imports bring a mark, a test or a fixture. Few do, and the cache keeps the answer for the rest."""

from __future__ import annotations

import ast
import functools
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..._infer import Evaluator, Scope
from ..._infer.values import (
    CONSTRUCTOR,
    Condition,
    Defined,
    MarkValue,
    Member,
    Param,
    Ref,
    Unknown,
    Value,
    children,
    definitions_in,
    is_class,
)
from ..._source.modules import WrittenImport
from ..._source.syntax import dotted_parts
from ..._source.words import searchable
from . import collectable

if TYPE_CHECKING:
    from .reader import PythonReader

_MARK_SOURCES = (("pytest",), ("importlib",))


def names_for_pytest(evaluator: Evaluator) -> tuple[list[str], Unknown | None]:
    """Return those that may be a test, a fixture or a hook, and why there may be more."""
    top = evaluator.top
    if not evaluator.files.shortcuts.plain_imports:
        return evaluator.names(top)
    config = evaluator.files.pytest(os.path.dirname(evaluator.source.path))

    def is_telling(name: str) -> bool:
        return name.startswith("pytest_") or config.names_function(name) or config.names_class(name)

    def from_star(module: Scope) -> tuple[dict[str, int], list[str]] | None:
        """Return the place of each name that comes from a module, and those that count."""
        if (names := evaluator.public_names(module)) is None:
            return None
        counting = [name for name in names if is_telling(name) or _acts(evaluator.member(module, name), evaluator)]
        return {name: place for place, name in enumerate(names)}, counting

    def is_plain_import(name: str) -> bool:
        first, *later = top.bindings.events[name]
        if later or first.kind != "import" or first.step.block or top.bindings.star_imports or is_telling(name):
            return False
        ref = top.imported(name, first)
        if not _is_in_project(ref, evaluator):
            return True
        return not evaluator.keep(("acts", ref.target), lambda: _acts(evaluator.resolved(ref), evaluator))

    modules, doubt = evaluator.star_imports()
    own = [name for name in top.bindings.events if not is_plain_import(name)]
    starred: list[str] = []
    for module in modules:
        found = evaluator.once((module, config), functools.partial(from_star, module))
        if found is None:
            return evaluator.names(top)
        places, counting = found
        starred += sorted([*counting, *(name for name in own if name in places)], key=places.__getitem__)
    return [name for name in dict.fromkeys([*starred, *own]) if top.is_bound_at_end(name)], doubt


def _acts(value: Value | None, evaluator: Evaluator) -> bool:
    """Tell whether pytest may act on a value whatever it is called."""
    return any(
        evaluator.member(each, "__test__") is not None
        or (collectable.is_unittest_case(each) if is_class(each) else collectable.fixture_mark(each) is not None)
        for each in definitions_in(value)
    )


class ImportedMarks:
    """Tells for each import of the checked file whether the way in which the file uses it can give a mark."""

    def __init__(self, reader: PythonReader, evaluator: Evaluator) -> None:
        self._reader = reader
        self._evaluator = evaluator
        self._text = searchable(evaluator.source.text)

    def may_come_by(self, written: WrittenImport) -> bool:
        evaluator, path = self._evaluator, self._evaluator.source.path
        imported = Ref(evaluator.top.origin, *written.imported)
        if not _is_in_project(imported, evaluator):
            return False
        searches = evaluator.files.shortcuts.unlabelled_files
        if searches and not self._reader.label_search(path).may_bring_label(written, path, self._text):
            return False
        if not written.name:  # a star, or a call that loads a module
            return True
        for attributes, is_called in self._uses.get(written.name, ()):
            ref = imported._replace(parts=imported.parts + attributes)
            work = functools.partial(_may_give_mark, ref, evaluator, is_called=is_called)
            if evaluator.keep(("marks", ref.target, is_called), work):
                return True
        return False

    @functools.cached_property
    def _uses(self) -> dict[str, dict[tuple[tuple[str, ...], bool], None]]:
        """For each name, the attributes that are taken from it, and whether the last is called."""
        found: dict[str, dict[tuple[tuple[str, ...], bool], None]] = {}
        pending: list[tuple[ast.AST, bool]] = [(self._evaluator.source.tree, False)]
        for node, is_called in pending:
            if isinstance(node, ast.Name | ast.Attribute) and (parts := dotted_parts(node)):
                found.setdefault(parts[0], {})[parts[1:], is_called] = None
            elif not isinstance(node, ast.Constant):
                callee = node.func if isinstance(node, ast.Call) else None
                pending += [(inner, inner is callee) for inner in ast.iter_child_nodes(node)]
        return found


def _may_give_mark(ref: Ref, evaluator: Evaluator, *, is_called: bool) -> bool:
    """Tell whether any expression that starts from an imported value can be inferred to hold a mark."""
    start = evaluator.resolved(ref)
    if is_called and isinstance(start, Defined) and (is_class(start) or not _may_return_value(start)):
        return False
    pending = [start]
    seen: dict[object, Value] = {}
    for value in pending:
        key: object = value.node if isinstance(value, Defined) else id(value)
        if isinstance(value, Ref):
            key = value.target
        if key not in seen:
            seen[key] = value
            if (inside := _within_reach(value, evaluator)) is None:
                return True
            pending += inside
    return False


def _within_reach(value: Value, evaluator: Evaluator) -> Sequence[Value] | None:
    """Return what an expression can get out of a value, or None if that may be a mark."""
    if isinstance(value, MarkValue | Param | Condition) or (isinstance(value, Unknown) and value.doubt):
        return None
    if isinstance(value, Unknown) and is_class(value.callee):  # an instance is never looked into
        return value.parts
    if isinstance(value, Member):
        return [value.value]
    if isinstance(value, Ref):
        end = evaluator.resolved(value)
        is_open = isinstance(end, Ref) and (end.parts[:1] in _MARK_SOURCES or _is_in_project(end, evaluator))
        return None if is_open else [end]
    if not isinstance(value, Defined):
        return children(value)
    if not is_class(value):
        return None if evaluator.mentions(value, _is_mark) else [*value.marks, *value.attributes.values()]
    members = {name: evaluator.member(value, name) for name in collectable.attribute_holders(value)}
    # To search all that a class's methods lead to would cost more than to read the statements that name it.
    if any(definitions_in(member) for name, member in members.items() if not name.startswith("__")):
        return None
    return [*value.marks, *(member for member in members.values() if member)]


def _may_return_value(function: Defined) -> bool:
    statements = [step.statement for step in function.origin.source.bindings(function.node).steps]
    return any(isinstance(each, ast.Return) and not isinstance(each.value, ast.Constant | None) for each in statements)


def _is_in_project(ref: Ref, evaluator: Evaluator) -> bool:
    return bool(ref.folder) or len(evaluator.imports.finder.along(ref.parts[:1])) > 1


def _is_mark(name: str) -> bool:
    return name != CONSTRUCTOR
