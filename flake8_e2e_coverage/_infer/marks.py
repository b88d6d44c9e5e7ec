"""Building marks and parameters the way pytest's own calls do."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .._source.bindings import last_name
from . import conditions, containers
from .values import Applied, Const, Defined, Entry, Map, Marking, Param, Seq, Spot, Unknown, Value, either, unknown

if TYPE_CHECKING:
    from .scope import At


def applied(node: ast.expr, at: At) -> Iterator[Applied]:
    """Fold an expression that pytest takes for marks, keeping the spot of each that it lists."""
    if isinstance(node, ast.List | ast.Tuple | ast.Set):
        for element in node.elts:
            yield from applied(element.value if isinstance(element, ast.Starred) else element, at)
    elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        yield from applied(node.left, at)
        yield from applied(node.right, at)
    elif isinstance(node, ast.Call) and last_name(node) == "compose":
        yield from applied(ast.List(node.args), at)
    elif isinstance(node, ast.IfExp) and (taken := conditions.taken_arm(node, at)):
        yield from applied(taken, at)
    elif isinstance(node, ast.IfExp):
        spot = at.spot(node)
        arms = [Seq(spot, "list", tuple(applied(arm, at))) for arm in (node.body, node.orelse)]
        yield Applied(spot, either(spot, arms))
    else:
        value = at.peek(node)
        yield Applied(at.spot(node), value if at.project.definition(value) else at.project.force(value))


def operand(name: str, node: ast.expr, at: At) -> Value:
    """Fold what is assigned or added to a name."""
    return Seq(at.spot(node), "list", tuple(applied(node, at))) if name == "pytestmark" else at.peek(node)


def param(node: ast.Call, spot: Spot, at: At) -> Param:
    marks: list[Applied] = []
    for keyword in node.keywords:
        if keyword.arg == "marks":
            marks += applied(keyword.value, at)
        elif keyword.arg is None:
            extra = containers.mapping(at.peek(keyword.value), at.project)
            found = extra.entries["marks"].value if "marks" in extra.entries else extra.rest
            marks += [Applied(at.spot(keyword.value), found)] if found else []
    return Param(spot, tuple(marks))


def keywords(node: ast.Call, spot: Spot, at: At) -> tuple[Map, tuple[Const, ...]]:
    """Fold a call's keywords, and return those that it gives twice as well."""
    entries: dict[object, Entry] = {}
    repeated = []
    rest = None
    for keyword in node.keywords:
        value = _guarded(keyword.value, at)
        if keyword.arg:
            given = [Entry(Const(at.spot(keyword), keyword.arg), value)]
        else:
            extra = containers.mapping(at.project.bring(value, at.spot(keyword.value)), at.project)
            given = list(extra.entries.values())
            rest = rest if rest and not rest.pending else extra.rest or rest
        for entry in given:
            if entries.setdefault(entry.key.value, entry) is not entry:
                repeated.append(entry.key._replace(spot=at.spot(keyword)))
    return Map(spot, entries, rest), tuple(repeated)


def _guarded(node: ast.expr, at: At) -> Value:
    if isinstance(node, ast.Constant):
        return at.peek(node)
    return at.project.attempt(lambda: at.peek(node), Unknown(at.spot(node), suspect=True))


def call(mark: Marking, node: ast.Call, spot: Spot, at: At) -> Value:
    project = at.project
    if len(node.args) == 1 and not node.keywords and (result := _application(mark, node, spot, at)):
        return result
    if mark.name == "parametrize":
        # Only the rows can carry marks.
        rows = [*node.args[1:2], *(keyword.value for keyword in node.keywords if keyword.arg == "argvalues")]
        if rows and not any(isinstance(argument, ast.Starred) for argument in node.args):
            table = project.attempt(lambda: at.eventually(_without_data(rows[0])), Unknown(spot, suspect=True))
            return Marking(mark.spot, mark.name, True, (Const(spot, None), table))
    elif (
        mark.name not in project.taxonomy.watched
        and mark.name != "xfail"
        and not (mark.name == "skipif" and project.probes)
    ):
        return Marking(mark.spot, mark.name, True)
    positional, _ = project.attempt(lambda: containers.spread(node.args, at), ((Unknown(spot),), False))
    given, repeated = keywords(node, spot, at)
    merged = containers.merged(spot, [mark.keywords, given], project) if mark.keywords else given
    return Marking(mark.spot, mark.name, True, mark.positional + positional, merged, mark.repeated + repeated)


def _without_data(rows: ast.expr) -> ast.expr:
    """A row that is a plain tuple carries no marks, so there is no need to fold what is in it."""
    if not isinstance(rows, ast.List | ast.Tuple):
        return rows
    blank = ast.Constant(None)
    return ast.copy_location(ast.List([blank if isinstance(row, ast.Tuple) else row for row in rows.elts]), rows)


def _application(mark: Marking, node: ast.Call, spot: Spot, at: At) -> Value | None:
    """Return what ``mark(function)`` gives, or None if the argument is an argument of the mark."""
    if not isinstance(node.args[0], ast.Name | ast.Attribute | ast.Call | ast.Lambda) or last_name(node) == "with_args":
        return None
    target = at.fold(node.args[0])
    use = Applied(at.spot(node.func), mark)
    if isinstance(target, Defined):
        return target._replace(marks=(*target.marks, use))
    # A wrapper's parameter, or the like: the marker takes no positional arguments, so this can only be a test.
    if isinstance(target, Unknown) and mark.name == at.project.taxonomy.marker and (mark.called or target.pending):
        return unknown(spot, use, target)
    return None
