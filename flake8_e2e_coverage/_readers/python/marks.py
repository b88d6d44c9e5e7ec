"""Turning folded values into the marks that rules and claims read."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING, cast

from ..._infer import conditions
from ..._infer.marks import applied
from ..._infer.mentions import involves_marks
from ..._infer.values import (
    Applied,
    Const,
    Defined,
    Either,
    Map,
    MarkValue,
    Member,
    Origin,
    Ref,
    Seq,
    Unknown,
    Value,
    constant,
)
from ..._model.declarations import Keyword, Mark, Written
from ..._source.bindings import last_name
from ..._source.file import Source
from ..._taxonomy.items import as_text

if TYPE_CHECKING:
    from ..._infer.evaluator import Evaluator

_MAX_APPLIED = 100_000


def decorators(defined: Defined) -> tuple[Applied, ...]:
    """Fold a definition's decorators, bottom first, as pytest lists their marks."""
    context, key = defined.context, ("decorators", (defined.node, defined.context.scope))
    if not defined.node.decorator_list:
        return ()
    if key not in context.evaluator.memo:
        uses: list[Applied] = []
        for node in reversed(defined.node.decorator_list):
            lost = [Applied(context.origin(node), Unknown(context.origin(node), may_hide_marks=True))]
            uses += context.evaluator.within_budget(lambda: list(applied(node, context)), lost)
        context.evaluator.memo[key] = tuple(uses)
    return cast("tuple[Applied, ...]", context.evaluator.memo[key])


def decorator_names(defined: Defined) -> set[str]:
    """Return the last part of each decorator's name, as it is spelt and as it is imported."""
    names = set(map(last_name, defined.node.decorator_list))
    for _, value in decorators(defined):
        if isinstance(value, MarkValue):
            names.discard(value.name)
        value = value.callee or value if isinstance(value, Unknown) else value
        names.update(value.parts[-1:] if isinstance(value, Ref) else ())
    return names


def is_fixture(names: Collection[str]) -> bool:
    return "fixture" in names or "yield_fixture" in names


def flatten(uses: Iterable[Applied], evaluator: Evaluator) -> Iterator[tuple[Value, Origin, bool]]:
    """Yield each single thing that is applied, with where that happens and whether it surely does."""
    pending: list[tuple[Value, Origin, bool]] = [(use.value, use.origin, True) for use in uses][::-1]
    for _ in range(_MAX_APPLIED):
        if not pending:
            return
        value, origin, certain = pending.pop()
        value = value if evaluator.definition(value) else evaluator.resolve_import(value)
        if isinstance(value, Applied):
            pending.append((value.value, value.origin, certain))
        elif isinstance(value, Seq):
            pending += [(item, origin, certain) for item in reversed(value.items)]
        elif isinstance(value, Either):
            pending += [(arm, origin, False) for arm in reversed(value.arms)]
        else:
            yield value, origin, certain
    yield Unknown(pending[0][1], may_hide_marks=True), pending[0][1], False


def read_marks(uses: Iterable[Applied], evaluator: Evaluator) -> tuple[tuple[Mark, ...], list[MarkValue]]:
    """Return the marks of one level, and its ``parametrize`` marks."""
    marks = []
    tables = []
    for value, origin, certain in flatten(uses, evaluator):
        if isinstance(value, MarkValue):
            marks.append(as_mark(value, evaluator, origin, certain=certain))
            tables += [value] if value.name == "parametrize" and certain else []
        elif not isinstance(value, Const) and involves_marks(value, evaluator):
            marks.append(Mark("", origin.position, certain=False))
    return tuple(marks), tables


