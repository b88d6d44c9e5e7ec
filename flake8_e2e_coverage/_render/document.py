"""A small document that can be shown in a terminal or as Markdown."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from .._support.words import printable

_COLUMN_GAP = 2


class Span(NamedTuple):
    """Text with a style: ``code`` for users' text, ``strong``, ``good``, ``bad`` or ``dim``."""

    text: str
    style: str = ""


Line = Sequence[Span]


class Heading(NamedTuple):
    text: str
    style: str = "strong"


class Paragraph(NamedTuple):
    line: Line


class Bullets(NamedTuple):
    items: Sequence[Line]
    # Items that are left out, and only counted.
    more: int = 0


class Table(NamedTuple):
    """The first row is the header, and the first column names the rows."""

    rows: Sequence[Sequence[Span]]


class Code(NamedTuple):
    lines: Sequence[str]


Block = Heading | Paragraph | Bullets | Table | Code


def truncated_list(items: Sequence[Line], most: int, total: int | None = None) -> Bullets:
    """``total`` is the number of all items, for a caller that has only made the first ones."""
    if total is None:
        total = len(items)
    return Bullets(items[:most], max(total - most, 0))


def as_lines(blocks: Iterable[Block], width: int | None = None) -> Iterator[Line]:
    """Lay blocks out for a terminal. A table that is wider than ``width`` continues below."""
    previous: Block | None = None
    for block in blocks:
        if previous is not None and not isinstance(previous, Heading):
            yield ()
        previous = block
        if isinstance(block, Heading):
            yield [Span(block.text, block.style)]
        elif isinstance(block, Paragraph):
            yield block.line
        elif isinstance(block, Bullets):
            yield from ([Span("  "), *item] for item in block.items)
            if block.more:
                yield [Span(f"  and {block.more:,} more", "dim")]
        elif isinstance(block, Table):
            yield from _table_lines(block.rows, width)
        else:
            yield from ([Span(line)] for line in block.lines)


def plain(lines: Iterable[Line]) -> str:
    return "".join(printable("".join(span.text for span in line)) + "\n" for line in lines)


def _width(text: str) -> int:
    text = printable(text)
    if text.isascii():
        return len(text)
    return sum(map(_character_width, text))


def _character_width(char: str) -> int:
    if unicodedata.combining(char):
        return 0
    if unicodedata.east_asian_width(char) in ("W", "F"):
        return 2
    return 1


def _table_lines(rows: Sequence[Sequence[Span]], limit: int | None) -> Iterator[Line]:
    widths = [max(_width(cell.text) for cell in column) for column in zip(*rows, strict=True)]
    for number, columns in enumerate(_column_groups(widths, limit)):
        if number > 0:
            yield ()
        for row in rows:
            line = [row[0]]
            if columns:
                line.append(_padding(row[0], widths[0]))
            for index in columns:
                line += [_padding(row[index], _COLUMN_GAP + widths[index]), row[index]]
            yield line


def _column_groups(widths: Sequence[int], limit: int | None) -> list[list[int]]:
    """Divide the columns after the first into groups that each fit beside it."""
    groups: list[list[int]] = [[]]
    used = widths[0]
    for index in range(1, len(widths)):
        needed = _COLUMN_GAP + widths[index]
        if limit and groups[-1] and used + needed > limit:
            groups.append([])
            used = widths[0]
        groups[-1].append(index)
        used += needed
    return groups


def _padding(cell: Span, width: int) -> Span:
    return Span(" " * (width - _width(cell.text)))


def as_markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_markdown, blocks)) + "\n"


def _markdown(block: Block) -> str:
    if isinstance(block, Heading):
        return f"### {_escaped(block.text)}"
    if isinstance(block, Paragraph):
        return _inline(block.line)
    if isinstance(block, Bullets):
        items = [_inline(item) for item in block.items]
        if block.more:
            items.append(f"and {block.more:,} more")
        return "\n".join(f"- {item}" for item in items)
    if isinstance(block, Table):
        return _markdown_table(block)
    return _markdown_code(block)


def _markdown_table(table: Table) -> str:
    rows = []
    for row in table.rows:
        rows.append([_escaped(cell.text) for cell in row])
    alignment = [":--"] + [":-:"] * (len(rows[0]) - 1)
    rows.insert(1, alignment)
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _markdown_code(code: Code) -> str:
    text = "\n".join(map(printable, code.lines))
    # The fence must be longer than any run of backticks inside it.
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest_run + 1)
    return f"{fence}python\n{text}\n{fence}"


def _inline(line: Line) -> str:
    parts = []
    for text, style in line:
        # Markup in a code span shows as it is. HTML is escaped as well, for readers that let it through.
        if style == "code" and text.strip() and not re.search("[`<]", text):
            parts.append(f"`{printable(text)}`")
        elif style == "strong":
            parts.append(f"**{_escaped(text)}**")
        else:
            parts.append(_escaped(text))
    # At the start of a line, these would open a list, a rule or a block of code.
    return re.sub(r"^(\d*)([-+.)])(?=-*(?: |$))", r"\1\\\2", "".join(parts).lstrip())


def _escaped(text: str) -> str:
    # An underscore inside a word is no emphasis. `@name` and `#1` would notify people and link to issues.
    text = re.sub(r"[\\`*\[\]|~$]|#(?!\w)|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"[@#](?=\w)|:(?=//)", r"\g<0>&#8203;", text)
