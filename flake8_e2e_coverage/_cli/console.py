"""Results go to standard output or a file, notes and progress to standard error. Only a terminal loads rich."""

from __future__ import annotations

import io
import os
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import TextIO, TypeVar

from .._atomic import write_file
from .._render.document import Block, Line, as_lines, as_markdown, plain
from .._words import printable

T = TypeVar("T")
_STYLES = {"strong": "bold", "good": "green", "bad": "bold red", "dim": "dim", "code": "cyan", "": ""}
_PATIENCE = 1.0  # seconds before progress shows


def prepare() -> None:
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def note(text: str) -> None:
    print(printable(text), file=sys.stderr)


def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def write(text: str, output: str | None) -> None:
    """Write a file format. It is UTF-8 wherever it goes, except to a terminal."""
    data = text.encode("utf-8", "backslashreplace")
    if output and output != "-":
        write_file(output, data)
    elif sys.stdout.isatty():
        sys.stdout.write(text)
    else:
        sys.stdout.buffer.write(data)
    sys.stdout.flush()


def show(lines: Iterable[Line], output: str | None) -> None:
    """Write text for people."""
    if output:
        write(plain(lines), output)
    elif _is_terminal(sys.stdout) and not os.environ.get("NO_COLOR"):
        from rich.style import Style

        styles = {name: Style.parse(style) for name, style in _STYLES.items()}
        sys.stdout.writelines("".join(styles[s].render(printable(text)) for text, s in line) + "\n" for line in lines)
    else:
        sys.stdout.write(plain(lines))
    sys.stdout.flush()


def show_document(blocks: Iterable[Block], form: str, output: str | None) -> None:
    if form == "markdown":
        write(as_markdown(blocks), output)
    else:
        width = os.get_terminal_size(sys.stdout.fileno()).columns if sys.stdout.isatty() and not output else None
        show(as_lines(blocks, width), output)


def with_progress(batches: Iterable[Sequence[T]], total: int) -> Iterator[T]:
    """Pass results through, with a progress bar once the wait gets long."""
    results = (result for batch in batches for result in batch)
    deadline = time.monotonic() + _PATIENCE
    watched = _is_terminal(sys.stderr)
    for done, result in enumerate(results, 1):
        yield result
        if watched and time.monotonic() > deadline:
            from rich.console import Console
            from rich.progress import track

            yield from track(results, "Reading", total=total - done, console=Console(stderr=True), transient=True)
