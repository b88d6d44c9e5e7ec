"""What was learnt of a project, kept from one run to the next.

An entry holds a value and the questions that were put to the disk for it, with a digest of each answer. It is good for
as long as they get the same answers. A file whose stamp is as it was is not read; see contents.py.

Entries share most of their questions. So each save writes the new ones as a *page*, and an entry has, for each page, a
number with one bit for each question that it needs.
"""

from __future__ import annotations

import functools
import json
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar, cast

from .._support.graphs import leaves_first
from .._support.store import Store, digest
from .contents import stamp_of
from .files import Files
from .needs import Need, Question, Topic

T = TypeVar("T")


class _Page:
    """Questions from the database. Each of the numbers has a bit for each question."""

    def __init__(self, name: str, questions: list[tuple[Topic, str, str]], stamps: dict[str, str]) -> None:
        self.name = name
        self.questions = questions
        # For each Python file among the questions, its stamp when it last gave that answer.
        self.stamps = stamps
        self.asked_again = 0
        self.changed = 0
        self.unparsable = sum(1 << number for number, each in enumerate(questions) if each[0] == "unparsable")

    def among(self, mask: int) -> Iterator[tuple[int, Topic, str, str]]:
        """Yield the questions of a mask, each after its bit."""
        while mask:
            number = mask.bit_length() - 1
            mask ^= 1 << number
            yield 1 << number, *self.questions[number]


class Kept(NamedTuple):
    value: Any
    masks: list[tuple[_Page, int]]
    # The modules that cannot be parsed, and that it may have needed.
    unparsable: set[str]


def digest_under(root: str, value: object) -> str:
    """Return a digest that does not depend on the root, since the base of a diff is in another folder each time.

    A ``repr`` never holds a NUL, so values that differ still differ once that stands for the root.
    """
    return digest(repr(value).replace(repr(root)[1:-1], "\0"))


class Cache:
    """Only runs with the same ``context``, which is JSON, share entries.

    A caller that ``warns`` of modules that cannot be parsed must meet them, so ``keep`` hides none from it.
    """

    def __init__(self, files: Files, context: object, *, warns: bool) -> None:
        self._warns = warns
        self._files = files
        self._store = Store(json.dumps(context))
        self._page = functools.cache(lambda name: _Page(name, *self._store.load(name) or ([], {})))
        self._restamped: set[_Page] = set()
        # The digest of each answer so far, and for a Python file its stamp.
        self._answers: dict[Question, tuple[str, str]] = {}
        # What `keep` has taken from the database. An entry can have thousands of questions.
        self._taken: dict[str, tuple[object, Need]] = {}
        self._unsaved: dict[str, tuple[object, Need]] = {}
        # For each need, a bit for each question that it leads to. For each page written, its first bit and its length.
        self._masks: dict[Need, int] = {}
        self._pages: dict[str, tuple[int, int]] = {}
        self._next_bit = 0

    def _saved_name(self, path: str) -> str:
        """A leading NUL stands for the root."""
        root = self._files.root
        return "\0" + path.removeprefix(root) if path.startswith(root) else path

    def _absolute(self, name: str) -> str:
        return self._files.root + name[1:] if name.startswith("\0") else name

    def get(self, key: object) -> Kept | None:
        """Return an entry if it is still good."""
        value, masks = self._store.load(digest_under(self._files.root, key)) or (None, ())
        entry = Kept(value, [(self._page(name), int(mask, 16)) for name, mask in masks], set())
        for page, mask in entry.masks:
            if not page.questions:  # it has made room for newer rows
                return None
            for bit, topic, name, answer in page.among(mask & ~page.asked_again):
                page.changed |= bit * self._has_changed(page, topic, name, answer)
            page.asked_again |= mask
            if mask & page.changed:
                return None
            entry.unparsable.update(self._absolute(name) for _, _, name, _ in page.among(mask & page.unparsable))
        return None if value is None else entry

    def _has_changed(self, page: _Page, topic: Topic, name: str, answer: str) -> bool:
        path = self._absolute(name)
        old_stamp = page.stamps.get(name, "") if topic == "text" else ""
        if old_stamp and (topic, path) not in self._answers and old_stamp == stamp_of(path):
            self._answers[topic, path] = answer, old_stamp
        answer_now, stamp = self._answer(topic, path)
        if answer_now == answer and stamp != old_stamp:  # as after a checkout, which changes only the times
            page.stamps[name] = stamp
            self._restamped.add(page)
        return answer_now != answer

    def put(self, key: object, value: object, need: Need) -> None:
        self._unsaved[digest_under(self._files.root, key)] = value, need

    def keep(self, key: object, work: Callable[[], T], is_lasting: Callable[[], bool]) -> T:
        """Do some work whose result is JSON, unless that result is here."""
        name = repr(key)
        if name not in self._taken and (kept := self.get(key)) and not (self._warns and kept.unparsable):
            with self._files.needs.under() as need:
                for _, topic, path, _ in [each for page, mask in kept.masks for each in page.among(mask)]:
                    self._files.needs.ask(topic, self._absolute(path))
            self._taken[name] = kept.value[0], need
        if name in self._taken:
            self._files.needs.add(self._taken[name][1])
            return cast(T, self._taken[name][0])
        with self._files.needs.under() as need:
            value = work()
        self._files.needs.add(need)
        if is_lasting():
            self.put(key, [value], need)
        return value

    def _answer(self, topic: Topic, path: str) -> tuple[str, str]:
        if (topic, path) not in self._answers:
            answer = self._files.answer(topic, path)
            self._answers[topic, path] = (
                digest(answer) if isinstance(answer, bytes) else digest_under(self._files.root, answer),
                self._files.content(path).stamp if topic == "text" else "",
            )
        return self._answers[topic, path]

    def save(self) -> None:
        """Write what is new, and let go of the database."""
        entries, self._unsaved = self._unsaved, {}
        rows: dict[str, object] = {each.name: (each.questions, each.stamps) for each in self._restamped}
        self._restamped.clear()
        if questions := self._update_masks([need for _, need in entries.values()]):
            page = [(topic, self._saved_name(path), self._answer(topic, path)[0]) for topic, path in questions]
            stamps = {self._saved_name(each[1]): stamp for each in questions if (stamp := self._answer(*each)[1])}
            rows[name := digest(repr(page))] = page, stamps
            self._pages[name] = self._next_bit - len(page), len(page)
        for key, (value, need) in entries.items():
            rows[key] = value, list(self._by_page(self._masks[need]))
        self._store.save(rows)

    def _update_masks(self, roots: list[Need]) -> list[tuple[Topic, str]]:
        """Give a bit to each new question that some needs lead to, and return those questions."""
        masks, questions = self._masks, []
        reached = leaves_first(roots, lambda need: need.inner)
        for need in reached:
            if need.question and need not in masks:
                masks[need] = 1 << self._next_bit
                self._next_bit += 1
                questions.append(need.question)
            masks.setdefault(need, 0)
        # Imports can run in circles, so the bits are handed up until none is new.
        is_changed = True
        while is_changed:
            is_changed = False
            for need in reached:
                mask = masks[need]
                for inner in need.inner:
                    mask |= masks[inner]
                is_changed |= mask != masks[need]
                masks[need] = mask
        return questions

    def _by_page(self, mask: int) -> Iterator[tuple[str, str]]:
        for name, (start, length) in self._pages.items():
            if part := (mask >> start) & ((1 << length) - 1):
                yield name, f"{part:x}"
