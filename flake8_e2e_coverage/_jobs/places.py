"""Relating the paths of a CI machine to the project's own."""

from __future__ import annotations

import functools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from .._config.pytest_arguments import Arguments, parse_arguments
from .._model.declarations import UNKNOWN
from .commands import PROJECT, Command
from .disk import Disk

# Where a repository that is known to be another one is.
ELSEWHERE = "/<elsewhere>"
# A folder that a job makes for itself, often for a copy of the tests.
TEMPORARY = "/tmp/temporary"
# Absolute paths on the CI machine, each with what it really is: a path below PROJECT, ELSEWHERE or UNKNOWN.
Places = Mapping[str, str]


def join(folder: str, path: str) -> str:
    """Unlike ``posixpath``, this takes UNKNOWN for any number of folders."""
    parts: list[str] = []
    for part in (path if path.startswith(("/", UNKNOWN)) else f"{folder}/{path}").split("/"):
        if part == ".." and parts and UNKNOWN in parts[-1]:
            parts = [UNKNOWN]
        elif part == "..":
            parts[1:] = parts[1:-1]
        elif not parts or part not in ("", "."):
            parts.append(part)
    return "/".join(parts) or "/"


def inside(path: str) -> str:
    """Return an absolute path from the project's root, or nothing if it is not known to be there."""
    if UNKNOWN in path or not f"{path}/".startswith(f"{PROJECT}/"):
        return ""
    return path[len(PROJECT) + 1 :] or "."


def is_foreign(path: str) -> bool:
    """Tell whether a path is outside all that is known, so that it may be in a container's copy of the project."""
    return path.startswith("/") and not path.startswith((PROJECT, ELSEWHERE))


def splits(path: str) -> Iterator[tuple[str, str]]:
    """Yield ``("/a", "b/c")`` and then ``("/a/b", "c")``."""
    for slash in re.finditer(r"(?<=.)/", path):
        yield path[: slash.start()], path[slash.end() :]


def move(path: str, places: Places) -> str:
    if places:
        for start in [path, *reversed([start for start, _ in splits(path)])]:
            if start in places:
                return places[start] + path[len(start) :]
    return path


def relocate(command: Command, places: Places) -> Command:
    """Rewrite a command's folder, and the words that would then name something else."""
    arguments = parse_arguments(command.words)
    to_run = _to_run(arguments)
    paths = {*arguments.paths, *arguments.possible_paths}
    for option in ("--ignore", "--ignore-glob", "--config-file", "--rootdir"):
        paths.update(arguments.every(option))
    folder = move(command.folder, places)
    words = []
    for word in command.words:
        option = word[: word.find("=") + 1] if word.startswith("--") else ""
        path, colons, test = word[len(option) :].partition("::")
        if word[len(option) :] in paths and (moved := move(join(command.folder, path), places)) != join(folder, path):
            # That CI makes a folder for reports puts nothing in doubt.
            path = moved if UNKNOWN not in moved or word in to_run else path
        words.append(option + path + colons + test)
    return command._replace(folder=folder, words=tuple(words))


def _to_run(arguments: Arguments) -> list[str]:
    likely = [word for word in arguments.possible_paths if re.search(r"\.py($|::)|(^|/)tests?(/|$)", word)]
    return [*arguments.paths, *likely]


def named_paths(command: Command) -> list[str]:
    return [word.partition("::")[0] for word in _to_run(parse_arguments(command.words)) if UNKNOWN not in word]


def project_prefixes(disk: Disk, commands: Iterable[Command]) -> Places:
    """Find the absolute folders under which most of the paths that the commands name exist here."""
    paths = {join(command.folder, path) for command in commands for path in named_paths(command) or ["."]}
    votes: Counter[str] = Counter()
    for path in sorted(path for path in paths if is_foreign(path) and UNKNOWN not in path):
        for prefix, rest in splits(path):
            if not disk.kind(rest):
                votes[prefix] -= 2
                continue
            # Every project has `tests`, so only a longer path breaks a tie.
            votes[prefix] += 3 if "/" in rest else 2
            break
    return {prefix: PROJECT for prefix, count in votes.items() if count > 0}


def repository_place(disk: Disk, address: str) -> str:
    """Tell by its name whether a repository that CI fetches is the project itself, is not, or may be."""
    name = re.split("[/:]", address.rstrip("/"))[-1].removesuffix(".git").lower()
    if UNKNOWN in name:
        return UNKNOWN
    package = name.replace("-", "_")
    packaging = "\n".join(disk.text(file) for file in ("pyproject.toml", "setup.cfg", "setup.py"))
    if _declares(packaging, name) or any(disk.kind(f"{folder}{package}/__init__.py") for folder in ("", "src/")):
        return PROJECT
    # A project's own repository can have another name. Its links to itself, and its badges, have that one.
    readme = disk.text("README.md") + disk.text("README.rst")
    is_linked = re.search(rf"""(?i)["'= ]https://[\w.]+/[\w-]+/{re.escape(name)}(["'\s]|/issues)""", packaging)
    return UNKNOWN if is_linked or f"/{name}/actions" in readme.lower() else ELSEWHERE


@functools.lru_cache(maxsize=64)
def _declares(packaging: str, name: str) -> bool:
    spelling = "[-_.]".join(re.escape(part) for part in re.split("[-_.]", name))
    return bool(re.search(rf"""(?im)(^|setup\()\s*name\s*=\s*["']?{spelling}["']?(,|\s*$)""", packaging))
