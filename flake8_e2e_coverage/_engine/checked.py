"""What comes of checking one file."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .._model.results import Case, Finding


class Basis(NamedTuple):
    """What a result was worked out from, for the cache."""

    # The digest of the file's text.
    text: str
    # How many questions had been put to the disk when it was done.
    log_length: int
    # The digest of all the project's Python files, if they had to be searched.
    project: str = ""


class Checked(NamedTuple):
    # Nothing is silenced yet.
    findings: list[Finding]
    cases: Sequence[Case] = ()
    inexact: int = 0
    # The modules that were needed so far and could not be parsed, each as the E999 that it would get.
    unparsable_imports: Sequence[Finding] = ()
    # None for a result that is not to be kept.
    basis: Basis | None = None
