"""What an expression can fold to. Every value knows the spot that produces it."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple, Union

from .._model.declarations import Pair, Position
from .._source.bindings import Definition
from .._source.file import Source

if TYPE_CHECKING:
    from .scope import Context


class Origin(NamedTuple):
    source: Source
    node: ast.AST

    @property
    def position(self) -> Position:
        return self.source.position(self.node)


class Const(NamedTuple):
    origin: Origin
    value: object


class Member(NamedTuple):
    """An Enum member. It is ``textual`` if it is also a ``str``, and ``plain`` if it also prints as one."""

    origin: Origin
    name: str
    value: Value
    textual: bool
    plain: bool


class Seq(NamedTuple):
    """A sequence. If it is not ``whole``, its unknown items stand for any number of items."""

    origin: Origin
    kind: Literal["list", "tuple", "set"]
    items: tuple[Value, ...]
    whole: bool = True


class Entry(NamedTuple):
    key: Const
    value: Value


class Map(NamedTuple):
    """A dict, or the keywords of a call. ``rest`` is what an unreadable ``**`` may add."""

    origin: Origin
    entries: Mapping[object, Entry]
    rest: Unknown | None = None


class Either(NamedTuple):
    origin: Origin
    arms: tuple[Value, ...]


class Ref(NamedTuple):
    """An imported or built-in name that has not been followed, or cannot be.

    ``folder`` is where a relative import starts.
    """

    origin: Origin
    parts: tuple[str, ...]
    folder: str = ""

    @property
    def dotted(self) -> str:
        return ".".join(self.parts)


class Defined(NamedTuple):
    """A function or class, with the attributes and marks that were put on it afterwards."""

    origin: Origin
    node: Definition
    context: Context
    attributes: Mapping[str, Value] = {}
    marks: tuple[Applied, ...] = ()


class MarkValue(NamedTuple):
    """``pytest.mark.name``, with the arguments of all calls to it so far."""

    origin: Origin
    name: str
    called: bool = False
    positional: tuple[Value, ...] = ()
    keywords: Map | None = None
    repeated: tuple[Const, ...] = ()


class Applied(NamedTuple):
    """Something in a position where pytest expects a mark."""

    origin: Origin
    value: Value


class Param(NamedTuple):
    origin: Origin
    marks: tuple[Applied, ...]


class Condition(NamedTuple):
    """A truth value that depends on probes.

    It is true only if all of ``needs`` hold, and is true whenever one of ``unless`` fails. ``maybe_needs`` and
    ``maybe_unless`` are the probes that push it the same way without settling it.
    """

    origin: Origin
    needs: frozenset[Pair] = frozenset()
    unless: frozenset[Pair] = frozenset()
    maybe_needs: frozenset[Pair] = frozenset()
    maybe_unless: frozenset[Pair] = frozenset()


class Unknown(NamedTuple):
    """What cannot be known without running code.

    ``parts`` are its operands and ``callee`` what was called, kept to tell whether marks are involved. It is
    ``pending`` if it only awaits a helper's arguments, and ``suspect`` if it may hide marks that are not in its parts.
    """

    origin: Origin
    parts: tuple[Value, ...] = ()
    callee: Value | None = None
    pending: bool = False
    may_hide_marks: bool = False


Value = Union[  # noqa: UP007 (the members refer to it before it exists)
    Const, Member, Seq, Map, Either, Ref, Defined, MarkValue, Applied, Param, Condition, Unknown
]


def children(value: Value) -> tuple[Value, ...]:
    if isinstance(value, Seq):
        return value.items
    if isinstance(value, Unknown):
        return value.parts if value.callee is None else (value.callee, *value.parts)
    if isinstance(value, Map):
        return (*(entry.value for entry in value.entries.values()), *([value.rest] if value.rest else []))
    if isinstance(value, Either):
        return value.arms
    if isinstance(value, Param | Defined):
        return value.marks
    return (value.value,) if isinstance(value, Applied) else ()


def within(values: Iterable[Value], seen: dict[int, Value] | None = None) -> Iterator[Value]:
    """Yield the values and all inside them but constants, once each however often they are shared."""
    seen = {} if seen is None else seen
    pending = list(values)
    while pending:
        value = pending.pop()
        if not isinstance(value, Const) and id(value) not in seen:
            seen[id(value)] = value
            yield value
            pending += children(value)


def unknown(origin: Origin, *operands: Value, callee: Value | None = None) -> Unknown:
    parts = tuple(operand for operand in operands if not isinstance(operand, Const))
    return Unknown(origin, parts, callee, pending=any(map(_is_pending, (*parts, callee) if callee else parts)))


def _is_pending(value: Value) -> bool:
    inner = children(value) if isinstance(value, Seq | Map | Either) else ()
    return any(isinstance(each, Unknown) and each.pending for each in (value, *inner))


def either(origin: Origin, arms: Iterable[Value]) -> Value:
    flat = {id(each): each for arm in arms for each in (arm.arms if isinstance(arm, Either) else (arm,))}
    return Either(origin, tuple(flat.values())) if len(flat) <= 64 else unknown(origin, *flat.values())


def moved(value: Value, origin: Origin, should_move: Callable[[Value], bool]) -> Value:
    """Give a new spot to the plain data in a value. Marks keep theirs: they are checked where they are written."""
    if not isinstance(value, Const | Member | Seq | Map | Either | Unknown | Ref):
        return value
    if should_move(value):
        value = value._replace(origin=origin)
    if isinstance(value, Seq):
        return value._replace(items=tuple(moved(item, origin, should_move) for item in value.items))
    if isinstance(value, Either):
        return value._replace(arms=tuple(moved(arm, origin, should_move) for arm in value.arms))
    if isinstance(value, Map):
        entries = {
            name: Entry(key._replace(origin=origin) if should_move(key) else key, moved(inner, origin, should_move))
            for name, (key, inner) in value.entries.items()
        }
        rest = value.rest._replace(origin=origin) if value.rest and should_move(value.rest) else value.rest
        return Map(value.origin, entries, rest)
    return value


def constant(value: Value | None) -> object:
    """Return the Python value of a constant, or else None."""
    return value.value if isinstance(value, Const) else None


def truth_of(value: Value) -> bool | None:
    if isinstance(value, Seq) and value.whole:
        return bool(value.items)
    if isinstance(value, Map) and value.rest is None:
        return bool(value.entries)
    return bool(value.value) if isinstance(value, Const) else None


def is_named(value: Value | None, *names: str) -> bool:
    return isinstance(value, Ref) and value.dotted in names


def is_container(value: Value) -> bool:
    """Tell whether a change in place can reach it."""
    if isinstance(value, Seq) and value.kind == "tuple":
        return any(isinstance(item, Seq | Map) for item in value.items)
    return isinstance(value, Seq | Map) or (isinstance(value, Either) and any(map(is_container, value.arms)))
