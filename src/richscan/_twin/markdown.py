"""Where the code is, by CommonMark's rules with HTML and links read as plain text.

The context walks forward only, and only as far as a question needs. It classifies each line at
its start, then visits the line's backtick runs.

Code spans need no lookahead. Every run that closes nothing waits as an opener. A run that matches
a waiting opener makes a span, and the openers after that one are void. A position is in a span
exactly if an opener before it is closed after it, so a question stays open only while such an
opener waits.

Over a long stretch the context hops from one fence marker to the next, and reads only the lines
since the last point at which every block was closed: an unindented line after an empty one.
"""

from __future__ import annotations

import re
from enum import Enum, auto

from richscan._twin.text import (
    LIMIT,
    Data,
    Text,
    find,
    find_line_end,
    is_escaped,
    skip,
    skip_blanks,
)

# Deeper containers are paragraph text, which keeps the state small and each line cheap.
MAX_DEPTH = 64
# Walking a shorter stretch is as quick as hopping it.
SHORTEST_HOP = 48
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
_BACKTICK_FENCE = re.compile(rb"```")
_TILDE_FENCE = re.compile(rb"~~~")
_LAST_LINE_START = re.compile(rb".*\n", re.DOTALL)
_LAST_FRESH_START = re.compile(rb".*\n\r?\n(?=[^ \t\r\n])", re.DOTALL)
_BACKTICK = re.compile(rb"`")
_BACKTICKS = re.compile(rb"`*")
_NEWLINE = re.compile(rb"\n")
_NEWLINE_OR_BACKTICK = re.compile(rb"[\n`]")


class Place(Enum):
    TEXT = auto()
    CODE = auto()
    UNDECIDED = auto()


class _Leaf(Enum):
    NONE = auto()
    PARAGRAPH = auto()
    HEADING = auto()
    CODE = auto()


class _Line:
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


