"""A literal is rewritten only if nothing but marks uses it."""

import pytest
from in_process import check

HEAD = """\
import copy, enum, functools, itertools
import pytest
mark = pytest.mark.e2e_coverage
"""
TAXONOMY = """
ALLOWED_VALUES = {"feature": ["lora", "mtp"], "method": ["peft"], "note": None, "kind": ["lora"]}
MULTI_VALUE_DIMS = {"feature"}
RENAMED_VALUES = {"feature": {"peft": "lora"}, "kind": {"peft": "lora"}}
DIM_SOURCES = {"kind": "args:kind"}
"""
CONSTANT = "F = 'peft'\nM = mark(feature=F)\n"
DICT = "D = {'feature': 'peft', 'note': 'n'}\nM = mark(**D)\n"
LIST = "L = ['peft', 'mtp']\nP = [mark(feature=f) for f in L]\n"
ROWS = "ROWS = [('model', 'peft'), ('other', 'mtp')]\n"
ENUM = "class F(str, enum.Enum):\n    A = 'peft'\n    B = 'mtp'\nM = mark(feature=F.A)\n"
CLASS = "class C:\n    F = 'peft'\n    G = 'g'\nM = mark(feature=C.F)\n"

FOR_MARKS = [
    CONSTANT,
    CONSTANT + "def test_a(F): run(F)\ndef test_b():\n    F = 1\n    run(F, [F for F in x], lambda F: F, x.F)",
    "F: str = 'peft'\nG = F\nM = mark(feature=G if x else 'mtp')",
    "M = pytest.mark.kind('peft')",
    "K = ['peft']\nM = pytest.mark.kind(*K)",
    DICT + "run(D['note'], list(D), D.keys())\nD['other'] = 1",
    "D = dict(feature='peft')\nM = mark(**{**D, 'note': ''})\nN = mark(**(D | {}))\nO = mark(**dict(D, note=''))",
    "D = {}\nD.update(feature='peft')\nM = mark(**D.copy())\nN = mark(**copy.deepcopy(D))",
    "D = {}\nD.update({'feature': 'peft'})\nM = mark(**D)",
    "D = {}\nD['feature'] = 'peft'\nM = mark(**D)",
    "T = {'a': {'feature': 'peft'}}\nP = [pytest.param(name, marks=mark(**T[name])) for name in T]",
    "T = {'a': 'peft'}\nP = [pytest.param(name, marks=mark(feature=f)) for name, f in T.items()]",
    "T = {'a': 'peft'}\nP = {0: mark(feature=f) for f in T.values()}",
    LIST + "def test_a(f): run(f)",
    "L = []\nL.append('peft')\nL += ['mtp']\nP = [mark(feature=f) for f in sorted(L + [*L[:1]])]",
    "L = []\nL.extend(['peft'])\nP = [mark(feature=f) for f in [g for g in L]]",
    ROWS + "P = [pytest.param(model, marks=mark(feature=f)) for model, f in ROWS]",
    ROWS + "P = [pytest.param(row[0], marks=mark(feature=row[1])) for row in ROWS]",
    "P = [pytest.param(m, marks=mark(feature=f)) for m, f in zip(['a'], ['peft'])]",
    "P = [pytest.param(m, marks=mark(feature=f)) for f, m in itertools.product(['peft'], ['a'])]",
    "P = [pytest.param(i, marks=mark(feature=f)) for i, f in enumerate(['peft'])]",
    "MODEL, F = 'model', 'peft'\nM = mark(feature=F)\nrun(MODEL)",
    ENUM + "N = mark(feature=F.A.value)\nP = [mark(feature=f) for f in F]\ndef show(f: F): run(F.B, F.A.name, F['B'])",
    CLASS + "run(C.G)",
    "class TestA:\n    F = 'peft'\n    @mark(feature=F)\n    def test_a(self): run(F)",
    "def case(m, f): return pytest.param(m, marks=mark(feature=f))\nP = case('m', 'peft')\nQ = case('m', f='peft')",
    "@functools.cache\ndef cover(f='peft', *, g='peft'): return [mark(feature=f), mark(feature=g)]\nM = cover()",
    "def cover(**more): return mark(note='', **more)\nM = cover(feature='peft')",
    "def cover(*each): return [mark(feature=f) for f in each]\nM = cover('mtp', 'peft')",
    "def test_a(request):\n    f = 'peft'\n    request.node.add_marker(mark(feature=f))",
]
ALSO_FOR_TESTS = [
    CONSTANT + "def test_a(): run(F)",
    CONSTANT + "def test_a(): run(tags=F)",
    CONSTANT + "def test_a(): select(F)",
    CONSTANT + "def test_a(f=F): ...",
    CONSTANT + "def test_a(request): run(request.module.F)",
    CONSTANT + "def test_a():\n    global F\n    run(F)\n    F = 1",
    CONSTANT + "class TestA:\n    F = F\n    def test_a(self): run(self.F)",
    CONSTANT + "def test_a(): run([F for F in F])",
    CONSTANT + "def test_a(): run(F.upper())",
    CONSTANT + "def test_a(): assert x == F",
    CONSTANT + "G = F\nG += '_v2'",
    CONSTANT + "N = mark(note=F + '_v2')",
    CONSTANT + "N = mark(note=f'{F}')",
    CONSTANT + "N = mark(note=TABLE[F])",
    CONSTANT + "N = mark(note=F)",
    CONSTANT + "N = mark(method=F)",
    CONSTANT + "N = pytest.mark.parametrize('f', [F])",
    CONSTANT + "config.feature = F",
    CONSTANT + "def stub(f): ...\nstub(F)",
    CONSTANT + "def cover(f): return mark(feature=f)\ndef test_a(cover): cover(F)",
    CONSTANT + "L = [F]\nL = [L]",
    CONSTANT + "D = dict([('a', F)])\nrun(list(D.values()))",
    DICT + "def test_a(): run(**D)",
    DICT + "def test_a(): run(D['feature'])",
    DICT + "def test_a(key): run(D[key])",
    DICT + "def test_a(): run(D.get('feature'))",
    "T = {'peft': 'model'}\nP = [pytest.param(m, marks=mark(feature=f)) for f, m in T.items()]",
    "P = [pytest.param(f, marks=mark(feature=f)) for f in ['peft']]",
    LIST + "def test_a():\n    for f in L: run(f)",
    LIST + "def test_a():\n    first, *rest = x, *L\n    run(rest)",
    ROWS + "P = [pytest.param(*row, marks=mark(feature=row[1])) for row in ROWS]",
    ENUM + "def test_a(): run(F.A)",
    ENUM + "def test_a(): run(list(F))",
    ENUM + "def test_a(): run(F('peft'))",
    ENUM + "def test_a(): run(F.every())",
    CLASS + "def test_a(): run(C())",
    "class TestA(Base):\n    F = 'peft'\n    pytestmark = mark(feature=F)",
    "def case(f): return pytest.param(f, marks=mark(feature=f))\nP = case('peft')",
    "def cover(f):\n    SEEN.append(f)\n    return mark(feature=f)\nSEEN = []\nM = cover('peft')\nrun(SEEN)",
]


