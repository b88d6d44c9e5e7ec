"""The project's own pytest settings."""

from __future__ import annotations

import fnmatch
import os
import re
import shlex
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from .._support.errors import UserError
from .._support.paths import display_path, read_config
from .formats import ini_section, toml_table

# In the order in which pytest tries them in each folder.
FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")


class PytestConfig(NamedTuple):
    python_files: tuple[str, ...] = ("test_*.py", "*_test.py")
    python_classes: tuple[str, ...] = ("Test",)
    python_functions: tuple[str, ...] = ("test",)
    pythonpath: tuple[str, ...] = ()
    markers: frozenset[str] = frozenset()
    collect_imported_tests: bool = True

    def is_test_file(self, path: str) -> bool:
        name = os.path.basename(path)
        return name.endswith(".py") and any(
            fnmatch.fnmatch(path, os.path.join("*", glob)) if "/" in glob else fnmatch.fnmatch(name, glob)
            for glob in self.python_files
        )

    def names_class(self, name: str) -> bool:
        return _fits(name, self.python_classes)

    def names_function(self, name: str) -> bool:
        return _fits(name, self.python_functions)


def _fits(name: str, options: tuple[str, ...]) -> bool:
    return name.startswith(options) or any(
        fnmatch.fnmatch(name, option) for option in options if "*" in option or "?" in option or "[" in option
    )


def mark_names(lines: Iterable[str]) -> frozenset[str]:
    return frozenset(re.split(r"[:(]", line)[0].strip() for line in lines)


def config_in(folder: str) -> PytestConfig | None:
    for name in FILES:
        # This runs for every folder of every file that flake8 checks, and `access` raises nothing for a miss.
        path = f"{folder.rstrip(os.sep)}{os.sep}{name}"
        if os.access(path, os.F_OK) and (table := _table(path, name, read_config(path))) is not None:
            return _config(path, table)
    return None


def _table(path: str, name: str, text: str) -> Mapping[str, Any] | None:
    if name.endswith("pytest.toml"):
        return toml_table(path, text, "pytest") or {}
    if name.endswith("pytest.ini"):
        return ini_section(path, text, "pytest") or {}
    if name == "pyproject.toml":
        table = toml_table(path, text, "tool", "pytest")
        return toml_table(path, text, "tool", "pytest", "ini_options") if table and "ini_options" in table else table
    return ini_section(path, text, "pytest" if name == "tox.ini" else "tool:pytest")


def _config(path: str, table: Mapping[str, Any]) -> PytestConfig:
    def words(key: str, default: tuple[str, ...] = (), *, lines: bool = False) -> tuple[str, ...]:
        value = table.get(key, default)
        try:
            if isinstance(value, str):
                return tuple(value.splitlines() if lines else shlex.split(value))
            return tuple(map(str, value))
        except (TypeError, ValueError) as error:
            raise UserError(f"{display_path(path)}: cannot read pytest's {key}: {error}") from None

    defaults = PytestConfig()
    folder = os.path.dirname(path)
    imported = str(table.get("collect_imported_tests", True)).lower()
    return PytestConfig(
        python_files=words("python_files", defaults.python_files),
        python_classes=words("python_classes", defaults.python_classes),
        python_functions=words("python_functions", defaults.python_functions),
        pythonpath=tuple(os.path.normpath(os.path.join(folder, entry)) for entry in words("pythonpath")),
        markers=mark_names(words("markers", lines=True)),
        collect_imported_tests=imported not in ("false", "f", "no", "n", "off", "0"),
    )
