"""The values of GitHub's ``${{ }}``. Python's parser reads them, once the tokens are respelt."""

from __future__ import annotations

import ast
import functools
import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..._model.declarations import UNKNOWN
from ..shell.expansion import ASSUMED, MAX_VALUE_LENGTH, either, plain
from .systems import as_text

_EXPRESSION = re.compile(r"\$\{\{((?:'[^']*'|[^'}])*)\}\}")
_TOKEN = re.compile(r"'((?:[^']|'')*)'|(\.?)((?<!\d)[A-Za-z_][\w-]*)|&&|\|\||!(?!=)|\s+")
# Python's `~` binds as tightly as GitHub's `!`.
_SPELLINGS = {"&&": " and ", "||": " or ", "!": "~", "true": "True", "false": "False", "null": "None"}
# A context with this key has more in it than is known. In any other, a missing key is null.
OPEN = {UNKNOWN: UNKNOWN}


class Default(NamedTuple):
    """A value that rests on an input's default."""

    value: Any


def evaluate(value: Any, contexts: Mapping[str, Any]) -> Any:
    """Replace the expressions in a YAML value. One that is the whole of a string keeps its type."""
    if isinstance(value, dict):
        return {key: evaluate(each, contexts) for key, each in value.items()}
    if isinstance(value, list):
        return [evaluate(each, contexts) for each in value]
    if not isinstance(value, str) or "${{" not in value:
        return value
    if match := _EXPRESSION.fullmatch(value.strip()):
        evaluator = _Expression(contexts)
        result = evaluator.value(_parse(match[1]))
        return Default(result) if evaluator.used_default else result
    return _EXPRESSION.sub(lambda match: render(match[0], contexts), value)


def render(value: Any, contexts: Mapping[str, Any]) -> str:
    result = evaluate(value, contexts)
    text = as_text(result.value) + ASSUMED if isinstance(result, Default) else as_text(result)
    return text if len(text) <= max(MAX_VALUE_LENGTH, len(as_text(value))) else UNKNOWN


def truth(value: Any) -> bool | None:
    return None if _is_unknown(value) else value not in (None, False, "")


def _is_unknown(value: Any) -> bool:
    return isinstance(value, str) and UNKNOWN in value


@functools.lru_cache(maxsize=2048)
def _parse(text: str) -> ast.expr:
    def respell(token: re.Match[str]) -> str:
        if token[1] is not None:
            return repr(token[1].replace("''", "'"))
        if token[2]:
            return f"[{token[3]!r}]"
        return _SPELLINGS.get(token[0].lower(), token[0].lower() if token[3] else " ")

    try:
        return ast.parse(_TOKEN.sub(respell, text).strip(), mode="eval").body
    except (SyntaxError, ValueError, MemoryError):
        return ast.Constant(UNKNOWN)


class _Expression:
    def __init__(self, contexts: Mapping[str, Any]) -> None:
        self.contexts = contexts
        self.used_default = False

    def value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return self.contexts.get(name, UNKNOWN)
            case ast.Subscript(owner, key):
                return self._item(self.value(owner), self.value(key))
            case ast.UnaryOp(ast.Invert(), operand):
                result = truth(self.value(operand))
                return UNKNOWN if result is None else not result
            case ast.BoolOp(ast.Or(), [ast.BoolOp(ast.And(), conditions), other]):  # `condition && a || b`
                values = [self.value(each) for each in conditions]
                first, second = _combine(ast.And(), values), self.value(other)
                if first == UNKNOWN:
                    return either([as_text(values[-1])], [as_text(second)])[0] or UNKNOWN
                return _combine(ast.Or(), [first, second])
            case ast.BoolOp(sign, operands):
                return _combine(sign, [self.value(operand) for operand in operands])
            case ast.Compare(left, [ast.Eq() | ast.NotEq() as comparison], [right]):
                is_equal = equal(self.value(left), self.value(right))
                return UNKNOWN if is_equal is None else is_equal == isinstance(comparison, ast.Eq)
            case ast.Call(ast.Name(name), arguments):
                return _call(name, [self.value(argument) for argument in arguments])
        return UNKNOWN

    def _item(self, owner: Any, key: Any) -> Any:
        if _is_unknown(owner) or _is_unknown(key):
            return UNKNOWN
        found = None
        if isinstance(owner, dict):
            alike = (value for name, value in owner.items() if str(name).lower() == str(key).lower())
            found = next(alike, owner.get(UNKNOWN))
        elif isinstance(owner, list) and key in range(len(owner)):
            found = owner[int(key)]
        if isinstance(found, Default) or (isinstance(found, str) and ASSUMED in found):
            self.used_default = True
            return found.value if isinstance(found, Default) else plain(found)
        return found


def _combine(sign: ast.boolop, values: list[Any]) -> Any:
    deciding = [value for value in values if truth(value) is not isinstance(sign, ast.And)]
    if isinstance(sign, ast.And) and False in map(truth, values) and _is_unknown(deciding[0]):
        return False
    return deciding[0] if deciding else values[-1]


def equal(left: Any, right: Any) -> bool | None:
    if UNKNOWN in as_text(left) + as_text(right):
        return None
    if isinstance(left, str) and isinstance(right, str):
        return left.lower() == right.lower()
    try:  # values of different types are compared as numbers
        return float(left or 0) == float(right or 0)
    except (TypeError, ValueError, OverflowError):
        return False


def _call(name: str, arguments: list[Any]) -> Any:
    texts = [as_text(argument) for argument in arguments]
    match name, arguments:
        case "fromjson", [_]:
            try:
                return json.loads(texts[0])
            except ValueError:
                return UNKNOWN
        case "tojson", [value] if "\\u0000" not in (text := json.dumps(value, default=str)):
            return text
        case "format", [_, *_]:
            values = {f"{{{index}}}": text for index, text in enumerate(texts[1:])} | {"{{": "{", "}}": "}"}
            return re.sub(r"\{\{|\}\}|\{\d+\}", lambda match: values.get(match[0], UNKNOWN), texts[0])
        case "join", [list(values), *_]:
            return [*texts, ","][1].join(as_text(value) for value in values)
        case "contains", [list(values), value]:
            results = {equal(each, value) for each in values}
            return UNKNOWN if None in results else True in results
        case "contains" | "startswith" | "endswith", [_, _] if UNKNOWN not in "".join(texts):
            whole, part = texts[0].lower(), texts[1].lower()
            return part in whole if name == "contains" else getattr(whole, name)(part)
    # What runs only after a failure selects nothing.
    return {"always": True, "success": True, "failure": False}.get(name, UNKNOWN)
