"""A file in, findings out. What only some files need is imported when one comes: an editor waits for this."""

from __future__ import annotations

import ast
import contextlib
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from .. import _rules
from .._config.pytest_settings import PytestConfig
from .._config.settings import DEFAULT_MARKER, is_required
from .._infer.evaluator import Evaluator
from .._model.declarations import Position, Reading
from .._readers.python.declarations import declared_marks
from .._rules.common import finding
from .._source.file import Source, Unparsable, decode, is_build_file
from .._source.files import Files
from .._support.errors import UserError
from .._support.paths import relative, unix_lines
from .._taxonomy.schema import Taxonomy

if TYPE_CHECKING:
    from .._model.results import Case, Finding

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
    import attrs

    name = os.fspath(filename)
    text = unix_lines(decode(source)[0] if isinstance(source, bytes) else source.removeprefix("\ufeff"))
    path = os.path.abspath(os.path.join(taxonomy.root, name))
    try:
        findings = lint(Source(path, text), taxonomy, (), Files(taxonomy.root)).findings
    except Unparsable as error:
        findings = [unparsable(path, error)]
    except UserError as error:  # pytest's settings cannot be read
        findings = [_rules.cov010_taxonomy_error.report(path, str(error))]
    return [attrs.evolve(each, path=name) for each in findings]


def unparsable(path: str, error: Unparsable) -> Finding:
    return finding(UNPARSABLE, Position(path, error.line, error.column), str(error))


def lint(
    source: Source, taxonomy: Taxonomy, require: Sequence[str], disk: Files, *, cases: bool = False, fixes: bool = True
) -> Result:
    """Check one file.

    Tests are collected only if a rule needs them, or ``cases`` asks for them. Proving fixes safe takes a walk of the
    whole tree, which a caller that turns ``fixes`` off is spared.
    """
    required = bool(require) and is_required(relative(source.path, disk.root), require)
    with contextlib.closing(Evaluator(source, taxonomy, disk)) as evaluator:
        reading = _read(evaluator, required=required, cases=cases)
        # What is written in another file is reported when that file is checked.
        findings = [each for each in _rules.check(reading, taxonomy) if each.path == source.path]
        if any(each.fix for each in findings):
            findings = _with_safe_fixes(findings, evaluator if fixes else None)
        return Result(findings, reading.cases)


def _read(evaluator: Evaluator, *, required: bool, cases: bool) -> Reading:
    path, taxonomy, registered = evaluator.source.path, evaluator.taxonomy, evaluator.pytest.markers
    if is_build_file(path):
        from .._readers.bazel.build import read_build

        return read_build(evaluator, required=required) if taxonomy.of("tag") else Reading()
    reading = Reading(marks=declared_marks(evaluator), registered=registered)
    every_test = cases or bool(taxonomy.requires) or taxonomy.has_plain_sources
    if not evaluator.pytest.is_test_file(path) or not (every_test or required):
        return reading
    from .._readers.python.collection import collect

    tests = collect(evaluator, unmarked_only=not every_test)
    if not tests:
        return reading
    from .._readers.claims import cases_of

    found = (case for test in tests for case in cases_of(test, taxonomy, registered, required=required))
    return reading._replace(cases=tuple(found))


def _with_safe_fixes(findings: list[Finding], evaluator: Evaluator | None) -> list[Finding]:
    import attrs

    if evaluator is None:
        return [attrs.evolve(each, fix=None) for each in findings]
    from .._fix.safety.literals import FixSafety

    safety = FixSafety(evaluator)
    return [f if not f.fix or safety.only_for_marks(f.fix.start) else attrs.evolve(f, fix=None) for f in findings]


def without_taxonomy(path: str, text: str, tree: ast.Module, cause: str, *, configured: bool) -> list[Finding]:
    """Report that there is no taxonomy, if this is a file that would have been checked against it."""
    try:
        evaluator = Evaluator(Source(path, text, tree), Taxonomy({}), Files(os.getcwd()))
    except UserError:  # pytest's settings are what cannot be read
        concerned = PytestConfig().is_test_file(path) or DEFAULT_MARKER in text
    else:
        concerned = configured and (evaluator.pytest.is_test_file(path) or is_build_file(path))
        concerned = concerned or any(mark.name == DEFAULT_MARKER for mark in declared_marks(evaluator))
    return [_rules.cov010_taxonomy_error.report(path, cause)] if concerned else []
