"""A test in a ``require`` path has no marker, or lacks another required label, such as a plain mark.

Such a test is in no cell, so the matrix understates what is tested. If only some parameters lack a label, the message
names one. A test whose marks cannot all be read is left alone. These are COV009 too:

* in a list of test names, a name that matches no pattern;
* where ``job`` is required, a test, or a parameter of one, that no `job <jobs.rst>`_ selects.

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
from .._support.words import listing, quote, shorten
from .._taxonomy.formulas import Term
from .._taxonomy.schema import JOB, Taxonomy
from .common import finding, name_of

if TYPE_CHECKING:
    from .._model.cases import Case, Part
    from .._model.findings import Finding

CODE = "COV009"
NAME = "unclassified-test"
# More would not fit in a message.
_MAX_NEAR_JOBS = 4


def check(reading: Reading, taxonomy: Taxonomy) -> Iterator[Finding]:
    for case in reading.cases:
        if case.kind == "name" and not case.labels.labelled:
            message = f"{name_of(case)} matches no entry of NAME_PATTERNS; rename the test, or add a pattern"
            yield finding(CODE, case.position, message, test=case.test)
        elif case.labels.required:
            yield from _report(case, taxonomy)


def _report(case: Case, taxonomy: Taxonomy) -> Iterator[Finding]:
    lacking = _lacking(case, taxonomy) if case.doubts.marks_are_exact else {}
    names = list(lacking)
    faults = []
    if lacking:
        faults.append(f"is not classified; add {', and '.join(lacking.values())}")
    parameter = case.labels.parameter
    # If a mistake that is reported elsewhere is what keeps it out of a job, that finding is enough.
    if taxonomy.needs_jobs and (
        unrun := next((part for part in case.jobs.parts if part.is_unrun and not part.is_excused), None)
    ):
        if unrun.suffixes and not faults:
            parameter = unrun.suffixes[0][1:-1]
        names.append(JOB)
        faults.append(f"is run by no job; {_near_jobs(unrun)}")
    if faults:
        subject = f"{name_of(case)} with the parameter {quote(parameter)}" if parameter else name_of(case)
        yield finding(CODE, case.position, f"{subject} {'. And it '.join(faults)}", ",".join(names), test=case.function)


def _lacking(case: Case, taxonomy: Taxonomy) -> dict[str, str]:
    """Map the marker, and each required label that the case lacks, to what should be added."""
    lacking = {}
    if case.kind == "python" and not case.labels.labelled and (keywords := _keywords_to_write(case, taxonomy)):
        arguments = [f"{name}=..." for name in keywords]
        lacking[taxonomy.marker] = f"@pytest.mark.{taxonomy.marker}({listing(arguments, 10)})"
    for name in taxonomy.lacking(case.values, case.kind):
        if name not in case.doubts.uncertain and not (name == JOB and taxonomy.needs_jobs):
            lacking[name] = f"{taxonomy.how_to_claim(Term(name))} for {name}"
    return lacking


def _keywords_to_write(case: Case, taxonomy: Taxonomy) -> list[str]:
    """Return the keywords to ask for. An inferred one is never asked for."""
    wanted = [name for name, dimension in taxonomy.keywords.items() if dimension.required] or taxonomy.keywords
    return [name for name in wanted if name not in (*case.labels.derived, *taxonomy.inferred)]


def _near_jobs(unrun: Part) -> str:
    near = [f"{shorten(job)} {why}" for job, _, why in unrun.near]
    if not near:
        return "no job's paths hold it, so add it to one"
    if len(near) > _MAX_NEAR_JOBS:
        near[_MAX_NEAR_JOBS:] = ["and more"]
    return f"change its labels or a job: {', '.join(near)}"
