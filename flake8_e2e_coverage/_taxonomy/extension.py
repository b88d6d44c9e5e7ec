"""The way in which a source or a feature brings tables of its own into a taxonomy."""

from __future__ import annotations

from collections.abc import Mapping

from .shapes import Draft


class Extension:
    """Each taxonomy has its own instance, which keeps what was read."""

    def read_tables(self, draft: Draft) -> None:
        """Read its tables. It may add dimensions to the draft, or take over declared ones."""

    def saved_tables(self) -> Mapping[str, object]:
        """Return its tables as JSON data for a snapshot, in a form that ``read_tables`` accepts."""
        return {}

    def context(self) -> object:
        """Return, as JSON, what it has read from other files and bears on every test. The cache goes by this."""
        return None
