"""Truth values, and which probes they hang on."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import TYPE_CHECKING

from .._written import Pair
from .values import Condition, Const, Defined, Ref, Seq, Spot, Value, unknown, within

if TYPE_CHECKING:
    from .project import Project
    from .scope import At


def probed(callee: Value, project: Project) -> frozenset[Pair]:
    """Return the values for which ``PROBES`` lists a function, under any name that it goes by."""
    for each in project.hops(callee) if project.probes else ():
        names = project.full_names(each)
        if isinstance(each, Defined):
            # PROBES may name it by a package that re-exports it.
            namesakes = (name for name in project.probes if name.endswith("." + each.node.name))
            names += [name for name in namesakes if _node(project.force(project.ref(name))) is each.node]
        if pairs := _union(project.probes.get(name, ()) for name in names):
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
    return Condition(value.spot, maybe_needs=inside, maybe_unless=inside)


def negated(spot: Spot, value: Value) -> Value:
    if isinstance(value, Condition):
        return Condition(spot, value.unless, value.needs, value.maybe_unless, value.maybe_needs)
    return Const(spot, not value.value) if isinstance(value, Const) else unknown(spot, value)


def combined(node: ast.BoolOp, spot: Spot, at: At) -> Value:
    is_or = isinstance(node.op, ast.Or)
    operands = [at.fold(operand) for operand in node.values]
    if not any(isinstance(operand, Condition) for operand in operands):
        for operand in operands[:-1]:
            if not isinstance(operand, Const):
                return unknown(spot, *operands)
            if bool(operand.value) == is_or:
                return operand
        return operands[-1]
    parts = [as_condition(operand) for operand in operands]
    needs, unless = [part.needs for part in parts], [part.unless for part in parts]
    return Condition(
        spot,
        needs[0].intersection(*needs) if is_or else _union(needs),
        _union(unless) if is_or else unless[0].intersection(*unless),
        _union(part.maybe_needs for part in parts),
        _union(part.maybe_unless for part in parts),
    )


def compared(node: ast.Compare, spot: Spot, at: At) -> Value:
    """Fold the comparisons that filter a comprehension."""
    left, right, *more = (at.peek(operand) for operand in (node.left, *node.comparators))
    operator = node.ops[0]
    if isinstance(left, Const) and not more:
        right = at.project.force(right) if isinstance(right, Ref) else right
        if isinstance(operator, ast.Eq | ast.NotEq) and isinstance(right, Const):
            return Const(spot, (left.value == right.value) == isinstance(operator, ast.Eq))
        if isinstance(operator, ast.In | ast.NotIn) and isinstance(right, Seq):
            known = [item.value for item in right.items if isinstance(item, Const)]
            if len(known) == len(right.items):
                return Const(spot, (left.value in known) == isinstance(operator, ast.In))
    return unknown(spot, left, right, *more)
