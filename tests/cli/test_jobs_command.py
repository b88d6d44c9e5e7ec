"""``e2e-coverage jobs``, and what the other commands make of CI's files."""

import json
import textwrap

import pytest

WORKFLOW = ".github/workflows/ci.yml"
FILES = f'CI_FILES = ["{WORKFLOW}"]\n'
STAGE = 'ALLOWED_VALUES = {"stage": ["smoke", "nightly"]}\nDIM_SOURCES = {"stage": "mark"}\n'
GATE = STAGE + FILES + 'REQUIRED_DIMS = {"job"}\n'
REQUIRE = "e2e-coverage-require = tests"
A, B = "tests/unit/test_a.py", "tests/e2e/test_b.py"


def runs(project, script, matrix="{a: [1]}"):
    steps = "    steps:\n      - run: |\n" + textwrap.indent(script, " " * 10)
    project.write(WORKFLOW, f"on: push\njobs:\n  test:\n    strategy: {{matrix: {matrix}}}\n{steps}\n")
    return project


@pytest.fixture
def suite(scratch):
    scratch.write(A, "import pytest\n@pytest.mark.smoke\ndef test_small(): ...\n")
    rows = '@pytest.mark.parametrize("size", ["tiny", "huge"])'
    scratch.write(B, f"import pytest\n@pytest.mark.nightly\n{rows}\ndef test_serve(size): ...\n")
    return scratch


def overview(project, **options):
    return json.loads(project.cli("jobs", "--format=json", **options).out)


def left_out(project):
    """Return the names of the unrun tests and, with a question mark, of the unsure ones."""
    result = overview(project)
    return [each.partition("::")[2] for each in (*result["unrun"], *(f"{each}?" for each in result["unsure"]))]


def messages(project):
    return [each["message"] for each in overview(project)["findings"]]


def test_the_text_starts_with_what_nothing_runs(suite):
    result = runs(suite, "pytest tests/e2e tests/gone -k tiny\npytest tests/$X/test_c.py").cli("jobs")
    headings = [line.partition(" (")[0] for line in result.out.split("\n") if line.endswith(")") and line[0] != " "]
    assert headings == [
        "Tests that no job selects",
        "Arguments that reach no test",
        "Commands that cannot be read",
        "Jobs",
    ]
    assert f'test_serve[huge]\n    nearest: ci/test, at {WORKFLOW}:7, asks for -k "tiny"' in result.out
    assert f"test_small\n    nearest: ci/test, at {WORKFLOW}:7, selects only tests/e2e" in result.out
    assert result.status == 1 and "CI_JOBS" not in result.out, "that command leaves no test unsure"
    offered = runs(suite, "pytest tests/$X/test_a.py").cli("jobs").out
    assert 'CI_FILES = [".github/workflows/*.yml"]\nCI_JOBS = {\n    "ci/test"' in offered


def test_it_says_where_it_looked_and_works_from_a_folder(suite):
    assert suite.cli("jobs").refused(".github/workflows", ".buildkite")
    assert runs(suite, "pytest").cli("jobs", "gone").refused("no such file")
    result = suite.cli("jobs", cwd="tests/unit")
    assert result.status == 0 and "Read 2 tests and 1 job. A job selects every active test" in result.out


def test_a_taxonomy_without_jobs_serves_the_selectors(suite):
    runs(suite.configure(STAGE), "pytest --e2e-coverage-select stage=smoke")
    assert left_out(suite) == ["test_serve"]
    assert "'smoek' is not a value" in messages(runs(suite, "pytest --e2e-coverage-select stage=smoek"))[0]


