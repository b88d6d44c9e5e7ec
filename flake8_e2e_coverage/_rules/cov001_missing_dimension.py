"""An applied marker lacks a required keyword dimension.

A dimension that is left out cannot be told from one that was forgotten. Write ``""`` where it does not apply. A
dimension that ``DIM_DEFAULTS`` gives in the file where the marker is applied may be left out, and so may one in
``INFERRED_DIMS``, or one that a job implies for every test that has the marker.

Wrong::

    @pytest.mark.e2e_coverage(arch="moe")
    def test_decode(): ...

Right::

    @pytest.mark.e2e_coverage(arch="moe", feature="")
    def test_decode(): ...
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from .._model.declarations import Reading
from .._support.paths import relative
from .._support.words import listing
from .._taxonomy.schema import Taxonomy
from .common import finding, markers, unknown_keywords

if TYPE_CHECKING:
    from .._model.findings import Finding

CODE = "COV001"
NAME = "missing-dimension"


def check(reading: Reading, taxonomy: Taxonomy) -> Iterator[Finding]:
    required = [name for name, dimension in taxonomy.keywords.items() if dimension.required]
    for mark in markers(reading, taxonomy):
        if not mark.applied or not mark.called or mark.positional or mark.rest:
            continue
        given = {keyword.name.text for keyword in mark.keywords}
        if given.issuperset(required):
            continue
        given.update(taxonomy.inferred)
        given.update(name for name in taxonomy.implied_by_jobs if name not in reading.not_implied.get(mark.applied, ()))
        given.update(taxonomy.defaults_in(relative(mark.applied.path, taxonomy.root)))
        given.update(meant for _, meant in unknown_keywords(mark, taxonomy) if meant)
        if missing := [name for name in required if name not in given]:
            pronoun = "it" if len(missing) == 1 else "them"
            advice = f'add {pronoun}, as {missing[0]}="" where it does not apply'
            yield finding(CODE, mark.applied, f"{mark.name} lacks {listing(missing, 20)}; {advice}", ",".join(missing))
