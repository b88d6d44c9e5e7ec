"""The recipes that a ``make`` command would run, closely enough to tell whether they run tests."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase

from ..._model.declarations import UNKNOWN

# Variables in variables are followed this deep, and a longer value than this is a list of files.
_MAX_NESTING = 4
_MAX_VALUE_LENGTH = 1000
_RULE = re.compile(r"(?m)^([^\s:=][^:=\n]*)::?(?![:=])([^;\n]*)(.*(?:\n+\t.*)*)")


def recipes(arguments: Sequence[str], read: Callable[[str], str]) -> str:
    """Return, as shell text, those of the targets and of all that they need."""
    line = " ".join(arguments)
    folder = "/".join(re.findall(r"(?:^| )(?:-C ?|--directory[= ])(\S+)", line)) or "."
    names = re.findall(r"(?:^| )(?:-f ?|--file[= ])(\S+)", line) or ["GNUmakefile", "Makefile", "makefile"]
    text = ""
    for name in names:
        text += read(f"{folder}/{name}").replace("\\\n", " ") + "\n"
        names += sorted(set(re.findall(r"(?m)^-?include +(\S+)", text)) - set(names))
    values = {"MAKE": "make", "PYTEST": "pytest", "CURDIR": "."}
    values |= dict(re.findall(r"(?m)^(?:export +)?([\w.]+) *[:?]*= *(.*)", text))
    for _ in range(_MAX_NESTING):
        text = re.sub(r"(?<!\$)\$[({]([^(){}\n]*)[)}]", lambda m: values.get(m[1], UNKNOWN)[:_MAX_VALUE_LENGTH], text)
    text = re.sub(r"(?m)^(#|ifn?eq|ifn?def|else|endif|\.PHONY).*\n", "", text).replace("$$", "$")
    rules = [(made.split(), needed.split(), recipe) for made, needed, recipe in _RULE.findall(text)]
    targets = re.sub(rf"(^| )(-[Cf] ?\S+|-j ?[\d{UNKNOWN}]*|-\S+|\S+=\S*)", " ", line).split()
    targets = targets or values.get(".DEFAULT_GOAL", "").split() or [made[0] for made, _, _ in rules[:1]]
    lines = []
    for target in targets:
        for made, needed, recipe in rules:
            if any(_fits(target, name) for name in made):
                targets += [name for name in needed if name not in targets and name != UNKNOWN]
                lines += [each.lstrip("\t ;@+-") for each in recipe.split("\n")]
    return "".join(f"(cd {shlex.quote(folder)}\n{each}\n)\n" for each in lines if each)


def _fits(target: str, rule: str) -> bool:
    return fnmatchcase(target, rule.replace("%", "*")) or fnmatchcase(rule, target.replace(UNKNOWN, "*"))
