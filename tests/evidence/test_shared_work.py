"""Code that many tests share is read once, and each of them still gets its own answer."""

import pytest
from reading import read

from flake8_e2e_coverage._infer.budget import Budget

TAXONOMY = """
ALLOWED_VALUES = {"parallel": ["TP"]}
VALUE_EVIDENCE = {"parallel=TP": "tp > 1"}
INFERRED_DIMS = {"parallel"}
"""


def lines_shown(scratch, source):
    cases = read(scratch.configure(TAXONOMY), source).cases
    lines = scratch.read("tests/test_a.py").split("\n")
    return [[lines[each.position.line - 1] for each in case.code.shown.values()] for case in cases]


@pytest.mark.parametrize("call", ["start(2)", "start(n=2)", "spread(tp=2)", "run(['--tp', '2'])"])
def test_equal_arguments_are_shown_where_each_is_written(scratch, call):
    helpers = "def start(n, tp=0): engine(tp=n)\ndef spread(**more): engine(**more)\ndef run(words): engine(words)\n"
    scratch.write("library.py", helpers)
    tests = [f"def test_{name}(): {call}" for name in "abc"]
    assert lines_shown(scratch, "\n".join(["from library import *", *tests])) == [[each] for each in tests]


def test_a_constant_that_is_both_passed_and_read_stays_where_it_is(scratch):
    scratch.write("library.py", "def launch(n): engine(tp=n)")
    source = "from library import launch\nTP = 2\ndef start(n): launch(TP)\n"
    assert lines_shown(scratch, source + "def test_a(): start(TP)\ndef test_b(): start(2)") == [["TP = 2"]] * 2


@pytest.mark.parametrize(
    ("head", "step", "test"),
    [
        ("def start(n):", "engine.step(n)", "(): start(2)"),
        ("def start(n):", "kept{n} = engine.step({n})", "(): start({n})"),
        ("def start(n=0):", "found['key{n}'] = 1", "(): len(start())"),
        ("@pytest.fixture\ndef options(request):", "found['key{n}'] = 1", "(options): pass"),
    ],
)
def test_the_steps_grow_no_faster_than_the_code(scratch, monkeypatch, head, step, test):
    def steps(size):
        body = "".join(f"    {step.format(n=n)}\n" for n in range(size))
        tests = "".join(f"def test_{n}{test.format(n=n)}\n" for n in range(size))
        spent.clear()
        read(scratch, f"{head}\n    found = {{}}\n{body}    return found\n{tests}")
        return len(spent)

    spent, spend = [], Budget.spend
    monkeypatch.setattr(Budget, "spend", lambda budget, count: spent.append(spend(budget, count)))
    scratch.configure(TAXONOMY)
    assert steps(100) <= 12 * steps(10)


def test_a_constant_that_comes_from_a_property_serves_every_file(scratch):
    library = "class Config:\n    @property\n    def model(self): return engine.make()\nMODEL = Config().model"
    scratch.configure(TAXONOMY).write("library.py", library)
    for name in "ab":
        scratch.write(f"test_{name}.py", "from library import MODEL\ndef test_it(): engine(MODEL, tp=2)")
    assert [each["values"] for each in scratch.json("list")["tests"]] == [{"parallel": ["TP"]}] * 2


@pytest.mark.parametrize(
    ("body", "plain", "other"),
    [
        ("engine(tp=2 if isinstance(x, list) else 1)", "('a',)", "['a']"),
        ("os.environ[x] = n", "engine('other')", "engine('tp')"),
    ],
)
def test_arguments_that_only_look_alike_are_traced_apart(scratch, body, plain, other):
    source = f"def start(x, n): {body}\ndef test_a(): start({plain}, 2)\ndef test_b(): start({other}, 2)"
    cases = read(scratch.configure(TAXONOMY), source).cases
    assert [bool(case.code.shown) or not case.exact for case in cases] == [False, True]


@pytest.mark.parametrize(
    "body",
    [
        "a = n; b = a; engine(tp=b)",
        "a = {}; b = a; b['tp'] = n; engine(**a)",
        "a = {}; b = [a]; b[0] = dict(tp=n); engine(b)",
        "SHARED['tp'] = n; engine(**SHARED)",
        "def inner(): engine(tp=a)\n    a = n; inner()",
        "if n == 1: return\n    engine(tp=2)",
    ],
)
def test_an_argument_reaches_statements_that_do_not_name_it(scratch, body):
    source = f"SHARED = {{}}\ndef start(n):\n    {body}\ndef test_a(): start(1)\ndef test_b(): start(2)"
    first, second = read(scratch.configure(TAXONOMY), source).cases
    assert not first.code.shown
    assert second.code.shown or not second.exact


@pytest.mark.parametrize("call", ["inner()", "run(inner)", "outer()", "engine(tp=run(give))", "run(Inner())"])
def test_an_inner_function_sees_its_variables_as_they_are_at_each_call(scratch, call):
    source = f"""
    def run(work): return work()
    def test_it():
        def inner(): engine(tp=n)
        def outer(): inner()
        def give(): return n
        class Inner:
            def __call__(self): engine(tp=n)
        n = 1
        {call}
        n = 2
        {call}
    """
    cases = read(scratch.configure(TAXONOMY), source).cases
    assert [bool(case.code.shown) for case in cases] == [False, True]


def test_what_all_calls_share_can_replace_what_one_of_them_stored(scratch):
    helper = "from os import environ\ndef start(n): os.environ['tp'] = n; environ['tp'] = '1'; engine()\n"
    cases = read(scratch.configure(TAXONOMY), helper + "def test_a(): start('2')\ndef test_b(): start('4')").cases
    assert [(case.code.shown, case.exact) for case in cases] == [({}, True)] * 2
