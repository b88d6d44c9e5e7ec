"""Small random projects: a library module, and a test module that imports from it."""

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
def branching(arch, slow=False):
    if not arch:
        raise ValueError(arch)
    if slow:
        return m.slow
    return cover(arch=arch)
short = lambda arch="c": cover(arch=arch)
def needs_gpu(function): return m.gpu(function)
def factory(arch=None, *, gpu=False):
    def decorate(function):
        if gpu:
            function = needs_gpu(function)
        return cover(arch=arch)(function) if arch else function
    return decorate
@pytest.fixture(params=[0, pytest.param(1, marks=m.gpu)])
def f(request): pass
@pytest.fixture
def g(f): pass
class Base: pass
class Other: pass
"""
FUNCTIONS = ["test_a", "test_b", "test_d", "check"]
CLASSES = ["TestA", "TestB", "TestD", "Base", "Other"]
MARKS = [
    *("m.slow", "pytest.mark.gpu", "m.other(1)", "alias", "alias(feature='y')", "helper()", "helper('x,y')"),
    *("cover(arch='c')", "cover(arch=ARCH, feature='y')", "pytest.mark.e2e_coverage(**{'feature': 'x'})"),
    *("branching('b')", "branching('b', slow=True)", "short()", "short('a')"),
]
DECORATORS = ["same", "needs_gpu", "factory()", "factory('c')", "factory(ARCH, gpu=True)", "m.usefixtures('g')"]
FIXTURES = ["f", "g"]
REBINDINGS = ["ARCH = 'b'", "ARCH = 'c'", "alias = m.gpu", "alias = cover(arch=ARCH)"]
IN_CLASSES = ["__test__ = False", "__test__ = True", "def __init__(self, *a): super().__init__(*a)", "test_a = None"]
AFTERWARDS = ["test_c = {}", "TestC = {}", "{}.__test__ = False", "{}.__test__ = True", "{0} = m.slow({0})", "del {}"]
IMPORTS = [
    *(
        "from .lib import *",
        "from .lib import *",
        "from .lib import Base, alias",
        "from .lib import Other as TestB, ROWS",
    ),
    *("from . import lib; ARCH = lib.ARCH", "from .lib import helper, Base as Other"),
]
GUARDS = [*[""] * 30, "if TYPE_CHECKING:", "if True:", "if len(ARCH):"]


def project_from(random):
    writer = Writer(random)
    return writer.module(()), writer.module(IMPORTS)


def indented(lines):
    return [f"    {line}" for line in lines]


class Writer:
    def __init__(self, random):
        self.random = random
        self.pick = random.choice

    def some(self, make, least, most):
        return [make() for _ in range(self.random.randint(least, most))]

    def marks(self):
        return f"[{', '.join(self.some(lambda: self.pick(MARKS), 0, 2))}]"

    def row(self):
        return self.pick(["1", f"pytest.param(2, marks={self.pick(MARKS)})", f"pytest.param(3, marks={self.marks()})"])

    def parametrize(self, name):
        indirect = name in FIXTURES and self.pick([True, False])
        return f"@m.parametrize({name!r}, {self.rows()}, indirect={indirect})"

    def rows(self):
        return self.pick(["ROWS", f"[{', '.join(self.some(self.row, 1, 3))}]"])

    def fixture(self, method=False):
        """It may override another, and build on that one or not."""
        name = self.pick(FIXTURES)
        options = self.pick([[], [f"params={self.rows()}"]]) + self.pick([[], [], ["autouse=True"]])
        parameters = ["self"][:method] + self.pick([[], [name], ["f"]])
        if self.pick([True, False]):
            name, options = f"make_{name}", [*options, f"name={name!r}"]
        return [f"@pytest.fixture({', '.join(options)})", f"def {name}({', '.join(parameters)}): pass"]

    def decorators(self):
        return self.some(lambda: "@" + self.pick([*MARKS, *DECORATORS]), 0, self.pick([0, 1, 2]))

    def function(self, method=False):
        names = self.pick([[], [], [], ["p"], ["p", "q"], ["f"], ["g"]])
        lines = [*self.decorators(), *map(self.parametrize, names)]
        names = list(dict.fromkeys([*names, *self.some(lambda: self.pick(FIXTURES), 0, 1)]))
        kind = self.pick(
            [*[""] * 10, "pytest.fixture", *["staticmethod", "classmethod", "abc.abstractmethod"] * method]
        )
        # It goes on top, since older versions of pytest lose the marks above a staticmethod.
        if kind:
            lines = [f"@{kind}", *(() if "fixture" in kind else lines)]
        parameters = ["self"][: method and kind != "staticmethod"] + names
        return [*lines, f"def {self.pick(FUNCTIONS)}({', '.join(parameters)}): pass"]

    def assignment(self, in_class=False):
        forms = [
            f"pytestmark = {self.pick([self.pick(MARKS), self.marks()])}",
            f"pytestmark = {self.marks()}; pytestmark += {self.marks()}",
            f"ROWS = [*ROWS, {self.row()}]",
            self.pick(REBINDINGS),
            self.pick(IN_CLASSES) if in_class else f"ROWS.append({self.row()})",
        ]
        return [self.pick(forms)]

    def klass(self, known, nested=False):
        bases = self.random.sample(known, min(len(known), self.pick([0, 1, 1, 2])))
        bases += self.pick([*[[]] * 6, ["unittest.TestCase"], ["abc.ABC"]])
        members = [*[lambda: self.function(True)] * 4, lambda: self.assignment(True), lambda: self.fixture(True)]
        members += [] if nested else [lambda: self.klass(known, True)]
        body = [line for lines in self.some(lambda: self.pick(members)(), 1, 3) for line in lines]
        dataclass = self.pick([*[[]] * 20, ["@dataclasses.dataclass"]])
        return [*self.decorators(), *dataclass, f"class {self.pick(CLASSES)}({', '.join(bases)}):", *indented(body)]

    def module(self, imports):
        lines = []
        for _ in range(self.random.randint(3, 8)):
            tops = [line.split()[1].partition("(")[0] for line in lines if line.startswith(("class ", "def "))]
            known = sorted({"Base", "Other", *(name for name in tops if name in CLASSES)})
            options = [self.function(), self.function(), self.klass(known), self.klass(known), self.assignment()]
            options += [self.fixture()]
            options += [[self.pick(imports)]] * 2 if imports else []
            # What one module does to another's objects is beyond the reader, so only a module's own are changed.
            imported = any("from ." in line for line in lines)
            options += [[self.pick(AFTERWARDS).format(self.pick(tops))]] if tops and not imported else []
            guard, statement = self.pick(GUARDS), self.pick(options)
            if imported and statement[0].startswith("ROWS.append"):
                continue
            lines += [guard, *indented(statement)] if guard else statement
        return PRELUDE + "\n".join(lines) + "\n"