def as_mark(mark_value: MarkValue, evaluator: Evaluator, use: Origin | None = None, *, certain: bool = True) -> Mark:
    mark = Mark(
        mark_value.name, mark_value.origin.position, mark_value.called, applied=use and use.position, certain=certain
    )
    given = mark_value.keywords
    if given is None:
        return mark
    if mark_value.name == "skipif":
        return _gated(mark, mark_value, given, evaluator)
    if mark_value.name not in evaluator.taxonomy.watched and mark_value.name != "xfail":
        return mark
    if ("mark", id(mark_value)) not in evaluator.memo:
        # The marking is kept with its mark, so that no other can take over its id.
        evaluator.memo["mark", id(mark_value)] = (
            mark_value,
            mark._replace(
                positional=tuple(arms(value, evaluator) for value in mark_value.positional),
                keywords=tuple(
                    Keyword(written(k, evaluator), arms(value, evaluator)) for k, value in given.entries.values()
                ),
                rest=given.rest and written(given.rest, evaluator),
                repeated=tuple(written(key, evaluator) for key in mark_value.repeated),
            ),
        )
    _, known = cast("tuple[MarkValue, Mark]", evaluator.memo["mark", id(mark_value)])
    return known._replace(applied=mark.applied, certain=certain)


def _gated(mark: Mark, mark_value: MarkValue, given: Map, evaluator: Evaluator) -> Mark:
    named = given.entries.get("condition")
    for value in map(evaluator.resolve_import, [named.value] if named else mark_value.positional):
        condition = conditions.as_condition(value)
        # pytest evaluates a string as code.
        text = constant(value) if isinstance(constant(value), str) else ""
        hidden = any(name.rpartition(".")[2] + "(" in str(text) for name in evaluator.probes)
        certain = mark.certain and condition.maybe_unless <= condition.unless and not hidden
        mark = mark._replace(gates=(*mark.gates, *sorted(condition.unless)), certain=certain)
    return mark


def arms(value: Value, evaluator: Evaluator) -> tuple[Written, ...]:
    if isinstance(value, Const):
        return (written(value, evaluator),)
    value = _followed(value, evaluator)
    if isinstance(value, Either):
        return tuple(arm for inner in value.arms for arm in arms(inner, evaluator))
    return (written(value, evaluator),)


def _followed(value: Value, evaluator: Evaluator) -> Value:
    return evaluator.within_budget(lambda: evaluator.resolve_import(value), Unknown(value.origin))


def written(value: Value, evaluator: Evaluator, *, nested: bool = False) -> Written:
    source, node = value.origin
    position = source.position(node)
    if isinstance(value, Const):
        if isinstance(value.value, str):
            opening = "" if getattr(node, "arg", None) == value.value else source.opening(node, value.value)
            if opening is not None:
                return Written("text", position, value.value, position.after(opening))
            plain = Written("text", position, value.value)
            return _replaceable(plain, source, node) if isinstance(node, ast.Constant) else plain
        text = as_text(value.value)
        kind = "None" if value.value is None else type(value.value).__name__
        return Written("invalid", position, kind) if text is None else Written("text", position, text)
    if isinstance(value, Member):
        spelt = isinstance(constant(value.value), str)
        return written(
            evaluator.relocate(value.value, value.origin) if spelt else Const(value.origin, value.name), evaluator
        )
    if isinstance(value, Seq) and not nested:
        return _written_list(value, evaluator)
    if isinstance(value, Seq | Map | MarkValue):
        return Written("invalid", position, value.kind if isinstance(value, Seq) else _TYPE_NAMES[type(value)])
    return Written("pending" if isinstance(value, Unknown) and value.pending else "unreadable", position)


_TYPE_NAMES: dict[type, str] = {Map: "dict", MarkValue: "mark"}


def _written_list(value: Seq, evaluator: Evaluator) -> Written:
    source, node = value.origin
    items = tuple(written(_followed(item, evaluator), evaluator, nested=True) for item in value.items)
    result = Written("list", source.position(node), value.kind, items=items)
    if not isinstance(node, ast.List | ast.Tuple | ast.Set) or not all(isinstance(e, ast.Constant) for e in node.elts):
        return result
    return _replaceable(result, source, node)


def _replaceable(result: Written, source: Source, node: ast.expr) -> Written:
    segment = source.segment(node)
    quote = next((char for char in segment if char in "'\""), '"')
    # A string has no room for the comments between items.
    return result if "#" in segment else result._replace(end=source.end(node), quote=quote)
