"""From the syntax of shell words to their values: quotes, variables, braces and globs."""

from __future__ import annotations

import fnmatch
import functools
import glob
import re
from collections.abc import Iterable, Sequence

from tree_sitter import Node

from ..._config.pytest_arguments import parse_arguments
from ..._model.declarations import UNKNOWN
from ..._support.paths import is_glob
from ..disk import Disk
from ..places import inside, is_foreign, join, move, splits
from .syntax import text_of

# Each value is an array, as in bash. A state without any variables is one that cannot be reached.
Variables = dict[str, tuple[str, ...]]
# Input and output are stored as variables, so that they also become unknown where two branches differ.
STDIN, STDOUT = "<", ">"
# Follows a default that someone who starts the job can override. It folds in a word, but decides no condition.
ASSUMED = "\ue001"
# A state has this variable once the job has set variables whose names cannot be read. It outlives a process.
OPEN_ENVIRONMENT = ">open"
# A value that doubles in a loop becomes unknown at this many characters, which is more than a command line holds.
MAX_VALUE_LENGTH = 500_000
# Braces multiply. Real ones list a handful of files or shards.
_MAX_BRACE_WORDS = 1000
# While a word is expanded, these mark where it splits, that it stays even if empty, and its quoted special characters.
_BREAK, _KEEP = "\ue002", "\ue003"
_QUOTE = str.maketrans("*?[{,", "\ue004\ue005\ue006\ue007\ue008")
_UNQUOTE = {quoted: plain for plain, quoted in _QUOTE.items()} | {ord(_KEEP): None}
_ESCAPE = {quoted: plain and glob.escape(chr(plain)) for quoted, plain in _UNQUOTE.items()}
_BRACES = re.compile(r"\{(?:([^{}]*,[^{}]*)|(\d{1,9})\.\.(\d{1,9})|(-?\w+\.\.[-\w.]+))\}")
_LITERAL = re.compile(r"[\w./:=+-]+")
_SET_BY_CI = ("GITHUB_", "RUNNER_", "BUILDKITE")
_SELECTING = {"-k", "-m", "--ignore", "--ignore-glob", "--deselect", "--e2e-coverage-select", "--collect-only", "--co"}
_OTHER_GLOB_SETTINGS = ("-dotglob", "-nocaseglob", "-noglob", "GLOBIGNORE")


@functools.lru_cache(maxsize=8192)
def _pieces(node: Node, margin: int) -> tuple[list[str], list[Node]]:
    """Split a quoted string into its literal texts and the expansions between them. ``margin`` is a quote's width."""

    def literal(start: int, end: int) -> str:
        return re.sub(r'\\([$`"\\])|\\\n', r"\1", text_of(node, start, end)).translate(_QUOTE)

    texts, position = [], margin
    parts = [child for child in node.named_children if not child.type.endswith("_content")]
    for part in parts:
        # The grammar counts the spaces before an expansion as part of it.
        spaces = len(text_of(part)) - len(text_of(part).lstrip())
        texts.append(literal(position, part.start_byte - node.start_byte + spaces))
        position = part.end_byte - node.start_byte
    return [*texts, literal(position, node.end_byte - node.start_byte - margin)], parts


def plain(text: str) -> str:
    return text.replace(ASSUMED, "")


def merge(first: Variables, second: Variables) -> Variables:
    """Return the state after two branches join. A variable that differs between them becomes partly or all unknown."""
    if not first or not second or first is second:
        return first or second
    merged = dict(first)
    for name in {name for name, _ in first.items() ^ second.items()}:
        is_words = name in first and name in second and name[:1] not in (STDIN, STDOUT, "-") and name != "PWD"
        merged[name] = either(first[name], second[name]) if is_words else (UNKNOWN,)
        if name.startswith("?"):
            del merged[name]
    return merged


def outliving(state: Variables) -> Variables:
    """Return the part of a state that outlives a process: its output and the files that it wrote."""
    return {name: value for name, value in state.items() if name[:1] == STDOUT}


