"""Text that is no directive, and would become one once something in it or before it has gone."""

from richscan._core.twin.scan.elements import ATTRIBUTE_NAME, IN_TEXT, match_delimiter
from richscan._core.twin.scan.grammar import Grammar
from richscan._core.twin.scan.hits import Found, Hit
from richscan._core.twin.scan.inline import EMBED, match_embed, match_whole_link
from richscan._core.twin.scan.media import KEYWORD
from richscan._core.twin.scan.scanner_state import Outcome, ScannerState
from richscan._core.twin.scan.standing import AT_LINE_START, AT_TEXT_START
from richscan._core.twin.scan.tags import match_tag
from richscan._core.twin.scan.text import Cursor, Text
from richscan._grammar import keywords

IMAGE = keywords.IMAGE.encode()
# An embed may go on over lines, and lines between its attributes may go.
_MOST_EMBED_LINES = 3


def take_split(scanner: ScannerState, text: Text, start: int) -> Outcome:
    """What was no directive must not become one when something in it or before it goes."""
    end, may_grow = text.window(start)
    cursor = Cursor(text.data, end)
    hit = _match_split(scanner, text, cursor, start)
    outcome = scanner.stands_in_text(text, start, hit is not None, cursor.starved and may_grow)
    if outcome or hit is None:
        return outcome or Outcome.MISSED
    scanner.add_hit(hit)
    return Outcome.MATCHED


def _match_split(scanner: ScannerState, text: Text, cursor: Cursor, start: int) -> Hit | None:
    grammar, syntax, kind = scanner.grammar, scanner.grammar.syntax, Found.DISARMED
    flags = scanner.standing.at(text.data, start)
    if text.data[start] in b"mM":
        is_loose = syntax.loose_media and cursor.has_exactly(start, KEYWORD[:-1])
        if not (flags & AT_LINE_START or is_loose) or not cursor.has(start, KEYWORD[:-1].lower()):
            return None
        moves_up = flags & AT_LINE_START and not scanner.leads(text, start)
        if moves_up and cursor.has(start, KEYWORD.lower()):
            kind = Found.DISARMED_IF_FIRST
        elif not _keyword_is_split(cursor, grammar, start, not flags & AT_LINE_START):
            return None
    elif cursor.has(start, b"[["):
        if not _tag_is_split(cursor, grammar, start, bool(flags & AT_TEXT_START)):
            return None
    elif cursor.has(start, EMBED):
        if not (syntax.embeds and _embed_is_split(cursor, grammar, start)):
            return None
    elif not _has_image(cursor, grammar, start):
        return None
    elif not _image_is_split(cursor, grammar, start):
        if not syntax.guards_images:
            return None
        # Without a destination here, nothing says which host it would be fetched from.
        if link := match_whole_link(cursor, start + 1):
            picture = Hit(Found.PICTURE, start, link.end, link.value_start, link.value_end)
            picture.cut_end = start + 1
            return picture
    return Hit(kind, start, start + 1)


def _has_image(cursor: Cursor, grammar: Grammar, start: int) -> bool:
    syntax = grammar.syntax
    return (syntax.remote_images or syntax.local_images) and cursor.has(start, IMAGE)


def _may_go(cursor: Cursor, grammar: Grammar, position: int) -> bool:
    """Whether something that goes is spelled here."""
    syntax, hit = grammar.syntax, match_delimiter(cursor, grammar, position, IN_TEXT)
    return (
        (hit is not None and hit.kind is not Found.DISARMED)
        or (cursor.has(position, b"[") and match_embed(cursor, position) is not None)
        or (_has_image(cursor, grammar, position) and bool(match_whole_link(cursor, position + 1)))
        or (syntax.loose_media and cursor.has_exactly(position, KEYWORD[:-1]))
    )


def _keyword_is_split(cursor: Cursor, grammar: Grammar, start: int, mid_line: bool) -> bool:
    """As in `MEDIA[[audio_as_voice]]:/a.png` and `MEDIA:[[audio_as_voice]]/a.png`."""
    position = cursor.skip_blanks(start + len(KEYWORD) - 1)
    if not cursor.has(position, b":"):
        return _may_go(cursor, grammar, position)
    if position > start + len(KEYWORD) - 1:
        return False
    value = cursor.skip_blanks(position + 1)
    if mid_line and cursor.has(value, b"/"):
        return False  # It is whole, and text for another reason.
    needs_a_root = mid_line or not cursor.has_exactly(start, KEYWORD)
    if needs_a_root and cursor.character(value)[0].isalpha():
        # A word follows it in prose, and a stream must not wait for the line.
        value = cursor.skip(ATTRIBUTE_NAME, value)
        if not cursor.has(value, b"/"):
            return _may_go(cursor, grammar, value)
    return _goes_before(cursor, grammar, value, b"\n", KEYWORD.lower())


def _tag_is_split(cursor: Cursor, grammar: Grammar, start: int, opens_the_text: bool) -> bool:
    """Or it lacks its brackets, and would be the first thing in the text."""
    if opens_the_text and match_tag(cursor, grammar, start, True):
        return True
    name = cursor.skip_blanks(start + 2)
    if any(cursor.has(name, spelling) for spelling in grammar.tag_names):
        return _goes_before(cursor, grammar, name, b"\n]", b"[")
    return _may_go(cursor, grammar, name)


def _embed_is_split(cursor: Cursor, grammar: Grammar, start: int) -> bool:
    name = cursor.skip_whitespace(start + len(EMBED))
    if name == start + len(EMBED):
        return _may_go(cursor, grammar, name)
    position = cursor.skip(ATTRIBUTE_NAME, name)
    if not cursor.has(position, b"=") and not cursor.has(position, b"/"):
        return _may_go(cursor, grammar, position)
    lines = 0
    while lines < _MOST_EMBED_LINES and (character := cursor.character(position))[0]:
        if _may_go(cursor, grammar, position) or cursor.has(position, b"\n" + KEYWORD.lower()):
            return True
        if cursor.has(position, EMBED) or cursor.has(position, b"/]"):
            break
        lines, position = lines + (character[0] == "\n"), character[1]
    return False


def _image_is_split(cursor: Cursor, grammar: Grammar, start: int) -> bool:
    """Something that goes stands in it, or before its parentheses close."""
    if link := match_whole_link(cursor, start + 1):
        inside = Cursor(cursor.data, link.end)
        return any(_may_go(inside, grammar, place) for place in range(start + 1, link.end))
    return _goes_before(cursor, grammar, start + 1, b"\n)", IMAGE)


def _goes_before(
    cursor: Cursor, grammar: Grammar, position: int, ends: bytes, next_suspect: bytes
) -> bool:
    """Stopping at the next suspect keeps the time linear."""
    while not _may_go(cursor, grammar, position):
        if position >= cursor.end or cursor.data[position] in ends:
            return False
        if cursor.has(position, next_suspect):
            return False
        position += 1
    return True
