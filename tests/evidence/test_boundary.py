"""Only test code is followed, a value is shown where it is written, and "absent" needs proof."""

import pytest
from reading import claims, read

from flake8_e2e_coverage._evidence.boundary import Boundary
from flake8_e2e_coverage._source.files import Files

TAXONOMY = """
ALLOWED_VALUES = {"feature": ["TP", "eager", "W8A8"]}
MULTI_VALUE_DIMS = INFERRED_DIMS = {"feature"}
VALUE_EVIDENCE = {"feature=TP": "tp > 1", "feature=eager": "eager", "feature=W8A8": "~ -w8a8"}
"""
PRODUCT = """
import dataclasses, driver
MODEL = "big-w8a8"
class Engine:
    def __init__(self, model="", tp=1, eager=True): warm_up()
    def resize(self, tp): ...
    @staticmethod
    def plan(tp): ...
@dataclasses.dataclass
class EngineConfig:
    model: str
    tp: int = 1
def warm_up(): driver.start(tp=8)
def parser(): return driver.Parser().add_argument("--eager")
"""
A_TEST = "def test_a(): ..."


@pytest.fixture
def suite(scratch):
    scratch.write("python/engine/__init__.py", PRODUCT)
    return scratch.configure(TAXONOMY)


def is_called_false(suite, source, value="TP"):
    return bool(read(suite, f"from engine import *\npytestmark = cover(feature={value!r})\n{source}").findings)


@pytest.mark.parametrize(
    ("files", "path", "expected"),
    [
        ({}, "loose.py", True),
        ({}, "engine/run.py", False),
        ({}, "engine/testing/run.py", True),
        ({}, "engine/test_utils.py", True),
        ({}, "engine/latest.py", False),
        ({}, "lab/tools/run.py", True),
        ({"engine/plugin.py": "@pytest.fixture\ndef server(): ..."}, "engine/plugin.py", True),
        ({"e2e/conftest.py": ""}, "e2e/tools/run.py", True),
        ({"e2e/test_a.py": A_TEST}, "e2e/run.py", True),
        ({"engine/test_utils.py": "def helper(): ..."}, "engine/run.py", False),
        ({"conftest.py": ""}, "engine/run.py", False),
        ({"src/conftest.py": ""}, "src/engine/run.py", False),
        ({"engine/conftest.py": "", "pyproject.toml": "[project]\nname = 'Engine'"}, "engine/run.py", False),
        ({"engine/conftest.py": "", "pyproject.toml": "[project]\nname = 'other'"}, "engine/run.py", True),
        ({"engine/test_a.py": A_TEST, "setup.cfg": "[options]\npackages = engine"}, "engine/run.py", False),
        ({"engine/conftest.py": "", "setup.py": "setup(packages=find(include=['engine.*']))"}, "engine/a.py", False),
        ({"engine/conftest.py": "", "pyproject.toml": "[tool.hatch.build]\npackages=['engine']"}, "engine/a.py", False),
    ],
)
def test_what_is_test_code(scratch, files, path, expected):
    for name, text in {path: "", "engine/__init__.py": "", **files}.items():
        scratch.write(name, text)
    assert Boundary(Files(str(scratch.root)), ["lab"]).is_test_code(str(scratch.root / path)) == expected


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        ("Engine(MODEL, 2)", "feature=TP,W8A8"),
        ("Engine().resize(2)", "feature=TP"),
        ("Engine.plan(2)", "feature=TP"),
        ("Engine(EngineConfig('m', 2))", "feature=TP"),
        ("Engine()", ""),
        ("warm_up(); parser()", ""),
        ("EngineConfig('m', 2)", ""),
        ("os.start(EngineConfig('m', 2).model)", ""),
        ("os.parser.add_argument('--eager'); os.start.assert_called_once_with(tp=2)", ""),
        ("rename(tp=2)", "feature=TP"),
        ("drop(tp=2)", ""),
        ("options = {'tp': 2}; os.start(cards=options['tp'])", "feature=TP"),
        ("os.environ['tp'] = '2'; reset()", ""),
        ("os.start(eager=[])", ""),
    ],
)
def test_what_is_handed_on(suite, body, shown):
    helpers = "def rename(tp): os.start(f'-n {tp}')\ndef drop(tp): os.start()\n"
    helpers += "def reset(): os.environ['tp'] = '1'; os.start()\n"
    found = claims(suite, f"from engine import *\n{helpers}def test_a(): {body}")
    assert found == [f"test_a {shown}".strip()]


def test_a_literal_in_the_function_that_is_called_is_possible(suite):
    assert not is_called_false(suite, "def test_a(): warm_up()")
    assert not is_called_false(suite, "def test_a(): Engine()", "eager")
    assert is_called_false(suite, "def test_a(): Engine()")
    assert "TEST_HELPERS" in read(suite).findings[0].message
    assert is_called_false(suite, "def test_a(): os.start()") and "TEST_HELPERS" not in read(suite).findings[0].message
    suite.configure(TAXONOMY + "TEST_HELPERS = ['python/engine']")
    assert claims(suite, "from engine import *\ndef test_a(): Engine()") == ["test_a feature=TP"]


