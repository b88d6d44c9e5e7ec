"""Calling the probes that tell what this machine can do. This imports the project's code."""

from __future__ import annotations

import importlib
from collections.abc import Iterable
from typing import NamedTuple

from .._model.declarations import Pair
from .._taxonomy.load import describe
from .._taxonomy.schema import Taxonomy


class Answer(NamedTuple):
    probe: str
    # None where the probe is broken, and ``error`` says how.
    result: bool | None
    error: str = ""


class Prober:
    """Calls each function at most once."""

    def __init__(self, taxonomy: Taxonomy) -> None:
        self._taxonomy = taxonomy
        self.probes = {(d.name, v): d.probes[v][0] for d in taxonomy.dimensions.values() for v in d.ordered(d.probes)}
        self._answers: dict[str, Answer] = {}

    def ask(self, pair: Pair) -> Answer:
        probe = self.probes[pair]
        if probe not in self._answers:
            self._answers[probe] = _call(probe)
        return self._answers[probe]

    def implied(self, pair: Pair) -> list[Pair]:
        """Return the other probed values that a value implies."""
        pairs = ((name, value) for name, values in self._taxonomy.claim([pair]).items() for value in values)
        return [other for other in pairs if other != pair and other in self.probes]

    def in_order(self, pairs: Iterable[Pair]) -> list[Pair]:
        """Put the probed values among some after those that they imply: a library's probe may crash with no device."""
        return sorted((pair for pair in pairs if pair in self.probes), key=lambda pair: len(self.implied(pair)))

    def survey(self) -> dict[Pair, Answer]:
        """Ask every probe, and check each yes against what it implies."""
        for pair in self.in_order(self.probes):
            self.ask(pair)
        answers = {}
        for pair in self.probes:
            answer = self.ask(pair)
            denied = [f"{n}={v}" for n, v in self.implied(pair) if answer.result and self.ask((n, v)).result is False]
            answers[pair] = (
                answer._replace(error=f"is true, but implies {denied[0]}, which is false") if denied else answer
            )
        return answers


def _call(probe: str) -> Answer:
    stage = "cannot be imported"
    try:
        function = _resolve(probe)
        stage = "raised"
        result = function()  # type: ignore[operator]
    except KeyboardInterrupt:
        raise
    # pytest.skip() and sys.exit() are no Exceptions, and must not pass for an answer.
    except BaseException as error:
        return Answer(probe, None, f"{stage}: {describe(error)}")
    if not isinstance(result, bool):
        return Answer(probe, None, f"returned {'None' if result is None else type(result).__name__}, not a bool")
    return Answer(probe, result)


def _resolve(dotted: str) -> object:
    first, *rest = dotted.split(".")
    found: object = importlib.import_module(first)
    for depth, name in enumerate(rest, 1):
        if hasattr(found, "__path__") and not hasattr(found, name) and depth < len(rest):
            found = importlib.import_module(".".join([first, *rest[:depth]]))
        else:
            found = getattr(found, name)
    return found
