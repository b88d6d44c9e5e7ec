import sys

import pytest
from support import marked

TAXONOMY = """
ALLOWED_VALUES = {
    "arch": ["dense", "moe"],
    "feature": {"lora": "", "mtp": "", "eagle3": "Draft\\n  heads", "sleep_wake": ""},
    "model": None,
}
REQUIRED_DIMS = {"arch"}
INVALID_COMBOS = [{"arch": "dense", "feature": "eagle3"}]
"""


@pytest.fixture
def suite(scratch):
    scratch.configure(TAXONOMY)
    tests = [("dense", "lora"), ("moe", "mtp"), ("moe", "mtp")]
    scratch.write("test_a.py", "".join(marked(f"test_{i}", arch=a, feature=f) for i, (a, f) in enumerate(tests)))
    scratch.write("test_b.py", marked(arch="moe", feature="eagle3", model="m") + "pytestmark = pytest.mark.skip\n")
    scratch.write("test_c.py", "def test_eagle3(): ...\ndef test_eagle3_sleep_wake(): ...\n")
    return scratch


def test_text_has_unused_values_first_and_then_the_surprising_pairs(suite):
    assert suite.cli("gaps", "--strength=2").out == (
        "2 of 7 pairs are covered (28%).\n\n"
        "Unused values (2)\n"
        "  feature=eagle3 (Draft heads): claimed only by 1 skipped test; mentioned by 2 unclassified tests,"
        " test_c.py::test_eagle3, test_c.py::test_eagle3_sleep_wake\n"
        "  feature=sleep_wake: mentioned by 1 unclassified test, test_c.py::test_eagle3_sleep_wake\n\n"
        "Missing pairs whose values are in use (2), the most used first\n"
        "  arch=dense feature=mtp: dense has 1 test, mtp has 2\n"
        "  arch=moe feature=lora: moe has 2 tests, lora has 1\n\n"
        "--format json lists all the missing pairs (5).\n"
    )


def test_json_with_an_open_dimension(suite):
    assert suite.json("gaps", "--dims", "model, arch", "--suggest") == {
        "strength": 1,
        "dimensions": ["arch", "model"],
        "possible": 3,
        "covered": 2,
        "lower_bound": 1,
        "unused": [{"dimension": "model", "value": "m", "mentioned_by": []}],
        "missing": [{"model": "m"}],
        "on_no_test": [],
        "accepted": [],
        "leads": [],
        "idle_jobs": [],
        "suggestions": [{"model": "m"}],
    }


def test_long_lists_are_cut_short(scratch):
    scratch.configure("ALLOWED_VALUES = {'a': [f'v{i}' for i in range(300)]}")
    scratch.write("test_v0.py", "".join(f"def test_{'x' * i}(): ...\n" for i in range(20, 0, -1)))
    text = scratch.cli("gaps", "--format=markdown").out
    assert "- `a=v0`: mentioned by 20 unclassified tests, such as `test_v0.py::test_x`\n" in text
    assert "- and 200 more\n" in text and "missing values (300)" in text


def paste(project, *arguments):
    """Make a test of each suggestion."""
    code = project.cli("gaps", "--suggest", *arguments).out.partition("best first\n")[2]
    tests = (f"{marks.strip()}\ndef test_{index}(): ...\n" for index, marks in enumerate(code.split("\n\n")))
    project.write("test_pasted.py", "import pytest, env\n" + "".join(tests))


def test_pasted_suggestions_close_every_gap(suite):
    paste(suite, "--strength=2")
    assert suite.cli("gaps", "--strength=2", "--suggest").out == "7 of 7 pairs are covered (100%).\n"
    assert suite.cli("check").findings == []


def test_pasted_suggestions_of_every_source_meet_every_rule(scratch):
    scratch.configure(
        """
        ALLOWED_VALUES = {
            "arch": ["dense", "moe"], "class": ['a"b', "c", "d"], "stage": ["fast", "no-ci"],
            "device": ["any", "cuda"], "model": ["x,y", "z", "w", "v"],
        }
        DIM_SOURCES = {"stage": "mark", "device": "gate", "model": "args:uses"}
        REQUIRED_DIMS = {"stage"}
        MULTI_VALUE_DIMS = {"class"}
        PROBES = {"device": {"cuda": "env.has_cuda"}}
        IMPLIES = {"device=cuda": "device=any"}
        REQUIRES = {"model=z": ["arch=moe", "device=any"], "class=c": "class=d"}
        """,
        "e2e-coverage-require = .",
    )
    paste(scratch, "--dims=arch,class,model")
    assert scratch.cli("check").findings == []
    assert scratch.json("gaps", "--dims=arch,class,model")["missing"] == []
    paste(scratch, "--dims=stage")
    assert [test["values"] for test in scratch.json("list")["tests"]] == [{"stage": ["no-ci"]}]


