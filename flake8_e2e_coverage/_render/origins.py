"""How a test came by each of its values, for ``list --why``."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from .._model.declarations import Pair, Sighting, pairs_of
from .._model.results import Case
from .._taxonomy.schema import Taxonomy
from .document import Line, Span
from .findings import case_lines, cell_text

_BY_SOURCE = {
    "keyword": "written in the marker",
    "mark": "written as a mark",
    "args": "written as a mark's argument",
    "gate": "from a skipif on its probe",
    "tag": "written as a tag",
    "name": "from the test's id",
    "job": "the job selects the test",
}


def explained_lines(cases: Iterable[Case], taxonomy: Taxonomy) -> Iterator[Line]:
    for case in cases:
        yield from case_lines([case])
        claimed = list(pairs_of(case.values))
        for pair in claimed:
            yield _line(pair, _origin(pair, case, taxonomy), case.shown.get(pair))
        for pair, sighting in case.shown.items():
            if pair not in claimed:
                yield _line(pair, "not claimed", sighting)


def _line(pair: Pair, origin: str, sighting: Sighting | None) -> Line:
    line = [Span(f"  {cell_text([pair])}"), Span(f": {origin}", "dim")]
    if sighting:
        position, clue = sighting
        place = Span(f"{position.path}:{position.line}", "code")
        line += [Span("; shown at ", "dim"), place, Span(f" by the clue {clue}", "dim")]
    return line


def _origin(pair: Pair, case: Case, taxonomy: Taxonomy) -> str:
    name, value = pair
    file = taxonomy.file_of(case.test, case.position)
    if name in case.inferred:
        if pair in case.shown:
            return "inferred"
    elif name in case.derived and value in taxonomy.defaults_in(file).get(name, ()):
        return "the default for its path"
    for when, implied in taxonomy.implies:
        if pair in implied and when.truth(taxonomy.facts_of(case)):
            return f"implied by {when}"
    source = taxonomy.dimensions[name].source.name
    return _BY_SOURCE.get(source, f"from the source {source}")
