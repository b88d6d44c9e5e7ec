"""What the tracer is given for a case, and what it says of that case."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from .._infer.values import Defined, Fixture, MarkValue, Value
from .._model.cases import Sighting
from .._model.declarations import Mark, Pair, Position


class Evidence(NamedTuple):
    """What the code of one case says about the values that have clues."""

    # What is shown. Two calls of one function that differ, such as a baseline and a run, are two claims.
    claims: tuple[Mapping[Pair, Sighting], ...] = ({},)
    unsure: Mapping[Pair, Sighting] = {}
    possible: frozenset[Pair] = frozenset()
    # Why every value is unsure, if a limit was reached.
    limit: str = ""
    calls_product: bool = False

    def may_hold(self, pair: Pair) -> bool:
        return pair in self.unsure or pair in self.possible


class DataCase(NamedTuple):
    """One case of a test that is written in a YAML, JSON or TOML file."""

    name: str
    position: Position
    data: object
    # A digest of the file's text, for the cache: a value's line is not part of its `repr`.
    digest: int = 0


class TestCode(NamedTuple):
    """One test function, with all that pytest puts around it."""

    function: Defined
    classes: Sequence[Defined]
    marks: Sequence[MarkValue]
    # The definitions of each fixture that it gets, and of all that it could ask for, the nearest first.
    fixtures: Mapping[str, Sequence[Fixture]]
    visible_fixtures: Callable[[], Mapping[str, Sequence[Fixture]]]


class CaseArguments(NamedTuple):
    """The values of one case, by the name of the argument or the fixture."""

    direct: Mapping[str, Value]
    # What is handed to a fixture as `request.param`.
    indirect: Mapping[str, Value]


class TestEvidence(NamedTuple):
    """The evidence of all the cases of one test."""

    # Reads the code of one case, given its row in each table, or None for a row that is not known. It must be called
    # while the file is open. It is absent if the code is not to be read.
    of_rows: Callable[[Sequence[int | None]], Evidence] | None = None
    # If the test's cases are in data files, each with its evidence.
    data: Sequence[tuple[DataCase, Evidence | None]] = ()
    # For such a test, the suffix of each parameter that it has itself, with the marks that switch that off.
    own_rows: Mapping[str, tuple[Mark, ...]] = {}
    # If the test is a single item of pytest's, the values that are not absent in the other items.
    supported: frozenset[Pair] = frozenset()
