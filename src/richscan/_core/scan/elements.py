"""A model's markup, by its spelling alone.

A *delimiter* is an element's tag such as `<think>`, or any other spelling in the table of families,
such as `<|im_end|>`. Whether one counts where it stands is a later question, for `prose.py`.
"""

from richscan._core.primitives.patterns import match_pattern
from richscan._core.primitives.text import (
    END,
    NOWHERE,
    Cursor,
    all_but,
    is_name,
    only,
    peek,
    skip_all,
    skip_blanks,
)
from richscan._core.scan.characters import ALPHANUMERIC, NAME_CHARACTERS, is_letter
from richscan._core.scan.hits import NO_ROW, Found, Hit, found
from richscan._core.scan.rules import Rules
from richscan._core.scan.tags import match_tag
from richscan._grammar.compile import Where
from richscan._grammar.dialect import LONGEST_NAME

IN_TEXT, IN_CONTENT = int(Where.IN_TEXT), int(Where.IN_CONTENT)

_IN_ELEMENT_NAME = only(ALPHANUMERIC + b"_-")
_IN_ATTRIBUTES = all_but(b"<>\n")


def match_delimiter(cursor: Cursor, rules: Rules, start: int, where: int) -> Hit | None:
    """`where` is `IN_TEXT` or `IN_CONTENT`, and may have further flags of `Where`."""
    first = peek(cursor, start)
    if first == END:
        return None
    if hit := match_pattern(rules.delimiters, cursor, start, where):
        return hit
    return _match_element(cursor, rules, start) if first == "<" else None


def match_marker(cursor: Cursor, rules: Rules, start: int, where: int) -> Hit | None:
    """Something in double square brackets, or a delimiter."""
    if peek(cursor, start) == "[" and (tag := match_tag(cursor, rules, start, False)):
        return tag
    return match_delimiter(cursor, rules, start, where)


def match_markup(cursor: Cursor, rules: Rules, start: int) -> Hit | None:
    """A marker that starts with a bracket, and would be taken out of the text."""
    if peek(cursor, start) not in "<[":
        return None
    hit = match_marker(cursor, rules, start, IN_TEXT)
    return None if hit is None or hit.kind == Found.DISARMED else hit


def _match_element(cursor: Cursor, rules: Rules, start: int) -> Hit | None:
    """Its name may have a prefix or a suffix, as in `<mm:think>` and `<think:7a01bc9e>`."""
    if not rules.elements:
        return None
    closes = peek(cursor, start + 1) == "/"
    name = start + 1 + closes
    end = _skip_name_part(cursor, name) if is_letter(peek(cursor, name)) else name
    rule = _element_rule(cursor, rules, name, end, NO_ROW)
    if 0 < end - name <= LONGEST_NAME and peek(cursor, end) == ":":
        name, end = end + 1, _skip_name_part(cursor, end + 1)
        rule = _element_rule(cursor, rules, name, end, rule if end > name else NO_ROW)
    if rule == NO_ROW:
        return None
    end = skip_blanks(cursor, end) if closes else skip_element_attributes(cursor, end)
    if end == NOWHERE or peek(cursor, end) != ">":
        return None
    opener = Found.EMPTY_ELEMENT if peek(cursor, end - 1) == "/" else Found.OPENER
    return found(Found.CLOSER if closes else opener, start, end + 1, rule)


def _element_rule(cursor: Cursor, rules: Rules, start: int, end: int, otherwise: int) -> int:
    for element in rules.elements:
        if is_name(cursor.text, start, end, element.name):
            return element.rule
    return otherwise


def _skip_name_part(cursor: Cursor, start: int) -> int:
    """Stop one character past the longest name: what is longer is none, however it goes on."""
    name = Cursor(cursor.text, min(cursor.end, start + LONGEST_NAME + 1))
    end = skip_all(name, start, _IN_ELEMENT_NAME)
    cursor.starved |= name.starved and end - start <= LONGEST_NAME
    return end


def skip_element_attributes(cursor: Cursor, name_end: int) -> int:
    """Up to the `>`. Words with no `=`, as in `<thought experiment>`, are no attributes."""
    position = skip_blanks(cursor, name_end)
    attribute_end = skip_all(cursor, position, NAME_CHARACTERS)
    if position in (attribute_end, name_end):
        return position + (peek(cursor, position) == "/")
    if peek(cursor, skip_blanks(cursor, attribute_end)) != "=":
        return NOWHERE
    return skip_all(cursor, position, _IN_ATTRIBUTES)
