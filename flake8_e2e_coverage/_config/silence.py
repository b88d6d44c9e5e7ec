"""flake8's ways to exclude files and silence findings, for the front ends that run without flake8."""

from __future__ import annotations

import fnmatch
import functools
import io
import os
import re
import tokenize
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from .._support.errors import UserError
from .._support.paths import display_path
from .formats import ini_switch
from .settings import Settings, strip_comments

if TYPE_CHECKING:
    from .._model.findings import Finding

_DEFAULT_EXCLUDE = ".svn,CVS,.bzr,.hg,.git,__pycache__,.tox,.nox,.eggs,*.egg"
_MATCHES_NOTHING = "(?!)"
# Every code starts with the empty prefix.
_EVERY_CODE: tuple[str, ...] = ("",)
_CODE = re.compile(r"[A-Z]+[0-9]*")
_NOQA = re.compile(r"# noqa(?::\s?((?:[A-Z]+[0-9]+[,\s]*)+))?", re.IGNORECASE)
# flake8 skips the whole file, even if codes follow this comment.
_NOQA_FILE = re.compile(r"^[^\S\n]*# flake8[:=][^\S\n]*noqa", re.IGNORECASE | re.MULTILINE)


def split_list(text: str) -> list[str]:
    return strip_comments(text).replace(",", " ").split()


class Silencer:
    """Decides which files are read and which findings are reported, as ``flake8 --select=COV`` would."""

    def __init__(self, settings: Settings) -> None:
        section = settings.flake8

        def listed(key: str, default: str = "") -> list[str]:
            return split_list(section.get(key, default))

        self._folder = os.path.dirname(settings.flake8_file) or os.getcwd()
        # A file that cannot be parsed must not look clean. Selecting E99 means that only ignoring E999 silences it.
        self._selected = [*(settings.select or ["COV"]), *listed("extend-select"), "E99"]
        ignored = listed("ignore") if settings.ignore is None else settings.ignore
        self._ignored = [*ignored, *listed("extend-ignore")]
        self._excluded = self._compile(listed("exclude", _DEFAULT_EXCLUDE) + listed("extend-exclude"))
        per_file = _parse_per_file_ignores(section.get("per-file-ignores", ""), settings.flake8_file)
        per_file.sort(key=lambda entry: len(self._absolute(entry[0])), reverse=True)
        self._per_file = [(self._compile([glob]), codes) for glob, codes in per_file]
        self._noqa_disabled = ini_switch(section.get("disable-noqa", ""))

    def excludes(self, path: str) -> bool:
        return _matches(self._excluded, path)

    def reports(self, code: str, path: str) -> bool:
        """Tell whether a code is reported in a file. The longest prefix that is selected or ignored decides."""
        ignored = [*self._ignored, *self._ignored_in(path)]
        return _longest_prefix(code, self._selected) > _longest_prefix(code, ignored)

    def keep(self, findings: Sequence[Finding], path: str, text: str = "") -> list[Finding]:
        """Return the findings of one file that neither a setting nor a comment silences."""
        codes = {finding.code for finding in findings}
        reported = {code for code in codes if self.reports(code, path)}
        if not reported:
            return []
        comments = self.comments(text)
        return [each for each in findings if each.code in reported and not comments.silence(each.code, each.line)]

    def comments(self, text: str) -> Comments:
        return Comments("" if self._noqa_disabled else text)

    def _ignored_in(self, path: str) -> list[str]:
        """Of ``per-file-ignores``, only the longest glob that matches applies."""
        return next((codes for pattern, codes in self._per_file if _matches(pattern, path)), [])

    def _absolute(self, glob: str) -> str:
        """A glob with a slash starts from the configuration's folder. One without matches names at any depth."""
        glob = glob.replace(os.sep, "/")
        return os.path.normpath(os.path.join(self._folder, glob)) if "/" in glob or glob == "." else glob

    def _compile(self, globs: Iterable[str]) -> re.Pattern[str]:
        patterns = [fnmatch.translate(os.path.normcase(self._absolute(glob))) for glob in globs]
        return re.compile("|".join(patterns) or _MATCHES_NOTHING)


class Comments:
    """The ``# noqa`` comments of one file."""

    def __init__(self, text: str) -> None:
        self._whole_file = bool(_NOQA_FILE.search(text))
        self._text = text
        self._prefixes = tuple({prefix for match in _NOQA.finditer(text) for prefix in _prefixes_in(match)})

    @functools.cached_property
    def _prefixes_by_line(self) -> dict[int, tuple[str, ...]]:
        return _noqa_by_line(self._text)

    def silence(self, code: str, line: int) -> bool:
        if self._whole_file:
            return True
        # Most comments are for other codes, and to find the lines that each covers is slow.
        return code.startswith(self._prefixes) and code.startswith(self._prefixes_by_line.get(line, ()))


def _prefixes_in(noqa: re.Match[str]) -> tuple[str, ...]:
    return tuple(split_list(noqa[1])) if noqa[1] else _EVERY_CODE


def _noqa_by_line(text: str) -> dict[int, tuple[str, ...]]:
    """Map lines to the prefixes silenced there. A comment also covers lines joined to it by a string or a backslash."""
    lines = text.split("\n")
    try:
        tokens = tokenize.generate_tokens(io.StringIO(text).readline)
        ends = [token.end[0] for token in tokens if token.type in (tokenize.NL, tokenize.NEWLINE)]
    except (tokenize.TokenError, SyntaxError):
        ends = list(range(1, len(lines) + 1))
    by_line: dict[int, tuple[str, ...]] = {}
    for start, end in zip([0, *ends], ends, strict=False):
        if match := _NOQA.search("\n".join(lines[start:end])):
            by_line |= dict.fromkeys(range(start + 1, end + 1), _prefixes_in(match))
    return by_line


def _longest_prefix(code: str, prefixes: Iterable[str]) -> int:
    return max((len(prefix) for prefix in prefixes if code.startswith(prefix)), default=0)


def _matches(pattern: re.Pattern[str], path: str) -> bool:
    path = os.path.normcase(path)
    return bool(pattern.match(os.path.basename(path)) or pattern.match(path))


def _parse_per_file_ignores(text: str, file: str) -> list[tuple[str, list[str]]]:
    """Turn ``a.py b.py: COV001, COV002`` into each glob with its codes."""
    entries: list[tuple[str, list[str]]] = []
    globs: list[str] = []
    codes: list[str] | None = None
    for word in split_list(strip_comments(text).replace(":", " : ")):
        if word == ":" and globs:
            codes = []  # the globs before the colon share this list, which the next words fill
            entries += [(glob, codes) for glob in globs]
            globs = []
        elif codes is not None and not globs and _CODE.fullmatch(word):
            codes.append(word)
        else:
            globs.append(word)
    if globs:
        raise UserError(f"{display_path(file)}: per-file-ignores must be 'glob: codes', but {globs[-1]!r} has no codes")
    return [(glob, codes) for glob, codes in entries if codes]
