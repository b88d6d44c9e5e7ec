"""Values that are written inside a text, such as JSON in a string or a data file, and the line on which each stands."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Callable, Iterator

from ..._infer.containers import template_of
from ..._infer.values import Const, Either, Entry, Map, Origin, Seq, Unknown, Value, children
from ..._model.declarations import UNKNOWN


def as_value(text: str, origin: Origin, *whole: Const | Unknown) -> Const | Unknown:
    """``whole`` is the string that the text is cut from."""
    return Unknown(origin, text=text, made_of=whole) if UNKNOWN in text else Const(origin, text, whole)


def from_json(string: Const | Unknown) -> Value:
    """A template may leave values open, inside quotes or not. Failing that, its keys may have any value."""
    text, origin = template_of(string), string.origin
    for attempt in text, re.sub(rf"(?<=[:,[ ]){UNKNOWN}(?=\s*[,}}\]])", f'"{UNKNOWN}"', text):
        try:
            return from_data(json.loads(attempt, strict=False), origin, string)
        except (ValueError, RecursionError):
            continue
    keys = re.findall(r"""["']([\w-]+)["']\s*:""", text)
    return Map(origin, {key: Entry(Const(origin, key, (string,)), Unknown(origin)) for key in keys})


def from_data(data: object, origin: Origin, *whole: Const | Unknown) -> Value:
    """Turn what a JSON, YAML or TOML reader gives into a value. A string from YAML knows its lines."""
    if line := getattr(data, "line", None):
        origin = at_line(origin, line, getattr(data, "last_line", line))
    if isinstance(data, dict):
        keys = [Const(from_data(key, origin).origin, key, whole) for key in data]
        return Map(origin, {key.value: Entry(key, from_data(data[key.value], key.origin, *whole)) for key in keys})
    if isinstance(data, list):
        return Seq(origin, "list", tuple(from_data(item, origin, *whole) for item in data))
    return as_value(str(data), origin) if isinstance(data, str) else Const(origin, data)


def at_line(origin: Origin, line: int, last_line: int = 0) -> Origin:
    return Origin(origin.source, ast.Constant(None, lineno=line, col_offset=0, end_lineno=max(line, last_line)))


def place_of(string: Value, is_in: Callable[[str], bool]) -> Origin:
    """Return where something in a string is written: in the part that brought it, and there on its own line."""
    while parts := [each for each in getattr(string, "made_of", ()) if is_in(template_of(each))]:
        string = parts[-1]  # of two flags of one name, the last counts
    source, node = origin = string.origin
    first, last = getattr(node, "lineno", 1), getattr(node, "end_lineno", None) or 1
    for number in range(first, min(last, len(source.lines)) + 1) if last > first else ():
        line = source.lines[number - 1]
        if is_in(line) and not line.lstrip().startswith("#"):
            return at_line(origin, number)
    return origin


def strings_given(result: Unknown) -> list[str]:
    """Return the strings among the arguments and the receiver of the call that gives a value."""
    receiver = result.callee.parts if isinstance(result.callee, Unknown) else ()
    return [text for part in (*result.parts, *receiver) for text in strings_in(part)]


def strings_in(value: Value) -> Iterator[str]:
    """Yield a string, or those in a list. A dict's entries are settings, which are followed as such."""
    if isinstance(value, Seq | Either):
        for inner in children(value):
            yield from strings_in(inner)
    elif (text := template_of(value)) != UNKNOWN:
        yield text
