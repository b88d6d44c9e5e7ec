"""tox's settings, from an INI or a TOML file. The value of a setting is as it is written, before any substitution."""

from __future__ import annotations

import contextlib
import functools
import itertools
import re
from collections.abc import Mapping
from typing import Any

from ..._config.formats import ini_sections
from ..._model.declarations import UNKNOWN
from ..._support.errors import UserError
from .calls import File, TaskCall, Unfollowed, as_list

_FILES = ("tox.ini", "setup.cfg", "pyproject.toml", "tox.toml")
_CONDITION = re.compile(r"([\w.!{}, -]+?) *:(?:\s+|$)(.*)")
# The newest and the oldest Python that a range such as `py3{10-}` takes in.
_OPEN_RANGE = 10, 15
_MAX_NAMES = 10_000


def read_config(call: TaskCall, given: str) -> Config:
    if file := call.file(given):
        return _config_in(file) or _IniConfig(file, file.text)
    start = call.at(given)
    try:
        config = _config_in(start.nearest(_FILES, _config_in))
    except Unfollowed:
        raise UserError("no file with its settings is found") from None
    assert config
    return config


@functools.lru_cache(maxsize=16)
def _config_in(file: File) -> Config | None:
    if not file.path.endswith(".toml"):
        is_for_tox = not file.path.endswith("setup.cfg") or "[tox:tox]" in file.text
        return _IniConfig(file, file.text) if is_for_tox else None
    table = file.table("tool", "tox")
    if "legacy_tox_ini" in table:
        return _IniConfig(file, table["legacy_tox_ini"])
    return _TomlConfig(file, table) if table else None


def expand_names(text: str) -> list[str]:
    """Turn ``py3{11-12}-{a,b}, lint`` into five names."""

    def spell_range(match: re.Match[str]) -> str:
        first, last = int(match[1] or _OPEN_RANGE[0]), int(match[2] or _OPEN_RANGE[1])
        return ",".join(map(str, range(min(first, last), max(first, last) + 1)))

    text = re.sub(r"(?<=[{,]) *(\d{1,3})?-(\d{1,3})? *(?=[,}])", spell_range, text)
    names: list[str] = []
    for name in re.findall(r"(?:\{[^{}]*\}|[^{},\s])+", text):
        choices = [[each.strip() for each in part.split(",")] for part in re.split("[{}]", name)]
        names += map("".join, itertools.islice(itertools.product(*choices), _MAX_NAMES))
    return list(dict.fromkeys(names))


def _either_spelling(table: Mapping[str, Any], key: str) -> Any:
    """Most settings have an older name without the underscore, such as ``setenv``."""
    return table.get(key, table.get(key.replace("_", "")))


class Config:
    file: File
    env_list: list[str]
    # The names of all environments.
    names: list[str]

    def setting(self, name: str, key: str) -> Any:
        """Return a setting of an environment, or None."""
        raise NotImplementedError

    def referred(self, name: str, reference: Any) -> Any:
        """Return what ``{[section]key}``, or a ``ref`` table, stands for in an environment."""
        raise NotImplementedError

    def plugin_table(self, section: str, key: str) -> dict[str, list[str]]:
        raise NotImplementedError

    def keys_of(self, section: str) -> list[str]:
        return []

    def line_of(self, name: str, key: str, command: str) -> int:
        raise NotImplementedError

    def labelled(self, label: str) -> list[str]:
        own = [name for name in self.names if label in re.findall(r"[\w.-]+", str(self.setting(name, "labels")))]
        return [*self.plugin_table("tox", "labels").get(label, ()), *own]


