"""Results go to standard output or a file, notes and progress to standard error. Only a terminal loads rich."""

from __future__ import annotations

import io
import os
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import TextIO, TypeVar

from .._render.document import Block, Line, as_lines, as_markdown, plain
from .._support.atomic import write_file
from .._support.words import printable

T = TypeVar("T")
_STYLES = {"strong": "bold", "good": "green", "bad": "bold red", "dim": "dim", "code": "cyan", "": ""}
_PATIENCE = 1.0  # seconds before progress shows


def prepare() -> None:
    for name in "stdout", "stderr":
        stream = getattr(sys, name)
        if stream is None:  # closed by the shell; `print` would take the other one in its place
            setattr(sys, name, io.TextIOWrapper(io.FileIO(os.devnull, "w"), "utf-8", "backslashreplace"))
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def note(text: str) -> None:
    try:
        print(printable(text), file=sys.stderr, flush=True)
    except OSError:  # there is nowhere left to say so, and the exit status still counts
        discard(sys.stderr)


def discard(stream: TextIO) -> None:
    """Drop what cannot be written, or Python's last flush would fail in the same way."""
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def write(text: str | bytes, output: str | None) -> None:
    """Write a file format. Text is UTF-8 wherever it goes, except to a terminal."""
    data = text if isinstance(text, bytes) else text.encode("utf-8", "backslashreplace")
    if output and output != "-":
        write_file(output, data)
    elif sys.stdout.isatty():
        sys.stdout.write(data.decode("utf-8", "backslashreplace"))
    else:
        # Under PYTHONUNBUFFERED one write may take only a part.
        left = memoryview(data)
        while left:
            left = left[sys.stdout.buffer.write(left) :]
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
        width = os.get_terminal_size(sys.stdout.fileno()).columns if sys.stdout.isatty() and not output else 0
        show(as_lines(blocks, width or None), output)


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
