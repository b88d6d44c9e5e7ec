"""Poe the Poet: the tasks of pyproject.toml or poe_tasks.toml."""

from __future__ import annotations

import functools
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from ..._model.declarations import UNKNOWN
from ..._support.errors import UserError
from ..places import join
from .calls import (
    File,
    TaskCall,
    TaskLine,
    Unfollowed,
    as_list,
    as_table,
    deeper,
    for_name,
    has_option,
    option_value,
    python_script,
    split_options,
    strings_of,
)

_WITH_VALUES = "-C --directory --root -e --executor -X --executor-opt"


def lines(call: TaskCall) -> Iterator[TaskLine]:
    options, words = split_options(call.words, _WITH_VALUES)
    if not words or has_option(options, "-d --dry-run -h --help"):
        return
    start = call.at(option_value(options, "-C", "--directory", "--root"))
    file = start.nearest(["pyproject.toml", "poe_tasks.toml"], lambda file: file.table("tool", "poe"))
    project = _PoeProject(call, file)
    first = TaskLine("", file.path, 1, file.folder, {"POE_ROOT": file.folder, "POE_PWD": call.folder})
    first = project.with_settings(first, project.settings)
    yield from for_name(words[0], project.tasks, lambda name: project.refer([name, *words[1:]], first, 0))


def _settings_in(file: File) -> Any:
    table = file.table("tool", "poe")
    return table.get("tool", {}).get("poe", table)


class _PoeProject:
    def __init__(self, call: TaskCall, file: File) -> None:
        self._call, self._file = call, file
        self.settings = _settings_in(file)
        # Each task, with the file that it is written in and the tables whose settings it starts from.
        self.tasks: dict[str, tuple[File, Sequence[Any], Any]] = {}
        # Whether it has more tasks, from what is not followed.
        self._is_open = False
        self._add_tasks(file, [], 0)

    def _add_tasks(self, file: File, outer: Sequence[Any], depth: int) -> None:
        settings = _settings_in(file)
        for group in settings, *settings.get("groups", {}).values():
            self.tasks = {name: (file, outer, task) for name, task in group.get("tasks", {}).items()} | self.tasks
        for written in as_list(settings.get("include")):
            include = as_table(written, "path")
            path = re.sub(r"^\$\{?POE_(ROOT|GIT_DIR|GIT_ROOT)\}?", self._file.folder, include["path"])
            inner = self._call.file(join(file.folder, path))
            if inner and inner.path.endswith(".toml"):
                self._add_tasks(inner, [*outer, include, _settings_in(inner)], deeper(depth))
            elif inner or "$" in path:
                self._is_open = True
        self._is_open |= "include_script" in settings

    def with_settings(self, line: TaskLine, table: Any) -> TaskLine:
        env = dict(line.env)
        for path in as_list(table.get("envfile")):
            env |= self._call.dotenv(join(self._file.folder, str(path)))
        for name, value in table.get("env", {}).items():
            if isinstance(value, dict):
                value = env.get(name) or self._call.variable(name) or value.get("default")
            env[name] = UNKNOWN if "$" in str(value) else str(value)
        line = line._replace(env=env | dict.fromkeys(strings_of(table.get("uses")), UNKNOWN))
        if "cwd" in table:
            line = line._replace(folder=join(self._file.folder, re.sub(r"\$.*", UNKNOWN, table["cwd"])))
        return line._replace(muted_by="ignore_fail") if table.get("ignore_fail") is True else line

    def refer(self, words: Sequence[str], caller: TaskLine, depth: int) -> Iterator[TaskLine]:
        name, *arguments = words
        if name not in self.tasks:
            raise UserError("a file or a script that it includes is not followed") if self._is_open else Unfollowed
        file, outer, task = self.tasks[name]
        placed = caller._replace(path=file.path, line=file.line_of("tasks", name))
        return self._run(name, task, arguments, functools.reduce(self.with_settings, outer, placed), deeper(depth))

    def _run(self, name: str, task: Any, arguments: Sequence[str], caller: TaskLine, depth: int) -> Iterator[TaskLine]:
        task = as_table(task, "sequence" if isinstance(task, list) else self.settings.get("default_task_type", "cmd"))
        line = self.with_settings(caller, task)
        if "args" in task:
            line, arguments = _with_named(line, task["args"], arguments)
        line = line._replace(env={**line.env, "POE_EXTRA_ARGS": " ".join(arguments)})
        for dependency in task.get("deps", ()):
            yield from self.refer(shlex.split(dependency), caller, depth)
        if "ref" in task:
            yield from self.refer([*shlex.split(task["ref"]), *arguments], line, depth)
        if "switch" in task:
            line = line._replace(depends_on="a switch of poe's")
        for item in as_list(task.get("sequence") or task.get("parallel") or task.get("switch")):
            inner = {task.get("default_item_type", "ref"): item} if isinstance(item, str) else item
            yield from self._run(name, inner, [], line, deeper(depth))
        if text := task.get("cmd") or task.get("shell"):
            line = line._replace(line=self.tasks[name][0].line_of("tasks", name, text))
        if "cmd" in task:  # its lines are one command
            command = " ".join(re.sub(r"(?m)(^|\s)#.*|\\$", "", text).split("\n"))
            yield line._replace(text=command if "POE_EXTRA_ARGS" in command else f"{command} {shlex.join(arguments)}")
        elif "shell" in task:
            yield line._replace(text=python_script(text) if task.get("interpreter") == "python" else text)
        elif "script" in task:
            yield line._replace(text=f"python -m {task['script'].partition(':')[0]} {UNKNOWN}")


def _with_named(line: TaskLine, declared: Any, arguments: Sequence[str]) -> tuple[TaskLine, Sequence[str]]:
    """A task's named arguments become variables. They have their defaults, unless any argument is given."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    listed = [{"name": name, **each} for name, each in declared.items()] if isinstance(declared, dict) else declared
    env = dict(line.env)
    for each in (as_table(each, "name") for each in listed):
        env[each["name"].replace("-", "_")] = UNKNOWN if end else str(each.get("default") or "")
    return line._replace(env=env), arguments[end + 1 :]
