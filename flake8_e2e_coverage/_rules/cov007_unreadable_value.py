"""A keyword's value, ``**arguments`` or a job's command cannot be known without running code.

What cannot be read can be neither checked nor counted. Open dimensions are exempt. If the value must be computed,
silence the line and let the pytest plugin check it.

For a `job's <jobs.rst>`_ command, say in ``CI_JOBS`` what it runs.

With the ``require-exact`` setting, each `inexact test <reading.rst>`_ in a ``require`` path is reported too, with the
cause.

Wrong::

    @pytest.mark.e2e_coverage(arch=os.environ["ARCH"], feature="")
    def test_decode(): ...

Right::

    ARCH = "moe"

    @pytest.mark.e2e_coverage(arch=ARCH, feature="")
    def test_decode(): ...
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .._model.declarations import JobFault, Reading
from .._support.paths import relative
from .._support.words import listing
from .._taxonomy.schema import Taxonomy
from .common import finding, job_finding, keyword_values_to_check, markers, name_of

if TYPE_CHECKING:
    from .._model.findings import Finding

CODE = "COV007"
NAME = "unreadable-value"


def check(reading: Reading, taxonomy: Taxonomy) -> Iterator[Finding]:
    findings = list(_unreadable_values(reading, taxonomy))
    yield from findings
    yield from (_unreadable_command(fault) for fault in reading.job_faults if not fault.argument)
    if not reading.require_exact:
        return
    # A cause that is reported where it stands needs no second finding.
    reported = {(relative(each.path, taxonomy.root), each.line) for each in findings}
    for case in reading.cases:
        if case.labels.required and not case.exact and case.doubts.place not in reported:
            advice = "spell out what is in doubt" if case.doubts.marks_are_exact else "spell its marks out"
            message = f"{name_of(case)} cannot be read exactly ({case.doubts.reason}); {advice}"
            yield finding(CODE, case.position, message, test=case.test)


def _unreadable_command(fault: JobFault) -> Finding:
    entry = f'CI_JOBS = {{{json.dumps(fault.jobs[0], ensure_ascii=False)}: "pytest ..."}}'
    if fault.undeclared_files:
        entry += f" and CI_FILES = {json.dumps(fault.undeclared_files)}"
    problem = f"cannot tell which tests this runs, since {fault.why}"
    if len(fault.jobs) > 1:
        entry += f", and likewise for {listing(fault.jobs[1:], 2)}"
    return job_finding(
        CODE, fault, f"{problem}; read a run with --results, or say so in the taxonomy, with {entry}", "unreadable"
    )


def _unreadable_values(reading: Reading, taxonomy: Taxonomy) -> Iterator[Finding]:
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
