"""Telling when the trace of one call serves another."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence
from typing import NamedTuple, cast

from ..._infer.context import Context
from ..._infer.values import (
    Bound,
    Const,
    Defined,
    Either,
    Instance,
    Map,
    Member,
    Origin,
    Ref,
    Seq,
    Unknown,
    Value,
    children,
    present,
)
from ..._source.syntax import last_line
from .roles import role_of
from .texts import strings_given
from .trace import Trace


class Traced(NamedTuple):
    """The trace of one call. It serves another whose arguments are equal, though written elsewhere."""

    trace: Trace
    # Where each part of its arguments is written.
    origins: Sequence[Origin]
    statement: Origin | None

    def with_arguments_at(self, origins: Sequence[Origin]) -> Trace | None:
        """Return None if it points at an argument that the function may also have got in some other way."""
        if origins == self.origins:
            return self.trace
        used = self.trace.origins()
        moves = {(old, new) for old, new in zip(self.origins, origins, strict=True) if old in used}
        moved = [old for old, new in moves if old != new]
        if not moved:
            return self.trace
        is_plain = len(dict(moves)) == len(moves) and all(map(self._is_in_statement, moved))
        return self.trace.moved(dict(moves)) if is_plain else None

    def _is_in_statement(self, origin: Origin) -> bool:
        if self.statement is None or origin.source is not self.statement.source:
            return False
        statement = cast(ast.stmt, self.statement.node)
        return statement.lineno <= origin.position.line <= last_line(statement)


class Fingerprint:
    """A key that is equal for arguments that lead to the same trace, and where their parts stand."""

    def __init__(self, arguments: Iterable[Value], site: Context) -> None:
        self.origins: list[Origin] = []
        self._site = site
        self._places: dict[int, int] = {}
        self.key = self._of_all(arguments)

    def _of_all(self, values: Iterable[Value]) -> object:
        return tuple([self._of(each) for each in values])

    def _of(self, value: Value) -> object:
        if not isinstance(value, Const) or value.made_of:
            # The attributes of an object share most of their parts, so one that comes again is only pointed at.
            if id(value) in self._places:
                return self._places[id(value)]
            self._places[id(value)] = len(self.origins)
        self.origins.append(value.origin)
        match value:
            case Const(_, literal, made_of, setting):
                return type(literal), literal, setting, made_of and self._of_all(made_of)
            case Ref():
                return value.target
            case Defined():
                return self._of_definition(value)
            case Instance(_, cls, attributes):
                return cls and self._of_definition(cls), *attributes, self._of_all(attributes.values())
            case Bound(_, function, positional, keywords):
                return self._of_all((function, *positional, *present(keywords)))
            case Map(_, entries, _, holders):
                self.origins += [entry.key.origin for entry in entries.values()]
                return *entries, holders, self._of_all(children(value))
            case Unknown(call=call) if (
                call and role_of(call.node, value.callee) == "call" and call.context.scope.is_in_test
            ):
                # Of its arguments, only the strings still matter.
                return Unknown, isinstance(value.callee, Defined) and value.callee.node, *strings_given(value)
            case Unknown():
                return (
                    value.text,
                    value.pending,
                    value.call and value.call.node,
                    self._of_all((*children(value), *value.made_of)),
                )
            case Seq(_, kind, items, complete):
                return Seq, kind, complete, self._of_all(items)
            case Either(_, arms):
                return Either, self._of_all(arms)
        return value.origin.node, isinstance(value, Member) and value.name

    def _of_definition(self, defined: Defined) -> object:
        """An inner function sees the variables around it as they are at the call."""
        return defined.node, defined.context.scope, defined.context.when_called_from(self._site)
