"""The arguments of jobs that reach no test, and the commands that cannot be read. Doubt keeps us silent."""

from __future__ import annotations

import ast
import functools
import os
from collections.abc import Iterator
from typing import NamedTuple

from .._infer import Evaluator, Scope
from .._infer.values import Defined, is_class
from .._model.declarations import JobFault, Position
from .._readers.python.collection import collect
from .._readers.python.reader import PythonReader
from .._readers.variants import VariantReader
from .._source.file import Source, Unparsable
from .._source.references import Uses
from .._support.paths import relative
from .._support.typos import nearest
from .._support.words import quote
from .._taxonomy.formulas import parts_of
from .._taxonomy.schema import BUILT_IN_MARKS
from .catalogue import Jobs
from .expressions import MarkTerm
from .selection import Selection, Start, shown
from .selector import names_test

# With these, a file can make tests that no definition shows.
_MAKING_NAMES = ("globals", "locals", "vars", "setattr", "exec", "parameterized_class")
_PLAIN_BASES = {"builtins.object", "abc.ABC", "typing.Generic", "unittest.TestCase", "unittest.IsolatedAsyncioTestCase"}


class _Dead(NamedTuple):
    # The word of the command, and the part of it that is wrong. Both are empty if the command cannot be read.
    word: str
    argument: str
    why: str


def job_faults(reader: PythonReader, jobs: Jobs, taxonomy_source: Source) -> list[JobFault]:
    finder = _DeadArguments(reader, jobs)
    found = []
    # The words that are assembled from a matrix, and reach a test in some combination.
    alive: set[tuple[str, str]] = set()
    for job, selection in jobs.each():
        dead = [_Dead("", "", selection.doubt)] if selection.doubt else list(finder.dead_arguments(selection))
        words = {each.word for each in dead}
        alive.update((job, key) for word, key in selection.command.assembled.items() if word not in words)
        found += [(job, selection, each) for each in dead]
    tables = {name: _assignment(name, taxonomy_source) for name in ("CI_FILES", "CI_JOBS")}
    faults: dict[object, JobFault] = {}
    for job, selection, (word, argument, why) in found:
        command = selection.command
        if (job, command.assembled.get(word)) in alive:
            continue
        position = tables["CI_JOBS" if selection.is_told else "CI_FILES"]
        place = command[:2] if command.path else (relative(position.path, reader.files.root), position.line)
        # A script or a matrix can give many commands one fault.
        key = place, argument or ("" if command.path else job)
        fault = faults.setdefault(key, JobFault(position, place, (), shown(argument), why, jobs.undeclared_patterns))
        faults[key] = fault if job in fault.jobs[-1:] else fault._replace(jobs=(*fault.jobs, job))
    return [*faults.values(), *_stale_entries(jobs, tables["CI_JOBS"], reader.files.root)]


def _stale_entries(jobs: Jobs, position: Position, root: str) -> Iterator[JobFault]:
    for name, cause in jobs.stale_entries.items():
        others = [each for each, selections in jobs.selections.items() if any(one.doubt for one in selections)]
        meant = None if jobs.selections[name] else nearest(name, others)
        own_name = name.replace("/", "-") if "/" in name else f"{name}-extra"
        advice = f"remove it, or call it {quote(own_name)} if it is a job of its own"
        why = f"the entry {quote(name)} of CI_JOBS selects nothing, since {cause}; {advice}"
        why += f". Or did you mean {quote(meant)}?" if meant else ""
        yield JobFault(position, (relative(position.path, root), position.line), (name,), name, why)


def _assignment(name: str, source: Source) -> Position:
    for node in ast.walk(source.tree):
        if isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Store):
            return source.position(node)
    return Position(source.path, 1, 1)


def _advice(meant: str | None, otherwise: str) -> str:
    return f"did you mean {quote(meant)}?" if meant else otherwise


