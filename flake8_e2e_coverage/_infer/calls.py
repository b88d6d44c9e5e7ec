"""Calls: pytest's, the project's helpers, and those of Python's own that tables are commonly built with."""

from __future__ import annotations

import ast
import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._source.bindings import FOLLOWED_METHODS
from .._source.label_search import SPELT_NAMES
from .._source.modules import MODULE_LOADERS, Import, possible_imports
from .._source.syntax import argument_nodes, find_argument, last_name
from .._source.words import searchable
from . import conditions, containers, decorators, expressions, helpers, marks
from .budget import MAX_ITEMS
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
    Unknown,
    Value,
    constant,
    either,
    perhaps,
    text_of,
    unknown,
)

if TYPE_CHECKING:
    from .context import Context
    from .evaluator import Evaluator

METHODS = frozenset({"join", "items", "keys", "values", "copy", "get"})


def infer_call(node: ast.Call, origin: Origin, context: Context) -> Value:
    evaluator, name = context.evaluator, last_name(node)
    if name in ("add_marker", "applymarker") and (marker := find_argument(node, "marker", 0)):
        return Param(origin, tuple(decorators.applied(marker, context)))
    if not isinstance(node.func, ast.Attribute):
        callee = context.infer_lazily(node.func)
    elif is_change(node, context):
        # Its effect is for changes.py. Looking the list up here would build a long table once for each row.
        return unknown(origin, *map(context.infer_lazily, argument_nodes(node)))
    else:
        receiver = context.infer_lazily(node.func.value)
        if name in METHODS and (result := call_method(receiver, node, origin, context)):
            return result
        callee = expressions.attribute(receiver, name, context.origin(node.func), evaluator)
    return _call(callee, node, origin, context)


def is_change(node: ast.Call, context: Context) -> bool:
    """Tell whether a call is a whole statement such as ``rows.append(row)``."""
    if (
        last_name(node) not in FOLLOWED_METHODS
        or context.step is None
        or not isinstance(context.step.statement, ast.Expr)
    ):
        return False
    return context.step.statement.value is node and isinstance(getattr(node.func, "value", None), ast.Name)


def _call(callee: Value, node: ast.Call, origin: Origin, context: Context) -> Value:
    if pairs := context.evaluator.imports.probed_values(callee):
        return Condition(origin, needs=pairs, maybe_needs=pairs)
    callee = context.evaluator.imports.follow(callee)
    if isinstance(callee, MarkValue):
        return marks.call(callee, node, origin, context)
    if isinstance(callee, Either):
        return either(origin, [_call(arm, node, origin, context) for arm in callee.arms])
    if isinstance(callee, Ref) and (result := _call_on_syntax(callee.dotted, node, origin, context)):
        return result
    return context.evaluator.semantics.call(callee, node, context)


def call_helper(callee: Value, node: ast.Call, context: Context) -> Value:
    """Follow a call only if the function may have to do with marks, or is one of Python's own."""
    origin = context.origin(node)
    positional, complete = containers.spread(node.args, context)
    if "compose" in (last_name(node), _own_name(callee)):
        return Seq(origin, "tuple", positional, complete)
    keywords, _ = marks.infer_keywords(node, origin, context)
    result = None
    if complete and isinstance(callee, Defined):
        result = helpers.call(callee, positional, keywords, origin, context)
    elif complete:
        result = call_builtin(callee, positional, node, context)
    return result or unknown_result(callee, positional, keywords)


def call_builtin(callee: Value, positional: Sequence[Value], node: ast.Call, context: Context) -> Value | None:
    if not isinstance(callee, Ref) or node.keywords:
        return None
    return call_function(callee.dotted, positional, context.origin(node), context.evaluator)


def unknown_result(callee: Value, positional: Sequence[Value], keywords: Map) -> Unknown:
    return unknown(
        keywords.origin, *positional, *([keywords] if keywords.entries or keywords.rest else []), callee=callee
    )


def _own_name(callee: Value) -> str:
    if isinstance(callee, Ref):
        return callee.dotted.rpartition(".")[2]
    return callee.node.name if isinstance(callee, Defined) else ""


