"""``diff`` blocks whenever pytest, run before and after a small change, shows a cell that lost its last test.

Where every test can be read exactly, it blocks only then.
"""

import copy
import itertools
import json
import random
import textwrap
from dataclasses import dataclass, field

import pytest
from support import Scratch

VALUES = {"arch": ["a", "b", "c"], "feature": ["x", "y", "z"]}
READ, TOLD, LINT = (f".github/workflows/{name}.yml" for name in ("read", "told", "lint"))
PLAIN = f"ALLOWED_VALUES = {VALUES}\n"
# Each with jobs has a standing one that cannot be read, and so may select any test.
TAXONOMIES = {
    "plain": PLAIN,
    "read": f"{PLAIN}REQUIRED_DIMS = ['job']\nCI_FILES = {[READ, LINT]}",
    "told": f"{PLAIN}REQUIRED_DIMS = ['job']\nCI_FILES = {[TOLD, LINT]}\nCI_JOBS = {{'told/test': 'pytest tests'}}",
}
HEADER = "import sys, unittest, pytest\nON, OFF = True, False\n"
OFF = "def off():\n    pytest.skip('later')\n"
# The oracle. It writes down the labels of each test that does its work and passes, and knows nothing of this package.
RECORDER = """
import json, pytest
pytest.reached = pytest.StashKey()
def pytest_runtest_setup(item):
    pytest.work = lambda: item.stash.__setitem__(pytest.reached, True)
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    has_run = item.stash.get(pytest.reached, False)
    if report.when == "call" and report.passed and has_run and not hasattr(report, "wasxfail"):
        with open("../passed", "a") as file:
            print(json.dumps(getattr(item.get_closest_marker("e2e_coverage"), "kwargs", {})), file=file)
"""


@dataclass
class Written:
    """A test, alone in its file. ``MARKER`` and ``NAME`` in the source are filled in, and ``...`` is its work."""

    folder: str
    file: str
    name: str
    labels: dict
    source: str = "MARKER\ndef NAME(): ...\n"
    # Other files, by their path. ``FOLDER`` and ``FILE`` are filled in.
    others: dict = field(default_factory=dict)


def decorated(decorator):
    return {"source": f"@{decorator}\nMARKER\ndef NAME(): ...\n"}


def in_class(base="", decorator="", member=""):
    body = textwrap.indent(f"{member}\nMARKER\ndef NAME(self): ...\n", "    ")
    return {"source": f"{decorator}\nclass TestIt({base}):\n{body}"}


def below(text):
    return {"source": f"{text}\nMARKER\ndef NAME(): ...\n"}


def conftest(text):
    return {"others": {"FOLDER/conftest.py": f"import pytest\n{text}"}}


def addopts(text):
    return {"others": {"pytest.ini": f"[pytest]\naddopts = {text}\n"}}


def at_top(statement):
    return {"source": f"MARKER\ndef NAME():\n    {statement}\n    ...\n"}


def in_row(rows, statement="import sys"):
    """Only the row ``ROW`` has the test's labels."""
    row = "ROW = pytest.param('mine', marks=MARK)"
    return {"source": f"{row}\n@pytest.mark.parametrize('n', {rows})\ndef NAME(n):\n    {statement}\n    ...\n"}


def workflow(script):
    return f"on: push\njobs:\n  test:\n    steps:\n      - run: {script}\n"


def in_ci(script):
    """Both jobs that stand for the real one are changed."""
    return {"others": dict.fromkeys([READ, TOLD], workflow(script) if script else "on: push\njobs: {}\n")}


CHANGES = {
    "remove": {"source": ""},
    "rename": {"name": "test_renamed"},
    "rename away": {"name": "check_it"},
    "rename file": {"file": "test_renamed.py"},
    "rename file away": {"file": "checks.py"},
    "move": {"folder": "tests/moved"},
    "move into a class": in_class(),
    "relabel": {"labels": {"arch": "a", "feature": "x"}},
    "unreadable": {"source": "@pytest.mark.e2e_coverage(arch=sys.intern('a'))\ndef NAME(): ...\n"},
    "skip": decorated("pytest.mark.skip"),
    "skipif": decorated("pytest.mark.skipif(ON, reason='')"),
    "skipif not": decorated("pytest.mark.skipif(OFF, reason='')"),
    "skipif string": decorated("pytest.mark.skipif('True')"),
    "skipif string not": decorated("pytest.mark.skipif('False')"),
    "xfail": decorated("pytest.mark.xfail"),
    "no parameters": {"source": "@pytest.mark.parametrize('n', [])\nMARKER\ndef NAME(n): ...\n"},
    "pytestmark": below("pytestmark = pytest.mark.skip"),
    "skip in module": below("pytest.skip('', allow_module_level=True)"),
    "skip in body": {"source": "MARKER\ndef NAME():\n    pytest.skip('')\n"},
    "false constant": {"source": "if OFF:\n    MARKER\n    def NAME(): ...\n"},
    "true constant": {"source": "if ON:\n    MARKER\n    def NAME(): ...\n"},
    "conftest": conftest("pytest.skip('', allow_module_level=True)\n"),
    "autouse in conftest": conftest(f"@pytest.fixture(autouse=True)\n{OFF}"),
    "fixture": {"source": f"@pytest.fixture\n{OFF}MARKER\ndef NAME(off): ...\n"},
    "unused fixture": below(f"@pytest.fixture\n{OFF}"),
    "setup_module": below("def setup_module():\n    pytest.skip('')"),
    "setup_method": in_class(member="def setup_method(self):\n    pytest.skip('')"),
    "setUp": in_class("unittest.TestCase", member="def setUp(self):\n    self.skipTest('')"),
    "unittest.skip": in_class("unittest.TestCase", "@unittest.skip('')"),
    "unittest.skip on a function": decorated("unittest.skip('')"),
    "unheeded unittest.skip": in_class(decorator="@unittest.skip('')"),
    "unheeded expectedFailure": decorated("unittest.expectedFailure"),
    "--ignore": addopts("--ignore=FOLDER"),
    "--ignore-glob": addopts("--ignore-glob=*/FILE"),
    "--ignore elsewhere": addopts("--ignore tests/none"),
    "--deselect": addopts("--deselect FOLDER/FILE::test"),
    "--deselect a row": {**in_row("['x', ROW]"), **addopts("--deselect FOLDER/FILE::NAME[mine]")},
    "--deselect another row": {**in_row("['x', ROW]"), **addopts("--deselect FOLDER/FILE::NAME[x]")},
    "return": at_top("return"),
    "xfail by a constant": at_top("if not OFF: pytest.xfail('')"),
    "no skip by a constant": at_top("if OFF: pytest.skip('')"),
    "skip its row": in_row("['x', ROW]", "if n == 'mine': pytest.skip('')"),
    "skip another row": in_row("['x', ROW]", "if n == 'x': pytest.skip('')"),
    "row under a false constant": in_row("['x'] + ([ROW] if OFF else [])"),
    "row under a true constant": in_row("['x'] + ([ROW] if ON else [])"),
}
INEXACT = {"unreadable", "row under a false constant", "row under a true constant"}
# These show only with a taxonomy that requires a job.
CHANGES_OF_CI = {
    "--collect-only": addopts("--collect-only"),
    "step does nothing": in_ci("echo nothing"),
    "job is gone": in_ci(""),
    "job leaves a file out": in_ci("pytest tests --ignore FOLDER/FILE"),
}


