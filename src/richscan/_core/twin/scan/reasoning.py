"""How elements open and close, and the scanner's pass through what one hides."""

import re

from richscan._core.twin.scan.elements import (
    is_in_a_sentence,
    is_quoted,
    match_markup,
    skip_code_span,
)
from richscan._core.twin.scan.hits import ELEMENT_TAGS, Found, Hit
from richscan._core.twin.scan.scanner_state import AT_START, ScannerState
from richscan._core.twin.scan.standing import AT_LINE_START, AT_TEXT_START, Standing
from richscan._core.twin.scan.text import Cursor, Text, find, find_line_end, is_escaped
from richscan._grammar.dialect import Role

_ANGLE, _SQUARE = re.compile(rb"<"), re.compile(rb"\[")


def judge_element(scanner: ScannerState, cursor: Cursor, hit: Hit) -> Hit | None:
    """An element's tag as it is, as a mention if it is prose, or nothing."""
    if hit.kind is Found.CLOSER:
        if hit.tag in scanner.mentioned:
            hit.kind = Found.MENTIONED_CLOSER
            return hit
        if is_quoted(cursor, hit):
            return None
        is_open = scanner.element is not None or hit.tag in scanner.wrapping
        return hit if is_open or not is_in_a_sentence(cursor, hit) else None
    if cursor.data[hit.start] == ord("[") or scanner.standing.lets_open(cursor, hit):
        return hit
    if hit.kind is Found.EMPTY_ELEMENT:
        return None
    hit.kind = Found.MENTIONED_OPENER
    return hit


def note_mention(scanner: ScannerState, hit: Hit) -> bool:
    if hit.kind is Found.MENTIONED_OPENER:
        scanner.mentioned |= {hit.tag}
    elif hit.kind is Found.MENTIONED_CLOSER:
        scanner.mentioned -= {hit.tag}
    else:
        return False
    return True


def note_fragment(scanner: ScannerState, text: Text, hit: Hit) -> None:
    """Half a closer is taken for a lone one, since a file cannot be unsent."""
    closes = text.data[hit.start : hit.start + 2] == b"</"
    if closes and scanner.may_close_alone and not scanner.wrapping:
        scanner.closed_alone, scanner.opening = True, text.end


def take_element_tag(scanner: ScannerState, text: Text, hit: Hit) -> None:
    """An element's tag that counts, with no element open."""
    role = scanner.grammar.role(hit.tag)
    if hit.kind is Found.CLOSER and role is Role.REASONING and scanner.may_close_alone:
        _take_lone_closer(scanner, hit)
        return
    scanner.pass_markup(text, hit)
    scanner.may_close_alone &= role is not Role.REASONING
    if hit.kind is Found.CLOSER:
        scanner.wrapping -= {hit.tag}
    elif hit.kind is Found.OPENER and role is Role.WRAPPER:
        _open_wrapper(scanner, hit)
    elif hit.kind is Found.OPENER:
        scanner.element, scanner.mentioned = hit.tag, frozenset()
        scanner.element_leads = scanner.lead == hit.end
        scanner.element_opens = scanner.opening == hit.end
        scanner.outer_standing = scanner.standing.flags
        scanner.standing = Standing(hit.end, AT_LINE_START)


def _open_wrapper(scanner: ScannerState, hit: Hit) -> None:
    scanner.wrapping |= {hit.tag}
    scanner.mentioned -= {hit.tag}


def _take_lone_closer(scanner: ScannerState, hit: Hit) -> None:
    """If anything visible follows, the message starts here. If nothing does, that does no harm."""
    hit.kind = Found.LONE_CLOSER
    scanner.first = scanner.closed_alone = scanner.had_lone_closer = True
    scanner.opening = scanner.lead = hit.end
    scanner.standing = Standing(hit.end, AT_START)
    scanner.mentioned = scanner.wrapping = frozenset()
    scanner.context.start_afresh(hit.end)


def read_content(scanner: ScannerState, text: Text, element: int) -> bool:
    """Pass what the open element holds. True if the element has ended."""
    grammar, data, position = scanner.grammar, text.data, scanner.position
    bracket = _SQUARE if grammar.element_rules[element].value else _ANGLE
    while True:
        start = find(bracket, data, position, text.end)
        # A mention here lasts for its line, or one word about tags would hide the whole answer.
        if scanner.mentioned and find_line_end(data, position, start) is not None:
            scanner.mentioned = frozenset()
        if start == text.end:
            break
        end, may_grow = text.window(start)
        cursor = Cursor(data, end)
        hit = match_markup(cursor, grammar, start)
        after_code = skip_code_span(cursor, hit) if hit and hit.kind is Found.OPENER else None
        counts = hit and hit.kind in ELEMENT_TAGS and not after_code
        hit = judge_element(scanner, cursor, hit) if hit and counts else None
        if cursor.starved and may_grow:
            break
        position = after_code or start + 1
        if hit is None or is_escaped(data, start) or note_mention(scanner, hit):
            continue
        if _ends(scanner, hit, element):
            _add_content(scanner, element, start)
            _close_element(scanner, text, hit)
            return True
        # A message that starts in reasoning may say so itself.
        opens_reasoning = hit.kind is Found.OPENER and grammar.role(hit.tag) is Role.REASONING
        if opens_reasoning and scanner.standing.at(data, start) & AT_TEXT_START:
            _add_content(scanner, element, start)
            scanner.add_hit(hit)
            position, scanner.standing = hit.end, Standing(hit.end, AT_LINE_START)
    _add_content(scanner, element, start)
    return False


def _ends(scanner: ScannerState, hit: Hit, element: int) -> bool:
    grammar = scanner.grammar
    if hit.kind is Found.CLOSER:
        return grammar.closes(hit.tag, element)
    roles = grammar.role(hit.tag), grammar.role(element)
    return hit.kind is Found.OPENER and roles == (Role.WRAPPER, Role.REASONING)


def _add_content(scanner: ScannerState, element: int, end: int) -> None:
    if end > scanner.position:
        scanner.add_hit(Hit(Found.CONTENT, scanner.position, end, tag=element))
    scanner.opening = end if scanner.element_opens else -1


def _close_element(scanner: ScannerState, text: Text, closer: Hit) -> None:
    leading = scanner.element_leads or scanner.leads(text, closer.start)
    scanner.element, scanner.mentioned = None, frozenset()
    scanner.lead = closer.end if leading else -1
    scanner.opening = closer.end if scanner.element_opens else -1
    scanner.standing = Standing(closer.end, scanner.outer_standing)
    scanner.context.start_afresh(closer.end)
    if not scanner.element_leads:
        scanner.context.start_in_paragraph()
    if closer.kind is Found.OPENER:
        _open_wrapper(scanner, closer)
    scanner.add_hit(closer)
