"""The rows of one ``parametrize``, or of one fixture's ``params``."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from ..._infer.values import (
    Const,
    Either,
    MarkValue,
    Param,
    Seq,
    Unknown,
    Value,
    constant,
    text_of,
)
from ..._model.declarations import Mark, Row, Table
from ..._source.syntax import find_argument
from ..._support.words import shorten
from ..._taxonomy.items import as_text
from .rows import TableValues

if TYPE_CHECKING:
    from .marks import MarkReader

_NAME_LENGTH = 60


class TableReader:
    def __init__(self, marks: MarkReader) -> None:
        self._marks = marks
        self._evaluator = marks.evaluator
        # Many tests may share one table. It is kept here too, so that no other value can take its id.
        self._known: dict[object, tuple[Value, Table]] = {}
        self._listings: dict[object, TableValues] = {}

    def read(self, mark: MarkValue, fixture: str = "", *, ids_are_hooked: bool = False) -> tuple[Table, TableValues]:
        assert mark.rows is not None
        ids = self._evaluator.argument(mark, "ids")
        key = id(mark.rows), ids and ids.origin.node
        if key not in self._known:
            self._known[key] = mark.rows, self._read(self._evaluator.items(mark.rows), ids)
        argnames = None if fixture else self._evaluator.argument(mark, "argnames", 0)
        names = self._evaluator.strings(argnames) if argnames else [fixture]
        # A single name that is given as a string takes each row whole.
        is_bare = argnames is None or "," not in (text_of(argnames) or ",")
        listing = TableValues(self._evaluator, mark, names, is_bare=is_bare, is_hooked=ids_are_hooked)
        listing = self._listings.setdefault((key, *names, is_bare), listing)
        return Table(self._known[key][1].rows, fixture, lambda: listing.ids), listing

    def _read(self, listed: Seq, ids: Value | None) -> Table:
        if not listed.items:  # pytest skips a test that has no parameters to run with
            return Table((Row((Mark("skip", listed.origin.position, skips=True),)),))
        rows = listed.items
        marks = [self._marks_of(row) for row in rows]
        # Names are needed only to tell rows with different marks apart.
        if not any(marks):
            return Table((Row(()),) * len(rows))
        given_ids: list[object] = [None] * len(rows)
        if isinstance(ids, Seq) and listed.complete and len(ids.items) == len(rows):
            given_ids = list(map(constant, ids.items))
        return Table(tuple(map(Row, marks, map(_name, rows, given_ids))))

    def _marks_of(self, row: Value) -> tuple[Mark, ...]:
        if isinstance(row, Param):
            return self._marks.read(row.marks)
        if isinstance(row, Unknown | Either) and self._marks.may_hide_marks(row):
            return (self._marks.doubt_about(row),)
        return ()


def _name(row: Value, given_id: object) -> str:
    """Return a row's id if it has one, and otherwise its first value or its text."""
    if isinstance(row, Param) and row.call:
        node, context = row.call
        if own_id := find_argument(node, "id"):
            return _name(context.evaluator.value(own_id, context), None)
        if given_id is None and node.args:
            return _name(context.evaluator.value(node.args[0], context, follow=False), None)
    if isinstance(row, Const) and given_id is None:
        given_id = row.value
    text = as_text(given_id)
    if text is None and isinstance(row.origin.node, ast.expr):
        text = " ".join(row.origin.source.segment(row.origin.node).split())
    return shorten(text or "", _NAME_LENGTH)
