"""Following the lines that a task runner would run."""

from __future__ import annotations

import fnmatch
import functools
import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..._model.declarations import UNKNOWN
from ..._support.errors import UserError
from ..commands import mute
from ..tasks import RUNNERS
from ..tasks.calls import TaskCall, TaskLine, Unfollowed
from .expansion import plain
from .found import add_command
from .settable import is_provided
from .syntax import Script

if TYPE_CHECKING:
    from .interpreter import Shell

# More than a hundred environments of a hundred commands each.
MAX_LINES = 20_000


def follow_task(shell: Shell, name: str, words: Sequence[str]) -> bool:
    """Return False if the runner's file or the task is not found."""
    call = TaskCall(words, shell.get("PWD"), functools.partial(_variable, shell), shell.locate, shell.disk)
    try:
        lines = list(itertools.islice(RUNNERS[name](call), MAX_LINES + 1))
        if len(lines) > MAX_LINES:
            raise UserError(f"it has more than {MAX_LINES:,} commands")
    except Unfollowed:
        return False
    # A setting of the wrong type would stop the runner itself, too.
    except (UserError, AttributeError, LookupError, TypeError, ValueError) as error:
        cause = error if isinstance(error, UserError) else "a setting has a form that is not known"
        add_command(shell, "runner", name, cause=f"the tasks of {name} cannot be read: {cause}")
        return True
    for line in lines:
        _follow(shell, line)
    return True


def _variable(shell: Shell, name: str) -> str | None:
    shell.replay.note_names(name)
    if name in shell.variables:
        return shell.get(name) if name in shell.exported else None
    return UNKNOWN if shell.lookup(name) or (name.isupper() and is_provided(name)) else None


def _follow(shell: Shell, line: TaskLine) -> None:
    first = len(shell.commands)
    with shell.process(line.options):
        if line.passed is not None:
            names = [name for name in shell.variables if name.isidentifier()]
            dropped = {name for name in names if not any(fnmatch.fnmatch(name, each.upper()) for each in line.passed)}
            shell.restore(dict.fromkeys(dropped))
        shell.export({**line.env, "PWD": line.folder})
        shell.restore({"@": tuple(line.arguments)})
        if line.depends_on:
            shell.doubt_the_rest(line.depends_on)
        rows = range(line.line, line.line + line.text.count("\n") + 1) if line.path else ()
        shell.follow(Script(plain(line.text), line.path, rows), name=f"{line.path}:{line.line}:{line.text}")
    if line.muted_by:
        mute(shell.commands, first, f"`{line.muted_by}` hides its failure; remove that")
