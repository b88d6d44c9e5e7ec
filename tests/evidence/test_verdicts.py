"""What counts as a test's code, what counts as a setting in it, and what follows for its claims."""

import json
import textwrap

import pytest
from reading import HEAD, claims, read

from flake8_e2e_coverage import TaxonomyError, load_taxonomy

TAXONOMY = """
ALLOWED_VALUES = {"parallel": ["TP", "EP"], "mode": ["eager", "graph"], "weights": ["BF16", "W8A8"]}
MULTI_VALUE_DIMS = {"parallel"}
REQUIRED_DIMS = {"mode"}
VALUE_EVIDENCE = {
    "parallel=TP": ["tp_size > 1"],
    "parallel=EP": ["experts.enabled"],
    "mode=eager": ["eager", "FORCE_EAGER"],
    "mode=graph": ["capture == 'FULL'", "backend ~ graph$"],
    "weights=W8A8": ["~ (?i)-w8a8"],
}
IGNORED_EVIDENCE = ["draft.eager"]
"""
INFERRING = TAXONOMY + "INFERRED_DIMS = {'mode', 'weights'}\nDIM_DEFAULTS = {'tests': {'weights': 'BF16'}}\n"
LIBRARY = """
import dataclasses, functools, json, os, shlex
FOUR = {"tp_size": 4}
CASES = {"big": FOUR, "small": {"tp_size": 1}}
DRAFT = {"eager": True}
MODEL = os.path.join("models", "big-w8a8")
class Runner:
    def __init__(self, model="", tp_size=1, **more): os.start(tp_size=tp_size, **more)
    def __enter__(self): os.start(capture="FULL")
    def widen(self): os.start(tp_size=2)
class Wide(Runner):
    def __init__(self): super().__init__(tp_size=8)
@dataclasses.dataclass
class Case:
    model: str
    tp_size: int = 1
def start(config): Runner(**config)
def wide(tp_size=2): os.start(tp_size)
def defaults(): return {"model": "small"}
def widen(config): config.update(FOUR)
def narrow(config): config["tp_size"] = 1
class Launcher:
    def __init__(self, cards): self.cards = cards
    def __call__(self): return self.runner
    @property
    def runner(self): return Runner(tp_size=self.cards)
def load(): return os.load("config.yaml")
"""
CONFTEST = "@pytest.fixture\ndef server(): return os.start(tp_size=2)"


@pytest.fixture
def suite(scratch):
    scratch.configure(TAXONOMY).write("library.py", LIBRARY)
    scratch.write("conftest.py", HEAD + CONFTEST)
    return scratch


