"""Labels that reach no test, and misspelt plain marks. Both are reported only where that is sure."""

import pytest
from reading import assert_annotated, claims, read

from flake8_e2e_coverage._source.references import ProjectSearch

TAXONOMY = """
ALLOWED_VALUES = {"stage": ["smoke", "nightly", "tier1"], "cards": ["gpu_1", "gpu_2"], "model": None}
DIM_SOURCES = {"stage": "mark", "cards": "mark", "model": "args:model"}
REQUIRED_DIMS = {"stage"}
"""
SOURCES = {
    "statements": """
        pytest.mark.nightly  # => COV006 pytest
        def test_a():
            pytest.mark.model("small")  # => COV006 pytest
        def on(stage): return pytest.mark.nightly
        on("night")  # => COV006 on
        def test_b(): ...
        pytest.mark.nightly(test_b)
        def later(function):
            pytest.mark.nightly(function)
            on(function)
        pytest.mark.other
    """,
    "pytestmark": """
        pytest_marks = [pytest.mark.nightly]  # => COV006 pytest_marks
        PYTESTMARK = pytest.mark.smoke
        pytestmark = [PYTESTMARK]
        marks = [pytest.mark.nightly]
        class TestA:
            pytesmark = pytest.mark.gpu_1  # => COV006 pytesmark
        class Helper:
            pytestmark = pytest.mark.gpu_1  # => COV006 pytestmark
    """,
    "fixtures": """
        @pytest.mark.nightly  # => COV006 pytest
        @pytest.fixture
        def engine(): ...
    """,
    "functions": """
        from unittest import mock
        @pytest.mark.nightly  # => COV006 pytest
        @mock.patch("os.name")
        def tset_a(): ...
        @pytest.mark.nightly  # => COV006 pytest
        def run(): ...
        def test_b():
            run()
            @pytest.mark.nightly  # => COV006 pytest
            def test_c(): ...
        @pytest.mark.nightly
        def renamed(): ...
        test_d = renamed
        def factory():
            @pytest.mark.nightly
            def test_e(): ...
            return test_e
        def register(function): ...
        @register
        @pytest.mark.nightly
        def check(): ...
        @pytest.mark.nightly
        def case_small(): ...
    """,
    "classes": """
        import outside
        @pytest.mark.nightly  # => COV006 pytest
        @pytest.mark.gpu_2
        class DecodeTests:
            @pytest.mark.gpu_1
            def test_a(self): ...
        class TestBuilt:
            def __init__(self): ...
            @pytest.mark.smoke  # => COV006 pytest
            def test_a(self): ...
        class Mixin:
            @pytest.mark.smoke
            def test_a(self): ...
            @pytest.mark.smoke  # => COV006 pytest
            def check_b(self): ...
        class TestMixed(Mixin): ...
        @pytest.mark.smoke
        class Unit(unittest.TestCase): ...
        @pytest.mark.smoke
        class Perhaps(outside.Base): ...
        @pytest.mark.smoke
        class Forced:
            __test__ = True
    """,
    "decorators that drop marks": """
        from absl.testing import parameterized as absl
        from parameterized import parameterized
        class TestA(unittest.TestCase):
            @pytest.mark.nightly  # => COV006 pytest
            @parameterized.expand([(1,)])
            @pytest.mark.gpu_1
            def test_a(self, n): ...
            @pytest.mark.nightly  # => COV006 pytest
            @absl.named_parameters(("one", 1))
            def test_b(self, n): ...
    """,
}


@pytest.fixture
def staged(scratch):
    return scratch.configure(TAXONOMY)


@pytest.mark.parametrize("name", SOURCES)
def test_in_a_test_file(staged, name):
    assert_annotated(staged, SOURCES[name])


def test_a_dropped_label_claims_nothing(staged):
    assert claims(staged, SOURCES["decorators that drop marks"]) == ["TestA::test_a cards=gpu_1", "TestA::test_b"]


