"""Following a step or a statement once for each state that it depends on. Many jobs share their set-up scripts."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tree_sitter import Node

from .expansion import merge
from .syntax import text_of

if TYPE_CHECKING:
    from .interpreter import Shell

# Variables that a statement can depend on without naming them. Options, which start with "-", count too.
_IMPLICIT = ("PWD", "OLDPWD", "DIRSTACK", "PYTEST_ADDOPTS", "CIBW_TEST_COMMAND", "IFS")
# `$1`, `shift`, what may be `set --`, and a `for` without `in`.
_USES_ARGUMENTS = re.compile(r"\$\{?[@*#1-9]|\bshift\b|\bset\s.*(--|[$`\\])|\bfor\s+\w+\b(?!\s+in\b)")


class Replay:
    """Serves one shell, and shares what it learns with all that read the same disk."""

    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._is_on = shell.disk.files.shortcuts.repeated_statements
        # For each step and the state before it, the commands that the step found and the state after it.
        self._steps: dict[object, Any] = shell.disk.known.setdefault("steps", {})
        # For each statement's text: the names that it and its callees use, and its effect for each state of those.
        self._effects: dict[str, tuple[set[str], dict[object, Any]]] = shell.disk.known.setdefault("effects", {})
        # The names in each text followed so far. They are the variables that a statement may read.
        self._named: list[set[str]] = []

    def note_names(self, text: str, *, has_own_arguments: bool = False) -> None:
        """Note that the statement in hand also depends on the names in this text."""
        self._named.append(_names_in(text) - {"@"} if has_own_arguments else _names_in(text))

    def step(self, step: object, follow: Callable[[], None]) -> None:
        shell = self._shell
        state = frozenset(shell.variables.items()), tuple(shell.places.items()), shell.doubts_defaults
        key = step, state, bool(shell.commands)
        if self._is_on and key in self._steps:
            commands, variables, places, shell.doubts_defaults = self._steps[key]
            shell.commands += commands
            shell.variables, shell.places = dict(variables), dict(places)
            return
        first = len(shell.commands)
        follow()
        self._steps[key] = shell.commands[first:], dict(shell.variables), dict(shell.places), shell.doubts_defaults

    def statement(self, node: Node) -> None:
        """Follow a statement, or replay its effect if it has run with the same variables and found no command."""
        shell, text = self._shell, text_of(node)
        if not self._is_on or node.type == "function_definition":
            shell.run(node)
            return
        names, effects = self._effects.get(text) or self._effects.setdefault(text, (set(_names_in(text)), {}))
        exits = shell.jumps.pop("exit", {})
        before, places, exported = dict(shell.variables), dict(shell.places), shell.exported
        others = self._other_effects()
        # Whether a variable may be set, or holds a test command, is judged from the text of the statement's script.
        written = (site.script.text for site in reversed(shell.sites) if site.script.lines)
        scripts = shell.script.text, "" if shell.script.lines else next(written, "")

        def inputs() -> object:
            values = frozenset(item for item in before.items() if item[0] in names or item[0][:1] in "<>?-")
            called = frozenset(shell.functions[name][1] for name in shell.functions.keys() & names)
            moved = frozenset(places.items())
            return values, called, frozenset(exported & names), moved, shell.doubts_defaults, scripts

        key, known_names = inputs(), len(names)
        if effect := effects.get(key):
            changes, made, more_exported, unknown, shell.jumps["exit"] = effect
            shell.restore(changes)
            shell.places, shell.exported = dict(made), exported | more_exported
            shell.unknown_commands += unknown
        else:
            first, unknown = len(self._named), shell.unknown_commands
            shell.run(node)
            names.update(*self._named[first:])
            del self._named[first:]
            if self._other_effects() == others:
                changes = {name: shell.variables.get(name) for name, _ in before.items() ^ shell.variables.items()}
                unknown, exited = shell.unknown_commands - unknown, shell.jumps.get("exit", {})
                key = key if len(names) == known_names else inputs()
                effects[key] = changes, dict(shell.places), shell.exported - exported, unknown, exited
        shell.jumps["exit"] = merge(exits, shell.jumps.get("exit", {}))
        self._named.append(names)

    def _other_effects(self) -> object:
        shell = self._shell
        jumps = {name: state for name, state in shell.jumps.items() if state and name != "exit"}
        is_reached = bool(shell.variables)
        return len(shell.commands), is_reached, shell.functions, jumps, {**shell.shadowed}, shell.doubts_defaults


@functools.lru_cache(maxsize=2048)
def _names_in(text: str) -> set[str]:
    """Return all the variables and functions that a text may use."""
    arguments = ["@"] if _USES_ARGUMENTS.search(text) else []
    return {*re.findall(r"\w+", text), *re.findall(r"[\w:.-]+", text), *arguments, *_IMPLICIT}