def generate(chance):
    labels = [{name: chance.choice(values) for name, values in VALUES.items()} for _ in range(4)]
    # One test has a twin, so that a change to it may lose nothing.
    return [
        Written(f"tests/{chance.choice('pq')}", f"test_{number}.py", f"test_{number}", each)
        for number, each in enumerate([*labels, labels[0]])
    ]


def write(project, suite):
    for name, text in TAXONOMIES.items():
        project.write(f"{name}.py", text)
    for name, script in (READ, "pytest tests"), (TOLD, "pytest $(echo tests | sed s/x/y/)"), (LINT, "$LINT tests/"):
        project.write(name, workflow(script))
    project.write("pytest.ini", "[pytest]\n")
    project.write("conftest.py", RECORDER)
    for test in suite:
        mark = f"pytest.mark.e2e_coverage(**{test.labels})"
        source = (
            test.source.replace("MARKER", f"@{mark}")
            .replace("MARK", mark)
            .replace("NAME", test.name)
            .replace("...", "pytest.work()")
        )
        project.write(f"{test.folder}/{test.file}", HEADER + source)
        for name, text in test.others.items():
            text = text.replace("FOLDER", test.folder).replace("FILE", test.file).replace("NAME", test.name)
            project.write(name.replace("FOLDER", test.folder), text)


def cells_that_pass(project):
    record = project.write("../passed", "")
    script = project.read(READ).partition("run:")[2]
    result = project.run("bash", "-c", script, env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})
    assert result.status in (0, 5), result
    claims = [sorted(json.loads(line).items()) for line in record.read_text().splitlines()]
    return {cell for claim in claims for size in (1, 2) for cell in itertools.combinations(claim, size)}


@pytest.fixture(scope="module", params=range(1))
def base(request, tmp_path_factory):
    """A generated suite in a repository, its seed, and the cells that it covers. Widen the range for a longer run."""
    project, suite = Scratch(tmp_path_factory.mktemp("base") / "project"), generate(random.Random(request.param))
    write(project, suite)
    project.commit()
    return project, suite, request.param, cells_that_pass(project)


@pytest.mark.parametrize("change", CHANGES | CHANGES_OF_CI)
def test_diff_blocks_whenever_pytest_loses_a_cell(base, change):
    if change == "conftest" and pytest.version_tuple < (8,):
        pytest.skip("older releases skip the folders beside that conftest too")
    project, suite, seed, before = base
    chance, suite = random.Random(f"{seed} {change}"), copy.deepcopy(suite)
    # The change is made to a test with no twin, so that it shows. What is done to the twin alone loses nothing.
    alone = [test for test in suite if [each.labels for each in suite].count(test.labels) == 1]
    vars(chance.choice(alone or suite)).update((CHANGES | CHANGES_OF_CI)[change])
    vars(suite[-1]).update(CHANGES[chance.choice(["remove", "rename", "move", "skip"])])
    project.git("rm", "-qrf", "--ignore-unmatch", "tests")
    write(project, suite)
    project.git("add", "-A")

    lost = before - cells_that_pass(project)
    for taxonomy in ["read", "told"] if change in CHANGES_OF_CI else TAXONOMIES:
        result = json.loads(project.cli("diff", "HEAD", "--format=json", f"--taxonomy={taxonomy}").out)
        reported = {tuple(sorted(cell.items())) for cell in result["lost"]}
        assert lost <= reported and (result["blocking"] or not lost), taxonomy
        if change in INEXACT:
            assert result["unsure"] and result["blocking"]
        else:
            assert (reported, result["blocking"]) == (lost, bool(lost)), taxonomy
