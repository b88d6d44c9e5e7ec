"""make's variables, and the functions that real Makefiles build a test command with. Any other gives UNKNOWN."""

from __future__ import annotations

import contextlib
import copy
import glob
import posixpath
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ..._model.declarations import UNKNOWN
from ..places import join
from .calls import MAX_LENGTH, TaskCall, deeper, unknown_like

ASSIGNMENT = re.compile(
    r"(?s)((?:(?:export|override|private)\s+)*)((?:[^\s:=#$]|\$\(.*?\))+?)\s*(:{1,3}|[?+!])?=\s*(.*)"
)
_DEFINE = re.compile(r"(?s)\s*((?:\w+ +)*?)define +(\S+) *([:?+!]*)=?[^\n]*\n(.*?)\n?\s*endef.*")


def stem_of(pattern: str, word: str) -> str | None:
    """Return what the ``%`` of a pattern stands for in a word, or None if the word does not fit."""
    match = re.fullmatch("(.*)".join(map(re.escape, pattern.split("%", 1))), word)
    return "".join(match.groups()) if match else None


def _patsubst(old: str, new: str, text: str) -> str:
    stems = [(word, stem_of(old.strip(), word)) for word in text.split()]
    return " ".join(word if stem is None else new.strip().replace("%", stem, 1) for word, stem in stems)


def _fits(patterns: str, word: str) -> bool:
    return any(stem_of(pattern, word) is not None for pattern in patterns.split())


_FUNCTIONS: dict[str, Callable[..., str]] = {
    "addprefix": lambda prefix, text: " ".join(prefix.strip() + word for word in text.split()),
    "addsuffix": lambda suffix, text: " ".join(word + suffix.strip() for word in text.split()),
    "dir": lambda text: " ".join(f"{posixpath.dirname(word) or '.'}/" for word in text.split()),
    "filter": lambda patterns, text: " ".join(word for word in text.split() if _fits(patterns, word)),
    "filter-out": lambda patterns, text: " ".join(word for word in text.split() if not _fits(patterns, word)),
    "findstring": lambda part, text: part if part in text else "",
    "firstword": lambda text: "".join(text.split()[:1]),
    "lastword": lambda text: "".join(text.split()[-1:]),
    "notdir": lambda text: " ".join(map(posixpath.basename, text.split())),
    "or": lambda *texts: next((text.strip() for text in texts if text.strip()), ""),
    "patsubst": _patsubst,
    "sort": lambda text: " ".join(sorted(set(text.split()))),
    "strip": lambda text: " ".join(text.split()),
    "subst": lambda old, new, text: text.replace(old, new),
}


def split_outside(text: str, separator: str, most: int = -1) -> list[str]:
    """Split at each separator that is not inside parentheses or braces."""
    parts: list[str] = []
    depth = start = 0
    for match in re.finditer(f"[(){{}}{separator}]", text):
        depth += (match[0] in "({") - (match[0] in ")}")
        if match[0] == separator and depth <= 0 and len(parts) != most:
            parts.append(text[start : match.start()])
            start = match.end()
    return [*parts, text[start:]]


class _Variable(NamedTuple):
    # It is expanded at each use. A simple variable's text is expanded already, and has its dollars doubled.
    text: str
    is_simple: bool = True
    # Whether it comes from the command line, or `override`, so that a plain assignment leaves it alone.
    is_fixed: bool = False


def _simple(value: str) -> _Variable:
    return _Variable(value.replace("$", "$$"))


