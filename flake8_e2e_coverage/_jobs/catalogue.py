"""A project's CI jobs: read from ``CI_FILES`` and ``CI_JOBS``, with the expressions of each command parsed."""

from __future__ import annotations

import functools
import os
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from .._model.cases import JobCommand
from .._model.declarations import UNKNOWN
from .._source.files import Files
from .._support.errors import UserError
from .._support.paths import is_glob, relative_as_spelt
from .._support.words import quote
from .._taxonomy.formulas import Formula, all_of, parts_of
from .._taxonomy.schema import Dimension
from .._taxonomy.selectors import parse_selector
from .ci.files import DOCUMENT_SUFFIXES, read_jobs_once
from .commands import PROJECT, Command
from .disk import Disk
from .expressions import KeywordTerm, MarkTerm, Unreadable, parse_keyword_expression, parse_mark_expression
from .selection import Filters, Resolver, Selection


class JobArguments(NamedTuple):
    """An entry of ``CI_JOBS`` that is a dict. Without ``paths``, pytest gets no argument."""

    paths: Sequence[str] | None
    ignore: Sequence[str]
    marks: str
    where: Sequence[str]


# Shell text, a dict, or None for a job that is dropped.
Entries = Mapping[str, str | JobArguments | None]


class Formulas(NamedTuple):
    marks: Formula
    keywords: Formula
    where: Formula


class Jobs:
    """The commands of each job. A command's path is from the project root, and is empty for one in ``CI_JOBS``."""

    def __init__(self) -> None:
        self.selections: dict[str, list[Selection]] = {}
        self.formulas: dict[Filters, Formulas] = {}
        # The marks that -m names, each with the keywords that it compares.
        self.marks: dict[str, set[str]] = {}
        # What -k looks for, in lower case.
        self.keywords: set[str] = set()
        # The patterns that match nothing, and the files that cannot be parsed.
        self.failures: list[str] = []
        # The commands of each entry of CI_JOBS that names a job of the files, until `parse` puts them in.
        self.stand_ins: dict[str, list[Selection]] = {}
        # The entries that have nothing to stand in for, each with why.
        self.stale_entries: dict[str, str] = {}
        # If the taxonomy declares no jobs, the patterns by which these were found.
        self.undeclared_patterns: Sequence[str] = ()

    def each(self) -> Iterator[tuple[str, Selection]]:
        return ((name, selection) for name, selections in self.selections.items() for selection in selections)

    def parse(self, dimensions: Mapping[str, Dimension]) -> None:
        """Parse the filters, once the dimensions are known. One that is wrong makes its command unreadable."""
        parsed = functools.cache(functools.partial(_parse_filters, dimensions=dimensions))

        def with_faults(selections: Sequence[Selection]) -> list[Selection]:
            return [each._replace(doubt=each.doubt or parsed(each.filters)[1]) for each in selections]

        self.selections = {name: with_faults(selections) for name, selections in self.selections.items()}
        for name, told in self.stand_ins.items():
            found = self.selections[name]
            if any(each.doubt for each in found):
                replaced = [each.command for each in found if each.doubt]
                told = [each._replace(command=_standing_in(each.command, replaced)) for each in told]
                self.selections[name] = [*(each for each in found if not each.doubt), *with_faults(told)]
            elif found:
                self.stale_entries[name] = "every command of that job can be read"
            else:
                self.stale_entries[name] = "CI_FILES has no such job that runs tests"
        self.formulas = {selection.filters: parsed(selection.filters)[0] for _, selection in self.each()}
        for marks, keywords, _ in self.formulas.values():
            for part in *parts_of(marks), *parts_of(keywords):
                if isinstance(part, MarkTerm):
                    self.marks.setdefault(part.name, set()).update(dict(part.arguments))
                elif isinstance(part, KeywordTerm):
                    self.keywords.add(part.text)


def _standing_in(command: Command, replaced: Sequence[Command]) -> Command:
    """An entry of CI_JOBS is manual or muted if all the commands that it replaces are."""
    manual = replaced[0].manual if all(each.manual for each in replaced) else ""
    muted = replaced[0].muted if all(each.muted for each in replaced) else ""
    return command._replace(manual=manual, muted=muted or command.muted, triggers=replaced[0].triggers)


