"""What the scanner finds."""

from enum import Enum, auto


class Found(Enum):
    # The directives.
    MEDIA = auto()
    IMAGE = auto()
    EMBED = auto()
    TAG = auto()
    # An image that stays text in any case, and is judged for its host.
    PICTURE = auto()
    # It goes and means no more: a row's mark, and the closer of a dialect's tag.
    MARKUP = auto()
    TAG_CLOSER = auto()
    # One character that gets a joiner after it; or does so if no text precedes it on its line.
    DISARMED = auto()
    DISARMED_IF_FIRST = auto()
    OPENER = auto()
    EMPTY_ELEMENT = auto()
    CLOSER = auto()
    LONE_CLOSER = auto()
    # It may be a lone closer or a word. It stays, and the items before it are refused.
    DOUBTFUL_CLOSER = auto()
    # A piece of what the open element holds.
    CONTENT = auto()
    SILENCE = auto()
    # A directive that the text was cut off in.
    FRAGMENT = auto()
    # Empty: something visible starts here, and follows a lone closer.
    RETRACTION = auto()
    # Prose about an element. The scanner notes these and hands neither on.
    MENTIONED_OPENER = auto()
    MENTIONED_CLOSER = auto()


DIRECTIVES = (Found.TAG, Found.MEDIA, Found.IMAGE, Found.EMBED, Found.PICTURE)
# A lone closer follows an item, or still may; it stands between a mention and its closer.
DOUBTED, VEILED = 1, 2
TAGS = (Found.TAG, Found.TAG_CLOSER)
ELEMENT_TAGS = (Found.OPENER, Found.EMPTY_ELEMENT, Found.CLOSER)


class Hit:
    __slots__ = (
        "kind", "start", "end", "value_start", "value_end", "tag", "cut_start", "cut_end",
        "line_hits", "in_reasoning",
    )  # fmt: skip

    def __init__(
        self,
        kind: Found,
        start: int,
        end: int,
        value_start: int = 0,
        value_end: int = 0,
        tag: int = 0,
    ) -> None:
        self.kind = kind
        self.start = self.cut_start = start
        self.end = self.cut_end = end
        self.value_start = value_start
        self.value_end = value_end
        # Which of the grammar's tags, rules or tokens it is; -1 for a fragment of none.
        self.tag = tag
        # The first source of a `MEDIA:` line tells how many hits the line has, and what its cut is.
        self.line_hits = 0
        self.in_reasoning = 0
