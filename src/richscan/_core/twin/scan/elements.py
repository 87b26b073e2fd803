"""Markup by its spelling alone: an element's tags, and the delimiters of the other rows."""

import re

from richscan._core.twin.scan.grammar import Grammar
from richscan._core.twin.scan.hits import Found, Hit
from richscan._core.twin.scan.tags import match_tag
from richscan._core.twin.scan.text import Cursor
from richscan._grammar.compile import Where
from richscan._grammar.dialect import LONGEST_NAME

IN_TEXT, IN_CONTENT = Where.IN_TEXT.value, Where.IN_CONTENT.value

_NAME = re.compile(rb"(?:[A-Za-z][\w-]{0,%d})?" % LONGEST_NAME)
ATTRIBUTE_NAME = re.compile(rb"[\w:.-]*")
_ATTRIBUTES = re.compile(rb"[^<>\n]*")


def match_delimiter(cursor: Cursor, grammar: Grammar, start: int, where: int) -> Hit | None:
    """A tag, an element's tag or a row's delimiter."""
    if start >= cursor.end:
        cursor.starved = True
        return None
    first = cursor.data[start]
    hit = match_tag(cursor, grammar, start) if first == ord("[") else None
    if hit is None and (patterns := grammar.patterns(first, where)):
        hit = patterns.match(cursor, start)
    return hit or (_match_element(cursor, grammar, start) if first == ord("<") else None)


def match_markup(cursor: Cursor, grammar: Grammar, start: int) -> Hit | None:
    """Such a one that starts with a bracket, and goes."""
    if start < cursor.end and cursor.data[start] not in b"<[":
        return None
    hit = match_delimiter(cursor, grammar, start, IN_TEXT)
    return None if hit is None or hit.kind is Found.DISARMED else hit


def _match_element(cursor: Cursor, grammar: Grammar, start: int) -> Hit | None:
    """Its name may have a prefix or a suffix, as in `<mm:think>` and `<think:opensource>`."""
    if not grammar.elements:
        return None
    closes = cursor.has(start + 1, b"/")
    name = start + 1 + closes
    end = _skip_name(cursor, name)
    rule = grammar.elements.get(bytes(cursor.data[name:end]).lower())
    if 0 < end - name <= LONGEST_NAME and cursor.has(end, b":"):
        name, end = end + 1, _skip_name(cursor, end + 1)
        suffixed = rule if end > name else None
        rule = grammar.elements.get(bytes(cursor.data[name:end]).lower(), suffixed)
    if rule is None:
        return None
    last = cursor.skip_blanks(end) if closes else _skip_attributes(cursor, end)
    if last is None or not cursor.has(last, b">"):
        return None
    opener = Found.EMPTY_ELEMENT if cursor.data[last - 1] == ord("/") else Found.OPENER
    return Hit(Found.CLOSER if closes else opener, start, last + 1, tag=rule)


def _skip_name(cursor: Cursor, start: int) -> int:
    # One that is too long is no name, however it goes on.
    probe = Cursor(cursor.data, cursor.end)
    end = probe.skip(_NAME, start)
    cursor.starved |= probe.starved and end - start <= LONGEST_NAME
    return end


def _skip_attributes(cursor: Cursor, name_end: int) -> int | None:
    """Up to the `>`. Words with no `=`, as in `<thought experiment>`, are no attributes."""
    position = cursor.skip_blanks(name_end)
    attribute_end = cursor.skip(ATTRIBUTE_NAME, position)
    if position in (attribute_end, name_end):
        return position + cursor.has(position, b"/")
    if not cursor.has(cursor.skip_blanks(attribute_end), b"="):
        return None
    return cursor.skip(_ATTRIBUTES, position)
