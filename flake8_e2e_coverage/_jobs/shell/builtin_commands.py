"""What the shell does itself for a command: assignments, functions, ``cd``, ``exit`` and the like."""

from __future__ import annotations

import fnmatch
import itertools
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from tree_sitter import Node

from ..._model.declarations import UNKNOWN
from . import programs
from .expansion import merge, outliving, plain
from .syntax import text_of

if TYPE_CHECKING:
    from .interpreter import Shell


def assign(shell: Shell, node: Node) -> None:
    name, value = text_of(node.children[0]), node.child_by_field_name("value")
    old = shell.variables.get(name, ()) if node.children[1].type == "+=" else ()
    if "[" in name:
        name = name.partition("[")[0]
        shell.variables[name] = (UNKNOWN,)
    elif value and value.type == "array":
        shell.variables[name] = (*old, *shell.words(each for each in value.named_children if each.type != "comment"))
    else:
        shell.variables[name] = ("".join(old[:1]) + shell.string(value), *old[1:])
    if "-allexport" in shell.variables:
        shell.exported = shell.exported | {name}


def declare(shell: Shell, node: Node, parts: Sequence[Node]) -> None:
    keyword = node.children[0].type
    for part in parts:
        is_assignment = part.type == "variable_assignment"
        for word in [text_of(part.children[0])] if is_assignment else shell.words([part]):
            name, equals, value = word.partition("=")
            if keyword in ("local", "declare") and not re.match(r"\w+ -\w*g", text_of(node)):
                shell.shadowed.setdefault(name, shell.variables.get(name))
            if keyword == "export" or re.match(r"\w+ -\w*x", text_of(node)):
                shell.exported = shell.exported | {name}
            if is_assignment:
                assign(shell, part)
            elif UNKNOWN in name:  # export $(cat .env)
                shell.open_environment(text_of(node))
            elif name.isidentifier() and (equals or keyword in ("local", "unset", "declare")):
                shell.variables[name] = (value,) if equals else ()
        if re.match(r"\w+ -\w*[Ani]", text_of(node)):  # associative arrays, references and integers
            shell.forget([text_of(part).partition("=")[0]])


def call(shell: Shell, words: Sequence[str]) -> bool | None:
    """Follow a command. Return whether it succeeds, if that is certain."""
    name, *arguments = (plain(word) for word in words)
    if name in shell.functions and shell.calls.count(name) < 2:
        with programs.as_wrapper(shell, arguments):
            outer, shell.shadowed = shell.shadowed, {"@": shell.variables.get("@")}
            shell.variables["@"] = tuple(words[1:])
            shell.follow(*shell.functions[name], name)
            shell.restore(shell.shadowed)
            shell.shadowed = outer
    elif name in ("time", "exec") and (command := list(itertools.dropwhile("-p".__eq__, words[1:]))):
        status = call(shell, ["env", *command] if command[0].startswith("-") else command)
        return call(shell, ["exit"]) if name == "exec" else status
    elif UNKNOWN in name and name != UNKNOWN and (fitting := _functions_like(shell, name)):
        for function in fitting:
            with shell.child():
                shell.doubt_the_rest(name.replace(UNKNOWN, "..."))
                call(shell, [function, *words[1:]])
    elif name in ("true", ":", "false"):
        return name != "false"
    elif name in ("exit", "return", "break", "continue"):
        if name != "exit" or arguments[:1] in ([], ["0"], [UNKNOWN]):  # after a failure, no later step runs
            state = outliving(shell.variables) if name == "exit" else shell.variables
            shell.jumps[name] = merge(shell.jumps.get(name, {}), state)
        shell.variables = {}
    elif name in ("cd", "pushd", "popd"):
        _change_folder(shell, name, [word for word in words[1:] if not re.match("-.", word)])
    elif name == "shift" and "@" in shell.variables:
        count = "".join(arguments[:1]) or "1"
        values = shell.variables["@"]
        left = values[int(count[:9]) :] if count.isdecimal() else (UNKNOWN,)
        shell.variables["@"] = left or ((UNKNOWN,) if UNKNOWN in values[-1:] else ())
    elif name == "set":
        shell.set_options(list(itertools.takewhile("--".__ne__, arguments)))
        if "--" in arguments:
            shell.variables["@"] = tuple(arguments[arguments.index("--") + 1 :])
    elif name == "shopt":
        shell.restore({f"-{option}": ("on",) if "-s" in arguments else None for option in arguments[1:]})
    elif name in ("read", "mapfile", "readarray", "getopts", "let") or (name, *arguments[:1]) == ("printf", "-v"):
        shell.forget([re.split(r"\W", word)[0] for word in arguments])
    else:
        programs.start(shell, [name, *arguments])
    return None


def _functions_like(shell: Shell, name: str) -> list[str]:
    shell.replay.note_names(" ".join(shell.functions))
    return fnmatch.filter(shell.functions, name.replace(UNKNOWN, "*"))


def _change_folder(shell: Shell, name: str, arguments: Sequence[str]) -> None:
    here, stack = shell.variables["PWD"], shell.variables.get("DIRSTACK", ())
    target = plain(arguments[0]) if arguments else UNKNOWN
    if name == "popd":
        there, shell.variables["DIRSTACK"] = stack[:1] or (UNKNOWN,), stack[1:]
    else:
        there = shell.variables.get("OLDPWD", (UNKNOWN,)) if target == "-" else (shell.absolute(target),)
    if name == "pushd":
        shell.variables["DIRSTACK"] = here + stack
    shell.variables["OLDPWD"], shell.variables["PWD"] = here, there
