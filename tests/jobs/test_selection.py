"""A command selects what pytest would: generated suites and commands, against the real ``--collect-only``."""

import json
import random
import shlex

import pytest

# One process serves for all the commands.
ASK_PYTEST = """
import contextlib, io, json, os, sys, pytest
root = os.getcwd()

class Collect:
    def pytest_collection_finish(self, session):
        file_of = lambda item: os.path.relpath(item.path, root)
        self.ids = [file_of(item) + "::" + item.nodeid.partition("::")[2] for item in session.items]

results = []
for folder, words in json.load(sys.stdin):
    os.chdir(os.path.join(root, folder))
    with contextlib.redirect_stdout(io.StringIO()) as out:
        status = pytest.main(["--collect-only", "-p", "no:cacheprovider", *words], [plugin := Collect()])
    assert status in (0, 5), out.getvalue()
    results.append(plugin.ids)
print(json.dumps(results))
"""
FOLDERS = ["tests", "tests/unit", "tests/e2e", "tests/e2e/Gpu", "tests/build", "tests/manual", "extra"]
CONFTEST = """
import pytest
collect_ignore = ["manual"]
@pytest.fixture(params=["wide", "narrow"], scope="module")
def shape(request): ...
@pytest.fixture(params=[1, pytest.param(2, marks=pytest.mark.slow)], ids=["one", "two"])
def cards(request): ...
@pytest.fixture
def server(cards): ...
"""
TABLES = [
    '"{0}", ["fp8", "bf16", pytest.param("int4", marks=m.slow)]',
    '"{0}", [1, 1, 2.5, None, True]',
    '"{0}", [[1], {{}}, pytest.param(3, id="big", marks=m.gpu)]',
    '("{0}",), [("a",), ("a",)]',
    '"{0}", [7, 8], ids=["seven", None]',
    '"{0}", [helper, Kind.MOE]',
    '"{0}", [Path("fp8"), Path("a") / "b", str(Path("./c"))]',
    '"{0}", [Path("./fp8"), Path("d")], ids=str',
]
HEADER = """
import enum, pytest
from pathlib import Path
m = pytest.mark
def helper(): ...
class Kind(str, enum.Enum):
    MOE = "moe"
"""
WORDS = [
    "slow",
    "gpu",
    "GPU",
    "unit",
    "e2e",
    "Box",
    "fp8",
    "big",
    "two",
    "wide-one",
    "a1",
    "1_0",
    "test_1",
    ".py",
    "moe",
]
SETTINGS = ["", "testpaths = tests/unit extra", "addopts = -m 'not slow' --ignore=tests/e2e/Gpu", "norecursedirs = e2e"]


def random_file(rng):
    def marks(indent):
        return [f"{indent}@m.{name}" for name in rng.sample(["slow", "gpu", "smoke"], rng.randrange(2))]

    def function(number, indent, more):
        own = ["x", "y"][: rng.choice([0, 0, 1, 2])]
        tables = [f"{indent}@m.parametrize({rng.choice(TABLES).format(name)})" for name in own]
        fixtures = rng.sample(["server", "shape", "tmp_path"], rng.randrange(3))
        return [*marks(indent), *tables, f"{indent}def test_{number}({', '.join([*more, *fixtures, *own])}): ..."]

    lines = [HEADER, *function(1, "", []), *function(10, "", [])]
    lines += ['@m.parametrize("b", ["base"])', "class Base: ...", '@m.parametrize("c", ["sub"])', *marks("")]
    return "\n".join([*lines, "class TestBox(Base):", *function(2, "    ", ["self", "b", "c"])])


def random_expression(rng, words):
    form = rng.choice(["{}", "not {}", "{} and not {}", "{} or {}", "not ({} or {})"])
    return form.format(*rng.sample(words, 2))


def random_command(rng, ids):
    folder = rng.choice([".", ".", ".", "tests"])
    places = [*FOLDERS, *{each.partition("::")[0] for each in ids}]
    nodes = [
        *rng.sample(ids, 6),
        *(each.partition("[")[0] for each in rng.sample(ids, 3)),
        f"{ids[0].split('::')[0]}::TestBox",
    ]

    def from_folder(path):
        return path if folder == "." else f"../{path}"

    chosen = rng.sample(sorted(places) + nodes, rng.randrange(3))
    # pytest's releases differ on an argument that another one contains.
    words = [from_folder(each) for each in chosen if not any(each.startswith(o + "/") for o in chosen)]
    options = [
        ["-m", random_expression(rng, ["slow", "gpu", "smoke", "parametrize"])],
        ["-k", random_expression(rng, WORDS)],
        ["-k", random_expression(rng, WORDS)],
        ["--ignore", from_folder(rng.choice(sorted(places)))],
        [f"--ignore-glob={rng.choice(['*_1.py', '*e2e*', '*/unit/*'])}"],
        ["--deselect", rng.choice(nodes)[: rng.choice([None, None, -1, -3])]],
        ["-o", rng.choice(["addopts=", "python_files=check_*.py", "testpaths=tests/e2e"])],
        ["-xv", "--tb", "short"],
    ]
    return folder, words + [word for option in rng.sample(options, rng.randrange(4)) for word in option]


def ask_pytest(scratch, commands):
    result = scratch.python("-c", ASK_PYTEST, stdin=json.dumps(commands), env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})
    assert result.status == 0, result
    return json.loads(result.out)


@pytest.mark.skipif(pytest.version_tuple < (9,), reason="older releases number and order ids otherwise")
@pytest.mark.parametrize("seed", range(len(SETTINGS)))
def test_each_command_selects_the_cases_that_pytest_collects(scratch, seed):
    rng = random.Random(seed)
    scratch.write("pytest.ini", f"[pytest]\nmarkers = slow\n  gpu\n  smoke\n{SETTINGS[seed % len(SETTINGS)]}\n")
    scratch.write("conftest.py", CONFTEST.replace('"manual"', '"tests/manual"'))
    files = [
        f"{folder}/{rng.choice(['test', 'test', 'check'])}_{number}.py" for number, folder in enumerate(FOLDERS * 2)
    ]
    for file in files:
        scratch.write(file, random_file(rng))
    (ids,) = ask_pytest(scratch, [(".", [*files, "-o", "addopts="])])
    commands = [random_command(rng, ids) for _ in range(30)]
    steps = [
        {"key": f"j{n}", "command": f"cd {at}; {shlex.join(['pytest', *words])}"}
        for n, (at, words) in enumerate(commands)
    ]
    scratch.write(".buildkite/ci.yml", json.dumps({"steps": steps}))
    expected = ask_pytest(scratch, commands)
    result = json.loads(scratch.cli("jobs", "--format=json").out)

    def cases(named):
        return {each for each in ids if each in named or each.partition("[")[0] in named}

    assert (result["unsure"], result["findings"]) == ([], [])
    for command, job, collected in zip(commands, result["jobs"], expected, strict=True):
        assert cases(set(job["tests"])) == set(collected), command
    assert sum(map(bool, expected)) > 15 and cases(set(result["unrun"])).isdisjoint(set().union(*expected))