def test_a_project_in_a_folder_of_the_repository(scratch):
    runs(scratch, "cd python && pytest tests/test_a.py tests/test_gone.py")
    scratch.write("python/tests/test_a.py", "def test_a(): ...")
    scratch.write("python/setup.cfg", "[flake8]\ne2e-coverage-taxonomy = taxonomy")
    scratch.write("python/taxonomy.py", f'CI_FILES = ["../{WORKFLOW}"]\nCI_JOBS = {{"lab": "pytest tests"}}')
    result = overview(scratch, cwd="python")
    assert [job["tests"] for job in result["jobs"]] == [["tests/test_a.py::test_a"]] * 2
    assert [each["path"] for each in result["findings"]] == [f"../{WORKFLOW}"]


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (".github/workflows/bad.yml", "jobs: [unclosed"),
        ("Jenkinsfile", "sh 'ci/test.sh'"),
        (".travis.yml", "script: pytest tests"),
    ],
)
def test_a_file_that_is_not_read_may_run_the_rest(suite, file, text):
    runs(suite, "pytest tests/unit").write(file, text)
    result = suite.cli("jobs")
    assert left_out(suite) == ["test_serve?"] and file in result.err and result.status == 1


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ('pytest "$DIR/test_a.py"', ["test_serve", "test_small?"]),
        ("pytest tests/e2e/$NAME tests/unit", ["test_serve?"]),
        ("pytest -m smoke $(cat list)", ["test_serve", "test_small?"]),
        ('pytest tests/unit -k "$WORDS"', ["test_serve", "test_small?"]),
        ("pytest tests --ignore tests/e2e/$NAME", ["test_serve?"]),
        (f"pytest tests --deselect {B}::$NAME", ["test_serve?"]),
        (f"pytest {B}::$NAME", ["test_small", "test_serve?"]),
        ("pytest tests/unit -c $SETTINGS", ["test_serve", "test_small?"]),
        ("cd $DIR; pytest test_a.py", ["test_serve", "test_small?"]),
        ("pytest --fast $TESTS", ["test_serve?", "test_small?"]),
        ("pytest --pyargs installed.unit", ["test_serve", "test_small"]),
        ("pytest -k 'a &'", ["test_serve?", "test_small?"]),
    ],
)
def test_doubt_is_said_and_goes_no_further_than_it_must(suite, command, expected):
    assert left_out(runs(suite, command)) == expected
    assert [each["code"] for each in overview(suite)["findings"]] == ["COV007"]


@pytest.mark.parametrize(
    "command",
    [
        "pytest tests/unit --model $MODEL --junitxml=$OUT -o cache_dir=$OUT",
        "pytest tests/unit --report tests/out.html --size big",
        "pytest --fast tests/unit /other/project/tests/test_z.py",
        "pytest --pyargs tests.unit",
        "pytest @list.txt",
        "pytest -c ci.ini",
        "pytest --rootdir tests --deselect e2e",
        "pytest tests/unit vendor/tests",
    ],
)
def test_words_that_are_no_doubt(suite, command):
    suite.write("list.txt", "tests/unit\n-x\n")
    suite.write("ci.ini", "[pytest]\ntestpaths = tests/unit")
    (suite.root / "vendor").mkdir()  # a submodule that is not checked out
    assert (left_out(runs(suite, command)), messages(suite)) == (["test_serve"], [])


def test_what_pytest_passes_over_counts_only_for_the_job_that_names_it(suite):
    suite.configure(GATE + "CI_JOBS = {'odd': 'pytest tests/check_c.py'}", "e2e-coverage-require = tests, tests/build")
    suite.write("tests/build/test_d.py", "def test_built(): ...")
    suite.write("tests/check_c.py", "def test_odd(): ...")
    jobs = {job["name"]: job["tests"] for job in overview(runs(suite, "pytest tests"))["jobs"]}
    assert jobs == {"ci/test": [f"{B}::test_serve", f"{A}::test_small"], "odd": ["tests/check_c.py::test_odd"]}
    assert "ci/test passes over tests/build" in suite.cli("check").out
    assert left_out(runs(suite, "pytest tests tests/build")) == ["test_built?"]


