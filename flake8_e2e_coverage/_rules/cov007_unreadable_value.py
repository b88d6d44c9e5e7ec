"""A keyword's value, or ``**arguments``, cannot be known without running code.

What cannot be read can be neither checked nor counted. Open dimensions are exempt. If the value must be computed,
silence the line and let the pytest plugin check it.

Wrong::

    @pytest.mark.e2e_coverage(arch=os.environ["ARCH"], feature="")
    def test_decode(): ...

Right::

    ARCH = "moe"

    @pytest.mark.e2e_coverage(arch=ARCH, feature="")
    def test_decode(): ...
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from .._model.declarations import Reading
from .._taxonomy.schema import Taxonomy
from .._taxonomy.sources.keyword import keyword_values_to_check
from .common import finding, markers

if TYPE_CHECKING:
    from .._model.results import Finding

CODE = "COV007"
NAME = "unreadable-value"


def check(reading: Reading, taxonomy: Taxonomy) -> Iterator[Finding]:
    for dimension, value in keyword_values_to_check(reading, taxonomy):
        if dimension.is_open:
            continue
        for part in value, *value.items:
            if part.kind == "unreadable":
                message = f"{dimension.name} cannot be read without running code; use a literal or a constant"
                yield finding(CODE, part.position, message, dimension.name)
    if any(not dimension.is_open for dimension in taxonomy.keywords.values()):
        for mark in markers(reading, taxonomy):
            if mark.rest and mark.rest.kind == "unreadable":
                message = f"the **arguments of {mark.name} cannot be read without running code; use a literal dict"
                yield finding(CODE, mark.rest.position, message)
