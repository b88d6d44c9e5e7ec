"""Parsing INI and TOML files. The cache is keyed by the text, so an edited file is parsed again."""

from __future__ import annotations

import configparser
import functools
import sys
from collections.abc import Mapping
from typing import Any

from .._support.errors import UserError
from .._support.paths import display_path

# More than the configuration files of a project, and a bound on what an editor's long-lived process keeps.
_CACHE_SIZE = 32


@functools.lru_cache(maxsize=_CACHE_SIZE)
def ini_section(path: str, text: str, name: str) -> Mapping[str, str] | None:
    if f"[{name}]" not in text:
        return None
    return ini_sections(path, text).get(name)


def ini_sections(path: str, text: str, *, keep_case: bool = False) -> dict[str, dict[str, str]]:
    parser = configparser.RawConfigParser(strict=False)
    if keep_case:
        parser.optionxform = str  # type: ignore[assignment, method-assign]
    try:
        parser.read_string(text, display_path(path))
    except configparser.Error as error:
        raise UserError(f"cannot read {display_path(path)}: {' '.join(str(error).split())}") from None
    return {title: dict(parser[title]) for title in parser.sections()}


def ini_switch(word: str) -> bool | None:
    """Read true or false as flake8 does. Return None if the word is neither."""
    return configparser.RawConfigParser.BOOLEAN_STATES.get(word.lower())


@functools.lru_cache(maxsize=_CACHE_SIZE)
def toml_table(path: str, text: str, *keys: str) -> Mapping[str, Any] | None:
    """Return the table that the keys lead to, or with no keys the whole file."""
    if keys and keys[-1] not in text:
        return None
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    try:
        table = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UserError(f"cannot read {display_path(path)}: {error}") from None
    for key in keys:
        if key not in table:
            return None
        table = table[key]
        if not isinstance(table, dict):
            raise UserError(f"{display_path(path)}: {'.'.join(keys)} must be a table")
    return table
