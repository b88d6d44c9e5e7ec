"""What the CI jobs run, and what they leave out. This needs no taxonomy."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Sequence

from .._config.pytest_settings import PytestConfig
from .._jobs.ci.discovery import default_patterns, other_systems
from .._jobs.ci.files import DEFAULT_PATTERNS
from .._jobs.overview import Overview, overview_of
from .._jobs.taxonomy import source_of, with_jobs_of
from .._model.cases import Case
from .._source.file import Source
from .._source.files import Files
from .._support import git
from .._support.errors import UserError
from .._support.paths import ENVIRONMENT_FILES, relative, upward
from .._taxonomy.schema import JOB, Taxonomy
from .discover import find_files, once_each
from .features import reading_project
from .lint import UNPARSABLE
from .scan import Scanner
from .workspace import Feedback, Options, Workspace, bare_workspace, find_settings, open_workspace


def survey_jobs(options: Options, paths: Sequence[str], feedback: Feedback) -> Overview:
    workspace = _open_with_jobs(options, paths)
    taxonomy, jobs = workspace.taxonomy, source_of(workspace.taxonomy).jobs
    scanner = Scanner(workspace, cases=True, marks=False)
    files = once_each(find_files(paths, workspace, feedback))
    scan = scanner.scan(sorted({*files, taxonomy.file} - {""}), paths, feedback)
    unread = [*jobs.failures, *(other_systems(workspace.root) if jobs.undeclared_patterns else ())]
    for note in *scan.notes, *(f"warning: {each}" for each in unread):
        feedback.note(note)
    findings = [each for each in scan.findings if each.command[0]]
    if jobs.undeclared_patterns:  # they have no line to sit on
        findings = scanner.linter.job_findings(Source(taxonomy.file, ""))
    by_test: dict[str, list[Case]] = {}
    for case in scan.cases:
        if case.kind == "python":
            by_test.setdefault(case.test, []).append(case)
    overview = overview_of(by_test, jobs, workspace.root, unread)
    read = {os.path.normpath(os.path.join(workspace.root, test.partition("::")[0])) for test in by_test}
    overview = overview._replace(passed_over=_passed_over([file for file in files if file not in read], scanner))
    return overview._replace(findings=findings, unparsable=[each for each in scan.findings if each.code == UNPARSABLE])


def _passed_over(files_without_cases: Sequence[str], scanner: Scanner) -> list[str]:
    """Return the files that are named like tests and have some, but that pytest does not reach."""
    reader = scanner.linter.reader
    files, root = reader.files, reader.files.root
    found = []
    for path in files_without_cases:
        if PytestConfig().is_test_file(path) and files.spells_tests(path):
            folders = files.up_to_root(os.path.dirname(path))
            is_environment = any(files.kind(os.path.join(each, name)) for each in folders for name in ENVIRONMENT_FILES)
            config = files.pytest(os.path.dirname(path))
            is_skipped = any(reader.skipping.skips(place, config) for place in (path, *folders[:-1]))
            if not is_environment and (is_skipped or not config.is_test_file(path)):
                found.append(path)
    if not found:
        return []
    with contextlib.suppress(UserError):  # outside a repository, git ignores nothing
        top = git.top_level(root)
        ignored = {os.path.normpath(os.path.join(top, each)) for each in git.ignored(top)}
        found = [path for path in found if ignored.isdisjoint(upward(path, stop_at_git=False))]
    return [relative(path, root) for path in found]


def offered_patterns(root: str) -> tuple[list[str], bool]:
    """Return a value for CI_FILES, if there are jobs, and whether all their commands can be read."""
    patterns = default_patterns(root)
    jobs = source_of(with_jobs_of(Files(root), Taxonomy({}), patterns)).jobs
    return patterns if jobs.selections else [], not jobs.failures and not any(each.doubt for _, each in jobs.each())


def _open_with_jobs(options: Options, paths: Sequence[str]) -> Workspace:
    settings = find_settings(options._replace(given=paths))
    workspace = open_workspace(options, paths) if settings.taxonomy else bare_workspace(settings, _folder_of_ci_files())
    taxonomy = workspace.taxonomy
    if taxonomy.has_jobs:
        return workspace
    patterns = default_patterns(workspace.root)
    if not patterns:
        advice = "name yours in the taxonomy's CI_FILES"
        raise UserError(f"no CI file in {workspace.root}; looked for {', '.join(DEFAULT_PATTERNS)}; {advice}")
    if JOB in taxonomy.dimensions:  # it may mean something else by that word
        taxonomy = Taxonomy({})
    with reading_project(workspace.root, use_cache=settings.use_cache) as files:
        return workspace._replace(taxonomy=with_jobs_of(files, taxonomy, patterns))


def _folder_of_ci_files() -> str:
    levels = "".join(default_patterns(os.getcwd())[:1]).count("../")
    return list(upward(os.getcwd()))[levels]
