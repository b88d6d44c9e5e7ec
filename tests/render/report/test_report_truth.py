"""The page hides no failure, and says nothing false under a filter or about tests that have no label."""

import json

import pytest
from support import Scratch, marked

TAXONOMY = """
ALLOWED_VALUES = {
    "arch": ["dense", "moe", "vision"],
    "feature": ["lora", "mtp", "graph", "offload"],
    "parallel": ["TP", "EP"],
    "machine": ["small", "large"],
}
MULTI_VALUE_DIMS = {"feature"}
INVALID_COMBOS = [{"arch": "dense", "parallel": "EP"}]
VALUE_EVIDENCE = {"arch=moe": ["experts"], "feature=lora": ["adapter"], "parallel=TP": ["tensor > 1"]}
INFERRED_DIMS = {"parallel"}
DIM_DEFAULTS = {"test_a.py": {"machine": "small"}}
"""
TESTS = """
import os
import pytest
from collections import UserDict as Engine

covers = pytest.mark.e2e_coverage

def run(**settings):
    Engine(**settings)

@covers(arch="dense", feature="lora", parallel="", machine="large")
@pytest.mark.parametrize("number", [1, 2, 3])
def test_partly(number):
    run(adapter="sql")
    assert number == 1

@covers(arch="moe", feature="mtp,graph")
def test_flaky():
    run(experts=2, tensor=2)
    assert "FLAKE" not in os.environ

@covers(arch="moe", feature="graph", parallel="EP")
def test_graph():
    run(experts=2)

@covers(arch="dense", feature="mtp", parallel="")
def test_broken():
    assert False

@pytest.mark.skip
@covers(arch="dense", feature="graph", parallel="")
def test_off(): ...

def test_unlabelled():
    run(experts=2, adapter="sql")

@pytest.mark.skip
def test_unlabelled_and_off():
    run(experts=2, adapter="sql")
"""
RUNS = "--from", "snapshot", "first.json", "second.json"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Two real runs at different commits, with their merged report."""
    project = Scratch(tmp_path_factory.mktemp("runs"))
    project.write("setup.cfg", "[flake8]\ne2e-coverage-taxonomy = taxonomy\n")
    project.write("taxonomy.py", TAXONOMY)
    project.write("test_a.py", TESTS)
    project.commit()
    project.pytest("--e2e-coverage-json=first.json")
    project.commit()
    project.pytest("--e2e-coverage-json=second.json", env={"FLAKE": "1"})
    assert project.cli("report", "-o", "report.html", *RUNS).status == 0
    return project


@pytest.fixture
def report(browse, runs):
    return browse(runs.root / "report.html")


def cell_text(cell):
    return " ".join(f"{name}={value}" for name, value in cell.items())


def heat_cell(report, name):
    return report.page.locator(f'#heat a[aria-label^="{name}:"]')


def sign_after(element):
    return element.evaluate("element => getComputedStyle(element, '::after').content").strip('"')


def test_a_test_that_passed_and_failed_covers_and_is_found_under_failed(report):
    for cell in "arch=dense feature=lora", "arch=moe feature=mtp":
        mark = heat_cell(report, cell).locator(".mark")
        assert (mark.text_content(), sign_after(mark)) == ("1", "!")
    assert sign_after(report.page.locator('.bar[aria-label^="feature=lora:"] .amount')) == "!"
    assert sign_after(report.page.locator('.bar[aria-label^="parallel=EP:"] .amount')) == "none"
    report.follow("3 tests failed")
    assert report.tests == ["test_partly", "test_flaky", "test_broken"]
    assert report.texts(".flag") == ["passed", "also failed", "passed", "also failed", "failed"]
    header, *rows = report.export()
    assert [row[header.index("failed")] for row in rows] == ["true"] * 3


def test_outcomes_that_add_up_to_more_than_the_tests_are_explained(report):
    assert report.totals["tests"] == [7]
    assert report.texts("#total-tests a") == ["4 tests passed", "3 tests failed", "2 tests skipped"]
    assert "differ in 2 tests, counted under each outcome" in report.text("#total-tests")
    assert not report.visit("q=test_graph").texts(".footnote")


def test_a_pair_whose_test_failed_or_was_skipped_says_so(report):
    assert "1 failed" in report.text("#top-gaps")
    report.tab("Gaps")
    rows = [row[0] for row in report.rows("#pairs")]
    assert "arch=dense feature=mtpClaimed only by 1 failed test" in rows
    assert "arch=dense feature=graphClaimed only by 1 skipped test" in rows
    report.follow("arch=dense feature=mtp", "#pairs")
    assert report.tests == ["test_broken"]


def test_a_filter_on_a_value_shows_the_values_that_it_never_meets(report):
    report.page.locator('.bar[aria-label^="feature=lora:"]').click()
    report.tab("Gaps")
    rows = [row[0] for row in report.rows("#unused")]
    assert "arch=moe Covered outside the filters by 2 tests1 lead" in rows
    assert "feature=offload " in rows


def test_the_gaps_of_a_clicked_cell_are_those_within_it(snapshot_report):
    allowed = {"arch": ["dense", "moe"], "feature": ["lora", "mtp"], "parallel": ["TP", "EP"], "size": ["one", "two"]}
    claims = ["moe mtp TP one", "moe mtp EP two", "dense mtp TP two", *["moe lora TP one"] * 3]
    values = [{name: [value] for name, value in zip(allowed, claim.split(), strict=True)} for claim in claims]
    taxonomy = {"ALLOWED_VALUES": allowed, "MULTI_VALUE_DIMS": ["feature"]}
    report = snapshot_report(taxonomy, [(f"t.py::test_{n}", each) for n, each in enumerate(values)])
    heat_cell(report, "arch=moe feature=mtp").click()
    report.tab("Gaps")
    assert report.rows("#pairs") == [
        ["parallel=TP size=twoCovered outside the filters by 1 test", "1 and 1"],
        ["parallel=EP size=one", "1 and 1"],
    ]
    report.tab("Overview")
    assert report.text("#top-gaps .pair") == "parallel=TP size=two parallel=EP size=one"
    assert report.texts("#top-gaps .note") == ["1 test outside the filters"]


@pytest.mark.parametrize("by_where", [False, True])
def test_values_that_are_ruled_out_leave_every_total(report, report_of, runs, scratch, by_where):
    fragment = "arch=moe"
    if by_where:
        snapshots = [str(runs.root / name) for name in RUNS[2:]]
        report, fragment = report_of(scratch, "--where=arch=moe", "--from=snapshot", *snapshots), ""
        assert report.text('.bars[aria-label="arch"] small') == "1 of 1"
    assert report.visit(fragment).text("#heat .summary").startswith("2 of 4 cells are covered (50%)")
    assert report.rows("#heat")[0] == ["lora", "\N{EN DASH}", "lead", "\N{EN DASH}"]
    report.visit(f"{fragment}&view=explorer&cells=uncovered")
    assert report.text("#explorer .summary").startswith("2 of 4 cells are covered (50%)")
    assert [row[:2] for row in report.rows("#explorer")] == [["moe", "lora"], ["moe", "offload"]]


def test_gaps_leave_out_what_a_filter_excludes(report):
    report.visit("view=gaps&dim.arch=moe")
    assert report.texts("#unused .pair") == ["feature=lora", "feature=offload", "machine=large"]
    assert "among these 2 tests" in report.text("#unused .summary")
    assert "among these 2 tests" in report.text("#pairs .summary")
    assert heat_cell(report.visit("dim.arch=moe"), "arch=dense feature=lora").locator(".excluded").count() == 1
    # A dense model cannot have EP.
    assert "parallel=EP INVALID_COMBOS forbids it" in report.visit("view=gaps&dim.arch=dense").text("#unused")


def test_where_is_a_filter_like_any_other(report, report_of, runs, scratch):
    expected = report.visit("view=gaps&dim.arch=moe").texts("main .cell")
    snapshots = [str(runs.root / name) for name in RUNS[2:]]
    narrowed = report_of(scratch, "--where=arch=moe", "--from=snapshot", *snapshots).visit("view=gaps")
    assert narrowed.texts("main .cell") == expected
    assert "2 unclassified tests may cover more" in narrowed.text("main > .notice")
    narrowed.unfold("1 lead", "#unused")
    assert narrowed.text("#unused li").startswith("test_a.py::test_unlabelled")


@pytest.mark.parametrize("filters", ["dim.feature=mtp", "dim.feature=mtp&dim.feature=lora", "with.feature=graph"])
def test_a_cell_opens_the_tests_that_it_counts(report, filters):
    for name in "arch=moe feature=graph", "arch=moe feature=mtp":
        cell = heat_cell(report.visit(filters), name)
        count = int(cell.text_content())
        cell.click()
        assert len(report.tests) == count > 0


def test_a_total_opens_the_tests_that_it_counts(report):
    report.visit("only=passed").follow("2 tests failed")
    assert report.tests == ["test_partly", "test_flaky"]


def test_an_empty_cell_owns_up_to_unclassified_tests_and_shows_its_leads(report):
    assert "Unclassified tests (2 of 7) may cover more" in report.text("#heat .summary")
    empty = heat_cell(report, "arch=vision feature=lora")
    assert sign_after(empty.locator(".mark")) == "?"
    assert "2 unclassified tests may cover it" in empty.get_attribute("title")
    cell = heat_cell(report, "arch=moe feature=lora")
    assert cell.text_content() == "lead"
    cell.click()
    assert report.texts("#leads li > a") == ["test_a.py::test_unlabelled"]
    line = TESTS.splitlines().index("def test_unlabelled():") + 2
    assert report.texts(".evidence") == [f"arch=moe: experts at line {line}", f"feature=lora: adapter at line {line}"]
    report.follow("test_a.py::test_unlabelled")
    assert report.tests == ["test_unlabelled"]


def test_leads_are_those_of_the_command(report, runs):
    leads = runs.json("gaps", "--strength=2", *RUNS)["leads"]
    report.tab("Gaps")
    found = {}
    for row in report.page.locator("#pairs tr:has(details)").all():
        row.locator("summary").click()
        found[row.locator(".cell").text_content()] = row.locator("li > a").all_text_contents()
    assert found == {cell_text(lead["cell"]): lead["tests"] for lead in leads} != {}


def test_a_zero_is_plain_where_every_test_has_spoken(report):
    report.visit("only=classified")
    assert sign_after(heat_cell(report, "arch=vision feature=lora").locator(".mark")) == "none"
    assert "nclassified" not in report.text("#heat")


def test_a_zero_is_doubtful_where_inference_has_no_clue(report):
    cell = heat_cell(report.visit("only=classified&rows=feature&columns=parallel"), "feature=mtp parallel=EP")
    assert sign_after(cell.locator(".mark")) == "?"
    assert "parallel=EP cannot be inferred" in cell.get_attribute("title")
    report.tab("Gaps")
    assert "no clue for 1 value" in report.text("main > .notice")


def test_written_inferred_and_default_values_are_told_apart(report):
    report.visit("view=tests&q=flaky")
    signs = {value.text_content(): sign_after(value).strip() for value in report.page.locator(".value").all()}
    assert signs == {"moe": "none", "mtp": "none", "graph": "none", "TP": "inferred", "small": "default"}
    report.unfold("Its code shows TP")
    assert report.text(".evidence").startswith("parallel=TP: tensor > 1 at line")


def test_only_written_values_can_be_counted(report, runs, scratch):
    snapshots = [json.loads(runs.read(name)) for name in RUNS[2:]]
    for test in snapshots[0]["tests"] + snapshots[1]["tests"]:
        for name in test.get("derived", ()):
            test["values"].pop(name, None)
    written = "\n".join(map(json.dumps, snapshots))
    before = report.totals
    report.page.get_by_label("Written only").check()
    for total, strength in ("values", 1), ("pairs", 2):
        gaps = scratch.json("gaps", "--from=snapshot", "--strength", strength, stdin=written)
        assert report.totals[total] == [gaps["covered"], gaps["possible"]] != before[total]


def test_written_only_says_what_it_hides(report):
    report.visit("rows=arch&columns=parallel")
    assert not report.texts("#hidden")
    report.page.get_by_label("Written only").check()
    assert "values of 6 tests." in report.text("#hidden")
    cell = heat_cell(report, "arch=moe parallel=TP")
    assert cell.text_content() == "(1)"
    assert "only by inferred or default values" in report.text(".legend")
    cell.click()
    assert report.tests == []
    assert "only those values match the filters: 1 test." in report.text("#hidden")
    report.press("Count all values")
    assert report.tests == ["test_flaky"]
    report.visit("view=gaps&values=written").unfold("Covered in 1 test by inferred or default values", "#unused")
    assert report.texts("#unused li > a") == ["test_a.py::test_flaky"]


def test_a_test_that_inference_classifies_is_still_a_mention(scratch, report_of):
    scratch.configure("""
        ALLOWED_VALUES = {"feature": ["lora", "offload"]}
        REQUIRED_DIMS = INFERRED_DIMS = {"feature"}
        VALUE_EVIDENCE = {"feature=lora": ["adapter"]}
    """)
    scratch.write("test_a.py", "def test_offload(): ...\ndef test_lora(): ...\n")
    report = report_of(scratch)
    assert report.totals["classified"] == [2, 2]
    # Inference would have found lora, and cannot find offload.
    for fragment, names in ("", ["offload"]), ("values=written", ["lora", "offload"]):
        report.visit(f"view=gaps&{fragment}")
        assert report.texts("#unused summary") == ["Mentioned by 1 test with no written feature"] * len(names)
        report.unfold("Mentioned")
        assert report.texts("#unused li a") == [f"test_a.py::test_{names[0]}"]


def test_pairs_that_need_only_a_label_have_their_own_list(report, runs):
    report.tab("Gaps")
    leads = runs.json("gaps", "--strength=2", *RUNS)["leads"]
    assert report.texts("#labels .cell") == [cell_text(lead["cell"]) for lead in leads]
    assert "arch=moe feature=lora" in report.texts("#labels .cell")
    report.unfold("1 lead", "#labels")
    assert report.texts("#labels li > a") == ["test_a.py::test_unlabelled"]
    assert not report.visit("view=gaps&arch=dense").texts("#labels")


def test_a_file_that_failed_to_import_gets_a_notice_at_the_top(project, report_of, browse):
    project.write("test_a.py", marked(arch="moe"))
    project.write("test_b.py", "\nimport a_missing_module\n")
    project.pytest("--e2e-coverage-json=run.json", "--continue-on-collection-errors")
    assert project.cli("report", "--from=snapshot", "run.json", "-o", "run.html").status == 1
    report = browse(project.root / "run.html", "view=gaps&q=moe")
    assert report.text("#warnings").startswith("1 file could not be imported or parsed")
    assert report.texts("#warnings .place") == ["test_b.py:2:1"]
    assert "a_missing_module" in report.text("#warnings li")


def test_many_files_that_cannot_be_parsed_are_folded(project, browse):
    for name in "abcd":
        project.write(f"test_{name}.py", "import pytest\n@pytest.mark.e2e_coverage(\n")
    assert project.cli("report", "-o", "report.html").status == 1
    report = browse(project.root / "report.html")
    assert report.text("#warnings").startswith("4 files") and not report.texts("#warnings li")
    report.unfold("The errors")
    assert len(report.texts("#warnings li")) == 4


def test_a_filter_can_be_typed_as_for_where(report):
    assert report.visit("view=tests&arch=moe").tests == ["test_flaky", "test_graph"]
    assert "The link" not in report.text("#warnings")
    assert report.visit("arch=moe,dense&feature=lora").texts(".chip") == ["arch=dense", "arch=moe", "feature=lora"]
    report.press("Remove arch=moe")
    assert report.texts(".chip") == ["arch=dense", "feature=lora"]


def test_no_part_of_a_link_is_ignored_in_silence(report):
    for setting in "colour=red", "moe", "arch=ssm", "arch:moe", "theme=blue", "sort=size", "order=x", "cells=some":
        assert setting in report.visit(setting).texts(".warning code")
        report.press("Dismiss")
        assert "The link" not in report.text("#warnings")
    assert "columns=arch" in report.visit("rows=arch&columns=arch").texts(".warning code")


def test_the_switch_fits_on_a_phone(report):
    report.resize(320, 640)
    assert report.page.evaluate("document.documentElement.scrollWidth") <= 320


def test_snapshots_of_different_commits_get_a_warning(report, runs, browse, serving_project):
    commits = runs.git("log", "--format=%H").split()
    assert report.texts("#warnings code") == sorted(commit[:10] for commit in commits)
    assert not browse(serving_project.root / "report.html").text("#warnings")


def test_a_link_to_what_the_report_lacks_gets_a_warning(report):
    for setting in "dim.colour=red", "with.arch=ssm", "only=flaky", "test=gone", "rows=colour", "dim.arch=MoE":
        assert setting.split(".")[-1] in report.visit(f"view=tests&{setting}").texts(".warning code")
    report.press("Use moe")
    assert report.tests == ["test_flaky", "test_graph"]
    assert "The link" not in report.text("#warnings")
