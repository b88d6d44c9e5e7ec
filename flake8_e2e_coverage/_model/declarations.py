"""Declarations: what is written in an input, with its positions.

These are tuples, so that checking a clean file does not wait for attrs to load.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from .cases import Case

Kind = Literal["python", "target", "name"]
Pair = tuple[str, str]  # a dimension and one of its values
Claim = Mapping[str, tuple[str, ...]]
# Stands for a part of a parameter's id, or of a command's word, that cannot be read. No real one has this character.
UNKNOWN = "\0"


def starts_with(text: str, prefix: str) -> bool | None:
    """Return None if the answer lies in a part of either that is UNKNOWN."""
    known, text_goes_on, _ = text.partition(UNKNOWN)
    start, prefix_goes_on, _ = prefix.partition(UNKNOWN)
    if known.startswith(start):
        return None if prefix_goes_on else True
    return None if text_goes_on and start.startswith(known) else False


def pairs_of(claim: Claim) -> Iterator[Pair]:
    for name, values in claim.items():
        for value in values:
            yield name, value


def grouped(pairs: Iterable[Pair]) -> dict[str, set[str]]:
    """Return the values of each dimension."""
    values: dict[str, set[str]] = {}
    for name, value in pairs:
        values.setdefault(name, set()).add(value)
    return values


class Position(NamedTuple):
    """Lines and columns count from 1, columns in characters."""

    path: str
    line: int
    column: int

    def after(self, text: str) -> Position:
        """Return the place at which text that starts here ends."""
        if not text:
            return self
        if "\n" not in text:
            return Position(self.path, self.line, self.column + len(text))
        return Position(self.path, self.line + text.count("\n"), len(text) - text.rindex("\n"))


class Doubt(NamedTuple):
    """Why a test or a target is inexact."""

    position: Position
    cause: str


class Edit(NamedTuple):
    start: Position
    end: Position
    text: str
    # False if what it changes, such as a constant, may feed something besides a label.
    is_safe: bool = True


class Written(NamedTuple):
    """A value as it is written.

    A ``pending`` value depends on a helper's arguments, and is judged at each call. The text of an ``invalid`` value
    names its type.
    """

    kind: Literal["text", "list", "invalid", "unreadable", "pending"]
    position: Position
    text: str = ""
    # Where the characters of the text stand, if a literal spells them one for one.
    inside: Position | None = None
    items: tuple[Written, ...] = ()
    # For a list, or an escaped or joined literal, that can give way to a plain string: its end, and its quote.
    end: Position | None = None
    quote: str = '"'
    # Whether it stands in the mark's own call or the target's own tags, so that nothing else can use it.
    is_in_label: bool = False

    def at(self, offset: int) -> Position:
        """Return the position of a character of the text, or of the whole value if that is all that is known."""
        if self.inside is None:
            return self.position
        return self.inside.after(self.text[:offset])


class Keyword(NamedTuple):
    name: Written
    # Several where the value is ``a if c else b``.
    arms: tuple[Written, ...]


class Mark(NamedTuple):
    """A pytest mark. One that is visibly there but cannot be read has no name."""

    name: str
    position: Position
    called: bool = False
    positional: tuple[tuple[Written, ...], ...] = ()
    keywords: tuple[Keyword, ...] = ()
    # The ``**arguments`` that cannot be read, and keywords that one call gives twice.
    rest: Written | None = None
    repeated: tuple[Written, ...] = ()
    applied: Position | None = None
    certain: bool = True
    # Why it is not certain, if there is more to say than that it stands under a condition.
    doubt: str = ""
    # Whether it switches the test off on every machine.
    skips: bool = False
    gates: tuple[Pair, ...] = ()
    # Of the keywords that some ``-m`` compares: those that it has a plain value for, and those that cannot be read.
    compared_arguments: tuple[tuple[str, object], ...] = ()
    unreadable_arguments: tuple[str, ...] = ()
    # Whether it is in doubt, and can only be a mark that tests are selected by, and no label.
    only_selects: bool = False


class DeadLabel(NamedTuple):
    """The marker, or marks of the taxonomy's, in a place from which they reach no test."""

    names: tuple[str, ...]
    position: Position
    # Where it is and what to do, as the end of "gpu has no effect ...".
    why: str
    # The lines of the tests that it was plainly meant for.
    meant_for: range = range(0)


