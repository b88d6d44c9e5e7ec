"""What ``gaps`` and ``list`` make of evidence and of selectors."""

import csv

import pytest
from support import marked

TAXONOMY = """
ALLOWED_VALUES = {"arch": ["dense", "moe"], "feature": ["lora", "multi_lora", "mtp"]}
MULTI_VALUE_DIMS = {"feature"}
IMPLIES = {"feature=multi_lora": ["feature=lora"]}
VALUE_EVIDENCE = {"feature=multi_lora": ["adapters > 1"]}
DIM_DEFAULTS = {"test_moe.py": {"arch": "moe"}}
"""
LEAD = "test_moe.py::test_two"


@pytest.fixture
def suite(scratch):
    scratch.configure(TAXONOMY)
    scratch.write("test_a.py", marked(arch="dense", feature="lora") + marked("test_b", arch="moe", feature="mtp"))
    unmarked = "def test_two():\n    engine.start(adapters=2)\n"
    scratch.write(
        "test_moe.py", f"import engine, pytest\n{unmarked}@pytest.mark.skip\n{unmarked.replace('two', 'off')}"
    )
    return scratch


def test_leads_add_what_is_shown_to_what_is_claimed_and_count_for_nothing(suite):
    result = suite.json("gaps", "--strength=2")
    cells = [{"arch": "moe", "feature": "lora"}, {"arch": "moe", "feature": "multi_lora"}]
    assert result["leads"] == [{"cell": cell, "tests": [LEAD]} for cell in cells]
    assert result["covered"] == 2 and all(cell in result["missing"] for cell in cells)
    suite.cli("list", "--format=json", "-o", "saved.json")
    assert suite.json("gaps", "--strength=2", "--from=snapshot", "saved.json") == result


@pytest.mark.parametrize("output_format", ["text", "markdown"])
def test_leads_stand_beside_their_cells(suite, output_format):
    lines = suite.cli("gaps", "--strength=2", "--format", output_format).out.replace("`", "").splitlines()
    cells = [line.strip(" -").partition(":")[0] for line in lines if line.endswith(LEAD) and "probably" in line]
    assert cells == ["feature=multi_lora", "arch=moe feature=lora", "arch=moe feature=multi_lora"]


def test_a_lead_is_one_that_the_selector_would_take_once_labelled(suite):
    assert suite.json("gaps", "--where=arch=dense")["leads"] == []
    assert {"cell": {"arch": "moe"}, "tests": [LEAD]} in suite.json("gaps", "--where=feature=lora")["leads"]


@pytest.mark.parametrize(
    "selector, missing, possible",
    [
        ("arch=dense", ["multi_lora", "mtp"], 4),
        ("feature=mtp", ["dense", "lora", "multi_lora"], 5),
        ("not feature=lora", ["dense"], 3),
        ("path:test_a.py", ["multi_lora"], 5),
    ],
)
def test_what_a_selector_rules_out_is_not_missing(suite, selector, missing, possible):
    result = suite.json("gaps", "--where", selector)
    assert [value for cell in result["missing"] for value in cell.values()] == missing
    assert [entry["value"] for entry in result["unused"]] == missing and result["possible"] == possible


def test_gaps_says_which_tests_it_counts(suite):
    assert suite.cli("gaps", "--where=arch=moe").out.startswith("Among these 3 tests, 2 of 4 values are covered")


def test_list_tells_where_values_come_from(suite):
    suite.configure(TAXONOMY + "INFERRED_DIMS = {'feature'}")
    assert f"{LEAD}  arch=moe (default) feature=lora,multi_lora (inferred)" in suite.cli("list").out
    rows = {row["id"]: row for row in csv.DictReader(suite.cli("list", "--format=csv").out.splitlines())}
    assert (rows[LEAD]["inferred_dims"], rows[LEAD]["default_dims"], rows[LEAD]["arch"]) == ("feature", "arch", "moe")
    why = suite.cli("list", "--why").out
    assert "  arch=dense: written in the marker\n" in why
    assert (
        "  arch=moe: the default for its path\n"
        "  feature=lora: implied by feature=multi_lora\n"
        "  feature=multi_lora: inferred; shown at test_moe.py:3 by the clue adapters > 1\n"
    ) in why


def test_why_has_what_is_shown_but_not_claimed(suite):
    assert "  feature=multi_lora: not claimed; shown at test_moe.py:3" in suite.cli("list", "--why").out
    assert suite.cli("list", "--why", "--format=csv").refused("--why")
