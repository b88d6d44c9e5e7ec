"""Values as conditions for running: ``@pytest.mark.skipif(not env.has_cuda(), reason=...)``."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..._model.declarations import Labels, Pair
from ..._support.errors import UserError
from ..._support.words import listing
from ..draft import Draft
from ..formulas import Term
from ..found import FoundValues
from ..schema import Dimension, Taxonomy
from ..shapes import entry
from .base import DimensionSource
from .checks import require_listed_values
from .code import string_literal


class GateSource(DimensionSource):
    name = "gate"
    kinds = ("python",)

    def validate(self, dimension: Dimension, draft: Draft) -> None:
        require_listed_values(dimension)
        with entry("DIM_SOURCES", dimension.name):
            if not dimension.probes:
                raise UserError("a dimension with the source gate needs an entry in PROBES")

    def gates(self) -> Iterator[tuple[str, Pair]]:
        for dimension in self.dimensions.values():
            for value, probes in dimension.probes.items():
                for probe in probes:
                    yield probe, (dimension.name, value)

    def find_values(self, labels: Labels, found: FoundValues) -> None:
        for mark in labels.marks:
            found.pairs += mark.gates

    def how_to_claim(self, term: Term, taxonomy: Taxonomy) -> str:
        calls = []
        for value, probes in self.dimensions[term.dimension].probes.items():
            # A gate for a value that implies the wanted one serves as well.
            if term.matches(taxonomy.claim([(term.dimension, value)])):
                calls.append(f"{probes[0]}()")
        if not calls:
            return f"a value ({self.choices(term)})"
        advice = f"@pytest.mark.skipif(not {calls[0]}, reason=...)"
        if len(calls) > 1:
            advice += f" or a gate on {listing(calls[1:], 4)}"
        return advice

    def values_to_suggest(self, dimension: Dimension, wanted: Sequence[str]) -> Sequence[str]:
        """A value without a probe cannot be written, but one with a probe may imply it."""
        return list(dimension.probes)

    def suggestion_lines(self, dimension: Dimension, value: str) -> Iterator[str]:
        if value in dimension.probes:
            reason = string_literal(f"needs {value}")
            yield f"@pytest.mark.skipif(not {dimension.probes[value][0]}(), reason={reason})"
        else:
            yield f"# with a gate that gives {dimension.name}={value}"
