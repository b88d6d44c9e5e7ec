"""Unknown is not missing: what makes a test inexact, and what does not."""

import pytest
from reading import claims, read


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
    source = "pytestmark = [cover(arch='moe')]\nif os.name:\n pytestmark.append(pytest.mark.skip)\ndef test_a(): ..."
    assert claims(project, source) == ["test_a arch=moe ?"]


def test_too_many_combinations_are_inexact(project):
    project.configure("ALLOWED_VALUES = {'note': None}")
    table = "@pytest.mark.parametrize('n', [pytest.param(n, marks=cover(note=n)) for n in range(50)])\n"
    assert len(claims(project, table + "def test_a(): ...")) == 50
    assert claims(project, table * 3 + "def test_a(): ...") == ["test_a ?"]