def verdict(suite, source, value="parallel=TP"):
    """Return "shown", "absent", or "open" for what is unsure or possible."""
    name, _, text = value.partition("=")
    label = f"pytestmark = cover(**{{'mode': '', {name!r}: {text!r}}})\nfrom library import *\nmark = pytest.mark\n"
    result = read(suite, label + textwrap.dedent(source))
    if any(finding.code == "COV008" and finding.test.endswith("test_a") for finding in result.findings):
        return "absent"
    cases = [case for case in result.cases if case.test.endswith("test_a")]
    return "shown" if any((name, text) in case.code.shown for case in cases) else "open"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Runner(tp_size=2)", "shown"),
        ("Runner('m', 2)", "shown"),
        ("Case('m', 2)", "open"),
        ("Runner(**FOUR)", "shown"),
        ("Runner(**CASES['big'])", "shown"),
        ("config = {}; config['tp_size'] = 2", "open"),
        ("config = {}; config.update(tp_size=2)", "open"),
        ("os.run(['--tp-size', '2'])", "shown"),
        ("os.run(['--tp-size', str(2), '--other'])", "shown"),
        ("n = 2; os.run([f'--tp-size={n}'])", "shown"),
        ("""os.run(['--config', '{"tp_size": 2}'])""", "shown"),
        ("[Runner(tp_size=n) for n in (1, 2)]", "shown"),
        ("os.spawn(lambda: Runner(tp_size=2))", "open"),
        ("Runner(tp_size=os.cpu_count())", "open"),
        ("os.run([f'--tp-size={os.cpu_count()}'])", "open"),
        ("Runner(**load())", "open"),
        ("Runner(**os.load())", "open"),
        ("Runner().widen()", "shown"),
        ("\n with Runner() as runner: runner.widen()", "shown"),
        ("Wide()", "shown"),
        ("wide()", "shown"),
        ("os.run('serve --tp-size 2'.split())", "shown"),
        ("config = os.config(); config.tp_size = 2", "shown"),
        ("setattr(os.config, 'tp_size', 2)", "shown"),
        ("os.run('--tp-size {n}'.format(n=2))", "shown"),
        ("os.run('--tp-size %d' % 2)", "shown"),
        ("os.run(f'serve {os.model} --tp-size {1 + 1} --port {os.port}')", "shown"),
        ("os.run(shlex.split('--tp-size 1') + ['--tp-size', '2'])", "shown"),
        ("os.run(['--config', json.dumps({'tp_size': 2, 'port': os.port})])", "shown"),
        ("os.run(os.EngineConfig(tp_size=2))", "shown"),
        ("functools.partial(Runner, tp_size=2)('m')", "shown"),
        ("Runner(**dataclasses.asdict(dataclasses.replace(Case('m'), tp_size=2)))", "shown"),
        ("os.Process(target=wide, args=(2,)).start()", "shown"),
        ("config = {}; widen(config); Runner(**config)", "shown"),
        ("Launcher(2)()", "shown"),
        ("Launcher(2).runner", "shown"),
        ("\n if os.name: Runner(tp_size=2)\n else: Runner(tp_size=4)", "shown"),
        ("\n c = {}\n if os.name: c['tp_size'] = 2\n else: c.update(FOUR)\n Runner(**c)", "shown"),
        ("\n f = []\n if os.name: f += ['--tp-size=2']\n else: f += ['--tp-size=4']\n os.run(f)", "shown"),
        ("\n for n in range(4): wide(n)", "shown"),
        ("\n if os.name: pytest.skip()\n Runner(tp_size=2)", "shown"),
        ("\n n = 2 if os.name else 4\n try: Runner(tp_size=n)\n except OSError: pass", "shown"),
        ("\n config = dict(FOUR)\n if os.name: config['model'] = 'm'\n Runner(**config)", "shown"),
        ("\n flags = ['--tp-size', '2']\n if os.name: flags.append('--eager')\n os.run(flags)", "shown"),
        ("\n for name, value in FOUR.items(): setattr(os.config, name, value)", "shown"),
        ("\n match 'big':\n  case 'small': pass\n  case 'big' | 'huge': wide()", "shown"),
        ("\n if os.name: Runner(tp_size=2)", "open"),
        ("\n if os.name: return\n Runner(tp_size=2)", "open"),
        ("\n for _ in os.cards: Runner(tp_size=2)", "open"),
        ("\n try: os.start()\n except OSError: Runner(tp_size=2)", "open"),
        ("\n flags = ['--tp-size', '2']\n if os.name: flags += ['--tp-size', '1']\n os.run(flags)", "open"),
        ("\n os.environ['tp_size'] = '2'\n if os.name: os.environ['tp_size'] = '1'", "open"),
        ("os.name and Runner(tp_size=2)", "open"),
        ("Runner(**CASES[os.name])", "open"),
        ("Runner(**{**FOUR, **os.load()})", "open"),
        ("os.run(Launcher(2))", "open"),
        ("os.run('--tp-size $CARDS')", "open"),
        ("Runner(**{**FOUR, 'tp_size': 1})", "absent"),
        ("config = dict(FOUR); del config['tp_size']; Runner(**config)", "absent"),
        ("config = {}; config['tp_size'] = 2; config.pop('tp_size'); Runner(**config)", "absent"),
        ("config = dict(FOUR); size = int(config.pop('tp_size')); Runner(**config)", "absent"),
        ("config = dict(FOUR, wait=1); wait = float(config.pop('wait')); Runner(**config)", "shown"),
        ("config = dict(FOUR); narrow(config); Runner(**config)", "absent"),
        ("config = {'inner': dict(FOUR)}; config['inner']['tp_size'] = 1; os.start(**config)", "absent"),
        ("os.run(['--tp-size', '2', '--tp-size=1'])", "absent"),
        ("os.environ['tp_size'] = '2'; os.environ['tp_size'] = '1'; os.start()", "absent"),
        ("[Runner(**each) for each in CASES.values() if each['tp_size'] == 1]", "absent"),
        ("\n for each in CASES.values():\n  if each['tp_size'] > 1: continue\n  Runner(**each)", "absent"),
        ("\n for n in 1, 2:\n  Runner(tp_size=n)\n  break", "absent"),
        ("\n with pytest.raises(ValueError): Runner(tp_size=2)", "absent"),
        ("\n return\n Runner(tp_size=2)", "absent"),
        ("print('--tp-size 2'); assert os.start() == '--tp-size 2', '--tp-size 2'", "absent"),
        ("setattr(os.config, 'port', 2); Launcher(2)", "absent"),
        ("Runner()", "absent"),
        ("'''tp_size=2, --tp-size 2'''; Runner()  # tp_size=2", "absent"),
        ("Runner(tp_size=1); Case('m')", "absent"),
        ("Runner(**CASES['small'])", "absent"),
        ("Runner(**defaults())", "absent"),
        ("start({'model': 'm'})", "absent"),
        ("wide(1)", "absent"),
        ("os.run(['--tp-size', '1', '--eager'])", "absent"),
        ("\n config = {}\n if os.name: config['model'] = 'm'\n Runner(**config)", "absent"),
    ],
)
def test_settings_in_the_body(suite, body, expected):
    assert verdict(suite, f"def test_a(): {body}") == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("@pytest.mark.parametrize('n', [1, 2])\ndef test_a(n): Runner(tp_size=n)", "shown"),
        ("@pytest.mark.parametrize('m, n', [('m', 1), pytest.param('m', 2)])\ndef test_a(m, n): Runner(m, n)", "shown"),
        ("@pytest.mark.parametrize('c', [{'n': 1}, {'n': 2}])\ndef test_a(c): Runner(tp_size=c['n'])", "shown"),
        ("@pytest.mark.parametrize('c', CASES.values())\ndef test_a(c): start(c)", "shown"),
        ("@pytest.fixture\ndef n(): yield 2\ndef test_a(n): Runner(tp_size=n)", "shown"),
        (
            "@pytest.fixture(autouse=True, params=[FOUR])\ndef f(request): start(request.param)\ndef test_a(): ...",
            "shown",
        ),
        ("def run(n): Runner(tp_size=n)\ndef via(n): run(n)\ndef test_a(): via(1); via(2)", "shown"),
        ("class TestA:\n N = 2\n def run(self): Runner(tp_size=self.N)\n def test_a(self): self.run()", "shown"),
        ("class TestA(unittest.TestCase):\n def setUp(self): Runner(tp_size=2)\n def test_a(self): ...", "shown"),
        ("def test_a(server): ...", "shown"),
        ("class TestA:\n N = 1\n def setup(self): self.N = 2\n def test_a(self): Runner(tp_size=self.N)", "shown"),
        ("@pytest.mark.parametrize('n', [1])\ndef test_a(n): Runner(tp_size=n)", "absent"),
        ("@pytest.mark.parametrize('c', [{'tp_size': 1}, {}])\ndef test_a(c): Runner(**c)", "absent"),
        ("def run(n): Runner(tp_size=n)\ndef test_a(): run(1)\ndef test_b(): run(2)", "absent"),
        ("def run(wide):\n if wide: Runner(tp_size=2)\ndef test_a(): run(False)", "absent"),
        ("@pytest.fixture\ndef unused(): Runner(tp_size=2)\ndef test_a(): ...", "absent"),
        ("def test_a(request): request.getfixturevalue('server')", "shown"),
        ("def test_a(request): request.getfixturevalue(os.name)", "open"),
        ("@pytest.fixture\ndef server(server): ...\ndef test_a(server): ...", "shown"),
        ("@pytest.fixture\ndef server(): ...\ndef test_a(server): ...", "absent"),
        ("@pytest.fixture(params=[2])\ndef n(request): return request.param\ndef test_a(n): wide(n)", "shown"),
        ("class Base:\n def test_b(self): wide(self.N)\nclass TestA(Base):\n N = 2\n test_a = Base.test_b", "shown"),
        ("class TestA(os.Base):\n tp_size = 2\n def test_a(self): ...", "shown"),
        (
            "def f(): return [Case('m', 2)]\n@pytest.mark.parametrize('c', f())\ndef test_a(c): os.run(c)",
            "shown",
        ),
        (
            "def on(n): return lambda f: lambda: (wide(n), f())\n@on(2)\ndef test_a(): ...",
            "shown",
        ),
        ("@pytest.mark.parametrize('n', os.listdir())\ndef test_a(n): wide(n)", "open"),
        (
            "@pytest.mark.parametrize('n', [1, pytest.param(2, marks=mark.skip)])\ndef test_a(n): wide(n)",
            "absent",
        ),
        ("WIDE = False\ndef test_a():\n if WIDE: wide()", "absent"),
        ("def again(): again()\ndef test_a(): again()", "absent"),
    ],
)
def test_what_is_a_tests_code(suite, source, expected):
    assert verdict(suite, source) == expected


