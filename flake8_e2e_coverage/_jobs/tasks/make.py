"""make: the rules of a Makefile, and the recipes that a call runs for its targets and their prerequisites."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..._model.declarations import UNKNOWN
from ..places import join
from .calls import File, TaskCall, TaskLine, Unfollowed, deeper, for_name, split_options, unknown_like, values_of
from .make_variables import ASSIGNMENT, MakeVariables, split_outside, stem_of

_WITH_VALUES = "-C --directory -f --file --makefile -I --include-dir -o -W"
_CONDITIONAL = re.compile(r"(else\s+)?(ifn?eq|ifn?def)\b\s*(.*)|(else|endif)\s*")
# A statement: a `define` up to its `endef`, or a line with those that continue it.
_STATEMENT = re.compile(r"(?m)^ *(?P<define>(?:(?:export|override) +)*define (?s:.*?)^\s*endef.*)\n|(?:\\\n|.)*\n")
_RUNS_NOTHING = re.compile(r"(?<!-)-[a-ik-z]*[hnqtv]|--(dry-run|help|just-print|question|touch|version)")
_IN_DOUBT = "a condition in the Makefile"


class _RecipeLine(NamedTuple):
    text: str
    path: str
    line: int
    is_sure: bool


class _MakeRule(NamedTuple):
    target: str
    prerequisites: list[str]
    recipe: list[_RecipeLine]
    is_sure: bool
    stem: str = ""
    # Whether it has two colons, so that its recipe replaces no other.
    is_added: bool = False


def lines(call: TaskCall) -> Iterator[TaskLine]:
    options, others, rest = [], [], [*shlex.split(call.variable("MAKEFLAGS") or ""), *call.words]
    while rest:
        more, rest = split_options(rest, _WITH_VALUES)
        options += more
        word, *rest = rest or [""]
        is_count = more and more[-1][0] in ("-j", "--jobs", "-l") and re.fullmatch(rf"[\d.{UNKNOWN}]+", word)
        others += [word] if word not in ("", "--") and not is_count else []
    flags = " ".join(name for name, _ in options)
    if _RUNS_NOTHING.search(flags):
        return
    for folder in values_of(options, "-C", "--directory"):
        call = call.at(folder)
    names = values_of(options, "-f", "--file", "--makefile")
    files = [file for name in names or ("GNUmakefile", "makefile", "Makefile") if (file := call.file(name))]
    if not files:
        raise Unfollowed
    targets = [word for word in others if not ASSIGNMENT.fullmatch(word)]
    makefile = _Makefile(call, MakeVariables(call, [word for word in others if word not in targets], targets))
    for file in files if names else files[:1]:
        makefile.read(file)
    is_ignored = re.search(r"(?<!-)-[a-z]*i|--ignore-errors", flags)
    for target in targets or makefile.variables.expand("$(.DEFAULT_GOAL)").split():
        for line in makefile.lines_for(target):
            yield line._replace(muted_by="-i") if is_ignored else line


def _is_taken(conditions: Sequence[bool | None]) -> bool | None:
    """Tell whether the last branch of a conditional is the first that holds."""
    *earlier, last = conditions
    if True in earlier or last is False:
        return False
    return None if None in conditions else True


class _Makefile:
    def __init__(self, call: TaskCall, variables: MakeVariables) -> None:
        self.variables = variables
        self._call = call
        self._rules: dict[str, list[_MakeRule]] = {}
        # The assignments that hold only for a target or a pattern, and for its prerequisites.
        self._assignments: list[tuple[str, str]] = []
        # For each open conditional, whether each of its conditions so far holds. None is doubt.
        self._conditionals: list[list[bool | None]] = []
        self._made: set[str] = set()

    def read(self, file: File, depth: int = 0) -> None:
        recipe: list[_RecipeLine] | None = None
        self.variables.assign(f"MAKEFILE_LIST += {file.folder}/{file.path.rpartition('/')[2]}")
        number = 1
        for match in _STATEMENT.finditer(file.text + "\n"):
            raw, line, number = match[0][:-1], number, number + match[0].count("\n")
            holds = [_is_taken(each) for each in self._conditionals]
            text = re.sub(r"(?<!\\)#.*", "", re.sub(r"\s*\\\n\s*", " ", raw)).replace("\\#", "#").lstrip()
            if raw.startswith("\t") and recipe is not None:
                if False not in holds:
                    recipe.append(_RecipeLine(raw[1:], file.path, line, None not in holds))
            elif conditional := _CONDITIONAL.fullmatch(text):
                self._branch(conditional)
            elif text.strip() and False not in holds:
                statement = _RecipeLine(match["define"] or text, file.path, line, None not in holds)
                recipe = self._statement(statement, depth)
        for name, value in re.findall(r"\$\(eval +(?:export +)?(\w+) *[:?+]*=(.*)", file.text):
            self.variables.assign(f"{name} = {unknown_like(value)}")

    def _branch(self, conditional: re.Match[str]) -> None:
        chained, kind, condition, bare = conditional.groups()
        earlier = self._conditionals.pop() if (chained or bare) and self._conditionals else []
        if bare != "endif":
            self._conditionals.append([*earlier, self.variables.holds(kind, condition) if kind else True])

    def _statement(self, statement: _RecipeLine, depth: int) -> list[_RecipeLine] | None:
        """Return the recipe that the following lines belong to, if the statement is a rule."""
        text, variables = statement.text, self.variables
        if variables.assign(text, is_sure=statement.is_sure):
            return None
        if include := re.fullmatch(r"([-s]?)include\s+(.*)", text):
            for name in variables.expand(f"$(foreach x,{include[2]},$(or $(wildcard $x),$x))").split():
                if file := self._call.file(name):
                    self.read(file, deeper(depth))
                variables.is_open |= not file and (UNKNOWN in name or not include[1])
            return None
        head, *inline = split_outside(text, ";", 1)
        targets, *parts = split_outside(head, ":", 1)
        if not parts:
            variables.is_open |= "eval" in text
            return None
        names = variables.expand(targets).split()
        if ASSIGNMENT.fullmatch(rest := text[len(targets) :].lstrip(": ")):
            own = variables.settled(rest, is_sure=statement.is_sure)
            self._assignments += [(name, own) for name in names]
            return None
        *pattern, needed = variables.expand(parts[0].lstrip(":")).replace("|", " ").split(":", 1)
        recipe = [statement._replace(text=each) for each in inline]
        for name in names:
            stem = (stem_of(pattern[0].strip(), name) or "") if pattern else ""
            prerequisites = (needed.replace("%", stem) if pattern else needed).split()
            rule = _MakeRule(name, prerequisites, recipe, statement.is_sure, stem, parts[0].startswith(":"))
            self._rules.setdefault(name, []).append(rule)
            if not re.match(r"\.[^/]*$|.*%", name):
                variables.assign(f".DEFAULT_GOAL ?= {name}")
        return recipe

    def _listed(self, special: str) -> list[str]:
        return [name for rule in self._rules.get(special, ()) for name in rule.prerequisites]

    def lines_for(self, target: str) -> Iterator[TaskLine]:
        if UNKNOWN not in target and not self._rules_for(target) and not self._exists(target):
            raise Unfollowed
        names = [name.replace("%", UNKNOWN) for name in self._rules if not name.startswith(".")]
        return for_name(target, [*names, target], lambda name: self._make(name, self.variables, 0))

    def _exists(self, target: str) -> bool:
        return target not in self._listed(".PHONY") and bool(self._call.locate(join(self._call.folder, target)))

    def _rules_for(self, target: str) -> list[_MakeRule]:
        rules = self._rules.get(target, [])
        if any(rule.recipe for rule in rules) or target in self._listed(".PHONY") or self._exists(target):
            return rules
        stems = [(stem_of(name, target), each) for name in self._rules if "%" in name for each in self._rules[name]]
        fitting = [rule._replace(stem=stem) for stem, rule in stems if stem and rule.recipe]
        if not fitting:
            return rules
        best = min(fitting, key=lambda rule: len(rule.stem))
        return [best._replace(prerequisites=[each.replace("%", best.stem) for each in best.prerequisites]), *rules]

    def _make(self, target: str, outer: MakeVariables, depth: int) -> Iterator[TaskLine]:
        if target in self._made:
            return
        self._made.add(target)
        rules = self._rules_for(target)
        variables = outer.with_own([text for name, text in self._assignments if stem_of(name, target) is not None])
        with_recipe = [rule for rule in rules if rule.recipe]
        last = [rule for rule in with_recipe if rule.is_sure and not rule.is_added][-1:]
        running = [rule for rule in with_recipe if rule.is_added or not rule.is_sure or rule in last]
        needed = [
            (name, rule) for rule in sorted(rules, key=lambda rule: rule not in last) for name in rule.prerequisites
        ]
        for name, rule in needed:
            for line in for_name(name, [*self._rules, name], lambda each: self._make(each, variables, deeper(depth))):
                yield line if rule.is_sure else line._replace(depends_on=_IN_DOUBT)
        is_due = not self._exists(target) or not all(self._exists(name) for name, _ in needed)
        for rule in running if is_due or needed else ():  # a file that needs nothing is up to date
            names = list(dict.fromkeys(name for name, _ in needed))
            automatic = {"@": target, "*": rule.stem, "<": "".join(names[:1]), "^": " ".join(names)}
            for line in self._recipe(rule, variables.with_values(automatic)):
                yield line if is_due else line._replace(depends_on=f"whether {target} is up to date")

    def _recipe(self, rule: _MakeRule, variables: MakeVariables) -> Iterator[TaskLine]:
        options = variables.expand("$(SHELL) $(.SHELLFLAGS)").split()
        commands: Sequence[_RecipeLine] = rule.recipe
        is_one_shell = ".ONESHELL" in self._rules
        if is_one_shell:
            text = "\n".join([commands[0].text, *(each.text.lstrip("@+-") for each in commands[1:])])
            commands = [commands[0]._replace(text=text, is_sure=all(each.is_sure for each in commands))]
        env = variables.exported()
        is_ignored = ".IGNORE" in self._rules and rule.target in (self._listed(".IGNORE") or [rule.target])
        for command in commands:
            text = variables.expand(command.text).replace("\\\n\t", "\\\n")
            for part in [text] if is_one_shell else re.split(r"(?<!\\)\n", text):
                prefix = re.split(r"[^@+\s-]", part)[0] + re.split(r"[^@+\s-]", command.text)[0]
                line = TaskLine(part.lstrip("@+- \t"), command.path, command.line, self._call.folder, env, options)
                if is_ignored or "-" in prefix:
                    line = line._replace(muted_by=".IGNORE" if is_ignored else "-")
                yield line if command.is_sure else line._replace(depends_on=_IN_DOUBT)
