"""``e2e-coverage check``."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence

import attrs

from ..._config.settings import load_settings
from ..._coverage.snapshot import finding_json, in_order
from ..._engine.lint import UNPARSABLE
from ..._model.results import Finding
from ..._render.data import as_annotation, as_json
from ..._render.findings import finding_line
from ..._rules import RULES
from ..._support.errors import UserError
from ..._support.paths import display_path, is_inside, relative, upward
from ..._support.words import count, quote
from .. import console, inputs
from ..scan import Scanner
from ..workspace import codes, open_workspace, silencer_for


def run(arguments: argparse.Namespace) -> int:
    _check_usage(arguments)
    findings: Sequence[Finding]
    if arguments.form == "snapshot":
        snapshot, silencer = inputs.read_snapshots(arguments.paths), silencer_for(load_settings(), arguments)
        findings = [finding for finding in snapshot.findings if silencer.reports(finding.code, finding.path)]
        return _conclude(findings, count(len({case.test for case in snapshot.cases}), "test"), arguments)
    workspace = open_workspace(arguments)
    if arguments.form:
        result, tests = inputs.read_listings(arguments.form, arguments.paths, workspace, cases=False)
        return _conclude(result.findings, count(tests, "target" if arguments.form == "bazel" else "test"), arguments)
    files, named = inputs.find_files(arguments.paths, workspace), set(map(os.path.abspath, arguments.paths))

    def scan() -> Sequence[Finding]:
        return Scanner(workspace, cases=False).scan(files, named).findings

    findings, scope = scan(), count(len(files), "file")
    if not arguments.fix and not arguments.diff:
        fixable = sum(1 for finding in findings if finding.fix)
        return _conclude(findings, f"{scope}, {fixable:,} fixable with --fix" if fixable else scope, arguments)
    from ..fixing import Fixer

    fixer = Fixer(workspace)
    if arguments.diff:
        console.write(fixer.patch(findings), arguments.output)
    else:
        findings = fixer.apply(findings, scan)
    for file, user in sorted(fixer.held_back):
        console.note(
            f"note: a value in {display_path(file)} is not fixed, since {display_path(user)} needs it as it is"
        )
    for failure in fixer.failures.values():
        console.note(f"e2e-coverage: error: {failure}")
    edits = f"{count(fixer.edits, 'edit')} {'to make' if arguments.diff else 'made'}"
    status = _conclude(findings, f"{scope}, {edits}", arguments)
    return 2 if fixer.failures else status


def _check_usage(arguments: argparse.Namespace) -> None:
    if arguments.form and (arguments.fix or arguments.diff):
        raise UserError("--fix and --diff work on files, not on a listing read with --from")
    known = [UNPARSABLE, *(rule.CODE for rule in RULES)]
    # A typing mistake here would select nothing, and pass.
    for prefix in codes(arguments.select) or ():
        if not any(code.startswith(prefix) for code in known):
            raise UserError(f"--select: {quote(prefix)} matches no code; they are {known[1]} to {known[-1]}")


def _conclude(findings: Sequence[Finding], scope: str, arguments: argparse.Namespace) -> int:
    if not arguments.diff:
        _write(findings, arguments)
    console.note(f"{count(len(findings), 'finding') if findings else 'No findings'} in {scope}.")
    return 1 if findings else 0


def _write(findings: Sequence[Finding], arguments: argparse.Namespace) -> None:
    start = os.getcwd()
    if arguments.format == "github":  # it finds a file from the top of the repository
        *_, top = upward(start)
        start = top if os.path.exists(os.path.join(top, ".git")) else start
    absolute = [
        os.path.abspath(path) for path in arguments.paths if os.path.isabs(path) and arguments.format != "github"
    ]

    def spell(path: str) -> str:
        """Like flake8, keep a path absolute if it was given so."""
        outside = arguments.form and not is_inside(path, start)
        keep = not os.path.isabs(path) or outside or any(is_inside(path, given) for given in absolute)
        return path if keep else relative(path, start)

    spelt = {path: spell(path) for path in {finding.path for finding in findings}}
    findings = in_order(attrs.evolve(finding, path=spelt[finding.path]) for finding in findings)
    if arguments.format == "json":
        entries = [{**finding_json(finding), "fixable": bool(finding.fix)} for finding in findings]
        console.write(as_json({"findings": entries}), arguments.output)
    elif arguments.format == "github":
        console.write("".join(map(as_annotation, findings)), arguments.output)
    else:
        console.show(map(finding_line, findings), arguments.output)
