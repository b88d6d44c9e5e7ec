"""Truth values, and which probes they depend on."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from .._model.declarations import Pair
from .._source.syntax import own_expressions
from .._taxonomy.formulas import all_true, any_true
from . import classes
from .values import (
    Condition,
    Const,
    Defined,
    Instance,
    Map,
    MarkValue,
    Member,
    Origin,
    PathText,
    Ref,
    Seq,
    Unknown,
    Value,
    as_condition,
    constant,
    is_mutable,
    truth_of,
    unknown,
)

if TYPE_CHECKING:
    from .context import Context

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
_EQUALITIES = (ast.Is, ast.IsNot, ast.Eq, ast.NotEq)
_SEQUENCE_TYPES = {"list": list, "tuple": tuple, "set": set}
_BUILT_IN_TYPES = {f"builtins.{kind.__name__}": kind for kind in (str, int, bool, list, tuple, set, dict)}


def _union(groups: Iterable[Iterable[Pair]]) -> frozenset[Pair]:
    return frozenset(pair for group in groups for pair in group)


def negate(origin: Origin, value: Value) -> Value:
    if isinstance(value, Condition):
        return Condition(origin, value.unless, value.needs, value.maybe_unless, value.maybe_needs)
    truth = truth_of(value)
    return unknown(origin, value) if truth is None else Const(origin, not truth)


def infer_and_or(node: ast.BoolOp, origin: Origin, context: Context) -> Value:
    is_or = isinstance(node.op, ast.Or)
    operands = [context.infer(operand) for operand in node.values]
    if any(isinstance(operand, Condition) for operand in operands):
        return _combine([as_condition(operand) for operand in operands], origin, is_or=is_or)
    for operand in operands[:-1]:
        if truth_of(operand) is None:
            return unknown(origin, *operands)
        if truth_of(operand) == is_or:
            return operand
    return operands[-1]


def _combine(parts: list[Condition], origin: Origin, *, is_or: bool) -> Condition:
    needs = [part.needs for part in parts]
    unless = [part.unless for part in parts]
    maybe_needs = _union(part.maybe_needs for part in parts)
    maybe_unless = _union(part.maybe_unless for part in parts)
    if is_or:
        return Condition(origin, needs[0].intersection(*needs), _union(unless), maybe_needs, maybe_unless)
    return Condition(origin, _union(needs), unless[0].intersection(*unless), maybe_needs, maybe_unless)


def infer_comparison(node: ast.Compare, origin: Origin, context: Context) -> Value:
    operands = [context.infer(operand) for operand in (node.left, *node.comparators)]
    result = all_true([_compare(*each) for each in zip(operands, node.ops, operands[1:], strict=False)])
    if result is None:  # a string that is only compared says nothing of the result
        return unknown(origin, *(each for each in operands if not isinstance(each, Const)))
    return Const(origin, result)


def _compare(left: Value, comparison: ast.cmpop, right: Value) -> bool | None:
    if isinstance(left, Member) and isinstance(right, Member) and isinstance(comparison, _EQUALITIES):
        is_same = left.name == right.name and left.value.origin.node is right.value.origin.node
        return None if left.name == right.name and not is_same else is_same == isinstance(comparison, ast.Is | ast.Eq)
    if isinstance(comparison, ast.Is | ast.IsNot):
        is_singleton = isinstance(right, Const) and isinstance(right.value, bool | None)
        if not is_singleton or not isinstance(left, Const | Seq | Map | Member | MarkValue | Defined | Instance):
            return None
        same = isinstance(left, Const) and left.value is constant(right)
        return same == isinstance(comparison, ast.Is)
    if isinstance(comparison, ast.In | ast.NotIn) and isinstance(right, Map) and right.rest is None:
        right = Seq(right.origin, "list", tuple(entry.key for entry in right.entries.values()))
    try:
        return bool(_COMPARISONS[type(comparison)](_as_python(left), _as_python(right)))
    except TypeError:
        return None


def _as_python(value: Value) -> object:
    """Return a constant, or a flat sequence of them, as Python has it. Raise ``TypeError`` for anything else."""
    if isinstance(value, Const):
        return value.value
    if isinstance(value, Seq) and all(isinstance(item, Const) for item in value.items):
        return _SEQUENCE_TYPES[value.kind](map(constant, value.items))
    raise TypeError


def is_instance(value: Value, types: Value) -> bool | None:
    listed = types.items if isinstance(types, Seq) else (types,)
    known = tuple(_BUILT_IN_TYPES[t.dotted] for t in listed if isinstance(t, Ref) and t.dotted in _BUILT_IN_TYPES)
    if len(known) < len(listed):
        return None
    if isinstance(value, Const):
        return isinstance(value.value, known) and not isinstance(value.value, PathText)
    if isinstance(value, Seq):
        return _SEQUENCE_TYPES[value.kind] in known
    if isinstance(value, Map):
        return dict in known
    return False if isinstance(value, MarkValue) else None


def taken_arm(node: ast.IfExp, context: Context) -> ast.expr | None:
    """Return the arm that a helper's arguments or a loop's variables choose. Elsewhere both count."""
    if not context.scope.decides_conditions:
        return None
    truth = truth_of(context.infer(node.test))
    if truth is None:
        return None
    return node.body if truth else node.orelse


def settled_truth(node: ast.expr, context: Context) -> bool | None:
    """Return the truth of an expression that the literals and constants of its own file settle."""
    return _by_parts(node, lambda part: truth_of(context.infer(part)) if is_self_contained(part, context) else None)


def truth_in_test(node: ast.expr, context: Context, arguments: Mapping[str, Value]) -> bool | None:
    """Like ``settled_truth``, for a condition that runs with a test. ``arguments`` are some of its function's."""
    names = {each.id: each for each in ast.walk(node) if isinstance(each, ast.Name)}
    variables = {name: arguments.get(name) or _constant_in_test(each, context) for name, each in names.items()}
    # A parameter can be an object, and only the evaluator that follows calls knows those.
    outside = context.evaluator.running().top.before(None) if arguments else context
    inside = outside.with_variables(variables)
    with inside.evaluator.budget.apart():
        return _by_parts(node, lambda part: truth_of(inside.infer(part)))


