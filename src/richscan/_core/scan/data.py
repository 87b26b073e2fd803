"""Answers that are data: a JSON value, an XML document, or XML with no declaration.

A program will parse such an answer, so what only looks like markup in it has to stay. The first
visible character shows which *layout* the answer has. A walk then follows the value up to each
trigger. It never looks ahead, so the value may have any length and a stream waits for nothing.
"""

from dataclasses import dataclass
from enum import IntEnum, auto

from richscan._core.primitives.text import (
    Character,
    Cursor,
    Text,
    all_but,
    character_at,
    has_word,
    is_any_letter,
    is_name,
    only,
    peek,
    skip_all,
    skip_blanks_back,
    skip_utf8_bytes,
    unit,
)
from richscan._core.scan.characters import is_escaped, is_letter
from richscan._core.scan.hits import Hit
from richscan._core.scan.rules import Rules
from richscan._grammar.dialect import LONGEST_NAME

_IN_JSON_STRING = all_but(b'"\n')
# What JSON has between its strings and brackets: numbers, `true`, `false`, `null` and `NaN`.
_BETWEEN_JSON_STRINGS = only(b" \t\r\n,:0123456789+-.Ee" + b"truefalsnNIiy")
_BEFORE_A_TAG, _BEFORE_A_TAGS_END = all_but(b"<"), all_but(b">")
_IN_XML_NAME = all_but(b" \t\r\n<>/@=")
_MOST_INDENT = 8
_HASH_PRIME = 2**31 - 1


class Layout(IntEnum):
    # Nothing visible has come yet.
    UNSEEN = auto()
    # Also once the value has ended.
    PROSE = auto()
    JSON = auto()
    # Only a `<` has come.
    FIRST_TAG = auto()
    # In a document every element is text. Without its declaration, only everyday ones are.
    DOCUMENT = auto()
    ELEMENT = auto()


@dataclass(slots=True)
class Data:
    """The state of the walk, which has come to `position`."""

    layout: Layout = Layout.UNSEEN
    position: int = 0
    # The open brackets, or the open elements that have the root's name.
    depth: int = 0
    in_string: bool = False
    # A hash of the root's name, since a stream forgets the text. It is 0 until the root has come.
    root: int = 0
    # The `>` of an opener with that name is still to come.
    in_opener: bool = False


def layout_of(rules: Rules, first: Character) -> Layout:
    """By the first visible character."""
    if not rules.knows_data or first not in "{[<":
        return Layout.PROSE
    return Layout.FIRST_TAG if first == "<" else Layout.JSON


def follow_data(data: Data, rules: Rules, text: Text, start: int, target: int) -> None:
    """Walk up to `target`. What lies before `start` has been taken out of the text."""
    data.position = max(data.position, start)
    while data.layout != Layout.PROSE and data.position < target:
        cursor = Cursor(text, target)
        if data.layout == Layout.JSON:
            _step_in_json(data, cursor)
        elif not _step_in_xml(data, rules, cursor):
            return


def is_in_xml(data: Data, rules: Rules, text: Text, hit: Hit) -> bool:
    """Whether the hit is a tag of the answer's own XML, and so no markup."""
    if data.layout == Layout.ELEMENT:
        return rules.markup[hit.row].is_everyday
    if data.layout != Layout.DOCUMENT or unit(text, hit.start) != "<":
        return False
    return is_letter(unit(text, hit.start + 1)) or unit(text, hit.start + 1) == "/"


def _step_in_json(data: Data, cursor: Cursor) -> None:
    """Pass the next quote or bracket. A line break in a string ends the JSON, and so does prose."""
    passed = _IN_JSON_STRING if data.in_string else _BETWEEN_JSON_STRINGS
    position = data.position = skip_all(cursor, data.position, passed)
    if position == cursor.end:
        return
    mark, data.position = unit(cursor.text, position), position + 1
    if mark == '"':
        data.in_string = not data.in_string or is_escaped(cursor.text, position)
        return
    data.depth += (mark in "{[") - (mark in "]}")
    if mark not in "{[]}" or not data.depth:
        data.layout, data.in_string = Layout.PROSE, False


def _step_in_xml(data: Data, rules: Rules, cursor: Cursor) -> bool:
    """Pass the next tag's name, or its end. False if the name may go on past the cursor."""
    if data.in_opener:
        data.position = skip_all(cursor, data.position, _BEFORE_A_TAGS_END)
        if data.position < cursor.end:
            data.in_opener = False
            _leave_element(data, unit(cursor.text, data.position - 1) == "/")
        return True
    text, start = cursor.text, skip_all(cursor, data.position, _BEFORE_A_TAG)
    data.position = start
    if start == cursor.end:
        return True
    closes = peek(cursor, start + 1) == "/"
    name = start + 1 + closes
    longest = Cursor(text, min(cursor.end, skip_utf8_bytes(text, name, LONGEST_NAME)))
    end = skip_all(longest, name, _IN_XML_NAME)
    is_a_tag = is_any_letter(character_at(cursor, name)) and (
        peek(cursor, end) in " \t\r\n>" or has_word(cursor, end, b"/>")
    )
    is_declared = has_word(cursor, start, b"<?xml")
    if cursor.starved:
        return False
    data.position = end if is_a_tag else name
    if data.layout == Layout.FIRST_TAG:
        is_a_root = is_a_tag and not (closes or _is_void(rules, text, name, end))
        # A doctype or a comment may precede the root.
        data.layout = Layout.ELEMENT if is_a_root or unit(text, name) == "!" else Layout.PROSE
        if is_declared:
            data.layout = Layout.DOCUMENT
    elif not (data.root or _may_be_the_root(text, start)):
        return True
    if is_a_tag:
        _note_tag(data, _hash_of(text, name, end), closes)
    return True


def _may_be_the_root(text: Text, start: int) -> bool:
    """It follows a line break or another tag. A tag amid words stands in a comment."""
    return unit(text, skip_blanks_back(text, max(start - _MOST_INDENT, 1), start) - 1) in ">\n"


def _note_tag(data: Data, name: int, closes: bool) -> None:
    if closes:
        _leave_element(data, name == data.root)
    elif data.root in (0, name):
        data.root, data.depth, data.in_opener = name, data.depth + 1, True


def _leave_element(data: Data, has_ended: bool) -> None:
    data.depth -= has_ended
    if has_ended and not data.depth:
        data.layout = Layout.PROSE


def _is_void(rules: Rules, text: Text, start: int, end: int) -> bool:
    is_void = False
    for element in rules.void_elements:
        is_void = is_void or is_name(text, start, end, element.name)
    return is_void


def _hash_of(text: Text, start: int, end: int) -> int:
    """Of a name in any letter case."""
    number = 0
    for position in range(start, end):
        number = (number * 131 + (ord(unit(text, position)) | 0x20)) % _HASH_PRIME
    return number + 1
