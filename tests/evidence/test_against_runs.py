"""Generated tests call a stub that records what it gets. Their evidence is held against a real run."""

import json
import random
import re

import pytest

from flake8_e2e_coverage import load_taxonomy
from flake8_e2e_coverage._engine.lint import Linter
from flake8_e2e_coverage._source.file import Source
from flake8_e2e_coverage._source.shortcuts import ALL_SHORTCUTS, NO_SHORTCUTS

TAXONOMY = """
ALLOWED_VALUES = {"feature": ["TP", "eager", "W8A8"]}
MULTI_VALUE_DIMS = INFERRED_DIMS = {"feature"}
VALUE_EVIDENCE = {"feature=TP": "tp > 1", "feature=eager": "eager", "feature=W8A8": "~ -w8a8"}
"""
# It lies outside the project, as an engine does.
STUB = """
import json, os
def start(model, *flags, **settings):
    for name, _, value in (flag[2:].partition("=") for flag in flags):
        settings[name] = json.loads(value or "true")
    passed = {"TP": settings.get("tp", 1) > 1, "eager": settings.get("eager"), "W8A8": "-w8a8" in model}
    with open("passed.txt", "a") as file:
        print(json.dumps([os.environ["PYTEST_CURRENT_TEST"].split()[0], [k for k in passed if passed[k]]]), file=file)
    return lambda: []
def fail(): raise KeyError
"""
HEADER = """
import dataclasses, os, pytest, engine, threading
from unittest import mock
CARDS = 1
BIG = {"tp": 4}
TABLE = {1: {}, 2: BIG}
@dataclasses.dataclass
class Row:
    model: str
    more: dict = dataclasses.field(default_factory=dict)
class Server:
    def __init__(self, model, **settings):
        self.model, self.settings = model, settings
    def __enter__(self):
        engine.start(self.model, **self.settings)
    def __exit__(self, *_): ...
def serve(model, settings): engine.start(model, **settings)
def narrow(settings): settings["tp"] = 1
def dropping(model, tp=1, eager=False): engine.start(model)
def renaming(model, eager=False, tp=1): engine.start(model, *([f"--tp={tp}"] + ["--eager"] * bool(eager)))
def lazily(model, settings): yield engine.start(model, **settings)
def cached(model, settings):
    try:
        return engine.fail()
    except KeyError:
        pass
    return engine.start(model, **settings)
class Table:
    def __init__(self, model, settings): self.model, self.settings = model, settings
    def __getitem__(self, _): engine.start(self.model, **self.settings)
class Worker(threading.Thread):
    def __init__(self, model, settings):
        super().__init__()
        self.model, self.settings = model, settings
    def run(self): engine.start(self.model, **self.settings)
@pytest.fixture(params=["a-w8a8", "b"])
def model(request): return request.param
"""
RECORD_CLAIMS = """
import json
from flake8_e2e_coverage._live.start import Plugin

def pytest_collection_finish(session):
    (plugin,) = [each for each in session.config.pluginmanager.get_plugins() if isinstance(each, Plugin)]
    claimed = {}
    for item in session.items:
        cases = plugin._suite.cases(item)
        shown = [value for case in cases for value in case.values.get("feature", ())]
        claimed[item.nodeid] = shown, all(case.exact for case in cases)
    (session.config.rootpath / "claimed.json").write_text(json.dumps(claimed))
"""
CHANGES = [
    "settings['tp'] = n",
    "settings.update(eager=n == 2)",
    "settings = {**settings, **TABLE[n]}",
    "settings |= Row(model, BIG).more",
    "settings.pop('eager', None)",
    "settings.setdefault('tp', 2)",
    "narrow(settings)",
    "settings = {key: value for key, value in settings.items() if key != 'tp'}",
    "settings['eager'] = os.environ.get('UNSET')",
]
CONDITIONS = ["n == 2", "model.endswith('8')", "not n", "os.environ.get('UNSET')", "os.getpid()"]
STARTS = [
    "engine.start(model, **settings)",
    "serve(model, settings)",
    "with Server(model, **settings): pass",
    "engine.start(model, *[f'--{key}={json.dumps(value)}' for key, value in settings.items()])",
]


# With these the tracer may be in doubt, even if every value is known.
HARD_STARTS = [
    "dropping(model, **settings)",
    "renaming(model, **settings)",
    "cached(model, settings)",
    "try: engine.fail(); serve(model, settings)\n    except KeyError: pass",
    "try: os.getpid(); serve(model, settings)\n    except KeyError: serve('c-w8a8', BIG)",
    "try: engine.fail()\n    except KeyError: serve(model, settings)",
    "try: serve(model, settings); raise KeyError\n    except KeyError: pass",
    "try: return os.getpid() and None\n    finally: serve(model, settings)",
    "[a for _ in range(n) for a in engine.start(model, **settings)()]",
    "[a for a in range(n) if a if serve(model, settings)]",
    "unused = (serve(model, settings) for _ in range(n))",
    "list(serve(model, settings) for _ in range(n))",
    "unused = lazily(model, settings)",
    "for _ in lazily(model, settings): pass",
    "Table(model, settings)[0]",
    "unused = Table(model, settings)",
    "worker = Worker(model, settings); worker.start(); worker.join()",
    "steps = {n: lambda: serve(model, settings)}; steps[os.getpid() * 0 + n]()",
    "with mock.patch(__name__ + '.CARDS', n): engine.start(model, tp=CARDS)",
    "with mock.patch.dict(BIG, tp=n): engine.start(model, **BIG)",
    "with mock.patch(__name__ + '.serve'): serve(model, settings)",
]


