"""Storing the literal in a variable, and where it goes from there."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ..._source.file import is_build_file
from ..._source.syntax import last_name
from .meanings import Meanings
from .routes import (
    ANY_ITEM,
    Attribute,
    Carrier,
    Export,
    Route,
    SharedName,
    Step,
    UnknownUse,
    Variable,
    after_iterating,
    index_of,
    key_of,
    leading_attribute,
    require,
)
from .spellings import imports_of, spellings_of
from .syntax import Syntax

_ENUM_BASES = frozenset({"Enum", "StrEnum"})
# The methods of any other base class may read the attributes of its subclass.
_HARMLESS_BASES = _ENUM_BASES | {"object", "str"}
_NEW_CONTAINERS = (ast.List, ast.Tuple, ast.Set, ast.Dict, ast.ListComp, ast.SetComp, ast.DictComp, ast.BinOp)


def assign(target: ast.AST | None, route: Route, syntax: Syntax) -> Iterator[Step]:
    """Yield the variables that hold the literal after an assignment."""
    match target:
        case ast.Name(id=name):
            yield Variable(syntax.owner(target, name), name, route)
        case ast.arg(arg=name):
            function = syntax.owner(target, name)
            # A function that seems to ignore an argument may be a stub for one that does not.
            require(syntax.reads[function, name].all)
            yield Variable(function, name, route)
        case ast.Subscript(value=container, slice=key) if not isinstance(key, ast.Slice):
            yield from add_to(container, (key_of(key), *route), syntax)
        case ast.Starred(value=rest):
            yield from assign(rest, (ANY_ITEM, *route), syntax)
        case ast.Tuple(elts=targets) | ast.List(elts=targets):
            yield from _unpack(targets, route, syntax)
        case _:
            raise UnknownUse


def add_to(container: ast.expr, route: Route, syntax: Syntax) -> Iterator[Step]:
    """Follow the literal into a list or dict that is changed in place.

    One that came from elsewhere, such as a fixture's or ``os.environ``, has readers that its variable does not show.
    """
    if not isinstance(container, ast.Name):
        raise UnknownUse
    binders = syntax.binders_of(container)
    require(binders and all(_binds_new_container(binder, syntax) for binder in binders))
    yield from assign(container, route, syntax)


def _binds_new_container(binder: ast.AST, syntax: Syntax) -> bool:
    link = syntax.links[binder]
    match link.parent:
        case ast.Assign(targets=[_], value=value) | ast.AnnAssign(value=ast.expr() as value):
            if isinstance(value, ast.Call):
                return last_name(value) in ("dict", "list", "copy", "deepcopy")
            return isinstance(value, _NEW_CONTAINERS)
        case ast.AugAssign():  # it keeps what the other binders made
            return True
    return link.field == "kwarg"


def _unpack(targets: list[ast.expr], route: Route, syntax: Syntax) -> Iterator[Step]:
    for item in after_iterating(route):
        for number, target in enumerate(targets):
            if not isinstance(route[0], int) or index_of(targets, number) in (route[0], ANY_ITEM):
                yield from assign(target, item, syntax)


def uses_of(variable: Variable, meanings: Meanings) -> Iterator[Step]:
    """Yield all that may read a variable in its own file, and the names under which other files may."""
    syntax = meanings.syntax
    scope, name, route = variable
    for read in syntax.reads[scope, name].reaching(route):
        yield Carrier(read, route)
    if is_build_file(syntax.file_of(scope).source.path):  # it has no reflection, and nothing can load from it
        return
    yield from _namespace_lookups(variable, syntax)
    if isinstance(scope, ast.ClassDef):
        yield from _class_variable(scope, name, route, meanings)
    elif isinstance(scope, ast.Module):
        yield from _module_variable(variable, meanings)


def _namespace_lookups(variable: Variable, syntax: Syntax) -> Iterator[Step]:
    """Follow ``globals()`` and ``locals()`` as the dicts that they are. What ``eval`` reads is not known."""
    scope, name, route = variable
    file = syntax.file_of(scope)
    for call in file.calls["eval"] + file.calls["exec"]:
        if isinstance(call.func, ast.Name):
            require(syntax.owner(call, name) is not scope)
    for call in file.calls["locals"] + file.calls["vars"]:
        if not call.args and _is_local_at(call, variable, syntax):
            yield Carrier(call, (name, *route))
    if isinstance(scope, ast.Module):
        for call in file.calls["globals"]:
            yield Carrier(call, (name, *route))


def _is_local_at(node: ast.AST, variable: Variable, syntax: Syntax) -> bool:
    if isinstance(variable.scope, ast.Module):
        return syntax.links[node].scope is variable.scope
    # A function's variable may be a local of the functions inside it too.
    return syntax.owner(node, variable.name) is variable.scope


def _module_variable(variable: Variable, meanings: Meanings) -> Iterator[Step]:
    scope, name, route = variable
    inner = leading_attribute(route)
    if inner and inner.owner == "module":
        # The variable is an imported module. Other files are searched for that module, not for each alias of it.
        return
    file = meanings.syntax.file_of(scope)
    export = Export(file.source.path, name, route, file.imported_modules)
    yield export
    yield from imports_of(export, file, meanings.syntax)
    yield from _shared(scope, SharedName(Attribute(name, "module"), route), meanings)


def _class_variable(owner: ast.ClassDef, name: str, route: Route, meanings: Meanings) -> Iterator[Step]:
    syntax = meanings.syntax
    bases = set(map(last_name, owner.bases))
    require(bases <= _HARMLESS_BASES and not owner.keywords)
    require(all(_is_harmless_decorator(decorator, meanings) for decorator in owner.decorator_list))
    attribute = Attribute(name, "class")
    if bases & _ENUM_BASES:
        attribute = Attribute(name, "enum")
        # An Enum hands each member's value to these.
        require((owner, "__new__") not in syntax.binders and (owner, "__init__") not in syntax.binders)
    from_class = (attribute, *route)
    yield Variable(syntax.owner(owner, owner.name), owner.name, from_class)
    for read in syntax.self_reads[owner].reaching(from_class):
        yield Carrier(read, from_class)
    yield from _shared(owner, SharedName(attribute, route), meanings)


def _is_harmless_decorator(decorator: ast.expr, meanings: Meanings) -> bool:
    """A class's decorator gets the class with all its attributes. A mark reads none of them."""
    if isinstance(decorator, ast.Call):
        if meanings.makes_mark(decorator):
            return True
        decorator = decorator.func
    is_mark = isinstance(decorator, ast.Attribute) and last_name(decorator.value) == "mark"
    return is_mark or last_name(decorator) == "dataclass"


def _shared(scope: ast.AST, shared: SharedName, meanings: Meanings) -> Iterator[Step]:
    # Python itself reads names such as `__all__`, and gives `__private` another spelling outside its class.
    require(not shared.attribute.name.startswith("__"))
    yield shared
    yield from spellings_of(shared, meanings.syntax.file_of(scope), meanings)
