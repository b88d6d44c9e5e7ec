"""The pytest plugin, through the real pytest."""

import importlib.util
import json
import re

import pytest
from reading import POLICY
from support import EXAMPLES, marked

pytestmark = pytest.mark.usefixtures("measured_processes")

NO_XDIST = pytest.mark.skipif(not importlib.util.find_spec("xdist"), reason="pytest-xdist is not installed")
with_and_without_xdist = pytest.mark.parametrize(
    "workers", [pytest.param([], id="serial"), pytest.param(["-n2"], id="xdist", marks=NO_XDIST)]
)
HEAD = "import os, pytest; cover = pytest.mark.e2e_coverage\n"


def problems(result):
    return re.findall(r"(?m)^(\S+:\d+:\d+): (COV\d+)", result.out)


def entries(project, name="run.json"):
    tests = json.loads(project.read(name))["tests"]
    return {test["id"].partition("::")[2]: test["status"] for test in tests}


def test_with_no_option_it_imports_and_changes_nothing(project):
    project.configure("raise SystemExit")
    source = """
    import sys
    def test_a(pytestconfig):
        assert {name for name in sys.modules if name.startswith("flake8")} == {
            "flake8_e2e_coverage", "flake8_e2e_coverage.pytest_plugin"
        }
        assert "e2e_coverage" not in str(pytestconfig.getini("markers"))
    """
    project.write("test_a.py", source)
    assert "1 passed" in project.pytest().out


@with_and_without_xdist
def test_every_problem_is_listed_once_and_nothing_runs(project, workers):
    project.configure(settings="e2e-coverage-require = .")
    hook = """
    import pytest
    def pytest_collection_modifyitems(items):
        late = pytest.mark.e2e_coverage(arch="hooked")
        for item in items:
            if "hooked" in item.name:
                item.getparent(pytest.Class).add_marker(late)
    """
    project.write("conftest.py", hook)
    project.write("marks.py", HEAD + "shared = cover(arch='meo')")
    source = """\
    import pytest; cover = pytest.mark.e2e_coverage
    from marks import shared
    @shared
    @pytest.mark.parametrize("n", [1, 2])
    def test_a(n): open("ran", "w")
    @shared
    def test_b(): ...
    @cover(
        arch="DENSE!".lower(), feature=["lora"], parallel=None)
    def test_computed(): ...
    @cover
    def test_uncalled(): ...
    def test_deselected(): ...
    class TestLate:
        def test_hooked(self): ...
        def test_hooked_too(self): ...
    """
    project.write("test_a.py", source)
    result = project.pytest("--e2e-coverage", "-k", "not deselected", "--continue-on-collection-errors", *workers)
    assert result.status == 1 and not (project.root / "ran").exists(), result
    assert problems(result) == [
        ("marks.py:2:22", "COV003"),
        ("test_a.py:9:10", "COV003"),
        ("test_a.py:9:36", "COV004"),
        ("test_a.py:9:55", "COV006"),
        ("test_a.py:11:2", "COV006"),
        ("test_a.py:13:1", "COV009"),
        ("test_a.py:15:1", "COV003"),
    ]


def test_the_messages_are_flake8s(scratch):
    scratch.copy_example("serving")
    lines = scratch.pytest("--e2e-coverage").out.splitlines()
    expected = ["{}:{}:{}: {} {}".format(*finding) for finding in scratch.flake8().findings]
    assert expected and [line for line in lines if " COV" in line] == expected


def test_what_is_silenced_runs(project):
    project.configure(settings="extend-ignore = COV005\nper-file-ignores = test_b.py:COV003\nextend-exclude = old")
    project.write("pytest.ini", "[pytest]\ne2e_coverage = true\naddopts = --strict-markers --doctest-modules")
    project.write("marks.py", HEAD + "'''\n>>> 1\n1\n'''\nshared = cover(arch='new')  # noqa: COV003")
    source = """\
    import pytest; cover = pytest.mark.e2e_coverage
    from marks import shared
    ARCH = "newer"  # noqa: COV003
    @shared
    @cover(arch=ARCH)
    @cover(arch="dense,moe")
    def test_a(): '''
    >>> 1
    1
    '''
    @cover(arch="X".lower())
    def test_b(): ...  # noqa: COV003
    """
    project.write("test_a.py", source)
    project.write("test_b.py", marked(arch="meo"))
    project.write("old/test_c.py", marked(arch="meo"))
    assert "5 passed" in project.pytest().out
    project.write("test_d.py", marked(arch="meo"))
    assert problems(project.pytest()) == [("test_d.py:2:33", "COV003")]


