"""Generated projects, collected by real pytest: every case that is read as exact must be one of pytest's.

Run many more with ``pytest tests/read/test_differential.py --hypothesis-profile=long``.
"""

import itertools
import json

from hypothesis import given, settings
from hypothesis import strategies as st
from reading import read
from support import Scratch

TAXONOMY = """
ALLOWED_VALUES = {"arch": ["a", "b", "c"], "feature": ["x", "y"], "plain": ["slow", "gpu"]}
DIM_SOURCES = {"plain": "mark"}
MULTI_VALUE_DIMS = {"feature", "plain"}
"""
# This shares no code with the product: it asks pytest for each item's marks, and picks by the contract's order.
ORACLE = """
import json

def own(holder):
    marks = vars(holder).get("pytestmark", [])
    return [getattr(mark, "mark", mark) for mark in (marks if isinstance(marks, list) else [marks])]

found = []
failed = []

def pytest_collectreport(report):
    if report.failed:
        failed.append(report.nodeid)

def pytest_collection_modifyitems(items):
    for item in items:
        # unittest's loader takes a fixture named like a test for one. The contract does not.
        if "Fixture" in type(item.obj).__name__ or hasattr(item.obj, "_pytestfixturefunction"):
            continue
        levels = [getattr(getattr(item, "callspec", None), "marks", []), own(item.function)]
        for node in reversed(item.listchain()[:-1]):
            if isinstance(getattr(node, "obj", None), type):
                levels += map(own, node.obj.__mro__)
        levels.append(own(item.module))
        plain = sorted({mark.name for mark in item.iter_markers()} & {"slow", "gpu"})
        markers = ([mark.kwargs for mark in level if mark.name == "e2e_coverage"] for level in levels)
        for keywords in next(filter(None, markers), [{}]):
            values = {name: sorted(text.split(",")) for name, text in keywords.items()} | {"plain": plain}
            found.append([item.nodeid.partition("[")[0], {name: held for name, held in values.items() if held}])
    with open("collected.json", "w") as file:
        json.dump([found, failed], file)
"""
PRELUDE = """\
import abc, dataclasses, unittest, pytest
from typing import TYPE_CHECKING
from pytest import mark as m
cover = m.e2e_coverage
ARCH = "a"
alias = cover(arch="b")
ROWS = [0]
def helper(feature="x", **more): return cover(arch=ARCH, feature=feature, **more)
def same(function): return function
class Base: pass
class Other: pass
"""
FUNCTIONS = ["test_a", "test_b", "test_d", "check"]
CLASSES = ["TestA", "Base", "TestB", "TestD", "Other"]

marks = st.sampled_from(
    [
        *("m.slow", "pytest.mark.gpu", "m.other(1)", "alias", "alias(feature='y')", "helper()", "helper('x,y')"),
        *("cover(arch='c')", "cover(arch=ARCH, feature='y')", "pytest.mark.e2e_coverage(**{'feature': 'x'})"),
    ]
)
mark_lists = st.lists(marks, max_size=2).map(lambda each: f"[{', '.join(each)}]")
rows = st.one_of(st.just("1"), st.one_of(marks, mark_lists).map("pytest.param(2, marks={})".format))
tables = st.one_of(st.just("ROWS"), st.lists(rows, min_size=1, max_size=3).map(lambda each: f"[{', '.join(each)}]"))
decorators = st.lists(st.one_of(marks, st.just("same")), max_size=2).map(lambda each: [f"@{d}" for d in each])


def indented(lines):
    return [f"    {line}" for line in lines]


@st.composite
def functions(draw, *, method):
    lines = draw(decorators)
    names = draw(st.sampled_from([[], [], [], ["p"], ["p", "q"]]))
    lines += [f"@m.parametrize({name!r}, {draw(tables)})" for name in names]
    kind = draw(st.sampled_from(["", "", "", "", "fixture", "static", "abstract"]))
    if kind == "fixture":
        lines = ["@pytest.fixture"]
    elif kind and method:
        lines.append("@staticmethod" if kind == "static" else "@abc.abstractmethod")
    parameters = ["self"][: method and kind != "static"] + names
    return [*lines, f"def {draw(st.sampled_from(FUNCTIONS))}({', '.join(parameters)}): pass"]


def assignments(*, top):
    forms = [
        st.one_of(marks, mark_lists).map("pytestmark = {}".format),
        st.builds("pytestmark = {}; pytestmark += {}".format, mark_lists, mark_lists),
        st.sampled_from(["ARCH = 'b'", "ARCH = 'c'", "alias = m.gpu", "alias = cover(arch=ARCH)"]),
        rows.map("ROWS = [*ROWS, {}]".format),
    ]
    forms += [rows.map("ROWS.append({})".format)] if top else [st.sampled_from(IN_CLASSES)]
    return st.one_of(forms).map(lambda line: [line])


