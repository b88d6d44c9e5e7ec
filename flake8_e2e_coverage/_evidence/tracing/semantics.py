"""What expressions are worth to the tracer: as in a test that runs, but the product's functions are not followed.

A value also remembers where it came from. In ``def start(cards): serve(f"-n {cards}")`` the string is made of the value
of ``cards``, so the setting ``cards`` is handed on with that string.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from ..._infer import calls, classes, containers, expressions, marks
from ..._infer.context import Context
from ..._infer.evaluator import Evaluator
from ..._infer.running import objects
from ..._infer.running.semantics import RunningSemantics
from ..._infer.values import (
    Bound,
    Call,
    Const,
    Defined,
    Either,
    Instance,
    Map,
    Origin,
    Ref,
    Seq,
    Unknown,
    Value,
    children,
    either,
    is_class,
    text_of,
)
from ..._model.declarations import UNKNOWN
from ..._source.files import Files
from ..._source.syntax import last_name
from ..boundary import Boundary
from ..clues import Name, name_from
from ..taxonomy import EvidenceRules
from . import product
from .roles import role_of


class TracingSemantics(RunningSemantics):
    """``patched`` are the names of the variables and attributes that a case replaces while it runs."""

    def __init__(self, rules: EvidenceRules, files: Files, patched: frozenset[str]) -> None:
        self._rules = rules
        self._patched = patched
        self.boundary = Boundary(files, rules.test_helpers)

    def follows(self, function: Defined) -> bool:
        """A class is followed if its constructor is. A stub stands for code elsewhere, which gets its arguments."""
        if _is_stub(function.node):
            return False
        constructor = classes.find_attribute(function, "__init__") if is_class(function) else None
        code = constructor if isinstance(constructor, Defined) else function
        return code.origin.source is code.context.evaluator.source or self.boundary.is_test_code(
            code.origin.source.path
        )

    def work_out(self, node: ast.expr, context: Context) -> Value:
        value = super().work_out(node, context)
        if isinstance(node, ast.Constant):
            return value
        if self._patched and isinstance(node, ast.Name | ast.Attribute) and last_name(node) in self._patched:
            old = context.evaluator.imports.follow(value)
            # What replaces a function is as a rule a mock, which does nothing with its arguments.
            new = Unknown(context.origin(node), pending=isinstance(old, Defined | Bound))
            return either(new.origin, [old, new])
        if isinstance(value, Unknown) and _is_number(node, value):
            return Unknown(value.origin, pending=value.pending)
        if isinstance(node, ast.Attribute) and isinstance(value, Unknown | Either):
            return _without_owner(value, node, context)
        if not isinstance(value, Const) and not (isinstance(value, Unknown) and value.text):
            return value
        if isinstance(value, Const) and (setting := self._setting_read(node, context)):
            return Const(value.origin, value.value, (value,), setting)
        if value.origin.node is node and not isinstance(node, ast.Name) and containers.template_of(value) != UNKNOWN:
            return value._replace(made_of=tuple(_scalars(_operands(node, context))))
        return value

    def _setting_read(self, node: ast.expr, context: Context) -> Name:
        """Return the name of the parameter, attribute or entry that an expression reads, if a clue has it."""
        match node:
            case ast.Name(word) if self._rules.clues_with_part((word,)):
                return (
                    (word,) if any(word in each.scope.given and each.scope.owner for each in context.outward()) else ()
                )
            case ast.Attribute(holder) | ast.Subscript(holder):
                name = name_of(node, context)
            case ast.Call(ast.Attribute(holder, "get" | "pop"), [key, *_]):
                name = name_of(holder, context) + name_from(text_of(context.infer(key)) or "")
            case _:
                return ()
        is_setting = self._rules.clues_with_part(name[-1:]) and isinstance(context.infer(holder), Map | Instance)
        return name if name and is_setting else ()

    def call(self, callee: Value, node: ast.Call, context: Context) -> Value:
        origin = context.origin(node)
        function = objects.unbound(callee, (), Map(origin, {}), context.evaluator).function
        if not isinstance(function, Defined) or self.follows(function):
            return super().call(callee, node, context)
        positional, complete = containers.spread(node.args, context)
        given = objects.unbound(callee, positional, marks.infer_keywords(node, origin, context)[0], context.evaluator)
        _, _, positional, keywords = product.with_named_arguments(given) if complete else given
        assert keywords is not None
        return calls.unknown_result(function, positional, keywords)._replace(origin=origin, call=Call(node, context))

    def attribute(self, owner: Value, name: str, origin: Origin, evaluator: Evaluator) -> Value | None:
        """The methods of the product's objects are known, for the names of their parameters."""
        if isinstance(owner, Unknown) and is_class(owner.callee):
            member = classes.find_attribute(owner.callee, name)
            if isinstance(member, Defined) and not objects.has_decorator(member, "property", "cached_property"):
                return objects.bound_method(member, Unknown(owner.origin))
        if isinstance(owner, Unknown) and owner.call and role_of(owner.call.node, owner.callee) == "settings":
            # To hand on one field of a library's settings is not to hand on the others.
            given = [each.entries[name].value for each in owner.parts if isinstance(each, Map) and name in each.entries]
            return given[0] if given and not isinstance(given[0], Const) else either(origin, [*given, Unknown(origin)])
        return super().attribute(owner, name, origin, evaluator)


