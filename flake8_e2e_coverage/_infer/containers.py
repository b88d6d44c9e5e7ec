"""Building, joining and taking apart folded sequences and dicts."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from .._taxonomy.items import as_text
from . import classes
from .values import Const, Defined, Either, Entry, Map, Member, Origin, Seq, Unknown, Value, either, truth_of, unknown

if TYPE_CHECKING:
    from .evaluator import Evaluator
    from .scope import Context

MAX_TEXT = 100_000


class Bounds(NamedTuple):
    """A slice that can be hashed."""

    lower: int | None
    upper: int | None
    step: int | None


def sequence(value: Value, evaluator: Evaluator) -> Seq:
    """Return what iterating over a value yields."""
    value = evaluator.resolve_import(value)
    if isinstance(value, Seq):
        return value
    if isinstance(value, Map) and value.rest is None:
        return Seq(value.origin, "list", tuple(entry.key for entry in value.entries.values()))
    if isinstance(value, Defined) and (members := classes.members(value)) is not None:
        return Seq(value.origin, "list", tuple(members))
    return Seq(
        value.origin, "list", (value if isinstance(value, Unknown) else unknown(value.origin, value),), whole=False
    )


def spread(nodes: Iterable[ast.expr], context: Context) -> tuple[tuple[Value, ...], bool]:
    """Fold the elements of a display or the arguments of a call, and tell whether their number is known."""
    items: list[Value] = []
    whole = True
    for node in nodes:
        if isinstance(node, ast.Starred):
            inner = sequence(context.infer_lazily(node.value), context.evaluator)
            context.evaluator.spend(len(inner.items))
            items += inner.items
            whole &= inner.whole
        else:
            items.append(context.infer_lazily(node))
    return tuple(items), whole


def distinct(members: Seq) -> Seq:
    """Drop the constants that a set holds twice."""
    by_value = {(item.value,) if isinstance(item, Const) else id(item): item for item in members.items}
    return members._replace(items=tuple(by_value.values()))


def unpack(value: Value, length: int, evaluator: Evaluator) -> Sequence[Value]:
    inner = sequence(value, evaluator)
    if inner.whole and len(inner.items) == length and inner.kind != "set":
        return inner.items
    return [unknown(value.origin, *inner.items)] * length


def key_of(value: Value) -> Const | None:
    """Return a value as a dict's key, if it is known."""
    if isinstance(value, Member):
        text = value.value.value if isinstance(value.value, Const) and value.textual else (Member, value.name)
        return Const(value.origin, text)
    return value if isinstance(value, Const) else None


def mapping(value: Value, evaluator: Evaluator) -> Map:
    """Return what ``**value`` adds."""
    value = evaluator.resolve_import(value)
    if isinstance(value, Map):
        return value
    if isinstance(value, Either) and all(isinstance(arm, Map) for arm in value.arms):
        maps = [arm for arm in value.arms if isinstance(arm, Map)]
        # A key that some arm lacks may or may not be given.
        doubt = Unknown(value.origin, pending=True)
        keys = {name: entry.key for each in maps for name, entry in each.entries.items()}
        entries = {
            name: Entry(
                key, either(value.origin, [m.entries[name].value if name in m.entries else doubt for m in maps])
            )
            for name, key in keys.items()
        }
        return Map(value.origin, entries, next((each.rest for each in maps if each.rest), None))
    return Map(value.origin, {}, value if isinstance(value, Unknown) else unknown(value.origin, value))


def merged(origin: Origin, maps: Iterable[Map], evaluator: Evaluator) -> Map:
    entries: dict[object, Entry] = {}
    rest = None
    for each in maps:
        evaluator.spend(len(each.entries))
        if each.rest:
            # It may replace any earlier value, which is still checked but no longer sure.
            doubt = Unknown(each.rest.origin, pending=True)
            evaluator.spend(len(entries))
            entries = {name: Entry(key, either(old.origin, [old, doubt])) for name, (key, old) in entries.items()}
            rest = rest if rest and each.rest.pending else each.rest
        entries.update(each.entries)
    return Map(origin, entries, rest)


def single(origin: Origin, key: Value, value: Value, evaluator: Evaluator) -> Map:
    known = key_of(evaluator.resolve_import(key))
    return Map(origin, {known.value: Entry(known, value)}) if known else Map(origin, {}, unknown(origin, key, value))


