"""One Python file, as the rules see it."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, NamedTuple

from ..._infer import Evaluator
from ..._model.declarations import Reading
from .declarations import declared_marks
from .reader import PythonReader

if TYPE_CHECKING:
    from ..._model.results import Case


class Request(NamedTuple):
    """What is wanted of a file, and what the settings say about it."""

    collect_tests: bool = False
    # Whether its tests must be classified, and whether they must also be exact.
    required: bool = False
    require_exact: bool = False
    # Whether pytest may be given the file itself, and then collects it whatever its name.
    is_named: bool = False


def read_python(reader: PythonReader, evaluator: Evaluator, request: Request) -> Reading:
    registered = reader.files.pytest(os.path.dirname(evaluator.source.path)).markers
    reading = Reading(marks=declared_marks(reader, evaluator), registered=registered)
    if not request.collect_tests:
        return reading
    # An editor waits for these imports, and most files do not need them.
    from ..claims import cases_of
    from .collection import collect

    cases: list[Case] = []
    for test in collect(reader, evaluator):
        cases += cases_of(test, reader.taxonomy, registered, required=request.required)
    return reading._replace(cases=tuple(cases))
