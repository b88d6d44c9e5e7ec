"""The ids that pytest gives to the rows of a ``parametrize``, for a job that names one."""

from __future__ import annotations

import ast

from ..._infer import Evaluator, find_mark_argument, sequence
from ..._infer.values import Const, Map, MarkValue, Param, Seq, Value, text_of
from ..._model.declarations import UNKNOWN_ID
from ..._source.syntax import find_argument


def row_ids(mark: MarkValue, evaluator: Evaluator) -> tuple[str, ...]:
    """Return an id for each row, or none if the rows cannot be listed."""
    names = _argument_names(find_mark_argument(mark, "argnames", 0), evaluator)
    rows = _items(find_mark_argument(mark, "argvalues", 1), evaluator)
    given = find_mark_argument(mark, "ids", 3)
    given_ids: list[Value | None] = [None] * len(rows)
    if not _is_absent(given):
        given_ids = list(_items(given, evaluator))
    if not names or len(given_ids) != len(rows):
        return ()
    ids = [_row_id(row, given_ids[index], names, index, evaluator) for index, row in enumerate(rows)]
    # pytest numbers the ids that repeat, in a way that depends on its version.
    if len(known := [each for each in ids if UNKNOWN_ID not in each]) != len(set(known)):
        return ()
    return tuple(ids)


def _argument_names(argnames: Value | None, evaluator: Evaluator) -> list[str]:
    if argnames and (text := text_of(argnames)):
        return text.replace(",", " ").split()
    return [text_of(name) or UNKNOWN_ID for name in _items(argnames, evaluator)]


def _items(value: Value | None, evaluator: Evaluator) -> list[Value]:
    if value is None:
        return []
    listed = sequence(evaluator.resolve_import(value), evaluator)
    if not listed.complete or listed.kind == "set":
        return []
    return [evaluator.resolve_import(item) for item in listed.items]


def _is_absent(value: Value | None) -> bool:
    return value is None or (isinstance(value, Const) and value.value is None)


def _row_id(row: Value, given_id: Value | None, names: list[str], index: int, evaluator: Evaluator) -> str:
    values = [row]
    if isinstance(row, Param) and row.call:
        node, context = row.call
        if any(isinstance(each, ast.Starred) for each in node.args) or not all(each.arg for each in node.keywords):
            return UNKNOWN_ID
        if (own := find_argument(node, "id")) and not _is_absent(own_id := context.infer(own)):
            given_id = own_id
        values = [context.infer(argument) for argument in node.args]
    elif len(names) > 1:
        values = _items(row, evaluator)
    if given_id and not _is_absent(given_id):
        return _value_id(given_id, UNKNOWN_ID)
    if len(values) != len(names):
        return UNKNOWN_ID
    return "-".join(_value_id(value, f"{name}{index}") for name, value in zip(names, values, strict=True))


def _value_id(value: Value, for_a_container: str) -> str:
    if isinstance(value, Seq | Map):
        return for_a_container
    if isinstance(value, Const) and isinstance(value.value, str | int | float | None):
        text = str(value.value)
        # pytest escapes other characters.
        if text.isascii() and text.isprintable() and "\\" not in text:
            return text
    return UNKNOWN_ID