@pytest.mark.parametrize(
    ("file", "text", "words"),
    [
        ("taxonomy.py", "import torch_npu", "COV010 taxonomy taxonomy.py: line 1: ModuleNotFoundError"),
        ("setup.cfg", "", "no taxonomy is configured"),
        ("pytest.ini", "[pytest]\ne2e_coverage_skip_unsupported = perhaps", "perhaps"),
        ("pytest.ini", "[pytest]\ne2e_coverage_select = feature=lroa", "did you mean 'lora'?"),
        ("pytest.ini", "[pytest]\ne2e_coverage_json = setup.cfg/run.json", "cannot write"),
    ],
)
def test_a_broken_setting_stops_the_run(project, file, text, words):
    project.write("test_a.py", marked(arch="moe"))
    project.write(file, text)
    result = project.pytest("--e2e-coverage")
    assert result.status == 4 and words in result.err, result


@with_and_without_xdist
def test_selection(project, workers):
    source = """
    pytestmark = cover(arch="moe", feature="lora,mtp")
    def test_module(): ...
    @cover(arch="moe", feature="mtp")
    @cover(arch="dense", feature="lora")
    def test_neither_claim_has_both(): ...
    @pytest.mark.parametrize("n", [1, pytest.param(2, marks=cover(arch="moe", feature="eagle3"))])
    @cover(arch="dense")
    def test_parameter(n): ...
    """
    project.write("test_a.py", HEAD + source.replace("\n    ", "\n"))
    selectors = "--e2e-coverage-select=feature=lora,eagle3", "--e2e-coverage-select=arch=moe"
    result = project.pytest("-rp", *selectors, *workers)
    assert sorted(re.findall(r"PASSED test_a.py::(\S+)", result.out)) == ["test_module", "test_parameter[2]"]


@with_and_without_xdist
def test_the_snapshot_holds_what_happened(project, workers):
    source = """
    import pytest; cover = pytest.mark.e2e_coverage
    @pytest.fixture
    def bad_start(): raise OSError
    @pytest.fixture
    def bad_end():
        yield
        raise OSError
    def test_passes(): ...
    def test_fails(): assert False
    def test_set_up(bad_start): ...
    def test_tear_down(bad_end): ...
    def test_skips(): pytest.skip()
    def test_xfails(): pytest.xfail()
    def test_deselected(): ...
    @pytest.mark.parametrize("n", [0, 1, pytest.param(None, marks=cover(arch="moe"))])
    def test_parameters(n): assert n
    """
    project.write("test_a.py", source)
    assert project.pytest("--e2e-coverage-json=out/run.json", "-k", "not deselected", *workers).status == 1
    assert entries(project, "out/run.json") == {
        "test_passes": "passed",
        "test_fails": "failed",
        "test_set_up": "failed",
        "test_tear_down": "failed",
        "test_skips": "skipped",
        "test_xfails": "skipped",
        "test_parameters[1]": "passed",
        "test_parameters[None]": "failed",
    }


@NO_XDIST
def test_a_worker_that_crashes_or_has_nothing_to_do(project):
    project.write("test_a.py", "import os\ndef test_crashes(): os._exit(1)")
    project.pytest("--e2e-coverage-json=run.json", "-n1", "--max-worker-restart=0")
    assert entries(project) == {"test_crashes": "failed"}
    assert project.pytest("--e2e-coverage-json=run.json", "-n1", "-k", "nothing").status == 5
    assert entries(project) == {}


def test_an_interrupted_run_leaves_a_whole_file_or_none(project):
    project.write("test_a.py", "def test_a(): ...\ndef test_b(): raise KeyboardInterrupt\ndef test_c(): ...")
    assert project.pytest("--e2e-coverage-json=run.json").status == 2
    assert entries(project) == {"test_a": "passed", "test_b": "skipped", "test_c": "skipped"}
    project.write("test_a.py", "import os\ndef test_a(): os._exit(1)")
    project.pytest("--e2e-coverage-json=run.json")
    assert not (project.root / "run.json").exists()


