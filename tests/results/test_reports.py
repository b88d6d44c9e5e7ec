"""Reports as runners and other tools really write them, and what their names are matched with."""

import json
import subprocess
import sys

import pytest
from support import marked

PARAMETERS = """
import pytest
@pytest.mark.parametrize("size", ["small", "huge"])
def test_a(size): ...
"""
SKIPPED = '<skipped message="no card"/>'


def report(*cases):
    """Each case is ``classname name``, and perhaps the element inside it."""
    elements = []
    for owner, name, *inside in (case.split(" ", 2) for case in cases):
        elements.append(f'<testcase classname="{owner}" name="{name}">{"".join(inside)}</testcase>')
    return '<?xml version="1.0" encoding="utf-8"?>\n<testsuite>\n' + "\n".join(elements) + "\n</testsuite>\n"


def missed(scratch, *paths):
    """Return the lists of ``jobs --results`` that are not empty, and check that the exit status goes with them."""
    result = scratch.cli("jobs", *paths, "--results=reports", "--format=json")
    found = json.loads(result.out)
    found["skipped"] = {each["id"]: each["reason"] for each in found["skipped"]}
    assert result.status == any(found[kind] for kind in ("unrun", "unsure", "skipped"))
    return {kind: each for kind, each in found.items() if each and kind != "reports"}


