"""What stands in angle brackets, by spelling and neighbours: elements and special tokens."""

import re

from richscan._core.twin.scan.grammar import Grammar
from richscan._core.twin.scan.hits import Found, Hit
from richscan._core.twin.scan.tags import match_tag
from richscan._core.twin.scan.text import BLANK_CHARACTERS, Cursor, character_before
from richscan._grammar.dialect import LONGEST_NAME

LONGEST_SPECIAL_TOKEN = 64

_NAME = re.compile(rb"(?:[A-Za-z][\w-]{0,%d})?" % LONGEST_NAME)
_ATTRIBUTE_NAME = re.compile(rb"[\w:.-]*")
_ATTRIBUTES = re.compile(rb"[^<>\n]*")
_IN_CODE_SPAN = re.compile(rb"[^`\n]*")
_PAIRS = dict(zip("\"'*`(（‘“「『«", "\"'*`)）’”」』»", strict=True))
_CJK_LETTER = re.compile("[\u3041-\u30fa\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff]")


def match_special_token(cursor: Cursor, start: int) -> Hit | None:
    if not cursor.has(start, b"<"):
        return None
    bar, position = cursor.character(start + 1)
    length = 0
    while bar in ("|", "｜") and length <= LONGEST_SPECIAL_TOKEN:
        character, end = cursor.character(position)
        if character in BLANK_CHARACTERS + "\r\n":
            return None
        if character == bar and length and cursor.has(end, b">"):
            return Hit(Found.MARKUP, start, end + 1)
        length += cursor.data[position] & 0xC0 != 0x80
        position = end
    return None


def match_element(cursor: Cursor, grammar: Grammar, start: int) -> Hit | None:
    if not grammar.elements or not cursor.has(start, b"<"):
        return None
    closes = cursor.has(start + 1, b"/")
    name = start + 1 + closes
    end = _skip_name(cursor, name)
    if 0 < end - name <= LONGEST_NAME and cursor.has(end, b":"):
        name, end = end + 1, _skip_name(cursor, end + 1)
    spelled = (bytes(cursor.data[name:end]).lower(), b"")
    index = next((n for n, rule in enumerate(grammar.element_rules) if rule[:2] == spelled), None)
    if index is None:
        return None
    last = cursor.skip_blanks(end) if closes else _skip_attributes(cursor, end)
    if last is None or not cursor.has(last, b">"):
        return None
    opener = Found.EMPTY_ELEMENT if cursor.data[last - 1] == ord("/") else Found.OPENER
    return Hit(Found.CLOSER if closes else opener, start, last + 1, tag=index)


def _skip_name(cursor: Cursor, start: int) -> int:
    # One that is too long is no name, however it goes on.
    probe = Cursor(cursor.data, cursor.end)
    end = probe.skip(_NAME, start)
    cursor.starved |= probe.starved and end - start <= LONGEST_NAME
    return end


def _skip_attributes(cursor: Cursor, name_end: int) -> int | None:
    """Up to the `>`. Words with no `=`, as in `<thought experiment>`, are no attributes."""
    position = cursor.skip_blanks(name_end)
    attribute_end = cursor.skip(_ATTRIBUTE_NAME, position)
    if position in (attribute_end, name_end):
        return position + cursor.has(position, b"/")
    if not cursor.has(cursor.skip_blanks(attribute_end), b"="):
        return None
    return cursor.skip(_ATTRIBUTES, position)


def match_markup(cursor: Cursor, grammar: Grammar, start: int) -> Hit | None:
    """A tag, a special token or an element's tag, by spelling alone."""
    if not cursor.has(start, b"<"):
        return match_tag(cursor, grammar, start)
    special = match_special_token(cursor, start) if grammar.special_tokens else None
    return special or match_element(cursor, grammar, start)


def opens_a_payload(cursor: Cursor, opener: Hit) -> bool:
    return cursor.character(opener.end)[0] in ("{", "<")


def skip_code_span(cursor: Cursor, opener: Hit) -> int | None:
    """Pass the code span that an opener starts, as in `<think></think>`."""
    data, tick = cursor.data, opener.start - 1
    if tick < 0 or data[tick] != ord("`") or bytes(data[max(tick - 1, 0) : tick]).isalnum():
        return None
    end = cursor.skip(_IN_CODE_SPAN, opener.end)
    return end + 1 if cursor.has(end, b"`") else None


def is_quoted(cursor: Cursor, closer: Hit) -> bool:
    mark = _PAIRS.get(character_before(cursor.data, closer.start))
    return mark is not None and cursor.character(closer.end)[0] == mark


def is_in_a_sentence(cursor: Cursor, closer: Hit) -> bool:
    before = character_before(cursor.data, closer.start)
    if _CJK_LETTER.match(before):
        return _CJK_LETTER.match(cursor.character(closer.end)[0]) is not None
    if before != " " or not character_before(cursor.data, closer.start - 1).isalnum():
        return False
    after, end = cursor.character(closer.end)
    if after != " ":
        return after in tuple(".,;:!?)")
    after = cursor.character(end)[0]
    return after == "(" or after.islower()
