"""The marker cannot work.

It is applied without a call, has positional arguments, gives a keyword twice, or has a value that is ``None``, a dict
or bytes. Or its name is misspelt by up to two edits, or it is on a fixture or on a function that pytest does not
collect. A name that the taxonomy or pytest's ``markers`` setting declares is never taken for a misspelling.

Wrong::

    @pytest.mark.e2e_coverge(arch="moe", feature="")
    def test_decode(): ...

Right::

    @pytest.mark.e2e_coverage(arch="moe", feature="")
    def test_decode(): ...
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from .._model.declarations import Mark, Reading
from .._support.words import quote, shorten
from .._taxonomy.schema import Taxonomy
from .._taxonomy.sources.keyword import keyword_values_to_check
from .common import finding

if TYPE_CHECKING:
    from .._model.results import Finding

CODE = "COV006"
NAME = "misused-marker"


def check(reading: Reading, taxonomy: Taxonomy) -> Iterator[Finding]:
    for mark in reading.marks:
        if mark.name == taxonomy.marker:
            yield from _misuses(mark, taxonomy)
        elif taxonomy.keywords and taxonomy.misspells_marker(mark.name, reading.registered):
            message = f"{quote(mark.name)} is not a known mark; did you mean {quote(taxonomy.marker)}?"
            yield finding(CODE, mark.position, message, value=mark.name)
    for dimension, value in keyword_values_to_check(reading, taxonomy):
        for part in value, *value.items:
            if part.kind == "invalid":
                message = f'{dimension.name} cannot be {part.text}; write a string, or "" where it does not apply'
                yield finding(CODE, part.position, message, dimension.name, part.text)


def _misuses(mark: Mark, taxonomy: Taxonomy) -> Iterator[Finding]:
    if mark.name in taxonomy.marks:  # a taxonomy with no keywords may give the name another use
        return
    first_keyword = next(iter(taxonomy.keywords), "dimension")
    example = f'{first_keyword}="..."'
    if mark.applied and mark.misplaced:
        message = f"{mark.name} has no effect on {shorten(mark.misplaced, 200)}; put it on a test"
        yield finding(CODE, mark.applied, message, value="misplaced")
    elif mark.applied and not mark.called:
        yield finding(CODE, mark.applied, f"{mark.name} is not called; write {mark.name}({example})", value="uncalled")
    positional = [arms[0] for arms in mark.positional if arms[0].kind != "pending"]
    if positional:
        message = f"{mark.name} takes only keywords; write {example}"
        yield finding(CODE, positional[0].position, message, value="positional")
    for name in mark.repeated:
        yield finding(CODE, name.position, f"{quote(name.text)} is given twice; keep one", name.text, "repeated")
