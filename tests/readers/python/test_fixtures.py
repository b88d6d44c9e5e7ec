"""Marks on a fixture's parameters reach each test that pytest gives the fixture to."""

import json

import pytest
from reading import claims, read

TAXONOMY = """
ALLOWED_VALUES = {"stage": ["smoke", "nightly"], "cards": ["one", "two"]}
DIM_SOURCES = {"stage": "mark", "cards": "mark"}
REQUIRED_DIMS = {"stage"}
"""
FILES = {
    "conftest.py": """
        import pytest
        pytest_plugins = ["plugins.cards"]
        ROWS = [pytest.param(1, marks=pytest.mark.smoke), pytest.param(2, marks=pytest.mark.nightly)]
        @pytest.fixture(params=ROWS)
        def engine(request): ...
        @pytest.fixture(name="model", params=ROWS[:1])
        def make_model(request): ...
        @pytest.fixture
        def client(engine): ...
        def parametrized(mark):
            @pytest.fixture(params=[pytest.param(0, marks=mark)])
            def made(request): ...
            return made
        late = parametrized(pytest.mark.nightly)
    """,
    "plugins/cards.py": """
        import pytest
        @pytest.fixture(params=[pytest.param(2, marks=pytest.mark.two)])
        def cards(request): ...
    """,
    "test_uses.py": """
        import unittest, pytest
        def test_argument(engine): ...
        def test_default(engine=None): ...
        def test_through_another(client): ...
        def test_renamed(model, cards): ...
        def test_made(late): ...
        @pytest.mark.usefixtures("model")
        class TestUses:
            def test_a(self): ...
        @pytest.mark.parametrize("engine", [3], indirect=True)
        def test_indirect(engine): ...
        @pytest.mark.parametrize("client, n", [(3, 4)])
        def test_direct(client, n): ...
        @pytest.mark.parametrize(["client", "n"], [(3, 4)], indirect=["client"])
        def test_indirect_keeps_what_it_asks_for(client, n): ...
        @pytest.mark.parametrize("engine", [3])
        def test_replaced_below(client): ...
        class Base:
            @pytest.fixture(autouse=True, params=[pytest.param(1, marks=pytest.mark.one)])
            def always(self, request): ...
        class TestInherits(Base):
            def test_a(self): ...
            class TestInner:
                @staticmethod
                def test_b(model): ...
        class TestOverrides:
            @pytest.fixture
            def engine(self): ...
            def test_a(self, client): ...
    """,
    "inner/conftest.py": """
        import pytest
        from plugins.cards import cards as more_cards
        @pytest.fixture
        def engine(engine): ...
        @pytest.fixture(params=[])
        def model(request): ...
    """,
    "inner/test_overrides.py": """
        def test_builds_on_it(engine): ...
        def test_no_parameters(model): ...
        def test_imported(more_cards): ...
    """,
}


@pytest.fixture
def staged(scratch):
    return scratch.configure(TAXONOMY)


def test_as_pytest_gives_them(staged):
    for name, text in FILES.items():
        staged.write(name, text)
    assert staged.pytest("--collect-only", "--e2e-coverage-json=live.json").status == 0
    live, static = json.loads(staged.read("live.json"))["tests"], staged.json("list")["tests"]
    assert sum(bool(test["values"]) for test in live) == 14

    def essentials(tests):
        return sorted((test["test"], str(test["values"]), test["exact"], test["status"]) for test in tests)

    assert essentials(static) == essentials(live)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("@pytest.mark.usefixtures(os.name)\ndef test_a(): ...", "test_a ?"),
        ("@pytest.mark.parametrize(os.name, [1])\ndef test_a(model): ...", "test_a stage=smoke ?"),
        ("@pytest.mark.parametrize(os.name, [1])\ndef test_a(other): ...", "test_a"),
        (
            "@pytest.fixture(params=ROWS, autouse=os.name)\ndef f(): ...\ndef test_a(): ...",
            "test_a ?",
        ),
        ("f = os.make(ROWS)\ndef test_a(f): ...", "test_a ?"),
        ("@pytest.fixture(params=os.listdir())\ndef f(): ...\ndef test_a(f): ...", "test_a"),
    ],
)
def test_doubt_about_fixtures(staged, source, expected):
    staged.write("conftest.py", FILES["conftest.py"])
    assert claims(staged, f"from conftest import ROWS\n{source}") == [expected]


def test_a_hook_that_may_add_marked_parameters(staged):
    hook = "def pytest_generate_tests(metafunc): metafunc.parametrize({}, {})"
    tests = "def test_a(n): ...\ndef test_b(m): ...\ndef test_c(): ..."
    marked = "[pytest.param(1, marks=pytest.mark.smoke)]"
    read(staged, hook.format("'n'", marked), "conftest.py")
    assert claims(staged, tests) == ["test_a ?", "test_b", "test_c"]
    read(staged, hook.format("metafunc.fixturenames[0]", marked), "conftest.py")
    assert claims(staged, tests) == ["test_a ?", "test_b ?", "test_c"]
    read(staged, hook.format("'n'", "metafunc.module.ROWS"), "conftest.py")
    assert claims(staged, tests) == ["test_a", "test_b", "test_c"]
    assert claims(staged, f"ROWS = {marked}\n{tests}") == ["test_a ?", "test_b", "test_c"]


def test_a_conftest_that_cannot_be_parsed(staged):
    staged.write("conftest.py", "match = (")
    (case,) = read(staged, "def test_a(): ...").cases
    assert not case.exact and "conftest.py, which cannot be parsed" in case.doubts.reason


@pytest.mark.parametrize(
    ("rows", "name"),
    [
        ("[SMOKE, pytest.param(2, id='windows')]", "'windows'"),
        ("[SMOKE, 2], ids=['linux', 'windows']", "'windows'"),
        ("[SMOKE, 'cuda']", "'cuda'"),
        ("[SMOKE, pytest.param(os.name, marks=pytest.mark.two)]", "'os.name'"),
        ("[SMOKE, (1, 2)]", "'(1, 2)'"),
    ],
)
def test_the_parameter_that_lacks_a_label_is_named(staged, rows, name):
    source = (
        f"SMOKE = pytest.param(1, marks=pytest.mark.smoke)\n@pytest.mark.parametrize('n', {rows})\ndef test_a(n): 0"
    )
    (finding,) = read(staged, source, require=["tests"]).findings
    assert f"test_a with the parameter {name} is not classified" in finding.message


def test_no_parameter_is_named_if_all_lack_it(staged):
    source = "@pytest.mark.parametrize('n', [1, pytest.param(2, marks=pytest.mark.two)])\ndef test_a(n): ..."
    (finding,) = read(staged, source, require=["tests"]).findings
    assert "test_a is not classified" in finding.message
