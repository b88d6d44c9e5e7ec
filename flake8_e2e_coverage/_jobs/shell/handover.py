"""Commands that hand over to a file of the project that is not followed. They are unreadable if it starts tests."""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ..._config.formats import toml_table
from .utilities import program_name

if TYPE_CHECKING:
    from .interpreter import Shell

# The files that a program reads by convention. Of a TOML file, only the table whose keys follow the name counts.
_CONVENTIONS = {
    "hatch": ["hatch.toml envs", "pyproject.toml tool hatch envs"],
    "inv": ["tasks.py", "tasks/__init__.py"],
    "invoke": ["tasks.py", "tasks/__init__.py"],
    "just": ["justfile", "Justfile", ".justfile"],
    "pdm": ["pyproject.toml tool pdm scripts"],
    "pipenv": ["Pipfile scripts"],
    "pixi": ["pixi.toml", "pyproject.toml tool pixi"],
    "poe": ["pyproject.toml tool poe"],
    "rye": ["pyproject.toml tool rye scripts"],
    "task": ["Taskfile.yml", "Taskfile.yaml"],
}
# These programs run a task only after `run`.
_NEED_RUN = ("hatch", "pdm", "pipenv", "pixi", "rye")
# How many files in a row may name each other. Real launchers reach pytest through two or three.
_MAX_CHAIN = 5
_CALLS_TESTS = re.compile(r"(?m)^[^#\n]*\b(pytest\.(console_)?main|TextTestRunner)\(")
# `["pytest", ...`, `"-m", "pytest"`, `"python -m pytest"` or `"pytest -v"`.
_SPELLS_PYTEST = re.compile(
    r"""(\[|-m["'],)\s*["']pytest["'](?!,\s*["']pytest-)|-m pytest\b.*["']|(["']|&& )pytest [-{t.]"""
)
_STARTS_PROGRAMS = re.compile(r'subprocess|os\.(system|exec)|"steps"|\brun\(')
# pytest as a command, in shell text or in a task. It is not one in a list of packages.
_PYTEST_COMMAND = re.compile(r"""^(?!.*(#|\binstall\b)).*(^\s*@?|["';&]\s*|-m |run )pytest( [^<>=~!]|$)""")


@functools.lru_cache(maxsize=64)
def python_starts_tests(code: str) -> bool:
    if "pytest" not in code and "TextTestRunner" not in code:
        return False
    return bool(_CALLS_TESTS.search(code) or (_STARTS_PROGRAMS.search(code) and _SPELLS_PYTEST.search(code)))


def starts_tests(shell: Shell, file: str) -> bool:
    """Tell whether a Python file starts tests, itself or through a script that it names."""
    return _leads_to_tests(shell, shell.read(file), is_python=True)


def file_with_tests(shell: Shell, words: Sequence[str]) -> str:
    """Return a file that an unknown program reads by convention, or is given as a module, and that starts tests."""
    for file, text in _files_read(shell, words):
        if _leads_to_tests(shell, text, is_python=file.endswith(".py")):
            return shell.locate(file)
    return ""


def _files_read(shell: Shell, words: Sequence[str]) -> Iterator[tuple[str, str]]:
    name = program_name(words[0])
    for entry in _CONVENTIONS.get(name, ()) if name not in _NEED_RUN or "run" in words else ():
        file, *keys = entry.split()
        text = shell.read(file)
        yield file, json.dumps(toml_table(file, text, *keys), default=str, indent=0) if keys and text else text
    for module in re.findall(r" (?:-m|--module) ([\w.]+)", " ".join(words)):
        stem = module.replace(".", "/")
        yield from ((file, shell.read(file)) for file in (f"{stem}.py", f"{stem}/__main__.py"))


def _leads_to_tests(shell: Shell, text: str, *, is_python: bool) -> bool:
    texts = [(text, is_python)]
    seen: set[str] = set()
    for _ in range(_MAX_CHAIN):
        if any(python_starts_tests(each) if is_code else _has_pytest_command(each) for each, is_code in texts):
            return True
        starting = [each for each, is_code in texts if ".sh" in each and (not is_code or _STARTS_PROGRAMS.search(each))]
        named = {path for each in starting for path in _scripts_named(each)} - seen
        seen |= named
        texts = [(shell.read(path), False) for path in sorted(named)]
    return False


def _scripts_named(text: str) -> list[str]:
    lines = [line.partition("#")[0] for line in text.split("\n") if ".sh" in line]
    return [word for line in lines for word in re.findall(r"[\w./-]+", line) if word.endswith(".sh")]


@functools.lru_cache(maxsize=64)
def _has_pytest_command(text: str) -> bool:
    return any(_PYTEST_COMMAND.search(line) for line in text.split("\n") if "pytest" in line)
