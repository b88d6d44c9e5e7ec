"""The rows of one ``parametrize``, or of one fixture's ``params``."""

from __future__ import annotations

import ast

from ..._infer import find_mark_argument, sequence
from ..._infer.values import Const, Either, MarkValue, Param, Seq, Unknown, Value, constant
from ..._model.declarations import Mark, Row, Table
from ..._source.syntax import find_argument
from ..._support.words import shorten
from ..._taxonomy.items import as_text
from .marks import MarkReader

_NAME_LENGTH = 60


class TableReader:
    def __init__(self, marks: MarkReader) -> None:
        self._marks = marks
        self._evaluator = marks.evaluator
        # Many tests may share one table. It is kept here too, so that no other value can take its id.
        self._known: dict[object, tuple[Value, Table]] = {}

    def read(self, mark: MarkValue) -> Table:
        assert mark.rows is not None
        ids = find_mark_argument(mark, "ids")
        key = id(mark.rows), ids and ids.origin.node
        if key not in self._known:
            self._known[key] = mark.rows, self._read(sequence(mark.rows, self._evaluator), ids)
        return self._known[key][1]

    def _read(self, listed: Seq, ids: Value | None) -> Table:
        if not listed.items:  # pytest skips a test that has no parameters to run with
            return Table((Row((Mark("skip", listed.origin.position, skips=True),)),))
        rows = [self._evaluator.resolve_import(row) for row in listed.items]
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
            return self._marks.read_applied(row.marks)
        if isinstance(row, Unknown | Either) and self._marks.may_hide_marks(row):
            return (self._marks.doubt_about(row, row.origin),)
        return ()


def _name(row: Value, given_id: object) -> str:
    """Return a row's id if it has one, and otherwise its first value or its text."""
    if isinstance(row, Param) and row.call:
        node, context = row.call
        if own_id := find_argument(node, "id"):
            return _name(context.infer(own_id), None)
        if given_id is None and node.args:
            return _name(context.infer_lazily(node.args[0]), None)
    if isinstance(row, Const) and given_id is None:
        given_id = row.value
    text = as_text(given_id)
    if text is None and isinstance(row.origin.node, ast.expr):
        text = " ".join(row.origin.source.segment(row.origin.node).split())
    return shorten(text or "", _NAME_LENGTH)
