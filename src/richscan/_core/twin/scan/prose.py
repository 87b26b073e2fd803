"""Whether a delimiter counts or is prose about markup, by the sentence around it."""

import re
from enum import Enum, auto

from richscan._core.twin.scan.elements import IN_CONTENT, match_delimiter
from richscan._core.twin.scan.grammar import Grammar
from richscan._core.twin.scan.hits import TAGS, Found, Hit
from richscan._core.twin.scan.standing import (
    AFTER_COLON,
    AFTER_REASONING,
    AFTER_SENTENCE,
    AS_AN_ITEM,
    AT_LINE_START,
    AT_TEXT_START,
)
from richscan._core.twin.scan.text import Cursor, character_before, find, is_escaped
from richscan._grammar.limits import MOST_MENTIONS
from richscan._grammar.patterns import BLANKS
from richscan._grammar.rows import Counts, Role

_PAIRS = dict(zip("\"'*`(（‘“「『«", "\"'*`)）’”」』»", strict=True))
_CJK_LETTER = re.compile("[\u3041-\u30fa\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff]")
_IN_CODE_SPAN = re.compile(rb"[^`\n]*")
# As in `List<Thought>`.
_TYPE_ARGUMENT = re.compile(rb"(?<=[a-z])<[A-Z][a-z]")
_TOOL_NAME = re.compile(rb"[\w.:-]{0,64}")
_ENDS_A_PHRASE = frozenset(".,;:!?)'`*…、。，）’”」")


class Search(Enum):
    """How a look ahead for a closer ended."""

    FOUND = auto()
    NOT_FOUND = auto()
    GAVE_UP = auto()


def opener_counts(cursor: Cursor, grammar: Grammar, opener: Hit, flags: int) -> bool:
    """With no element open. `flags` are those of its standing."""
    rule = grammar.rules[opener.tag]
    if rule.counts is Counts.AFTER_REASONING:
        return bool(flags & AFTER_REASONING)
    if rule.counts not in (Counts.GUARDED, Counts.TOKEN) or flags & AT_TEXT_START:
        return True
    if is_an_item(cursor, opener, flags):
        return False
    if flags & (AT_LINE_START | AFTER_SENTENCE):
        return not sentence_goes_on(cursor, opener.end) or _is_closed(cursor, grammar, opener)
    if opener.kind is Found.EMPTY_ELEMENT or _TYPE_ARGUMENT.match(cursor.data, opener.start):
        return False
    rest = cursor.skip_blanks(opener.end)
    line = cursor.skip_line_ending(rest)
    if not (first := cursor.character(line)[0]):
        return rule.counts is Counts.TOKEN and not _follows_a_word(cursor, opener)
    is_announced = bool(flags & AFTER_COLON) and rule.role not in (Role.REASONING, Role.WRAPPER)
    if line > rest:
        if first.islower():
            return is_announced and _is_closed(cursor, grammar, opener)
        if first in "\r\n" and _follows_a_word(cursor, opener):
            return _is_closed(cursor, grammar, opener)
        return not (first in "-*|" and _follows_a_word(cursor, opener))
    if rest > opener.end:
        return is_announced and (
            first == "{" or (first == "<" and _is_closed(cursor, grammar, opener))
        )
    if first in _ENDS_A_PHRASE:
        return False
    return (
        rule.counts is Counts.TOKEN
        or opens_a_payload(cursor, grammar, opener)
        or bool(flags & AFTER_COLON and not _CJK_LETTER.match(first))
        or _is_closed(cursor, grammar, opener)
    )


def wrapper_ends_reasoning(cursor: Cursor, grammar: Grammar, opener: Hit, flags: int) -> bool:
    """Models plan their answer's tags in their reasoning, so this takes more than outside it."""
    counts = grammar.rules[opener.tag].counts
    if counts is Counts.AFTER_REASONING or is_an_item(cursor, opener, flags):
        return False
    if counts is Counts.ANYWHERE or cursor.has(opener.end, b"{"):
        return True
    after_a_quote = character_before(cursor.data, opener.start) == '"' and not (
        character_before(cursor.data, opener.start - 1) in BLANKS or is_quoted(cursor, opener)
    )
    stands_first = after_a_quote or flags & (AT_LINE_START | AFTER_SENTENCE)
    return bool(stands_first) and not sentence_goes_on(cursor, opener.end)


def mark_counts(cursor: Cursor, grammar: Grammar, mark: Hit) -> bool:
    counts = grammar.rules[mark.tag].counts
    if counts is not Counts.GLUED:
        return counts is not Counts.NOWHERE
    before = character_before(cursor.data, mark.start)
    return (
        before.isalnum() or before in tuple(".!?>。！？") or cursor.character(mark.end)[0].isalnum()
    )


def is_an_item(cursor: Cursor, hit: Hit, flags: int) -> bool:
    """Of a list, or a table's cell. `1. <think>` is one, and `42.<think>` an answer."""
    return bool(flags & AS_AN_ITEM) and (
        character_before(cursor.data, hit.start) in BLANKS or cursor.has(hit.end, b"|")
    )


