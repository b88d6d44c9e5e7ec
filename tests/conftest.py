import os
import sys

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("support", "reading")

from support import ENVIRONMENT, Scratch  # noqa: E402

settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, max_examples=100, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("quick"), derandomize=False, max_examples=3000)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def cache_folder(tmp_path_factory):
    """The commands run with their cache, as they do for users, but not in the user's folder."""
    folder = str(tmp_path_factory.mktemp("cache"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("E2E_COVERAGE_CACHE_DIR", folder)
        patch.setitem(ENVIRONMENT, "E2E_COVERAGE_CACHE_DIR", folder)
        yield


@pytest.fixture
def measured_processes(monkeypatch):
    """If this run measures coverage, so do the processes that the test starts. It is for code that only they reach."""
    if configuration := os.environ.get("COVERAGE_PROCESS_START"):
        monkeypatch.setitem(ENVIRONMENT, "COVERAGE_PROCESS_START", configuration)


@pytest.fixture
def unmeasured():
    """Pause coverage for a test that repeats a few lines very often. Tracing makes it several times slower."""
    measurement = sys.modules["coverage"].Coverage.current() if "coverage" in sys.modules else None
    if measurement:
        measurement.stop()
    yield
    if measurement:
        measurement.start()


@pytest.fixture
def scratch(tmp_path):
    """An empty folder."""
    return Scratch(tmp_path / "project")


@pytest.fixture
def project(scratch):
    """A folder with a small taxonomy, configured in setup.cfg."""
    return scratch.configure()


@pytest.fixture
def settling_quickly(monkeypatch):
    """Have a file's stamp trusted soon after it is written. Return the seconds to wait for that."""
    monkeypatch.setattr("flake8_e2e_coverage._source.contents._SETTLING_NANOSECONDS", 20_000_000)
    return 0.025
