"""Loading the taxonomy, and registering the parts that the options ask for."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Generator, Iterator, Sequence
from typing import Any, NamedTuple

import attrs
import pytest

from .._config.silence import split_list
from .._engine.overwriting import recording_reads
from .._engine.probes import Prober
from .._engine.workspace import Options, Workspace, WorkspaceLoader, find_settings
from .._model.cases import Case
from .._model.declarations import Pair, pairs_of
from .._render.findings import findings_text
from .._rules import RULES
from .._support.collector import collector_paused
from .._support.errors import UserError
from .._support.paths import display_path
from .._support.words import count, quote
from .._taxonomy.formulas import all_of
from .._taxonomy.selectors import parse_selector
from .enforce import Enforcer
from .record import Recorder
from .suite import PLACE, Suite

# The node id under which problems are reported to pytest.
_REPORT_ID = "e2e-coverage"


class PluginOptions(NamedTuple):
    enforce: bool
    select: Sequence[str]
    skip: bool
    output: str
    ignore: Sequence[str]
    properties: bool


class Plugin:
    """Checks, selects and records the tests once pytest has collected them."""

    def __init__(self, config: pytest.Config, options: PluginOptions) -> None:
        self._options = options
        output = _output_path(config, options.output) if options.output else None
        recording = contextlib.ExitStack()
        recording.enter_context(recording_reads(output))
        config.add_cleanup(recording.close)
        try:
            settings, taxonomy, _ = _open_workspace(config)
            checks_evidence = options.enforce and bool(taxonomy.clues)
            self._suite = Suite(taxonomy, settings, config, placed=checks_evidence or bool(options.output))
            if any([options.select, options.skip, options.output, options.properties]):
                self._suite.keep_items()
            self._enforcer = Enforcer(self._suite, settings)
        except UserError as error:
            raise pytest.UsageError(f"e2e-coverage: COV010 {error}") from None
        try:
            self._selectors = [parse_selector(text, taxonomy.dimensions) for text in options.select]
        except UserError as error:
            raise pytest.UsageError(f"--e2e-coverage-select: {error}") from None
        for name, description in {taxonomy.marker: "what the test exercises", **taxonomy.marks}.items():
            config.addinivalue_line("markers", f"{name}: {' '.join(description.split())}")
        self._recorder = Recorder(config, taxonomy, output) if output else None
        if self._recorder:
            config.pluginmanager.register(self._recorder)
        if options.skip:
            config.pluginmanager.register(Skipper(self._suite))
        self._ignored_codes = _ignored_codes(options.ignore)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_pycollect_makeitem(self) -> Generator[None, Any]:
        outcome = yield
        items = None if outcome.excinfo else outcome.get_result()
        for index, item in enumerate(items if isinstance(items, list) else ()):
            item.stash[PLACE] = index, len(items or ())

    # Wrapping all other hooks shows both the tests that they deselect and the marks that they add.
    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, config: pytest.Config, items: list[pytest.Item]) -> Generator[None]:
        collected = list(items)
        yield
        try:
            with collector_paused():
                problems = self._process(config, list(dict.fromkeys([*collected, *items])), items)
        except UserError as error:
            problems = [f"COV010 {error}"]
        if problems:
            # A failed collection report is the one way to stop that also works from an xdist worker.
            text = "\n".join([f"{count(len(problems), 'problem')} with labels, so no test is run:", *problems])
            config.hook.pytest_collectreport(report=pytest.CollectReport(_REPORT_ID, "failed", text, []))
            items.clear()

    # This must run before pytest saves its cache.
    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Keep the failed report out of ``lastfailed``. It names no file, so no later run would clear it.

        Only the cache's plugin is told of a pass: the terminal would take it for more collecting.
        """
        if last_failed := session.config.pluginmanager.get_plugin("lfplugin"):
            last_failed.pytest_collectreport(pytest.CollectReport(_REPORT_ID, "passed", None, []))

    def _process(self, config: pytest.Config, collected: Sequence[pytest.Item], items: list[pytest.Item]) -> list[str]:
        """Return the problems that must stop the run. Unlike ``items``, ``collected`` has the deselected tests."""
        findings = self._enforcer.findings(collected) if self._options.enforce or self._recorder else []
        if self._selectors:
            config.hook.pytest_deselected(items=[item for item in items if not self._is_selected(item)])
            items[:] = [item for item in items if self._is_selected(item)]
        if self._recorder:
            cases = {item.nodeid: self._suite.see(item).reading.cases for item in items}
            self._recorder.collected({**self._left_out(collected, self._recorder.skipped_paths), **cases}, findings)
        if self._options.properties:
            for item in items:
                item.user_properties.extend(dict.fromkeys(_claimed(self._suite, item)))
        if not self._options.enforce:
            return []
        blocking = [finding for finding in findings if not finding.code.startswith(self._ignored_codes)]
        return findings_text(attrs.evolve(each, path=display_path(each.path)) for each in blocking).splitlines()

    def _left_out(self, collected: Sequence[pytest.Item], skipped_paths: Sequence[str]) -> dict[str, Sequence[Case]]:
        """Return, as skipped, the tests that no run may have: those that no job selects, or whose file skips itself."""
        found = {case.id + str(case.values): [case] for path in skipped_paths for case in self._suite.cases_in(path)}
        for item in collected if self._suite.taxonomy.has_jobs else ():
            cases = self._suite.see(item).reading.cases
            if any(part.is_unrun for case in cases for part in case.jobs.parts):
                found[item.nodeid] = list(cases)
        return {key: [case._replace(status="skipped") for case in cases] for key, cases in found.items()}

    def _is_selected(self, item: pytest.Item) -> bool:
        taxonomy = self._suite.taxonomy
        for case in self._suite.cases(item):
            # Live marks are exact. Only gates come from the static reader, which may have missed one.
            unread = case.doubts.uncertain & taxonomy.gated_dimensions | case.doubts.hidden
            if all_of(self._selectors).truth(taxonomy.facts_of(case)._replace(uncertain_dimensions=unread)):
                return True
        return False


