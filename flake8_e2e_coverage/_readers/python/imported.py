"""Which of a file's imports bring a mark, a test or a fixture. Few do, and the cache keeps the answer for the rest."""

from __future__ import annotations

import ast
import functools
import os
from collections.abc import Iterator, Mapping, Sequence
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
from ..._source.label_search import Use, is_on, uses_of
from ..._source.modules import possible_imports
from ..._source.syntax import dotted_parts
from ..._source.words import line_numbers, searchable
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


def entry_lines(reader: PythonReader, evaluator: Evaluator) -> list[int] | None:
    """Return the lines of the checked file on which a label may be made or imported. None stands for all."""
    source = evaluator.source
    text, search = searchable(source.text), reader.label_search(source.path)
    offsets = list(search.makers.made_in(text))
    names: dict[str, list[Ref]] = {}
    for written in possible_imports(text, source.path):
        imported = Ref(evaluator.top.origin, *written.imported)
        if written.is_star and imported.parts == ("pytest",):
            return None
        if not _is_in_project(imported, evaluator):
            continue
        if evaluator.files.shortcuts.unlabelled_files and not search.may_bring_label(written, source.path, text):
            continue
        if written.name:
            names.setdefault(written.name, []).append(imported)
        elif not written.is_star:  # a call that loads a module
            offsets.append(written.offset)
        elif (starred := evaluator.star_names(imported)) is None:
            return None
        else:
            for name in source.words.intersection(starred):
                names.setdefault(name, []).append(imported._replace(parts=(*imported.parts, name)))
    return sorted([*line_numbers(offsets, text), *_lines_that_may_give_marks(names, text, evaluator)])


def _lines_that_may_give_marks(names: Mapping[str, Sequence[Ref]], text: str, evaluator: Evaluator) -> Iterator[int]:
    """Yield the lines with a use of an imported name that can give a mark.

    The text rules out nearly every line, so that little of the tree is walked.
    """

    @functools.cache
    def may_give_mark(name: str, use: Use) -> bool:
        for imported in names.get(name, ()):
            ref = imported._replace(parts=imported.parts + use.attributes)
            work = functools.partial(_may_give_mark, ref, evaluator, is_called=use.is_called)
            if evaluator.keep(("marks", ref.target, use.is_called), work):
                return True
        return False

    spelt = [(name, use, offsets) for name in sorted(names) for use, offsets in uses_of(name, text).items()]
    lines = line_numbers((each for name, use, offsets in spelt if may_give_mark(name, use) for each in offsets), text)
    pending: list[tuple[ast.AST, bool]] = [(evaluator.source.tree, False)] if lines else []
    for node, is_called in pending:
        if isinstance(node, ast.Name | ast.Attribute) and (parts := dotted_parts(node)):
            if may_give_mark(parts[0], Use(parts[1:], is_called)):
                yield node.lineno
        else:
            callee = node.func if isinstance(node, ast.Call) else None
            # No mark comes out of an annotation, or of the types that `isinstance` is asked about.
            types = [getattr(node, "annotation", None), getattr(node, "returns", None)]
            if isinstance(node, ast.Call) and dotted_parts(node.func) == ("isinstance",):
                types += node.args[1:]
            inside = [each for each in ast.iter_child_nodes(node) if each not in types]
            pending += [(each, each is callee) for each in inside if is_on(lines, each)]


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
        return None if isinstance(end, Ref) and _may_have_marks_as_attributes(end, evaluator) else [end]
    if not isinstance(value, Defined):
        return children(value)
    if not is_class(value):
        return None if evaluator.mentions(value, _is_mark) else [*value.marks, *value.attributes.values()]
    members = []
    for name in collectable.attribute_holders(value):
        members.append(member := evaluator.member(value, name))
        # To search all that a class's methods lead to would cost more than to read the statements that name it.
        if definitions_in(member) and not name.startswith("__"):
            return None
    return [*value.marks, *(member for member in members if member)]


def _may_have_marks_as_attributes(end: Ref, evaluator: Evaluator) -> bool:
    """A name that its module does not bind, such as one that a ``__getattr__`` serves, leads no further."""
    is_module = len(evaluator.imports.modules_along(end)) > len(end.parts)
    return is_module or end.parts[:1] in _MARK_SOURCES


def _may_return_value(function: Defined) -> bool:
    statements = [step.statement for step in function.origin.source.bindings(function.node).steps]
    return any(isinstance(each, ast.Return) and not isinstance(each.value, ast.Constant | None) for each in statements)


def _is_in_project(ref: Ref, evaluator: Evaluator) -> bool:
    return bool(ref.folder) or len(evaluator.imports.finder.along(ref.parts[:1])) > 1


def _is_mark(name: str) -> bool:
    return name != CONSTRUCTOR
