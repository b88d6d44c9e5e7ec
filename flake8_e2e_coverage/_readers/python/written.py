"""Turning inferred values into the written values that rules judge."""

from __future__ import annotations

import ast

from ..._infer import Evaluator
from ..._infer.values import Const, Either, Map, MarkValue, Member, Seq, Unknown, Value, constant
from ..._model.declarations import Written
from ..._source.file import Source
from ..._taxonomy.items import as_text


def written_arms(value: Value, evaluator: Evaluator) -> tuple[Written, ...]:
    value = _resolved(value, evaluator)
    if isinstance(value, Either):
        return tuple(arm for inner in value.arms for arm in written_arms(inner, evaluator))
    return (written(value, evaluator),)


def _resolved(value: Value, evaluator: Evaluator) -> Value:
    if isinstance(value, Const):
        return value
    return evaluator.within_budget(lambda: evaluator.resolve_import(value), Unknown(value.origin))


def written(value: Value, evaluator: Evaluator) -> Written:
    if not isinstance(value, Seq):
        return _scalar(value, evaluator)
    source, node = value.origin
    items = tuple(_scalar(_resolved(item, evaluator), evaluator) for item in value.items)
    result = Written("list", source.position(node), value.kind, items=items)
    if isinstance(node, ast.List | ast.Tuple | ast.Set) and all(isinstance(each, ast.Constant) for each in node.elts):
        return _replaceable(result, source, node)
    return result


def _scalar(value: Value, evaluator: Evaluator) -> Written:
    if isinstance(value, Const):
        return _constant(value)
    if isinstance(value, Member) and isinstance(constant(value.value), str):
        return _scalar(evaluator.relocate(value.value, value.origin), evaluator)
    if isinstance(value, Member):
        return _constant(Const(value.origin, value.name))
    position = value.origin.position
    if isinstance(value, Seq):
        return Written("invalid", position, value.kind)
    if isinstance(value, Map):
        return Written("invalid", position, "dict")
    if isinstance(value, MarkValue):
        return Written("invalid", position, "mark")
    if isinstance(value, Unknown) and value.pending:
        return Written("pending", position)
    return Written("unreadable", position)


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
