"""A trace: the clues that hold in a piece of code, and how traces add up over statements, calls and branches.

For ``serve(tp=2); serve(eager=True)`` the trace has two claims under the function ``serve``, one for each call. For
``if unknown: serve(tp=2)`` it has no claim, and a doubt about ``tp``.
"""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, TypeVar

from ..._infer.values import Origin, Value
from ..._model.declarations import Pair
from ..clues import Clue, Name

# The calls of several functions multiply. Past this many claims, only what they all show is certain.
MAX_CLAIMS = 64

# How far a setting has got. It "arrives" when it is handed on: to a library, the product or the environment. A setting
# that a "parameter" or a variable only "holds" is no more than possible. A string counts wherever it is.
Stage = Literal["arrives", "parameter", "holds"]


class Hit(NamedTuple):
    """A place at which a clue holds. ``word`` is the text in which the clue's pattern was found."""

    origin: Origin
    clue: Clue
    stage: Stage = "arrives"
    word: str = ""


Hits = Mapping[Pair, Hit]
K = TypeVar("K")
# The first part of the name under which a variable of the environment is stored.
ENVIRONMENT = "$"


class Trace:
    def __init__(self) -> None:
        # The values that belong to every claim.
        self.common: dict[Pair, Hit] = {}
        # For each function that is called, the claims of its calls.
        self.calls: dict[object, list[Hits]] = {}
        # The values that may be shown, each with the file of that code. With an empty file, a value is only possible.
        self.doubts: dict[tuple[Pair, str], Hit] = {}
        # The first `**arguments` in each file that may hold anything.
        self.open_arguments: dict[str, Origin] = {}
        # The last parts of the names of the settings that have arrived.
        self.arrived: set[str] = set()
        # The assignments since the last call, by the setting's name. A later assignment replaces an earlier one.
        self.stores: dict[Name, Trace] = {}
        # The variables of the environment that the code sets before its first call, so that no earlier value is seen.
        self.replaces: frozenset[Name] = frozenset()
        # Whether the code adds to the environment, a list or a dict.
        self.adds = False
        # Whether the code uses a string that can only be read in part. Such a string adds no doubt.
        self.has_open_text = False
        # The functions of test code that the code names, and those that were followed. See unevaluated.py.
        self.named: Mapping[ast.AST, Value] = {}
        self.followed: frozenset[ast.AST] = frozenset()
        # The names of the constants and attributes that the code replaces from outside, as with `mock.patch`.
        self.patched: frozenset[str] = frozenset()
        # For the trace of one call, whether its result is known to carry no word of a clue. See idle.py.
        self.has_idle_result = False
        # Where the evaluator's limits were reached, if they were.
        self.limit: Origin | None = None

    @property
    def is_certain(self) -> bool:
        """Whether the trace would be the same if the unknown numbers in the code were known."""
        is_open = self.doubts or self.open_arguments or self.has_open_text or self.limit or self.patched
        return not is_open and all(each.is_certain for each in self.stores.values())

    def copy(self) -> Trace:
        copied = Trace()
        copied.add(self)
        return copied

    def origins(self) -> set[Origin]:
        """Return the place of every hit and doubt in the trace."""
        hits = [*(hit for _, hit in self.hits()), *self.doubts.values()]
        own = {*(hit.origin for hit in hits), *self.open_arguments.values()}
        return own.union(*(each.origins() for each in self.stores.values()))

    def moved(self, places: Mapping[Origin, Origin]) -> Trace:
        """Return a copy of the trace in which each of ``places`` is replaced."""

        def move(hits: Mapping[K, Hit]) -> dict[K, Hit]:
            return {key: hit._replace(origin=places.get(hit.origin, hit.origin)) for key, hit in hits.items()}

        other = self.copy()
        other.has_idle_result = self.has_idle_result
        other.common, other.doubts = move(self.common), move(self.doubts)
        other.calls = {function: [move(claim) for claim in claims] for function, claims in self.calls.items()}
        other.open_arguments = {file: places.get(origin, origin) for file, origin in self.open_arguments.items()}
        other.stores = {name: each.moved(places) for name, each in self.stores.items()}
        return other

    def add(self, other: Trace) -> None:
        """Append the trace of the code that runs next."""
        self._forget_replaced(other.replaces)
        if other.calls:
            self.settle()
        self._add_hits(other.common)
        for function, claims in other.calls.items():
            self.calls[function] = _distinct([*self.calls.get(function, ()), *claims])
        self._add_doubts(other)
        self.arrived |= other.arrived
        self.stores.update(other.stores)
        self.adds |= other.adds

    def add_call(self, function: object, call: Trace) -> None:
        """Append the trace of a call. Each call of one function is a claim of its own."""
        self._forget_replaced(call.replaces)
        self.settle()
        call = call.copy()
        self.stores = call.take_environment()
        claims = call.claims()
        self.calls[function] = _distinct([*self.calls.get(function, ()), *claims])
        self._add_doubts(call)
        self.arrived |= call.arrived

    def add_idle_call(self) -> None:
        """Append a call that shows nothing, of a function that is not called otherwise."""
        self.settle()
        self.calls.setdefault(None, [{}])

    def _forget_replaced(self, names: frozenset[Name]) -> None:
        for name in names:
            self.stores.pop(name, None)
        if names and not self.calls:
            self.replaces |= names

    def take_environment(self) -> dict[Name, Trace]:
        """Remove and return the pending assignments to the environment, which outlast a function."""
        return {name: self.stores.pop(name) for name in list(self.stores) if name[0] == ENVIRONMENT}

    def add_possible(self, other: Trace) -> None:
        self._doubt(other.copy().settle(), "")

    def add_perhaps(self, other: Trace, file: str) -> None:
        self.add_one_of([other, Trace()], file)

    def add_one_of(self, arms: Sequence[Trace], file: str) -> None:
        """Append a branch that cannot be decided. A value is certain only if every arm shows it."""
        if len(arms) == 1:
            self.add(arms[0])
            return
        if not any(arm.common or arm.calls or arm.doubts or arm.open_arguments or arm.stores for arm in arms):
            self.arrived |= set.intersection(*(arm.arrived for arm in arms))
            self.adds |= any(arm.adds for arm in arms)
            for arm in arms:
                self._add_doubts(arm)
            return
        arms = [arm.copy() for arm in arms]
        for name in {name for arm in arms for name in (*arm.stores, *arm.replaces)} & self.stores.keys():
            earlier = self.stores.pop(name)
            if not all(name in arm.stores or name in arm.replaces for arm in arms):
                self._doubt(earlier.copy().settle(), file)
        shared = Trace()
        for function in [each for each in arms[0].calls if all(each in arm.calls for arm in arms)]:
            combinations = itertools.islice(itertools.product(*(arm.calls[function] for arm in arms)), MAX_CLAIMS)
            shared.calls[function] = _largest([_in_all(each) for each in combinations])
        in_calls = {pair for claims in shared.calls.values() for claim in claims for pair in claim}
        everywhere = _in_all([_in_all(arm.settle().products()) for arm in arms])
        shared.common = {pair: hit for pair, hit in everywhere.items() if pair not in in_calls}
        shared.arrived = set.intersection(*(arm.arrived for arm in arms))
        shared.adds = any(arm.adds for arm in arms)
        self.add(shared)
        for arm in arms:
            self._doubt(arm, file, in_calls | everywhere.keys())

    def _doubt(self, other: Trace, file: str, certain: Iterable[Pair] = ()) -> None:
        for pair, hit in other.hits():
            if pair not in certain:
                is_only_held = hit.clue.name and hit.stage != "arrives"
                self.doubts.setdefault((pair, "" if is_only_held else file), hit)
        self._add_doubts(other)

    def _add_hits(self, hits: Hits) -> None:
        for pair, hit in hits.items():
            if pair not in self.common or (hit.stage == "arrives" and self.common[pair].stage != "arrives"):
                self.common[pair] = hit

    def _add_doubts(self, other: Trace) -> None:
        """Add all that counts whether or not the other code is sure to run."""
        self.has_open_text |= other.has_open_text
        self.limit = self.limit or other.limit
        if other.followed:
            self.followed = self.followed | other.followed if self.followed else other.followed
        if other.named or other.patched:
            self.named = {**other.named, **self.named}
            self.patched |= other.patched
        if other.doubts or other.open_arguments:
            self.doubts = other.doubts | self.doubts
            self.open_arguments = other.open_arguments | self.open_arguments

    def settle(self) -> Trace:
        """Make the pending assignments count, since a call is about to see them."""
        stores, self.stores = self.stores, {}
        if stores and not self.calls:
            self.replaces |= {name for name in stores if name[0] == ENVIRONMENT}
        for each in stores.values():
            self.add(each.copy().settle())
        return self

    def drop_empty_calls(self) -> None:
        """Drop the functions whose calls show nothing. One is kept, to record that the code made a call."""
        showing = {function: claims for function, claims in self.calls.items() if any(claims)}
        self.calls = showing or dict(itertools.islice(self.calls.items(), 1))

    def hits(self) -> Iterator[tuple[Pair, Hit]]:
        for claim in (self.common, *itertools.chain(*self.calls.values())):
            yield from claim.items()

    def products(self) -> list[Hits]:
        claims: list[Hits] = [self.common]
        for own in self.calls.values():
            claims = _distinct([{**more, **claim} for claim in claims for more in own])
            if len(claims) > MAX_CLAIMS:
                self.doubts |= {(pair, hit.origin.source.path): hit for claim in claims for pair, hit in claim.items()}
                claims = [_in_all(claims)]
        return claims

    def claims(self) -> list[Hits]:
        """Return the finished claims, without the settings that were only held."""
        self.settle()
        arriving = {pair for pair, hit in self.hits() if hit.stage == "arrives"}

        def counts(pair: Pair, hit: Hit) -> bool:
            if hit.stage == "arrives" or pair in arriving:
                return hit.stage == "arrives"
            is_overridden = not self.arrived.isdisjoint(hit.clue.name[-1:])
            # A parameter may have been handed on in a way that is not followed.
            if hit.clue.name and (hit.stage == "parameter" or not is_overridden):
                self.doubts.setdefault((pair, ""), hit)
            return not hit.clue.name

        def decided(hits: Hits) -> dict[Pair, Hit]:
            return {pair: hit for pair, hit in hits.items() if counts(pair, hit)}

        self.common = decided(self.common)
        self.calls = {function: _distinct(map(decided, claims)) for function, claims in self.calls.items()}
        return self.products()

    def arrive(self) -> None:
        """Count the strings that are still only held as arrived, so that they belong to this call's claims."""
        environment = self.take_environment()
        self.claims()
        self.stores = environment

        def arrived(hits: Hits) -> dict[Pair, Hit]:
            return {pair: hit._replace(stage="arrives") for pair, hit in hits.items()}

        self.common = arrived(self.common)
        self.calls = {function: list(map(arrived, claims)) for function, claims in self.calls.items()}


def _distinct(claims: Iterable[Hits]) -> list[Hits]:
    first: dict[frozenset[Pair], Hits] = {}
    for claim in claims:
        first.setdefault(frozenset(claim), claim)
    return list(first.values())


def _in_all(claims: Sequence[Hits]) -> dict[Pair, Hit]:
    return {pair: hit for pair, hit in claims[0].items() if all(pair in other for other in claims)}


def _largest(claims: Sequence[Hits]) -> list[Hits]:
    return _distinct(claim for claim in claims if not any(claim.keys() < other.keys() for other in claims))
