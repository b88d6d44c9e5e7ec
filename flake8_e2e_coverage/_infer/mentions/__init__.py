"""Telling whether marks are involved in something that cannot be read.

They are if a mark is among its operands, or if a function or variable among them names one, itself or through others
that it names. That search has no limit on its depth. It follows names and infers nothing, so the evaluator can use it
in the middle of inferring.
"""

from .names import PROBE, NameResolver, Statement
from .search import Code, involves_any_mark, involves_marks

__all__ = ["PROBE", "Code", "NameResolver", "Statement", "involves_any_mark", "involves_marks"]
