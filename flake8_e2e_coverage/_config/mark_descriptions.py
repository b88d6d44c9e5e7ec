"""What pytest's ``markers`` setting says of each mark."""

from __future__ import annotations

import os
import re

from .._support.paths import read_config, upward
from .pytest_settings import FILES, pytest_table

# `name: description`, or `name(arguments): description`.
_DECLARATION = re.compile(r"(?s)\s*(\w+)\s*(?:\(.*?\))?\s*(?::(.*))?")


def mark_descriptions(folder: str) -> dict[str, str]:
    """Read the nearest of pytest's files. A mark that is declared without a description has an empty one."""
    descriptions: dict[str, str] = {}
    for line in _marker_lines(folder):
        if match := _DECLARATION.fullmatch(line):
            descriptions.setdefault(match[1], " ".join((match[2] or "").split()))
    return descriptions


def _marker_lines(start: str) -> list[str]:
    for folder in upward(start):
        for name in FILES:
            path = os.path.join(folder, name)
            if not os.path.isfile(path):
                continue
            table = pytest_table(path, name, read_config(path))
            if table is None:
                continue
            markers = table.get("markers", "")
            if isinstance(markers, list):
                return list(map(str, markers))
            return str(markers).splitlines()
    return []
