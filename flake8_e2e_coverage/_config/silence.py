"""flake8's ways of leaving out files and findings, for the front ends that run without flake8."""

from __future__ import annotations

import fnmatch
import io
import os
import re
import tokenize
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from .._support.errors import UserError
from .._support.paths import display_path
from .settings import Settings, uncomment

if TYPE_CHECKING:
    from .._model.results import Finding

_DEFAULT_EXCLUDE = ".svn,CVS,.bzr,.hg,.git,__pycache__,.tox,.nox,.eggs,*.egg"
_CODE = re.compile(r"[A-Z]+[0-9]*")
_NOQA = re.compile(r"# noqa(?::\s?((?:[A-Z]+[0-9]+[,\s]*)+))?", re.IGNORECASE)
# flake8 leaves out the whole file even where codes follow.
_NOQA_FILE = re.compile(r"^[^\S\n]*# flake8[:=][^\S\n]*noqa", re.IGNORECASE | re.MULTILINE)


def split_list(text: str) -> list[str]:
    return uncomment(text).replace(",", " ").split()


class Silencer:
    """Decides as ``flake8 --select=COV`` would."""

    def __init__(self, settings: Settings) -> None:
        select, ignore = settings.select, settings.ignore
        section = settings.flake8
        self._folder = os.path.dirname(settings.flake8_file) or os.getcwd()
        # A file that cannot be read must not pass for clean, so only its exact code turns that off.
        self._selected = [*(select or ["COV"]), *split_list(section.get("extend-select", "")), "E99"]
        self._ignored = [
            *(split_list(section.get("ignore", "")) if ignore is None else ignore),
            *split_list(section.get("extend-ignore", "")),
        ]
        excluded = split_list(section.get("exclude", _DEFAULT_EXCLUDE)) + split_list(section.get("extend-exclude", ""))
        self._excluded = self._compile(excluded)
        by_glob = _per_file(section.get("per-file-ignores", ""), settings.flake8_file)
        by_length = sorted(by_glob, key=lambda entry: -len(self._absolute(entry[0])))
        self._per_file = [(self._compile([glob]), codes) for glob, codes in by_length]
        self._honours_noqa = section.get("disable-noqa", "").lower() not in ("1", "yes", "true", "on")

    def _absolute(self, glob: str) -> str:
        glob = glob.strip("\"'").replace("\\", "/")
        return os.path.normpath(os.path.join(self._folder, glob)) if "/" in glob or glob == "." else glob

    def _compile(self, globs: Iterable[str]) -> re.Pattern[str]:
        return re.compile("|".join(fnmatch.translate(os.path.normcase(self._absolute(g))) for g in globs) or "(?!)")

    def excludes(self, path: str) -> bool:
        return _matches(self._excluded, path)

    def reports(self, code: str, path: str) -> bool:
        """The longest prefix decides, and of ``per-file-ignores`` only the longest glob applies."""
        for_file = next((codes for pattern, codes in self._per_file if _matches(pattern, path)), [])
        selected, ignored = (
            max((len(prefix) for prefix in prefixes if code.startswith(prefix)), default=0)
            for prefixes in (self._selected, [*self._ignored, *for_file])
        )
        return selected > ignored

    def keep(self, findings: Sequence[Finding], path: str, text: str = "") -> list[Finding]:
        """Return those of one file's findings that nothing silences."""
        reported = {code for code in {finding.code for finding in findings} if self.reports(code, path)}
        kept = [finding for finding in findings if finding.code in reported]
        comments = self.comments(text if kept else "")
        return [finding for finding in kept if not comments.silence(finding.code, finding.line)]

    def comments(self, text: str) -> Comments:
        return Comments(text if self._honours_noqa else "")


class Comments:
    """The ``# noqa`` comments of one file."""

    def __init__(self, text: str) -> None:
        present = "noqa" in text.lower()
        self._whole_file = present and bool(_NOQA_FILE.search(text))
        self._codes = _noqa_by_line(text) if present else {}

    def silence(self, code: str, line: int) -> bool:
        return self._whole_file or code.startswith(self._codes.get(line, ()))


def _noqa_by_line(text: str) -> dict[int, tuple[str, ...]]:
    """A comment also covers the lines that a string or a backslash joins to its own."""
    lines = text.split("\n")
    try:
        tokens = tokenize.generate_tokens(io.StringIO(text).readline)
        ends = [token.end[0] for token in tokens if token.type in (tokenize.NL, tokenize.NEWLINE)]
    except (tokenize.TokenError, SyntaxError):
        ends = list(range(1, len(lines) + 1))
    codes: dict[int, tuple[str, ...]] = {}
    for start, end in zip([0, *ends], ends, strict=False):
        if match := _NOQA.search("\n".join(lines[start:end])):
            codes.update(dict.fromkeys(range(start + 1, end + 1), tuple(split_list(match[1])) if match[1] else ("",)))
    return codes


def _matches(pattern: re.Pattern[str], path: str) -> bool:
    path = os.path.normcase(path)
    return bool(pattern.match(os.path.basename(path)) or pattern.match(path))


def _per_file(text: str, file: str) -> list[tuple[str, list[str]]]:
    entries: list[tuple[str, list[str]]] = []
    globs: list[str] = []
    codes: list[str] | None = None
    for word in split_list(uncomment(text).replace(":", " : ")):
        if word == ":" and globs:
            codes = []
            entries += [(glob, codes) for glob in globs]
            globs = []
        elif codes is not None and not globs and _CODE.fullmatch(word):
            codes.append(word)
        else:
            globs.append(word)
    if globs:
        raise UserError(f"{display_path(file)}: per-file-ignores must be 'glob: codes', but {globs[-1]!r} has no codes")
    return [entry for entry in entries if entry[1]]
