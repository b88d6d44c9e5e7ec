"""Bazel targets and their tags, from a BUILD file."""

from __future__ import annotations

import ast
import functools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ..._infer import Context, Evaluator
from ..._infer.values import Const, Either, Map, Seq, Unknown, Value, children, constant, text_of
from ..._model.declarations import Doubt, Reading
from ..._source.syntax import last_name
from ..._support.paths import relative
from ..._taxonomy.schema import Taxonomy
from ..python.marks import ValueReader
from .targets import Target, label, makes_tests, read_target

_Infer = Callable[[ast.expr], Value]


class _RuleCall(NamedTuple):
    node: ast.Call
    # A call in a comprehension has a context for each pass.
    context: Context
    # False if a condition may leave it out.
    is_certain: bool


def read_build(evaluator: Evaluator, taxonomy: Taxonomy, *, required: bool) -> Reading:
    package = relative(os.path.dirname(evaluator.source.path), evaluator.files.root)
    readings = [read_target(_target(call, package), taxonomy, required=required) for call in _target_calls(evaluator)]
    return Reading(
        tags=tuple(tag for reading in readings for tag in reading.tags),
        cases=tuple(case for reading in readings for case in reading.cases),
    )


def _target_calls(evaluator: Evaluator) -> Iterator[_RuleCall]:
    """Yield the calls that declare a target, which are those with a ``name``."""
    for step in evaluator.top.bindings.steps:
        if not isinstance(step.statement, ast.Expr):
            continue
        expression = step.statement.value
        context = evaluator.top.before(step)
        for call in _calls_in(expression, context, is_certain=True):
            if any(keyword.arg == "name" for keyword in call.node.keywords):
                yield call


def _calls_in(node: ast.expr, context: Context, *, is_certain: bool) -> Iterator[_RuleCall]:
    """A BUILD file has no ``for`` or ``if`` statement, so its loops and conditions are expressions."""
    if isinstance(node, ast.Call):
        yield _RuleCall(node, context, is_certain)
    elif isinstance(node, ast.List | ast.Tuple):
        for element in node.elts:
            yield from _calls_in(element, context, is_certain=is_certain)
    elif isinstance(node, ast.IfExp):
        for arm in node.body, node.orelse:
            yield from _calls_in(arm, context, is_certain=False)
    elif isinstance(node, ast.ListComp):
        for pass_context, pass_is_certain in context.evaluator.iterations(node, context):
            yield from _calls_in(node.elt, pass_context, is_certain=is_certain and pass_is_certain)


def _target(call: _RuleCall, package: str) -> Target:
    context = call.context
    evaluator = context.evaluator
    arguments = {keyword.arg: keyword.value for keyword in call.node.keywords}
    position = context.origin(call.node).position
    kind = last_name(call.node)

    name = constant(evaluator.value(arguments["name"], context))
    name_is_known = isinstance(name, str)
    if not isinstance(name, str):
        name = f"<line {position.line}>"

    items = evaluator.items(evaluator.value(arguments["tags"], context)).items if "tags" in arguments else ()
    certain_tags = [item for item in items if isinstance(item, Const)]
    uncertain_items = [item for item in items if not isinstance(item, Const)]
    unclaimed = [*uncertain_items, *_tag_tables(call)]
    read = ValueReader(evaluator, [node for key, node in arguments.items() if (key or "").endswith("tags")])
    possible_tags = [read.one(tag) for tag in _strings_in_lists(unclaimed)]
    strings = [read.one(tag) for tag in possible_strings(unclaimed, lambda node: evaluator.value(node, context))]

    return Target(
        label(package, name),
        position,
        kind,
        is_test=makes_tests(kind, arguments),
        tags=[read.one(tag) for tag in certain_tags],
        possible_tags=possible_tags,
        computed_tags=[string for string in strings if string not in possible_tags],
        doubt=_doubt(call, uncertain_items, name_is_known=name_is_known),
    )