def text_of(value: Value) -> str | None:
    """Return the string that a value is."""
    if isinstance(value, Member) and value.textual:
        value = value.value
    return value.value if isinstance(value, Const) and isinstance(value.value, str) else None


def printed(origin: Origin, value: Value) -> Value:
    """Return ``str(value)``."""
    if isinstance(value, Either):
        return either(origin, [printed(origin, arm) for arm in value.arms])
    plain = value.value if isinstance(value, Member) and value.plain else value
    text = as_text(plain.value) if isinstance(plain, Const) else None
    return unknown(origin, value) if text is None else Const(origin, text)


def joined(origin: Origin, separator: str, parts: Sequence[Value], evaluator: Evaluator) -> Value:
    """Join strings. Where a part has several arms, so has the result."""
    results = [""]
    for index, part in enumerate(parts):
        arms = [evaluator.resolve_import(arm) for arm in (part.arms if isinstance(part, Either) else (part,))]
        texts = [text for text in map(text_of, arms) if text is not None]
        if len(texts) < len(arms) or len(results) * len(texts) > 64 or len(results[0]) + len(texts[0]) > MAX_TEXT:
            return unknown(origin, *parts)
        results = [result + (separator if index else "") + text for result in results for text in texts]
        evaluator.spend(1 + sum(map(len, results)) // 1000)
    return Const(origin, results[0]) if len(results) == 1 else either(origin, [Const(origin, text) for text in results])


def added(origin: Origin, operands: Sequence[Value], evaluator: Evaluator) -> Value:
    forced = [evaluator.resolve_import(operand) for operand in operands]
    first = next((operand for operand in forced if isinstance(operand, Seq)), None)
    if first is None:
        return joined(origin, "", forced, evaluator)
    parts = [sequence(operand, evaluator) for operand in forced]
    evaluator.spend(sum(len(part.items) for part in parts) // 16)
    return Seq(origin, first.kind, tuple(i for part in parts for i in part.items), all(part.whole for part in parts))


def subscript(origin: Origin, container: Value, index: Value, evaluator: Evaluator) -> Value:
    key = key_of(index)
    if isinstance(container, Map) and key and key.value in container.entries:
        return container.entries[key.value].value
    if isinstance(container, Seq) and container.whole and container.kind != "set" and key:
        if isinstance(key.value, Bounds):
            return Seq(origin, container.kind, container.items[slice(*key.value)])
        if isinstance(key.value, int) and -len(container.items) <= key.value < len(container.items):
            return container.items[key.value]
    if isinstance(container, Defined) and key and isinstance(key.value, str) and classes.members(container):
        return evaluator.relocate(classes.attribute(container, key.value, origin), origin)
    return unknown(origin, container, index)


def iterations(generators: Sequence[ast.comprehension], context: Context) -> Iterator[tuple[Context, bool]]:
    """Yield a point inside each round of a comprehension, and whether that round surely happens once."""
    if not generators:
        yield context, True
        return
    generator = generators[0]
    source = sequence(context.infer_lazily(generator.iter), context.evaluator)
    for item in source.items:
        context.evaluator.spend(3)
        variables = dict(_variables(generator.target, item, context.evaluator))
        inside = context.having(variables)
        truths = [truth_of(inside.infer(test)) for test in generator.ifs]
        if False in truths:
            continue
        if None in truths:
            # A filter that cannot be read may be there to keep out the very value that would be wrong.
            tested = {getattr(each, "id", "") for test in generator.ifs for each in ast.walk(test)}
            inside = inside.having(
                {n: Unknown(v.origin, (v,), pending=True) for n, v in variables.items() if n in tested}
            )
        sure = None not in truths and (source.whole or not isinstance(item, Unknown))
        for deeper, also_sure in iterations(generators[1:], inside):
            yield deeper, sure and also_sure


def _variables(target: ast.expr, value: Value, evaluator: Evaluator) -> Iterator[tuple[str, Value]]:
    if isinstance(target, ast.Name):
        yield target.id, value
    elif isinstance(target, ast.Starred):
        yield from _variables(target.value, unknown(value.origin, value), evaluator)
    elif isinstance(target, ast.Tuple | ast.List):
        for element, item in zip(target.elts, unpack(value, len(target.elts), evaluator), strict=True):
            yield from _variables(element, item, evaluator)
