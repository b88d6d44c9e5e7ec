"""Noting the names that a case replaces from outside, as with ``mock.patch``. It is then traced again without them."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from ..._infer import containers, expressions
from ..._infer.context import Context
from ..._infer.running import objects
from ..._infer.values import Const, Defined, Instance, Map, Member, Seq, Value, text_of
from ..._model.declarations import UNKNOWN
from ..._source.syntax import last_name, root_name
from .trace import Trace


def note_replaced(old: Value, name: str, context: Context, trace: Trace) -> None:
    """Note that a name gets another value from outside, if the evaluator would otherwise go by the old one."""
    old = context.evaluator.imports.follow(old)
    function = objects.unbound(old, (), Map(old.origin, {}), context.evaluator).function
    is_followed = isinstance(function, Defined) and context.evaluator.semantics.follows(function)
    if is_followed or isinstance(old, Const | Seq | Map | Member | Instance):
        trace.patched |= {name}


def note_patch(node: ast.Call, positional: Sequence[Value], context: Context, trace: Trace) -> None:
    """Serve ``patch("a.N")``, ``patch.object(a, "N")``, ``patch.dict(TABLE)`` and the like of monkeypatch."""
    target, *others = map(context.evaluator.imports.follow, positional)
    *module, name = containers.template_of(target).split(".")
    if isinstance(target, Map) and not is_own(target, node.args[0], context):
        trace.patched |= {last_name(node.args[0])}
    elif module and UNKNOWN in "".join(module):  # as in `__name__ + ".N"`
        note_replaced(context.lookup(name, target.origin), name, context, trace)
    elif module:
        note_replaced(context.evaluator.imports.reference(".".join([*module, name])), name, context, trace)
    else:
        names = [text_of(each) for each in others[:1]] or [each.arg for each in node.keywords]
        for each in filter(None, names):
            note_replaced(expressions.attribute(target, each, target.origin, context.evaluator), each, context, trace)


def is_own(value: Value, node: ast.expr, context: Context) -> bool:
    """Tell whether a change to it is followed, so that it will be seen where the value ends up."""
    return isinstance(value, Map | Seq | Instance | Const) and context.scope.home.bindings.is_local(root_name(node))
