"""A test breaks an entry of ``REQUIRES``.

A ``gpu`` test with no gate fails on a machine with no device. A gated test with no ``gpu`` mark is skipped on the CPU
machines and never selected on the others. A test whose marks cannot all be read is left alone.

Wrong::

    @pytest.mark.e2e_coverage(arch="moe", feature="")
    @pytest.mark.gpu
    def test_decode(): ...

Right::

    @pytest.mark.e2e_coverage(arch="moe", feature="")
    @pytest.mark.gpu
    @pytest.mark.skipif(not env.has_cuda(), reason="needs CUDA")
    def test_decode(): ...
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from .._model.declarations import Reading
from .._support.words import shorten
from .._taxonomy.schema import Selector, Taxonomy
from .common import finding, name_of

if TYPE_CHECKING:
    from .._model.results import Case, Finding

CODE = "COV008"
NAME = "unmet-requirement"


def check(reading: Reading, taxonomy: Taxonomy) -> Iterator[Finding]:
    for case in reading.cases if taxonomy.requires else ():
        unmet: dict[Selector, Selector] = {}
        for when, needs in taxonomy.requires:
            for need in needs if case.exact and when.matches(case.values) else ():
                if not need.matches(case.values) and _is_sure(need, case, taxonomy):
                    unmet.setdefault(need, when)
        if unmet:
            faults = (
                f"has {shorten(str(when))} but no {shorten(str(need))}; add {taxonomy.how_to_claim(need)}"
                for need, when in unmet.items()
            )
            first = next(iter(unmet))
            message = f"{name_of(case)} {'; it also '.join(faults)}"
            yield finding(CODE, case.position, message, first.dimension, ",".join(first.values), case.test)


def _is_sure(need: Selector, case: Case, taxonomy: Taxonomy) -> bool:
    """A test is not faulted for a value that another mistake may hide, or that its kind has no way to claim."""
    if case.required:  # COV009 already asks for these
        unmarked = case.kind == "python" and not case.labelled and need.dimension in taxonomy.keywords
        if unmarked or need.dimension in taxonomy.lacking(case.values, case.kind):
            return False
    implying = (when.dimension for when, then in taxonomy.implies if any(name == need.dimension for name, _ in then))
    claimable = any(case.kind in taxonomy.dimensions[name].source.kinds for name in (need.dimension, *implying))
    return claimable and need.dimension not in case.uncertain_dimensions
