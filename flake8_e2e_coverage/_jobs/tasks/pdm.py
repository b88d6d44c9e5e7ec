"""pdm: the scripts of pyproject.toml."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence

from ..places import join
from .calls import TaskCall, TaskLine, as_list, deeper, for_name, split_options, strings_of, values_of, without_shell

_WITH_VALUES = "-p --project -c --config --venv -k --skip --env --env-file --working-dir"
_PLACEHOLDER = re.compile(r"\{args(?::([^}]*))?\}")


def lines(call: TaskCall) -> Iterator[TaskLine]:
    options, words = split_options(call.words, _WITH_VALUES)
    is_run = words[:1] == ["run"]
    if is_run:
        more, words = split_options(words[1:], _WITH_VALUES)
        options += more
    words = words[words[:1] == ["--"] :]
    if not words:
        return
    start = call._replace(folder=join(call.folder, [*values_of(options, "-p", "--project"), "."][0]))
    file = start.nearest(["pyproject.toml"])
    scripts = file.table("tool", "pdm").get("scripts", {})

    def with_settings(line: TaskLine, settings: Mapping[str, object]) -> TaskLine:
        env_file = settings.get("env_file")
        loaded = call.dotenv(join(file.folder, env_file)) if isinstance(env_file, str) else {}
        folder = join(file.folder, str(settings["working_dir"])) if "working_dir" in settings else line.folder
        return line._replace(env={**line.env, **loaded, **strings_of(settings.get("env"))}, folder=folder)

    def run(name: str, arguments: Sequence[str], caller: TaskLine, depth: int) -> Iterator[TaskLine]:
        if name not in scripts:
            yield caller._replace(text=shlex.join([name, *arguments]))
            return
        script = scripts[name] if isinstance(scripts[name], dict) else {"cmd": scripts[name]}
        line = with_settings(caller._replace(folder=caller.folder if depth else file.folder), script)
        line = line._replace(env={**line.env, **caller.env} if depth else line.env)
        yield from run(f"pre_{name}", [], caller, depth) if f"pre_{name}" in scripts else ()
        written = script.get("cmd") or script.get("shell") or script.get("composite") or ""
        commands = as_list(written) if "composite" in script or isinstance(written, str) else [_joined(written)]
        has_placeholder = any(map(_PLACEHOLDER.search, commands))
        for command in commands:
            text = _PLACEHOLDER.sub(lambda match: shlex.join(arguments) or match[1] or "", command).replace(
                "{pdm}", "pdm"
            )
            text += "" if has_placeholder else f" {shlex.join(arguments)}"
            placed = line._replace(
                path=file.path,
                line=file.line_of("scripts", name, as_list(written)[0] if len(commands) == 1 else command),
            )
            if "call" in script:
                yield placed._replace(text=f"python -m {str(script['call']).partition(':')[0]}")
            elif "composite" in script and (inner := shlex.split(text))[0] != name:
                yield from run(inner[0], inner[1:], placed, deeper(depth))
            else:
                yield placed._replace(text=text if "shell" in script else _with_variables(text))
        yield from run(f"post_{name}", [], caller, depth) if f"post_{name}" in scripts else ()

    if is_run or words[0] in scripts:
        first = with_settings(TaskLine("", "", 0, call.folder), scripts.get("_", {}))
        names = [*scripts, *words[:1] * bool(words[1:])]
        yield from for_name(words[0], names, lambda name: run(name, words[1:], first, 0))


def _joined(words: Sequence[str]) -> str:
    return " ".join(word if _PLACEHOLDER.fullmatch(word) else shlex.quote(word) for word in words)


def _with_variables(command: str) -> str:
    """A ``cmd`` has no shell, but pdm expands its variables."""
    return re.sub(r"\$\{?\w+\}?", r"""'"\g<0>"'""", without_shell(command))
