"""The scanner's pass through what an open element hides, up to where it ends."""

import re

from richscan._core.twin.scan import prose
from richscan._core.twin.scan.elements import IN_CONTENT, match_delimiter
from richscan._core.twin.scan.hits import TAGS, Found, Hit
from richscan._core.twin.scan.reasoning import open_wrapper
from richscan._core.twin.scan.scanner_state import ScannerState
from richscan._core.twin.scan.standing import (
    AFTER_REASONING,
    AT_LINE_START,
    AT_TEXT_START,
    Standing,
)
from richscan._core.twin.scan.text import Cursor, Text, find, find_line_end, is_escaped
from richscan._grammar.rows import Role

_JSON_MARK = re.compile(rb'["\\{}]')


def read_content(scanner: ScannerState, text: Text, element: int) -> bool:
    """True if the element has ended."""
    grammar, data = scanner.grammar, text.data
    position = walked = scanner.position
    trigger = -1
    while True:
        if trigger < position:
            trigger = find(grammar.in_content, data, position, text.end)
        start = walked = _walk_json(scanner, text, walked, trigger)
        # A mention here lasts for its line, or one word about tags would hide the whole answer.
        if scanner.reopened and find_line_end(data, max(position - 1, 0), start) is not None:
            scanner.reopened = False
        if start == text.end:
            break
        end, may_grow = text.window(start)
        cursor = Cursor(data, end)
        ends_json = (
            scanner.json_depth == 1 and data[start] == ord("}") and not scanner.in_json_string
        )
        if ends_json:
            goes_on = cursor.character(cursor.skip_whitespace(start + 1))[0] in (",", "{", "}")
            hit, after_code = None if goes_on else _json_end(scanner, cursor, element, start), None
            ends = hit is not None
        else:
            hit = match_delimiter(cursor, grammar, start, IN_CONTENT)
            opens = hit is not None and hit.kind is Found.OPENER
            after_code = prose.skip_code_span(cursor, hit) if hit and opens else None
            ends = hit is not None and not after_code and _ends(scanner, cursor, hit, element)
        if cursor.starved and may_grow:
            break
        position = after_code or start + 1
        if hit and ends:
            _add_content(scanner, element, hit.start)
            _close_element(scanner, text, hit, element)
            return True
        if ends_json:
            scanner.json_depth, walked = 0 if goes_on else None, position
        elif hit and not after_code and _opens_again(scanner, text, hit, element):
            _add_content(scanner, element, start)
            scanner.add_hit(hit)
            position, scanner.standing = hit.end, Standing(hit.end, AT_LINE_START)
        if after_code:
            scanner.json_depth = None  # Text in backticks is no JSON.
    _add_content(scanner, element, start)
    return False


def _ends(scanner: ScannerState, cursor: Cursor, hit: Hit, element: int) -> bool:
    grammar, rule = scanner.grammar, scanner.grammar.rules[element]
    reasons = rule.role is Role.REASONING
    if hit.kind is Found.OPENER:
        if not reasons or grammar.rules[hit.tag].role is not Role.WRAPPER:
            return False
        flags = scanner.standing.at(cursor.data, hit.start)
        counts = prose.wrapper_ends_reasoning(cursor, grammar, hit, flags)
        return counts and not is_escaped(cursor.data, hit.start)
    if hit.kind in TAGS or not (rule.ended_by >> hit.tag & 1 and prose.is_a_closer(cursor, hit)):
        return False
    if hit.kind is Found.MARKUP and not reasons:
        return True
    in_doubt = scanner.reopened and (not reasons or prose.sentence_goes_on(cursor, hit.end))
    in_doubt = in_doubt or prose.is_in_a_sentence(cursor, hit)
    if not in_doubt:
        return True
    search, _ = prose.find_closer(cursor, grammar, rule.ended_by, hit.end, False)
    return search is prose.Search.NOT_FOUND


def _opens_again(scanner: ScannerState, text: Text, hit: Hit, element: int) -> bool:
    """True if a message that starts in reasoning says so itself. In mid-line it is a mention."""
    rules = scanner.grammar.rules
    if hit.kind is not Found.OPENER or is_escaped(text.data, hit.start):
        return False
    flags = scanner.standing.at(text.data, hit.start)
    if rules[hit.tag].role is Role.REASONING and flags & AT_TEXT_START:
        return True
    scanner.reopened |= bool(rules[element].ended_by >> hit.tag & 1 and not flags & AT_LINE_START)
    return False


def _walk_json(scanner: ScannerState, text: Text, position: int, end: int) -> int:
    """Follow the JSON up to `end`, or to the brace that would close it."""
    while scanner.json_depth is not None and position < end:
        if scanner.after_backslash:
            scanner.after_backslash, position = False, position + 1
            continue
        position = find(_JSON_MARK, text.data, position, end)
        mark = bytes(text.data[position : min(position + 1, end)])
        if scanner.in_json_string:
            scanner.in_json_string, scanner.after_backslash = mark != b'"', mark == b"\\"
        elif mark == b'"':
            scanner.in_json_string = scanner.json_depth > 0
        elif mark == b"{":
            scanner.json_depth += 1
        elif mark == b"}" and scanner.json_depth:
            if scanner.json_depth == 1:
                return position
            scanner.json_depth -= 1
        position += len(mark)
    return end


def _json_end(scanner: ScannerState, cursor: Cursor, element: int, brace: int) -> Hit | None:
    """An empty closer after the JSON, unless a closer that was written follows."""
    end, after = brace + 1, cursor.skip_whitespace(brace + 1)
    if cursor.has(after, b"]"):
        end = after + 1
    rule = scanner.grammar.rules[element]
    if rule.has_closers:
        search, _ = prose.find_closer(cursor, scanner.grammar, rule.closers, end, False)
        if search is prose.Search.FOUND:
            return None
    return Hit(Found.CLOSER, end, end, tag=element)


def _add_content(scanner: ScannerState, element: int, end: int) -> None:
    if end > scanner.position:
        scanner.add_hit(Hit(Found.CONTENT, scanner.position, end, tag=element))
    scanner.opening = end if scanner.element_opens else -1


def _close_element(scanner: ScannerState, text: Text, closer: Hit, element: int) -> None:
    leading = scanner.element_leads or scanner.leads(text, closer.start)
    reasoned = AFTER_REASONING * (scanner.grammar.rules[element].role is Role.REASONING)
    scanner.element = scanner.json_depth = None
    scanner.lead = closer.end if leading else -1
    scanner.opening = closer.end if scanner.element_opens else -1
    scanner.standing = Standing(closer.end, scanner.outer_standing | reasoned)
    scanner.context.start_afresh(closer.end)
    if not scanner.element_leads:
        scanner.context.start_in_paragraph()
    if closer.kind is Found.OPENER:
        open_wrapper(scanner, closer)
    scanner.add_hit(closer)
