"""The steps of a proof, and the routes that say where the literal lies in a value."""

from __future__ import annotations

import ast
from typing import Literal, NamedTuple

# Positions matter in a row of a table, which is short. Later items count as "any item", so that the items of a long
# list share one proof.
_MAX_ROW_LENGTH = 32


class Attribute(NamedTuple):
    """A variable of a module or a class, seen from outside."""

    name: str
    owner: Literal["module", "class", "enum"]


# The way from a value to the literal in it, outermost first: in `[{"arch": "MoE"}]` it is `(0, "arch")`. A part is an
# index, a dict's key, an Attribute, ANY_ITEM or AS_KEY. The empty route is the literal itself.
Route = tuple[object, ...]
# The index or key is not known.
ANY_ITEM = None
# The literal is a dict's key, or a call's keyword.
AS_KEY = object()


class Carrier(NamedTuple):
    """An expression whose value holds the literal."""

    node: ast.AST
    route: Route


class Variable(NamedTuple):
    """A variable or parameter that holds the literal."""

    scope: ast.AST
    name: str
    route: Route


class SharedName(NamedTuple):
    """A name under which any file may ask a module or a class for the literal."""

    attribute: Attribute
    route: Route


class Export(NamedTuple):
    """A variable that holds the literal, and that other files can import."""

    file: str
    name: str
    route: Route
    # The last names of what the file itself imports.
    imported_modules: frozenset[str]


class MarkArgument(NamedTuple):
    """The literal arrives in a mark, which is where it should end."""

    dimension: object


Step = Carrier | Variable | SharedName | Export | MarkArgument


class UnknownUse(Exception):
    """The literal reaches something that is not known to be harmless."""


def require(condition: object) -> None:
    if not condition:
        raise UnknownUse


def require_container(route: Route) -> None:
    """Code that takes the literal itself apart, or adds to it, depends on its spelling."""
    require(route)


def leading_attribute(route: Route) -> Attribute | None:
    """Return the first part of a route that starts at a module or a class."""
    if route and isinstance(route[0], Attribute):
        return route[0]
    return None


def key_of(node: ast.expr) -> object:
    if isinstance(node, ast.Constant):
        return node.value
    return ANY_ITEM


def index_of(items: list[ast.expr], number: int) -> int | None:
    """Return the index at which an item ends up. After a ``*`` it is not known."""
    if number >= _MAX_ROW_LENGTH or any(isinstance(item, ast.Starred) for item in items[: number + 1]):
        return ANY_ITEM
    return number


def after_iterating(route: Route) -> list[Route]:
    """Return the route within the items that a loop gets, if they hold the literal."""
    require_container(route)
    require(route[0] is not AS_KEY)
    if isinstance(route[0], str):  # a loop over a dict gets none of its values
        return []
    return [route[1:]]


def after_merging(route: Route) -> Route:
    """Return the route after ``+``, ``|`` or a slice. They keep keys, but shift indexes."""
    require_container(route)
    if isinstance(route[0], int):
        return (ANY_ITEM, *route[1:])
    return route
