"""A shortcut only saves time: the findings and the claims are the same without it."""

import itertools
import shutil

import pytest
from generated_projects import project_from
from hypothesis import given
from hypothesis import strategies as st
from support import TAXONOMY, Scratch, marked

from flake8_e2e_coverage import load_taxonomy
from flake8_e2e_coverage._engine.lint import Linter
from flake8_e2e_coverage._infer import Evaluator
from flake8_e2e_coverage._source.shortcuts import ALL_SHORTCUTS, NO_SHORTCUTS

ORIGINS = [
    *(f"import pytest\nc = pytest.mark.{name}" for name in ("e2e_coverage", "e2e_coverge", "e3e_cov_rage", "slow")),
    "from pytest import mark as m\nc = (m\n  .e2e_coverage)",
    "import pytest\nc = getattr(pytest.mark, 'e2e' + '_cov' + 'erage')",
    "from pytest import mark as m\nc = getattr(m, 'e2e' + '_cov' + 'erage')",
    "from pytest import mark as m\nc = getattr(m, 'e2e_coverage')",
    "import pytest\ndef c(**k): return pytest.mark.e2e_coverage(**k)",
    "import pytest\nc = pytest.mark.model",
    "import pytest as p\nc = p.mark.e2e_coverage",
    "from pytest import *\nc = mark.e2e_coverage",
    "import pytest\nc = pytest . mark \\\n  . e2e_coverage",
    "import pytest\nc = \uff50ytest.mark.e2e_coverage",
    "import pytest\nif (m := pytest.mark): pass\nc = lambda *a, **k: pytest.mark.e2e_coverage(**k)",
    "import pytest\nclass M:\n m = pytest.mark.e2e_coverage\nT = {}\nT[1] = M.m\nc = T[1]",
    # Only a function's body shows that these are labels.
    "import pytest\ndef c(**k):\n m = pytest.mark\n made = m.e2e_coverage(**k)\n return made",
    "import pytest\nclass M:\n @staticmethod\n def m(**k): return pytest.mark.e2e_coverage(**k)\nc = M.m",
    "'pytest.mark.e2e_coverage is only talked about'\nc = print",
]
# Each way of getting `c` from the module `{0}.{1}`.
LINKS = [
    *("from {0}.{1} import c", "from {0}.{1} import *", "from {0} import (\n  {1} as x,\n)\nc = x.c"),
    *("import {0}\nc = {0}.{1}.c", "import os, {0}.{1} as x\ndef c(**k): return x.c(**k)"),
    *("import pytest\nc = pytest.importorskip(\n  '{0}.{1}').c", "if 1: from \\\n {0} . {1} import c"),
    *("import {0} as p\nc = getattr(p, '{1}'[:]).c", "from {0} import {1}\nc = {1}.c"),
    *("def c(**k):\n from {0}.{1} import c as d\n return d(**k)", "# from x \\\nimport {0}.{1} as y; c = y.c"),
    "import {0}.{1}\ndef whole(): return {0}\nc = ({0}\n .{1}).c",
    "from importlib import import_module as load\nNAME = '{0}.{1}'\nc = load(NAME).c",
]
USES = [
    "def f(): return g()\ndef g(): return h(arch='meo')\nh = c",
    "ROWS = [c(arch='moe'), c(arch='meo')][1:] if __debug__ else []",
    "def test_a(request):\n d = c\n request.node.add_marker(d(arch='meo'))",
    "def test_a():\n rows = []\n rows.append(c)\n for d in rows:\n  e = d\n  e(arch='meo')",
    "def outer():\n d = c\n def inner():\n  e = {1: d}\n  return e[1](arch='meo')",
    "@c(arch='meo')\ndef test_a(): ...",
    "x = c(owner=1)",
    "@c\nclass TestA: ...",
    "@c('huge')\ndef test_a(): ...",
]