def _parse_filters(filters: Filters, dimensions: Mapping[str, Dimension]) -> tuple[Formulas, str]:
    """Return the formulas, and what is wrong with one of them, if anything."""
    faults = [""]

    def parsed(parse: Callable[[str], Formula], text: str) -> Formula:
        try:
            return Unreadable() if UNKNOWN in text else parse(text)
        except UserError as error:
            faults.append(str(error))
            return Unreadable()

    marks, keywords = parsed(parse_mark_expression, filters.marks), parsed(parse_keyword_expression, filters.keywords)
    where = [parsed(lambda text: parse_selector(text, dimensions), each) for each in filters.where]
    return Formulas(marks, keywords, all_of(where)), faults[-1]


def load_jobs(patterns: Sequence[str], entries: Entries, files: Files) -> Jobs:
    root = files.root
    # CI's files are above the root if the project is a folder of a larger repository. Commands start there.
    levels = max((pattern.split("/").count("..") for pattern in patterns), default=0)
    disk = Disk(files, os.path.normpath(os.path.join(root, *[os.pardir] * levels)))
    inner = relative_as_spelt(root, disk.root)
    jobs = Jobs()
    ci_files: list[str] = []
    for pattern in patterns:
        matches = _matches(disk, os.path.normpath(os.path.join(inner, pattern)))
        ci_files += (found_files := [path for path in matches if disk.kind(path) == "file"])
        if not found_files:
            jobs.failures.append(f"{quote(pattern)} matches no file")
    prefix = f"cd {shlex.quote(inner)}; " if levels else ""
    texts = {name: prefix + entry for name, entry in entries.items() if isinstance(entry, str)}
    found, written = read_jobs_once(disk, list(dict.fromkeys(ci_files)), texts)
    jobs.failures += found.failures
    resolver = Resolver(disk)

    def resolved(commands: Sequence[Command]) -> list[Selection]:
        def from_root(path: str) -> str:
            return relative_as_spelt(os.path.join(disk.root, path), root) if path and levels else path

        return [resolver.resolve(command._replace(path=from_root(command.path))) for command in commands]

    jobs.selections = {name: resolved(commands) for name, commands in found.jobs.items()}
    scripts = {PurePosixPath(file).stem for file in ci_files if not file.endswith(DOCUMENT_SUFFIXES)}
    for name, entry in entries.items():
        if entry is None:
            jobs.selections.pop(name, None)
            continue
        commands = written.get(name, ()) if isinstance(entry, str) else _commands_of(entry, disk, inner)
        told = [each._replace(is_told=True) for each in resolved(commands)]
        if (patterns and "/" in name) or name in scripts:
            jobs.selections.setdefault(name, [])
            jobs.stand_ins[name] = told
        else:
            jobs.selections[name] = told
    return jobs


def _matches(disk: Disk, pattern: str) -> list[str]:
    if disk.kind(pattern):
        return [pattern.replace(os.sep, "/")]
    return disk.glob(pattern, deep=True)


def _commands_of(entry: JobArguments, disk: Disk, inner: str) -> list[Command]:
    def words(paths: Sequence[str], option: str = "") -> Iterator[str]:
        for written in paths:
            path, colons, node = written.partition("::")
            anywhere = "**/" if is_glob(path) and "/" not in path else ""  # as for `require`
            matches = _matches(disk, os.path.normpath(os.path.join(inner, anywhere + path)))
            for each in [relative_as_spelt(match, inner) for match in matches] or [path]:
                yield f"{option}{each}{colons}{node}"

    if entry.paths == []:
        return []
    options = [*words(entry.ignore, "--ignore="), *(f"--e2e-coverage-select={text}" for text in entry.where)]
    arguments = [*words(entry.paths or ()), *options, *(["-m", entry.marks] if entry.marks else [])]
    return [Command("", 0, shlex.join(["pytest", *arguments]), "pytest", f"{PROJECT}/{inner}", arguments)]


def as_written(selections: Iterable[Selection]) -> list[JobCommand]:
    """A command stands once, however many combinations and passes of a loop it has."""
    found: dict[tuple[str, int, str], JobCommand] = {}
    for selection in selections:
        written = selection.command[:3]
        first = found.get(written, JobCommand(*written, ""))
        triggers = tuple(dict.fromkeys([*first.triggers, *selection.command.triggers]))
        found[written] = JobCommand(*written, selection.doubt or first.doubt, triggers)
    return list(found.values())
