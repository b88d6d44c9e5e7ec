"""Deciding whether a script swallows the failure of a test command.

In ``bash -c 'pytest | tee log'`` two commands are running: ``pytest``, and the ``bash`` that started it. The failure is
followed outward from the first, through the syntax around each. It is muted only where it is certainly lost.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from tree_sitter import Node

from ..disk import Disk
from .expansion import ancestors, text_of

# Each of these succeeds, and records nothing that a later command could look at.
_HARMLESS = re.compile(r"true|:|exit 0|(echo|printf)\s[^>|;&`]*")
_COPIES_OUTPUT = re.compile(r"(cat|head|sed|tail|tee|ts)\b")
_READS_STATUS = re.compile(r"\$\{?\?|PIPESTATUS")
_SEQUENCES = ("program", "compound_statement", "subshell", "do_group")
_BRANCHES = ("if_statement", "elif_clause", "else_clause", "case_item")
# These have the status of the last statement inside them.
_TRANSPARENT = ("redirected_statement", "for_statement", "case_statement")


class Running(NamedTuple):
    """A command that has started and not ended. An option counts as set unless it is certainly off."""

    node: Node
    # The file that it is written in, if any, and the text of its script.
    path: str
    text: str
    has_errexit: bool
    has_pipefail: bool


def muting(stack: Sequence[Running], disk: Disk) -> str:
    """Return what mutes the innermost command and what to write instead, or "" if its failure may count."""
    for running in reversed(stack):
        # The other steps of a workflow may look at the failure too.
        outcome = _outcome(running._replace(text=disk.text(running.path)) if running.path else running)
        if outcome != "fails":
            return outcome
    return ""


def _outcome(running: Running) -> str:
    """Return "fails" if the command's script or function fails with it, "" if that is not known, or what mutes it."""
    node, ends_script = running.node, running.has_errexit
    if _is_watched(running):
        return ""
    while (parent := node.parent) and parent.type != "function_definition":
        later = _later_statements(node)
        if node.next_sibling and node.next_sibling.type == "&":
            return ""
        if parent.type == "pipeline" and later and not running.has_pipefail:
            return _lost_in_pipe(later, running)
        if parent.type == "list" and later:
            if parent.children[1].type == "||":
                words = text_of(later[-1])
                return f"`|| {words}` hides its failure; remove that" if _HARMLESS.fullmatch(words) else ""
            ends_script = False  # `set -e` ignores a failure before `&&`
        elif parent.type in _SEQUENCES + _BRANCHES:
            if _is_condition(node):
                return ""
            if later and not ends_script:
                return _lost_in_sequence(later[0], running)
            ends_script |= running.has_errexit and parent.type == "subshell"
        elif parent.type not in ("pipeline", "list", *_TRANSPARENT):
            return ""
        node = parent
    return "fails"


def _is_watched(running: Running) -> bool:
    *_, root = running.node, *ancestors(running.node)
    rest = text_of(root, running.node.end_byte - root.start_byte)
    return bool(_READS_STATUS.search(rest) or re.search(r"trap .*\bERR\b", running.text)) or "SHELLOPTS" in running.text


def _later_statements(node: Node) -> list[Node]:
    later = []
    sibling = node.next_named_sibling
    while sibling and not sibling.type.endswith("_clause"):
        if sibling.type != "comment":
            later.append(sibling)
        sibling = sibling.next_named_sibling
    return [] if node.type.endswith("_clause") else later


def _is_condition(node: Node) -> bool:
    assert node.parent
    return any(child.type == "then" and child.start_byte > node.start_byte for child in node.parent.children)


def _lost_in_pipe(later: Sequence[Node], running: Running) -> str:
    words = text_of(later[-1])
    if not all(_COPIES_OUTPUT.match(text_of(each)) for each in later) or _searches_a_log(running):
        return ""
    return f"`| {words}` hides its failure; put `set -o pipefail` before it"


def _lost_in_sequence(following: Node, running: Running) -> str:
    if re.fullmatch("exit|return", text_of(following)) or _searches_a_log(running):
        return ""
    if running.has_errexit:
        return "`&&` hides its failure from `set -e`; put the commands on lines of their own"
    return f"`{text_of(following).splitlines()[0][:40]}` runs after it fails; put `set -e` before it"


def _searches_a_log(running: Running) -> bool:
    """Tell whether the file may look for failures in the output, as with ``grep -q FAILED log``."""
    return bool(re.search(r"(?i)\b(e?grep|awk|rg)\b.*(fail|error|passed)", running.text))
