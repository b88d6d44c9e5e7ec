"""Loading the taxonomy, and registering the parts that the options ask for."""

from __future__ import annotations

import os
from collections.abc import Generator, Sequence

import pytest

from .._engine.workspace import Options, Workspace, WorkspaceLoader, find_settings
from .._model.results import Case
from .._source.file import is_build_file
from .._support.errors import UserError
from .._taxonomy.schema import Selector, Taxonomy
from .._taxonomy.selectors import parse_selector
from .enforce import Enforcer, fail_collection, forget_failed_collection
from .record import Recorder
from .skip import Skipper
from .suite import Suite


def start(config: pytest.Config, *, enforce: bool, select: Sequence[str], skip: bool, output: str) -> None:
    try:
        settings, taxonomy, _ = _open_workspace(config)
        suite = Suite(taxonomy, settings, config, placed=enforce or bool(output))
        enforcer = Enforcer(suite, settings)
    except UserError as error:
        raise pytest.UsageError(f"e2e-coverage: COV010 {error}") from None
    try:
        selectors = [parse_selector(text, taxonomy.dimensions) for text in select]
    except UserError as error:
        raise pytest.UsageError(f"--e2e-coverage-select: {error}") from None
    _register_marks(config, taxonomy)
    recorder = None
    if output:
        recorder = Recorder(config, taxonomy, _output_path(config, output))
        config.pluginmanager.register(recorder)
    if skip:
        config.pluginmanager.register(Skipper(suite))
    config.pluginmanager.register(_CollectionHook(suite, enforcer, selectors, recorder, enforce=enforce))


def _open_workspace(config: pytest.Config) -> Workspace:
    directory, rootdir = str(config.invocation_params.dir), str(config.rootpath)
    test_paths = [os.path.normpath(os.path.join(directory, argument.partition("::")[0])) for argument in config.args]
    settings = find_settings(Options(), [directory, rootdir])
    return WorkspaceLoader(settings).open([directory, *test_paths, rootdir])


def _output_path(config: pytest.Config, output: str) -> str:
    """Like pytest's own paths, a flag's starts from the working directory, and an ini file's from that file."""
    if config.getoption("e2e_coverage_json"):
        start = config.invocation_params.dir
    elif config.inipath:
        start = config.inipath.parent
    else:
        start = config.rootpath
    path = os.path.abspath(os.path.join(start, output))
    if _is_source_file(path) or _is_source_file(os.path.realpath(path)):
        advice = "name the snapshot, as in --e2e-coverage-json=run.json"
        raise pytest.UsageError(f"--e2e-coverage-json: {output} is a Python or BUILD file; {advice}")
    return path


def _is_source_file(path: str) -> bool:
    return path.lower().endswith((".py", ".pyi")) or is_build_file(path)


def _register_marks(config: pytest.Config, taxonomy: Taxonomy) -> None:
    marks = {taxonomy.marker: "what the test exercises", **taxonomy.marks}
    for name, description in marks.items():
        config.addinivalue_line("markers", f"{name}: {' '.join(description.split())}")


class _CollectionHook:
    """Checks, selects and records the tests once pytest has collected them."""

    def __init__(
        self,
        suite: Suite,
        enforcer: Enforcer,
        selectors: Sequence[Selector],
        recorder: Recorder | None,
        *,
        enforce: bool,
    ) -> None:
        self.suite = suite
        self.enforcer = enforcer
        self.selectors = selectors
        self.recorder = recorder
        self.enforce = enforce

    # Wrapping all other hooks shows both the tests that they deselect and the marks that they add.
    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, config: pytest.Config, items: list[pytest.Item]) -> Generator[None]:
        collected = list(items)
        yield
        collected = list(dict.fromkeys([*collected, *items]))
        try:
            problems = self.process(config, collected, items)
        except UserError as error:
            problems = [f"COV010 {error}"]
        if problems:
            fail_collection(config, items, problems)

    # This must run before pytest saves its cache.
    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        forget_failed_collection(session.config)

    def process(self, config: pytest.Config, collected: Sequence[pytest.Item], items: list[pytest.Item]) -> list[str]:
        """Return the problems that must stop the run. ``collected`` includes the deselected tests, ``items`` not."""
        findings = []
        if self.enforce or self.recorder:
            findings = self.enforcer.findings(collected)
        self.select(config, items)
        if self.recorder:
            self.recorder.collected({item.nodeid: self.suite.cases(item) for item in items}, findings)
        if self.enforce:
            return self.enforcer.lines(findings)
        return []

    def select(self, config: pytest.Config, items: list[pytest.Item]) -> None:
        def is_wanted(item: pytest.Item) -> bool:
            return any(self.matches(case) for case in self.suite.cases(item))

        if self.selectors:
            config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
            items[:] = filter(is_wanted, items)

    def matches(self, case: Case) -> bool:
        return all(selector.matches(case.values) for selector in self.selectors)
