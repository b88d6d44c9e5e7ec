"""CI_JOBS, held against what pytest itself selects."""

import json
import random

import pytest
from reading import claims

from flake8_e2e_coverage._engine.features import taxonomy_from
from flake8_e2e_coverage._support.errors import TaxonomyError

TAXONOMY = """
ALLOWED_VALUES = {"stage": ["smoke", "nightly"]}
DIM_SOURCES = {"stage": "mark"}
"""
# It asks pytest's own filter about each job in turn, so that one process serves for all expressions.
ASK_PYTEST = """
import json
from _pytest.mark import deselect_by_mark
from taxonomy import CI_JOBS

def pytest_collection_finish(session):
    jobs = {item.name: [] for item in session.items}
    for name, job in CI_JOBS.items():
        session.config.option.markexpr = job["marks"]
        items = list(session.items)
        deselect_by_mark(items, session.config)
        for item in items:
            jobs[item.name].append(name)
    (session.config.rootpath / "selected.json").write_text(json.dumps(jobs))
"""
MARKS = ["m.smoke", "m.slow", "getattr(m, 'n3-box')", "m.env", "m.env(n=1)", "m.env(n='1')", "m.env(n=True, k=None)"]
MARKS += ["m.env(n=[1])", "m.env(n=-2)(k='a or b')", "m.env(**ONE)", "m.env(n=Size.ONE)"]
TERMS = ["smoke", "slow", "n3-box", "env", "env(n=1)", 'env (n = "1")', "env(n=True,k=None)", "env(k='a or b', n=-2)"]
TERMS += ["parametrize", "nothing"]


def with_jobs(jobs, more=""):
    return f"{TAXONOMY}CI_JOBS = {jobs!r}\n{more}"


def listed(project, *arguments):
    return json.loads(project.cli("list", "--format=json", *arguments).out)["tests"]


def jobs_by_test(entries):
    """Map each function to the sets of jobs that its parameters have."""
    found = {}
    for test, jobs in entries:
        found.setdefault(test.rpartition("::")[2].partition("[")[0], set()).add(frozenset(jobs))
    return found


def jobs_in(tests):
    return jobs_by_test((test["test"], test["values"].get("job", ())) for test in tests)


def random_expression(rng, depth):
    if depth == 0:
        return rng.choice(TERMS)
    form = rng.choice(["not {}", "not({})", "({})", "{} and {}", "{} or {}", "({})and({})"])
    return form.format(*(random_expression(rng, rng.randrange(depth)) for _ in range(2)))


def random_tests(rng):
    def marks():
        return rng.sample(MARKS, rng.randrange(3))

    lines = ["import enum, pytest", "m = pytest.mark", "ONE = {'n': 1}", "class Size(str, enum.Enum): ONE = '1'"]
    for number in range(30):
        lines += [*(f"@{mark}" for mark in marks()), f"class Test{number}:", *(f"    @{mark}" for mark in marks())]
        names = "ab"[: rng.randrange(3)]
        for name in names:
            rows = ", ".join(f"pytest.param({row}, marks=[{', '.join(marks())}])" for row in range(3))
            lines.append(f"    @m.parametrize({name!r}, [{rows}])")
        lines.append(f"    def test_{number}({', '.join(['self', *names])}): ...")
    return "\n".join(lines)


@pytest.mark.skipif(pytest.version_tuple < (8, 3), reason="older releases take no keywords in -m")
@pytest.mark.parametrize("seed", range(3))
def test_marks_select_what_they_select_in_pytest(scratch, seed):
    rng = random.Random(seed)
    jobs = {f"j{number}": {"marks": random_expression(rng, number % 4)} for number in range(60)}
    scratch.configure(with_jobs({**jobs, "all": {"marks": ""}}))
    scratch.write("ask_pytest.py", ASK_PYTEST)
    scratch.write("test_a.py", random_tests(rng))
    assert scratch.pytest("-p", "ask_pytest", "--collect-only", "--e2e-coverage-json=run.json").status == 0
    expected = jobs_by_test(json.loads(scratch.read("selected.json")).items())
    static = listed(scratch)
    assert all(test["exact"] for test in static)
    assert jobs_in(static) == expected
    assert jobs_in(listed(scratch, "--from=snapshot", "run.json")) == expected


