"""The report: one page that holds its data, style and script, and may load nothing else.

The page does its own counting, since its filters change every figure. ``assets/data.js`` reads the data. Values,
claims, tests and files are listed once and named by their position, so users' text is never a key. What cannot be shown
or put in a URL is escaped.
"""

from __future__ import annotations

import base64
import hashlib
import html
import importlib.resources
import itertools
import json
import re
import string
import urllib.parse
from collections.abc import Callable, Mapping, Sequence

from ..._coverage.cells import MAX_CELLS, Cell, Space, closed_dimensions
from ..._coverage.gaps import gaps, idle_jobs, leads_as_claims
from ..._coverage.snapshot import Snapshot
from ..._model.cases import Case
from ..._model.declarations import Pair, pairs_of
from ..._support.errors import UserError
from ..._support.words import printable, quote
from ..._taxonomy.formulas import Formula, all_of, dimensions_of, terms_toward
from ..._taxonomy.schema import JOB, Taxonomy
from ..._taxonomy.selectors import parse_selector
from .encoder import Encoder

_STYLES = "page controls tables charts"
# They share one scope, and each uses only those before it.
_SCRIPTS = """
    data space count dom state redraw widgets search filters selection filter-bar marks leads
    totals heat bars pairs reasons jobs gaps explorer csv sorting tests findings views notices main
"""
# Only the explorer has cells of three values or more, and --where is tried on each of them.
_MAX_LARGER_CELLS = 20_000
_EXAMPLE = "https://github.com/OWNER/NAME/blob/{commit}/{path}#L{line}"
# Standard input, and files outside the project.
_NOT_IN_THE_PROJECT = re.compile(r"stdin$|[/\\]|[A-Za-z]:|(.*/)?\.\./")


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


def source_links(template: str | None, commit: str) -> Callable[[str], str]:
    """Return a function from a path to its URL, which is empty if it has none. The page fills in ``{line}``."""
    if template is None:
        return lambda path: ""
    if problem := _problem(template):
        raise UserError(f"--source-url: {quote(template)} {problem}; write it like {_EXAMPLE}")
    # Encoding takes out braces, so what is filled in never holds a placeholder.
    at_commit = template.replace("{commit}", _encoded(commit or "HEAD"))

    def link(path: str) -> str:
        return "" if _NOT_IN_THE_PROJECT.match(path) else at_commit.replace("{path}", _encoded(path))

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


def page_data(snapshot: Snapshot, link: Callable[[str], str], where: Sequence[str]) -> dict[str, object]:
    other_targets = [case for case in snapshot.cases if not case.is_test]
    snapshot = snapshot.only_tests()
    taxonomy = snapshot.taxonomy
    axes = Space(taxonomy, taxonomy.dimensions, snapshot.cases).axes
    encoder = Encoder(snapshot, pairs_of(axes))
    selectors = [parse_selector(text, taxonomy.dimensions) for text in where]
    # These give the tests, claims and files their numbers.
    cases = encoder.cases(snapshot.cases)
    leads = encoder.cases(leads_as_claims(snapshot, selectors))
    findings = [encoder.finding(finding) for finding in snapshot.findings]
    jobs = [encoder.job(name, snapshot) for name in axes[JOB]] if taxonomy.has_jobs else []
    accepted = [gap for gap in taxonomy.accepted_gaps if encoder.has(gap.pairs)]
    # The values that help a test to be selected.
    asked = {(term.dimension, value) for term in terms_toward(True, all_of(selectors)) for value in term.values}
    return {
        "commit": printable(snapshot.commit),
        "mixedCommits": [printable(commit) for commit in snapshot.mixed_commits],
        "where": [printable(text) for text in where],
        "whereAsks": encoder.cell(asked),
        "whereRulesOut": [encoder.cell(cell) for cell in _ruled_out_cells(selectors, snapshot)],
        "whereUndecided": _undecided_tests(selectors, snapshot),
        "limit": MAX_CELLS,
        "dimensions": [_dimension(taxonomy, name, axis) for name, axis in axes.items()],
        "canDerive": bool(taxonomy.defaults or taxonomy.inferred),
        "withClues": encoder.cell(taxonomy.clues),
        "invalid": sorted({encoder.cell(rule) for rule in taxonomy.invalid_sets if encoder.has(rule)}),
        "accepted": [(encoder.cell(gap.pairs), printable(gap.reason)) for gap in accepted],
        "jobs": jobs,
        "idleJobs": encoder.cell((JOB, name) for name in idle_jobs(snapshot)),
        "otherTargets": list(dict.fromkeys(map(encoder.other_target, other_targets))),
        "claims": list(encoder.claims),
        "tests": [printable(test) for test in encoder.tests],
        "files": [(printable(path), link(path)) for path in encoder.files],
        "cases": cases,
        "leads": leads,
        "mentions": [
            (encoder.values[pair], [encoder.tests[test] for test in tests])
            for pair, tests in _mentions(snapshot).items()
            if tests
        ],
        "findings": findings,
        "filesWithTests": [encoder.files[path] for path in _failed_files_with_tests(snapshot)],
    }


