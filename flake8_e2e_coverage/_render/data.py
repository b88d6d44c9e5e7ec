"""Output for programs: JSON, CSV and GitHub's annotations."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Iterable

from .._model.results import Finding


def as_json(data: object) -> str:
    return json.dumps(data, indent=2) + "\n"


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(map(_inert, row) for row in rows)
    return out.getvalue()


def _inert(cell: object) -> str:
    """Keep a spreadsheet from running a cell as a formula."""
    text = str(cell).replace("\0", "\\x00").replace("\r", "\\r")
    return "'" + text if text.startswith(("=", "+", "-", "@", "\t")) else text


def as_annotation(finding: Finding) -> str:
    def data(text: str) -> str:
        return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")

    path, code = (data(text).replace(":", "%3A").replace(",", "%2C") for text in (finding.path, finding.code))
    where = f"file={path},line={finding.line},col={finding.column},title={code}"
    return f"::error {where}::{data(f'{finding.code} {finding.message}')}\n"
