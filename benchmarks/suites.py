"""Generated suites: the same for the same arguments."""

import random
import subprocess

SIZES = {"arch": 7, "feature": 36, "parallel": 7, "deploy": 3, "hardware": 4, "precision": 5, "graph": 8}
VALUES = {name: [f"{name}{number}" for number in range(size)] for name, size in SIZES.items()}
BODY = """\
    prompts = ["Hello, my name is", "The future of AI is"] * {number}
    with Runner(MODEL, max_length={number}, options={{"cache": True, "sizes": [1, 2, 4]}}) as runner:
        outputs = runner.generate(prompts, tokens=32)
    for prompt, output in zip(prompts, outputs):
        assert output.text and not output.text.startswith(prompt), f"bad output: {{output}}"
"""
HEAD = 'import pytest\n\nfrom engine.runner import Runner\n\nMODEL = "tiny"\n'


def marker(rng):
    keywords = {n: ",".join(rng.sample(v, rng.randint(1, 3) if n == "feature" else 1)) for n, v in VALUES.items()}
    return "@pytest.mark.e2e_coverage(\n" + "".join(f'    {n}="{v}",\n' for n, v in keywords.items()) + ")\n"


def start(root):
    (root / "tests").mkdir(parents=True)
    (root / "engine").mkdir()
    (root / "pytest.ini").write_text("[pytest]\npythonpath = .\n")
    (root / "engine/runner.py").write_text("class Runner:\n    pass\n")
    (root / "setup.cfg").write_text("[flake8]\ne2e-coverage-taxonomy = taxonomy\n")
    names = f"ALLOWED_VALUES = {VALUES}\nREQUIRED_DIMS = set(ALLOWED_VALUES)\nMULTI_VALUE_DIMS = {{'feature'}}\n"
    (root / "taxonomy.py").write_text(names)
    return random.Random(0)


def mixed(root):
    """A tree like a real project's: 600 modules and 200 test files, a tenth of them marked."""
    rng = start(root)
    clues = {"feature=feature0": ["options.cache"], "arch=arch0": ["max_length > 1"]}
    (root / "taxonomy_with_clues.py").write_text(f"from taxonomy import *\nVALUE_EVIDENCE = {clues}\n")
    for index in range(800):
        kind = "test" if index < 200 else "step"
        functions = (
            f"\n\n{marker(rng) if index < 20 else ''}def {kind}_{number}():\n{BODY.format(number=number)}"
            for number in range(8 if kind == "test" else 30)
        )
        (root / ("tests" if kind == "test" else "engine") / f"{kind}_{index}.py").write_text(HEAD + "".join(functions))
    return root / "tests/test_0.py"


def marked(root, tests, per_file):
    """A suite in which every test is marked."""
    rng = start(root)
    for first in range(0, tests, per_file):
        functions = (
            f"\n\n{marker(rng)}def test_{n}():\n    assert Runner(MODEL)\n" for n in range(first, first + per_file)
        )
        (root / f"tests/test_{first}.py").write_text(HEAD + "".join(functions))


def commit(root):
    identity = "-c", "user.name=benchmark", "-c", "user.email=benchmark"
    for step in ("init", "-q"), ("add", "-A"), ("commit", "-qm", "Suite"):
        subprocess.run(["git", *identity, *step], cwd=root, check=True)


def reported(root, files):
    """Write files of 20 tests with 10 parameters each, and for each file a report in which a tenth are skipped."""
    marked(root, 0, 1)
    (root / "reports").mkdir()
    test = '@pytest.mark.parametrize("size", range(10))\ndef test_{}(size): ...\n'
    for number in range(files):
        (root / f"tests/test_{number}.py").write_text("import pytest\n" + "".join(map(test.format, range(20))))
        cases = [
            f'<testcase classname="tests.test_{number}" name="test_{n}[{size}]" time="0.001">'
            + ('<skipped type="pytest.skip" message="no card">test.py:1: no card</skipped>' if n < 2 else "")
            + "</testcase>"
            for n in range(20)
            for size in range(10)
        ]
        (root / f"reports/{number}.xml").write_text(f"<testsuites><testsuite>{''.join(cases)}</testsuite></testsuites>")