def _constant_in_test(name: ast.Name, context: Context) -> Value:
    """Unlike a mark, such a condition sees what earlier tests have done to a variable."""
    source, value = context.scope.source, context.infer(name)
    if not is_self_contained(name, context) or (isinstance(value, Defined) and not classes.is_enum(value)):
        return Unknown(value.origin)
    changes = [
        *source.changes(source.tree, name.id, in_place=is_mutable(value), in_tests=True),
        *source.changes(source.tree, f".{name.id}", in_tests=True),  # `module.READY = True`
    ]
    may_be_patched = re.search(rf"""["'.]{name.id}["']""", source.text)  # `patch("module.READY", True)`
    return Unknown(value.origin) if may_be_patched or any(each.way for each in changes) else value


def _by_parts(node: ast.expr, truth: Callable[[ast.expr], bool | None]) -> bool | None:
    """One operand of ``and`` or ``or`` can decide, even if another cannot be read."""
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        inner = _by_parts(node.operand, truth)
        return None if inner is None else not inner
    if not isinstance(node, ast.BoolOp):
        return truth(node)
    truths = [_by_parts(operand, truth) for operand in node.values]
    return any_true(truths) if isinstance(node.op, ast.Or) else all_true(truths)


def is_self_contained(node: ast.expr, context: Context) -> bool:
    """Tell whether no other module of the project has a say in an expression. Others could change what they hold."""
    pending: list[tuple[ast.AST, Context]] = [(node, context)]
    seen = set()
    while pending:
        tree, around = pending.pop()
        for name in {each.id for each in ast.walk(tree) if isinstance(each, ast.Name)}:
            value = around.lookup(name, around.origin(tree))
            if isinstance(value, Ref) and (
                value.folder or len(context.evaluator.imports.finder.along(value.parts)) > 1
            ):
                return False
            for scope, step in around.outward():
                if name in scope.given and not isinstance(scope.given[name].origin.node, ast.Constant):
                    return False
                for event in scope.history(name, step):
                    if (scope, event.step.statement) not in seen:
                        seen.add((scope, event.step.statement))
                        statements = [event.step.statement, *(each for each, _ in event.step.block)]
                        inputs = [each for statement in statements for each in own_expressions(statement)]
                        pending += [(each, scope.before(event.step)) for each in inputs]
    return True
