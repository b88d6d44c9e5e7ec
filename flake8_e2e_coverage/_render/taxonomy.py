"""A proposed taxonomy as Python source, laid out as ruff and black would leave it."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence

from .._config.settings import DEFAULT_MARKER
from .._engine.survey.proposal import Proposal, ProposedDimension
from .._evidence.layout import python_string
from .._support.words import count, printable, shorten
from .._taxonomy.schema import JOB

# flake8's default, which is the strictest in common use.
_WIDTH = 79
_INDENT = "    "
_EXAMPLES_OF_OPEN_VALUES = 3
_DOCSTRING = '''"""The labels that tests may carry, for flake8-e2e-coverage.

A first draft. Rename, regroup and describe the dimensions as you like.
"""'''
_STARTER = f"""\
# No test has a label yet. Replace these examples with the two or three
# questions that people ask of the suite, then answer them on each test:
#
#     @pytest.mark.{DEFAULT_MARKER}(area="api", feature="login,search")
ALLOWED_VALUES = {{
    "area": ["api", "storage"],
    "feature": {{
        "login": "Signing in and out",
        "search": "Finding records",
    }},
}}

# Every marker must give these.
REQUIRED_DIMS = {{"area"}}

# A test may have several values in these.
MULTI_VALUE_DIMS = {{"feature"}}"""


def taxonomy_source(proposal: Proposal, next_steps: Sequence[str], ci_files: Sequence[str], are_readable: bool) -> str:
    tables = ["\n".join(lines) for lines in _tables(proposal)] if proposal.dimensions else [_STARTER]
    if proposal.helpers:
        advice = "Your conftests import these, and the project does not ship them. Clues are looked for there too."
        tables.append(
            "\n".join([*_comment(advice), f"TEST_HELPERS = [{', '.join(map(python_string, proposal.helpers))}]"])
        )
    if ci_files:
        is_ready = are_readable and all(each.name != JOB for each in proposal.dimensions)
        tables.append("\n".join(_ci_files(ci_files, is_ready)))
    closing = "\n".join(f"# {printable(line)}".rstrip() for line in next_steps)
    return "\n\n".join([_DOCSTRING, *tables, closing]) + "\n"


def _ci_files(patterns: Sequence[str], is_ready: bool) -> Iterator[str]:
    yield "# The jobs are read from these files, and make the dimension job. Add that to"
    yield "# REQUIRED_DIMS, and a test that no job runs will cover nothing."
    lines = ["CI_FILES = [", *(f"{_INDENT}{python_string(each)}," for each in patterns), "]"]
    if not is_ready:
        yield "# Before you turn this on, see what `e2e-coverage jobs` cannot read."
    yield from lines if is_ready else [f"# {line}" for line in lines]


def _tables(proposal: Proposal) -> Iterator[list[str]]:
    dimensions = proposal.dimensions
    if proposal.marker != DEFAULT_MARKER:
        yield ["# The mark whose keywords are dimensions.", f"MARKER = {python_string(proposal.marker)}"]
    yield list(_allowed_values(proposal))
    if sources := [each for each in dimensions if each.source != "keyword"]:
        entries = [f"{_INDENT}{python_string(each.name)}: {python_string(each.source)}," for each in sources]
        yield ["# How a test claims a value, if not by a keyword of the marker.", "DIM_SOURCES = {", *entries, "}"]
    if required := [each.name for each in dimensions if each.required]:
        yield ["# Every marker gives these today, and so must a new one.", *_set("REQUIRED_DIMS", required)]
    if multi := [each.name for each in dimensions if each.multi]:
        yield ["# Some tests have several values in these. The others take one.", *_set("MULTI_VALUE_DIMS", multi)]


def _allowed_values(proposal: Proposal) -> Iterator[str]:
    if any(each.source != "tag" for each in proposal.dimensions):
        yield f"# The counts are of the {count(proposal.tests, 'test function')} found when this was drafted."
    if proposal.left_out:
        yield from _comment(f"Left out, as marks of pytest's plugins: {', '.join(proposal.left_out)}.")
    yield "ALLOWED_VALUES = {"
    for dimension in proposal.dimensions:
        for line in _dimension(dimension, proposal.marker):
            yield _INDENT + line
    yield "}"


def _dimension(dimension: ProposedDimension, marker: str) -> Iterator[str]:
    yield from _comment(_introduction(dimension, marker))
    name = python_string(dimension.name)
    if dimension.why_open:
        yield f"{name}: None,"
    elif not dimension.values:
        yield f"{name}: [],"
    elif dimension.descriptions:
        yield from [f"{name}: {{", *_values(dimension), "},"]
    else:
        yield from [f"{name}: [", *_values(dimension), "],"]


def _introduction(dimension: ProposedDimension, marker: str) -> str:
    source, _, mark = dimension.source.partition(":")
    origins = {
        "keyword": f"A keyword of {marker}",
        "mark": "Plain marks",
        "args": f"The arguments of {mark}",
        "tag": "Bazel tags",
    }
    text = f"{origins[source]}, on {_users(dimension, dimension.users)}."
    if dimension.typo_for:
        text += f" A typo for {python_string(dimension.typo_for)}?"
    if dimension.why_open:
        text += f" Any value goes, since {dimension.why_open}."
        commonest = sorted(dimension.users_by_value, key=lambda value: (-dimension.users_by_value[value], value))
        if examples := [python_string(shorten(value, 50)) for value in commonest[:_EXAMPLES_OF_OPEN_VALUES]]:
            text += f" It has {len(commonest):,}, such as {', '.join(examples)}."
    return text


def _values(dimension: ProposedDimension) -> Iterator[str]:
    for value in dimension.values:
        entry = python_string(value)
        if dimension.descriptions:
            entry += f": {python_string(dimension.descriptions.get(value, ''))}"
        comment = _users(dimension, dimension.users_by_value[value])
        if value in dimension.typos:
            comment += f"; a typo for {python_string(dimension.typos[value])}?"
        yield f"{_INDENT}{entry},  # {comment}"


def _users(dimension: ProposedDimension, number: int) -> str:
    noun = "target" if dimension.source == "tag" else "test"
    if not number:  # a hook or a macro may still apply it
        return f"no {noun} that could be seen"
    return count(number, noun)


def _set(table: str, names: Sequence[str]) -> list[str]:
    literals = [python_string(name) for name in names]
    line = f"{table} = {{{', '.join(literals)}}}"
    if len(line) <= _WIDTH:
        return [line]
    return [f"{table} = {{", *(f"{_INDENT}{literal}," for literal in literals), "}"]


def _comment(text: str) -> list[str]:
    width = _WIDTH - len(_INDENT + "# ")
    lines = textwrap.wrap(printable(text), width, break_long_words=False, break_on_hyphens=False)
    return [f"# {line}" for line in lines]