@pytest.mark.parametrize(
    ("source", "value", "expected"),
    [
        ("def test_a(): Runner(experts={'enabled': 1})", "parallel=EP", "shown"),
        ("def test_a(): Runner(experts=os.Config(enabled=True))", "parallel=EP", "shown"),
        ("def test_a(): experts = dict(enabled=True); os.run(experts)", "parallel=EP", "shown"),
        ("def test_a(): Runner(experts=os.config)", "parallel=EP", "open"),
        ("def test_a(): Runner(cache={'enabled': True})", "parallel=EP", "absent"),
        ("def test_a(): os.run(['--eager', *os.more])", "mode=eager", "shown"),
        ("os.environ['FORCE_EAGER'] = '1'\ndef test_a(): ...", "mode=eager", "shown"),
        ("def test_a(monkeypatch): monkeypatch.setenv('FORCE_EAGER', '1')", "mode=eager", "shown"),
        ("@os.patch(os.environ, {'FORCE_EAGER': '0'})\ndef test_a(): Runner(eager=False)", "mode=eager", "absent"),
        ("def test_a(): config = {'eager': True}; Runner(draft=config)", "mode=eager", "absent"),
        ("def test_a(): Runner(draft=DRAFT)", "mode=eager", "absent"),
        ("def test_a(): Runner(draft=DRAFT, eager=True)", "mode=eager", "shown"),
        ("def test_a(): Runner(backend='aclgraph')", "mode=graph", "shown"),
        ("def test_a():\n with Runner(): ...", "mode=graph", "shown"),
        ("def test_a(): Runner(MODEL)", "weights=W8A8", "shown"),
        ("def test_a(): '''big-w8a8'''", "weights=W8A8", "absent"),
        ("def test_a(): os.run(['--eager=False']); os.run(eager='false')", "mode=eager", "absent"),
        ("""def test_a(): os.run(['--draft', '{"eager": true}'])""", "mode=eager", "absent"),
        ("@pytest.mark.parametrize('n', [4, 8])\ndef test_a(n): os.run(f'big-w{n}a8')", "weights=W8A8", "shown"),
        ("def test_a(): os.run('--eager --no-eager')", "mode=eager", "absent"),
        ("def test_a(): os.start(draft=os.Draft(eager=True))", "mode=eager", "absent"),
        ("def test_a(): Runner(os.getenv('MODEL', 'big-w8a8'))", "weights=W8A8", "shown"),
        ("def test_a(): Runner(os.root / 'big-w8a8')", "weights=W8A8", "shown"),
        ("def size(m): return len(m)\ndef test_a(): size('big-w8a8')", "weights=W8A8", "shown"),
        ("def size(m): return os.sizes[m]\ndef test_a(): size('big-w8a8')", "weights=W8A8", "shown"),
        ("def lacks(m): pytest.xfail(f'no {m}')\ndef test_a(): lacks('big-w8a8')", "weights=W8A8", "absent"),
        ("def has(m): return m in os.models\ndef test_a(): has('big-w8a8')", "weights=W8A8", "absent"),
        ("@pytest.mark.skipif(os.name, reason='no big-w8a8')\ndef test_a(): ...", "weights=W8A8", "absent"),
        ("def test_a():\n if os.name.endswith('-w8a8'): pytest.skip('big-w8a8')", "weights=W8A8", "absent"),
        ("def test_a(): Runner({'a': 'big-w8a8', 'b': 'small'}['b'])", "weights=W8A8", "absent"),
        ("def test_a(): ...", "weights=BF16", "open"),
    ],
)
def test_kinds_of_clue(suite, source, value, expected):
    assert verdict(suite, source, value) == expected


