"""Poe the Poet: the tasks of pyproject.toml or poe_tasks.toml."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from ..._model.declarations import UNKNOWN
from ..places import join
from .calls import TaskCall, TaskLine, Unfollowed, as_list, deeper, for_name, split_options, strings_of, values_of


def lines(call: TaskCall) -> Iterator[TaskLine]:
    options, words = split_options(call.words, "-C --directory --root -e --executor -X --executor-opt")
    if not words or {"-d", "--dry-run", "-h", "--help"} & {name for name, _ in options}:
        return
    start = call._replace(folder=join(call.folder, [*values_of(options, "-C", "--directory", "--root"), "."][0]))
    file = start.nearest(["pyproject.toml", "poe_tasks.toml"], lambda file: file.table("tool", "poe"))
    settings = file.table("tool", "poe")
    settings = settings.get("tool", {}).get("poe", settings)
    groups = [settings, *settings.get("groups", {}).values()]
    tasks = {name: task for group in groups for name, task in group.get("tasks", {}).items()}

    def with_settings(line: TaskLine, table: Any) -> TaskLine:
        env = dict(line.env)
        for path in as_list(table.get("envfile")):
            env |= call.dotenv(join(file.folder, str(path)))
        for name, value in table.get("env", {}).items():
            value = env.get(name) or call.variable(name) or value.get("default") if isinstance(value, dict) else value
            env[name] = UNKNOWN if "$" in str(value) else str(value)
        env |= dict.fromkeys(strings_of(table.get("uses")), UNKNOWN)
        folder = join(file.folder, re.sub(r"\$.*", UNKNOWN, table["cwd"])) if "cwd" in table else line.folder
        return line._replace(
            env=env, folder=folder, muted_by="ignore_fail" if table.get("ignore_fail") is True else line.muted_by
        )

    def refer(text: str, arguments: Sequence[str], caller: TaskLine, depth: int) -> Iterator[TaskLine]:
        name, *own = shlex.split(text)
        if name not in tasks:
            raise Unfollowed
        placed = caller._replace(line=file.line_of("tasks", name))
        return run(name, tasks[name], [*own, *arguments], placed, deeper(depth))

    def run(name: str, task: Any, arguments: Sequence[str], caller: TaskLine, depth: int) -> Iterator[TaskLine]:
        if not isinstance(task, dict):
            task = {"sequence" if isinstance(task, list) else settings.get("default_task_type", "cmd"): task}
        line = with_settings(caller, task)
        if "args" in task:
            line, arguments = _with_named(line, task["args"], arguments)
        line = line._replace(env={**line.env, "POE_EXTRA_ARGS": " ".join(arguments)})
        for dependency in task.get("deps", ()):
            yield from refer(dependency, [], caller, depth)
        if "ref" in task:
            yield from refer(task["ref"], arguments, line, depth)
        for item in as_list(task.get("sequence") or task.get("parallel") or task.get("switch")):
            inner = {task.get("default_item_type", "ref"): item} if isinstance(item, str) else item
            inner_line = line._replace(depends_on="a switch of poe's") if "switch" in task else line
            yield from run(name, inner, [], inner_line, deeper(depth))
        if text := task.get("cmd") or task.get("shell"):
            line = line._replace(line=file.line_of("tasks", name, text))
        if "cmd" in task:  # its lines are one command
            command = " ".join(re.sub(r"(?m)(^|\s)#.*|\\$", "", text).split("\n"))
            yield line._replace(text=command if "POE_EXTRA_ARGS" in command else f"{command} {shlex.join(arguments)}")
        elif "shell" in task:
            yield line._replace(
                text=f"python <<'<end>'\n{text}\n<end>" if task.get("interpreter") == "python" else text
            )
        elif "script" in task:
            yield line._replace(text=f"python -m {task['script'].partition(':')[0]} {UNKNOWN}")

    first = with_settings(
        TaskLine("", file.path, 1, file.folder, {"POE_ROOT": file.folder, "POE_PWD": call.folder}), settings
    )
    yield from for_name(words[0], tasks, lambda name: refer(shlex.quote(name), words[1:], first, 0))


def _with_named(line: TaskLine, declared: Any, arguments: Sequence[str]) -> tuple[TaskLine, Sequence[str]]:
    """A task's named arguments become variables. They have their defaults, unless any argument is given."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    listed = [{"name": name, **each} for name, each in declared.items()] if isinstance(declared, dict) else declared
    env = dict(line.env)
    for each in ({"name": each} if isinstance(each, str) else each for each in listed):
        env[each["name"].replace("-", "_")] = UNKNOWN if end else str(each.get("default") or "")
    return line._replace(env=env), arguments[end + 1 :]
