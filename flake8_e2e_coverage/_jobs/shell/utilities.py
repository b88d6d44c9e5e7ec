"""The programs that print what scripts build paths from, or that make folders."""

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

_NAMES = "basename cat cp dirname echo git ln mkdir mktemp mv pwd readlink realpath rm rsync tee which"
UTILITIES = frozenset(_NAMES.split())
# With a path from the root after it, this names a variable that says that the job may have removed that path.
REMOVED = ">rm "


def program_name(word: str) -> str:
    return word.rpartition("/")[2].lower().removesuffix(".exe")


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
    elif name == "rm":
        paths = [inside(shell.absolute(word)) for word in operands if UNKNOWN not in shell.absolute(word)]
        shell.restore({REMOVED + path: ("",) for path in paths if path and shell.disk.kind(path)})
    elif name in ("mkdir", "cp", "mv", "ln", "rsync"):
        for made in operands if name == "mkdir" else [last]:
            if name == "mkdir" and shell.places.get(shell.absolute(made)) == ELSEWHERE:  # after `[ -d made ]`
                del shell.places[shell.absolute(made)]
            if inside(move(shell.absolute(made), shell.places)) and not shell.locate(made):
                shell.places[shell.absolute(made)] = UNKNOWN
        for source in operands[:-1] if name != "mkdir" else ():
            _note_copy(shell, source, last, is_alone=len(operands) == 2)
    shell.write(printed + "\n")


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
