"""What can be told from names alone: whose a mark is, which marks are a family, and what looks like a typo."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from ..._support.typos import within_one_slip
from ..._support.words import normalize

PYTEST_MARKS = frozenset(
    {"filterwarnings", "parametrize", "skip", "skipif", "tryfirst", "trylast", "usefixtures", "xfail"}
)
# These tell a plugin how to run a test, and say nothing of what it covers.
PLUGIN_MARKS = frozenset(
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
# Marks that share only one of these words have nothing else in common.
_EMPTY_WORDS = frozenset(
    {"all", "and", "for", "has", "is", "no", "non", "not", "on", "only", "or", "test", "tests", "to", "use", "with"}
)
_NUMBERED = re.compile(r"(\D+?)_?\d+[a-z]?")
# Shorter words are often one letter apart by chance, as `cpu` and `gpu` are.
_MIN_LENGTH_FOR_SLIPS = 5
# `TP` and `PT`, or `fp` and `pf`, are more often two things than one.
_MIN_LENGTH_FOR_SWAPS = 3


def families(names: Iterable[str]) -> dict[str, list[str]]:
    """Group names by the stem or word that they share. Numbered families choose first, then the largest."""
    remaining = in_natural_order(names)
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
    if len(words) < 2:
        return ""
    return "_".join(words)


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
            if len(set(map(normalize, members))) > 1:  # two spellings of one name are no family
                yield word, members


def look_alike(one: str, other: str) -> bool:
    """Tell whether one name may be a typo for the other. ``tier3`` is none for ``tier2``."""
    one, other = normalize(one), normalize(other)
    if one == other:
        return True
    if not within_one_slip(one, other) or re.findall(r"\d+", one) != re.findall(r"\d+", other):
        return False
    if sorted(one) == sorted(other):
        return len(one) >= _MIN_LENGTH_FOR_SWAPS
    return max(len(one), len(other)) >= _MIN_LENGTH_FOR_SLIPS


def in_natural_order(names: Iterable[str]) -> list[str]:
    """Sort without regard to case, and with ``tier2`` before ``tier10``."""

    def key(name: str) -> tuple[str, str]:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()), name

    return sorted(names, key=key)
