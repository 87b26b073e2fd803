"""What stands in double square brackets, by the grammar's table."""

import re

from richscan._core.twin.scan.grammar import Grammar
from richscan._core.twin.scan.hits import Found, Hit
from richscan._core.twin.scan.text import Cursor, count_characters, skip, skip_blanks_back
from richscan._grammar.tags import Tag
from richscan._model.results import Kind

MAX_VALUE_LENGTH = 256

_VALUE = re.compile(rb"(?>(?:[^\[\]\x00-\x08\x0a-\x1f\x7f\xc2]++|\xc2(?![\x80-\x9f]))*)")
_WORD = re.compile(rb"\w*")


def match_tag(cursor: Cursor, grammar: Grammar, start: int, first: bool = False) -> Hit | None:
    """A tag, a tag's closer, or an end of a block. The `first` of a message may lack brackets."""
    if not cursor.has(start, b"[["):
        return None
    name = cursor.skip_blanks(start + 2)
    if closes := cursor.has(name, b"/"):
        name = cursor.skip_blanks(name + 1)
    for block, value, rule in grammar.blocks:
        if end := _skip_words(cursor, name, block, b":", value, b"]]"):
            return Hit(Found.CLOSER if closes else Found.OPENER, start, end, tag=rule)
    for index, spelling in enumerate(grammar.tag_names):
        tag = grammar.tags[index]
        if closes:
            if tag.kind is Kind.TAG and (end := _skip_words(cursor, name, spelling, b"]]")):
                return Hit(Found.TAG_CLOSER, start, end, tag=index)
        elif cursor.has(name, spelling) and (
            rest := _read_rest(cursor, tag, name + len(spelling), first)
        ):
            return Hit(Found.TAG, start, *rest, tag=index)
    return None


def _skip_words(cursor: Cursor, position: int, *words: bytes) -> int | None:
    for word in words:
        position = cursor.skip_blanks(position)
        if not cursor.has(position, word):
            return None
        position += len(word)
    return position


def _read_rest(cursor: Cursor, tag: Tag, name_end: int, first: bool) -> tuple[int, int, int] | None:
    """The tag's end, and the span of its value."""
    closer = cursor.skip_blanks(name_end)
    value_start = value_end = name_end
    if tag.valued and cursor.has(closer, b":"):
        value_start = cursor.skip_blanks(closer + 1)
        closer = skip(_VALUE, cursor.data, value_start, cursor.end)
        value_end = skip_blanks_back(cursor.data, value_start, closer)
        value = bytes(cursor.data[value_start:value_end])
        if not value or b"\t" in value or count_characters(value) > MAX_VALUE_LENGTH:
            return None
    elif not tag.bare:
        return None
    if cursor.has(closer, b"]]"):
        return closer + 2, value_start, value_end
    if not (first and tag.may_lack_brackets):
        return None
    if cursor.has(closer, b"]"):
        return closer + 1, value_start, value_end
    # With no bracket at all, nothing tells where a value would end.
    if value_end == name_end == cursor.skip(_WORD, name_end):
        return name_end, name_end, name_end
    return None
