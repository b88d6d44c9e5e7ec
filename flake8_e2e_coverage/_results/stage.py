"""The last stage: each parameter gets the outcomes of its name, and each case a status from its parameters."""

from __future__ import annotations

import ast
import fnmatch
import functools
import glob
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from .._model.cases import Case, Miss, RunFacts, outcome_of
from .._model.declarations import UNKNOWN, Doubt
from .._source.files import Files
from .junit import PASSED, Outcomes, Run, in_doubt
from .places import Places, function_of

# A test's names are each held against each of its ids that cannot be read. Past this many pairs, any may fit any.
_MAX_PAIRS = 250_000
_SEVERAL_TESTS = in_doubt("a name in a report fits this test and another")
_SEVERAL_CLAIMS = in_doubt("its ids cannot be read, and its parameters differ in their claims")
_SEVERAL_IDS = in_doubt("a longer id in a report fits several of its parameters")
_OTHER_IDS = in_doubt("the reports have this test under other ids")
_SUBTESTS = in_doubt("a report shows a skipped subtest as a skip of the whole test")
_MAKES_CLASSES = re.compile(r"\b(parameterized_class|instantiate_device_type_tests)\(")
_ALL_PASSED = RunFacts()

_Names = dict[str, Outcomes]


class ResultStage:
    """Add each run, and then take the cases. ``unread`` are the project's Python files outside the user's paths."""

    def __init__(self, cases: Sequence[Case], read: Iterable[str], unread: Collection[str], files: Files) -> None:
        self._unread = unread
        self._files = files
        self._others = [case for case in cases if case.kind != "python"]
        # For each file or class, the cases of each of its functions.
        self._tests: dict[str, dict[str, list[Case]]] = {}
        for case in cases:
            if case.kind == "python":
                holder, _, function = case.function.rpartition("::")
                self._tests.setdefault(holder, {}).setdefault(function, []).append(case)
        self._places = Places(self._tests, {*read, *unread} - {case.file for case in cases})
        self._reported: dict[str, _Names] = {}
        # The outcomes that all the tests of a holder share.
        self._shared: dict[str, Outcomes] = {}
        # The names that fit no test, and whether any name fits one.
        self.unknown: set[str] = set()
        self.has_fit = False

    def add(self, run: Run) -> None:
        places = self._places
        shifts = places.shifts_of(run)
        for owner, names in run.tests.items():
            holders = places.holders(owner, shifts)
            if len(holders) == 1 and len(shifts) == 1:
                _add_all(self._reported.setdefault(holders[0], {}), names)
            elif not holders and (other := places.other_file(owner, shifts)):
                self.has_fit |= other in self._unread
                self.unknown.update(f"{owner}::{name}" for name in names if other not in self._unread)
            elif not holders and len(made := places.made_from(owner, shifts)) == 1:
                self._add_made(owner, names, made[0])
            else:
                self._add_each(owner, names, holders or places.without_module(owner), is_alone=len(shifts) == 1)
        for group, outcomes in run.groups.items():
            fitting = places.holders_in(group, shifts)
            for holders in fitting:
                _add_all(self._shared, dict.fromkeys(holders, outcomes if len(fitting) == 1 else _SEVERAL_TESTS))
            if not fitting and places.other_file(group, shifts) not in self._unread:
                self.unknown.add(group)

    def _add_each(self, owner: str, names: _Names, holders: Sequence[str], *, is_alone: bool) -> None:
        for name, outcomes in names.items():
            fitting = [holder for holder in holders if _function_named(name, self._tests[holder])]
            for holder in fitting:
                is_sure = len(fitting) == 1 and (is_alone or len(holders) > 1)
                _add_all(self._reported.setdefault(holder, {}), {name: outcomes if is_sure else _SEVERAL_TESTS})
            if not fitting:
                self.unknown.add(f"{owner}::{name}")

    def _add_made(self, owner: str, names: _Names, holder: str) -> None:
        """Add the names of a class that a library makes of one of ours. PyTorch also adds a device to each name."""
        functions = self._tests[holder]
        is_made = bool(_MAKES_CLASSES.search(self._text_of(holder)))
        for name, outcomes in names.items():
            if function := next(iter(_functions_before(name, functions)), ""):
                own = name if _is_renamed(functions[function]) else function + name.removeprefix(function_of(name))
                _add_all(self._reported.setdefault(holder, {}), {own: outcomes if is_made else _OTHER_IDS})
            if not function or not is_made:
                self.unknown.add(f"{owner}::{name}")

    def _text_of(self, holder: str) -> str:
        source = self._files.source(os.path.join(self._files.root, holder.partition("::")[0]))
        return source.text if source else ""

    def cases(self) -> list[Case]:
        result = list(self._others)
        for holder, functions in self._tests.items():
            result += self._cases_in(holder, functions)
        return result

    def _cases_in(self, holder: str, functions: Mapping[str, Sequence[Case]]) -> Iterator[Case]:
        names, shared = self._reported.get(holder, {}), self._shared.get(holder, ())
        ids = {name + suffix for name, cases in functions.items() for case in cases for suffix in case.run.suffixes}
        self.has_fit |= bool(shared) or not ids.isdisjoint(names)
        # For each function, the reported suffixes that equal none of its own.
        left: dict[str, _Names] = {}
        for name in sorted(names.keys() - ids):
            function = _function_named(name, functions)
            is_unclear = function and self._may_be_of_another(name, holder)
            left.setdefault(function, {})[name.removeprefix(function)] = _SEVERAL_TESTS if is_unclear else names[name]
        self.unknown.update(f"{holder}::{name}" for name in left.get("", ()))
        not_passed = ids - {name for name, outcomes in names.items() if outcomes is PASSED}
        to_judge = {*left, *(name.partition("[")[0].removesuffix(UNKNOWN) for name in not_passed)}
        for function, cases in functions.items():
            if not shared and function not in to_judge:
                yield from [case._replace(status="passed", run=_ALL_PASSED) for case in cases]
                continue
            found = {suffix: names.get(function + suffix, ()) for case in cases for suffix in case.run.suffixes}
            if function in left:
                self.has_fit = True
                self.unknown.update(cases[0].function + each for each in _share_out(left[function], found, cases))
            yield from self._judged(cases, {suffix: outcomes + shared for suffix, outcomes in found.items()})

    def _may_be_of_another(self, name: str, holder: str) -> bool:
        """``test_conv_bias_on`` may be ``test_conv`` with a parameter "bias_on", as well as ``test_conv_bias``."""
        functions = self._tests[holder]
        longest, *shorter = _functions_before(name, functions)
        if function_of(name) == longest or re.match(r"_?\d", name.removeprefix(longest)):
            return False
        words = [longest.removeprefix(each).lstrip("_") for each in shorter if _is_renamed(functions[each])]
        return any(re.search(rf"[\"']_?{re.escape(word)}(?![a-z])", self._text_of(holder)) for word in words)

    def _judged(self, cases: Sequence[Case], found: _Names) -> Iterator[Case]:
        if any(one.among_subtests for each in found.values() for one in each) and self._has_subtests(cases[0]):
            found |= {key: each + _SUBTESTS for key, each in found.items() if any(one.among_subtests for one in each)}
        kinds: dict[str, set[str]] = {}
        for case in cases:
            kinds.setdefault(case.test, set()).update(_miss(found[suffix])[0] for suffix in case.run.active)
            kinds[case.test].update("" for suffix in case.run.switched_off if not _miss(found[suffix])[0])
        for case in cases:
            misses = [Miss(*_miss(found[suffix]), suffix.replace(UNKNOWN, "...")) for suffix in case.run.active]
            if len(kinds[case.test]) == 1:  # the test's own id names all its parameters
                misses = [miss._replace(suffix="") for miss in misses[:1]]
            yield self._with_status(case, found, tuple(dict.fromkeys(miss for miss in misses if miss.kind)))

    def _with_status(self, case: Case, found: _Names, misses: tuple[Miss, ...]) -> Case:
        outcomes = [outcome for suffix in case.run.suffixes for outcome in found[suffix]]
        status, also_failed = outcome_of({outcome.status for outcome in outcomes})
        doubt = next((outcome.reason for outcome in outcomes if not outcome.is_sure), "")
        if status == "passed" and case.suffix:  # an entry that passed bears the id of a parameter that did
            passed = next(suffix for suffix in case.run.suffixes if PASSED[0] in found[suffix])
            case = case.with_suffix(passed)
        elif status != "passed" and doubt:
            position = case.position._replace(path=os.path.join(self._files.root, case.position.path))
            case = case._replace(doubts=case.doubts.because(Doubt(position, doubt), self._files.root))
        reasons = [each.reason for each in outcomes if each.is_sure and each.reason and each.status == status]
        run = RunFacts(note=min(reasons, default=""), misses=misses)
        return case._replace(status=status, also_failed=also_failed, run=run)

    def _has_subtests(self, case: Case) -> bool:
        """Tell whether a test or a helper beside it has subtests, and no decorator may have skipped it whole."""
        source = self._files.source(os.path.join(self._files.root, case.position.path))
        nodes = ast.walk(source.tree) if source and "subtest" in source.text.lower() else ()
        functions = [node for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
        helpers = [rf"\b{node.name}\(" for node in functions if "subtest" in ast.unparse(node).lower()]
        return any(
            re.search("|".join(helpers), ast.unparse(node))
            and not re.search("skip|require", " ".join(map(ast.unparse, node.decorator_list)))
            for node in functions
            if helpers and node.name == case.function.rpartition("::")[2]
        )


def _add_all(known: _Names, new: _Names) -> None:
    both = {name: tuple(dict.fromkeys(known[name] + new[name])) for name in known.keys() & new.keys()}
    known |= new
    known |= both


def _function_named(name: str, functions: Mapping[str, Sequence[Case]]) -> str:
    """Return the function that a reported name is a test of, if any. A decorator makes ``test_a_0`` of ``test_a``."""
    if function_of(name) in functions:
        return function_of(name)
    return next((each for each in _functions_before(name, functions) if _is_renamed(functions[each])), "")


def _functions_before(name: str, functions: Collection[str]) -> list[str]:
    """Return the functions whose names a name starts with, the longest first."""
    name = function_of(name)
    return [name[:end] for end in range(len(name), 0, -1) if name[:end] in functions]


def _is_renamed(cases: Sequence[Case]) -> bool:
    return UNKNOWN in cases[0].run.suffixes


def _share_out(left: _Names, found: _Names, cases: Sequence[Case]) -> list[str]:
    """Give a test's parameters the outcomes of the suffixes that equal none of theirs. Return those that fit none.

    An id that cannot be read takes what fits it. One that can may have grown, by a parameter that a plugin adds.
    """
    unmatched = {suffix for suffix, outcomes in found.items() if not outcomes}
    is_data = bool(cases[0].code.data[0])
    claims_differ = any(case.suffix for case in cases)
    unreadable = {suffix: _pattern(suffix) for suffix in sorted(unmatched) if UNKNOWN in suffix}
    has_readable = not is_data and len(unreadable) < len(unmatched)
    readable = {suffix: _pattern(suffix) for suffix in found if has_readable and UNKNOWN not in suffix}
    is_too_many = (len(unreadable) + len(readable)) * len(left) > _MAX_PAIRS
    if _is_renamed(cases) and any(re.match(r"\w", name) for name in left):
        left.pop("", None)  # a mark above parameterized.expand leaves an empty test of the old name, which passes
    taken: dict[tuple[str, ...], _Names] = {}
    unknown = []
    for name, outcomes in left.items():
        # xdist adds `@group` to an id, and unittest a subtest's arguments.
        suffix = name[: name.rfind("]") + 1] if name.startswith("[") else ""
        if suffix in found and not re.match(r"\w", name):
            _add_all(found, {suffix: outcomes})
            continue
        fitting = () if is_too_many else _fitting(suffix, unreadable) or _longest(_fitting(suffix, readable))
        if unmatched.isdisjoint(fitting):
            fitting = ()
        if fitting or unreadable:
            _add_all(taken.setdefault(fitting, {}), {"": outcomes})
        else:
            unknown.append(name)
    for fitting, names in taken.items():
        outcomes = names[""]
        if len(fitting) > 1 and fitting[0] in readable:
            outcomes = _SEVERAL_IDS
        elif claims_differ and (len(fitting) != 1 or _is_shared(fitting[0], cases)):
            outcomes = _SEVERAL_CLAIMS
        _add_all(found, {suffix: outcomes for suffix in fitting or unreadable if suffix in unmatched})
    if unknown:
        found |= {suffix: _OTHER_IDS for suffix in unmatched if not found[suffix]}
    return [] if is_data else unknown


def _pattern(suffix: str) -> str:
    inner = glob.escape(suffix[1:-1]).replace(UNKNOWN, "*")
    return f"*-{inner}-*" if inner else "*"


def _fitting(suffix: str, patterns: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(each for each, pattern in patterns.items() if fnmatch.fnmatchcase(f"-{suffix[1:-1]}-", pattern))


def _longest(suffixes: Sequence[str]) -> tuple[str, ...]:
    """``[asyncio-int8-kv]`` has grown from ``[int8-kv]``, if there is one, and not from ``[int8]``."""
    parts = {each: f"-{each[1:-1]}-" for each in suffixes}
    return tuple(each for each in suffixes if sum(parts[each] in other for other in parts.values()) == 1)


def _is_shared(suffix: str, cases: Sequence[Case]) -> bool:
    """Tell whether an id may be that of parameters with different claims."""
    has_no_text = UNKNOWN in suffix and not suffix.strip(f"[]-{UNKNOWN}")
    return has_no_text or (UNKNOWN in suffix and sum(suffix in case.run.suffixes for case in cases) > 1)


@functools.lru_cache(maxsize=256)
def _miss(outcomes: Outcomes) -> tuple[str, str]:
    """Return how a parameter with these outcomes has failed to run, and why. Both are empty if it has run."""
    if any(outcome.has_run for outcome in outcomes):
        return "", ""
    if doubt := next((outcome.reason for outcome in outcomes if not outcome.is_sure), ""):
        return "unsure", doubt
    return ("skipped", min(outcome.reason for outcome in outcomes)) if outcomes else ("unrun", "")
