"""The words that the clues need, and whether strings have them or can be put together into one."""

from __future__ import annotations

import re
import sys
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from ..taxonomy import EvidenceRules

if sys.version_info >= (3, 11):
    from re import _parser as patterns  # type: ignore[attr-defined]
else:
    import sre_parse as patterns

# A word, and the start and the end of a part of it.
Span = tuple[str, int, int]
ANY_PIECE: Span = ("", 0, 0)
# A template's fields, and where a string is commonly split.
_CUTS = re.compile(r"\{[^{}]*\}|%(?:\(\w+\))?[-+ #\d.]*[a-z]|[\s,]")


class Words:
    def __init__(self, rules: EvidenceRules) -> None:
        clues = [clue for listed in rules.clues.values() for clue in listed]
        self._names = {part for clue in clues for part in clue.name}
        either_dash = "|".join(re.escape(name).replace("_", "[-_]") for name in self._names)
        self._in_string = re.compile(rf"(?<![^\W_])(?:{either_dash or '(?!)'})(?!\w)")
        self._patterns = [clue for clue in clues if not clue.name]
        # A name is spelt with either dash. A pattern needs one word of each of its groups.
        self._needs = [[{name.lower(), name.lower().replace("_", "-")}] for name in self._names]
        self._needs += [_needed_by(patterns.parse(clue.pattern.pattern)) for clue in self._patterns if clue.pattern]
        self._words = {word for groups in self._needs for group in groups for word in group}
        self._spans: dict[str, list[Span]] = {}
        for word in self._words:
            for start in range(len(word)):
                for end in range(start + 1, len(word) + 1):
                    self._spans.setdefault(word[start:end], []).append((word, start, end))
        self._longest = max(map(len, self._words), default=0)
        # A number can give any digit.
        self._digits = {span for text, spans in self._spans.items() if text.isdigit() for span in spans}
        self._known: dict[str, list[Span]] = {}

    def has_name(self, identifier: str) -> bool:
        return identifier in self._names

    def may_be_in(self, code: str) -> bool:
        """Tell whether some code may spell a word, by its text alone."""
        plain = code.lower()
        return any(all(any(word in plain for word in group) for group in groups) for groups in self._needs)

    def has_any(self, identifiers: Collection[str | None], strings: Collection[str]) -> bool:
        if not self._names.isdisjoint(identifiers) or self._in_string.search("\n".join(strings)):
            return True
        return any(clue.holds_for(text) is not False for clue in self._patterns for text in strings)

    def spans_in(self, strings: Collection[str]) -> frozenset[Span]:
        for text in strings:
            if text not in self._known:
                self._known[text] = [span for piece in _CUTS.split(text.lower()) for span in self._spans_in(piece)]
        return frozenset(span for text in strings for span in self._known[text])

    def _spans_in(self, piece: str) -> Iterator[Span]:
        """A piece can hold a whole word, end with its start, start with its end, or be a part in between."""
        yield from ((word, 0, len(word)) for word in self._words if word in piece)
        yield from self._spans.get(piece, ())
        for length in range(1, min(len(piece), self._longest)):
            starts, ends = self._spans.get(piece[-length:], ()), self._spans.get(piece[:length], ())
            if not starts and not ends:
                break
            yield from (span for span in starts if span[1] == 0)
            yield from (span for span in ends if span[2] == len(span[0]))

    def first_pieces(self, spans: Collection[Span]) -> frozenset[Span]:
        """Return those of some spans with which the others can complete a word."""
        completable = {(word, len(word)) for word in self._words}
        for word, start, end in sorted({*spans, *self._digits}, reverse=True):
            if (word, end) in completable:
                completable.add((word, start))
        built = {word for word in self._words if (word, 0) in completable}
        met = [groups for groups in self._needs if all(group & built for group in groups)]
        # Whatever has the most telling word of a pattern is followed, and that leads to the rest.
        words = {word for groups in met for word in _most_telling(groups) & built}
        # A word that any number may start has no telling piece.
        if any(not word or word[0].isdigit() for word in words):
            return frozenset([ANY_PIECE])
        return frozenset(
            each for each in spans if each[0] in words and each[1] == 0 and (each[0], each[2]) in completable
        )


def _needed_by(pattern: Any) -> list[set[str]]:
    """Return groups of texts. Every match of the parsed pattern has a text of each group."""
    groups, run = [], ""
    for operator, operand in pattern:
        if operator.name == "LITERAL":
            run += chr(operand).lower()
            continue
        groups.append({run})
        run = ""
        if operator.name == "SUBPATTERN":
            groups += _needed_by(operand[-1])
        elif operator.name == "BRANCH":
            groups.append({text for arm in operand[1] for text in _most_telling(_needed_by(arm))})
    return [*groups, {run}]


def _most_telling(groups: Iterable[set[str]]) -> set[str]:
    return max(groups, key=lambda texts: min(map(len, texts)))