def opens_a_payload(cursor: Cursor, grammar: Grammar, opener: Hit) -> bool:
    """JSON follows, or a tool's name and then its family's inner markup."""
    if grammar.rules[opener.tag].role in (Role.REASONING, Role.WRAPPER):
        return cursor.has(opener.end, b"{")
    end = cursor.skip(_TOOL_NAME, opener.end)
    if cursor.has(end, b"{") or cursor.has(end, b"[{"):
        return True
    inner = match_delimiter(cursor, grammar, end, IN_CONTENT)
    return inner.kind is not Found.CLOSER if inner else cursor.has(opener.end, b"<")


def _is_closed(cursor: Cursor, grammar: Grammar, opener: Hit) -> bool:
    closers = grammar.rules[opener.tag].ended_by
    return find_closer(cursor, grammar, closers, opener.end, False)[0] is Search.FOUND


def find_closer(
    cursor: Cursor, grammar: Grammar, closers: int, position: int, in_sentences: bool
) -> tuple[Search, int]:
    """Look ahead for a closer of one of these rules, and say where the search ended.

    A closer beyond an opener that starts a line is that opener's. Giving up after some mentions
    keeps the time linear.
    """
    mentions = 0
    while (start := find(grammar.in_content, cursor.data, position, cursor.end)) < cursor.end:
        hit, position = match_delimiter(cursor, grammar, start, IN_CONTENT), start + 1
        if hit is None or hit.kind in TAGS or not closers >> hit.tag & 1:
            continue
        if hit.kind is Found.OPENER:
            if character_before(cursor.data, start) == "\n":
                return Search.NOT_FOUND, start
        elif is_a_closer(cursor, hit) and (in_sentences or not is_in_a_sentence(cursor, hit)):
            return Search.FOUND, start
        if (mentions := mentions + 1) == MOST_MENTIONS:
            return Search.GAVE_UP, start
    cursor.starved = True
    return Search.NOT_FOUND, start


def is_a_closer(cursor: Cursor, hit: Hit) -> bool:
    closes = hit.kind is Found.MARKUP or (hit.kind is Found.CLOSER and not is_quoted(cursor, hit))
    return closes and not is_escaped(cursor.data, hit.start)


def skip_code_span(cursor: Cursor, opener: Hit) -> int | None:
    """Pass the code span that an opener starts, as in `<think></think>`."""
    data, tick = cursor.data, opener.start - 1
    if tick < 0 or data[tick] != ord("`") or bytes(data[max(tick - 1, 0) : tick]).isalnum():
        return None
    end = cursor.skip(_IN_CODE_SPAN, opener.end)
    return end + 1 if cursor.has(end, b"`") else None


def is_quoted(cursor: Cursor, hit: Hit) -> bool:
    mark = _PAIRS.get(character_before(cursor.data, hit.start))
    return mark is not None and cursor.character(hit.end)[0] == mark


def sentence_goes_on(cursor: Cursor, position: int) -> bool:
    after, end = cursor.character(position)
    return _goes_on(cursor.character(end)[0]) if after == " " else after in (",", ")", "、")


def is_in_a_sentence(cursor: Cursor, closer: Hit, at_a_lines_end: bool = False) -> bool:
    """Whether it is a word of one. If asked, the last word of a line is so whatever follows."""
    before = character_before(cursor.data, closer.start)
    if _CJK_LETTER.match(before):
        after = cursor.character(closer.end)[0]
        return _CJK_LETTER.match(after) is not None or after in tuple("。，、")
    if before == "\n":
        end = closer.start - 1 - (character_before(cursor.data, closer.start - 1) == "\r")
        wraps = character_before(cursor.data, end).isalnum()
        return wraps and sentence_goes_on(cursor, closer.end)
    if not _follows_a_word(cursor, closer):
        return False
    if (line := cursor.skip_line_ending(closer.end)) > closer.end:
        return at_a_lines_end or cursor.character(line)[0].islower()
    after, end = cursor.character(closer.end)
    if after != " ":
        return after in tuple(".,;:!?)")
    after = cursor.character(end)[0]
    return after in ("(", "|") or _goes_on(after)


def is_set_off(cursor: Cursor, closer: Hit) -> bool:
    """By a space before it or by punctuation after it, as a word is and a real closer seldom."""
    before = character_before(cursor.data, closer.start)
    return before == " " or cursor.character(closer.end)[0] in _ENDS_A_PHRASE


def _follows_a_word(cursor: Cursor, hit: Hit) -> bool:
    before = character_before(cursor.data, hit.start)
    return before == " " and character_before(cursor.data, hit.start - 1).isalnum()


def _goes_on(letter: str) -> bool:
    """A script without capitals does not show where a sentence starts."""
    return letter.islower() or _CJK_LETTER.match(letter) is not None
