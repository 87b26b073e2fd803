"""What the scanner finds.

A *hit* is one finding: a directive, a piece of markup, or a note to the editor. A matcher gives a
hit or `None`, and the scanner lists the hits that count in the order of the text.
"""

from dataclasses import dataclass
from enum import IntEnum, auto

from richscan._core.primitives.text import SmallInt

# The `row` of a hit that belongs to no row of the grammar.
NO_ROW = -1


class Found(IntEnum):
    # The directives.
    MEDIA = auto()
    IMAGE = auto()
    EMBED = auto()
    TAG = auto()
    # An image that stays in the text in any case. Only its host is judged.
    PICTURE = auto()
    # These go and mean no more: a mark such as `<|im_end|>`, and `[[/name]]` for a dialect's tag.
    MARKUP = auto()
    TAG_CLOSER = auto()
    # One character that gets an invisible joiner after it, so that no removal makes it a directive.
    DISARMED = auto()
    # The same, but only if no text is left before it on its line.
    DISARMED_IF_FIRST = auto()
    OPENER = auto()
    EMPTY_ELEMENT = auto()
    CLOSER = auto()
    # A reasoning closer that no opener precedes, because the chat template wrote the opener.
    LONE_CLOSER = auto()
    # Empty. A closer has shown that the doubted items before it may stand in reasoning.
    REFUSAL = auto()
    # A piece of what the open element holds.
    CONTENT = auto()
    # A further piece of a `data:` URL, whose start was the hit `MEDIA`.
    PAYLOAD = auto()
    SILENCE = auto()
    # The start of a directive or a delimiter, in which the text was cut off.
    FRAGMENT = auto()
    # Empty. Something visible starts here, so all before the last lone closer was reasoning.
    RETRACTION = auto()
    # Prose about markup. The scanner notes these three and lists none.
    MENTIONED_MARK = auto()
    MENTIONED_OPENER = auto()
    MENTIONED_CLOSER = auto()


@dataclass(slots=True)
class Hit:
    """A long text has millions, so in C its small fields are paired to make it 64 bytes."""

    kind: Found
    # Which of the grammar's tags, markup rules or silence tokens was found.
    row: SmallInt
    start: int
    end: int
    # What is taken out of the text. It may be more than the hit, such as emphasis around it.
    cut_start: int
    cut_end: int
    value_start: int = 0
    value_end: int = 0
    # The first source of a `MEDIA:` line has the cut of the whole line, and counts the line's hits.
    line_hits: SmallInt = 0
    # Of an attachment or an embed: a `REFUSAL` follows it, or still may.
    doubted: bool = False


def found(kind: Found, start: int, end: int, row: int) -> Hit:
    return Hit(kind, row, start, end, start, end)


def found_value(kind: Found, start: int, end: int, value_start: int, value_end: int) -> Hit:
    hit = found(kind, start, end, NO_ROW)
    hit.value_start, hit.value_end = value_start, value_end
    return hit


def is_tag(hit: Hit) -> bool:
    return hit.kind in (Found.TAG, Found.TAG_CLOSER)


def is_element_tag(hit: Hit) -> bool:
    return hit.kind in (Found.OPENER, Found.EMPTY_ELEMENT, Found.CLOSER)


def is_directive(hit: Hit) -> bool:
    return hit.kind in (Found.TAG, Found.MEDIA, Found.IMAGE, Found.EMBED, Found.PICTURE)
