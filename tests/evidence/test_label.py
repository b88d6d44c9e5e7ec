"""``label`` writes markers that pytest sees and that the formatter leaves alone."""

import itertools
import json
import shutil
import stat
import textwrap

import pytest
from support import ENVIRONMENT

TAXONOMY = """
ALLOWED_VALUES = {"parallel": ["TP", "EP"], "mode": ["eager", "graph"], "weights": ["BF16", "W8A8"]}
MULTI_VALUE_DIMS = {"parallel"}
VALUE_EVIDENCE = {
    "parallel=TP": ["tensor > 1"],
    "parallel=EP": ["experts"],
    "mode=eager": ["eager"],
    "mode=graph": ["graph"],
    "weights=W8A8": ["~ w8a8"],
}
"""
EAGER = '@pytest.mark.e2e_coverage(parallel="", mode="eager")\n'
TEST = "def test_a():\n    start(eager=True)\n"
RECORDER = """
import json, pathlib

def pytest_collection_modifyitems(items):
    seen = {item.nodeid: [mark.kwargs for mark in item.iter_markers("e2e_coverage")] for item in items}
    pathlib.Path("seen.json").write_text(json.dumps(seen))
"""


@pytest.fixture
def suite(scratch):
    return scratch.configure(TAXONOMY)


def label(suite):
    result = suite.cli("label", "--write")
    assert result.status == 0, result
    return result


def seen_by_pytest(suite):
    suite.write("conftest.py", RECORDER)
    result = suite.pytest("--collect-only", "-q")
    assert result.status == 0, result
    return json.loads(suite.read("seen.json"))


def test_the_patch_is_what_write_does_and_a_second_run_changes_nothing(suite):
    suite.write("test_a.py", TEST + "\n\n" + TEST.replace("test_a", "test_b"))
    suite.commit()
    result = suite.cli("label", "-o", "labels.patch")
    assert "2 tests in 1 file" in result.err and suite.git("diff") == ""
    assert "-def test_b" not in suite.read("labels.patch")
    suite.git("apply", "labels.patch")
    patched = suite.read("test_a.py")
    assert patched.startswith(f"import pytest\n\n\n{EAGER}{TEST}") and suite.cli("label").out == ""
    suite.git("checkout", "test_a.py")
    label(suite)
    assert suite.read("test_a.py") == patched


def test_it_writes_only_what_it_knows(suite):
    suite.configure(TAXONOMY + 'DIM_DEFAULTS = {"test_default.py": {"parallel": "TP"}}')
    suite.write("test_default.py", TEST)
    suite.write("library.py", "import os\ndef start():\n    if os.name: start(experts=True)")
    source = """
        import os, library
        def test_all(): start(tensor=2, experts=True, graph=True, model="m-w8a8")
        def test_several(): start(tensor=2, eager=True, graph=True)
        def test_only_several(): start(eager=True, graph=True)
        def test_unsure(): start(eager=True, tensor=os.cpu_count())
        def test_possible(): library.start(), start(eager=True)
        def test_nothing(): start(tensor=1)
    """
    suite.write("test_a.py", source)
    assert "test_only_several is not labelled, since its code shows several" in label(suite).err
    assert seen_by_pytest(suite) == {
        "test_a.py::test_all": [{"parallel": "TP,EP", "mode": "graph", "weights": "W8A8"}],
        "test_a.py::test_several": [{"parallel": "TP"}],
        "test_a.py::test_only_several": [],
        "test_a.py::test_unsure": [{"mode": "eager"}],
        "test_a.py::test_possible": [{"mode": "eager"}],
        "test_a.py::test_nothing": [],
        "test_default.py::test_a": [{"mode": "eager"}],
    }


def test_pytest_sees_the_marker_on_every_kind_of_test(suite):
    source = """
        def renamed(function):
            def wrapper(): function()
            return wrapper
        async def test_async(): start(eager=True)
        @(
            renamed
        )
        def test_wrapped(): start(eager=True)
        class Mixin:
            def test_inherited(self): start(eager=True)
        class TestOne(Mixin):
            @staticmethod
            def test_static(): start(eager=True)
            @classmethod
            def test_class(cls): start(eager=True)
            class TestInner:
                def test_method(self): start(eager=True)
        class TestTwo(Mixin): ...
    """
    suite.write("test_a.py", source)
    label(suite)
    assert list(seen_by_pytest(suite).values()) == [[{"parallel": "", "mode": "eager"}]] * 7
    assert "    @staticmethod\n    " + EAGER in suite.read("test_a.py")


