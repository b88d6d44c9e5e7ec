"""Numbers and strings, as far as tests build their settings with them. Marks need none of this."""

from __future__ import annotations

import ast
import functools
import json
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from ..._source.syntax import last_name
from .. import calls, containers, marks
from ..budget import MAX_TEXT
from ..values import Const, Either, Map, Origin, PathText, Seq, Unknown, Value, constant, text_of

if TYPE_CHECKING:
    from ..context import Context
    from ..evaluator import Evaluator

_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
# Numbers that multiply line by line would soon take longer to work out than any test.
_MAX_NUMBER = 10**15
_METHODS = ("lower", "upper", "strip", "lstrip", "rstrip", "removeprefix", "removesuffix", "startswith", "endswith")
_BRACES = re.compile(r"(\{\{|\}\}|\{[^{}]*\})")
_PERCENT = re.compile(r"(%%|%(?:\(\w+\))?[-+ #\d.]*[a-z])")


def operate(sign: ast.operator, operands: Sequence[Value], origin: Origin, evaluator: Evaluator) -> Value | None:
    values = [evaluator.imports.follow(each) for each in operands]
    numbers = [each for each in map(constant, values) if isinstance(each, int | float) and abs(each) < _MAX_NUMBER]
    if type(sign) in _ARITHMETIC and len(numbers) == len(values) < 10 and 0 not in numbers[1:]:
        return Const(origin, functools.reduce(_ARITHMETIC[type(sign)], numbers))
    if isinstance(sign, ast.Div) and any(text_of(each) is not None for each in values):  # a path
        last_absolute = max([0, *(index for index, each in enumerate(values) if (text_of(each) or "").startswith("/"))])
        return as_path(containers.join(origin, "/", values[last_absolute:], evaluator))
    if isinstance(sign, ast.Mod) and len(values) == 2 and (template := text_of(values[0])) is not None:
        given = values[1]
        positional = given.items if isinstance(given, Seq) and given.kind == "tuple" else [given]
        named = {key: entry.value for key, entry in given.entries.items()} if isinstance(given, Map) else {}
        return _filled(_PERCENT.split(template), r"%(?:\((\w+)\))?[sdi]", positional, named, origin, evaluator)
    return None


def call_method(receiver: Value, node: ast.Call, origin: Origin, context: Context) -> Value | None:
    name, evaluator = last_name(node), context.evaluator
    receiver = evaluator.imports.follow(receiver)
    if isinstance(receiver, Map) and name in ("pop", "setdefault", "get"):
        is_known = receiver.rest is None or (node.args and constant(context.infer(node.args[0])) in receiver.entries)
        return calls.get(receiver, node.args, origin, context) if is_known else None
    text = text_of(receiver)
    if name == "split" and not node.args and isinstance(receiver, Unknown) and receiver.text:
        return as_words(receiver)
    if text is None or isinstance(text, PathText):
        return None
    positional, complete = containers.spread(node.args, context)
    if name == "format" and complete:
        named = {key: entry.value for key, entry in marks.infer_keywords(node, origin, context)[0].entries.items()}
        return _filled(_BRACES.split(text), r"\{(\w*)\}", positional, named, origin, evaluator)
    texts = [text_of(evaluator.imports.follow(each)) for each in positional]
    if None in texts or node.keywords:
        return None
    if name == "split" and len(texts) <= 1 and "" not in texts:
        whole = (receiver,) if isinstance(receiver, Const) else ()
        words = text.split(texts[0] if texts else None)
        return Seq(origin, "list", tuple(Const(receiver.origin, word, whole) for word in words))
    is_short = len(text) * len("".join(filter(None, texts[1:]))) < MAX_TEXT
    try:
        if name in _METHODS or (name == "replace" and is_short):
            return Const(origin, getattr(text, name)(*texts))
    except TypeError:  # the wrong number of arguments
        pass
    return None


def as_path(value: Value) -> Value:
    if isinstance(value, Either):
        return value._replace(arms=tuple(as_path(arm) for arm in value.arms))
    text = text_of(value)
    return value if text is None else Const(value.origin, PathText(PurePosixPath(text)))


def as_words(command: Value) -> Seq:
    """A command line may stay in one piece, since its flags are found there too."""
    return Seq(command.origin, "list", (command,), complete=False)


def as_json(value: Value, origin: Origin, evaluator: Evaluator) -> Const | None:
    """Return ``json.dumps(value)``, if all of it is known."""

    def data(inner: Value) -> object:
        evaluator.budget.spend(1)
        inner = evaluator.imports.follow(inner)
        if isinstance(inner, Map) and not inner.rest:
            return {key: data(entry.value) for key, entry in inner.entries.items()}
        if isinstance(inner, Seq) and inner.complete:
            return [data(item) for item in inner.items]
        if isinstance(inner, Const):
            return inner.value
        raise TypeError

    try:
        return Const(origin, json.dumps(data(value)))
    except (TypeError, ValueError):
        return None


def _filled(
    pieces: Sequence[str],
    plain_field: str,
    positional: Sequence[Value],
    named: Mapping[object, Value],
    origin: Origin,
    evaluator: Evaluator,
) -> Value:
    """``pieces`` are text and fields by turns. A field with a format of its own is unknown."""
    remaining = iter(positional)
    parts: list[Value] = []
    for index, piece in enumerate(pieces):
        if index % 2 == 0 or piece in ("%%", "{{", "}}"):
            parts.append(Const(origin, piece[: 1 if index % 2 else None]))
            continue
        field = re.fullmatch(plain_field, piece)
        key = field and field[1]
        if key:
            value = dict(enumerate(positional)).get(int(key[:9])) if key.isdecimal() else named.get(key)
        else:
            value = next(remaining, None)
        parts.append(
            containers.as_string(origin, evaluator.imports.follow(value)) if field and value else Unknown(origin)
        )
    return containers.join(origin, "", parts, evaluator)
