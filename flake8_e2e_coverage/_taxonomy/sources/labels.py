"""The sources that are written on a test: four kinds of pytest mark, and Bazel tags."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from ..._model.declarations import Labels, Pair
from ..._support.errors import UserError
from ..._support.words import listing, quote
from ..formulas import Term
from ..items import FoundValues
from ..schema import Dimension, Taxonomy
from ..shapes import Draft, entry, mark_name
from .base import DimensionSource, is_python_name, string_literal

_PREFIX = "args:"


class KeywordSource(DimensionSource):
    """Keywords of the marker: ``@pytest.mark.e2e_coverage(arch="moe")``."""

    name = "keyword"
    kinds = ("python",)
    in_marker = True
    takes_defaults = True

    def validate(self, dimension: Dimension, draft: Draft) -> None:
        with entry("ALLOWED_VALUES", dimension.name):
            for value in dimension.values or ():
                if "," in value:
                    raise UserError(f"{quote(value)} holds a comma, which separates values in the marker")

    def find_values(self, labels: Labels, found: FoundValues) -> None:
        marker = labels.marker
        if marker is None:
            return
        if marker.rest is not None:
            found.doubt(*self.dimensions)
            found.written.update(self.dimensions)
        given = {keyword.name.text: keyword.arms for keyword in marker.keywords}
        is_misused = not marker.called or marker.positional or not given.keys() <= self.dimensions.keys()
        for name, dimension in self.dimensions.items():
            if name in given:
                found.written.add(name)
                found.add_value(dimension, given[name])
            elif is_misused:
                found.uncertain_dimensions.add(name)

    def how_to_claim(self, term: Term, taxonomy: Taxonomy) -> str:
        return f"{term.dimension}=... in @pytest.mark.{taxonomy.marker} ({self.choices(term)})"

    def suggestion_start(self, pairs: Sequence[Pair], taxonomy: Taxonomy) -> Iterator[str]:
        # A Python test needs the marker even with no keywords. A target has no use for it.
        has_keyword = any(name in self.dimensions for name, _ in pairs)
        if not has_keyword and not taxonomy.python_can_claim(name for name, _ in pairs):
            return
        arguments = []
        for dimension in self.dimensions.values():
            values = [value for name, value in pairs if name == dimension.name]
            if values or (dimension.required and not dimension.is_inferred):
                arguments.append(_argument(dimension.name, ",".join(values)))
        if arguments or not (taxonomy.required_keywords or self.dimensions.keys()) <= set(taxonomy.inferred):
            yield f"@pytest.mark.{taxonomy.marker}({', '.join(arguments)})"


def _argument(name: str, value: str) -> str:
    if is_python_name(name):
        return f"{name}={string_literal(value)}"
    return f"**{{{string_literal(name)}: {string_literal(value)}}}"


class MarkSource(DimensionSource):
    """Plain marks: ``@pytest.mark.gpu``."""

    name = "mark"
    kinds = ("python",)
    takes_defaults = True

    def validate(self, dimension: Dimension, draft: Draft) -> None:
        _require_listed_values(dimension)
        _require_unshared_values(dimension, draft)

    def declared_marks(self) -> dict[str, str]:
        marks = {}
        for dimension in self.dimensions.values():
            for value in dimension.values or ():
                marks[value] = dimension.description(value) or f"a value of {dimension.name}"
        return marks

    def find_values(self, labels: Labels, found: FoundValues) -> None:
        for dimension in self.dimensions.values():
            for mark in labels.marks:
                if dimension.lists(mark.name):
                    found.written.add(dimension.name)
                    found.pairs.append((dimension.name, mark.name))

    def is_claimed_by(self, mark: str, dimension: Dimension) -> bool:
        return dimension.lists(mark)

    def how_to_claim(self, term: Term, taxonomy: Taxonomy) -> str:
        values = term.values or tuple(self.dimensions[term.dimension].values or ())
        return f"@pytest.mark.{values[0]}" if len(values) == 1 else f"one of the marks {self.choices(term)}"

    def suggestion_lines(self, dimension: Dimension, value: str) -> Iterator[str]:
        if is_python_name(value):
            yield f"@pytest.mark.{value}"
        else:
            yield f"@getattr(pytest.mark, {string_literal(value)})"


class ArgsSource(DimensionSource):
    """The positional arguments of a mark: ``@pytest.mark.e2e_model("small")``."""

    name = "args"
    kinds = ("python",)

    def syntax(self) -> str:
        return _PREFIX + "NAME"

    def take(self, dimension: Dimension, spelling: str) -> bool:
        if not spelling.startswith(_PREFIX):
            return False
        dimension.source = self
        dimension.mark = mark_name(spelling.removeprefix(_PREFIX).strip())
        return True

    def spelling(self, dimension: Dimension) -> str:
        return _PREFIX + dimension.mark

    def validate(self, dimension: Dimension, draft: Draft) -> None:
        marker_is_used = any(other.source.in_marker for other in draft.dimensions.values())
        with entry("DIM_SOURCES", dimension.name):
            if marker_is_used and dimension.mark == draft.marker:
                raise UserError(f"{draft.marker} is the marker, which takes only keywords")

    def declared_marks(self) -> dict[str, str]:
        return {dimension.mark: f"the test's {dimension.name}" for dimension in self.dimensions.values()}

    def watched_marks(self) -> Iterable[str]:
        return self.declared_marks().keys()

    def find_values(self, labels: Labels, found: FoundValues) -> None:
        for dimension in self.dimensions.values():
            for mark in labels.marks:
                if mark.name == dimension.mark:
                    for arms in mark.positional:
                        found.add_value(dimension, arms)

    def how_to_claim(self, term: Term, taxonomy: Taxonomy) -> str:
        return f"@pytest.mark.{self.dimensions[term.dimension].mark}(...) with {self.choices(term)}"

    def suggestion_lines(self, dimension: Dimension, value: str) -> Iterator[str]:
        yield f"@pytest.mark.{dimension.mark}({string_literal(value)})"


class GateSource(DimensionSource):
    """Conditions for running: ``@pytest.mark.skipif(not env.has_cuda(), reason=...)``."""

    name = "gate"
    kinds = ("python",)

    def validate(self, dimension: Dimension, draft: Draft) -> None:
        _require_listed_values(dimension)
        with entry("DIM_SOURCES", dimension.name):
            if not dimension.probes:
                raise UserError("a dimension with the source gate needs an entry in PROBES")

    def gates(self) -> Iterator[tuple[str, Pair]]:
        for dimension in self.dimensions.values():
            for value, probes in dimension.probes.items():
                for probe in probes:
                    yield probe, (dimension.name, value)

    def find_values(self, labels: Labels, found: FoundValues) -> None:
        for mark in labels.marks:
            found.pairs += mark.gates

    def how_to_claim(self, term: Term, taxonomy: Taxonomy) -> str:
        calls = []
        for value, probes in self.dimensions[term.dimension].probes.items():
            # A gate for a value that implies the wanted one serves as well.
            if term.matches(taxonomy.claim([(term.dimension, value)])):
                calls.append(f"{probes[0]}()")
        if not calls:
            return f"a value ({self.choices(term)})"
        advice = f"@pytest.mark.skipif(not {calls[0]}, reason=...)"
        if len(calls) > 1:
            advice += f" or a gate on {listing(calls[1:], 4)}"
        return advice

    def values_to_suggest(self, dimension: Dimension, wanted: Sequence[str]) -> Sequence[str]:
        """A value without a probe cannot be written, but one with a probe may imply it."""
        return list(dimension.probes)

    def suggestion_lines(self, dimension: Dimension, value: str) -> Iterator[str]:
        if value in dimension.probes:
            reason = string_literal(f"needs {value}")
            yield f"@pytest.mark.skipif(not {dimension.probes[value][0]}(), reason={reason})"
        else:
            yield f"# with a gate that gives {dimension.name}={value}"


class TagSource(DimensionSource):
    """The tags of a Bazel target: ``tags = ["gpu"]``."""

    name = "tag"
    kinds = ("target",)
    reads_tags = True

    def validate(self, dimension: Dimension, draft: Draft) -> None:
        _require_unshared_values(dimension, draft)

    def find_values(self, labels: Labels, found: FoundValues) -> None:
        for tag in labels.tags:
            # With a leading "-", a tag filters a suite and claims nothing.
            if tag.kind != "text" or not tag.text or tag.text.startswith("-"):
                continue
            if fitting := [dimension for dimension in self.dimensions.values() if dimension.allows(tag.text)]:
                # A dimension that lists the tag beats an open one.
                owner = min(fitting, key=lambda dimension: dimension.is_open)
                found.pairs.append((owner.name, tag.text))
            else:
                found.uncertain_dimensions.update(self.dimensions)

    def how_to_claim(self, term: Term, taxonomy: Taxonomy) -> str:
        return f"a tag ({self.choices(term)})"

    def suggestion_end(self, pairs: Sequence[Pair]) -> Iterator[str]:
        if tags := [string_literal(value) for name, value in pairs if name in self.dimensions]:
            yield f"tags = [{', '.join(tags)}],"


def _require_listed_values(dimension: Dimension) -> None:
    with entry("ALLOWED_VALUES", dimension.name):
        if dimension.is_open:
            raise UserError(f"a dimension with the source {dimension.source.name} must list its values")


def _require_unshared_values(dimension: Dimension, draft: Draft) -> None:
    """A mark or a tag does not name its dimension, so no two dimensions of that source may share one."""
    owners: dict[str, str] = {}
    for earlier in draft.dimensions.values():
        if earlier is dimension:
            break
        if earlier.source is dimension.source:
            owners.update(dict.fromkeys(earlier.values or (), earlier.name))
    with entry("ALLOWED_VALUES", dimension.name):
        for value in dimension.values or ():
            if value in owners:
                raise UserError(f"the {dimension.source.name} {quote(value)} is also a value of {owners[value]}")
