"""The ways in which a test is switched off on every machine."""

from __future__ import annotations

import ast

from ..._infer import Context
from ..._infer.values import MarkValue, is_named
from ..._source.syntax import find_argument


def always_skips(mark: MarkValue) -> bool:
    if mark.name == "xfail":
        return not any(call.node.args or find_argument(call.node, "condition") for call in mark.calls)
    return mark.name in ("skip", "unittest.skip")


def skips_module(statement: ast.stmt, context: Context) -> bool:
    if not isinstance(statement, ast.Expr) or not isinstance(statement.value, ast.Call):
        return False
    if not find_argument(statement.value, "allow_module_level"):
        return False
    return is_named(context.infer(statement.value.func), "pytest.skip")