IN_CLASSES = ["__test__ = False", "__test__ = True", "def __init__(self, *a): super().__init__(*a)", "test_a = None"]


@st.composite
def classes(draw, known, depth=0):
    bases = draw(st.lists(st.sampled_from(known), max_size=2, unique=True))
    bases += draw(st.sampled_from([[], [], [], [], ["unittest.TestCase"], ["abc.ABC"]]))
    members = [functions(method=True), functions(method=True), assignments(top=False)]
    members += [] if depth else [classes(known, depth + 1)]
    body = itertools.chain(*draw(st.lists(st.one_of(members), min_size=1, max_size=3)))
    name = draw(st.sampled_from(CLASSES))
    return [*draw(decorators), f"class {name}({', '.join(bases)}):", *indented([*body, "pass"])]


@st.composite
def modules(draw, imports=()):
    lines = []
    for _ in range(draw(st.integers(4, 8))):
        tops = [line.split()[1].partition("(")[0] for line in lines if line.startswith(("class ", "def "))]
        known = sorted({"Base", "Other", *(name for name in tops if name in CLASSES)})
        options = [functions(method=False), classes(known), classes(known), assignments(top=True)]
        options += [st.sampled_from(imports).map(lambda line: [line])] if imports else []
        if tops:
            forms = ["test_c = {}", "TestC = {}", "{}.__test__ = False", "{}.__test__ = True", "{0} = m.slow({0})"]
            options.append(st.builds(str.format, st.sampled_from(forms), st.sampled_from(tops)).map(lambda x: [x]))
        statement = draw(st.one_of(options))
        guard = draw(st.sampled_from([*[""] * 20, "if TYPE_CHECKING:", "if len(m.__doc__):", "if True:"]))
        lines += [guard, *indented(statement)] if guard else statement
    return PRELUDE + "\n".join(lines) + "\n"


IMPORTS = [
    *("from .lib import *", "from .lib import Base, alias", "from .lib import Other as TestB, ROWS"),
    *("from . import lib; ARCH = lib.ARCH", "from .lib import helper, Base as Other"),
]
projects = st.tuples(modules(), modules(IMPORTS))


def disagreements(scratch, batch):
    """Return the projects that are read wrongly, and the number of exact cases that were compared."""
    for number, (library, tests) in enumerate(batch):
        for name, text in ("__init__.py", ""), ("lib.py", library), ("test_it.py", tests):
            scratch.write(f"p{number}/{name}", text)
    scratch.pytest(
        "--collect-only", "-q", "-W", "ignore", "--assert=plain", env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    )
    collected, failed = json.loads(scratch.read("collected.json"))
    wrong, compared = [], 0
    for number, project in enumerate(batch):
        name = f"p{number}/test_it.py"
        if any(nodeid.startswith(name) for nodeid in failed):  # such as bases in an order that Python refuses
            continue
        cases = read(scratch, name=name).cases
        unsure = {case.test for case in cases if not case.exact}
        ours = {key(c.test, {n: sorted(v) for n, v in c.values.items()}) for c in cases if c.exact}
        theirs = {key(test, values) for test, values in collected if test.startswith(name) and test not in unsure}
        # What is defined under a condition may or may not be there, so only what is claimed of it must be right.
        if "if len(" in "".join(project):
            both = {test for test, _ in ours} & {test for test, _ in theirs}
            ours, theirs = ({each for each in side if each[0] in both} for side in (ours, theirs))
        compared += len(ours)
        if ours != theirs:
            wrong.append(
                "\n".join([*(text.removeprefix(PRELUDE) for text in project), f"{ours - theirs} != {theirs - ours}"])
            )
    return wrong, compared


def key(test, values):
    return test, json.dumps(values, sort_keys=True)


def test_exact_cases_equal_pytests(tmp_path):
    generated = []

    @settings(max_examples=max(settings().max_examples, 200))
    @given(projects)
    def generate(project):
        generated.append(project)

    # One run of pytest collects many projects, since starting it costs far more than collecting.
    generate()
    scratch = Scratch(tmp_path / "project").configure(TAXONOMY)
    scratch.write("conftest.py", ORACLE)
    wrong, compared = disagreements(scratch, generated)
    assert not wrong, f"{len(wrong)} of {len(generated)} projects, the shortest being:\n{min(wrong, key=len)}"
    print(f"{compared} exact cases in {len(generated)} projects")
    assert compared > len(generated)
