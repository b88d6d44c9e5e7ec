"""Classes as Python would build them: bases, attributes and Enum members."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from .values import Const, Defined, Member, Origin, Ref, Seq, Unknown, Value, arms_of, is_named, unknown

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


def is_class(value: Value) -> bool:
    return isinstance(value, Defined) and isinstance(value.node, ast.ClassDef)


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
    later = context.evaluator.resolve_import(context.infer_after_import(node))
    if isinstance(now, Defined) and any(each.node is now.node for each in definitions_in(later)):
        return later
    return now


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


def definitions_in(value: Value) -> list[Defined]:
    """Return the functions and classes that a value is, may be, or wraps."""
    candidates = arms_of(value)
    if isinstance(value, Unknown):
        candidates = value.parts
    return [each for each in candidates if isinstance(each, Defined)]


def lineage(defined: Defined) -> tuple[Defined, ...]:
    """Return a class and its ancestors. A function has none."""
    if not is_class(defined):
        return (defined,)
    return (defined, *build_class(defined).ancestors)


def own_attribute(defined: Defined, name: str) -> Value | None:
    if name in defined.attributes:
        return defined.attributes[name]
    if is_class(defined):
        return body_scope(defined).find(name, None)
    return None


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
        return _enum_member(defined, name, defined.context.evaluator.resolve_import(value), origin)
    if isinstance(value, Unknown):
        return value._replace(origin=origin)
    return value


def behind_instance_attribute(instance: Value, name: str) -> list[Value]:
    """Return what an attribute of ``Class(...)`` may come from: the class's own, and the constructor."""
    if not isinstance(instance, Unknown) or not isinstance(instance.callee, Defined) or not is_class(instance.callee):
        return []
    found = find_attribute(instance.callee, name), find_attribute(instance.callee, "__init__")
    # In a list, they are not taken for a function that the unknown wraps.
    return [Seq(instance.origin, "list", tuple(each for each in found if each))]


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
            return Member(origin, _first_name(enum, name), Unknown(origin), is_string=False, prints_as_value=False)
        if is_str_enum:
            value = Const(origin, name.lower())
    if isinstance(value, Unknown | Ref):
        return unknown(origin, value)
    prints_as_value = is_str_enum and not find_attribute(enum, "__str__") and not find_attribute(enum, "__format__")
    return Member(origin, _first_name(enum, name), value, is_string, prints_as_value)


def _first_name(enum: Defined, name: str) -> str:
    """A member with the value of an earlier one is an alias, and goes by that one's name."""
    return _first_names(enum).get(name, name)


def _first_names(enum: Defined) -> dict[str, str]:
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
    value = scope.evaluator.resolve_import(
        scope.find(name, None) or Unknown(scope.before(None).origin(scope.source.tree))
    )
    if isinstance(value, Const):
        return Const, value.value
    # `B = A`, where `A = auto()`, is the same call.
    if isinstance(value, Unknown) and value.callee:
        return value.callee.origin.node
    return name


def enum_members(enum: Defined) -> list[Value]:
    """Return what iterating over an Enum yields, which leaves out aliases."""
    scope = body_scope(enum)
    members = []
    for name in dict.fromkeys(_first_names(enum).values()):
        if binding := scope.last_binding(name):
            members.append(attribute(enum, name, Origin(scope.source, binding.node)))
    return members
