"""Deciding whether a script swallows the failure of a test command.

In ``bash -c 'pytest | tee log'`` two commands are running: ``pytest``, and the ``bash`` that started it. The failure is
followed outward from the first, through the syntax around each. It is muted only where it is certainly lost.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from tree_sitter import Node

from ..disk import Disk
from .syntax import Script, Site, ancestors, text_of

# Each of these succeeds, and records nothing that a later command could look at.
_HARMLESS = re.compile(r"true|:|exit 0|(echo|printf)\s[^>|;&`]*")
_COPIES_OUTPUT = re.compile(r"(cat|head|sed|tail|tee|ts)\b")
_READS_STATUS = re.compile(r"\$\{?\?|PIPESTATUS")
_SEQUENCES = ("program", "compound_statement", "subshell", "do_group")
_BRANCHES = ("if_statement", "elif_clause", "else_clause", "case_item")
# These have the status of the last statement inside them.
_TRANSPARENT = ("redirected_statement", "for_statement", "case_statement")


def muting(sites: Sequence[Site], disk: Disk) -> str:
    """Return what mutes the innermost command and what to write instead, or "" if its failure may count."""
    for site in reversed([each for each in sites if each.node.type == "command"]):
        # The other steps of a workflow may look at the failure too.
        whole = Script(disk.text(site.script.path)) if site.script.path else site.script
        if (outcome := _outcome(site._replace(script=whole))) != "fails":
            return outcome
    return ""


def _outcome(site: Site) -> str:
    """Return "fails" if the command's script or function fails with it, "" if that is not known, or what mutes it."""
    node, ends_script = site.node, site.has_errexit
    if _is_watched(site) or text_of(node).startswith("exec "):
        return ""
    while (parent := node.parent) and parent.type != "function_definition":
        later = _later_statements(node)
        if node.next_sibling and node.next_sibling.type == "&":
            return ""
        if parent.type == "pipeline" and later and not site.has_pipefail:
            return _lost_in_pipe(later, site)
        if parent.type == "list" and later:
            if parent.children[1].type == "||":
                words = text_of(later[-1])
                return f"`|| {words}` hides its failure; remove that" if _HARMLESS.fullmatch(words) else ""
            ends_script = False  # `set -e` ignores a failure before `&&`
        elif parent.type in _SEQUENCES + _BRANCHES:
            if _is_condition(node):
                return ""
            if later and not ends_script:
                return _lost_in_sequence(later[0], site)
            if parent in site.repeated and not ends_script:
                return _lost_in_loop(parent, site)
            ends_script |= site.has_errexit and parent.type == "subshell"
        elif parent.type not in ("pipeline", "list", *_TRANSPARENT):
            return ""
        node = parent
    return "fails"


def _is_watched(site: Site) -> bool:
    *_, root = site.node, *ancestors(site.node)
    rest = text_of(root, site.node.end_byte - root.start_byte)
    return (
        bool(_READS_STATUS.search(rest) or re.search(r"trap .*\bERR\b", site.script.text))
        or "SHELLOPTS" in site.script.text
    )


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


def _lost_in_pipe(later: Sequence[Node], site: Site) -> str:
    words = text_of(later[-1])
    if not all(_COPIES_OUTPUT.match(text_of(each)) for each in later) or _searches_a_log(site):
        return ""
    return f"`| {words}` hides its failure; put `set -o pipefail` before it"


def _lost_in_sequence(following: Node, site: Site) -> str:
    if re.fullmatch("exit|return", text_of(following)) or _searches_a_log(site):
        return ""
    if site.has_errexit:
        return "`&&` hides its failure from `set -e`; put the commands on lines of their own"
    return f"`{text_of(following).splitlines()[0][:40]}` runs after it fails; put `set -e` before it"


def _lost_in_loop(body: Node, site: Site) -> str:
    if _READS_STATUS.search(text_of(body)) or _searches_a_log(site):
        return ""
    return "the loop goes on after it fails; put `|| exit 1` after it"


def _searches_a_log(site: Site) -> bool:
    """Tell whether the file may look for failures in the output, as with ``grep -q FAILED log``."""
    return bool(re.search(r"(?i)\b(e?grep|awk|rg)\b.*(fail|error|passed)", site.script.text))
