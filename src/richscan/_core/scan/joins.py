"""Text that is no directive, but would become one once something in it or before it has gone.

`MEDIA[[audio_as_voice]]:/a.png` attaches nothing, yet its visible text would be a `MEDIA:` line for
whoever reads it next. Such a marker is *split*. It is *disarmed*: it gets an invisible joiner after
its first character.
"""

from richscan._core.primitives.text import (
    END,
    NOWHERE,
    Character,
    Cursor,
    Text,
    character_at,
    find_trigger,
    has_exactly,
    has_word,
    is_any_letter,
    peek,
    skip_all,
    skip_blanks,
    skip_character,
    skip_name,
    skip_whitespace,
    unit,
)
from richscan._core.scan.characters import NAME_CHARACTERS, is_letter
from richscan._core.scan.elements import IN_TEXT, match_marker
from richscan._core.scan.hits import NO_ROW, Found, Hit, found, found_value
from richscan._core.scan.inline import match_embed, match_link
from richscan._core.scan.rules import Rules, reads_images
from richscan._core.scan.spellings import (
    EMBED_LENGTH,
    EMBED_OPENER,
    IMAGE_OPENER,
    KEYWORD_LENGTH,
    MEDIA_IN_CAPITALS,
    MEDIA_KEYWORD,
    MEDIA_WORD,
)
from richscan._core.scan.standing import AT_LINE_START, AT_TEXT_START, standing_at
from richscan._core.scan.state import Attempt, Scanner, add_hit, leads, stands_in_text
from richscan._core.scan.tags import match_tag
from richscan._core.scan.window import near_cursor, widen

# An embed may go on over lines, and lines between its attributes may go.
_MOST_EMBED_LINES = 3


def take_split(scanner: Scanner, text: Text, start: int) -> Attempt:
    cursor = near_cursor(text, start)
    hit = _match_split(scanner, cursor, start)
    if widen(cursor, start):
        hit = _match_split(scanner, cursor, start)
    attempt = stands_in_text(scanner, cursor, start, hit is not None)
    if hit and attempt == Attempt.MATCHED:
        add_hit(scanner, hit)
    return attempt


def _match_split(scanner: Scanner, cursor: Cursor, start: int) -> Hit | None:
    rules, standing = scanner.rules, standing_at(scanner.standing, cursor.text, start)
    if is_letter(unit(cursor.text, start)):
        return _match_split_keyword(scanner, cursor, start, bool(standing & AT_LINE_START))
    if has_word(cursor, start, b"[["):
        is_split = _tag_is_split(cursor, rules, start, bool(standing & AT_TEXT_START))
    elif has_word(cursor, start, EMBED_OPENER):
        is_split = rules.embeds and _embed_is_split(cursor, rules, start)
    elif reads_images(rules) and has_word(cursor, start, IMAGE_OPENER):
        is_split = _image_is_split(cursor, rules, start)
        if rules.guards_images and not is_split:
            return _guarded_image(cursor, start)
    else:
        return None
    return found(Found.DISARMED, start, start + 1, NO_ROW) if is_split else None


def _guarded_image(cursor: Cursor, start: int) -> Hit:
    """An image that stays in the text is fetched by the chat, so its host has to be judged."""
    link = match_link(cursor, start + 1, False)
    if link is None:
        # Without a destination here, nothing says which host it would be fetched from.
        return found(Found.DISARMED, start, start + 1, NO_ROW)
    picture = found_value(Found.PICTURE, start, link.end, link.value_start, link.value_end)
    picture.cut_end = start + 1
    return picture


def _match_split_keyword(
    scanner: Scanner, cursor: Cursor, start: int, at_line_start: bool
) -> Hit | None:
    is_loose = scanner.rules.loose_media and has_exactly(cursor, start, MEDIA_IN_CAPITALS)
    if not (at_line_start or is_loose) or not has_word(cursor, start, MEDIA_WORD):
        return None
    moves_up = at_line_start and not leads(scanner, cursor.text, start)
    if moves_up and has_word(cursor, start, MEDIA_KEYWORD):
        return found(Found.DISARMED_IF_FIRST, start, start + 1, NO_ROW)
    if _keyword_is_split(cursor, scanner.rules, start, not at_line_start):
        return found(Found.DISARMED, start, start + 1, NO_ROW)
    return None


