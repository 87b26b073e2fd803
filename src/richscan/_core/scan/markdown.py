"""Whether a position is in code, by CommonMark's rules with HTML and links read as plain text.

The walk through the Markdown goes forward only, and only as far as a question needs. It classifies
each line at its start, and then visits the line's runs of backticks.

Code spans need no look ahead. Every run that closes nothing waits as an opener. A run that matches
a waiting opener makes a span, and the openers after that one are void. A position is in a span
exactly if an opener before it is closed after it, so a question stays open only while such an
opener waits.

Over a long stretch the walk *hops* from one fence marker to the next. It then reads only the lines
since the last point at which every block was closed: an unindented line after an empty one.
"""

from dataclasses import dataclass, field
from enum import IntEnum, auto

from richscan._core.primitives.text import (
    END,
    Cursor,
    Text,
    find_fence,
    find_line_start,
    find_newline,
    find_newline_or_backtick,
    has_exactly,
    peek,
    skip_all,
    skip_blanks,
    unit,
)
from richscan._core.scan.blocks import (
    Leaf,
    OpenBlocks,
    classify,
    close_blocks,
    frame_line,
    is_in_a_quote,
)
from richscan._core.scan.characters import BACKTICKS, before_line_ending, is_escaped
from richscan._core.scan.window import NEAR, window_end
from richscan._grammar.limits import LOOK_AHEAD

# To walk a shorter stretch is as quick as to hop it.
SHORTEST_HOP = 48


class Region(IntEnum):
    TEXT = auto()
    CODE = auto()
    # Only more text can tell.
    UNDECIDED = auto()


@dataclass(slots=True)
class WaitingRun:
    """A run of backticks that may open a code span."""

    start: int
    length: int
    # The end of its window, or 0 until that matters.
    window: int = 0


@dataclass(slots=True)
class CodeSpan:
    start: int
    end: int


@dataclass(slots=True)
class Markdown:
    """The state of the walk, which has come to `position`."""

    position: int = 0
    line_start: int = 0
    # No fence marker lies between `position` and here.
    fenceless: int = 0
    # The line has been classified; or it is still to be, after the blanks at its start.
    classified: bool = False
    skips_blanks: bool = False
    # The last question was about a place in a block quote.
    quoted: bool = False
    # The text ended in a run of backticks, which the next chunk may lengthen.
    in_run: bool = False
    run_escaped: bool = False
    run_start: int = 0
    # Of distinct lengths, the oldest first.
    waiting_runs: list[WaitingRun] = field(default_factory=list)
    # From `first_span` on, the spans that end after the last question.
    spans: list[CodeSpan] = field(default_factory=list)
    first_span: int = 0
    blocks: OpenBlocks = field(default_factory=OpenBlocks)


def start_line(markdown: Markdown, position: int) -> None:
    markdown.position = markdown.line_start = markdown.fenceless = position
    markdown.classified = markdown.skips_blanks = False


def start_without_spans(markdown: Markdown, position: int) -> None:
    del markdown.waiting_runs[0:]
    del markdown.spans[0:]
    markdown.first_span = 0
    start_line(markdown, position)


def start_after_tag(markdown: Markdown, position: int) -> None:
    """The Markdown begins after a tag that opens the message, and after the blanks behind it."""
    start_line(markdown, position)
    markdown.blocks.leaf, markdown.skips_blanks = Leaf.NONE, True


def start_afresh(markdown: Markdown, position: int) -> None:
    """No Markdown reaches past an element, though a look ahead may have walked into it."""
    start_without_spans(markdown, position)
    close_blocks(markdown.blocks)
    markdown.in_run, markdown.skips_blanks = False, True


def start_in_paragraph(markdown: Markdown) -> None:
    markdown.blocks.leaf, markdown.classified = Leaf.PARAGRAPH, True


