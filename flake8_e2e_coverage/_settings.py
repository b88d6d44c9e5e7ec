"""The settings, read in one way for flake8, the command and pytest."""

from __future__ import annotations

import fnmatch
import os
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ._config import ini_section, toml_table
from ._errors import UserError
from ._files import read_config, shown, upward
from ._words import hint, quote

PREFIX = "e2e-coverage"
DEFAULT_MARKER = "e2e_coverage"
UNCONFIGURED = f"no taxonomy is configured; add '{PREFIX}-taxonomy = your.taxonomy.module' under [flake8] in setup.cfg"
FLAKE8_FILES = ("setup.cfg", "tox.ini", ".flake8")

# The key in pyproject.toml, its placeholder and its help. flake8's key and flag add the prefix.
OPTIONS = (
    ("taxonomy", "WHERE", "the taxonomy: a dotted path, module:attribute, a .py file or an entry point's name"),
    ("require", "PATHS", "comma-separated folders, files or globs in which every test must be classified"),
)


class Settings(NamedTuple):
    taxonomy: str | None
    require: tuple[str, ...]
    # The folder of the configuration that names the taxonomy.
    folder: str
    # The whole [flake8] section, with dashes in its keys, and the file that holds it.
    flake8: Mapping[str, str]
    flake8_file: str


def load_settings(
    taxonomy: str | None = None, require: str | None = None, *, start: str | None = None, isolated: bool = False
) -> Settings:
    """Combine flags with ``[flake8]`` and pyproject.toml, each searched upward from the start."""
    start = start or os.getcwd()
    folders = [] if isolated else list(upward(start, stop_at_git=False))
    ini_file, section = _flake8_section(folders)
    toml_file, table = _pyproject_table(folders)
    in_ini = section.get(f"{PREFIX}-taxonomy")
    named_in = ini_file if in_ini else toml_file or ini_file
    paths = next((v for v in (require, section.get(f"{PREFIX}-require"), table.get("require")) if v is not None), "")
    return Settings(
        taxonomy=_unquote(uncomment(taxonomy or in_ini or str(table.get("taxonomy", "")))) or None,
        require=split_paths(paths) if isinstance(paths, str) else tuple(map(_slashed, paths)),
        folder=os.path.dirname(named_in) or start,
        flake8=section,
        flake8_file=ini_file,
    )


def split_paths(text: str) -> tuple[str, ...]:
    parts = (_unquote(part) for part in re.split(r"[,\n]", uncomment(text)))
    return tuple(_slashed(part) for part in parts if part)


def is_required(path: str, require: Sequence[str]) -> bool:
    """Tell whether a path, spelt from the project root, lies in a ``require`` entry."""
    return any(_matches(path, entry) or any(_matches(path, part) for part in entry.split()) for entry in require)


def _matches(path: str, entry: str) -> bool:
    if path == entry or path.startswith(entry + "/"):
        return True
    parts = [part for part in entry.split("/") if part not in ("", ".")]
    # As in flake8, a glob without a slash applies at any depth.
    anywhere = "/" not in entry and any(char in entry for char in "*?[")
    return _starts_with(path.split("/"), ["**", *parts] if anywhere else parts)


def _starts_with(path: list[str], glob: list[str]) -> bool:
    if not glob:
        return True
    if glob[0] == "**":
        return any(_starts_with(path[skip:], glob[1:]) for skip in range(len(path)))
    return bool(path) and fnmatch.fnmatchcase(path[0], glob[0]) and _starts_with(path[1:], glob[1:])


def uncomment(text: str) -> str:
    return re.sub(r"(?m)(^|\s)[#;].*", "", text)


def _unquote(text: str) -> str:
    return text.strip().strip("\"'").strip()


def _slashed(path: str) -> str:
    return path.strip().replace("\\", "/")


def _flake8_section(folders: Sequence[str]) -> tuple[str, Mapping[str, str]]:
    for path in (os.path.join(folder, name) for folder in folders for name in FLAKE8_FILES):
        text = read_config(path)
        section = ini_section(path, text, "flake8")
        if section is not None or "[flake8:local-plugins]" in text:
            section = {key.replace("_", "-"): value for key, value in (section or {}).items()}
            for key in section:
                if key.startswith(PREFIX):
                    _check_key(key, [f"{PREFIX}-{name}" for name, _, _ in OPTIONS], f"{shown(path)}: [flake8]")
            return path, section
    return "", {}


def _pyproject_table(folders: Sequence[str]) -> tuple[str, Mapping[str, str | list[str]]]:
    for path in (os.path.join(folder, "pyproject.toml") for folder in folders):
        table = toml_table(path, read_config(path), "tool", PREFIX)
        if table is None:
            continue
        where = f"{shown(path)}: [tool.{PREFIX}]"
        for key, value in table.items():
            _check_key(key, [name for name, _, _ in OPTIONS], where)
            strings = value if key == "require" and isinstance(value, list) else [value]
            if not all(isinstance(string, str) for string in strings):
                raise UserError(f"{where} {key} must be {'a list of strings' if key == 'require' else 'a string'}")
        return path, table
    return "", {}


def _check_key(key: str, known: Sequence[str], where: str) -> None:
    if key not in known:
        raise UserError(f"{where} has no setting {quote(key)}; {hint(key, known)}")
