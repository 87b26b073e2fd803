"""What precedes a position in the text that is left. Openers and silence tokens depend on it."""

import re
from typing import NamedTuple

from richscan._core.twin.scan.elements import opens_a_payload
from richscan._core.twin.scan.hits import Hit
from richscan._core.twin.scan.text import (
    Cursor,
    Data,
    character_before,
    skip_blanks_back,
    skip_whitespace_back,
)

# Only blanks and what goes precede it on its line; or only those and empty lines in the text.
AT_LINE_START, AT_TEXT_START = 1, 2
# Blanks aside, it follows the end of a sentence; or a dot that may be a list number's.
AFTER_SENTENCE, AFTER_NUMBER = 4, 8
# Blanks and asterisks aside, it follows the end of a sentence or a parenthesis.
AFTER_CLAUSE = 16

_SENTENCE_ENDS = tuple(".!?。！？")
_LIST_NUMBER = re.compile(rb"(?m)^ {0,3}[0-9]{1,2}\.\Z")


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
            return AT_LINE_START | self.flags & AT_TEXT_START
        if _LIST_NUMBER.search(data, max(position - len("   12."), 0), position):
            return AFTER_NUMBER | AFTER_CLAUSE
        if last in _SENTENCE_ENDS:
            return AFTER_SENTENCE | AFTER_CLAUSE
        while last == "*":
            position = skip_blanks_back(data, self.position, position - 1)
            if position == self.position:
                return self.flags & AFTER_CLAUSE
            last = character_before(data, position)
        return AFTER_CLAUSE if last in (")", *_SENTENCE_ENDS) else 0

    def lets_open(self, cursor: Cursor, opener: Hit) -> bool:
        flags = self.at(cursor.data, opener.start)
        # `1. <think>` is an item of a list, and `42.<think>` an answer.
        return bool(
            flags & (AT_LINE_START | AFTER_SENTENCE)
            or (flags & AFTER_NUMBER and cursor.data[opener.start - 1] == ord("."))
            or opens_a_payload(cursor, opener)
        )
