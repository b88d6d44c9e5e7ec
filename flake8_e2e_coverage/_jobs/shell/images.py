"""What a container does when a job builds its image, or starts it with no command of its own."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ..disk import Disk

if TYPE_CHECKING:
    from .interpreter import Shell

# To search deeper would have an editor list the whole project on each lint.
_FOLDERS = ("", "*/", ".[!.]*/", ".[!.]*/*/")
_DOCKERFILES = ("Dockerfile*", "*.[Dd]ockerfile", "Containerfile*")
_COMPOSE_FILES = ("*compose*.y*ml",)
_ON_BUILD = re.compile(r"(?m)^RUN\s+(?:--\S+\s+)*(.*)")
_ON_START = re.compile(r"(?m)^(?:CMD|ENTRYPOINT)\s+(.*)")
# The words of a service's command may stand on the lines below it, as a list or a block.
_OF_SERVICE = re.compile(r"(?m)^( +)(?:command|entrypoint):(.*(?:\n\1[ -].*)*)")


def commands_about_tests(shell: Shell, words: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield each file with a text of it that spells "test", and that this call of docker may run."""
    is_compose = "compose" in " ".join(words[:2])
    builds, starts = not {"build", "--build"}.isdisjoint(words), not {"run", "up"}.isdisjoint(words[:8])
    if not builds and not starts:
        return
    disk = shell.disk
    # An image's name does not tell which file it was built from, so unless the call names one it may be any.
    for path in (_named_dockerfile(shell, words) if builds else []) or _files(disk, _DOCKERFILES):
        text = disk.text(path).replace("\\\n", " ")
        lines = (_ON_BUILD.findall(text) if builds else []) + (_ON_START.findall(text) if starts else [])
        yield from ((path, _as_shell(line)) for line in lines if "test" in line)
    for path in _files(disk, _COMPOSE_FILES) if is_compose and starts else ():
        yield from ((path, _as_shell(text)) for _, text in _OF_SERVICE.findall(disk.text(path)) if "test" in text)


def _named_dockerfile(shell: Shell, words: Sequence[str]) -> list[str]:
    given = re.search(r" (?:-f|--file)[ =](\S+)", " ".join(words))
    path = shell.locate(given[1] if given else f"{words[-1]}/Dockerfile")
    return [path] if path and not path.endswith((".yml", ".yaml")) and shell.disk.kind(path) == "file" else []


def _files(disk: Disk, names: Sequence[str]) -> list[str]:
    paths = [path for folder in _FOLDERS for name in names for path in disk.glob(folder + name)]
    return [path for path in paths if disk.kind(path) == "file"]


def _as_shell(text: str) -> str:
    """Turn ``["pytest", "-v"]``, or such a list in YAML, into words."""
    text = re.sub(r"^\s*[|>][+-]?|\n\s*- ", " ", text).strip()
    return re.sub(r"^\[|\]$|(?<=[\"']),", " ", text) if text.startswith("[") else text.replace("\n", " ")
