"""Applying fixes to a file's text, and changing nothing else."""

from __future__ import annotations

import io
import itertools
import os
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from .._model.declarations import Edit, Position
from .._source.file import Source, Unparsable, decode
from .._support.errors import UserError
from .._support.paths import display_path, read_bytes, unix_lines

# One fix can bring out the next: a list becomes a string, its items are respelt, and their repeats are dropped. Only
# fixes that undo each other reach this limit.
_MAX_PASSES = 8
# What `diff -u` shows around a change.
_CONTEXT_LINES = 3
# Python also ends a line at a lone carriage return. Git does not, so a patch counts line feeds only.
_PYTHON_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)")


class Fixed(NamedTuple):
    before: bytes
    after: bytes
    edits: int
    # For each line of `after`, its index in `before`, or None if an edit touched it.
    old_indexes: Sequence[int | None]


class _Replacement(NamedTuple):
    """An edit, by offsets into the text."""

    start: int
    end: int
    text: str


class _ChangedLines(NamedTuple):
    """The indexes of some adjacent lines, and of the lines that take their place."""

    old: range
    new: range


def fixed(path: str, edits_for: Callable[[Source], Sequence[Edit]]) -> Fixed:
    """Return a file's content with all fixes applied. Each pass parses and checks what the last one made."""
    before = read_bytes(path)
    text, encoding = decode(before)
    cannot_fix = f"cannot fix {display_path(path)}"
    if text.encode(encoding, "replace") != before:
        raise UserError(f"{cannot_fix}: saving it as {encoding} would change other bytes")
    edit_count = 0
    old_indexes: list[int | None] = list(range(text.count("\n") + 1))
    for _ in range(_MAX_PASSES):
        try:
            edits = edits_for(Source(path, unix_lines(text)))
        except Unparsable as error:
            raise UserError(f"{cannot_fix}: the result would not parse ({error})") from None
        if not edits:
            after = text.encode(encoding, "replace")
            if decode(after)[0] != text:
                raise UserError(f"{cannot_fix}: its encoding, {encoding}, cannot spell the new value")
            return Fixed(before, after, edit_count, old_indexes)
        replacements = _replacements(text, edits)
        old_indexes = _track_lines(text, replacements, old_indexes)
        text = _replace(text, replacements)
        edit_count += len(replacements)
    raise UserError(f"{cannot_fix}: its fixes undo each other")


def _replacements(text: str, edits: Sequence[Edit]) -> list[_Replacement]:
    """Put the edits in order. Of those that overlap, the first is kept and the others wait for the next pass."""
    lines = _PYTHON_LINE.findall(text + "\n")
    line_starts = [0, *itertools.accumulate(map(len, lines))]
    line_end = lines[0].removeprefix(lines[0].rstrip("\r\n"))

    def offset(position: Position) -> int:
        return line_starts[position.line - 1] + position.column - 1

    replacements: list[_Replacement] = []
    for edit in sorted(set(edits)):
        if not replacements or offset(edit.start) >= replacements[-1].end:
            replacements.append(_Replacement(offset(edit.start), offset(edit.end), edit.text.replace("\n", line_end)))
    return replacements


def _replace(text: str, replacements: Sequence[_Replacement]) -> str:
    pieces = []
    offset = 0
    for replacement in replacements:
        pieces += [text[offset : replacement.start], replacement.text]
        offset = replacement.end
    pieces.append(text[offset:])
    return "".join(pieces)


def _track_lines(text: str, replacements: Sequence[_Replacement], old_indexes: list[int | None]) -> list[int | None]:
    """Return what ``old_indexes`` will be once the replacements are made."""
    tracked = old_indexes[:1]
    # Where the last replacement ended. That line is the last one in `tracked`.
    offset = line = 0
    for replacement in replacements:
        first_line = line + text.count("\n", offset, replacement.start)
        tracked += old_indexes[line + 1 : first_line + 1]
        pushed_down = tracked[-1] if _inserts_whole_lines(replacement, text) else None
        tracked[-1:] = [*[None] * replacement.text.count("\n"), pushed_down]
        line = first_line + text.count("\n", replacement.start, replacement.end)
        offset = replacement.end
    return tracked + old_indexes[line + 1 :]


def _inserts_whole_lines(replacement: _Replacement, text: str) -> bool:
    """An insertion above the first line does not count, since the byte order mark moves to the new line."""
    start, end, inserted = replacement
    return start == end and text.endswith("\n", 0, start) and inserted.endswith("\n")


def patch(name: str, result: Fixed) -> bytes:
    """Return a unified diff in the file's own bytes, so that ``git apply`` and ``patch`` take it.

    The edits say which lines changed. difflib would search for them, in a time that grows with their number squared.
    """
    before = io.BytesIO(result.before).readlines()
    after = io.BytesIO(result.after).readlines()
    hunks = _group_into_hunks(_changes(result.old_indexes, len(before), len(after)))
    if not hunks:
        return b""
    if " " in name:
        name += "\t"  # without which `patch` ends the name at its first space
    lines = [os.fsencode(f"--- a/{name}\n"), os.fsencode(f"+++ b/{name}\n")]
    for hunk in hunks:
        for line in _hunk_lines(hunk, before, after):
            lines.append(line)
            if not line.endswith(b"\n"):
                lines.append(b"\n\\ No newline at end of file\n")
    return b"".join(lines)


def _changes(old_indexes: Sequence[int | None], old_count: int, new_count: int) -> Iterator[_ChangedLines]:
    """Yield what lies between the lines that were kept."""
    kept = [(old, new) for new, old in enumerate(old_indexes[:new_count]) if old is not None]
    old_start = new_start = 0
    for old, new in [*kept, (old_count, new_count)]:
        if old > old_start or new > new_start:
            yield _ChangedLines(range(old_start, old), range(new_start, new))
        old_start, new_start = old + 1, new + 1


def _group_into_hunks(changes: Iterator[_ChangedLines]) -> list[list[_ChangedLines]]:
    """Changes share a hunk if their context lines would meet."""
    hunks: list[list[_ChangedLines]] = []
    for change in changes:
        if hunks and change.old.start - hunks[-1][-1].old.stop <= 2 * _CONTEXT_LINES:
            hunks[-1].append(change)
        else:
            hunks.append([change])
    return hunks


def _hunk_lines(hunk: list[_ChangedLines], before: list[bytes], after: list[bytes]) -> Iterator[bytes]:
    first, last = hunk[0], hunk[-1]
    lines_above = min(_CONTEXT_LINES, first.old.start)
    lines_below = min(_CONTEXT_LINES, len(before) - last.old.stop)
    old = range(first.old.start - lines_above, last.old.stop + lines_below)
    new = range(first.new.start - lines_above, last.new.stop + lines_below)
    yield f"@@ -{_span(old)} +{_span(new)} @@\n".encode()
    shown_up_to = old.start
    for change in hunk:
        yield from (b" " + line for line in before[shown_up_to : change.old.start])
        yield from (b"-" + before[index] for index in change.old)
        yield from (b"+" + after[index] for index in change.new)
        shown_up_to = change.old.stop
    yield from (b" " + line for line in before[shown_up_to : old.stop])


def _span(lines: range) -> str:
    return str(lines.start + 1) if len(lines) == 1 else f"{lines.start + 1},{len(lines)}"
