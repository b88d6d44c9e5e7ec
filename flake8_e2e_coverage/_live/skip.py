"""Skipping the tests that this machine cannot run."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator

import pytest

from .._engine.probes import Prober
from .._model.declarations import Pair, pairs_of
from .suite import Suite


class Skipper:
    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self._prober = Prober(suite.taxonomy)

    # Probing waits for set-up, so that collecting never touches a device. This must run before pytest reads the marks.
    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        claimed: list[Pair] = []
        for case in self._suite.cases(item):
            claimed += pairs_of(case.values)
        for name, value in self._prober.in_order(claimed):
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