def either(first: Sequence[str], second: Sequence[str]) -> tuple[str, ...]:
    """Return a value that stands for both: the words that they share, around UNKNOWN."""
    if len(first) == len(second) == 1 and " " in first[0] + second[0]:
        return (" ".join(_either_words(first[0].split(), second[0].split())),)
    return _either_words(first, second)


def _either_words(first: Sequence[str], second: Sequence[str]) -> tuple[str, ...]:
    start = _shared(first, second)
    end = _shared(first[start:][::-1], second[start:][::-1])
    middles = [[word for word in words[start : len(words) - end] if plain(word)] for words in (first, second)]
    # An option such as `--cov`, added on one way only, makes no difference to what is selected.
    extra = parse_arguments(middles[0] or middles[1])
    names = "".join(extra.options)
    if all(middles) or extra.paths or extra.possible_paths or _SELECTING & set(extra.options) or UNKNOWN in names:
        return (*first[:start], UNKNOWN, *first[len(first) - end :])
    return tuple(plain(word) + ASSUMED for word in (first if middles[0] else second))


def _shared(first: Sequence[str], second: Sequence[str]) -> int:
    alike = [plain(one) == plain(other) for one, other in zip(first, second, strict=False)]
    return [*alike, False].index(False)


class Expander:
    def __init__(self, disk: Disk) -> None:
        self.disk = disk
        self.variables: Variables = {}
        self.places: dict[str, str] = {}
        # Inside a condition on an empty default, such as `if [ -n "$X" ]`, that default cannot be relied on.
        self.doubts_defaults = False

    def output(self, node: Node) -> str:
        """Return what the commands of a substitution print."""
        raise NotImplementedError

    def get(self, name: str) -> str:
        return plain("".join(self.variables.get(name, ())[:1]))

    def absolute(self, path: str) -> str:
        return join(self.get("PWD"), path)

    def locate(self, path: str) -> str:
        """Return the path from the project's root of what exists here, or nothing."""
        moved = move(self.absolute(path), self.places)
        candidates = [rest for _, rest in splits(moved)] if is_foreign(moved) else [inside(moved)]
        return next((each for each in candidates if each and UNKNOWN not in each and self.disk.kind(each)), "")

    def read(self, path: str) -> str:
        found = self.locate(path)
        return self.disk.text(found) if found else ""

    def words(self, nodes: Iterable[Node]) -> list[str]:
        words = []
        for node in nodes:
            if _LITERAL.fullmatch(text := text_of(node)):
                words.append(text)
                continue
            for braced in _expand_braces(self._expand(node, quoted=False)):
                for field in braced.split(_BREAK):
                    if self.doubts_defaults and field.replace(_KEEP, "") == ASSUMED:
                        words.append(UNKNOWN)
                    elif plain(field):
                        words += self._glob(field)
        return words

    def string(self, node: Node | None) -> str:
        """Expand without splitting or globs, as in an assignment."""
        return self._expand(node, quoted=True).replace(_BREAK, " ").translate(_UNQUOTE) if node else ""

    def pattern(self, node: Node) -> str:
        """Expand a pattern of ``case`` or ``[[ ]]`` for fnmatch. Its quoted parts match themselves."""
        if node.type in ("regex", "extglob_pattern") and re.search("[$\"']", text_of(node)):
            return UNKNOWN  # the grammar has not taken it apart
        return _for_fnmatch(self._expand(node, quoted=False).replace(_BREAK, " "))

    def _fields(self, values: Sequence[str], *, quoted: bool) -> str:
        """Splitting by any other ``IFS`` than the default is not followed."""
        if not quoted and "IFS" in self.variables:
            separators = self.get("IFS")
            if UNKNOWN in separators or not {*separators, *" \t\n"}.isdisjoint("".join(values)):
                return UNKNOWN
        return _fields(values, quoted=quoted)

    def _expand(self, node: Node, *, quoted: bool) -> str:
        kind, text = node.type, text_of(node)
        if kind == "raw_string":
            return _KEEP + text[1:-1].translate(_QUOTE)
        if kind == "ansi_c_string":
            return _KEEP + text[2:-1].replace("\\n", "\n").replace("\\t", "\t").translate(_QUOTE)
        if kind in ("string", "heredoc_body"):
            return self._quoted(node, margin=int(kind == "string"))
        if kind in ("concatenation", "command_name"):
            return self._sequence(node.children, quoted=quoted)
        if kind == "expansion":
            return self._parameter(node, quoted=quoted)
        if kind == "simple_expansion":
            name = text.partition("$")[2]
            values = self.lookup(name)
            return self._fields([UNKNOWN] if values is None else values, quoted=quoted)
        if kind in ("command_substitution", "process_substitution"):
            printed = self.output(node).rstrip("\n")
            return self._fields([printed if kind == "command_substitution" else UNKNOWN], quoted=quoted)
        if node.named_child_count and kind != "brace_expression":
            return UNKNOWN
        text = re.sub(r"^~(?=/|$)", UNKNOWN, text) if text.startswith("~") else text
        return re.sub(r"\\(.)", lambda match: match[1].translate(_QUOTE), text) if "\\" in text else text

    def _sequence(self, nodes: Sequence[Node], *, quoted: bool) -> str:
        """Only inside `${X:-a b}` can there be spaces between and in the parts of one word."""
        result = ""
        for index, node in enumerate(nodes):
            part = self._expand(node, quoted=quoted)
            if index and nodes[index - 1].end_byte < node.start_byte:
                result += " " if quoted else _BREAK
            splits_here = node.type == "word" and not quoted and "\\" not in text_of(node)
            result += part.replace(" ", _BREAK) if splits_here else part
        return result

    def _quoted(self, node: Node, margin: int) -> str:
        texts, parts = _pieces(node, margin)
        result = texts[0]
        for part, text in zip(parts, texts[1:], strict=True):
            result += self._expand(part, quoted=True) + text
        return result if parts else result + _KEEP

    def lookup(self, name: str, index: str = "0") -> Sequence[str] | None:
        """Return nothing for a variable that the files do not set."""
        arguments = self.variables.get("@")
        if name in ("@", "*"):
            name, index = "@", name
        elif name == "#":
            return [UNKNOWN if arguments is None or UNKNOWN in arguments[-1:] else str(len(arguments))]
        elif name.isdecimal() and name != "0":
            name, index = "@", str(int(name[:9]) - 1)
        values = self.variables.get(name)
        if values is None and name == "@" and index in "@*":
            return []
        if values is None:
            return [UNKNOWN] if name.startswith(_SET_BY_CI) or OPEN_ENVIRONMENT in self.variables else None
        if index in ("@", "*"):
            return values if index == "@" else [" ".join(values)]
        if not index.isdecimal():
            return [UNKNOWN]
        # An unknown last item may be any number of items.
        return values[int(index[:9]) :][:1] or [UNKNOWN if UNKNOWN in values[-1:] else ""]

    def _parameter(self, node: Node, *, quoted: bool) -> str:
        """Expand `${...}`."""
        match = re.match(r"\s*\$\{(#(?=\w))?(\w+|[@*#])(?:\[(.*?)\])?(:?[-=+?]|##?|%%?|//?|:|(?=\}))", text_of(node))
        if not match or node.has_error:
            return UNKNOWN
        length, name, index, operator = match.groups()
        values = self.lookup(name, index or "0")
        operand = [child for child in node.children[2:-1] if child.is_named]
        if operator.endswith(("-", "=", "+")):
            joined = "".join(values or ())
            if plain(joined) == UNKNOWN:
                return UNKNOWN
            is_set = bool(plain(joined)) if ":" in operator else bool(values) and joined != ASSUMED
            mark = ASSUMED if values is None or ASSUMED in joined else ""
            if is_set == operator.endswith("+"):
                word = self._sequence(operand, quoted=quoted) + mark
                if operator.endswith("="):
                    self.variables[name] = (word.replace(_BREAK, " ").translate(_UNQUOTE),)
                return _KEEP + word if quoted and index != "@" else word
            return self._fields(values or [], quoted=quoted) + mark
        if values is None or (length and (index != "@" or UNKNOWN in values)):
            return UNKNOWN
        written = text_of(node)[match.end() : -1]
        if length:
            values = [str(len(values))]
        elif operator == ":" and "@" in (name, index) and written.isdecimal() and UNKNOWN not in values:
            values = values[max(0, int(written[:9]) - (name == "@")) :]
        elif operator and not operator.endswith("?"):
            values = [_edit(value, operator, written) for value in values]
        return self._fields(values, quoted=quoted)

    def _glob(self, field: str) -> list[str]:
        word = field.translate(_UNQUOTE)
        if not is_glob(field) or word.startswith("-") or "::" in word or not re.search(r"[*?]|\[.+\]", field):
            return [word]
        parts = plain(field).split("/")
        fixed = next(index for index, part in enumerate(parts) if is_glob(part))
        start = "".join(f"{part}/" for part in parts[:fixed]).translate(_UNQUOTE)
        folder = self.locate(start)
        pattern = _for_fnmatch("/".join(parts[fixed:]))
        is_followed = UNKNOWN not in word + pattern and self.variables.keys().isdisjoint(_OTHER_GLOB_SETTINGS)
        if not folder or not is_followed:
            is_missing = is_followed and inside(move(self.absolute(start), self.places))
            return [word if is_missing else re.sub(r"[*?]+|\[.+\]", UNKNOWN, word)]
        matches = self.disk.glob(f"{glob.escape(folder)}/{pattern}", deep=bool(self.get("-globstar")))
        unmatched = [] if self.get("-nullglob") else [word]
        return [start + match[len(folder) + 1 :] for match in matches] or unmatched


