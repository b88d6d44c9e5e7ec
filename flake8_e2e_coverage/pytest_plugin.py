"""pytest loads this into every run, so it only declares options, and loads the rest when one is given."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pytest

__all__: list[str] = []

_ENFORCE_HELP = "check the labels of all collected tests, and run none if one is wrong"
_SELECT_HELP = "keep the tests that have dim, or dim=a,b; repeat it to narrow further"
_SKIP_HELP = "skip a test when the probe of a value that it claims says no"
_JSON_HELP = "write a snapshot with each test's outcome"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("e2e-coverage", "labels on tests")
    group.addoption("--e2e-coverage", action="store_true", help=_ENFORCE_HELP)
    group.addoption("--e2e-coverage-select", action="append", metavar="SELECTOR", help=_SELECT_HELP)
    group.addoption("--e2e-coverage-skip-unsupported", action="store_true", help=_SKIP_HELP)
    group.addoption("--e2e-coverage-json", metavar="FILE", help=_JSON_HELP)
    parser.addini("e2e_coverage", _ENFORCE_HELP, type="bool", default=False)
    parser.addini("e2e_coverage_select", _SELECT_HELP, type="linelist")
    parser.addini("e2e_coverage_skip_unsupported", _SKIP_HELP, type="bool", default=False)
    parser.addini("e2e_coverage_json", _JSON_HELP)


def pytest_configure(config: pytest.Config) -> None:
    names = "e2e_coverage", "e2e_coverage_select", "e2e_coverage_skip_unsupported", "e2e_coverage_json"
    try:
        enforce, select, skip, output = (config.getoption(name) or config.getini(name) for name in names)
    except (TypeError, ValueError) as error:
        from pytest import UsageError

        raise UsageError(f"{config.inipath}: an e2e_coverage setting is wrong: {error}") from None
    if (enforce or select or skip or output) and not config.getoption("help"):
        from ._live.start import start

        start(config, enforce=enforce, select=select, skip=skip, output=output)
