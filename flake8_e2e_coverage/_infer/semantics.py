"""The points at which an evaluator can be extended, and what the one for marks does at each.

Marks are made while a file is imported. To read them it is enough to follow helpers, and it is safest to let both arms
of a condition count. ``running/`` overrides these methods in order to follow a test as it runs.
"""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import TYPE_CHECKING

from . import calls, changes, expressions, helpers
from .scope import Scope
from .values import Defined, Origin, Unknown, Value, unknown

if TYPE_CHECKING:
    from .context import Context
    from .evaluator import Evaluator


class Semantics:
    # What a name holds is the business of the scopes.
    scope_class = Scope

    def infer(self, node: ast.expr, context: Context) -> Value:
        """Return the value of an expression, without following an import at its end."""
        return expressions.by_kind(node, context)

    def call(self, callee: Value, node: ast.Call, context: Context) -> Value:
        """Return what a call gives that is neither pytest's nor a probe's."""
        return calls.call_helper(callee, node, context)

    def follows(self, function: Defined) -> bool:
        """Tell whether the body of one of the project's functions may be read."""
        return True

    def attribute(self, owner: Value, name: str, origin: Origin, evaluator: Evaluator) -> Value | None:
        """Return an attribute of an object that the rules in ``expressions`` do not know."""
        return None

    def changed(self, name: str, value: Value, change: changes.Change) -> Value:
        """Return a variable's value after a statement has changed it in place."""
        return changes.after_change(name, value, change)

    def unreadable_string(
        self, origin: Origin, separator: str, parts: Sequence[Value], evaluator: Evaluator
    ) -> Unknown:
        """Return a string of which some parts cannot be read."""
        return unknown(origin, *parts)

    def placed(self, value: Value, origin: Origin, evaluator: Evaluator) -> Value:
        """Say where data from another file stands. A finding must sit in the checked file, so here it moves there."""

        def is_foreign(inner: Value) -> bool:
            evaluator.budget.spend(1)
            return inner.origin.source is not origin.source and inner.origin.source is not evaluator.source

        return helpers.move_data(value, origin, is_foreign)
