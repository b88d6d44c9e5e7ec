"""The base class of the sources of dimensions."""

from __future__ import annotations

import json
import keyword
from collections.abc import Collection, Iterable, Mapping, Sequence

from ..._model.declarations import Kind, Labels, Pair
from ..._support.words import listing
from ..extension import Extension
from ..formulas import Formula, Term
from ..items import FoundValues
from ..schema import Dimension, Taxonomy
from ..shapes import Draft


class DimensionSource(Extension):
    """One way to claim values. Each taxonomy has its own instance of each source.

    A subclass sets ``name`` and ``kinds``, and writes ``find_values`` and ``how_to_claim``. The rest is optional.
    """

    # Its name in DIM_SOURCES.
    name: str
    # The kinds of test that can claim values by it.
    kinds: tuple[Kind, ...]
    # Names in the taxonomy file that belong to it, such as NAME_PATTERNS.
    tables: tuple[str, ...] = ()
    # Whether its values are keywords of the marker, to which the rules about the marker apply.
    in_marker = False
    # Whether its values are Bazel tags, so that BUILD files must be read.
    reads_tags = False
    # Whether DIM_DEFAULTS can give its values. If so, ``find_values`` must note the dimensions that a test writes.
    takes_defaults = False
    # Whether ``gaps`` and ``diff`` look at its dimensions when ``--dims`` is not given.
    counted_by_default = True
    # Whether a mark that cannot be read may give a value in its dimensions.
    can_hide_in_marks = True
    # Whether its values follow from what pytest's ``-m``, ``-k`` and ids select, so that readers must know those.
    selects = False

    def __init__(self) -> None:
        # Its dimensions, in the taxonomy's order. Filled in when validation ends.
        self.dimensions: dict[str, Dimension] = {}

    # Reading and saving the taxonomy

    def syntax(self) -> str:
        """Return the form of its entries in DIM_SOURCES, for a hint."""
        return self.name

    def take(self, dimension: Dimension, spelling: str) -> bool:
        """Become the dimension's source if its entry in DIM_SOURCES names this one, and tell whether it does."""
        if spelling != self.name:
            return False
        dimension.source = self
        return True

    def spelling(self, dimension: Dimension) -> str:
        """Return the dimension's entry in a snapshot's DIM_SOURCES, which ``take`` must accept."""
        return self.name

    def validate(self, dimension: Dimension, draft: Draft) -> None:
        """Raise ``TaxonomyError`` if one of its dimensions cannot work."""

    # What readers must look for

    def is_used(self) -> bool:
        return bool(self.dimensions)

    def declared_marks(self) -> Mapping[str, str]:
        """Return the marks to register with pytest, each with its description."""
        return {}

    def watched_marks(self) -> Iterable[str]:
        """Return the marks whose arguments it needs."""
        return ()

    def gates(self) -> Iterable[tuple[str, Pair]]:
        """Return the dotted name of each function that claims a value from a ``skipif``, with that value."""
        return ()

    def selecting_marks(self) -> Mapping[str, Collection[str]]:
        """Return the marks that it names in order to select tests, each with the keywords that it compares."""
        return {}

    def selects_by(self, mark: str) -> bool:
        """Tell whether a mark of this name can decide if it selects a test."""
        return False

    def selectors(self) -> Iterable[Formula]:
        """Return the selectors over other dimensions that its values depend on."""
        return ()

    # Reading tests

    def find_values(self, labels: Labels, found: FoundValues) -> None:
        """Add the values that a test claims by this source."""
        raise NotImplementedError

    def is_claimed_by(self, mark: str, dimension: Dimension) -> bool:
        """Tell whether a mark of this name gives values in one of its dimensions."""
        return mark == dimension.mark

    # Advice

    def how_to_claim(self, term: Term, taxonomy: Taxonomy) -> str:
        """Say what a test needs in order to match the term. It follows "add" in a message."""
        raise NotImplementedError

    def instead_of_keyword(self, term: Term, taxonomy: Taxonomy) -> str:
        """Say what to do for a test whose marker has one of its dimensions. It follows "remove it and"."""
        return f"use {self.how_to_claim(term, taxonomy)}"

    def choices(self, term: Term) -> str:
        """List for a message the values that the term names, or else all that its dimension has."""
        return listing(term.values or self.dimensions[term.dimension].values or ()) or "any value"

    def values_to_suggest(self, dimension: Dimension, wanted: Sequence[str]) -> Sequence[str]:
        """Return the values that a suggested test could write in order to claim a wanted one."""
        return wanted

    def suggestion_start(self, pairs: Sequence[Pair], taxonomy: Taxonomy) -> Iterable[str]:
        """Return the lines that open a suggested test with these values, which may be of any source."""
        return ()

    def suggestion_lines(self, dimension: Dimension, value: str) -> Iterable[str]:
        """Return the lines by which a suggested test claims one of its values."""
        return ()

    def suggestion_end(self, pairs: Sequence[Pair]) -> Iterable[str]:
        """Return the lines that close a suggested test with these values, which may be of any source."""
        return ()


def is_python_name(text: str) -> bool:
    return text.isidentifier() and not keyword.iskeyword(text)


def string_literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