def shift_markdown(markdown: Markdown, count: int) -> None:
    """A stream has dropped the first `count` units of its text."""
    markdown.position -= count
    markdown.line_start -= count
    markdown.fenceless -= count
    markdown.run_start -= count
    del markdown.spans[: markdown.first_span]
    markdown.first_span = 0
    for run in markdown.waiting_runs:
        run.start -= count
    for span in markdown.spans:
        span.start, span.end = span.start - count, span.end - count


def block_region(markdown: Markdown, text: Text, target: int) -> Region:
    """Whether `target` is in a code block. Targets never go back."""
    blocks = markdown.blocks
    # Most tags open a message. No marker is Markdown, so at such a line's start it is in text.
    if target == markdown.position == markdown.line_start and not (
        markdown.classified or blocks.fence_length or blocks.depth or markdown.waiting_runs
    ):
        markdown.quoted = False
        return Region.TEXT
    if not advance(markdown, text, target):
        return Region.UNDECIDED
    # A look ahead that has left the target's line came from the same paragraph.
    if target < markdown.line_start:
        return Region.TEXT
    markdown.quoted = is_in_a_quote(blocks)
    return Region.CODE if blocks.leaf == Leaf.CODE else Region.TEXT


def word_region(markdown: Markdown, text: Text, target: int) -> Region:
    """`block_region` for a word. Unindented it is code only in a fence, so no line need be read."""
    opens_a_line = target > markdown.position and unit(text, target - 1) == "\n"
    if opens_a_line and not markdown.blocks.fence_length:
        markdown.fenceless = find_fence(text, max(markdown.position, markdown.fenceless), target)
        if markdown.fenceless == target:
            return Region.TEXT
    return block_region(markdown, text, target)


def inline_region(markdown: Markdown, text: Text, target: int) -> Region:
    """Whether `target` is in a code block or in a code span."""
    region = block_region(markdown, text, target)
    if region != Region.TEXT:
        return region
    spans, runs = markdown.spans, markdown.waiting_runs
    while True:
        while markdown.first_span < len(spans) and spans[markdown.first_span].end <= target:
            markdown.first_span += 1
        if markdown.first_span < len(spans) and spans[markdown.first_span].start < target:
            return Region.CODE
        _expire_runs(markdown, text)
        if not runs or runs[0].start >= target:
            return Region.TEXT
        if not _step(markdown, text, text.end, target):
            if not text.final:
                return Region.UNDECIDED
            del runs[0:]


def advance(markdown: Markdown, text: Text, target: int) -> bool:
    """Walk up to `target` and classify its line, unless that takes more text."""
    goal = -1
    while markdown.position < target or (
        markdown.position == target and (markdown.in_run or not markdown.classified)
    ):
        if goal < markdown.position < target - SHORTEST_HOP and not markdown.in_run:
            goal = _hop(markdown, text, target)
        if not _step(markdown, text, target, target):
            return False
    return True


def _hop(markdown: Markdown, text: Text, target: int) -> int:
    """Move toward the next fence marker, or else toward `target`, and give that goal."""
    floor = markdown.position
    goal = find_fence(text, min(max(floor, markdown.fenceless), target), target)
    # Only a marker ends a fence that is in no container.
    is_fenced = markdown.blocks.fence_length > 0 and not markdown.blocks.depth
    while not is_fenced and goal > floor and (end := _usual_fence_end(text, goal, target)):
        floor, goal = end, find_fence(text, end, target)
        start_without_spans(markdown, floor)
        close_blocks(markdown.blocks)
    start = find_line_start(text, floor, goal)
    while start > floor and not (is_fenced or _closes_every_block(text, start)):
        start = find_line_start(text, floor, start - 1)
    if start > floor:
        start_without_spans(markdown, start)
        if not is_fenced:
            close_blocks(markdown.blocks)
    return goal


def _usual_fence_end(text: Text, start: int, target: int) -> int:
    """Where the code block at the marker `start` ends, if that is before `target`; else 0.

    Only for the usual spelling: three backticks, unindented, and nothing after the closing ones.
    """
    cursor = Cursor(text, min(target, start + NEAR))
    if not has_exactly(cursor, start - 1, b"\n```"):
        return 0
    newline = find_newline_or_backtick(text, start + 3, cursor.end)
    if peek(cursor, newline) != "\n":
        return 0
    closer = find_fence(text, newline, target)
    return closer + 4 if has_exactly(Cursor(text, target), closer - 1, b"\n```\n") else 0


