"""What stands in double square brackets, by its spelling alone.

That is a tag such as `[[reply_to:7]]`, the closer `[[/name]]` of a dialect's own tag, or either end
of an element such as `[[tts:text]]…[[/tts:text]]`. Blanks may stand between the parts.
"""

from richscan._core.primitives.text import (
    END,
    NOWHERE,
    Cursor,
    character_at,
    has_word,
    peek,
    skip_blanks,
    skip_character,
    skip_name,
)
from richscan._core.scan.characters import continues_a_character, is_alphanumeric, is_blank
from richscan._core.scan.hits import Found, Hit, found
from richscan._core.scan.rules import ElementName, Rules, TagRule

_LONGEST_VALUE = 256


def match_tag(cursor: Cursor, rules: Rules, start: int, opens_message: bool) -> Hit | None:
    """A tag that opens the message may lack its closing brackets."""
    if not has_word(cursor, start, b"[["):
        return None
    name = skip_blanks(cursor, start + 2)
    closes = peek(cursor, name) == "/"
    if closes:
        name = skip_blanks(cursor, name + 1)
    for element in rules.bracket_elements:
        if (end := _skip_bracket_element(cursor, element, name)) != NOWHERE:
            return found(Found.CLOSER if closes else Found.OPENER, start, end, element.rule)
    for row in range(len(rules.tags)):
        tag = rules.tags[row]
        if (closes and not tag.is_listed) or (end := skip_name(cursor, name, tag.name)) == NOWHERE:
            continue
        hit = found(Found.TAG_CLOSER if closes else Found.TAG, start, end, row)
        if closes:
            end = _skip_closing_brackets(cursor, end)
        else:
            end = _skip_tag_rest(cursor, tag, hit, opens_message)
        if end != NOWHERE:
            hit.end = hit.cut_end = end
            return hit
    return None


def _skip_bracket_element(cursor: Cursor, element: ElementName, start: int) -> int:
    if (end := skip_name(cursor, start, element.name)) == NOWHERE:
        return NOWHERE
    colon = skip_blanks(cursor, end)
    if peek(cursor, colon) != ":":
        return NOWHERE
    end = skip_name(cursor, skip_blanks(cursor, colon + 1), element.value)
    return NOWHERE if end == NOWHERE else _skip_closing_brackets(cursor, end)


def _skip_closing_brackets(cursor: Cursor, position: int) -> int:
    position = skip_blanks(cursor, position)
    return position + 2 if has_word(cursor, position, b"]]") else NOWHERE


def _skip_tag_rest(cursor: Cursor, tag: TagRule, hit: Hit, opens_message: bool) -> int:
    """Pass what follows the name, at which `hit` ends so far, and give `hit` its value."""
    name_end = hit.value_start = hit.value_end = hit.end
    closer = skip_blanks(cursor, name_end)
    if tag.valued and peek(cursor, closer) == ":":
        closer = _skip_tag_value(cursor, closer + 1, hit)
    elif not tag.bare:
        closer = NOWHERE
    if closer == NOWHERE:
        return NOWHERE
    if has_word(cursor, closer, b"]]"):
        return closer + 2
    if not (opens_message and tag.may_lack_brackets):
        return NOWHERE
    if peek(cursor, closer) == "]":
        return closer + 1
    # With no bracket at all, nothing would tell where a value ends.
    if hit.value_end > name_end:
        return NOWHERE
    after = peek(cursor, name_end)
    return NOWHERE if is_alphanumeric(after) or after == "_" else name_end


def _skip_tag_value(cursor: Cursor, position: int, hit: Hit) -> int:
    """Pass a value and the blanks around it. It holds no bracket, tab or control character."""
    hit.value_start = hit.value_end = position = skip_blanks(cursor, position)
    length, after_tab = 0, False
    while (character := character_at(cursor, position)) not in ("[", "]", END):
        length += not continues_a_character(cursor.text, position)
        position = skip_character(cursor, position)
        if is_blank(character):
            after_tab = after_tab or character == "\t"
        elif after_tab or length > _LONGEST_VALUE or character < " " or "~" < character < "\xa0":
            return NOWHERE
        else:
            hit.value_end = position
    return position if hit.value_end > hit.value_start else NOWHERE
