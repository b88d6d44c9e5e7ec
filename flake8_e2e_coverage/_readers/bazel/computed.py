"""The strings that may become tags by way of something computed, such as ``if_oss(["no_mac"])``."""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ..._infer.values import Const, Either, Seq, Unknown, Value, children, text_of

_Infer = Callable[[ast.expr], Value]


class _Part(NamedTuple):
    value: Value
    # Whether a string in this place could be a whole tag.
    may_be_tag: bool


def possible_strings(items: Iterable[Value], infer: _Infer) -> Iterator[Const]:
    pending = [_Part(item, may_be_tag=True) for item in items]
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


def _parts(value: Value, infer: _Infer, *, may_be_tag: bool) -> list[_Part]:
    if isinstance(value, Unknown):
        node = value.origin.node
        if isinstance(node, ast.Call):
            return _arguments(node, infer)
        if isinstance(node, ast.Subscript):
            return [_Part(infer(node.value), may_be_tag=False)]
        if isinstance(node, ast.BinOp) and _builds_text(node, infer):
            return []
    holds_tags = isinstance(value, Seq) or (may_be_tag and isinstance(value, Either))
    return [_Part(child, holds_tags) for child in children(value)]


def _arguments(call: ast.Call, infer: _Infer) -> list[_Part]:
    """A string that is given to a method or by keyword is more likely a key, an option or a piece of a tag."""
    is_function = True
    if isinstance(call.func, ast.Attribute):
        if text_of(infer(call.func.value)) is not None:  # such as "-".join([...])
            return []
        is_function = False
    positional = [_Part(infer(argument), may_be_tag=is_function) for argument in call.args]
    return positional + [_Part(infer(keyword.value), may_be_tag=False) for keyword in call.keywords]


def _builds_text(operation: ast.BinOp, infer: _Infer) -> bool:
    if isinstance(operation.op, ast.Mod):
        return True
    return any(text_of(infer(operand)) is not None for operand in (operation.left, operation.right))
