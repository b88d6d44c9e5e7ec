"""Folding calls: pytest's, a few of Python's own, and the project's helpers."""

from __future__ import annotations

import ast
import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._source.bindings import Function, last_name
from . import clues, conditions, containers, helpers, marks
from .values import (
    Condition,
    Const,
    Defined,
    Either,
    Map,
    MarkValue,
    Origin,
    Param,
    Ref,
    Seq,
    Value,
    constant,
    either,
    is_named,
    unknown,
)

if TYPE_CHECKING:
    from .evaluator import Evaluator
    from .scope import Context

MAX_ITEMS = 10_000


def call(node: ast.Call, origin: Origin, context: Context) -> Value:
    name = last_name(node)
    if name in ("add_marker", "applymarker"):
        given = [*node.args[:1], *(keyword.value for keyword in node.keywords if keyword.arg == "marker")]
        return Param(origin, tuple(use for argument in given for use in marks.applied(argument, context)))
    if isinstance(node.func, ast.Attribute):
        receiver = context.infer_lazily(node.func.value)
        if name in _METHODS and (
            result := _method(context.evaluator.resolve_import(receiver), name, node, origin, context)
        ):
            return result
        callee = context.attribute(receiver, name, context.origin(node.func))
    else:
        callee = context.infer_lazily(node.func)
    result = _call_value(callee, node, origin, context)
    if isinstance(result, MarkValue) and result.name in context.evaluator.taxonomy.watched:
        context.evaluator.mark_calls.add(node)
    return result


def _call_value(callee: Value, node: ast.Call, origin: Origin, context: Context) -> Value:
    evaluator = context.evaluator
    if pairs := conditions.probed(callee, evaluator):
        return Condition(origin, needs=pairs, maybe_needs=pairs)
    if not clues.gives_no_mark(evaluator.definition(callee)):
        callee = evaluator.resolve_import(callee)
    if isinstance(callee, MarkValue):
        return marks.call(callee, node, origin, context)
    if isinstance(callee, Either):
        return either(origin, [_call_value(arm, node, origin, context) for arm in callee.arms])
    if is_named(callee, "pytest.param"):
        return marks.param(node, origin, context)
    if is_named(callee, "builtins.dict"):
        return as_dict(node, origin, context)
    if is_named(callee, "pytest.importorskip", "importlib.import_module") and node.args:
        module = getattr(node.args[0], "value", None)
        if isinstance(module, str) and all(map(str.isidentifier, module.split("."))):
            return Ref(origin, tuple(module.split(".")))
    if (
        is_named(callee, "functools.partial")
        and node.args
        and isinstance(mark := context.infer(node.args[0]), MarkValue)
    ):
        # Its values are checked, but it is no mark until it is called, so what it claims is unsure.
        return Either(
            origin, (marks.call(mark, ast.Call(node.args[0], node.args[1:], node.keywords), origin, context),)
        )
    if is_named(callee, "unittest.skip"):
        return MarkValue(origin, "skip", called=True)
    positional, whole = containers.spread(node.args, context)
    own_name = (
        callee.parts[-1:] if isinstance(callee, Ref) else (callee.node.name,) if isinstance(callee, Defined) else ()
    )
    if "compose" in (last_name(node), *own_name):
        return Seq(origin, "tuple", positional, whole)
    keywords, _ = marks.keywords(node, origin, context)
    result = None
    if isinstance(callee, Defined) and isinstance(callee.node, Function) and whole:
        result = helpers.call(callee, positional, keywords, origin, context)
    elif isinstance(callee, Ref) and whole and not node.keywords:
        result = _built_in(callee.dotted.removeprefix("builtins."), positional, node, origin, context)
    return result or unknown(origin, *positional, *([keywords] if node.keywords else []), callee=callee)


def as_dict(node: ast.Call, origin: Origin, context: Context) -> Map:
    """Fold the arguments of ``dict(...)`` or ``update(...)``."""
    evaluator = context.evaluator
    parts = []
    for source in map(context.infer, node.args):
        if isinstance(source, Seq):
            pairs = (containers.unpack(item, 2, evaluator) for item in source.items)
            parts += [containers.single(origin, key, value, evaluator) for key, value in pairs]
        else:
            parts.append(containers.mapping(source, evaluator))
    return containers.merged(origin, [*parts, marks.keywords(node, origin, context)[0]], evaluator)


_METHODS = frozenset({"join", "items", "keys", "values", "copy", "get"})


