"""The scanner's pass through the *content* of an open element: reasoning, a call, or context.

Nothing in there counts, and no Markdown is read. The only question is where the element ends: at
one of its closers, or for some calls where their JSON does. Content is handed on as it comes, so a
stream's memory does not grow with it.
"""

from richscan._core.primitives.sets import has_rule
from richscan._core.primitives.text import (
    NOWHERE,
    Cursor,
    Text,
    all_but,
    find_newline,
    find_trigger,
    peek,
    skip_all,
    skip_whitespace,
    unit,
)
from richscan._core.scan.characters import is_escaped
from richscan._core.scan.elements import IN_CONTENT, match_marker
from richscan._core.scan.hits import NO_ROW, Found, Hit, found, is_tag
from richscan._core.scan.markdown import start_afresh, start_in_paragraph
from richscan._core.scan.prose import (
    find_closer,
    is_a_closer,
    is_in_a_sentence,
    sentence_goes_on,
    skip_code_span,
    wrapper_ends_reasoning,
)
from richscan._core.scan.reasoning import open_wrapper
from richscan._core.scan.rules import role_of
from richscan._core.scan.standing import (
    AFTER_REASONING,
    AT_LINE_START,
    AT_TEXT_START,
    note_standing,
    standing_at,
)
from richscan._core.scan.state import JsonWalk, Scanner, add_hit, is_in_reasoning, leads
from richscan._core.scan.window import must_wait, near_cursor, widen
from richscan._grammar.rows import Role

_PLAIN_IN_JSON = all_but(b'"\\{}')


def read_content(scanner: Scanner, text: Text) -> bool:
    """Read as far as is certain. True if the element has ended."""
    position = walked = scanner.position
    trigger = -1
    while True:
        if trigger < position:
            trigger = find_trigger(text, scanner.rules.in_content, position, text.end)
        start = walked = _walk_json(scanner.json, text, walked, trigger)
        # A mention here lasts for its line, or one word about tags would hide the whole answer.
        if scanner.reopened and find_newline(text, max(position - 1, 0), start) < start:
            scanner.reopened = False
        if start == text.end:
            break
        cursor, ends_json = near_cursor(text, start), _closes_json(scanner.json, text, start)
        hit = _read_stop(scanner, cursor, start, ends_json)
        if widen(cursor, start):
            hit = _read_stop(scanner, cursor, start, ends_json)
        if must_wait(cursor, start):
            break
        position = start + 1
        if hit and hit.kind != Found.MENTIONED_OPENER and hit.kind != Found.CONTENT:
            _add_content(scanner, hit.start)
            _close_element(scanner, text, hit)
            return True
        if ends_json:
            scanner.json.is_followed = _json_goes_on(cursor, start)
            scanner.json.depth, walked = 0, position
        elif hit and hit.kind == Found.CONTENT:
            position, scanner.json.is_followed = hit.end, False  # Text in backticks is no JSON.
        elif hit and _opens_again(scanner, text, hit):
            _add_content(scanner, start)
            add_hit(scanner, found(Found.OPENER, hit.start, hit.end, hit.row))
            note_standing(scanner.standing, position := hit.end, AT_LINE_START)
    _add_content(scanner, start)
    return False


def _read_stop(scanner: Scanner, cursor: Cursor, start: int, ends_json: bool) -> Hit | None:
    """What ends the element here; or else a `MENTIONED_OPENER`, or a code span as `CONTENT`."""
    if ends_json:
        return _json_end(scanner, cursor, start)
    hit = match_marker(cursor, scanner.rules, start, IN_CONTENT)
    if hit is None or is_tag(hit):
        return None
    if hit.kind != Found.OPENER:
        return hit if _closer_ends_element(scanner, cursor, hit) else None
    if (after_code := skip_code_span(cursor, hit)) != NOWHERE:
        return found(Found.CONTENT, start, after_code, NO_ROW)
    if not _opener_ends_element(scanner, cursor, hit):
        hit.kind = Found.MENTIONED_OPENER
    return hit


def _opener_ends_element(scanner: Scanner, cursor: Cursor, opener: Hit) -> bool:
    """The answer's wrapper ends reasoning, as in `<think>Plan. <final>Hi`."""
    if not is_in_reasoning(scanner) or role_of(scanner.rules, opener) != Role.WRAPPER:
        return False
    standing = standing_at(scanner.standing, cursor.text, opener.start)
    counts = wrapper_ends_reasoning(cursor, scanner.rules, opener, standing)
    return counts and not is_escaped(cursor.text, opener.start)


