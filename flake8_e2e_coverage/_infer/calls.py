"""Folding calls: pytest's, a few of Python's own, and the project's helpers."""

from __future__ import annotations

import ast
import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._source.bindings import Function, last_name
from . import clues, conditions, containers, helpers
from . import marks as marking
from .values import (
    Condition,
    Const,
    Defined,
    Either,
    Map,
    Marking,
    Param,
    Ref,
    Seq,
    Spot,
    Value,
    constant,
    either,
    is_named,
    unknown,
)

if TYPE_CHECKING:
    from .evaluator import Project
    from .scope import At

MAX_ITEMS = 10_000


def call(node: ast.Call, spot: Spot, at: At) -> Value:
    name = last_name(node)
    if name in ("add_marker", "applymarker"):
        given = [*node.args[:1], *(keyword.value for keyword in node.keywords if keyword.arg == "marker")]
        return Param(spot, tuple(use for argument in given for use in marking.applied(argument, at)))
    if isinstance(node.func, ast.Attribute):
        receiver = at.peek(node.func.value)
        if name in _METHODS and (result := _method(at.project.force(receiver), name, node, spot, at)):
            return result
        callee = at.attribute(receiver, name, at.spot(node.func))
    else:
        callee = at.peek(node.func)
    result = _call_value(callee, node, spot, at)
    if isinstance(result, Marking) and result.name in at.project.taxonomy.watched:
        at.project.mark_calls.add(node)
    return result


def _call_value(callee: Value, node: ast.Call, spot: Spot, at: At) -> Value:
    project = at.project
    if pairs := conditions.probed(callee, project):
        return Condition(spot, needs=pairs, maybe_needs=pairs)
    if not clues.gives_no_mark(project.definition(callee)):
        callee = project.force(callee)
    if isinstance(callee, Marking):
        return marking.call(callee, node, spot, at)
    if isinstance(callee, Either):
        return either(spot, [_call_value(arm, node, spot, at) for arm in callee.arms])
    if is_named(callee, "pytest.param"):
        return marking.param(node, spot, at)
    if is_named(callee, "builtins.dict"):
        return as_dict(node, spot, at)
    if is_named(callee, "pytest.importorskip", "importlib.import_module") and node.args:
        module = getattr(node.args[0], "value", None)
        if isinstance(module, str) and all(map(str.isidentifier, module.split("."))):
            return Ref(spot, tuple(module.split(".")))
    if is_named(callee, "functools.partial") and node.args and isinstance(mark := at.fold(node.args[0]), Marking):
        # Its values are checked, but it is no mark until it is called, so what it claims is unsure.
        return Either(spot, (marking.call(mark, ast.Call(node.args[0], node.args[1:], node.keywords), spot, at),))
    if is_named(callee, "unittest.skip"):
        return Marking(spot, "skip", called=True)
    positional, whole = containers.spread(node.args, at)
    own_name = (
        callee.parts[-1:] if isinstance(callee, Ref) else (callee.node.name,) if isinstance(callee, Defined) else ()
    )
    if "compose" in (last_name(node), *own_name):
        return Seq(spot, "tuple", positional, whole)
    keywords, _ = marking.keywords(node, spot, at)
    result = None
    if isinstance(callee, Defined) and isinstance(callee.node, Function) and whole:
        result = helpers.call(callee, positional, keywords, spot, at)
    elif isinstance(callee, Ref) and whole and not node.keywords:
        result = _built_in(callee.dotted.removeprefix("builtins."), positional, node, spot, at)
    return result or unknown(spot, *positional, *([keywords] if node.keywords else []), callee=callee)


def as_dict(node: ast.Call, spot: Spot, at: At) -> Map:
    """Fold the arguments of ``dict(...)`` or ``update(...)``."""
    project = at.project
    parts = []
    for source in map(at.fold, node.args):
        if isinstance(source, Seq):
            pairs = (containers.unpack(item, 2, project) for item in source.items)
            parts += [containers.single(spot, key, value, project) for key, value in pairs]
        else:
            parts.append(containers.mapping(source, project))
    return containers.merged(spot, [*parts, marking.keywords(node, spot, at)[0]], project)


_METHODS = frozenset({"join", "items", "keys", "values", "copy", "get"})


