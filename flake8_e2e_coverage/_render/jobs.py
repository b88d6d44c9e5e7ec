"""The overview of the CI jobs, for people and as JSON."""

from __future__ import annotations

import collections
from collections.abc import Iterator, Mapping, Sequence

from .._jobs.catalogue import as_written
from .._jobs.overview import Overview, Unrun
from .._jobs.selection import Selection
from .._model.cases import JobCommand, triggers_of
from .._model.findings import Finding
from .._support.words import count, shorten
from .._taxonomy.sources.base import string_literal
from . import document
from .document import Block, Bullets, Code, Heading, Line, Paragraph, Span, section

# Past these, the text only counts. The JSON has everything.
_MAX_FILES = 8
_MAX_LINES = 10
_MAX_TESTS = 3


def as_json(overview: Overview) -> str:
    jobs = [
        {
            "name": name,
            "triggers": triggers_of(as_written(commands)),
            "tests": overview.selected[name],
            "commands": [_command_json(each) for each in as_written(commands)],
        }
        for name, commands in overview.commands.items()
    ]
    findings = [
        {"code": each.code, "message": each.message, "path": each.command[0], "line": each.command[1], "column": 1}
        for each in overview.findings
    ]
    unrun = [each.id for each in overview.unrun]
    others = {"unsure": list(overview.unsure), "muted": list(overview.muted), "manual": list(overview.manual)}
    return document.as_json(
        {"jobs": jobs, "unrun": unrun, **others, "passed_over": overview.passed_over, "findings": findings}
    )


def _command_json(command: JobCommand) -> dict[str, object]:
    entry = {"path": command.path, "line": command.line, "text": command.text, "exact": not command.doubt}
    return {**entry, "reason": command.doubt} if command.doubt else entry


def blocks(overview: Overview) -> Iterator[Block]:
    yield from _unrun(overview.unrun)
    dead = [each for each in overview.findings if each.code == "COV006"]
    yield from section(Heading(f"Arguments that reach no test ({len(dead):,})", "bad"), dead, _finding_line, _MAX_LINES)
    yield from _by_cause(Heading(f"Tests whose failure fails nothing ({len(overview.muted):,})", "bad"), overview.muted)
    yield from _unreadable(overview)
    yield from _by_cause(Heading(f"Tests that may or may not be selected ({len(overview.unsure):,})"), overview.unsure)
    yield from _by_cause(Heading(f"Tests that only a person starts ({len(overview.manual):,})"), overview.manual)
    heading = Heading(f"Test files that pytest's settings or a conftest keep out ({len(overview.passed_over):,})")
    yield from section(heading, overview.passed_over, lambda path: [Span(path, "code")], _MAX_TESTS)
    heading = Heading(f"Jobs ({len(overview.commands):,})")
    yield from section(heading, list(overview.commands), lambda name: _job_line(name, overview), _MAX_LINES)
    yield Paragraph([_summary(overview)])
    yield Paragraph([Span("A selected test can still skip itself. --results FOLDER reads what really ran.", "dim")])


def _by_cause(heading: Heading, causes: Mapping[str, str]) -> Iterator[Block]:
    commonest = collections.Counter(causes.values()).most_common()
    yield from section(heading, commonest, lambda each: [Span(f"{count(each[1], 'test')}: {each[0]}")], _MAX_LINES)


def _unrun(unrun: Sequence[Unrun]) -> Iterator[Block]:
    by_file: dict[str, dict[tuple[str, str, str] | None, list[str]]] = {}
    for each in unrun:
        file, _, name = each.id.partition("::")
        by_file.setdefault(file, {}).setdefault(each.nearest, []).append(name)
    if not by_file:
        return
    yield Heading(f"Tests that no job selects ({len(unrun):,} in {count(len(by_file), 'file')})", "bad")
    lines: list[Line] = []
    for file, by_command in list(by_file.items())[:_MAX_FILES]:
        lines.append([Span(file, "code")])
        for nearest, names in list(by_command.items())[:_MAX_TESTS]:
            lines += [[Span(f"  {name}")] for name in names[:_MAX_TESTS]]
            if len(names) > _MAX_TESTS:
                lines.append([Span(f"  and {len(names) - _MAX_TESTS:,} more")])
            if nearest:
                job, place, why = nearest
                lines.append([Span(f"  nearest: {job}, at {place}, {why}", "dim")])
    if len(by_file) > _MAX_FILES:
        lines.append(
            [Span(f"and {count(len(by_file) - _MAX_FILES, 'more file')}; name a folder, or use --format json", "dim")]
        )
    yield Bullets(lines)


def _unreadable(overview: Overview) -> Iterator[Block]:
    reported = {each.command for each in overview.findings if each.code == "COV007"}
    commands: dict[object, Selection] = {}
    jobs: dict[str, None] = {}
    for name, selections in overview.commands.items():
        for each in selections:
            if each.doubt and (each.command[:2] in reported or not each.command.path):
                commands.setdefault((each.place, each.command.path or name), each)
                jobs.update({name: None} if name in overview.leave_unsure else {})
    if not commands:
        return
    heading = Heading(f"Commands that cannot be read ({len(commands):,})", "bad")
    yield from section(heading, list(commands.values()), _command_line, _MAX_LINES)
    if not jobs:
        return
    yield Paragraph([Span("Read a real run's reports with --results, or say in the taxonomy what these jobs run:")])
    files = [f"CI_FILES = [{', '.join(map(string_literal, overview.undeclared_patterns))}]"]
    entries = [f'    {string_literal(name)}: "pytest ...",' for name in list(jobs)[:_MAX_LINES]]
    yield Code([*(files if overview.undeclared_patterns else ()), "CI_JOBS = {", *entries, "}"])


def _command_line(selection: Selection) -> Line:
    text = shorten(selection.command.text)
    return [Span("COV007", "bad"), Span(f" {selection.place}: {selection.doubt}: "), Span(text, "code")]


def _finding_line(finding: Finding) -> Line:
    return [Span(finding.code, "bad"), Span(f" {finding.message}")]


def _job_line(name: str, overview: Overview) -> Line:
    tests = overview.sure[name]
    text = f": {count(len(as_written(overview.commands[name])), 'command')}, {count(tests, 'test')}"
    if overview.possible[name]:
        text += f", and perhaps {overview.possible[name]:,}{' more' if tests else ''}"
    if triggers := triggers_of(as_written(overview.commands[name])):
        text += f"; on {', '.join(triggers)}"
    return [Span(name, "code"), Span(text)]


def _summary(overview: Overview) -> Span:
    read = f"{count(overview.tests, 'test')} and {count(len(overview.commands), 'job')}"
    if overview.unrun or overview.unsure or overview.muted or overview.manual or overview.findings:
        cases = f"{len(overview.unrun):,} unrun, {len(overview.unsure):,} unsure"
        cases += f", {len(overview.muted):,} muted, {len(overview.manual):,} manual"
        return Span(f"Read {read}: {cases}, {count(len(overview.findings), 'finding')}.", "strong")
    return Span(f"Read {read}. A job selects every active test, and every argument reaches a test.", "good")