@st.composite
def projects(draw):
    files = {}
    package, module, text = "origin", "first", draw(st.sampled_from(ORIGINS))
    for number in range(draw(st.integers(0, 3))):
        layout = draw(st.sampled_from(["{}/{}.py", "{}/{}/__init__.py", "src/{}/{}.py"]))
        files[layout.format(package, module)] = text
        if layout.endswith("__init__.py") and draw(st.booleans()):
            files[f"{package}/{module}/inner.py"] = "from . import c"
            package, module = f"{package}.{module}", "inner"
        text = draw(st.sampled_from(LINKS)).format(package, module)
        package, module = f"package{number}", f"module{number}"
    files[draw(st.sampled_from(["given/test_a.py", "given/helper.py"]))] = f"{text}\n{draw(st.sampled_from(USES))}"
    return files


def results(scratch, paths, shortcuts, cases):
    """Check files as the command does: with one linter, and only those that must be parsed."""
    linter = Linter(load_taxonomy("taxonomy", scratch.root), shortcuts=shortcuts)
    chosen = [path for path in paths if linter.must_parse(path, cases=cases)]
    read = [linter.lint(linter.files.checked_source(path), cases=cases) for path in chosen]
    return [finding for each in read for finding in each.findings], [case for each in read for case in each.cases]


def test_long_routes_to_a_marker(tmp_path):
    numbers = itertools.count()
    with_findings = []
    arguments = "ALLOWED_VALUES['model'] = ['small']\nDIM_SOURCES = {'model': 'args:model'}"

    @given(projects(), st.sampled_from(["", arguments]), st.booleans())
    def check(files, extra, cases):
        scratch = Scratch(tmp_path / str(next(numbers))).configure(TAXONOMY + extra)
        paths = [str(scratch.write(name, text.encode())) for name, text in files.items()]
        expected = results(scratch, paths, NO_SHORTCUTS, cases)
        assert results(scratch, paths, ALL_SHORTCUTS, cases) == expected
        assert results(scratch, paths, ALL_SHORTCUTS._replace(unlabelled_files=False), cases) == expected
        with_findings.append(any(finding.path == paths[-1] for finding in expected[0]))
        shutil.rmtree(scratch.root)

    check()
    assert sum(with_findings) > len(with_findings) / 3


def test_test_files_that_share_modules(tmp_path):
    """Some values are not in the taxonomy, and some folders have a `lib` of their own."""
    numbers = itertools.count()
    totals = []

    @given(st.lists(st.randoms(use_true_random=True).map(project_from), min_size=2, max_size=3), st.booleans())
    def check(generated, is_shadowed):
        scratch = Scratch(tmp_path / str(next(numbers)))
        scratch.configure("ALLOWED_VALUES = {'arch': ['a', 'b'], 'feature': ['x']}")
        files = {"lib.py": generated[0][0], "shared.py": "from lib import *"}
        for number, (library, tests) in enumerate(generated):
            tests = tests.replace("from .lib", "from shared")
            files[f"p{number}/test_it.py"] = tests.replace("from . import", "import")
            if is_shadowed and number == 1:
                files["p1/lib.py"] = library
        paths = [str(scratch.write(name, text)) for name, text in files.items()]
        findings, cases = results(scratch, paths, NO_SHORTCUTS, cases=True)
        assert results(scratch, paths, ALL_SHORTCUTS, cases=True) == (findings, cases)
        totals.append(min(len(findings), len(cases)))
        shutil.rmtree(scratch.root)

    check()
    assert sum(totals) > len(totals)


MARKS = "import pytest\ndef case(a): return pytest.param(a, marks=pytest.mark.e2e_coverage(arch=a))\n"
PADDING = "".join(f"CONSTANT_{number} = {number}\n" for number in range(2000))


@pytest.mark.parametrize(
    "text",
    [
        "from marks import case\nROWS = [case('moe'), case('meo')][1:]",
        "import os, marks\nROWS = [] if os.sep else [marks.case('meo')]",
        "from wrapped import row\nROWS = {'a': (1, [row('meo')])}",
        "from large import case\nROWS = list(filter(None, [case('meo')]))",
        "import pytest\nROWS = [pytest.importorskip('marks').case('meo')]",
        "from marks import case\nfor row in [case('meo')]: pass",
        "from marks import case\ndef pytest_generate_tests(metafunc):\n metafunc.parametrize('a', [case('meo')])",
        "from marks import case\nclass Rows:\n def all(self):\n  yield case('meo')",
        "from marks import case\nrows = lambda: [case('meo')]",
    ],
)
def test_a_misspelt_value_is_found_however_it_gets_there(project, text):
    project.write("marks.py", MARKS)
    project.write("wrapped.py", "from marks import case\ndef row(a): return case(a)")
    project.write("large.py", "from marks import case\n" + PADDING)
    path = str(project.write("rows.py", text))
    (finding,), _ = results(project, [path], ALL_SHORTCUTS, cases=False)
    assert finding.code == "COV003" and finding.column == text.split("\n")[finding.line - 1].index("meo") + 1


