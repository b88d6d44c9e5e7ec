"""The project's own pytest settings."""

from __future__ import annotations

import fnmatch
import functools
import glob
import os
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from .._support.errors import UserError
from .._support.paths import display_path, is_glob, read_config, upward
from .formats import ini_section, toml_table
from .pytest_arguments import parse_arguments

# In the order in which pytest tries them in each folder.
PYTEST_FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
_DEFAULT_NORECURSEDIRS = ("*.egg", ".*", "_darcs", "build", "CVS", "dist", "node_modules", "venv", "{arch}")
# `name: description`, or `name(arguments): description`.
_DECLARATION = re.compile(r"(?s)\s*(\w+)\s*(?:\(.*?\))?\s*(?::(.*))?")


class PytestConfig(NamedTuple):
    python_files: tuple[str, ...] = ("test_*.py", "*_test.py")
    python_classes: tuple[str, ...] = ("Test",)
    python_functions: tuple[str, ...] = ("test",)
    pythonpath: tuple[str, ...] = ()
    markers: tuple[str, ...] = ()
    collect_imported_tests: bool = True
    # Whether it refuses a mark that is not registered.
    is_strict: bool = False
    norecursedirs: tuple[str, ...] = _DEFAULT_NORECURSEDIRS
    # Absolute, with the globs expanded.
    testpaths: tuple[str, ...] = ()
    usefixtures: tuple[str, ...] = ()
    addopts: tuple[str, ...] = ()
    # From `addopts`: the modules of `-p`, and the absolute paths of `--ignore` and `--ignore-glob`.
    plugins: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    ignore_glob: tuple[str, ...] = ()
    # From `addopts` too: the start of each id that `--deselect` takes out.
    deselect: tuple[str, ...] = ()
    # pytest's rootdir.
    folder: str = ""

    def is_test_file(self, path: str) -> bool:
        return path.endswith(".py") and _matches_path(path, self.python_files)

    def skips_folder(self, path: str) -> bool:
        return _matches_path(path, self.norecursedirs)

    def ignores(self, path: str) -> bool:
        return path in self.ignore or any(fnmatch.fnmatch(path, each) for each in self.ignore_glob)

    def names_class(self, name: str) -> bool:
        return _matches_prefix_or_glob(name, self.python_classes)

    def names_function(self, name: str) -> bool:
        return _matches_prefix_or_glob(name, self.python_functions)


def _matches_path(path: str, globs: tuple[str, ...]) -> bool:
    for_name, for_path = _compiled(globs)
    path = os.path.normcase(path)
    return bool(for_name.match(os.path.basename(path)) or for_path.match(path))


@functools.lru_cache(maxsize=32)
def _compiled(globs: tuple[str, ...]) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Return one pattern for the globs that go by a name, and one for those with a slash."""

    def any_of(chosen: Iterable[str]) -> re.Pattern[str]:
        return re.compile("|".join(fnmatch.translate(os.path.normcase(each)) for each in chosen) or "(?!)")

    with_slash = [os.path.join("*", each) for each in globs if "/" in each]
    return any_of(each for each in globs if "/" not in each), any_of(with_slash)


def _matches_prefix_or_glob(name: str, patterns: tuple[str, ...]) -> bool:
    return name.startswith(patterns) or any(fnmatch.fnmatch(name, each) for each in patterns if is_glob(each))


def mark_names(lines: Iterable[str]) -> frozenset[str]:
    return frozenset(re.split(r"[:(]", line)[0].strip() for line in lines)


class SettingsFile(NamedTuple):
    path: str
    table: Mapping[str, Any]

    def config(self, overrides: Iterable[str] = ()) -> PytestConfig:
        """``overrides`` are the values of a command's ``-o``."""
        return _parse_table(self.path, self.table, overrides)


def config_in(folder: str) -> PytestConfig | None:
    found = settings_in(folder)
    return found.config() if found else None


def mark_descriptions(start: str) -> dict[str, str]:
    """Read the nearest of pytest's files. A mark that is declared without a description has an empty one."""
    _, table = next((found for folder in upward(start) if (found := settings_in(folder))), ("", {}))
    markers = table.get("markers", "")
    descriptions: dict[str, str] = {}
    for line in markers if isinstance(markers, list) else str(markers).splitlines():
        if match := _DECLARATION.fullmatch(str(line)):
            descriptions.setdefault(match[1], " ".join((match[2] or "").split()))
    return descriptions


