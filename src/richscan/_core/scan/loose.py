"""A *loose* `MEDIA:` has no line of its own, as in `- **MEDIA:/a.pdf**` or `See (MEDIA:/a.png)`.

Hermes's models write it so. These functions find what stands around such a keyword and goes with
it: emphasis or backticks (its *marks*), brackets, and a list marker that would be left alone.
"""

from richscan._core.primitives.text import (
    NOWHERE,
    Cursor,
    Text,
    character_at,
    has_exactly,
    peek,
    skip_blanks,
    skip_blanks_back,
    skip_character,
    unit,
)
from richscan._core.scan.characters import is_alphanumeric, is_digit, is_escaped
from richscan._core.scan.hits import Found, Hit, found_value
from richscan._core.scan.inline import match_link
from richscan._core.scan.paths import is_rooted
from richscan._core.scan.spellings import KEYWORD_LENGTH, MEDIA_IN_CAPITALS

# These limit what a stream holds back before a keyword that may never come.
_MOST_MARKS = 3
_MOST_LIST_DIGITS = 3
_MOST_LIST_SPACES = 4


def skip_loose_keyword(cursor: Cursor, start: int) -> int:
    colon = start + KEYWORD_LENGTH - 1
    if has_exactly(cursor, start, MEDIA_IN_CAPITALS) and character_at(cursor, colon) in ":：":
        return skip_character(cursor, colon)
    return NOWHERE


def marks_before(text: Text, floor: int, position: int) -> int:
    """Where the emphasis or the backticks that end at `position` start."""
    floor = max(floor, position - _MOST_MARKS, 0)
    mark = unit(text, position - 1) if position > floor else " "
    while position > floor and mark in "*_`" and unit(text, position - 1) == mark:
        position -= 1
    return position


def bracket_before(text: Text, floor: int, position: int) -> int:
    """Where the opening bracket before `position` is, or else `position`."""
    return position - (position > max(floor, 0) and unit(text, position - 1) in "([")


def starts_a_word(text: Text, marks: int, keyword: int) -> bool:
    if is_escaped(text, marks):
        return False
    if marks == 0 or (marks < keyword and unit(text, marks) != "_"):
        return True
    return not is_alphanumeric(before := unit(text, marks - 1)) and before != "_"


def list_marker_before(text: Text, floor: int, position: int, unfinished: bool) -> int:
    """Where the list marker before `position` starts. An `unfinished` one may lack its end."""
    floor, end = max(floor, 0), position
    while end > max(floor, position - _MOST_LIST_SPACES) and unit(text, end - 1) in " \t":
        end -= 1
    if end == floor or (end == position and not unfinished):
        return NOWHERE
    if unit(text, end - 1) in "-+*":
        return end - 1
    if unit(text, end - 1) in ".)":
        end -= 1
    elif end < position:
        return NOWHERE
    start = end
    while start > max(floor, end - _MOST_LIST_DIGITS) and is_digit(unit(text, start - 1)):
        start -= 1
    return start if start < end else NOWHERE


def repeats_marks(cursor: Cursor, marks: int, keyword: int, position: int) -> bool:
    """Whether the marks before the keyword stand again at `position`."""
    for offset in range(keyword - marks):
        if peek(cursor, position + offset) != unit(cursor.text, marks):
            return False
    return marks < keyword


def find_closing_marks(line: Cursor, marks: int, keyword: int, position: int) -> int:
    """Where the marks before the keyword close, or the line's end. `a_b` closes nothing."""
    while marks < keyword and position < line.end:
        after = position + keyword - marks
        if repeats_marks(line, marks, keyword, position) and not is_alphanumeric(peek(line, after)):
            return position
        position += 1
    return line.end


def opens_a_destination(text: Text, keyword: int) -> bool:
    """As in `[a](MEDIA:`. A whole link has been taken by now, so this one is cut off, and text."""
    return keyword >= 2 and unit(text, keyword - 2) == "]" and unit(text, keyword - 1) == "("


def match_linked_source(cursor: Cursor, start: int) -> Hit | None:
    """`[label](MEDIA:…)` or `![alt](MEDIA:…)`, which goes whole."""
    link = match_link(cursor, start + (unit(cursor.text, start) == "!"), False)
    if link is None:
        return None
    value = skip_loose_keyword(Cursor(cursor.text, link.value_end), link.value_start)
    if value == NOWHERE or not is_rooted(cursor.text, value, link.value_end):
        return None
    hit = found_value(Found.MEDIA, start, link.end, value, link.value_end)
    hit.line_hits = 1
    return hit


def settle_brackets(line: Cursor, opener: int, leads_line: bool, hit: Hit, last_end: int) -> bool:
    """A bracket goes with its partner or not at all. True if a pair went that ended the line.

    `hit` is the line's first source, whose cut is changed, and the last source ends at `last_end`.
    """
    closer = last_end
    while closer < last_end + _MOST_MARKS and peek(line, closer) in "*_`":
        closer += 1
    if peek(line, closer) not in ")]":
        return False
    if opener < hit.cut_start:
        # After words, the punctuation that follows the bracket is their sentence's.
        hit.cut_start, hit.cut_end = opener, max(hit.cut_end * leads_line, closer + 1)
        return skip_blanks(line, hit.cut_end) == line.end
    if skip_blanks_back(line.text, 0, hit.cut_start) < hit.cut_start:
        hit.cut_end = closer
    return False
