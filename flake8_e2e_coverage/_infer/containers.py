"""Building, joining and taking apart strings, sequences and dicts."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from .._model.declarations import UNKNOWN
from .._taxonomy.items import as_text
from . import classes
from .budget import MAX_ARMS, MAX_TEXT
from .values import (
    Const,
    Defined,
    Either,
    Entry,
    Instance,
    Map,
    Member,
    Origin,
    Seq,
    Unknown,
    Value,
    arms_of,
    either,
    text_of,
    unknown,
)

if TYPE_CHECKING:
    from .context import Context
    from .evaluator import Evaluator

# Copying is much cheaper than inferring, so this many items or characters count as one step.
_ITEMS_PER_STEP = 16
_CHARACTERS_PER_STEP = 1000


class Bounds(NamedTuple):
    """A slice that can be hashed."""

    lower: int | None
    upper: int | None
    step: int | None


def sequence(value: Value, evaluator: Evaluator) -> Seq:
    """Return what iterating over a value yields."""
    value = evaluator.imports.follow(value)
    if isinstance(value, Seq):
        return value
    if isinstance(value, Map) and value.rest is None:
        return Seq(value.origin, "list", tuple(entry.key for entry in value.entries.values()))
    if isinstance(value, Defined) and classes.is_enum(value):
        return Seq(value.origin, "list", tuple(classes.enum_members(value)))
    if isinstance(value, Instance) and value.cls and classes.is_named_tuple(value.cls):
        return Seq(value.origin, "tuple", tuple(value.attributes.values()))
    item = unknown(value.origin, value, *classes.behind_instance_attribute(value, "__iter__"))
    return Seq(value.origin, "list", (item,), complete=False)


def spread(nodes: Iterable[ast.expr], context: Context) -> tuple[tuple[Value, ...], bool]:
    """Infer the items of a display or the arguments of a call, and tell whether their number is known."""
    items: list[Value] = []
    complete = True
    for node in nodes:
        if isinstance(node, ast.Starred):
            inner = sequence(context.infer_lazily(node.value), context.evaluator)
            context.evaluator.budget.spend(len(inner.items))
            items += inner.items
            complete &= inner.complete
        else:
            items.append(context.infer_lazily(node))
    return tuple(items), complete


def as_set(members: Seq) -> Seq:
    """Drop the constants that a sequence holds twice."""
    distinct: dict[object, Value] = {}
    for item in members.items:
        distinct[(Const, item.value) if isinstance(item, Const) else id(item)] = item
    return Seq(members.origin, "set", tuple(distinct.values()), members.complete)


def unpack(value: Value, length: int, evaluator: Evaluator) -> Sequence[Value]:
    if isinstance(value, Either):
        columns = zip(*(unpack(arm, length, evaluator) for arm in value.arms), strict=True)
        return [either(value.origin, column) for column in columns]
    inner = sequence(value, evaluator)
    if inner.complete and len(inner.items) == length and inner.kind != "set":
        return inner.items
    return [unknown(value.origin, *inner.items)] * length


def key_of(value: Value) -> Const | None:
    """Return a value as a dict's key, if it is known."""
    if isinstance(value, Const):
        return value
    if not isinstance(value, Member):
        return None
    text = text_of(value)
    return Const(value.origin, (Member, value.name) if text is None else text)


def mapping(value: Value, evaluator: Evaluator) -> Map:
    """Return what ``**value`` adds."""
    value = evaluator.imports.follow(value)
    if isinstance(value, Map):
        return value
    if isinstance(value, Unknown):
        return Map(value.origin, {}, value)
    maps = [arm for arm in arms_of(value) if isinstance(arm, Map)]
    if len(maps) < len(arms_of(value)):
        return Map(value.origin, {}, unknown(value.origin, value))
    return one_of(maps, value.origin)


def one_of(maps: Sequence[Map], origin: Origin) -> Map:
    # A key that some arm lacks may or may not be given.
    absent = Unknown(origin, pending=True)
    keys = {name: entry.key for each in maps for name, entry in each.entries.items()}
    entries = {}
    for name, key in keys.items():
        arms = [each.entries.get(name, Entry(key, absent)).value for each in maps]
        entries[name] = Entry(key, either(origin, arms))
    return Map(origin, entries, next((each.rest for each in maps if each.rest), None))