def test_a_wrong_helper_path_is_named(suite):
    assert suite.configure(TAXONOMY + "TEST_HELPERS = ['gone']").cli("check").refused("TEST_HELPERS", "'gone'")


@pytest.mark.parametrize(
    "source",
    [
        "def test_a(): os.logger.info('starting', tp=2)",
        "def test_a(): os.set('tp', 2)",
        "def test_a(): os.run(os.rewrite(['--tp', '1']))",
        "def test_a():\n import re; os.run(re.sub('1', '2', '--tp 1'))",
        "def wide(): os.start(tp=2)\ndef test_a(): os.hooks.start = wide",
        "def wide(n):\n if n: return wide(n - 1)\n os.start(tp=2)\ndef test_a(): wide(3)",
        "def wide(*words): os.start(tp=2)\ndef test_a(): wide(*os.words)",
        "def wide(): os.start(tp=2); raise KeyError\ndef test_a():\n try: wide()\n except KeyError: pass",
        "class Wide:\n def options(self): return {'tp': 2}\ndef test_a(): os.start(Wide())",
        "class Wide:\n def __exit__(self, *_): os.start(tp=2)\ndef test_a():\n with Wide(): pass",
        "class TestA(os.Base):\n def options(self): return {'tp': 2}\n def test_a(self): self.run()",
        "class TestA:\n def teardown_method(self): os.start(tp=2)\n def test_a(self): ...",
        "N = 1\ndef test_a(monkeypatch): monkeypatch.setattr(__name__ + '.N', 2); os.start(tp=N)",
        "import library\ndef test_a(): library.N = 2; library.start()",
        "import library\ndef test_a(monkeypatch): monkeypatch.setattr(library, 'N', 2); library.start()",
        "import library\ndef wide(module): module.wide()\ndef test_a(): wide(library)",
    ],
)
def test_a_true_label_is_not_called_false(suite, source):
    suite.write("library.py", "import os\nN = 1\ndef start(): os.start(tp=N)\ndef wide(): os.start(tp=2)")
    assert not is_called_false(suite, source)


def test_a_limit_keeps_what_was_shown(suite):
    deep = "".join(f"def step{n}(x):\n for k in 'abcdef'.split('c'): step{n + 1}([k, x])\n" for n in range(30))
    suite.write("library.py", f"import os\n{deep}def step30(x): os.start(x)")
    source = "from library import step0\ndef test_a(): os.start(eager=True); step0({'tp': 1})"
    assert claims(suite, source) == ["test_a feature=eager ?"]


@pytest.mark.parametrize(
    "body",
    [
        "launch([\n'--port',\n'--eager',  # here\n])",
        "launch(['''serve\n--port 80\n--eager --note # here\n'''])",
        "join([\n'serve',\n'--eager',  # here\n])",
        "spread({\n'port': 80,\n'eager': 1,  # here\n})",
        "join([\n'serve',\n'big-w8a8',  # here\n])",
    ],
)
def test_the_place_is_where_it_is_written(suite, body):
    launchers = "def launch(words): os.run([str(each) for each in words])\ndef join(words): os.run(' '.join(words))\n"
    suite.write("library.py", f"import os\n{launchers}def spread(d): os.run([f'--{{k}}={{v}}' for k, v in d.items()])")
    (case,) = read(suite, f"from library import *\ndef test_a(): {body}").cases
    ((position, *_),) = case.code.shown.values()
    assert "# here" in suite.read(position.path).split("\n")[position.line - 1]


def test_tests_whose_dimensions_are_all_derived_need_no_marker(suite):
    assert read(suite, "def test_a(): ...", require=["tests"]).findings == []
    suite.configure(TAXONOMY + "ALLOWED_VALUES['arch'] = ['moe']")
    assert "(arch=...)" in read(suite, require=["tests"]).findings[0].message


def test_init_proposes_what_conftests_import_and_the_project_does_not_ship(scratch):
    for package in "engine", "utilities", "unused":
        scratch.write(f"{package}/__init__.py", "")
    scratch.write("pyproject.toml", "[project]\nname = 'engine'")
    scratch.write("tests/conftest.py", "import engine, os\nfrom utilities import start")
    assert 'TEST_HELPERS = ["utilities"]' in scratch.cli("init").out


@pytest.mark.parametrize(("body", "is_shown"), [("...", True), ("return model", False)])
def test_a_stub_stands_for_code_elsewhere(scratch, body, is_shown):
    scratch.configure(TAXONOMY).write("stubs.py", f"def start(model, **settings): {body}")
    scratch.write("test_a.py", "import stubs\ndef test_a(): stubs.start('m', tp=2)")
    assert ("feature=TP" in scratch.cli("list").out) is is_shown
