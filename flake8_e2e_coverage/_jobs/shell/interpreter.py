"""Following a job's shell text without running it.

For ``D=a; if ready; then cd tests; pytest $D; D=b; fi; pytest $D`` both branches of the ``if`` are followed.
The first command is ``pytest a`` in ``tests``. After the ``if``, ``D`` and the folder differ between the branches, so
both are UNKNOWN. A *state* is a dict of variables, and the empty state stands for code that cannot be reached.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence

from tree_sitter import Node

from ..._model.declarations import UNKNOWN
from ..._support.errors import UserError
from ..._support.yaml_files import MAX_CHARACTERS
from ..commands import PROJECT, Command
from ..disk import Disk
from ..places import ELSEWHERE
from . import builtin_commands, conditions
from .conditions import MANUAL
from .expansion import OPEN_ENVIRONMENT, STDIN, STDOUT, Expander, Variables, merge, outliving, plain
from .found import add_misread
from .replay import Replay
from .syntax import Script, Site, parse, text_of
from .utilities import is_idle, note_change

# How deeply scripts, functions and `bash -c` may nest. Real jobs reach about six levels.
MAX_DEPTH = 25
# The statements followed for one combination of a job's matrix. Thirty commands for each of a thousand files fit.
MAX_STATEMENTS = 100_000
# A `while` loop that parses arguments makes one pass for each. Variables that change after this many become unknown.
_MAX_PASSES = 50
# An empty state means "not reachable". This dummy output keeps a reachable state from becoming empty in outliving.
_REACHED: Variables = {">>": ()}
# Made-up paths for $GITHUB_ENV and $GITHUB_OUTPUT. Writing `A=1` to $GITHUB_ENV sets the variable ">/GITHUB_ENV/A".
ENV_FILE, OUTPUT_FILE = "/GITHUB_ENV", "/GITHUB_OUTPUT"
_START = {"CI": "true", "GITHUB_ENV": ENV_FILE, "GITHUB_OUTPUT": OUTPUT_FILE}
_START |= {"GITHUB_WORKSPACE": PROJECT, "BUILDKITE_BUILD_CHECKOUT_PATH": PROJECT}
# Commands that test something, and so may fail. Any other command before `&&` is expected to succeed.
_QUESTION = re.compile(r"(^|&&|\|)\s*(\[|!|\(\(|(test|grep|command|which|type|hash)\s)")
# A statement that can end the script or the loop's pass without a failure.
_LEAVES_QUIETLY = re.compile(r"(?m)\b((exit|return)( 0)?|continue|break)\s*($|[;}])")
# The options of a shell in which every failure counts. They are assumed where the real ones are not known.
STRICT = ("-e", "-o", "pipefail")
_OPTION_LETTERS = {"a": "allexport", "e": "errexit", "f": "noglob"}


class Shell(Expander):
    """The state of one run of a job: its variables and functions, and the test commands found so far."""

    def __init__(self, disk: Disk) -> None:
        super().__init__(disk)
        self.commands: list[Command] = []
        self.variables = {"PWD": (PROJECT,), **_REACHED}
        self.exported = {"PWD", STDIN}
        self.functions: dict[str, tuple[Script, Node]] = {}
        self.script = Script("")
        # The stack of commands being followed, outermost first, and the stack of script and function names.
        self.sites: list[Site] = []
        self.calls: list[str] = []
        # The state at each pending `exit`, `return`, `break` or `continue`. _land merges it in at the jump's target.
        self.jumps: dict[str, Variables] = {}
        # The outer values of the current function's `local` variables.
        self.shadowed: dict[str, tuple[str, ...] | None] = {}
        self._repeated: Sequence[Node] = ()
        self.replay = Replay(self)
        self.statements = self.unknown_commands = 0
        for path in re.findall(r"(?m)^\s*path\s*=\s*(\S+)", disk.text(".gitmodules")):
            self.places[self.absolute(path)] = ELSEWHERE

    def step(
        self, script: Script, env: Mapping[str, str] = {}, folder: str = PROJECT, options: Sequence[str] = STRICT
    ) -> None:
        """Follow one step of a job."""

        def follow() -> None:
            with self.child():
                self.export({**_START, **env, "PWD": folder})
                self.execute(script, f"{PROJECT}/{script.path}", None, options)

        self.replay.step((script.text, script.path, tuple(script.lines), *env.items(), folder, tuple(options)), follow)

    def execute(self, script: Script, path: str, arguments: Sequence[str] | None, options: Sequence[str]) -> None:
        """Follow a script in a shell of its own."""
        with self.process(options):
            self.restore({"0": (path,), "BASH_SOURCE": (path,), "@": None if arguments is None else tuple(arguments)})
            self.follow(script, name="" if arguments is None else path)

    @contextlib.contextmanager
    def process(self, options: Sequence[str]) -> Iterator[None]:
        """Enter a new shell, which has its own options and sees only exported variables."""
        with self.child():
            # Other variables become unknown, not empty, because a script that is not followed may have exported them.
            self.forget([name for name in self.variables if name not in self.exported])
            self.restore({name: None for name in self.variables if name == "IFS" or re.match(r"-\w", name)})
            if "PYTEST_ADDOPTS" not in self.exported:
                self.restore({"PYTEST_ADDOPTS": ("",)})
            self.set_options(options)
            yield

    def set_options(self, words: Sequence[str]) -> None:
        """Apply the words of ``set`` or ``bash``, such as ``-eo pipefail``."""
        for word, following in itertools.pairwise([*words, ""]):
            if word == UNKNOWN:
                self.restore({"-errexit": (UNKNOWN,), "-pipefail": (UNKNOWN,)})
            for letter in word[1:] if re.fullmatch(r"[-+][A-Za-z]+", word) else "":
                if name := following if letter in "oO" else _OPTION_LETTERS.get(letter):
                    self.restore({f"-{name}": ("on",) if word[0] == "-" else None})

    def source(self, script: Script, path: str, arguments: Sequence[str]) -> None:
        given = {"BASH_SOURCE": (path,), "@": tuple(arguments)} if arguments else {"BASH_SOURCE": (path,)}
        saved = {name: self.variables.get(name) for name in given}
        self.restore(given)
        self.follow(script, name=path)
        self.restore(saved)

    def doubt_the_rest(self, cause: str) -> None:
        """Make the test commands that follow unreadable, until this subshell or branch ends."""
        self.restore({f"?{cause}": ("",)})

    def export(self, env: Mapping[str, str]) -> None:
        self.variables.update({name: (value,) for name, value in env.items()})
        self.exported = self.exported | set(env)

    @contextlib.contextmanager
    def child(self) -> Iterator[None]:
        """Enter a subshell. Afterwards its variables are dropped, and its output and written files are kept."""
        outer = self.variables, self.functions, self.exported, self.jumps, self.shadowed
        self.variables, self.jumps, self.shadowed = dict(self.variables), {}, {}
        yield
        written = functools.reduce(merge, map(outliving, self.jumps.values()), outliving(self.variables))
        self.variables, self.functions, self.exported, self.jumps, self.shadowed = outer
        self.variables.update(written)

    def follow(self, script: Script, body: Node | None = None, name: str = "") -> None:
        """Follow a whole script, or the body of one of its functions, without starting a subshell."""
        if name and self.calls.count(name) > 1:  # deeper recursion is taken to repeat the first level
            return
        if len(self.calls) >= MAX_DEPTH:
            raise UserError(f"its scripts and functions call each other more than {MAX_DEPTH} deep")
        if len(script.text) > MAX_CHARACTERS:
            raise UserError(f"{script.path or 'a script'} has more than {MAX_CHARACTERS:,} characters")
        outer, returned, found = self.script, self.jumps.pop("return", {}), len(self.commands)
        self.script = script
        self.calls.append(name)
        node = body or parse(script.text)
        if body:
            self.replay.note_names(text_of(body), has_own_arguments=True)
            self.run(body)
        for statement in () if body else node.named_children:
            if self.variables and statement.type != "comment":
                self.replay.statement(statement)
        if not body and node.has_error:
            add_misread(self, node, found)
        self._land("return")
        self.calls.pop()
        self.script, self.jumps["return"] = outer, returned

    def follow_text(self, text: str) -> None:
        """Follow text that a command has built, such as the argument of ``eval``."""
        self.follow(Script(text))

    def write(self, text: str) -> None:
        if STDOUT in self.variables:
            self.variables[STDOUT] = (self.variables[STDOUT][0] + text,)

    def save(self, path: str, text: str, *, append: bool) -> None:
        """Remember text written to a file that a later step may read as variables, as a script or as settings."""
        if path in (ENV_FILE, OUTPUT_FILE):
            values = dict.fromkeys(re.findall(r"([\w-]+)(?:=|<<)", text_of(self.sites[-1].node)), UNKNOWN)
            if path == ENV_FILE and not values and UNKNOWN in text:  # cat .env >> $GITHUB_ENV
                with self.child():
                    values = dict.fromkeys(self.open_environment(text_of(self.sites[-1].node)), UNKNOWN)
            for name, block, value in re.findall(r"(?m)^([\w-]+)(?:<<(?s:(\S+)\n.*?\n\2)|=(.*))$", text):
                values[name] = UNKNOWN if block else value
            self.variables.update({f"{STDOUT}{path}/{name}": (value,) for name, value in values.items()})
        elif path and not path.startswith("/dev/"):
            note_change(self, path)
            if path.endswith((".sh", "pytest.ini")) or "pytest" in text:
                self.variables[STDOUT + self.absolute(path)] = ((self.written(path) if append else "") + text,)

    def written(self, path: str) -> str:
        return self.get(STDOUT + self.absolute(path))

    def take_saved(self, path: str) -> dict[str, str]:
        names = [name for name in self.variables if name.startswith(f"{STDOUT}{path}/")]
        return {name.rpartition("/")[2]: self.variables.pop(name)[0] for name in names}

    @contextlib.contextmanager
    def _capture(self) -> Iterator[list[str]]:
        printed: list[str] = []
        outer, self.variables[STDOUT] = self.variables.get(STDOUT), ("",)
        yield printed
        printed.append(self.variables.get(STDOUT, (UNKNOWN,))[0])
        self.restore({STDOUT: outer})

    def restore(self, saved: Mapping[str, tuple[str, ...] | None]) -> None:
        for name, value in saved.items():
            if value is None:
                self.variables.pop(name, None)
            elif self.variables:
                self.variables[name] = value

    def output(self, node: Node) -> str:
        with self._capture() as printed, self.child():
            self._block(node.named_children)
        return UNKNOWN if text_of(node).lstrip("$( ").startswith("<") else printed[0]

    def _land(self, *jumps: str) -> None:
        for jump in jumps:
            self.variables = merge(self.variables, self.jumps.pop(jump, {}))

    def _block(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            self.run(node)

    def run(self, node: Node, redirects: Sequence[Node] = ()) -> None:
        if not self.variables or node.type == "comment":
            return
        doubted, was_manual = self.doubts_defaults, MANUAL in self.variables
        if node.next_sibling and node.next_sibling.type == "&":
            with self.child():
                self.variables = merge(*self._outcomes(node, redirects))
            return
        success, failure = self._outcomes(node, redirects)
        while node.type == "redirected_statement":
            node = node.children[0]
        expected = node.type == "list" and node.children[1].type == "&&" and not _QUESTION.search(text_of(node))
        self.variables = success if expected and success else merge(success, failure)
        # After `[ -z "$TOKEN" ] && exit 1`, the variable is one that the job is given in some other way.
        if MANUAL in self.variables and not was_manual and not _LEAVES_QUIETLY.search(text_of(node)):
            self.restore({MANUAL: None})
        # A test of an input puts its default in doubt only inside this statement, unless the statement can leave early.
        if self.doubts_defaults and not re.search(r"\b(exit|return|continue)\b", text_of(node)):
            self.doubts_defaults = doubted

    def _outcomes(self, node: Node, redirects: Sequence[Node] = ()) -> tuple[Variables, Variables]:
        """Follow a statement. Return the state after its success and the state after its failure."""
        self.statements += 1
        if self.statements > MAX_STATEMENTS:
            raise UserError(f"a job takes more than {MAX_STATEMENTS:,} shell statements")
        parts = [child for child in node.named_children if child.type != "comment"]
        if not self.variables:
            return {}, {}
        if node.type == "redirected_statement" and node.child_by_field_name("body"):
            # The grammar gives the redirections of `a && b > file` to the whole list.
            return self._outcomes(parts[0], [*parts[1:], *redirects])
        if node.type == "negated_command":
            return self._outcomes(parts[0], redirects)[::-1]
        if node.type == "list":
            before = len(self.commands)
            success, failure = self._outcomes(parts[0])
            is_and, between = node.children[1].type == "&&", len(self.commands)
            self.variables = dict(success if is_and else failure)
            second = self._outcomes(parts[-1], redirects)
            if not is_and and between > before and not _QUESTION.search(text_of(parts[0])):
                del self.commands[between:]  # these run only after tests have failed
            return (second[0], merge(failure, second[1])) if is_and else (merge(success, second[0]), second[1])
        status = None
        if node.type == "pipeline":
            self._pipeline(parts, redirects)
        elif redirects := [*redirects, *node.children_by_field_name("redirect")]:
            self._redirected(node, parts, redirects)
        else:
            status = self._statement(node, parts)
            if status is None and (node.type == "test_command" or text_of(node).startswith("((")):
                return conditions.undecided(self, text_of(node), lambda: conditions.truth(self, parts[0]))
        return {} if status is False else self.variables, {} if status else self.variables

    def _pipeline(self, parts: Sequence[Node], redirects: Sequence[Node] = (), piped: str | None = None) -> None:
        for part in parts:
            with self._capture() as printed, self.child():
                self.export({} if piped is None else {STDIN: piped})
                self.run(part, redirects if part is parts[-1] else ())
            piped = printed[0]
        self.write(piped or "")

    def _redirected(self, node: Node, parts: Sequence[Node], redirects: Sequence[Node]) -> None:
        # The grammar puts all that follows `<<END` on its line inside the here-document, and later arguments inside
        # the redirection.
        inner = [child for each in redirects if each.type == "heredoc_redirect" for child in each.named_children]
        outer, target, append = self.variables.get(STDIN), "", False
        arguments = []
        self._enter((node.parent or node) if inner else node)
        for each in [*redirects, *inner]:
            destination = each.children_by_field_name("destination")
            arguments += destination[1:] + (each.children_by_field_name("argument") if each in redirects else [])
            if each.type == "heredoc_body":
                is_literal = re.match(r"""\d*<<-?\s*["'\\]""", text_of(each.parent))
                self.variables[STDIN] = (text_of(each) if is_literal else self.string(each),)
            elif each.type == "herestring_redirect":
                self.variables[STDIN] = (self.string(each.children[-1]),)
            elif destination and (arrow := re.match(r"[1&]?(>>?)|<", text_of(each))):
                path = plain(self.string(destination[0]))
                target, append = (path, arrow[1] == ">>") if arrow[1] else (target, append)
        piped = [child for each in inner if each.type == "pipeline" for child in each.named_children]
        with self._capture() if target or piped else contextlib.nullcontext([""]) as printed:
            self._statement(node, [*parts, *arguments] if node.type == "command" else parts)
        self.restore({STDIN: outer})
        if self.variables:
            self.save(target, printed[0], append=append)
            self._pipeline(piped, piped=printed[0] if piped else None)
        self.sites.pop()
        self._block([right for each in redirects for right in each.children_by_field_name("right")])

    def _statement(self, node: Node, parts: Sequence[Node]) -> bool | None:
        """Follow a statement. Return True if it surely succeeds, False if it surely fails, and otherwise None."""
        kind = node.type
        if kind == "command":
            return self._command(node, parts)
        if kind == "test_command" and parts and node.children[0].type != "((":
            return None if re.search(r"\s-[ao]\s", text_of(node)) else conditions.truth(self, parts[0])
        if kind == "variable_assignment":
            builtin_commands.assign(self, node)
            return None if re.search(r"\$\(|`", text_of(node)) else True
        if kind in ("declaration_command", "unset_command"):
            builtin_commands.declare(self, node, parts)
        elif kind == "function_definition":
            self.functions = {**self.functions, text_of(parts[0]): (self.script, parts[1])}
        elif kind == "if_statement":
            self._if(node)
        elif kind == "case_statement":
            self._case(parts)
        elif kind in ("for_statement", "while_statement", "c_style_for_statement"):
            self._loop(node, parts)
        elif kind == "subshell":
            with self.child():
                self._block(parts)
        elif node.child_count and node.children[0].type == "((":
            if re.search(r"\+\+|--|(?<![=!<>])=(?!=)|<<=|>>=", text_of(node)):
                self.forget(re.findall(r"\w+", text_of(node)))
        else:
            self._block(parts)
        return None

    def forget(self, names: Sequence[str]) -> None:
        self.variables.update({name: (UNKNOWN,) for name in names if name.isidentifier()})

    def open_environment(self, statement: str) -> list[str]:
        """Note a statement that sets variables whose names cannot be read. Return those that its files assign."""
        texts = map(self.read, re.findall(r"[\w./-]+", statement))
        names = re.findall(r"(?m)^(?:export )?(\w+)=", "\n".join(texts))
        self.forget(names)
        self.exported = self.exported | set(names)
        self.restore({OPEN_ENVIRONMENT: ("on",)})
        return names

    def _if(self, node: Node) -> None:
        ends: Variables = {}
        for clause in [node, *(child for child in node.children if child.type in ("elif_clause", "else_clause"))]:
            children = [each for each in clause.children if each.type != "comment" and "_clause" not in each.type]
            then = next((index for index, child in enumerate(children) if child.type == "then"), 0)
            success, failure = self._condition([child for child in children[:then] if child.is_named])
            self.variables = dict(success)
            self._block([child for child in children[then:] if child.is_named])
            ends, self.variables = merge(ends, self.variables), failure
        self.variables = merge(ends, self.variables)

    def _condition(self, nodes: Sequence[Node]) -> tuple[Variables, Variables]:
        self._block(nodes[:-1])
        return self._outcomes(nodes[-1]) if nodes else (self.variables, {})

    def _case(self, parts: Sequence[Node]) -> None:
        ends: Variables = {}
        falling: Variables = {}
        for item in parts[1:]:
            patterns = item.children_by_field_name("value")
            decide = functools.partial(conditions.matches, self, parts[0], patterns)
            if (status := self.variables and decide()) is None:
                success, failure = conditions.undecided(self, " ".join(map(text_of, [parts[0], *patterns])), decide)
            else:
                success, failure = (self.variables, {}) if status else ({}, self.variables)
            self.variables = dict(merge(success, falling))
            self._block([child for child in item.named_children if child not in patterns])
            falling = self.variables if item.child_by_field_name("fallthrough") else {}
            ends, self.variables = merge(ends, self.variables), failure
        self.variables = merge(ends, self.variables)

    def _loop(self, node: Node, parts: Sequence[Node]) -> None:
        outer = {jump: self.jumps.pop(jump, {}) for jump in ("break", "continue")}

        def make_pass(entering: Variables, leaving: Variables) -> None:
            self.jumps["break"] = merge(self.jumps.get("break", {}), dict(leaving))
            self.variables = dict(entering)
            self.run(parts[-1])
            self._land("continue")

        if node.type == "for_statement":
            listed = any(child.type == "in" for child in node.children)
            words = self.words(parts[1:-1]) if listed else self.variables.get("@", (UNKNOWN,))
            repeated = self._repeated
            for word, following in itertools.pairwise([*words, UNKNOWN]):
                self._repeated = repeated if UNKNOWN in following else (*repeated, parts[-1])
                entering = {**self.variables, text_of(parts[0]): (word,)} if self.variables else {}
                make_pass(entering, self.variables if UNKNOWN in word else {})
        elif node.type == "c_style_for_statement":
            self.forget(re.findall(r"(\w+)\s*=", text_of(node).partition(";")[0]))
            make_pass(self.variables, self.variables)
        else:
            undecided = 0
            for number in range(1, _MAX_PASSES + 1):
                before = dict(self.variables)
                success, failure = self._condition(parts[:-1])[:: -1 if node.children[0].type == "until" else 1]
                make_pass(success, failure)
                undecided += bool(failure or self.jumps["break"])
                if not self.variables or self.variables == before or undecided > 1 or number == _MAX_PASSES:
                    self.variables = merge(before, self.variables) if self.variables else {}
                    break
        self._land("break")
        self.jumps.update(outer)

    def _command(self, node: Node, parts: Sequence[Node]) -> bool | None:
        name = text_of(parts[0]) if parts else ""
        is_unheard = STDOUT not in self.variables and name not in self.functions
        if is_unheard and is_idle(name) and not re.search(r"[$<]\(|`|:=", text_of(node)):
            return None
        assignments = [part for part in parts if part.type == "variable_assignment"]
        words = self.words(part for part in parts if part not in assignments and "_redirect" not in part.type)
        if words and re.search(r"[@+!?*]$", text_of(node)) and text_of(node.next_sibling).startswith("("):
            words[-1] = re.sub(r"[*?[].*|.$", "", words[-1], count=1) + UNKNOWN  # a pattern of `shopt -s extglob`
        saved = {name: self.variables.get(name) for name in (text_of(each.children[0]) for each in assignments)}
        for assignment in assignments:
            builtin_commands.assign(self, assignment)
        outer, self.exported = self.exported, self.exported | set(saved) if saved else self.exported
        self._enter(node)
        status = builtin_commands.call(self, [*words, UNKNOWN] if node.has_error else words) if words else None
        self.sites.pop()
        if saved:
            self.restore(saved)
            self.exported = outer
        return status

    def _enter(self, node: Node) -> None:
        options = "-errexit" in self.variables, "-pipefail" in self.variables
        self.sites.append(Site(self.script, node, *options, self._repeated))
