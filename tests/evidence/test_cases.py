"""What goes by the case: ids, status, outcomes, selection and leads, for parameters and for cases in data files."""

import json

import pytest

TAXONOMY = """
ALLOWED_VALUES = {"parallel": ["TP"], "mode": ["eager"]}
REQUIRED_DIMS = {"mode"}
VALUE_EVIDENCE = {"parallel=TP": "tp > 1", "mode=eager": "eager"}
"""
INFERRING = TAXONOMY + "INFERRED_DIMS = {'parallel', 'mode'}\n"
ROWS = """
import pytest, unittest.mock
def start(tp=1, eager=False): assert unittest.mock.Mock()(tp, eager) and not eager
@pytest.mark.parametrize("n, flag", {rows})
def test_a(n, flag): start(n, flag)
"""


def entries(project, *arguments):
    tests = project.json("list", *arguments)["tests"]
    return {each["id"].partition("::")[2]: (*each["values"], each["status"]) for each in tests}


@pytest.mark.parametrize("rows", ["[(2, False), (1, True)]", "zip([2, 1], [False, True])"])
def test_each_row_has_its_own_claim_id_and_outcome(scratch, rows):
    scratch.configure(INFERRING).write("test_a.py", ROWS.format(rows=rows))
    assert entries(scratch) == {"test_a[2-False]": ("parallel", "active"), "test_a[1-True]": ("mode", "active")}
    scratch.pytest("--e2e-coverage-json=run.json")
    run = entries(scratch, "--from=snapshot", "run.json")
    assert run == {"test_a[2-False]": ("parallel", "passed"), "test_a[1-True]": ("mode", "failed")}
    assert "1 passed, 1 deselected" in scratch.pytest("--e2e-coverage-select=parallel=TP").out


def test_a_row_whose_id_cannot_be_read_is_found_by_its_place(scratch):
    scratch.configure(INFERRING).write("test_a.py", ROWS.format(rows="[(2, False), (1, True)], ids=repr"))
    assert set(entries(scratch)) == {"test_a[TP]", "test_a[eager]"}
    assert "1 passed, 1 deselected" in scratch.pytest("--e2e-coverage-select=parallel=TP").out


def test_a_label_needs_one_active_row_in_every_front_end(scratch):
    label = "pytestmark = pytest.mark.e2e_coverage(parallel='TP', mode='')\n"
    scratch.configure(TAXONOMY).write("test_a.py", ROWS.format(rows="[(1, False), (2, False)]") + label)
    assert scratch.cli("check").codes == [] and scratch.pytest("--e2e-coverage").status == 0
    rows = "[(1, False), pytest.param(2, False, marks=pytest.mark.skip)]"
    scratch.write("test_a.py", ROWS.format(rows=rows) + label)
    assert scratch.flake8().codes == ["COV008"] and "1 problem" in scratch.pytest("--e2e-coverage").out


def test_leads_do_not_mix_and_label_writes_each(scratch):
    scratch.configure(TAXONOMY).write("test_a.py", ROWS.format(rows="[(2, False), (1, True), (4, False)]"))
    assert [each["shown"] for each in scratch.json("list")["tests"]] == [{"mode": ["eager"]}, {"parallel": ["TP"]}]
    assert "probably" not in scratch.cli("gaps", "--strength=2").out.partition("pairs")[2].partition("Unused")[0]
    scratch.write("pytest.ini", "[pytest]\nstrict_markers = true")
    assert scratch.cli("label", "--write").refused("e2e_coverage: what") and "e2e_" not in scratch.read("test_a.py")
    scratch.write("pytest.ini", "[pytest]\nstrict_markers = true\nmarkers = e2e_coverage")
    assert scratch.cli("label", "--write").status == 0
    markers = '@pytest.mark.e2e_coverage(parallel="TP", mode="")\n@pytest.mark.e2e_coverage(parallel="", mode="eager")'
    assert markers in scratch.read("test_a.py") and scratch.cli("check").codes == []


RUNNER = """
import os, pytest
@pytest.mark.parametrize("name", os.environ.get("CASES", "other").split())
def test_a(name):
    dict(**os.environ)
    assert name != "small"
"""
FILES = {
    "yaml": "suite:\n  cases:\n  - {name: small, eager: yes, tp: 1}\n  - name: big\n    run: x --tp 2 --eager=false\n",
    "json": '{"suite": {"cases": [\n\n{"name": "small", "eager": true},\n{"name": "big", "run": ["--tp", "2"]}]}}',
    "toml": "\n\n[suite.cases.small]\neager = true\n[suite.cases.big]\ntp = 2\n",
}


