"""Reading our settings from flake8's configuration and from pyproject.toml."""

from __future__ import annotations

import fnmatch
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from .._support.errors import UserError
from .._support.paths import display_path, is_glob, is_inside, read_bytes, read_config, relative, upward
from .._support.words import hint, quote
from .formats import ini_section, toml_table

PREFIX = "e2e-coverage"
DEFAULT_MARKER = "e2e_coverage"
UNCONFIGURED = f"no taxonomy is configured; add '{PREFIX}-taxonomy = your.taxonomy.module' under [flake8] in setup.cfg"
FLAKE8_FILES = ("setup.cfg", "tox.ini", ".flake8")
# Tables in pyproject.toml that users write by mistake for [tool.e2e-coverage].
_MISNAMED_TABLES = ("e2e_coverage", "flake8-e2e-coverage", "flake8_e2e_coverage")


class Option(NamedTuple):
    # The key in pyproject.toml, and the command's flag. flake8's key and flag add the prefix.
    name: str
    metavar: str
    help: str
    is_list: bool = False


OPTIONS = (
    Option("taxonomy", "WHERE", "the taxonomy: a dotted path, module:attribute, a .py file or an entry point's name"),
    Option(
        "require",
        "PATHS",
        "comma-separated folders, files or globs in which every test must be classified",
        is_list=True,
    ),
)


class Settings(NamedTuple):
    taxonomy: str | None
    require: tuple[str, ...]
    # The folder of the configuration that names the taxonomy.
    folder: str
    # The whole [flake8] section, with dashes in its keys, and the file that holds it.
    flake8: Mapping[str, str]
    flake8_file: str
    # The codes given to `check --select` and `--ignore`.
    select: Sequence[str] = ()
    ignore: Sequence[str] | None = None


def load_settings(
    taxonomy: str | None = None, require: str | None = None, *, start: str | None = None, under_flake8: bool = False
) -> Settings:
    """Combine flags, ``[flake8]`` and pyproject.toml, in that order of precedence. Search upward for the files.

    flake8 passes the values that it read from ``[flake8]`` as flags, and does not say whether ``--config`` or
    ``--isolated`` made it read another file. So under flake8, the values that we find in that section are not used.
    """
    start = start or os.getcwd()
    folders = list(upward(start, stop_at_git=False))
    toml_file, table = _pyproject_table(folders)
    ini_file, section = _flake8_section(folders, plugin_in_use=bool(taxonomy or table))
    if section.get(f"{PREFIX}-taxonomy"):
        folder = os.path.dirname(ini_file)
    else:
        folder = os.path.dirname(toml_file or ini_file) or start
    if under_flake8 and ini_file and not _has_byte_order_mark(ini_file):
        section = {}
    taxonomy = taxonomy or section.get(f"{PREFIX}-taxonomy") or str(table.get("taxonomy", ""))
    required_paths: str | list[str] | None = require
    if required_paths is None:
        required_paths = section.get(f"{PREFIX}-require", table.get("require", ""))
    return Settings(
        taxonomy=_unquote(strip_comments(taxonomy)) or None,
        require=_require_entries(required_paths, folder),
        folder=folder,
        flake8=section,
        flake8_file=ini_file,
    )


def is_required(path: str, require: Sequence[str]) -> bool:
    """Tell whether a path, relative to the project root, lies in a ``require`` entry."""
    return any(_entry_matches(path, entry) for entry in require)


def strip_comments(text: str) -> str:
    return re.sub(r"(?m)(^|\s)[#;].*", "", text)


def _has_byte_order_mark(path: str) -> bool:
    """flake8 silently ignores such a file, so it has passed none of its values."""
    return read_bytes(path).startswith((b"\xef", b"\xfe", b"\xff"))


def _require_entries(value: str | list[str], folder: str) -> tuple[str, ...]:
    """Return the paths and globs of the setting. Absolute ones inside the folder become relative to it."""
    if isinstance(value, str):
        value = list(_split_paths(value, folder))
    entries = []
    for entry in map(_with_forward_slashes, value):
        if is_inside(entry, folder):
            entries.append(relative(entry, folder))
        elif entry:
            entries.append(entry)
    return tuple(entries)