class Row(NamedTuple):
    """One parameter of a test."""

    marks: tuple[Mark, ...]
    name: str = ""


class Table(NamedTuple):
    """The rows of a ``parametrize``, or of the ``params`` of the named fixture."""

    rows: tuple[Row, ...]
    fixture: str = ""
    # Works out pytest's id of each row, which few runs need. It must be called while the file is open.
    ids: Callable[[], Sequence[str]] = tuple


class RowSkip(NamedTuple):
    """A way out at the top of a test or of its fixtures, which only some of its parameters take."""

    # The numbers of the tables whose rows decide.
    tables: Sequence[int]
    # Given a case's row in each table, tells whether it is skipped. It must be called while the file is open.
    applies: Callable[[Sequence[int | None]], bool]


class Tag(NamedTuple):
    written: Written
    target: str
    # Whether it stands in a computed part, such as a call, where a string need not be a tag.
    is_computed: bool = False


class Test(NamedTuple):
    """A Python test with its marks."""

    id: str
    position: Position
    # The function's marks, then each class's, then the module's.
    levels: tuple[tuple[Mark, ...], ...]
    # In the order of the parts of its ids.
    tables: tuple[Table, ...] = ()
    # The line of its first decorator.
    first_line: int = 0
    row_skip: RowSkip | None = None
    # What each ``--deselect`` in pytest's settings has after the test's id. An empty text takes the whole test.
    deselected: tuple[str, ...] = ()
    # Dimensions in which it may have values that its marks do not show.
    uncertain_dimensions: frozenset[str] = frozenset()
    # The names of the dead labels that were meant for it.
    missed_labels: tuple[str, ...] = ()
    # If it is a single item of pytest's, the ``[...]`` of its id.
    suffix: str | None = None
    # What else has a say in its ids: a hook or a plugin that adds parameters, or a decorator that makes new names.
    named_by: Literal["tables", "hook", "decorator"] = "tables"
    # The marks that its conftests may add before tests are selected. One without a name may be any.
    added_marks: tuple[Mark, ...] = ()

    def all_marks(self) -> tuple[Mark, ...]:
        """Return the marks of all its levels and parameters."""
        rows = [row.marks for table in self.tables for row in table.rows]
        return tuple(mark for marks in (*self.levels, *rows) for mark in marks)


class Labels(NamedTuple):
    """All that the sources can take one claim of a test from."""

    kind: Kind
    id: str
    # The marks that it certainly has, from all levels.
    marks: Sequence[Mark] = ()
    # The one marker that this claim is made by. A test with several makes a claim for each.
    marker: Mark | None = None
    tags: Sequence[Written] = ()


class JobFault(NamedTuple):
    """An argument of a job's command that reaches no test, or a command that cannot be read."""

    # Where the taxonomy declares the job, and the file and line of the command.
    position: Position
    place: tuple[str, int]
    jobs: tuple[str, ...]
    # Empty for a command that cannot be read.
    argument: str
    why: str
    # If the taxonomy has no CI_FILES, the patterns that belong there.
    undeclared_files: Sequence[str] = ()


class Reading(NamedTuple):
    """All that the rules need to know of one input."""

    marks: tuple[Mark, ...] = ()
    tags: tuple[Tag, ...] = ()
    cases: tuple[Case, ...] = ()
    # The marks that the project declares to pytest.
    registered: Container[str] = frozenset()
    dead_labels: tuple[DeadLabel, ...] = ()
    # Whether the tests that must be classified must also be exact.
    require_exact: bool = False
    # For each applied marker, the dimensions in which some test that has it gets no value from a job.
    not_implied: Mapping[Position | None, Container[str]] = {}
    job_faults: Sequence[JobFault] = ()