def test_a_label_is_no_evidence_for_itself(suite):
    suite.configure(TAXONOMY + "VALUE_EVIDENCE = {'mode=eager': '~ eager'}")
    source = "@pytest.mark.parametrize('n', [pytest.param(1, marks=cover(mode='eager'))])\ndef test_a(n): ..."
    (finding,) = read(suite, source).findings
    assert finding.code == "COV008" and "claims mode=eager, but its code has no '~ eager'" in finding.message


INFERRED_TESTS = """
def test_shown(): os.start("big-w8a8", eager=True)
def test_default(): os.start()
@cover(weights="")
def test_written(): os.start("big-w8a8", capture="FULL")
def test_both(): os.start(eager=True); os.start(capture="FULL")
def test_unsure(): os.start(eager=os.name)
"""


def test_inference(suite):
    suite.configure(INFERRING)
    assert claims(suite, INFERRED_TESTS) == [
        "test_both mode=eager weights=BF16",
        "test_both mode=graph weights=BF16",
        "test_default weights=BF16",
        "test_shown mode=eager weights=W8A8",
        "test_unsure weights=BF16 ?",
        "test_written mode=graph",
    ]
    result = read(suite, require=["tests"])
    assert result.findings == [] and "test_a.py:8: whether eager holds cannot be read" in result.cases[-1].doubts.reason


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("def test_a(): os.start(eager=True, capture='FULL')", ["weights=BF16 ?"]),
        ("def test_a(): os.start('big-w8a8' if os.name else 'b', eager=1)", ["mode=eager ?"]),
        ("def test_a(): perhaps()", [""]),
        ("def test_a(): os.start(**os.load())", ["weights=BF16 ?"]),
        (
            "def test_a(): os.a(eager=1); os.a(); os.b('a-w8a8'); os.b()",
            ["mode=eager weights=BF16", "mode=eager weights=W8A8", "weights=BF16", "weights=W8A8"],
        ),
        ("def test_a(): os.start(os.path.join('a-w8a8'), os.path.join('b'))", ["weights=W8A8"]),
        (
            "def both(eager): os.start(eager=eager); os.start(capture='FULL')\ndef test_a(): both(True)",
            ["mode=eager weights=BF16", "mode=graph weights=BF16"],
        ),
        (
            "def made(**more): return more\ndef test_a(): os.a(**made(eager=1)); os.a(**made(m='a-w8a8'))",
            ["mode=eager weights=BF16", "weights=W8A8"],
        ),
        (
            "def put(k, v): os.environ[k] = v\ndef test_a(): put('eager', '1'); put('m', 'a-w8a8')",
            ["mode=eager weights=W8A8"],
        ),
        ("@pytest.mark.parametrize('n', range(2001))\ndef test_a(n): os.start(eager=1)", ["mode=eager ?"]),
    ],
)
def test_the_claims_of_one_case(suite, source, expected):
    suite.configure(INFERRING).write("other.py", "import os\ndef perhaps():\n if os.name: os.start('a-w8a8')")
    found = claims(suite, f"from other import perhaps\n{source}")
    assert [each.partition(" ")[2] for each in found] == expected