@pytest.mark.parametrize(
    "encoding, newline", [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r"), ("utf-8", "\n")]
)
def test_a_report_as_it_is_saved(scratch, encoding, newline):
    scratch.write("test_a.py", PARAMETERS)
    text = report("test_a test_a[small]", 'test_a test_a[huge] <skipped message="Größe"/>')
    scratch.write("reports/other.xml", '<!DOCTYPE coverage SYSTEM "a.dtd"><coverage/>')
    scratch.write("reports/._run.xml", "\0\5")
    (scratch.root / "reports/run.XML").write_bytes(text.replace("\n", newline).encode(encoding))
    assert missed(scratch) == {"skipped": {"test_a.py::test_a[huge]": "Größe"}}


def test_merged_runs_keep_their_own_rootdirs_and_outcomes(scratch):
    scratch.configure("ALLOWED_VALUES = {'arch': ['moe']}")
    scratch.write("tests/test_a.py", marked("test_a", arch="moe"))
    runs = [report("tests.test_a test_a <failure/>"), report("py3.test_a test_a")]
    inner = "".join(run.partition("?>")[2] for run in runs)
    scratch.write("reports/all.xml", f"<testsuites><testsuite>{inner}</testsuite></testsuites>")
    (entry,) = scratch.json("list", "--results=reports")["tests"]
    assert (entry["status"], entry["failed"]) == ("passed", True)


@pytest.mark.parametrize(
    "cases, status, note",
    [
        (["", "<failure/>"], "failed", None),
        (["<failure/>", ""], "failed", None),
        ([SKIPPED, ""], "passed", None),
        (["", SKIPPED], "passed", None),
        ([SKIPPED], "skipped", "no card"),
        (['<skipped type="pytest.xfail"/>'], "skipped", "an expected failure"),
    ],
)
def test_one_name_within_a_report(scratch, cases, status, note):
    scratch.configure("ALLOWED_VALUES = {'arch': ['moe']}")
    scratch.write("test_a.py", marked("test_a", arch="moe"))
    scratch.write("reports/run.xml", report(*(f"test_a test_a {inside}" for inside in cases)))
    (entry,) = scratch.json("list", "--results=reports")["tests"]
    assert (entry["status"], entry.get("note")) == (status, note)
    assert bool(missed(scratch)) == (note == "no card")


@pytest.mark.parametrize(
    "names, expected",
    [
        (["[small]"], {"unrun": ["[huge]"]}),
        (["[asyncio-small]", "[huge-1-3]"], {}),
        (["[small]@group", "[huge]@group"], {}),
        (["[small]", f"[trio-huge] {SKIPPED}"], {"skipped": ["[huge]"]}),
        (["[small]", "[gone]"], {"unsure": ["[huge]"], "unknown": ["[gone]"]}),
        (["[small]", "[huge]", "_gone"], {"unknown": ["_gone"]}),
    ],
)
def test_ids_that_are_not_those_in_the_source(scratch, names, expected):
    scratch.write("test_a.py", PARAMETERS)
    scratch.write("reports/run.xml", report(*(f"test_a test_a{name}" for name in names)))
    found = {kind: [each.removeprefix("test_a.py::test_a") for each in ids] for kind, ids in missed(scratch).items()}
    assert found == expected


def test_parameters_that_cannot_be_read(scratch):
    scratch.configure("ALLOWED_VALUES = {'arch': ['dense', 'moe']}")
    source = """
        import pytest, models
        moe = pytest.mark.e2e_coverage(arch="moe")
        @pytest.mark.parametrize("model", [models.a(), pytest.param(models.b(), marks=moe)])
        def test_mixed(model): ...
        @pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=moe)])
        @pytest.mark.parametrize("model", models.every())
        def test_devices(model, device): ...
    """
    scratch.write("test_a.py", source)
    names = "test_mixed[a]", "test_mixed[b]", "test_devices[a-cpu]", f"test_devices[a-cuda] {SKIPPED}"
    scratch.write("reports/run.xml", report(*(f"test_a {name}" for name in names)))
    skipped = {"test_a.py::test_devices[...-cuda]": "no card"}
    assert missed(scratch) == {"skipped": skipped, "unsure": ["test_a.py::test_mixed"]}
    tests = scratch.json("list", "--results=reports")["tests"]
    assert [(each["status"], each["exact"]) for each in tests if "mixed" in each["id"]] == [("skipped", False)] * 2
    assert scratch.json("gaps", "--results=reports")["covered"] == 0


def test_a_test_is_not_called_skipped_if_a_parameter_that_is_expected_to_fail_has_run(scratch):
    scratch.write("test_a.py", PARAMETERS.replace('"small"', 'pytest.param("small", marks=pytest.mark.xfail)'))
    cases = 'test_a test_a[small] <skipped type="pytest.xfail"/>', f"test_a test_a[huge] {SKIPPED}"
    scratch.write("reports/run.xml", report(*cases))
    assert missed(scratch) == {"skipped": {"test_a.py::test_a[huge]": "no card"}}


def test_a_name_of_a_file_outside_the_paths_is_not_taken_for_one_inside(scratch):
    for folder in "unit", "e2e":
        scratch.write(f"tests/{folder}/test_a.py", "def test_a(): ...")
    scratch.write("reports/run.xml", report("py3.tests.e2e.test_a test_a"))
    assert missed(scratch) == missed(scratch, "tests/unit") == {"unrun": ["tests/unit/test_a.py::test_a"]}


def test_the_other_names_of_a_report_tell_two_folders_apart(scratch):
    scratch.write("one/test_a.py", "def test_a(): ...\ndef test_b(): ...")
    scratch.write("two/test_a.py", "def test_a(): ...")
    scratch.write("reports/run.xml", report("test_a test_a", "test_a test_b"))
    assert missed(scratch) == {"unrun": ["two/test_a.py::test_a"]}


def test_another_projects_report_proves_nothing(scratch):
    scratch.write("tests/test_utils.py", "def test_a(): ...\ndef test_b(): ...")
    scratch.write("reports/ours.xml", report("tests.test_utils test_b"))
    scratch.write("reports/theirs.xml", report(*(f"lib.test_{name} test_a" for name in ("utils", "x", "y"))))
    assert missed(scratch)["unrun"] == ["tests/test_utils.py::test_a"]


def test_data_cases_go_by_their_ids_and_no_ci_file_is_read(scratch):
    taxonomy = "ALLOWED_VALUES = {'arch': ['moe']}\nCI_FILES = ['gone.yml']\n"
    scratch.configure(taxonomy + "DATA_CASES = {'test_a.py::test_a': {'files': 'cases/*.yaml'}}")
    scratch.write("test_a.py", "import pytest, x\n@pytest.mark.parametrize('case', x.load())\ndef test_a(case): ...")
    for name in "one", "two":
        scratch.write(f"cases/{name}.yaml", "model: a")
    scratch.write("reports/run.xml", report("test_a test_a[one]"))
    assert missed(scratch) == {"unrun": ["test_a.py::test_a[two]"]}


UNITTEST = """
import os, unittest
class Cards(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        if not os.environ.get("CARDS"):
            raise unittest.SkipTest("no cards")
    def test_cards(self): ...
class Plain(unittest.TestCase):
    def test_plain(self): ...
    def test_some(self):
        self.check()
    def check(self):
        for n in range(2):
            with self.subTest(n=n):
                if n: self.skipTest("odd")
if __name__ == "__main__":
    import xmlrunner
    unittest.main(testRunner=xmlrunner.XMLTestRunner(output="reports"))
"""


@pytest.mark.parametrize(
    "command", ["-m xmlrunner discover -o reports", "tests/test_a.py", "-m pytest --junitxml=reports/run.xml"]
)
def test_unittest(scratch, command):
    scratch.write("tests/__init__.py", "")
    scratch.write("tests/test_a.py", UNITTEST)
    if "pytest" in command and pytest.version_tuple < (9,):
        pytest.skip("pytest reports subtests from version 9 on")
    subprocess.run([sys.executable, *command.split()], cwd=scratch.root, capture_output=True, check=True)
    assert missed(scratch) == {
        "skipped": {"tests/test_a.py::Cards::test_cards": "no cards"},
        "unsure": ["tests/test_a.py::Plain::test_some"],
    }


def test_files_and_folders_that_give_no_tests(scratch):
    scratch.write("gpu/conftest.py", "import pytest\npytest.importorskip('no_such_driver')")
    scratch.write("gpu/deep/test_a.py", "def test_a(): ...")
    scratch.write("test_b.py", "import no_such_module\nclass TestB:\n    def test_b(self): ...")
    if pytest.version_tuple < (8,):
        pytest.skip("pytest reports a folder from version 8 on")
    scratch.pytest("--junitxml=reports/run.xml")
    reasons = missed(scratch)["skipped"]
    assert reasons["gpu/deep/test_a.py::test_a"].startswith("could not import 'no_such_driver'")
    assert reasons["test_b.py::TestB::test_b"].endswith("No module named 'no_such_module'")


def test_the_text_leads_with_what_never_ran_and_then_the_largest_group(scratch):
    scratch.write("test_a.py", "".join(f"def test_{name}(): ...\n" for name in "abcd"))
    cases = 'test_a test_b <skipped message="alone"/>', f"test_a test_c {SKIPPED}", f"test_a test_d {SKIPPED}"
    scratch.write("reports/run.xml", report(*cases))
    out = scratch.cli("jobs", "--results=reports").out
    assert out.index("in no report (1)") < out.index("2 tests: no card") < out.index("1 test: alone")
    assert "Read 4 tests and 1 report: 1 in no report, 3 skipped everywhere, 0 unsure." in out


@pytest.mark.parametrize(
    "text, cause",
    [
        ("", "cut short"),
        (report("test_a test_a")[:-9], "cut short"),
        (report("test_a test_a &"), "not valid XML"),
        ("<!DOCTYPE a><testsuite/>", "DTD"),
        (report("com.example.Other other"), "fits a test"),
    ],
)
def test_a_report_that_cannot_be_used(scratch, text, cause):
    scratch.write("test_a.py", "def test_a(): ...")
    scratch.write("reports/run.xml", text)
    assert scratch.cli("jobs", "--results=reports").refused("run.xml", cause)


def test_paths_without_a_report(scratch):
    scratch.configure("ALLOWED_VALUES = {'arch': ['moe']}")
    scratch.write("test_a.py", "def test_a(): ...")
    scratch.write("reports/coverage.xml", "<coverage/>")
    assert scratch.cli("jobs", "--results=reports").refused("reports", "no JUnit XML report")
    assert scratch.cli("list", "--results=gone").refused("gone", "no such file")
    assert scratch.cli("list", "--results=reports", "--from=snapshot").refused("--results", "--from")


def test_a_parameter_has_run_if_one_of_two_snapshots_says_so(scratch):
    scratch.configure("ALLOWED_VALUES = {'arch': ['moe']}")
    scratch.write("test_a.py", PARAMETERS + "def test_b(): ...")
    scratch.write("one.xml", report("test_a test_b"))
    scratch.write("two.xml", report("test_a test_a[small]", f"test_a test_a[huge] {SKIPPED}"))
    for name in "one", "two":
        scratch.cli("list", f"--results={name}.xml", "--format=json", "-o", f"{name}.json")
    both = scratch.json("list", "--results=one.xml", "--results=two.xml")["tests"]
    assert both == scratch.json("list", "--from=snapshot", "one.json", "two.json")["tests"]
    assert both[0]["missed"] == [{"kind": "skipped", "reason": "no card", "suffix": "[huge]"}]


@pytest.mark.parametrize(
    "values, names, expected",
    [
        ([1, 2], ["[1]", "[1-1-2]"], {"unsure": ["[2]"]}),
        (["int8", "int8-kv"], [f"[trio-int8] {SKIPPED}", "[trio-int8-kv]"], {"skipped": ["[int8]"]}),
    ],
)
def test_a_longer_id_that_fits_two_parameters(scratch, values, names, expected):
    scratch.write("test_a.py", PARAMETERS.replace('["small", "huge"]', str(values)))
    scratch.write("reports/run.xml", report(*(f"test_a test_a{name}" for name in names)))
    found = {kind: [each.removeprefix("test_a.py::test_a") for each in ids] for kind, ids in missed(scratch).items()}
    assert found == expected


def test_an_attempt_that_is_run_again_has_not_passed(scratch):
    scratch.write("test_a.py", "def test_a(): ...")
    text = report("test_a test_a", f"test_a test_a {SKIPPED}")
    scratch.write("reports/run.xml", text.replace("<testsuite>", '<testsuite tests="1" hostname="a">'))
    assert missed(scratch) == {"skipped": {"test_a.py::test_a": "no card"}}


def test_a_run_that_only_plans_its_tests(scratch):
    scratch.write("test_a.py", "def test_a(): ...\ndef test_b(): ...")
    scratch.pytest("--setup-plan", "--junitxml=reports/run.xml")
    assert missed(scratch) == {"unsure": ["test_a.py::test_a", "test_a.py::test_b"]}


RENAMED = """
import unittest
from absl.testing import parameterized as absl
from parameterized import parameterized
from torch.testing._internal.common_device_type import instantiate_device_type_tests
class TestA(unittest.TestCase):
    @parameterized.expand([1, 2])
    def test_x(self, n): ...
    @absl.named_parameters(("bias_on", 1))
    def test_y(self, n): ...
    @absl.named_parameters(("off", 1))
    def test_y_bias(self, n): ...
class TestOps(unittest.TestCase):
    def test_add(self): ...
    def test_add_out(self): ...
"""


@pytest.mark.parametrize("call", ["instantiate_device_type_tests(TestOps, globals())", ""])
def test_names_that_a_library_makes(scratch, call):
    scratch.write("test_a.py", RENAMED + call)
    names = "A test_x", f"A test_x_0 {SKIPPED}", "A test_y_0", "A test_y_bias_on", "OpsCPU test_add_out_cpu"
    scratch.write("reports/run.xml", report(*(f"test_a.Test{name}" for name in names)))
    found = missed(scratch)
    assert found["skipped"] == {"test_a.py::TestA::test_x": "no card"}
    assert found["unrun"] == ["test_a.py::TestOps::test_add"]
    unsure = [each.rpartition("::")[2] for each in found["unsure"]]
    assert unsure == [
        "test_y_bias",
        *([] if call else ["test_add_out"]),
    ]
