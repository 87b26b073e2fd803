"""How far a decision may look ahead.

A stream has to keep what it cannot decide yet. So no decision looks further than `LOOK_AHEAD`
bytes of UTF-8 from where it starts, and that stretch is its *window*. `parse` has the same limit,
so that the two agree.

To measure a window is slow: in a wide `str` it means to read all of it, and in UTF-8 to read a byte
that is not in the cache yet. A matcher therefore tries the *near* part first, which is within the
window whatever it holds, and tries again only if that starved it.
"""

from richscan._core.primitives.text import Cursor, Text, skip_utf8_bytes
from richscan._grammar.limits import LOOK_AHEAD

# No character has more than four bytes.
NEAR = LOOK_AHEAD // 4


def window_end(text: Text, start: int) -> int:
    return skip_utf8_bytes(text, start, LOOK_AHEAD)


def window_may_grow(text: Text, start: int) -> bool:
    return not text.final and text.end - start <= LOOK_AHEAD


def near_cursor(text: Text, start: int) -> Cursor:
    if text.end - start <= NEAR:
        return Cursor(text, text.end)
    # Half a character would read as a broken one, and would not starve the cursor.
    return Cursor(text, skip_utf8_bytes(text, start, NEAR) if text.utf8 else start + NEAR)


def widen(cursor: Cursor, start: int) -> bool:
    """Give a near cursor that was too short the whole window. True if it is worth another try."""
    if not cursor.starved or cursor.end == cursor.text.end:
        return False
    end = window_end(cursor.text, start)
    if end == cursor.end:
        return False
    cursor.end, cursor.starved = end, False
    return True


def must_wait(cursor: Cursor, start: int) -> bool:
    """Whether a stream's next chunk could change what was read through `cursor` from `start`."""
    return cursor.starved and window_may_grow(cursor.text, start)
