"""From marks, tags and names to what a test claims. Static and live marks both come through here."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Collection, Iterable, Iterator, Sequence

import attrs

from .._model.declarations import Kind, Mark, Pair, Position, Test, Written
from .._model.results import Case, Status
from .._taxonomy.items import items_of
from .._taxonomy.schema import Dimension, Taxonomy

# Distinct combinations of parameters' marks for one test, where several `parametrize` marks multiply.
MAX_COMBINATIONS = 10_000
_PARAMETERS = re.compile(r"\[.*\]\Z", re.DOTALL)


class CaseBuilder:
    """What one claim has gathered so far."""

    def __init__(self, taxonomy: Taxonomy) -> None:
        self.taxonomy = taxonomy
        self.pairs: list[Pair] = []
        self.unknown_name_parts: list[Pair] = []
        self.uncertain_dimensions: set[str] = set()
        self.exact = True

    def add_name(self, name: str) -> bool:
        """Add the parts of a test's id, and tell whether any pattern matches it."""
        bare = _PARAMETERS.sub("", name) if name.endswith("]") else name
        matches = [match for pattern in self.taxonomy.patterns if (match := pattern.search(bare))]
        for match in matches:
            for dimension, part in match.groupdict().items():
                if part and self.taxonomy.dimensions[dimension].allows(part):
                    self.pairs.append((dimension, part))
                elif part:
                    self.unknown_name_parts.append((dimension, part))
                    self.uncertain_dimensions.add(dimension)
        return bool(matches)

    def add_value(self, dimension: Dimension, arms: Sequence[Written]) -> None:
        """Add what all arms of a value agree on."""
        if len(arms) == 1 and arms[0].kind == "text" and arms[0].text in (dimension.values or ()):
            self.pairs.append((dimension.name, arms[0].text))
            return
        sure: set[str] | None = None
        self.exact &= len(arms) == 1
        for arm in arms:
            kinds = {each.kind for each in (arm, *arm.items)}
            self.exact &= not kinds & {"unreadable", "pending"}
            texts = {item.text for item, _ in items_of(arm, dimension)}
            strays = [text for text in texts if not dimension.allows(text)]
            if strays or "invalid" in kinds:
                self.uncertain_dimensions.add(dimension.name)
                others = self.taxonomy.dimensions.values()
                self.uncertain_dimensions.update(
                    other.name for other in others for text in strays if other.respellings(text)
                )
            texts.difference_update(strays)
            sure = texts if sure is None else sure & texts
        self.pairs += [(dimension.name, text) for text in sure or ()]

    def add_marker(self, mark: Mark) -> None:
        dimensions = self.taxonomy.of("keyword")
        given = {keyword.name.text: keyword.arms for keyword in mark.keywords}
        self.exact &= mark.rest is None
        broken = not mark.called or mark.positional or not given.keys() <= dimensions.keys()
        for name, dimension in dimensions.items():
            if name in given:
                self.add_value(dimension, given[name])
            elif broken or dimension.required:
                self.uncertain_dimensions.add(name)

    def add_mark(self, mark: Mark) -> None:
        """Add a mark of the kind that adds up over all levels."""
        if mark.name in self.taxonomy.marks:
            if dimension := self.taxonomy.owner("mark", mark.name):
                self.pairs.append((dimension.name, mark.name))
            for dimension in self.taxonomy.of("args").values():
                for arms in mark.positional if dimension.mark == mark.name else ():
                    self.add_value(dimension, arms)
        self.pairs += mark.gates

    def case(
        self, test: str, position: Position, kind: Kind, status: Status, *, labelled: bool, required: bool
    ) -> Case:
        taxonomy = self.taxonomy
        stated: dict[str, set[str]] = {}
        for name, value in self.pairs:
            stated.setdefault(name, set()).add(value)
        too_many_values = tuple(
            (name, dimension.ordered(stated[name]))
            for name, dimension in taxonomy.dimensions.items()
            if len(stated.get(name, ())) > 1 and not dimension.multi and dimension.source != "keyword"
        )
        for _ in taxonomy.implies if self.uncertain_dimensions else ():
            self.uncertain_dimensions.update(
                n for when, then in taxonomy.implies if when.dimension in self.uncertain_dimensions for n, _ in then
            )
        claim = taxonomy.claim(self.pairs)
        marked = labelled if kind == "python" and taxonomy.of("keyword") else bool(claim)
        return Case(
            test,
            position,
            claim,
            status,
            self.exact,
            kind,
            labelled=labelled,
            classified=marked and not taxonomy.lacking(claim, kind),
            required=required,
            uncertain_dimensions=frozenset(self.uncertain_dimensions),
            unknown_name_parts=tuple(self.unknown_name_parts),
            too_many_values=too_many_values,
        )


