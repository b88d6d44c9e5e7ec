"""The places in a file that may reach a variable of a module or a class from outside.

A place that spells the variable's name counts unless it is known to mean something else. A place that gets hold of the
module or class itself counts too, since ``vars(module)`` needs no name.
"""

from __future__ import annotations

import ast
import os
import re
import textwrap
from collections.abc import Iterator

from ..._source.file import Unparsable, parse
from ..._source.syntax import last_name
from .meanings import Meanings
from .reflection import module_lookups, through_functions, through_pytest
from .routes import Attribute, Carrier, Export, SharedName, Step, Variable, require
from .syntax import FileIndex, Syntax, bound_name


def module_name(file: str) -> str:
    return os.path.basename(file.removesuffix(".py").removesuffix(os.sep + "__init__"))


def is_package(file: str) -> bool:
    return os.path.basename(file) == "__init__.py"


def spellings_of(shared: SharedName, file: FileIndex, meanings: Meanings) -> Iterator[Step]:
    """Yield the places that may ask for a name without importing it."""
    name = shared.attribute.name
    syntax = meanings.syntax
    require(name not in file.matched_attributes)
    for string in file.strings[name]:
        require(_means_something_else(string, name, meanings))
    for access in file.attributes[name]:
        if not _is_known_receiver(access.receiver, meanings):
            yield Carrier(access.node, shared.route)
    variable = file.source.tree, name
    if shared.attribute.owner == "module" and variable not in syntax.binders and not file.imports["*"]:
        # The file does not say where this variable comes from.
        for read in syntax.reads[variable].reaching(shared.route):
            yield Carrier(read, shared.route)
    yield from through_pytest(shared, file, syntax)


def _is_known_receiver(receiver: ast.expr, meanings: Meanings) -> bool:
    """Tell whether it is a definite class or module. The proof follows the one with the literal by itself."""
    syntax = meanings.syntax
    match receiver:
        case ast.Call(func=ast.Name(id="type"), args=[ast.Name() as instance]):
            return _is_self(instance, syntax)
        case ast.Attribute(value=ast.Name() as instance, attr="__class__"):
            return _is_self(instance, syntax)
        case ast.Name() if _is_self(receiver, syntax) or _is_imported_module(receiver, syntax):
            return True
    return bool(_binders_of_root(receiver, syntax)) and meanings.is_class_or_module(receiver)


def _is_self(variable: ast.Name, syntax: Syntax) -> bool:
    is_rebound = len(syntax.binders_of(variable)) > 1
    return syntax.class_of_self(variable) is not None and not is_rebound


def _is_imported_module(variable: ast.Name, syntax: Syntax) -> bool:
    binders = syntax.binders_of(variable)
    return bool(binders) and all(isinstance(syntax.links[binder].parent, ast.Import) for binder in binders)


def _means_something_else(string: ast.Constant, name: str, meanings: Meanings) -> bool:
    """Tell whether a string that spells the name is known not to look it up, or is followed by another step."""
    links = meanings.syntax.links
    link = links[string]
    text = str(string.value)
    match link.parent:
        case ast.Expr():  # a docstring, which runs only if it is a doctest
            return ">>>" not in text
        case ast.Call(func=ast.Name(id="getattr")) if link.number == 1 and text == name:  # indexed as an attribute
            return True
        case ast.Subscript(value=table) | ast.Call(func=ast.Attribute(value=table)) if last_name(table) == "environ":
            return True
        case ast.Call() as call if last_name(call) in ("getenv", "setenv", "delenv"):
            return True
        case ast.List() | ast.Tuple() if _is_assigned_to_all(links[link.parent].parent):
            return True
    return link.in_annotation or _is_prose(text, name)


def _is_assigned_to_all(statement: ast.AST) -> bool:
    match statement:
        case ast.Assign(targets=[ast.Name(id="__all__")]) | ast.AugAssign(target=ast.Name(id="__all__")):
            return True
    return False


def _is_prose(text: str, name: str) -> bool:
    """Tell a message, such as "set ARCH first", from a dotted path, a template and code."""
    if len(text.split()) == 1 or re.search(rf"[.{{($]{name}\b|\bimport\b|==|!=", text):
        return False
    try:
        parse(textwrap.dedent(text))
    except Unparsable:
        return True
    return False


def imports_of(export: Export, file: FileIndex, syntax: Syntax) -> Iterator[Step]:
    """Yield the places that import a variable, or its module.

    Modules are matched by their last name alone. That may take in too many, but holds whatever ``sys.path`` is.
    """
    for alias in file.imports[export.name] + file.imports["*"]:
        if _may_import_from(syntax.links[alias].parent, export.file):
            name = alias.asname or export.name
            yield Variable(syntax.owner(alias, name), name, export.route)

    module = module_name(export.file)
    from_module = (Attribute(export.name, "module"), *export.route)
    for alias in file.imports[module]:
        if alias.asname or alias.name == module:
            name = bound_name(alias)
            yield Variable(syntax.owner(alias, name), name, from_module)
    for alias in _imports_of_submodules(export.file, file):
        yield Variable(syntax.owner(alias, module), module, from_module)
    if file.imports["*"]:  # which may bring in the module too
        yield Variable(file.source.tree, module, from_module)
    for access in file.attributes[module]:  # `package.module`
        if any(isinstance(binder, ast.alias) for binder in _binders_of_root(access.receiver, syntax)):
            yield Carrier(access.node, from_module)
    for lookup, argument in module_lookups(file, syntax):
        if _may_name_module(argument, export.file, file):
            yield Carrier(lookup, from_module)
    # A helper that the module imports may be handed one of its functions, as a decorator is.
    if file.source.path == export.file or module_name(file.source.path) in export.imported_modules:
        for carrier, _ in through_functions(export.name, export.route, file, syntax):
            yield carrier


def _may_import_from(statement: ast.AST, exporter: str) -> bool:
    if not isinstance(statement, ast.ImportFrom):
        return False
    if statement.module is None:  # `from . import name`
        return is_package(exporter)
    return statement.module.rpartition(".")[2] == module_name(exporter)


def _imports_of_submodules(exporter: str, file: FileIndex) -> Iterator[ast.alias]:
    """``import package.other`` binds ``package``."""
    if is_package(exporter):
        prefix = module_name(exporter) + "."
        for aliases in file.imports.values():
            yield from (alias for alias in aliases if alias.name.startswith(prefix) and not alias.asname)


def _binders_of_root(node: ast.expr, syntax: Syntax) -> list[ast.AST]:
    """Return the nodes that bind the ``a`` of ``a.b.c``."""
    while isinstance(node, ast.Attribute):
        node = node.value
    if isinstance(node, ast.Name):
        return syntax.binders_of(node)
    return []


def _may_name_module(argument: ast.expr, exporter: str, file: FileIndex) -> bool:
    module = module_name(exporter)
    match argument:
        case ast.Constant(value=str(dotted)):
            return module in dotted.split(".")
        case ast.Name(id="__name__"):
            return file.source.path == exporter
    return bool(file.strings[module])