def _fields(values: Sequence[str], *, quoted: bool) -> str:
    if sum(map(len, values)) + len(values) > MAX_VALUE_LENGTH:
        return UNKNOWN
    if quoted:
        return _BREAK.join(_KEEP + value.translate(_QUOTE) for value in values)
    return re.sub(r"\s+", _BREAK, " ".join(values)).replace("{", "{".translate(_QUOTE))


def _for_fnmatch(pattern: str) -> str:
    pattern = pattern.replace("[^", "[!")
    if "[:" in pattern:  # a class such as [[:digit:]]
        return UNKNOWN
    return pattern.translate(_ESCAPE)


def _edit(value: str, operator: str, pattern: str) -> str:
    """Apply `${X#a}`, `${X%a}` or `${X/a/b}`."""
    mark, value = ASSUMED * (ASSUMED in value), plain(value)
    if UNKNOWN in value or operator == ":" or re.search(r"""[$`"'\\]""", pattern):
        return UNKNOWN
    if operator[0] == "/":
        old, _, new = pattern.partition("/")
        is_literal = old and not re.search(r"^[#%]|[*?[]", old) and len(value) * len(new) < MAX_VALUE_LENGTH
        return value.replace(old, new, 1 if operator == "/" else -1) + mark if is_literal else UNKNOWN
    cuts = range(len(value) + 1)
    for cut in cuts if operator in ("#", "%%") else reversed(cuts):
        removed, kept = (value[:cut], value[cut:]) if operator[0] == "#" else (value[cut:], value[:cut])
        if fnmatch.fnmatchcase(removed, pattern):
            return kept + mark
    return value + mark


def _expand_braces(word: str) -> list[str]:
    done, pending = [], [word]
    while pending:
        word = pending.pop()
        if not (match := _BRACES.search(word)):
            done.append(word)
            continue
        if match[4]:  # a range of letters, or one with a step
            pending.append(word[: match.start()] + UNKNOWN + word[match.end() :])
            continue
        items = match[1].split(",") if match[1] else range(int(match[2]), int(match[3]) + 1)
        if not items or len(done) + len(pending) + len(items) > _MAX_BRACE_WORDS:
            return [UNKNOWN]
        width = len(match[2]) if match[2] and match[2].startswith("0") else 0
        pending += [word[: match.start()] + str(item).zfill(width) + word[match.end() :] for item in reversed(items)]
    return done