def _call_on_syntax(dotted: str, node: ast.Call, origin: Origin, context: Context) -> Value | None:
    """Infer the calls that need to know how their arguments are written."""
    if dotted == "pytest.param":
        return decorators.make_param(node, origin, context)
    if dotted == "builtins.dict":
        return make_dict(node, origin, context)
    if dotted == "pytest.importorskip":
        return _loaded_module(node, "modname", origin, context)
    if dotted == "importlib.import_module":
        return _loaded_module(node, "name", origin, context)
    if dotted == "functools.partial" and node.args and isinstance(mark := context.infer(node.args[0]), MarkValue):
        # Its values are checked, but it is no mark until it is called, so what it claims is unsure.
        rest = ast.copy_location(ast.Call(node.args[0], node.args[1:], node.keywords), node)
        return perhaps(origin, marks.call(mark, rest, origin, context))
    return None


def _loaded_module(call: ast.Call, keyword: str, origin: Origin, context: Context) -> Ref | None:
    """Return the module that a call imports, if ``possible_imports`` sees that too in the file that names both."""
    argument, loader = find_argument(call, keyword, 0), context.infer_lazily(call.func)
    name = context.infer(argument) if argument else None
    if not isinstance(loader, Ref) or loader.parts[-1] not in MODULE_LOADERS or not isinstance(name, Const):
        return None
    source, imported = name.origin.source, Import(tuple(str(name.value).split(".")))
    written = possible_imports(searchable(source.text), source.path) if source is loader.origin.source else ()
    is_spelt = any(each.imported == imported and not each.name for each in written)
    return Ref(origin, imported.parts) if is_spelt else None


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
    receiver = evaluator.imports.follow(receiver)
    if name == "join" and (separator := text_of(receiver)) is not None and len(node.args) == 1:
        parts = containers.sequence(context.infer_lazily(node.args[0]), evaluator)
        return containers.join(origin, separator, parts.items, evaluator)
    if name == "copy" and isinstance(receiver, Map | Seq):
        return receiver._replace(origin=origin)
    if not isinstance(receiver, Map) or receiver.rest:
        return None
    if name == "get":
        return get(receiver, node.args, origin, context)
    entries = receiver.entries.values()
    evaluator.budget.spend(len(entries))
    if name == "items":
        return Seq(origin, "list", tuple(Seq(origin, "tuple", (key, value)) for key, value in entries))
    if name == "keys":
        return Seq(origin, "list", tuple(entry.key for entry in entries))
    return Seq(origin, "list", tuple(entry.value for entry in entries)) if name == "values" else None


def get(receiver: Map, arguments: Sequence[ast.expr], origin: Origin, context: Context) -> Value | None:
    if not arguments or (key := containers.key_of(context.infer(arguments[0]))) is None:
        return None
    if key.value in receiver.entries:
        return receiver.entries[key.value].value
    return context.infer_lazily(arguments[1]) if len(arguments) == 2 else Const(origin, None)


def call_function(dotted: str, arguments: Sequence[Value], origin: Origin, evaluator: Evaluator) -> Value | None:
    match dotted.removeprefix("builtins."), arguments:
        case "getattr", [holder, name]:
            return _getattr(holder, evaluator.imports.follow(name), origin, evaluator)
        case "isinstance", [value, types]:
            if (answer := conditions.is_instance(evaluator.imports.follow(value), types)) is not None:
                return Const(origin, answer)
        case "int", [Const(value=int() | str() as digits)] if str(digits).isdecimal() and len(str(digits)) < 20:
            return Const(origin, int(digits))
        case "str", [value]:
            return containers.as_string(origin, evaluator.imports.follow(value))
        case ("copy.copy" | "copy.deepcopy", [value]) | ("typing.cast", [_, value]):
            return value
        case "range", _:
            return _range([constant(evaluator.imports.follow(each)) for each in arguments], origin, evaluator)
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
    # The search for labels in a file's text relies on these names being spelt where they are used.
    if text is None or text in SPELT_NAMES:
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