@pytest.mark.parametrize(
    ("source", "node", "advice"),
    [
        ("def test_one(): ...", "test_oen", "did you mean 'test_one'"),
        ("class TestA:\n    def test_one(self): ...", "TestA::test_other", "has no test"),
        ("def helper(): ...", "helper", "has no test"),
        ('@pytest.mark.parametrize("x", ["fp8"])\ndef test_one(x): ...', "test_one[fp16]", "has no test"),
        ('@pytest.mark.parametrize("x", load())\ndef test_one(x): ...', "test_one[fp16]", None),
        ('@pytest.mark.parametrize("x", [1])\ndef test_one(x, browser): ...', "test_one[firefox-1]", None),
        ("def test_one(): ...", "test_one[asyncio]", None),
        ("def pytest_generate_tests(metafunc): ...\ndef test_one(x): ...", "test_one[a]", None),
        (
            "from parameterized import parameterized\n@parameterized.expand([1])\ndef test_one(x): ...",
            "test_one_0",
            None,
        ),
        ("import other\nclass TestA(other.Base): ...", "TestA::test_inherited", None),
        ("for name in 'ab':\n    globals()['test_' + name] = make()", "test_a", None),
        ("test_made = make()", "test_made", None),
        ("def test_one(:", "test_one", None),
    ],
)
def test_a_node_id_is_dead_only_if_that_is_certain(suite, source, node, advice):
    suite.write("tests/test_c.py", f"import pytest\n{source}")
    found = messages(runs(suite, f"pytest 'tests/test_c.py::{node}'"))
    assert [advice in each for each in found] == [True] * bool(advice)


def test_a_word_from_a_matrix(suite):
    assert messages(runs(suite, "pytest tests/${{ matrix.a }}", "{a: [unit, gone]}")) == []
    assert len(messages(runs(suite, "pytest tests/${{ matrix.a }}", "{a: [lost, gone]}"))) == 2
    assert len(messages(runs(suite, "pytest ${{ matrix.a }}", "{a: [tests/unit, tests/gone]}"))) == 1


def test_python_runs_a_file_that_starts_its_tests(suite):
    suite.write("tests/test_script.py", "print('no test, so nothing is lost')")
    assert ["__main__" in each for each in messages(runs(suite, f"python {A}; python tests/test_script.py"))] == [True]
    suite.write(A, "def test_small(): ...\nif __name__ == '__main__':\n    test_small()")
    assert (messages(suite), left_out(suite)) == ([], ["test_serve"])


@pytest.mark.parametrize(
    ("added", "expected"),
    [
        ("pytest.mark.slow", ["test_serve?"]),
        ("getattr(pytest.mark, item.name)", ["test_serve?"]),
        ("skip", ["test_serve"]),
    ],
)
def test_a_mark_that_a_hook_spells_is_in_doubt(suite, added, expected):
    hook = f"def pytest_itemcollected(item):\n    skip = pytest.mark.skip()\n    item.add_marker({added})"
    suite.write("conftest.py", f"import pytest\n# slow\n{hook}")
    assert left_out(runs(suite, "pytest -m 'slow or smoke'")) == expected


def test_doubt_about_a_job_leaves_the_other_findings(suite):
    taxonomy = GATE + 'REQUIRES = {"stage=smoke": "stage=nightly"}'
    runs(suite.configure(taxonomy, REQUIRE), "tox")
    assert suite.flake8().codes == suite.cli("check").codes == ["COV007", "COV008"]
    tests = suite.json("list")["tests"]
    assert all(not each["exact"] and each["may_hide"] == ["job"] and "tox" in each["reason"] for each in tests)
    assert len(suite.json("list", "--where", "not stage=smoke")["tests"]) == 1
    assert "1 passed" in suite.pytest("--e2e-coverage-select", "not stage=nightly").out
    suite.write("saved.json", suite.cli("list", "--format=json").out)
    assert suite.json("gaps", "--from=snapshot", "saved.json")["idle_jobs"] == []


def test_an_inexact_test_outside_every_job_covers_nothing(suite):
    suite.write(B, "import pytest\n@pytest.mark.nightly\n@choose(pytest.mark.smoke)\ndef test_serve(): ...")
    assert runs(suite.configure(GATE), "pytest tests/unit").json("gaps")["missing"] == [{"stage": "nightly"}]


def test_a_job_settles_what_it_implies_for_its_own_tests_alone(suite):
    taxonomy = (
        'ALLOWED_VALUES = {"chip": ["A3"], "note": None}\nREQUIRED_DIMS = {"chip"}\nIMPLIES = {"job=ci/*": "chip=A3"}\n'
    )
    runs(suite.configure(taxonomy + FILES, REQUIRE), "pytest tests/unit")
    for folder in "unit", "e2e":
        suite.write(
            f"tests/{folder}/test_{folder}.py", "import pytest\n@pytest.mark.e2e_coverage(note='')\ndef test_c(): ..."
        )
    found = [(path, code) for path, _, _, code, _ in suite.cli("check").findings]
    assert found == [(B, "COV009"), ("tests/e2e/test_e2e.py", "COV001")]
    assert "2 problems" in suite.pytest("--e2e-coverage").out
    assert suite.cli("list", "--where", "job=nightly/*").refused("matches no job")


