"""pixi: the tasks of pixi.toml or pyproject.toml."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..._model.declarations import UNKNOWN
from ..places import join
from .calls import TaskCall, TaskLine, as_list, deeper, for_name, split_options, strings_of, unknown_like, values_of

_WITH_VALUES = "-e --environment -m --manifest-path --color --auth-file"
# pixi has a shell of its own, so no failure is known to be lost in it.
_STRICT = ("-e", "-o", "pipefail")


def lines(call: TaskCall) -> Iterator[TaskLine]:
    if [*call.words[:1]] not in (["run"], ["r"], ["exec"]):
        return
    options, words = split_options(call.words[1:], f"{_WITH_VALUES} -s --spec -w --with -c --channel")
    words = words[words[:1] == ["--"] :]
    if not words or {"-n", "--dry-run"} & {name for name, _ in options}:
        return
    named = values_of(options, "-m", "--manifest-path")
    names = (
        [f"{named[0]}{end}" for end in ("", "/pixi.toml", "/pyproject.toml")]
        if named
        else ["pixi.toml", "pyproject.toml"]
    )
    file = call.nearest(names, lambda file: file.table("tool", "pixi"))
    manifest = file.table("tool", "pixi")

    def run(name: str, arguments: Sequence[str], environment: str, depth: int) -> Iterator[TaskLine]:
        tables = _tables_of(manifest, environment, name)
        env = {"PIXI_PROJECT_ROOT": file.folder}
        for table in reversed(tables):
            env |= strings_of(table.get("activation", {}).get("env"))
        found = [table["tasks"][name] for table in tables if name in table.get("tasks", ())]
        if not found:  # a single word is shell text
            text = shlex.join([name, *arguments]) if arguments else name
            yield TaskLine(text, "", 0, call.folder, env, _STRICT)
        for task in found if UNKNOWN in environment else found[:1]:
            task = (
                task
                if isinstance(task, dict)
                else {"depends-on" if isinstance(as_list(task)[0], dict) else "cmd": task}
            )
            declared = [each if isinstance(each, dict) else {"arg": each} for each in task.get("args", ())]
            values = {each["arg"]: each.get("default", UNKNOWN) for each in declared}
            values |= zip(values, arguments, strict=False)
            for each in as_list(task.get("depends-on", task.get("depends_on"))):
                each = each if isinstance(each, dict) else {"task": each}
                given = [_filled(word, values) if isinstance(word, str) else UNKNOWN for word in each.get("args", ())]
                yield from run(each["task"], given, each.get("environment", environment), deeper(depth))
            if command := " ".join(as_list(task.get("cmd"))):
                more = [word for word in arguments[len(values) :] if word != "--"]
                text = f"{_filled(command, values)} {shlex.join(more)}"
                own = {
                    key: UNKNOWN if "$" in value else value
                    for key, value in (env | strings_of(task.get("env"))).items()
                }
                number = file.line_of("tasks", name, as_list(task["cmd"])[0])
                line = TaskLine(text, file.path, number, join(file.folder, task.get("cwd", ".")), own, _STRICT)
                yield line._replace(depends_on="pixi's environment" * (UNKNOWN in environment and len(found) > 1))

    chosen = [*values_of(options, "-e", "--environment"), call.variable("PIXI_ENVIRONMENT_NAME") or ""][0]
    tasks = [name for table in _tables_of(manifest, UNKNOWN, "") for name in table.get("tasks", ())]
    yield from for_name(words[0], [*tasks, *words[:1] * bool(words[1:])], lambda name: run(name, words[1:], chosen, 0))


def _tables_of(manifest: Mapping[str, Any], environment: str, task: str) -> list[Any]:
    """Return the features of an environment, the one that wins first. With no name, it is one that has the task."""
    features = manifest.get("feature", {})
    listed = manifest.get("environments", {}).get(environment or "default", [])
    names = listed.get("features", ()) if isinstance(listed, dict) else listed
    tables = [*(features.get(name, {}) for name in (features if UNKNOWN in environment else names)), manifest]
    targets = "linux-64", "linux", "unix"
    tables = [
        each for table in tables for each in (*(table.get("target", {}).get(name, {}) for name in targets), table)
    ]
    if environment or any(task in table.get("tasks", ()) for table in tables):
        return tables
    return [table for table in _tables_of(manifest, UNKNOWN, task) if task in table.get("tasks", ())] + tables


def _filled(text: str, values: Mapping[str, str]) -> str:
    if "{%" in text:
        return unknown_like(text)
    return re.sub(r"\{\{ *(.*?) *\}\}", lambda match: values.get(match[1], UNKNOWN), text)