def _failed_files_with_tests(snapshot: Snapshot) -> list[str]:
    """Return the files that one run could not import, but whose tests another of the merged snapshots has."""
    failed = {finding.path for finding in snapshot.findings if finding.code == "E999"}
    return sorted(failed.intersection(case.file for case in (*snapshot.cases, *snapshot.deselected)))


def _dimension(taxonomy: Taxonomy, name: str, axis: Sequence[str]) -> dict[str, object]:
    dimension = taxonomy.dimensions[name]
    is_implied = any(name in dict(implied) for _, implied in taxonomy.implies)
    return {
        "name": printable(dimension.name),
        "label": printable(dimension.label),
        "open": dimension.is_open,
        "counted": name in closed_dimensions(taxonomy),
        "paired": dimension.has_pairs,
        "single": not dimension.multi and not is_implied,
        "values": [(printable(value), printable(dimension.description(value))) for value in axis],
    }


def _mentions(snapshot: Snapshot) -> Mapping[Pair, Sequence[str]]:
    """Map values to the tests that mention them, of those that are unclassified or leave something to inference.

    These are only hints, so a huge taxonomy gets none.
    """
    names = closed_dimensions(snapshot.taxonomy)
    if Space(snapshot.taxonomy, names, ()).size(1) > MAX_CELLS:
        return {}
    silent = [case for case in snapshot.cases if not case.classified or case.code.inferred]
    # The page's filters can leave any value unused.
    unlabelled = [Case(case.test, case.position, {}, case.status, is_test=case.is_test) for case in silent]
    return gaps(Snapshot(snapshot.taxonomy, unlabelled), names, 1).unused


def _ruled_out_cells(selectors: Sequence[Formula], snapshot: Snapshot) -> list[Cell]:
    """Return the smallest cells that the selectors rule out. Any cell that holds one of them is ruled out too."""
    if not selectors:
        return []
    taxonomy = snapshot.taxonomy
    asked = dimensions_of(all_of(selectors))
    names = [name for name in taxonomy.dimensions if not taxonomy.with_implied({name}).isdisjoint(asked)]
    views = [(names, strength) for strength in range(1, len(names) + 1)]
    views += [([name], 2) for name in names if taxonomy.dimensions[name].has_pairs]
    # Skipped tests give an open dimension its values, and leave missing every cell that is not ruled out.
    skipped = Snapshot(taxonomy, [case._replace(status="skipped") for case in snapshot.cases])
    found: dict[Cell, None] = {}
    for view, strength in views:
        space = Space(taxonomy, view, skipped.cases, own_pairs=len(view) == 1)
        if space.size(strength) > (MAX_CELLS if strength <= 2 else _MAX_LARGER_CELLS):
            continue
        possible = set(gaps(skipped, view, strength, selectors).missing)
        for cell in space.cells(strength):
            smaller = (part for size in range(1, strength) for part in itertools.combinations(cell, size))
            if cell not in possible and found.keys().isdisjoint(smaller):
                found[cell] = None
    return list(found)


def _undecided_tests(selectors: Sequence[Formula], snapshot: Snapshot) -> int:
    """Count the unclassified tests that were left out, but may match once they are labelled."""
    taxonomy = snapshot.taxonomy
    tests = set()
    for case in snapshot.deselected:
        if case.is_test and not case.classified:
            unlabelled = taxonomy.dimensions.keys() - case.values.keys()
            facts = taxonomy.facts_of(case)._replace(uncertain_dimensions=unlabelled)
            if all_of(selectors).truth(facts) is not False:
                tests.add(case.test)
    return len(tests)
