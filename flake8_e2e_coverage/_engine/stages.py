"""The order of the stages. A feature's modules are loaded only if the taxonomy uses it."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from typing import TYPE_CHECKING

from .._infer import Evaluator
from .._model.cases import Case
from .._model.declarations import Position, Test
from .._readers.python.collection import collect
from .._readers.python.reader import PythonReader
from .._readers.stages import merged, with_defaults, with_ids, with_implied
from .._readers.written import ClaimReader
from .features import evidence_rules

if TYPE_CHECKING:
    from .._evidence.verdicts import TestEvidence
    from .._jobs.selector import JobSelector


class Stages:
    """Makes the cases of Python tests. ``registered`` are the marks that the project declares to pytest."""

    def __init__(
        self, reader: PythonReader, registered: Container[str], selector: JobSelector | None, *, keeps_ids: bool = False
    ) -> None:
        self._reader = reader
        self._keeps_ids = keeps_ids
        self._jobs: JobStage | None = None
        if selector:
            from .._jobs.stage import JobStage

            self._jobs = JobStage(selector, reader.taxonomy)
        self._rules = evidence_rules(reader.taxonomy)
        self._claims = ClaimReader(reader.taxonomy, registered, rows_matter=bool(selector or self._rules or keeps_ids))

    def cases_of(self, test: Test, evidence: TestEvidence | None, *, required: bool = False) -> list[Case]:
        """Return one case for each distinct claim of a test. The last stage, results, follows once all are read."""
        taxonomy = self._reader.taxonomy
        cases = self._claims.as_written(test, required=required)
        if evidence:
            from .._evidence.stage import with_evidence

            cases = with_evidence(cases, evidence, taxonomy)
        cases = with_defaults(cases, taxonomy)
        if self._jobs:
            cases = self._jobs.with_jobs(cases)
        cases = with_implied(cases, taxonomy)
        return merged(with_ids(cases) if self._keeps_ids else cases)

    def tests_in(self, evaluator: Evaluator, *, wants_evidence: bool) -> Sequence[tuple[Test, TestEvidence | None]]:
        """Collect the tests of an open file, each with a way to its evidence if the taxonomy has any."""
        collected = collect(self._reader, evaluator)
        if self._rules is None:
            return [(each.test, None) for each in collected]
        from .._evidence.reader import FileEvidence

        return FileEvidence(self._reader.taxonomy, evaluator, is_wanted=wants_evidence).read(collected)

    @property
    def not_implied(self) -> Mapping[Position | None, Container[str]]:
        return self._jobs.not_implied if self._jobs else {}