NODES = """
import pytest
def test_one(): ...
def test_one_more(): ...
class TestGroup:
    def test_inside(self): ...
@pytest.mark.parametrize("size", [1, pytest.param(2, id="big", marks=pytest.mark.smoke)])
@pytest.mark.parametrize("name, shape", [("a/b", [1]), ("c", None)])
def test_rows(size, name, shape): ...
"""


@pytest.mark.parametrize(
    "job",
    [
        {"paths": ["./tests/"], "ignore": ["tests/manual"]},
        {"ignore": ["tests/test_a.py"]},
        {"paths": ["tests/manual/test_b.py"], "ignore": ["tests/manual", "tests/manual/test_b.py"]},
        {"paths": ["tests/test_a.py::test_one", "tests/test_a.py::TestGroup"]},
        {"paths": ["tests/test_a.py::test_rows[a/b-shape0-big]"]},
        {"paths": ["tests/test_a.py::test_rows[c-None-1]", "tests/manual/check_c.py"]},
    ],
)
def test_paths_select_what_they_select_in_pytest(scratch, job):
    scratch.configure(with_jobs({"one": job}))
    scratch.write("tests/test_a.py", NODES)
    scratch.write("tests/manual/test_b.py", "def test_by_hand(): ...")
    scratch.write("tests/manual/check_c.py", "def test_oddly_named(): ...")
    arguments = [*job.get("paths", []), *(f"--ignore={path}" for path in job.get("ignore", []))]
    assert scratch.pytest(*arguments, "--collect-only", "--e2e-coverage-json=run.json").status == 0
    live = listed(scratch, "--from=snapshot", "run.json")
    static = listed(scratch, "--where=job=one")
    assert live and all(test["exact"] for test in static)
    assert [(test["test"], test["values"]) for test in static] == [(test["test"], test["values"]) for test in live]


def test_the_plugin_selects_the_one_parameter_that_a_job_names(scratch):
    scratch.configure(with_jobs({"one": {"paths": "test_a.py::test_rows[c-None-1]"}})).write("test_a.py", NODES)
    result = scratch.pytest("-q", "--collect-only", "--e2e-coverage-select=job=one")
    assert result.out.startswith("test_a.py::test_rows[c-None-1]\n\n")


def test_unknown_is_not_missing(scratch):
    jobs = {
        "quick": {"marks": "not slow"},
        "two": {"marks": "cards(count=2)"},
        "row": {"paths": ["tests/test_a.py::test_rows[x]"]},
        "elsewhere": {"paths": ["taxonomy.py"]},
    }
    scratch.configure(with_jobs(jobs, "REQUIRED_DIMS = {'job'}"), "e2e-coverage-require = tests")
    source = """
        @(pytest.mark.slow if os.environ.get("A") else pytest.mark.other)
        def test_perhaps_slow(): ...
        @pytest.mark.slow
        @pytest.mark.cards(count=os.cpu_count())
        def test_some_cards(): ...
        @pytest.mark.slow
        @pytest.mark.parametrize("name", os.listdir())
        def test_rows(name): ...
    """
    assert claims(scratch, source) == ["test_perhaps_slow ?", "test_rows ?", "test_some_cards ?"]
    assert scratch.cli("check").codes == []
    reasons = " ".join(test["reason"] for test in listed(scratch))
    assert "the argument count of cards" in reasons and "it goes by ids" in reasons
    assert json.loads(scratch.cli("gaps", "--format=json").out)["idle_jobs"] == ["elsewhere"]


def test_a_default_counts_as_a_mark_if_a_hook_adds_marks_and_an_implied_value_never(scratch):
    jobs = {"by_mark": {"marks": "smoke"}, "by_implied": {"marks": "nightly"}, "by_value": {"where": "stage=nightly"}}
    more = "DIM_DEFAULTS = {'tests': {'stage': 'smoke'}}\nIMPLIES = {'stage=smoke': 'stage=nightly'}"
    scratch.configure(with_jobs(jobs, more))
    assert claims(scratch, "def test_a(): ...") == ["test_a stage=smoke,nightly job=by_value"]
    scratch.write("conftest.py", "def pytest_itemcollected(item):\n    item.add_marker(item.path.parent.name)")
    assert claims(scratch, "def test_a(): ...") == ["test_a stage=smoke,nightly job=by_mark,by_value"]


