"""Parsing what ``pytest -m`` takes. pytest's own parser is private, and a lint machine need not have pytest."""

from __future__ import annotations

import keyword
import re

from ..._support.errors import UserError
from ..._support.words import quote
from ..formulas import Formula, MarkTerm, all_of
from ..grammar import parse_formula

_NAME = re.compile(r"[\w:+\-.\[\]\\/]+")
_OPENING = re.compile(r"\s*\(")
_ARGUMENT = re.compile(r"""\s*(\w+)\s*=\s*("[^"\\]*"|'[^'\\]*'|-?\d+|True|False|None)\s*([,)])""")
_CONSTANTS = {"True": True, "False": False, "None": None}


def parse_mark_expression(text: str) -> Formula:
    if not text.strip():  # to pytest, -m "" is no filter
        return all_of([])
    return parse_formula(text, _read_mark)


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
    if text.startswith(("'", '"')):
        return text[1:-1]
    return int(text)
