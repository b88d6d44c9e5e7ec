"""Parsing selectors: ``dim``, ``dim=a,b`` and ``path:GLOB``, joined by ``not``, ``and``, ``or`` and parentheses.

There are no quotes, and names and values may hold any word. Where text can be read in two ways, what is declared wins.
"""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Mapping

from .._config.entries import parse_entry
from .._support.errors import UserError
from .._support.paths import is_glob
from .._support.typos import hint
from .._support.words import listing, quote
from .formulas import Formula, PathTerm, Term, parse_formula
from .schema import Dimension

_PATH_PREFIX = "path:"
_POSSIBLE_END_OF_TERM = re.compile(r"\s(?:and|or)(?![^\s()])|\)|\Z")


def find_dimension(name: str, dimensions: Mapping[str, Dimension]) -> Dimension:
    if name not in dimensions:
        raise UserError(f"{quote(name)} is not a dimension; {hint(name, dimensions)}")
    return dimensions[name]


def check_value(value: str, dimension: Dimension) -> str:
    if not dimension.allows(value):
        raise UserError(f"{quote(value)} is not a value of {dimension.name}; {hint(value, dimension.values or ())}")
    return value


def parse_selector(text: str, dimensions: Mapping[str, Dimension]) -> Formula:
    if _is_declared(text, dimensions):
        return _term(text, dimensions)
    try:
        return parse_formula(text, lambda rest: _read_term(rest, dimensions))
    except UserError:
        # An open dimension's value may be anything, as in "note=black and white".
        dimension = dimensions.get(text.partition("=")[0].strip())
        if text.count("=") == 1 and dimension and dimension.is_open:
            return _term(text, dimensions)
        raise


def _read_term(text: str, dimensions: Mapping[str, Dimension]) -> tuple[Formula, str]:
    ends = [match.start() for match in _POSSIBLE_END_OF_TERM.finditer(text)]
    for end in reversed(ends):
        if _is_declared(text[:end], dimensions):
            return _term(text[:end], dimensions), text[end:]
    balanced = (end for end in ends if text.count("(", 0, end) == text.count(")", 0, end))
    end = next(balanced, ends[0])
    if text.startswith(_PATH_PREFIX):
        return PathTerm(parse_entry(text[len(_PATH_PREFIX) : end])), text[end:]
    return _term(text[:end], dimensions), text[end:]


def _is_declared(text: str, dimensions: Mapping[str, Dimension]) -> bool:
    """Tell whether text is one term, made only of what the taxonomy lists."""
    name, equals, rest = (part.strip() for part in text.partition("="))
    if name not in dimensions:
        return False
    lists = dimensions[name].lists
    return not equals or lists(rest) or all(lists(value.strip()) for value in rest.split(","))


def _term(text: str, dimensions: Mapping[str, Dimension]) -> Term:
    name, equals, rest = (part.strip() for part in text.partition("="))
    dimension = find_dimension(name, dimensions)
    if not equals:
        return Term(name)
    if dimension.lists(rest):  # it may hold a comma, unless it is a keyword's
        return Term(name, (rest,))
    values = [value.strip() for value in rest.split(",")]
    if not all(values):
        raise UserError(f"{quote(text)} has an empty value; write {name} or {name}=a,b")
    listed = tuple(dict.fromkeys(each for value in values for each in _values_meant(value, dimension)))
    return Term(name, listed, "" if listed == tuple(dict.fromkeys(values)) else rest)


def _values_meant(text: str, dimension: Dimension) -> list[str]:
    """The values of a dimension that selects, such as ``job``, can be named by a glob."""
    if not dimension.source.selects or dimension.lists(text) or not is_glob(text):
        return [check_value(text, dimension)]
    if matches := [value for value in dimension.values or () if fnmatch.fnmatchcase(value, text)]:
        return matches
    raise UserError(f"{quote(text)} matches no job; there are {listing(dimension.values or ()) or 'none'}")
