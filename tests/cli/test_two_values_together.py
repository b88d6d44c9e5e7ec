"""Two values of one multi-valued keyword as a cell."""

import json
import re

import pytest
from support import marked

TAXONOMY = """
ALLOWED_VALUES = {"arch": ["dense", "moe"], "feature": ["mtp", "lora", "pd", "eagle"], "stage": ["a", "b"]}
ALLOWED_VALUES["note"] = None
MULTI_VALUE_DIMS = {"feature", "stage", "note"}
DIM_SOURCES = {"stage": "mark"}
INVALID_COMBOS = [{"feature": "pd, mtp"}]
"""
GAPS = "gaps", "--strength=2", "--dims=feature"
BOTH = {"feature": "mtp,lora"}
OTHERS = marked("test_b", feature="pd") + marked("test_c", feature="mtp") + marked("test_d", feature="lora")


@pytest.fixture
def suite(scratch):
    scratch.configure(TAXONOMY).write("test_a.py", marked(feature="lora,mtp"))
    scratch.write("test_others.py", OTHERS)
    return scratch


def features(cells):
    return [cell["feature"] for cell in cells]


def test_matrix(suite):
    suite.write("test_off.py", marked(feature="lora,pd") + "pytestmark = pytest.mark.skip\n")
    assert suite.cli("matrix", "--rows=feature", "--columns=feature").out == (
        "feature / feature  mtp         lora           pd  eagle\n"
        "mtp                  2            1          n/a      0\n"
        "lora                 1            2  0 (skipped)      0\n"
        "pd                 n/a  0 (skipped)            1      0\n"
        "eagle                0            0            0      0\n"
        "\n4 of 9 cells are covered (44%). n/a marks an invalid one.\n"
    )


@pytest.mark.parametrize("name", ["arch", "stage"])
def test_only_a_multi_valued_keyword_has_pairs(suite, name):
    words = f"{name} is not a multi-valued keyword"
    assert suite.cli("matrix", "--rows", name, "--columns", name).refused(words)
    assert suite.cli("gaps", "--strength=2", "--dims", name).refused(words)
    assert suite.json("diff", "-", "--dims", name, stdin=suite.cli("list", "--format=json").out)["possible"] == [2]


def test_gaps_with_a_lead_and_a_reason(suite):
    more = """
ACCEPTED_GAPS = {"feature=pd and feature=lora": "later"}
VALUE_EVIDENCE = {"feature=pd": ["pd"], "feature=lora": ["lora"]}
"""
    suite.configure(TAXONOMY + more)
    suite.write("test_e.py", "import engine\ndef test_e():\n    engine.start(pd=True, lora=True)\n")
    result = suite.json(*GAPS)
    assert (result["possible"], result["covered"]) == (5, 1)
    assert features(result["missing"]) == ["mtp,eagle", "lora,pd", "lora,eagle", "pd,eagle"]
    assert result["accepted"] == [{"cell": {"feature": "lora,pd"}, "reason": "later"}]
    assert result["leads"] == [{"cell": {"feature": "lora,pd"}, "tests": ["test_e.py::test_e"]}]
    assert "  feature=lora feature=pd: lora has 2 tests, pd has 1; probably covered by" in suite.cli(*GAPS).out
    assert "- `feature=pd feature=lora`: later" in suite.cli(*GAPS, "--format=markdown").out
    saved = suite.cli("list", "--format=json").out
    assert json.loads(saved)["taxonomy"]["INVALID_COMBOS"] == [{"feature": "mtp,pd"}]
    assert suite.json(*GAPS, "--from=snapshot", stdin=saved) == result


def test_where_rules_pairs_out(suite):
    assert features(suite.json(*GAPS, "--where=not feature=eagle")["missing"]) == ["lora,pd"]


def test_gaps_over_several_dimensions_leaves_them_out(suite):
    assert suite.json("gaps", "--strength=2", "--dims=arch,feature")["possible"] == 8
    assert suite.cli("gaps", "--strength=3", "--dims=feature").refused("1 dimension")


def test_a_suggestion_closes_many_pairs(suite):
    result = suite.json(*GAPS, "--suggest")
    assert features(result["suggestions"]) in (["lora,pd,eagle", "mtp,eagle"], ["lora,pd,eagle", "mtp,lora,eagle"])
    assert result["lower_bound"] == 1


