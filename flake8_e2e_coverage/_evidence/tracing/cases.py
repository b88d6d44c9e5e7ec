"""The evidence of each case of a test: its row's values are bound, and its fixtures and its function are started."""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence

from ..._infer import classes
from ..._infer.evaluator import Evaluator
from ..._infer.running import objects
from ..._infer.scope import Scope
from ..._infer.values import Defined, Fixture, Instance, Map, Origin, Statement, Unknown, Value, is_class
from ..._model.cases import Sighting
from ..._source.file import Source
from ..._source.steps import Step
from ..._source.syntax import Function, defaults, dotted_parts, parameters
from ..taxonomy import EvidenceRules
from ..verdicts import CaseArguments, DataCase, Evidence, TestCode
from . import unevaluated
from .semantics import TracingSemantics
from .summaries import Code, Search, Summaries, Summary
from .texts import at_line, from_data
from .trace import Hit, Stage, Trace
from .tracer import Tracer
from .variables import names_spelt

_SET_UP_METHODS = ("setUpClass", "setup_class", "setup", "setup_method", "setUp", "asyncSetUp")
_TEAR_DOWN_METHODS = ("tearDownClass", "teardown_class", "teardown_method", "tearDown", "asyncTearDown")
_SET_UP_FUNCTIONS = ("setUpModule", "setup_module", "setup_function")
# The arguments of these marks are no settings, or are bound row by row.
_PYTESTS_OWN = ("filterwarnings", "parametrize", "skip", "skipif", "usefixtures", "xfail")


_LIMIT_REACHED = "its code takes too many steps to read"
# Given the evaluator that is to read them, returns the values of a case's parameters.
Row = Callable[[Evaluator], CaseArguments]


