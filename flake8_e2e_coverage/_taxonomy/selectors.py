"""Parsing ``dim`` and ``dim=a,b``."""

from __future__ import annotations

from collections.abc import Mapping

from .._support.errors import UserError
from .._support.words import hint, quote
from .schema import Dimension, Selector


def find_dimension(name: str, dimensions: Mapping[str, Dimension]) -> Dimension:
    if name not in dimensions:
        raise UserError(f"{quote(name)} is not a dimension; {hint(name, dimensions)}")
    return dimensions[name]


def check_value(value: str, dimension: Dimension) -> str:
    if not dimension.allows(value):
        raise UserError(f"{quote(value)} is not a value of {dimension.name}; {hint(value, dimension.values or ())}")
    return value


def parse_selector(text: str, dimensions: Mapping[str, Dimension]) -> Selector:
    name, equals, rest = (part.strip() for part in text.partition("="))
    dimension = find_dimension(name, dimensions)
    if not equals:
        return Selector(name)
    if dimension.lists(rest):  # it may hold a comma, unless it is a keyword's
        return Selector(name, (rest,))
    values = [value.strip() for value in rest.split(",")]
    if not all(values):
        raise UserError(f"{quote(text)} has an empty value; write {name} or {name}=a,b")
    return Selector(name, tuple(dict.fromkeys(check_value(value, dimension) for value in values)))
