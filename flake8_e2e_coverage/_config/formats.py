"""Parsing INI and TOML files. Results are kept by content, so an edit always shows."""

from __future__ import annotations

import configparser
import functools
import sys
from collections.abc import Mapping
from typing import Any

from .._support.errors import UserError
from .._support.paths import display_path


@functools.lru_cache(maxsize=32)
def ini_section(path: str, text: str, name: str) -> Mapping[str, str] | None:
    if f"[{name}]" not in text:
        return None
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read_string(text, display_path(path))
    except configparser.Error as error:
        raise UserError(f"cannot read {display_path(path)}: {' '.join(str(error).split())}") from None
    return dict(parser[name]) if name in parser else None


@functools.lru_cache(maxsize=32)
def toml_table(path: str, text: str, *keys: str) -> Mapping[str, Any] | None:
    if keys[-1] not in text:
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