def random_test(rng, number):
    lines = [f"settings = {rng.choice(['{}', 'dict(BIG)', 'dict(eager=True)'])}"]
    for _ in range(rng.randrange(4)):
        change = rng.choice(CHANGES)
        form = rng.choice(["{0}", "{0}", "if {1}: {0}", "if {1}: {0}\n    else: {2}", "for _ in range(n - 1): {0}"])
        lines.append(form.format(change, rng.choice(CONDITIONS), rng.choice(CHANGES)))
    body = "\n    ".join([*lines, rng.choice(HARD_STARTS if number % 2 else STARTS)])
    return f"@pytest.mark.parametrize('n', [1, 2])\ndef test_{number}(model, n):\n    {body}\n"


@pytest.mark.parametrize("seed", range(3))
def test_what_is_shown_was_passed_and_what_was_passed_is_not_absent(scratch, tmp_path_factory, seed):
    rng, library = random.Random(seed), tmp_path_factory.mktemp("library")
    (library / "engine.py").write_text(STUB)
    tests = [random_test(rng, number) for number in range(100)]
    scratch.configure(TAXONOMY).write("test_a.py", "import json" + HEADER + "".join(tests))
    scratch.write("conftest.py", RECORD_CLAIMS)
    result = scratch.pytest("-q", "--e2e-coverage-properties", env={"PYTHONPATH": str(library)})
    assert result.status == 0, result
    claimed = json.loads(scratch.read("claimed.json"))
    passed = {name: set() for name in claimed}
    for name, values in map(json.loads, scratch.read("passed.txt").splitlines()):
        passed[name].update(values)
    for name, (shown, is_exact) in claimed.items():
        number = int(name.partition("[")[0].rpartition("_")[2])
        # A string need not be handed on.
        assert set(shown) - ({"W8A8"} if number % 2 else set()) <= passed[name], f"{name}\n{tests[number]}"
        if number % 2 == 0:
            assert set(shown) == passed[name] if is_exact else "os." in tests[number], f"{name}\n{tests[number]}"
    # Each parameter becomes a test of its own, labelled with all that it passed. No such label may be called false.
    labelled = []
    for index, (name, values) in enumerate(passed.items()):
        number, model, n = re.fullmatch(r".*_(\d+)\[(.*)-(\d)]", name).groups()
        marks = f"@pytest.mark.e2e_coverage(feature={','.join(sorted(values))!r})\n"
        marks += f"@pytest.mark.parametrize('model, n', [({model!r}, {n})])\n"
        labelled.append(marks + tests[int(number)].partition("\n")[2].replace("test_", f"test_{index}_"))
    scratch.write("test_a.py", "import json" + HEADER + "".join(labelled))
    lines = scratch.read("test_a.py").split("\n")
    assert [lines[line - 3 : line + 6] for _, line, *_ in scratch.cli("check", "test_a.py").findings] == []


# These bear on no clue, or only through what they are given.
FILLERS = [
    "size = os.getpid() * 2",
    "for step in range(2): os.getpid()",
    "engine.start('plain')",
    "serve('plain', {})",
    "spare = settings",
    "print(len(settings))",
    "model = model.replace('b', 'b-w') + ('8a8' if n == 2 else '')",
    "settings['t' + 'p'] = n",
    "os.environ['eager'] = str(n - 1)",
    "if n == 1: return",
]


@pytest.mark.parametrize("seed", range(3))
def test_the_shortcuts_change_no_claim(scratch, seed):
    rng, tests = random.Random(seed), []
    for number in range(100):
        statements = re.split(r"\n    (?!else|except|finally)", random_test(rng, number).rstrip())
        for _ in range(rng.randrange(4)):
            statements.insert(rng.randint(2, len(statements)), rng.choice(FILLERS))
        tests.append("\n    ".join(statements) + "\n")
    source = "import json" + HEADER + "".join(tests)
    path = str(scratch.configure(TAXONOMY).write("test_a.py", source))
    taxonomy = load_taxonomy("taxonomy", scratch.root)
    on, off = (
        Linter(taxonomy, shortcuts=each).lint(Source(path, source), cases=True).cases
        for each in (ALL_SHORTCUTS, NO_SHORTCUTS)
    )
    for quick, slow in zip(on, off, strict=True):
        text = tests[int(quick.test.rpartition("_")[2])]
        assert (quick.id, quick.values, quick.exact) == (slow.id, slow.values, slow.exact), text
