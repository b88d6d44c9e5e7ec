"""Buildkite's pipelines."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from ..._model.declarations import UNKNOWN
from ..commands import PROJECT, mute
from ..disk import Disk
from ..places import join
from ..shell.expansion import ASSUMED
from ..shell.interpreter import STRICT, Shell
from ..shell.syntax import Script
from .systems import JobRun, as_text, combinations, items, lines_of, table

# A step with any other key has a plugin, or is input for a project's own generator. Either may choose its folder.
_PLAIN_KEYS = re.compile(
    "agents|artifact_paths|branches|commands?|concurrency.*|depends_on|env|id|if.*|key|label|matrix|name|parallelism"
    "|priority|retry|skip|soft_fail|timeout_in_minutes"
)


def runs(disk: Disk, path: str, document: Any) -> Iterator[JobRun]:
    steps = document if isinstance(document, list) else items(table(document).get("steps"))
    shared = table(table(document).get("env"))
    flat = list(_flatten(steps))
    for number, (step, skipped) in enumerate(flat, 1):
        name = next((step[key] for key in ("key", "id", "identifier", "label", "name") if step.get(key)), number)
        commands = _commands(step)
        for matrix in _matrix(step.get("matrix")) if commands and not skipped else []:
            # The values of `env` are expanded too, so they are given to the shell as assignments.
            env = {**shared, **table(step.get("env"))}
            values = {key: re.sub(r'["`\n]', r"\\\g<0>", as_text(value)) for key, value in env.items()}
            parts = [f'export {key}="{value}"' for key, value in values.items() if re.fullmatch(r"\w+", str(key))]
            parts += commands
            text = _interpolate(_as_uploaded("\n".join(as_text(part) for part in parts), shared), matrix)
            lines = [line for part in parts for line in lines_of(part, step.line)]
            folder = join(PROJECT, _interpolate(as_text(step.get("working_dir")), matrix))
            is_plain = all(_PLAIN_KEYS.fullmatch(str(key)) for key in step) or "working_dir" in step
            shell = Shell(disk)
            options = ["-e"] if is_plain else STRICT
            shell.step(Script(text, path, lines), {}, folder if is_plain else folder + ASSUMED, options)
            if shell.commands and _fails_softly(step) and not _is_checked(step, [other for other, _ in flat]):
                mute(shell.commands, 0, "`soft_fail` hides its failure; remove that, or check its key in a later step")
            yield JobRun(f"{PurePosixPath(path).stem}/{name}", shell.commands, matrix)


def _commands(step: dict[Any, Any]) -> list[Any]:
    return items(step.get("commands", step.get("command"))) or list(_plugin_commands(step.get("plugins")))


def _fails_softly(step: dict[Any, Any]) -> bool:
    """pytest exits with 1 when a test fails."""
    setting = step.get("soft_fail")
    statuses = [as_text(table(each).get("exit_status")) for each in items(setting)]
    return as_text(setting) == "true" or "*" in statuses or "1" in statuses


def _is_checked(step: dict[Any, Any], steps: list[Any]) -> bool:
    """Tell whether another step's command names this step's key. Variables in the key may be spelt differently."""
    key = as_text(step.get("key", step.get("id", step.get("identifier"))))
    literal = max(re.split(r"\$\{.*?\}|\$\w+", key), key=len)
    texts = (as_text(text) for other in steps if other is not step for text in _commands(other))
    return bool(key) and any(re.search(rf"{re.escape(literal)}(?!\w)", text) for text in texts)


def _flatten(steps: list[Any], *, skipped: bool = False) -> Iterator[tuple[Any, bool]]:
    for step in map(table, steps):
        if "steps" in step:
            yield from _flatten(items(step["steps"]), skipped=skipped or _is_skipped(step))
        else:
            yield step, skipped or _is_skipped(step)


def _is_skipped(step: dict[Any, Any]) -> bool:
    skip = step.get("skip")
    # A variable may well be empty.
    return (bool(skip) and not re.search(r"\$|^(false|no)$", str(skip))) or step.get("if") in (False, "false")


def _plugin_commands(value: Any) -> Iterator[Any]:
    """Find the commands that plugins for containers are given."""
    words = [*items(table(value).get("command")), *items(table(value).get("args"))]
    if words and "command" in value:
        # The items are lines of shell text, or else the words of one command.
        yield from words if len(words) == 1 or " " in as_text(words[0]) else [shlex.join(map(as_text, words))]
    elif isinstance(value, (list, dict)):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _plugin_commands(inner)


def _matrix(matrix: Any) -> list[dict[Any, Any]]:
    """A matrix with one dimension gives it no name."""
    setup = table(matrix).get("setup", matrix)
    found = combinations(setup if isinstance(setup, dict) else {"": setup}) if setup else [{}]
    for adjustment in map(table, items(table(matrix).get("adjustments"))):
        values = adjustment.get("with")
        for chosen in [values] if isinstance(values, dict) else [{"": value} for value in items(values)]:
            found = [each for each in found if each != chosen] + ([] if _is_skipped(adjustment) else [chosen])
    return found


def _as_uploaded(text: str, shared: dict[Any, Any]) -> str:
    """Buildkite puts the pipeline's own variables into its text, inside single quotes too."""

    def replace(match: re.Match[str]) -> str:
        value = shared.get(match[1] or match[2])
        return as_text(value) if value is not None and re.fullmatch(r"[\w./:=-]*", as_text(value)) else match[0]

    return re.sub(r"[$\\]\$|\$(?:(\w+)|\{(\w+)\})", replace, text)


def _interpolate(text: str, matrix: dict[Any, Any]) -> str:
    text = re.sub(r"\{\{\s*matrix\.?([\w-]*)\s*\}\}", lambda match: as_text(matrix.get(match[1], UNKNOWN)), text)
    return re.sub(r"[$\\]\$", "$", text)
