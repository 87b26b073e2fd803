"""CommonMark's block structure, line by line, with HTML and link definitions read as plain text.

A line first continues some of the open *containers* (block quotes and list items), may open new
ones, and ends in a *leaf*: a paragraph, a heading or code. Only code matters to the scanner, but
whether an indented line is code depends on all the rest.
"""

from dataclasses import dataclass, field
from enum import IntEnum, auto

from richscan._core.primitives.sets import Indents
from richscan._core.primitives.text import (
    END,
    Character,
    Cursor,
    Text,
    find_fence,
    find_newline,
    find_newline_or_backtick,
    has_exactly,
    only,
    peek,
    skip_all,
    unit,
)
from richscan._core.scan.characters import SPACES, before_line_ending, is_digit, skip_run
from richscan._core.scan.elements import IN_TEXT, match_delimiter
from richscan._core.scan.hits import Found
from richscan._core.scan.rules import Rules
from richscan._core.scan.window import NEAR, window_end, window_may_grow
from richscan._grammar.limits import LOOK_AHEAD

# Deeper containers are paragraph text, which keeps the state small and each line cheap.
_MOST_CONTAINERS = 64
_CODE_INDENT = 4
_MOST_DIGITS = 9
# Among the containers. Any other number is the indentation of a list item's content.
_QUOTE = 0
# All that can shape a block at a line's start.
_STRUCTURE = only(b"0123456789 \t>-+*_=#`~.)")
_STRUCTURE_BUT_BACKTICKS = only(b"0123456789 \t>-+*_=#~.)")


class Leaf(IntEnum):
    NONE = auto()
    PARAGRAPH = auto()
    HEADING = auto()
    CODE = auto()
    # Never stored: the line goes on with a container or a paragraph.
    NOT_YET = auto()


@dataclass(slots=True)
class OpenBlocks:
    """The blocks that are open after the lines so far."""

    # The markup that may be glued to a closing fence.
    rules: Rules | None = None
    depth: int = 0
    containers: Indents = field(default_factory=Indents)
    # The innermost container is a list item with nothing in it yet.
    empty_item: bool = False
    leaf: Leaf = Leaf.NONE
    # The run that opened a fenced code block. Its length is 0 if none is open.
    fence_mark: Character = " "
    fence_length: int = 0
    # The last fence has a closer in it that will refuse attachments unless the fence is closed.
    holds_a_closer: bool = False


@dataclass(slots=True)
class BlockLine:
    """As much of a line as shows its kind, and how far that has been read."""

    # The next unit that is no space or tab.
    position: int
    # The cursor ends where the line does.
    is_whole: bool
    cursor: Cursor = field(init=False)
    column: int = 0
    # How many of the columns the containers have used.
    margin: int = 0


def close_blocks(blocks: OpenBlocks) -> None:
    blocks.depth = blocks.fence_length = 0
    blocks.empty_item, blocks.leaf = False, Leaf.NONE


def is_in_a_quote(blocks: OpenBlocks) -> bool:
    depth = 0
    while depth < blocks.depth and blocks.containers.at[depth] != _QUOTE:
        depth += 1
    return depth < blocks.depth


def frame_line(text: Text, start: int) -> BlockLine | None:
    """Enough of the line at `start` to classify it; `None` if that takes more text."""
    reach = min(text.end, start + LOOK_AHEAD)
    cursor = Cursor(text, reach)
    content = skip_all(cursor, start, _STRUCTURE_BUT_BACKTICKS)
    may_be_a_fence = content - start > 2 and has_exactly(cursor, content - 3, b"~~~")
    if peek(cursor, content) == "`":
        backtick, content = content, skip_all(cursor, content, _STRUCTURE)
        may_be_a_fence |= find_fence(text, backtick, content) < content
    # The first unit that is no structure settles the matter. Of a fence, the whole line counts.
    is_settled = not may_be_a_fence and content < min(reach, start + NEAR)
    if is_settled and unit(text, content) not in "\r\n":
        return _block_line(text, start, content + 1, False)
    newline = find_newline(text, content, reach)
    if newline - start >= NEAR:
        reach = window_end(text, start)
    if newline < reach:
        return _block_line(text, start, before_line_ending(text, start, newline), True)
    shows_its_kind = content < reach and (
        not may_be_a_fence or find_newline_or_backtick(text, content, reach) < reach
    )
    if shows_its_kind or not window_may_grow(text, start):
        return _block_line(text, start, reach, reach == text.end)
    return None


def _block_line(text: Text, start: int, end: int, is_whole: bool) -> BlockLine:
    line = BlockLine(start, is_whole)
    line.cursor = Cursor(text, end)
    return line


def classify(blocks: OpenBlocks, line: BlockLine) -> bool:
    """Open and close blocks for a line. True if it continues a paragraph."""
    _pass_marker(line, 0)
    depth = _match_containers(blocks, line)
    inside_all = depth == blocks.depth
    if blocks.fence_length and inside_all:
        run_end = skip_run(line.cursor, line.position, blocks.fence_mark)
        is_long_enough = run_end - line.position >= blocks.fence_length
        if is_long_enough and _indent_of(line) < _CODE_INDENT:
            _close_fence(blocks, line, run_end)
        return False
    blocks.fence_length, blocks.empty_item = 0, False
    after_paragraph = blocks.leaf == Leaf.PARAGRAPH
    leaf = _open_leaf(blocks, line, after_paragraph, inside_all)
    while leaf == Leaf.NOT_YET and depth < _MOST_CONTAINERS:
        indent = _QUOTE
        if not _take_quote(line):
            if not (indent := _take_item(line, after_paragraph and inside_all)):
                break
            blocks.empty_item = _is_blank_line(line)
        blocks.containers.at[depth] = indent
        depth, after_paragraph = depth + 1, False
        leaf = _open_leaf(blocks, line, False, inside_all)
    if leaf == Leaf.NOT_YET:
        leaf = Leaf.PARAGRAPH
    if leaf == Leaf.PARAGRAPH and after_paragraph:
        return True  # Containers that did not match stay open: CommonMark calls the line lazy.
    blocks.depth, blocks.leaf = depth, leaf
    return False


