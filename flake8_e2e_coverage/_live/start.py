"""Loading the taxonomy, and registering the parts that the options ask for."""

from __future__ import annotations

import os
from collections.abc import Generator, Sequence

import pytest

from .._config.settings import UNCONFIGURED, load_settings
from .._support.errors import TaxonomyError, UserError
from .._taxonomy.load import find, load
from .._taxonomy.schema import Selector, Taxonomy
from .._taxonomy.selectors import parse_selector
from .enforce import Enforcer, fail_collection
from .record import Recorder
from .skip import Skipper
from .suite import Suite


def start(config: pytest.Config, *, enforce: bool, select: Sequence[str], skip: bool, output: str) -> None:
    directory, rootdir = str(config.invocation_params.dir), str(config.rootpath)
    try:
        settings = load_settings(start=directory)
        settings = settings if settings.taxonomy else load_settings(start=rootdir)
        if not settings.taxonomy:
            raise TaxonomyError(UNCONFIGURED)
        named = [os.path.join(directory, argument.partition("::")[0]) for argument in config.args]
        taxonomy = load(find(settings.taxonomy, [directory, *map(os.path.normpath, named), rootdir], settings.folder))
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
        # A path in the ini file starts from there, like pytest's own.
        base = directory if config.getoption("e2e_coverage_json") else os.path.dirname(config.inipath or "") or rootdir
        recorder = Recorder(config, taxonomy, os.path.abspath(os.path.join(base, output)))
        config.pluginmanager.register(recorder)
    if skip:
        config.pluginmanager.register(Skipper(suite))
    config.pluginmanager.register(_Collection(suite, enforcer, selectors, recorder, enforce=enforce))


def _register_marks(config: pytest.Config, taxonomy: Taxonomy) -> None:
    marks = {taxonomy.marker: "what the test exercises"}
    marks.update((dimension.mark, f"the test's {dimension.name}") for dimension in taxonomy.of("args").values())
    for dimension in taxonomy.of("mark").values():
        marks.update((name, text or f"a value of {dimension.name}") for name, text in (dimension.values or {}).items())
    for name, description in marks.items():
        config.addinivalue_line("markers", f"{name}: {' '.join(description.split())}")


class _Collection:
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
            findings = self.enforcer.findings(collected) if self.enforce or self.recorder else []
            self.select(config, items)
            if self.recorder:
                self.recorder.collected({item.nodeid: self.suite.cases(item) for item in items}, findings)
            problems = self.enforcer.lines(findings) if self.enforce else []
        except UserError as error:
            problems = [f"COV010 {error}"]
        if problems:
            fail_collection(config, items, problems)

    def select(self, config: pytest.Config, items: list[pytest.Item]) -> None:
        def is_wanted(item: pytest.Item) -> bool:
            return any(all(each.matches(case.values) for each in self.selectors) for case in self.suite.cases(item))

        if self.selectors:
            config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
            items[:] = filter(is_wanted, items)
