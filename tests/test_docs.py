"""What the README and the docs show is true."""

import configparser
import functools
import re
import textwrap

import docutils.core
import docutils.nodes
import pytest
import rule_reference
from reading import read
from support import REPOSITORY

from flake8_e2e_coverage import TaxonomyError, load_taxonomy
from flake8_e2e_coverage._rules import RULES

PAGES = [REPOSITORY / "README.rst", REPOSITORY / "CHANGELOG.rst", *sorted(REPOSITORY.glob("docs/*.rst"))]


@functools.cache
def parsed(page):
    options = {"halt_level": 2, "syntax_highlight": "none"}
    return docutils.core.publish_doctree(page.read_text("utf-8"), str(page), settings_overrides=options)


def samples(language, start=""):
    return [
        pytest.param(block.astext(), id=f"{page.stem}-{index}")
        for page in PAGES
        for index, block in enumerate(parsed(page).findall(docutils.nodes.literal_block))
        if language in block["classes"] and block.astext().startswith(start)
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere_and_the_readme_lists_every_page(page):
    for node in parsed(page).findall(docutils.nodes.Element):
        file, _, anchor = (node.get("refuri") or node.get("uri") or "://").partition("#")
        if "://" not in file:
            assert (page.parent / file).exists()
            assert not anchor or anchor in parsed(page.parent / file).ids
    assert page == PAGES[0] or f"<{page.relative_to(REPOSITORY).as_posix()}>" in PAGES[0].read_text("utf-8")


@pytest.mark.parametrize("session", samples("console", "$ cd examples/"))
def test_a_session_prints_what_is_shown(scratch, session):
    first, *lines = session.split("\n")
    scratch.copy_example(first.removeprefix("$ cd examples/")).commit()
    script = "\n".join(line[2:] for line in lines if line.startswith("$ "))
    output = scratch.run("bash", "-c", f"exec 2>&1\n{script}", env={"PYTEST_ADDOPTS": "-p no:cacheprovider"}).out
    shown = [line for line in lines if not line.startswith("$ ")]
    pattern = "".join("(?:.*\n)*?" if line.strip() == "..." else re.escape(line) + " *\n" for line in shown)
    assert re.fullmatch(pattern, output), output


@pytest.mark.parametrize("source", samples("python", "ALLOWED_VALUES"))
def test_a_sample_taxonomy_loads(project, source):
    assert load_taxonomy("taxonomy", project.copy_example("jobs").configure(source).root).dimensions


def test_the_readme_shows_the_files_of_its_first_example():
    for name in "taxonomy.py", "test_serve.py":
        text = (REPOSITORY / "examples/first" / name).read_text().removeprefix("import pytest\n\n\n")
        assert textwrap.indent(text, "    ") in PAGES[0].read_text("utf-8")


@pytest.mark.parametrize("source", samples("python", "from flake8_e2e_coverage"))
def test_the_python_sample_runs(scratch, source):
    assert scratch.python("-c", source, cwd=REPOSITORY).out.startswith("COV003 2 38 'meo'")


@pytest.mark.parametrize("text", samples("ini", "[flake8]"))
def test_sample_settings_are_accepted(project, text):
    parser = configparser.RawConfigParser()
    parser.read_string(text)
    project.write("setup.cfg", text)
    project.write("test_a.py", "")
    project.write("tests/e2e/__init__.py", "")  # what the samples require
    assert project.flake8("--e2e-coverage-taxonomy=taxonomy", "test_a.py").codes == []


def test_the_rule_reference_is_current():
    assert rule_reference.PATH.read_text("utf-8") == rule_reference.text(), "run tests/helpers/rule_reference.py"
    assert [rule.CODE for rule in RULES] == [f"COV{number:03}" for number in range(1, len(RULES) + 1)]


RULES_TAXONOMY = """
ALLOWED_VALUES = {"arch": ["dense", "moe"], "feature": ["lora", "mtp"], "resource": ["gpu"], "device": ["cuda"]}
REQUIRED_DIMS = {"arch", "feature"}
MULTI_VALUE_DIMS = {"feature"}
DIM_SOURCES = {"resource": "mark", "device": "gate"}
PROBES = {"device": {"cuda": "env.has_cuda"}}
REQUIRES = {"resource": ["device"]}
"""


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.CODE)
def test_each_rules_examples(project, rule):
    def codes(example):
        try:
            if "ALLOWED_VALUES" in example:
                return [finding.code for finding in read(project.configure(example), "").findings]
            result = read(project.configure(RULES_TAXONOMY), "import env\n" + example, require=["tests"])
            return [finding.code for finding in result.findings]
        except TaxonomyError:
            return ["COV010"]

    _, wrong, right = map(textwrap.dedent, re.split(r"(?m)^(?:Wrong|Right).*::$", rule.__doc__))
    assert (codes(wrong), codes(right)) == ([rule.CODE], [])