class Context:
    __slots__ = (
        "position", "line_start", "classified", "skips_blanks", "containers", "empty_item",
        "leaf", "fence", "run", "openers", "spans",
    )  # fmt: skip

    def __init__(self) -> None:
        self.containers: tuple[int, ...] = ()
        self.empty_item = False
        self.leaf = _Leaf.NONE
        self.fence = b""
        # A backtick run that the text ended in: its start, and whether it is escaped.
        self.run: tuple[int, bool] | None = None
        # The start of each waiting opener, by length, oldest first.
        self.openers: dict[int, int] = {}
        # The spans that end after the last question.
        self.spans: list[tuple[int, int]] = []
        self.start_line(0)

    def start_line(self, position: int) -> None:
        self.position = self.line_start = position
        self.classified = self.skips_blanks = False

    def start_after_tag(self, position: int) -> None:
        """The Markdown begins after a tag that opens the message, and the blanks after it."""
        self.start_line(position)
        self.leaf = _Leaf.NONE
        self.skips_blanks = True

    def start_without_spans(self, position: int) -> None:
        self.openers.clear()
        self.spans.clear()
        self.start_line(position)

    def shift(self, count: int) -> None:
        """The first `count` bytes of the text were dropped."""
        self.position -= count
        self.line_start -= count
        self.run = self.run and (self.run[0] - count, self.run[1])
        self.openers = {length: start - count for length, start in self.openers.items()}
        self.spans = [(start - count, end - count) for start, end in self.spans]

    def block_place(self, text: Text, target: int) -> Place:
        """Whether `target` is in a code block. Targets never go back."""
        if not self.advance(text, target):
            return Place.UNDECIDED
        return Place.CODE if self.leaf is _Leaf.CODE and target >= self.line_start else Place.TEXT

    def inline_place(self, text: Text, target: int) -> Place:
        """Whether `target` is in a code block or a code span."""
        place = self.block_place(text, target)
        if place is not Place.TEXT:
            return place
        while True:
            while self.spans and self.spans[0][1] <= target:
                del self.spans[0]
            if self.spans and self.spans[0][0] < target:
                return Place.CODE
            self._expire_openers(self.position)
            if next(iter(self.openers.values()), target) >= target:
                return Place.TEXT
            if not self._step(text, text.end, target):
                if not text.final:
                    return Place.UNDECIDED
                self.openers.clear()

    def advance(self, text: Text, target: int) -> bool:
        """Walk up to `target` and classify its line, unless that takes more text."""
        goal = backticks = tildes = -1
        while self.position < target or (self.position == target and not self.classified):
            if goal < self.position < target - SHORTEST_HOP and self.run is None:
                if backticks < self.position:
                    backticks = find(_BACKTICK_FENCE, text.data, self.position, target)
                if tildes < self.position:
                    tildes = find(_TILDE_FENCE, text.data, self.position, target)
                goal = min(backticks, tildes)
                self._hop(text, goal)
            if not self._step(text, target, target):
                return False
        return True

    def _hop(self, text: Text, goal: int) -> None:
        """Skip lines before `goal`. No fence marker lies on the way."""
        # Only a marker ends a fence that is in no container.
        if self.fence and not self.containers:
            start = skip(_LAST_LINE_START, text.data, self.position, goal)
        else:
            start = skip(_LAST_FRESH_START, text.data, self.position, min(goal + 1, text.end))
            if start > self.position:
                self.containers, self.empty_item = (), False
                self.leaf, self.fence = _Leaf.NONE, b""
        if start > self.position:
            self.start_without_spans(start)

    def _step(self, text: Text, stop: int, target: int) -> bool:
        """Take one line start or one backtick run, or move to `stop`. False if none is left."""
        if not self.classified:
            return self._begin_line(text)
        if self.run is None:
            if self.position >= stop:
                return False
            inline = self.leaf in (_Leaf.PARAGRAPH, _Leaf.HEADING)
            event = (_NEWLINE_OR_BACKTICK if inline else _NEWLINE).search(
                text.data, self.position, stop
            )
            if event is None:
                self.position = stop
                return True
            if event[0] == b"\n":
                self.start_line(event.end())
                return True
            self.position = event.start()
            self.run = (self.position, is_escaped(text.data, self.position))
        before, self.position = self.position, skip(_BACKTICKS, text.data, self.position, text.end)
        if self.position == text.end and not text.final:
            return self.position > before
        self._take_run(*self.run, target)
        self.run = None
        return True

    def _take_run(self, start: int, escaped: bool, target: int) -> None:
        end = self.position
        self._expire_openers(end)
        length = end - start
        opener = self.openers.get(length)
        if opener is None:
            # A backslash takes one backtick from an opener, but none from a closer.
            if length > escaped:
                self.openers.setdefault(length - escaped, start + escaped)
            return
        while self.openers.popitem()[0] != length:
            pass
        while self.spans and self.spans[-1][0] > opener:
            self.spans.pop()
        if end > target:
            self.spans.append((opener, end))
        else:
            self.spans.clear()

    def _expire_openers(self, position: int) -> None:
        while self.openers:
            length, start = next(iter(self.openers.items()))
            if position - start <= LIMIT:
                break
            del self.openers[length]

    def _begin_line(self, text: Text) -> bool:
        data = text.data
        if self.skips_blanks:
            self.position = self.line_start = skip_blanks(data, self.position, text.end)
        start = self.position
        if start == text.end:
            return False
        window, may_grow = text.window(start)
        end = find_line_end(data, start, window)
        if end is None and may_grow and not _shows_its_kind(data, start, window):
            return False
        whole = end is not None or window == text.end
        if not self._classify(_Line(data, start, window if end is None else end, whole)):
            self.openers.clear()
        self.classified = True
        return True

    def _classify(self, line: _Line) -> bool:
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
        after_paragraph = self.leaf is _Leaf.PARAGRAPH
        self.empty_item = False
        while (leaf := self._open_leaf(line, after_paragraph, inside_all)) is None:
            has_room = len(containers) < MAX_DEPTH
            if has_room and line.take_quote():
                containers += (_QUOTE,)
            elif has_room and (indent := line.take_item(after_paragraph and inside_all)):
                containers += (indent,)
                self.empty_item = line.blank
            else:
                leaf = _Leaf.PARAGRAPH
                break
            after_paragraph = False
        if leaf is _Leaf.PARAGRAPH and after_paragraph:
            return True  # Containers that did not match stay open: the line is lazy.
        self.containers, self.leaf = containers, leaf
        return False

    def _match_containers(self, line: _Line) -> int:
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

    def _open_leaf(self, line: _Line, after_paragraph: bool, inside_all: bool) -> _Leaf | None:
        """The leaf block that starts here; `None` for a container or a paragraph."""
        if line.blank:
            return _Leaf.NONE
        if line.indent >= _CODE_INDENT:
            return _Leaf.PARAGRAPH if after_paragraph else _Leaf.CODE
        if line.match(_HEADING):
            return _Leaf.HEADING
        if fence := line.match(_FENCE):
            self.fence = fence[0]
            return _Leaf.CODE
        if (after_paragraph and inside_all and line.match(_UNDERLINE)) or line.match(_RULE):
            return _Leaf.NONE
        return None


def _shows_its_kind(data: Data, start: int, end: int) -> bool:
    """Whether nothing that follows on this unfinished line could change its kind."""
    content = skip(_STRUCTURE, data, start, end)
    if content == end:
        return False
    # A backtick further on would turn a fence into a code span.
    return b"```" not in bytes(data[start:content]) or bool(_BACKTICK.search(data, content, end))
