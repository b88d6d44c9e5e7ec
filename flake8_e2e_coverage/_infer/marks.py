"""Building marks and parameters the way pytest's own calls do."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .._source.bindings import last_name
from . import conditions, containers
from .values import Applied, Const, Defined, Entry, Map, MarkValue, Origin, Param, Seq, Unknown, Value, either, unknown

if TYPE_CHECKING:
    from .scope import Context


def applied(node: ast.expr, context: Context) -> Iterator[Applied]:
    """Fold an expression that pytest takes for marks, keeping the spot of each that it lists."""
    if isinstance(node, ast.List | ast.Tuple | ast.Set):
        for element in node.elts:
            yield from applied(element.value if isinstance(element, ast.Starred) else element, context)
    elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        yield from applied(node.left, context)
        yield from applied(node.right, context)
    elif isinstance(node, ast.Call) and last_name(node) == "compose":
        yield from applied(ast.List(node.args), context)
    elif isinstance(node, ast.IfExp) and (taken := conditions.taken_arm(node, context)):
        yield from applied(taken, context)
    elif isinstance(node, ast.IfExp):
        origin = context.origin(node)
        arms = [Seq(origin, "list", tuple(applied(arm, context))) for arm in (node.body, node.orelse)]
        yield Applied(origin, either(origin, arms))
    else:
        value = context.infer_lazily(node)
        yield Applied(
            context.origin(node),
            value if context.evaluator.definition(value) else context.evaluator.resolve_import(value),
        )


def operand(name: str, node: ast.expr, context: Context) -> Value:
    """Fold what is assigned or added to a name."""
    return (
        Seq(context.origin(node), "list", tuple(applied(node, context)))
        if name == "pytestmark"
        else context.infer_lazily(node)
    )


def param(node: ast.Call, origin: Origin, context: Context) -> Param:
    marks: list[Applied] = []
    for keyword in node.keywords:
        if keyword.arg == "marks":
            marks += applied(keyword.value, context)
        elif keyword.arg is None:
            extra = containers.mapping(context.infer_lazily(keyword.value), context.evaluator)
            found = extra.entries["marks"].value if "marks" in extra.entries else extra.rest
            marks += [Applied(context.origin(keyword.value), found)] if found else []
    return Param(origin, tuple(marks))


def keywords(node: ast.Call, origin: Origin, context: Context) -> tuple[Map, tuple[Const, ...]]:
    """Fold a call's keywords, and return those that it gives twice as well."""
    entries: dict[object, Entry] = {}
    repeated = []
    rest = None
    for keyword in node.keywords:
        value = _guarded(keyword.value, context)
        if keyword.arg:
            given = [Entry(Const(context.origin(keyword), keyword.arg), value)]
        else:
            extra = containers.mapping(
                context.evaluator.relocate(value, context.origin(keyword.value)), context.evaluator
            )
            given = list(extra.entries.values())
            rest = rest if rest and not rest.pending else extra.rest or rest
        for entry in given:
            if entries.setdefault(entry.key.value, entry) is not entry:
                repeated.append(entry.key._replace(origin=context.origin(keyword)))
    return Map(origin, entries, rest), tuple(repeated)


def _guarded(node: ast.expr, context: Context) -> Value:
    if isinstance(node, ast.Constant):
        return context.infer_lazily(node)
    return context.evaluator.within_budget(
        lambda: context.infer_lazily(node), Unknown(context.origin(node), may_hide_marks=True)
    )


def call(mark: MarkValue, node: ast.Call, origin: Origin, context: Context) -> Value:
    evaluator = context.evaluator
    if len(node.args) == 1 and not node.keywords and (result := _application(mark, node, origin, context)):
        return result
    if mark.name == "parametrize":
        # Only the rows can carry marks.
        rows = [*node.args[1:2], *(keyword.value for keyword in node.keywords if keyword.arg == "argvalues")]
        if rows and not any(isinstance(argument, ast.Starred) for argument in node.args):
            table = evaluator.within_budget(
                lambda: context.eventually(_without_data(rows[0])), Unknown(origin, may_hide_marks=True)
            )
            return MarkValue(mark.origin, mark.name, True, (Const(origin, None), table))
    elif (
        mark.name not in evaluator.taxonomy.watched
        and mark.name != "xfail"
        and not (mark.name == "skipif" and evaluator.probes)
    ):
        return MarkValue(mark.origin, mark.name, True)
    positional, _ = evaluator.within_budget(lambda: containers.spread(node.args, context), ((Unknown(origin),), False))
    given, repeated = keywords(node, origin, context)
    merged = containers.merged(origin, [mark.keywords, given], evaluator) if mark.keywords else given
    return MarkValue(mark.origin, mark.name, True, mark.positional + positional, merged, mark.repeated + repeated)


def _without_data(rows: ast.expr) -> ast.expr:
    """A row that is a plain tuple carries no marks, so there is no need to fold what is in it."""
    if not isinstance(rows, ast.List | ast.Tuple):
        return rows
    blank = ast.Constant(None)
    return ast.copy_location(ast.List([blank if isinstance(row, ast.Tuple) else row for row in rows.elts]), rows)


def _application(mark: MarkValue, node: ast.Call, origin: Origin, context: Context) -> Value | None:
    """Return what ``mark(function)`` gives, or None if the argument is an argument of the mark."""
    if not isinstance(node.args[0], ast.Name | ast.Attribute | ast.Call | ast.Lambda) or last_name(node) == "with_args":
        return None
    target = context.infer(node.args[0])
    use = Applied(context.origin(node.func), mark)
    if isinstance(target, Defined):
        return target._replace(marks=(*target.marks, use))
    # A wrapper's parameter, or the like: the marker takes no positional arguments, so this can only be a test.
    if (
        isinstance(target, Unknown)
        and mark.name == context.evaluator.taxonomy.marker
        and (mark.called or target.pending)
    ):
        return unknown(origin, use, target)
    return None