def merge(origin: Origin, maps: Iterable[Map], evaluator: Evaluator) -> Map:
    entries: dict[object, Entry] = {}
    rest = None
    for each in maps:
        evaluator.budget.spend(1 + len(each.entries) // _ITEMS_PER_STEP)
        if each.rest:
            # It may replace any earlier value, which is still checked but no longer sure.
            replaced = Unknown(each.rest.origin, pending=True)
            evaluator.budget.spend(len(entries))
            entries = {name: Entry(key, either(old.origin, [old, replaced])) for name, (key, old) in entries.items()}
            rest = merge_rests(rest, each.rest)
        entries.update(each.entries)
    return Map(origin, entries, rest)


def merge_rests(first: Unknown | None, second: Unknown | None) -> Unknown | None:
    """Make one of two unreadable ``**`` parts. It stands where the mistake is, if only one of them is a mistake."""
    if first is None or second is None:
        return first or second
    if first.pending:
        return second._replace(parts=(*second.parts, first))
    return first._replace(parts=(*first.parts, second))


def one_entry(origin: Origin, key: Value, value: Value, evaluator: Evaluator) -> Map:
    known = key_of(evaluator.imports.follow(key))
    if known is None:
        return Map(origin, {}, unknown(origin, key, value))
    return Map(origin, {known.value: Entry(known, value)})


def as_string(origin: Origin, value: Value) -> Value:
    """Return ``str(value)``."""
    if isinstance(value, Either):
        return either(origin, [as_string(origin, arm) for arm in value.arms])
    if isinstance(value, Member) and value.prints_as_value:
        value = value.value
    if isinstance(value, Const) and (text := as_text(value.value)) is not None:
        return Const(origin, text)
    return value if isinstance(value, Unknown) and value.text else unknown(origin, value)


def join(origin: Origin, separator: str, parts: Sequence[Value], evaluator: Evaluator) -> Value:
    """Join strings. Where a part has several arms, so has the result."""
    results = [""]
    gap = ""
    for part in parts:
        arms = [text_of(evaluator.imports.follow(arm)) for arm in arms_of(part)]
        texts = [text for text in arms if text is not None]
        if len(texts) < len(arms) or len(results) * len(texts) > MAX_ARMS or len(results[0]) + len(texts[0]) > MAX_TEXT:
            return evaluator.semantics.unreadable_string(origin, separator, parts, evaluator)
        results = [result + gap + text for result in results for text in texts]
        gap = separator
        evaluator.budget.spend(1 + sum(map(len, results)) // _CHARACTERS_PER_STEP)
    return either(origin, [Const(origin, text) for text in results])


def template_of(value: Value) -> str:
    """Return a string with UNKNOWN for what cannot be read."""
    text = text_of(value)
    return text if text is not None else (isinstance(value, Unknown) and value.text) or UNKNOWN


def add(origin: Origin, operands: Sequence[Value], evaluator: Evaluator) -> Value:
    """Return ``a + b + ...``."""
    resolved = [evaluator.imports.follow(operand) for operand in operands]
    first = next((operand for operand in resolved if isinstance(operand, Seq)), None)
    if first is None:
        return join(origin, "", resolved, evaluator)
    parts = [sequence(operand, evaluator) for operand in resolved]
    evaluator.budget.spend(sum(len(part.items) for part in parts) // _ITEMS_PER_STEP)
    items = tuple(item for part in parts for item in part.items)
    return Seq(origin, first.kind, items, all(part.complete for part in parts))


def subscript(origin: Origin, container: Value, index: Value, evaluator: Evaluator) -> Value:
    if isinstance(container, Either):
        return either(
            origin, [subscript(origin, evaluator.imports.follow(arm), index, evaluator) for arm in container.arms]
        )
    key = key_of(index)
    if key is None:
        return unknown(origin, container, index)
    if isinstance(container, Map) and key.value in container.entries:
        return container.entries[key.value].value
    if isinstance(container, Seq) and container.complete and container.kind != "set":
        if isinstance(key.value, Bounds):
            return Seq(origin, container.kind, container.items[slice(*key.value)])
        if isinstance(key.value, int) and -len(container.items) <= key.value < len(container.items):
            return container.items[key.value]
    if isinstance(container, Defined) and isinstance(key.value, str) and classes.is_enum(container):
        return evaluator.imports.relocate(classes.attribute(container, key.value, origin), origin)
    return unknown(origin, container, index)
