"""pytest's live marks, in the terms that the static reader uses."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pytest

from .._model.declarations import Keyword, Mark, Position, Written
from .._taxonomy.items import as_text


def unpacked(marks: object) -> list[pytest.Mark]:
    listed: Iterable[Any] = marks if isinstance(marks, list | tuple) else [marks]
    return [getattr(mark, "mark", mark) for mark in listed]


def parameter_marks(item: pytest.Item) -> list[pytest.Mark]:
    return unpacked(getattr(getattr(item, "callspec", None), "marks", []))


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
        index = next((index for index, mark in enumerate(left) if mark is other), len(left))
        del left[index : index + 1]
    return left


def converted(mark: pytest.Mark, position: Position) -> Mark:
    return Mark(
        mark.name,
        position,
        called=True,
        positional=tuple((_written(value, position),) for value in mark.args),
        keywords=tuple(Keyword(Written("text", position, k), (_written(v, position),)) for k, v in mark.kwargs.items()),
        applied=position,
    )


def _written(value: object, position: Position, *, nested: bool = False) -> Written:
    if isinstance(value, list | tuple | set | frozenset):
        kind = "list" if isinstance(value, list) else "tuple" if isinstance(value, tuple) else "set"
        if nested:
            return Written("invalid", position, kind)
        items = [_written(item, position, nested=True) for item in value]
        return Written("list", position, kind, items=tuple(sorted(items) if kind == "set" else items))
    if value is None or isinstance(value, Mapping | bytes):
        return Written(
            "invalid", position, "None" if value is None else "bytes" if isinstance(value, bytes) else "dict"
        )
    try:
        # An object such as a Path or a dtype counts as it prints.
        return Written("text", position, as_text(value) or str(value))
    except Exception:
        return Written("invalid", position, type(value).__name__)
