"""A test in a ``require`` path has no marker, or no value for a required dimension of another source.

In a list of test names, it is a name that matches no pattern. Such a test is in no cell, so the matrix understates
what is tested. A test whose marks cannot all be read is left alone. If only some parameters lack a label, the
message names one.

Wrong::

    def test_decode(): ...

Right::

    @pytest.mark.e2e_coverage(arch="dense", feature="")
    def test_decode(): ...
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from .._model.declarations import Reading
from .._support.words import listing, quote
from .._taxonomy.schema import Selector, Taxonomy
from .common import finding, name_of

if TYPE_CHECKING:
    from .._model.results import Case, Finding

CODE = "COV009"
NAME = "unclassified-test"


def check(reading: Reading, taxonomy: Taxonomy) -> Iterator[Finding]:
    for case in reading.cases:
        if case.kind == "name" and not case.labelled:
            message = f"{name_of(case)} matches no entry of NAME_PATTERNS; rename the test, or add a pattern"
            yield finding(CODE, case.position, message, test=case.test)
        elif case.required and case.exact and (lacking := _lacking(case, taxonomy)):
            subject = name_of(case)
            if case.parameter:
                subject += f" with the parameter {quote(case.parameter)}"
            message = f"{subject} is not classified; add {', and '.join(lacking.values())}"
            yield finding(CODE, case.position, message, ",".join(lacking), test=case.test)


def _lacking(case: Case, taxonomy: Taxonomy) -> dict[str, str]:
    """Map the marker, and each required dimension that the case lacks, to what should be added."""
    lacking = {}
    if case.kind == "python" and taxonomy.keywords and not case.labelled:
        lacking[taxonomy.marker] = _example_marker(taxonomy)
    for name in taxonomy.lacking(case.values, case.kind):
        if name not in case.uncertain_dimensions:
            lacking[name] = f"{taxonomy.how_to_claim(Selector(name))} for {name}"
    return lacking


def _example_marker(taxonomy: Taxonomy) -> str:
    required = [name for name, dimension in taxonomy.keywords.items() if dimension.required]
    arguments = [f"{name}=..." for name in required or taxonomy.keywords]
    return f"@pytest.mark.{taxonomy.marker}({listing(arguments, 10)})"
