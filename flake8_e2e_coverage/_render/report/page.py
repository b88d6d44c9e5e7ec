"""The report: one page that holds its data, style and script, and may load nothing else."""

from __future__ import annotations

import base64
import hashlib
import html
import importlib.resources
import json
import string
from collections.abc import Sequence

from ..._coverage.snapshot import Snapshot
from ..._support.words import printable
from .data import page_data
from .links import source_links

_STYLES = "page controls tables charts"
# They share one scope, and each uses only those before it.
_SCRIPTS = """
    data space count state dom redraw widgets search filters selection filter-bar notices marks leads
    totals heat bars pairs gaps explorer csv sorting tests findings main
"""


def page(snapshot: Snapshot, title: str | None, source_url: str | None, where: Sequence[str]) -> str:
    """``where`` has the selectors by which the snapshot is already narrowed."""
    data = page_data(snapshot, source_links(source_url, snapshot.commit), where)
    style = "\n".join(_asset(f"{name}.css") for name in _STYLES.split())
    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS.split())
    # One pass, so that a placeholder in users' text stays as it is.
    return string.Template(_asset("page.html")).substitute(
        title=html.escape(printable(title or "Test coverage")),
        # Only `<` can end a script element early.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        style=style,
        style_hash=_digest(style),
        script=script,
        script_hash=_digest(script),
    )


def _asset(name: str) -> str:
    return (importlib.resources.files(__package__) / "assets" / name).read_text("utf-8")


def _digest(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
