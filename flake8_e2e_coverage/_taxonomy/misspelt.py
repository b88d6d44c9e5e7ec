"""A table under a misspelt name, such as ``REQUIRED_DIM``, which would turn its check off with nothing said."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterable
from types import ModuleType

from .._support.errors import TaxonomyError
from .._support.typos import within_one_slip
from .._support.words import normalize


def refuse_misspelt_tables(holder: object, absent_tables: Iterable[str], sources: Collection[bytes]) -> None:
    """``holder`` is the module or object that has the tables, and ``sources`` the code that ran to make it."""
    # A name of one word is too near to ordinary ones: MARKERS is no slip for MARKER.
    tables = [table for table in absent_tables if "_" in table]
    for name in dir(holder):
        for table in tables:
            if _misspells(name, table) and _is_data(getattr(holder, name)) and not _is_read(name, sources):
                advice = f"if you mean {table}, rename it; if it is your own, start it with an underscore"
                raise TaxonomyError(f"nothing reads {name}; {advice}")


def _misspells(name: str, table: str) -> bool:
    if name.startswith("_"):
        return False
    name = name.upper().replace("DIMENSION", "DIM")
    if within_one_slip(normalize(name), normalize(table)):
        return True
    # Each word may have a slip of its own, as in DIMS_LABEL.
    words, table_words = name.split("_"), table.split("_")
    return len(words) == len(table_words) and all(map(within_one_slip, words, table_words))


def _is_data(value: object) -> bool:
    return not callable(value) and not isinstance(value, ModuleType)


def _is_read(name: str, sources: Iterable[bytes]) -> bool:
    for source in sources:
        for node in ast.walk(ast.parse(source)):
            match node:
                case ast.Name(id=used, ctx=ast.Load()) | ast.Attribute(attr=used, ctx=ast.Load()) if used == name:
                    return True
    return False