def _may_go(cursor: Cursor, rules: Rules, position: int) -> bool:
    """Whether something is spelled here that could be taken out of the text."""
    marker = match_marker(cursor, rules, position, IN_TEXT)
    if (marker and marker.kind != Found.DISARMED) or match_embed(cursor, position):
        return True
    may_be_an_image = reads_images(rules) and has_word(cursor, position, IMAGE_OPENER)
    if may_be_an_image and match_link(cursor, position + 1, False):
        return True
    return rules.loose_media and has_exactly(cursor, position, MEDIA_IN_CAPITALS)


def _keyword_is_split(cursor: Cursor, rules: Rules, start: int, mid_line: bool) -> bool:
    """As in `MEDIA[[audio_as_voice]]:/a.png` and `MEDIA:[[audio_as_voice]]/a.png`."""
    position = skip_blanks(cursor, start + KEYWORD_LENGTH - 1)
    if peek(cursor, position) != ":":
        return _may_go(cursor, rules, position)
    if position > start + KEYWORD_LENGTH - 1:
        return False
    position = skip_blanks(cursor, position + 1)
    if mid_line and peek(cursor, position) == "/":
        return False  # It is whole, and text for another reason.
    needs_a_root = mid_line or not has_exactly(cursor, start, MEDIA_IN_CAPITALS)
    if needs_a_root and is_any_letter(character_at(cursor, position)):
        # A word follows the keyword in prose, and a stream must not wait for the line's end.
        position = skip_all(cursor, position, NAME_CHARACTERS)
        if peek(cursor, position) != "/":
            return _may_go(cursor, rules, position)
    return _goes_before(cursor, rules, position, "\n", MEDIA_KEYWORD)


def _tag_is_split(cursor: Cursor, rules: Rules, start: int, opens_the_text: bool) -> bool:
    """Also true if the tag lacks its brackets, and would become the first thing in the text."""
    if opens_the_text and match_tag(cursor, rules, start, True):
        return True
    name = skip_blanks(cursor, start + 2)
    for tag in rules.tags:
        if skip_name(cursor, name, tag.name) != NOWHERE:
            return _goes_before(cursor, rules, name, "]", b"[")
    return _may_go(cursor, rules, name)


def _embed_is_split(cursor: Cursor, rules: Rules, start: int) -> bool:
    position = skip_whitespace(cursor, start + EMBED_LENGTH)
    if position == start + EMBED_LENGTH:
        return _may_go(cursor, rules, position)
    position = skip_all(cursor, position, NAME_CHARACTERS)
    if peek(cursor, position) not in "=/":
        return _may_go(cursor, rules, position)
    lines = 0
    while lines < _MOST_EMBED_LINES and (character := character_at(cursor, position)) != END:
        if _may_go(cursor, rules, position):
            return True
        if character == "\n" and has_word(cursor, position + 1, MEDIA_KEYWORD):
            return True
        if has_word(cursor, position, EMBED_OPENER) or has_word(cursor, position, b"/]"):
            break
        lines, position = lines + (character == "\n"), skip_character(cursor, position)
    return False


def _image_is_split(cursor: Cursor, rules: Rules, start: int) -> bool:
    """Whether something that may go stands in the image, or before its parentheses close."""
    link = match_link(cursor, start + 1, False)
    if link is None:
        return _goes_before(cursor, rules, start + 1, ")", IMAGE_OPENER)
    inside = Cursor(cursor.text, link.end)
    while (start := find_trigger(cursor.text, rules.in_text, start + 1, link.end)) < link.end:
        if _may_go(inside, rules, start):
            return True
    return False


def _goes_before(
    cursor: Cursor, rules: Rules, position: int, closer: Character, next_marker: bytes
) -> bool:
    """Whether something may go before `closer` or the line's end.

    The search stops at the next marker of the same kind, which keeps the time linear.
    """
    while not _may_go(cursor, rules, position):
        if peek(cursor, position) in (closer, "\n", END) or has_word(cursor, position, next_marker):
            return False
        position += 1
    return True
