"""The search itself. Each function and statement is looked at once, and the answers are kept."""

from __future__ import annotations

import ast
import functools
import weakref
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from ..._source.syntax import Function, own_expressions
from ..._support.graphs import leads_to
from .. import classes
from ..values import Condition, Const, Defined, MarkValue, Ref, Unknown, Value, children
from .names import ANY_MARK, PROBE, Meaning, NameResolver, Parts, Statement, lineage

if TYPE_CHECKING:
    from ..context import Context
    from ..evaluator import Evaluator


def involves_marks(value: Value, matters: Callable[[str], bool], evaluator: Evaluator) -> bool:
    """Tell whether a mark whose name matters is involved. The value counts as called, as a decorator is."""
    called = Unknown(value.origin, callee=value)
    return evaluator.within_budget(lambda: _involves([called], matters, evaluator), otherwise=True)


def involves_any_mark(values: Iterable[Value], evaluator: Evaluator) -> bool:
    return _involves(values, _always, evaluator)


def _always(name: str) -> bool:
    return True


def _involves(values: Iterable[Value], matters: Callable[[str], bool], evaluator: Evaluator) -> bool:
    def has_mark(mentions: _Mentions) -> bool:
        return ANY_MARK in mentions.marks or any(map(matters, mentions.marks))

    direct = _Mentions(evaluator)
    direct.add(values, is_called=False)
    if has_mark(direct):
        return True
    known = evaluator.mention_answers.setdefault(matters, weakref.WeakKeyDictionary())
    return any(
        leads_to(start, lambda code: has_mark(code.mentions), lambda code: code.mentions.code, known)
        for start in direct.code
    )


class _Mentions:
    """The names of the marks in some values, and the code that they lead on to."""

    def __init__(self, evaluator: Evaluator) -> None:
        self.marks: set[str] = set()
        self.code: dict[Code, None] = {}
        self.classes: dict[ast.AST, Defined] = {}
        self.resolver = NameResolver(evaluator)
        self._evaluator = evaluator

    def add(self, meanings: Iterable[Meaning], *, is_called: bool) -> None:
        seen: dict[tuple[int, bool], Meaning] = {}
        pending = [(meaning, is_called) for meaning in meanings]
        while pending:
            meaning, is_called = pending.pop()
            if isinstance(meaning, Const) or (id(meaning), is_called) in seen:
                continue
            seen[id(meaning), is_called] = meaning
            if isinstance(meaning, str):
                self.marks.add(meaning)
            elif isinstance(meaning, Statement):
                self.code[Code.of(meaning)] = None
            elif isinstance(meaning, Ref):
                pending += [(each, is_called) for each in self.resolver.resolve_reference(meaning)]
            elif isinstance(meaning, Unknown):
                self._note(meaning, is_called=is_called)
                pending += [(child, child is meaning.callee) for child in children(meaning)]
            else:
                self._note(meaning, is_called=is_called)
                pending += [(child, is_called) for child in children(meaning)]

    def _note(self, value: Value, *, is_called: bool) -> None:
        if isinstance(value, MarkValue):
            self.marks.add(value.name)
        elif isinstance(value, Unknown) and value.doubt:
            self.marks.add(ANY_MARK)
        elif isinstance(value, Condition) or self._evaluator.is_probe(value):
            self.marks.add(PROBE)
        elif isinstance(value, Defined) and not classes.is_class(value):
            self.code[Code.of(value)] = None
        elif isinstance(value, Defined) and is_called:
            self.classes[value.node] = value
            # An instance is data, unless it can be called as a decorator.
            if any("__call__" in classes.body_scope(each).bindings.events for each in lineage(value)):
                self.code.update(dict.fromkeys(map(Code.of, lineage(value))))


class Code:
    """A function, a class or a statement."""

    def __init__(self, code: Defined | Statement) -> None:
        self._code = code

    @staticmethod
    def of(code: Defined | Statement) -> Code:
        scope, step = code.context
        key: object = step
        if isinstance(code, Defined):
            key = code.node
        if key not in scope.code:
            scope.code[key] = Code(code)
        return scope.code[key]

    @functools.cached_property
    def mentions(self) -> _Mentions:
        code = self._code
        context = code.context
        mentions = _Mentions(context.evaluator)
        if isinstance(code, Statement):
            assert context.step is not None
            names, attributes = _spelt_in(own_expressions(context.step.statement))
        else:
            names, attributes = _spelt_in(_inside(code))
            context = context.enter(code, {}).before(None)
        if "pytestmark" in attributes:
            mentions.marks.add(ANY_MARK)
        for parts in names:
            if isinstance(code, Statement) or not _is_plain_local(parts[0], context):
                mentions.add(mentions.resolver.resolve(parts, context), is_called=True)
        # `x.rows()` may be a method of any class at hand.
        holders = list(mentions.classes.values())
        if (owner := code.context.scope.owner) and classes.is_class(owner):
            holders.append(owner)
        for holder in (each for cls in holders for each in lineage(cls)):
            for name in attributes & classes.body_scope(holder).bindings.events.keys():
                mentions.add(mentions.resolver.members(holder, (name,)), is_called=False)
        return mentions


def _inside(defined: Defined) -> list[ast.AST]:
    node = defined.node
    if isinstance(node, Function):
        return [*node.decorator_list, *node.args.defaults, *filter(None, node.args.kw_defaults), *node.body]
    return [*node.decorator_list, *node.body]


def _is_plain_local(name: str, inside: Context) -> bool:
    """The statements that bind such a name are part of the code that is being searched."""
    bindings = inside.scope.bindings
    return bindings.is_local(name) and all(event.kind != "import" for event in bindings.events.get(name, ()))


def _spelt_in(nodes: Iterable[ast.AST]) -> tuple[list[Parts], set[str]]:
    """Return the dotted names in some code, and the names of all attributes."""
    names: dict[Parts, None] = {}
    attributes = set()
    pending = list(nodes)
    while pending:
        node = pending.pop()
        path = []
        while isinstance(node, ast.Attribute):
            path.append(node.attr)
            node = node.value
        attributes.update(path)
        if isinstance(node, ast.Name):
            names[(node.id, *reversed(path))] = None
        elif isinstance(node, ast.Constant):
            if node.value == "pytestmark":  # for `setattr`
                attributes.add("pytestmark")
        elif not isinstance(node, ast.arg):  # annotations do not run
            pending += ast.iter_child_nodes(node)
    return list(names), attributes
