"""pixi: the tasks of pixi.toml or pyproject.toml."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..._model.declarations import UNKNOWN
from ..places import join
from .calls import (
    File,
    TaskCall,
    TaskLine,
    as_list,
    as_table,
    deeper,
    for_command,
    has_option,
    option_value,
    split_options,
    strings_of,
    unknown_like,
    without_separator,
)

_WITH_VALUES = "-e --environment -m --manifest-path --color --auth-file -s --spec -w --with -c --channel"
_MANIFESTS = ("pixi.toml", "pyproject.toml")
# The tables for a platform that hold on Linux, the one that wins first.
_PLATFORMS = ("linux-64", "linux", "unix")


def lines(call: TaskCall) -> Iterator[TaskLine]:
    if not call.words or call.words[0] not in ("run", "r", "exec"):
        return
    options, words = split_options(call.words[1:], _WITH_VALUES)
    if not (words := without_separator(words)) or has_option(options, "-n --dry-run"):
        return
    named = option_value(options, "-m", "--manifest-path")
    names = [named, *(f"{named}/{each}" for each in _MANIFESTS)] if named else _MANIFESTS
    manifest = _Manifest(call, call.nearest(names, lambda file: file.table("tool", "pixi")))
    environment = option_value(options, "-e", "--environment") or call.variable("PIXI_ENVIRONMENT_NAME") or ""
    tasks = [name for table in manifest.tables_of(UNKNOWN) for name in table.get("tasks", ())]
    yield from for_command(words, tasks, lambda name, arguments: manifest.run(name, arguments, environment, 0))


class _Manifest:
    def __init__(self, call: TaskCall, file: File) -> None:
        self._call, self._file = call, file
        self._table = file.table("tool", "pixi")

    def tables_of(self, environment: str) -> list[Any]:
        """Return the features of an environment, the one that wins first. An unknown one may have any."""
        features = self._table.get("feature", {})
        listed = as_table(self._table.get("environments", {}).get(environment, []), "features").get("features", ())
        chosen = [features.get(name, {}) for name in (features if UNKNOWN in environment else listed)]
        tables = []
        for table in *chosen, self._table:
            tables += [*(table.get("target", {}).get(name, {}) for name in _PLATFORMS), table]
        return tables

    def run(self, name: str, arguments: Sequence[str], environment: str, depth: int) -> Iterator[TaskLine]:
        def having(tables: Sequence[Any]) -> list[Any]:
            return [table for table in tables if name in table.get("tasks", ())]

        tables = self.tables_of(environment or "default")
        if not environment and not having(tables):  # pixi takes an environment that has the task
            tables = having(self.tables_of(UNKNOWN)) + tables
        env = {"PIXI_PROJECT_ROOT": self._file.folder}
        for table in reversed(tables):
            env |= strings_of(table.get("activation", {}).get("env"))
        start = TaskLine("", "", 0, self._call.folder, env)
        tasks = [table["tasks"][name] for table in having(tables)]
        if not tasks:  # a single word is shell text
            yield start._replace(text=shlex.join([name, *arguments]) if arguments else name)
        elif UNKNOWN in environment and len(tasks) > 1:
            start = start._replace(depends_on="pixi's environment")
        for task in tasks if start.depends_on else tasks[:1]:
            is_alias = isinstance(task, list) and any(isinstance(each, dict) for each in task)
            settings = as_table(task, "depends-on" if is_alias else "cmd")
            declared = [as_table(each, "arg") for each in settings.get("args", ())]
            values = {each["arg"]: each.get("default", UNKNOWN) for each in declared}
            values |= zip(values, arguments, strict=False)
            for written in as_list(settings.get("depends-on", settings.get("depends_on"))):
                needed = as_table(written, "task")
                given = [_filled(word, values) if isinstance(word, str) else UNKNOWN for word in needed.get("args", ())]
                yield from self.run(needed["task"], given, needed.get("environment", environment), deeper(depth))
            if command := as_list(settings.get("cmd")):
                more = [word for word in arguments[len(values) :] if word != "--"]
                own = env | strings_of(settings.get("env"))
                yield start._replace(
                    text=f"{_filled(' '.join(command), values)} {shlex.join(more)}",
                    # Whether pixi's own shell goes on to the next line after a failure depends on its version.
                    options=["-e"] if "\n" in command[0].strip() else [],
                    path=self._file.path,
                    line=self._file.line_of("tasks", name, command[0]),
                    folder=join(self._file.folder, settings.get("cwd", ".")),
                    env={key: UNKNOWN if "$" in value else value for key, value in own.items()},
                )


def _filled(text: str, values: Mapping[str, str]) -> str:
    if "{%" in text:
        return unknown_like(text)
    return re.sub(r"\{\{ *(.*?) *\}\}", lambda match: values.get(match[1], UNKNOWN), text)
