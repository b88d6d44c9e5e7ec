"""The shell's conditions: deciding them, and otherwise noting what each way through one takes."""

from __future__ import annotations

import fnmatch
import glob
import operator
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from tree_sitter import Node

from ..._model.declarations import UNKNOWN
from ..._taxonomy.formulas import any_true
from ..places import ELSEWHERE, inside
from . import settable
from .expansion import ASSUMED, OPEN_ENVIRONMENT, Expander, Variables, plain
from .syntax import ancestors, text_of

if TYPE_CHECKING:
    from .interpreter import Shell

_COMPARISONS = {f"-{name}": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
# A condition on a file or on a program's result. Either way through it counts.
_ASKS_THE_MACHINE = re.compile(r"(?<!\S)-([b-hkprstuwxLS]|[no]t|ef)\s|\$[(?]|`")
# A variable whose name starts with "?" says how the current statement was reached. It ends where two branches join.
# This one names the variables that a person must set to get here.
MANUAL = "?manual"


def truth(shell: Expander, node: Node) -> bool | None:
    """Return the result of the expression in a ``[ ]`` or ``[[ ]]``, or None if it is not certain."""
    operands = [child for child in node.named_children if child.type != "test_operator"]
    sign = text_of(node.child_by_field_name("operator"))
    if sign in ("&&", "||"):
        results = {truth(shell, operand) for operand in operands}
        return sign == "||" if (sign == "||") in results else None if None in results else sign == "&&"
    if sign == "!" and operands:
        result = truth(shell, operands[0])
        return None if result is None else not result
    if node.type not in ("unary_expression", "binary_expression"):
        return compare(shell, shell.string(node), "!=", "")
    values = [shell.string(operand) for operand in operands]
    if sign in ("=", "==", "!=") and len(values) == 2:
        is_pattern = any(each.type == "test_command" and text_of(each)[:2] == "[[" for each in ancestors(node))
        values[1] = shell.pattern(operands[1]) if is_pattern else glob.escape(values[1])
    if sign in ("-n", "-z") and values:
        return compare(shell, values[0], "==" if sign == "-z" else "!=", "")
    if sign in ("-e", "-f", "-d") and values and inside(path := shell.absolute(plain(values[0]))):
        if not shell.locate(path):  # the script checks for this path, so its absence is no finding
            shell.places.setdefault(path, ELSEWHERE)
        elif sign != "-e":
            return (shell.disk.kind(shell.locate(path)) == "file") == (sign == "-f")
    return compare(shell, values[0], sign, values[1]) if len(values) == 2 else None


def matches(shell: Expander, subject: Node, patterns: Sequence[Node]) -> bool | None:
    """Tell whether the subject of a ``case`` fits an item's patterns."""
    return any_true([compare(shell, shell.string(subject), "==", shell.pattern(each)) for each in patterns])


def compare(shell: Expander, left: str, sign: str, right: str) -> bool | None:
    shell.doubts_defaults |= ASSUMED in (left, right)
    if sign == "==" and right == "*":
        return True
    if re.search(f"[{UNKNOWN}{ASSUMED}(]", left + right):
        return None
    if sign in ("=", "==", "!="):
        return fnmatch.fnmatchcase(left, right) == (sign != "!=")
    if sign in _COMPARISONS and re.fullmatch(r"\d{1,18} \d{1,18}", f"{left} {right}"):
        return bool(_COMPARISONS[sign](int(left), int(right)))
    return None


def undecided(shell: Shell, text: str, decide: Callable[[], bool | None]) -> tuple[Variables, Variables]:
    """Return the states after a test that ``decide`` cannot settle. Each notes what it takes to get there."""
    state = shell.variables
    if not state or UNKNOWN in text or _ASKS_THE_MACHINE.search(text):
        return state, state
    is_arithmetic = text.startswith("((")
    names = re.findall(r"[A-Za-z_]\w*" if is_arithmetic else r"\$\{?#?(\w+|[@*#])", text)
    values = {name: UNKNOWN if (found := shell.lookup(name)) is None else "".join(found) for name in names}
    if not re.search(f"[{UNKNOWN}{ASSUMED}]", "".join(values.values())):
        return _in_doubt(state, text)  # the files settle it, in a way that is not followed
    unset = [name for name, value in values.items() if name not in state or ASSUMED in value]
    if MANUAL in state or not unset or is_arithmetic or re.search(r"\s-[ao]\s", text):
        return state, state
    if any(settable.may_be_set(name, shell.disk, shell.script.text) for name in unset):
        return state, state
    shell.variables = state | {name: tuple(map(plain, state.get(name, ("",)))) for name in unset}
    by_default = decide()
    shell.variables = state
    if by_default is None:
        return state, state
    if OPEN_ENVIRONMENT in state:
        return _in_doubt(state, text)
    manual = {**state, MANUAL: tuple(unset)}
    return (state, manual) if by_default else (manual, state)


def _in_doubt(state: Variables, condition: str) -> tuple[Variables, Variables]:
    key = "?" + " ".join(condition.split())
    return {**state, key: ("true",)}, {**state, key: ("false",)}