def test_a_snapshot_that_cannot_be_written_fails_the_run(project):
    project.write("test_a.py", "import os\ndef test_a(): os.rmdir('out')")
    result = project.pytest("--e2e-coverage-json=out/run.json")
    assert result.status == 3 and "cannot write out/run.json" in result.out


def test_live_values_count_as_their_text(project):
    source = """
    import enum, pathlib, pytest
    class Arch(enum.Enum):
        MOE = "moe"
    class Unprintable:
        __str__ = None
    @pytest.mark.e2e_coverage(arch=Arch.MOE, note=pathlib.PurePosixPath("a/b"), feature={"mtp", "lora"})
    def test_a(): ...
    @pytest.mark.e2e_coverage(arch=Unprintable(), note=b"", feature=[[]], parallel={})
    def test_b(): ...
    """
    project.write("test_a.py", source)
    project.pytest("--collect-only", "--e2e-coverage-json=run.json")
    snapshot = json.loads(project.read("run.json"))
    assert snapshot["tests"][0]["values"] == {"arch": ["moe"], "feature": ["lora", "mtp"], "note": ["a/b"]}
    assert sorted(finding["code"] for finding in snapshot["findings"]) == ["COV004"] * 2 + ["COV006"] * 4


@pytest.mark.parametrize("name", sorted(path.parent.name for path in EXAMPLES.glob("*/tests")))
def test_live_and_static_snapshots_agree(scratch, name):
    scratch.copy_example(name)
    assert scratch.pytest("--collect-only", "--e2e-coverage-json=run.json").status == 0
    assert json.loads(scratch.read("run.json")) == scratch.json("list", "tests")


@pytest.fixture
def policy(project):
    probes = "def has_cuda():\n print('cuda', file=open('calls', 'a'))\n return False\ndef has_rocm(): return True"
    project.write("hw/env.py", probes)
    return project.configure(POLICY)


def test_gates_come_from_the_static_reader(policy):
    source = """\
    import pytest
    from hw.env import has_cuda, has_rocm
    @pytest.mark.parametrize("n", [
        pytest.param(1, marks=[pytest.mark.gpu, pytest.mark.skipif(not has_cuda(), reason="same")]),
        pytest.param(2, marks=[pytest.mark.gpu, pytest.mark.skipif(False, reason="same")]),
    ])
    def test_one_parameter_is_ungated(n): ...
    @pytest.mark.skipif(not has_rocm(), reason="")
    def test_unmarked(): ...
    @pytest.mark.gpu
    @pytest.mark.parametrize("n", eval("[pytest.param(1, marks=pytest.mark.skipif(False, reason=''))]"))
    def test_a_gate_that_cannot_be_read_is_not_missing(n): ...
    """
    policy.write("test_a.py", source)
    result = policy.pytest("--e2e-coverage", "--strict-markers")
    assert problems(result) == [("test_a.py:7:1", "COV008"), ("test_a.py:9:1", "COV008")]
    policy.pytest("--collect-only", "--e2e-coverage-json=run.json")
    assert [test["exact"] for test in json.loads(policy.read("run.json"))["tests"]] == [True, True, True, False]
    assert json.loads(policy.read("run.json"))["tests"][-1]["reason"].startswith("test_a.py:12: it has a skipif")


PROBED = """
ALLOWED_VALUES = {"device": ["cudnn", "cuda", "rocm", "cpu"]}
PROBES = {"device": {"cudnn": "hw.env.has_cudnn", "cuda": "hw.env.has_cuda", "rocm": "hw.env.has_rocm"}}
IMPLIES = {"device=cudnn": "device=cuda"}
"""


def test_unsupported_tests_are_skipped_by_the_implied_probe_first(policy):
    policy.configure(PROBED)
    policy.write("tests/test_a.py", "".join(marked(f"test_{v}", device=v) for v in ("cudnn", "cuda", "rocm", "cpu")))
    result = policy.run("pytest", "-p", "no:cacheprovider", "--e2e-coverage-skip-unsupported", "-rs")
    assert "2 passed, 2 skipped" in result.out and "needs device=cuda" in result.out
    assert policy.read("calls") == "cuda\n"


@pytest.mark.parametrize("body", ["raise OSError('no driver')", "import pytest; pytest.skip()"])
def test_a_broken_probe_is_an_error_not_a_skip(policy, body):
    policy.configure(PROBED).write("hw/env.py", f"def has_cuda(): {body}")
    policy.write("test_a.py", marked(device="cuda"))
    result = policy.pytest("--e2e-coverage-skip-unsupported")
    assert result.status == 1 and "the probe hw.env.has_cuda for device=cuda raised" in result.out


