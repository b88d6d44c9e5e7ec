"""The expressions of pytest's ``-m`` and ``-k``."""

from __future__ import annotations

import keyword
import re
from typing import NamedTuple

from .._model.declarations import UNKNOWN, Mark
from .._support.errors import UserError
from .._support.words import quote
from .._taxonomy.formulas import Compound, Facts, Formula, all_of, all_true, any_true, parse_formula

_NAME = re.compile(r"[\w:+\-.\[\]\\/]+")
_OPENING = re.compile(r"\s*\(")
_ARGUMENT = re.compile(r"""\s*(\w+)\s*=\s*("[^"\\]*"|'[^'\\]*'|-?\d+|True|False|None)\s*([,)])""")
_CONSTANTS = {"True": True, "False": False, "None": None}


class MarkTerm(NamedTuple):
    """``gpu`` or ``gpu(count=2)``, in a ``pytest -m`` expression."""

    name: str
    arguments: tuple[tuple[str, object], ...] = ()

    def truth(self, facts: Facts) -> bool | None:
        return any_true([self._fits(mark) for mark in facts.marks if mark.name in (self.name, "")])

    def _fits(self, mark: Mark) -> bool | None:
        if not mark.certain:
            return None
        truths = [
            None if keyword in mark.unreadable_arguments else (keyword, value) in mark.compared_arguments
            for keyword, value in self.arguments
        ]
        return all_true(truths)


class KeywordTerm(NamedTuple):
    """``decode``, in a ``pytest -k`` expression. It is in lower case."""

    text: str

    def truth(self, facts: Facts) -> bool | None:
        marks = [mark for mark in facts.marks if not mark.name or self.text in mark.name.lower()]
        # A decorator that only acts like a mark has a dotted name, and pytest does not see it.
        marks = [mark for mark in marks if "." not in mark.name]
        if any(self.text in name for name in facts.names) or any(mark.certain for mark in marks):
            return True
        return None if marks or any(UNKNOWN in name for name in facts.names) else False


class Unreadable(NamedTuple):
    """An expression that cannot be read, and so may say anything."""

    def truth(self, facts: Facts) -> None:
        return None


def needed_keywords(formula: Formula) -> list[str]:
    """Return texts of which a test must have at least one to satisfy ``-k``, or none if there is no such list."""
    if isinstance(formula, KeywordTerm):
        return [formula.text]
    if not isinstance(formula, Compound) or formula.operator == "not":
        return []
    needs = [needed_keywords(operand) for operand in formula.operands]
    if formula.operator == "and":
        return next(filter(None, needs), [])
    return [text for texts in needs for text in texts] if all(needs) else []


def parse_mark_expression(text: str) -> Formula:
    """Parse what ``pytest -m`` takes. pytest's own parser is private, and a lint machine need not have pytest."""
    # To pytest, -m "" is no filter.
    return parse_formula(text, _read_mark) if text.strip() else all_of([])


def parse_keyword_expression(text: str) -> Formula:
    """Parse what ``pytest -k`` takes."""
    return parse_formula(text, _read_keyword) if text.strip() else all_of([])


def _read_keyword(text: str) -> tuple[Formula, str]:
    name = _NAME.match(text)
    if name is None:
        raise UserError(f"expected a name at {quote(text.split()[0])}")
    return KeywordTerm(name[0].lower()), text[name.end() :]


def _read_mark(text: str) -> tuple[Formula, str]:
    name = _NAME.match(text)
    if name is None:
        raise UserError(f"expected the name of a mark at {quote(text.split()[0])}")
    opening = _OPENING.match(text, name.end())
    if opening is None:
        return MarkTerm(name[0]), text[name.end() :]
    arguments = []
    position = opening.end()
    while match := _ARGUMENT.match(text, position):
        key, value, punctuation = match.groups()
        if not key.isidentifier() or keyword.iskeyword(key):
            break
        arguments.append((key, _literal(value)))
        position = match.end()
        if punctuation == ")":
            return MarkTerm(name[0], tuple(arguments)), text[position:]
    advice = "pytest takes keywords whose values are strings, whole numbers, True, False or None"
    raise UserError(f"cannot read the arguments of {name[0]} at {quote(text[position:])}; {advice}")


def _literal(text: str) -> object:
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    return text[1:-1] if text.startswith(("'", '"')) else int(text)
