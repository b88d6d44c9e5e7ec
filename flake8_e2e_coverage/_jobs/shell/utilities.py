"""The programs that start no other: what they print that scripts build paths from, and the files that they change."""

from __future__ import annotations

import itertools
import posixpath
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..._model.declarations import UNKNOWN
from ..commands import PROJECT
from ..places import ELSEWHERE, TEMPORARY, inside, join, move, repository_place

if TYPE_CHECKING:
    from .interpreter import Shell

_UTILITIES = {"basename", "cat", "cp", "dirname", "echo", "git", "ln", "mkdir", "mktemp", "mv", "pwd", "readlink"}
_UTILITIES |= {"printf", "realpath", "rm", "rsync", "sed", "tee", "tr", "which"}
_IDLE = """
    [ apk apt apt-get awk aws black brew chmod chown choco cmake codespell curl cut diff dnf dos2unix du egrep file
    flake8 gh grep gsutil hash head isort jq kill killall ls mypy pgrep pip pip3 pkill pylint pyright rg ruff scp
    shellcheck shfmt sort stat tail tar touch type unzip virtualenv wc wget where whereis write-host write-output
    yapf yq yum zip
"""
# These start no other program. Any that is not listed may be a wrapper, so its words are searched for a command.
INERT = frozenset({*_UTILITIES, *_IDLE.split(), "test"})
# With a path from the root after it, this names a variable that says that the job may have changed that path.
CHANGED = ">changed "


def program_name(word: str) -> str:
    name = word.rpartition("/")[2].lower().removesuffix(".exe")
    # In `${BIN}pytest`, what is unknown is a folder.
    return name.lstrip(UNKNOWN) if name.lstrip(UNKNOWN) in ("coverage", "pytest", "python", "python3", "tox") else name


def is_idle(name: str) -> bool:
    """Tell whether a program matters only by what it prints."""
    return name == "echo" or (name in INERT and name not in _UTILITIES and name != "test")


def note_change(shell: Shell, word: str) -> None:
    """Note that a file or a folder of the project is removed or written."""
    if word and (path := inside(shell.absolute(word))) and shell.disk.kind(path):
        shell.restore({CHANGED + path: ("",)})


def follow_utility(shell: Shell, name: str, arguments: Sequence[str]) -> None:
    """Work out what is printed, as far as scripts build paths from it, and note the folders that are made."""
    operands = [word for word in arguments if not word.startswith("-")]
    last = operands[-1] if operands else UNKNOWN
    printed = UNKNOWN
    if name == "echo":
        printed = re.sub(r"^-[neE]+ ", "", " ".join(arguments))
    elif name == "pwd":
        printed = shell.get("PWD")
    elif name == "dirname" and UNKNOWN not in program_name(last):
        printed = posixpath.dirname(last.rstrip("/")) or "."
    elif name == "basename" and len(operands) in (1, 2) and operands[0] != PROJECT and "-s" not in arguments:
        printed = posixpath.basename(operands[0].rstrip("/")).removesuffix("".join(operands[1:]))
    elif name in ("realpath", "readlink") and len(operands) == 1 and not re.search("--relative", "".join(arguments)):
        printed = shell.absolute(last)
    elif name == "find" and not {"-printf", "-exec"} & set(arguments):
        folders = itertools.takewhile(lambda word: not word.startswith(("-", "(", "!")), arguments)
        printed = "\n".join(f"{folder.rstrip('/')}/{UNKNOWN}" for folder in folders) or UNKNOWN
    elif name in ("sort", "head", "tail") and UNKNOWN in shell.get("<"):  # some of what is unknown anyway
        printed = shell.get("<").rstrip("\n")
    elif name == "tr" and len(arguments) == 2 and re.fullmatch("-d [-._]", " ".join(arguments)):
        printed = shell.get("<").rstrip("\n").replace(arguments[1], "") or UNKNOWN
    elif name == "mktemp" and "-d" in arguments:
        printed = TEMPORARY
    elif name == "which":
        printed = last
    elif name == "tee" or (name == "cat" and not operands):
        printed = shell.get("<") or UNKNOWN
        shell.save(last, printed, append="-a" in arguments)
    elif name == "git" and "--show-toplevel" in arguments:
        printed = PROJECT if inside(move(shell.get("PWD"), shell.places)) else UNKNOWN
    elif name == "git" and "clone" in operands:
        address = next((word for word in operands if re.search(r"://|@.*:|\.git$", word)), UNKNOWN)
        is_named = address != last and not arguments[arguments.index(last) - 1].startswith("-")
        folder = last if is_named else address.rstrip("/").rpartition("/")[2].removesuffix(".git")
        if UNKNOWN not in folder:
            shell.places[shell.absolute(folder)] = repository_place(shell.disk, address)
    elif name in ("mkdir", "cp", "mv", "ln", "rsync"):
        for made in operands if name == "mkdir" else [last]:
            if name == "mkdir" and shell.places.get(shell.absolute(made)) == ELSEWHERE:  # after `[ -d made ]`
                del shell.places[shell.absolute(made)]
            if inside(move(shell.absolute(made), shell.places)) and not shell.locate(made):
                shell.places[shell.absolute(made)] = UNKNOWN
        for source in operands[:-1] if name != "mkdir" else ():
            _note_copy(shell, source, last, is_alone=len(operands) == 2)
    for path in _paths_changed(shell, name, arguments, operands):
        note_change(shell, path)
    shell.write(printed + "\n")


def _paths_changed(shell: Shell, name: str, arguments: Sequence[str], operands: Sequence[str]) -> Sequence[str]:
    if name == "rm" or (name == "git" and "rm" in operands[:1]):
        return operands
    if name == "sed" and any(re.match(r"-[a-zA-Z]*i|--in-place", word) for word in arguments):
        return operands
    if name == "git" and operands[:1] in (["checkout"], ["restore"]) and "--" in arguments:
        return arguments[arguments.index("--") + 1 :]
    if name == "find" and {"-delete", "rm"} & set(arguments) and re.search(r"test[^ /]*\.py\b", " ".join(arguments)):
        return operands[:1]
    if name not in ("cp", "mv", "ln", "rsync") or len(operands) < 2:
        return []
    *sources, target = operands
    is_into = shell.disk.kind(shell.locate(target)) == "folder"
    targets = [f"{target}/{posixpath.basename(source)}" for source in sources] if is_into else [target]
    return [*targets, *sources] if name == "mv" else targets


def _note_copy(shell: Shell, source: str, target: str, *, is_alone: bool) -> None:
    """To run a copy of the tests is to run them. The target is the copy itself, or the folder that gets it."""
    original, found = move(shell.absolute(source), shell.places), shell.locate(source)
    is_folder = bool(found) and shell.disk.kind(found) == "folder"
    if not (is_folder or found.endswith(".py")) or UNKNOWN in shell.absolute(target):
        return
    copies = [join(shell.absolute(target), posixpath.basename(source.rstrip("/")))]
    if is_alone and (is_folder or target.endswith(".py")):
        copies.append(shell.absolute(target))
    shell.places.update({copy: original for copy in copies if not (inside(copy) and shell.disk.kind(inside(copy)))})
