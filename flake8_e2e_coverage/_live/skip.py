"""Skipping the tests that this machine cannot run."""

from __future__ import annotations

import os
import sys

import pytest

from .._engine.probes import Prober
from .suite import Suite


class Skipper:
    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self._prober = Prober(suite.taxonomy)

    # Probing waits for set-up, so that collecting never touches a device. This must run before pytest reads the marks.
    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        claims = (case.values for case in self._suite.cases(item))
        for name, value in self._prober.in_order((n, v) for claim in claims for n, held in claim.items() for v in held):
            # pytest does not always put the project root on the path.
            extra = [each for each in self._suite.disk.search_path(os.path.dirname(item.path)) if each not in sys.path]
            sys.path += extra
            try:
                answer = self._prober.ask((name, value))
            finally:
                sys.path[:] = [each for each in sys.path if each not in extra]
            if answer.error:
                pytest.fail(f"the probe {answer.probe} for {name}={value} {answer.error}", pytrace=False)
            if not answer.result:
                item.add_marker(pytest.mark.skip(reason=f"needs {name}={value}: {answer.probe}() is false"))
                return
