"""pytest's rules for which classes and functions it collects."""

from __future__ import annotations

import ast

from ..._infer import build_class, decorator_names, is_fixture, lineage, own_attribute, own_names
from ..._infer.values import Defined, Unknown, Value, constant, is_named
from ..._source.syntax import find_argument, last_name

_PROPERTIES = frozenset({"property", "cached_property", "abstractproperty", "setter", "getter", "deleter"})
_MAKE_A_CONSTRUCTOR = ("dataclass", "define", "frozen", "mutable", "attrs", "s")
_TYPING_BASES = ("NamedTuple", "Protocol", "TypedDict")
_ABSTRACT = ("abstractmethod", "abstractproperty", "abstractclassmethod", "abstractstaticmethod")


def is_plain_function(function: Defined) -> bool:
    """Tell whether a ``def`` is neither a fixture nor a property."""
    return not is_fixture(function) and not decorator_names(function) & _PROPERTIES


def is_unittest_case(cls: Defined) -> bool:
    return any(base.endswith("TestCase") for base in build_class(cls).foreign_bases)


def attribute_holders(cls: Defined) -> dict[str, Defined]:
    """Map each attribute of a class to the class in its lineage that it comes from."""
    return {name: holder for holder in reversed(lineage(cls)) for name in own_names(holder)}


def has_constructor(cls: Defined) -> bool:
    for base in build_class(cls).foreign_bases:
        if base.rpartition(".")[2] in _TYPING_BASES or (
            base.startswith(("builtins.", "enum.")) and base != "builtins.object"
        ):
            return True
    for made in build_class(cls).unsure_bases:
        if isinstance(made, Unknown) and is_named(made.callee, "collections.namedtuple", "typing.NamedTuple"):
            return True
    return any(map(_has_own_constructor, lineage(cls)))


def _has_own_constructor(cls: Defined) -> bool:
    if own_attribute(cls, "__init__") or own_attribute(cls, "__new__"):
        return True
    if decorator_names(cls).isdisjoint(_MAKE_A_CONSTRUCTOR):
        return False
    for decorator in cls.node.decorator_list:
        if isinstance(decorator, ast.Call) and (init := find_argument(decorator, "init")):
            return constant(cls.context.infer(init)) is not False
    return True


def is_abstract(cls: Defined) -> bool:
    """``abstractmethod`` counts only in a class that is itself built by ``ABCMeta``."""
    abstract_bases = [each for each in lineage(cls) if _has_abc_metaclass(each)]
    if not abstract_bases:
        return False
    holders = attribute_holders(cls)
    for base in abstract_bases:
        for name in own_names(base):
            if _is_abstract_method(own_attribute(base, name)) and _is_abstract_method(
                own_attribute(holders[name], name)
            ):
                return True
    return False


def _is_abstract_method(value: Value | None) -> bool:
    return isinstance(value, Defined) and not decorator_names(value).isdisjoint(_ABSTRACT)


def _has_abc_metaclass(cls: Defined) -> bool:
    if "abc.ABC" in build_class(cls).foreign_bases:
        return True
    nodes = [each.node for each in lineage(cls) if isinstance(each.node, ast.ClassDef)]
    return any(last_name(keyword.value) == "ABCMeta" for node in nodes for keyword in node.keywords)
