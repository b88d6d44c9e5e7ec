"""Where the literal goes from an expression. That depends on the syntax around the expression."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ..._source.syntax import last_name
from .calls import keyword_argument, positional_argument
from .meanings import Meanings
from .routes import (
    ANY_ITEM,
    AS_KEY,
    Attribute,
    Carrier,
    Route,
    Step,
    UnknownUse,
    after_iterating,
    after_merging,
    index_of,
    key_of,
    leading_attribute,
    require,
    require_container,
)
from .syntax import ParentLink, Syntax
from .variables import add_to, assign

# Special attributes that describe a module or a class, and lead to none of its variables.
_DESCRIPTIONS = ("__name__", "__qualname__", "__module__", "__file__", "__doc__", "__package__", "__path__")
# These take an object and the name of one attribute. `object` is `mock.patch.object`.
_ONE_ATTRIBUTE_FUNCTIONS = ("getattr", "hasattr", "setattr", "delattr", "object")


def steps_from(carrier: Carrier, meanings: Meanings) -> Iterator[Step]:
    node, route = carrier
    link = meanings.syntax.links[node]
    if attribute := leading_attribute(route):
        return _from_module_or_class(link, attribute, route, meanings)
    return _from_value(link, route, meanings)


def _from_value(link: ParentLink, route: Route, meanings: Meanings) -> Iterator[Step]:
    match link.parent, link.field:
        case ast.Call() as call, "keywords":
            yield from keyword_argument(call, route, meanings)
        case ast.Call() as call, "args":
            yield from positional_argument(call, index_of(call.args, link.number), route, meanings)
        case ast.Subscript() as subscript, "value":
            yield from _subscript(subscript, route)
        case ast.Attribute() as attribute, _ if route:
            yield from _container_method(attribute, route, meanings.syntax)
        case ast.Attribute() as attribute, _:
            yield from _enum_member_attribute(attribute)
        case ast.Starred(), _:
            for item in after_iterating(route):
                yield Carrier(link.parent, item)
        case ast.stmt() | ast.comprehension() | ast.arguments(), _:
            yield from _assignment(link, route, meanings.syntax)
        case _:
            yield Carrier(link.parent, _route_in_parent(link, route))


def _route_in_parent(link: ParentLink, route: Route) -> Route:
    """Return where the literal lies in a value that is built from its carrier."""
    match link.parent, link.field:
        case ast.keyword(arg=str(name)), _:
            return (name, *route)
        case ast.keyword(arg=None), _:  # `**carrier`
            return route
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items), _:
            return (index_of(items, link.number), *route)
        case ast.Dict(), "keys":
            return (AS_KEY, *route)
        case ast.Dict(keys=keys), "values":
            if key := keys[link.number]:
                return (key_of(key), *route)
            require_container(route)  # `**carrier`
            return route
        case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp(), "elt" | "value":
            return (ANY_ITEM, *route)
        case ast.IfExp(), "body" | "orelse":
            return route
        case ast.BinOp(op=ast.Add() | ast.BitOr()), _:
            return after_merging(route)
    raise UnknownUse


def _assignment(link: ParentLink, route: Route, syntax: Syntax) -> Iterator[Step]:
    match link.parent, link.field:
        case ast.Assign(targets=targets), "value":
            for each in targets:
                yield from assign(each, route, syntax)
        case ast.AnnAssign(target=target), "value":
            yield from assign(target, route, syntax)
        case ast.AugAssign(target=target, op=ast.Add() | ast.BitOr()), "target":
            yield from assign(target, after_merging(route), syntax)
        case ast.AugAssign(target=target, op=ast.Add() | ast.BitOr()), "value":
            yield from add_to(target, after_merging(route), syntax)
        case ast.comprehension(target=target) | ast.For(target=target), "iter":
            for item in after_iterating(route):
                yield from assign(target, item, syntax)
        case ast.arguments() as arguments, "defaults":
            with_defaults = [*arguments.posonlyargs, *arguments.args][-len(arguments.defaults) :]
            yield from assign(with_defaults[link.number], route, syntax)
        case ast.arguments() as arguments, "kw_defaults":
            yield from assign(arguments.kwonlyargs[link.number], route, syntax)
        case _:
            raise UnknownUse


def _subscript(node: ast.Subscript, route: Route) -> Iterator[Step]:
    require_container(route)
    require(route[0] is not AS_KEY and not isinstance(node.ctx, ast.Del))
    if isinstance(node.ctx, ast.Store):
        return
    if isinstance(node.slice, ast.Slice):
        yield Carrier(node, after_merging(route))
    elif _may_select(node.slice, route):
        yield Carrier(node, route[1:])


def _may_select(key: ast.expr, route: Route) -> bool:
    wanted = route[0]
    if isinstance(wanted, Attribute):  # `Arch["MOE"]` is a member of an Enum
        wanted = wanted.name
    return wanted is ANY_ITEM or key_of(key) in (wanted, ANY_ITEM)


def _enum_member_attribute(node: ast.Attribute) -> Iterator[Step]:
    """Any attribute of the literal but an Enum member's two is a method of ``str``."""
    require(node.attr in ("name", "value"))
    if node.attr == "value":
        yield Carrier(node, ())


