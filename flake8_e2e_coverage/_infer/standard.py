"""The functions and methods of Python's own that tables of parameters are commonly built with."""

from __future__ import annotations

import ast
import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._source.syntax import last_name
from . import conditions, containers, expressions, marks
from .budget import MAX_ITEMS
from .values import Const, Map, Origin, Seq, Value, constant, text_of

if TYPE_CHECKING:
    from .context import Context
    from .evaluator import Evaluator

METHODS = frozenset({"join", "items", "keys", "values", "copy", "get"})


def make_dict(node: ast.Call, origin: Origin, context: Context) -> Map:
    """Infer the arguments of ``dict(...)`` or ``update(...)``."""
    evaluator = context.evaluator
    parts = []
    for argument in map(context.infer, node.args):
        if not isinstance(argument, Seq):
            parts.append(containers.mapping(argument, evaluator))
            continue
        for item in argument.items:
            key, value = containers.unpack(item, 2, evaluator)
            parts.append(containers.one_entry(origin, key, value, evaluator))
    keywords, _ = marks.infer_keywords(node, origin, context)
    return containers.merge(origin, [*parts, keywords], evaluator)


def call_method(receiver: Value, node: ast.Call, origin: Origin, context: Context) -> Value | None:
    evaluator, name = context.evaluator, last_name(node)
    receiver = evaluator.resolve_import(receiver)
    if name == "join" and (separator := text_of(receiver)) is not None and len(node.args) == 1:
        parts = containers.sequence(context.infer_lazily(node.args[0]), evaluator)
        return containers.join(origin, separator, parts.items, evaluator)
    if name == "copy" and isinstance(receiver, Map | Seq):
        return receiver._replace(origin=origin)
    if not isinstance(receiver, Map) or receiver.rest:
        return None
    if name == "get":
        return _get(receiver, node.args, origin, context)
    entries = receiver.entries.values()
    evaluator.budget.spend(len(entries))
    if name == "items":
        return Seq(origin, "list", tuple(Seq(origin, "tuple", (key, value)) for key, value in entries))
    if name == "keys":
        return Seq(origin, "list", tuple(entry.key for entry in entries))
    if name == "values":
        return Seq(origin, "list", tuple(entry.value for entry in entries))
    return None


def _get(receiver: Map, arguments: Sequence[ast.expr], origin: Origin, context: Context) -> Value | None:
    if not arguments or (key := containers.key_of(context.infer(arguments[0]))) is None:
        return None
    if key.value in receiver.entries:
        return receiver.entries[key.value].value
    if len(arguments) == 2:
        return context.infer_lazily(arguments[1])
    return Const(origin, None)


def call_function(dotted: str, arguments: Sequence[Value], origin: Origin, evaluator: Evaluator) -> Value | None:
    match dotted.removeprefix("builtins."), arguments:
        case "getattr", [holder, name]:
            return _getattr(holder, evaluator.resolve_import(name), origin, evaluator)
        case "isinstance", [value, types]:
            if (answer := conditions.is_instance(evaluator.resolve_import(value), types)) is not None:
                return Const(origin, answer)
        case "int", [Const(value=int() | str() as digits)] if str(digits).isdecimal() and len(str(digits)) < 20:
            return Const(origin, int(digits))
        case "str", [value]:
            return containers.as_string(origin, evaluator.resolve_import(value))
        case ("copy.copy" | "copy.deepcopy", [value]) | ("typing.cast", [_, value]):
            return value
        case "range", _:
            return _range([constant(evaluator.resolve_import(each)) for each in arguments], origin, evaluator)
        case "list" | "tuple" | "set" | "frozenset" | "sorted" | "reversed" | "enumerate" | "len" as name, [value]:
            iterated = containers.sequence(value, evaluator)
            evaluator.budget.spend(len(iterated.items))
            return _from_sequence(name, iterated._replace(origin=origin))
        case "itertools.chain", _:
            return containers.add(origin, [Seq(origin, "list", ()), *arguments], evaluator)
        case "zip" | "itertools.product" as name, _:
            return _rows(name, [containers.sequence(each, evaluator) for each in arguments], origin, evaluator)
    return None


def _getattr(holder: Value, name: Value, origin: Origin, evaluator: Evaluator) -> Value | None:
    text = text_of(name)
    # The search for labels in a file's text relies on the word `pytest` being spelt where it is used.
    if text is None or text == "pytest":
        return None
    return expressions.attribute(holder, text, origin, evaluator)


def _range(bounds: Sequence[object], origin: Origin, evaluator: Evaluator) -> Value | None:
    numbers = [bound for bound in bounds if isinstance(bound, int) and abs(bound) <= MAX_ITEMS]
    if len(numbers) != len(bounds) or not 1 <= len(numbers) <= 3 or numbers[2:] == [0]:
        return None
    evaluator.budget.spend(len(range(*numbers)))
    return Seq(origin, "tuple", tuple(Const(origin, number) for number in range(*numbers)))


def _from_sequence(function: str, given: Seq) -> Value | None:
    origin, _, items, complete = given
    if function == "list":
        return given._replace(kind="list")
    if function == "tuple":
        return given._replace(kind="tuple")
    if function in ("set", "frozenset"):
        return containers.as_set(given)
    if not complete:
        return None
    if function == "len":
        return Const(origin, len(items))
    if function == "reversed":
        return Seq(origin, "list", items[::-1])
    if function == "enumerate":
        pairs = (Seq(origin, "tuple", (Const(origin, index), item)) for index, item in enumerate(items))
        return Seq(origin, "list", tuple(pairs))
    if None in map(text_of, items):
        return None
    return Seq(origin, "list", tuple(sorted(items, key=lambda item: text_of(item) or "")))


def _rows(function: str, given: Sequence[Seq], origin: Origin, evaluator: Evaluator) -> Value | None:
    columns = [each.items for each in given]
    if not all(each.complete for each in given):
        return None
    if function == "zip":
        rows = list(zip(*columns, strict=False))
    elif math.prod(map(len, columns)) <= MAX_ITEMS:
        rows = list(itertools.product(*columns))
    else:
        return None
    evaluator.budget.spend(len(rows))
    return Seq(origin, "list", tuple(Seq(origin, "tuple", row) for row in rows))