def outcomes(project):
    return [(test["status"], test.get("failed")) for test in json.loads(project.read("run.json"))["tests"]]


@with_and_without_xdist
def test_a_failure_beside_a_pass_is_kept(project, workers):
    source = """
@pytest.fixture(params=["", "fails"])
def fault(request): return request.param
@pytest.fixture
def before(fault): assert not fault
@pytest.fixture
def after(fault):
    yield
    assert not fault
def test_call(fault): assert not fault
def test_set_up(before): ...
def test_teardown(after): ...
def test_never(fault): assert False
def test_always(fault): ...
"""
    project.write("test_a.py", HEAD + source)
    project.pytest("--e2e-coverage-json=run.json", *workers)
    assert outcomes(project) == [("passed", True)] * 3 + [("failed", None), ("passed", None)]


@NO_XDIST
def test_a_failure_on_one_of_two_workers_is_kept(project):
    project.write("test_a.py", "def test_a(worker_id): assert worker_id == 'gw0'")
    project.pytest("--e2e-coverage-json=run.json", "-n2", "--dist=each")
    assert outcomes(project) == [("passed", True)]


@NO_XDIST
@pytest.mark.parametrize("body", ["os._exit(1); yield", "yield; os._exit(1)"])
def test_a_workers_death_in_a_fixture_fails_the_test(project, body):
    project.write("test_a.py", HEAD + f"@pytest.fixture\ndef card(): {body}\ndef test_a(card): ...\ndef test_b(): ...")
    project.pytest("--e2e-coverage-json=run.json", "-n1")
    assert outcomes(project) == [("failed", None), ("passed", None)]


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize("name", ["test_a.py", "pkg/BUILD.bazel"])
def test_the_snapshot_never_replaces_source(project, name, linked):
    path = project.write(name, "# mine\n")
    if linked:
        path = project.root / "run.json"
        path.symlink_to(name)
    result = project.pytest("--e2e-coverage-json", path)
    assert result.status == 4 and "Python or BUILD file" in result.err and path.read_text() == "# mine\n"


@with_and_without_xdist
def test_only_tests_are_remembered_as_failed(project, workers):
    project.write(".pytest_cache/v/cache/lastfailed", '{"test_b.py::test_b": true}')
    project.write("test_a.py", marked(arch="meo"))
    assert "COV003" in project.python("-m", "pytest", "--e2e-coverage", *workers).out
    assert json.loads(project.read(".pytest_cache/v/cache/lastfailed")) == {"test_b.py::test_b": True}


def test_a_probe_that_needs_arguments_skips_nothing(project):
    project.configure(PROBED)
    project.write("hw/env.py", "def has_rocm(version): return False")
    project.write("test_a.py", marked(device="rocm"))
    assert "1 passed" in project.pytest("--e2e-coverage-skip-unsupported").out


@with_and_without_xdist
def test_the_tests_of_a_file_that_skips_itself_are_recorded(project, workers):
    project.write("test_a.py", "def test_a(): ...")
    driver = "import pytest\npytest.importorskip('no_such_driver')\n"
    project.write("test_b.py", driver + "@pytest.mark.e2e_coverage(arch='moe')\ndef test_b(): ...")
    project.pytest("--e2e-coverage-json=run.json", *workers)
    tests = project.json("list", "--from=snapshot", "run.json")["tests"]
    assert [(each["status"], each["values"]) for each in tests] == [("passed", {}), ("skipped", {"arch": ["moe"]})]


def test_a_parameter_that_no_job_selects_is_recorded(scratch):
    scratch.configure("ALLOWED_VALUES = {'arch': ['moe']}\nCI_JOBS = {'ci': 'pytest -k one'}")
    table = "@pytest.mark.parametrize('n', ['one', 'two', 'three'])\n"
    scratch.write("test_a.py", f"import pytest\n{table}def test_a(n): ...\n{table}def test_one(n): ...")
    scratch.pytest("-k", "one", "--e2e-coverage-json=run.json")
    recorded = scratch.json("list", "--from=snapshot", "run.json")["tests"]
    assert [each["status"] for each in recorded] == ["skipped", "passed", "passed"]
    assert [each["parts"] for each in recorded] == [each["parts"] for each in scratch.json("list")["tests"]]