def test_a_pattern_that_backtracks_is_only_doubt(suite):
    suite.configure(INFERRING + "VALUE_EVIDENCE = {'weights=W8A8': '~ ^(a|aa|a?)+(?=b)\\\\1$'}")
    assert claims(suite, f"def test_a(): os.start('{'a' * 5000}')")[0] in ("test_a ?", "test_a weights=BF16")


def test_all_front_ends_infer_alike_and_snapshots_keep_it(suite):
    suite.configure(INFERRING, "e2e-coverage-require = tests")
    read(suite, INFERRED_TESTS)
    assert suite.flake8().findings == suite.cli("check").findings
    static = suite.json("list")
    suite.pytest("--collect-only", "--e2e-coverage-json=live.json")
    assert json.loads(suite.read("live.json"))["tests"] == static["tests"]
    assert suite.json("list", "--from=snapshot", "live.json")["tests"] == static["tests"]
    shown = static["tests"][0]
    assert (shown["inferred"], shown["evidence"][0]["line"]) == (["mode", "weights"], 3)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("VALUE_EVIDENCE = {'parallel=XP': 'a'}", "VALUE_EVIDENCE['parallel=XP']"),
        ("VALUE_EVIDENCE = {'parallel': 'a'}", "exactly one value"),
        ("VALUE_EVIDENCE = {'parallel=TP': []}", "no clue"),
        ("VALUE_EVIDENCE = {'parallel=TP': 'a >'}", "nothing after >"),
        ("VALUE_EVIDENCE = {'parallel=TP': 'a = 1'}", "is not a clue"),
        ("VALUE_EVIDENCE = {'parallel=TP': 'a == FULL'}", "in quotes"),
        ("VALUE_EVIDENCE = {'parallel=TP': '~ ('}", "regular expression"),
        ("IGNORED_EVIDENCE = ['a > 1']", "IGNORED_EVIDENCE"),
        ("INFERRED_DIMS = {'mdoe'}", "did you mean 'mode'"),
        ("DIM_SOURCES = {'mode': 'mark'}; INFERRED_DIMS = {'mode'}", "only keywords"),
    ],
)
def test_a_wrong_entry_is_named(suite, line, words):
    with pytest.raises(TaxonomyError) as error:
        load_taxonomy("taxonomy", suite.configure(TAXONOMY + line).root)
    assert words in str(error.value)