def _closes_every_block(text: Text, start: int) -> bool:
    """Whether the line at `start` is an unindented one after an empty one, or opens a fence."""
    cursor = Cursor(text, min(text.end, start + NEAR))
    first = peek(cursor, start)
    if first in (" ", "\t", "\r", "\n", END):
        return False
    previous_end = before_line_ending(text, 0, start - 1)
    if previous_end > 0 and unit(text, previous_end - 1) == "\n":
        return True
    if first != "`" or (run_end := skip_all(cursor, start, BACKTICKS)) - start < 3:
        return False
    return peek(cursor, find_newline_or_backtick(text, run_end, cursor.end)) == "\n"


def _step(markdown: Markdown, text: Text, stop: int, target: int) -> bool:
    """Take one line's start or one run of backticks, or move to `stop`. False if none is left."""
    if not markdown.classified:
        return _begin_line(markdown, text)
    if not markdown.in_run:
        if markdown.position >= stop:
            return False
        if markdown.blocks.leaf in (Leaf.PARAGRAPH, Leaf.HEADING):
            markdown.position = find_newline_or_backtick(text, markdown.position, stop)
        else:
            markdown.position = find_newline(text, markdown.position, stop)
        if markdown.position == stop:
            return True
        if unit(text, markdown.position) == "\n":
            start_line(markdown, markdown.position + 1)
            return True
        markdown.in_run, markdown.run_start = True, markdown.position
        markdown.run_escaped = is_escaped(text, markdown.position)
    before = markdown.position
    markdown.position = skip_all(Cursor(text, text.end), before, BACKTICKS)
    if markdown.position == text.end and not text.final:
        return markdown.position > before
    _take_run(markdown, text, target)
    markdown.in_run = False
    return True


def _begin_line(markdown: Markdown, text: Text) -> bool:
    if markdown.skips_blanks:
        start = skip_blanks(Cursor(text, text.end), markdown.position)
        markdown.position = markdown.line_start = start
    line = frame_line(text, markdown.position) if markdown.position < text.end else None
    if line is None:
        return False
    if not classify(markdown.blocks, line):
        del markdown.waiting_runs[0:]
    markdown.classified = True
    return True


def _take_run(markdown: Markdown, text: Text, target: int) -> None:
    """The run that ends at the walk's position closes a span, or waits to open one."""
    _expire_runs(markdown, text)
    runs, spans, end = markdown.waiting_runs, markdown.spans, markdown.position
    index = _find_run(runs, end - markdown.run_start)
    if index < 0:
        # A backslash takes one backtick from an opener, but none from a closer.
        start = markdown.run_start + markdown.run_escaped
        if start < end and _find_run(runs, end - start) < 0:
            runs.append(WaitingRun(start, end - start))
        return
    start, outer = runs[index].start, len(spans)
    del runs[index:]
    if end > target:
        while outer > markdown.first_span and spans[outer - 1].start > start:
            outer -= 1
        del spans[outer:]
        spans.append(CodeSpan(start, end))
    else:
        del spans[0:]
        markdown.first_span = 0


def _find_run(runs: list[WaitingRun], length: int) -> int:
    index = len(runs) - 1
    while index >= 0 and runs[index].length != length:
        index -= 1
    return index


def _expire_runs(markdown: Markdown, text: Text) -> None:
    """Drop the waiting runs whose window the walk has left."""
    while markdown.waiting_runs:
        oldest = markdown.waiting_runs[0]
        if markdown.position - oldest.start <= (LOOK_AHEAD if text.utf8 else NEAR):
            return
        if not text.utf8:
            oldest.window = oldest.window or window_end(text, oldest.start)
            if markdown.position <= oldest.window:
                return
        del markdown.waiting_runs[:1]
