"""Reading JUnit XML as a stream. Captured output, which can be most of a report, is never kept."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Sequence
from typing import NamedTuple
from xml.parsers import expat

from .._model.cases import Status
from .._support.errors import UserError
from .._support.paths import display_path, encoding_of, is_file, walk

_ROOTS = ("testsuites", "testsuite")
# Enough for a reason. The end of a traceback is where it stands.
_MAX_TEXT = 4000
_MAX_REASON = 200
# How unittest names a module that skips itself or cannot be imported, and a class or module whose fixture does.
_UNITTEST_MODULE = re.compile(r"unittest\.loader\.(?:_FailedTest|ModuleSkipped)(.*)")
_UNITTEST_SET_UP = re.compile(r"(?:setUp|tearDown)(?:Class|Module) \((.*)\)")


class Outcome(NamedTuple):
    status: Status
    # An expected failure has run. A test whose file cannot be imported has not.
    has_run: bool
    reason: str = ""
    # False if the test may have passed after all.
    is_sure: bool = True
    # Whether the run had subtests. pytest then shows one skipped subtest as a skip of the whole test.
    among_subtests: bool = False


Outcomes = tuple[Outcome, ...]
PASSED: Outcomes = (Outcome("passed", has_run=True),)
_FAILED: Outcomes = (Outcome("failed", has_run=True),)


def in_doubt(reason: str) -> Outcomes:
    return (Outcome("skipped", has_run=False, reason=reason, is_sure=False),)


class Run(NamedTuple):
    """What one run reported. A merged report has several."""

    # For each class name, the outcome of each test's name.
    tests: dict[str, dict[str, Outcomes]]
    # For the dotted name of a folder, a file or a class, the outcome that all its tests share.
    groups: dict[str, Outcomes]


def find_reports(paths: Sequence[str]) -> dict[str, list[str]]:
    """Return, for each file or folder, the real paths of the files there that may be reports."""
    found = {}
    for path in paths:
        if not os.path.exists(path):
            raise UserError(f"--results {path}: no such file or folder")
        entries = walk(os.path.realpath(path), lambda folder: True) if os.path.isdir(path) else ()
        files = [each.path for each in entries if each.name.lower().endswith(".xml") and is_file(each)]
        found[path] = files if os.path.isdir(path) else [os.path.realpath(path) if os.path.isfile(path) else path]
    return found


def read_report(path: str) -> list[Run] | None:
    """Return None for a file of another kind."""
    name = display_path(path)
    try:
        with open(path, "rb") as file:
            # A tool that saves a report as UTF-16 leaves its declaration as it was.
            reader = _ReportReader(name, "UTF-16" if encoding_of(file.peek(2)) == "utf-16" else None)
            reader.parser.ParseFile(file)
    except OSError as error:
        raise UserError(f"cannot read {name}: {error.strerror}") from None
    except _OtherKind:
        return None
    except (expat.ExpatError, LookupError, ValueError) as error:  # the last two are for an unknown encoding
        is_cut_short = bool(re.match("no element found|unclosed|partial", str(error)))
        if not reader.runs and not is_cut_short:
            return None
        raise UserError(f"{name} is {'cut short' if is_cut_short else 'not valid XML'}: {error}") from None
    reader.end_run()
    return [run for run in reader.runs if run.tests or run.groups]


class _OtherKind(Exception):
    pass


class _ReportReader:
    def __init__(self, name: str, encoding: str | None) -> None:
        self.runs: list[Run] = []
        self.parser = expat.ParserCreate(encoding)
        self.parser.StartElementHandler = self._start_root
        self.parser.StartDoctypeDeclHandler = lambda *_: setattr(self, "_has_dtd", True)
        self._file_name = name
        self._has_dtd = False
        # The attributes of the test case in hand, and whether an earlier one of its name has run.
        self._case: dict[str, str] = {}
        self._is_settled = False
        # How many tests the run says that it has, if pytest wrote it, and how many cases it has had.
        self._count: int | None = None
        self._cases = 0
        # The names that had an empty case and then a skip, each with that skip.
        self._skipped_later: list[tuple[str, str, Outcomes]] = []
        self._text = ""

    def _start_root(self, tag: str, attributes: dict[str, str]) -> None:
        if tag not in _ROOTS:
            raise _OtherKind
        if self._has_dtd:
            raise UserError(f"{self._file_name} has a DTD, which no test runner writes; it is not read")
        self.runs.append(Run({}, {}))
        self.parser.StartElementHandler = self._start
        self._start(tag, attributes)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "testcase" and "name" not in attributes:  # what pytest was about to run when it was interrupted
            self._case = {}
        elif tag == "testcase":
            self._case = attributes
            self._cases += 1
            tests, owner, name = self.runs[-1].tests, attributes.get("classname", ""), attributes.get("name", "")
            names = tests.get(owner) or tests.setdefault(owner, {})
            # Of two cases of one name, a failure beats a pass, and a pass a skip.
            self._is_settled = name in names and names[name][0].has_run
            if not self._is_settled:
                names[name] = PASSED
        elif tag in ("failure", "error", "skipped") and self._case:
            self._not_passed(tag, attributes.get("type", ""), attributes.get("message", ""))
        elif tag == "testsuite" and "file" not in attributes:  # unittest has a suite, with a file, for each class
            self.end_run()
            self.runs.append(Run({}, {}))
            count = attributes.get("tests", "")
            self._count = int(count[:9]) if count.isdecimal() and "hostname" in attributes else None
            self._case, self._cases, self._skipped_later = {}, 0, []

    def _not_passed(self, tag: str, kind: str, message: str) -> None:
        owner, name = self._case.get("classname", ""), self._case.get("name", "")
        names = self.runs[-1].tests[owner]
        status: Status = "skipped" if tag == "skipped" else "failed"
        if group := _group_name(owner, name, message):
            names.pop(name, None)
            self._read_group(group, status, message)
        elif tag != "skipped":
            names[name] = _FAILED
        elif names.get(name) is PASSED:
            outcomes = _skip(kind, message, is_subtest=" " in name.partition("[")[0])
            if self._is_settled:
                self._skipped_later.append((owner, name, outcomes))
            else:
                names[name] = outcomes

    def _read_group(self, group: str, status: Status, message: str) -> None:
        """pytest has the reason in the element's text."""

        def keep(text: str) -> None:
            self._text = (self._text + text)[-_MAX_TEXT:]

        def end(tag: str) -> None:
            self.parser.CharacterDataHandler = self.parser.EndElementHandler = None
            reason = _reason_in(self._text) if message.startswith("collection ") else ""
            self.runs[-1].groups[group] = (Outcome(status, False, _one_line(reason or message)),)

        self._text = ""
        self.parser.CharacterDataHandler, self.parser.EndElementHandler = keep, end

    def end_run(self) -> None:
        """pytest counts subtests, which have no case. It has an empty case for what it began and does not count."""
        tests = self.runs[-1].tests
        if self._count is None or self._count == self._cases:
            return
        for owner, name, outcomes in self._skipped_later:  # the first case was an attempt that failed
            if tests[owner][name] is PASSED:
                tests[owner][name] = outcomes
        places = [(names, name) for names in tests.values() for name in names]
        # With --setup-plan that is every test, and in an interrupted run the last.
        empty = [(names, name) for names, name in reversed(places) if names[name] is PASSED]
        for names, name in empty[: max(0, len(places) - self._count)]:
            names[name] = in_doubt("a report lists it, but does not count it as run")
        for names, name in places if self._count > self._cases else ():
            if not names[name][0].has_run:
                names[name] = (names[name][0]._replace(among_subtests=True),)