def _doubt(call: _RuleCall, uncertain_items: Sequence[Value], *, name_is_known: bool) -> Doubt | None:
    if uncertain_items:
        return Doubt(uncertain_items[0].origin.position, "some of its tags are computed")
    for keyword in call.node.keywords:
        if keyword.arg is None:
            return Doubt(call.context.origin(keyword.value).position, "its **arguments may hold tags")
    position = call.context.origin(call.node).position
    if not name_is_known:
        return Doubt(position, "its name is computed")
    if not call.is_certain:
        return Doubt(position, "a condition may leave it out")
    return None


def _tag_tables(call: _RuleCall) -> Iterator[Map]:
    """Yield arguments such as ``backend_tags = {"gpu": [...]}``, whose tags a macro gives to some of its targets."""
    for keyword in call.node.keywords:
        if keyword.arg and keyword.arg.endswith("_tags"):
            value = call.context.evaluator.value(keyword.value, call.context)
            if isinstance(value, Map):
                yield value


def _strings_in_lists(items: Sequence[Value]) -> Iterator[Const]:
    """Yield the strings that are items of a list, in either arm of a condition. A dict's keys are not."""
    pending = [(item, True) for item in items]
    seen = set()
    while pending:
        value, is_list_item = pending.pop()
        if isinstance(value, Const):
            if is_list_item:
                yield value
        elif id(value) not in seen and not _is_computed(value):
            seen.add(id(value))
            holds_list_items = isinstance(value, Seq) or (is_list_item and isinstance(value, Either))
            pending += [(child, holds_list_items) for child in children(value)]


def _is_computed(value: Value) -> bool:
    """A call's arguments, the choices of a subscript and the tuple after ``%`` need not be tags."""
    if not isinstance(value, Unknown):
        return False
    is_formatted = any(isinstance(part, Seq) and part.kind == "tuple" for part in value.parts)
    return is_formatted or value.callee is not None or isinstance(value.origin.node, ast.Subscript)


class _TagPart(NamedTuple):
    value: Value
    # Whether a string in this place could be a whole tag.
    may_be_tag: bool


def possible_strings(items: Iterable[Value], infer: _Infer) -> Iterator[Const]:
    """Yield the strings that may become tags by way of something computed, such as ``if_oss(["no_mac"])``."""
    pending = [_TagPart(item, may_be_tag=True) for item in items]
    # With one value for each piece of syntax, `T = f(T)` leads back to a value that has been seen.
    infer = functools.cache(infer)
    seen: dict[int, Value] = {}
    while pending:
        value, may_be_tag = pending.pop()
        if isinstance(value, Const):
            if may_be_tag:
                yield value
        elif id(value) not in seen:
            seen[id(value)] = value
            pending += _parts(value, infer, may_be_tag=may_be_tag)


def _parts(value: Value, infer: _Infer, *, may_be_tag: bool) -> list[_TagPart]:
    if isinstance(value, Unknown):
        node = value.origin.node
        if isinstance(node, ast.Call):
            return _arguments(node, infer)
        if isinstance(node, ast.Subscript):
            return [_TagPart(infer(node.value), may_be_tag=False)]
        if isinstance(node, ast.BinOp) and _builds_text(node, infer):
            return []
    holds_tags = isinstance(value, Seq) or (may_be_tag and isinstance(value, Either))
    return [_TagPart(child, holds_tags) for child in children(value)]


def _arguments(call: ast.Call, infer: _Infer) -> list[_TagPart]:
    """A string that is given to a method or by keyword is more likely a key, an option or a piece of a tag."""
    if isinstance(call.func, ast.Attribute) and text_of(infer(call.func.value)) is not None:  # "-".join([...])
        return []
    is_function = not isinstance(call.func, ast.Attribute)
    positional = [_TagPart(infer(argument), may_be_tag=is_function) for argument in call.args]
    return positional + [_TagPart(infer(keyword.value), may_be_tag=False) for keyword in call.keywords]


def _builds_text(operation: ast.BinOp, infer: _Infer) -> bool:
    if isinstance(operation.op, ast.Mod):
        return True
    return any(text_of(infer(operand)) is not None for operand in (operation.left, operation.right))
