"""Parsing ``not``, ``and``, ``or`` and parentheses, which bind as they do in Python."""

from __future__ import annotations

import re
from collections.abc import Callable

from .._support.errors import UserError
from .._support.words import quote
from .formulas import Compound, Formula, all_of

# Formulas are walked by recursion, and nobody writes one this deep.
_MAX_DEPTH = 50
_OPERATOR = r"{}(?![^\s()])"
_NO_TERM = re.compile(r"\Z|\)|" + _OPERATOR.format("(and|or)"))

# Given a text that starts with a term, it returns the term and the rest of the text.
TermReader = Callable[[str], tuple[Formula, str]]


def parse_formula(text: str, read_term: TermReader) -> Formula:
    return _Parser(text, read_term).whole()


class _Parser:
    def __init__(self, text: str, read_term: TermReader) -> None:
        self._text = text
        self._rest = text.strip()
        self._read_term = read_term

    def whole(self) -> Formula:
        formula = self._alternatives(depth=0)
        if self._rest:
            raise self._expected("'and' or 'or'")
        return formula

    def _alternatives(self, depth: int) -> Formula:
        operands = [self._conjunction(depth)]
        while self._take(_OPERATOR.format("or")):
            operands.append(self._conjunction(depth))
        if len(operands) == 1:
            return operands[0]
        return Compound("or", tuple(operands))

    def _conjunction(self, depth: int) -> Formula:
        operands = [self._operand(depth)]
        while self._take(_OPERATOR.format("and")):
            operands.append(self._operand(depth))
        return all_of(operands)

    def _operand(self, depth: int) -> Formula:
        if depth > _MAX_DEPTH:
            raise UserError(f"{quote(self._text)} is nested more than {_MAX_DEPTH} deep")
        if self._take(_OPERATOR.format("not")):
            return Compound("not", (self._operand(depth + 1),))
        if self._take(r"\("):
            inner = self._alternatives(depth + 1)
            if not self._take(r"\)"):
                raise self._expected("')'")
            return inner
        if _NO_TERM.match(self._rest):
            raise self._expected("a name")
        term, rest = self._read_term(self._rest)
        self._rest = rest.lstrip()
        return term

    def _take(self, pattern: str) -> bool:
        match = re.match(pattern, self._rest)
        if match:
            self._rest = self._rest[match.end() :].lstrip()
        return bool(match)

    def _expected(self, what: str) -> UserError:
        if self._rest:
            return UserError(f"expected {what} at {quote(self._rest.split()[0])} in {quote(self._text)}")
        return UserError(f"expected {what} at the end of {quote(self._text)}")
