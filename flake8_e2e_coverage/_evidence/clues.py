"""Clues: what in a test's code shows a value, as in ``"tensor_parallel_size > 1"``."""

from __future__ import annotations

import ast
import functools
import operator
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .._model.declarations import UNKNOWN
from .._support.errors import UserError
from .._support.words import quote, shorten

Name = tuple[str, ...]

_NAME = r"[\w-]+(?:\.[\w-]+)*"
_CLUE = re.compile(rf"\s*(?P<name>{_NAME})?\s*(?:(?P<operator>~|[=!<>]=|[<>])\s*(?P<operand>.*?))?\s*", re.DOTALL)
_NUMBER = re.compile(r"-?\d{1,100}(\.\d+)?")
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
# A sound pattern takes microseconds. One that backtracks could take years.
MAX_SECONDS_FOR_PATTERN = 0.2
_WORD_LENGTH = 40
_FORMS = "write NAME, NAME > 1 (or == != < <= >=), NAME ~ PATTERN or ~ PATTERN"


class Clue(NamedTuple):
    text: str
    # Empty for a clue about any string.
    name: Name
    comparison: str = ""
    literal: object = None
    pattern: re.Pattern[str] | None = None

    def holds_for(self, value: object) -> bool | None:
        """Return None if its pattern takes too long to tell."""
        if self.pattern:
            word = self.word_in(value)
            return None if word is None else bool(word)
        if not self.comparison:
            return value not in (False, None, "0", "") and not (isinstance(value, str) and value.lower() == "false")
        if isinstance(value, str) and isinstance(self.literal, bool):
            value = {"true": True, "false": False}.get(value.lower(), value)
        left, right = _as_number(value), _as_number(self.literal)
        if isinstance(left, bool) and not isinstance(right, bool):  # a bare `--flag` is no number
            return self.comparison == "!="
        try:
            return _COMPARISONS[self.comparison](left, right)
        except TypeError:  # None > 1
            return False

    def word_in(self, value: object) -> str | None:
        """Return the word of a value in which its pattern is found, if any. None means that it takes too long."""
        return (
            _search(self.pattern.pattern, str(value)) if self.pattern and isinstance(value, str | int | float) else ""
        )


@functools.lru_cache(maxsize=16384)
def _search(pattern: str, text: str) -> str | None:
    import regex  # unlike `re`, it can be given a time limit

    try:
        match = regex.search(pattern, text, timeout=MAX_SECONDS_FOR_PATTERN)
    except (TimeoutError, regex.error):
        return None
    if match is None:
        return ""
    before, after = re.split(r"\s", text[: match.start()])[-1], re.split(r"\s", text[match.end() :])[0]
    return shorten(before[-_WORD_LENGTH:] + match[0] + after, 2 * _WORD_LENGTH).replace(UNKNOWN, "...") or '""'


def _as_number(value: object) -> object:
    if isinstance(value, str) and _NUMBER.fullmatch(value):
        return float(value)
    return value


def name_from(text: str) -> Name:
    return tuple(text.lstrip("-").replace("-", "_").split("."))


def ends_with(path: Sequence[str], name: Name) -> bool:
    return tuple(path[-len(name) :]) == name


def parse_name(text: str) -> Name:
    if not re.fullmatch(_NAME, text.strip()):
        raise UserError(f"{quote(text)} is not the name of a setting, such as speculative_config.method")
    return name_from(text.strip())


def parse_clue(text: str) -> Clue:
    match = _CLUE.fullmatch(text)
    if match is None or not (match["name"] or match["operator"] == "~"):
        raise UserError(f"{quote(text)} is not a clue; {_FORMS}")
    name: Name = ()
    if match["name"]:
        name = name_from(match["name"])
    if not match["operator"]:
        return Clue(text, name)
    if not match["operand"]:
        raise UserError(f"{quote(text)} has nothing after {match['operator']}; {_FORMS}")
    if match["operator"] == "~":
        return Clue(text, name, pattern=_pattern(match["operand"], text))
    return Clue(text, name, match["operator"], _literal(match["operand"], text))


def _pattern(operand: str, clue: str) -> re.Pattern[str]:
    try:
        return re.compile(operand)
    except (re.error, OverflowError, RecursionError) as error:
        raise UserError(f"{quote(clue)} has no regular expression after ~: {error}") from None


def _literal(operand: str, clue: str) -> object:
    problem = UserError(f"{quote(clue)} must compare with a number, a string in quotes, True, False or None")
    try:
        value = ast.literal_eval(operand)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        raise problem from None
    if not isinstance(value, str | int | float | None):
        raise problem
    return value
