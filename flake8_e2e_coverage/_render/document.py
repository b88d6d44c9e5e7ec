"""The output formats: a small document for a terminal or for Markdown, and JSON and CSV for programs."""

from __future__ import annotations

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from .._support.words import printable

T = TypeVar("T")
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


class Grid(NamedTuple):
    """The first row is the header, and the first column names the rows."""

    rows: Sequence[Sequence[Span]]


class Code(NamedTuple):
    lines: Sequence[str]


Block = Heading | Paragraph | Bullets | Grid | Code


def section(heading: Heading, items: Sequence[T], line_of: Callable[[T], Line], most: int) -> Iterator[Block]:
    """Yield the heading and a list of the first items, or nothing if there are no items."""
    if items:
        yield heading
        yield Bullets([line_of(item) for item in items[:most]], more=max(len(items) - most, 0))


def as_lines(blocks: Iterable[Block], width: int | None = None) -> Iterator[Line]:
    """Lay blocks out for a terminal. A table that is wider than ``width`` continues below. 0 is no limit."""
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
        elif isinstance(block, Grid):
            yield from _table_lines(block.rows, width)
        else:
            yield from ([Span(line)] for line in block.lines)


def plain(lines: Iterable[Line]) -> str:
    return "".join(printable("".join(span.text for span in line)) + "\n" for line in lines)


def _width(text: str) -> int:
    text = printable(text)
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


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
    if isinstance(block, Grid):
        return _markdown_table(block)
    return _markdown_code(block)


def _markdown_table(table: Grid) -> str:
    rows = [[_escaped(cell.text) for cell in row] for row in table.rows]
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


def as_json(data: object) -> str:
    return json.dumps(data, indent=2) + "\n"


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows([_csv_cell(cell) for cell in row] for row in rows)
    return out.getvalue()


def _csv_cell(cell: object) -> str:
    """Keep a spreadsheet from running a cell as a formula."""
    text = str(cell).replace("\0", "\\x00").replace("\r", "\\r")
    return "'" + text if text.startswith(("=", "+", "-", "@", "\t")) else text
