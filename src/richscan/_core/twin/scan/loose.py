"""A `MEDIA:` that has no line of its own: what may stand around it, and goes with it."""

import re

from richscan._core.twin.scan.text import Cursor, Data, is_escaped

# The limits on what a stream holds back before a keyword that may never come.
MOST_MARKS = 3
_LIST_MARKER = re.compile(rb"(?:[-+*]|[0-9]{1,3}[.)])[ \t]{1,4}\Z")
_UNFINISHED_LIST_MARKER = re.compile(rb"(?:(?:[-+*]|[0-9]{1,3}[.)])[ \t]{0,4}|[0-9]{1,3})\Z")
_LONGEST_LIST_MARKER = len("123.    ")
_WORD_BYTE = re.compile(rb"\w")


def skip_loose_keyword(cursor: Cursor, start: int) -> int | None:
    if not cursor.has_exactly(start, b"MEDIA"):
        return None
    colon, end = cursor.character(start + len(b"MEDIA"))
    return end if colon in (":", "：") else None


def marks_before(data: Data, floor: int, position: int) -> int:
    """Where the emphasis or the backticks that end at `position` start."""
    floor = max(floor, position - MOST_MARKS, 0)
    mark = data[position - 1] if position > floor else 0
    while position > floor and mark in b"*_`" and data[position - 1] == mark:
        position -= 1
    return position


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