def test_the_marker_goes_below_a_decorator_that_drops_marks(suite):
    head = "import pytest\nfrom parameterized import parameterized\n@parameterized.expand([1])\n"
    suite.write("test_a.py", head + TEST)
    label(suite)
    assert suite.read("test_a.py") == head + EAGER + TEST


def test_what_may_have_a_marker_or_other_users_is_left_alone(suite):
    base = "class TestBase:\n    N = 2\n    def test_a(self): start(tensor=self.N)\n"
    files = {
        "test_module.py": f"pytestmark = {EAGER[1:]}{TEST}",
        "test_misspelt.py": EAGER.replace("coverage", "coverag") + TEST,
        "test_dead.py": EAGER[1:] + TEST,
        "test_row.py": f"@pytest.mark.parametrize('n', [1, pytest.param(2, marks={EAGER[1:]})])\n{TEST}",
        "test_inexact.py": f"import os\n@os.wrap(pytest.mark.e2e_coverage(mode=''))\n{TEST}",
        "test_differs.py": base + "class TestSmall(TestBase):\n    N = 1\n",
        "test_marked_heir.py": base + EAGER + "class TestHeir(TestBase): ...\n",
        "test_exported.py": base + "class Middle(TestBase):\n    __test__ = False\n",
        "test_heir.py": "import test_exported\nclass TestHeir(test_exported.Middle):\n    __test__ = True\n    N = 1\n",
        "test_origin.py": TEST,
        "test_importer.py": "from test_origin import *\n",
        "test_made.py": "def make():\n" + textwrap.indent(TEST, "    ") + "    return test_a\ntest_a = make()\n",
    }
    for name, source in files.items():
        suite.write(name, "import pytest\n" + source)
    result = suite.cli("label")
    assert (result.status, result.out) == (0, "")
    for why in "inexact", "another file may import", "defined in another file", "shares its def", "does not see":
        assert why in result.err


IMPORTS = [
    ('"""Doc."""\n\n\n', '"""Doc."""\n\nimport pytest\n\n\n'),
    ("#!/usr/bin/env python\n# coding: utf-8\n", "#!/usr/bin/env python\n# coding: utf-8\nimport pytest\n\n\n"),
    ("# Licence\n\n# About the test\n", "# Licence\n\nimport pytest\n\n\n# About the test\n"),
    ("from __future__ import annotations\n\n\n", "from __future__ import annotations\n\nimport pytest\n\n\n"),
    ("import os\n\nimport torch\n\n\n", "import os\n\nimport pytest\nimport torch\n\n\n"),
    ("import numpy\n\nimport taxonomy\n\n\n", "import numpy\nimport pytest\n\nimport taxonomy\n\n\n"),
    ("import taxonomy\n\n\n", "import pytest\n\nimport taxonomy\n\n\n"),
    ("import os; A = (\n1)\n", "import os; A = (\n1)\n\nimport pytest\n"),
    ("if False:\n    import pytest\n", "import pytest\n\nif False:\n    import pytest\n"),
]


def test_the_import(suite):
    for index, (before, _) in enumerate(IMPORTS):
        suite.write(f"test_{index}.py", before + TEST)
    suite.write("test_alias.py", "import pytest as pt\n" + TEST)
    suite.write("test_taken.py", "pytest = None\n" + TEST)
    label(suite)
    for index, (_, after) in enumerate(IMPORTS):
        assert suite.read(f"test_{index}.py") == after + EAGER + TEST
    assert suite.read("test_alias.py").startswith("import pytest as pt\n@pt.mark.")
    assert suite.read("test_taken.py").startswith("import pytest as pytest_\n\npytest = None\n@pytest_.mark.")


