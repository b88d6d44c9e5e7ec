"""A file in, findings out. What only some files need is imported when one comes: an editor waits for this."""

from __future__ import annotations

import ast
import os
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, NamedTuple

from .. import _rules
from .._config.pytest_settings import PytestConfig
from .._config.settings import DEFAULT_MARKER, is_required
from .._infer import Evaluator
from .._model.declarations import Position, Reading
from .._readers.python.declarations import declared_marks
from .._readers.python.reader import PythonReader, Request, read_python
from .._rules.common import finding
from .._source.file import Source, Unparsable, decode, is_build_file
from .._source.files import Files
from .._source.shortcuts import ALL_SHORTCUTS, Shortcuts
from .._support.errors import UserError
from .._support.paths import relative, unix_lines
from .._taxonomy.schema import Taxonomy
from .reach import Reach

if TYPE_CHECKING:
    from .._model.cases import Case
    from .._model.findings import Finding
    from .workspace import Workspace

UNPARSABLE = "E999"
_NO_FILE_NAME = "<string>"


class Result(NamedTuple):
    findings: list[Finding]
    cases: Sequence[Case] = ()


class Linter:
    """Checks the files of one run. It reads each other file once, so it must not outlive an edit."""

    def __init__(
        self,
        taxonomy: Taxonomy,
        require: Sequence[str] = (),
        shortcuts: Shortcuts = ALL_SHORTCUTS,
        *,
        require_exact: bool = False,
        paths: Sequence[str] = (),
        given: Collection[str] = (),
    ) -> None:
        self.taxonomy = taxonomy
        self.files = Files(taxonomy.root, shortcuts)
        self.reader = PythonReader(taxonomy, self.files)
        self._reach = Reach(self.reader, [*paths, *require], given)
        # `jobs` turns this off, since it reports no finding about a mark.
        self.wants_marks = True
        # `check` turns this on, since its summary has the number of inexact tests.
        self.counts_inexact = False
        self._require = require
        self._require_exact = require_exact

    @classmethod
    def for_workspace(cls, workspace: Workspace, *, one_file: bool = False) -> Linter:
        settings = workspace.settings
        shortcuts = ALL_SHORTCUTS._replace(unlabelled_files=not one_file)
        return cls(
            workspace.taxonomy,
            settings.require,
            shortcuts,
            require_exact=settings.require_exact,
            paths=settings.paths,
            given=settings.given,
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

    def has_labels_out_of_reach(self, path: str) -> bool:
        """Tell whether a file looks like labelled tests, in a place where pytest does not look."""
        if not self._reach.is_test_file(path):
            return False
        if not self._reach.is_foreign(path) and not self._reach.pytest_passes_over(path):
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
        from .._readers.python.job_faults import job_faults

        assert self.taxonomy.jobs
        faults = job_faults(self.reader, self.taxonomy.jobs, taxonomy_source)
        return _rules.check(Reading(job_faults=faults), self.taxonomy)

    def declares_jobs(self, path: str) -> bool:
        file = self.taxonomy.file
        if not self.taxonomy.jobs or os.path.basename(path) != os.path.basename(file):
            return False
        return not self.taxonomy.jobs.undeclared_patterns and os.path.realpath(path) == os.path.realpath(file)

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
        )

    def _wants_evidence(self, *, cases: bool, required: bool) -> bool:
        """To trace a unit test into the code under test can take seconds, so it is done only if it can show."""
        rules = self.taxonomy.evidence
        if cases and self.wants_marks:
            return bool(rules.clues or rules.inferred)
        minds_doubt = self.counts_inexact or (required and self._require_exact)
        return bool(rules.inferred) and (minds_doubt or self.taxonomy.asks_about_inferred)

    def _read(self, evaluator: Evaluator, request: Request) -> Reading:
        if is_build_file(evaluator.source.path):
            if not self.taxonomy.reads_tags:
                return Reading()
            from .._readers.bazel.build import read_build

            return read_build(evaluator, self.taxonomy, required=request.required)
        return read_python(self.reader, evaluator, request)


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


def without_taxonomy(path: str, text: str, tree: ast.Module, cause: str, *, configured: bool) -> list[Finding]:
    """Report that there is no taxonomy, if this is a file that would have been checked against it."""
    files = Files(os.getcwd())
    try:
        is_concerned = configured and (files.is_test_file(path) or is_build_file(path))
        is_concerned = is_concerned or _uses_default_marker(Source(path, text, tree), files)
    except UserError:  # pytest's settings are what cannot be read
        is_concerned = PytestConfig().is_test_file(path) or DEFAULT_MARKER in text
    if is_concerned:
        return [_rules.cov010_taxonomy_error.report(path, cause)]
    return []


def _uses_default_marker(source: Source, files: Files) -> bool:
    reader = PythonReader(Taxonomy({}), files)
    with reader.evaluators.open(source) as evaluator:
        return any(mark.name == DEFAULT_MARKER for mark in declared_marks(reader, evaluator))