@pytest.mark.parametrize("label", ["pytest.mark.nightly", "pytest_mark = pytest.mark.nightly", "@pytest.mark.nigthly"])
def test_one_mistake_gets_one_finding(staged, label):
    assert len(read(staged, f"{label}\ndef test_a(): ...", require=["tests"]).findings) == 1


MODULE_MARK = "pytestmark = pytest.mark.nightly"
FUNCTION = "@pytest.mark.nightly\ndef test_a(): ..."
CLASS = "@pytest.mark.nightly\nclass Cases:\n def test_a(self): ..."


@pytest.mark.parametrize(
    ("name", "source", "other", "is_dead"),
    [
        ("conftest.py", MODULE_MARK, "from conftest import engine\npytestmark = []", True),
        ("conftest.py", MODULE_MARK, "from conftest import pytestmark", False),
        ("conftest.py", MODULE_MARK, "import conftest\npytestmark = conftest.pytestmark", False),
        ("__init__.py", MODULE_MARK, "", True),
        ("__init__.py", MODULE_MARK, "from . import *", False),
        ("decode_tests.py", MODULE_MARK, "", True),
        ("decode_tests.py", FUNCTION, "def test_a(): ...", True),
        ("decode_tests.py", FUNCTION, "from decode_tests import test_a", False),
        ("decode_tests.py", FUNCTION, "from decode_tests import *", False),
        ("decode_tests.py", FUNCTION, "FILES = ['tests/decode_tests.py']", False),
        ("decode_tests.py", FUNCTION, "from decode_tests import test_a\nmatch = (", False),
        ("test_a.py", CLASS, "# Cases", True),
        ("test_a.py", CLASS, "import test_a\nclass TestB(test_a.Cases): ...", False),
        ("test_a.py", "@pytest.mark.nightly\ndef run(): ...", "from test_a import run\nrun()", True),
        ("test_a.py", "@pytest.mark.nightly\ndef run(): ...", "from test_a import run as test_run", False),
    ],
)
def test_what_other_files_make_of_it(staged, name, source, other, is_dead):
    staged.write("tests/test_other.py", other)
    assert [finding.code for finding in read(staged, source, f"tests/{name}").findings] == ["COV006"] * is_dead


def test_a_project_that_collects_by_its_own_rules(staged):
    staged.write("conftest.py", "def pytest_pycollect_makeitem(collector, name, obj): ...")
    assert not read(staged, CLASS).findings


@pytest.mark.parametrize(
    ("mark", "meant"),
    [
        *[(mark, "nightly") for mark in ("nigthly", "Nightly", "nighty", "nightlyy", "mightly", "night_ly")],
        *[("gpu2", "gpu_2"), ("teir1", "tier1"), ("smoked", None), ("smoky", None)],
        *[(mark, None) for mark in ("gpu_4", "cpu_1", "tier2", "tier12", "nihgtyl", "smokes", "skip")],
    ],
)
def test_misspelt_plain_marks(staged, mark, meant):
    staged.write("pytest.ini", "[pytest]\nmarkers = smoked: by fire")
    hook = "def pytest_configure(config):\n for line in 'smoky: grey', 'smokes(n): x':"
    hook += " config.addinivalue_line('markers', line)"
    staged.write("plugins/marks.py", hook)
    findings = read(staged, f"@pytest.mark.{mark}\ndef test_a(): ...").findings
    assert [(f.code, f"did you mean {meant!r}" in f.message) for f in findings] == [("COV003", True)] * bool(meant)


def test_a_clean_file_sets_off_no_search_of_the_project(staged, monkeypatch):
    monkeypatch.delattr(ProjectSearch, "texts")
    source = "pytestmark = pytest.mark.gpu_1\nclass TestA:\n"
    source += " @pytest.mark.smoke\n @pytest.mark.other\n def test_a(self): ..."
    assert not read(staged, source).findings