class _DeadArguments:
    def __init__(self, reader: PythonReader, jobs: Jobs) -> None:
        self._reader = reader
        self._jobs = jobs
        # The node ids that the jobs name in each file, so that it is read once.
        self._nodes: dict[str, set[str]] = {}
        for _, selection in jobs.each():
            for start in selection.starts:
                self._nodes.setdefault(start.path, set()).add(start.node)
        self._dead_nodes = functools.cache(self._find_dead_nodes)
        self._is_spelt = functools.cache(reader.project.is_spelt)

    def dead_arguments(self, selection: Selection) -> Iterator[_Dead]:
        for word in selection.missing:
            path = word.partition("::")[0]
            yield _Dead(word, path, f"{shown(path)} does not exist; correct the path, or remove it")
        for start in selection.starts:
            if start.node and start.node in (dead := self._dead_nodes(start.path)):
                advice = _advice(dead[start.node], "correct it, or remove it")
                yield _Dead(start.word, start.word, f"{self._file_of(start)} has no test {start.node}; {advice}")
        if (file := selection.idle_file) and "" not in self._dead_nodes(file.path):
            why = f"{self._file_of(file)} has no __main__ block, so python runs none of its tests; use pytest"
            yield _Dead(file.word, file.word, why)
        if not selection.starts and not selection.missing:  # it runs another repository's tests, with their marks
            return
        taxonomy = self._reader.taxonomy
        declared = {taxonomy.marker, *taxonomy.marks, *selection.config.markers, *BUILT_IN_MARKS}
        for part in parts_of(self._jobs.formulas[selection.filters].marks):
            if not isinstance(part, MarkTerm) or part.name in declared or self._is_spelt(part.name, taxonomy.file):
                continue
            if any(part.name in word for word in selection.command.words):  # otherwise it is in addopts
                advice = _advice(nearest(part.name, sorted(declared)), "correct it, or declare it")
                why = f"-m names {quote(part.name)}, a mark that no test has; {advice}"
                yield _Dead(selection.filters.marks, part.name, why)

    def _file_of(self, start: Start) -> str:
        return relative(start.path, self._reader.files.root)

    def _find_dead_nodes(self, path: str) -> dict[str, str | None]:
        """Map each to the id that it may be a slip for. The empty one is dead if the file has no test."""
        files = self._reader.files
        if not path.endswith(".py") or os.path.isdir(path) or files.text(path) is None:
            return {}
        try:
            source = files.checked_source(path)
        except Unparsable:
            return {}
        with self._reader.evaluators.open(source) as evaluator:
            variants = VariantReader(self._reader.taxonomy).variants
            tests = {test.id.partition("::")[2]: test for test, *_ in collect(self._reader, evaluator)}
            dead: dict[str, str | None] = {} if tests else {"": None}
            for node in filter(None, self._nodes.get(path, ())):
                name, bracket, _ = node.partition("[")
                near = [each for each in tests if name.startswith(each) or each.startswith(name)]
                ids = [each + suffix for each in near for one in variants(tests[each]) for suffix in one.suffixes()]
                if any(names_test(node, each) is not False for each in ids):
                    continue
                if name in tests or not _may_be_made(name, evaluator):
                    dead[node] = nearest(node, ids if bracket and name in tests else list(tests))
            return dead


def _may_be_made(node: str, evaluator: Evaluator) -> bool:
    """Tell whether running the file may give it a test of this name, which cannot be seen."""
    uses = Uses(evaluator.source.tree)
    if not uses.called.isdisjoint(_MAKING_NAMES) or evaluator.names(evaluator.top)[1]:
        return True
    holder: Scope | Defined = evaluator.top
    for name in node.split("::"):
        value = evaluator.member(holder, name)
        if not isinstance(value, Defined):
            return value is not None
        if not is_class(value):
            return False
        ancestors, foreign_bases, unsure_bases = evaluator.ancestry(value)
        has_metaclass = any(isinstance(each.node, ast.ClassDef) and each.node.keywords for each in (value, *ancestors))
        if unsure_bases or foreign_bases - _PLAIN_BASES or has_metaclass:
            return True
        holder = value
    return False
