"""Reading all the marks and tags of a suite, with no taxonomy to say which of them matter."""

from __future__ import annotations

import functools
import os
from collections.abc import Sequence

import attrs

from ..._config.pytest_settings import mark_descriptions
from ..._config.settings import DEFAULT_MARKER, Settings
from ..._config.silence import Silencer
from ..._evidence.boundary import Boundary
from ..._infer import Evaluator, Evaluators, Watch
from ..._model.cases import Case
from ..._model.declarations import Mark, Test
from ..._model.findings import Finding
from ..._readers.bazel.build import read_build
from ..._readers.python.collection import collect
from ..._readers.python.declarations import declared_marks
from ..._readers.python.reader import PythonReader
from ..._source.file import Unparsable, is_build_file
from ..._source.files import Files
from ..._source.modules import ModuleFinder, possible_imports
from ..._support.errors import UserError
from ..._support.paths import display_path, is_inside, relative, upward
from ..._taxonomy.schema import Taxonomy
from ..._taxonomy.validate import validate
from ..discover import find_files
from ..lint import unparsable
from ..reach import Reach
from ..workspace import Feedback, Workspace

PYTEST_MARKS = frozenset(
    {"filterwarnings", "parametrize", "skip", "skipif", "tryfirst", "trylast", "usefixtures", "xfail"}
)
# The one dimension of the taxonomy that the suite is read with. It is open, so it takes in every Bazel tag.
TAG = "tag"


@attrs.define
class Survey:
    root: str
    # Each mark that is written or applied, by its name, whether or not it reaches a test.
    marks: dict[str, list[Mark]] = attrs.Factory(dict)
    tests: list[Test] = attrs.Factory(list)
    tags: set[str] = attrs.Factory(set)
    targets: list[Case] = attrs.Factory(list)
    # The marks in pytest's `markers` setting.
    descriptions: dict[str, str] = attrs.Factory(dict)
    # The packages that conftests import from, and that are neither test code nor shipped. Each is a path from the root.
    helpers: set[str] = attrs.Factory(set)
    unparsable: list[Finding] = attrs.Factory(list)


def survey_suite(settings: Settings, paths: Sequence[str], feedback: Feedback) -> Survey:
    """Read the files that ``check`` would. A taxonomy that the settings name is not loaded."""
    for path in paths:
        if not os.path.lexists(path):
            raise UserError(f"{display_path(os.path.abspath(path))}: no such file or folder")
    survey = Survey(_project_root(settings))
    taxonomy = validate({"ALLOWED_VALUES": {TAG: None}, "DIM_SOURCES": {TAG: "tag"}}).rooted_at(survey.root)
    files = find_files(paths, Workspace(settings, taxonomy, Silencer(settings)), feedback)
    surveyor = _Surveyor(survey, taxonomy, settings)
    for path in feedback.with_progress(files, len(files)):
        try:
            surveyor.read(path)
        except Unparsable as error:
            survey.unparsable.append(unparsable(display_path(path), error))
    test_folders = {os.path.dirname(test.position.path) for test in survey.tests}
    for folder in [survey.root, *sorted(test_folders)]:
        survey.descriptions = {**mark_descriptions(folder), **survey.descriptions}
    return survey


def _project_root(settings: Settings) -> str:
    """A configuration above the top of the repository is not the project's own."""
    if settings.folder in upward(os.getcwd()):
        return settings.folder
    return os.getcwd()


class _PossibleLabels(frozenset[str]):
    """Holds the name of every mark but pytest's own."""

    def __contains__(self, name: object) -> bool:
        # The evaluator gives dotted names to decorators that are no marks, such as `pytest.fixture`.
        return isinstance(name, str) and name.isidentifier() and not name.startswith("_") and name not in PYTEST_MARKS


class _EveryMarkReader(PythonReader):
    def __init__(self, taxonomy: Taxonomy, files: Files) -> None:
        super().__init__(taxonomy, files)
        labels = _PossibleLabels()
        self.evaluators = Evaluators(files, Watch(DEFAULT_MARKER, labels))
        self.is_checked = functools.cache(labels.__contains__)


class _Surveyor:
    def __init__(self, survey: Survey, taxonomy: Taxonomy, settings: Settings) -> None:
        self._survey = survey
        self._taxonomy = taxonomy
        self._files = Files(survey.root)
        self._reader = _EveryMarkReader(taxonomy, self._files)
        self._boundary = Boundary(self._files)
        self._reach = Reach(self._reader, [*settings.paths, *settings.require], settings.given)

    def read(self, path: str) -> None:
        if self._reach.is_foreign(path):
            return
        if os.path.basename(path) == "conftest.py":
            self._note_helpers(path)
        if not self._may_have_labels(path):
            return
        with self._reader.evaluators.open(self._files.checked_source(path)) as evaluator:
            if is_build_file(path):
                self._read_build(evaluator)
            else:
                self._read_python(evaluator)

    def _note_helpers(self, conftest: str) -> None:
        files = self._files
        finder = ModuleFinder(files, files.search_path(os.path.dirname(conftest)))
        for written in possible_imports(files.text(conftest) or "", conftest):
            modules = finder.along(*written.imported)
            if written.imported.folder or not modules[-1].file or not modules[1].folders:
                continue
            package = modules[1].folders[0]
            is_known = self._boundary.is_test_code(modules[-1].file) or self._boundary.is_shipped(package)
            if not is_known and is_inside(package, files.root):
                self._survey.helpers.add(relative(package, files.root))

    def _has_tests(self, path: str) -> bool:
        return self._reach.is_test_file(path) and not self._reach.pytest_passes_over(path)

    def _may_have_labels(self, path: str) -> bool:
        if is_build_file(path) or self._has_tests(path):
            return True
        text = self._files.text(path)
        # One that cannot be read is parsed, so that the failure is reported.
        return text is None or self._reader.may_declare_marks(path, text)

    def _read_build(self, evaluator: Evaluator) -> None:
        reading = read_build(evaluator, self._taxonomy, required=False)
        self._survey.targets += reading.cases
        for tag in reading.tags:
            name = tag.written.text.removeprefix("-").strip()
            if name and not tag.is_computed:
                self._survey.tags.add(name)

    def _read_python(self, evaluator: Evaluator) -> None:
        for mark in declared_marks(self._reader, evaluator):
            self._survey.marks.setdefault(mark.name, []).append(mark)
        if self._has_tests(evaluator.source.path):
            for test, *_ in collect(self._reader, evaluator):
                # The ids cannot be read once the file is closed, and the draft has no use for them.
                tables = tuple(each._replace(ids=tuple) for each in test.tables)
                self._survey.tests.append(test._replace(tables=tables, row_skip=None))
