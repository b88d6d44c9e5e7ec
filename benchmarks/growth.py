"""Projects that grow in one way each. A function writes one of a given size, and returns the command to time."""

import json
import subprocess

import suites

TAXONOMY = 'ALLOWED_VALUES = {"arch": ["dense", "moe"], "feature": ["lora", "mtp"]}\nMULTI_VALUE_DIMS = {"feature"}\n'
MARK = 'pytest.mark.e2e_coverage(arch="moe")'
INFERRED = TAXONOMY + 'VALUE_EVIDENCE = {"feature=lora": ["enable_lora"]}\nINFERRED_DIMS = {"feature"}\n'
LIST = ["list", "--format=json"]


def lines(template, size):
    return "".join(template.format(n=n, next=n + 1) + "\n" for n in range(size))


def write(root, tests, taxonomy=TAXONOMY, **modules):
    files = {"setup.cfg": "[flake8]\ne2e-coverage-taxonomy = taxonomy\n", "taxonomy.py": taxonomy}
    for name, text in {"test_it": tests, **modules}.items():
        files[f"tests/{name}.py"] = "import pytest\n" + text
    (root / "tests").mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (root / name).write_text(text, encoding="utf-8")


def tests_in_a_file(root, size):
    suites.marked(root, size, size)
    return LIST


def files(root, size):
    suites.marked(root, size, 5)
    return LIST


def star_imported_marks(root, size, names="*"):
    tests = f"from many import {names}\n" + lines("@mark{n}\ndef test_{n}(): pass", size)
    write(root, tests, many=lines("mark{n} = " + MARK, size))
    return LIST


