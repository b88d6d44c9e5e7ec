"""Whether marks are involved in something that cannot be inferred, judged by the names that its code spells.

Each function and statement is looked at once, and the answers are kept.
"""

from __future__ import annotations

import ast
import functools
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from .._source.bindings import Event
from .._source.syntax import Definition, Function, dotted_parts, own_expressions
from .._support.graphs import leads_to
from . import classes, marks
from .values import (
    CONSTRUCTOR,
    FIXTURE,
    PROBE,
    Condition,
    Const,
    Defined,
    MarkValue,
    Origin,
    Ref,
    Statement,
    Unknown,
    Value,
    children,
    is_class,
    makes_constructor,
)

if TYPE_CHECKING:
    from .context import Context
    from .evaluator import Evaluator
    from .scope import Scope

# This stands among the names of marks, for one whose name cannot be known.
ANY_MARK = "<any>"
# An alias such as `x = x.y` would make a name longer for ever. Past this, its whole statement is searched.
_MAX_ATTRIBUTES = 8
Parts = tuple[str, ...]


def involves_marks(value: Value, matters: Callable[[str], bool], evaluator: Evaluator) -> bool:
    """Tell whether a mark whose name matters is involved. The value counts as called, as a decorator is."""
    return _involves([Unknown(value.origin, callee=value)], matters, evaluator)


def involves_any_mark(values: Iterable[Value], evaluator: Evaluator) -> bool:
    return _involves(values, _is_mark, evaluator)


def _is_mark(name: str) -> bool:
    return name != CONSTRUCTOR


def _involves(values: Iterable[Value], matters: Callable[[str], bool], evaluator: Evaluator) -> bool:
    def has_mark(mentions: _Mentions) -> bool:
        return ANY_MARK in mentions.marks or any(map(matters, mentions.marks))

    direct = _Mentions(evaluator)
    direct.add(values, is_called=False)
    if has_mark(direct):
        return True
    known = evaluator.mention_answers.setdefault(matters, weakref.WeakKeyDictionary())
    return any(
        leads_to(start, lambda code: has_mark(code.mentions), lambda code: code.mentions.code, known)
        for start in direct.code
    )


class _Mentions:
    """The names of the marks in some values, and the code that they lead on to."""

    def __init__(self, evaluator: Evaluator) -> None:
        self.marks: set[str] = set()
        self.code: dict[Searched, None] = {}
        self.classes: dict[ast.AST, Defined] = {}
        self.resolver = NameResolver(evaluator)
        self._evaluator = evaluator

    def add(self, meanings: Iterable[Meaning], *, is_called: bool) -> None:
        seen: dict[tuple[int, bool], Meaning] = {}
        pending = [(meaning, is_called) for meaning in meanings]
        while pending:
            meaning, is_called = pending.pop()
            if isinstance(meaning, Const) or (id(meaning), is_called) in seen:
                continue
            seen[id(meaning), is_called] = meaning
            if isinstance(meaning, str):
                self.marks.add(meaning)
            elif isinstance(meaning, Statement):
                self.code[Searched.of(meaning)] = None
            elif isinstance(meaning, Ref):
                pending += [(each, is_called) for each in self.resolver.resolve_reference(meaning)]
            elif isinstance(meaning, Unknown):
                self._note(meaning, is_called=is_called)
                pending += [(child, child is meaning.callee) for child in children(meaning)]
            else:
                self._note(meaning, is_called=is_called)
                pending += [(child, is_called) for child in children(meaning)]

    def _note(self, value: Value, *, is_called: bool) -> None:
        if isinstance(value, MarkValue):
            self.marks.add(value.name)
        elif isinstance(value, Unknown) and value.doubt:
            self.marks.add(ANY_MARK)
        elif isinstance(value, Condition) or self._evaluator.imports.is_probe(value):
            self.marks.add(PROBE)
        elif isinstance(value, Defined) and not is_class(value):
            self.code[Searched.of(value)] = None
        elif isinstance(value, Defined) and is_called:
            self.classes[value.node] = value
            # An instance is data, unless it can be called as a decorator.
            if any("__call__" in classes.body_scope(each).bindings.events for each in lineage(value)):
                self.code.update(dict.fromkeys(map(Searched.of, lineage(value))))


