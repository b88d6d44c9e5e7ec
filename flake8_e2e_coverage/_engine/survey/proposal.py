"""Arranging a suite's marks into dimensions, with only the rules that the suite already keeps."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

import attrs

from ..._config.settings import DEFAULT_MARKER
from ..._model.cases import Case
from ..._model.declarations import Mark, Written
from ..._readers.stages import merged, with_implied
from ..._readers.written import ClaimReader
from ..._support.typos import look_alike, nearest, normalize, within_one_slip, within_two_edits
from ..._taxonomy.validate import validate
from .suite import PYTEST_MARKS, TAG, Survey

# These tell a plugin how to run a test, and say nothing of what it covers.
_PLUGIN_MARKS = frozenset(
    {
        *("anyio", "asyncio", "gen_test", "trio"),  # event loops
        *("dependency", "depends", "first", "incremental", "last", "order", "run", "second", "second_to_last"),
        *("flaky", "forked", "repeat", "timeout", "execution_timeout", "xdist_group"),
        *("benchmark", "limit_leaks", "limit_memory", "mpl_image_compare", "no_cover", "hypothesis"),
        *("allow_hosts", "block_network", "default_cassette", "disable_socket", "enable_socket", "vcr"),
        *("httpx_mock", "respx", "datafiles", "freeze_time", "time_machine"),
        *("django_db", "ignore_template_errors", "urls"),
        *("only_browser", "skip_browser", "browser_context_args"),
        *("parallel_threads", "thread_unsafe"),
    }
)
# A mark with one keyword, as in `retry(times=3)`, takes an option and is no description of a test.
_MIN_KEYWORDS = 2
# Of two marks that could be the marker, one must be used this many times as often as the other.
_CLEAR_LEAD = 3
# With more values than this, most of them written once, a keyword holds names or ids. Nobody would keep up a list.
_MAX_RARE_VALUES = 20
# Text of this many words is a sentence, and a comma in it separates no values.
_WORDS_IN_A_SENTENCE = 4
_WRONG_SEPARATOR = re.compile(r"[;|，、]")
# These are also found inside values, as in "Qwen/Qwen3" or "c++".
_POSSIBLE_SEPARATOR = re.compile(r"[+/\s]+")
# The dimension of the plain marks that are of no family.
_OTHER_MARKS = "label"
# Marks that share only one of these words have nothing else in common.
_EMPTY_WORDS = frozenset(
    {"all", "and", "for", "has", "is", "no", "non", "not", "on", "only", "or", "test", "tests", "to", "use", "with"}
)
_NUMBERED = re.compile(r"(\D+?)_?\d+[a-z]?")


def _in_natural_order(names: Iterable[str]) -> list[str]:
    """Sort without regard to case, and with ``tier2`` before ``tier10``."""

    def key(name: str) -> tuple[str, str]:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()), name

    return sorted(names, key=key)


@attrs.define
class ProposedDimension:
    name: str
    # As DIM_SOURCES spells it.
    source: str
    values: list[str] = attrs.field(converter=_in_natural_order)
    why_open: str = ""
    multi: bool = False
    required: bool = False
    # How many tests or targets have any value here, and how many have each.
    users: int = 0
    users_by_value: Counter[str] = attrs.Factory(Counter)
    descriptions: dict[str, str] = attrs.Factory(dict)
    # What each value may be a typo for, and what the dimension's own name may be.
    typos: dict[str, str] = attrs.Factory(dict)
    typo_for: str = ""


@attrs.frozen
class Proposal:
    marker: str
    dimensions: list[ProposedDimension]
    tests: int
    # The marks of pytest's plugins that the suite uses.
    left_out: list[str]
    # For TEST_HELPERS.
    helpers: list[str]


def propose(survey: Survey) -> Proposal:
    marker = _find_marker(survey.marks)
    keywords = _keyword_dimensions(survey.marks.get(marker, ()))
    labels, left_out = _choose_labels(survey, marker, has_keywords=bool(keywords))
    with_arguments = [name for name in labels if _usually_has_arguments(survey.marks[name])]
    plain = _plain_dimensions([name for name in labels if name not in with_arguments], survey.descriptions)
    arguments = [ProposedDimension(name, f"args:{name}", (), "new values will come") for name in with_arguments]
    tags = [ProposedDimension(TAG, "tag", survey.tags)] if survey.tags else []
    dimensions = [*keywords, *plain, *arguments, *tags]
    _make_names_unique(dimensions)

    cases = _cases_under([*keywords, *plain, *arguments], marker, survey)
    for dimension in *keywords, *plain, *arguments:
        _count(dimension, cases, dimension.name)
    for dimension in tags:
        _count(dimension, survey.targets, TAG)

    _note_keyword_typos(keywords)
    _note_mark_typos(plain, survey.descriptions)
    for dimension in *keywords, *tags:
        if not dimension.why_open:
            dimension.typos = _typos(dimension.values, dimension.users_by_value)
    return Proposal(marker, dimensions, len(survey.tests), left_out, sorted(survey.helpers))


def _find_marker(marks: Mapping[str, Sequence[Mark]]) -> str:
    """Return the default marker, unless the suite plainly has its own in its place."""
    if DEFAULT_MARKER in marks:
        return DEFAULT_MARKER
    uses = Counter({name: len(each) for name, each in marks.items() if _can_be_marker(name, each)})
    match uses.most_common(2):
        case [(name, _)]:
            return name
        case [(name, most), (_, next_most)] if most >= _CLEAR_LEAD * next_most:
            return name
    return DEFAULT_MARKER


def _can_be_marker(name: str, marks: Sequence[Mark]) -> bool:
    """Tell whether a mark is used as a marker is. One that takes lists or dicts would get findings as the marker."""
    if name in _PLUGIN_MARKS or not all(_keeps_marker_rules(mark) for mark in marks):
        return False
    keywords = _keyword_dimensions(marks)
    return len(keywords) >= _MIN_KEYWORDS and any(len(each.values) > 1 and not each.why_open for each in keywords)


def _keeps_marker_rules(mark: Mark) -> bool:
    if mark.applied and not mark.called:
        return False
    if any(arms[0].kind != "pending" for arms in mark.positional) or (mark.rest and mark.rest.kind != "pending"):
        return False
    return all(arm.kind not in ("list", "invalid") for keyword in mark.keywords for arm in keyword.arms)


def _keyword_dimensions(markers: Sequence[Mark]) -> list[ProposedDimension]:
    """Return a dimension for each keyword, the most used first, and otherwise in written order."""
    given: dict[str, list[Written]] = {}
    for marker in sorted(markers, key=lambda marker: marker.position):
        for keyword in marker.keywords:
            if re.fullmatch(r"[\w.-]+", keyword.name.text):  # `**` can pass a key that cannot name a dimension
                given.setdefault(keyword.name.text, []).extend(keyword.arms)
    required = _always_given(markers)
    names = sorted(given, key=lambda name: -len(given[name]))
    return [_keyword_dimension(name, given[name], markers[0].name, required=name in required) for name in names]


def _always_given(markers: Sequence[Mark]) -> set[str]:
    complete = [each for each in markers if each.applied and each.called and not each.positional and not each.rest]
    if len(complete) < 2:  # one marker is too few to tell what is always given
        return set()
    return set.intersection(*({keyword.name.text for keyword in marker.keywords} for marker in complete))


def _keyword_dimension(name: str, arms: Sequence[Written], marker: str, *, required: bool) -> ProposedDimension:
    items_by_arm = [_items(arm) for arm in arms]
    # In a mark of the suite's own, "add+mul" need not be a mistake.
    if marker == DEFAULT_MARKER:
        known = set().union(*items_by_arm)
        items_by_arm = [set(_cut_at_wrong_separators(items, known)) for items in items_by_arm]
    times_written = Counter(item for items in items_by_arm for item in items)
    if any(len(item.split()) >= _WORDS_IN_A_SENTENCE for item in times_written):
        return ProposedDimension(name, "keyword", (), "it holds free text", required=required)
    why_open = ""
    if any(part.kind == "unreadable" for arm in arms for part in (arm, *arm.items)):
        why_open = "some of its values are computed"
    elif len(times_written) > _MAX_RARE_VALUES and list(times_written.values()).count(1) > len(times_written) / 2:
        why_open = "most of its values are written once"
    multi = any(len(items) > 1 for items in items_by_arm)
    return ProposedDimension(name, "keyword", times_written, why_open, multi, required)


def _items(value: Written) -> set[str]:
    strings = [each.text for each in (value, *value.items) if each.kind == "text"]
    return {item.strip() for item in ",".join(strings).split(",")} - {""}


def _cut_at_wrong_separators(items: Iterable[str], known: Collection[str]) -> Iterator[str]:
    """Take "lora;mtp" for two values, so that ``check`` will report the separator."""
    for item in items:
        for part in [each.strip() for each in _WRONG_SEPARATOR.split(item)]:
            pieces = _POSSIBLE_SEPARATOR.split(part)
            if all(piece in known for piece in pieces):
                yield from pieces
            elif part:
                yield part


def _choose_labels(survey: Survey, marker: str, *, has_keywords: bool) -> tuple[list[str], list[str]]:
    """Return the marks that get a place in the taxonomy, and those of plugins, which do not."""
    labels = []
    of_plugins = []
    for name in _in_natural_order(survey.marks.keys() - {marker}):
        is_misspelt_marker = (
            has_keywords
            and within_two_edits(name, marker)
            and name not in survey.descriptions
            and any(mark.keywords for mark in survey.marks[name])
        )
        if name in _PLUGIN_MARKS:
            of_plugins.append(name)
        elif not is_misspelt_marker:  # `check` reports that, unless the taxonomy declares it
            labels.append(name)
    # Undeclared, a plugin's `timeout` would be reported as a typo for the suite's own `timeouts`.
    mistakable = [name for name in of_plugins if _is_mistakable(name, labels, marker)]
    return [*labels, *mistakable], [name for name in of_plugins if name not in mistakable]


def _is_mistakable(name: str, labels: Iterable[str], marker: str) -> bool:
    if within_two_edits(name, marker):
        return True
    return any(normalize(name) == normalize(label) or within_one_slip(name, label) for label in labels)


def _usually_has_arguments(marks: Sequence[Mark]) -> bool:
    """Tell whether most uses of a mark give it an argument that can be read, as ``polarion("CNV-1")`` does."""
    uses = [mark for mark in marks if mark.applied]
    readable = [mark for mark in uses if mark.positional and mark.positional[0][0].kind in ("text", "list")]
    return len(readable) > len(uses) / 2


def _plain_dimensions(names: Sequence[str], descriptions: Mapping[str, str]) -> list[ProposedDimension]:
    groups = list(_families(names).items())
    grouped = {name for _, members in groups for name in members}
    if others := [name for name in names if name not in grouped]:
        groups.append((_OTHER_MARKS, others))
    dimensions = []
    for stem, members in groups:
        described = {name: descriptions[name] for name in members if descriptions.get(name)}
        dimensions.append(ProposedDimension(stem, "mark", members, descriptions=described))
    return dimensions


def _make_names_unique(dimensions: Iterable[ProposedDimension]) -> None:
    """Keywords come first, since they cannot be renamed."""
    taken = set()
    for dimension in dimensions:
        while dimension.name in taken:
            dimension.name += "_" + dimension.source.partition(":")[0]
        taken.add(dimension.name)


def _cases_under(dimensions: Sequence[ProposedDimension], marker: str, survey: Survey) -> list[Case]:
    """Return what the tests claim in these dimensions, as ``list`` will find it."""
    if not dimensions:
        return []
    tables = {
        "ALLOWED_VALUES": {each.name: None if each.why_open else each.values for each in dimensions},
        "DIM_SOURCES": {each.name: each.source for each in dimensions},
        "MULTI_VALUE_DIMS": [each.name for each in dimensions if each.multi],
        "MARKER": marker,
    }
    taxonomy = validate(tables).rooted_at(survey.root)
    claims = ClaimReader(taxonomy, survey.descriptions, rows_matter=False)
    return [case for test in survey.tests for case in merged(with_implied(claims.as_written(test), taxonomy))]


def _count(dimension: ProposedDimension, cases: Iterable[Case], name_in_cases: str) -> None:
    values_by_test: dict[str, set[str]] = {}
    for case in cases:
        if values := case.values.get(name_in_cases):
            values_by_test.setdefault(case.test, set()).update(values)
            dimension.multi |= len(values) > 1
    dimension.users = len(values_by_test)
    dimension.users_by_value = Counter(value for values in values_by_test.values() for value in values)


def _note_keyword_typos(keywords: Sequence[ProposedDimension]) -> None:
    users = Counter({each.name: each.users for each in keywords})
    typos = _typos(list(users), users)
    for dimension in keywords:
        dimension.typo_for = typos.get(dimension.name, "")


def _note_mark_typos(plain: Sequence[ProposedDimension], registered: Collection[str]) -> None:
    """Compare each undeclared mark with the marks of all dimensions, of pytest and of its plugins."""
    users: Counter[str] = Counter()
    for dimension in plain:
        users.update(dimension.users_by_value)
    names = [name for dimension in plain for name in dimension.values]
    typos = _typos(names, users, correct={*registered, *PYTEST_MARKS, *_PLUGIN_MARKS})
    for dimension in plain:
        dimension.typos = {name: typos[name] for name in dimension.values if name in typos}


def _typos(names: Sequence[str], users: Counter[str], correct: Collection[str] = ()) -> dict[str, str]:
    """Of two names that look alike, take the rarer for the typo."""
    trusted = sorted(correct)
    typos = {}
    for name in sorted(names, key=lambda name: -users[name]):
        if name in correct:
            continue
        if meant := [other for other in trusted if look_alike(name, other)]:
            typos[name] = nearest(name, meant) or meant[0]
        else:
            trusted.append(name)
    return typos


def _families(names: Iterable[str]) -> dict[str, list[str]]:
    """Group names by the stem or word that they share. Numbered families choose first, then the largest."""
    remaining = _in_natural_order(names)
    found: dict[str, list[str]] = {}
    for candidates in _numbered_groups, _word_groups:
        while groups := [(stem, members) for stem, members in candidates(remaining) if len(members) > 1]:
            stem, members = max(groups, key=lambda group: len(group[1]))
            found.setdefault(_shared_start(members) or stem, []).extend(members)
            remaining = [name for name in remaining if name not in members]
    return dict(sorted(found.items()))


def _shared_start(names: Iterable[str]) -> str:
    """Return the words that all the names start with, if there are several."""
    words = []
    for first, *others in zip(*(name.lower().split("_") for name in names), strict=False):
        if set(others) != {first}:
            break
        words.append(first)
    return "_".join(words) if len(words) > 1 else ""


def _numbered_groups(names: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
    """``tier1`` and ``tier4a`` are of the family ``tier``."""
    groups: dict[str, list[str]] = {}
    for name in names:
        if match := _NUMBERED.fullmatch(name):
            groups.setdefault(match[1].lower(), []).append(name)
    yield from groups.items()


def _word_groups(names: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
    """``data_parallel`` and ``tensor_parallel`` share their last word, ``needs_gpu`` and ``needs_disk`` their first."""
    for end in -1, 0:
        groups: dict[str, list[str]] = {}
        for name in names:
            word = name.lower().split("_")[end]
            if word.isidentifier() and word not in _EMPTY_WORDS:
                groups.setdefault(word, []).append(name)
        for word, members in groups.items():
            if len({normalize(member) for member in members}) > 1:  # two spellings of one name are no family
                yield word, members
