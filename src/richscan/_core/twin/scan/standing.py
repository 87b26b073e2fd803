"""What precedes a position in the text that is left. Openers and silence tokens depend on it."""

import re
from typing import NamedTuple

from richscan._core.twin.scan.text import (
    Data,
    character_before,
    skip_blanks_back,
    skip_whitespace_back,
)

# Only blanks and what goes precede it on its line; or only those and empty lines in the text.
AT_LINE_START, AT_TEXT_START = 1, 2
# Blanks aside, it follows the end of a sentence; or the marker of a list, a quote or a cell.
AFTER_SENTENCE, AS_AN_ITEM = 4, 8
# Blanks and asterisks aside, it follows the end of a sentence or a parenthesis.
AFTER_CLAUSE = 16
# Blanks aside, it follows a colon; whitespace and what goes aside, it follows reasoning.
AFTER_COLON, AFTER_REASONING = 32, 64

_SENTENCE_ENDS = tuple(".!?。！？")
_ITEM_MARKER = re.compile(rb"(?m)(?:\||(?:^| {8}) {0,7}(?:[-+*>#]{1,6}|[0-9]{1,2}[.)]))\Z")
_LONGEST_ITEM_MARKER = len("        ######")


class Standing(NamedTuple):
    """A look back stops at the last cut, or where a stream forgot, and takes these flags."""

    position: int
    flags: int

    def at(self, data: Data, position: int) -> int:
        if position < self.position:
            return 0
        position = skip_blanks_back(data, self.position, position)
        if position == self.position:
            return self.flags
        last = character_before(data, position)
        if last == "\n":
            if skip_whitespace_back(data, self.position, position) > self.position:
                return AT_LINE_START
            return AT_LINE_START | self.flags & (AT_TEXT_START | AFTER_REASONING)
        is_item = _ITEM_MARKER.search(data, max(position - _LONGEST_ITEM_MARKER, 0), position)
        flags = AS_AN_ITEM * bool(is_item) | AFTER_COLON * (last in (":", "："))
        if last in _SENTENCE_ENDS:
            return flags | AFTER_SENTENCE | AFTER_CLAUSE
        while last == "*":
            position = skip_blanks_back(data, self.position, position - 1)
            if position == self.position:
                return flags | self.flags & AFTER_CLAUSE
            last = character_before(data, position)
        return flags | AFTER_CLAUSE * (last in (")", *_SENTENCE_ENDS))
