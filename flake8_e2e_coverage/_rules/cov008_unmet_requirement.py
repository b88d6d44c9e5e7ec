"""A test breaks an entry of ``REQUIRES``, or claims a value for which its code has no evidence.

``REQUIRES`` can tie a ``gpu`` mark to a `gate <policies.rst>`_, a ``skipif`` on the device. A ``gpu`` test with no gate
fails on a machine with no device. A gated test with no ``gpu`` mark is skipped on the CPU machines and never selected
on the others. A test whose marks cannot all be read is left alone.

A value that has clues in ``VALUE_EVIDENCE`` is reported only if none of them holds, or even may hold, in any active
case that claims it. See `Evidence <evidence.rst>`_.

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

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from .._model.cases import Case, unsupported_throughout
from .._model.declarations import Pair, Reading
from .._support.words import quote, shorten
from .._taxonomy.formulas import Facts, Formula, Term, dimensions_of, terms_toward
from .._taxonomy.schema import Taxonomy
from .common import finding, name_of

if TYPE_CHECKING:
    from .._model.findings import Finding

CODE = "COV008"
NAME = "unmet-requirement"
# A user who is only told to mend the clue may loosen it until it matches anything.
_ADVICE = "correct the label or the test. If another setting turns this on, add a clue that names it"


def check(reading: Reading, taxonomy: Taxonomy) -> Iterator[Finding]:
    """A test gets one finding, which is about all that is wrong in any of its cases."""
    if not taxonomy.requires and not taxonomy.clues:
        return
    by_test: dict[str, list[Case]] = {}
    for case in reading.cases:
        if case.is_test and case.doubts.marks_are_exact:
            by_test.setdefault(case.function, []).append(case)
    for cases in by_test.values():
        if findings := list(_faults(cases, taxonomy)):
            import attrs  # late, so that a clean file does not load it

            yield attrs.evolve(findings[0], about=tuple(sorted({term for each in findings for term in each.about})))


def _faults(cases: Sequence[Case], taxonomy: Taxonomy) -> Iterator[Finding]:
    false_labels = unsupported_throughout(cases)
    for case in cases:
        if unsupported := [pair for pair in case.code.unsupported if pair in false_labels]:
            yield _report_unsupported(case, unsupported, taxonomy)
        if taxonomy.requires and (unmet := _unmet_needs(case, taxonomy)):
            yield _report(case, unmet, taxonomy)


def _report_unsupported(case: Case, unsupported: Sequence[Pair], taxonomy: Taxonomy) -> Finding:
    faults = []
    for pair in unsupported:
        clues = " or ".join(quote(clue) for clue in taxonomy.clues[pair])
        faults.append(f"claims {'='.join(pair)}, but its code has no {clues}")
    message = f"{name_of(case)} {'; it also '.join(faults)}; {_ADVICE}"
    if case.code.may_need_helpers:
        message += ". If a helper outside the tests' folders gives it, add that to TEST_HELPERS"
    return finding(
        CODE, case.position, message, *unsupported[0], case.function, about=tuple(map("=".join, unsupported))
    )


def _unmet_needs(case: Case, taxonomy: Taxonomy) -> dict[Formula, Formula]:
    """Map each selector that the case must match, and does not, to the first key of REQUIRES that asks for it."""
    facts = _facts(case, taxonomy)
    unmet: dict[Formula, Formula] = {}
    for when, needs in taxonomy.requires:
        if not when.truth(facts):
            continue
        for need in needs:
            if need.truth(facts) is False and _is_for_its_kind(need, case, taxonomy):
                unmet.setdefault(need, when)
    return unmet


def _facts(case: Case, taxonomy: Taxonomy) -> Facts:
    """Treat a dimension as uncertain if another rule already reports why its value is missing."""
    lacking = [name for name in taxonomy.dimensions if _is_left_to_cov009(name, case, taxonomy)]
    return taxonomy.facts_of(case)._replace(uncertain_dimensions=case.doubts.uncertain.union(lacking))


def _is_for_its_kind(need: Formula, case: Case, taxonomy: Taxonomy) -> bool:
    names = dimensions_of(need)
    return not names or any(_can_claim(name, case, taxonomy) for name in names)


def _is_left_to_cov009(name: str, case: Case, taxonomy: Taxonomy) -> bool:
    if not case.labels.required:
        return False
    if case.kind == "python" and not case.labels.labelled and name in taxonomy.keywords:
        return name not in case.labels.derived
    return name in taxonomy.lacking(case.values, case.kind)


def _can_claim(name: str, case: Case, taxonomy: Taxonomy) -> bool:
    """Tell whether this kind of test has a way to get a value in the dimension, by itself or by implication."""
    routes = [name]
    for when, implied in taxonomy.implies:
        if name in dict(implied):
            routes += dimensions_of(when)
    return any(case.kind in taxonomy.dimensions[route].source.kinds for route in routes)


def _report(case: Case, unmet: dict[Formula, Formula], taxonomy: Taxonomy) -> Finding:
    faults = [_fault(when, need, case, taxonomy) for need, when in unmet.items()]
    message = f"{name_of(case)} {'; it also '.join(faults)}"
    facts = _facts(case, taxonomy)
    broken = [(when, *needs) for when, needs in taxonomy.requires if when.truth(facts) and unmet.keys() & needs]
    about = tuple(sorted({name for entry in broken for selector in entry for name in dimensions_of(selector)}))
    first = next(iter(unmet))
    if isinstance(first, Term):
        return finding(
            CODE, case.position, message, first.dimension, ",".join(first.values), case.function, about=about
        )
    return finding(CODE, case.position, message, ",".join(dimensions_of(first)), str(first), case.function, about=about)


def _fault(when: Formula, need: Formula, case: Case, taxonomy: Taxonomy) -> str:
    remedies = " or ".join(_remedies(need, case, taxonomy)) or "move it"
    if isinstance(when, Term) and isinstance(need, Term):
        return f"has {shorten(str(when))} but no {shorten(str(need))}; {remedies}"
    return f"matches {quote(str(when))}, so it must match {quote(str(need))}; {remedies}"


def _remedies(need: Formula, case: Case, taxonomy: Taxonomy) -> Iterator[str]:
    for term in terms_toward(True, need):
        if not term.matches(case.values):
            yield f"add {taxonomy.how_to_claim(term)}"
    for term in terms_toward(False, need):
        if term.matches(case.values):
            yield f"remove {shorten(str(term))}"
