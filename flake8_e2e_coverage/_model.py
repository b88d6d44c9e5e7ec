"""What readers produce and rules consume.

A declaration (``Mark``, ``Tag``) is what is written, with its positions. A ``Case`` is what one test ends up claiming.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, NamedTuple

import attrs

from ._words import one_line

Status = Literal["active", "skipped", "passed", "failed"]
_STATUS_ORDER = ("passed", "failed", "active", "skipped")
Kind = Literal["python", "target", "name"]
Pair = tuple[str, str]  # a dimension and one of its values
Claim = Mapping[str, tuple[str, ...]]


class Place(NamedTuple):
    """Lines and columns count from 1, columns in characters."""

    path: str
    line: int
    column: int

    def after(self, text: str) -> Place:
        """Return the place at which text that starts here ends."""
        if "\n" not in text:
            return Place(self.path, self.line, self.column + len(text))
        return Place(self.path, self.line + text.count("\n"), len(text) - text.rindex("\n"))


class Edit(NamedTuple):
    start: Place
    end: Place
    text: str


@attrs.frozen
class Finding:
    """One mistake. ``code``, ``message``, ``path``, ``line`` and ``column`` are public."""

    code: str
    message: str = attrs.field(converter=one_line)
    path: str
    line: int
    column: int
    # What the finding is about, by which it is known again after its code has moved.
    dimension: str = ""
    value: str = ""
    test: str = ""
    fix: Edit | None = None


class Written(NamedTuple):
    """A value as it is written.

    A ``pending`` value depends on a helper's arguments, and is judged at each call. The text of an ``invalid`` value
    names its type.
    """

    kind: Literal["text", "list", "invalid", "unreadable", "pending"]
    place: Place
    text: str = ""
    # Where the characters of the text stand, if a literal spells them one for one.
    inside: Place | None = None
    items: tuple[Written, ...] = ()
    # For a list that can give way to a string: where it ends, and the quote that its items use.
    end: Place | None = None
    quote: str = '"'

    def at(self, offset: int) -> Place:
        return self.inside.after(self.text[:offset]) if self.inside else self.place


class Keyword(NamedTuple):
    name: Written
    # Several where the value is ``a if c else b``.
    arms: tuple[Written, ...]


class Mark(NamedTuple):
    """A pytest mark. One that is visibly there but cannot be read has no name."""

    name: str
    place: Place
    called: bool = False
    positional: tuple[tuple[Written, ...], ...] = ()
    keywords: tuple[Keyword, ...] = ()
    # The ``**arguments`` that cannot be read, and keywords that one call gives twice.
    rest: Written | None = None
    repeated: tuple[Written, ...] = ()
    applied: Place | None = None
    # What it is applied to, where that can never be a test.
    misplaced: str = ""
    certain: bool = True
    gates: tuple[Pair, ...] = ()


class Tag(NamedTuple):
    written: Written
    target: str


class Test(NamedTuple):
    """A Python test with its marks."""

    id: str
    place: Place
    # The function's marks, then each class's, then the module's.
    levels: tuple[tuple[Mark, ...], ...]
    # For each ``parametrize``, the marks of each of its rows.
    tables: tuple[tuple[tuple[Mark, ...], ...], ...] = ()
    # The line of its first decorator.
    first_line: int = 0
    # Dimensions in which it may have values that its marks do not show.
    doubtful: frozenset[str] = frozenset()


@attrs.frozen
class Case:
    """One distinct claim of a test. Its values include the implied ones."""

    test: str
    place: Place
    values: Claim
    status: Status = "active"
    exact: bool = True
    kind: Kind = "python"
    # Tells it from the same test's other parameters, where their claims differ.
    suffix: str = ""
    # Whether it carries what classifies its kind: the marker, a tag or a matching name.
    labelled: bool = False
    # Whether it has all that COV009 asks for, and whether it must.
    classified: bool = False
    required: bool = False
    # Dimensions in which a mistake that is reported elsewhere may hide a value.
    doubtful: frozenset[str] = frozenset()
    # Parts of its name that are no values, and several values where one is allowed.
    strays: tuple[Pair, ...] = ()
    crowded: tuple[tuple[str, tuple[str, ...]], ...] = ()

    @property
    def id(self) -> str:
        return self.test + self.suffix

    @property
    def covers(self) -> bool:
        return self.status in ("active", "passed")

    def with_suffix(self) -> Case:
        """Name it after its claim, so that the name is the same on every machine and in every run."""
        return attrs.evolve(self, suffix=f"[{'-'.join('+'.join(values) for values in self.values.values())}]")

    def merged(self, other: Case) -> Case:
        """Combine two sightings of one claim. A pass anywhere counts, and a result beats a promise."""
        return attrs.evolve(
            self,
            status=min(self.status, other.status, key=_STATUS_ORDER.index),
            exact=self.exact and other.exact,
            suffix=self.suffix or other.suffix,
            labelled=self.labelled and other.labelled,
            classified=self.classified and other.classified,
            doubtful=self.doubtful & other.doubtful,
            crowded=self.crowded or other.crowded,
        )


class Reading(NamedTuple):
    """All that the rules need to know of one input."""

    marks: tuple[Mark, ...] = ()
    tags: tuple[Tag, ...] = ()
    cases: tuple[Case, ...] = ()
    # The marks that pytest's own settings declare.
    registered: frozenset[str] = frozenset()
