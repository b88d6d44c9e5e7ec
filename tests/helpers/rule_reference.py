"""Makes docs/rules.rst from the rules' docstrings."""

from pathlib import Path

from flake8_e2e_coverage._rules import RULES

PATH = Path(__file__).parents[2] / "docs/rules.rst"
HEAD = """\
.. Made from the rules' docstrings by tests/helpers/rule_reference.py.

Rules
=====

One mistake gets one finding: a misspelt marker or an unknown value does not also cause COV008 or COV009. A value's
finding is on the item inside the string that spells it, or else at the start of the expression that produces it. A
test's finding is on its ``def`` line, or on the ``class`` or ``import`` line that brings it in.
`check --fix <check.rst>`_ applies the fixes.
"""


def text():
    titles = [f"{rule.CODE} {rule.NAME}" for rule in RULES]
    return HEAD + "".join(f"\n{t}\n{'-' * len(t)}\n\n{rule.__doc__}" for t, rule in zip(titles, RULES, strict=True))


if __name__ == "__main__":
    PATH.write_text(text(), "utf-8")
