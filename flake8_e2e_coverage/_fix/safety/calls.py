"""Where the literal goes from a call's argument: into a mark, a helper of the project, or a built-in function."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ..._source.file import is_build_file
from ..._source.syntax import last_name
from ..._support.words import normalize
from .meanings import Meanings
from .routes import (
    ANY_ITEM,
    AS_KEY,
    Carrier,
    MarkArgument,
    Route,
    Step,
    UnknownUse,
    after_iterating,
    require,
    require_container,
)
from .syntax import Syntax
from .variables import add_to, assign

# These return the items that they are given.
_COLLECTING_FUNCTIONS = ("list", "tuple", "set", "frozenset", "reversed", "chain")
# These hand a function its arguments unchanged, and do nothing else with them.
_TRANSPARENT_DECORATORS = ("cache", "lru_cache", "staticmethod")
# Stands for the dimension of a mark such as `@pytest.mark.arch("moe")`, which has no keyword to name it.
_POSITIONAL = "*"


def keyword_argument(call: ast.Call, route: Route, meanings: Meanings) -> Iterator[Step]:
    """The route starts at the dict of all the call's keywords, so that ``f(a=x)`` and ``f(**{"a": x})`` are alike."""
    require_container(route)
    keyword = route[0]
    if helper := _helper(call, meanings):
        yield from _into_keyword_parameters(helper.args, route, meanings.syntax)
    elif meanings.makes_mark(call):
        if isinstance(keyword, str):
            keyword = normalize(keyword)
        yield MarkArgument(keyword)
    elif last_name(call) in ("dict", "update"):
        yield from _into_built_in(call, 0, route, meanings.syntax)
    else:
        is_tags = isinstance(keyword, str) and (keyword == "tags" or keyword.endswith("_tags"))
        require(is_tags and is_build_file(meanings.syntax.links[call].source.path))


def positional_argument(call: ast.Call, index: int | None, route: Route, meanings: Meanings) -> Iterator[Step]:
    if helper := _helper(call, meanings):
        yield from _into_positional_parameters(helper.args, index, route, meanings.syntax)
    elif meanings.makes_mark(call):
        yield MarkArgument(_POSITIONAL)
    else:
        yield from _into_built_in(call, index, route, meanings.syntax)


def _helper(call: ast.Call, meanings: Meanings) -> ast.FunctionDef | None:
    function = meanings.function_called(call)
    if function:
        require(all(last_name(decorator) in _TRANSPARENT_DECORATORS for decorator in function.decorator_list))
    return function


def _into_keyword_parameters(parameters: ast.arguments, route: Route, syntax: Syntax) -> Iterator[Step]:
    keyword = route[0]
    named = [each for each in (*parameters.args, *parameters.kwonlyargs) if keyword in (each.arg, ANY_ITEM)]
    for parameter in named:
        yield from assign(parameter, route[1:], syntax)
    if not named or (keyword is ANY_ITEM and parameters.kwarg):
        yield from assign(parameters.kwarg, route, syntax)


def _into_positional_parameters(
    parameters: ast.arguments, index: int | None, route: Route, syntax: Syntax
) -> Iterator[Step]:
    filled = [*parameters.posonlyargs, *parameters.args]
    if index is not None:
        filled = filled[index : index + 1]
    for parameter in filled:
        yield from assign(parameter, route, syntax)
    if not filled or (index is None and parameters.vararg):
        yield from assign(parameters.vararg, (ANY_ITEM, *route), syntax)


def _into_built_in(call: ast.Call, index: int | None, route: Route, syntax: Syntax) -> Iterator[Step]:
    match call.func:
        case ast.Name() | ast.Attribute(value=ast.Name(id="copy" | "itertools")):
            yield from _into_function(call, index, route)
        case ast.Attribute(value=container, attr="update"):
            _require_dict(route)
            yield from add_to(container, route, syntax)
        case ast.Attribute(value=container, attr="append"):
            yield from add_to(container, (ANY_ITEM, *route), syntax)
        case ast.Attribute(value=container, attr="extend"):
            for item in after_iterating(route):
                yield from add_to(container, (ANY_ITEM, *item), syntax)
        case _:
            raise UnknownUse


def _into_function(call: ast.Call, index: int | None, route: Route) -> Iterator[Step]:
    match last_name(call):
        case "copy" | "deepcopy":
            require_container(route)
            yield Carrier(call, route)
        case "dict":
            _require_dict(route)
            yield Carrier(call, route)
        case "sorted":
            require(all(keyword.arg == "reverse" for keyword in call.keywords))  # a `key` gets each item
            for item in after_iterating(route):
                # A new spelling could move a row, and the rest of the row with it.
                require(not item)
                yield Carrier(call, (ANY_ITEM,))
        case name:
            start = _route_to_items(name, index)
            for item in after_iterating(route):
                yield Carrier(call, (*start, *item))


def _route_to_items(function: str, index: int | None) -> Route:
    """Return where the items of an argument lie in what a function returns."""
    if function in _COLLECTING_FUNCTIONS:
        return (ANY_ITEM,)
    if function in ("zip", "product"):
        return (ANY_ITEM, index)
    if function == "enumerate":
        return (ANY_ITEM, 1)
    raise UnknownUse


def _require_dict(route: Route) -> None:
    """``dict`` and ``update`` also take a list of pairs, which is not followed."""
    require_container(route)
    require(route[0] is AS_KEY or isinstance(route[0], str))
