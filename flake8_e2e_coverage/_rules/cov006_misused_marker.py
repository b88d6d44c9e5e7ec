"""The marker cannot work, or a label or a job's argument reaches no test.

The marker is applied without a call, has positional arguments, gives a keyword twice, or has a value that is ``None``,
a dict or bytes. Or its name is misspelt by up to two edits, and neither the taxonomy nor the project declares it.

A label, which is the marker or one of the taxonomy's plain marks, reaches no test if it is:

* written without its ``@``, so that it decorates nothing;
* assigned to a misspelt ``pytestmark`` that nothing reads, or to the ``pytestmark`` of a ``conftest.py`` or
  ``__init__.py`` from which nothing imports it;
* on a fixture;
* above ``parameterized.expand``, or absl's ``parameters`` or ``named_parameters``, which drop it;
* below a decorator of the project's that returns a wrapper, and does not copy the function's attributes to it;
* on a test that a later definition of the same name replaces;
* on a test whose body never runs: one under a decorator factory that is not called, or an ``async def`` in a plain
  ``unittest.TestCase``;
* on a function, class or file that pytest passes over, for its name, its constructor or for being inside a function.

A mistake that costs several labels is reported once, at the first.

A base class or a mixin is fine: the last kind is not reported if anything in the project refers to the name, other than
to call the function. Nor is it reported where one of the project's decorators, a base class from elsewhere or a
collection hook may make a test of it. If you give pytest an oddly named file directly, name that file in ``paths``,
``require`` or ``testpaths``.

A `job's <jobs.rst>`_ argument reaches no test if it is a path that does not exist, a node id that names no test, a name
in ``-m`` that nothing declares or spells, or a test file that ``python`` runs and that has no ``__main__`` block.
An entry of ``CI_JOBS`` that stands in for a file's job reaches none once that job is gone or can be read.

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
from .._support.words import listing, quote, shorten
from .._taxonomy.schema import Taxonomy
from .common import finding, job_finding, keyword_values_to_check

if TYPE_CHECKING:
    from .._model.findings import Finding

CODE = "COV006"
NAME = "misused-marker"


def check(reading: Reading, taxonomy: Taxonomy) -> Iterator[Finding]:
    for mark in reading.marks:
        if mark.name == taxonomy.marker:
            yield from _misuses(mark, taxonomy)
        elif taxonomy.keywords and taxonomy.misspells_marker(mark.name, reading.registered):
            message = f"{quote(mark.name)} is not a known mark; did you mean {quote(taxonomy.marker)}?"
            yield finding(CODE, mark.position, message, value=mark.name, hints=(taxonomy.marker,))
    for label in reading.dead_labels:
        message = f"{label.names[0]} has no effect {shorten(label.why, 300)}"
        yield finding(CODE, label.position, message, value="misplaced")
    for fault in reading.job_faults:
        if fault.argument:
            yield job_finding(CODE, fault, f"{fault.why} (in {listing(fault.jobs, 2)})", fault.argument)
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
    if mark.applied and not mark.called:
        yield finding(CODE, mark.applied, f"{mark.name} is not called; write {mark.name}({example})", value="uncalled")
    positional = [arms[0] for arms in mark.positional if arms[0].kind != "pending"]
    if positional:
        message = f"{mark.name} takes only keywords; write {example}"
        yield finding(CODE, positional[0].position, message, value="positional")
    for name in mark.repeated:
        yield finding(CODE, name.position, f"{quote(name.text)} is given twice; keep one", name.text, "repeated")
