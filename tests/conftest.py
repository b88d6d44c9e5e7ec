import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("support", "reading")

from support import Scratch  # noqa: E402

settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, max_examples=100, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("quick"), derandomize=False, max_examples=3000)
settings.load_profile("quick")


@pytest.fixture
def scratch(tmp_path):
    """An empty folder."""
    return Scratch(tmp_path / "project")


@pytest.fixture
def project(scratch):
    """A folder with a small taxonomy, configured in setup.cfg."""
    return scratch.configure()
