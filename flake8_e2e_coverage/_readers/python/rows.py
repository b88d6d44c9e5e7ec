"""The values and the ids of the rows of one table. Few runs need them, so they are read only when asked for."""

from __future__ import annotations

import ast
import collections
import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeGuard

from ..._infer import Evaluator
from ..._infer.values import (
    FIXTURE,
    Bound,
    Const,
    Defined,
    Instance,
    Map,
    MarkValue,
    Member,
    Param,
    PathText,
    Ref,
    Seq,
    Unknown,
    Value,
    constant,
    is_named,
)
from ..._model.declarations import UNKNOWN
from ..._source.syntax import find_argument
from ..._taxonomy.items import as_text

_LONG_ID = 100
# The commonest parameters from a library in this field. They have no `__name__`.
_TORCH_DTYPE = re.compile(r"torch\.((b?float|u?int|complex)\d\w*|bool|half|float|double|long|int)")


class _RowValues(NamedTuple):
    # One for each name.
    values: Sequence[Value]
    # From `pytest.param(id=...)`.
    own_id: Value | None = None


class TableValues:
    def __init__(
        self, evaluator: Evaluator, mark: MarkValue, names: Sequence[str | None], *, is_bare: bool, is_hooked: bool
    ) -> None:
        self.names = names
        self._plain = evaluator
        self._plain_mark = mark
        self._is_bare = is_bare
        # Whether a `pytest_make_parametrize_id` has a say.
        self._is_hooked = is_hooked
        self._copies: dict[Evaluator, TableValues] = {}

    @functools.cached_property
    def _evaluator(self) -> Evaluator:
        return self._plain.running()

    def read_by(self, evaluator: Evaluator) -> TableValues:
        """Return the same table as another evaluator sees it."""
        if evaluator not in self._copies:
            copy = TableValues(self._plain, self._plain_mark, self.names, is_bare=self._is_bare, is_hooked=True)
            copy._evaluator, self._copies[evaluator] = evaluator, copy
        return self._copies[evaluator]

    def _argument(self, keyword: str, index: int) -> Value | None:
        mark = self._evaluator.own_mark(self._plain_mark)
        if mark.name == FIXTURE:
            return self._evaluator.argument(mark, keyword.replace("argvalues", "params"))
        return self._evaluator.argument(mark, keyword, index)

    @functools.cached_property
    def _listed(self) -> Seq:
        return self._evaluator.items(self._argument("argvalues", 1) or Unknown(self._plain_mark.origin))

    @functools.cached_property
    def _rows(self) -> list[_RowValues]:
        return [self._row(each) for each in self._listed.items]

    def _row(self, row: Value) -> _RowValues:
        evaluator = self._evaluator
        own_id: Value | None = None
        values: Sequence[Value] = [row]
        if isinstance(row, Param) and row.call:
            node, context = row.call
            values = evaluator.items(evaluator.value(ast.copy_location(ast.Tuple(node.args), node), context)).items
            if not all(each.arg for each in node.keywords):
                own_id = Unknown(row.origin)
            elif argument := find_argument(node, "id"):
                own_id = evaluator.value(argument, context)
        elif not self._is_bare:
            listed = evaluator.items(row)
            values = listed.items if listed.complete else ()
        if len(values) != len(self.names):
            values = [Unknown(row.origin, (row,))] * len(self.names)
        return _RowValues(values, own_id if not _is_absent(own_id) else None)

    @functools.cached_property
    def has_only_numbers(self) -> bool:
        """Whether it has several rows, of nothing but numbers and names from other libraries."""

        def is_number(value: Value) -> bool:
            value = self._evaluator.resolved(value)
            if isinstance(value, Seq):
                return all(map(is_number, value.items))
            return isinstance(value, Ref) or (isinstance(value, Const) and not isinstance(value.value, str))

        return len(self._rows) > 1 and all(is_number(value) for row in self._rows for value in row.values)

    def values(self, index: int | None) -> dict[str, Value]:
        """Return the value of each name in a row. In a row that is not known, each may be that of any."""
        lost = Unknown(self._plain_mark.origin, (self._listed,))
        values = [lost] * len(self.names) if index is None else self._rows[index].values
        return {name: value for name, value in zip(self.names, values, strict=True) if name}

    @functools.cached_property
    def ids(self) -> list[str]:
        """Those that pytest would make, with UNKNOWN for what cannot be read."""
        given = self._argument("ids", 3)
        maker = given if isinstance(given, Defined | Bound) or is_named(given, "builtins.str") else None
        given_ids: Sequence[Value | None] = [None] * len(self._rows)
        if given and not maker and not _is_absent(given):
            listed = self._evaluator.items(given)
            fits = listed.complete and self._listed.complete and len(listed.items) == len(self._rows)
            given_ids = listed.items if fits else [Unknown(given.origin)] * len(self._rows)
        is_numbered = self._listed.complete and self._listed.kind != "set"
        ids = []
        for index, ((values, own_id), given_id) in enumerate(zip(self._rows, given_ids, strict=True)):
            if own_id or not _is_absent(given_id):
                ids.append(_value_id(own_id or given_id, UNKNOWN))
                continue
            fallbacks = [f"{name or UNKNOWN}{index if is_numbered else UNKNOWN}" for name in self.names]
            ids.append("-".join(self._id_of(*each, maker) for each in zip(values, fallbacks, strict=True)))
        return _made_unique(ids)

    def _id_of(self, value: Value, fallback: str, maker: Value | None) -> str:
        if is_named(maker, "builtins.str"):
            return _plain_id(str(value.value)) if _is_scalar(value) else UNKNOWN
        made = maker and self._evaluator.result(maker, value)
        if made and not _is_absent(made) and not _has_no_name(made):
            return _value_id(made, UNKNOWN)
        return UNKNOWN if self._is_hooked else _value_id(value, fallback)


def _is_absent(value: Value | None) -> bool:
    return value is None or (isinstance(value, Const) and value.value is None)


def _value_id(value: Value | None, fallback: str) -> str:
    """``fallback`` is the argument's name and the row's number, which pytest takes for an object without a name."""
    if value is None:
        return UNKNOWN
    if _has_no_name(value):
        return fallback
    if isinstance(value, Defined) and not value.node.decorator_list:
        return value.node.name
    if isinstance(value, Member) and (value.is_string or value.prints_as_value):
        value = value.value
    return _plain_id(str(value.value)) if _is_scalar(value) else UNKNOWN


def _has_no_name(value: Value) -> bool:
    if isinstance(value, Ref):
        return bool(_TORCH_DTYPE.fullmatch(value.dotted))
    if isinstance(value, Instance):
        return "__name__" not in value.attributes
    return isinstance(value, Seq | Map) or isinstance(constant(value), PathText)


def _is_scalar(value: Value) -> TypeGuard[Const]:
    return isinstance(value, Const) and (value.value is None or as_text(value.value) is not None)


def _plain_id(text: str) -> str:
    """pytest escapes other characters, and its releases differ on long strings."""
    return text if text.isascii() and text.isprintable() and "\\" not in text and len(text) <= _LONG_ID else UNKNOWN


def _made_unique(ids: Sequence[str]) -> list[str]:
    counts = collections.Counter(ids)
    taken = set(ids)
    numbers = collections.defaultdict[str, Iterator[int]](itertools.count)
    unique = []
    for each in ids:
        if counts[each] > 1 and UNKNOWN not in each:
            stem = each + "_" * each[-1:].isdigit()
            each = next(new for number in numbers[each] if (new := f"{stem}{number}") not in taken)
            taken.add(each)
        unique.append(each)
    return unique
