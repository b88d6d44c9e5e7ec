"""Expressions that get hold of a module or a class without spelling its name, such as ``request.module``."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from ..._source.syntax import last_name, root_name
from .routes import Attribute, Carrier, Route, SharedName
from .syntax import AttributeAccess, FileIndex, Syntax

# The attributes in which pytest hands out a test's module or class.
_PYTEST_ATTRIBUTES = {"module": ("module",), "class": ("cls", "instance"), "enum": ()}
# pytest's names for the objects that have them.
_PYTEST_OBJECTS = ("request", "metafunc", "pyfuncitem")
# These are pytest's names too, but all sorts of code has an `item` or a `node`.
_AMBIGUOUS_OBJECTS = ("item", "node", "collector")
_REFLECTING_FUNCTIONS = ("vars", "dir", "getattr", "getmembers")
# The attributes in which a function and a frame keep their module's variables.
_GLOBALS_ATTRIBUTES = ("__globals__", "f_globals")
_IMPORT_FUNCTIONS = ("import_module", "__import__", "importorskip")
# In a file without any of this, `through_pytest` and `through_functions` find nothing.
REFLECTION = re.compile(r"""[."'][\s\\]*(?:module|cls|instance)\b|__globals__|f_globals|__module__|getmodule""")


def through_pytest(shared: SharedName, file: FileIndex, syntax: Syntax) -> Iterator[Carrier]:
    """Yield what may be the module or class of any test."""
    attribute, route = shared
    for name in _PYTEST_ATTRIBUTES[attribute.owner]:
        for access in file.attributes[name]:
            if _may_be_from_pytest(access.receiver, file) or _reflects_on_test(access, syntax):
                yield Carrier(access.node, (attribute, *route))
    if attribute.owner == "module":
        for carrier, function in through_functions(attribute.name, route, file, syntax):
            if _may_be_from_pytest(function, file):
                yield carrier


def _may_be_from_pytest(node: ast.expr, file: FileIndex) -> bool:
    if file.has_pytest_hooks or _goes_by(node, _PYTEST_OBJECTS):
        return True
    return root_name(node) == "item" and "pytest" in file.imported_modules


def _reflects_on_test(access: AttributeAccess, syntax: Syntax) -> bool:
    """Tell whether it is something like ``vars(node.module)``, which counts in any file."""
    if not _goes_by(access.receiver, _AMBIGUOUS_OBJECTS):
        return False
    match syntax.links[access.node].parent:
        case ast.Call() as call:
            return last_name(call) in _REFLECTING_FUNCTIONS
        case ast.Attribute(attr="__dict__"):
            return True
    return False


def _goes_by(node: ast.expr, names: tuple[str, ...]) -> bool:
    return root_name(node) in names or last_name(node) in names


def through_functions(name: str, route: Route, file: FileIndex, syntax: Syntax) -> Iterator[tuple[Carrier, ast.expr]]:
    """Yield what leads from a function or a frame to a variable of its module, with that function or frame."""
    from_module = (Attribute(name, "module"), *route)
    for attribute in _GLOBALS_ATTRIBUTES:
        for access in file.attributes[attribute]:
            yield Carrier(access.node, (name, *route)), access.receiver
    for call in file.calls["getmodule"]:
        if call.args:
            yield Carrier(call, from_module), call.args[0]
    for lookup, argument in module_lookups(file, syntax):
        if isinstance(argument, ast.Attribute) and argument.attr == "__module__":
            yield Carrier(lookup, from_module), argument.value


def module_lookups(file: FileIndex, syntax: Syntax) -> Iterator[tuple[ast.AST, ast.expr]]:
    """Yield each ``import_module(argument)``, ``sys.modules[argument]`` and the like, with its argument."""
    for function in _IMPORT_FUNCTIONS:
        for call in file.calls[function]:
            if call.args:
                yield call, call.args[0]
    for access in file.attributes["modules"]:
        parent = syntax.links[access.node].parent
        match parent, syntax.links[parent].parent:
            case ast.Subscript(ctx=ast.Load(), slice=argument), _:
                yield parent, argument
            case ast.Attribute(attr="get"), ast.Call(args=[argument, *_]) as call:
                yield call, argument
