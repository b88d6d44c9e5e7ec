"""pytest's live marks, in the terms that the static reader uses."""

from __future__ import annotations

import functools
import numbers
from collections.abc import Container, Iterable, Iterator, Mapping
from typing import Any

import pytest

from .._model.declarations import Keyword, Mark, Position, Written
from .._taxonomy.items import as_text

_NON_SCALARS: dict[str, type | tuple[type, ...]] = {
    "list": list,
    "tuple": tuple,
    "set": (set, frozenset),
    "None": type(None),
    "bytes": bytes,
    "dict": Mapping,
}


def unpacked(marks: Any) -> list[pytest.Mark]:
    """pytest takes one mark or several, each of which may still be wrapped in its decorator."""
    if not isinstance(marks, list | tuple):
        marks = [marks]
    return [getattr(mark, "mark", mark) for mark in marks]


def parameter_marks(item: pytest.Item) -> list[pytest.Mark]:
    return unpacked(getattr(getattr(item, "callspec", None), "marks", []))


def parameter_id(item: pytest.Item) -> str:
    """Return what stands between the brackets of an item's id."""
    return item.name.partition("[")[2].removesuffix("]")


def levels(item: pytest.Item) -> Iterator[list[pytest.Mark]]:
    """Yield the marks of the function, of each class and of the module. pytest itself lumps some of these together."""
    yield _without(item.own_markers, parameter_marks(item))
    for node in reversed(item.listchain()[:-1]):
        if isinstance(node, pytest.Class):
            own, *inherited = (unpacked(vars(holder).get("pytestmark", [])) for holder in node.obj.__mro__)
            # What is left over was added by a hook.
            yield own + _without(node.own_markers, [mark for level in (own, *inherited) for mark in level])
            yield from inherited
        else:
            yield node.own_markers


def _without(marks: Iterable[pytest.Mark], others: Iterable[pytest.Mark]) -> list[pytest.Mark]:
    """Marks are compared by identity: their arguments may be arrays, which cannot be asked for equality."""
    left = list(marks)
    for other in others:
        for index, mark in enumerate(left):
            if mark is other:
                del left[index]
                break
    return left


def always_skips(mark: pytest.Mark) -> bool:
    """A live condition may be true on this machine alone."""
    if mark.name == "xfail":
        return not mark.args and "condition" not in mark.kwargs
    return mark.name == "skip"


def compared_arguments(mark: pytest.Mark, names: Container[str]) -> tuple[tuple[str, object], ...]:
    """Return those of the named keywords whose values can equal something that ``-m`` can spell."""
    named = [(name, value) for name, value in mark.kwargs.items() if name in names]
    return tuple((name, value) for name, value in named if isinstance(value, str | numbers.Number | None))


def converted(mark: pytest.Mark, position: Position) -> Mark:
    positional = [(_written(value, position),) for value in mark.args]
    keywords = []
    for name, value in mark.kwargs.items():
        if type(value) is str:
            keywords.append(_text_keyword(name, value, position))
        else:
            keywords.append(Keyword(Written("text", position, name), (_written(value, position),)))
    return Mark(
        mark.name, position, called=True, positional=tuple(positional), keywords=tuple(keywords), applied=position
    )


@functools.lru_cache(maxsize=1024)
def _text_keyword(name: str, text: str, position: Position) -> Keyword:
    """The tests of a file repeat a few of these."""
    return Keyword(Written("text", position, name), (Written("text", position, text),))


def _written(value: object, position: Position) -> Written:
    if not isinstance(value, list | tuple | set | frozenset):
        return _written_scalar(value, position)
    items = [_written_scalar(item, position) for item in value]
    if isinstance(value, set | frozenset):
        items.sort()
    return Written("list", position, _non_scalar_name(value), items=tuple(items))


def _written_scalar(value: object, position: Position) -> Written:
    if name := _non_scalar_name(value):
        return Written("invalid", position, name)
    try:
        # An object such as a Path or a dtype counts as it prints.
        return Written("text", position, as_text(value) or str(value))
    except Exception:
        return Written("invalid", position, type(value).__name__)


def _non_scalar_name(value: object) -> str:
    """Return what messages call the value's type, or an empty string if it can be a single value."""
    for name, types in _NON_SCALARS.items():
        if isinstance(value, types):
            return name
    return ""
