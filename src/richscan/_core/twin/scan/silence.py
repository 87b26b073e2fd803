"""Silence tokens: one at an edge of a line or of the text, and a text that is only those."""

import re

from richscan._core.twin.scan.elements import IN_CONTENT, IN_TEXT, match_delimiter
from richscan._core.twin.scan.grammar import Grammar
from richscan._core.twin.scan.hits import Found, Hit
from richscan._core.twin.scan.inline import match_embed
from richscan._core.twin.scan.media import KEYWORD, MediaLine
from richscan._core.twin.scan.prose import Search, find_closer, mark_counts, opens_a_payload
from richscan._core.twin.scan.standing import AFTER_CLAUSE, AT_LINE_START, AT_TEXT_START, Standing
from richscan._core.twin.scan.text import (
    BLANK_CHARACTERS,
    BOM,
    WIDE_PUNCTUATION,
    Cursor,
    Data,
    find_line_end,
    skip_blanks_back,
    utf8_of,
)
from richscan._grammar.limits import LONGEST_SILENCE, NO_WORD_YET, SPOKEN
from richscan._grammar.rows import Counts, Role

# This many asterisks go with a token on its left, so that a stream holds few.
MOST_STARS = 8
# A shorter start of a token, such as `NO`, is a word.
SHORTEST_FRAGMENT = 4

MAY_HOLD_A_TOKEN = AT_LINE_START | AFTER_CLAUSE

_STARS = re.compile(rb"\**")
# Tildes and the backslash are left out, since they make a token inert.
_AROUND_SILENCE = frozenset(
    BLANK_CHARACTERS + WIDE_PUNCTUATION + "\r\n\"'*_.,;:!?()[]{}<-\ufeff«»—‘’“”…「」『』"
)


def stars_before(data: Data, floor: int, position: int) -> int:
    floor = max(floor, position - MOST_STARS, 0)
    while position > floor and data[position - 1] == ord("*"):
        position -= 1
    return position


def match_token(
    cursor: Cursor, grammar: Grammar, known: Standing, floor: int, start: int, text_end: int
) -> Hit | None:
    probe, names = Cursor(cursor.data, cursor.end), grammar.token_names
    index = next((n for n, name in enumerate(names) if probe.has_exactly(start, name)), None)
    if index is None and not probe.starved:
        return None
    first = stars_before(cursor.data, floor, start)
    standing = known.at(cursor.data, first)
    if not standing & MAY_HOLD_A_TOKEN:
        return None
    cursor.starved |= probe.starved
    if index is None:
        return None
    token_end = start + len(names[index])
    end = cursor.skip(_STARS, token_end)
    if not _token_goes(cursor, grammar, standing, end, text_end):
        return None
    hit = Hit(Found.SILENCE, start, end, tag=index)
    # In `**Done.**NO_REPLY` the asterisks are the sentence's.
    apart = skip_blanks_back(cursor.data, 0, first) < first
    if end > token_end or standing & AT_LINE_START or apart:
        hit.cut_start = first
    return hit


def _token_goes(cursor: Cursor, grammar: Grammar, standing: int, end: int, text_end: int) -> bool:
    at_line_start = bool(standing & AT_LINE_START)
    rest = _skip_what_goes(cursor, grammar, end, not at_line_start)
    following = cursor.character(rest)[0]
    if not following:
        return cursor.end == text_end
    return at_line_start and (
        cursor.skip_line_ending(rest) > rest
        or bool(standing & AT_TEXT_START and rest > end and not following.islower())
    )


def _skip_what_goes(cursor: Cursor, grammar: Grammar, position: int, across_lines: bool) -> int:
    """Pass blanks and what is spelled like something that goes."""
    leading = False
    while True:
        position = cursor.skip_blanks(position)
        end = cursor.skip_line_ending(position) if across_lines else position
        if end > position:
            leading = True
        elif hit := match_delimiter(cursor, grammar, position, IN_TEXT):
            if not _goes_whole(cursor, grammar, hit, leading):
                return position
            end = hit.end
            if hit.kind is Found.OPENER and grammar.rules[hit.tag].role is not Role.WRAPPER:
                end = _skip_element(cursor, grammar, hit)
        elif hit := match_embed(cursor, position):
            end = hit.end
        elif leading or grammar.syntax.loose_media:
            end = _skip_media_line(cursor, grammar, position)
        if end == position:
            return position
        position = end


def _goes_whole(cursor: Cursor, grammar: Grammar, hit: Hit, leading: bool) -> bool:
    if hit.kind is Found.MARKUP:
        return hit.value_start == hit.value_end and mark_counts(cursor, grammar, hit)
    if hit.kind not in (Found.OPENER, Found.EMPTY_ELEMENT):
        return hit.kind is not Found.DISARMED
    counts = grammar.rules[hit.tag].counts
    return counts in (Counts.TOKEN, Counts.ANYWHERE) or (
        counts is Counts.GUARDED and (leading or opens_a_payload(cursor, grammar, hit))
    )


def _skip_element(cursor: Cursor, grammar: Grammar, opener: Hit) -> int:
    """Pass an element up to the first closer that is spelled for it, or else to the end."""
    search, end = find_closer(cursor, grammar, grammar.rules[opener.tag].ended_by, opener.end, True)
    closer = match_delimiter(cursor, grammar, end, IN_CONTENT) if search is Search.FOUND else None
    return closer.end if closer else end


def _skip_media_line(cursor: Cursor, grammar: Grammar, start: int) -> int:
    if not cursor.has(start, KEYWORD.lower()):
        return start
    end = find_line_end(cursor.data, start, cursor.end)
    if end is None:
        cursor.starved, end = True, cursor.end
    hits = MediaLine(cursor.data, end, grammar).read(start, start + len(KEYWORD))
    return hits[0].cut_end if hits else start


def whole_silence(grammar: Grammar, text: str, final: bool) -> int:
    """The first token of a text that has only tokens and punctuation.

    Unless the text is final, it is `SPOKEN` only if nothing that follows could change that.
    """
    if len(text) > LONGEST_SILENCE:
        return SPOKEN
    data = bytes(utf8_of(text)).removeprefix(BOM)
    cursor = Cursor(data, len(data))
    # Indentation makes no code here: real heartbeats have it, and an example has words too.
    position = cursor.skip_whitespace(0)
    if cursor.has(position, b"{") and cursor.has(
        key := cursor.skip_whitespace(position + 1), b'"action"'
    ):
        position = key + len(b'"action"')
    verdict = NO_WORD_YET
    # One in square brackets may lack the second.
    names = [name.lower().removesuffix(b"]") for name in grammar.token_names]
    while position < len(data):
        for index, name in enumerate(names):
            if cursor.has(position, name):
                verdict, position = (
                    index if verdict == NO_WORD_YET else verdict,
                    position + len(name),
                )
                break
        else:
            character, position = cursor.character(position)
            # One backtick makes no fence, and `>` after a token no quote.
            quotes = character == "`" and not cursor.has(position, b"`")
            if not (character in _AROUND_SILENCE or quotes or (character == ">" and verdict >= 0)):
                return NO_WORD_YET if cursor.starved and not final else SPOKEN
    return verdict
