"""The page says why a cell is weak and why a test does not count, with the figures of the commands."""

import json

import pytest
from support import Scratch, marked

TAXONOMY = """
ALLOWED_VALUES = {"arch": ["dense", "moe", "mamba", "rwkv"], "stage": ["premerge"], "size": ["small", "large"]}
REQUIRED_DIMS = {"job"}
CI_FILES = [".github/workflows/*.yml"]
DIM_DEFAULTS = {"firm": {"size": "small"}}
IMPLIES = {"job=ci/firm": ["stage=premerge"]}
"""
JOBS = {
    "firm": "pytest firm --durations=3",
    "muted": "pytest muted || true",
    "vague": "pytest vague -k $NAME",
    "idle": "pytest firm -k nothing",
}


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    project = Scratch(tmp_path_factory.mktemp("reasons")).configure(TAXONOMY)
    for name, on, jobs in ("ci", ["push", "schedule"], JOBS), ("lab", "workflow_dispatch", {"lab": "pytest lab"}):
        steps = {job: {"steps": [{"run": command}]} for job, command in jobs.items()}
        project.write(f".github/workflows/{name}.yml", json.dumps({"on": on, "jobs": steps}))
    for folder, arch in {"firm": "dense", "muted": "moe", "vague": "mamba", "lab": "rwkv", "far": "dense"}.items():
        project.write(f"{folder}/test_{folder}.py", marked(f"test_{folder}", arch=arch))
    project.write("firm/test_plain.py", "def test_plain(): ...")
    assert project.cli("report", "-o", "report.html").status == 0
    return project


@pytest.fixture
def report(browse, suite):
    return browse(suite.root / "report.html")


def bar(report, name):
    return report.page.locator(".bar", has_text=name).get_attribute("aria-label")


def test_a_cell_that_no_job_guards_says_why(report):
    assert "weak" not in bar(report, "dense")
    assert "weak: only manual or muted" in bar(report, "moe") and "`|| true`" in bar(report, "moe")
    assert "only workflow_dispatch starts it" in bar(report, "rwkv")
    assert "doubtful: no job is sure" in bar(report, "mamba") and "-k" in bar(report, "mamba")
    report.visit("rows=arch&columns=job")
    assert len(report.texts("#heat tbody .weak")) == 2 and "no job guards" in report.text(".legend")


def test_muted_and_manual_tests_and_triggers_are_those_of_jobs(report, suite):
    overview = suite.json("jobs", status=1)
    report.follow("1 case muted")
    for kind in "muted", "manual":
        report.unfold("1 case", f"#{kind}")
        assert report.texts(f"#{kind} a") == overview[kind] != []
    assert sorted(report.texts(".triggers")) == sorted(f"On {', '.join(job['triggers'])}" for job in overview["jobs"])
    report.follow("test_muted", "#muted")
    assert "muted" in report.texts(".flag") and "`|| true` hides its failure" in report.text(".why")


def test_a_job_that_is_found_by_its_text_keeps_its_count(report):
    report.tab("Jobs")
    for words, names, counts in ("--durations", ["ci/firm"], ["2 tests"]), ("lab.yml", ["lab/lab"], ["1 test"]):
        report.search(words)
        assert (report.texts(".job b"), report.texts(".selected")) == (names, counts)


def test_no_unclassified_test_may_cover_an_idle_job(report):
    assert bar(report, "ci/idle") == "job=ci/idle: no tests"
    assert "unclassified test" in bar(report, "large")


def test_an_unrun_test_keeps_its_reason_when_it_is_opened(report):
    reason = report.visit("view=jobs").text(".nearest")
    report.follow("test_far", "#unrun")
    assert report.tests == ["test_far"] and report.text(".nearest") == reason != ""


def test_an_implied_value_says_so_and_is_hidden_with_its_source(scratch, report_of):
    taxonomy = "ALLOWED_VALUES = {'arch': ['moe'], 'cards': ['many'], 'size': ['large'], 'host': ['big']}\n"
    taxonomy += "DIM_DEFAULTS = {'.': {'size': 'large'}}\n"
    scratch.configure(taxonomy + "IMPLIES = {'arch=moe': ['cards=many'], 'size=large': ['host=big']}")
    scratch.write("test_a.py", marked("test_a", arch="moe"))
    report = report_of(scratch).visit("view=tests")
    titles = report.page.locator('[data-origin="implied"]').evaluate_all("all => all.map(each => each.title)")
    why = scratch.cli("list", "--why").out
    assert titles == ["implied by arch=moe", "implied by size=large"] and all(title in why for title in titles)
    assert report.visit("view=tests&values=written").texts(".value") == ["moe", "many"]


def test_a_value_that_a_job_implies_is_no_default(report):
    report.visit("view=tests&q=test_firm")
    assert report.texts('[data-origin="implied"]') == ["premerge"]
    assert report.texts('[data-origin="default"]') == ["small"]


RUN = """
import os, pytest
cover = pytest.mark.e2e_coverage
@cover(arch="dense")
@pytest.mark.parametrize("cards", [1, 2, 4])
def test_cards(cards):
    if cards > len(os.environ.get("CARDS", "a")): pytest.skip("needs <b>cards</b>")
@cover(arch="moe")
def test_driver(): pytest.importorskip("no_such_driver")
@cover(arch="mamba")
def test_forgotten(): ...
"""


def test_results_are_those_of_the_commands(scratch, report_of):
    scratch.configure("ALLOWED_VALUES = {'arch': ['dense', 'moe', 'mamba'], 'size': ['small']}")
    scratch.write("test_a.py", RUN)
    scratch.pytest("-k", "not forgotten", "--junitxml=run.xml")
    missed, gaps = scratch.json("jobs", "--results=run.xml", status=1), scratch.json("gaps", "--results=run.xml")
    report = report_of(scratch, "--results=run.xml")
    assert report.totals["values"] == [gaps["covered"], gaps["possible"]] == [1, 4]
    assert report.texts("#total-tests a")[-2:] == ["1 case in no report", "3 cases skipped everywhere"]
    report.follow("1 case in no report")
    assert report.texts("#skipped-everywhere summary")[0] == "2 cases: needs <b>cards</b>"
    for title in report.page.locator("#view summary").all():
        title.click()
    assert report.texts("#in-no-report a") == missed["unrun"]
    assert report.texts("#skipped-everywhere a") == [each["id"] for each in missed["skipped"]]
    report.follow("test_cards[2]")
    assert report.texts(".why") == ["[2] [4] skipped everywhere: needs <b>cards</b>"]


def test_a_file_that_another_run_imported_has_no_missing_tests(scratch, browse):
    scratch.configure("ALLOWED_VALUES = {'arch': ['moe']}")
    scratch.write("test_a.py", "import os\nassert os.environ['CARD']\ndef test_a(): ...")
    scratch.pytest("--e2e-coverage-json=bad.json", env={"CARD": ""})
    scratch.pytest("--e2e-coverage-json=good.json", env={"CARD": "1"})
    for names, is_missing in (["bad.json"], True), (["bad.json", "good.json"], False):
        scratch.cli("report", "-o", "report.html", "--from=snapshot", *names)
        text = browse(scratch.root / "report.html").text("#warnings")
        assert "could not be imported" in text and ("tests are missing" in text) == is_missing
