import pytest
from support import ENVIRONMENT

from flake8_e2e_coverage._source import file


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """A cache folder for this test alone. It does not exist yet."""
    folder = tmp_path / "cache"
    monkeypatch.setenv("E2E_COVERAGE_CACHE_DIR", str(folder))
    monkeypatch.setitem(ENVIRONMENT, "E2E_COVERAGE_CACHE_DIR", str(folder))
    monkeypatch.delenv("E2E_COVERAGE_NO_CACHE", raising=False)
    monkeypatch.delitem(ENVIRONMENT, "E2E_COVERAGE_NO_CACHE", raising=False)
    return folder


@pytest.fixture
def suite(project):
    """Three test files that share a mark. The last has a finding."""
    project.write("marks.py", "import pytest\ncover = pytest.mark.e2e_coverage(arch='moe')\n")
    for name in "ab":
        project.write(f"tests/test_{name}.py", f"from marks import cover\n@cover\ndef test_{name}(): ...\n")
    project.write("tests/test_c.py", "from marks import cover\n@cover(feature='LoRA')\ndef test_c(): ...\n")
    return project


@pytest.fixture
def parsed(monkeypatch):
    """The paths of the files that this process parses."""
    paths = []
    original = file.Source.__init__

    def record(source, path, *arguments, **options):
        paths.append(path)
        original(source, path, *arguments, **options)

    monkeypatch.setattr(file.Source, "__init__", record)
    return paths