def _container_method(method: ast.Attribute, route: Route, syntax: Syntax) -> Iterator[Step]:
    link = syntax.links[method]
    call = link.parent
    if not isinstance(call, ast.Call) or link.field != "func":
        raise UnknownUse
    if method.attr in ("append", "extend", "update"):
        return
    if method.attr == "copy":
        yield Carrier(call, route)
        return
    require(route[0] is not AS_KEY)
    if method.attr == "items":
        yield Carrier(call, (ANY_ITEM, 1, *route[1:]))
    elif method.attr == "values":
        yield Carrier(call, (ANY_ITEM, *route[1:]))
    elif method.attr == "get" and call.args:
        if _may_select(call.args[0], route):
            yield Carrier(call, route[1:])
    else:
        require(method.attr == "keys")


def _from_module_or_class(link: ParentLink, attribute: Attribute, route: Route, meanings: Meanings) -> Iterator[Step]:
    """The carrier has the literal in an attribute. Some uses of it take one attribute, and some take none."""
    match link.parent, link.field:
        case ast.Attribute(attr=name) as access, _:
            # A method of an Enum may go through its members.
            require(attribute.owner != "enum" or meanings.syntax.links[access].field != "func")
            yield from _take_attribute(access, name, attribute, route)
        case ast.Call(args=[_, ast.Constant(value=str(name)), *_]) as call, "args" if (
            link.number == 0 and last_name(call) in _ONE_ATTRIBUTE_FUNCTIONS
        ):
            yield from _take_attribute(call, name, attribute, route)
        case ast.Call(func=ast.Name(id="type"), args=[_]) | ast.BoolOp(), _:
            yield Carrier(link.parent, route)
        case _ if not _takes_no_attribute(link):
            yield from _from_value(link, route, meanings)


def _take_attribute(access: ast.expr, name: str, attribute: Attribute, route: Route) -> Iterator[Step]:
    if name == attribute.name:
        yield Carrier(access, route[1:])
    elif name == "__class__":
        yield Carrier(access, route)
    elif name.startswith("__"):  # such as `__dict__` and `__members__`
        require(name in _DESCRIPTIONS)
    elif name.startswith("_"):  # an Enum keeps its members in `_member_map_`
        require(attribute.owner != "enum")


def _takes_no_attribute(link: ParentLink) -> bool:
    match link.parent, link.field:
        case ast.Compare(ops=[ast.Is() | ast.IsNot()]) | ast.UnaryOp(op=ast.Not()) | ast.Expr(), _:
            return True
        case ast.Call(func=ast.Name(id="isinstance" | "issubclass")), "args":
            return True
    return link.field == "test" or link.in_annotation