def parsed_names(project, *names):
    linter = Linter(load_taxonomy("taxonomy", project.root))
    return {name for name in names if linter.must_parse(str(project.root / name), cases=False)}


def test_a_module_that_has_no_label_to_give_draws_in_nobody(project):
    project.write("conftest.py", "import pytest\n@pytest.fixture\ndef f(item): item.get_closest_marker('e2e_coverage')")
    project.write("hooks.py", "import pytest\nslow = pytest.mark.slow\n# e2e_coverage")
    project.write("test_marked.py", marked(arch="moe"))
    project.write("broken.py", "e2e_coverage(")
    project.write("test_a.py", "from conftest import f\nimport broken, hooks")
    project.write("test_b.py", "import test_marked; test_marked.test_a")
    (project.root / "loop").symlink_to(project.root)
    project.write("test_c.py", "import loop; loop.loop.test_marked")
    names = "conftest.py", "hooks.py", "test_a.py", "test_b.py", "test_c.py"
    assert parsed_names(project, *names) == {"test_b.py", "test_c.py"}
    project.configure(TAXONOMY + "REQUIRES = {'arch': 'feature'}")
    assert parsed_names(project, "test_a.py") == {"test_a.py"}


def test_only_an_import_of_the_very_module_draws_a_file_in(project):
    for number in range(50):
        project.write(f"lib/marks{number}.py", ORIGINS[0])
    project.write("lib/plain.py", "")
    project.write("a.py", "from lib import marks7; marks7.c")
    project.write("b.py", "from lib.plain import marks7\nimport other.marks7\nprint('lib/marks7')")
    assert parsed_names(project, "a.py", "b.py") == {"a.py"}


def test_a_package_draws_in_only_the_submodules_that_are_used(project):
    project.write("lib/marks.py", ORIGINS[0])
    project.write("lib/plain.py", "")
    project.write("common.py", "import lib.plain\nVALUE = lib.plain.VALUE")
    sources = {
        "a.py": "from common import VALUE",
        "b.py": "from common import lib",
        "c.py": "import common\ncommon.lib",
    }
    for name, text in sources.items():
        project.write(name, text)
    assert parsed_names(project, "common.py", *sources) == {"b.py", "c.py"}


@pytest.mark.parametrize(
    "text",
    [
        "import lib\nc = lib.tests.marks.c",
        "import lib\np = lib\nc = p.tests.marks.c",
        "import lib\np = lib\nc = (p.  # its own\n  tests).marks.c",
        "import lib\nc = getattr(lib, 'tes' + 'ts').marks.c",
        "from lib import *\nc = tests.marks.c",
    ],
)
def test_the_tests_of_a_package_are_searched_for_those_who_ask_for_them(project, text):
    project.write("lib/__init__.py", "__all__ = ['tests']")
    project.write("lib/tests/marks.py", ORIGINS[0])
    project.write("bystander.py", "import lib\nprint(lib)")
    paths = [str(project.write("a.py", f"{text}\n{USES[0]}"))]
    assert results(project, paths, ALL_SHORTCUTS, cases=False) == results(project, paths, NO_SHORTCUTS, cases=False)
    assert not parsed_names(project, "bystander.py")


def test_a_module_that_is_only_talked_about_draws_in_nobody(project):
    project.write("lib/marks.py", ORIGINS[0])
    project.write("lib/plain.py", "")
    project.write("a.py", "import lib.plain\n'lib/x'  # all lib does\nx = (lib\n  .plain.VALUE)")
    project.write("b.py", "import lib.plain\nx = 1 if lib else 2")
    assert parsed_names(project, "a.py", "b.py") == {"b.py"}


