"""Ways out at the top of a test, held against the cases whose bodies the real pytest reaches."""

import textwrap

import pytest
from support import Scratch

HEAD = """
import dataclasses, enum, os, unittest, pytest
from pathlib import Path
from flags import IMPORTED
ON, OFF, BROKEN, READY, SEEN = True, False, ("moe",), False, []
def row(value, arch): return pytest.param(value, marks=pytest.mark.e2e_coverage(arch=arch), id=arch)
def rows(dense, moe): return [row(dense, "dense"), row(moe, "moe")]
def ran(request):
    with open(Path(__file__).with_suffix(".ran"), "a") as file:
        print(request.node.get_closest_marker("e2e_coverage").kwargs["arch"], file=file)
class Kind(enum.Enum):
    DENSE, MOE = 1, 2
@dataclasses.dataclass
class Model:
    size: int
def test_first():
    global READY
    READY = True
    SEEN.append(1)
"""
NAMES = "@pytest.mark.parametrize('name', rows('dense', 'moe'))"
NUMBERS = "@pytest.mark.parametrize('n', [1, 2])"
FIXTURE = "@pytest.fixture(params=rows('dense', 'moe'))\ndef name(request):\n{}"


def source(top, above=NAMES, arguments="name"):
    return f"{above}\ndef test_a(request, {arguments}):\n{textwrap.indent(top, ' ')}\n ran(request)\n"


def of_rows(condition, dense, moe):
    return source(f"if {condition}: pytest.skip()", f"@pytest.mark.parametrize('name', rows({dense}, {moe}))")


SUITES = {
    "return": source("'A docstring.'\nimport os\nreturn"),
    "return for one": source("if name == 'moe':\n return"),
    "xfail by a constant": source("if not OFF: pytest.xfail()"),
    "false constant": source("if OFF: pytest.skip()"),
    "in a constant": source("if name in BROKEN: raise unittest.SkipTest"),
    "after an unknown": source("if os.getenv('X'): pytest.skip()\nif 'mo' in name: pytest.skip()"),
    "either way": source("if os.getenv('X'): pytest.skip()\nelse: pytest.xfail()"),
    "elif": source("if OFF: return\nelif name.startswith('d'): pytest.skip()"),
    "nested": source("if ON:\n if name != 'moe': pytest.skip()"),
    "or an unknown": source("if os.getenv('X') or name == 'moe': pytest.skip()"),
    "and an unknown": source("if os.getenv('X') and name == 'moe': pytest.skip()"),
    "not and": source("if not (OFF and os.getenv('X')): pytest.skip()"),
    "some of two tables": source("if name == 'moe' and n == 1: return", f"{NAMES}\n{NUMBERS}", "name, n"),
    "all of two tables": source("if name == 'moe' and 0 < n < 3: return", f"{NAMES}\n{NUMBERS}", "name, n"),
    "set by an earlier test": source("if not READY or not SEEN: pytest.skip()"),
    "imported": source("if not IMPORTED: pytest.skip()"),
    "arithmetic": of_rows("name % 2", 2, 3),
    "enum": of_rows("name is Kind.MOE", "Kind.DENSE", "Kind.MOE"),
    "object": of_rows("name.size > 8", "Model(1)", "Model(9)"),
    "dict": of_rows("name['off']", "{'off': 0}", "{'off': 1}"),
    "a path is no string": of_rows("name == 'a'", "'a'", "Path('a')"),
    "param of a fixture": source("if name == 'moe': pytest.skip()", FIXTURE.format(" return request.param")),
    "fixture changes it": source("if name == 'moe': pytest.skip()", FIXTURE.format(" return request.param * 2")),
    "in a fixture": source("", FIXTURE.format(" if request.param == 'moe': pytest.skip()")),
    "return in a fixture": source("", FIXTURE.format(" if request.param == 'moe': return\n pytest.skip()")),
    "argument of a fixture": source(
        "", f"@pytest.fixture\ndef on(name):\n if name == 'moe': pytest.skip()\n{NAMES}", "on"
    ),
    "set-up": source("", f"def setup_function():\n if OFF: pytest.skip()\n{NAMES}"),
}
# These skip, but not in a way that is read.
UNREAD = {"return in a fixture"}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Scratch(tmp_path_factory.mktemp("exits")).configure()
    project.write("flags.py", "IMPORTED = False")
    project.write("conftest.py", "import flags\nflags.IMPORTED = True")
    for number, text in enumerate(SUITES.values()):
        project.write(f"test_{number}.py", HEAD + text)
        project.write(f"test_{number}.ran", "")
    assert project.pytest().status == 0
    assert project.pytest("--collect-only", "--e2e-coverage-json=live.json").status == 0
    return project


@pytest.mark.parametrize("name", SUITES)
def test_a_case_is_active_if_its_body_is_reached(project, name):
    file = f"test_{list(SUITES).index(name)}"
    reached = {"dense", "moe"} if name in UNREAD else set(project.read(f"{file}.ran").split())
    for arguments in [f"{file}.py"], ["--from=snapshot", "live.json", f"--where=path:{file}.py"]:
        tests = [test for test in project.json("list", *arguments)["tests"] if "test_a" in test["id"]]
        assert len(tests) == 2 and all(test["exact"] for test in tests)
        assert {test["values"]["arch"][0] for test in tests if test["status"] == "active"} == reached


def test_a_return_with_nothing_after_it_switches_nothing_off(scratch):
    scratch.configure().write("test_a.py", "def test_a():\n 'Only its fixtures matter.'\n return")
    assert [test["status"] for test in scratch.json("list")["tests"]] == ["active"]


@pytest.mark.parametrize(
    ("prefix", "active"),
    [
        ("tests", []),
        ("tests/test_a.py::test_", []),
        ("tests/test_a.py::test_a[m", ["dense"]),
        ("test_a.py", ["dense", "moe"]),
    ],
)
def test_deselected_by_the_settings(scratch, prefix, active):
    scratch.configure().write("pytest.ini", f"[pytest]\naddopts = --deselect {prefix}")
    scratch.write("tests/flags.py", "IMPORTED = True")
    scratch.write("tests/test_a.py", HEAD + source(""))
    scratch.write("tests/test_a.ran", "")
    scratch.pytest()
    tests = [test for test in scratch.json("list")["tests"] if test["status"] == "active" and test["values"]]
    assert [test["values"]["arch"][0] for test in tests] == scratch.read("tests/test_a.ran").split() == active


def test_a_deselected_id_that_cannot_be_read_is_doubt(scratch):
    scratch.configure().write("pytest.ini", "[pytest]\naddopts = --deselect test_a.py::test_a[x]")
    scratch.write("test_a.py", "import os, pytest\n@pytest.mark.parametrize('n', [os.name])\ndef test_a(n): ...")
    (test,) = scratch.json("list")["tests"]
    assert test["status"] == "active" and "deselects" in test["reason"]
