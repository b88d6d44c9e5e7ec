"""A file in, findings out. What only some files need is imported when one comes: an editor waits for this."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, NamedTuple

from .. import _rules
from .._config.pytest_settings import PytestConfig
from .._config.settings import DEFAULT_MARKER, is_required
from .._infer import Evaluator
from .._model.declarations import Position, Reading
from .._readers.python.declarations import declared_marks
from .._readers.python.reader import PythonReader, RegisteredMarks, read_marks
from .._rules.common import finding
from .._source.file import Source, Unparsable, decode, is_build_file
from .._source.files import Files
from .._source.shortcuts import ALL_SHORTCUTS, Shortcuts
from .._support.errors import NotConfigured, UserError
from .._support.paths import relative, unix_lines
from .._taxonomy.schema import Taxonomy
from .features import evidence_rules, job_selector
from .reach import Reach

if TYPE_CHECKING:
    from .._model.cases import Case
    from .._model.findings import Finding
    from .._source.cache import Cache
    from .workspace import Workspace

UNPARSABLE = "E999"
_NO_FILE_NAME = "<string>"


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
    # Whether each case keeps the ids of its parameters, for reports to be matched with.
    wants_ids: bool = False


class Result(NamedTuple):
    findings: list[Finding]
    cases: Sequence[Case] = ()


class Linter:
    """Checks the files of one run. It reads each other file once, so it must not outlive an edit.

    ``earlier`` are the files of a run before this one, which need not be parsed again if they have not changed.
    """

    def __init__(
        self,
        taxonomy: Taxonomy,
        require: Sequence[str] = (),
        shortcuts: Shortcuts = ALL_SHORTCUTS,
        *,
        require_exact: bool = False,
        paths: Sequence[str] = (),
        given: Collection[str] = (),
        earlier: Files | None = None,
    ) -> None:
        self.taxonomy = taxonomy
        self.files = earlier.renewed() if earlier else Files(taxonomy.root, shortcuts)
        self.reader = PythonReader(taxonomy, self.files)
        self._jobs = job_selector(self.reader)
        self._reach = Reach(self.reader, [*paths, *require], given, self._jobs)
        # `jobs` turns this off, since it reports no finding about a mark.
        self.wants_marks = True
        # `check` turns this on, since its summary has the number of inexact tests.
        self.counts_inexact = False
        # `--results` turns this on.
        self.wants_ids = False
        self._require = require
        self._require_exact = require_exact

    @classmethod
    def for_workspace(cls, workspace: Workspace, *, one_file: bool = False, earlier: Files | None = None) -> Linter:
        settings = workspace.settings
        shortcuts = ALL_SHORTCUTS._replace(unlabelled_files=not one_file)
        return cls(
            workspace.taxonomy,
            settings.require,
            shortcuts,
            require_exact=settings.require_exact,
            paths=settings.paths,
            given=settings.given,
            earlier=earlier,
        )

    def how_to_read(self, path: str, *, cases: bool) -> Request | None:
        """Return all that the settings say about a file, or None if it is no part of the project."""
        if self._reach.is_foreign(path):
            return None
        return self._request(path, cases=cases)

    def must_parse(self, path: str, *, cases: bool) -> bool:
        """Tell whether a file can have a finding, or a case that is wanted."""
        if self._reach.is_foreign(path):
            return False
        if is_build_file(path) or self.declares_jobs(path) or self._request(path, cases=cases).collect_tests:
            return True
        if not self.wants_marks:
            return False
        text = self.files.text(path)
        # One that cannot be read is parsed, so that the failure is reported.
        return text is None or self.reader.may_declare_marks(path, text)

    def has_labels_out_of_reach(self, path: str, *, was_parsed: bool) -> bool:
        """Tell whether a file looks like labelled tests, in a place where pytest does not look."""
        is_foreign = self._reach.is_foreign(path)
        if self.wants_marks and not was_parsed and not is_foreign:  # must_parse has found no label in it
            return False
        if not self._reach.is_test_file(path) or not (is_foreign or self._reach.pytest_passes_over(path)):
            return False
        return self.reader.label_search(path).may_have_label(path, self.files.text(path) or "")

    def lint(self, source: Source, *, cases: bool = False, nameless: bool = False) -> Result:
        """Check one file. ``nameless`` is for text that came without a file's name.

        Its tests are collected only if a rule needs them, or ``cases`` asks for them.
        """
        if self._reach.is_foreign(source.path):
            return Result([])
        request = self._request(source.path, cases=cases, nameless=nameless)
        with self.reader.evaluators.open(source) as evaluator:
            reading = self._read(evaluator, request)
            # What is written in another file is reported when that file is checked.
            findings = [each for each in _rules.check(reading, self.taxonomy) if each.path == source.path]
        if self.declares_jobs(source.path):
            findings += self.job_findings(source)
        return Result(findings, reading.cases)

    def job_findings(self, taxonomy_source: Source) -> list[Finding]:
        from .._jobs.faults import job_faults

        assert self._jobs
        faults = job_faults(self.reader, self._jobs.jobs, taxonomy_source)
        return _rules.check(Reading(job_faults=faults), self.taxonomy)

    def declares_jobs(self, path: str) -> bool:
        file = self.taxonomy.file
        if not self._jobs or os.path.basename(path) != os.path.basename(file):
            return False
        return not self._jobs.jobs.undeclared_patterns and os.path.realpath(path) == os.path.realpath(file)

    def _request(self, path: str, *, cases: bool, nameless: bool = False) -> Request:
        required = bool(self._require) and is_required(relative(path, self.files.root), self._require)
        is_named = nameless or self._reach.is_named(path)
        has_rule_on_tests = required or self.taxonomy.has_rules_on_tests
        collect_tests = (cases or has_rule_on_tests) and (is_named or self.files.is_test_file(path))
        return Request(
            collect_tests=collect_tests and not self._reach.pytest_passes_over(path),
            required=required,
            require_exact=self._require_exact,
            is_named=is_named,
            wants_evidence=collect_tests and self._wants_evidence(cases=cases, required=required),
            wants_marks=self.wants_marks,
            wants_ids=self.wants_ids,
        )

    def _wants_evidence(self, *, cases: bool, required: bool) -> bool:
        """To trace a unit test into the code under test can take seconds, so it is done only if it can show."""
        taxonomy = self.taxonomy
        if cases and self.wants_marks:
            return bool(taxonomy.clues or taxonomy.inferred)
        minds_doubt = self.counts_inexact or (required and self._require_exact)
        return bool(taxonomy.inferred) and (minds_doubt or taxonomy.asks_about_inferred)

    def _read(self, evaluator: Evaluator, request: Request) -> Reading:
        if is_build_file(evaluator.source.path):
            if not self.taxonomy.reads_tags:
                return Reading()
            from .._readers.bazel.build import read_build

            return read_build(evaluator, self.taxonomy, required=request.required)
        if request.wants_marks:
            reading = read_marks(self.reader, evaluator, is_named=request.is_named)
        else:
            reading = Reading(registered=RegisteredMarks(self.reader, evaluator.source))
        return self._with_cases(reading, evaluator, request) if request.collect_tests else reading

    def _with_cases(self, reading: Reading, evaluator: Evaluator, request: Request) -> Reading:
        from .stages import Stages

        stages = Stages(self.reader, reading.registered, self._jobs, keeps_ids=request.wants_ids)
        near_misses = [label for label in reading.dead_labels if label.meant_for]
        cases: list[Case] = []
        for test, evidence in stages.tests_in(evaluator, wants_evidence=request.wants_evidence):
            missed = [name for label in near_misses if test.position.line in label.meant_for for name in label.names]
            cases += stages.cases_of(test._replace(missed_labels=tuple(missed)), evidence, required=request.required)
        return reading._replace(cases=tuple(cases), not_implied=stages.not_implied, require_exact=request.require_exact)

    def inputs_of_features(self, path: str, request: Request) -> list[object]:
        """Return what bears on a file's result besides the disk, the request and the taxonomy's own tables."""
        inputs: list[object] = []
        if request.collect_tests and (rules := evidence_rules(self.taxonomy)):
            inputs += rules.data_cases_in(relative(path, self.taxonomy.root))
        if request.collect_tests and self._jobs:
            inputs += self._jobs.routes_key(path)
        if self._jobs and self.declares_jobs(path):
            inputs += [self._jobs.jobs.selections, self._jobs.jobs.stale_entries]
        return inputs


def open_cache(workspace: Workspace, files: Files, *, warns: bool) -> Cache | None:
    """Return the cache, unless it is turned off. Its entries hold for one project and one taxonomy."""
    if not workspace.settings.use_cache:
        return None
    from .._source.cache import Cache
    from .._taxonomy.saved import taxonomy_json

    taxonomy, copy_of = workspace.taxonomy, workspace.settings.copy_of
    read_elsewhere = [extension.context() for extension in taxonomy.extensions]
    return Cache(
        files, [copy_of or workspace.root, bool(copy_of), taxonomy_json(taxonomy), read_elsewhere], warns=warns
    )


def check_source(
    source: str | bytes, taxonomy: Taxonomy, filename: str | os.PathLike[str] = _NO_FILE_NAME
) -> list[Finding]:
    """Return the findings in a file's text, in order. Text that cannot be parsed gives one E999.

    The file need not exist. Its name tells where its imports are, and whether pytest would collect it. A relative name
    starts from the taxonomy's project root.
    """
    import attrs

    if isinstance(source, bytes):
        source, _ = decode(source)
    text = unix_lines(source.removeprefix("\ufeff"))
    name = os.fspath(filename)
    path = os.path.abspath(os.path.join(taxonomy.root, name))
    try:
        findings = Linter(taxonomy, given=[path]).lint(Source(path, text), nameless=name == _NO_FILE_NAME).findings
    except Unparsable as error:
        findings = [unparsable(path, error)]
    except UserError as error:  # pytest's settings cannot be read
        findings = [_rules.cov010_taxonomy_error.report(path, str(error))]
    return [attrs.evolve(each, path=name) for each in findings]


def unparsable(path: str, error: Unparsable) -> Finding:
    return finding(UNPARSABLE, Position(path, error.line, error.column), str(error))


def without_taxonomy(source: Source, root: str, error: UserError) -> list[Finding]:
    """Report that there is no taxonomy, if this is a file that would have been checked against it."""
    path, files = source.path, Files(root)
    try:
        is_concerned = not isinstance(error, NotConfigured) and (files.is_test_file(path) or is_build_file(path))
        is_concerned = is_concerned or _uses_default_marker(source, files)
    except UserError:  # pytest's settings are what cannot be read
        is_concerned = PytestConfig().is_test_file(path) or DEFAULT_MARKER in source.text
    if is_concerned:
        return [_rules.cov010_taxonomy_error.report(path, str(error))]
    return []


def _uses_default_marker(source: Source, files: Files) -> bool:
    reader = PythonReader(Taxonomy({}), files)
    with reader.evaluators.open(source) as evaluator:
        return any(mark.name == DEFAULT_MARKER for mark in declared_marks(reader, evaluator))
