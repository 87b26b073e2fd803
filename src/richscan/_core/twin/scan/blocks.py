"""CommonMark's block structure, line by line, with HTML and link definitions read as text."""

from __future__ import annotations

import re
from enum import Enum, auto

from richscan._core.twin.scan.text import Data, Text, find_line_end, skip

# Deeper containers are paragraph text, which keeps the state small and each line cheap.
MAX_DEPTH = 64
_CODE_INDENT = 4
# In the stack of containers; any other number is the indentation of a list item's content.
_QUOTE = 0

_STRUCTURE = re.compile(rb"[ \t>\-+*_=#`~0-9.)]*")
_SPACES = re.compile(rb"[ \t]*")
_HEADING = re.compile(rb"#{1,6}(?:[ \t]|\Z)")
_FENCE = re.compile(rb"`{3,}+(?=[^`]*+\Z)|~{3,}+")
_CLOSING_FENCE = re.compile(rb"(`++|~++)[ \t]*+\Z")
_UNDERLINE = re.compile(rb"(?:=++|-++)[ \t]*+\Z")
_RULE = re.compile(rb"([-*_])(?:[ \t]*+\1){2,}[ \t]*+\Z")
_LIST_MARKER = re.compile(rb"(?:[-+*]|([0-9]{1,9})[.)])(?=[ \t]|\Z)")
_BACKTICK = re.compile(rb"`")


class Leaf(Enum):
    NONE = auto()
    PARAGRAPH = auto()
    HEADING = auto()
    CODE = auto()


class Line:
    """A cursor on a line's next non-space byte. Containers have used `margin` of its columns."""

    __slots__ = ("data", "position", "end", "whole", "column", "margin")

    def __init__(self, data: Data, start: int, end: int, whole: bool) -> None:
        self.data = data
        self.position = start
        self.end = end
        self.whole = whole
        self.column = self.margin = 0
        self.step(0)

    @property
    def indent(self) -> int:
        return self.column - self.margin

    @property
    def blank(self) -> bool:
        return self.whole and self.position == self.end

    def match(self, pattern: re.Pattern[bytes]) -> re.Match[bytes] | None:
        return pattern.match(self.data, self.position, self.end)

    def step(self, length: int) -> None:
        """Pass a marker and the spaces after it."""
        start = self.position + length
        self.position = skip(_SPACES, self.data, start, self.end)
        self.column += length
        if self.position > start:
            phase = self.column % 4
            spaces = b" " * phase + bytes(self.data[start : self.position])
            self.column += len(spaces.expandtabs(4)) - phase

    def take_quote(self) -> bool:
        if self.indent >= _CODE_INDENT or self.position == self.end:
            return False
        if self.data[self.position] != ord(">"):
            return False
        after_marker = self.column + 1
        self.step(1)
        self.margin = min(after_marker + 1, self.column)
        return True

    def take_item(self, interrupts: bool) -> int:
        """Pass a list marker and give the indentation of the item's content, or 0."""
        marker = self.match(_LIST_MARKER)
        if marker is None:
            return 0
        if interrupts:
            empty = self.whole and skip(_SPACES, self.data, marker.end(), self.end) == self.end
            if empty or int(marker[1] or 1) != 1:
                return 0
        outer, after_marker = self.margin, self.column + len(marker[0])
        self.step(len(marker[0]))
        starts_late = self.position == self.end or self.column - after_marker > _CODE_INDENT
        self.margin = after_marker + 1 if starts_late else self.column
        return self.margin - outer


class Blocks:
    """The blocks that are open after the lines so far."""

    __slots__ = ("containers", "empty_item", "leaf", "fence")

    def __init__(self) -> None:
        self.containers: tuple[int, ...] = ()
        self.empty_item = False
        self.leaf = Leaf.NONE
        self.fence = b""

    @property
    def in_a_quote(self) -> bool:
        return _QUOTE in self.containers

    def classify(self, line: Line) -> bool:
        """Open and close blocks for a line. True if it continues a paragraph."""
        depth = self._match_containers(line)
        inside_all = depth == len(self.containers)
        if self.fence and inside_all:
            closer = line.match(_CLOSING_FENCE)
            if closer and line.indent < _CODE_INDENT and closer[1].startswith(self.fence):
                self.fence = b""
            return False
        self.fence = b""
        containers = self.containers[:depth]
        after_paragraph = self.leaf is Leaf.PARAGRAPH
        self.empty_item = False
        while (leaf := self._open_leaf(line, after_paragraph, inside_all)) is None:
            has_room = len(containers) < MAX_DEPTH
            if has_room and line.take_quote():
                containers += (_QUOTE,)
            elif has_room and (indent := line.take_item(after_paragraph and inside_all)):
                containers += (indent,)
                self.empty_item = line.blank
            else:
                leaf = Leaf.PARAGRAPH
                break
            after_paragraph = False
        if leaf is Leaf.PARAGRAPH and after_paragraph:
            return True  # Containers that did not match stay open: the line is lazy.
        self.containers, self.leaf = containers, leaf
        return False

    def _match_containers(self, line: Line) -> int:
        for depth, indent in enumerate(self.containers):
            if indent == _QUOTE:
                if not line.take_quote():
                    return depth
            elif line.blank:
                if self.empty_item and depth == len(self.containers) - 1:
                    return depth
            elif line.indent >= indent:
                line.margin += indent
            else:
                return depth
        return len(self.containers)

    def _open_leaf(self, line: Line, after_paragraph: bool, inside_all: bool) -> Leaf | None:
        """The leaf block that starts here; `None` for a container or a paragraph."""
        if line.blank:
            return Leaf.NONE
        if line.indent >= _CODE_INDENT:
            return Leaf.PARAGRAPH if after_paragraph else Leaf.CODE
        if line.match(_HEADING):
            return Leaf.HEADING
        if fence := line.match(_FENCE):
            self.fence = fence[0]
            return Leaf.CODE
        if (after_paragraph and inside_all and line.match(_UNDERLINE)) or line.match(_RULE):
            return Leaf.NONE
        return None


def frame_line(text: Text, start: int) -> Line | None:
    """Enough of the line at `start` to classify it; `None` if that takes more text."""
    window, may_grow = text.window(start)
    end = find_line_end(text.data, start, window)
    if end is not None:
        return Line(text.data, start, end, True)
    if may_grow and not _shows_its_kind(text.data, start, window):
        return None
    return Line(text.data, start, window, window == text.end)


def _shows_its_kind(data: Data, start: int, end: int) -> bool:
    """Whether nothing that follows on this unfinished line could change its kind."""
    content = skip(_STRUCTURE, data, start, end)
    if content == end:
        return False
    # A backtick further on would turn a fence into a code span.
    return b"```" not in bytes(data[start:content]) or bool(_BACKTICK.search(data, content, end))
