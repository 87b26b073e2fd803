"""The scanner's pass through the *content* of an open element: reasoning, a call, or context.

Nothing in there counts, and no Markdown is read. The only question is where the element ends: at
one of its closers, or for some calls where their JSON does. Content is handed on as it comes, so a
stream's memory does not grow with it.
"""

from richscan._core.primitives.sets import has_rule
from richscan._core.primitives.text import (
    END,
    NOWHERE,
    Cursor,
    Text,
    all_but,
    find_newline,
    find_trigger,
    has_word,
    only,
    peek,
    skip_all,
    skip_whitespace,
    unit,
)
from richscan._core.scan.characters import NAME_CHARACTERS, is_escaped
from richscan._core.scan.doubt import is_feared, refuse
from richscan._core.scan.elements import IN_CONTENT, match_marker
from richscan._core.scan.hits import NO_ROW, Found, Hit, found, is_tag
from richscan._core.scan.markdown import start_afresh, start_in_paragraph
from richscan._core.scan.pairs import Pairs, StringEnd, count_pairs, restart_pairs, string_end
from richscan._core.scan.prose import (
    find_closer,
    is_a_closer,
    is_mention,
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
from richscan._core.scan.state import (
    JsonWalk,
    Scanner,
    add_hit,
    is_in_reasoning,
    leads,
    pass_header,
)
from richscan._core.scan.window import must_wait, near_cursor, widen
from richscan._grammar.rows import Role

_PLAIN_IN_JSON, _BEFORE_JSON = all_but(b'"\\{}'), only(b" \t\r\n[,;")


def read_content(scanner: Scanner, text: Text) -> bool:
    """Read as far as is certain. True if the element has ended."""
    position = walked = scanner.position
    trigger = -1
    while True:
        if trigger < position:
            trigger = find_trigger(text, scanner.rules.in_content, position, text.end)
        start = walked = _walk_json(scanner.json, text, walked, trigger)
        # An opener that is mentioned in here claims a closer only on its own line. Otherwise it
        # would take the element's real closer, and the whole answer would be hidden.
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
        if hit and hit.kind == Found.REFUSAL:
            refuse(scanner, scanner.position)
        elif hit and hit.kind != Found.MENTIONED_OPENER and hit.kind != Found.CONTENT:
            _add_content(scanner, hit.start)
            _close_element(scanner, text, hit)
            return True
        if ends_json:
            scanner.json.is_followed = _json_goes_on(cursor, start)
            scanner.json.depth, walked = 0, position
        elif hit and hit.kind == Found.CONTENT:
            position, scanner.json.is_followed = hit.end, False  # Text in backticks is no JSON.
        elif hit and hit.kind == Found.MENTIONED_OPENER and _opens_again(scanner, text, hit):
            _add_content(scanner, start)
            add_hit(scanner, found(Found.OPENER, hit.start, hit.end, hit.row))
            note_standing(scanner.standing, position := hit.end, AT_LINE_START)
    _add_content(scanner, start)
    return False


def _read_stop(scanner: Scanner, cursor: Cursor, start: int, ends_json: bool) -> Hit | None:
    """What ends the element here.

    Or else a `MENTIONED_OPENER`, a code span as `CONTENT`, or a feared closer as `REFUSAL`.
    """
    if ends_json:
        return _json_end(scanner, cursor, start)
    hit = match_marker(cursor, scanner.rules, start, IN_CONTENT)
    if hit is None or is_tag(hit):
        return None
    if hit.kind != Found.OPENER:
        if _closer_ends_element(scanner, cursor, hit):
            return hit
        is_its_own = has_rule(scanner.rules.markup[scanner.element].ended_by, hit.row)
        is_refusal = is_feared(scanner, hit) and not is_its_own
        return found(Found.REFUSAL, start, start, NO_ROW) if is_refusal else None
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
    counts = wrapper_ends_reasoning(cursor, scanner.rules, scanner.pairs, opener, standing)
    return counts and not is_escaped(cursor.text, opener.start)


def _closer_ends_element(scanner: Scanner, cursor: Cursor, closer: Hit) -> bool:
    """A closer that reads as a mention ends the element only if no other closer follows.

    The same holds for a turn's token in a call, since an argument may be a chat template.
    """
    rules, pairs = scanner.rules, scanner.pairs
    rule = rules.markup[scanner.element]
    ends_the_turn = rule.role == Role.CALL and rules.markup[closer.row].turn
    is_its_own = has_rule(rule.ended_by, closer.row)
    if not (ends_the_turn or is_its_own):
        return False
    if closer.kind == Found.MARKUP and rule.role == Role.HIDDEN:
        return not is_escaped(cursor.text, closer.start)
    if not is_a_closer(cursor, pairs, closer):
        return False
    in_json_string = scanner.json.is_followed and scanner.json.in_string
    if in_json_string and string_end(cursor, closer) != StringEnd.BROKEN:
        return False
    pairs_with_a_mention = scanner.reopened and (
        sentence_goes_on(cursor, closer.end)
        if is_in_reasoning(scanner)
        else closer.kind == Found.CLOSER
    )
    if not (is_its_own or rule.has_closers):
        return True
    if is_its_own and not (pairs_with_a_mention or is_mention(cursor, pairs, closer)):
        return True
    count_pairs(pairs, cursor.text, closer.cut_start)
    later = find_closer(cursor, rules, rule.ended_by, Pairs(closer.end, pairs.open), False)
    # A token that ends some later turn shows nothing about this call.
    return later is None or (later.kind == Found.MARKUP and not is_its_own)


def _opens_again(scanner: Scanner, text: Text, opener: Hit) -> bool:
    """True for a `<think>` at the very start of a text that `starts_in_reasoning`, which just goes.

    The open element's own opener in mid-line is noted as a mention.
    """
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
        if not (json.depth or json.after_header):
            position = skip_all(cursor, position, _BEFORE_JSON)
            json.is_followed = peek(cursor, position) in ("{", END)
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
    after = skip_whitespace(cursor, brace + 1)
    # Llama puts a semicolon between two calls.
    if peek(cursor, after) == ";":
        after = skip_whitespace(cursor, after + 1)
    # A brace too early leaves members behind, such as `"arguments": {…}`.
    if peek(cursor, after) == '"':
        return has_word(cursor, skip_all(cursor, after + 1, NAME_CHARACTERS), b'":')
    return peek(cursor, after) in ",{}"


def _json_end(scanner: Scanner, cursor: Cursor, brace: int) -> Hit | None:
    """An empty closer after the JSON, unless more JSON follows, or a closer that was written."""
    if _json_goes_on(cursor, brace):
        return None
    rule, after = scanner.rules.markup[scanner.element], skip_whitespace(cursor, brace + 1)
    end = after + 1 if peek(cursor, after) == "]" else brace + 1
    if rule.has_closers:
        # The text may end in half the closer, or a turn's next block may have all of it.
        rest = Cursor(cursor.text, cursor.end)
        if not match_marker(rest, scanner.rules, skip_whitespace(rest, end), IN_CONTENT):
            cursor.starved |= rest.starved
            if rest.starved and not rule.json:
                return None
        closer = find_closer(cursor, scanner.rules, rule.closers, Pairs(end, 0), False)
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
    restart_pairs(scanner.pairs, closer.end)
    if scanner.rules.markup[closer.row].header:
        pass_header(scanner, closer)
    elif not scanner.element_leads:
        start_in_paragraph(scanner.markdown)
    if closer.kind == Found.OPENER:
        open_wrapper(scanner, closer)
    add_hit(scanner, closer)