def _claimed(suite: Suite, item: pytest.Item) -> list[Pair]:
    return [pair for case in suite.cases(item) for pair in pairs_of(case.values)]


def _ignored_codes(texts: Sequence[str]) -> tuple[str, ...]:
    """As in flake8, a prefix stands for all the codes that start with it."""
    prefixes = split_list("\n".join(texts))
    for prefix in prefixes:
        if not any(rule.CODE.startswith(prefix) for rule in RULES):
            advice = "list codes with commas, as in COV008,COV009"
            raise pytest.UsageError(f"--e2e-coverage-ignore: {quote(prefix)} is not a code; {advice}")
    return tuple(prefixes)


def _open_workspace(config: pytest.Config) -> Workspace:
    directory, rootdir = str(config.invocation_params.dir), str(config.rootpath)
    test_paths = [os.path.normpath(os.path.join(directory, argument.partition("::")[0])) for argument in config.args]
    settings = find_settings(Options(), [directory, rootdir])
    return WorkspaceLoader(settings).open([directory, *test_paths, rootdir])


def _output_path(config: pytest.Config, output: str) -> str:
    """As in pytest, a path in a flag is relative to the working directory, and one in an ini file to that file."""
    if config.getoption("e2e_coverage_json"):
        start = config.invocation_params.dir
    elif config.inipath:
        start = config.inipath.parent
    else:
        start = config.rootpath
    return os.path.abspath(os.path.join(start, output))


class Skipper:
    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self._prober = Prober(suite.taxonomy)

    # Probing waits for set-up, so that collecting never touches a device. This must run before pytest reads the marks.
    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        for name, value in self._prober.in_order(_claimed(self._suite, item)):
            with self._project_on_path(item):
                answer = self._prober.ask((name, value))
            if answer.error:
                pytest.fail(f"the probe {answer.probe} for {name}={value} {answer.error}", pytrace=False)
            if answer.result is False:
                item.add_marker(pytest.mark.skip(reason=f"needs {name}={value}: {answer.probe}() is false"))
                return

    @contextlib.contextmanager
    def _project_on_path(self, item: pytest.Item) -> Iterator[None]:
        """pytest does not always put the project root on the path, and probes are imported from there."""
        folders = self._suite.files.search_path(os.path.dirname(item.path))
        added = [folder for folder in folders if folder not in sys.path]
        sys.path += added
        try:
            yield
        finally:
            sys.path[:] = [folder for folder in sys.path if folder not in added]
