"""Which jobs select a test, as pytest would decide it for each of their commands. An answer of None is doubt."""

from __future__ import annotations

import fnmatch
import functools
import glob
import os
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from .._model.cases import Case, Part
from .._model.declarations import UNKNOWN, Doubt, Mark, Position, Test, pairs_of, starts_with
from .._readers.python.reader import PythonReader
from .._support.paths import relative_as_spelt, through_root, upward
from .._support.words import shorten
from .._taxonomy.formulas import Facts, all_true, any_true, dimensions_of, parts_of
from .catalogue import Jobs
from .expressions import MarkTerm, needed_keywords
from .selection import Filters, Selection, Start

# More would not fit in a message.
MAX_NEAR_COMMANDS = 5
_UNREADABLE_ID = "it goes by ids, and those of this test cannot all be read"


class Route(NamedTuple):
    """One argument of a command, under which a file lies."""

    job: str
    selection: Selection
    start: Start
    # Why pytest does not get from there to the file, and why it may not.
    obstacle: str = ""
    doubt: str = ""


class _Verdict(NamedTuple):
    truth: bool | None
    # If it is false, why, as what the job does. If it is in doubt, why, unless that is for the test's marks.
    why: str = ""


class JobSelector:
    def __init__(self, reader: PythonReader, jobs: Jobs) -> None:
        self._reader = reader
        self._root = reader.files.root
        self.jobs = jobs
        self._order = {name: rank for rank, name in enumerate(jobs.selections)}
        # With these, a file meets only the commands that are sent to it or above it.
        self._by_path: dict[str, list[Route]] = {}
        self._by_pattern: dict[str, list[Route]] = {}
        for name, selection in jobs.each():
            for start in selection.starts:
                index = self._by_pattern if UNKNOWN in start.path else self._by_path
                index.setdefault(os.path.normcase(start.path), []).append(Route(name, selection, start))
        self.routes_to = functools.cache(self._find_routes)
        self._digests: dict[int, str] = {}
        # For each command that filters by -k alone, by its id: the texts that it needs, and its answer without them.
        self._keyword_needs: dict[int, tuple[re.Pattern[str], _Verdict]] = {}
        for _, selection in jobs.each() if reader.files.shortcuts.absent_keywords else ():
            filters = selection.filters
            if not filters.marks and (texts := needed_keywords(jobs.formulas[filters].keywords)):
                answer = _Verdict(False, _asks_for("-k", filters.keywords))
                self._keyword_needs[id(selection)] = re.compile("|".join(map(re.escape, texts))), answer

    def collects(self, path: str) -> bool:
        """Tell whether some command takes a file for a test file, whatever the project's own settings say."""
        return any(not route.obstacle and UNKNOWN not in route.start.path for route in self.routes_to(path))

    def routes_key(self, path: str) -> list[object]:
        """Return, for the cache, the commands that are sent to a file. One can name a thousand, so each is a digest."""
        from .._source.cache import digest_under

        routes = self.routes_to(path)
        for _, selection, *_ in routes:
            if id(selection) not in self._digests:
                self._digests[id(selection)] = digest_under(self._root, selection)
        return [
            (route.job, self._digests[id(route.selection)], route.start, route.obstacle, route.doubt)
            for route in routes
        ]

    def _find_routes(self, path: str) -> list[Route]:
        """Return the routes to a file, the nearest first, and then those that reach it through a link."""
        routes = self._routes_by_name(through_root(path, self._root))
        if not any(map(_guards_all, routes)):
            real = os.path.realpath(path)
            for link, target in self._links:
                if target in upward(real, stop_at_git=False):
                    routes += self._routes_by_name(link + real.removeprefix(target))
        return routes

    @functools.cached_property
    def _links(self) -> list[tuple[str, str]]:
        """The links that pytest meets on its walks, each with its target."""
        files = self._reader.files
        walks = [(route.start.path, route.selection.config) for routes in self._by_path.values() for route in routes]
        links, seen = [], set()
        for folder, config in walks:
            if folder in seen:
                continue
            seen.add(folder)
            if os.path.islink(folder):
                links.append((folder, os.path.realpath(folder)))
                continue
            start = os.path.join(glob.escape(folder), "*")
            inner = [
                *map(os.path.normpath, files.glob(start + os.sep)),
                *filter(os.path.islink, files.glob(start + ".py")),
            ]
            walks += [(each, config) for each in inner if not self._reader.skipping.skips(each, config)]
        return links

    def _routes_by_name(self, path: str) -> list[Route]:
        places = list(upward(path, stop_at_git=False))
        routes = []
        for depth, place in enumerate(places):
            routes += [
                self._followed(route, places[:depth]) for route in self._by_path.get(os.path.normcase(place), ())
            ]
        for pattern, vague in self._by_pattern.items():
            if any(fnmatch.fnmatch(place, _as_glob(pattern)) for place in places):
                routes += [
                    route._replace(doubt=route.selection.doubt) for route in vague if not route.selection.idle_option
                ]
        return routes

    def _followed(self, route: Route, below: Sequence[str]) -> Route:
        """``below`` is the way up from the file to the argument. pytest never passes over an argument itself."""
        selection, config = route.selection, route.selection.config
        if selection.idle_option:
            return route._replace(obstacle=f"runs no test, with {selection.idle_option} in addopts")
        if below and not config.is_test_file(below[0]):
            return route._replace(obstacle="collects no file of that name")
        for place in reversed(below):
            if self._reader.skipping.skips(place, config):
                verb = "ignores" if config.ignores(place) else "passes over"
                return route._replace(obstacle=f"{verb} {relative_as_spelt(place, self._root)}")
        vague = [_as_glob(each) for each in config.ignore if UNKNOWN in each]
        vague += [each.replace(UNKNOWN, "*") for each in config.ignore_glob if UNKNOWN in each]
        if below and not route.selection.doubt and (hook := self._ignoring_hook(below[0])):
            return route._replace(doubt=f"pytest_ignore_collect in {hook} may leave it out")
        if selection.may_leave_out_any or any(fnmatch.fnmatch(place, each) for place in below for each in vague):
            return route._replace(doubt=selection.doubt)
        return route._replace(doubt=route.start.doubt)

    def _ignoring_hook(self, path: str) -> str:
        """Return the conftest above a file that decides in code whether to collect it, if there is one."""
        files = self._reader.files
        conftests = files.conftests(os.path.dirname(path))
        hooked = (each for each in conftests if "def pytest_ignore_collect" in (files.text(each) or ""))
        return next((relative_as_spelt(each, self._root) for each in hooked), "")

    def parts_of(
        self, test: Test, marks: Sequence[Mark], claims: Sequence[Case], suffixes: Callable[[], Sequence[str]]
    ) -> Iterator[tuple[Part, Doubt | None]]:
        """Divide parameters that have the same marks by their jobs. Their ids are read only if a job goes by them."""
        file, _, name = test.id.partition("::")
        path = os.path.normpath(os.path.join(self._root, file))
        routes = self.routes_to(path)
        marks = [*marks, *self._marks_from_hooks(test, file, claims)]
        taxonomy = self._reader.taxonomy
        facts = [Facts(taxonomy.claim(pairs_of(each.values), file), file, each.doubts.hidden, marks) for each in claims]
        has_one_id = test.suffix is not None or not (test.tables or test.named_by == "hook")
        any_id = suffixes()[0] if has_one_id or test.named_by == "decorator" else f"[{UNKNOWN}]"
        first = self._answers(routes, path, name + any_id, facts)
        undecided = [index for index, answer in enumerate(first) if answer.why == _UNREADABLE_ID]
        if not undecided:
            yield self._part(routes, first, (), test)
            return
        by_answers: dict[tuple[_Verdict, ...], list[str]] = {}
        for suffix in suffixes():
            answers = self._answers([routes[index] for index in undecided], path, name + suffix, facts)
            by_answers.setdefault(tuple(answers), []).append(suffix)
        for decided, alike in by_answers.items():
            changed = dict(zip(undecided, decided, strict=True))
            yield self._part(routes, [changed.get(index, each) for index, each in enumerate(first)], alike, test)

    def may_select_once_mended(self, test: Test, claims: Sequence[Case]) -> bool:
        """Tell whether a job whose paths hold a test asks about a dimension in which the test has a mistake."""
        taxonomy = self._reader.taxonomy
        mistaken = taxonomy.with_implied({name for claim in claims for name in claim.making.mistaken})
        if not mistaken:
            return False
        routes = self.routes_to(os.path.normpath(os.path.join(self._root, test.id.partition("::")[0])))
        for formulas in [self.jobs.formulas[route.selection.filters] for route in routes if not route.obstacle]:
            marks = [part.name for part in parts_of(formulas.marks) if isinstance(part, MarkTerm)]
            asked = [
                *dimensions_of(formulas.where),
                *(name for mark in marks for name in taxonomy.dimensions_of_mark(mark)),
            ]
            if not mistaken.isdisjoint(asked):
                return True
        return False

    def _marks_from_hooks(self, test: Test, file: str, claims: Sequence[Case]) -> Iterator[Mark]:
        """A default says what a hook adds. Without one, all that is known is what the hook spells."""
        if not test.added_marks:
            return
        taxonomy = self._reader.taxonomy
        for name, value in pairs_of(claims[0].values):
            if name in claims[0].labels.derived and taxonomy.dimensions[name].source.name == "mark":
                yield Mark(value, test.position)
        with_defaults = taxonomy.defaults_in(file).keys()
        for mark in test.added_marks:
            for name in [mark.name] if mark.name else self.jobs.marks:
                if with_defaults.isdisjoint(taxonomy.dimensions_of_mark(name)):
                    yield mark._replace(name=name)

    def _answers(self, routes: Sequence[Route], path: str, name: str, facts: Sequence[Facts]) -> list[_Verdict]:
        """``name`` is all that follows the file in the id."""
        filtered = functools.cache(lambda filters: self._filtered(filters, path, name, facts))
        answers = []
        all_names = " ".join(
            [path.replace(os.sep, "/"), name, *(mark.name or UNKNOWN for mark in facts[0].marks)]
        ).lower()
        keyword_needs = {} if UNKNOWN in all_names else self._keyword_needs
        for route in routes:
            need = keyword_needs.get(id(route.selection))
            if need and not route.obstacle and not route.start.node and not need[0].search(all_names):
                answers.append(need[1])
                continue
            is_named = names_test(route.start.node, name)
            if route.obstacle or is_named is False:
                is_near = route.start.node.partition("[")[0] == name.partition("[")[0]
                answer = _Verdict(False, route.obstacle or f"names only other {'parameters' if is_near else 'tests'}")
            else:
                answer = filtered(route.selection.filters)
                if answer.truth is not False and is_named is None:
                    answer = _Verdict(None, route.selection.doubt if UNKNOWN in route.start.node else _UNREADABLE_ID)
                elif answer.truth is not False and answer.why != _UNREADABLE_ID:
                    doubt = route.doubt or (route.selection.doubt if answer.truth is None else "")
                    answer = _Verdict(None, doubt) if doubt else answer
            answers.append(answer)
        return answers

    def _filtered(self, filters: Filters, path: str, name: str, facts: Sequence[Facts]) -> _Verdict:
        formulas = self.jobs.formulas[filters]
        keywords: bool | None = True
        is_kept: bool | None = True
        if filters.keywords or filters.deselect:
            file = relative_as_spelt(path, filters.rootdir)
            head, bracket, ids = name.partition("[")
            names = [*file.split("/"), *head.split("::")]
            names[-1] += bracket + ids
            keywords = formulas.keywords.truth(facts[0]._replace(names=[each.lower() for each in names]))
            is_deselected = any_true([starts_with(f"{file}::{name}", each) for each in filters.deselect])
            is_kept = None if is_deselected is None else not is_deselected
        truths = {
            _asks_for("-m", filters.marks): formulas.marks.truth(facts[0]),
            _asks_for("-k", filters.keywords): keywords,
            f"asks for {shorten(' and '.join(filters.where))}": any_true(
                [formulas.where.truth(each) for each in facts]
            ),
            "deselects it": is_kept,
        }
        truth = all_true(truths.values())
        if truth is False:
            return _Verdict(False, next(why for why, each in truths.items() if each is False))
        return _Verdict(truth, _UNREADABLE_ID if None in (keywords, is_kept) and UNKNOWN in name else "")

    def _part(
        self, routes: Sequence[Route], answers: Sequence[_Verdict], suffixes: Sequence[str], test: Test
    ) -> tuple[Part, Doubt | None]:
        answered = list(zip(routes, answers, strict=True))
        sure = {route.job for route, answer in answered if answer.truth}
        weakness = _weakness([route.selection for route, answer in answered if answer.truth])
        possible = [(route, answer) for route, answer in answered if answer.truth is None]
        possible = [(route, answer) for route, answer in possible if weakness or route.job not in sure]
        names = {route.job for route, _ in possible}
        in_order = self._order.__getitem__
        part = Part(tuple(sorted(sure, key=in_order)), tuple(sorted(names, key=in_order)), tuple(suffixes))
        part = part._replace(weakness=weakness)
        if part.is_unrun:
            near = {(route.job, answer.why): route.selection for route, answer in reversed(answered)}
            first = list(dict.fromkeys((route.job, answer.why) for route, answer in answered))[:MAX_NEAR_COMMANDS]
            return part._replace(near=tuple((job, near[job, why].place, why) for job, why in first)), None
        for route, answer in possible:
            command = route.selection.command
            if answer.why:
                position = Position(command.path, command.line, 1) if command.path else test.position
                return part, Doubt(position, f"the job {shorten(route.job)} may select it, but {answer.why}")
        return part, None


