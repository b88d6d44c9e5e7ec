"""Telling whether marks are involved in something that cannot be read.

They are if a mark is among its operands, or if a function among them names one, itself or through the functions that
it names. That search has no limit on its depth. Each function is looked at once.
"""

from __future__ import annotations

import ast
import functools
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from .._source.syntax import Function, parameters, root_name
from .._support.graphs import leads_to
from . import classes
from .values import Condition, Const, Defined, MarkValue, Ref, Unknown, Value, children, is_named

if TYPE_CHECKING:
    from .evaluator import Evaluator

# These stand among the names of marks: for a probe, and for a mark whose name cannot be known.
PROBE = "<probe>"
_ANY_MARK = "<any>"


def involves_marks(value: Value, matters: Callable[[str], bool], evaluator: Evaluator) -> bool:
    """Tell whether a mark whose name matters is involved. The value counts as called, as a decorator is."""
    called = Unknown(value.origin, callee=value)
    return evaluator.within_budget(lambda: _involves([called], matters, evaluator), otherwise=True)


def involves_any_mark(values: Iterable[Value], evaluator: Evaluator) -> bool:
    return _involves(values, _always, evaluator)


def _always(name: str) -> bool:
    return True


def _involves(values: Iterable[Value], matters: Callable[[str], bool], evaluator: Evaluator) -> bool:
    def is_goal(found: _Found) -> bool:
        return _ANY_MARK in found.names or any(map(matters, found.names))

    found = _Found(evaluator)
    found.add(values, is_called=False)
    if is_goal(found):
        return True
    known = evaluator.mention_answers.setdefault(matters, weakref.WeakKeyDictionary())
    return any(
        leads_to(start, lambda each: is_goal(each.found), lambda each: each.found.definitions, known)
        for start in found.definitions
    )


class _Found:
    """The names of the marks in some values, and the definitions that they lead on to."""

    def __init__(self, evaluator: Evaluator) -> None:
        self.names: set[str] = set()
        self.definitions: dict[Mentions, None] = {}
        self.classes: list[Defined] = []
        self._evaluator = evaluator

    def add(self, values: Iterable[Value], *, is_called: bool) -> None:
        seen: dict[tuple[int, bool], Value] = {}
        pending = [(value, is_called) for value in values]
        while pending:
            value, is_called = pending.pop()
            if isinstance(value, Const) or (id(value), is_called) in seen:
                continue
            seen[id(value), is_called] = value
            if isinstance(value, Ref | Defined) and self._evaluator.probed_values(value):
                self.names.add(PROBE)
                continue
            value = self._evaluator.resolve_import(value)
            self._note(value, is_called=is_called)
            if isinstance(value, Unknown):
                pending += [(part, False) for part in value.parts]
                if value.callee:
                    pending.append((value.callee, True))
            else:
                pending += [(child, is_called) for child in children(value)]

    def _note(self, value: Value, *, is_called: bool) -> None:
        if isinstance(value, MarkValue):
            self.names.add(value.name)
        elif isinstance(value, Condition):
            self.names.add(PROBE)
        elif is_named(value, "pytest.mark") or (isinstance(value, Unknown) and value.doubt):
            self.names.add(_ANY_MARK)
        elif isinstance(value, Defined) and not classes.is_class(value):
            self.definitions[_mentions_of(value)] = None
        elif isinstance(value, Defined) and is_called:
            self.classes.append(value)
            # An instance is data, unless it can be called as a decorator.
            if classes.find_attribute(value, "__call__"):
                self.definitions.update(dict.fromkeys(map(_mentions_of, classes.lineage(value))))


def _mentions_of(defined: Defined) -> Mentions:
    known = defined.context.scope.mentions
    if defined.node not in known:
        known[defined.node] = Mentions(defined)
    return known[defined.node]


class Mentions:
    """What one function or class names."""

    def __init__(self, defined: Defined) -> None:
        self._defined = defined

    @functools.cached_property
    def found(self) -> _Found:
        defined = self._defined
        evaluator = defined.context.evaluator
        found = _Found(evaluator)
        dotted_names, attributes = _spelt_in(defined)
        if "pytestmark" in attributes:
            found.names.add(_ANY_MARK)
        # The steps go to whichever file asks first, so that file is not charged for them.
        with evaluator.budget.apart():
            found.add(_infer_outer_names(dotted_names, defined), is_called=True)
            # `x.rows()` may be a method of any class at hand.
            holders = list(found.classes)
            if (owner := defined.context.scope.owner) and classes.is_class(owner):
                holders.append(owner)
            members = (classes.find_attribute(holder, name) for holder in holders for name in attributes)
            found.add([member for member in members if member], is_called=False)
        return found


def _spelt_in(defined: Defined) -> tuple[list[ast.expr], list[str]]:
    """Return the dotted names in a definition, one for each spelling, and the names of all attributes."""
    node = defined.node
    dotted_names: dict[tuple[str, ...], ast.expr] = {}
    attributes: dict[str, None] = {}
    pending: list[ast.AST] = [*node.body, *node.decorator_list]
    if isinstance(node, Function):
        pending.append(node.args)
    while pending:
        start = inner = pending.pop()
        path: list[str] = []
        while isinstance(inner, ast.Attribute):
            path.append(inner.attr)
            attributes[inner.attr] = None
            inner = inner.value
        if isinstance(inner, ast.Name) and isinstance(start, ast.expr):
            dotted_names[(*path, inner.id)] = start
        elif isinstance(inner, ast.Constant):
            if inner.value == "pytestmark":  # for `setattr`
                attributes["pytestmark"] = None
        elif not isinstance(inner, ast.arg):  # annotations do not run
            pending += ast.iter_child_nodes(inner)
    return list(dotted_names.values()), list(attributes)


def _infer_outer_names(dotted_names: Iterable[ast.expr], defined: Defined) -> Iterator[Value]:
    """Local variables are left out: the statements that bind them are searched anyway."""
    given: dict[str, Value] = {}
    if isinstance(defined.node, Function):
        given = {parameter.arg: Unknown(defined.origin) for parameter in parameters(defined.node)}
    scope = defined.context.enter(defined, given)
    for node in dotted_names:
        name = root_name(node)
        events = scope.bindings.events.get(name, [])
        imports = [event for event in events if event.kind == "import"]
        if imports:
            yield from (scope.before(event.step.after()).infer_lazily(node) for event in imports)
        elif not scope.bindings.is_local(name):
            yield scope.before(scope.bindings.steps[0]).infer_lazily(node)