class Searched:
    """A function, a class or a statement."""

    def __init__(self, code: Defined | Statement) -> None:
        self._code = code

    @staticmethod
    def of(code: Defined | Statement) -> Searched:
        scope, step = code.context
        if isinstance(code, Statement) and isinstance(node := code.origin.node, Definition):
            code = Defined(code.origin, node, code.context)
        key = code.node if isinstance(code, Defined) else step
        if key not in scope.code:
            scope.code[key] = Searched(code)
        return scope.code[key]

    @functools.cached_property
    def mentions(self) -> _Mentions:
        code = self._code
        context = code.context
        mentions = _Mentions(context.evaluator)
        if isinstance(code, Statement):
            assert context.step is not None
            names, attributes = _spelt_in(own_expressions(context.step.statement))
        else:
            names, attributes = _spelt_in(_inside(code))
            context = context.enter(code, {}).before(None)
        if "pytestmark" in attributes:
            mentions.marks.add(ANY_MARK)
        for parts in names:
            if isinstance(code, Statement) or not _is_plain_local(parts[0], context):
                mentions.add(mentions.resolver.resolve(parts, context), is_called=True)
        # `x.rows()` may be a method of any class at hand.
        holders = list(mentions.classes.values())
        if (owner := code.context.scope.owner) and is_class(owner):
            holders.append(owner)
        for holder in (each for cls in holders for each in lineage(cls)):
            for name in attributes & classes.body_scope(holder).bindings.events.keys():
                mentions.add(mentions.resolver.members(holder, (name,)), is_called=False)
        return mentions


def _inside(defined: Defined) -> list[ast.AST]:
    node = defined.node
    if isinstance(node, Function):
        return [*node.decorator_list, *node.args.defaults, *filter(None, node.args.kw_defaults), *node.body]
    return [*node.decorator_list, *node.body]


def _is_plain_local(name: str, inside: Context) -> bool:
    """The statements that bind such a name are part of the code that is being searched."""
    bindings = inside.scope.bindings
    return bindings.is_local(name) and all(event.kind != "import" for event in bindings.events.get(name, ()))


def _spelt_in(nodes: Iterable[ast.AST]) -> tuple[list[Parts], set[str]]:
    """Return the dotted names in some code, and the names of all attributes."""
    names: dict[Parts, None] = {}
    attributes = set()
    pending = list(nodes)
    while pending:
        node = pending.pop()
        path = []
        while isinstance(node, ast.Attribute):
            path.append(node.attr)
            node = node.value
        attributes.update(path)
        if isinstance(node, ast.Name):
            names[(node.id, *reversed(path))] = None
        elif isinstance(node, ast.Constant):
            if node.value == "pytestmark":  # for `setattr`
                attributes.add("pytestmark")
        elif not isinstance(node, ast.arg):  # annotations do not run
            pending += ast.iter_child_nodes(node)
    return list(names), attributes


# A mark's name, or a value: a function, a class, a statement that makes a variable, or whatever a helper was given.
Meaning = str | Value


