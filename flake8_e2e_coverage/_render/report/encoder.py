"""Cases, findings and jobs as the page's data. ``assets/data.js`` reads them back."""

from __future__ import annotations

import collections
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from ..._coverage.diff import Grade, grade_of
from ..._coverage.snapshot import Snapshot
from ..._model.cases import Case, Part, named_parts, triggers_of
from ..._model.declarations import Pair, pairs_of
from ..._model.findings import Finding
from ..._support.words import printable
from ..._taxonomy.schema import JOB
from ..findings import implied_by, weakness_text

_MISSES = {"unrun": "in no report", "skipped": "skipped everywhere", "unsure": "perhaps not run"}


def _numbering() -> dict[Any, int]:
    """Return a dict that gives each key the next number when it is first looked up."""
    return collections.defaultdict(itertools.count().__next__)


class Encoder:
    """Writes values, claims, tests and files as their numbers."""

    def __init__(self, snapshot: Snapshot, values: Iterable[Pair]) -> None:
        self.taxonomy = snapshot.taxonomy
        self.parts: dict[str, list[Part]] = {}
        for case in *snapshot.cases, *snapshot.deselected:
            self.parts.setdefault(case.test, []).extend(self._parts_of(case))
        self.values = {pair: number for number, pair in enumerate(values)}
        self.claims = _numbering()
        self.tests = _numbering()
        self.files = _numbering()

    def has(self, pairs: Iterable[Pair]) -> bool:
        """Tell whether all the values are listed. An open dimension has only the values that some test claims."""
        return all(pair in self.values for pair in pairs)

    def cell(self, pairs: Iterable[Pair]) -> tuple[int, ...]:
        return tuple(sorted(self.values[pair] for pair in pairs if pair in self.values))

    def cases(self, cases: Iterable[Case]) -> list[tuple[object, ...]]:
        # With a test's cases side by side, the page counts tests without keeping sets of them.
        return [self._case(case) for case in sorted(cases, key=lambda case: self.tests[case.test])]

    def _case(self, case: Case) -> tuple[object, ...]:
        identity = self.tests[case.test], printable(case.suffix), self.claims[self.cell(pairs_of(case.values))]
        state = case.status, int(case.exact), int(case.classified)
        return *identity, *state, self.files[case.position.path], case.position.line, self._details(case)

    def _details(self, case: Case) -> dict[str, object]:
        """Return what only some cases have."""
        data_path, data_line = case.code.data
        details = {
            "alsoFailed": case.also_failed,
            "reason": printable(case.doubts.reason),
            "inferred": [printable(name) for name in case.code.inferred],
            "defaults": [printable(name) for name in case.labels.derived if name not in case.code.inferred],
            "evidence": [
                (self.values[pair], printable(clue), printable(text), self.files[position.path], position.line)
                for pair, (position, clue, text) in case.code.shown.items()
                if pair in self.values
            ],
            "data": data_path and (self.files[data_path], data_line),
            "unrun": [
                (suffix, [printable(text) for nearest in part.near[:1] for text in nearest])
                for suffix, part in self._suffixes(case, lambda part: part.is_unrun)
            ],
            "unsure": [suffix for suffix, _ in self._suffixes(case, lambda part: part.is_unsure)],
            "possibleJobs": self.cell((JOB, name) for part in self._parts_of(case) for name in part.possible_jobs),
            "implied": self._implied(case) if self.taxonomy.implies else [],
            "weakness": self._weakness(case),
            "note": printable(case.run.note),
            "remarks": [(kind, printable(suffix), printable(reason)) for kind, suffix, reason in self._remarks(case)],
        }
        return {key: detail for key, detail in details.items() if detail}

    def _implied(self, case: Case) -> list[tuple[int, str, bool]]:
        """Return each implied value with its key of IMPLIES, and whether the written values alone imply it."""
        taxonomy = self.taxonomy
        rules = {pair: implied_by(pair, case, taxonomy) for pair in pairs_of(case.values) if pair in self.values}
        written = [pair for pair, rule in rules.items() if not rule and pair[0] not in case.labels.derived]
        is_all_written = all(rule or pair in written for pair, rule in rules.items())
        kept = case.values if is_all_written else taxonomy.claim(written, taxonomy.file_of(case.test, case.position))
        implied = [(pair, rule) for pair, rule in rules.items() if rule]
        return [(self.values[pair], printable(str(rule)), pair[1] in kept.get(pair[0], ())) for pair, rule in implied]

    def _weakness(self, case: Case) -> tuple[str, ...]:
        """Return "weak" or "doubtful", and why, for a case that covers its cells less than firmly."""
        grade = grade_of(case, self.taxonomy)
        if grade is Grade.WEAK:
            return "weak", printable(weakness_text(case))
        return ("doubtful", printable(case.doubts.reason)) if grade is Grade.DOUBTFUL else ()

    def _remarks(self, case: Case) -> Iterator[tuple[str, str, str]]:
        """Yield the kind, the suffix and the reason of each parameter that is muted or manual, or ran in no report."""
        for kind in "muted", "manual":
            for suffix, part in self._suffixes(case, functools.partial(Part.is_only, kind=kind)):
                yield kind, suffix, ": ".join(part.weakness[1:])
        yield from ((_MISSES[miss.kind], miss.suffix, miss.reason) for miss in case.run.misses)

    def _parts_of(self, case: Case) -> Sequence[Part]:
        """An older snapshot has no parts, but still has each case's jobs."""
        if case.jobs.parts or not self.taxonomy.has_jobs or case.kind != "python" or case.status == "skipped":
            return case.jobs.parts
        return [Part(case.values.get(JOB, ()), case.jobs.possible)]

    def _suffixes(self, case: Case, is_wanted: Callable[[Part], bool]) -> list[tuple[str, Part]]:
        named = named_parts(self._parts_of(case), self.parts[case.test], is_wanted)
        return [(printable(suffix), part) for suffix, part in named.items()]

    def finding(self, finding: Finding) -> tuple[object, ...]:
        place = self.files[finding.path], finding.line, finding.column
        return printable(finding.code), finding.message, *place

    def job(self, name: str, snapshot: Snapshot) -> dict[str, object]:
        dead = [each for each in snapshot.findings if each.code == "COV006" and name in each.jobs]
        return {
            "value": self.values[JOB, name],
            "commands": [
                (_printable_lines(text), printable(doubt), self.files[path] if path else None, line)
                for path, line, text, doubt, _ in snapshot.jobs.get(name, ())
            ],
            "triggers": [printable(event) for event in triggers_of(snapshot.jobs.get(name, ()))],
            "deadArguments": [finding.message for finding in dead],
        }

    def other_target(self, case: Case) -> tuple[object, ...]:
        """Return the claim of a Bazel target that is no test, and the tags in it."""
        tags = [pair for pair in pairs_of(case.values) if self.taxonomy.dimensions[pair[0]].source.reads_tags]
        return self.cell(pairs_of(case.values)), self.cell(tags)


def _printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))
