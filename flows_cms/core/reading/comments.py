"""Collects a YAML file's comments, which the parser drops, and gives each to a node or the flow.

The parser says where each scalar starts and ends, and any ``#`` outside a scalar starts a comment.
"""

import re
import sys
from typing import Any

from ..format.parts import NodeKey

CommentLines = dict[NodeKey | None, list[str]]
"""Lines of comment by the node that they belong to, with the flow's under None."""

# What the parser counts as part of a scalar before its text: an anchor, a tag, a block's header.
_PREAMBLE = re.compile(r"(?:[&!]\S*+\s*+(?:#.*+\s*+)*+)*+(?:[|>].*)?")
_COMMENT = re.compile("# ?([^\n\x85\u2028\u2029]*)")


class Comments:
    """Collects the comments of one file into ``found``, keeping pace with the parser.

    ``next_hash`` is the index of the next ``#``, and ``node`` is the node of the last scalar. For
    speed, the caller may skip ``reach`` for a scalar in that node which ends before that ``#``.
    """

    def __init__(self, text: str, node: NodeKey | None, found: CommentLines) -> None:
        self._text, self._found = text, found
        self.node = node
        self._column = -1
        self._seek(0)

    def reach(self, scalar: Any, node: NodeKey | None) -> None:
        """Collect the comments up to a scalar's event, which lies in ``node``."""
        preamble = _PREAMBLE.match(self._text, scalar.start_mark.index, scalar.end_mark.index)
        assert preamble
        self._take(preamble.end(), node)
        if self.next_hash < scalar.end_mark.index:
            self._seek(scalar.end_mark.index)
        if node is not self.node:
            self.node, self._column = node, scalar.start_mark.column

    def finish(self, node: NodeKey | None) -> None:
        """Collect the comments after the last scalar. ``node`` is the one around the whole file."""
        self._take(len(self._text), node)

    def _take(self, end: int, following: NodeKey | None) -> None:
        while self.next_hash < end:
            start = self.next_hash
            comment = _COMMENT.match(self._text, start)
            assert comment
            # One that is indented under a node's name, or follows it on its line, stands in it.
            column = start - self._text.rfind("\n", 0, start) - 1
            inside = self.node is not None and column > self._column
            beside = column > 0 and not self._text[start - column : start].isspace()
            owner = self.node if inside or beside else following
            self._found.setdefault(owner, []).append(comment[1])
            self._seek(comment.end())

    def _seek(self, start: int) -> None:
        index = self._text.find("#", start)
        self.next_hash = sys.maxsize if index < 0 else index
