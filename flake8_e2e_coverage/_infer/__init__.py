"""The evaluator: what an expression is worth, found without running anything.

Take this test::

    # marks.py
    def covers(arch):
        return pytest.mark.e2e_coverage(arch=arch, feature="lora")

    # test_decode.py
    from marks import covers
    ARCH = "moe"

    @covers(ARCH)
    def test_decode(): ...

A reader asks for the ``decorators`` of ``test_decode``, and only then does any work happen:

1. ``covers(ARCH)`` is inferred in a ``Context``: the module's ``Scope``, just before the ``def``. (expressions.py)
2. The scope looks back through the statements that bind or change each name. ``ARCH`` is ``Const("moe")``, and
   ``covers`` is ``Ref("marks.covers")``, an import that has not been followed yet. (scope.py, changes.py)
3. The call needs to know what is called, so the ``Evaluator`` follows the import to a ``Defined`` function. (calls.py)
4. That function mentions a mark, so it is a helper. Its body is inferred in a new scope, in which ``arch`` is the
   argument. (mentions.py, helpers.py)
5. ``pytest.mark.e2e_coverage(...)`` gives a ``MarkValue`` with two keywords. (marks.py)

Every value keeps its ``Origin``. "moe" still points at the literal in test_decode.py, which is where a misspelling
would be reported. The reader turns the value into a ``Mark``, and that into the claim ``arch=moe feature=lora``.

What is not certain is ``Unknown``. An unknown keeps its operands, so that a reader can ask whether it
``involves_marks``: if it does the test is inexact, and if not the unknown is none of our business.

Other packages import only from here and from ``values``.
"""

from .budget import LIMIT_REACHED
from .classes import (
    body_scope,
    build_class,
    definitions_in,
    find_attribute,
    is_class,
    lineage,
    own_attribute,
    own_names,
)
from .conditions import as_condition, settled_truth
from .containers import iterations, sequence, spread, unpack
from .context import Context
from .decorators import Use, decorator_names, decorators, fixture_mark, flatten, is_fixture
from .evaluator import Evaluator, Evaluators, Watch
from .helpers import bind_arguments, open_without_arguments
from .marks import FIXTURE, all_arguments, find_mark_argument, infer_keywords
from .mentions import PROBE, NameResolver, Statement, involves_marks
from .scope import Scope

__all__ = [
    "FIXTURE",
    "LIMIT_REACHED",
    "PROBE",
    "Context",
    "Evaluator",
    "Evaluators",
    "NameResolver",
    "Scope",
    "Statement",
    "Use",
    "Watch",
    "all_arguments",
    "as_condition",
    "bind_arguments",
    "body_scope",
    "build_class",
    "decorator_names",
    "decorators",
    "definitions_in",
    "find_attribute",
    "find_mark_argument",
    "fixture_mark",
    "flatten",
    "infer_keywords",
    "involves_marks",
    "is_class",
    "is_fixture",
    "iterations",
    "lineage",
    "open_without_arguments",
    "own_attribute",
    "own_names",
    "sequence",
    "settled_truth",
    "spread",
    "unpack",
]
