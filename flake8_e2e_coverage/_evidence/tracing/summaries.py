"""Proving from names alone that a test cannot show any value, whatever its arguments. Most unit tests cannot.

A clue can hold only if some code that the test can reach spells a word of the clue, or pieces from which such a word
may be put together. Each function is summarised once.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from ..._infer import classes
from ..._infer.context import Context
from ..._infer.evaluator import Evaluator
from ..._infer.mentions import Meaning, NameResolver, lineage
from ..._infer.values import Call, Defined, Ref, Statement
from ..._source.syntax import Definition, Function, dotted_parts, last_name, parameters
from ..taxonomy import EvidenceRules
from . import product
from .pieces import ANY_PIECE, Span, Words

# With these, a test can get at code that it does not name.
_UNNAMED = frozenset({"getfixturevalue", "import_module", "importorskip", "globals"})
# These take a module only to change it.
_PATCHERS = frozenset({"object", "multiple", "reload", "setattr", "hasattr", "delattr"})
_BUILDERS = frozenset({"format", "join", "replace", "dumps", "lower", "upper", "strip", "removesuffix", "split"})

T = TypeVar("T")
Code = Defined | Statement


class Summary(NamedTuple):
    """What some code spells, with or without the code that it names."""

    has_word: bool = False
    builds_strings: bool = False
    # The parts of the clues' words that its strings can cover.
    spans: frozenset[Span] = frozenset()
    # The files in which it has `**arguments`.
    spreading: frozenset[str] = frozenset()
    calls_product: bool = False
    # The methods that it calls, and those of the product's classes in it that spell a word.
    methods: frozenset[str] = frozenset()
    telling_methods: frozenset[str] = frozenset()


def joined_summary(summaries: Iterable[Summary]) -> Summary:
    words, builds, spans, spreading, calls, methods, telling = zip(Summary(), *summaries, strict=True)
    union = frozenset().union
    return Summary(
        any(words), any(builds), union(*spans), union(*spreading), any(calls), union(*methods), union(*telling)
    )


class Search(NamedTuple):
    """What counts as a trace of a clue in one test."""

    # The files in which `**arguments` may hide any setting.
    own_files: frozenset[str]
    # The first pieces of the words that the test's strings may be put together into.
    pieces: frozenset[Span]
    # The methods of the product's classes that spell a word, and that the test may call.
    methods: frozenset[str]

    def finds(self, summary: Summary) -> bool:
        if summary.has_word or not self.own_files.isdisjoint(summary.spreading) or self.methods & summary.methods:
            return True
        return summary.builds_strings if ANY_PIECE in self.pieces else not self.pieces.isdisjoint(summary.spans)


class Summaries:
    """Serves one checked file."""

    def __init__(self, rules: EvidenceRules, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self.words = evaluator.once(Words, lambda: Words(rules))
        self._known: dict[object, Any] = {}

    def of_all(self, codes: Iterable[Code], calls: Iterable[Call]) -> Summary:
        """Summarise what a test starts from. Tests share most of what that names, so it is searched once."""
        return self._with_named(
            [*map(self._own, codes), *(self._summarise([node], context) for node, context in calls)]
        )

    def of_nodes(self, nodes: Iterable[ast.AST], context: Context) -> Summary:
        return self._with_named([self._summarise(nodes, context)])

    def _with_named(self, starts: Iterable[tuple[Summary, list[Code]]]) -> Summary:
        return joined_summary(each for own, named in starts for each in (own, *map(self.of_code, named)))

    def of_code(self, start: Code) -> Summary:
        """Summarise a function, a class or a statement, with all the code that it leads to."""

        def work() -> Summary:
            reached, pending = {start.origin.node}, [start]
            for code in pending:
                new = {each.origin.node: each for each in self._own(code)[1] if each.origin.node not in reached}
                reached.update(new)
                pending += new.values()
            return joined_summary(self._own(code)[0] for code in pending)

        return self.once("whole", start, work)

    def once(self, topic: object, code: Code, work: Callable[[], T]) -> T:
        """Do some work about a piece of code. If that is in another file, the result serves the next file too."""
        key = Summaries, topic, code.origin.node
        if key not in self._known:
            self._known[key] = work() if code.context.scope.is_temporary else self._evaluator.once(key, work)
        result: T = self._known[key]
        return result

    def _own(self, code: Code) -> tuple[Summary, list[Code]]:
        return self.once("own", code, lambda: self._summarise_code(code))

    def _summarise_code(self, code: Code) -> tuple[Summary, list[Code]]:
        if isinstance(code, Statement):
            assert code.context.step is not None
            return self._summarise(own_parts(code.context.step.statement), code.context)
        node = code.node
        if isinstance(node, ast.ClassDef):
            scope = classes.body_scope(code)
            members: list[Code] = [each for each in lineage(code) if each.node is not node]
            for step in scope.bindings.steps:
                statement, context = step.statement, scope.before(step)
                if not isinstance(statement, Function | ast.ClassDef):
                    members.append(Statement(context.origin(statement), context))
                elif not statement.name.startswith("test") or self._is_called(statement, code):
                    members.append(Defined(context.origin(statement), statement, context))
            if not self._evaluator.semantics.follows(code):
                return self._of_product_class(members)
            own, named = self._summarise(node.decorator_list, code.context)
            return own, [*named, *members]
        if not self._evaluator.semantics.follows(code):
            return self._of_product(code), []
        return self._summarise([node], code.context.enter(code, {}).before(None))

    def _is_called(self, method: Function | ast.ClassDef, cls: Defined) -> bool:
        """Tell whether another test may call this one. A test is summarised for itself."""
        return cls.origin.source.may_contain(f".{method.name}(")

    def _of_product_class(self, members: Sequence[Code]) -> tuple[Summary, list[Code]]:
        """The product calls its own methods without showing anything, so only those that test code calls count."""
        methods = [each for each in members if isinstance(each, Defined) and isinstance(each.node, Function)]
        plain = {each.node: each for each in methods if not each.node.name.startswith("__")}
        telling = frozenset(node.name for node, each in plain.items() if self._own(each)[0].has_word)
        return Summary(calls_product=True, telling_methods=telling), [
            each for each in members if each.origin.node not in plain
        ]

    def _of_product(self, function: Defined) -> Summary:
        assert isinstance(function.node, Function)
        names = [each.arg for each in parameters(function.node)]
        has_word = any(map(self.words.has_name, names)) or product.has_literal_word(function, self.words)
        return Summary(has_word, calls_product=True)

    def _summarise(self, nodes: Iterable[ast.AST], context: Context) -> tuple[Summary, list[Code]]:
        identifiers: set[str | None] = set()
        strings: set[str] = set()
        names: dict[tuple[str, ...], bool] = {}
        builds = spreads = False
        methods: set[str] = set()
        patched: set[ast.AST] = set()
        pending = list(nodes)
        while pending:
            node = pending.pop()
            kind = type(node)
            if isinstance(node, ast.Constant):
                if isinstance(node.value, str):
                    strings.add(node.value)
                continue
            if isinstance(node, ast.Name | ast.Attribute) and (parts := dotted_parts(node)):
                identifiers.update(parts)
                names[parts] = names.get(parts, True) and node in patched
                continue
            if isinstance(node, ast.Call):
                name = last_name(node)
                methods.add(name)
                builds |= name in _BUILDERS
                strings.update(["/"] if name in ("join", "Path") else ())
                patched.update(node.args[:1] if name in _PATCHERS else ())
            elif isinstance(node, ast.keyword | ast.arg):
                identifiers.add(node.arg)
                spreads |= node.arg is None
            elif isinstance(node, ast.Attribute):
                identifiers.add(node.attr)
            elif isinstance(node, ast.BinOp | ast.AugAssign):
                builds |= isinstance(node.op, ast.Add | ast.Mod | ast.Div)
                strings.update(["/"] if isinstance(node.op, ast.Div) else ())
            builds |= kind is ast.FormattedValue
            pending += parts_that_run(node)
        words = self.words
        has_word = not _UNNAMED.isdisjoint(identifiers) or words.has_any(identifiers, strings)
        named: list[Code] = []
        resolver = _ModuleNoticingResolver(self._evaluator)
        for parts, is_patched in names.items():
            resolver.has_met_module = False
            if not _is_plain_local(parts[0], context):
                named += [each for each in resolver.resolve(parts, context) if isinstance(each, Defined | Statement)]
            has_word |= resolver.has_met_module and not is_patched  # any of its names may be taken from it
        spreading = frozenset([context.scope.source.path] if spreads else [])
        return Summary(has_word, builds, words.spans_in(strings), spreading, methods=frozenset(methods)), named


def own_parts(statement: ast.stmt) -> list[ast.AST]:
    """Return the parts of a statement, without the blocks that it governs."""
    if isinstance(statement, Definition) or not hasattr(statement, "body"):
        return [statement]
    return [each for each in ast.iter_child_nodes(statement) if not isinstance(each, ast.stmt | ast.excepthandler)]


def parts_that_run(node: ast.AST) -> Iterator[ast.AST]:
    """Leave out annotations, docstrings and the messages of assertions, which the tracer does not read either."""
    if isinstance(node, ast.Assert):
        yield node.test
    elif not isinstance(node, ast.arg | ast.Raise) and not (
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    ):
        unread = getattr(node, "annotation", None), getattr(node, "returns", None)
        yield from (each for each in ast.iter_child_nodes(node) if each not in unread)


def _is_plain_local(name: str, context: Context) -> bool:
    """The statements that bind such a name are part of the function that is being summarised."""
    bindings = context.scope.bindings
    is_local = isinstance(context.scope.body, Function) and bindings.is_local(name)
    return is_local and all(event.kind != "import" for event in bindings.events.get(name, ()))


class _ModuleNoticingResolver(NameResolver):
    has_met_module = False

    def resolve_reference(self, ref: Ref) -> Iterator[Meaning]:
        self.has_met_module |= bool(self._evaluator.imports.module_file(ref))
        return super().resolve_reference(ref)