def with_data(project, kind, text=None, test="test_a.py::test_a"):
    entry = {test: {"files": f"cases/*.{kind}", "each": "suite.cases"}}
    project.configure(f"{INFERRING}DATA_CASES = {entry}", "e2e-coverage-require = .").write("test_a.py", RUNNER)
    project.write(f"cases/serve.{kind}", FILES[kind] if text is None else text)
    return project


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_each_item_of_a_file_is_a_test(scratch, kind, encoding):
    with_data(scratch, kind, FILES[kind].replace("\n", "\r\n").encode(encoding))
    assert entries(scratch) == {"test_a[small]": ("mode", "active"), "test_a[big]": ("parallel", "active")}
    assert f"written at cases/serve.{kind}:3" in scratch.cli("list", "--why").out
    assert "2 tests, 2 classified" in scratch.cli("list").err + scratch.cli("list").out and scratch.flake8().codes == []


@pytest.mark.parametrize(("cases", "small", "big"), [("other", "skipped", "skipped"), ("small x", "failed", "skipped")])
def test_a_data_case_borrows_no_outcome(scratch, cases, small, big):
    with_data(scratch, "yaml").pytest("--e2e-coverage-json=run.json", env={"CASES": cases})
    run = entries(scratch, "--from=snapshot", "run.json")
    assert run == {"test_a[small]": ("mode", small), "test_a[big]": ("parallel", big)}
    assert json.loads(scratch.read("run.json"))["tests"][0]["data"]["path"] == "cases/serve.yaml"


def test_the_cache_diff_and_jobs_follow_the_files(scratch):
    with_data(scratch, "yaml").write(".buildkite/ci.yml", "steps: [command: pytest]")
    scratch.commit()
    assert scratch.json("jobs")["jobs"][0]["tests"] == ["test_a.py::test_a[small]", "test_a.py::test_a[big]"]
    assert scratch.cli("diff", "HEAD").status == 0
    scratch.write("cases/serve.yaml", FILES["yaml"].replace("--tp 2", "--tp 1"))
    assert scratch.json("diff", "HEAD", status=1)["lost"] == [{"parallel": "TP"}]


@pytest.mark.parametrize(
    ("kind", "text", "test", "words"),
    [
        ("yaml", "suite: [unclosed", "test_a.py::test_a", "cases/serve.yaml: line"),
        ("yaml", "suite: {}", "test_a.py::test_a", "no key 'suite.cases'"),
        ("yaml", "a: 1\n---\nb: 2", "test_a.py::test_a", "several documents"),
        ("json", "[" * 100 + "]" * 100, "test_a.py::test_a", "nested more than 60"),
        ("json", "{", "test_a.py::test_a", "cases/serve.json"),
        ("toml", "suite.cases = 1", "test_a.py::test_a", "no list or mapping"),
        ("yaml", None, "test_a.py::test_gone", "no such test"),
        ("yaml", None, "test_a.py::name", "would collect no such test"),
    ],
)
def test_a_wrong_entry_or_file_is_named(scratch, kind, text, test, words):
    assert with_data(scratch, kind, text, test).cli("check").refused("COV010", words)
    assert scratch.flake8("test_a.py").codes == ["COV010"]


def test_numbers_are_pyyamls_and_a_flag_has_its_own_line(scratch):
    text = "suite:\n  cases:\n  - {name: a, tp: 1_6}\n  - {name: b, tp: .9, eager: 0x0}\n  - name: c\n    run: >\n"
    tests = with_data(scratch, "yaml", text + "      serve\n      --eager\n").json("list")["tests"]
    shown = [[(each["value"], each["line"]) for each in test.get("evidence", ())] for test in tests]
    assert shown == [[("TP", 3)], [], [("eager", 8)]]


@pytest.mark.parametrize(
    ("rows", "command", "unrun", "unsure", "small", "big"),
    [
        ("['small', 'big']", "pytest 'test_a.py::test_a[small]'", ["big"], [], "active", "active"),
        ("['one', 'two']", "pytest -k small", [], ["big"], "active", "active"),
        ("['small', pytest.param('big', marks=pytest.mark.skip)]", "pytest", [], [], "active", "skipped"),
        ("[]", "pytest", [], [], "skipped", "skipped"),
    ],
)
def test_a_data_case_goes_by_its_id_and_is_skipped_with_its_test(scratch, rows, command, unrun, unsure, small, big):
    with_data(scratch, "yaml").write(".buildkite/ci.yml", json.dumps({"steps": [{"command": command}]}))
    scratch.write("test_a.py", f"import pytest\n@pytest.mark.parametrize('name', {rows})\ndef test_a(name): ...")
    assert entries(scratch) == {"test_a[small]": ("mode", small), "test_a[big]": ("parallel", big)}
    found = json.loads(scratch.cli("jobs", "--format=json").out)
    for key, names in {"unrun": unrun, "unsure": unsure}.items():
        assert found[key] == [f"test_a.py::test_a[{name}]" for name in names]
