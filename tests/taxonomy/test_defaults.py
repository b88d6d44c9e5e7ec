"""DIM_DEFAULTS."""

import pytest
from reading import assert_annotated, claims
from support import marked

from flake8_e2e_coverage._engine.features import taxonomy_from
from flake8_e2e_coverage._support.errors import TaxonomyError

TAXONOMY = """
ALLOWED_VALUES = {"arch": ["dense", "moe"], "feature": ["lora", "mtp"], "stage": ["smoke", "nightly"]}
REQUIRED_DIMS = {"arch", "stage"}
MULTI_VALUE_DIMS = {"feature"}
DIM_SOURCES = {"stage": "mark"}
DIM_DEFAULTS = {"./tests/": {"arch": "moe", "stage": "smoke"}, "test_*.py": {"stage": "nightly", "feature": "lora,mtp"}}
"""


@pytest.fixture
def project(scratch):
    return scratch.configure(TAXONOMY, "e2e-coverage-require = tests")


def test_what_is_written_wins_and_then_the_first_entry(project):
    source = """
        def test_bare(): ...
        @cover(arch="dense", feature="")
        @pytest.mark.nightly
        def test_written(): ...
    """
    assert claims(project, source) == [
        "test_bare arch=moe feature=lora,mtp stage=smoke",
        "test_written arch=dense stage=nightly",
    ]


def test_no_default_where_a_written_value_may_be_hidden(project):
    source = """
        import other
        @other.pick(cover(arch="dense"))
        def test_any_mark(): ...
        @cover(**other.labels())
        def test_any_keyword(): ...
        @cover(arch=os.environ["ARCH"], feature="")
        def test_one_keyword(): ...
        @cover(arhc="dense", feature="")
        @pytest.mark.nigthly
        def test_typos(): ...
    """
    assert claims(project, source) == [
        "test_any_keyword stage=smoke ?",
        "test_any_mark ?",
        "test_one_keyword stage=smoke ?",
        "test_typos",
    ]


def test_a_marker_is_judged_by_the_file_that_applies_it(project):
    project.write("labels.py", "import pytest\nlora = pytest.mark.e2e_coverage(feature='lora')\n")
    source = "from labels import lora\n@lora{}\ndef test_a(): ...\n"
    assert_annotated(project, source.format("") + "def test_b(): ...\n", require=["tests"])
    assert_annotated(project, source.format("  # => COV001"), name="other/test_b.py")


def test_flake8_the_command_and_pytest_agree(project):
    project.write("tests/test_a.py", marked(feature="lora") + "def test_bare(): ...\n")
    assert project.flake8().codes == []
    assert project.pytest("--e2e-coverage", "--e2e-coverage-json=run.json", "--collect-only").status == 0
    static = project.json("list")["tests"]
    assert [test["derived"] for test in static] == [["arch", "stage"], ["arch", "feature", "stage"]]
    assert project.json("list", "--from=snapshot", "run.json")["tests"] == static


@pytest.mark.parametrize(
    ("defaults", "message"),
    [
        ({"tests": {"arch": "meo"}}, r"DIM_DEFAULTS\['tests'\]: 'meo' is not a value of arch; did you mean 'moe'"),
        ({"tests": {"arhc": "moe"}}, "'arhc' is not a dimension"),
        ({"tests": {"arch": ["moe", "dense"]}}, "arch takes one value"),
        ({"tests": {"tag": "gpu"}}, "only keyword and mark dimensions"),
        ({"tests": "moe"}, "expected a dict"),
        ({"/tests": {}}, "is absolute"),
    ],
)
def test_a_wrong_entry_is_named(defaults, message):
    tables = {"ALLOWED_VALUES": {"arch": ["dense", "moe"], "tag": ["gpu"]}, "DIM_SOURCES": {"tag": "tag"}}
    with pytest.raises(TaxonomyError, match=message):
        taxonomy_from({**tables, "DIM_DEFAULTS": defaults})
