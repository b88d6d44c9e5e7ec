"""Reading the tables of a taxonomy file, and checking the types of the plain data in them."""

from __future__ import annotations

import contextlib
import enum
import os
from collections.abc import Collection, Iterator, Mapping, Set

from .._config.settings import DEFAULT_MARKER
from .._support.errors import TaxonomyError, UserError
from .._support.words import quote
from .items import as_text
from .schema import Dimension
from .selectors import find_dimension


class Draft:
    """A taxonomy while it is being validated: its tables, and what has been read from them so far."""

    def __init__(self, tables: Mapping[str, object]) -> None:
        self.tables = tables
        self.dimensions: dict[str, Dimension] = {}
        self.marker = DEFAULT_MARKER

    def entries(self, table: str) -> list[tuple[str, object]]:
        """Return the items of a table that must be a dict. An absent table is empty."""
        with entry(table):
            items = mapping(self.tables.get(table, {})).items()
            return [(string(key), value) for key, value in items]

    def members(self, table: str) -> list[object]:
        """Return the members of a table that must be a set, list or tuple. An absent table is empty."""
        with entry(table):
            return collection(self.tables.get(table, ()))

    def dimension(self, name: object) -> Dimension:
        return find_dimension(string(name), self.dimensions)


@contextlib.contextmanager
def entry(name: str, key: object = None) -> Iterator[None]:
    """Say which name and entry a complaint is about."""
    try:
        yield
    except TaxonomyError:
        raise
    except UserError as error:
        where = name
        if isinstance(key, str):
            where += f"[{quote(key)}]"
        elif key is not None:
            where += f"[{key}]"
        raise TaxonomyError(f"{where}: {error}") from None


def wrong_type(value: object, expected: str) -> UserError:
    actual = "None" if value is None else type(value).__name__
    return UserError(f"expected {expected}, not {actual}")


def string(value: object) -> str:
    if not isinstance(value, str):
        raise wrong_type(value, "a string")
    return as_text(value) or ""


def mark_name(value: object) -> str:
    name = string(value)
    if not name.isidentifier() or name.startswith("_"):
        raise UserError(f"{quote(name)} cannot be the name of a pytest mark")
    return name


def scalar(value: object) -> str:
    text = as_text(value)
    if text is None:
        raise wrong_type(value, "a string, a number or an Enum member")
    if not text.strip():
        raise UserError("a value is empty")
    return text.strip()


def paths(written: object) -> list[str]:
    """Return one path, or a collection of them."""
    return [path_text(each) for each in ([written] if isinstance(written, str | os.PathLike) else collection(written))]


def path_text(value: object) -> str:
    return string(os.fspath(value) if isinstance(value, os.PathLike) else value).strip()


def mapping(value: object) -> Mapping[object, object]:
    if not isinstance(value, Mapping):
        raise wrong_type(value, "a dict")
    return value


def collection(value: object) -> list[object]:
    """Return the members of a list, tuple or set. A set has no order of its own, so it is sorted."""
    if not isinstance(value, Collection) or isinstance(value, str | bytes | Mapping):
        raise wrong_type(value, "a set, list or tuple")
    # A dict's keys are a Set too, but ordered.
    if isinstance(value, Set) and not hasattr(value, "__reversed__"):
        return sorted(value, key=lambda member: as_text(member) or "")
    return list(value)


def strings(value: object) -> list[str]:
    """Accept one string in place of a list of them."""
    return [string(value)] if isinstance(value, str) else [string(member) for member in collection(value)]


def described_values(declared: object) -> dict[str, str] | None:
    if declared is None:
        return None
    if isinstance(declared, enum.EnumMeta):
        return dict.fromkeys(map(scalar, declared.__members__.values()), "")
    if isinstance(declared, Mapping):
        return {scalar(value): "" if text is None else string(text) for value, text in declared.items()}
    if isinstance(declared, str | bytes) or not isinstance(declared, Collection):
        raise wrong_type(declared, "a set, list, tuple, dict, Enum class or None")
    return {scalar(member): "" for member in collection(declared)}
