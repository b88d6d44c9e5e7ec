"""Turning the tables that a taxonomy file defines into a consistent ``Taxonomy``."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from .._config.entries import parse_entry
from .._model.declarations import Claim, Pair
from .._support.errors import TaxonomyError, UserError
from .._support.typos import hint
from .._support.words import listing, quote
from . import shapes
from .extension import Extension
from .formulas import Compound, Formula, Term, parts_of
from .items import as_text
from .schema import AcceptedGap, Dimension, Taxonomy
from .selectors import check_value, parse_selector
from .shapes import Draft, entry
from .sources import SOURCES
from .sources.base import DimensionSource

_COMMON_TABLES = (
    "ALLOWED_VALUES",
    "REQUIRED_DIMS",
    "MULTI_VALUE_DIMS",
    "DIM_ORDER",
    "DIM_LABELS",
    "INVALID_COMBOS",
    "RENAMED_VALUES",
    "MARKER",
    "DIM_SOURCES",
    "PROBES",
    "IMPLIES",
    "REQUIRES",
    "DIM_DEFAULTS",
    "ACCEPTED_GAPS",
)


def table_names() -> tuple[str, ...]:
    """Return the names that mean something in a taxonomy file, but for those of the features."""
    return _COMMON_TABLES + tuple(name for source in SOURCES for name in source.tables)


def validate(tables: Mapping[str, object], features: Sequence[Extension] = ()) -> Taxonomy:
    """``features`` read the tables that the core does not know. One that is a source may be the only one in use."""
    draft = Draft(tables)
    added_sources = [each for each in features if isinstance(each, DimensionSource)]
    if "ALLOWED_VALUES" not in tables and not added_sources:
        raise TaxonomyError("ALLOWED_VALUES is not defined")
    sources = [*(source_class() for source_class in SOURCES), *added_sources]
    _declare_dimensions(draft, default_source=sources[0])
    with entry("MARKER"):
        draft.marker = shapes.mark_name(tables.get("MARKER", draft.marker))
    for name, written in draft.entries("DIM_SOURCES"):
        with entry("DIM_SOURCES", name):
            _assign_source(draft.dimension(name), shapes.string(written), sources)
    for source in sources:
        source.read_tables(draft)
    if not draft.dimensions:
        raise TaxonomyError("ALLOWED_VALUES declares no dimension")
    _read_details(draft)
    for dimension in draft.dimensions.values():
        dimension.source.validate(dimension, draft)
    dimensions = _in_order(draft)
    for name, dimension in dimensions.items():
        dimension.source.dimensions[name] = dimension
    others = [each for each in features if each not in added_sources]
    for extension in others:
        extension.read_tables(draft)
    return Taxonomy(
        dimensions,
        sources,
        draft.marker,
        invalid=tuple(_invalid_combos(draft)),
        implies=tuple(_implications(draft)),
        requires=tuple(_selector_rules(draft, "REQUIRES")),
        defaults=tuple(_defaults(draft)),
        accepted_gaps=tuple(_accepted_gaps(draft)),
        extensions=[*sources, *others],
    )


def _declare_dimensions(draft: Draft, default_source: DimensionSource) -> None:
    for name, declared in draft.entries("ALLOWED_VALUES"):
        with entry("ALLOWED_VALUES", name):
            if not name or name != name.strip() or "=" in name or "," in name:
                raise UserError("a dimension's name cannot be empty, hold '=' or ',', or have spaces around it")
            draft.dimensions[name] = Dimension(name, shapes.described_values(declared), default_source)


def _assign_source(dimension: Dimension, spelling: str, sources: Sequence[DimensionSource]) -> None:
    if not any(source.take(dimension, spelling) for source in sources):
        known = [source.syntax() for source in sources]
        raise UserError(f"{quote(spelling)} is not a source; {hint(spelling, known)}")


def _read_details(draft: Draft) -> None:
    """Read the tables that describe single dimensions."""
    for dimension, flag in _flags(draft, "REQUIRED_DIMS"):
        dimension.required = flag
    for dimension, flag in _flags(draft, "MULTI_VALUE_DIMS"):
        dimension.multi = flag
    for name, label in draft.entries("DIM_LABELS"):
        with entry("DIM_LABELS", name):
            dimension = draft.dimension(name)
            dimension.label = shapes.string(label)
    for name, renames in draft.entries("RENAMED_VALUES"):
        with entry("RENAMED_VALUES", name):
            dimension = draft.dimension(name)
            dimension.renamed = _renames(renames, dimension)
    for name, probes in draft.entries("PROBES"):
        with entry("PROBES", name):
            dimension = draft.dimension(name)
            dimension.probes = _probes(probes, dimension)


def _flags(draft: Draft, table: str) -> list[tuple[Dimension, bool]]:
    """Read a table that is either a set of dimensions, or a dict from dimensions to True or False."""
    if not isinstance(draft.tables.get(table), Mapping):
        with entry(table):
            return [(draft.dimension(name), True) for name in draft.members(table)]
    flags = []
    for name, flag in draft.entries(table):
        with entry(table, name):
            if flag not in (True, False):
                raise shapes.wrong_type(flag, "True or False")
            flags.append((draft.dimension(name), bool(flag)))
    return flags


def _renames(table: object, dimension: Dimension) -> dict[str, str | None]:
    """Map each old value to its current name, or to None if it is retired."""
    direct = {
        shapes.scalar(old): None if new is None else shapes.scalar(new) for old, new in shapes.mapping(table).items()
    }
    final = {}
    for old, new in direct.items():
        if dimension.lists(old):
            raise UserError(f"{quote(old)} is still in ALLOWED_VALUES")
        seen = {old}
        while new is not None and new in direct:
            if new in seen:
                raise UserError(f"{quote(old)} is renamed in a circle")
            seen.add(new)
            new = direct[new]
        final[old] = None if new is None else check_value(new, dimension)
    return final


def _probes(table: object, dimension: Dimension) -> dict[str, tuple[str, ...]]:
    probes = {}
    for key, functions in shapes.mapping(table).items():
        value = check_value(shapes.scalar(key), dimension)
        probes[value] = tuple(shapes.strings(functions))
        if not probes[value]:
            raise UserError(f"{quote(value)} lists no function")
        for function in probes[value]:
            if "." not in function or not all(part.isidentifier() for part in function.split(".")):
                raise UserError(f"{quote(function)} is not a function's full dotted name, such as env.has_cuda")
    return probes


def _in_order(draft: Draft) -> dict[str, Dimension]:
    """The dimensions that DIM_ORDER leaves out follow, as they are declared."""
    with entry("DIM_ORDER"):
        first = [draft.dimension(name) for name in draft.members("DIM_ORDER")]
    return {dimension.name: dimension for dimension in [*first, *draft.dimensions.values()]}


def _invalid_combos(draft: Draft) -> Iterator[Mapping[str, str]]:
    for index, written in enumerate(draft.members("INVALID_COMBOS")):
        combo = {}
        with entry("INVALID_COMBOS", index):
            for name, value in shapes.mapping(written).items():
                dimension = draft.dimension(name)
                combo[dimension.name] = _one_or_two_values(shapes.scalar(value), dimension)
            if not combo:
                raise UserError("an empty rule would make every cell invalid")
        yield combo


def _one_or_two_values(text: str, dimension: Dimension) -> str:
    """Spell two values in their declared order."""
    if "," not in text or not dimension.has_pairs:
        return check_value(text, dimension)
    values = dimension.ordered(check_value(item.strip(), dimension) for item in text.split(","))
    if len(values) == 2:
        return ",".join(values)
    if dimension.is_open:  # saved snapshots may have any text here
        return text
    raise UserError(f"{quote(text)} must be one value or two different ones; write an entry for each pair")


def _selector_rules(draft: Draft, table: str) -> Iterator[tuple[Formula, tuple[Formula, ...]]]:
    for key, value in draft.entries(table):
        with entry(table, key):
            when, *then = [parse_selector(text, draft.dimensions) for text in [key, *shapes.strings(value)]]
        yield when, tuple(then)


def _implications(draft: Draft) -> Iterator[tuple[Formula, tuple[Pair, ...]]]:
    for when, selectors in _selector_rules(draft, "IMPLIES"):
        with entry("IMPLIES", str(when)):
            if any(isinstance(part, Compound) and part.operator == "not" for part in parts_of(when)):
                raise UserError("a key cannot have 'not', since an implied value could make it false again")
            pairs = tuple(pair for selector in selectors for pair in _single_values(selector))
            for name, _ in pairs:
                if draft.dimensions[name].source.selects:
                    raise UserError(f"{name} cannot be implied, since it follows from the test's other values")
        yield when, pairs


def _accepted_gaps(draft: Draft) -> Iterator[AcceptedGap]:
    for key, written in draft.entries("ACCEPTED_GAPS"):
        with entry("ACCEPTED_GAPS", key):
            pairs = tuple(dict.fromkeys(_single_values(parse_selector(key, draft.dimensions))))
            names = [name for name, _ in pairs]
            if len(set(names)) < len(names) and not (len(names) == 2 and draft.dimensions[names[0]].has_pairs):
                rule = "a cell has one value in each dimension, or just two of one multi-valued keyword"
                raise UserError(f"{rule}; write an entry for each")
            reason = " ".join(shapes.string(written).split())
            if not reason:
                raise UserError("the reason is empty; say why the gap is accepted")
        yield AcceptedGap(pairs, reason)


def _single_values(selector: Formula) -> Iterator[Pair]:
    """Yield the values of ``dim=value`` terms that are joined by ``and``."""
    if isinstance(selector, Compound) and selector.operator == "and":
        for operand in selector.operands:
            yield from _single_values(operand)
    elif isinstance(selector, Term) and len(selector.values) == 1:
        yield selector.dimension, selector.values[0]
    else:
        raise UserError(f"{quote(str(selector))} must name exactly one value")


def _defaults(draft: Draft) -> Iterator[tuple[str, Claim]]:
    with entry("DIM_DEFAULTS"):
        table = shapes.mapping(draft.tables.get("DIM_DEFAULTS", {}))
    for written_path, written_values in table.items():
        with entry("DIM_DEFAULTS", str(written_path)):
            path = parse_entry(shapes.path_text(written_path))
            defaults = {}
            for name, written in shapes.mapping(written_values).items():
                dimension = draft.dimension(name)
                defaults[dimension.name] = _default_values(written, dimension)
        yield path, defaults


def _default_values(written: object, dimension: Dimension) -> tuple[str, ...]:
    if not dimension.source.takes_defaults:
        source = dimension.source.name
        raise UserError(f"{dimension.name} has the source {source}; only keyword and mark dimensions take a default")
    items = _default_items(written, dimension)
    values = dimension.ordered(check_value(shapes.scalar(item), dimension) for item in items)
    if len(values) > 1 and not dimension.multi:
        raise UserError(f"{dimension.name} takes one value, not {listing(values)}")
    return values


def _default_items(written: object, dimension: Dimension) -> list[object]:
    """A string means what it would in a marker, so ``""`` is "does not apply"."""
    text = as_text(written)
    if text is None:
        return shapes.collection(written)
    if not text.strip():
        return []
    return [text] if dimension.is_open and not dimension.multi else list(text.split(","))