@pytest.mark.parametrize("arguments", [GAPS, ("gaps",), ("gaps", "--strength=2")])
def test_what_requires_adds_makes_no_invalid_combination(suite, arguments):
    rules = """
INVALID_COMBOS += [{"arch": "dense", "feature": "eagle,lora"}]
REQUIRES = {"feature=eagle": ["feature=lora", "arch"], "feature=pd": "feature=mtp,lora"}
"""
    suite.configure(TAXONOMY + rules).write("test_others.py", "")
    rows = [row for row in suite.json(*arguments, "--suggest")["suggestions"] if "feature" in row]
    assert "eagle" in str(rows) and "pd" in str(rows)
    for row in rows:
        values = row["feature"].split(",")
        assert values == [value for value in ["mtp", "lora", "pd", "eagle"] if value in values]
        assert not {"mtp", "pd"} <= set(values)
        assert "eagle" not in values or row["arch"] == "moe"


@pytest.mark.parametrize("flags", [[], ["--dims=feature"], ["--strength=3"]])
def test_diff_blocks_until_the_pasted_entry_has_a_reason(suite, flags):
    suite.commit()
    suite.write("test_a.py", marked(feature="lora"))
    result = suite.json("diff", "HEAD", *flags, status=1)
    assert result["lost"] == [BOTH] and (result["before"]["covered"][1], result["after"]["covered"][1]) == (1, 0)
    assert suite.cli("diff", "HEAD", "--strength=1").status == suite.cli("diff", "HEAD", "--dims=arch").status == 0
    pasted = re.search(r"(?ms)^ACCEPTED_GAPS.*?^\}\n", suite.cli("diff", "HEAD", *flags).out)[0]
    suite.configure(TAXONOMY + pasted.replace('""', '"later"'))
    assert suite.json("diff", "HEAD", *flags)["accepted"] == [{"cell": BOTH, "reason": "later"}]
    suite.write("test_e.py", marked(feature="mtp,lora"))
    assert "'feature=mtp and feature=lora' is covered again" in suite.cli("diff", "HEAD", *flags).err


@pytest.mark.parametrize(
    ("rules", "written", "excuse"),
    [
        ("", "feature=pick()", "unsure"),
        ("", "feature='lora', arch=pick()", None),
        ('VALUE_EVIDENCE = {"feature=mtp": ["mtp"]}', "feature='lora'", "corrected"),
        ('VALUE_EVIDENCE = {"feature=pd": ["pd"]}', "feature='lora'", None),
    ],
)
def test_only_a_corrected_label_lets_a_pair_go(suite, rules, written, excuse):
    suite.configure(TAXONOMY + rules, "extend-ignore = COV007").commit()
    suite.write("test_a.py", marked().replace("coverage()", f"coverage({written})"))
    result = json.loads(suite.cli("diff", "HEAD", "--format=json").out)
    assert result["lost"] == [BOTH] and result["blocking"] == (excuse != "corrected")
    assert excuse is None or result[excuse] == [BOTH]


@pytest.mark.parametrize(("new", "written"), [("zeta", "mtp,zeta"), ("mtp", "mtp")])
def test_a_rename_loses_no_pair(suite, new, written):
    suite.commit()
    renamed = (
        TAXONOMY.replace('"mtp", "lora"', '"zeta", "mtp"') + f'RENAMED_VALUES = {{"feature": {{"lora": "{new}"}}}}'
    )
    suite.configure(renamed).write("test_a.py", marked(feature=written))
    suite.write("test_others.py", OTHERS.replace("lora", new))
    result = suite.json("diff", "HEAD")
    assert (result["lost"], result["gained"]) == ([], [])


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ('INVALID_COMBOS = [{"feature": "lora,mpt"}]', "'mpt' is not a value of feature"),
        ('INVALID_COMBOS = [{"feature": "lora,lora"}]', "two different ones"),
        ('INVALID_COMBOS = [{"feature": "lora,mtp,pd"}]', "two different ones"),
        ('INVALID_COMBOS = [{"stage": "a,b"}]', "'a,b' is not a value of stage"),
        ('ACCEPTED_GAPS = {"stage=a and stage=b": "why"}', "just two of one multi-valued keyword"),
        ('ACCEPTED_GAPS = {"feature=lora and feature=mtp and arch=moe": "why"}', "just two"),
    ],
)
def test_what_is_no_cell_is_refused(suite, table, words):
    assert suite.configure(TAXONOMY + table).cli("gaps").refused("COV010", words)


def test_a_snapshot_with_any_text_for_an_open_dimension_opens(suite):
    saved = suite.json("list")
    saved["taxonomy"]["INVALID_COMBOS"] = [{"note": "c,b,a"}, {"note": "a,"}]
    assert suite.json("gaps", "--from=snapshot", stdin=json.dumps(saved))["covered"] == 3
