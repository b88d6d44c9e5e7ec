"""What the runners share: the call that each is given, and the lines that it gives back."""

from __future__ import annotations

import fnmatch
import glob
import itertools
import posixpath
import re
import shlex
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..._config.formats import toml_table
from ..._model.declarations import UNKNOWN
from ..._support.errors import UserError
from ..commands import PROJECT
from ..disk import Disk
from ..places import join

# Tasks that name each other, and values that hold each other. Real files reach about five levels.
MAX_NESTING = 30
# A value that doubles at each level is cut off here.
MAX_LENGTH = 100_000


class Unfollowed(Exception):
    """The runner's file, or the task, is not to be found."""


class TaskLine(NamedTuple):
    """Shell text that a task runs, in a shell of its own."""

    text: str
    # The file that it is written in, and its line there. There is none for a command among the runner's own words.
    path: str
    line: int
    # Its working directory, which is absolute.
    folder: str
    env: Mapping[str, str] = {}
    # The options of its shell, and its `$@`.
    options: Sequence[str] = ()
    arguments: Sequence[str] = ()
    # If only some of the caller's variables reach it, patterns for those.
    passed: Sequence[str] | None = None
    # What hides its failure, if anything.
    muted_by: str = ""
    # What decides whether it runs, if that is not known.
    depends_on: str = ""


class File(NamedTuple):
    path: str
    text: str

    @property
    def folder(self) -> str:
        return join(PROJECT, posixpath.dirname(self.path))

    def table(self, *keys: str) -> Mapping[str, Any]:
        """Return a table of a TOML file. In pyproject.toml it is below the keys, and in any other the whole file."""
        return toml_table(self.path, self.text, *(keys if self.path.endswith("pyproject.toml") else ())) or {}

    def line_of(self, *texts: str) -> int:
        """Find each text after the one before. The parsers of INI and TOML keep no lines."""
        position = 0
        for text in texts:
            start = re.split(r"""["'\\\n]""", text.strip())[0]
            if found := re.compile(rf"(?<![\w-]){re.escape(start)}(?![\w-])").search(self.text, position):
                position = found.start()
        return self.text.count("\n", 0, position) + 1


class TaskCall(NamedTuple):
    # The words after the program's name, and the working directory.
    words: Sequence[str]
    folder: str
    # Returns a variable of the environment, or None if it is not set.
    variable: Callable[[str], str | None]
    # Returns the path from the root of what exists at an absolute path, or nothing.
    locate: Callable[[str], str]
    disk: Disk

    def at(self, folder: str) -> TaskCall:
        return self._replace(folder=join(self.folder, folder or "."))

    def file(self, path: str) -> File | None:
        found = self.locate(join(self.folder, path))
        return File(found, self.disk.text(found)) if found and self.disk.kind(found) == "file" else None

    def nearest(self, names: Iterable[str], is_wanted: Callable[[File], object] = lambda file: True) -> File:
        """Look for a runner's file here, and then in each folder above."""
        folder = self.folder
        while UNKNOWN not in folder and folder != "/":
            for file in (self.file(f"{folder}/{name}") for name in names):
                if file and is_wanted(file):
                    return file
            folder = join(folder, "..")
        raise Unfollowed

    def printed_by(self, command: str) -> str:
        """Stand in for the output of a shell command in a task's file."""
        if program := re.fullmatch(r"(?:which|command -v) +([\w.-]+)(?: *2> */dev/null)?", command.strip()):
            return program[1]
        return self.folder if command.strip() == "pwd" else unknown_like(command)

    def dotenv(self, path: str) -> dict[str, str]:
        file = self.file(path)
        found = re.findall(r"""(?m)^(?:export )?(\w+) *= *["']?(.*?)["']? *$""", file.text if file else "")
        return {name: UNKNOWN if "$" in value else value for name, value in found}