def _close_fence(blocks: OpenBlocks, line: BlockLine, run_end: int) -> None:
    """Unlike in CommonMark, a model's closer or token may be glued to the closing fence."""
    if _only_spaces_from(line, run_end):
        blocks.fence_length = 0
    elif blocks.rules:
        # A stream may have no more of the line than up to its next backtick.
        text = line.cursor.text
        rest = Cursor(text, find_newline_or_backtick(text, run_end, line.cursor.end))
        glued = match_delimiter(rest, blocks.rules, run_end, IN_TEXT)
        if glued and glued.kind in (Found.CLOSER, Found.MARKUP):
            # The rest of the line is text that no later line continues, as a heading is.
            blocks.fence_length, blocks.leaf = 0, Leaf.HEADING


def _match_containers(blocks: OpenBlocks, line: BlockLine) -> int:
    """How many of the open containers the line continues."""
    for depth in range(blocks.depth):
        indent: int = blocks.containers.at[depth]
        if indent == _QUOTE:
            if not _take_quote(line):
                return depth
        elif _is_blank_line(line):
            if blocks.empty_item and depth == blocks.depth - 1:
                return depth
        elif _indent_of(line) >= indent:
            line.margin += indent
        else:
            return depth
    return blocks.depth


def _open_leaf(
    blocks: OpenBlocks, line: BlockLine, after_paragraph: bool, inside_all: bool
) -> Leaf:
    if _is_blank_line(line):
        return Leaf.NONE
    if _indent_of(line) >= _CODE_INDENT:
        return Leaf.PARAGRAPH if after_paragraph else Leaf.CODE
    cursor, mark = line.cursor, peek(line.cursor, line.position)
    if mark not in "#`~=-*_":
        return Leaf.NOT_YET
    run_end = skip_run(cursor, line.position, mark)
    length = run_end - line.position
    if mark == "#":
        return Leaf.HEADING if length <= 6 and _ends_marker(line, run_end) else Leaf.NOT_YET
    if mark in "`~":
        if length < 3:
            return Leaf.NOT_YET
        if mark == "`" and find_newline_or_backtick(cursor.text, run_end, cursor.end) < cursor.end:
            return Leaf.NOT_YET
        blocks.fence_mark, blocks.fence_length, blocks.holds_a_closer = mark, length, False
        return Leaf.CODE
    if after_paragraph and inside_all and mark in "=-" and _only_spaces_from(line, run_end):
        return Leaf.NONE  # It underlines a heading.
    return Leaf.NONE if mark != "=" and _is_thematic_break(line, mark) else Leaf.NOT_YET


def _take_quote(line: BlockLine) -> bool:
    if _indent_of(line) >= _CODE_INDENT or peek(line.cursor, line.position) != ">":
        return False
    after_marker = line.column + 1
    _pass_marker(line, 1)
    line.margin = min(after_marker + 1, line.column)
    return True


def _take_item(line: BlockLine, interrupts_a_paragraph: bool) -> int:
    """Pass a list marker, and give the indentation of the item's content; 0 if there is none."""
    digits = number = 0
    while is_digit(mark := peek(line.cursor, line.position + digits)) and digits < _MOST_DIGITS:
        digits, number = digits + 1, number * 10 + ord(mark) - ord("0")
    is_marker = mark in ".)" if digits else mark in "-+*"
    end = line.position + digits + 1
    if not is_marker or not _ends_marker(line, end):
        return 0
    if interrupts_a_paragraph and (
        (digits and number != 1) or (line.is_whole and _only_spaces_from(line, end))
    ):
        return 0
    outer_margin, after_marker = line.margin, line.column + digits + 1
    _pass_marker(line, digits + 1)
    starts_late = line.position >= line.cursor.end or line.column - after_marker > _CODE_INDENT
    line.margin = after_marker + 1 if starts_late else line.column
    return line.margin - outer_margin


def _pass_marker(line: BlockLine, length: int) -> None:
    """Pass a marker of this length, and the spaces and tabs after it."""
    line.position += length
    line.column += length
    while (space := peek(line.cursor, line.position)) in " \t":
        line.column += 1 if space == " " else 4 - line.column % 4
        line.position += 1


def _is_thematic_break(line: BlockLine, mark: Character) -> bool:
    position, count = line.position, 0
    while peek(line.cursor, position) == mark:
        position, count = skip_all(line.cursor, position + 1, SPACES), count + 1
    return count >= 3 and position == line.cursor.end


def _indent_of(line: BlockLine) -> int:
    return line.column - line.margin


def _is_blank_line(line: BlockLine) -> bool:
    return line.is_whole and line.position == line.cursor.end


def _only_spaces_from(line: BlockLine, position: int) -> bool:
    return skip_all(line.cursor, position, SPACES) == line.cursor.end


def _ends_marker(line: BlockLine, position: int) -> bool:
    return peek(line.cursor, position) in (" ", "\t", END)