def test_an_entry_stands_in_for_what_cannot_be_read_or_drops_the_job(suite):
    runs(suite, "pytest tests/unit; tox").configure(GATE + 'CI_JOBS = {"ci/test": "pytest -k tiny tests/gone tests"}')
    ((path, line, _, code, message),) = suite.cli("check").findings
    assert (path, line, code) == ("taxonomy.py", 5, "COV006") and message.startswith("taxonomy.py:5: tests/gone")
    assert left_out(suite) == ["test_serve[huge]"]
    assert overview(suite.configure(GATE + 'CI_JOBS = {"ci/test": None}'))["jobs"] == []
    assert suite.configure(GATE + 'CI_JOBS = {"ci/tets": None}').cli("check").codes == ["COV007"]


@pytest.mark.parametrize(
    ("script", "cause"),
    [("echo nothing", "no such job"), ("pytest tests/unit", "can be read"), ("pytest -m 'a or' tests", None)],
)
def test_an_entry_does_not_outlive_its_command(suite, script, cause):
    runs(suite, "tox").configure(
        GATE + 'CI_JOBS = {"ci/test": "pytest tests/e2e", "unit": "pytest tests/unit"}'
    ).commit()
    assert suite.cli("check").codes == []
    result = json.loads(runs(suite, script).cli("diff", "HEAD", "--format=json").out)
    if cause is None:
        assert not result["blocking"]
        return
    (finding,) = result["new_findings"]
    assert finding["code"] == "COV006" and cause in finding["message"] and "'ci-test'" in finding["message"]
    assert result["lost"] == [{"stage": "nightly"}]


def test_an_entry_does_not_outlive_a_script(suite):
    suite.configure(STAGE + 'CI_FILES = ["run.sh"]\nCI_JOBS = {"run": "pytest tests"}').write("run.sh", "tox")
    assert suite.cli("check").codes == []
    suite.write("run.sh", "echo nothing")
    assert suite.cli("check").codes == ["COV006"] and suite.json("jobs", status=1)["jobs"][0]["tests"] == []


def test_a_cell_falls_from_firm_to_doubtful_to_uncovered(suite):
    runs(suite.configure(GATE), "pytest tests; tox -e lint").commit()
    result = runs(suite, "pytest tests/unit; tox -e lint").cli("diff", "HEAD")
    assert result.status == 1 and "no job is sure to select a test of stage=nightly" in result.out
    assert "the tasks of tox cannot be read" in result.out and "CI_JOBS" in result.out
    data = suite.json("diff", "HEAD", status=1)
    assert data["lost"] == data["unsure"] == [{"stage": "nightly"}]
    assert {"id": f"{B}::test_serve", "verdict": "regressed"} in data["tests"]
    suite.commit()
    assert runs(suite, "pytest tests; tox -e lint").json("diff", "HEAD")["gained"] == []
    suite.write(B, "")
    data = suite.json("diff", "HEAD", status=1)
    assert (data["lost"], data["unsure"]) == ([{"stage": "nightly"}], [])


@pytest.mark.parametrize(
    ("script", "status"),
    [("pytest", "skipped"), ("tox", "skipped"), ("pytest -o addopts=", "active"), ("pytest -o addopts= $X", "active")],
)
def test_only_a_job_that_replaces_addopts_brings_a_deselected_test_back(suite, script, status):
    runs(suite.configure(STAGE + FILES), script).write("pytest.ini", f"[pytest]\naddopts = --deselect {A}")
    assert [test["status"] for test in suite.json("list")["tests"] if A in test["id"]] == [status]
    assert overview(suite)["unrun"] == []


def test_collect_only_in_the_settings_leaves_a_job_with_nothing(suite):
    runs(suite, "pytest tests").write("pytest.ini", "[pytest]\naddopts = --co")
    result = suite.cli("jobs")
    assert result.status == 1 and "runs no test, with --co in addopts" in result.out
    assert overview(runs(suite, "pytest -o addopts= tests"))["unrun"] == []


