"""Applying findings' fixes to a file's text, and nothing else."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ._errors import UserError
from ._files import read_bytes, shown
from ._model import Edit, Finding
from ._read.source import Source, Unparsable, decode, unix_lines

# A list becomes a string, its items are respelt, and the repeats that this makes are dropped.
_MAX_PASSES = 8


class Fixed(NamedTuple):
    before: bytes
    after: bytes
    edits: int


def fixed(path: str, findings_in: Callable[[Source], Sequence[Finding]]) -> Fixed:
    """Return a file's content with all fixes applied. Each pass parses and checks what the last one made."""
    before = read_bytes(path)
    text, encoding = decode(before)
    try:
        if text.encode(encoding) != before:
            raise UserError(f"cannot fix {shown(path)}: saving it as {encoding} would change other bytes")
        done = 0
        for _ in range(_MAX_PASSES):
            edits = [finding.fix for finding in findings_in(Source(path, unix_lines(text))) if finding.fix]
            if not edits:
                after = text.encode(encoding)
                if decode(after)[0] != text:
                    raise UnicodeError
                return Fixed(before, after, done)
            text, applied = _apply(text, edits)
            done += applied
    except Unparsable as error:
        raise UserError(f"cannot fix {shown(path)}: the result would not parse ({error})") from None
    except UnicodeError:
        raise UserError(f"cannot fix {shown(path)}: its encoding, {encoding}, cannot spell the new value") from None
    raise UserError(f"cannot fix {shown(path)}: one literal serves two dimensions that spell it differently")


def split_lines(text: str) -> list[str]:
    """Split as Python counts lines, keeping their ends."""
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)


def _apply(text: str, edits: Sequence[Edit]) -> tuple[str, int]:
    """Of edits that overlap, the first is made and the others wait for the next pass."""
    starts = [0, *itertools.accumulate(map(len, split_lines(text)))]
    pieces = []
    position = 0
    for edit in sorted(set(edits)):
        start, end = (starts[place.line - 1] + place.column - 1 for place in (edit.start, edit.end))
        if start >= position:
            pieces += [text[position:start], edit.text]
            position = end
    return "".join([*pieces, text[position:]]), len(pieces) // 2