@pytest.fixture
def project(scratch):
    return scratch.configure(TAXONOMY)


def after_fix(project, source):
    project.write("test_a.py", HEAD + source + "\n")
    assert check(project).findings
    check(project, "--fix")
    return project.read("test_a.py").removeprefix(HEAD).removesuffix("\n")


@pytest.mark.parametrize("source", FOR_MARKS, ids=range(len(FOR_MARKS)))
def test_a_value_that_serves_only_marks_is_renamed(project, source):
    assert after_fix(project, source) == source.replace("peft", "lora")


@pytest.mark.parametrize("source", ALSO_FOR_TESTS, ids=range(len(ALSO_FOR_TESTS)))
def test_a_value_that_anything_else_needs_is_kept(project, source):
    assert after_fix(project, source) == source


@pytest.mark.parametrize("use", ["N = mark(feature=L[0])", "N = [mark(feature=f) for f in L]", "N = L + []"])
def test_a_list_that_is_also_used_as_a_list_stays_one(project, use):
    source = "L = ['lora', 'mtp']\nM = mark(feature=L)\n"
    assert after_fix(project, source) == "L = 'lora,mtp'\nM = mark(feature=L)\n"
    assert after_fix(project, source + use) == source + use


@pytest.mark.parametrize(
    "source",
    ["D = {'Feature': 'lora'}\nM = mark(**D)", "def cover(**more): return mark(**more)\nM = cover(Feature='lora')"],
)
def test_a_key_is_respelt(project, source):
    assert after_fix(project, source) == source.replace("Feature", "feature")


def test_a_key_that_is_looked_up_is_kept(project):
    source = "D = {'Feature': 'lora'}\nM = mark(**D)\nrun(D['Feature'])"
    assert after_fix(project, source) == source


def test_an_imported_helper_is_judged_by_its_body(project):
    project.write(
        "marks.py",
        """
        import pytest
        def cover(f): return pytest.mark.e2e_coverage(feature=f)
        def case(f): return pytest.param(f, marks=cover(f))
        """,
    )
    source = "from marks import case, cover\nM = cover('{}')\nP = case('peft')"
    assert after_fix(project, source.format("peft")) == source.format("lora")


@pytest.mark.parametrize(
    ("file", "source"),
    [
        ("test_b.py", "from pkg.test_a import F as G\nrun(G)"),
        ("test_b.py", "from pkg.test_a import *\nrun(F)"),
        ("test_b.py", "from pkg import (\n    test_a as shared,\n)\nrun(shared.F)"),
        ("test_b.py", "import pkg.test_a\nrun(pkg.test_a.C.G)"),
        ("pkg/test_b.py", "from . import PASSED_ON\nrun(PASSED_ON)"),
        ("excluded/test_b.py", "from pkg.test_a import F\nrun(F)"),
        ("conftest.py", "def model(request): return getattr(request.module, 'F', None)"),
        ("conftest.py", "def model(request): return request.cls.G"),
    ],
)
def test_a_value_that_another_file_runs_with_is_kept(scratch, file, source):
    project = scratch.configure(TAXONOMY, "extend-exclude = excluded")
    text = HEAD + CONSTANT + "class C:\n    G = F\n"
    project.write("pkg/test_a.py", text)
    project.write("pkg/__init__.py", "from .test_a import F as PASSED_ON\n")
    project.write(file, source)
    result = check(project, "--fix", "pkg/test_a.py")
    assert result.codes == ["COV003"] and f"not fixed, since {file} needs it" in result.err
    assert project.read("pkg/test_a.py") == text


def test_a_rename_across_a_suite_is_one_command(project):
    files = {
        "marks.py": HEAD + CONSTANT + "def cover(f): return mark(Feature=f)\n",
        "test_a.py": "from marks import F, mark\n@mark(feature=F)\ndef test_a(): ...\n",
        "test_b.py": "from marks import cover\nF = 'own'\n@cover('peft')\ndef test_b(): run(F)\n",
    }
    for name, text in files.items():
        project.write(name, text)
    project.write("broken.py", "from marks import F\n(")
    assert check(project, "--fix", *files).findings == []
    for name, text in files.items():
        assert project.read(name) == text.replace("peft", "lora").replace("Feature", "feature")
