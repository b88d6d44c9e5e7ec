"""Functions with a straight-line body that return marks. They are judged at each call."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, cast

from .._source.bindings import Function, Step, last_name
from .values import (
    Applied,
    Condition,
    Const,
    Defined,
    Either,
    Map,
    MarkValue,
    Origin,
    Param,
    Seq,
    Unknown,
    Value,
    children,
    either,
    moved,
    within,
)

if TYPE_CHECKING:
    from .scope import Context, Scope

_MAX_DEPTH = 8
_TRANSPARENT = ("cache", "lru_cache", "staticmethod", "classmethod")


def standalone(function: Defined, *, pending: bool = True) -> Scope:
    """Open a function's scope as no particular call would, to check what its body spells out."""
    node, context = cast(Function, function.node), function.context
    given: dict[str, Value] = {}
    for parameter, default in _signature(node):
        origin = context.origin(parameter)
        given[parameter.arg] = Unknown(origin, pending=pending)
        if pending and isinstance(default, ast.Constant) and isinstance(default.value, str):
            given[parameter.arg] = either(origin, [context.infer_lazily(default), given[parameter.arg]])
    for starred in filter(None, (node.args.vararg, node.args.kwarg)):
        given[starred.arg] = Unknown(context.origin(starred), pending=pending)
    return context.enter(node, given)


def call(
    function: Defined, positional: Sequence[Value], keywords: Map, origin: Origin, context: Context
) -> Value | None:
    """Return the marks, or the probe's answer, that a call gives. Return None if it gives something else."""
    evaluator = context.evaluator
    returning = _return_of(function)
    if "classmethod" in map(last_name, function.node.decorator_list):
        # It may be called on a subclass, whose attributes differ.
        positional = [Unknown(origin, pending=True), *positional]
    given = _bind(function, positional, keywords, origin) if returning and evaluator.depth < _MAX_DEPTH else None
    if returning is None or given is None:
        return None
    evaluator.depth += 1
    try:
        result = _result(function.context.enter(function.node, given, caller=context), returning)
        if isinstance(result, Unknown | Defined) or not any(
            isinstance(v, MarkValue | Condition) for v in within([result])
        ):
            return None
        key = "settled", function.node
        if key not in evaluator.memo:
            evaluator.memo[key] = set()  # for a helper that calls itself
            evaluator.memo[key] = set(_signs(_result(standalone(function), returning)))
    finally:
        evaluator.depth -= 1
    return _Mover(function, origin, cast("set[object]", evaluator.memo[key])).move(result)


def _result(scope: Scope, returning: Step) -> Value:
    return scope.before(returning).infer(cast(ast.expr, cast(ast.Return, returning.statement).value))


def _return_of(function: Defined) -> Step | None:
    node = function.node
    if not isinstance(node, ast.FunctionDef) or any(last_name(d) not in _TRANSPARENT for d in node.decorator_list):
        return None
    for step in function.origin.source.bindings(node).steps:
        if step.block:
            return None
        if isinstance(step.statement, ast.Return):
            return step if step.statement.value else None
    return None


def _signature(node: Function) -> Iterator[tuple[ast.arg, ast.expr | None]]:
    ordered = [*node.args.posonlyargs, *node.args.args]
    yield from zip(ordered, [*[None] * (len(ordered) - len(node.args.defaults)), *node.args.defaults], strict=True)
    yield from zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True)


def _bind(function: Defined, positional: Sequence[Value], keywords: Map, origin: Origin) -> dict[str, Value] | None:
    """Match arguments to parameters. Return None where Python would raise."""
    node = cast(Function, function.node)
    ordered = [parameter.arg for parameter in (*node.args.posonlyargs, *node.args.args)]
    given = dict(zip(ordered, positional, strict=False))
    left = dict(keywords.entries)
    for parameter, default in _signature(node):
        name = parameter.arg
        if name in left and parameter not in node.args.posonlyargs:
            if name in given:
                return None
            given[name] = left.pop(name).value
        elif name not in given:
            value = keywords.rest or (default and function.context.infer_lazily(default))
            if not value:
                return None
            given[name] = value
    if (len(positional) > len(ordered) and not node.args.vararg) or (left and not node.args.kwarg):
        return None
    if node.args.vararg:
        given[node.args.vararg.arg] = Seq(origin, "tuple", tuple(positional[len(ordered) :]))
    if node.args.kwarg:
        given[node.args.kwarg.arg] = Map(origin, left, keywords.rest)
    return given


def _sign(value: Value) -> object:
    return value.origin.node, value.value if isinstance(value, Const) else type(value)


def _signs(result: Value) -> Iterator[object]:
    """Yield a sign of each thing that is judged in the helper's body, whatever the call."""
    for value in within([result]):
        if isinstance(value, Applied):
            if not any(isinstance(m, MarkValue) and m.keywords and m.keywords.rest for m in within([value])):
                yield _sign(value)
        elif isinstance(value, MarkValue) and value.keywords:
            yield from (_sign(entry.key) for entry in value.keywords.entries.values())
            pending = [*value.positional, *children(value.keywords)]
            for inner in (*pending, *(child for each in within(pending) for child in children(each))):
                if not (isinstance(inner, Unknown) and inner.pending):
                    yield _sign(inner)


class _Mover:
    """Moves to the call what the helper made of its arguments, since only the call can be mended."""

    def __init__(self, function: Defined, call: Origin, settled: set[object]) -> None:
        self.function = function
        self.call = call
        self.settled = settled

    def move(self, value: Value) -> Value:
        self.function.context.evaluator.spend(1)
        if isinstance(value, MarkValue):
            keywords = value.keywords and cast(Map, moved(value.keywords, self.call, self.should_move))
            positional = tuple(self.move(moved(each, self.call, self.should_move)) for each in value.positional)
            return value._replace(positional=positional, keywords=keywords)
        if isinstance(value, Seq):
            return value._replace(items=tuple(map(self.move, value.items)))
        if isinstance(value, Either):
            return value._replace(arms=tuple(map(self.move, value.arms)))
        if isinstance(value, Param):
            return value._replace(marks=tuple(cast(Applied, self.move(use)) for use in value.marks))
        if isinstance(value, Applied):
            return Applied(self.call if self.should_move(value) else value.origin, self.move(value.value))
        return value

    def should_move(self, value: Value) -> bool:
        (source, node), helper = value.origin, self.function
        self.function.context.evaluator.spend(1)
        if _sign(value) in self.settled:
            return False
        if source is not self.call.source and source is not helper.context.evaluator.source:
            return True
        line = getattr(node, "lineno", 0)
        inside = source is helper.origin.source and helper.node.lineno <= line <= (helper.node.end_lineno or 0)
        return inside and not isinstance(node, ast.Constant | ast.keyword)