def _method(receiver: Value, name: str, node: ast.Call, spot: Spot, at: At) -> Value | None:
    if name == "join" and (separator := containers.text_of(receiver)) is not None and len(node.args) == 1:
        parts = containers.sequence(at.peek(node.args[0]), at.project)
        return containers.joined(spot, separator, parts.items, at.project)
    if name == "get" and isinstance(receiver, Map) and receiver.rest is None and len(node.args) in (1, 2):
        key = containers.key_of(at.fold(node.args[0]))
        if key and key.value in receiver.entries:
            return receiver.entries[key.value].value
        return key and (at.peek(node.args[1]) if node.args[1:] else Const(spot, None))
    if name == "copy" and isinstance(receiver, Map | Seq):
        return receiver._replace(spot=spot)
    if name in ("items", "keys", "values") and isinstance(receiver, Map) and receiver.rest is None:
        at.project.spend(len(receiver.entries))
        pairs = [Seq(spot, "tuple", tuple(entry)) for entry in receiver.entries.values()]
        return Seq(spot, "list", tuple(pair if name == "items" else pair.items[name == "values"] for pair in pairs))
    return None


def _built_in(name: str, arguments: Sequence[Value], node: ast.Call, spot: Spot, at: At) -> Value | None:
    project = at.project
    if name == "getattr" and len(arguments) == 2:
        holder, attribute = arguments[0], constant(project.force(arguments[1]))
        # A mark's name must stand in the file, or at least `mark`, or `check` could not tell which files to skip.
        spelt = isinstance(node.args[-1], ast.Constant) or last_name(node.args[0]) == "mark"
        if isinstance(attribute, str) and (spelt or not is_named(project.force(holder), "pytest.mark")):
            return at.attribute(holder, attribute, spot)
    elif name == "isinstance" and len(arguments) == 2:
        return conditions.is_instance(project.force(arguments[0]), arguments[1], spot)
    elif name == "str" and len(arguments) == 1:
        return containers.printed(spot, project.force(arguments[0]))
    elif name in ("copy.copy", "copy.deepcopy") and len(arguments) == 1:
        return arguments[0]
    elif name == "range":
        return _range([constant(project.force(argument)) for argument in arguments], spot, project)
    elif name in ("list", "tuple", "set", "frozenset", "sorted", "reversed", "enumerate") and len(arguments) == 1:
        return _reshaped(name, containers.sequence(arguments[0], project), spot, project)
    elif name in ("zip", "itertools.product", "itertools.chain"):
        return _combined(name, [containers.sequence(argument, project) for argument in arguments], spot, project)
    return None


def _range(bounds: Sequence[object], spot: Spot, project: Project) -> Value | None:
    numbers = [bound for bound in bounds if isinstance(bound, int) and abs(bound) <= MAX_ITEMS]
    if len(numbers) != len(bounds) or not 1 <= len(numbers) <= 3 or numbers[2:] == [0]:
        return None
    project.spend(len(range(*numbers)))
    return Seq(spot, "tuple", tuple(Const(spot, number) for number in range(*numbers)))


def _reshaped(name: str, source: Seq, spot: Spot, project: Project) -> Value | None:
    project.spend(len(source.items))
    if name in ("list", "tuple"):
        return Seq(spot, "list" if name == "list" else "tuple", source.items, source.whole)
    if name in ("set", "frozenset"):
        return containers.distinct(Seq(spot, "set", source.items, source.whole))
    if name == "sorted":
        texts = [containers.text_of(item) for item in source.items]
        order = sorted(range(len(texts)), key=lambda index: texts[index] or "")
        return None if None in texts else Seq(spot, "list", tuple(source.items[index] for index in order))
    if not source.whole:
        return None
    if name == "reversed":
        return Seq(spot, "list", source.items[::-1])
    return Seq(spot, "list", tuple(Seq(spot, "tuple", (Const(spot, i), item)) for i, item in enumerate(source.items)))


def _combined(name: str, sources: Sequence[Seq], spot: Spot, project: Project) -> Value | None:
    if name == "itertools.chain":
        return containers.added(spot, [Seq(spot, "list", ()), *sources], project)
    columns = [source.items for source in sources]
    if not all(source.whole for source in sources) or (name != "zip" and math.prod(map(len, columns)) > MAX_ITEMS):
        return None
    rows = list(zip(*columns, strict=False) if name == "zip" else itertools.product(*columns))
    project.spend(len(rows))
    return Seq(spot, "list", tuple(Seq(spot, "tuple", row) for row in rows))
