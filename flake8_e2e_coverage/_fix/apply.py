"""Applying fixes to a file's text, and changing nothing else."""

from __future__ import annotations

import difflib
import io
import itertools
import os
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from .._model.declarations import Edit
from .._source.file import Source, Unparsable, decode
from .._support.errors import UserError
from .._support.paths import display_path, read_bytes, unix_lines

# A list becomes a string, its items are respelt, and the repeats that this makes are dropped.
_MAX_PASSES = 8
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)")


class Fixed(NamedTuple):
    before: bytes
    after: bytes
    edits: int


def fixed(path: str, edits_for: Callable[[Source], Sequence[Edit]]) -> Fixed:
    """Return a file's content with all fixes applied. Each pass parses and checks what the last one made."""
    before = read_bytes(path)
    text, encoding = decode(before)
    cannot = f"cannot fix {display_path(path)}"
    if text.encode(encoding, "replace") != before:
        raise UserError(f"{cannot}: saving it as {encoding} would change other bytes")
    done = 0
    for _ in range(_MAX_PASSES):
        try:
            edits = edits_for(Source(path, unix_lines(text)))
        except Unparsable as error:
            raise UserError(f"{cannot}: the result would not parse ({error})") from None
        if not edits:
            after = text.encode(encoding, "replace")
            if decode(after)[0] != text:
                raise UserError(f"{cannot}: its encoding, {encoding}, cannot spell the new value")
            return Fixed(before, after, done)
        text, applied = _apply(text, edits)
        done += applied
    raise UserError(f"{cannot}: its fixes undo each other")


def _apply(text: str, edits: Sequence[Edit]) -> tuple[str, int]:
    """Of edits that overlap, the first is made and the others wait for the next pass."""
    starts = [0, *itertools.accumulate(map(len, _LINE.findall(text + "\n")))]
    pieces = []
    offset = 0
    for edit in sorted(set(edits)):
        start, end = (starts[position.line - 1] + position.column - 1 for position in (edit.start, edit.end))
        if start >= offset:
            pieces += [text[offset:start], edit.text]
            offset = end
    return "".join([*pieces, text[offset:]]), len(pieces) // 2


def patch(name: str, result: Fixed) -> bytes:
    """Return a unified diff in the file's own bytes, so that ``git apply`` and ``patch`` take it."""
    before, after = (io.BytesIO(data).readlines() for data in (result.before, result.after))
    # Without the tab, `patch` ends a name at its first space.
    old, new = (os.fsencode(f"{side}/{name}" + "\t" * (" " in name)) for side in "ab")
    lines = difflib.diff_bytes(difflib.unified_diff, before, after, old, new)
    return b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)