def _group_name(owner: str, name: str, message: str) -> str:
    """Return the dotted name of the folder, file or class that a case stands for, if it is no test."""
    if message in ("collection skipped", "collection failure"):
        return f"{owner}.{name}".lstrip(".")
    if module := _UNITTEST_MODULE.fullmatch(owner):
        return f"{module[1]}.{name}".lstrip(".")
    set_up = None if owner else _UNITTEST_SET_UP.fullmatch(name)
    return set_up[1] if set_up else ""


@functools.lru_cache(maxsize=256)
def _skip(kind: str, message: str, *, is_subtest: bool) -> Outcomes:
    if is_subtest:  # unittest lists a skipped subtest, but not those that passed
        return in_doubt("some of its subtests were skipped, and the report does not show whether others passed")
    if "xfail" in kind.lower() and not message.startswith("[NOTRUN]"):
        return (Outcome("skipped", has_run=True, reason="an expected failure"),)
    return (Outcome("skipped", has_run=False, reason=_one_line(message)),)


def _reason_in(text: str) -> str:
    if skip := re.search(r"""(?s)\d, (["'])(?:[\w.]*(?:Skipped|SkipTest): )?(.*)\1\)\s*$""", text):
        return skip[2].replace("\\'", "'").partition("\\n")[0]
    errors = re.findall(r"(?m)^E +(.*)", text)
    return f"it cannot be collected: {errors[-1]}" if errors else ""


def _one_line(reason: str) -> str:
    return reason.strip().partition("\n")[0][:_MAX_REASON].strip()
