"""``check --fix`` and ``check --diff``."""

from __future__ import annotations

import difflib
import os
from collections.abc import Iterator, Sequence

from .._atomic import write_file
from .._errors import UserError
from .._files import relative
from .._fix import Fixed, fixed, split_lines
from .._model import Finding
from .._read.source import decode
from . import console
from .scan import Scanner
from .workspace import Workspace


def fix_files(
    findings: Sequence[Finding], workspace: Workspace, *, dry: bool, output: str | None
) -> tuple[int, list[str]]:
    """Return the number of edits, and what went wrong. One file's failure does not stop the others."""
    scanner = Scanner(workspace, cases=False)
    # A file and a link to it are one file.
    paths = {os.path.realpath(finding.path): finding.path for finding in findings if finding.fix}
    edits = 0
    failures = []
    patch: list[str] = []
    for path in paths.values():
        try:
            result = fixed(path, lambda source: scanner.check(source).findings)
            if dry:
                patch += _patch(relative(path, os.getcwd()), result)
            elif result.edits:
                write_file(path, result.after, replacing=result.before)
            edits += result.edits
        except UserError as error:
            failures.append(str(error))
    if dry:
        console.write("".join(patch), output)
    return edits, failures


def _patch(name: str, result: Fixed) -> Iterator[str]:
    texts = (decode(data) for data in (result.before, result.after))
    before, after = (split_lines("\ufeff" * (encoding == "utf-8-sig") + text) for text, encoding in texts)
    for line in difflib.unified_diff(before, after, f"a/{name}", f"b/{name}"):
        yield line if line.endswith(("\n", "\r")) else line + "\n\\ No newline at end of file\n"
