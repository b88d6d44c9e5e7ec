"""Helpers with guards and branches, lambdas, decorators that apply marks, and factories of such decorators."""

import textwrap

import pytest
from reading import assert_annotated, claims, read

HELPERS = {
    "guard": """
        def covers(arch):
            if arch not in ARCHS:
                raise ValueError(arch)
            return cover(arch=arch)
    """,
    "settled branches": """
        def covers(arch, fast=True, extra=None):
            marks = []
            if extra is not None:
                marks.append(cover(arch="dense"))
            elif fast:
                marks.append(cover(arch=arch))
            else:
                return None
            return marks[0]
    """,
    "the only arm that gets past": """
        def covers(arch):
            if os.name:
                mark = cover(arch=arch)
            else:
                raise OSError
            return mark
    """,
    "lambda": "covers = lambda arch: cover(arch=arch)",
    "factory": """
        def covers(arch):
            def decorate(function):
                return cover(arch=arch)(function)
            return decorate
    """,
    "factory of a lambda": "def covers(arch): return lambda function: cover(arch=arch)(function)",
    "factory that returns early": """
        def covers(arch):
            mark = cover(arch=arch)
            def decorate(function): return mark(function)
            if arch:
                return decorate
            mark = pytest.mark.skip
            return decorate
    """,
    "in place, and a skip that may follow": """
        def covers(arch):
            def decorate(function):
                cover(arch=arch)(function)
                if os.name:
                    function = pytest.mark.skip(function)
                return function
            return decorate
    """,
    "wrapper": """
        def covers(arch):
            def decorate(function):
                @cover(arch=arch)
                @functools.wraps(function)
                def wrapper(*args): return function(*args)
                return wrapper
            return decorate
    """,
    "twelve deep": "def f0(arch): return cover(arch=arch)\n"
    + "".join(f"def f{n + 1}(arch): return f{n}(arch)\n" for n in range(12))
    + "covers = f12",
}


@pytest.mark.parametrize("is_imported", [False, True])
@pytest.mark.parametrize("name", HELPERS)
def test_followed_and_judged_at_the_call(project, name, is_imported):
    start = "ARCHS = os.listdir()\n" + textwrap.dedent(HELPERS[name])
    if is_imported:
        assert not read(project, start, "helpers.py").findings
        start = "from helpers import covers"
    assert claims(project, f"{start}\n@covers('moe')\ndef test_a(): ...") == ["test_a arch=moe"]
    assert_annotated(project, f"{start}\n@covers('meo')  # => COV003 meo\ndef test_a(): ...")


def test_what_a_factory_assembles_or_leaves_out_is_reported_at_the_call(project):
    factory = """
    def covers(feature, **more):
        def decorate(function):
            return cover(feature=f"{feature}_lora", parallel="XP", **more)(function)  # => COV003 XP
        return decorate
    """
    assert_annotated(project, factory, "helpers.py")
    source = """
    from helpers import covers
    @covers("multi", arch="moe")
    @covers("many", arch="moe")  # => COV003 covers
    @covers("multi")  # => COV001 covers
    def test_a(): ...
    """
    assert_annotated(project, source)


def test_branches_that_are_not_settled_are_arms(project):
    source = """
    def covers(arch):
        if os.name:
            return cover(arch=arch)
        return cover(arch=arch + "e")
    @covers("mo")  # => COV003 mo
    def test_a(): ...
    """
    assert_annotated(project, source)
    assert claims(project) == ["test_a ?"]


@pytest.mark.parametrize(
    "body",
    [
        "\n for mark in os.pick([moe]): function = mark(function)\n return function",
        "\n for name in dir(function): moe(getattr(function, name))\n return function",
        "\n for name in dir(function): setattr(function, name, moe(getattr(function, name)))\n return function",
        "\n function.pytestmark = [moe]\n return function",
        "return os.wrap(moe(function))",
        "return decorate(moe(function))",
        "return moe(function) if os.name else function",
    ],
)
def test_a_decorator_that_cannot_be_followed_is_doubt(project, body):
    source = f"moe = cover(arch='moe')\ndef decorate(function): {body}\n@decorate\ndef test_a(): ..."
    assert claims(project, source) == ["test_a ?"]


def test_the_search_for_a_mention_has_no_limit(project):
    chain = "".join(f"def f{n + 1}(): return os.wrap(f{n})\n" for n in range(200))
    source = f"def f0(): return cover(arch='moe')\n{chain}@f200()\ndef test_a(): ..."
    assert claims(project, source) == ["test_a ?"]
    assert claims(project, source.replace("cover(arch='moe')", "pytest.mark.skip")) == ["test_a"]


def test_a_long_table_of_appends(project):
    rows = "".join(f"ROWS.append(pytest.param({n}, marks=cover(arch='moe')))\n" for n in range(3000))
    source = f"ROWS = []\n{rows}@pytest.mark.parametrize('n', ROWS)\ndef test_a(n): ..."
    assert claims(project, source) == ["test_a arch=moe"]


def test_a_helper_that_calls_itself_in_a_comprehension_is_not_followed_to_the_limit(project):
    source = """
        def spread(mark):
            return [spread(each) for each in (mark, mark)]
        @pytest.mark.parametrize("x", spread(pytest.param(1, marks=cover(arch="moe"))))
        def test_a(x): pass
    """
    (case,) = read(project, source).cases
    assert not case.exact and "too many steps" not in case.doubts.reason


def test_an_unknown_value_keeps_its_doubt_through_a_function_that_mentions_no_mark(project):
    source = """
        def same(value):
            return value
        @same(os.pick(cover(arch="moe")))
        def test_a(): pass
    """
    (case,) = read(project, source).cases
    assert not case.exact and not case.values
