"""Generated suites run in the real pytest. Their reports must say what the plugin's snapshots of the same runs do."""

import random

import pytest

TAXONOMY = "ALLOWED_VALUES = {'arch': ['dense', 'moe', 'mamba']}"
HEADER = """
import os, pytest
SHARD = int(os.environ["SHARD"])
@pytest.fixture(params=["cpu", "gpu"])
def device(request): return request.param
@pytest.fixture
def leaky():
    yield
    assert SHARD
"""
TOPS = ["", "", "", "if SHARD != 1: pytest.importorskip('no_such_driver')", "pytest.importorskip('no_such_driver')"]
MOE = "marks=pytest.mark.e2e_coverage(arch='moe')"
# The decorators of a test, and its arguments.
SHAPES = [
    ("", ""),
    ("@pytest.mark.e2e_coverage(arch='dense')", "leaky"),
    ("@pytest.mark.e2e_coverage(arch='mamba')", "device"),
    ("@pytest.mark.skipif(SHARD < 2, reason='late')", ""),
    ("@pytest.mark.xfail(SHARD == 0, reason='known')", ""),
    (f"@pytest.mark.parametrize('n', [0, 1.5, 'a.b::c', pytest.param('x]y', {MOE})])", "n"),
    (f"@pytest.mark.parametrize('n', [0, pytest.param(1, {MOE})])", "n, device"),
    ("@pytest.mark.parametrize('n', sorted(os.listdir(os.sep))[:2])", "n"),
    (f"@pytest.mark.parametrize('n', [os.getuid(), pytest.param(os.getuid() + 1, {MOE})])", "n"),
]
BODIES = [
    "pass",
    "assert SHARD != 1",
    "assert locals().get('n') != 0",
    "SHARD < 5 and pytest.skip('never here')",
    "locals().get('device') == 'gpu' and pytest.skip('no card')",
    "locals().get('n') == 1 and SHARD and pytest.skip('not here')",
]
FILES = "tests/unit/test_a.py", "tests/unit/test_b.py", "tests/v1.2/test_c.py", "tests/e2e/deep/test_d.py"
RUNS = [
    ["tests"],
    ["tests/unit", "--rootdir=tests"],
    ["tests/e2e", "--rootdir=tests/e2e", "--junit-prefix=py3"],
    ["tests", "-k", "not test_1", "-o", "junit_family=xunit1"],
    ["tests/v1.2", "tests/unit/test_a.py", "-o", "junit_family=legacy"],
    ["tests", "-k", "not gpu", "--junit-prefix=a.b"],
]


def file_of(chance):
    lines = [HEADER, chance.choice(TOPS)]
    for number in range(6):
        decorator, arguments = chance.choice(SHAPES)
        indent = "    " if number > 3 else ""
        lines += ["class TestSome:"] if number == 4 else []
        definition = f"def test_{number}({'self, ' if indent else ''}{arguments}): {chance.choice(BODIES)}"
        lines += [indent + decorator, indent + definition]
    return "\n".join(lines)


def outcomes(snapshot):
    return {(each["test"], str(each["values"])): each for each in snapshot["tests"]}


@pytest.mark.parametrize("seed", range(3))
def test_reports_say_what_the_plugin_does(scratch, seed):
    chance = random.Random(seed)
    scratch.configure(TAXONOMY)
    for name in FILES:
        scratch.write(name, file_of(chance))
    for shard, arguments in enumerate(chance.sample(RUNS, 3)):
        outputs = f"--junitxml=reports/{shard}.xml", f"--e2e-coverage-json={shard}.json"
        scratch.pytest(*arguments, *outputs, env={"SHARD": str(shard)})
    theirs = outcomes(scratch.json("list", "--from=snapshot", "0.json", "1.json", "2.json"))
    ours = outcomes(scratch.json("list", "--results=reports"))
    assert theirs.keys() <= ours.keys()
    for key, entry in ours.items():
        expected = theirs.get(key, {"status": "skipped"})
        if entry["exact"]:
            assert (entry["status"], entry.get("failed")) == (expected["status"], expected.get("failed")), key
        else:
            assert entry["status"] == "skipped" and entry["reason"], key
    exact = [entry["status"] for entry in ours.values() if entry["exact"]]
    assert len(exact) > len(ours) * 0.6 and {"passed", "skipped"} <= set(exact)