def split_options(words: Sequence[str], with_values: str) -> tuple[list[tuple[str, str]], list[str]]:
    """Return the options before the first other word, each with its value, and the rest of the words."""
    options, rest = [], list(words)
    while rest and re.match("-.", rest[0]) and rest[0] != "--":
        word = rest.pop(0)
        name, _, value = word.partition("=")
        if word[:2] in with_values.split():
            name, value = word[:2], word[2:].removeprefix("=")
        if word == name and name in with_values.split() and rest:
            value = rest.pop(0)
        options.append((name, value))
    return options, rest


def values_of(options: Iterable[tuple[str, str]], *names: str) -> list[str]:
    return [value for name, value in options if name in names]


def option_value(options: Iterable[tuple[str, str]], *names: str) -> str:
    """Return the last value of an option, or nothing."""
    return "".join(values_of(options, *names)[-1:])


def has_option(options: Iterable[tuple[str, str]], names: str) -> bool:
    return any(name in names.split() for name, _ in options)


def without_separator(words: Sequence[str]) -> list[str]:
    return list(words[1:] if words and words[0] == "--" else words)


def as_table(value: Any, key: str) -> Any:
    """Many settings have a short form, which gives only the main key of the table."""
    return value if isinstance(value, dict) else {key: value}


def as_list(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    return [] if value is None else [value]


def strings_of(table: Any) -> dict[str, str]:
    return {name: value if isinstance(value, str) else UNKNOWN for name, value in dict(table or {}).items()}


def without_shell(command: str) -> str:
    """Quote a command that is only split into words, so that the shell expands nothing in it."""
    try:
        return shlex.join(shlex.split(command))
    except ValueError:
        return unknown_like(command)


def unknown_like(text: str) -> str:
    """Stand in for text that is not followed. If it spells pytest, a command that starts with it may run any test."""
    return f"{UNKNOWN} pytest {UNKNOWN}" if re.search(r"\bpytest\b(?!-)", text) else UNKNOWN


def for_name(name: str, names: Collection[str], lines_of: Callable[[str], Iterable[TaskLine]]) -> Iterator[TaskLine]:
    """Yield the lines of a task. If its name cannot be folded, only those of every task that it may be are sure."""
    if UNKNOWN not in name:
        yield from lines_of(name)
        return
    tasks = [list(lines_of(each)) for each in fnmatch.filter(names, glob.escape(name).replace(UNKNOWN, "*"))]
    if not tasks:
        raise Unfollowed
    shared = set.intersection(*({_effect(line) for line in lines} for lines in tasks))
    for line in itertools.chain(*tasks):
        yield line if _effect(line) in shared else line._replace(depends_on="the name of a task")


def for_command(
    words: Sequence[str], names: Collection[str], lines_of: Callable[[str, Sequence[str]], Iterable[TaskLine]]
) -> Iterator[TaskLine]:
    """Like ``for_name``, for a runner that starts a program if it has no task of that name."""
    name, *arguments = words
    # An unknown word with arguments may be a program, as in `pdm run $PYTHON -m pytest`.
    return for_name(name, [*names, name] if arguments else names, lambda each: lines_of(each, arguments))


def python_script(text: str) -> str:
    """Return the shell text that runs some Python."""
    return f"python <<'<end>'\n{text}\n<end>"


def _effect(line: TaskLine) -> object:
    return line.text, line.folder, line.env.get("PYTEST_ADDOPTS"), line.muted_by


def deeper(depth: int) -> int:
    if depth >= MAX_NESTING:
        raise UserError(f"its tasks or variables name each other more than {MAX_NESTING} deep")
    return depth + 1


def fill_in(text: str, value_of: Callable[[str], str]) -> str:
    """Replace each outermost ``{...}``. ``value_of`` gets the text inside, which may have more of them."""
    result, depth, start = "", 0, 0
    for brace in re.finditer(r"(?<!\\)[{}]", text):
        if brace[0] == "{":
            if not depth:
                result, start = result + text[start : brace.start()], brace.start()
            depth += 1
        elif depth:
            depth -= 1
            if not depth:
                result, start = result + value_of(text[start + 1 : brace.start()]), brace.end()
    return result + text[start:] if len(result) < MAX_LENGTH else UNKNOWN