def test_what_no_marker_can_say_is_a_comment(scratch):
    scratch.configure(
        """
        ALLOWED_VALUES = {"tag": ["gpu"], "cards": ["one"], "owner": None}
        DIM_SOURCES = {"tag": "tag"}
        NAME_PATTERNS = ["(?P<cards>one)"]
        REQUIRES = {"tag=gpu": "owner"}
        """
    )
    assert scratch.cli("gaps", "--suggest").out.endswith(
        '# with a name that gives cards=one\ntags = ["gpu"],\n# the taxonomy also asks for owner\n'
    )


def test_wrong_usage(suite):
    assert suite.cli("gaps", "--dims=arch,featur").refused("--dims", "did you mean 'feature'")
    assert suite.cli("gaps", "--strength=3").refused("2 dimensions", "--dims")
    suite.configure("ALLOWED_VALUES = {'model': None}")
    assert suite.cli("gaps").refused("every dimension is open")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("gaps --strength=12", "limit of 1,000,000"),
        ("gaps --strength=2 --dims=d0,d1 --suggest", "limit of 100,000"),
        ("matrix --rows=d0 --columns=big", "2,000,000 cells"),
    ],
)
def test_limits_are_refused_under_a_cap_on_memory(scratch, arguments, words):
    import resource

    scratch.configure("ALLOWED_VALUES = {f'd{i}': list(range(400)) for i in range(30)} | {'big': list(range(5000))}")
    cap = 2**28, 2**28
    result = scratch.process(*arguments.split(), preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, cap))
    assert result.refused(words) and not result.out


INFERRING = """
ALLOWED_VALUES = {"parallel": ["TP", "EP"], "feature": ["lora"]}
VALUE_EVIDENCE = {"parallel=TP": ["tensor > 1"], "feature=lora": ["adapter"]}
INFERRED_DIMS = {"parallel", "feature"}
"""


def test_a_test_mentions_a_value_that_inference_cannot_find(scratch):
    scratch.configure(INFERRING).write("test_a.py", "def test_ep_and_tp(): ...")
    mentions = {each["value"]: each["mentioned_by"] for each in scratch.json("gaps")["unused"]}
    assert mentions == {"TP": [], "EP": ["test_a.py::test_ep_and_tp"], "lora": []}
    assert "parallel=EP: mentioned by 1 test, test_a.py::test_ep_and_tp" in scratch.cli("gaps").out


def test_a_suggestion_has_no_marker_for_what_is_inferred(scratch):
    scratch.configure(INFERRING).write("test_a.py", "def test_a(): ...")
    out = scratch.cli("gaps", "--suggest").out
    assert "# its code should show parallel=TP, as by 'tensor > 1'" in out
    assert [line.strip() for line in out.splitlines() if "@" in line] == ['@pytest.mark.e2e_coverage(parallel="EP")']


STAGED = """
ALLOWED_VALUES = {"stage": ["premerge", "nightly"], "size": ["big"]}
DIM_SOURCES = {"size": "mark"}
CI_JOBS = {"lab": "pytest lab", "quick": "pytest quick", "night": "pytest night"}
REQUIRED_DIMS = {"job"}
IMPLIES = {"job=quick": ["stage=premerge"], "job=night": ["stage=nightly"]}
"""


def test_a_suggestion_names_a_job_only_for_what_it_implies(scratch):
    scratch.configure(STAGED).write("quick/test_a.py", "def test_a(): ...")
    out = scratch.cli("gaps", "--suggest", "--dims=stage").out
    assert "# where the job night selects it" in out
    assert 'stage="' not in out
    assert "# where a job selects it" in scratch.cli("gaps", "--suggest", "--dims=size").out


def test_a_job_classifies_a_test_whose_marks_cannot_be_read(scratch):
    source = "import os, pytest\npytestmark = getattr(pytest.mark, os.name)\ndef test_a(): ..."
    scratch.configure(STAGED).write("quick/test_a.py", source)
    (entry,) = scratch.json("list")["tests"]
    assert (entry["classified"], entry["exact"]) == (True, False)
