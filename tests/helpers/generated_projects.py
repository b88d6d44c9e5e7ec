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
class Base: pass
class Other: pass
"""
FUNCTIONS = ["test_a", "test_b", "test_d", "check"]
CLASSES = ["TestA", "TestB", "TestD", "Base", "Other"]
MARKS = [
    *("m.slow", "pytest.mark.gpu", "m.other(1)", "alias", "alias(feature='y')", "helper()", "helper('x,y')"),
    *("cover(arch='c')", "cover(arch=ARCH, feature='y')", "pytest.mark.e2e_coverage(**{'feature': 'x'})"),
]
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
        return f"@m.parametrize({name!r}, {self.pick(['ROWS', '[' + ', '.join(self.some(self.row, 1, 3)) + ']'])})"

    def decorators(self):
        return self.some(lambda: "@" + self.pick([*MARKS, "same"]), 0, self.pick([0, 1, 2]))

    def function(self, method=False):
        names = self.pick([[], [], [], ["p"], ["p", "q"]])
        lines = [*self.decorators(), *map(self.parametrize, names)]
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
        members = [*[lambda: self.function(True)] * 4, lambda: self.assignment(True)]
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
            options += [[self.pick(imports)]] * 2 if imports else []
            # What one module does to another's objects is beyond the reader, so only a module's own are changed.
            imported = any("from ." in line for line in lines)
            options += [[self.pick(AFTERWARDS).format(self.pick(tops))]] if tops and not imported else []
            guard, statement = self.pick(GUARDS), self.pick(options)
            if imported and statement[0].startswith("ROWS.append"):
                continue
            lines += [guard, *indented(statement)] if guard else statement
        return PRELUDE + "\n".join(lines) + "\n"
