"""The settings, read in one way for flake8, the command and pytest."""

from __future__ import annotations

import fnmatch
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from .._support.errors import UserError
from .._support.paths import display_path, is_inside, read_bytes, read_config, relative, upward
from .._support.words import hint, quote
from .formats import ini_section, toml_table

PREFIX = "e2e-coverage"
DEFAULT_MARKER = "e2e_coverage"
UNCONFIGURED = f"no taxonomy is configured; add '{PREFIX}-taxonomy = your.taxonomy.module' under [flake8] in setup.cfg"
FLAKE8_FILES = ("setup.cfg", "tox.ini", ".flake8")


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
    """Combine flags with ``[flake8]`` and pyproject.toml, each searched upward from the start.

    flake8 passes what it read of ``[flake8]`` as flags. It does not tell whether ``--config`` or ``--isolated`` took it
    elsewhere, so under it the section's own values are left alone.
    """
    start = start or os.getcwd()
    folders = list(upward(start, stop_at_git=False))
    toml_file, table = _pyproject_table(folders)
    ini_file, section = _flake8_section(folders, in_use=bool(taxonomy or table))
    folder = os.path.dirname(ini_file if section.get(f"{PREFIX}-taxonomy") else toml_file or ini_file) or start
    # flake8 drops, without a word, a file that starts with a byte order mark.
    if under_flake8 and ini_file and not read_bytes(ini_file).startswith((b"\xef", b"\xfe", b"\xff")):
        section = {}
    in_ini = section.get(f"{PREFIX}-taxonomy")
    paths = next((v for v in (require, section.get(f"{PREFIX}-require"), table.get("require")) if v is not None), "")
    entries = _split_paths(paths, folder) if isinstance(paths, str) else map(_slashed, paths)
    return Settings(
        taxonomy=_unquote(uncomment(taxonomy or in_ini or str(table.get("taxonomy", "")))) or None,
        require=tuple(relative(entry, folder) if is_inside(entry, folder) else entry for entry in entries if entry),
        folder=folder,
        flake8=section,
        flake8_file=ini_file,
    )


def _split_paths(text: str, folder: str) -> Iterator[str]:
    """Split at commas and line ends. Spaces separate too, as in flake8's lists, unless they are part of a path."""
    text = uncomment(text).strip()
    if re.fullmatch(r"""(?s)\[\s*["'].*\]""", text):  # pasted from TOML
        text = text[1:-1]
    for quoted, bare in re.findall(r"""("[^"\n]*"|'[^'\n]*')|([^,\s][^,\n]*)""", text):
        entry = _slashed(_unquote(quoted or bare))
        whole = quoted or len(entry.split()) < 2 or _exists(entry, folder)
        yield from [entry] if whole else entry.split()


def _exists(pattern: str, folder: str) -> bool:
    import glob

    return any(glob.iglob(pattern, root_dir=folder, recursive=True))


def is_required(path: str, require: Sequence[str]) -> bool:
    """Tell whether a path, spelt from the project root, lies in a ``require`` entry."""
    return any(_matches(path, entry) for entry in require)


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


def _flake8_section(folders: Sequence[str], *, in_use: bool) -> tuple[str, Mapping[str, str]]:
    # flake8 does not climb into the home folder, so from there up a file counts only if it is meant for this plugin.
    home = os.path.expanduser("~")
    for folder in folders:
        for path in (os.path.join(folder, name) for name in FLAKE8_FILES):
            text = read_config(path)
            ours = PREFIX in text.replace("_", "-")
            if not ours and home in folders[1:] and is_inside(home, folder):
                continue
            try:
                section = ini_section(path, text, "flake8")
            except UserError:
                if ours or in_use:
                    raise
                continue  # as flake8 does; a project that only has the plugin installed must not hear from it
            if section is not None or "[flake8:local-plugins]" in text:
                return path, _checked({key.replace("_", "-"): value for key, value in (section or {}).items()}, path)
    return "", {}


def _checked(section: Mapping[str, str], path: str) -> Mapping[str, str]:
    for key in section:
        if key.startswith(PREFIX):
            _check_key(key, [f"{PREFIX}-{option.name}" for option in OPTIONS], f"{display_path(path)}: [flake8]")
    return section


def _pyproject_table(folders: Sequence[str]) -> tuple[str, Mapping[str, str | list[str]]]:
    for path in (os.path.join(folder, "pyproject.toml") for folder in folders):
        text = read_config(path)
        for name in "e2e_coverage", "flake8-e2e-coverage", "flake8_e2e_coverage":
            if f"\n[tool.{name}]" in "\n" + text:
                raise UserError(f"{display_path(path)}: [tool.{name}] is not read; write [tool.{PREFIX}]")
        table = toml_table(path, text, "tool", PREFIX)
        if table is None:
            continue
        where = f"{display_path(path)}: [tool.{PREFIX}]"
        for key, value in table.items():
            _check_key(key, [option.name for option in OPTIONS], where)
            strings = value if key == "require" and isinstance(value, list) else [value]
            if not all(isinstance(string, str) for string in strings):
                raise UserError(f"{where} {key} must be {'a list of strings' if key == 'require' else 'a string'}")
        return path, table
    return "", {}


def _check_key(key: str, known: Sequence[str], where: str) -> None:
    if key not in known:
        raise UserError(f"{where} has no setting {quote(key)}; {hint(key, known)}")
