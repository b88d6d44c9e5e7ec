"""A mistake that is reported. An editor waits for attrs only if there is one."""

from __future__ import annotations

import attrs

from .._support.words import one_line
from .declarations import Edit


@attrs.frozen
class Finding:
    """One mistake. ``code``, ``message``, ``path``, ``line`` and ``column`` are public."""

    code: str
    message: str = attrs.field(converter=one_line)
    path: str
    line: int
    column: int
    # What the finding is about, by which it is known again after its code has moved.
    dimension: str = ""
    value: str = ""
    test: str = ""
    fix: Edit | None = None
    # The words that the message offers in place of the wrong one: the value, or for COV002 the dimension.
    hints: tuple[str, ...] = ()
    # For COV008, the claims that it calls into question: each a `dimension=value`, or a whole `dimension`.
    about: tuple[str, ...] = ()
    # For a finding about a job, the file and line of its command, and the jobs that have it.
    command: tuple[str, int] = ("", 0)
    jobs: tuple[str, ...] = ()
