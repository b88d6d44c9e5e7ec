"""The marks that a project declares to pytest."""

from __future__ import annotations

import functools
import os

from ..._config.pytest_settings import mark_names
from ..._source.file import Source
from ..._source.references import Uses
from .reader import PythonReader

_REGISTER = "addinivalue_line"


class RegisteredMarks:
    """Those in pytest's settings and in calls of ``addinivalue_line``. Ask only about a name that looks misspelt."""

    def __init__(self, reader: PythonReader, source: Source) -> None:
        self._reader = reader
        self._source = source

    def __contains__(self, name: object) -> bool:
        if name in self._reader.files.pytest(os.path.dirname(self._source.path)).markers or name in self._in_code:
            return True
        return self._reader.project.unparsable_files_spell(_REGISTER, str(name))

    @functools.cached_property
    def _in_code(self) -> frozenset[str]:
        """The lines may come from a list or a loop, so every string in a file that registers marks counts."""
        files = list(self._reader.project.uses_in_other_files(_REGISTER, self._source))
        if self._source.may_contain(_REGISTER):
            files.append(Uses(self._source.tree))
        return mark_names(line for uses in files if uses and _REGISTER in uses.called for line in uses.strings)
