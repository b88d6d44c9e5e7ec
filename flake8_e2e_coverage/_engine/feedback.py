"""How the engine speaks to the user while it works."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Protocol, TypeVar

T = TypeVar("T")


class Feedback(Protocol):
    """A front end passes one of these to the jobs that can take long, or have something to remark on."""

    def note(self, text: str) -> None:
        """Show a line that is not part of the result."""

    def with_progress(self, results: Iterable[T], total: int) -> Iterator[T]:
        """Yield the results unchanged, and show how many of the total have come."""