class EvidenceReader:
    """Serves one checked file. ``patched`` are the names that are taken to have been replaced, as by ``mock.patch``."""

    def __init__(self, rules: EvidenceRules, plain: Evaluator, patched: frozenset[str] = frozenset()) -> None:
        self._rules = rules
        self.evaluator = plain.with_semantics((rules, patched), lambda: TracingSemantics(rules, plain.files, patched))
        self._summaries = Summaries(rules, self.evaluator)
        self._tracer = Tracer(rules, self.evaluator, self._summaries)
        self._summary_of: dict[int, tuple[TestCode, Summary, Search | None]] = {}
        self._patched = patched
        self._with_patched = functools.cache(functools.partial(EvidenceReader, rules, plain))
        self._data_sources: dict[str, Source] = {}

    def if_nothing_is_spelt(self, code: TestCode) -> Evidence | None:
        """Return the evidence of all a test's cases, if none of the code that it can reach spells a clue."""
        summary, search = self._search(code)
        return Evidence(calls_product=summary.calls_product) if search and not search.finds(summary) else None

    def _search(self, code: TestCode) -> tuple[Summary, Search | None]:
        """Summarise a test's code, and say what would count as a trace of a clue in it."""
        if id(code) not in self._summary_of:
            with self.evaluator.budget.apart():
                summary = self.evaluator.budget.run(lambda: self._summary(code), None)
            search = None
            if summary and self.evaluator.files.shortcuts.unspelt_clues:
                words = self._summaries.words
                pieces = words.first_pieces(summary.spans) if summary.builds_strings else frozenset()
                own_files = frozenset([code.function.origin.source.path, self.evaluator.source.path])
                search = Search(own_files, pieces, summary.methods & summary.telling_methods)
            self._summary_of[id(code)] = code, summary or Summary(), search
        return self._summary_of[id(code)][1:]

    def _summary(self, code: TestCode) -> Summary:
        evaluator, top = self.evaluator, self.evaluator.top
        fixtures = [each.function for definitions in code.fixtures.values() for each in definitions]
        starts: list[Code] = [*map(evaluator.own_definition, (code.function, *code.classes, *fixtures))]
        starts += [each for name in _SET_UP_FUNCTIONS if isinstance(each := evaluator.member(top, name), Defined)]
        starts += [Statement(top.before(step).origin(step.statement), top.before(step)) for step in self._module_steps]
        is_label = [evaluator.watch.marker, "skip", "skipif", "xfail"].__contains__
        calls = [call for mark in code.marks if not is_label(mark.name) for call in evaluator.own_mark(mark).calls]
        return self._summaries.of_all(starts, calls)

    def of_case(self, code: TestCode, row: Row) -> Evidence:
        found = self._evidence(self._trace(code, row), {code.function.origin.source.path, self.evaluator.source.path})
        return found._replace(calls_product=self._search(code)[0].calls_product)

    def if_nothing_shows(self, code: TestCode, row: Row) -> Evidence | None:
        """Return the evidence if nothing is shown or in doubt, whatever the numbers that the row leaves unknown."""
        trace = self._trace(code, row)
        return (
            Evidence(calls_product=self._search(code)[0].calls_product)
            if not any(trace.claims()) and trace.is_certain
            else None
        )

    def _trace(self, code: TestCode, row: Row) -> Trace:
        arguments = row(self.evaluator)
        _, self._tracer.search = self._search(code)
        run = _CaseRun(self._tracer, self.evaluator, code, arguments)
        if not self._within_budget(lambda: run.start(self._module)):
            run.trace.stores.clear()
            run.trace.limit = code.function.origin
        # Only now is it known what the case replaces. If its code reads any of that, it is traced again without.
        spelt = (name for name in run.trace.patched if any(name in names_spelt(each) for each in run.trace.followed))
        patched = frozenset(spelt) - self._patched
        return self._with_patched(self._patched | patched)._trace(code, row) if patched else run.trace

    def with_data(self, own: Evidence, data: DataCase, code: TestCode) -> Evidence:
        """The test's code adds what it shows for certain, and no doubt."""
        path = data.position.path
        if path not in self._data_sources:
            self._data_sources[path] = Source(path, self.evaluator.files.config(path), ast.Module([], []))
        origin = at_line(Origin(self._data_sources[path], code.function.node), data.position.line)
        scanner = self._tracer.scanner(self.evaluator.top.before(None))
        if not self._within_budget(lambda: scanner.value(from_data(data.data, origin))):
            scanner.trace.limit = origin
        found = self._evidence(scanner.trace, {self.evaluator.source.path})
        return found._replace(claims=tuple({**claim, **found.claims[0]} for claim in own.claims))

    def _within_budget(self, work: Callable[[], Trace]) -> bool:
        with self.evaluator.budget.apart():
            return self.evaluator.budget.run(work, None) is not None

    def _evidence(self, trace: Trace, own_files: set[str]) -> Evidence:
        claims = tuple({pair: _sighting(hit) for pair, hit in claim.items()} for claim in trace.claims())
        unsure = {pair: _sighting(hit) for (pair, file), hit in trace.doubts.items() if file in own_files}
        for origin in [origin for file, origin in trace.open_arguments.items() if file in own_files]:
            named = [pair for pair, clues in self._rules.clues.items() if any(clue.name for clue in clues)]
            unsure = dict.fromkeys(named, Sighting(origin.position, "")) | unsure
        if trace.limit:
            unsure = dict.fromkeys(self._rules.clues, Sighting(trace.limit.position, ""))
        # A setting that one call hands on is also held on its way there, which says nothing about the other calls.
        possible = frozenset(pair for pair, file in trace.doubts if file or not any(pair in each for each in claims))
        return Evidence(claims, unsure, possible, _LIMIT_REACHED if trace.limit else "")

    @functools.cached_property
    def _module_steps(self) -> list[Step]:
        """``os.environ["X"] = "1"`` at the top of a file holds for all its tests."""
        top, steps = self.evaluator.top, []
        for step in top.bindings.steps:
            match step.statement:
                case ast.Assign(targets=[ast.Subscript(holder)]) | ast.Expr(ast.Call(ast.Attribute(holder))):
                    is_wanted = isinstance(step.statement, ast.Assign) or "environ" in dotted_parts(holder)
                    if is_wanted and top.may_run(step.block) and not isinstance(top.before(step).infer(holder), Map):
                        steps.append(step)
        return steps

    @functools.cached_property
    def _module(self) -> Trace:
        top, trace = self.evaluator.top, Trace()
        for step in self._module_steps:
            self._tracer.calls.simple_statement(step.statement, top.before(step), own := Trace())
            trace.add_one_of([own] if top.has_run(step.block, ()) else [own, Trace()], top.source.path)
        return trace


def _sighting(hit: Hit) -> Sighting:
    return Sighting(hit.origin.position._replace(column=1), hit.clue.text, hit.word)


