"""Giving a collected test a way to read the evidence of each of its rows."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence

from ..._infer import Evaluator
from ..._infer.evidence.cases import Code, EvidenceReader, Row
from ..._infer.values import Defined, Fixture, MarkValue, Value
from ..._model.declarations import Evidence, Test
from ..._taxonomy.clues import EvidenceRules
from .fixtures import Offered
from .parameters import ParameterReader, Parameters


class EvidenceOfTests:
    """Serves one checked file."""

    def __init__(self, rules: EvidenceRules, evaluator: Evaluator, parameters: ParameterReader) -> None:
        self._rules = rules
        self._evaluator = evaluator
        self._parameters = parameters

    @functools.cached_property
    def _reader(self) -> EvidenceReader:
        return EvidenceReader(self._rules, self._evaluator.deep())

    def attach(
        self,
        test: Test,
        function: Defined,
        classes: Sequence[Defined],
        applied: Sequence[Value],
        parameters: Parameters,
    ) -> Test:
        """The evidence of a data case is read at once, and that of a row when it is asked for."""
        marks = [each for each in applied if isinstance(each, MarkValue)]
        visible = functools.cache(lambda: _Fixtures(self._parameters.visible_fixtures(classes)))
        code = Code(function, classes, marks, dict(_Fixtures(parameters.fixtures)), visible)
        shows_nothing = functools.cache(lambda rows: self._reader.shows_nothing(code, _row(parameters, rows)))

        def evidence(rows: Sequence[int | None]) -> Evidence:
            # A kernel's test has hundreds of shapes, and as a rule none of them bears on a clue.
            listed = zip(parameters.listings, rows, strict=False)
            vague = tuple(None if listing.has_only_numbers else row for listing, row in listed)
            if vague != tuple(rows) and shows_nothing(vague):
                return Evidence()
            return self._reader.of_case(code, _row(parameters, rows))

        if not test.data:
            return test._replace(evidence=evidence)
        of_code = evidence([])
        return test._replace(data=[(each, self._reader.with_data(of_code, each, code)) for each, _ in test.data])


def _row(parameters: Parameters, rows: Sequence[int | None]) -> Row:
    each_row = itertools.zip_longest(parameters.listings, rows)
    values = {name: value for listing, row in each_row for name, value in listing.values(row).items()}
    direct = {name: value for name, value in values.items() if name in parameters.direct}
    return Row(direct, {name: value for name, value in values.items() if name not in direct})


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
