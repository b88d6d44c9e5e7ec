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
# A template's fields, and where a string is commonly split.
_CUTS = re.compile(r"\{[^{}]*\}|%(?:\(\w+\))?[-+ #\d.]*[a-z]|[\s,]")


def _plain(text: str) -> str:
    return text.lower().replace("-", "_")


class Words:
    def __init__(self, rules: EvidenceRules) -> None:
        clues = [clue for listed in rules.clues.values() for clue in listed]
        self._names = {part for clue in clues for part in clue.name}
        # Most strings that have a name in them have it as a whole word. Any other may yet be stripped to that.
        self._in_string = re.compile("|".join(re.escape(_plain(name)) for name in self._names) or "(?!)")
        self._patterns = [clue for clue in clues if not clue.name]
        needed = [_needed_by(patterns.parse(clue.pattern.pattern)) for clue in self._patterns if clue.pattern]
        self._words = {_plain(word) for words in (self._names, *needed) for word in words}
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
        plain = _plain(code)
        return any(word in plain for word in self._words)

    def has_any(self, identifiers: Collection[str | None], strings: Collection[str]) -> bool:
        if not self._names.isdisjoint(identifiers) or self._in_string.search(_plain("\n".join(strings))):
            return True
        return any(clue.holds_for(text) is not False for clue in self._patterns for text in strings)

    def spans_in(self, strings: Iterable[str]) -> frozenset[Span]:
        for text in strings:
            if text not in self._known:
                self._known[text] = [span for piece in _CUTS.split(_plain(text)) for span in self._spans_in(piece)]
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

    def can_be_built(self, spans: Collection[Span]) -> bool:
        reached = {(word, 0) for word in self._words}
        for word, start, end in sorted({*spans, *self._digits}):
            if (word, start) in reached:
                reached.add((word, end))
        return any((word, len(word)) in reached for word in self._words)


def _needed_by(pattern: Any) -> list[str]:
    """Return texts of which every match of a parsed pattern has one. An empty text says that nothing is known."""
    choices, run = [[""]], ""
    for operator, operand in pattern:
        run = run + chr(operand) if operator.name == "LITERAL" else ""
        choices.append([run])
        if operator.name == "SUBPATTERN":
            choices.append(_needed_by(operand[-1]))
        elif operator.name == "BRANCH":
            choices.append([text for arm in operand[1] for text in _needed_by(arm)])
    return max(choices, key=lambda texts: min(map(len, texts)))