def test_a_job_that_names_only_a_skipped_parameter_covers_nothing(suite):
    suite.write(B, suite.read(B).replace("...", "\n if size == 'huge': pytest.skip()\n size"))
    runs(suite.configure(GATE), f"pytest {A} '{B}::test_serve[huge]'")
    assert suite.json("gaps")["missing"] == [{"stage": "nightly"}] and left_out(suite) == ["test_serve"]


@pytest.mark.parametrize("call", ["fill(metafunc)", "fill(metafunc=metafunc)", "add = metafunc.parametrize; give(add)"])
def test_a_hook_that_lets_a_helper_fill_arguments(suite, call):
    conftest = f"""
        import pytest
        def give(add): add("n", [pytest.param(1, marks=pytest.mark.smoke)])
        def fill(metafunc): give(metafunc.parametrize)
        def pytest_generate_tests(metafunc):
            if "n" in metafunc.fixturenames:
                {call}
            if "other" in metafunc.fixturenames:
                metafunc.parametrize("other", [2])
    """
    suite.write("tests/conftest.py", conftest)
    suite.write("tests/test_c.py", "def test_c(n): ...")
    assert "1 passed" in suite.pytest("-m", "smoke", "tests/test_c.py").out
    assert "tests/test_c.py::test_c" in overview(runs(suite, "pytest -m smoke"))["unsure"]


def test_the_findings_come_though_the_paths_leave_the_taxonomy_out(suite):
    runs(suite.configure(GATE, "e2e-coverage-paths = tests"), "pytest tests tests/gone")
    assert suite.cli("check").codes == ["COV006"] and suite.cli("check", "tests").codes == []
    suite.write("taxonomy.py", STAGE + FILES.rstrip() + "  # noqa: COV006")
    assert suite.cli("jobs").status == 0


@pytest.mark.parametrize("change", ["pytest tests -k small", "pytest tests/unit", f"pytest {A} '{B}::test_serve[old]'"])
@pytest.mark.parametrize("base_has_taxonomy", [True, False])
def test_diff_reads_each_sides_own_files(suite, change, base_has_taxonomy):
    runs(suite, "bash ci/run.sh").write("ci/run.sh", "pytest tests")
    if base_has_taxonomy:
        suite.configure(GATE)
    suite.commit()
    assert suite.configure(GATE).cli("diff", "HEAD").status == 0
    suite.write("ci/run.sh", change)
    assert suite.json("diff", "HEAD", status=1)["lost"] == [{"stage": "nightly"}]


def test_the_cache_notices_an_edit_to_a_script_a_setting_or_a_listed_test(suite):
    runs(suite.configure(GATE, REQUIRE), "bash ci/run.sh")
    edits = [
        ("ci/run.sh", f"pytest {A}::test_small {B}", []),
        ("ci/run.sh", f"pytest {A}::test_small", ["COV009"]),
        (A, "def test_renamed(): ...", ["COV006", "COV009", "COV009"]),
        ("ci/run.sh", "pytest", []),
        ("pytest.ini", "[pytest]\naddopts = -k serve", ["COV009"]),
    ]
    for file, text, codes in edits:
        suite.write(file, text)
        assert suite.cli("check").codes == suite.cli("check").codes == codes


@pytest.mark.parametrize(("script", "line"), [("pytest", "\nCI_FILES = ["), ("tox", "\n# CI_FILES = [")])
def test_init_offers_the_files(suite, script, line):
    assert "CI_FILES" not in suite.cli("init").out
    drafted = runs(suite, script).cli("init").out
    assert line in drafted and suite.configure(drafted).cli("check").codes == []


def test_each_data_case_counts_as_a_test_of_its_job(scratch):
    scratch.configure("CI_JOBS = {'all': 'pytest'}\nDATA_CASES = {'test_a.py::test_a': {'files': '*.yaml'}}")
    for name, text in {"test_a.py": "def test_a(): ...", "one.yaml": "a: 1", "two.yaml": "a: 2"}.items():
        scratch.write(name, text)
    assert "all: 1 command, 2 tests" in scratch.cli("jobs").out
