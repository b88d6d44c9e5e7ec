"""Unknown is not missing: what makes a test inexact, and what does not."""

import pytest
from reading import POLICY, claims, read
from support import TAXONOMY


@pytest.mark.parametrize(
    ("decorator", "exact"),
    [
        ("unknown.wrap(pytest.mark.slow)", False),
        ("getattr(pytest.mark, os.name)", False),
        ("pytest.mark.slow if os.name else waits", False),
        ("os.name and cover(arch='moe')", False),
        ("functools.partial(slow)", False),
        ("wrapper", False),
        ("followed", True),
        ("looped(1)", False),
        ("indirect", False),
        ("by_hand", False),
        ("Feature()", False),
        ("broken.anything", False),
        ("pytest.mark.parametrize('n', looped(1))", False),
        ("pytest.mark.parametrize('n', [*map(row, os.listdir())])", False),
        ("pytest.mark.parametrize('n', filter(None, [row(1)]))", False),
        ("pytest.mark.parametrize('n', [pytest.param(1, marks=looped(1))])", False),
        ("pytest.mark.parametrize('n', [pytest.param(1, **os.environ)])", True),
        ("pytest.mark.parametrize('n', os.listdir())", True),
        ("pytest.mark.parametrize('n', [Feature, waits(1)])", True),
        ("unknown.wrap(1, Feature)", True),
        ("waits", True),
    ],
)
def test_unknown_is_not_missing(project, decorator, exact):
    project.configure(TAXONOMY + "ALLOWED_VALUES['speed'] = ['slow']\nDIM_SOURCES = {'speed': 'mark'}")
    project.write("broken.py", "import pytest\nanything = pytest.mark.slow(")
    helpers = """
    import broken
    slow = pytest.mark.slow
    def waits(function: pytest.mark.slow):
        local = waits
        return local(function)
    def wrapper(function): return functools.reduce(lambda f, mark: mark(f), [slow], function)
    def followed(function): return slow(function)
    def indirect(function): return wrapper(function)
    def by_hand(function): function.pytestmark = []
    def row(n): return pytest.param(n, marks=slow)
    def looped(n):
        for _ in range(n):
            yield pytest.mark.slow
    class Feature:
        def __call__(self, function): return slow(function)
    """
    read(project, helpers, "helpers.py")
    result = read(project, f"from helpers import *\n@{decorator}\ndef test_a(): ...", require=["tests"])
    assert [case.exact for case in result.cases] == [exact]
    assert [finding.code for finding in result.findings] == ["COV009"][:exact]


def test_a_conditional_pytestmark_is_inexact(project):
    assert claims(project, "if os.name:\n pytestmark = cover(arch='moe')\ndef test_a(): ...") == ["test_a ?"]
    source = "pytestmark = [cover(arch='moe')]\nif os.name:\n pytestmark.append(cover(arch='dense'))\ndef test_a(): ..."
    assert claims(project, source) == ["test_a arch=moe ?"]


def test_too_many_combinations_are_inexact(project):
    project.configure("ALLOWED_VALUES = {'note': None}")
    table = "@pytest.mark.parametrize('n', [pytest.param(n, marks=cover(note=n)) for n in range(50)])\n"
    assert len(claims(project, table + "def test_a(): ...")) == 50
    assert claims(project, table * 3 + "def test_a(): ...") == ["test_a ?"]


@pytest.mark.parametrize(
    "source",
    [
        "if os.name:\n pytestmark = [pytest.mark.filterwarnings('ignore')]\n@moe",
        "@moe\n@(pytest.mark.skip if os.name else pytest.mark.other)",
        "@moe\n@os.wrap(pytest.mark.skipif(os.name, reason=''))",
        "@moe\n@pytest.mark.parametrize('n', filter(None, [pytest.param(1, marks=pytest.mark.xfail)]))",
        "@(moe if os.name else compose(moe, pytest.mark.skip))",
    ],
)
def test_doubt_about_marks_that_mean_nothing_to_the_taxonomy(project, source):
    assert claims(project, f"moe = cover(arch='moe')\n{source}\ndef test_a(): ...") == ["test_a arch=moe"]


def test_doubt_about_skipif_matters_where_there_are_gates(project):
    project.configure(POLICY)
    assert claims(project, "@os.wrap(pytest.mark.skipif(os.name, reason=''))\ndef test_a(): ...") == ["test_a ?"]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("class TestA(os.make()):\n def test_a(self): ...", "2: its base class"),
        ("from broken import Base\nclass TestA(Base):\n def test_a(self): ...", "3: it needs broken.py"),
        ("from broken import *\ndef test_a(): ...", "1: it needs broken.py"),
        ("class TestA:\n __test__ = bool(os.name)\n def test_a(self): ...", "3: whether it is collected"),
        ("__test__ = os.name\ndef test_a(): ...", "2: whether it is collected"),
        ("if os.name: import nose as pytest\n@pytest.mark.e2e_coverage()\ndef test_a(): ...", "3: marks are involved"),
        ("\n@cover(arch=os.name)\ndef test_a(): ...", "3: a value of e2e_coverage"),
        ("@cover(**os.environ)\ndef test_a(): ...", "2: the **arguments"),
        ("@(os.wrap if os.name else cover(arch='moe'))\ndef test_a(): ...", "2: whether e2e_coverage is applied"),
        ("R = range(9000)\n@os.wrap([a for a in R for b in R])\ndef test_a(): ...", "3: it takes too many steps"),
    ],
)
def test_the_cause_names_a_file_and_a_line(project, source, cause):
    project.write("broken.py", "match = (")
    result = read(project, source, require=["tests"])
    (case,) = result.cases
    assert not case.exact and case.doubts.reason.startswith(f"tests/test_a.py:{cause}")
    assert "COV009" not in [finding.code for finding in result.findings]


def test_what_pytest_does_and_does_not_collect(project):
    source = """
    import abc, collections, typing
    TestPair = collections.namedtuple("TestPair", "a b")
    class TestTuple(collections.namedtuple("Base", "a")):
        def test_a(self): ...
    class TestShape(typing.Protocol):
        def test_a(self): ...
    class TestAbstract(abc.ABC):
        @abc.abstractproperty
        def name(self): ...
        def test_a(self): ...
    class Arch(enum.Enum):
        moe = 1
        mixture = 1
    @cover(arch=Arch.mixture.name)
    def test_alias(): ...
    test_lambda = lambda: None
    test_data = map(test_lambda, [])
    class Unit(unittest.TestCase):
        def test_a(self): ...
    suite = unittest.makeSuite(Unit)
    """
    assert claims(project, source) == ["Unit::test_a", "test_alias arch=moe", "test_lambda"]


def test_a_class_with_a_fallback_keeps_its_tests(project):
    source = "try:\n class TestA:\n  def test_a(self): ...\nexcept AttributeError:\n class TestA: ..."
    assert claims(project, source) == ["TestA::test_a ?"]