def cases_of(test: Test, taxonomy: Taxonomy, registered: Collection[str], *, required: bool) -> list[Case]:
    """Return one case for each distinct claim of a test."""
    variants, complete = _variants(test, taxonomy, registered)
    groups = [list(_claims(test, (marks, *test.levels), taxonomy, registered, required)) for marks in variants]
    cases = merge_parameters(groups)
    if complete and all(case.exact for case in cases):
        return cases
    return [attrs.evolve(case, exact=False) for case in cases]


def merge_parameters(groups: Sequence[Sequence[Case]]) -> list[Case]:
    """Merge the cases of each of a test's parameters. They get a suffix only if the parameters differ."""
    if len(groups) == 1 and len(groups[0]) == 1:
        return list(groups[0])
    merged: dict[object, Case] = {}
    for case in itertools.chain(*groups):
        key = tuple(case.values.items())
        merged[key] = merged[key].merged(case) if key in merged else case
    if all(len({tuple(case.values.items()) for case in group}) == len(merged) for group in groups):
        return list(merged.values())
    return [case.with_suffix() for case in merged.values()]


def _variants(test: Test, taxonomy: Taxonomy, registered: Collection[str]) -> tuple[list[tuple[Mark, ...]], bool]:
    """Return the distinct combinations of parameters' marks, and whether they are all of them."""

    def matters(mark: Mark) -> bool:
        known = mark.name in (taxonomy.marker, "skip", "xfail") or mark.name in taxonomy.marks
        return known or not mark.certain or bool(mark.gates) or taxonomy.misspells_marker(mark.name, registered)

    tables = []
    for table in test.tables:
        if any(table):
            rows = [tuple(filter(matters, row)) for row in table]
            tables.append(list({tuple(map(_meaning, row)): row for row in rows}.values()))
    if sum(len(table) > 1 for table in tables) > 1 and math.prod(map(len, tables)) > MAX_COMBINATIONS:
        return [()], False
    return [tuple(itertools.chain(*rows)) for rows in itertools.product(*tables)], True


def _meaning(mark: Mark) -> object:
    def bare(arms: Iterable[Written]) -> object:
        return tuple((arm.kind, arm.text, bare(arm.items)) for arm in arms)

    keywords = tuple((keyword.name.text, bare(keyword.arms)) for keyword in mark.keywords)
    return mark.name, mark.called, mark.certain, mark.gates, not mark.rest, keywords, tuple(map(bare, mark.positional))


def _claims(
    test: Test, levels: Sequence[Sequence[Mark]], taxonomy: Taxonomy, registered: Collection[str], required: bool
) -> Iterator[Case]:
    """The most specific level that has the marker wins, whole. All other marks add up."""
    marks = [mark for level in levels for mark in level]
    by_level = ([mark for mark in level if mark.name == taxonomy.marker] for level in levels)
    markers = next(filter(None, by_level), []) if taxonomy.of("keyword") else []
    misspelt = any(taxonomy.misspells_marker(mark.name, registered) for mark in marks)
    status: Status = "skipped" if any(map(_always_skips, marks)) else "active"
    sure: list[Mark | None] = [marker for marker in markers if marker.certain]
    for marker in sure or [None]:
        builder = CaseBuilder(taxonomy)
        builder.uncertain_dimensions.update(test.uncertain_dimensions)
        builder.add_name(test.id)
        for mark in marks:
            if mark.certain:
                builder.add_mark(mark)
            else:
                builder.exact = False
        if marker:
            builder.add_marker(marker)
        if misspelt:
            builder.uncertain_dimensions.update(taxonomy.of("keyword"))
        yield builder.case(
            test.id, test.position, "python", status, labelled=bool(markers) or misspelt, required=required
        )


def _always_skips(mark: Mark) -> bool:
    if mark.name == "xfail":
        conditional = mark.positional or mark.rest or any(keyword.name.text == "condition" for keyword in mark.keywords)
        return mark.certain and not conditional
    return mark.certain and mark.name == "skip"
