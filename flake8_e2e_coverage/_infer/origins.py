"""Moving a value's origin to where a mistake in it can be mended."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator
from typing import cast

from .._source.syntax import Function, last_line
from .values import (
    Applied,
    Const,
    Defined,
    Either,
    Entry,
    Map,
    MarkValue,
    Member,
    Origin,
    Param,
    Ref,
    Seq,
    Unknown,
    Value,
    children,
    walk,
)


def move_data(value: Value, origin: Origin, should_move: Callable[[Value], bool]) -> Value:
    """Give a new origin to the plain data in a value. Marks keep theirs: they are checked where they are written."""

    def move(inner: Value) -> Value:
        return move_data(inner, origin, should_move)

    if not isinstance(value, Const | Member | Seq | Map | Either | Unknown | Ref):
        return value
    if should_move(value):
        value = value._replace(origin=origin)
    if isinstance(value, Seq):
        return value._replace(items=tuple(map(move, value.items)))
    if isinstance(value, Either):
        return value._replace(arms=tuple(map(move, value.arms)))
    if isinstance(value, Map):
        entries = {name: Entry(cast(Const, move(key)), move(inner)) for name, (key, inner) in value.entries.items()}
        if value.rest:
            return Map(value.origin, entries, cast(Unknown, move(value.rest)))
        return Map(value.origin, entries)
    return value


def _key(value: Value) -> object:
    if isinstance(value, Const):
        return value.origin.node, value.value
    return value.origin.node, type(value)


def keys_of_checked_values(results: Iterable[Value]) -> Iterator[object]:
    """Yield a key for each value that is judged in a helper's body, given its results with no arguments."""
    for value in walk(results):
        if isinstance(value, Applied) and not _awaits_keywords(value):
            yield _key(value)
        elif isinstance(value, MarkValue) and value.keywords:
            yield from (_key(entry.key) for entry in value.keywords.entries.values())
            arguments = [*value.positional, *children(value.keywords)]
            for inner in (*arguments, *(child for each in walk(arguments) for child in children(each))):
                if not (isinstance(inner, Unknown) and inner.pending):
                    yield _key(inner)


def _awaits_keywords(use: Applied) -> bool:
    return any(isinstance(each, MarkValue) and each.keywords and each.keywords.rest for each in walk([use]))


class CallMover:
    """Moves to the call what a helper made of its arguments, since only the call can be mended."""

    def __init__(self, function: Defined, call: Origin, already_reported: set[object]) -> None:
        self._evaluator = function.context.evaluator
        self._call = call
        self._already_reported = already_reported
        # A decorator that a factory makes is one helper with that factory.
        self._helper = function
        for scope, _ in function.context.outward():
            if scope.owner and scope.caller and isinstance(scope.body, Function):
                self._helper = scope.owner

    def move(self, value: Value) -> Value:
        self._evaluator.budget.spend(1)
        if isinstance(value, MarkValue):
            return self._move_mark(value)
        if isinstance(value, Seq):
            return value._replace(items=tuple(map(self.move, value.items)))
        if isinstance(value, Either):
            return value._replace(arms=tuple(map(self.move, value.arms)))
        if isinstance(value, Param | Defined):
            return value._replace(marks=tuple(map(self.move_use, value.marks)))
        if isinstance(value, Applied):
            return self.move_use(value)
        return value

    def move_use(self, use: Applied) -> Applied:
        if self._should_move(use):
            return Applied(self._call, self.move(use.value))
        return Applied(use.origin, self.move(use.value))

    def _move_mark(self, mark: MarkValue) -> MarkValue:
        if mark.rows:
            return mark._replace(rows=self.move(mark.rows))
        if mark.keywords is None:
            return mark
        return mark._replace(
            positional=tuple(move_data(each, self._call, self._should_move) for each in mark.positional),
            keywords=cast(Map, move_data(mark.keywords, self._call, self._should_move)),
        )

    def _should_move(self, value: Value) -> bool:
        self._evaluator.budget.spend(1)
        source, node = value.origin
        if _key(value) in self._already_reported:
            return False
        if source is not self._call.source and source is not self._evaluator.source:
            return True
        # Within one file a literal is best reported where it stands.
        if isinstance(node, ast.Constant | ast.keyword) or source is not self._helper.origin.source:
            return False
        return self._helper.node.lineno <= value.origin.position.line <= last_line(self._helper.node)