STRANDED = """
import pytest
@pytest.mark.smoke
def test_run(): ...
@pytest.mark.nightly
def test_stranded(): ...
@pytest.mark.skip
def test_off(): ...
@pytest.mark.smoek
def test_typo(): ...
@pytest.mark.parametrize("size", [pytest.param(1, marks=pytest.mark.smoke), 2])
def test_half(size): ...
"""


@pytest.fixture
def stranded(scratch):
    jobs = {"push": {"paths": ["tests"], "marks": "smoke"}, "weekly": {"paths": []}}
    scratch.configure(with_jobs(jobs, "REQUIRED_DIMS = {'job'}"), "e2e-coverage-require = tests")
    scratch.write("tests/test_a.py", STRANDED)
    return scratch


def test_a_test_that_no_job_runs_is_reported_once_and_covers_nothing(stranded):
    advice = 'is run by no job; change its labels or a job: push asks for -m "smoke"'
    findings = stranded.flake8().findings
    assert [finding[3] for finding in findings] == ["COV009", "COV003", "COV009"]
    assert findings[0][4] == f"test_stranded {advice}"
    assert findings[2][4] == f"test_half with the parameter '2' {advice}"
    assert "3 problems with labels" in stranded.pytest("--e2e-coverage").out
    stranded.write("saved.json", stranded.cli("list", "--format=json").out)
    for arguments in [], ["--from=snapshot", "saved.json"], ["--where=stage=nightly"]:
        gaps = json.loads(stranded.cli("gaps", "--format=json", *arguments).out)
        assert {"stage": "nightly"} in gaps["missing"]
        assert (gaps["dimensions"], gaps["idle_jobs"]) == (["stage"], ["weekly"])


def test_dropping_the_last_job_is_a_loss(stranded):
    stranded.commit()
    stranded.write("taxonomy.py", with_jobs({}, "REQUIRED_DIMS = {'job'}"))
    assert stranded.json("diff", "HEAD", status=1)["lost"] == [{"stage": "smoke"}]


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"CI_JOBS": ["a"]}, "CI_JOBS: expected a dict"),
        ({"CI_JOBS": {"a": 1}}, r"CI_JOBS\['a'\]: expected shell text, a dict or None"),
        ({"CI_JOBS": {"a": {"path": []}}}, "did you mean 'paths'"),
        ({"CI_JOBS": {"a": {"paths": [1]}}}, "expected a string"),
        ({"CI_JOBS": {"a": {"ignore": ["test_a.py::test_a"]}}}, "takes files and folders"),
        ({"CI_JOBS": {"a": {"marks": "a && b"}}}, "at '&&'"),
        ({"CI_JOBS": {"a": {"marks": "env(n=1.5)"}}}, "cannot read the arguments of env"),
        ({"CI_JOBS": {"a": {"where": "stgae"}}}, "did you mean 'stage'"),
        ({"CI_JOBS": {"a": {"where": "not job"}}}, "cannot ask for job"),
        ({"CI_JOBS": {"a": {}}, "IMPLIES": {"stage": "job=a"}}, "job cannot be implied"),
        ({"CI_JOBS": {"a": {}}, "ALLOWED_VALUES": {"job": ["a"]}}, "take that out of ALLOWED_VALUES"),
        ({"DIM_SOURCES": {"stage": "job"}, "CI_JOBS": {}}, "only the dimension that CI_JOBS declares"),
    ],
)
def test_a_wrong_entry_is_named(tables, message):
    with pytest.raises(TaxonomyError, match=message):
        taxonomy_from({"ALLOWED_VALUES": {"stage": ["smoke"]}, **tables})


def test_a_keyword_dimension_may_still_be_called_job(scratch):
    scratch.configure("ALLOWED_VALUES = {'job': ['a']}\nREQUIRED_DIMS = {'job'}", "e2e-coverage-require = tests")
    scratch.write("tests/test_a.py", "import pytest\n@pytest.mark.e2e_coverage(job='')\ndef test_a(): ...")
    assert scratch.cli("check").codes == [] and listed(scratch)[0]["status"] == "active"