class _CaseRun:
    """One case, from its first fixture to the end of its function."""

    def __init__(self, tracer: Tracer, evaluator: Evaluator, code: TestCode, row: CaseArguments) -> None:
        self.trace = Trace()
        self._tracer = tracer
        self._evaluator = evaluator
        self._code = code
        self._row = row
        self._top = evaluator.top.before(None)
        self._values: dict[ast.AST, Value] = {}
        self._results = dict(row.direct)
        self._instance: Instance | None = None

    def start(self, module: Trace) -> Trace:
        tracer, evaluator, code, row = self._tracer, self._evaluator, self._code, self._row
        self.trace.add(module)
        tracer.start_fixture = self._start_by_name
        self._set_up()
        for name, definitions in code.fixtures.items():
            self._fixture(name, definitions)
        scope = self._call(evaluator.own_definition(code.function), "")
        for name, value in self._results.items():
            # What the test takes out of an argument is not passed on.
            self._holds(name, (scope and name in scope.given and scope.find(name, None)) or value)
        for name, value in row.indirect.items():
            self._holds(name, value)
        for mark in code.marks:
            is_code = mark.name not in (*_PYTESTS_OWN, evaluator.watch.marker) and "." not in mark.name
            for node, context in evaluator.own_mark(mark).calls if is_code else ():
                tracer.calls.expression(node, context, own := Trace())
                self.trace.add_call(node, own)
        unevaluated.add_unfollowed(tracer, self._top, self.trace)
        return self.trace

    def _holds(self, name: str, value: Value, stage: Stage = "holds") -> None:
        self.trace.add(self._tracer.scanner(self._top, stage).alone(value, [(name,)], as_setting=True))
        unevaluated.name(self._evaluator.imports.follow(value), self.trace)

    def _set_up(self) -> None:
        for name in _SET_UP_FUNCTIONS:
            if isinstance(function := self._evaluator.member(self._evaluator.top, name), Defined):
                self._call(function, "")
        for cls in map(self._evaluator.own_definition, self._code.classes):
            self._instance = objects.blurred(Instance(cls.origin, cls, {}))
            for holder in classes.lineage(cls):
                for node in holder.node.decorator_list:
                    self._tracer.decorator(node, holder.context, self.trace)
            for name, value in _unread_attributes(cls):
                self._holds(name, value, "arrives" if unevaluated.has_active_base(cls) else "holds")
            for name in _TEAR_DOWN_METHODS:
                unevaluated.name(classes.find_attribute(cls, name) or self._instance, self.trace)
            for name in _SET_UP_METHODS:
                if isinstance(method := classes.find_attribute(cls, name), Defined):
                    self._call(method, "")

    def _call(self, function: Defined, fixture: str, overridden: Sequence[Fixture] = ()) -> Scope | None:
        """Start a function as pytest would. What it does to ``self`` lasts."""
        if not isinstance(function.node, Function):
            return None
        given = {
            each.arg: self._argument(each.arg, function, fixture, overridden) for each in parameters(function.node)
        }
        for name, default in defaults(function.node).items():
            given[name] = function.context.infer(default)
        first, owner = next(iter(given), ""), function.context.scope.owner
        is_method = bool(first) and is_class(owner) and not objects.has_decorator(function, "staticmethod")
        if is_method and self._instance:
            given[first] = self._instance
        scope = objects.first_equal_call(function.context.enter(function, given, self._top))
        self._tracer.include(function.node, self._tracer.function(scope, scope.before(None)), self.trace)
        if is_method and isinstance(changed := scope.find(first, None), Instance):
            self._instance = changed
        return scope

    def _argument(self, name: str, function: Defined, fixture: str, overridden: Sequence[Fixture]) -> Value:
        if name == "request":
            given = self._row.indirect.get(fixture)
            return Instance(function.origin, None, {"param": given} if given else {})
        if name in self._row.direct:
            return self._row.direct[name]
        definitions = overridden if name == fixture else self._code.fixtures.get(name) or self._visible.get(name, ())
        return self._fixture(name, definitions) or Unknown(function.origin)

    @property
    def _visible(self) -> Mapping[str, Sequence[Fixture]]:
        return self._code.visible_fixtures()

    def _fixture(self, name: str, definitions: Sequence[Fixture]) -> Value | None:
        if not definitions:
            return None
        function = self._evaluator.own_definition(definitions[0].function)
        if function.node not in self._values:
            self._values[function.node] = Unknown(function.origin)  # this stands if it asks for itself
            before = self.trace
            self.trace = before if definitions[0].is_sure else Trace()
            scope = self._call(function, name, definitions[1:])
            if scope and definitions[0].is_sure:
                self._values[function.node] = value = objects.result_of(scope)
                if not isinstance(value, Instance):
                    self._results[name] = value
            if self.trace is not before:
                before.add_perhaps(self.trace, function.origin.source.path)
                self.trace = before
        return self._values[function.node]

    def _start_by_name(self, name: str | None) -> Trace:
        """Serve ``request.getfixturevalue``. A name that cannot be read may be any fixture's."""
        before, results, result = self.trace, dict(self._results), Trace()
        for each in list(self._visible) if name is None else [name]:
            self.trace = Trace()
            definitions = self._visible.get(each, ())
            self._fixture(each, definitions)
            if definitions:
                arms = [self.trace] if name else [self.trace, Trace()]
                result.add_one_of(arms, definitions[0].function.origin.source.path)
        self.trace = before
        if name is None:
            self._results = results
        return result


def _unread_attributes(cls: Defined) -> Iterator[tuple[str, Value]]:
    """Those that its own code reads count where they end up. The others are there for a base class or a plugin."""
    holders = classes.lineage(cls)
    read = set().union(*(names_spelt(holder.node) for holder in holders))
    for name in dict.fromkeys(name for holder in holders for name in classes.own_names(holder)):
        if name not in read and not name.startswith(("__", "pytestmark")):
            value = classes.find_attribute(cls, name)
            if value and not isinstance(value, Defined):
                yield name, value
