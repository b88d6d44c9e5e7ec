"""Evidence for pytest's items. Their files are closed by the time that they come, so all of it is read before."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence

from .._model.cases import Case, unsupported_throughout
from .._model.declarations import UNKNOWN, Test
from .._readers.written import ClaimReader
from .._taxonomy.schema import Taxonomy
from .stage import each_parameter
from .verdicts import Evidence, TestEvidence


class ItemEvidence:
    """Serves one test function. ``finish`` takes a test through all the stages."""

    def __init__(
        self,
        test: Test,
        found: TestEvidence,
        taxonomy: Taxonomy,
        finish: Callable[[Test, TestEvidence], Sequence[Case]],
    ) -> None:
        self._found = found
        # The suffix and the evidence of each parameter, and the evidence of a parameter that is not known.
        self._parameters: list[tuple[str, Evidence]] = []
        self._blind: Evidence | None = None
        if found.of_rows is None:
            return
        of_rows = functools.cache(found.of_rows)
        found = found._replace(of_rows=of_rows)
        written = ClaimReader(taxonomy, ()).as_written(test)
        self._parameters = [(suffix, evidence) for _, suffix, evidence in each_parameter(written, found, taxonomy)]
        self._blind = of_rows((None,) * len(test.tables))
        holding = {
            pair
            for _, each in self._parameters
            for pairs in (*each.claims, each.unsure, each.possible)
            for pair in pairs
        }
        self._found = TestEvidence(supported=frozenset(holding - unsupported_throughout(finish(test, found))))

    def of_item(self, suffix: str, index: int, total: int) -> TestEvidence:
        """Find an item's parameter by its id, or else by its place among the ``total`` items of its function."""
        if self._blind is None:
            return self._found
        parameters = self._parameters
        if total == len(parameters) > index and (parameters[index][0] == suffix or UNKNOWN in parameters[index][0]):
            evidence = parameters[index][1]
        else:
            evidence = next((evidence for each, evidence in parameters if each == suffix), self._blind)
        return self._found._replace(of_rows=lambda _: evidence)
