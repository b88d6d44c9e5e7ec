"""The settings and strings in a value, held against the clues."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence

from ..._infer.containers import template_of
from ..._infer.evaluator import Evaluator
from ..._infer.running.objects import as_dict
from ..._infer.values import (
    Const,
    Either,
    Instance,
    Map,
    Member,
    Origin,
    Ref,
    Seq,
    Unknown,
    Value,
    arms_of,
    is_missing,
    walk,
)
from ..._model.declarations import UNKNOWN
from ..clues import Clue, Name, ends_with, name_from
from ..taxonomy import EvidenceRules
from .roles import role_of
from .texts import as_value, from_json, place_of, strings_given, strings_in
from .trace import Hit, Stage, Trace

# With a space before another flag, it is a whole command line.
_FLAG = re.compile(r"--([A-Za-z][\w.-]*)(?:=(?!.*\s--)(.*))?", re.DOTALL)
_FLAG_IN_COMMAND = re.compile(r"(?<!\S)--[A-Za-z]")
# A comment in a command line, and a backslash that joins two lines.
_NO_WORDS = re.compile(r"(?m)^\s*#.*|\\\n")
_NAME = re.compile(r"[^\W\d][\w-]*")
_SHELL_VARIABLE = re.compile(r"\$(\{[^{}]*\}|\w+)")
# Stand for a value that is given but is no constant, one that is not given, one that cannot be read, and a flag that
# may have a value.
_SOMETHING, _MISSING, _UNREADABLE, _BARE_OR_UNREADABLE = object(), object(), object(), object()
# A setting has a name for each way in which it is reached.
Names = Sequence[Name]
# The trace of each value, and the steps that it took. The value is kept, so that no other can take its id.
Scanned = dict[object, tuple[Value, Trace, int]]


class ValueScanner:
    """Puts what it finds into one trace. ``file`` is where the code that uses the values is."""

    def __init__(self, rules: EvidenceRules, evaluator: Evaluator, file: str, stage: Stage, scanned: Scanned) -> None:
        self.trace = Trace()
        self._rules = rules
        self._evaluator = evaluator
        self._file = file
        self._stage = stage
        self._scanned = scanned

    def _fork(self) -> ValueScanner:
        return ValueScanner(self._rules, self._evaluator, self._file, self._stage, self._scanned)

    def alone(self, value: Value, holders: Names, *, as_setting: bool = False) -> Trace:
        """Return the trace of just this value, which must not be changed. Many values and cases share their parts."""
        key = id(value), as_setting, self._file, self._stage, *holders
        budget = self._evaluator.budget
        if key in self._scanned:
            _, trace, steps = self._scanned[key]
            budget.spend(steps)  # whether a case reaches the limit must not depend on the cases before it
            return trace
        own, left = self._fork(), budget.left
        trace = own.setting(holders, value.origin, value) if as_setting else own.value(value, holders)
        if (steps := left - budget.left) > 1:
            self._scanned[key] = value, trace, steps
        return trace

    def setting(self, names: Names, origin: Origin, value: Value, *, inside: bool = True) -> Trace:
        """``origin`` is that of its keyword, key or flag. With ``inside``, what the value holds counts too."""
        if names[0] and (candidates := self._rules.clues_with_part(names[0][-1:])):
            readings = list(self._readings(value))
            # The test's own line says more than that of a helper which only passes the value on.
            written = _original(value).origin
            if written.source is self._evaluator.source is not origin.source:
                origin = written
            is_ignored = self._is_ignored(names)
            if self._stage == "arrives" and all(isinstance(each, tuple) for each in readings):
                self.trace.arrived.add(names[0][-1])
            for pair, clue in () if is_ignored else candidates:
                words = (clue.word_in(form) for each in readings if isinstance(each, tuple) for form in each)
                hit = Hit(origin, clue, self._stage, next(filter(None, words), ""))
                self._note(pair, hit, {_judge(clue, names, each) for each in readings})
        return self.value(value, names) if inside else self.trace

    def _is_ignored(self, names: Names) -> bool:
        return any(ends_with(name, ignored) for name in names for ignored in self._rules.ignored)

    def _place_of_name(self, key: Value, name: Name) -> Origin:
        if not self._rules.clues_with_part(name[-1:]):
            return key.origin
        return place_of(key, lambda text: name[-1] in text.replace("-", "_"))

    def _carried(self, value: Const | Unknown, holders: Names) -> None:
        """Note the parameters and entries whose values went into this one, unless it has their name itself."""
        pending = [(value, {name[-1] for name in holders if name})]
        seen: set[int] = set()
        for part, spelt in pending:
            if isinstance(part, Const) and part.setting and part.setting[-1] not in spelt:
                self.setting([part.setting], part.origin, part, inside=False)
            inner = [each for each in part.made_of if id(each) not in seen and each.made_of]
            if inner:
                seen.update(map(id, inner))
                words = spelt.union(re.findall(r"\w+", re.sub(r"(?<=\w)-", "_", template_of(part))))
                pending += [(each, words) for each in inner]

    def doubt_names_in(self, texts: Iterable[str], origin: Origin, file: str) -> Trace:
        """A string that spells a setting has gone through code that is not followed, so that may have any value."""
        for name in {name_from(word) for text in texts for word in _NAME.findall(text)}:
            for pair, clue in self._rules.clues_with_part(name):
                if clue.name[-1:] == name:
                    self.trace.doubts.setdefault((pair, file), Hit(origin, clue))
        return self.trace

    def _note(self, pair: tuple[str, str], hit: Hit, truths: set[bool | None]) -> None:
        if truths == {True}:
            self.trace.common.setdefault(pair, hit)
        elif truths - {False}:
            self.trace.doubts.setdefault((pair, self._file), hit)

    def _readings(self, value: Value) -> Iterator[object]:
        """Yield each thing that a setting can be, as a tuple of the forms in which a clue may know it."""
        for arm in arms_of(self._evaluator.imports.follow(value)):
            arm = self._evaluator.imports.follow(arm)
            if isinstance(arm, Const):
                yield arm.value if arm.value is _BARE_OR_UNREADABLE else (arm.value,)
            elif isinstance(arm, Member):
                yield (arm.name, *(each.value for each in [arm.value] if isinstance(each, Const)))
            elif isinstance(arm, Seq):
                texts = [each.value for each in arm.items if isinstance(each, Const) and isinstance(each.value, str)]
                yield (_SOMETHING, *texts) if arm.items else ("",)
            elif isinstance(arm, Map) and not arm.entries:
                yield _UNREADABLE if arm.rest else ("",)
            elif is_missing(arm):
                yield _MISSING
            elif isinstance(arm, Unknown | Ref | Either):
                is_object = isinstance(arm, Unknown) and arm.call and role_of(arm.call.node, arm.callee) == "settings"
                yield (_SOMETHING,) if is_object else _UNREADABLE
            else:
                yield (_SOMETHING,)

    def value(self, value: Value, holders: Names = ((),)) -> Trace:
        self._evaluator.budget.spend(1)
        value = self._evaluator.imports.follow(value)
        is_handed_on = self._stage == "arrives"
        if isinstance(value, Const | Unknown) and value.made_of and is_handed_on and not self._is_ignored(holders):
            self._carried(value, holders)
        if isinstance(value, Const) and isinstance(value.value, str):
            self._string(value, holders)
        elif isinstance(value, Map):
            self._entries(value, holders)
        elif isinstance(value, Seq):
            self.trace.add(self._flags(value, holders).settle())
        elif isinstance(value, Member):
            self.value(value.value, holders)
        elif isinstance(value, Instance):
            self._entries(as_dict(value), holders)
        elif isinstance(value, Either):
            self.trace.add_one_of([self.alone(arm, holders) for arm in value.arms], self._file)
        elif isinstance(value, Unknown):
            self._parts(value, holders)
        return self.trace

    def _parts(self, value: Unknown, holders: Names) -> None:
        """What cannot be read still has its strings and its keywords."""
        if value.text:
            self.trace.has_open_text = True
            self._string(value, holders)
        if value.call:
            role = role_of(value.call.node, value.callee)
            # A call that the test makes has been seen where it is made.
            if role in ("value", "settings") or (role == "call" and not value.call.context.scope.is_in_test):
                for part in (*value.parts, *(value.callee.parts if isinstance(value.callee, Unknown) else ())):
                    self.value(part, holders)
            # What a library's call gives is as a rule a result, and seldom its arguments again.
            if self._stage == "arrives" and role != "settings":
                self.doubt_names_in(strings_given(value), value.origin, self._file if role == "value" else "")
            return
        for part in value.parts:
            if isinstance(part, Const | Unknown) or (value.text and isinstance(part, Either)):
                self.value(part, holders)
            else:  # some item of it is picked, or it is changed
                self.trace.add_perhaps(self.alone(part, holders), self._file)
                if isinstance(part, Seq) and self._stage == "arrives":
                    self.doubt_names_in(strings_in(part), value.origin, "")

    def _entries(self, entries: Map, holders: Names) -> None:
        # A dict that is handed on is also the value of the parameter or variable that held it.
        for name in entries.holders if self._stage == "arrives" and not self._is_ignored(holders) else ():
            if not any(each[-1:] == name[-1:] for each in holders):
                self.setting([name], entries.origin, entries, inside=False)
        holders = list(dict.fromkeys([*holders, *entries.holders]))
        for key, value in entries.entries.values():
            if isinstance(key.value, str):
                name = name_from(key.value)
                self.setting([holder + name for holder in holders], self._place_of_name(key, name), value)
            else:
                self.value(value, holders)
        if entries.rest:
            self._parts(entries.rest, holders)
            if may_hold_anything(entries.rest):
                self.setting(holders, entries.rest.origin, entries.rest, inside=False)

    def _flags(self, listed: Seq, holders: Names) -> Trace:
        """Return what a list holds. Its flags are still stores, since a later one of the same name wins."""
        own = self._fork()
        items = [self._evaluator.imports.follow(item) for item in listed.items]
        taken = None
        for item, following in zip(items, [*items[1:], None], strict=False):
            if item is taken:  # it has been seen as a flag's value, under that name
                taken = None
                continue
            flags = [_FLAG.fullmatch(template_of(arm)) for arm in arms_of(item)]
            if any(flags):
                arms = [self._flag(flag, item, following, listed.complete) for flag in flags]
                own.trace.add_one_of(arms, self._file)
                is_taken = all(flag and flag[2] is None for flag in flags) and _is_value(following, listed.complete)
                taken = following if is_taken else None
            elif ends := _possible_ends(item):
                own.trace.add_one_of([self._flags(each, holders) for each in ends], self._file)
            else:
                own.trace.add(self.alone(item, holders))
        return own.trace

    def _flag(self, flag: re.Match[str] | None, word: Value, following: Value | None, is_complete: bool) -> Trace:
        """Return it as a store, since a later flag of the same name wins."""
        trace = Trace()
        if flag is None:
            return trace
        name = name_from(flag[1])
        origin = self._place_of_name(word, name)
        value: Value = Const(origin, True)
        if flag[2] is not None:
            value = as_value(flag[2], origin)
            if isinstance(word, Const | Unknown) and self._stage == "arrives" and not self._is_ignored([name]):
                self._carried(word, [name])
        elif following and _is_value(following, is_complete):
            value = following
        elif isinstance(following, Unknown) and not following.text.startswith("--") and not _possible_ends(following):
            value = Const(origin, _BARE_OR_UNREADABLE)
        trace.stores[name] = self._fork().setting([name], origin, value)
        if name[0].startswith("no_"):
            trace.stores[name_from(flag[1][3:])] = Trace()
        return trace

    def _string(self, string: Const | Unknown, holders: Names) -> None:
        text, origin = template_of(string), string.origin
        for pair, clue in self._rules.clues_with_part(()):
            if (truth := clue.holds_for(text)) is not False:
                place = place_of(string, lambda each: bool(clue.holds_for(each)))
                self._note(pair, Hit(place, clue, self._stage, clue.word_in(text) or ""), {truth})
        if text.lstrip().startswith("{"):
            self.value(from_json(string), holders)
        elif _FLAG_IN_COMMAND.search(text) and (words := _words(text)) != [text]:
            # Only a flag needs to know where it is from.
            items = [
                as_value(each, origin, string) if each.startswith("--") else as_value(each, origin) for each in words
            ]
            self.value(Seq(origin, "list", tuple(items), UNKNOWN not in words), holders)


def _original(value: Value) -> Value:
    """Return the literal behind ``str(n)`` or a parameter."""
    while isinstance(value, Const) and len(value.made_of) == 1:
        value = value.made_of[0]
    return value


def _judge(clue: Clue, names: Names, reading: object) -> bool | None:
    is_named = any(ends_with(name, clue.name) for name in names)
    if isinstance(reading, tuple):
        truths = {is_named and clue.holds_for(each) for each in reading}
        return True if True in truths else None if None in truths else False
    if reading is _MISSING:
        return False
    if reading is _BARE_OR_UNREADABLE and is_named and not clue.comparison and not clue.pattern:
        return True
    # What cannot be read may also be a dict that has the rest of the name in it.
    starts = [clue.name[:length] for length in range(1, len(clue.name) + 1)]
    return None if any(ends_with(name, start) for name in names for start in starts) else False


def _is_value(item: Value | None, is_complete: bool) -> bool:
    """Tell whether what follows a flag is its value. In a list that is not complete, an unknown may be more flags."""
    if item is None or (isinstance(item, Unknown) and not is_complete and item.text in ("", UNKNOWN)):
        return False
    return not any(template_of(arm).startswith("--") for arm in arms_of(item))


def _possible_ends(item: Value) -> list[Seq]:
    """Return the ways in which a list goes on, if an item stands for what was added to it under a condition."""
    if not isinstance(item, Unknown) or item.call or item.text or len(item.parts) != 1:
        return []
    return [arm for arm in arms_of(item.parts[0]) if isinstance(arm, Seq)] if isinstance(item.parts[0], Either) else []


def may_hold_anything(rest: Unknown) -> bool:
    """Tell whether ``**rest`` may bring entries that are written nowhere, as what a file's loader gives does."""
    inside = list(walk([rest._replace(callee=None)])) if rest.callee is None else []
    if rest.callee or any(isinstance(each, Unknown) and each.call for each in rest.parts):
        return True
    return not rest.pending and not any(isinstance(each, Map) for each in inside)


def _words(command: str) -> list[str]:
    text = _SHELL_VARIABLE.sub(UNKNOWN, _NO_WORDS.sub(" ", command))
    try:
        return shlex.split(text) if "'" in text or '"' in text else text.split()
    except ValueError:  # an apostrophe
        return text.split()
