"""hatch: the scripts of an environment, and ``hatch test``."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..._model.declarations import UNKNOWN
from .calls import (
    File,
    TaskCall,
    TaskLine,
    as_list,
    deeper,
    fill_in,
    for_command,
    for_name,
    split_options,
    strings_of,
    unknown_like,
    values_of,
)

_WITH_VALUES = "-e --env -p --project --config --data-dir --cache-dir -i --include -x --exclude -f --filter"
# The options of `hatch test` itself. Its other words go to pytest.
_TEST_OPTION = re.compile(
    r"-[acpr]+|--(all|cover|cover-quiet|parallel|randomize)"
    r"|(?P<valued>-py|-[ix]|--(python|include|exclude|retries|retry-delay))(?P<value>=.*)?"
)
_TEST_SCRIPTS = {"run": "pytest {args}", "run-cov": "coverage run -m pytest {args}"}


def lines(call: TaskCall) -> Iterator[TaskLine]:
    options, words = split_options(call.words, _WITH_VALUES)
    if words[:2] == ["env", "run"]:
        more, words = split_options(words[2:], _WITH_VALUES)
        options, words = options + more, ["run", *words]
    if words[:1] not in (["run"], ["test"]) or {"--show", "--help"} & set(words[1:2]):
        return
    file = call.nearest(["hatch.toml", "pyproject.toml"])
    environments = file.table("tool", "hatch").get("envs", {})
    if not environments and (project := call.file(f"{file.folder}/pyproject.toml")):
        file, environments = project, project.table("tool", "hatch").get("envs", {})
    names = values_of(options, "-e", "--env") or [call.variable("HATCH_ENV") or "default"]
    command = [word for word in words[1:] if word != "--"]
    if words[0] == "test":
        names, command = ["hatch-test"], _test_command(command, environments.get("hatch-test", {}))
    while command and re.match(r"[+-]\w+=", command[0]):  # these choose from the matrix
        del command[0]
    if command and ":" in command[0]:
        name, _, command[0] = command[0].partition(":")
        names = [name or "default"]

    def lines_of(name: str) -> Iterator[TaskLine]:
        environment = _HatchEnvironment(call, file, environments, name)
        return for_command(command, environment.scripts, environment.lines)

    for name in names if command else ():
        start = name.partition(".")[0]
        yield from for_name(start, [*environments, "default"], lines_of)


def _test_command(words: Sequence[str], settings: Mapping[str, Any]) -> list[str]:
    rest, script = list(words), "run"
    while rest and (option := _TEST_OPTION.fullmatch(rest[0])):
        if re.match(r"-\w*c|--cover", rest[0]):
            script = "run-cov"
        del rest[: 2 if option["valued"] and not option["value"] else 1]
    return [script, *settings.get("extra-args", ()), *(rest or settings.get("default-args", ["tests"]))]


def _with_templates(name: str, environments: Mapping[str, Any]) -> list[str]:
    """Return an environment, and those that it inherits from."""
    chain: list[str] = []
    while name not in chain:
        chain.append(name)
        settings = environments.get(name, {})
        name = settings.get("template", name if settings.get("detached") or name == "hatch-test" else "default")
    return chain


class _HatchEnvironment:
    def __init__(self, call: TaskCall, file: File, environments: Mapping[str, Any], name: str) -> None:
        self._call, self._file, self._name = call, file, name
        tables = [(each, environments.get(each, {})) for each in reversed(_with_templates(name, environments))]
        # Each script, with the environment that it is written in.
        self.scripts = {script: ("", text) for script, text in _TEST_SCRIPTS.items() if name == "hatch-test"}
        self._variables: dict[str, str] = {}
        for each, table in tables:
            self._variables = strings_of(table.get("env-vars", self._variables))
            for key in "extra-scripts", "scripts":
                self.scripts |= {script: (each, text) for script, text in table.get(key, {}).items()}
        self._overrides = str(environments.get(name, {}).get("overrides", ""))
        # An override holds for only some of the matrix.
        overridden = re.findall(r"'key': '(\w+)'|'([A-Z_]+)=", self._overrides) if "env-vars" in self._overrides else []
        self._variables |= dict.fromkeys(map("".join, overridden), UNKNOWN)

    def lines(self, first: str, arguments: Sequence[str]) -> Iterator[TaskLine]:
        env = {name: self._filled(value, "") for name, value in self._variables.items()}
        start = TaskLine("", "", 0, self._call.folder, env)
        if "scripts'" in self._overrides:
            start = start._replace(depends_on="an override of hatch's")
            if "pytest" in self._overrides:
                yield start._replace(text=unknown_like(self._overrides))
        if first not in self.scripts:
            yield start._replace(text=shlex.join([first, *arguments]))
            return
        for line in self._expanded(first, start, 0):
            yield line._replace(text=self._filled(line.text, shlex.join(arguments)))

    def _expanded(self, script: str, start: TaskLine, depth: int) -> Iterator[TaskLine]:
        owner, commands = self.scripts[script]
        for command in as_list(commands):
            first, _, rest = command.removeprefix("- ").partition(" ")
            is_script = first in self.scripts and first != script
            # hatch loses the dash of a script that is given arguments.
            line = start._replace(muted_by="-") if command.startswith("- ") and not (is_script and rest) else start
            if is_script:
                for inner in self._expanded(first, line, deeper(depth)):
                    yield inner._replace(text=f"{inner.text} {rest}")
                continue
            number = self._file.line_of(f"envs.{owner}", script, command)
            yield line._replace(text=f"{first} {rest}", path=self._file.path if owner else "", line=number)

    def _filled(self, text: str, arguments: str) -> str:
        def value_of(inside: str) -> str:
            field, _, rest = inside.partition(":")
            if field == "args":
                return arguments or self._filled(rest, arguments)
            if field == "env":
                name, _, default = rest.partition(":")
                is_own = name in self._variables and "{" not in self._variables[name]
                found = self._variables[name] if is_own else self._call.variable(name)
                return self._filled(default, arguments) if found is None else found
            known = {"root": self._file.folder, "/": "/", "verbosity": "-v" if rest else ""}
            return inside if inside.startswith("{") else known.get(field, UNKNOWN)

        return fill_in(text, value_of)
