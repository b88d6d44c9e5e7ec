"""What a function does with its variables, as far as its text alone tells."""

from __future__ import annotations

import ast
import functools
import itertools
from collections.abc import Sequence
from typing import NamedTuple

from ..._source.bindings import CHANGING_METHODS, Bindings
from ..._source.references import Uses
from ..._source.syntax import Function, last_name, parameters
from .roles import ENDS, role_of

# These get at a function's variables without naming them.
_UNNAMED_ACCESS = ("super", "locals", "vars")


class Runs(NamedTuple):
    """A function's statements and its own variables in order, in runs that its arguments can bear on or cannot."""

    statements: Sequence[tuple[bool, Sequence[ast.stmt]]]
    variables: Sequence[tuple[bool, Sequence[str]]]


@functools.lru_cache(maxsize=1024)
def runs_of(function: Function, bindings: Bindings) -> Runs:
    """The arguments bear on each statement that names one, on every variable in that statement, and so on."""
    given = [each.arg for each in parameters(function)]
    variables = {*given, *bindings.events, *_UNNAMED_ACCESS}
    bound: dict[ast.AST, list[str]] = {}
    for name, events in bindings.events.items():
        for event in events:
            bound.setdefault(event.step.statement, []).append(name)
    links: dict[object, list[object]] = {}
    for statement in function.body:
        for node in ast.walk(statement):
            for name in variables.intersection([node.id] if isinstance(node, ast.Name) else bound.get(node, ())):
                links.setdefault(name, []).append(statement)
                links.setdefault(statement, []).append(name)
    # Where the function is left decides what its variables hold at the end.
    pending: list[object] = [*given, *_UNNAMED_ACCESS, *bindings.leaving(function.body)]
    reached = set(pending)
    while pending:
        new = set(links.get(pending.pop(), ())) - reached
        reached |= new
        pending += new
    own = [name for name in bindings.events if bindings.is_local(name) and name not in given]
    return Runs(
        [(varies, list(run)) for varies, run in itertools.groupby(function.body, reached.__contains__)],
        [(varies, list(run)) for varies, run in itertools.groupby(own, reached.__contains__)],
    )


@functools.lru_cache(maxsize=1024)
def names_used(function: ast.AST) -> set[str]:
    """Return the names that are read, other than to change what they hold."""
    changed, read = set(), []
    for node in ast.walk(function):
        match node:
            case ast.Name(ctx=ast.Load()):
                read.append(node)
            case ast.Subscript(ast.Name() as name, ctx=ast.Store() | ast.Del()):
                changed.add(name)
            case ast.Expr(ast.Call(ast.Attribute(ast.Name() as name, method))) if method in CHANGING_METHODS:
                changed.add(name)
    return {node.id for node in read if node not in changed}


@functools.lru_cache(maxsize=1024)
def names_worked_with(node: ast.AST) -> set[str]:
    """Return the names that are read for more than a comparison, a message or an argument, which is followed."""
    inside = list(ast.iter_child_nodes(node))
    match node:
        case ast.Name(name, ast.Load()):
            return {name}
        case ast.Raise():
            return set()
        case ast.Assert(test):
            inside = [test]
        case ast.Compare() | ast.keyword() | ast.If() | ast.Match():
            inside = [each for each in inside if not isinstance(each, ast.Name)]
        case ast.Call() if last_name(node) != "len":
            is_message = role_of(node, None).endswith("message") or last_name(node) in ENDS
            inside = [] if is_message else [each for each in inside if not isinstance(each, ast.Name)]
    return set().union(*map(names_worked_with.__wrapped__, inside))


@functools.lru_cache(maxsize=1024)
def is_generator(function: ast.AST) -> bool:
    pending = list(ast.iter_child_nodes(function))
    for node in pending:
        if isinstance(node, ast.Yield | ast.YieldFrom):
            return True
        if not isinstance(node, Function | ast.Lambda):
            pending += ast.iter_child_nodes(node)
    return False


@functools.lru_cache(maxsize=1024)
def names_spelt(code: ast.AST) -> set[str]:
    """Return the names of the variables and attributes that some code reads or calls."""
    uses = Uses(code)
    return uses.read | uses.called
