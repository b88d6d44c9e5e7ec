"""Taking the steps of a proof until every way has ended."""

from __future__ import annotations

from collections.abc import Iterable

from .flow import steps_from
from .meanings import Meanings
from .routes import Carrier, Export, MarkArgument, SharedName, Step, UnknownUse, Variable, require
from .variables import uses_of

# `rows = [rows]` would make a route longer for ever. Real tables are far less deep.
_MAX_ROUTE_LENGTH = 12
# Bounds the time that one prover takes, at a few seconds.
_MAX_STEPS = 1_000_000
# Each proof adds this to what is left, which is enough to get to a mark nearby.
_STEPS_PER_PROOF = 100


class Reach:
    """All that a literal was found to reach, none of which is an unknown use."""

    def __init__(self) -> None:
        self.dimensions: set[object] = set()
        # What is still to be looked for in other files. A dict, to keep the order.
        self.names: dict[SharedName | Export, None] = {}

    def include(self, other: Reach) -> None:
        self.dimensions |= other.dimensions
        self.names |= other.names

    @property
    def serves_two_dimensions(self) -> bool:
        """If so, the fix for one may break the other."""
        return len(self.dimensions) > 1


class Prover:
    """Makes proofs from the view of one file."""

    def __init__(self, meanings: Meanings) -> None:
        self.meanings = meanings
        self._steps_left = _MAX_STEPS
        # The literals of a list, or the arguments of a helper, meet in one variable. It is followed only once.
        self._by_variable: dict[Variable, Reach | None] = {}

    def prove(self, starts: Iterable[Step]) -> Reach | None:
        """Return what the starts lead to, or None if the literal must keep its spelling."""
        self._steps_left = max(self._steps_left, 0) + _STEPS_PER_PROOF
        try:
            reach, variables = self._walk(starts, stop_at_variables=True)
            for variable in variables:
                reach.include(self._from_variable(variable))
        except UnknownUse:
            return None
        if reach.serves_two_dimensions:
            return None
        return reach

    def _from_variable(self, variable: Variable) -> Reach:
        if variable not in self._by_variable:
            self._by_variable[variable] = None  # which stays, if the walk raises
            self._by_variable[variable], _ = self._walk([variable], stop_at_variables=False)
        reach = self._by_variable[variable]
        if reach is None:
            raise UnknownUse
        return reach

    def _walk(self, starts: Iterable[Step], *, stop_at_variables: bool) -> tuple[Reach, list[Variable]]:
        """Return what is reached, and the variables at which the walk stopped."""
        reach = Reach()
        stops = []
        seen = set()
        pending = self._counted(starts)
        while pending:
            step = pending.pop()
            if step in seen:
                continue
            seen.add(step)
            match step:
                case MarkArgument():
                    reach.dimensions.add(step.dimension)
                case SharedName() | Export():
                    reach.names[step] = None
                case Variable() if stop_at_variables:
                    stops.append(step)
                case Variable():
                    require(len(step.route) <= _MAX_ROUTE_LENGTH)
                    pending += self._counted(uses_of(step, self.meanings))
                case Carrier():
                    pending += self._counted(steps_from(step, self.meanings))
        return reach, stops

    def _counted(self, steps: Iterable[Step]) -> list[Step]:
        counted = []
        for step in steps:
            self._steps_left -= 1
            require(self._steps_left >= 0)
            counted.append(step)
        return counted
