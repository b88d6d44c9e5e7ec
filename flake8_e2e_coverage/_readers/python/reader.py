"""Reading the Python files of one run."""

from __future__ import annotations

import functools
import os
from typing import TYPE_CHECKING, NamedTuple

from ..._config.pytest_settings import mark_names
from ..._infer import Evaluator, Evaluators, Watch
from ..._model.declarations import Reading
from ..._source.file import Source
from ..._source.files import Files
from ..._source.label_search import LabelSearch, LabelSearches
from ..._source.references import ProjectSearch, Uses
from ..._support.errors import TaxonomyError
from ..._support.paths import relative
from ..._support.words import quote
from ..._taxonomy.schema import Taxonomy
from .dead_labels import DeadLabelFinder
from .declarations import declared_marks
from .ignored import Skipping

if TYPE_CHECKING:
    from ..._model.cases import Case
    from .selector import JobSelector

_REGISTER = "addinivalue_line"


class PythonReader:
    def __init__(self, taxonomy: Taxonomy, files: Files) -> None:
        self.taxonomy = taxonomy
        self.files = files
        self.evaluators = Evaluators(files, Watch(taxonomy.marker, taxonomy.watched, taxonomy.gates))
        self.project = ProjectSearch(files)
        # Tells whether a rule can find fault with a mark of this name.
        self.is_checked = functools.cache(taxonomy.is_about)
        self._searches = LabelSearches(files, self.is_label)
        self.skipping = Skipping(self)
        self.jobs: JobSelector | None = None
        if taxonomy.jobs:
            from . import selector  # a taxonomy without jobs pays nothing

            self.jobs = selector.JobSelector(self, taxonomy.jobs)

    def matters(self, mark: str) -> bool:
        """Tell whether doubt about a mark of this name can make a test inexact."""
        return self.is_label(mark) or (self.taxonomy.jobs is not None and self.taxonomy.jobs.minds(mark))

    def is_label(self, mark: str) -> bool:
        """Tell whether a mark of this name can give a test a value, other than a job."""
        return self.is_checked(mark) or (mark == "skipif" and bool(self.taxonomy.gates))

    def label_search(self, path: str) -> LabelSearch:
        return self._searches.for_folder(os.path.dirname(path))

    def may_declare_marks(self, path: str, text: str) -> bool:
        """Tell, without parsing it, whether a file can hold a mark that the rules check."""
        return not self.files.shortcuts.unlabelled_files or self.label_search(path).may_have_label(path, text)


class RegisteredMarks:
    """Those in pytest's settings and in calls of ``addinivalue_line``. Ask only about a name that looks misspelt."""

    def __init__(self, reader: PythonReader, source: Source) -> None:
        self._reader = reader
        self._source = source

    def __contains__(self, name: object) -> bool:
        if name in self._reader.files.pytest(os.path.dirname(self._source.path)).markers or name in self._in_code:
            return True
        return self._reader.project.unparsable_files_spell(_REGISTER, str(name))

    @functools.cached_property
    def _in_code(self) -> frozenset[str]:
        """The lines may come from a list or a loop, so every string in a file that registers marks counts."""
        files = list(self._reader.project.uses_in_other_files(_REGISTER, self._source))
        if self._source.may_contain(_REGISTER):
            files.append(Uses(self._source.tree))
        return mark_names(line for uses in files if uses and _REGISTER in uses.called for line in uses.strings)


class Request(NamedTuple):
    """What is wanted of a file, and what the settings say about it."""

    collect_tests: bool = False
    # Whether its tests must be classified, and whether they must also be exact.
    required: bool = False
    require_exact: bool = False
    # Whether pytest may be given the file itself, and then collects it whatever its name.
    is_named: bool = False
    # Whether the code of a test is read for evidence even if it writes no value that has clues.
    wants_evidence: bool = False
    # False if only its tests are wanted, and no rule is to see its marks.
    wants_marks: bool = True


def read_python(reader: PythonReader, evaluator: Evaluator, request: Request) -> Reading:
    registered = RegisteredMarks(reader, evaluator.source)
    dead = DeadLabelFinder(reader, evaluator, is_named=request.is_named)
    marks = declared_marks(reader, evaluator, dead) if request.wants_marks else ()
    reading = Reading(marks, registered=registered, dead_labels=dead.found(), require_exact=request.require_exact)
    if not request.collect_tests:
        return reading
    # An editor waits for these imports, and most files do not need them.
    from ..claims import ClaimReader
    from .collection import collect

    claims = ClaimReader(reader.taxonomy, registered, reader.jobs)
    near_misses = [label for label in reading.dead_labels if label.meant_for]
    cases: list[Case] = []
    tests = collect(reader, evaluator, wants_evidence=request.wants_evidence)
    if reader.taxonomy.evidence.data_cases:
        file, ids = relative(evaluator.source.path, reader.files.root), {test.id for test in tests}
        for name in reader.taxonomy.evidence.data_cases.keys() - ids:
            if name.startswith(f"{file}::"):
                raise TaxonomyError(f"DATA_CASES[{quote(name)}]: pytest would collect no such test")
    for test in tests:
        missed = tuple(name for label in near_misses if test.position.line in label.meant_for for name in label.names)
        cases += claims.cases_of(test._replace(missed_labels=missed), required=request.required)
    return reading._replace(cases=tuple(cases), not_implied=claims.not_implied)