class MakeVariables:
    def __init__(self, call: TaskCall, given: Sequence[str], targets: Sequence[str]) -> None:
        self._call = call
        own = {
            "CURDIR": call.folder,
            "PWD": call.folder,
            "MAKE": "make",
            "MAKECMDGOALS": " ".join(targets),
            "RM": "rm -f",
        }
        self._values = {name: _simple(value) for name, value in (own | {"SHELL": "sh"}).items()}
        self._exported: set[str] = set()
        self._depth = 0
        # Whether a file or an `eval` that is not followed may have set any variable.
        self.is_open = False
        # A make that a recipe starts gets these too.
        self._flags = shlex.join(given)
        for text in given:
            self.assign(f"override {text}")
        self._given = {name: each for name, each in self._values.items() if each.is_fixed}

    def with_values(self, values: Mapping[str, str]) -> MakeVariables:
        inner = copy.copy(self)
        inner._values = self._values | {name: _simple(value) for name, value in values.items()}
        return inner

    def with_own(self, assignments: Sequence[str]) -> MakeVariables:
        """A target's assignment yields only to the command line. What `+=` or `override` make of both is unknown."""
        if not assignments:
            return self
        inner = copy.copy(self)
        inner._values = {name: each._replace(is_fixed=name in self._given) for name, each in self._values.items()}
        for text in assignments:
            name = re.sub(r"\s*[:?+]*=.*", "", text)
            is_plain = name not in self._given or ("+=" not in text and self._values[name] == self._given[name])
            inner.assign(text if is_plain else f"override {name} = {UNKNOWN}")
        return inner

    def _get(self, name: str) -> _Variable | None:
        if name not in self._values and (value := self._call.variable(name)) is not None:
            return _Variable(value, is_simple=False)
        return self._values.get(name)

    def assign(self, text: str, *, is_sure: bool = True) -> bool:
        """Apply a statement, if it is an assignment or an ``export``."""
        match = _DEFINE.fullmatch(text) or ASSIGNMENT.fullmatch(text)
        if not match:
            if is_export := bool(re.fullmatch(r"export(\s[^:]*)?", text)):
                self._exported = self._exported | set(self.expand(text[6:]).split() or ["*"])
            return is_export
        words, name, operator, value = match[1].split(), self.expand(match[2]), match[3] or "", match[4]
        old = self._get(name)
        if "export" in words or self._call.variable(name) is not None:
            self._exported = self._exported | {name}
        if old and (operator == "?" or (old.is_fixed and "override" not in words)):
            return True
        new = _Variable(self._call.printed_by(value) if operator == "!" else value, is_simple=False)
        if operator.startswith(":") or (operator == "+" and old and old.is_simple):
            new = _simple(self.expand(value))
        if operator == "+" and old:
            new = new._replace(text=f"{old.text} {new.text if is_sure else UNKNOWN}".lstrip())
        elif not is_sure and new != old:
            new = new._replace(text=unknown_like(self.expand(f"{old.text if old else ''} {new.text}")))
        self._values[name] = new._replace(is_fixed="override" in words)
        return True

    def settled(self, assignment: str, *, is_sure: bool) -> str:
        """Return a target's own assignment as it can be applied later. ``:=`` is expanded where it is written."""
        start, equals, value = assignment.partition("=")
        if not is_sure:
            value = unknown_like(value)
        return start + equals + (_simple(self.expand(value)).text if start.endswith(":") else value)

    def exported(self) -> dict[str, str]:
        # Whether a variable from the command line is still exported after an `override` is not followed.
        env = {name: self._value(name) if self._values[name] == old else UNKNOWN for name, old in self._given.items()}
        names = self._values if "*" in self._exported else self._exported
        return env | {name: self._value(name) for name in names if name.isidentifier()} | {"MAKEFLAGS": self._flags}

    def holds(self, kind: str, condition: str) -> bool | None:
        """Decide an ``ifeq``, ``ifneq``, ``ifdef`` or ``ifndef``, if it can be."""
        if kind.endswith("def"):
            variable = self._get(self.expand(condition).strip())
            text = variable.text if variable else self._unset()
            return None if text == UNKNOWN else bool(text) == (kind == "ifdef")
        sides = split_outside(condition.strip()[1:-1], ",", 1) if condition.startswith("(") else shlex.split(condition)
        if len(sides) != 2:
            return None
        left, right = self.expand(sides[0].rstrip()), self.expand(sides[1].lstrip())
        return None if UNKNOWN in left + right else (left == right) == (kind == "ifeq")

    def expand(self, text: str) -> str:
        result = ""
        while len(result) < MAX_LENGTH:
            before, dollar, text = text.partition("$")
            if not dollar:
                return result + before
            if text[:1] not in ("(", "{"):
                result, text = result + before + ("$" if text[:1] == "$" else self._value(text[:1])), text[1:]
                continue
            opening, depth, end = text[0], 0, len(text)
            for bracket in re.finditer(r"[()]" if opening == "(" else r"[{}]", text):
                if not (depth := depth + (1 if bracket[0] == opening else -1)):
                    end = bracket.start()
                    break
            result, text = result + before + self._reference(text[1:end]), text[end + 1 :]
        return UNKNOWN

    def _unset(self) -> str:
        return UNKNOWN if self.is_open else ""

    def _value(self, name: str) -> str:
        variable = self._get(name)
        if variable is None:
            is_automatic = re.fullmatch(r"[?+|%]|[@*<^][DF]", name)
            return UNKNOWN if is_automatic or UNKNOWN in name else self._unset()
        self._depth = deeper(self._depth)
        value = self.expand(variable.text)
        self._depth -= 1
        return value

    def _reference(self, inside: str) -> str:
        if call := re.fullmatch(r"(?s)([a-z-]+)\s+(.*)", inside):
            return self._function(call[1], split_outside(call[2], ","))
        name, colon, change = self.expand(inside).partition(":")
        old, _, new = change.partition("=")
        if not colon or UNKNOWN in self._value(name):
            return self._value(name)
        start = "" if "%" in old else "%"
        return _patsubst(start + old, start + new, self._value(name))

    def _function(self, name: str, written: Sequence[str]) -> str:
        first = self.expand(written[0]).strip()
        if name in ("info", "warning", "error") or (name == "eval" and ASSIGNMENT.fullmatch(first)):
            return ""
        if name == "if" and UNKNOWN not in first:
            return self.expand(written[1] if first else ",".join(written[2:]))
        if name == "foreach" and len(written) > 2:
            words = self.expand(written[1]).split()
            return " ".join(self.with_values({first: word}).expand(",".join(written[2:])) for word in words)
        texts = [self.expand(each) for each in written]
        if name == "call":
            return self.with_values({str(number): text for number, text in enumerate(texts)})._value(first)
        if name == "shell":
            return self._call.printed_by(",".join(texts))
        if UNKNOWN in "".join(texts):
            return unknown_like(" ".join(texts))
        if name in ("abspath", "realpath"):
            return " ".join(join(self._call.folder, word) for word in first.split())
        if name == "wildcard":
            return " ".join(path for word in first.split() for path in self._matches(word))
        with contextlib.suppress(KeyError, TypeError):  # another function, or other arguments than it takes
            return _FUNCTIONS[name](*texts)
        return unknown_like(" ".join(texts))

    def _matches(self, pattern: str) -> list[str]:
        """What is outside the project, or is missing from it, may be on the machine all the same."""
        start = re.sub(r"[^/]*[*?[].*", "", pattern)
        found = self._call.locate(join(self._call.folder, start))
        if not found:
            return [UNKNOWN] if pattern.startswith(("/", "~")) else []
        if start == pattern:
            return [pattern]
        return [
            start + path[len(found) + 1 :]
            for path in self._call.disk.glob(f"{glob.escape(found)}/{pattern[len(start) :]}")
        ]