def _method(receiver: Value, name: str, node: ast.Call, origin: Origin, context: Context) -> Value | None:
    if name == "join" and (separator := containers.text_of(receiver)) is not None and len(node.args) == 1:
        parts = containers.sequence(context.infer_lazily(node.args[0]), context.evaluator)
        return containers.joined(origin, separator, parts.items, context.evaluator)
    if name == "get" and isinstance(receiver, Map) and receiver.rest is None and len(node.args) in (1, 2):
        key = containers.key_of(context.infer(node.args[0]))
        if key and key.value in receiver.entries:
            return receiver.entries[key.value].value
        return key and (context.infer_lazily(node.args[1]) if node.args[1:] else Const(origin, None))
    if name == "copy" and isinstance(receiver, Map | Seq):
        return receiver._replace(origin=origin)
    if name in ("items", "keys", "values") and isinstance(receiver, Map) and receiver.rest is None:
        context.evaluator.spend(len(receiver.entries))
        pairs = [Seq(origin, "tuple", tuple(entry)) for entry in receiver.entries.values()]
        return Seq(origin, "list", tuple(pair if name == "items" else pair.items[name == "values"] for pair in pairs))
    return None


def _built_in(name: str, arguments: Sequence[Value], node: ast.Call, origin: Origin, context: Context) -> Value | None:
    evaluator = context.evaluator
    if name == "getattr" and len(arguments) == 2:
        holder, attribute = arguments[0], constant(evaluator.resolve_import(arguments[1]))
        # A mark's name must stand in the file, or at least `mark`, or `check` could not tell which files to skip.
        spelt = isinstance(node.args[-1], ast.Constant) or last_name(node.args[0]) == "mark"
        if isinstance(attribute, str) and (spelt or not is_named(evaluator.resolve_import(holder), "pytest.mark")):
            return context.attribute(holder, attribute, origin)
    elif name == "isinstance" and len(arguments) == 2:
        return conditions.is_instance(evaluator.resolve_import(arguments[0]), arguments[1], origin)
    elif name == "str" and len(arguments) == 1:
        return containers.printed(origin, evaluator.resolve_import(arguments[0]))
    elif name in ("copy.copy", "copy.deepcopy") and len(arguments) == 1:
        return arguments[0]
    elif name == "range":
        return _range([constant(evaluator.resolve_import(argument)) for argument in arguments], origin, evaluator)
    elif name in ("list", "tuple", "set", "frozenset", "sorted", "reversed", "enumerate") and len(arguments) == 1:
        return _reshaped(name, containers.sequence(arguments[0], evaluator), origin, evaluator)
    elif name in ("zip", "itertools.product", "itertools.chain"):
        return _combined(name, [containers.sequence(argument, evaluator) for argument in arguments], origin, evaluator)
    return None


def _range(bounds: Sequence[object], origin: Origin, evaluator: Evaluator) -> Value | None:
    numbers = [bound for bound in bounds if isinstance(bound, int) and abs(bound) <= MAX_ITEMS]
    if len(numbers) != len(bounds) or not 1 <= len(numbers) <= 3 or numbers[2:] == [0]:
        return None
    evaluator.spend(len(range(*numbers)))
    return Seq(origin, "tuple", tuple(Const(origin, number) for number in range(*numbers)))


def _reshaped(name: str, source: Seq, origin: Origin, evaluator: Evaluator) -> Value | None:
    evaluator.spend(len(source.items))
    if name in ("list", "tuple"):
        return Seq(origin, "list" if name == "list" else "tuple", source.items, source.whole)
    if name in ("set", "frozenset"):
        return containers.distinct(Seq(origin, "set", source.items, source.whole))
    if name == "sorted":
        texts = [containers.text_of(item) for item in source.items]
        order = sorted(range(len(texts)), key=lambda index: texts[index] or "")
        return None if None in texts else Seq(origin, "list", tuple(source.items[index] for index in order))
    if not source.whole:
        return None
    if name == "reversed":
        return Seq(origin, "list", source.items[::-1])
    return Seq(
        origin, "list", tuple(Seq(origin, "tuple", (Const(origin, i), item)) for i, item in enumerate(source.items))
    )


def _combined(name: str, sources: Sequence[Seq], origin: Origin, evaluator: Evaluator) -> Value | None:
    if name == "itertools.chain":
        return containers.added(origin, [Seq(origin, "list", ()), *sources], evaluator)
    columns = [source.items for source in sources]
    if not all(source.whole for source in sources) or (name != "zip" and math.prod(map(len, columns)) > MAX_ITEMS):
        return None
    rows = list(zip(*columns, strict=False) if name == "zip" else itertools.product(*columns))
    evaluator.spend(len(rows))
    return Seq(origin, "list", tuple(Seq(origin, "tuple", row) for row in rows))