def settings_in(folder: str) -> SettingsFile | None:
    """Return the file that pytest would choose in this folder, if there is one."""
    for name in PYTEST_FILES:
        # This runs for every folder of every file that flake8 checks, so it avoids the slower `join` and `exists`.
        path = f"{folder.rstrip(os.sep)}{os.sep}{name}"
        if os.access(path, os.F_OK) and (found := settings_file(path)):
            return found
    return None


def settings_file(path: str) -> SettingsFile | None:
    table = _pytest_table(path, os.path.basename(path), read_config(path))
    return None if table is None else SettingsFile(path, table)


def _pytest_table(path: str, name: str, text: str) -> Mapping[str, Any] | None:
    # A file that is named after pytest counts even if it is empty.
    if name.endswith("pytest.toml"):
        return toml_table(path, text, "pytest") or {}
    if name.endswith("pytest.ini"):
        return ini_section(path, text, "pytest") or {}
    if name.endswith(".ini"):
        return ini_section(path, text, "pytest")
    if name.endswith(".cfg"):
        return ini_section(path, text, "tool:pytest")
    if not name.endswith(".toml"):
        return None
    table = toml_table(path, text, "tool", "pytest")
    if table and "ini_options" in table:
        return toml_table(path, text, "tool", "pytest", "ini_options")
    return table or None  # to pytest an empty one is none


def _parse_table(path: str, table: Mapping[str, Any], overrides: Iterable[str]) -> PytestConfig:
    def strings(
        key: str, default: tuple[str, ...] = (), split: Callable[[str], list[str]] = shlex.split
    ) -> tuple[str, ...]:
        value = table.get(key, default)
        try:
            return tuple(split(value)) if isinstance(value, str) else tuple(str(item) for item in value)
        except (TypeError, ValueError) as error:
            raise UserError(f"{display_path(path)}: cannot read pytest's {key}: {error}") from None

    def absolute(entries: Iterable[str]) -> tuple[str, ...]:
        return tuple(os.path.normpath(os.path.join(folder, entry)) for entry in entries)

    given = _assignments(overrides)
    table = {**table, **given}
    added = parse_arguments(strings("addopts"))
    table = {**table, **_assignments(added.every("--override-ini")), **given}
    defaults = PytestConfig()
    folder = os.path.dirname(path)
    is_strict = "--strict-markers" in added.options or "--strict" in added.options
    return PytestConfig(
        python_files=strings("python_files", defaults.python_files),
        python_classes=strings("python_classes", defaults.python_classes),
        python_functions=strings("python_functions", defaults.python_functions),
        pythonpath=absolute(strings("pythonpath")),
        markers=tuple(sorted(mark_names(strings("markers", split=str.splitlines)))),
        collect_imported_tests=_is_true(table.get("collect_imported_tests", True)),
        is_strict=is_strict or _is_true(table.get("strict_markers", table.get("strict", False))),
        norecursedirs=strings("norecursedirs", defaults.norecursedirs),
        testpaths=tuple(_expand(strings("testpaths"), folder)),
        usefixtures=strings("usefixtures"),
        addopts=strings("addopts"),
        plugins=tuple(name for name in added.every("-p") if not name.startswith("no:")),
        ignore=absolute(added.every("--ignore")),
        ignore_glob=absolute(added.every("--ignore-glob")),
        deselect=tuple(added.every("--deselect")),
        folder=folder,
    )


def _assignments(texts: Iterable[str]) -> dict[str, str]:
    return {name: value for name, _, value in (text.partition("=") for text in texts)}


def _is_true(value: object) -> bool:
    """pytest has more words for false than configparser does."""
    return str(value).lower() not in ("false", "f", "no", "n", "off", "0")


def _expand(entries: Iterable[str], folder: str) -> Iterator[str]:
    for entry in entries:
        for match in glob.glob(entry, root_dir=folder, recursive=True) if is_glob(entry) else [entry]:
            yield os.path.normpath(os.path.join(folder, match))