def _split_paths(text: str, folder: str) -> Iterator[str]:
    """Split at commas and line ends. Spaces separate too, as in flake8's lists, unless they are part of a path."""
    text = strip_comments(text).strip()
    if re.fullmatch(r"""(?s)\[\s*["'].*\]""", text):  # a list pasted from TOML
        text = text[1:-1]
    for quoted, bare in re.findall(r"""("[^"\n]*"|'[^'\n]*')|([^,\s][^,\n]*)""", text):
        entry = _with_forward_slashes(_unquote(quoted or bare))
        if quoted or len(entry.split()) < 2 or _matches_a_file(entry, folder):
            yield entry
        else:
            yield from entry.split()


def _matches_a_file(pattern: str, folder: str) -> bool:
    import glob

    return any(glob.iglob(pattern, root_dir=folder, recursive=True))


def _entry_matches(path: str, entry: str) -> bool:
    if path == entry or path.startswith(entry + "/"):
        return True
    parts = [part for part in entry.split("/") if part not in ("", ".")]
    # As in flake8, a glob without a slash applies at any depth.
    if "/" not in entry and is_glob(entry):
        parts.insert(0, "**")
    return _starts_with_glob(path.split("/"), parts)


def _starts_with_glob(path: list[str], glob: list[str]) -> bool:
    if not glob:
        return True
    if glob[0] == "**":
        return any(_starts_with_glob(path[skipped:], glob[1:]) for skipped in range(len(path)))
    return bool(path) and fnmatch.fnmatchcase(path[0], glob[0]) and _starts_with_glob(path[1:], glob[1:])


def _unquote(text: str) -> str:
    return text.strip().strip("\"'").strip()


def _with_forward_slashes(path: str) -> str:
    return path.strip().replace("\\", "/")


def _flake8_section(folders: Sequence[str], *, plugin_in_use: bool) -> tuple[str, Mapping[str, str]]:
    """Return the nearest file that configures flake8, and its ``[flake8]`` section."""
    home = os.path.expanduser("~")
    for folder in folders:
        # flake8 does not search upward into the home folder. From there up, only a file that names this plugin counts.
        flake8_looks_here = home not in folders[1:] or not is_inside(home, folder)
        for name in FLAKE8_FILES:
            path = os.path.join(folder, name)
            text = read_config(path)
            names_plugin = PREFIX in text.replace("_", "-")
            if not names_plugin and not flake8_looks_here:
                continue
            try:
                section = ini_section(path, text, "flake8")
            except UserError:
                if names_plugin or plugin_in_use:
                    raise
                continue  # flake8 skips it too, and a project that does not use the plugin must get no error from it
            if section is not None or "[flake8:local-plugins]" in text:
                return path, _validated_section(section or {}, path)
    return "", {}


def _validated_section(section: Mapping[str, str], path: str) -> Mapping[str, str]:
    section = {key.replace("_", "-"): value for key, value in section.items()}
    for key in section:
        if key.startswith(PREFIX):
            _validate_key(key, [f"{PREFIX}-{option.name}" for option in OPTIONS], f"{display_path(path)}: [flake8]")
    return section


def _pyproject_table(folders: Sequence[str]) -> tuple[str, Mapping[str, str | list[str]]]:
    """Return the nearest pyproject.toml that has our table, and that table."""
    for folder in folders:
        path = os.path.join(folder, "pyproject.toml")
        text = read_config(path)
        for name in _MISNAMED_TABLES:
            if f"\n[tool.{name}]" in "\n" + text:
                raise UserError(f"{display_path(path)}: [tool.{name}] is not read; write [tool.{PREFIX}]")
        table = toml_table(path, text, "tool", PREFIX)
        if table is not None:
            _validate_table(table, f"{display_path(path)}: [tool.{PREFIX}]")
            return path, table
    return "", {}


def _validate_table(table: Mapping[str, object], where: str) -> None:
    options = {option.name: option for option in OPTIONS}
    for key, value in table.items():
        _validate_key(key, list(options), where)
        if isinstance(value, str):
            continue
        if not options[key].is_list:
            raise UserError(f"{where} {key} must be a string")
        if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            raise UserError(f"{where} {key} must be a list of strings")


def _validate_key(key: str, known: Sequence[str], where: str) -> None:
    if key not in known:
        raise UserError(f"{where} has no setting {quote(key)}; {hint(key, known)}")
