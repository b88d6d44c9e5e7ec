"""Links from the report to the source."""

from __future__ import annotations

import re
import urllib.parse
from collections.abc import Callable

from ..._support.errors import UserError
from ..._support.words import quote

_EXAMPLE = "https://github.com/OWNER/NAME/blob/{commit}/{path}#L{line}"
# Standard input, and files outside the project.
_NOT_IN_THE_PROJECT = re.compile(r"stdin$|[/\\]|[A-Za-z]:|(.*/)?\.\./")


def source_links(template: str | None, commit: str) -> Callable[[str], str]:
    """Return a function from a path to its URL, which is empty if it has none. The page fills in ``{line}``."""
    if template is None:
        return lambda path: ""
    if problem := _problem(template):
        raise UserError(f"--source-url: {quote(template)} {problem}; write it like {_EXAMPLE}")
    # Encoding takes out braces, so what is filled in never holds a placeholder.
    at_commit = template.replace("{commit}", _encoded(commit or "HEAD"))

    def link(path: str) -> str:
        if _NOT_IN_THE_PROJECT.match(path):
            return ""
        return at_commit.replace("{path}", _encoded(path))

    return link


def _problem(template: str) -> str:
    if not re.match(r"(?i)https?://[^\s/{]", template):
        return "is not an http or https URL"
    if unknown := re.search(r"\{(?!(commit|path|line)\})[^{}]*\}", template):
        return f"has the unknown placeholder {quote(unknown[0])}"
    if "{path}" not in template:
        return "has no {path}"
    return ""


def _encoded(text: str) -> str:
    return urllib.parse.quote(text, errors="backslashreplace")