def test_check_agrees_with_flake8(project):
    project.configure(settings="e2e-coverage-require = required")
    project.write("lib/marks.py", ORIGINS[0] + "\nwrong = c(arch='meo')")
    project.write("required/test_a.py", "def test_a(): ...")
    project.write("other/test_a.py", "from lib.marks import c\n" + USES[0])
    project.write("other/test_b.py", ORIGINS[2])
    for paths, count in ([], 4), (["other"], 2):
        expected = project.flake8(*paths).findings
        assert len(expected) == count and project.cli("check", *paths).findings == expected


@pytest.mark.parametrize("comment", ["", "  # marks"])
def test_a_submodule_is_reached_whoever_imports_it(project, comment):
    project.write("package/marks.py", ORIGINS[0])
    project.write("common.py", "import package" + comment)
    path = str(project.write("test_a.py", "from common import *\n@package.marks.c(arch='meo')\ndef test_a(): ..."))
    for shortcuts in ALL_SHORTCUTS, NO_SHORTCUTS:
        (finding,), _ = results(project, [path], shortcuts, cases=False)
        assert finding.code == "COV003"


@pytest.mark.parametrize("comment", ["", "  # import_module"])
def test_a_loader_under_another_modules_name_is_not_followed(project, comment):
    project.write("marks.py", ORIGINS[0])
    project.write("compat.py", "from importlib import import_module as load")
    path = str(project.write("test_a.py", f"from compat import load{comment}\nx = load('marks').c(arch='meo')"))
    assert results(project, [path], ALL_SHORTCUTS, False) == results(project, [path], NO_SHORTCUTS, False) == ([], [])


@pytest.mark.parametrize(
    ("library", "use"),
    [
        ("class Kit:\n class Inner:\n  m = MARK", "k = Kit\nk.Inner.m(arch='meo')"),
        ("class A:\n m = MARK\nKit = {'a': A}", "Kit['a'].m(arch='meo')"),
        ("import enum\nclass E(enum.Enum):\n A = [MARK]\nKit = E.A", "k = Kit\nk.value[0](arch='meo')"),
        ("Kit = [pytest]", "Kit[0].mark.e2e_coverage(arch='meo')"),
        ("def Kit(): return lambda **k: MARK(**k)", "Kit()(arch='meo')"),
    ],
)
def test_a_label_deep_inside_what_is_imported(project, library, use):
    project.write("library.py", "import pytest\nMARK = pytest.mark.e2e_coverage\n" + library)
    paths = [str(project.write("test_a.py", f"from library import Kit\n{use}"))]
    findings, _ = results(project, paths, ALL_SHORTCUTS, cases=False)
    assert "COV003" in [each.code for each in findings]


def test_a_list_of_requirements_makes_no_label(project):
    project.write("versions.py", "NEEDS = {'pytest': '>=7'}")
    project.write("loads.py", "from importlib import import_module\nNEEDS = import_module('pytest')")
    linter = Linter(load_taxonomy("taxonomy", project.root))
    paths = [str(project.write(f"use_{name}.py", f"from {name} import NEEDS")) for name in ("versions", "loads")]
    assert [linter.must_parse(path, cases=False) for path in paths] == [False, True]


@pytest.mark.parametrize("imports", ["import kit, kit as T", "from kit import *\nimport kit as T"])
def test_a_kernel_is_not_evaluated_for_marks_elsewhere_in_its_package(project, monkeypatch, imports):
    project.write("kit/__init__.py", "from . import testing\nclass Node:\n    def visit(self): ...\n")
    project.write("kit/testing.py", "import pytest\ncover = pytest.mark.e2e_coverage\n")
    kernel = "@T.lazy\ndef kernel(a: T.Node):\n    for i in range(9):\n        a[i] = isinstance(a, T.Node)\n"
    project.write("test_a.py", f"{imports}\n{kernel}@T.testing.cover(arch='meo')\ndef test_a(): a = kernel()\n")
    evaluated, value = [], Evaluator.value
    monkeypatch.setattr(Evaluator, "value", lambda *a, **k: evaluated.append(a[1].lineno) or value(*a, **k))
    assert project.cli("check", "--no-cache").codes == ["COV003"]
    assert not [line for line in evaluated if line - imports.count("\n") in (4, 5)]
