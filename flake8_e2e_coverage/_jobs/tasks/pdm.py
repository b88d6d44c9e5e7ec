"""pdm: the scripts of pyproject.toml."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence

from ..places import join
from .calls import (
    File,
    TaskCall,
    TaskLine,
    as_list,
    as_table,
    deeper,
    for_command,
    option_value,
    split_options,
    strings_of,
    without_separator,
    without_shell,
)

_WITH_VALUES = "-p --project -c --config --venv -k --skip --env --env-file --working-dir"
_PLACEHOLDER = re.compile(r"\{args(?::([^}]*))?\}")


def lines(call: TaskCall) -> Iterator[TaskLine]:
    options, words = split_options(call.words, _WITH_VALUES)
    is_run = words[:1] == ["run"]
    if is_run:
        more, words = split_options(words[1:], _WITH_VALUES)
        options += more
    if not (words := without_separator(words)):
        return
    project = _PdmProject(call, call.at(option_value(options, "-p", "--project")).nearest(["pyproject.toml"]))
    if is_run or words[0] in project.scripts:
        first = project.with_settings(TaskLine("", "", 0, call.folder), project.scripts.get("_", {}))
        yield from for_command(words, project.scripts, lambda name, arguments: project.run(name, arguments, first, 0))


class _PdmProject:
    def __init__(self, call: TaskCall, file: File) -> None:
        self._call, self._file = call, file
        self.scripts = file.table("tool", "pdm").get("scripts", {})

    def with_settings(self, line: TaskLine, settings: Mapping[str, object]) -> TaskLine:
        env_file, root = settings.get("env_file"), self._file.folder
        loaded = self._call.dotenv(join(root, env_file)) if isinstance(env_file, str) else {}
        folder = join(root, str(settings["working_dir"])) if "working_dir" in settings else line.folder
        return line._replace(env={**line.env, **loaded, **strings_of(settings.get("env"))}, folder=folder)

    def run(self, name: str, arguments: Sequence[str], caller: TaskLine, depth: int) -> Iterator[TaskLine]:
        if name not in self.scripts:
            yield caller._replace(text=shlex.join([name, *arguments]))
            return
        for each, given in (f"pre_{name}", ()), (name, arguments), (f"post_{name}", ()):
            if each in self.scripts:
                yield from self._script(each, shlex.join(given), caller, depth)

    def _script(self, name: str, arguments: str, caller: TaskLine, depth: int) -> Iterator[TaskLine]:
        script = as_table(self.scripts[name], "cmd")
        if depth:  # a composite script's variables win over those of its parts
            line = self.with_settings(caller, script)
            line = line._replace(env={**line.env, **caller.env})
        else:
            line = self.with_settings(caller._replace(folder=self._file.folder), script)
        written = as_list(script.get("cmd") or script.get("shell") or script.get("composite") or "")
        commands = [_joined(written)] if isinstance(script.get("cmd"), list) else written
        has_placeholder = any(map(_PLACEHOLDER.search, commands))
        for command, start in zip(commands, written, strict=False):
            text = _PLACEHOLDER.sub(lambda match: arguments or match[1] or "", command).replace("{pdm}", "pdm")
            if not has_placeholder:
                text += f" {arguments}"
            placed = line._replace(path=self._file.path, line=self._file.line_of("scripts", name, start))
            if "call" in script:
                yield placed._replace(text=f"python -m {str(script['call']).partition(':')[0]}")
            elif "composite" in script and (inner := shlex.split(text))[0] != name:
                yield from self.run(inner[0], inner[1:], placed, deeper(depth))
            else:
                yield placed._replace(text=text if "shell" in script else _with_variables(text))


def _joined(words: Sequence[str]) -> str:
    return " ".join(word if _PLACEHOLDER.fullmatch(word) else shlex.quote(word) for word in words)


def _with_variables(command: str) -> str:
    """A ``cmd`` has no shell, but pdm expands its variables."""
    return re.sub(r"\$\{?\w+\}?", r"""'"\g<0>"'""", without_shell(command))
