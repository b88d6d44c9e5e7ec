"""Turning folded values into the marks that rules and claims read."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING, cast

from ..._infer import conditions
from ..._infer.marks import applied
from ..._infer.mentions import involves_marks
from ..._infer.values import (
    Applied,
    Const,
    Defined,
    Either,
    Map,
    Marking,
    Member,
    Ref,
    Seq,
    Spot,
    Unknown,
    Value,
    constant,
)
from ..._model.declarations import Keyword, Mark, Written
from ..._source.bindings import last_name
from ..._source.file import Source
from ..._taxonomy.items import as_text

if TYPE_CHECKING:
    from ..._infer.evaluator import Project

_MAX_APPLIED = 100_000


def decorators(defined: Defined) -> tuple[Applied, ...]:
    """Fold a definition's decorators, bottom first, as pytest lists their marks."""
    at, key = defined.at, ("decorators", (defined.node, defined.at.scope))
    if not defined.node.decorator_list:
        return ()
    if key not in at.project.memo:
        uses: list[Applied] = []
        for node in reversed(defined.node.decorator_list):
            lost = [Applied(at.spot(node), Unknown(at.spot(node), suspect=True))]
            uses += at.project.attempt(lambda: list(applied(node, at)), lost)
        at.project.memo[key] = tuple(uses)
    return cast("tuple[Applied, ...]", at.project.memo[key])


def decorator_names(defined: Defined) -> set[str]:
    """Return the last part of each decorator's name, as it is spelt and as it is imported."""
    names = set(map(last_name, defined.node.decorator_list))
    for _, value in decorators(defined):
        if isinstance(value, Marking):
            names.discard(value.name)
        value = value.callee or value if isinstance(value, Unknown) else value
        names.update(value.parts[-1:] if isinstance(value, Ref) else ())
    return names


def is_fixture(names: Collection[str]) -> bool:
    return "fixture" in names or "yield_fixture" in names


def flatten(uses: Iterable[Applied], project: Project) -> Iterator[tuple[Value, Spot, bool]]:
    """Yield each single thing that is applied, with where that happens and whether it surely does."""
    pending: list[tuple[Value, Spot, bool]] = [(use.value, use.spot, True) for use in uses][::-1]
    for _ in range(_MAX_APPLIED):
        if not pending:
            return
        value, spot, certain = pending.pop()
        value = value if project.definition(value) else project.force(value)
        if isinstance(value, Applied):
            pending.append((value.value, value.spot, certain))
        elif isinstance(value, Seq):
            pending += [(item, spot, certain) for item in reversed(value.items)]
        elif isinstance(value, Either):
            pending += [(arm, spot, False) for arm in reversed(value.arms)]
        else:
            yield value, spot, certain
    yield Unknown(pending[0][1], suspect=True), pending[0][1], False


def read_marks(uses: Iterable[Applied], project: Project) -> tuple[tuple[Mark, ...], list[Marking]]:
    """Return the marks of one level, and its ``parametrize`` marks."""
    marks = []
    tables = []
    for value, spot, certain in flatten(uses, project):
        if isinstance(value, Marking):
            marks.append(as_mark(value, project, spot, certain=certain))
            tables += [value] if value.name == "parametrize" and certain else []
        elif not isinstance(value, Const) and involves_marks(value, project):
            marks.append(Mark("", spot.place, certain=False))
    return tuple(marks), tables


def as_mark(marking: Marking, project: Project, use: Spot | None = None, *, certain: bool = True) -> Mark:
    mark = Mark(marking.name, marking.spot.place, marking.called, applied=use and use.place, certain=certain)
    given = marking.keywords
    if given is None:
        return mark
    if marking.name == "skipif":
        return _gated(mark, marking, given, project)
    if marking.name not in project.taxonomy.watched and marking.name != "xfail":
        return mark
    if ("mark", id(marking)) not in project.memo:
        # The marking is kept with its mark, so that no other can take over its id.
        project.memo["mark", id(marking)] = (
            marking,
            mark._replace(
                positional=tuple(arms(value, project) for value in marking.positional),
                keywords=tuple(
                    Keyword(written(k, project), arms(value, project)) for k, value in given.entries.values()
                ),
                rest=given.rest and written(given.rest, project),
                repeated=tuple(written(key, project) for key in marking.repeated),
            ),
        )
    _, known = cast("tuple[Marking, Mark]", project.memo["mark", id(marking)])
    return known._replace(applied=mark.applied, certain=certain)


def _gated(mark: Mark, marking: Marking, given: Map, project: Project) -> Mark:
    named = given.entries.get("condition")
    for value in map(project.force, [named.value] if named else marking.positional):
        condition = conditions.as_condition(value)
        # pytest evaluates a string as code.
        text = constant(value) if isinstance(constant(value), str) else ""
        hidden = any(name.rpartition(".")[2] + "(" in str(text) for name in project.probes)
        certain = mark.certain and condition.maybe_unless <= condition.unless and not hidden
        mark = mark._replace(gates=(*mark.gates, *sorted(condition.unless)), certain=certain)
    return mark


def arms(value: Value, project: Project) -> tuple[Written, ...]:
    if isinstance(value, Const):
        return (written(value, project),)
    value = _followed(value, project)
    if isinstance(value, Either):
        return tuple(arm for inner in value.arms for arm in arms(inner, project))
    return (written(value, project),)


def _followed(value: Value, project: Project) -> Value:
    return project.attempt(lambda: project.force(value), Unknown(value.spot))


def written(value: Value, project: Project, *, nested: bool = False) -> Written:
    source, node = value.spot
    place = source.place(node)
    if isinstance(value, Const):
        if isinstance(value.value, str):
            opening = "" if getattr(node, "arg", None) == value.value else source.opening(node, value.value)
            if opening is not None:
                return Written("text", place, value.value, place.after(opening))
            plain = Written("text", place, value.value)
            return _replaceable(plain, source, node) if isinstance(node, ast.Constant) else plain
        text = as_text(value.value)
        kind = "None" if value.value is None else type(value.value).__name__
        return Written("invalid", place, kind) if text is None else Written("text", place, text)
    if isinstance(value, Member):
        spelt = isinstance(constant(value.value), str)
        return written(project.bring(value.value, value.spot) if spelt else Const(value.spot, value.name), project)
    if isinstance(value, Seq) and not nested:
        return _written_list(value, project)
    if isinstance(value, Seq | Map | Marking):
        return Written("invalid", place, value.kind if isinstance(value, Seq) else _TYPE_NAMES[type(value)])
    return Written("pending" if isinstance(value, Unknown) and value.pending else "unreadable", place)


_TYPE_NAMES: dict[type, str] = {Map: "dict", Marking: "mark"}


def _written_list(value: Seq, project: Project) -> Written:
    source, node = value.spot
    items = tuple(written(_followed(item, project), project, nested=True) for item in value.items)
    result = Written("list", source.place(node), value.kind, items=items)
    if not isinstance(node, ast.List | ast.Tuple | ast.Set) or not all(isinstance(e, ast.Constant) for e in node.elts):
        return result
    return _replaceable(result, source, node)


def _replaceable(result: Written, source: Source, node: ast.expr) -> Written:
    segment = source.segment(node)
    quote = next((char for char in segment if char in "'\""), '"')
    # A string has no room for the comments between items.
    return result if "#" in segment else result._replace(end=source.end(node), quote=quote)
