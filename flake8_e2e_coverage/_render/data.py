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
    csv.writer(out, lineterminator="\n").writerows(map(_csv_cell, row) for row in rows)
    return out.getvalue()


def _csv_cell(cell: object) -> str:
    """Keep a spreadsheet from running a cell as a formula."""
    text = str(cell).replace("\0", "\\x00").replace("\r", "\\r")
    if text.startswith(("=", "+", "-", "@", "\t")):
        return "'" + text
    return text


def as_annotation(finding: Finding) -> str:
    path, code = _escaped_property(finding.path), _escaped_property(finding.code)
    message = _escaped_message(f"{finding.code} {finding.message}")
    return f"::error file={path},line={finding.line},col={finding.column},title={code}::{message}\n"


def _escaped_message(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _escaped_property(text: str) -> str:
    return _escaped_message(text).replace(":", "%3A").replace(",", "%2C")
