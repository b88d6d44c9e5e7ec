"""The marker has a keyword that the taxonomy does not declare for it.

pytest accepts any keyword, so the values under a misspelt one are never counted. A keyword that differs only in case,
``-`` or ``_`` is fixed, unless it stands beside ``**arguments`` that cannot be read.

Wrong::

    @pytest.mark.e2e_coverage(arch="moe", features="lora")
    def test_decode(): ...

Right::

    @pytest.mark.e2e_coverage(arch="moe", feature="lora")
    def test_decode(): ...
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from .._model.declarations import Reading
from .._support.typos import normalize
from .._support.words import listing, quote
from .._taxonomy.formulas import Term
from .._taxonomy.schema import Taxonomy
from .._taxonomy.sources.base import is_python_name
from .common import finding, markers, replacement, unknown_keywords

if TYPE_CHECKING:
    from .._model.findings import Finding

CODE = "COV002"
NAME = "unknown-dimension"


def check(reading: Reading, taxonomy: Taxonomy) -> Iterator[Finding]:
    # Unreadable **arguments may hold the right keyword already, and Python refuses a call that has one twice.
    beside_unreadable = {name.position for mark in markers(reading, taxonomy) if mark.rest for name, _ in mark.keywords}
    for mark in markers(reading, taxonomy):
        for (name, _), meant in unknown_keywords(mark, taxonomy):
            fix = None
            if meant and name.position not in beside_unreadable and _is_safe_to_rename(name.text, meant, taxonomy):
                fix = replacement(name, 0, name.text, meant)
            message = f"{quote(name.text)} is not a dimension of {mark.name}; {_advice(name.text, meant, taxonomy)}"
            yield finding(CODE, name.at(0), message, name.text, fix=fix, hints=(meant,) if meant else ())


def _advice(name: str, meant: str | None, taxonomy: Taxonomy) -> str:
    if name in taxonomy.dimensions:
        return f"remove it and {taxonomy.dimensions[name].source.instead_of_keyword(Term(name), taxonomy)}"
    if meant:
        return f"did you mean {quote(meant)}?"
    return f"remove it, or use one of {listing(taxonomy.keywords, 12)}" if taxonomy.keywords else "remove it"


def _is_safe_to_rename(name: str, meant: str, taxonomy: Taxonomy) -> bool:
    respellings = [other for other in taxonomy.keywords if normalize(other) == normalize(name)]
    return respellings == [meant] and is_python_name(meant)
