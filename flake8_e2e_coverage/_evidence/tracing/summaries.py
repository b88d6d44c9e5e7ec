"""Proving from names alone that a test cannot show any value, whatever its arguments. Most unit tests cannot.

A clue can hold only if some code that the test can reach spells a word of the clue, or pieces from which such a word
may be put together. Each function is summarised once.
"""

from __future__ import annotations

import ast
import functools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..._infer import classes
from ..._infer.context import Context
from ..._infer.evaluator import Evaluator
from ..._infer.mentions import Meaning, NameResolver, lineage
from ..._infer.values import Call, Defined, Ref, Statement
from ..._source.syntax import Function, dotted_parts, last_name, parameters
from ..taxonomy import EvidenceRules
from . import product
from .pieces import Span, Words

# With these, a test can get at code that it does not name.
_UNNAMED = frozenset({"getfixturevalue", "import_module", "importorskip", "globals"})
# These take a module only to change it.
_PATCHERS = frozenset({"object", "multiple", "reload", "setattr", "hasattr", "delattr"})
_BUILDERS = frozenset({"format", "join", "replace", "dumps"})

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


def _joined(summaries: Iterable[Summary]) -> Summary:
    words, builds, spans, spreading, calls = zip(Summary(), *summaries, strict=True)
    return Summary(any(words), any(builds), frozenset().union(*spans), frozenset().union(*spreading), any(calls))


class Summaries:
    """Serves one checked file."""

    def __init__(self, rules: EvidenceRules, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._words = evaluator.once(Words, lambda: Words(rules))
        self._own: dict[ast.AST, tuple[Summary, list[Code]]] = {}
        self._whole: dict[ast.AST, Summary] = {}

    def of_all(self, codes: Iterable[Code], calls: Iterable[Call]) -> Summary:
        """Summarise what a test starts from. Tests share most of what that names, so it is searched once."""
        starts = [*map(self._own_summary, codes), *(self._summarise([node], context) for node, context in calls)]
        if any(own.has_word for own, _ in starts):
            return Summary(has_word=True)
        return _joined(each for own, named in starts for each in (own, *map(self._whole_summary, named)))

    def may_show(self, summary: Summary, own_files: set[str]) -> bool:
        is_spread = not own_files.isdisjoint(summary.spreading)
        return summary.has_word or is_spread or (summary.builds_strings and self._words.can_be_built(summary.spans))

    def _whole_summary(self, start: Code) -> Summary:
        if start.origin.node not in self._whole:
            reached, found = {start.origin.node}, []
            pending = [start]
            for code in pending:
                known = self._whole.get(code.origin.node)
                own, named = (known, []) if known else self._own_summary(code)
                found.append(own)
                if own.has_word:
                    break
                new = {each.origin.node: each for each in named if each.origin.node not in reached}
                reached.update(new)
                pending += new.values()
            self._whole[start.origin.node] = _joined(found)
        return self._whole[start.origin.node]

    def _own_summary(self, code: Code) -> tuple[Summary, list[Code]]:
        node = code.origin.node
        if node not in self._own:
            work = functools.partial(self._summarise_code, code)
            self._own[node] = work() if code.context.scope.is_temporary else self._evaluator.once((Summary, node), work)
        return self._own[node]

    def _summarise_code(self, code: Code) -> tuple[Summary, list[Code]]:
        if isinstance(code, Statement):
            assert code.context.step is not None
            return self._summarise([code.context.step.statement], code.context)
        node = code.node
        if isinstance(node, ast.ClassDef):
            scope = classes.body_scope(code)
            members: list[Code] = [each for each in lineage(code) if each.node is not node]
            for step in scope.bindings.steps:
                statement, context = step.statement, scope.before(step)
                if not isinstance(statement, Function | ast.ClassDef):
                    members.append(Statement(context.origin(statement), context))
                elif not statement.name.startswith("test") or self._is_called(statement):
                    members.append(Defined(context.origin(statement), statement, context))
            own, named = self._summarise(node.decorator_list, code.context)
            return own._replace(calls_product=not self._evaluator.semantics.follows(code)), [*named, *members]
        if not self._evaluator.semantics.follows(code):
            return self._of_product(code), []
        return self._summarise([node], code.context.enter(code, {}).before(None))

    def _is_called(self, method: Function | ast.ClassDef) -> bool:
        """Tell whether another test may call this one. A test is summarised for itself."""
        return f".{method.name}(" in self._evaluator.source.text

    def _of_product(self, function: Defined) -> Summary:
        assert isinstance(function.node, Function)
        names = [each.arg for each in parameters(function.node)]
        has_word = any(map(self._words.has_name, names)) or product.has_literal_word(function, self._words)
        return Summary(has_word, calls_product=True)

    def _summarise(self, nodes: Iterable[ast.AST], context: Context) -> tuple[Summary, list[Code]]:
        identifiers: set[str | None] = set()
        strings: set[str] = set()
        names: dict[tuple[str, ...], bool] = {}
        builds = spreads = False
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
                builds |= name in _BUILDERS
                patched.update(node.args[:1] if name in _PATCHERS else ())
            elif isinstance(node, ast.keyword | ast.arg):
                identifiers.add(node.arg)
                spreads |= node.arg is None
            elif isinstance(node, ast.Attribute):
                identifiers.add(node.attr)
            elif isinstance(node, ast.BinOp | ast.AugAssign):
                builds |= isinstance(node.op, ast.Add | ast.Mod | ast.Div)
            builds |= kind is ast.FormattedValue
            pending += _parts_that_run(node)
        words = self._words
        if not _UNNAMED.isdisjoint(identifiers) or words.has_any(identifiers, strings):
            return Summary(has_word=True), []
        named: list[Code] = []
        resolver = _ModuleNoticingResolver(self._evaluator)
        for parts, is_patched in names.items():
            resolver.has_met_module = False
            if not _is_plain_local(parts[0], context):
                named += [each for each in resolver.resolve(parts, context) if isinstance(each, Defined | Statement)]
            if resolver.has_met_module and not is_patched:  # any of its names may be taken from it
                return Summary(has_word=True), []
        spreading = frozenset([context.scope.source.path] if spreads else [])
        return Summary(False, builds, words.spans_in(strings), spreading), named


def _parts_that_run(node: ast.AST) -> Iterator[ast.AST]:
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