def _is_stub(node: ast.AST) -> bool:
    """Tell whether a helper is like ``def start(*arguments, **settings): ...``."""
    match node:
        case ast.FunctionDef(name, ast.arguments(kwarg=ast.arg()), [ast.Expr(ast.Constant(body))], []):
            return body is ... and not name.startswith(("test", "__"))
    return False


def name_of(node: ast.expr, context: Context) -> Name:
    """Return ``("config", "draft", "eager")`` for ``config["draft"].eager``."""
    match node:
        case ast.Name(name):
            return (name,)
        case ast.Attribute(holder, name):
            return (*name_of(holder, context), name)
        case ast.Subscript(holder, index) if key := text_of(context.infer(index)):
            return name_of(holder, context) + name_from(key)
    return ()


def _without_owner(value: Unknown | Either, node: ast.Attribute, context: Context) -> Value:
    """To hand on an attribute of an object that cannot be read is not to hand on all that the object was made from."""
    if isinstance(value, Either):
        arms = [_without_owner(arm, node, context) if isinstance(arm, Unknown) else arm for arm in value.arms]
        return value._replace(arms=tuple(arms))
    if value.origin.node is not node:  # it is the attribute's own value
        return value
    # The object may be any that it was picked from.
    candidates: list[Value] = []
    pending, seen = list(value.parts), set[int]()
    for part in pending:
        if isinstance(part, Either | Seq | Map) or (isinstance(part, Unknown) and not part.call):
            pending += [each for each in children(part) if id(each) not in seen]
            seen.update(map(id, children(part)))
        elif isinstance(part, Unknown) and is_class(part.callee):
            candidates.append(Unknown(part.origin, callee=part.callee, call=part.call))
        elif isinstance(part, Instance | Defined | Ref):
            candidates.append(part)
    return value._replace(parts=tuple(candidates))


def _is_number(node: ast.expr, value: Unknown) -> bool:
    """Tell whether an expression gives a number or a truth value, which hands on none of its operands."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
        return all(isinstance(part, Unknown | Ref) for part in value.parts)
    return isinstance(node, ast.Compare) or isinstance(
        getattr(node, "op", None), ast.Sub | ast.FloorDiv | ast.Pow | ast.MatMult
    )


def _operands(node: ast.expr, context: Context) -> list[Value]:
    match node:
        case ast.BinOp():
            return expressions.operands_of(node, context)
        case ast.Call(callee, arguments, keywords):
            receiver = [callee.value] if isinstance(callee, ast.Attribute) else []
            nodes = [*receiver, *arguments, *(keyword.value for keyword in keywords)]
        case _:
            nodes = [each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr)]
    return [context.infer(each) for each in nodes]


def _scalars(values: Iterable[Value]) -> Iterator[Const | Unknown]:
    for value in values:
        if isinstance(value, Const) or (isinstance(value, Unknown) and value.text):
            yield value
        elif isinstance(value, Seq | Map):
            yield from _scalars(children(value))
