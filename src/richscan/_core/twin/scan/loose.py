"""A `MEDIA:` that has no line of its own: what may stand around it, and goes with it."""

import re

from richscan._core.twin.scan.hits import Found, Hit
from richscan._core.twin.scan.inline import match_whole_link
from richscan._core.twin.scan.media import KEYWORD, is_rooted
from richscan._core.twin.scan.text import Cursor, Data, is_escaped, skip_blanks, skip_blanks_back

# The limits on what a stream holds back before a keyword that may never come.
MOST_MARKS = 3
_LIST_MARKER = re.compile(rb"(?:[-+*]|[0-9]{1,3}[.)])[ \t]{1,4}\Z")
_UNFINISHED_LIST_MARKER = re.compile(rb"(?:(?:[-+*]|[0-9]{1,3}[.)])[ \t]{0,4}|[0-9]{1,3})\Z")
_LONGEST_LIST_MARKER = len("123.    ")
_CLOSING_BRACKET = re.compile(rb"[*_`]{0,3}[)\]]")
_WORD_BYTE = re.compile(rb"\w")


def skip_loose_keyword(cursor: Cursor, start: int) -> int | None:
    if not cursor.has_exactly(start, KEYWORD[:-1]):
        return None
    colon, end = cursor.character(start + len(KEYWORD) - 1)
    return end if colon in (":", "：") else None


def marks_before(data: Data, floor: int, position: int) -> int:
    """Where the emphasis or the backticks that end at `position` start."""
    floor = max(floor, position - MOST_MARKS, 0)
    mark = data[position - 1] if position > floor else 0
    while position > floor and mark in b"*_`" and data[position - 1] == mark:
        position -= 1
    return position


def bracket_before(data: Data, floor: int, position: int) -> int:
    """Where the opening bracket before `position` is, or else `position`."""
    return position - (position > max(floor, 0) and data[position - 1] in b"([")


def starts_a_word(data: Data, marks: int, keyword: int) -> bool:
    if is_escaped(data, marks):
        return False
    apart = marks < keyword and data[marks] != ord("_")
    return apart or not marks or not _WORD_BYTE.match(data, marks - 1)


def list_marker_before(data: Data, floor: int, position: int, unfinished: bool) -> int | None:
    """Where the list marker before `position` starts. An `unfinished` one may lack its end."""
    pattern = _UNFINISHED_LIST_MARKER if unfinished else _LIST_MARKER
    marker = pattern.search(data, max(floor, position - _LONGEST_LIST_MARKER, 0), position)
    return marker.start() if marker else None


def find_closing_marks(data: Data, marks: bytes, position: int, end: int) -> int:
    """Where the marks before the keyword close, or the line's end. `a_b` closes nothing."""
    closer = re.compile(re.escape(marks) + rb"(?![A-Za-z0-9])").search(data, position, end)
    return closer.start() if marks and closer else end


def opens_a_destination(data: Data, keyword: int) -> bool:
    """A link that was whole has been taken by now, so this one is cut off, and is text."""
    return data[max(keyword - 2, 0) : keyword] == b"]("


def match_linked_source(cursor: Cursor, start: int) -> Hit | None:
    """`[label](MEDIA:…)` or `![alt](MEDIA:…)`, which goes whole."""
    link = match_whole_link(cursor, start + (cursor.data[start] == ord("!")))
    if link is None:
        return None
    value = skip_loose_keyword(Cursor(cursor.data, link.value_end), link.value_start)
    if value is None:
        return None
    hit = Hit(Found.MEDIA, start, link.end, value, link.value_end)
    hit.line_hits = 1
    return hit if is_rooted(cursor.data, hit) else None


def settle_brackets(data: Data, opener: int, leads: bool, hits: list[Hit], line_end: int) -> bool:
    """A bracket goes with its partner or not at all. True if a pair went that ended the line."""
    hit = hits[0]
    closer = _CLOSING_BRACKET.match(data, hits[-1].end, line_end)
    if closer is None:
        return False
    if opener < hit.cut_start:
        # After words, the punctuation that follows is their sentence's.
        hit.cut_start, hit.cut_end = opener, max(hit.cut_end * leads, closer.end())
        return skip_blanks(data, hit.cut_end, line_end) == line_end
    if skip_blanks_back(data, 0, hit.cut_start) < hit.cut_start:
        hit.cut_end = closer.end() - 1
    return False
