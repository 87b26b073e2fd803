"""Where a position stands in the text that will be left: at a line's start, after a sentence, …

That is its *standing*, a set of the flags below. Openers and silence tokens count or not by it.
What was taken out of the text is invisible to it: in `Done.[[pin]]<think>` the opener follows a
sentence. So a look back stops at the last removal, and takes the flags that were noted there. A
stream notes them too before it forgets old text.
"""

from dataclasses import dataclass

from richscan._core.primitives.text import Text, character_before, skip_blanks_back, unit
from richscan._core.scan.characters import ends_sentence, is_digit, skip_whitespace_back

# Only blanks precede it on its line; or only whitespace in the whole text.
AT_LINE_START, AT_TEXT_START = 1, 2
AT_START = AT_LINE_START | AT_TEXT_START
# Blanks aside, it follows the end of a sentence; or the marker of a list, a quote or a cell.
AFTER_SENTENCE, AS_AN_ITEM = 4, 8
# Blanks and asterisks aside, it follows the end of a sentence or a closing parenthesis.
AFTER_CLAUSE = 16
# Blanks aside, it follows a colon; whitespace aside, it follows reasoning.
AFTER_COLON, AFTER_REASONING = 32, 64

_LONGEST_MARKER = len("######")
# After this many spaces a marker is indented, wherever its line starts.
_DEEP_INDENT = 8


@dataclass(slots=True)
class Standing:
    """The flags that were noted at a position."""

    position: int = 0
    flags: int = AT_START


def note_standing(known: Standing, position: int, flags: int) -> None:
    known.position, known.flags = position, flags


def standing_at(known: Standing, text: Text, position: int) -> int:
    if position < known.position:
        return 0
    position = skip_blanks_back(text, known.position, position)
    if position == known.position:
        return known.flags
    last = character_before(text, position)
    if last == "\n":
        if skip_whitespace_back(text, known.position, position) > known.position:
            return AT_LINE_START
        return AT_LINE_START | known.flags & (AT_TEXT_START | AFTER_REASONING)
    flags = AS_AN_ITEM * _ends_item_marker(text, position) | AFTER_COLON * (last in ":：")
    if ends_sentence(last):
        return flags | AFTER_SENTENCE | AFTER_CLAUSE
    while last == "*":
        position = skip_blanks_back(text, known.position, position - 1)
        if position == known.position:
            return flags | known.flags & AFTER_CLAUSE
        last = character_before(text, position)
    return flags | AFTER_CLAUSE * (last == ")" or ends_sentence(last))


def _ends_item_marker(text: Text, end: int) -> bool:
    """Whether a table's bar ends here, or a marker such as `-`, `##` or `12.` that opens a line."""
    last = unit(text, end - 1)
    start = marker_end = end - (last in ".)")
    if marker_end < end:
        while start > max(marker_end - 2, 0) and is_digit(unit(text, start - 1)):
            start -= 1
    else:
        while start > max(end - _LONGEST_MARKER, 0) and unit(text, start - 1) in "-+*>#":
            start -= 1
    if start == marker_end:
        return last == "|"
    indent = start
    while indent > max(start - _DEEP_INDENT, 0) and unit(text, indent - 1) == " ":
        indent -= 1
    return indent in (0, start - _DEEP_INDENT) or unit(text, indent - 1) == "\n"
