"""Reading one Python file."""

from __future__ import annotations

from .._model import Reading, Test
from .._taxonomy.schema import Taxonomy
from .claims import cases_of
from .declarations import declared_marks
from .project import Project


def needs_cases(taxonomy: Taxonomy, *, required: bool) -> bool:
    """Tell whether any rule can have something to say about whole tests."""
    return required or bool(taxonomy.requires) or has_plain_sources(taxonomy)


def has_plain_sources(taxonomy: Taxonomy) -> bool:
    """Tell whether a Python test can claim a value without the marker."""
    return any(dimension.source not in ("keyword", "tag") for dimension in taxonomy.dimensions.values())


def read_python(project: Project, tests: list[Test], *, required: bool) -> Reading:
    taxonomy, registered = project.taxonomy, project.pytest.markers
    cases = (case for test in tests for case in cases_of(test, taxonomy, registered, required=required))
    return Reading(marks=declared_marks(project), cases=tuple(cases), registered=registered)