def shared_parameters(root, size):
    parameters = "CASES = [\n" + lines("pytest.param({n}, marks=" + MARK + "),", size) + "]\n"
    write(root, parameters + lines('@pytest.mark.parametrize("x", CASES)\ndef test_{n}(x): pass', size // 10))
    return LIST


def appended_parameters(root, size):
    parameters = "CASES = []\n" + lines("CASES.append(pytest.param({n}, marks=" + MARK + "))", size)
    write(root, parameters + '@pytest.mark.parametrize("x", CASES)\ndef test_it(x): pass\n')
    return LIST


def class_depth(root, size):
    classes = f"@{MARK}\nclass Base0:\n    def test_it(self): pass\n" + lines("class Base{next}(Base{n}): pass", size)
    write(root, classes + f"class TestLast(Base{size}): pass\n")
    return LIST


def helper_depth(root, size):
    helpers = f"def helper0(): return {MARK}\n" + lines("def helper{next}(): return helper{n}()", size)
    write(root, helpers + f"@helper{size}()\ndef test_it(): pass\n")
    return LIST


def shared_mark_helper(root, size, argument=""):
    helper = "def helper(name=''):\n" + lines("    if name: print({n})", size) + f"    return {MARK}\n"
    write(root, helper + lines(f"@helper({argument})\ndef test_{{n}}(): pass", size))
    return LIST


def shared_mark_helper_with_arguments(root, size):
    return shared_mark_helper(root, size, '"name{n}"')


def branching_mark_helper(root, size):
    helper = "def helper(name=''):\n" + lines("    if name == 'name{n}': return " + MARK, size) + f"    return {MARK}\n"
    write(root, helper + lines("@helper()\ndef test_{n}(): pass", size))
    return LIST


def long_function(size, head="def helper(name=''):"):
    return f"{head}\n" + lines("    engine.step{n}({n})", size) + "    engine.start(name, enable_lora=True)\n"


def shared_helper(root, size, argument=""):
    write(root, long_function(size) + lines(f"def test_{{n}}(): helper({argument})", size), INFERRED)
    return LIST


def shared_helper_with_equal_arguments(root, size):
    return shared_helper(root, size, '"name"')


def shared_helper_with_different_arguments(root, size):
    return shared_helper(root, size, '"name{n}"')


def different_arguments_used_in_each_step(root, size):
    helper = "def helper(name):\n" + lines("    engine.step{n}(name)", size) + "    engine.start(enable_lora=True)\n"
    write(root, helper + lines('def test_{n}(): helper("name{n}")', size), INFERRED)
    return LIST


def imported_helper(root, size, argument=""):
    tests = "from shared import helper\n" + lines(f"def test_{{n}}(): helper({argument})", size)
    write(root, tests, INFERRED, shared=long_function(size))
    return LIST


def imported_helper_with_equal_arguments(root, size):
    return imported_helper(root, size, '"name"')


def imported_helper_with_different_arguments(root, size):
    return imported_helper(root, size, '"name{n}"')


def result_of_a_helper(root, size):
    helper = "def helper():\n    options = {}\n" + lines("    options['key{n}'] = {n}", size) + "    return options\n"
    write(root, helper + lines("def test_{n}(): engine.start(**helper())", size), INFERRED)
    return LIST


def labels_from_a_helper(root, size):
    shared_helper(root, size)
    return ["label"]


def chain_of_helpers(root, size):
    helpers = long_function(0, "def helper0(name=''):") + lines("def helper{next}(): helper{n}()", size)
    write(root, helpers + lines(f"def test_{{n}}(): helper{size}()", size), INFERRED)
    return LIST


def shared_fixture(root, size):
    fixture = long_function(size, "@pytest.fixture\ndef server():")
    write(root, lines("def test_{n}(server): pass", size), INFERRED, conftest=fixture)
    return LIST


def shared_fixture_value(root, size):
    steps = "    options = dict(enable_lora=True)\n" + lines("    options['key{n}'] = {n}", size)
    fixture = f"@pytest.fixture\ndef options(request):\n{steps}    return options\n"
    write(root, lines("def test_{n}(options): pass", size), INFERRED, conftest=fixture)
    return LIST


def rows_with_evidence(root, size):
    rows = f'@pytest.mark.parametrize("x", {[f"row{n}" for n in range(size)]})\n'
    write(root, long_function(size) + rows + "def test_it(x):\n    helper()\n    engine.run(x)\n", INFERRED)
    return LIST


def rows_of_a_long_test(root, size):
    rows = f'@pytest.mark.parametrize("name", {[f"row{n}" for n in range(size)]})\n'
    write(root, rows + long_function(size, "def test_it(name):"), INFERRED)
    return LIST


def data_cases(root, size):
    table = 'DATA_CASES = {"tests/test_it.py::test_it": {"files": "cases.yml", "each": "cases"}}\n'
    write(root, long_function(size, "def test_it():"), INFERRED + table)
    (root / "cases.yml").write_text("cases:\n" + lines("- name: case{n}\n  enable_lora: true", size))
    return LIST


def data_cases_in_json(root, size):
    table = 'DATA_CASES = {"tests/test_it.py::test_it": {"files": "cases.json", "each": "cases"}}\n'
    write(root, "def test_it(): pass", INFERRED + table)
    cases = [{"name": f"case{n}", "enable_lora": True, "command": "serve --port 80"} for n in range(size)]
    (root / "cases.json").write_text(json.dumps({"cases": cases}, indent=2))
    return LIST


def fixes(root, size):
    write(root, lines('@pytest.mark.e2e_coverage(arch="moe", feature="lora;mtp")\ndef test_{n}(): pass', size))
    return ["check", "--diff"]


def findings_on_a_line(root, size):
    parameters = 'pytest.param("é", marks=pytest.mark.e2e_coverage(arch="meo")), ' * size
    write(root, f'@pytest.mark.parametrize("x", [{parameters}])\ndef test_it(x): pass\n')
    return ["check"]


def values(root, size):
    taxonomy = f'ALLOWED_VALUES = {{"arch": [f"v{{n}}" for n in range({size})]}}\n'
    write(root, lines('@pytest.mark.e2e_coverage(arch="v{n}")\ndef test_{n}(): pass', size), taxonomy)
    return ["gaps"]


def jobs(root, size):
    table = f'CI_JOBS = {{f"job{{n}}": {{"marks": f"e2e_coverage and not m{{n}}"}} for n in range({size})}}\n'
    write(root, lines("@" + MARK + "\ndef test_{n}(): pass", 200), TAXONOMY + table)
    return LIST


def jobs_that_name_files(root, size):
    write(root, "", TAXONOMY + 'CI_FILES = ["ci.yml"]\n')
    for number in range(size):
        (root / f"test_{number}.py").write_text("def test_it(): pass\n")
    (root / "ci.yml").write_text("steps:\n" + lines("- command: pytest test_{n}.py::test_it", size))
    return ["jobs"]


def jobs_with_keywords(root, size):
    write(root, "", TAXONOMY + 'CI_FILES = ["ci.yml"]\n')
    for number in range(size):
        (root / f"test_{number}.py").write_text(lines(f"def test_part{number}_{{n}}(): pass", 20))
    (root / "ci.yml").write_text("steps:\n" + lines("- command: pytest -k 'part{n}_ and not slow'", size))
    return ["jobs"]


def clues(root, size):
    table = f'VALUE_EVIDENCE = {{"arch=moe": [f"option{{n}}" for n in range({size})]}}\n'
    write(root, lines("@" + MARK + "\ndef test_{n}(): run(option{n}=True)", 200), TAXONOMY + table)
    return ["check"]


def findings_in_a_diff(root, size):
    test = '@pytest.mark.e2e_coverage(arch="{arch}")\ndef test_{{n}}(): pass'
    write(root, lines(test.format(arch="meo"), size))
    suites.commit(root)
    write(root, lines(test.format(arch="desne"), size))
    subprocess.run(["git", "add", "-A"], cwd=root, check=True)
    return ["diff", "HEAD"]


# Each with its smaller size.
WAYS = {
    tests_in_a_file: 500,
    files: 500,
    star_imported_marks: 500,
    shared_parameters: 200,
    appended_parameters: 500,
    class_depth: 30,
    helper_depth: 30,
    shared_mark_helper: 60,
    shared_mark_helper_with_arguments: 60,
    branching_mark_helper: 60,
    shared_helper: 60,
    shared_helper_with_equal_arguments: 60,
    shared_helper_with_different_arguments: 60,
    different_arguments_used_in_each_step: 20,
    imported_helper: 60,
    imported_helper_with_equal_arguments: 60,
    imported_helper_with_different_arguments: 60,
    result_of_a_helper: 60,
    labels_from_a_helper: 60,
    chain_of_helpers: 60,
    shared_fixture: 60,
    shared_fixture_value: 60,
    rows_with_evidence: 60,
    rows_of_a_long_test: 60,
    data_cases: 60,
    data_cases_in_json: 3000,
    fixes: 500,
    findings_on_a_line: 500,
    values: 500,
    jobs: 50,
    jobs_that_name_files: 100,
    jobs_with_keywords: 20,
    clues: 100,
    findings_in_a_diff: 500,
}
