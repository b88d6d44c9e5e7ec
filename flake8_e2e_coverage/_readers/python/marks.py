"""Turning inferred marks into the marks that rules and claims read."""

from __future__ import annotations

from collections.abc import Iterable

from ..._infer import PROBE, Evaluator, Use, all_arguments, as_condition, flatten, involves_marks
from ..._infer.values import Applied, Const, Map, MarkValue, Member, Origin, Seq, Unknown, Value, text_of, walk
from ..._model.declarations import Keyword, Mark
from .ids import row_ids
from .reader import PythonReader
from .skips import always_skips
from .written import written, written_arms

_CANNOT_BE_FOLLOWED = "marks are involved in a way that cannot be followed"


def doubt(origin: Origin, reason: str) -> Mark:
    """Return the stand-in for marks that may be there and cannot be read."""
    return Mark("", origin.position, certain=False, doubt=reason)


class MarkReader:
    """Serves one checked file."""

    def __init__(self, reader: PythonReader, evaluator: Evaluator) -> None:
        self.reader = reader
        self.evaluator = evaluator
        # By the id of the value, which is kept so that no other value can take that id.
        self._converted: dict[int, tuple[MarkValue, Mark]] = {}

    def read(self, uses: Iterable[Use]) -> tuple[Mark, ...]:
        marks = []
        for value, origin, is_sure in uses:
            if isinstance(value, MarkValue):
                if is_sure or self.may_hide_marks(value):
                    marks.append(self.convert(value, origin, is_sure=is_sure))
            elif self.may_hide_marks(value):
                marks.append(self.doubt_about(value, origin))
        return tuple(marks)

    def read_applied(self, values: Iterable[Applied]) -> tuple[Mark, ...]:
        return self.read(flatten(values, self.evaluator))

    def may_hide_marks(self, value: Value) -> bool:
        return not isinstance(value, Const) and involves_marks(value, self.reader.matters, self.evaluator)

    def doubt_about(self, value: Value, origin: Origin, otherwise: str = _CANNOT_BE_FOLLOWED) -> Mark:
        reasons = (each.doubt for each in walk([value]) if isinstance(each, Unknown) and each.doubt)
        return doubt(origin, next(reasons, otherwise))

    def convert(self, value: MarkValue, applied: Origin | None = None, *, is_sure: bool = True) -> Mark:
        if id(value) not in self._converted:
            self._converted[id(value)] = value, self._with_what_jobs_need(self._convert(value), value)
        _, mark = self._converted[id(value)]
        if applied is None:
            return mark
        return mark._replace(applied=applied.position, certain=mark.certain and is_sure)

    def _convert(self, value: MarkValue) -> Mark:
        evaluator = self.evaluator
        skips = evaluator.within_budget(lambda: always_skips(value), otherwise=False)
        mark = Mark(value.name, value.origin.position, called=bool(value.calls), skips=skips)
        if value.name == "skipif" and evaluator.watch.probes:
            return self._with_gates(mark, value)
        if value.keywords is None:
            return mark
        entries = value.keywords.entries.values()
        return mark._replace(
            positional=tuple(written_arms(argument, evaluator) for argument in value.positional),
            keywords=tuple(Keyword(written(key, evaluator), written_arms(given, evaluator)) for key, given in entries),
            rest=value.keywords.rest and written(value.keywords.rest, evaluator),
            repeated=tuple(written(key, evaluator) for key in value.repeated),
        )

    def _with_what_jobs_need(self, mark: Mark, value: MarkValue) -> Mark:
        taxonomy, evaluator = self.reader.taxonomy, self.evaluator
        if value.name == "parametrize" and taxonomy.job_parameters:
            mark = mark._replace(row_ids=evaluator.within_budget(lambda: row_ids(value, evaluator), ()))
        names = sorted(taxonomy.job_marks.get(value.name, ()))
        if not names:
            return mark
        lost = mark._replace(unreadable_arguments=tuple(names))
        return evaluator.within_budget(lambda: self._with_compared_arguments(mark, value, names), lost)

    def _with_compared_arguments(self, mark: Mark, value: MarkValue, names: Iterable[str]) -> Mark:
        _, keywords = all_arguments(value)
        compared = []
        unreadable = []
        for name in names:
            if name not in keywords.entries:
                if keywords.rest:
                    unreadable.append(name)
                continue
            given = self.evaluator.resolve_import(keywords.entries[name].value)
            if isinstance(given, Member) and given.is_string:
                given = given.value
            if isinstance(given, Const):
                compared.append((name, given.value))
            elif not isinstance(given, Seq | Map):  # these equal nothing that -m can spell
                unreadable.append(name)
        return mark._replace(compared_arguments=tuple(compared), unreadable_arguments=tuple(unreadable))

    def _with_gates(self, mark: Mark, skipif: MarkValue) -> Mark:
        conditions, keywords = all_arguments(skipif)
        if "condition" in keywords.entries:
            conditions = (keywords.entries["condition"].value,)
        for value in map(self.evaluator.resolve_import, conditions):
            condition = as_condition(value)
            mark = mark._replace(gates=(*mark.gates, *sorted(condition.unless)))
            if not condition.maybe_unless <= condition.unless or self._hides_probe(value):
                mark = mark._replace(certain=False, doubt="a probe is used in a way that cannot be followed")
        return mark

    def _hides_probe(self, condition: Value) -> bool:
        if (code := text_of(condition)) is not None:  # pytest evaluates a string
            return any(probe.rpartition(".")[2] + "(" in code for probe in self.evaluator.watch.probes)
        callees = [each.callee for each in walk([condition]) if isinstance(each, Unknown) and each.callee]
        return any(involves_marks(callee, _is_probe, self.evaluator) for callee in callees)


def _is_probe(name: str) -> bool:
    return name == PROBE
