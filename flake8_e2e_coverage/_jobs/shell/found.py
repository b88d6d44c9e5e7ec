"""Recording a test command, with its place and all that the shell's state says about it."""

from __future__ import annotations

import glob
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from tree_sitter import Node

from ..._model.declarations import UNKNOWN
from ..commands import PROJECT, Command, Kind
from ..disk import Disk
from ..places import TEMPORARY, inside, is_foreign, join, named_paths, relocate
from .conditions import MANUAL
from .expansion import ASSUMED, plain
from .muting import muting
from .syntax import Script, text_of
from .utilities import CHANGED

if TYPE_CHECKING:
    from .interpreter import Shell


def add_command(shell: Shell, kind: Kind, spelt: str, words: Sequence[str] = (), cause: str = "") -> None:
    """``spelt`` is a word that is written in the command itself, and not only in a wrapper that it goes through."""
    conditions = [name[1:] for name in shell.variables if name.startswith("?") and name != MANUAL]
    if conditions and not cause:
        cause = f"it depends on {conditions[0]}, which is not followed"
    unset = shell.variables.get(MANUAL)
    command = Command(*_written_at(shell, spelt), kind, shell.get("PWD"), tuple(words), cause)._replace(
        manual=f"it needs {' or '.join(unset)}, which no file sets" if unset else "",
        muted=muting(shell.sites, shell.disk),
        changed=tuple(name.removeprefix(CHANGED) for name in shell.variables if name.startswith(CHANGED)),
    )
    command = relocate(command, shell.places)
    folder = inside(command.folder)
    if command.folder.startswith(TEMPORARY) and not named_paths(command):
        command = command._replace(folder=UNKNOWN)  # any part of the project may have been copied there
    elif folder and not shell.disk.kind(folder):
        command = relocate(command, {command.folder: UNKNOWN})  # CI makes it, from who knows what
    elif ASSUMED in shell.variables["PWD"][0]:
        command = command._replace(folder=_likely_folder(shell.disk, command))
    shell.commands.append(command)


def add_misread(shell: Shell, root: Node, first: int) -> None:
    """Add as unreadable each pytest line after a syntax error, unless it is among the commands from an index on."""
    seen = {command.line for command in shell.commands[first:]}
    start = next(child.start_point[0] for child in [*root.children, root] if child.has_error)
    for row, text in enumerate(shell.script.text.split("\n")):
        if row >= start and re.match(r"[^#]*(^\s*|-m |[;&|{(]\s*)pytest(\s|$)", text):
            path, line = _position(shell, shell.script, row)
            if line not in seen and (shell.script.lines or not seen):
                shell.commands.append(Command(path, line, text.strip(), "runner", cause="its syntax cannot be read"))


def _position(shell: Shell, script: Script, row: int) -> tuple[str, int]:
    if not script.lines:
        script, node, *_ = next(site for site in reversed(shell.sites) if site.script.lines)
        row = node.start_point[0]
    return script.path, script.lines[min(row, len(script.lines) - 1)]


def _written_at(shell: Shell, word: str) -> tuple[str, int, str]:
    """Return the file, line and text of the command in which a word is written."""
    spelling = [site for site in shell.sites if word.lower() in text_of(site.node).lower()]
    text = text_of((spelling or shell.sites)[-1].node)
    script, node, *_ = [site for site in shell.sites + spelling if site.script.lines][-1]
    before, found, _ = text_of(node).partition(text.partition("\n")[0])
    path, line = _position(shell, script, node.start_point[0] + (before.count("\n") if found else 0))
    text = plain(text).replace("\\\n", " ").replace(UNKNOWN, "${{ ... }}").replace(PROJECT, "$GITHUB_WORKSPACE")
    return path, line, " ".join(text.split())


def _likely_folder(disk: Disk, command: Command) -> str:
    """An image or a pipeline's template can choose the working directory, so go by where the paths exist."""
    paths = [path for path in named_paths(command) if not path.startswith("/")]
    if is_foreign(command.folder) and not named_paths(command):
        return UNKNOWN
    if command.folder != PROJECT or not paths or any(disk.kind(path.partition("/")[0]) for path in paths):
        return command.folder
    folders = {match.partition("/")[0] for path in paths for match in disk.glob(f"*/{glob.escape(path)}")}
    if len(folders) > 1:
        return UNKNOWN
    return join(PROJECT, folders.pop()) if folders else PROJECT
