"""Classes as Python would build them: bases, attributes and Enum members."""

from __future__ import annotations

import ast
import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, cast

from .values import Const, Defined, Either, Member, Origin, Ref, Unknown, Value, is_named, unknown

if TYPE_CHECKING:
    from .scope import Context, Scope

_ENUMS = frozenset({"Enum", "IntEnum", "StrEnum", "Flag", "IntFlag"})


class Class(NamedTuple):
    scope: Scope
    # The project's classes that it inherits from, in method resolution order, and the names of all other bases.
    ancestors: tuple[Defined, ...]
    foreign: frozenset[str]
    # False if a base is one of several classes, depending on a condition.
    sure: bool = True


def build(defined: Defined) -> Class:
    node, context = defined.node, defined.context
    assert isinstance(node, ast.ClassDef)
    key = "class", (node, context.scope)
    if key not in context.evaluator.memo:
        scope = context.enter(node)
        # What a class sees if its bases lead back to it.
        context.evaluator.memo[key] = Class(scope, (), frozenset())
        found = [_base(base.value if isinstance(base, ast.Subscript) else base, context) for base in node.bases]
        bases = [next(filter(is_class, reversed(options(base))), base) for base in found]
        known = [base for base in bases if is_class(base) and isinstance(base, Defined) and base.node is not node]
        foreign = frozenset(base.dotted for base in bases if isinstance(base, Ref))
        orders = [list(lineage(base)) for base in known]
        inherited = foreign.union(*(build(base).foreign for base in known))
        sure = all(map(operator.is_, found, bases)) and all(build(base).sure for base in known)
        context.evaluator.memo[key] = Class(scope, _linearize([*orders, known]), inherited, sure)
    return cast(Class, context.evaluator.memo[key])


def _base(node: ast.expr, context: Context) -> Value:
    """A mark that is put on a base later reaches its subclasses too."""
    now, later = context.infer(node), context.evaluator.resolve_import(context.eventually(node))
    same = isinstance(now, Defined) and any(each.node is now.node for each in options(later))
    return later if same else now


def options(value: Value) -> list[Defined]:
    """Return the functions and classes that a value is, may be, or wraps."""
    inner = value.arms if isinstance(value, Either) else value.parts if isinstance(value, Unknown) else (value,)
    return [each for each in inner if isinstance(each, Defined)]


def is_class(value: Value) -> bool:
    return isinstance(value, Defined) and isinstance(value.node, ast.ClassDef)


def lineage(defined: Defined) -> tuple[Defined, ...]:
    return (defined, *build(defined).ancestors)


def _linearize(orders: Sequence[list[Defined]]) -> tuple[Defined, ...]:
    """Python's C3 order. Where Python would refuse the bases, the first candidate wins."""
    result: list[Defined] = []
    while orders := [order for order in orders if order]:
        later = {each.node for order in orders for each in order[1:]}
        head = next((order[0] for order in orders if order[0].node not in later), orders[0][0])
        result.append(head)
        orders = [[each for each in order if each.node is not head.node] for order in orders]
    return tuple(result)


def own(defined: Defined, name: str) -> Value | None:
    """Return an attribute that is not inherited."""
    if name in defined.attributes:
        return defined.attributes[name]
    return build(defined).scope.find(name, None) if is_class(defined) else None


def own_names(defined: Defined) -> list[str]:
    scope = build(defined).scope
    return [*filter(scope.holds, scope.names()), *defined.attributes]


def find(defined: Defined, name: str) -> Value | None:
    holders = lineage(defined) if is_class(defined) else (defined,)
    return next((value for holder in holders if (value := own(holder, name)) is not None), None)


def attribute(defined: Defined, name: str, origin: Origin) -> Value:
    value = find(defined, name)
    if value is None:
        return Unknown(origin)
    if isinstance(value, Defined) or name.startswith("_") or not _is_enum(defined):
        return value._replace(origin=origin) if isinstance(value, Unknown) else value
    foreign = build(defined).foreign
    plain = any(base.endswith("StrEnum") for base in foreign)
    value = defined.context.evaluator.resolve_import(value)
    if find(defined, "__new__") or find(defined, "_generate_next_value_"):
        return unknown(origin, value)
    if isinstance(value, Unknown) and is_named(value.callee, "enum.auto"):
        if plain:
            value = Const(origin, name.lower())
        elif "builtins.str" not in foreign:
            return Member(origin, name, Unknown(origin), textual=False, plain=False)
    if isinstance(value, Unknown | Ref):
        return unknown(origin, value)
    printed_as_value = plain and not find(defined, "__str__") and not find(defined, "__format__")
    return Member(origin, name, value, textual=plain or "builtins.str" in foreign, plain=printed_as_value)


def _is_enum(defined: Defined) -> bool:
    return is_class(defined) and any(base.rpartition(".")[2] in _ENUMS for base in build(defined).foreign)


def members(defined: Defined) -> list[Value] | None:
    """Return an Enum's members, or None for anything else."""
    if not _is_enum(defined):
        return None
    scope = build(defined).scope
    bindings = ((name, scope.last_binding(name)) for name in scope.names() if not name.startswith("_"))
    return [
        attribute(defined, name, Origin(scope.source, event.node))
        for name, event in bindings
        if event and event.kind == "assign"
    ]
