"""Programs that start another, such as ``timeout`` and ``docker run``: where that command may be among their words."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..._model.declarations import UNKNOWN
from ..commands import PROJECT
from ..places import join, move
from .expansion import ASSUMED
from .utilities import is_idle, program_name

if TYPE_CHECKING:
    from .interpreter import Shell


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_WRAPPERS = _names("""
    command coverage dbus-run-session env exec find gosu mpiexec mpirun nice nohup numactl parallel retry setsid srun
    ssh stdbuf su sudo taskset time timeout torchrun uvx xargs xvfb-run
""")
_CONTAINERS = _names("docker docker-compose kubectl nerdctl nvidia-docker podman")
# These are wrappers only after `run` or `exec`.
MANAGERS = _CONTAINERS | _names("buildkite-agent conda hatch mamba micromamba pdm pipenv pipx pixi poetry rye uv")
# In `uv run --with pytest` the word is a name, not a command.
_NAMING_OPTIONS = _names(
    "--entrypoint --env --environment --extra --from --group --name --only-group --python --spec --with -n"
)


class Inner(NamedTuple):
    """A command among the words of what may be a wrapper."""

    wrapper: str
    # The wrapper's own words before the command.
    options: Sequence[str]
    words: Sequence[str]
    # Whether the first word is shell text, as for `ssh host "cd a && pytest"`.
    is_text: bool


def inner_commands(words: Sequence[str], is_program: Callable[[str], bool]) -> Iterator[Inner]:
    name = "docker" if [*words[:2]] == [UNKNOWN, "run"] and "--rm" in words else program_name(words[0])
    first = 1
    if name in MANAGERS:
        first = next((index + 1 for index, word in enumerate(words) if word in ("run", "exec")), len(words))
    elif name == "find":
        first = next((index + 1 for index, word in enumerate(words) if word.startswith("-exec")), len(words))
    for index in range(first, len(words)):
        word, previous = words[index], words[index - 1]
        if word in ("install", "uninstall", "pip", "echo") or (previous in (words[0], "-exec") and is_idle(word)):
            return
        is_text = " " in word and (name == "ssh" or previous in ("-c", "-lc", "--run", "--command"))
        is_name = name in MANAGERS and previous in _NAMING_OPTIONS
        if is_text or (not is_name and is_program(word)):
            command = ["python", *words[index - 1 :]] if previous == "-m" else list(words[index:])
            if name in ("xargs", "parallel", "find"):
                command = [each.replace("{}", UNKNOWN) for each in command if each not in (";", "+")]
                command += [] if "{}" in "".join(words[index:]) else [UNKNOWN]
            yield Inner(name, words[first:index], command, is_text)


def is_wrapper(name: str) -> bool:
    return name in _WRAPPERS | MANAGERS | {UNKNOWN}


def starts_python_files(name: str) -> bool:
    return is_wrapper(name) or bool(re.search(rf"run$|launch|deepspeed|accelerate|{UNKNOWN}", name))


def prepare(shell: Shell, name: str, options: Sequence[str]) -> None:
    """Apply what a wrapper's own words say of the command's variables and working directory."""
    if name in _CONTAINERS:
        shell.export({"PYTEST_ADDOPTS": shell.get("PYTEST_ADDOPTS") if "PYTEST_ADDOPTS" in options else ""})
    folder = PROJECT + ASSUMED if name in _CONTAINERS or name == "ssh" else shell.variables["PWD"][0]
    pairs = [part for word in options for part in (word.split("=", 1) if word.startswith("--") else [word])]
    for option, value in zip(["", *pairs], pairs, strict=False):
        if match := re.fullmatch(r"(?s)([A-Za-z_]\w*)=(.*)", value):
            shell.export({match[1]: match[2]})
        elif option in ("-w", "--workdir") and name in _CONTAINERS:
            folder = join("/", value) + ASSUMED
        elif option in ("--directory", "--chdir", "--cwd") or (name, option) == ("env", "-C"):
            folder = shell.absolute(value)
        elif option in ("-v", "--volume") and ":/" in value:
            source, target = value.split(":")[:2]
            if source.startswith((PROJECT, ".")) and shell.locate(source):
                shell.places[join("/", target)] = move(shell.absolute(source), shell.places)
    shell.export({"PWD": folder})
