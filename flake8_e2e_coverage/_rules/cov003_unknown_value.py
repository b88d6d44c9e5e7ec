"""A value, a Bazel tag or a part of a test's name is not in its dimension.

The test drops out of every count, and out of every selection by that value. Renamed values are fixed, and so are those
that differ only in case, ``-``, ``_`` or spaces. A near spelling is only suggested, since it may be a new value.

A misspelt plain mark, such as ``nigthly``, is reported too. It must differ from one of the taxonomy's marks only in
case, ``-`` or ``_``, or by one slip: a character added, dropped or changed, or two swapped. A slip counts only if the
right name has five or more letters and digits, and never in a digit, so ``tier3`` is not taken for ``tier2``. A mark is
left alone if pytest's ``markers`` setting declares it, or a file that calls ``addinivalue_line`` spells it.

Wrong::

    @pytest.mark.e2e_coverage(arch="moe", feature="lroa")
    def test_decode(): ...

Right::

    @pytest.mark.e2e_coverage(arch="moe", feature="lora")
    def test_decode(): ...
"""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from .._model.declarations import Reading, Written
from .._support.typos import misspells_tag, nearest, normalize, overlapping
from .._support.words import listing, quote, shorten
from .._taxonomy.items import items_of
from .._taxonomy.schema import Dimension, Taxonomy
from .common import finding, keyword_values_to_check, name_of, replacement

if TYPE_CHECKING:
    from .._model.findings import Finding

CODE = "COV003"
NAME = "unknown-value"

_MAX_SUGGESTIONS = 4
_MAX_LISTED = 6


def check(reading: Reading, taxonomy: Taxonomy) -> Iterator[Finding]:
    for dimension, value in *keyword_values_to_check(reading, taxonomy), *_mark_arguments(reading, taxonomy):
        seen = set()
        for item, string in items_of(value, dimension):
            if item.text not in seen and (not dimension.allows(item.text) or item.text in dimension.renamed):
                yield _report(item.text, string, item.offset, (dimension,), taxonomy)
            seen.add(item.text)
    yield from _check_tags(reading, taxonomy)
    for mark in reading.marks:
        if meant := taxonomy.meant_by_mark(mark.name, reading.registered):
            name = taxonomy.dimensions_of_mark(meant)[0]
            message = f"the mark {quote(mark.name)} is not a value of {name}; did you mean {quote(meant)}?"
            message += " If not, declare it in pytest's markers"
            yield finding(CODE, mark.position, message, name, mark.name, hints=(meant,))
    for case in reading.cases:
        for name, part in case.labels.unknown_name_parts:
            advice = _advice(part, (taxonomy.dimensions[name],), taxonomy)
            message = f"{quote(part)} in the name of {name_of(case)} is not a value of {name}; {advice.text}"
            yield finding(CODE, case.position, message, name, part, case.test)


def _mark_arguments(reading: Reading, taxonomy: Taxonomy) -> Iterator[tuple[Dimension, Written]]:
    """Yield the values that are written for dimensions with the source ``args:NAME``."""
    for dimension in taxonomy.dimensions.values():
        for mark in reading.marks:
            if dimension.mark and mark.name == dimension.mark:
                yield from ((dimension, arm) for arms in mark.positional for arm in arms)


def _check_tags(reading: Reading, taxonomy: Taxonomy) -> Iterator[Finding]:
    dimensions = tuple(dimension for dimension in taxonomy.dimensions.values() if dimension.source.reads_tags)
    if not dimensions:
        return
    known = [tag for dimension in dimensions for tag in (*(dimension.values or ()), *dimension.renamed)]
    for string, target, is_computed in reading.tags:
        tag = string.text.removeprefix("-")
        if any(dimension.allows(tag) for dimension in dimensions):
            continue
        offset = len(string.text) - len(tag)
        if not is_computed:
            yield _report(tag, string, offset, dimensions, taxonomy, target)
        elif any(misspells_tag(tag, other) for other in known):
            # The code that gets this string may not use it as a tag, so report it in a form that has no fix.
            yield _report(tag, Written("text", string.at(offset), tag), 0, dimensions, taxonomy, target)


def _report(
    text: str, string: Written, offset: int, expected: Sequence[Dimension], taxonomy: Taxonomy, target: str = ""
) -> Finding:
    """Report the text at an offset in a string. ``target`` names the Bazel target, if the text is a tag."""
    advice = _advice(text, expected, taxonomy)
    fix = None if advice.correction is None else replacement(string, offset, text, advice.correction)
    subject = f"{quote(text)} on {shorten(target, 160)}" if target else quote(text)
    names = " or ".join(dimension.name for dimension in expected)
    message = f"{subject} is not a value of {names}; {advice.text}"
    return finding(CODE, string.at(offset), message, expected[0].name, text, fix=fix, hints=advice.hints)


class _Advice(NamedTuple):
    text: str
    # The value to write instead, if that cannot be wrong.
    correction: str | None = None
    # The values that the text names.
    hints: tuple[str, ...] = ()


@functools.lru_cache(maxsize=1024)
def _advice(text: str, expected: Sequence[Dimension], taxonomy: Taxonomy) -> _Advice:
    """Return the best hint for a text that is in none of the expected dimensions."""
    renamed = {old: new for dimension in expected for old, new in dimension.renamed.items()}
    respellings = [value for dimension in expected for value in dimension.respellings(text)]
    if text in renamed:
        return _rename_advice(renamed[text])
    if len(respellings) == 1:
        return _Advice(f"write {quote(respellings[0])}", respellings[0])
    if respellings:
        return _Advice(f"write {' or '.join(quote(value) for value in respellings)}", hints=tuple(respellings))
    similar_old_values = [old for old in renamed if normalize(old) == normalize(text)]
    if len(similar_old_values) == 1:
        return _rename_advice(renamed[similar_old_values[0]])
    return _hint(text, expected, taxonomy)


def _rename_advice(new: str | None) -> _Advice:
    return _Advice("it is retired, so remove it" if new is None else f"it is now called {quote(new)}", new)


def _hint(text: str, expected: Sequence[Dimension], taxonomy: Taxonomy) -> _Advice:
    """Give advice that may be wrong, and so comes with no fix."""
    owners = [name for name, other in taxonomy.dimensions.items() if other not in expected and other.respellings(text)]
    if owners:
        return _Advice(f"it belongs to {' or '.join(owners[:3])}")
    values = [value for dimension in expected for value in dimension.values or ()]
    if not values:
        return _Advice("add it to the taxonomy")
    near = nearest(text, values)
    if meant := [near] if near else overlapping(text, values)[:_MAX_SUGGESTIONS]:
        return _Advice(f"did you mean {' or '.join(quote(value) for value in meant)}?", hints=tuple(meant))
    advice = f"add it to the taxonomy, or use one of {listing(values, _MAX_LISTED)}"
    return _Advice(advice, hints=tuple(values[:_MAX_LISTED]))
