"""Turning inferred marks into the marks that rules and claims read."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..._infer import Evaluator, Scope
from ..._infer.values import (
    PROBE,
    Const,
    Defined,
    Either,
    Map,
    MarkValue,
    Member,
    Origin,
    Seq,
    Unknown,
    Value,
    as_condition,
    is_class,
    text_of,
    walk,
)
from ..._model.declarations import Keyword, Mark, Written
from ..._source.file import Source
from ..._source.syntax import literals_in
from ..._taxonomy.items import as_text
from .collectable import lost_decorators
from .skips import always_skips

if TYPE_CHECKING:
    from .reader import PythonReader

_CANNOT_BE_FOLLOWED = "marks are involved in a way that cannot be followed"


def doubt(origin: Origin, reason: str) -> Mark:
    """Return the stand-in for marks that may be there and cannot be read."""
    return Mark("", origin.position, certain=False, doubt=reason)


class Level(NamedTuple):
    """The marks of a function, a class or a module."""

    marks: tuple[Mark, ...] = ()
    # What they were read from.
    applied: Sequence[Value] = ()


class MarkReader:
    """Serves one checked file."""

    def __init__(self, reader: PythonReader, evaluator: Evaluator) -> None:
        self.reader = reader
        self.evaluator = evaluator
        # The value is kept too, so that no other can take the ids in its identity.
        self._converted: dict[object, tuple[MarkValue, Mark]] = {}

    def of_module(self, module: Scope) -> Level:
        return self._level(self._pytestmark(module))

    def of_definition(self, defined: Defined) -> Level:
        evaluator = self.evaluator
        if "pytestmark" in defined.attributes:
            applied = evaluator.marks(defined.attributes["pytestmark"], defined.origin)
        else:
            applied = self._pytestmark(evaluator.inside(defined)) if is_class(defined) else []
            above, below = lost_decorators(defined)
            for node in reversed(defined.node.decorator_list[len(above) :]):
                marks = evaluator.decorator(node, defined)
                # unittest's skips work through any wrapper.
                applied += [each for each in marks if node not in below or _is_unittest_skip(each)]
        return self._level([*applied, *defined.marks])

    def _pytestmark(self, scope: Scope) -> list[Value]:
        value = self.evaluator.member(scope, "pytestmark")
        if value is None or (binding := scope.last_binding("pytestmark")) is None:
            return []
        origin = Origin(scope.source, binding.step.statement)
        bindings = [event for event in scope.history("pytestmark", None) if event.binds]
        is_sure = any(self.evaluator.surely_runs(scope, event.step) for event in bindings)
        return self.evaluator.marks(value, origin, is_sure=is_sure)

    def _level(self, applied: Sequence[Value]) -> Level:
        return Level(self.read(applied), applied)

    def read(self, applied: Iterable[Value]) -> tuple[Mark, ...]:
        marks = []
        for value in applied:
            if isinstance(value, MarkValue):
                if value.is_sure or self.may_hide_marks(value):
                    mark = self.convert(value)
                    only_selects = not mark.certain and self._only_selects(value)
                    marks.append(mark._replace(only_selects=True) if only_selects else mark)
            elif self.may_hide_marks(value):
                marks.append(self.doubt_about(value))
        return tuple(marks)

    def may_hide_marks(self, value: Value) -> bool:
        return not isinstance(value, Const) and self.evaluator.mentions(value, self.reader.matters)

    def doubt_about(self, value: Value, otherwise: str = _CANNOT_BE_FOLLOWED) -> Mark:
        reasons = (each.doubt for each in walk([value]) if isinstance(each, Unknown) and each.doubt)
        return doubt(value.origin, next(reasons, otherwise))._replace(only_selects=self._only_selects(value))

    def _only_selects(self, value: Value) -> bool:
        return self.reader.taxonomy.has_selection and not self.evaluator.mentions(value, self.reader.is_label)

    def convert(self, value: MarkValue) -> Mark:
        if (key := value.identity) not in self._converted:
            self._converted[key] = value, self._with_compared_arguments(self._convert(value), value)
        _, mark = self._converted[key]
        if value.applied is None:
            return mark
        return mark._replace(applied=value.applied.position, certain=mark.certain and value.is_sure)

    def _convert(self, value: MarkValue) -> Mark:
        evaluator = self.evaluator
        mark = Mark(value.name, value.origin.position, called=bool(value.calls), skips=always_skips(value, evaluator))
        if value.name == "skipif" and evaluator.watch.probes:
            return self._with_gates(mark, value)
        if value.keywords is None:
            return mark
        entries = value.keywords.entries.values()
        read = ValueReader(evaluator, [each for node, _ in value.calls for each in (*node.args, *node.keywords)])
        return mark._replace(
            positional=tuple(read.arms(argument) for argument in value.positional),
            keywords=tuple(Keyword(read.one(key), read.arms(given)) for key, given in entries),
            rest=value.keywords.rest and read.one(value.keywords.rest),
            repeated=tuple(read.one(key) for key in value.repeated),
        )

    def _with_compared_arguments(self, mark: Mark, value: MarkValue) -> Mark:
        names = sorted(self.reader.taxonomy.selecting_marks.get(value.name, ()))
        if not names:
            return mark
        _, keywords = self.evaluator.arguments(value)
        compared = []
        unreadable = []
        for name in names:
            if name not in keywords.entries:
                if keywords.rest:
                    unreadable.append(name)
                continue
            given = self.evaluator.resolved(keywords.entries[name].value)
            if isinstance(given, Member) and given.is_string:
                given = given.value
            if isinstance(given, Const):
                compared.append((name, given.value))
            elif not isinstance(given, Seq | Map):  # these equal nothing that -m can spell
                unreadable.append(name)
        return mark._replace(compared_arguments=tuple(compared), unreadable_arguments=tuple(unreadable))

    def _with_gates(self, mark: Mark, skipif: MarkValue) -> Mark:
        conditions, keywords = self.evaluator.arguments(skipif)
        if "condition" in keywords.entries:
            conditions = (keywords.entries["condition"].value,)
        for value in map(self.evaluator.resolved, conditions):
            condition = as_condition(value)
            mark = mark._replace(gates=(*mark.gates, *sorted(condition.unless)))
            if not condition.maybe_unless <= condition.unless or self._hides_probe(value):
                mark = mark._replace(certain=False, doubt="a probe is used in a way that cannot be followed")
        return mark

    def _hides_probe(self, condition: Value) -> bool:
        if (code := text_of(condition)) is not None:  # pytest evaluates a string
            return any(probe.rpartition(".")[2] + "(" in code for probe in self.evaluator.watch.probes)
        callees = [each.callee for each in walk([condition]) if isinstance(each, Unknown) and each.callee]
        return any(self.evaluator.mentions(callee, _is_probe) for callee in callees)


def _is_unittest_skip(value: Value) -> bool:
    return isinstance(value, MarkValue) and value.name.startswith("unittest.skip")


def _is_probe(name: str) -> bool:
    return name == PROBE


class ValueReader:
    """Turns the values of one label into the written values that rules judge. ``arguments`` spell that label."""

    def __init__(self, evaluator: Evaluator, arguments: Iterable[ast.AST]) -> None:
        self._evaluator = evaluator
        self._in_label = literals_in(arguments)

    def arms(self, value: Value) -> tuple[Written, ...]:
        value = self._evaluator.resolved(value)
        if isinstance(value, Either):
            return tuple(arm for inner in value.arms for arm in self.arms(inner))
        return (self.one(value),)

    def _text_of_member(self, member: Member) -> Const:
        """A string in this file is reported where it is written, and any other where the member is used."""
        text = member.value
        if not isinstance(text, Const) or not isinstance(text.value, str):
            return Const(member.origin, member.name)
        return (
            text
            if text.origin.source in (member.origin.source, self._evaluator.source)
            else Const(member.origin, text.value)
        )

    def one(self, value: Value) -> Written:
        if not isinstance(value, Seq):
            return self._scalar(value)
        source, node = value.origin
        items = tuple(self._scalar(self._evaluator.resolved(item)) for item in value.items)
        result = Written("list", source.position(node), value.kind, items=items, is_in_label=node in self._in_label)
        if isinstance(node, ast.List | ast.Tuple | ast.Set) and all(isinstance(n, ast.Constant) for n in node.elts):
            return _replaceable(result, source, node)
        return result

    def _scalar(self, value: Value) -> Written:
        if isinstance(value, Member):
            value = self._text_of_member(value)
        if isinstance(value, Const):
            return _constant(value)._replace(is_in_label=value.origin.node in self._in_label)
        position = value.origin.position
        if isinstance(value, Seq):
            return Written("invalid", position, value.kind)
        if isinstance(value, Map | MarkValue):
            return Written("invalid", position, "dict" if isinstance(value, Map) else "mark")
        return Written("pending" if isinstance(value, Unknown) and value.pending else "unreadable", position)


def _constant(value: Const) -> Written:
    source, node = value.origin
    position = source.position(node)
    if value.value is None:
        return Written("invalid", position, "None")
    text = as_text(value.value)
    if text is None:
        return Written("invalid", position, type(value.value).__name__)
    if isinstance(node, ast.keyword) and node.arg == text:
        return Written("text", position, text, inside=position)
    if not isinstance(value.value, str) or not isinstance(node, ast.Constant):
        return Written("text", position, text)
    if opening := source.opening(node, text):
        return Written("text", position, text, inside=position.after(opening))
    return _replaceable(Written("text", position, text), source, node)


def _replaceable(result: Written, source: Source, node: ast.expr) -> Written:
    """Note that a fix may put a plain string in the place of the whole expression."""
    segment = source.segment(node)
    if "#" in segment:  # a string has no room for the comments between items
        return result
    quote = next((char for char in segment if char in "'\""), '"')
    return result._replace(end=source.end(node), quote=quote)
