"""What a dotted name may stand for, found from the statements that bind it and without inferring them."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from ..._source.bindings import Event
from ..._source.syntax import Definition, Function, dotted_parts
from .. import classes, marks
from ..values import Defined, MarkValue, Ref, Value

if TYPE_CHECKING:
    from ..context import Context
    from ..evaluator import Evaluator
    from ..scope import Scope

# These stand among the names of marks: for a probe, and for a mark whose name cannot be known.
PROBE = "<probe>"
ANY_MARK = "<any>"
# An alias such as `x = x.y` would make a name longer for ever. Past this, its whole statement is searched.
_MAX_ATTRIBUTES = 8

Parts = tuple[str, ...]


class Statement(NamedTuple):
    """One that gives a variable its value, or changes it."""

    context: Context


# A mark's name, a statement, or a value: a function, a class, or whatever a helper was given.
Meaning = str | Statement | Value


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
        evaluator = self._evaluator
        modules = evaluator.finder.along(ref.parts, ref.folder)
        attributes = ref.parts[len(modules) - 1 :]
        if evaluator.is_probe(ref):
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
        scope = self._evaluator.module_scope(file)
        if scope is None:
            yield ANY_MARK
        else:
            yield from self._in_scope(parts, scope)

    def _in_scope(self, parts: Parts, scope: Scope) -> Iterator[Meaning]:
        if (scope, parts) in self._seen:
            return
        self._seen.add((scope, parts))
        events = scope.history(parts[0], None)
        if scope.parent:  # an inner function may be called at any point
            events = scope.bindings.events.get(parts[0], [])
        is_variable = any(event.kind in ("assign", "opaque") for event in events)
        for event in events:
            if event.binds or is_variable:
                yield from self._of_event(event, parts, scope)
        if is_variable and scope.parent is None:
            for function in scope.source.functions_changing(parts[0]):
                yield Defined(scope.before(None).origin(function), function, scope.before(None))

    def _of_event(self, event: Event, parts: Parts, scope: Scope) -> Iterator[Meaning]:
        context, node, attributes = scope.before(event.step), event.node, parts[1:]
        if event.kind == "import":
            ref = scope.imported(parts[0], event)
            yield from self.resolve_reference(ref._replace(parts=ref.parts + attributes))
        elif isinstance(node, Definition):
            defined = Defined(context.origin(node), node, context)
            if not attributes or not classes.is_class(defined):
                yield defined
            else:
                yield from self.members(defined, attributes)
        elif (alias := _aliased_name(event)) and len(parts) < _MAX_ATTRIBUTES:
            yield from self.resolve(alias + attributes, context)
        else:
            yield Statement(context)

    def members(self, cls: Defined, parts: Parts) -> Iterator[Meaning]:
        for holder in lineage(cls):
            yield from self._in_scope(parts, classes.body_scope(holder))


def _aliased_name(event: Event) -> Parts:
    if event.kind == "assign" and isinstance(event.node, ast.expr):
        return dotted_parts(event.node)
    return ()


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
            yield from (each for each in meanings if isinstance(each, Defined) and classes.is_class(each))


def _outside_the_project(ref: Ref) -> Iterator[str]:
    if ref.parts == ("pytest", "mark"):
        yield ANY_MARK
    elif ref.parts[:2] == ("pytest", "mark"):
        yield ref.parts[2]
    elif isinstance(mark := marks.from_reference(ref), MarkValue):
        yield mark.name
