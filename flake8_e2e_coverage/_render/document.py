"""A small document that can be shown in a terminal or as Markdown."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from .._support.words import printable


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
    return Bullets(items[:most], max((len(items) if total is None else total) - most, 0))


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
            yield from [[Span(f"  and {block.more:,} more", "dim")]] if block.more else ()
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
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in text if not unicodedata.combining(char))


def _table_lines(rows: Sequence[Sequence[Span]], limit: int | None) -> Iterator[Line]:
    widths = [max(_width(cell.text) for cell in column) for column in zip(*rows, strict=True)]
    pages: list[list[int]] = [[]]
    for index in range(1, len(widths)):
        if limit and pages[-1] and widths[0] + sum(widths[i] + 2 for i in (*pages[-1], index)) > limit:
            pages.append([])
        pages[-1].append(index)
    for page in pages:
        yield from [()] if page is not pages[0] else ()
        for row in rows:
            line = [row[0], Span(" " * (widths[0] - _width(row[0].text)) if page else "")]
            for index in page:
                line += [Span(" " * (2 + widths[index] - _width(row[index].text))), row[index]]
            yield line


def as_markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_markdown, blocks)) + "\n"


def _markdown(block: Block) -> str:
    if isinstance(block, Heading):
        return f"### {_escaped(block.text)}"
    if isinstance(block, Paragraph):
        return _inline(block.line)
    if isinstance(block, Bullets):
        more = [f"and {block.more:,} more"] if block.more else []
        return "\n".join(f"- {item}" for item in (*map(_inline, block.items), *more))
    if isinstance(block, Table):
        header, *body = ([_escaped(cell.text) for cell in row] for row in block.rows)
        rule = [":--", *[":-:"] * (len(header) - 1)]
        return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *body))
    text = "\n".join(map(printable, block.lines))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}python\n{text}\n{fence}"


def _inline(line: Line) -> str:
    parts = []
    for text, style in line:
        # Markup in a code span shows as it is. HTML is escaped as well, for readers that let it through.
        if style == "code" and text.strip() and not re.search("[`<]", text):
            parts.append(f"`{printable(text)}`")
        else:
            parts.append(f"**{_escaped(text)}**" if style == "strong" else _escaped(text))
    # At the start of a line, these would open a list, a rule or a block of code.
    return re.sub(r"^(\d*)([-+.)])(?=-*(?: |$))", r"\1\\\2", "".join(parts).lstrip())


def _escaped(text: str) -> str:
    # An underscore inside a word is no emphasis. `@name` and `#1` would notify people and link to issues.
    text = re.sub(r"[\\`*\[\]|~$]|#(?!\w)|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"[@#](?=\w)|:(?=//)", r"\g<0>&#8203;", text)
