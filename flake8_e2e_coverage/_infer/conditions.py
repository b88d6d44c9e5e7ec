"""Truth values, and which probes they hang on."""

from __future__ import annotations

import ast
import contextlib
import operator
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from .._model.declarations import Pair
from .values import Condition, Const, Defined, Map, Origin, Ref, Seq, Value, constant, truth_of, unknown, within

if TYPE_CHECKING:
    from .evaluator import Evaluator
    from .scope import Context


def probed(callee: Value, evaluator: Evaluator) -> frozenset[Pair]:
    """Return the values for which ``PROBES`` lists a function, under any name that it goes by."""
    for each in evaluator.import_chain(callee) if evaluator.probes else ():
        names = evaluator.full_names(each)
        if isinstance(each, Defined):
            # PROBES may name it by a package that re-exports it.
            namesakes = (name for name in evaluator.probes if name.endswith("." + each.node.name))
            names += [name for name in namesakes if _node(evaluator.resolve_import(evaluator.ref(name))) is each.node]
        if pairs := _union(evaluator.probes.get(name, ()) for name in names):
            return pairs
    return frozenset()


def _node(value: Value) -> ast.AST | None:
    return value.node if isinstance(value, Defined) else None


def _union(groups: Iterable[Iterable[Pair]]) -> frozenset[Pair]:
    return frozenset(pair for group in groups for pair in group)


def as_condition(value: Value) -> Condition:
    """A probe that is used in some way that cannot be read may push a value either way."""
    if isinstance(value, Condition):
        return value
    inside = _union(c.maybe_needs | c.maybe_unless for c in within([value]) if isinstance(c, Condition))
    return Condition(value.origin, maybe_needs=inside, maybe_unless=inside)


def negated(origin: Origin, value: Value) -> Value:
    if isinstance(value, Condition):
        return Condition(origin, value.unless, value.needs, value.maybe_unless, value.maybe_needs)
    truth = truth_of(value)
    return unknown(origin, value) if truth is None else Const(origin, not truth)


def combined(node: ast.BoolOp, origin: Origin, context: Context) -> Value:
    is_or = isinstance(node.op, ast.Or)
    operands = [context.infer(operand) for operand in node.values]
    if not any(isinstance(operand, Condition) for operand in operands):
        for operand in operands[:-1]:
            if truth_of(operand) is None:
                return unknown(origin, *operands)
            if truth_of(operand) == is_or:
                return operand
        return operands[-1]
    parts = [as_condition(operand) for operand in operands]
    needs, unless = [part.needs for part in parts], [part.unless for part in parts]
    return Condition(
        origin,
        needs[0].intersection(*needs) if is_or else _union(needs),
        _union(unless) if is_or else unless[0].intersection(*unless),
        _union(part.maybe_needs for part in parts),
        _union(part.maybe_unless for part in parts),
    )


_COMPARISONS: dict[type, Callable[[Any, Any], object]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}
_TYPES = {"str": str, "int": int, "list": list, "tuple": tuple, "set": set, "dict": dict}


def compared(node: ast.Compare, origin: Origin, context: Context) -> Value:
    """Fold the comparisons that filter a comprehension, or choose by a helper's argument."""
    operands = [context.infer_lazily(operand) for operand in (node.left, *node.comparators)]
    if len(operands) == 2 and isinstance(operands[0], Const | Seq | Map):
        left, right, kind = operands[0], context.evaluator.resolve_import(operands[1]), type(node.ops[0])
        if kind in (ast.Is, ast.IsNot) and isinstance(right, Const) and right.value is None:
            return Const(origin, (isinstance(left, Const) and left.value is None) == (kind is ast.Is))
        with contextlib.suppress(KeyError, TypeError):
            return Const(origin, _COMPARISONS[kind](_plain(left), _plain(right)))
    return unknown(origin, *operands)


def _plain(value: Value) -> object:
    """Return a constant, or a flat sequence of them, as Python has it. Raise ``TypeError`` for anything else."""
    if isinstance(value, Const):
        return value.value
    if isinstance(value, Seq) and all(isinstance(item, Const) for item in value.items):
        return _TYPES[value.kind](map(constant, value.items))
    raise TypeError


def is_instance(value: Value, types: Value, origin: Origin) -> Value | None:
    names = [
        each.dotted if isinstance(each, Ref) else "" for each in (types.items if isinstance(types, Seq) else [types])
    ]
    known = tuple(_TYPES[name[9:]] for name in names if name.startswith("builtins.") and name[9:] in _TYPES)
    if len(known) < len(names) or not isinstance(value, Const | Seq | Map):
        return None
    kind = type(value.value) if isinstance(value, Const) else _TYPES[value.kind] if isinstance(value, Seq) else dict
    return Const(origin, issubclass(kind, known))


def taken_arm(node: ast.IfExp, context: Context) -> ast.expr | None:
    """Return the arm that a helper's arguments or a comprehension's variables choose.

    Elsewhere both arms count, since a switch at the top of a file is there to be turned.
    """
    truth = truth_of(context.infer(node.test)) if context.scope.caller or context.scope.body is None else None
    return None if truth is None else node.body if truth else node.orelse
