"""Classes as Python would build them: bases, attributes and Enum members."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from . import unseen
from .values import (
    Const,
    Defined,
    Member,
    Origin,
    Ref,
    Seq,
    Unknown,
    Value,
    definitions_in,
    is_class,
    is_named,
    unknown,
)

if TYPE_CHECKING:
    from .context import Context
    from .scope import Scope

_ENUMS = frozenset({"Enum", "IntEnum", "StrEnum", "Flag", "IntFlag"})


class Class(NamedTuple):
    # The project's classes that it inherits from, in method resolution order.
    ancestors: tuple[Defined, ...] = ()
    # The dotted names of the bases from outside the project, its ancestors' too.
    foreign_bases: frozenset[str] = frozenset()
    # The bases that a call makes or a condition chooses, its ancestors' too.
    unsure_bases: tuple[Value, ...] = ()


def body_scope(defined: Defined) -> Scope:
    scopes = defined.context.scope.class_scopes
    if defined.node not in scopes:
        scopes[defined.node] = defined.context.enter(defined, {})
    return scopes[defined.node]


def build_class(defined: Defined) -> Class:
    built = defined.context.scope.classes
    if defined.node not in built:
        # This stands if its bases lead back to it, or a limit is reached.
        built[defined.node] = Class(unsure_bases=(Unknown(defined.origin),))
        built[defined.node] = _build(defined)
    return built[defined.node]


def _build(defined: Defined) -> Class:
    assert isinstance(defined.node, ast.ClassDef)
    bases: list[Defined] = []
    foreign: set[str] = set()
    unsure: list[Value] = []
    for node in defined.node.bases:
        base = _infer_base(node, defined.context)
        if isinstance(base, Ref):
            foreign.add(base.dotted)
        elif not is_class(base):
            unsure.append(base._replace(origin=defined.context.origin(node)))
        candidates = [each for each in definitions_in(base) if is_class(each) and each.node is not defined.node]
        bases += candidates[-1:]
    for built in map(build_class, bases):
        foreign |= built.foreign_bases
        unsure += built.unsure_bases[:1]
    return Class(_linearize(bases), frozenset(foreign), tuple(unsure))


def _infer_base(node: ast.expr, context: Context) -> Value:
    """A mark that is put on a base later reaches its subclasses too."""
    if isinstance(node, ast.Subscript):  # `Generic[T]`
        node = node.value
    now = context.infer(node)
    later = context.evaluator.imports.follow(context.infer_after_import(node))
    is_same = isinstance(now, Defined) and any(each.node is now.node for each in definitions_in(later))
    return later if is_same else now


def _linearize(bases: Sequence[Defined]) -> tuple[Defined, ...]:
    """Return Python's C3 order. Where Python would refuse the bases, the first candidate wins."""
    if len(bases) == 1:
        return lineage(bases[0])
    orders = [*map(lineage, bases), bases]
    result: list[Defined] = []
    while orders := [order for order in orders if order]:
        later = {each.node for order in orders for each in order[1:]}
        head = next((order[0] for order in orders if order[0].node not in later), orders[0][0])
        result.append(head)
        orders = [[each for each in order if each.node is not head.node] for order in orders]
    return tuple(result)


def lineage(defined: Defined) -> tuple[Defined, ...]:
    """Return a class and its ancestors. A function has none."""
    return (defined, *build_class(defined).ancestors) if is_class(defined) else (defined,)


def own_attribute(defined: Defined, name: str) -> Value | None:
    if name in defined.attributes:
        return defined.attributes[name]
    return body_scope(defined).find(name, None) if is_class(defined) else None


def own_names(defined: Defined) -> list[str]:
    return [*body_scope(defined).names(), *defined.attributes]


def find_attribute(defined: Defined, name: str) -> Value | None:
    for holder in lineage(defined):
        if (value := own_attribute(holder, name)) is not None:
            return value
    return None


def attribute(defined: Defined, name: str, origin: Origin) -> Value:
    value = find_attribute(defined, name)
    if value is None:
        return Unknown(origin)
    if not isinstance(value, Defined) and not name.startswith("_") and is_enum(defined):
        return _enum_member(defined, name, defined.context.evaluator.imports.follow(value), origin)
    if is_class(defined) and not isinstance(value, Defined | Unknown):
        holder = next(each for each in lineage(defined) if own_attribute(each, name) is not None)
        value = unseen.of_class_attribute(holder, name, value, origin)
    return value._replace(origin=origin) if isinstance(value, Unknown) else value


def behind_instance_attribute(instance: Value, name: str) -> list[Value]:
    """Return what an attribute of ``Class(...)`` may come from: the class's own, and the constructor."""
    if not isinstance(instance, Unknown) or not isinstance(instance.callee, Defined) or not is_class(instance.callee):
        return []
    found = find_attribute(instance.callee, name), find_attribute(instance.callee, "__init__")
    # In a list, they are not taken for a function that the unknown wraps.
    return [Seq(instance.origin, "list", tuple(each for each in found if each))]


def is_named_tuple(cls: Defined) -> bool:
    return "typing.NamedTuple" in build_class(cls).foreign_bases


def is_enum(defined: Defined) -> bool:
    return is_class(defined) and any(base.rpartition(".")[2] in _ENUMS for base in build_class(defined).foreign_bases)


def _enum_member(enum: Defined, name: str, value: Value, origin: Origin) -> Value:
    bases = build_class(enum).foreign_bases
    is_str_enum = any(base.endswith("StrEnum") for base in bases)
    is_string = is_str_enum or "builtins.str" in bases
    if find_attribute(enum, "__new__") or find_attribute(enum, "_generate_next_value_"):
        return unknown(origin, value)
    if isinstance(value, Unknown) and is_named(value.callee, "enum.auto"):
        if not is_string:
            return Member(
                origin, _first_names(enum).get(name, name), Unknown(origin), is_string=False, prints_as_value=False
            )
        if is_str_enum:
            value = Const(origin, name.lower())
    if isinstance(value, Unknown | Ref):
        return unknown(origin, value)
    prints_as_value = is_str_enum and not find_attribute(enum, "__str__") and not find_attribute(enum, "__format__")
    return Member(origin, _first_names(enum).get(name, name), value, is_string, prints_as_value)


def _first_names(enum: Defined) -> dict[str, str]:
    """A member with the value of an earlier one is an alias, and goes by that one's name."""
    scope = body_scope(enum)
    if scope.enum_names is None:
        first: dict[object, str] = {}
        names = {}
        for name in scope.names():
            binding = scope.last_binding(name)
            if binding and binding.kind == "assign" and not name.startswith("_"):
                names[name] = first.setdefault(_member_identity(scope, name), name)
        scope.enum_names = names
    return scope.enum_names


def _member_identity(scope: Scope, name: str) -> object:
    value = scope.evaluator.imports.follow(scope.find(name, None) or Unknown(scope.origin))
    if isinstance(value, Const):
        return Const, value.value
    # `B = A`, where `A = auto()`, is the same call.
    return value.callee.origin.node if isinstance(value, Unknown) and value.callee else name


def enum_members(enum: Defined) -> list[Value]:
    """Return what iterating over an Enum yields, which leaves out aliases."""
    scope = body_scope(enum)
    members = []
    for name in dict.fromkeys(_first_names(enum).values()):
        if binding := scope.last_binding(name):
            members.append(attribute(enum, name, Origin(scope.source, binding.node)))
    return members
