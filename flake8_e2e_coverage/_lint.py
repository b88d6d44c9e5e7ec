"""A file in, findings out."""

from __future__ import annotations

import ast
import contextlib
import os
from collections.abc import Sequence
from typing import NamedTuple

import attrs

from . import _rules
from ._errors import UserError
from ._files import relative
from ._model import Case, Finding, Reading
from ._read.bazel import is_build_file, read_build
from ._read.declarations import declared_marks
from ._read.disk import Disk
from ._read.project import Project
from ._read.pytest_config import PytestConfig
from ._read.python import needs_cases, read_python
from ._read.source import Source, Unparsable, decode, unix_lines
from ._read.tests import collect
from ._settings import DEFAULT_MARKER, is_required
from ._taxonomy.schema import Taxonomy

UNPARSABLE = "E999"


class Result(NamedTuple):
    findings: list[Finding]
    cases: Sequence[Case] = ()


def check_source(
    source: str | bytes, taxonomy: Taxonomy, filename: str | os.PathLike[str] = "<string>"
) -> list[Finding]:
    """Return the findings in a file's text, in order. Text that cannot be parsed gives one E999.

    The file need not exist. Its name tells where its imports are, and whether pytest would collect it. A relative name
    starts from the taxonomy's project root.
    """
    name = os.fspath(filename)
    text = unix_lines(decode(source)[0] if isinstance(source, bytes) else source.removeprefix("\ufeff"))
    try:
        parsed = Source(os.path.abspath(os.path.join(taxonomy.root, name)), text)
    except Unparsable as error:
        return [unparsable(name, error)]
    return [attrs.evolve(f, path=name) for f in lint(parsed, taxonomy, (), Disk(taxonomy.root)).findings]


def unparsable(path: str, error: Unparsable) -> Finding:
    return Finding(UNPARSABLE, str(error), path, error.line, error.column)


def lint(
    source: Source, taxonomy: Taxonomy, require: Sequence[str], disk: Disk, *, cases: bool = False, fixes: bool = True
) -> Result:
    """Check one file.

    Tests are collected only if a rule needs them, or ``cases`` asks for them. Proving fixes safe takes a walk of the
    whole tree, which a caller that turns ``fixes`` off is spared.
    """
    with contextlib.closing(Project(source, taxonomy, disk)) as project:
        findings, found = _lint(
            project, bool(require) and is_required(relative(source.path, disk.root), require), cases
        )
        return Result(_with_safe_fixes(findings, project if fixes else None), found)


def _lint(project: Project, required: bool, cases: bool) -> Result:
    source, taxonomy = project.source, project.taxonomy
    if is_build_file(source.path):
        reading = read_build(project, required=required) if taxonomy.of("tag") else Reading()
    else:
        wanted = project.pytest.is_test_file(source.path) and (cases or needs_cases(taxonomy, required=required))
        reading = read_python(project, collect(project) if wanted else [], required=required)
    # What is written in another file is reported when that file is checked.
    findings = [finding for finding in _rules.check(reading, taxonomy) if finding.path == source.path]
    return Result(findings, reading.cases)


def _with_safe_fixes(findings: list[Finding], project: Project | None) -> list[Finding]:
    if not any(finding.fix for finding in findings):
        return findings
    if project is None:
        return [attrs.evolve(finding, fix=None) for finding in findings]
    from ._read.sharing import Sharing

    sharing = Sharing(project)
    return [f if not f.fix or sharing.only_for_marks(f.fix.start) else attrs.evolve(f, fix=None) for f in findings]


def without_taxonomy(path: str, text: str, tree: ast.Module, cause: str, *, configured: bool) -> list[Finding]:
    """Report that there is no taxonomy, if this is a file that would have been checked against it."""
    disk = Disk(os.getcwd())
    try:
        project = Project(Source(path, text, tree), Taxonomy({}), disk)
    except UserError:  # pytest's settings are what cannot be read
        concerned = PytestConfig().is_test_file(path) or DEFAULT_MARKER in text
    else:
        concerned = configured and (project.pytest.is_test_file(path) or is_build_file(path))
        concerned = concerned or any(mark.name == DEFAULT_MARKER for mark in declared_marks(project))
    return [_rules.cov010_taxonomy_error.report(path, cause)] if concerned else []
