"""What the reports of a run say of the tests, for people and as JSON."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from .._engine.results import Results
from .._model.cases import misses_in
from .._support.words import count
from . import document
from .document import Block, Bullets, Heading, Line, Paragraph, Span, section

# Past these, the text only counts. The JSON has everything.
_MAX_GROUPS = 10
_MAX_TESTS = 2


def as_json(results: Results) -> str:
    misses = misses_in(results.cases)
    return document.as_json(
        {
            "reports": results.reports,
            "unrun": sorted(misses["unrun"]),
            "unsure": sorted(misses["unsure"]),
            "skipped": [{"id": test, "reason": reason} for test, reason in sorted(misses["skipped"].items())],
            "unknown": results.unknown,
        }
    )


def blocks(results: Results) -> Iterator[Block]:
    misses = misses_in(results.cases)
    unrun, skipped, unsure = misses["unrun"], misses["skipped"], misses["unsure"]
    yield from _groups("Tests in no report", {test: test.partition("::")[0] for test in unrun}, "bad")
    yield from _groups("Tests that were skipped everywhere", skipped, "bad")
    yield from _groups("Tests that may or may not have run", unsure, "strong")
    heading = Heading(f"Names that fit no test ({len(results.unknown):,})")
    yield from section(heading, results.unknown, lambda name: [Span(name, "code")], _MAX_TESTS)
    read = f"Read {count(len({case.test for case in results.cases}), 'test')} and {count(results.reports, 'report')}"
    if not unrun and not skipped and not unsure:
        yield Paragraph([Span(f"{read}. Every active test ran somewhere.", "good")])
        return
    text = f"{read}: {len(unrun):,} in no report, {len(skipped):,} skipped everywhere, {len(unsure):,} unsure."
    advice = " A report that is missing looks like tests that never ran." if unrun else ""
    yield Paragraph([Span(text, "strong"), Span(advice)])


def _groups(title: str, group_of: Mapping[str, str], style: str) -> Iterator[Block]:
    """Show tests by their file or their reason, the largest group first."""
    groups: dict[str, list[str]] = {}
    for test in sorted(group_of):
        groups.setdefault(group_of[test], []).append(test)
    largest = sorted(groups.items(), key=lambda each: -len(each[1]))
    if largest:
        yield Heading(f"{title} ({len(group_of):,})", style)
        lines = [line for name, tests in largest[:_MAX_GROUPS] for line in _group_lines(name, tests)]
        if rest := sum(len(tests) for _, tests in largest[_MAX_GROUPS:]):
            lines.append([Span(f"and {count(rest, 'more test')}; name a folder, or use --format json", "dim")])
        yield Bullets(lines)


def _group_lines(name: str, tests: list[str]) -> Iterable[Line]:
    yield [Span(f"{count(len(tests), 'test')}: {name or 'no reason is given'}")]
    yield from ([Span(f"  {test.removeprefix(f'{name}::')}", "dim")] for test in tests[:_MAX_TESTS])
