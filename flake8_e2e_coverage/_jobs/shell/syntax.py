"""Shell text, its syntax tree, and the place of a command in it."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from ..._model.declarations import UNKNOWN
from ..commands import PROJECT

# The grammar would take UNKNOWN for the end of the text, and PROJECT for redirections.
_PARSED_UNKNOWN, _PARSED_PROJECT = "\ue000", "/\ue009"
_LANGUAGE = Language(tree_sitter_bash.language())


class Script(NamedTuple):
    text: str
    # The file that holds the text, and the line in that file of each line of the text.
    # Both are empty for text that a command builds, such as the argument of `eval`.
    path: str = ""
    lines: Sequence[int] = ()


class Site(NamedTuple):
    """A command that has started and not ended. An option counts as set unless it is certainly off."""

    script: Script
    node: Node
    has_errexit: bool
    has_pipefail: bool
    # The bodies of the loops around it that are sure to make another pass.
    repeated: Sequence[Node]


@functools.lru_cache(maxsize=2048)
def parse(text: str) -> Node:
    # The blank line ends a last line that has a backslash.
    source = text.replace(UNKNOWN, _PARSED_UNKNOWN).replace(PROJECT, _PARSED_PROJECT) + "\n\n"
    data = source.encode(errors="replace")
    root = Parser(_LANGUAGE).parse(data).root_node
    # After a pipeline of three commands, the grammar can take the next lines for arguments. A `;` stops that.
    cuts = [0, *sorted(_missed_line_ends(root, data)), len(data)]
    if len(cuts) > 2:
        root = Parser(_LANGUAGE).parse(b";".join(data[start:end] for start, end in pairwise(cuts))).root_node
    return root


def _missed_line_ends(root: Node, data: bytes) -> Iterator[int]:
    pending = [root]
    while pending:
        node = pending.pop()
        pending += [child for child in node.children if child.start_point[0] < child.end_point[0]]
        if node.type in ("command", "file_redirect") and not node.has_error:
            for first, second in pairwise(child for child in node.children if child.type != "comment"):
                if re.search(rb"(?<!\\)\n", data[first.end_byte : second.start_byte + 1]):
                    yield first.end_byte


@functools.lru_cache(maxsize=32_768)
def text_of(node: Node | None, start: int = 0, end: int | None = None) -> str:
    source = (node.text or b"") if node else b""
    text = source[start:end].decode(errors="replace")
    return text if text.isascii() else text.replace(_PARSED_UNKNOWN, UNKNOWN).replace(_PARSED_PROJECT, PROJECT)


def ancestors(node: Node) -> Iterator[Node]:
    """Yield the nodes around a node, from its parent to the whole script."""
    while node.parent:
        node = node.parent
        yield node
