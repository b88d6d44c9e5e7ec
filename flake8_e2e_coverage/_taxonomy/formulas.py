"""What selectors and pytest's ``-m`` and ``-k`` are made of, and the parser of their ``not``, ``and`` and ``or``.

A formula is true of a test, false of it, or ``None`` where that cannot be known.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Container, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, Protocol

from .._config.entries import takes_in
from .._model.declarations import Mark
from .._support.errors import UserError
from .._support.words import quote

# Formulas are walked by recursion, and nobody writes one this deep.
_MAX_DEPTH = 50
_OPERATOR = r"{}(?![^\s()])"
_NO_TERM = re.compile(r"\Z|\)|" + _OPERATOR.format("(and|or)"))


class Facts(NamedTuple):
    """What is known of one claim of a test."""

    values: Mapping[str, Collection[str]]
    # From the project root. None for a test that is not written yet.
    file: str | None = None
    # The dimensions in which it may have more values.
    uncertain_dimensions: Container[str] = ()
    # Those in doubt too. One without a name may be any.
    marks: Sequence[Mark] = ()
    # The other names that -k looks in, in lower case.
    names: Sequence[str] = ()


class Formula(Protocol):
    def truth(self, facts: Facts) -> bool | None: ...


class Term(NamedTuple):
    """``dim``, or ``dim=a,b``."""

    dimension: str
    values: tuple[str, ...] = ()
    # What follows the `=`, if it has globs that stand for the values.
    globs: str = ""

    def __str__(self) -> str:
        return f"{self.dimension}={self.globs or ','.join(self.values)}" if self.values else self.dimension

    def matches(self, claim: Mapping[str, Collection[str]]) -> bool:
        claimed = claim.get(self.dimension, ())
        return any(value in self.values for value in claimed) if self.values else bool(claimed)

    def truth(self, facts: Facts) -> bool | None:
        if self.matches(facts.values):
            return True
        return None if self.dimension in facts.uncertain_dimensions else False


class PathTerm(NamedTuple):
    """``path:tests/e2e``."""

    glob: str

    def __str__(self) -> str:
        return f"path:{self.glob}"

    def truth(self, facts: Facts) -> bool | None:
        return None if facts.file is None else takes_in(self.glob, facts.file)


class Compound(NamedTuple):
    """``a and b``, ``a or b`` or ``not a``."""

    operator: Literal["and", "or", "not"]
    operands: tuple[Formula, ...]

    def __str__(self) -> str:
        texts = [
            f"({operand})" if isinstance(operand, Compound) and operand.operator != "not" else str(operand)
            for operand in self.operands
        ]
        return f"not {texts[0]}" if self.operator == "not" else f" {self.operator} ".join(texts)

    def truth(self, facts: Facts) -> bool | None:
        truths = [operand.truth(facts) for operand in self.operands]
        if self.operator == "and":
            return all_true(truths)
        if self.operator == "or":
            return any_true(truths)
        return None if truths[0] is None else not truths[0]


def all_of(formulas: Sequence[Formula]) -> Formula:
    """Join formulas by ``and``. With none, the result is true of every test."""
    return formulas[0] if len(formulas) == 1 else Compound("and", tuple(formulas))


def parts_of(formula: Formula) -> Iterator[Formula]:
    """Yield a formula and all that are inside it."""
    yield formula
    if isinstance(formula, Compound):
        for operand in formula.operands:
            yield from parts_of(operand)


def dimensions_of(formula: Formula) -> list[str]:
    return list(dict.fromkeys(part.dimension for part in parts_of(formula) if isinstance(part, Term)))


def terms_toward(truth: bool, formula: Formula) -> Iterator[Term]:
    """Yield the terms that a test could match in order to make the formula true, or to make it false."""
    if isinstance(formula, Term) and truth:
        yield formula
    elif isinstance(formula, Compound):
        if formula.operator == "not":
            truth = not truth
        for operand in formula.operands:
            yield from terms_toward(truth, operand)


def all_true(truths: Collection[bool | None]) -> bool | None:
    if False in truths:
        return False
    return None if None in truths else True


def any_true(truths: Collection[bool | None]) -> bool | None:
    if True in truths:
        return True
    return None if None in truths else False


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
        return operands[0] if len(operands) == 1 else Compound("or", tuple(operands))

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
        place = f"{quote(self._rest.split()[0])} in" if self._rest else "the end of"
        return UserError(f"expected {what} at {place} {quote(self._text)}")
