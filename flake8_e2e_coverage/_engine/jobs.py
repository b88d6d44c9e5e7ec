"""What the CI jobs run, and what they leave out. This needs no taxonomy."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from .._ci.disk import Disk
from .._ci.files import DEFAULT_PATTERNS
from .._ci.selection import Selection
from .._config.settings import Settings
from .._config.silence import Silencer
from .._model.cases import Case
from .._model.declarations import UNKNOWN, Part
from .._model.findings import Finding
from .._source.file import Source
from .._support.errors import UserError
from .._support.paths import relative_as_spelt, upward
from .._taxonomy.jobs import Jobs
from .._taxonomy.schema import JOB
from .._taxonomy.sources.job import with_jobs_read_at
from .._taxonomy.validate import validate
from .discover import find_files
from .lint import UNPARSABLE
from .scan import Scanner
from .workspace import Feedback, Options, Workspace, find_settings, open_workspace

# The files of the CI systems that are not read: Azure Pipelines, CircleCI, GitLab and Jenkins.
_OTHER_SYSTEMS: tuple[str, ...] = ("azure-pipelines.yml", ".azure*/*.yml", ".circleci/config.yml", ".gitlab-ci.yml")
_OTHER_SYSTEMS += ("Jenkinsfile*", "*/Jenkinsfile*", "jenkins/**/*.groovy", "*/jenkins/**/*.groovy")
# Most others keep hidden YAML files. One of those counts if it starts pytest.
_HIDDEN_YAML = (".*.y*ml", ".*/*.y*ml", ".*/*/*.y*ml")
_NO_OTHER_SYSTEM = (".github/", ".buildkite/", ".pre-commit")
_STARTS_PYTEST = re.compile(r"(?m)^(?!.*(install|#)).*\bpytest +[-\w./$]")


class Unrun(NamedTuple):
    id: str
    # The nearest command: its job, its place, and why it leaves the test out. None if there is no command at all.
    nearest: tuple[str, str, str] | None


class Overview(NamedTuple):
    """A test is named without a suffix where that goes for all its active parameters."""

    commands: Mapping[str, Sequence[Selection]]
    # The ids that each job selects, how many tests those are, and how many more it may select.
    selected: Mapping[str, Sequence[str]]
    sure: Mapping[str, int]
    possible: Mapping[str, int]
    unrun: Sequence[Unrun]
    # Each with the cause.
    unsure: Mapping[str, str]
    findings: Sequence[Finding]
    tests: int
    # The test files and the CI files that cannot be parsed.
    unparsable: Sequence[Finding]
    failures: Sequence[str]
    # If the taxonomy has no CI_FILES, the patterns by which the files were found.
    undeclared_patterns: Sequence[str]


def survey_jobs(options: Options, paths: Sequence[str], feedback: Feedback) -> Overview:
    workspace = _open_with_jobs(options, paths)
    taxonomy, jobs = workspace.taxonomy, workspace.taxonomy.jobs
    assert jobs is not None
    scanner = Scanner(workspace, cases=True, marks=False)
    files = find_files(paths, workspace, feedback)
    scan = scanner.scan(sorted({*files, taxonomy.file} - {""}), paths, feedback)
    unread = [*jobs.failures, *(_other_systems(workspace.root) if jobs.undeclared_patterns else ())]
    for note in *scan.notes, *(f"warning: {each}" for each in unread):
        feedback.note(note)
    findings = [each for each in scan.findings if each.command[0]]
    if jobs.undeclared_patterns:  # they have no line to sit on
        findings = scanner.linter.job_findings(Source(taxonomy.file, ""))
    by_test: dict[str, list[Case]] = {}
    for case in scan.cases:
        if case.kind == "python":
            by_test.setdefault(case.test, []).append(case)
    overview = _overview(by_test, jobs, workspace.root, unread)
    return overview._replace(findings=findings, unparsable=[each for each in scan.findings if each.code == UNPARSABLE])


def default_patterns(root: str) -> list[str]:
    """Return the usual places that hold CI files, from the root. They may be above it, in a larger repository."""
    for level, folder in enumerate(upward(root)):
        disk = Disk(folder)
        if patterns := [pattern for pattern in DEFAULT_PATTERNS if disk.glob(pattern, deep=True)]:
            return ["../" * level + pattern for pattern in patterns]
    return []


def offered_patterns(root: str) -> tuple[list[str], bool]:
    """Return a value for CI_FILES, if there are jobs, and whether all their commands can be read."""
    patterns = default_patterns(root)
    jobs = with_jobs_read_at(root, validate({"CI_JOBS": {}}), patterns).jobs
    assert jobs is not None
    return patterns if jobs.selections else [], not jobs.failures and not any(each.doubt for _, each in jobs.each())


def _open_with_jobs(options: Options, paths: Sequence[str]) -> Workspace:
    settings = find_settings(options._replace(given=paths))
    workspace = open_workspace(options, paths) if settings.taxonomy else _bare_workspace(settings)
    taxonomy = workspace.taxonomy
    if taxonomy.jobs and settings.taxonomy:
        return workspace
    patterns = default_patterns(workspace.root)
    if not patterns:
        advice = "name yours in the taxonomy's CI_FILES"
        raise UserError(f"no CI file in {workspace.root}; looked for {', '.join(DEFAULT_PATTERNS)}; {advice}")
    if JOB in taxonomy.dimensions:  # it may mean something else by that word
        taxonomy = validate({"CI_JOBS": {}})
    taxonomy = with_jobs_read_at(workspace.root, taxonomy, patterns, use_cache=settings.use_cache)
    return workspace._replace(taxonomy=taxonomy)


def _bare_workspace(settings: Settings) -> Workspace:
    """The root is the folder of the CI files, wherever in the repository the command is run."""
    for path in settings.given:
        if not os.path.lexists(path):
            raise UserError(f"{path}: no such file or folder")
    levels = "".join(default_patterns(os.getcwd())[:1]).count("../")
    root = list(upward(os.getcwd()))[levels]
    return Workspace(settings, validate({"CI_JOBS": {}}).rooted_at(root), Silencer(settings))


def _other_systems(root: str) -> list[str]:
    """Return a message if a CI system that is not read may run tests."""
    disk = Disk(root)
    known = [path for pattern in _OTHER_SYSTEMS for path in disk.glob(pattern, deep=True)]
    hidden = [path for pattern in _HIDDEN_YAML for path in disk.glob(pattern)]
    found = [path for path in known if "test" in disk.text(path).lower()]
    found += [
        path for path in hidden if not path.startswith(_NO_OTHER_SYSTEM) and _STARTS_PYTEST.search(disk.text(path))
    ]
    advice = "name the scripts that it runs in the taxonomy's CI_FILES"
    return [f"{path} is for a CI system that is not read; {advice}" for path in found[:1]]


def _overview(by_test: Mapping[str, Sequence[Case]], jobs: Jobs, root: str, unread: Sequence[str]) -> Overview:
    selected: dict[str, list[str]] = {name: [] for name in jobs.selections}
    sure, possible = dict.fromkeys(jobs.selections, 0), dict.fromkeys(jobs.selections, 0)
    neighbours = _Neighbours(jobs, root)
    unrun: list[Unrun] = []
    unsure: dict[str, str] = {}
    for test, cases in by_test.items():
        parts = [part for case in cases for part in case.parts]
        for name in {name for case in cases for name in case.values.get(JOB, ())}:
            selected[name] += _ids(test, parts, lambda part: name in part.jobs) if parts else [test]
            sure[name] += 1
        for name in {name for part in parts for name in part.possible_jobs}:
            possible[name] += 1
        reason = next((case.reason for case in cases if case.possible_jobs and JOB not in case.values), "")
        unsure |= dict.fromkeys(_ids(test, parts, lambda part: part.is_unsure), reason)
        left_out = list(_ids(test, parts, lambda part: part.is_unrun))
        if unread:  # such a file may run anything
            unsure |= dict.fromkeys(left_out, unread[0])
            continue
        near = {test + suffix: part.near for part in parts if part.is_unrun for suffix in ("", *part.suffixes)}
        unrun += [Unrun(each, near[each][0] if near[each] else neighbours.nearest(test)) for each in left_out]
    return Overview(
        jobs.selections,
        selected,
        sure,
        possible,
        unrun,
        unsure,
        (),
        len(by_test),
        (),
        jobs.failures,
        jobs.undeclared_patterns,
    )


def _ids(test: str, parts: Sequence[Part], is_wanted: Callable[[Part], bool]) -> Iterator[str]:
    wanted = [part for part in parts if is_wanted(part)]
    if len(wanted) < len(parts):
        yield from dict.fromkeys(test + suffix for part in wanted for suffix in part.suffixes)
    elif parts:
        yield test


class _Neighbours:
    """Finds the command that comes nearest to a file that no command's paths hold."""

    def __init__(self, jobs: Jobs, root: str) -> None:
        self._root = root
        # For each folder, the first command that is sent to something in it.
        self._inside: dict[str, tuple[str, str, str]] = {}
        for name, selection in jobs.each():
            paths = [start.path for start in selection.starts if UNKNOWN not in start.path]
            for path in paths:
                more = f" and {len(paths) - 1} more" if len(paths) > 1 else ""
                why = f"runs only {relative_as_spelt(path, root)}{more}"
                for folder in upward(os.path.dirname(path), stop_at_git=False):
                    self._inside.setdefault(folder, (name, selection.place, why))

    def nearest(self, test: str) -> tuple[str, str, str] | None:
        file = os.path.normpath(os.path.join(self._root, test.partition("::")[0]))
        return next((self._inside[each] for each in upward(file, stop_at_git=False) if each in self._inside), None)