class NameResolver:
    """Yields each meaning once, which also ends circles of imports and of bases."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._seen: set[tuple[Scope, Parts]] = set()

    def resolve(self, parts: Parts, context: Context) -> Iterator[Meaning]:
        for scope, _ in context.outward():
            if parts[0] in scope.given:
                yield scope.given[parts[0]]
            yield from self._in_scope(parts, scope)
            if isinstance(scope.body, Function) and scope.bindings.is_local(parts[0]):
                return

    def resolve_reference(self, ref: Ref) -> Iterator[Meaning]:
        imports = self._evaluator.imports
        modules = imports.modules_along(ref)
        attributes = ref.parts[len(modules) - 1 :]
        if imports.is_probe(ref):
            yield PROBE
        elif len(modules) == 1 and not ref.folder:
            yield from _outside_the_project(ref)
        elif not attributes and len(modules) > 1:  # the package may have put something else in the submodule's place
            yield from self._in_module(ref.parts[-1:], modules[-2].file)
        elif attributes:
            yield from self._in_module(attributes, modules[-1].file)

    def _in_module(self, parts: Parts, file: str) -> Iterator[Meaning]:
        if not file:
            return
        scope = self._evaluator.imports.module_scope(file)
        if scope is None:
            yield ANY_MARK
        else:
            yield from self._in_scope(parts, scope)

    def _in_scope(self, parts: Parts, scope: Scope) -> Iterator[Meaning]:
        if (scope, parts) in self._seen:
            return
        self._seen.add((scope, parts))
        # An inner function may be called at any point.
        events = scope.bindings.events.get(parts[0], []) if scope.parent else scope.history(parts[0], None)
        is_variable = any(event.kind in ("assign", "opaque") for event in events)
        for event in events:
            if event.binds or is_variable:
                yield from self._of_event(event, parts, scope)
        if is_variable and scope.parent is None:
            changes = scope.source.changes(scope.source.tree, parts[0])
            yield from (scope.statement_around(each) for each in changes if each.event.kind != "pass")

    def _of_event(self, event: Event, parts: Parts, scope: Scope) -> Iterator[Meaning]:
        context, node, attributes = scope.before(event.step), event.node, parts[1:]
        if event.kind == "import":
            ref = scope.imported(parts[0], event)
            yield from self.resolve_reference(ref._replace(parts=ref.parts + attributes))
        elif isinstance(node, Definition):
            defined = Defined(context.origin(node), node, context)
            if not attributes or not is_class(defined):
                yield defined
            else:
                yield from self.members(defined, attributes)
        elif (alias := _aliased_name(event)) and len(parts) < _MAX_ATTRIBUTES:
            yield from self.resolve(alias + attributes, context)
        else:
            yield Statement(Origin(scope.source, event.step.statement), context)

    def members(self, cls: Defined, parts: Parts) -> Iterator[Meaning]:
        for holder in lineage(cls):
            yield from self._in_scope(parts, classes.body_scope(holder))


def _aliased_name(event: Event) -> Parts:
    return dotted_parts(event.node) if event.kind == "assign" and isinstance(event.node, ast.expr) else ()


def lineage(cls: Defined) -> list[Defined]:
    """Return a class, and all the classes that it may inherit from."""
    known = cls.context.scope.possible_lineages
    if cls.node not in known:
        found = {cls.node: cls}
        pending = [cls]
        while pending:
            for base in _possible_bases(pending.pop()):
                if base.node not in found:
                    found[base.node] = base
                    pending.append(base)
        known[cls.node] = list(found.values())
    return known[cls.node]


def _possible_bases(cls: Defined) -> Iterator[Defined]:
    assert isinstance(cls.node, ast.ClassDef)
    resolver = NameResolver(cls.context.evaluator)
    for node in cls.node.bases:
        if isinstance(node, ast.Subscript):
            node = node.value
        if parts := dotted_parts(node):
            meanings = resolver.resolve(parts, cls.context)
            yield from (each for each in meanings if isinstance(each, Defined) and is_class(each))


def _outside_the_project(ref: Ref) -> Iterator[str]:
    if ref.parts == ("pytest", "mark"):
        yield ANY_MARK
    elif ref.parts[:2] == ("pytest", "mark"):
        yield ref.parts[2]
    elif isinstance(mark := marks.from_reference(ref), MarkValue):
        yield mark.name
    elif ref.parts[-1] == "fixture":
        yield FIXTURE
    elif makes_constructor(ref.dotted):
        yield CONSTRUCTOR
