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
    for case in reading.cases:
        if case.is_test and case.exact and (unmet := _unmet_needs(case, taxonomy)):
            yield _report(case, unmet, taxonomy)


def _unmet_needs(case: Case, taxonomy: Taxonomy) -> dict[Selector, Selector]:
    """Map each selector that the case must match, and does not, to the first key of REQUIRES that asks for it."""
    unmet: dict[Selector, Selector] = {}
    for when, needs in taxonomy.requires:
        if not when.matches(case.values):
            continue
        for need in needs:
            if not need.matches(case.values) and _should_report(need.dimension, case, taxonomy):
                unmet.setdefault(need, when)
    return unmet


def _should_report(name: str, case: Case, taxonomy: Taxonomy) -> bool:
    if name in case.uncertain_dimensions:  # another mistake may hide the value
        return False
    return not _is_left_to_cov009(name, case, taxonomy) and _can_claim(name, case, taxonomy)


def _is_left_to_cov009(name: str, case: Case, taxonomy: Taxonomy) -> bool:
    if not case.required:
        return False
    if case.kind == "python" and not case.labelled and name in taxonomy.keywords:
        return True
    return name in taxonomy.lacking(case.values, case.kind)


def _can_claim(name: str, case: Case, taxonomy: Taxonomy) -> bool:
    """Tell whether this kind of test has a way to get a value in the dimension, by itself or by implication."""
    routes = [name]
    for when, implied in taxonomy.implies:
        if name in dict(implied):
            routes.append(when.dimension)
    return any(case.kind in taxonomy.dimensions[route].source.kinds for route in routes)


def _report(case: Case, unmet: dict[Selector, Selector], taxonomy: Taxonomy) -> Finding:
    faults = []
    for need, when in unmet.items():
        faults.append(f"has {shorten(str(when))} but no {shorten(str(need))}; add {taxonomy.how_to_claim(need)}")
    message = f"{name_of(case)} {'; it also '.join(faults)}"
    first = next(iter(unmet))
    return finding(CODE, case.position, message, first.dimension, ",".join(first.values), case.test)
