"""What an expression can be inferred to be. Every value knows the syntax that produces it."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeGuard, Union

from .._model.declarations import Pair, Position
from .._source.file import Source
from .._source.syntax import Definition
from .budget import MAX_ARMS

if TYPE_CHECKING:
    from .context import Context
    from .scope import Scope


# `pytest.fixture` is treated as a mark of this name.
FIXTURE = "pytest.fixture"
# These stand among the names of marks that some code mentions: for a probe, and for a decorator such as `dataclass`.
PROBE = "<probe>"
CONSTRUCTOR = "<constructor>"


class Origin(NamedTuple):
    source: Source
    node: ast.AST

    @property
    def position(self) -> Position:
        return self.source.position(self.node)


class Const(NamedTuple):
    """``"moe"``, ``2`` or ``None``."""

    origin: Origin
    value: object
    # For evidence: the values that it was put together from, and the parameter or entry that it was read from.
    made_of: tuple[Const | Unknown, ...] = ()
    setting: tuple[str, ...] = ()


class PathText(str):
    """The value of a ``Const`` that is a ``pathlib.Path``. Evidence reads its text, but to Python it is no string."""

    __slots__ = ()
    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PathText) and str(self) == str(other)

    def __ne__(self, other: object) -> bool:
        return not self == other


class Member(NamedTuple):
    """``Arch.MOE``, where ``Arch`` is an Enum."""

    origin: Origin
    name: str
    value: Value
    is_string: bool
    prints_as_value: bool


class Seq(NamedTuple):
    """``[a, b]``. After ``[a, *unknown]`` it is not complete: each unknown item then stands for any number."""

    origin: Origin
    kind: Literal["list", "tuple", "set"]
    items: tuple[Value, ...]
    complete: bool = True


class Entry(NamedTuple):
    key: Const
    value: Value


class Map(NamedTuple):
    """``{"arch": a}``, or the keywords of a call. ``rest`` is what an unreadable ``**`` may add."""

    origin: Origin
    entries: Mapping[object, Entry]
    rest: Unknown | None = None
    # For evidence, the names of the keywords and variables that have held it.
    holders: tuple[tuple[str, ...], ...] = ()


class Either(NamedTuple):
    """``a if unknown else b``."""

    origin: Origin
    arms: tuple[Value, ...]


class Ref(NamedTuple):
    """``os.path``: an imported or built-in name that has not been followed, or that leads out of the project."""

    origin: Origin
    parts: tuple[str, ...]
    # Where a relative import starts.
    folder: str = ""
    # The variables that have held it. What changes them matters only if it turns out to be a list or the like.
    holders: tuple[tuple[Scope, str], ...] = ()

    @property
    def dotted(self) -> str:
        return ".".join(self.parts)

    @property
    def target(self) -> tuple[tuple[str, ...], str]:
        """What it stands for, wherever it is written."""
        return self.parts, self.folder


class Defined(NamedTuple):
    """A function, lambda or class, with the attributes and marks that were put on it after its definition."""

    origin: Origin
    node: Definition
    context: Context
    attributes: Mapping[str, Value] = {}
    marks: tuple[Value, ...] = ()


class Instance(NamedTuple):
    """``Row("moe")``, with the attributes that it has been given. Only an evaluator that follows calls makes these."""

    origin: Origin
    # None for a plain namespace.
    cls: Defined | None
    attributes: Mapping[str, Value]


class Bound(NamedTuple):
    """``row.start``, or ``functools.partial(start, eager=True)``: a function with some of its arguments."""

    origin: Origin
    function: Value
    positional: tuple[Value, ...]
    keywords: Map | None = None


class Call(NamedTuple):
    """A call whose arguments can be inferred later, if anybody needs them."""

    node: ast.Call
    context: Context


class MarkValue(NamedTuple):
    """``pytest.mark.name(...)``, after all calls to it so far.

    A few decorators that are no marks, but matter to pytest in the same way, are one too, under their dotted names.
    """

    origin: Origin
    name: str
    calls: tuple[Call, ...] = ()
    # These three are filled in only for marks whose arguments are watched.
    positional: tuple[Value, ...] = ()
    keywords: Map | None = None
    repeated: tuple[Const, ...] = ()
    # The parameters of a `parametrize` or of a fixture.
    rows: Value | None = None
    # Where it stands in a place in which pytest expects a mark, and whether that place is surely reached.
    applied: Origin | None = None
    is_sure: bool = True

    @property
    def identity(self) -> object:
        """What is the same for each use of one mark."""
        return self.name, self.origin.node, id(self.calls), id(self.keywords)


class Param(NamedTuple):
    """``pytest.param(..., marks=...)``."""

    origin: Origin
    marks: tuple[Value, ...]
    call: Call | None = None


class Fixture(NamedTuple):
    function: Defined
    mark: MarkValue
    # The fixtures that it asks for.
    requests: tuple[str, ...]
    # False if a condition decides whether it is defined like this, or whether it is `autouse`.
    is_sure: bool


class Condition(NamedTuple):
    """``not env.has_cuda()``: a truth value that depends on probes.

    It is true only if all of ``needs`` hold, and is true whenever one of ``unless`` fails. ``maybe_needs`` and
    ``maybe_unless`` are the probes that push it the same way without settling it.
    """

    origin: Origin
    needs: frozenset[Pair] = frozenset()
    unless: frozenset[Pair] = frozenset()
    maybe_needs: frozenset[Pair] = frozenset()
    maybe_unless: frozenset[Pair] = frozenset()


class Unknown(NamedTuple):
    """``os.environ["ARCH"]``: what cannot be known without running code."""

    origin: Origin
    # Its operands and what was called, kept to tell whether marks are involved.
    parts: tuple[Value, ...] = ()
    callee: Value | None = None
    # Whether it only awaits a helper's arguments, and so is no mistake.
    pending: bool = False
    # Why it may hide marks that are not among its parts, if it may.
    doubt: str = ""
    # For a string, what is known of it, with UNKNOWN for the rest.
    text: str = ""
    # The call that gives it.
    call: Call | None = None
    # For evidence, the values that its text was put together from.
    made_of: tuple[Const | Unknown, ...] = ()


class Statement(NamedTuple):
    """Code that has a say in a value. It is not inferred, only searched for marks."""

    origin: Origin
    context: Context


Value = Union[  # noqa: UP007 (the members refer to it before it exists)
    Const, Member, Seq, Map, Either, Ref, Defined, Instance, Bound, MarkValue, Param, Condition, Unknown, Statement
]


def children(value: Value) -> tuple[Value, ...]:
    if isinstance(value, Seq):
        return value.items
    if isinstance(value, Unknown):
        return (*present(value.callee), *value.parts)
    if isinstance(value, Map):
        return (*(entry.value for entry in value.entries.values()), *present(value.rest))
    if isinstance(value, Either):
        return value.arms
    if isinstance(value, Param | Defined):
        return value.marks
    if isinstance(value, MarkValue):
        return present(value.rows)
    return ()


def present(value: Value | None) -> tuple[Value, ...]:
    """Return the value alone in a tuple, or an empty one for None."""
    return () if value is None else (value,)


def walk(values: Iterable[Value], seen: dict[int, Value] | None = None) -> Iterator[Value]:
    """Yield the values and all inside them but constants, once each however often they are shared."""
    if seen is None:
        seen = {}
    pending = list(values)
    while pending:
        value = pending.pop()
        if not isinstance(value, Const) and id(value) not in seen:
            seen[id(value)] = value
            yield value
            pending += children(value)


def unknown(origin: Origin, *operands: Value, callee: Value | None = None) -> Unknown:
    parts = tuple(each for each in operands if not isinstance(each, Const) or isinstance(each.value, str))
    return Unknown(origin, parts, callee, pending=any(map(_is_pending, (*parts, *present(callee)))))


def _is_pending(value: Value) -> bool:
    if isinstance(value, Seq | Map | Either):
        return any(isinstance(child, Unknown) and child.pending for child in children(value))
    return isinstance(value, Unknown) and value.pending


def arms_of(value: Value) -> tuple[Value, ...]:
    return value.arms if isinstance(value, Either) else (value,)


def either(origin: Origin, arms: Iterable[Value]) -> Value:
    listed = list(arms)
    if len(listed) == 1:
        return listed[0]
    flat = {id(each): each for arm in listed for each in arms_of(arm)}
    return unknown(origin, *flat.values()) if len(flat) > MAX_ARMS else Either(origin, tuple(flat.values()))


def perhaps(origin: Origin, marks: Value) -> Either:
    """Return marks that may or may not be applied."""
    return Either(origin, (marks, Seq(origin, "list", ())))


def is_missing(value: Value) -> bool:
    """Tell whether a value only stands for a key or an argument that is not given."""
    return isinstance(value, Unknown) and value.pending and not value.parts and value.callee is None


def constant(value: Value | None) -> object:
    """Return the Python value of a constant, or else None."""
    return value.value if isinstance(value, Const) else None


def text_of(value: Value) -> str | None:
    """Return the string that a value is."""
    if isinstance(value, Member) and value.is_string:
        value = value.value
    return value.value if isinstance(value, Const) and isinstance(value.value, str) else None


def truth_of(value: Value) -> bool | None:
    if isinstance(value, Const):
        return bool(value.value)
    if isinstance(value, Seq) and value.complete:
        return bool(value.items)
    if isinstance(value, Map) and value.rest is None:
        return bool(value.entries)
    return True if isinstance(value, MarkValue | Instance | Bound) else None


def is_definition(value: Value) -> bool:
    """Tell whether it is a function or a class, or one of several."""
    return all(isinstance(arm, Defined) for arm in arms_of(value))


def is_class(value: Value | None) -> TypeGuard[Defined]:
    return isinstance(value, Defined) and isinstance(value.node, ast.ClassDef)


def definitions_in(value: Value | None) -> list[Defined]:
    """Return the functions and classes that a value is, may be, or wraps."""
    candidates = value.parts if isinstance(value, Unknown) else value and arms_of(value)
    return [each for each in candidates or () if isinstance(each, Defined)]


def place_of(mark: Value) -> Origin:
    """Return where a mark, or an unknown that may be one, is applied."""
    return mark.applied if isinstance(mark, MarkValue) and mark.applied else mark.origin


def is_named(value: Value | None, *names: str) -> bool:
    return isinstance(value, Ref) and value.dotted in names


def is_mutable(value: Value) -> bool:
    """Tell whether a change in place can reach it."""
    if isinstance(value, Seq) and value.kind == "tuple":
        return any(isinstance(item, Seq | Map) for item in value.items)
    if isinstance(value, Either):
        return any(map(is_mutable, value.arms))
    return isinstance(value, Seq | Map)


def makes_constructor(decorator: str) -> bool:
    """Tell by its dotted name whether a library's decorator gives a class an ``__init__``."""
    library, name = decorator.partition(".")[0], decorator.rpartition(".")[2]
    is_attrs = library in ("attr", "attrs", "*") and name in ("define", "frozen", "mutable", "attrs", "s")
    return is_attrs or name == "dataclass"


def as_condition(value: Value) -> Condition:
    """A probe that is used in some way that cannot be read may push a value either way."""
    if isinstance(value, Condition):
        return value
    conditions = [each for each in walk([value]) if isinstance(each, Condition)]
    inside = frozenset(pair for each in conditions for pair in each.maybe_needs | each.maybe_unless)
    return Condition(value.origin, maybe_needs=inside, maybe_unless=inside)
