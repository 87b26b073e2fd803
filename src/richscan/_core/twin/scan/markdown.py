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

from richscan._core.twin.scan.blocks import Blocks, Leaf, frame_line
from richscan._core.twin.scan.text import (
    LIMIT,
    Text,
    find,
    is_escaped,
    skip,
    skip_blanks,
)

# Walking a shorter stretch is as quick as hopping it.
SHORTEST_HOP = 48
_BACKTICK_FENCE = re.compile(rb"```")
_TILDE_FENCE = re.compile(rb"~~~")
_LAST_LINE_START = re.compile(rb".*\n", re.DOTALL)
_LAST_FRESH_START = re.compile(rb".*\n\r?\n(?=[^ \t\r\n])", re.DOTALL)
_BACKTICKS = re.compile(rb"`*")
_NEWLINE = re.compile(rb"\n")
_NEWLINE_OR_BACKTICK = re.compile(rb"[\n`]")


class Place(Enum):
    TEXT = auto()
    CODE = auto()
    UNDECIDED = auto()


class Context:
    __slots__ = (
        "position", "line_start", "classified", "skips_blanks", "blocks", "run", "openers", "spans",
        "quoted",
    )  # fmt: skip

    def __init__(self) -> None:
        self.blocks = Blocks()
        # A backtick run that the text ended in: its start, and whether it is escaped.
        self.run: tuple[int, bool] | None = None
        # The start of each waiting opener, by length, oldest first.
        self.openers: dict[int, int] = {}
        # The spans that end after the last question.
        self.spans: list[tuple[int, int]] = []
        # The last question was about a place in a block quote.
        self.quoted = False
        self.start_line(0)

    def start_line(self, position: int) -> None:
        self.position = self.line_start = position
        self.classified = self.skips_blanks = False

    def start_after_tag(self, position: int) -> None:
        """The Markdown begins after a tag that opens the message, and the blanks after it."""
        self.start_line(position)
        self.blocks.leaf = Leaf.NONE
        self.skips_blanks = True

    def start_without_spans(self, position: int) -> None:
        self.openers.clear()
        self.spans.clear()
        self.start_line(position)

    def start_afresh(self, position: int) -> None:
        """No Markdown reaches past an element, though a look ahead may have walked into it."""
        self.start_without_spans(position)
        self.blocks, self.run, self.skips_blanks = Blocks(), None, True

    def start_in_paragraph(self) -> None:
        self.blocks.leaf, self.classified = Leaf.PARAGRAPH, True

    def shift(self, count: int) -> None:
        """The first `count` bytes of the text were dropped."""
        self.position -= count
        self.line_start -= count
        self.run = self.run and (self.run[0] - count, self.run[1])
        self.openers = {length: start - count for length, start in self.openers.items()}
        self.spans = [(start - count, end - count) for start, end in self.spans]

    def block_place(self, text: Text, target: int) -> Place:
        """Whether `target` is in a code block. Targets never go back."""
        # Most tags open a message. No marker is Markdown, so at such a line's start it is in text.
        if target == self.position == self.line_start and not (
            self.classified or self.blocks.fence or self.blocks.containers or self.openers
        ):
            self.quoted = False
            return Place.TEXT
        if not self.advance(text, target):
            return Place.UNDECIDED
        # A look ahead that has left the target's line came from the same paragraph.
        if target < self.line_start:
            return Place.TEXT
        self.quoted = self.blocks.in_a_quote
        return Place.CODE if self.blocks.leaf is Leaf.CODE else Place.TEXT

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
        while self.position < target or (
            self.position == target and (self.run or not self.classified)
        ):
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
        if self.blocks.fence and not self.blocks.containers:
            start = skip(_LAST_LINE_START, text.data, self.position, goal)
        else:
            start = skip(_LAST_FRESH_START, text.data, self.position, min(goal + 1, text.end))
            if start > self.position:
                self.blocks = Blocks()
        if start > self.position:
            self.start_without_spans(start)

    def _step(self, text: Text, stop: int, target: int) -> bool:
        """Take one line start or one backtick run, or move to `stop`. False if none is left."""
        if not self.classified:
            return self._begin_line(text)
        if self.run is None:
            if self.position >= stop:
                return False
            inline = self.blocks.leaf in (Leaf.PARAGRAPH, Leaf.HEADING)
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
        line = frame_line(text, start) if start < text.end else None
        if line is None:
            return False
        if not self.blocks.classify(line):
            self.openers.clear()
        self.classified = True
        return True