@pytest.mark.parametrize("encoding, line_end", [("latin-1", "\r\n"), ("utf-8-sig", "\n"), ("utf-8", "\r")])
def test_the_rest_of_the_file_is_kept(suite, encoding, line_end):
    def encoded(text):
        header = {"latin-1": "# coding: latin-1\n"}.get(encoding, "")
        return (header + text).replace("\n", line_end).encode(encoding)

    method = "\tdef test_a(self):\n\t\tstart(eager='é')"
    path = suite.write("test_a.py", encoded("class TestA:\n" + method))
    path.chmod(0o750)
    label(suite)
    assert path.read_bytes() == encoded(f"import pytest\n\n\nclass TestA:\n\t{EAGER}{method}")
    assert stat.S_IMODE(path.stat().st_mode) == 0o750


@pytest.mark.skipif(not shutil.which("ruff", path=ENVIRONMENT["PATH"]), reason="ruff is not installed")
def test_ruff_would_change_nothing(suite):
    values = ["it's", 'say "a"', "back\\slash", "宽" * 12]
    clues = {f"note={value}": [f"n == {index}"] for index, value in enumerate(values)}
    suite.configure(f"{TAXONOMY}\nALLOWED_VALUES['note'] = {values}\nVALUE_EVIDENCE.update({clues})")
    methods = [f"    def test_{n}(self):\n        start(n={n}, tensor=2, graph=True)\n" for n in range(len(values))]
    lone = "    def test_lone(self):\n        start(n=3, tensor=id(1), graph=id(1))\n"
    styles = {
        "default": "",
        "narrow": "line-length = 38\nindent-width = 2",
        "single": "line-length = 80\nformat.quote-style = 'single'",
        "tabs": "line-length = 70\nformat.indent-style = 'tab'",
        "extends": "extend = '../single/ruff.toml'\nline-length = 120",
    }
    for name, settings in styles.items():
        suite.write(f"{name}/ruff.toml", settings)
        suite.write(f"{name}/test_{name}.py", "class TestA:\n" + "".join(methods) + lone)
    assert suite.run("ruff", "format", "--no-cache", *styles).status == 0
    assert "25 tests" in label(suite).err
    result = suite.run("ruff", "format", "--no-cache", "--diff", *styles)
    assert result.status == 0, result
    assert {kwargs["note"] for (kwargs,) in seen_by_pytest(suite).values()} == set(values)


def test_a_file_that_cannot_be_labelled_does_not_stop_the_others(suite):
    suite.write("test_a.py", TEST)
    suite.write("test_broken.py", "def test_(")
    result = suite.cli("label", "--write")
    assert result.status == 1 and "E999" in result.err and EAGER in suite.read("test_a.py")


def test_a_link_out_of_the_project_is_not_followed(suite, tmp_path):
    outside = tmp_path / "test_outside.py"
    outside.write_text(TEST)
    (suite.root / "test_a.py").symlink_to(outside)
    assert "outside the project" in label(suite).err and outside.read_text() == TEST


def test_wrong_usage(project):
    assert project.cli("label").refused("VALUE_EVIDENCE")
    assert project.cli("label", "--write", "-o", "a.patch").refused("-o")


@pytest.mark.skipif(not shutil.which("ruff", path=ENVIRONMENT["PATH"]), reason="ruff is not installed")
@pytest.mark.parametrize(
    "settings",
    [
        "",
        "lint.isort.force-sort-within-sections = true",
        "isort.force-sort-within-sections = true",
        "extend = 'a.toml'",
    ],
)
def test_the_import_goes_where_ruff_sorts_it(suite, settings):
    suite.write("ruff.toml", settings)
    suite.write("a.toml", "lint.isort.force-sort-within-sections = true")
    imports = ["import os", "import numpy", "from PIL import Image", "from pytest import raises", "import torch"]
    for number, pair in enumerate(itertools.combinations(imports, 2)):
        suite.write(f"test_{number}.py", "\n".join([*pair, TEST]))
    assert suite.run("ruff", "check", "--no-cache", "--select=I", "--fix").status == 0
    assert "10 tests" in label(suite).err
    result = suite.run("ruff", "check", "--no-cache", "--select=I", "--diff")
    assert result.status == 0, result
