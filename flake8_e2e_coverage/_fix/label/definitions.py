"""The ``def`` behind a test, who else uses it, and where on it a marker goes."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ..._infer import Evaluator, definitions_in, find_attribute
from ..._infer.values import Defined, Ref, Unknown, Value
from ..._model.declarations import Test
from ..._source.file import Source
from ..._source.references import ProjectSearch, Uses
from ..._source.syntax import Body, Definition, last_name
from .layout import Indentation


def definitions_of(test: Test, evaluator: Evaluator) -> list[Defined]:
    """Follow a test's id to its function. There are several where running code chooses one."""

    def follow() -> list[Defined]:
        first, *rest = test.id.split("::")[1:]
        found = _resolved(evaluator.top.find(first, None), evaluator)
        for name in rest:
            found = [inner for cls in found for inner in _resolved(find_attribute(cls, name), evaluator)]
        return found

    return evaluator.within_budget(follow, [])


def _resolved(value: Value | None, evaluator: Evaluator) -> list[Defined]:
    if value is None:
        return []
    return list(definitions_in(evaluator.resolve_import(value)))


def outermost_definitions(source: Source) -> dict[Definition, Definition]:
    """Map each function or class that is in no function to the top-level definition that it is, or is in."""
    return {inner: outer for outer in source.bindings(source.tree).definitions for inner in _members(outer, source)}


def _members(definition: Definition, source: Source) -> Iterator[Definition]:
    yield definition
    if isinstance(definition, ast.ClassDef):
        for inner in source.bindings(definition).definitions:
            yield from _members(inner, source)


def scopes_of_decorators(source: Source) -> list[Body]:
    """Return the bodies in which a name in a test's decorator may be looked up."""
    classes = [each for each in outermost_definitions(source) if isinstance(each, ast.ClassDef)]
    return [source.tree, *classes]


def may_be_used_elsewhere(outermost: Definition, module: str, source: Source, project: ProjectSearch) -> bool:
    """Tell whether another file may import or inherit a definition, and with it any marker that it gets."""
    names = _names_leading_to(outermost, source)
    for uses in project.uses_in_other_files(module, source):
        if uses is None:
            return True
        imported = uses.imported.get(module, set())
        if "*" in imported or not imported.isdisjoint(names):
            return True
        if uses.spells(module) and any(map(uses.holds, names)):
            return True
    return False


def _names_leading_to(outermost: Definition, source: Source) -> set[str]:
    """Return its own name, and those of the module's aliases and subclasses of it."""
    names = {outermost.name}
    bindings = source.bindings(source.tree)
    events = [(name, event) for name, each in bindings.events.items() for event in each if event.binds]
    for name, event in sorted(events, key=lambda pair: pair[1].step.number):
        if isinstance(event.node, ast.ClassDef | ast.expr) and any(map(Uses(event.node).holds, names)):
            names.add(name)
    return names


def marker_line(function: Defined) -> int:
    """Return the line above which the marker goes: as high as pytest will see it.

    Low down it could be lost, under a decorator that does not copy the attributes of what it wraps.
    """
    node, source = function.node, function.origin.source
    line = node.lineno
    for decorator in reversed(node.decorator_list):
        if _hides_marks_above(decorator, function):
            break
        line = decorator.lineno
        while not source.lines[line - 1].lstrip().startswith("@"):  # its expression may start on a later line
            line -= 1
    return line


def _hides_marks_above(decorator: ast.expr, function: Defined) -> bool:
    """These return something other than the function that pytest takes the marks from."""
    if last_name(decorator) in ("staticmethod", "classmethod"):
        return True
    value = function.context.evaluator.within_budget(lambda: function.context.infer(decorator), None)
    return isinstance(value, Unknown) and isinstance(value.callee, Ref) and "parameterized" in value.callee.parts


def indentation_of(function: Definition, source: Source, indent_width: int) -> Indentation:
    outer = _leading_space(source.lines[function.lineno - 1])
    step = _leading_space(source.lines[function.body[0].lineno - 1]).removeprefix(outer)
    if step:
        return Indentation(outer, step)
    # Its body is on the line of its `def`.
    if "\t" in outer:
        return Indentation(outer, "\t")
    return Indentation(outer, " " * indent_width)


def _leading_space(line: str) -> str:
    """Python counts indentation from the last form feed."""
    return line.removesuffix(line.lstrip()).rpartition("\f")[2]
