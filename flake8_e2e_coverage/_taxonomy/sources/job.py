"""Values as the CI jobs that select a test. ``CI_FILES`` and ``CI_JOBS`` declare the dimension ``job``."""

from __future__ import annotations

import copy
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..._config.entries import parse_entry
from ..._model.declarations import Labels
from ..._support.errors import UserError
from ..._support.typos import hint
from ..._support.words import quote
from .. import shapes
from ..formulas import Term, dimensions_of
from ..items import FoundValues
from ..schema import JOB, Dimension, Taxonomy
from ..selectors import parse_mark_expression, parse_selector
from ..shapes import Draft, entry
from .base import DimensionSource


class Arguments(NamedTuple):
    """An entry of ``CI_JOBS`` that is a dict. Without ``paths``, pytest gets no argument."""

    paths: Sequence[str] | None
    ignore: Sequence[str]
    marks: str
    where: Sequence[str]


# Shell text, a dict, or None for a job that is dropped.
Entries = Mapping[str, str | Arguments | None]


class JobSource(DimensionSource):
    name = JOB
    kinds = ("python",)
    tables = ("CI_FILES", "CI_JOBS")
    # Each test is in few jobs on purpose, so most cells with a job are empty and should stay so.
    counted_by_default = False

    def __init__(self) -> None:
        super().__init__()
        self.patterns: Sequence[str] = ()
        self.entries: Entries = {}

    def read_tables(self, draft: Draft) -> None:
        declaring = [table for table in self.tables if table in draft.tables]
        if not declaring:
            return
        from ..jobs import Jobs, load_jobs  # a taxonomy without jobs pays nothing

        with entry("CI_FILES"):
            self.patterns = _paths(draft.tables.get("CI_FILES", ()))
        self.entries = dict(_entries(draft))
        with entry(declaring[0]):
            draft.jobs = Jobs()
            if draft.root is not None:
                draft.jobs = load_jobs(self.patterns, self.entries, draft.root, use_cache=draft.use_cache)
            if draft.jobs.failures:
                raise UserError(draft.jobs.failures[0])
            # A snapshot lists it like any other, with this source.
            names = draft.jobs.selections or [name for name, each in self.entries.items() if each is not None]
            dimension = draft.dimensions.setdefault(JOB, Dimension(JOB, dict.fromkeys(names, ""), self))
            if dimension.source is not self or not all(map(dimension.lists, names)):
                raise UserError(f"it declares the dimension {JOB}, so take that out of ALLOWED_VALUES")
        for name, each in self.entries.items():
            with entry("CI_JOBS", name):
                where = each.where if isinstance(each, Arguments) else ()
                if any(JOB in dimensions_of(parse_selector(text, draft.dimensions)) for text in where):
                    raise UserError(f"where cannot ask for {JOB}, which is what it decides")
        draft.jobs.parse(draft.dimensions)

    def saved_tables(self) -> dict[str, object]:
        if not self.is_used():
            return {}
        entries = {name: _saved(each) for name, each in self.entries.items()}
        return {"CI_FILES": self.patterns, "CI_JOBS": entries} if self.patterns else {"CI_JOBS": entries}

    def validate(self, dimension: Dimension, draft: Draft) -> None:
        with entry("DIM_SOURCES", dimension.name):
            if dimension.name != JOB or draft.jobs is None:
                raise UserError(f"only the dimension that CI_JOBS declares has the source {JOB}")
        dimension.multi = True

    def find_values(self, labels: Labels, found: FoundValues) -> None:
        """The jobs follow from all the other values, so the reader adds them last."""

    def how_to_claim(self, term: Term, taxonomy: Taxonomy) -> str:
        return f"it to a CI job ({self.choices(term)})"

    def instead_of_keyword(self, term: Term, taxonomy: Taxonomy) -> str:
        return "have the job's command select the test, since a test's jobs are read from CI"

    def suggestion_lines(self, dimension: Dimension, value: str) -> Iterator[str]:
        yield f"# where the job {value} selects it"


def with_jobs_read_at(
    root: str, taxonomy: Taxonomy, patterns: Sequence[str] = (), *, use_cache: bool = False
) -> Taxonomy:
    """Return a taxonomy whose jobs are those of another checkout, or those of files that it does not name."""
    from ..jobs import load_jobs

    moved = copy.deepcopy(taxonomy)
    source = next(each for each in moved.all_sources if isinstance(each, JobSource))
    moved.root, moved.jobs = root, load_jobs(patterns or source.patterns, source.entries, root, use_cache=use_cache)
    moved.jobs.undeclared_patterns = patterns
    dimension = Dimension(JOB, dict.fromkeys(moved.jobs.selections, ""), source)
    dimension.multi, dimension.required = True, taxonomy.needs_jobs
    source.dimensions[JOB] = dimension
    moved.dimensions = {**moved.dimensions, JOB: dimension}
    moved.jobs.parse(moved.dimensions)
    return moved


def _entries(draft: Draft) -> Iterator[tuple[str, str | Arguments | None]]:
    for name, written in draft.entries("CI_JOBS"):
        with entry("CI_JOBS", name):
            if not isinstance(written, str | Mapping | None):
                raise shapes.wrong_type(written, "shell text, a dict or None")
            yield shapes.scalar(name), _arguments(written) if isinstance(written, Mapping) else written


def _arguments(settings: Mapping[object, object]) -> Arguments:
    for key in map(shapes.string, settings):
        if key not in Arguments._fields:
            raise UserError(f"{quote(key)} is not a key of a job; {hint(key, Arguments._fields)}")
    ignore = _paths(settings.get("ignore", ()))
    for path in ignore:
        if "::" in path:
            raise UserError(f"like pytest's --ignore, ignore takes files and folders, not {quote(path)}")
    marks = shapes.string(settings.get("marks", "")).strip()
    parse_mark_expression(marks)
    paths = _paths(settings["paths"]) if "paths" in settings else None
    return Arguments(paths, ignore, marks, shapes.strings(settings.get("where", ())))


def _paths(written: object) -> list[str]:
    members = [written] if isinstance(written, str | os.PathLike) else shapes.collection(written)
    parts = [shapes.path_text(member).partition("::") for member in members]
    return [parse_entry(path) + colons + node for path, colons, node in parts]


def _saved(written: str | Arguments | None) -> object:
    if isinstance(written, Arguments):
        return {key: value for key, value in written._asdict().items() if value is not None}
    return written