def _asks_for(option: str, expression: str) -> str:
    return f'asks for {option} "{shorten(expression)}"'


def _guards_all(route: Route) -> bool:
    """Tell whether a route surely selects every test of its file, and a failure counts."""
    command, filters = route.selection.command, route.selection.filters
    is_narrowed = route.start.node or filters != Filters(rootdir=filters.rootdir)
    return not (route.obstacle or route.doubt or is_narrowed or command.manual or command.muted)


def _weakness(sure: Sequence[Selection]) -> tuple[str, ...]:
    """Describe the best of the commands that are sure to select a test, unless one of them guards it."""
    automatic = [each for each in sure if not each.command.manual]
    if not sure or not all(each.command.muted for each in automatic):
        return ()
    if automatic:
        return "muted", automatic[0].place, automatic[0].command.muted
    return "manual", sure[0].place, sure[0].command.manual


def names_test(node: str, name: str) -> bool | None:
    """Tell whether what follows the file in an argument takes in what follows it in an id."""
    if node.startswith(f"{name}[") and "[" not in name:  # a plugin may give it parameters
        return None
    return not node or any_true([starts_with(f"{name}::", f"{node}::"), starts_with(name, f"{node}[")])


def _as_glob(path: str) -> str:
    return glob.escape(path).replace(UNKNOWN, "*")
