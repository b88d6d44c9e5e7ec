import itertools
import json

import pytest
from reading import restore

from flake8_e2e_coverage._coverage.cells import matrix
from flake8_e2e_coverage._coverage.restore import merge
from flake8_e2e_coverage._coverage.snapshot import Snapshot, dumps
from flake8_e2e_coverage._engine.features import taxonomy_from
from flake8_e2e_coverage._model.cases import Case
from flake8_e2e_coverage._model.declarations import Position
from flake8_e2e_coverage._model.findings import Finding
from flake8_e2e_coverage._support.errors import UserError

NAMES = {
    "ALLOWED_VALUES": {"a": ["x", "y"], "b": ["p", "q"], "c": []},
    "INVALID_COMBOS": [{"a": "y", "b": "q"}],
    "IMPLIES": {"a=x,y": ["b=p"]},
}


def run(*cases, findings=(), commit="", **changes):
    return Snapshot(taxonomy_from(NAMES | changes), cases, findings, commit)


def case(status, test="t", a="x"):
    return Case(test, Position("f.py", 1, 1), {"a": tuple(a), "b": ("p",)}, status)


def merged(*snapshots):
    return merge([(f"{index}.json", snapshot) for index, snapshot in enumerate(snapshots)])


def test_a_saved_merge_remembers_its_commits():
    (saved,) = restore(dumps(merged(run(commit="a"), run(commit="b"))), "saved.json")
    assert merged(saved).mixed_commits == ["a", "b"]
    assert merged(saved, run(commit="c")).mixed_commits == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("statuses", "expected", "cell"),
    [
        (["passed", "failed", "skipped"], "passed", (1, 0, 0)),
        (["failed", "skipped", "active"], "failed", (0, 1, 0)),
        (["active", "skipped"], "active", (1, 0, 0)),
        (["skipped", "skipped"], "skipped", (0, 0, 1)),
    ],
)
def test_a_pass_anywhere_counts_in_any_order(statuses, expected, cell):
    for order in itertools.permutations(statuses):
        snapshot = merged(*(run(case(status)) for status in order))
        assert [each.status for each in snapshot.cases] == [expected]
        assert matrix(snapshot, "a", "b").cells["x"][0] == cell


def test_an_invalid_pair_is_the_same_whatever_the_order_of_values():
    rules = {"MULTI_VALUE_DIMS": ["a"], "INVALID_COMBOS": [{"a": "x,y"}]}
    reordered = NAMES["ALLOWED_VALUES"] | {"a": ["y", "x"]}
    assert merged(run(**rules), run(**rules, ALLOWED_VALUES=reordered)).taxonomy.invalid == ({"a": "x,y"},)


def test_a_pass_of_one_parameter_says_nothing_of_another():
    snapshot = merged(run(case("passed")), run(case("failed", a="y")))
    assert matrix(snapshot, "a", "b").cells == {"x": [(1, 0, 0), (0, 0, 0)], "y": [(0, 1, 0), None]}


def test_shards_add_up_and_shared_findings_count_once():
    findings = [Finding("COV009", "m", "f.py", 1, 1)]
    one, two = (run(case("passed", test), findings=findings, commit="abc") for test in "tu")
    snapshot = merged(one, two, one)
    assert ([each.test for each in snapshot.cases], snapshot.findings, snapshot.commit) == (["t", "u"], findings, "abc")
    assert dumps(merged(two, one)) == dumps(snapshot)
    assert merged(one, run(commit="def")).commit == ""


def test_order_labels_and_spelling_are_no_conflict():
    other = run(
        case("passed", a="yx"),
        ALLOWED_VALUES={"c": [], "b": ["q", "p"], "a": {"y": "Why", "x": "Ex"}},
        DIM_LABELS={"a": "A"},
        INVALID_COMBOS=[{"b": "q", "a": "y"}] * 2,
        IMPLIES={"a=y": "b=p", "a=x": "b=p"},
    )
    expected = case("passed", a="xy")._replace(also_failed=True)
    assert merged(run(case("failed", a="xy")), other).cases == [expected]


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("ALLOWED_VALUES", NAMES["ALLOWED_VALUES"] | {"a": ["x", "y", "z"]}, "'a'"),
        ("ALLOWED_VALUES", NAMES["ALLOWED_VALUES"] | {"c": None}, "'c'"),
        ("ALLOWED_VALUES", NAMES["ALLOWED_VALUES"] | {"d": None}, "'d'"),
        ("MULTI_VALUE_DIMS", ["a"], ""),
        ("DIM_SOURCES", {"a": "mark"}, ""),
        ("INVALID_COMBOS", [], ""),
        ("IMPLIES", {"a": "b=p"}, ""),
    ],
)
def test_a_conflict_names_the_files_and_the_entry(key, value, words):
    with pytest.raises(UserError, match=rf"0\.json and 2\.json.* {key}.?{words}"):
        merged(run(), run(), run(**{key: value}))


def test_a_snapshot_keeps_its_jobs_and_why_a_parameter_is_unrun(scratch):
    source = "import pytest\n@pytest.mark.parametrize('size', ['small', 'large'])\ndef test_sizes(size): ..."
    scratch.copy_example("jobs").write("tests/e2e/test_serve.py", source)
    scratch.write(".github/workflows/more.yml", "on: push\njobs:\n a:\n  steps:\n   - run: pytest tests/e2e -k small")
    saved = scratch.json("list")
    assert {
        "path": ".github/workflows/more.yml",
        "line": 5,
        "text": "pytest tests/e2e -k small",
        "doubt": "",
        "triggers": ["push"],
    } in [command for job in saved["jobs"] for command in job["commands"]]
    (unrun,) = [part for test in saved["tests"] for part in test.get("parts", ()) if "near" in part]
    assert unrun["suffixes"] == ["[large]"] and "more/a" in [each["job"] for each in unrun["near"]]
    assert ["ci/weekly"] in [each["command"]["jobs"] for each in saved["findings"] if "command" in each]
    assert scratch.json("list", "--from=snapshot", stdin=json.dumps(saved)) == saved


def test_a_snapshot_has_the_word_that_a_pattern_matched(scratch):
    scratch.configure("ALLOWED_VALUES = {'arch': ['moe']}\nVALUE_EVIDENCE = {'arch=moe': ['~ (?i)-a\\\\d+b']}")
    scratch.write("test_a.py", "def test_a(): run('serve Qwen/Qwen3-30B-A3B now')")
    saved = scratch.json("list")
    assert [each["text"] for each in saved["tests"][0]["evidence"]] == ["Qwen/Qwen3-30B-A3B"]
    assert scratch.json("list", "--from=snapshot", stdin=json.dumps(saved)) == saved


@pytest.mark.parametrize(
    ("other", "status"),
    [
        (run(case("passed", "f.py::u")), "skipped"),
        (run(case("skipped", "f.py::t"))._replace(is_run=True), "skipped"),
        (run(case("skipped", "f.py::t")), "active"),
    ],
)
def test_a_listed_python_test_that_no_run_has_did_not_run(other, status):
    listing = run(case("active", "f.py::t"), case("active", "//p:t"))
    result = merged(listing, *restore(dumps(other), "other.json"))
    assert {each.test: each.status for each in result.cases if each.test != "f.py::u"} == {
        "f.py::t": status,
        "//p:t": "active",
    }
