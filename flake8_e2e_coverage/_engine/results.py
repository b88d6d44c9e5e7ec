"""Giving the tests the statuses that the reports of a run have for them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from .._model.cases import Case
from .._model.findings import Finding
from .._results.junit import find_reports, read_report
from .._results.stage import ResultStage
from .._source.files import Files
from .._support.errors import UserError
from .._support.paths import display_path, is_visible, relative_as_spelt, upward, walk
from .._support.words import count, listing, quote
from .discover import find_files, once_each
from .lint import UNPARSABLE
from .scan import Scanner
from .workspace import Feedback, Options, bare_workspace, find_settings, open_workspace

_PATHS_IN_A_MESSAGE = 5


class Results(NamedTuple):
    cases: list[Case]
    reports: int
    # The names in the reports that fit no test.
    unknown: list[str]
    unparsable: Sequence[Finding] = ()


def with_results(
    cases: Sequence[Case], sources: Sequence[str], paths: Sequence[str], root: str, feedback: Feedback
) -> Results:
    """``paths`` are reports, or folders with some. The cases come from ``sources``, and have kept their ids."""
    unread = {each.path for each in walk(root, is_visible) if each.name.endswith(".py")}.difference(sources)
    read = [relative_as_spelt(path, root) for path in sources]
    stage = ResultStage(cases, read, {relative_as_spelt(path, root) for path in unread}, Files(root))
    candidates = find_reports(paths)
    files_to_read = {file: None for found in candidates.values() for file in found}
    reports = []
    for file in feedback.with_progress(files_to_read, len(files_to_read)):
        if (runs := read_report(file)) is not None:
            reports.append(display_path(file))
            for run in runs:
                stage.add(run)
    for path, found_there in candidates.items():
        if set(map(display_path, found_there)).isdisjoint(reports):
            raise UserError(f"--results {path}: it has no JUnit XML report; pytest writes one with --junitxml=FILE")
    found = Results(stage.cases(), len(reports), sorted(stage.unknown))
    if not stage.has_fit:
        named = listing(reports[:_PATHS_IN_A_MESSAGE])
        cause = f"such as {quote(found.unknown[0])}" if found.unknown else "which has none"
        raise UserError(f"no name in {named}, {cause}, fits a test in {root}")
    return found


def note_on(results: Results) -> str:
    text = f"note: read {count(results.reports, 'report')}"
    if results.unknown:
        text += f"; no test fits {count(len(results.unknown), 'name')} in them, such as {results.unknown[0]}"
    return text


def survey_results(options: Options, paths: Sequence[str], reports: Sequence[str], feedback: Feedback) -> Results:
    """Tell which tests ran. This reads no CI file, and needs a taxonomy only for its data cases."""
    settings = find_settings(options._replace(given=paths))
    if settings.taxonomy:
        workspace = open_workspace(options, paths, only=("ALLOWED_VALUES", "DATA_CASES"))
    else:
        workspace = bare_workspace(settings, _top_of_repository())
    files = once_each(find_files(paths, workspace, feedback))
    scan = Scanner(workspace, cases=True, marks=False, ids=True).scan(files, paths, feedback)
    for note in scan.notes:
        feedback.note(note)
    results = with_results(scan.cases, files, reports, workspace.root, feedback)
    return results._replace(unparsable=[each for each in scan.findings if each.code == UNPARSABLE])


def _top_of_repository() -> str:
    *_, top = upward(os.getcwd())
    return top if os.path.exists(os.path.join(top, ".git")) else os.getcwd()
