"""Whether a mark is quoted: in a string, or alone between a pair of quotes or the like.

Its two neighbours do not tell. In `say "Hi"</think>"Hi" there` the closer touches two quotes, yet
it stands *between* two strings. So the quotes, backticks and asterisks before it on its line are
counted. The count goes forward only, and only as far as a question needs.
"""

from dataclasses import dataclass
from enum import IntEnum, auto

from richscan._core.primitives.text import (
    END,
    Character,
    Cursor,
    Text,
    all_but,
    character_at,
    character_before,
    find_line_start,
    peek,
    skip_all,
    skip_utf8_bytes,
    unit,
)
from richscan._core.scan.characters import is_alphanumeric, is_digit, is_escaped, skip_run
from richscan._core.scan.hits import Hit

IN_QUOTES, IN_BACKTICKS, IN_EMPHASIS = 1, 2, 4

# The quotes after a mark are counted within so many bytes of UTF-8, and up to this number.
_FURTHEST_QUOTE, _MOST_QUOTES = 2048, 32
_NO_PAIR_MARK, _IN_QUOTED_STRING = all_but(b'"`*'), all_but(b'"\n')


class StringEnd(IntEnum):
    QUOTE = auto()
    # The quotes on the rest of the line pair up among themselves, so none closes this string.
    BROKEN = auto()
    TOO_FAR = auto()


@dataclass(slots=True)
class Pairs:
    """Which pairs are open at `position`, as a set of the flags above."""

    position: int
    open: int


def restart_pairs(pairs: Pairs, position: int) -> None:
    pairs.position, pairs.open = position, 0


def count_pairs(pairs: Pairs, text: Text, target: int) -> None:
    if target <= pairs.position:
        return
    position, cursor = find_line_start(text, pairs.position, target), Cursor(text, target)
    if position > pairs.position:
        pairs.open = 0
    while (position := skip_all(cursor, position, _NO_PAIR_MARK)) < target:
        pairs.open = _after_pair_mark(pairs.open, text, position)
        position += 1
    pairs.position = target


def _after_pair_mark(flags: int, text: Text, position: int) -> int:
    mark, before = unit(text, position), unit(text, position - 1) if position else " "
    if mark == '"':
        # After a digit it opens nothing, since it may stand for inches.
        toggled = flags & ~IN_QUOTES if is_digit(before) else flags ^ IN_QUOTES
        return flags if is_escaped(text, position) else toggled
    if mark != before:
        # After a space it closes nothing, so a bullet or `2*3` does not spoil the count.
        return flags | _flag_of(mark) if before in " \t\n" else flags ^ _flag_of(mark)
    is_a_fence = mark == "`" and position > 1 and unit(text, position - 2) == "`"
    return flags & ~IN_BACKTICKS if is_a_fence else flags


def _flag_of(mark: Character) -> int:
    return IN_QUOTES * (mark == '"') | IN_BACKTICKS * (mark == "`") | IN_EMPHASIS * (mark == "*")


def is_alone_in_a_pair(cursor: Cursor, pairs: Pairs, hit: Hit) -> bool:
    """As in `"</think>"`, `(</think>)` or `**</think>**`."""
    opening = character_before(cursor.text, hit.start)
    partner = _closing_mark(opening)
    if partner == END or character_at(cursor, hit.end) != partner:
        return False
    if partner != opening:
        return True
    count_pairs(pairs, cursor.text, hit.cut_start)
    is_open = pairs.open & _flag_of(opening) == _flag_of(opening)
    return is_open and not is_alphanumeric(peek(cursor, skip_run(cursor, hit.end, partner)))


def _closing_mark(opening: Character) -> Character:
    if opening in "\"'*`":
        return opening
    # In Unicode, each of these is followed by its partner.
    if opening in "(（‘“「『":
        return chr(ord(opening) + 1)
    return "»" if opening == "«" else END


def is_in_a_string(cursor: Cursor, pairs: Pairs, hit: Hit) -> bool:
    """Between double quotes that are both on its line."""
    count_pairs(pairs, cursor.text, hit.cut_start)
    return bool(pairs.open & IN_QUOTES) and string_end(cursor, hit) == StringEnd.QUOTE


def string_end(cursor: Cursor, hit: Hit) -> StringEnd:
    """How the string ends that the hit is taken to stand in."""
    text, position, quotes = cursor.text, hit.end, 0
    line = Cursor(text, min(cursor.end, skip_utf8_bytes(text, hit.cut_start, _FURTHEST_QUOTE)))
    while peek(line, position := skip_all(line, position, _IN_QUOTED_STRING)) == '"':
        quotes, position = quotes + (not is_escaped(text, position)), position + 1
        if quotes == _MOST_QUOTES:
            return StringEnd.QUOTE
    if line.starved and line.end < cursor.end:
        return StringEnd.QUOTE if quotes else StringEnd.TOO_FAR
    cursor.starved |= line.starved
    return StringEnd.QUOTE if quotes % 2 else StringEnd.BROKEN
