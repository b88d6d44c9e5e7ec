"""Giving each collected test of a file a way to read the evidence of its cases."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from .._infer import Evaluator
from .._infer.values import Fixture, MarkValue
from .._model.declarations import Mark, Test
from .._readers.python.collection import Collected
from .._readers.python.fixtures import Offered
from .._readers.python.parameters import Parameters
from .._readers.variants import VariantReader
from .._support.errors import TaxonomyError
from .._support.paths import relative
from .._support.words import quote
from .._taxonomy.schema import Taxonomy
from .taxonomy import rules_of
from .verdicts import CaseArguments, Evidence, TestCode, TestEvidence

if TYPE_CHECKING:
    from .tracing.cases import EvidenceReader


class FileEvidence:
    """Serves one checked file. Unless ``is_wanted``, a test's code is read only if a label of it may be false."""

    def __init__(self, taxonomy: Taxonomy, evaluator: Evaluator, *, is_wanted: bool = True) -> None:
        self._taxonomy = taxonomy
        self._rules = rules_of(taxonomy)
        self._evaluator = evaluator
        self._shortcuts = evaluator.files.shortcuts
        self._is_wanted = is_wanted or not self._shortcuts.unwritten_values

    @functools.cached_property
    def _reader(self) -> EvidenceReader:
        from .tracing.cases import EvidenceReader  # an editor waits for this, and most lints trace nothing

        return EvidenceReader(self._rules, self._evaluator)

    def read(self, tests: Sequence[Collected]) -> list[tuple[Test, TestEvidence]]:
        """The evidence of a data case is read at once, and that of a row when it is asked for."""
        file = relative(self._evaluator.source.path, self._evaluator.files.root)
        for name in self._rules.data_cases.keys() - {each.test.id for each in tests}:
            if name.startswith(f"{file}::"):
                raise TaxonomyError(f"DATA_CASES[{quote(name)}]: pytest would collect no such test")
        return [self._read(each) for each in tests]

    def _read(self, collected: Collected) -> tuple[Test, TestEvidence]:
        test, function, classes, applied, parameters = collected
        data = self._rules.data_cases.get(test.id, ())
        own_rows = {}
        if data:  # they take the place of the test's parameters
            own_rows = _skips_by_suffix(test, self._taxonomy)
            test = test._replace(tables=(), row_skip=None, deselected=(), named_by="hook")
        if not (self._rules.clues or self._rules.inferred) or not (self._is_wanted or self._writes_value(test)):
            return test, TestEvidence(data=[(each, None) for each in data], own_rows=own_rows)
        marks = [each for each in applied if isinstance(each, MarkValue)]
        visible = functools.cache(lambda: _Fixtures(parameters.visible_fixtures()))
        code = TestCode(function, classes, marks, dict(_Fixtures(parameters.fixtures)), visible)

        def row(rows: Sequence[int | None]) -> Callable[[Evaluator], CaseArguments]:
            return functools.partial(_row, parameters, rows)

        if_nothing_shows = functools.cache(lambda rows: self._reader.if_nothing_shows(code, row(rows)))

        def of_rows(rows: Sequence[int | None]) -> Evidence:
            if evidence := self._reader.if_nothing_is_spelt(code):
                return evidence
            if self._shortcuts.numeric_rows:
                listed = zip((each.read_by(self._reader.evaluator) for each in parameters.listings), rows, strict=False)
                vague = tuple(None if listing.has_only_numbers else row for listing, row in listed)
                if vague != tuple(rows) and (evidence := if_nothing_shows(vague)):
                    return evidence
            return self._reader.of_case(code, row(rows))

        if not data:
            return test, TestEvidence(of_rows)
        of_code = of_rows([])
        read = [(each, self._reader.with_data(of_code, each, code)) for each in data]
        return test, TestEvidence(data=read, own_rows=own_rows)

    def _writes_value(self, test: Test) -> bool:
        """Tell whether the text of a value with clues stands anywhere in a test's labels."""
        texts = []
        for mark in test.all_marks():
            arms = [arm for each in (*mark.positional, *(keyword.arms for keyword in mark.keywords)) for arm in each]
            texts += [mark.name, *(value for _, value in mark.gates)]
            texts += [part.text for arm in arms for part in (arm, *arm.items)]
        labels = "\n".join([test.id, *texts])
        return any(value in labels for _, value in self._rules.clues)


def _skips_by_suffix(test: Test, taxonomy: Taxonomy) -> dict[str, tuple[Mark, ...]]:
    """Return the marks that switch off each of a test's own parameters, by the ``[...]`` of its id."""
    found: dict[str, tuple[Mark, ...]] = {}
    for variant in VariantReader(taxonomy).variants(test):
        skips = tuple(mark for mark in variant.marks if mark.skips and mark.certain)
        # Ids that cannot be read look alike, and one parameter that runs is enough.
        found |= {suffix: found.get(suffix, skips) and skips for suffix in variant.suffixes()}
    return found


def _row(parameters: Parameters, rows: Sequence[int | None], evaluator: Evaluator) -> CaseArguments:
    each_row = itertools.zip_longest(parameters.listings, rows)
    values = {
        name: value for listing, row in each_row for name, value in listing.read_by(evaluator).values(row).items()
    }
    direct = {name: value for name, value in values.items() if name in parameters.direct}
    return CaseArguments(direct, {name: value for name, value in values.items() if name not in direct})


class _Fixtures(Mapping[str, Sequence[Fixture]]):
    """Reads a fixture's code only if it is asked for."""

    def __init__(self, offered: Mapping[str, Sequence[Offered]]) -> None:
        self._offered = offered

    def __getitem__(self, name: str) -> Sequence[Fixture]:
        return [each.fixture() for each in self._offered[name]]

    def __iter__(self) -> Iterator[str]:
        return iter(self._offered)

    def __len__(self) -> int:
        return len(self._offered)
