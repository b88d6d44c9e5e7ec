"""Which file and class a report's dotted name stands for.

A report's names start at its run's rootdir, perhaps after a prefix. So ``py3.test_a`` may be ``tests/test_a.py``, by
the *shift* from ``py3`` to ``tests``. One shift holds for a run: the one that explains most of its names.
"""

from __future__ import annotations

import collections
import functools
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from .junit import Run

Parts = tuple[str, ...]
# What a report's names start with, and what ours have in its place.
_Shift = tuple[Parts, Parts]
_NO_SHIFT: _Shift = ((), ())


def parts_of(holder: str) -> Parts:
    """Split ``tests/v1.0/test_a.py::TestA`` as a report does, to which a dot and a slash are the same."""
    file, *classes = holder.split("::")
    return (*re.split("[./]", file.removesuffix(".py")), *classes)


def function_of(name: str) -> str:
    return re.split(r"[\[@ ]", name, maxsplit=1)[0]


class Places:
    """A *holder* is a file or a class with tests, as the start of their ids. ``functions`` has the tests of each.

    ``others`` are the project's other files. A name that is theirs must not be taken for a test of the same name here.
    """

    def __init__(self, functions: Mapping[str, Collection[str]], others: Iterable[str]) -> None:
        self._functions = functions
        self._others = {parts_of(file): file for file in others}
        self._holders: dict[Parts, list[str]] = {}
        self._by_classes: dict[Parts, list[str]] = {}
        # For each folder, file and class, the holders that it is or has.
        self._inside: dict[Parts, list[str]] = {}
        for holder in functions:
            parts = parts_of(holder)
            self._holders.setdefault(parts, []).append(holder)
            self._by_classes.setdefault(tuple(holder.split("::")[1:]), []).append(holder)
            for end in range(1, len(parts) + 1):
                self._inside.setdefault(parts[:end], []).append(holder)
        # For each way in which a file's path can end, all that can come before.
        self._starts: dict[Parts, list[Parts]] = {}
        for file in {*(parts_of(holder.partition("::")[0]) for holder in functions), *self._others}:
            for cut in range(len(file)):
                self._starts.setdefault(file[cut:], []).append(file[:cut])
        self._starts_of = functools.cache(self._find_starts)

    def shifts_of(self, run: Run) -> list[_Shift]:
        """Return the shift of a run, or each of several that fit it equally well."""
        names = [tuple(name.split(".")) for name in (*run.tests, *run.groups) if name]
        best: list[_Shift] = []
        most = 0
        for cut in range(max(map(len, names), default=0)):
            if most == len(names):  # a shift that drops more of the report's names cannot do better
                break
            votes = collections.Counter((name[:cut], start) for name in names for start in self._starts_of(name[cut:]))
            # Another project's report has a file or two whose names are like ours.
            counts = {shift: count for shift, count in votes.items() if not all(shift) or count * 2 >= len(names)}
            if max(counts.values(), default=0) > most:
                most = max(counts.values())
                best = [shift for shift, count in counts.items() if count == most]
        if len(best) < 2:
            return best or [_NO_SHIFT]
        fitting = {shift: sum(self._count_fitting(*each, shift) for each in run.tests.items()) for shift in best}
        return [shift for shift in sorted(best) if fitting[shift] == max(fitting.values())]

    def _find_starts(self, name: Parts) -> list[Parts]:
        found = []
        for end in range(1, len(name) + 1):
            for start in self._starts.get(name[:end], ()):
                is_other_class = end < len(name) and name[end][:1].isupper() and start + name[:end] in self._others
                if end == len(name) or start + name in self._inside or is_other_class:
                    found.append(start)
        return list(dict.fromkeys(found))

    def _count_fitting(self, owner: str, names: Collection[str], shift: _Shift) -> int:
        if self.other_file(owner, [shift]):
            return len(names)
        holders = self.holders(owner, [shift])
        return sum(any(function_of(name) in self._functions[each] for each in holders) for name in names)

    def holders(self, owner: str, shifts: Iterable[_Shift]) -> list[str]:
        """Return the holders that a class name may stand for."""
        return [holder for parts in _shifted(owner, shifts) for holder in self._holders.get(parts, ())]

    def made_from(self, owner: str, shifts: Sequence[_Shift]) -> list[str]:
        """Return the class whose name a class name adds least to, as ``TestAddCUDA`` does to ``TestAdd``."""
        starts = (owner[:end] for end in range(len(owner) - 1, owner.rfind(".") + 1, -1))
        found = ([holder for holder in self.holders(start, shifts) if "::" in holder] for start in starts)
        return next(filter(None, found), [])

    def holders_in(self, group: str, shifts: Iterable[_Shift]) -> list[list[str]]:
        """Return the holders in each folder, file or class that a dotted name may stand for."""
        found = [self._inside[parts] for parts in _shifted(group, shifts) if parts in self._inside]
        return found or [[holder] for holder in self.without_module(group) if group.startswith("__main__.")]

    def without_module(self, owner: str) -> list[str]:
        """A file that is run as a script has no module's name in a report, nor has one outside pytest's rootdir."""
        return self._by_classes.get(tuple(part for part in owner.split(".") if part not in ("", "__main__")), [])

    def other_file(self, owner: str, shifts: Iterable[_Shift]) -> str:
        """Return the one of the other files that a name lies in, if any."""
        starts = (parts[: end + 1] for parts in _shifted(owner, shifts) for end in range(len(parts)))
        return next((self._others[each] for each in starts if each in self._others), "")


def _shifted(dotted: str, shifts: Iterable[_Shift]) -> Iterator[Parts]:
    name = tuple(dotted.split("."))
    return (ours + name[len(theirs) :] for theirs, ours in shifts if name[: len(theirs)] == theirs)
