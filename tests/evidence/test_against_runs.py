"""Generated tests call a stub that records what it gets. Their evidence is held against a real run."""

import json
import random

import pytest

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
"""
HEADER = """
import dataclasses, os, pytest, engine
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
        (case,) = plugin._suite.cases(item)
        claimed[item.nodeid] = case.values.get("feature", ()), case.exact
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


def random_test(rng, number):
    lines = [f"settings = {rng.choice(['{}', 'dict(BIG)', 'dict(eager=True)'])}"]
    for _ in range(rng.randrange(4)):
        change = rng.choice(CHANGES)
        form = rng.choice(["{0}", "{0}", "if {1}: {0}", "if {1}: {0}\n    else: {2}", "for _ in range(n - 1): {0}"])
        lines.append(form.format(change, rng.choice(CONDITIONS), rng.choice(CHANGES)))
    body = "\n    ".join([*lines, rng.choice(STARTS)])
    return f"@pytest.mark.parametrize('n', [1, 2])\ndef test_{number}(model, n):\n    {body}\n"


@pytest.mark.parametrize("seed", range(3))
def test_what_is_shown_was_passed_and_what_was_passed_is_not_absent(scratch, tmp_path_factory, seed):
    rng, library = random.Random(seed), tmp_path_factory.mktemp("library")
    (library / "engine.py").write_text(STUB)
    tests = [random_test(rng, number) for number in range(60)]
    scratch.configure(TAXONOMY).write("test_a.py", "import json" + HEADER + "".join(tests))
    scratch.write("conftest.py", RECORD_CLAIMS)
    result = scratch.pytest("-q", "--e2e-coverage-properties", env={"PYTHONPATH": str(library)})
    assert result.status == 0, result
    claimed = json.loads(scratch.read("claimed.json"))
    for name, passed in map(json.loads, scratch.read("passed.txt").splitlines()):
        values, is_exact = claimed[name]
        source = tests[int(name.partition("[")[0].rpartition("_")[2])]
        assert set(values) <= set(passed) and (not is_exact or set(values) == set(passed)), f"{name}\n{source}"
        assert is_exact or "os." in source, f"{name}\n{source}"