class _IniConfig(Config):
    def __init__(self, file: File, text: str) -> None:
        self.file = file
        sections = ini_sections(file.path, text, keep_case=True)
        self._sections = {title.removeprefix("tox:"): section for title, section in sections.items()}
        titles = [title for title in self._sections if title.startswith("testenv:")]
        self._titles = {name: title for title in reversed(titles) for name in expand_names(title[8:])}
        self._titles |= {title[8:]: title for title in titles if title[8:] in self._titles}
        listed = self._value("tox", "env_list", "") or ""
        self.env_list = [UNKNOWN] if re.search(r"\{(env:|\[)", listed) else expand_names(listed)
        self.names = [each for each in dict.fromkeys([*self.env_list, *self._titles]) if each[0] not in f".{UNKNOWN}"]

    def _value(self, title: str, key: str, name: str) -> str | None:
        """Return the lines of a setting that hold for an environment. If none does, its base has a say."""
        written = _either_spelling(self._sections.get(title, {}), key)
        if written is None:
            return None
        factors = {*name.split("-"), "linux"}
        kept: list[str] = []
        is_dropped = False
        for line in filter(None, re.sub(r"(?m)\s*(?<!\\)#.*", "", written).replace("\\#", "#").split("\n")):
            if name and (condition := _CONDITION.fullmatch(line)) and not re.search(r"\w +\w", condition[1]):
                groups = [group.split("-") for group in expand_names(condition[1])]
                holds = any(all((each.lstrip("!") in factors) != ("!" in each) for each in one) for one in groups)
                is_dropped, line = not holds, condition[2]
            is_open = bool(kept) and kept[-1].endswith("\\")
            kept += [] if is_dropped else [line]
            is_dropped = is_dropped and line.endswith("\\") and not is_open
        return "\n".join(kept).replace("\\\n", "").removesuffix("\\") if kept or not written.strip() else None

    def _titles_for(self, name: str) -> list[str]:
        own = self._titles.get(name, "")
        return [own, *expand_names(self._sections.get(own, {}).get("base", "testenv"))]

    def setting(self, name: str, key: str) -> str | None:
        values = (self._value(title, key, name) for title in self._titles_for(name))
        return next((value for value in values if value is not None), None)

    def referred(self, name: str, reference: str) -> str:
        title, _, key = reference[1:].partition("]")
        if title.startswith("testenv:"):
            return self.setting(title[8:], key) or ""
        return self._value(title, key, name) or ("" if title in self._sections else UNKNOWN)

    def plugin_table(self, section: str, key: str) -> dict[str, list[str]]:
        rows = re.findall(r"(?m)^([^:=\n]+?) *[:=](.*)", self._value(section, key, "") or "")
        return {first: expand_names(names) for first, names in rows}

    def keys_of(self, section: str) -> list[str]:
        return list(self._sections.get(section, ()))

    def line_of(self, name: str, key: str, command: str) -> int:
        title = next(each for each in self._titles_for(name) if self._value(each, key, name) is not None)
        return self.file.line_of(f"[{title}]", key, command.split("  ")[0][:30].rpartition(" ")[0] or command)


class _TomlConfig(Config):
    def __init__(self, file: File, table: Mapping[str, Any]) -> None:
        self.file = file
        self._table = table
        listed = as_list(_either_spelling(table, "env_list"))
        self.env_list = [name if isinstance(name, str) else UNKNOWN for name in listed]
        self.names = [name for name in dict.fromkeys([*self.env_list, *table.get("env", ())]) if name != UNKNOWN]

    def setting(self, name: str, key: str) -> Any:
        environments = self._table.get("env", {})
        own = environments.get(name, {})
        if any(name.startswith(template) for template in self._table.get("env_base", ())):
            raise UserError("its env_base is not followed")
        bases = [environments.get(each, self._table.get(each, {})) for each in as_list(own.get("base", "env_run_base"))]
        values = (_either_spelling(table, key) for table in (own, *bases))
        return next((value for value in values if value is not None), None)

    def referred(self, name: str, reference: Any) -> Any:
        if isinstance(reference, str):
            reference = {"of": re.split(r"[.\]]", reference[1:])}
        if "env" in reference:
            return self.setting(reference["env"], reference.get("key", ""))
        value: Any = self._table
        with contextlib.suppress(KeyError, TypeError):
            for key in itertools.dropwhile(("tool", "tox").__contains__, reference["of"]):
                value = value[key]
            return value
        return UNKNOWN

    def plugin_table(self, section: str, key: str) -> dict[str, list[str]]:
        table = self._table if section == "tox" else self._table.get(section, {})
        return {first: as_list(names) for first, names in table.get(key, {}).items()}

    def line_of(self, name: str, key: str, command: str) -> int:
        is_own = key in self._table.get("env", {}).get(name, ())
        return self.file.line_of(f"env.{name}" if is_own else "env_run_base", key, command)
