"""The values that the sources have found in one test."""

from __future__ import annotations

from collections.abc import Sequence

from .._model.declarations import Pair, Written
from .formulas import Facts, dimensions_of
from .items import items_of
from .schema import Dimension, Taxonomy


class FoundValues:
    def __init__(self, taxonomy: Taxonomy) -> None:
        self.taxonomy = taxonomy
        self.pairs: list[Pair] = []
        # The test's file, from the root.
        self.file: str | None = None
        # The dimensions in which it writes something, if only "", or may do so in what cannot be read.
        self.written: set[str] = set()
        # The dimensions that were filled in for it, since it writes nothing there.
        self.derived: set[str] = set()
        # False once something cannot be read without running code.
        self.exact = True
        # Dimensions in which a mistake that is reported elsewhere may hide a value.
        self.uncertain_dimensions: set[str] = set()
        # Whether a pattern matches the test's id, and the parts of the id that are no values.
        self.name_matches = False
        self.unknown_name_parts: list[Pair] = []

    def facts(self) -> Facts:
        """Return what is known so far, with all that it implies."""
        claim = self.taxonomy.claim(self.pairs, self.file)
        return Facts(claim, self.file, self.exact, self.all_uncertain_dimensions())

    def all_uncertain_dimensions(self) -> frozenset[str]:
        """A hidden value also hides the values that it would imply."""
        uncertain = set(self.uncertain_dimensions)
        pending = list(uncertain)
        while pending:
            current = pending.pop()
            for when, implied in self.taxonomy.implies:
                if current in dimensions_of(when):
                    added = {name for name, _ in implied} - uncertain
                    uncertain |= added
                    pending += added
        return frozenset(uncertain)

    def add_value(self, dimension: Dimension, arms: Sequence[Written]) -> None:
        """Add a written value. Of ``a if c else b``, only what both arms hold is claimed."""
        if len(arms) != 1:
            self.exact = False
        elif arms[0].kind == "text" and dimension.lists(arms[0].text):
            self.pairs.append((dimension.name, arms[0].text))
            return
        values_by_arm = [self._read_arm(dimension, arm) for arm in arms]
        if values_by_arm:
            self.pairs += [(dimension.name, value) for value in set.intersection(*values_by_arm)]

    def _read_arm(self, dimension: Dimension, arm: Written) -> set[str]:
        """Return the arm's valid values, and note the doubt that the rest of it casts."""
        kinds = {part.kind for part in (arm, *arm.items)}
        if "unreadable" in kinds or "pending" in kinds:
            self.exact = False
        texts = {item.text for item, _ in items_of(arm, dimension)}
        unknown = {text for text in texts if not dimension.allows(text)}
        if unknown or "invalid" in kinds:
            self.uncertain_dimensions.add(dimension.name)
        for text in unknown:
            # It may be a value that was put under the wrong dimension.
            for other in self.taxonomy.dimensions.values():
                if other.respellings(text):
                    self.uncertain_dimensions.add(other.name)
        return texts - unknown