def _closer_ends_element(scanner: Scanner, cursor: Cursor, closer: Hit) -> bool:
    """A closer that reads as a mention ends the element only if no other closer follows."""
    rule, reasons = scanner.rules.markup[scanner.element], is_in_reasoning(scanner)
    if not (has_rule(rule.ended_by, closer.row) and is_a_closer(cursor, closer)):
        return False
    if closer.kind == Found.MARKUP and not reasons:
        return True
    pairs_with_a_mention = scanner.reopened and (
        not reasons or sentence_goes_on(cursor, closer.end)
    )
    if not (pairs_with_a_mention or is_in_a_sentence(cursor, closer, False)):
        return True
    return find_closer(cursor, scanner.rules, rule.ended_by, closer.end, False) is None


def _opens_again(scanner: Scanner, text: Text, opener: Hit) -> bool:
    """True if a message that starts in reasoning says so itself. In mid-line it is a mention."""
    if is_escaped(text, opener.start):
        return False
    standing = standing_at(scanner.standing, text, opener.start)
    if role_of(scanner.rules, opener) == Role.REASONING and standing & AT_TEXT_START:
        return True
    if has_rule(scanner.rules.markup[scanner.element].ended_by, opener.row):
        scanner.reopened |= not standing & AT_LINE_START
    return False


def _closes_json(json: JsonWalk, text: Text, position: int) -> bool:
    return (
        json.is_followed and json.depth == 1 and not json.in_string and unit(text, position) == "}"
    )


def _walk_json(json: JsonWalk, text: Text, position: int, end: int) -> int:
    """Follow the JSON up to `end`, or to the brace that would close it."""
    cursor = Cursor(text, end)
    while json.is_followed and position < end:
        if json.after_backslash:
            json.after_backslash = False
        elif (position := skip_all(cursor, position, _PLAIN_IN_JSON)) == end:
            break
        elif json.in_string:
            mark = unit(text, position)
            json.in_string, json.after_backslash = mark != '"', mark == "\\"
        elif _closes_json(json, text, position):
            return position
        else:
            mark = unit(text, position)
            json.in_string = mark == '"' and json.depth > 0
            json.depth += (mark == "{") - (mark == "}" and json.depth > 0)
        position += 1
    return end


def _json_goes_on(cursor: Cursor, brace: int) -> bool:
    return peek(cursor, skip_whitespace(cursor, brace + 1)) in ",{}"


def _json_end(scanner: Scanner, cursor: Cursor, brace: int) -> Hit | None:
    """An empty closer after the JSON, unless more JSON follows, or a closer that was written."""
    if _json_goes_on(cursor, brace):
        return None
    rule, after = scanner.rules.markup[scanner.element], skip_whitespace(cursor, brace + 1)
    end = after + 1 if peek(cursor, after) == "]" else brace + 1
    closer = (
        find_closer(cursor, scanner.rules, rule.closers, end, False) if rule.has_closers else None
    )
    if closer and closer.kind != Found.MENTIONED_CLOSER:
        return None
    return found(Found.CLOSER, end, end, scanner.element)


def _add_content(scanner: Scanner, end: int) -> None:
    if end > scanner.position:
        add_hit(scanner, found(Found.CONTENT, scanner.position, end, scanner.element))
    scanner.opening = end if scanner.element_opens else -1


def _close_element(scanner: Scanner, text: Text, closer: Hit) -> None:
    """What follows the element stands where its opener stood."""
    is_leading = scanner.element_leads or leads(scanner, text, closer.start)
    standing = scanner.outer_standing | AFTER_REASONING * is_in_reasoning(scanner)
    scanner.element, scanner.json.is_followed = NO_ROW, False
    scanner.lead = closer.end if is_leading else -1
    scanner.opening = closer.end if scanner.element_opens else -1
    note_standing(scanner.standing, closer.end, standing)
    start_afresh(scanner.markdown, closer.end)
    if not scanner.element_leads:
        start_in_paragraph(scanner.markdown)
    if closer.kind == Found.OPENER:
        open_wrapper(scanner, closer)
    add_hit(scanner, closer)
