"""Values as the CI jobs that select a test. ``CI_FILES`` and ``CI_JOBS`` declare the dimension ``job``."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence

from .._config.entries import parse_entry
from .._model.declarations import Labels
from .._source.files import Files
from .._support.errors import UserError
from .._support.typos import hint
from .._support.words import quote
from .._taxonomy import shapes
from .._taxonomy.formulas import Formula, Term, dimensions_of
from .._taxonomy.items import FoundValues
from .._taxonomy.schema import JOB, Dimension, Taxonomy
from .._taxonomy.selectors import parse_selector
from .._taxonomy.shapes import Draft, entry
from .._taxonomy.sources.base import DimensionSource
from .catalogue import Entries, JobArguments, Jobs, load_jobs
from .expressions import parse_mark_expression


def extension(tables: Mapping[str, object], files: Files | None) -> JobSource:
    """A snapshot's taxonomy comes without ``files``. It has no project, so its jobs have no commands."""
    with entry("CI_FILES"):
        patterns = _paths(tables.get("CI_FILES", ()))
    entries = dict(_entries(Draft(tables)))
    with entry(_declaring_table(tables)):
        jobs = load_jobs(patterns, entries, files) if files else Jobs()
        if jobs.failures:
            raise UserError(jobs.failures[0])
    return JobSource(patterns, entries, jobs)


def _declaring_table(tables: Mapping[str, object]) -> str:
    return "CI_FILES" if "CI_FILES" in tables else "CI_JOBS"


def source_of(taxonomy: Taxonomy) -> JobSource:
    source = taxonomy.dimensions[JOB].source
    assert isinstance(source, JobSource)
    return source


class JobSource(DimensionSource):
    name = JOB
    kinds = ("python",)
    # Each test is in few jobs on purpose, so most cells with a job are empty and should stay so.
    counted_by_default = False
    # Each job says for itself whether it minds a mark that is in doubt.
    can_hide_in_marks = False
    selects = True

    def __init__(self, patterns: Sequence[str], entries: Entries, jobs: Jobs) -> None:
        super().__init__()
        self.patterns = patterns
        self.entries = entries
        self.jobs = jobs

    def read_tables(self, draft: Draft) -> None:
        with entry(_declaring_table(draft.tables)):
            # A snapshot lists the dimension like any other, with this source.
            names = self.jobs.selections or [name for name, each in self.entries.items() if each is not None]
            dimension = draft.dimensions.setdefault(JOB, Dimension(JOB, dict.fromkeys(names, ""), self))
            if dimension.source is not self or not all(map(dimension.lists, names)):
                raise UserError(f"it declares the dimension {JOB}, so take that out of ALLOWED_VALUES")
        for name, each in self.entries.items():
            with entry("CI_JOBS", name):
                where = each.where if isinstance(each, JobArguments) else ()
                if any(JOB in dimensions_of(parse_selector(text, draft.dimensions)) for text in where):
                    raise UserError(f"where cannot ask for {JOB}, which is what it decides")
        self.jobs.parse(draft.dimensions)

    def saved_tables(self) -> dict[str, object]:
        entries = {name: _saved(each) for name, each in self.entries.items()}
        return {"CI_FILES": self.patterns, "CI_JOBS": entries} if self.patterns else {"CI_JOBS": entries}

    def validate(self, dimension: Dimension, draft: Draft) -> None:
        with entry("DIM_SOURCES", dimension.name):
            if dimension.name != JOB:
                raise UserError(f"only the dimension that CI_JOBS declares has the source {JOB}")
        dimension.multi = True

    def context(self) -> object:
        """A command itself bears only on the files that it is sent to."""
        jobs = self.jobs
        marks = {name: sorted(keywords) for name, keywords in jobs.marks.items()}
        return [list(jobs.selections), marks, sorted(jobs.keywords), jobs.undeclared_patterns]

    def selecting_marks(self) -> Mapping[str, Collection[str]]:
        return self.jobs.marks

    def selects_by(self, mark: str) -> bool:
        is_real = mark.isidentifier()  # some decorators stand among the marks, under their dotted names
        return mark in self.jobs.marks or (is_real and any(word in mark.lower() for word in self.jobs.keywords))

    def selectors(self) -> list[Formula]:
        return [each.where for each in self.jobs.formulas.values()]

    def find_values(self, labels: Labels, found: FoundValues) -> None:
        """The jobs follow from all the other values, so a stage of their own adds them."""

    def how_to_claim(self, term: Term, taxonomy: Taxonomy) -> str:
        return f"it to a CI job ({self.choices(term)})"

    def instead_of_keyword(self, term: Term, taxonomy: Taxonomy) -> str:
        return "have the job's command select the test, since a test's jobs are read from CI"

    def suggestion_lines(self, dimension: Dimension, value: str) -> Iterator[str]:
        yield f"# where the job {value} selects it"


def with_jobs_of(files: Files, taxonomy: Taxonomy, undeclared_patterns: Sequence[str] = ()) -> Taxonomy:
    """Return a taxonomy whose jobs are those of another checkout, or those of files that it does not name."""
    declared = source_of(taxonomy) if taxonomy.has_jobs else JobSource((), {}, Jobs())
    jobs = load_jobs(undeclared_patterns or declared.patterns, declared.entries, files)
    jobs.undeclared_patterns = undeclared_patterns
    source = JobSource(declared.patterns, declared.entries, jobs)
    dimension = source.dimensions[JOB] = Dimension(JOB, dict.fromkeys(jobs.selections, ""), source)
    dimension.multi, dimension.required = True, taxonomy.needs_jobs
    dimensions = {**taxonomy.dimensions, JOB: dimension}
    jobs.parse(dimensions)
    return taxonomy.rebuilt(dimensions, source).rooted_at(files.root)


def _entries(draft: Draft) -> Iterator[tuple[str, str | JobArguments | None]]:
    for name, written in draft.entries("CI_JOBS"):
        with entry("CI_JOBS", name):
            if not isinstance(written, str | Mapping | None):
                raise shapes.wrong_type(written, "shell text, a dict or None")
            yield shapes.scalar(name), _arguments(written) if isinstance(written, Mapping) else written


def _arguments(settings: Mapping[object, object]) -> JobArguments:
    for key in map(shapes.string, settings):
        if key not in JobArguments._fields:
            raise UserError(f"{quote(key)} is not a key of a job; {hint(key, JobArguments._fields)}")
    ignore = _paths(settings.get("ignore", ()))
    for path in ignore:
        if "::" in path:
            raise UserError(f"like pytest's --ignore, ignore takes files and folders, not {quote(path)}")
    marks = shapes.string(settings.get("marks", "")).strip()
    parse_mark_expression(marks)
    paths = _paths(settings["paths"]) if "paths" in settings else None
    return JobArguments(paths, ignore, marks, shapes.strings(settings.get("where", ())))


def _paths(written: object) -> list[str]:
    parts = [path.partition("::") for path in shapes.paths(written)]
    return [parse_entry(path) + colons + node for path, colons, node in parts]


def _saved(written: str | JobArguments | None) -> object:
    if isinstance(written, JobArguments):
        return {key: value for key, value in written._asdict().items() if value is not None}
    return written
