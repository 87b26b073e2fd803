"""Where a position stands in the text that will be left: at a line's start, after a sentence, …

That is its *standing*, a set of the flags below. Openers and silence tokens count or not by it.
What was taken out of the text is invisible to it: in `Done.[[pin]]<think>` the opener follows a
sentence. So a look back stops at the last removal, and takes the flags that were noted there. A
stream notes them too before it forgets old text.
"""

from dataclasses import dataclass

from richscan._core.primitives.text import Text, character_before, skip_blanks_back
from richscan._core.scan.characters import ends_sentence, skip_whitespace_back

# Only blanks precede it on its line; or only whitespace in the whole text.
AT_LINE_START, AT_TEXT_START = 1, 2
AT_START = AT_LINE_START | AT_TEXT_START
# Blanks aside, it follows the end of a sentence.
AFTER_SENTENCE = 4
# Blanks and asterisks aside, it follows the end of a sentence or a closing parenthesis.
AFTER_CLAUSE = 8
# Blanks aside, it follows a colon; whitespace aside, it follows reasoning.
AFTER_COLON, AFTER_REASONING = 16, 32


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
    flags = AFTER_COLON * (last in ":：")
    if ends_sentence(last):
        return flags | AFTER_SENTENCE | AFTER_CLAUSE
    while last == "*":
        position = skip_blanks_back(text, known.position, position - 1)
        if position == known.position:
            return flags | known.flags & AFTER_CLAUSE
        last = character_before(text, position)
    return flags | AFTER_CLAUSE * (last == ")" or ends_sentence(last))
