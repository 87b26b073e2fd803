"""How elements open and close in the visible text, and what a lone closer does.

Many chat templates write `<think>` for the model, so that the reply has only `</think>`. That is a
*lone closer*. If anything visible follows it, all before it was reasoning, and the message starts
again there.
"""

from richscan._core.primitives.sets import NO_RULES, has_rule, only_rule, with_rules, without_rules
from richscan._core.primitives.text import Cursor, Text, peek, skip_blanks, unit
from richscan._core.scan.data import Data, is_in_xml
from richscan._core.scan.doubt import begin_doubt
from richscan._core.scan.hits import Found, Hit
from richscan._core.scan.markdown import start_afresh
from richscan._core.scan.pairs import is_alone_in_a_pair, restart_pairs
from richscan._core.scan.prose import is_mention, mark_counts, opener_counts, opens_no_call
from richscan._core.scan.standing import (
    AFTER_REASONING,
    AT_LINE_START,
    AT_START,
    note_standing,
    standing_at,
)
from richscan._core.scan.state import JsonWalk, Scanner, note_retraction, pass_markup
from richscan._grammar.rows import Counts, Role


def judge_markup(scanner: Scanner, cursor: Cursor, hit: Hit) -> bool:
    """Turn a delimiter that is prose into a mention. False if it is nothing at all."""
    if hit.kind == Found.MARKUP:
        return _judge_mark(scanner, cursor, hit)
    if unit(cursor.text, hit.end - 1) == "]" and peek(cursor, hit.end) == "(":
        return False  # A link's text.
    if hit.kind == Found.CLOSER:
        return _judge_closer(scanner, cursor, hit)
    return _judge_opener(scanner, cursor, hit)


def _judge_mark(scanner: Scanner, cursor: Cursor, mark: Hit) -> bool:
    if not mark_counts(cursor, scanner.rules, mark):
        return False
    is_a_citation = scanner.rules.markup[mark.row].counts == Counts.ALWAYS
    if not is_a_citation and is_mention(cursor, scanner.pairs, mark):
        mark.kind = Found.MENTIONED_MARK
    return True


def _judge_opener(scanner: Scanner, cursor: Cursor, opener: Hit) -> bool:
    rules, standing = scanner.rules, standing_at(scanner.standing, cursor.text, opener.cut_start)
    is_too_early = rules.markup[opener.row].counts == Counts.AFTER_A_CALL and not scanner.had_call
    is_text = is_too_early or is_in_xml(scanner.data, rules, cursor.text, opener)
    counts = not is_text and opener_counts(cursor, rules, scanner.pairs, opener, standing)
    if opener.kind == Found.EMPTY_ELEMENT:
        return counts
    if not counts:
        opener.kind = Found.MENTIONED_OPENER
    elif opens_no_call(cursor, rules, opener):
        ends_its_line = peek(cursor, skip_blanks(cursor, opener.end)) in "\r\n"
        is_alone = ends_its_line and bool(standing & AT_LINE_START)
        opener.kind = Found.EMPTY_ELEMENT if is_alone else Found.MENTIONED_OPENER
    return True


def _judge_closer(scanner: Scanner, cursor: Cursor, closer: Hit) -> bool:
    has_an_opener = has_rule(scanner.mentioned, closer.row)
    # A reasoning closer with no opener is a lone one even in XML, which was then only a draft.
    may_be_xml = has_an_opener or not has_rule(scanner.rules.reasoning, closer.row)
    if may_be_xml and is_in_xml(scanner.data, scanner.rules, cursor.text, closer):
        return False
    if has_an_opener:
        closer.kind = Found.MENTIONED_CLOSER
        return True
    if has_rule(scanner.wrapping, closer.row):
        return not is_alone_in_a_pair(cursor, scanner.pairs, closer)
    is_ordinary = scanner.rules.markup[closer.row].counts == Counts.AFTER_REASONING
    if is_ordinary or is_mention(cursor, scanner.pairs, closer):
        return False
    # Of a closer such as `assistantfinal`, a stream has handed out `assistan` by now. Only a lone
    # closer's retraction can take that back, so such a closer counts nowhere else.
    return closer.start == closer.cut_start or scanner.may_close_alone


def note_mention(scanner: Scanner, hit: Hit) -> bool:
    """False if the hit is no mention."""
    if hit.kind == Found.MENTIONED_OPENER:
        scanner.mentioned = with_rules(scanner.mentioned, scanner.rules.markup[hit.row].closers)
    elif hit.kind == Found.MENTIONED_CLOSER:
        scanner.mentioned = without_rules(scanner.mentioned, only_rule(hit.row))
    elif hit.kind != Found.MENTIONED_MARK:
        return False
    # It stays whole, also if it has another token in it.
    scanner.searched = hit.end
    return True


def take_element_tag(scanner: Scanner, text: Text, hit: Hit) -> None:
    """An element's tag that counts, with no element open."""
    rule = scanner.rules.markup[hit.row]
    if hit.kind == Found.CLOSER and rule.role == Role.REASONING and scanner.may_close_alone:
        _take_lone_closer(scanner, hit)
        return
    if hit.kind == Found.OPENER and rule.role == Role.CALL:
        _begin_call(scanner)
    pass_markup(scanner, text, hit)
    scanner.may_close_alone &= rule.role != Role.REASONING
    if hit.kind == Found.CLOSER:
        scanner.wrapping = without_rules(scanner.wrapping, only_rule(hit.row))
    elif hit.kind == Found.OPENER and rule.role == Role.WRAPPER:
        open_wrapper(scanner, hit)
    elif hit.kind == Found.OPENER:
        scanner.element, scanner.reopened = hit.row, False
        scanner.mentioned = without_rules(scanner.mentioned, rule.closers)
        scanner.json = JsonWalk()
        scanner.json.is_followed, scanner.json.after_header = rule.json or rule.is_a_call, rule.json
        scanner.element_leads = scanner.lead == hit.end
        scanner.element_opens = scanner.opening == hit.end
        scanner.outer_standing = scanner.standing.flags
        note_standing(scanner.standing, hit.end, AT_LINE_START)
        restart_pairs(scanner.pairs, hit.end)


def _begin_call(scanner: Scanner) -> None:
    """A call answers as text does, so it shows that a lone closer before it ended reasoning."""
    if scanner.closed_alone:
        note_retraction(scanner, len(scanner.hits))
    scanner.had_call = True
    begin_doubt(scanner)


def open_wrapper(scanner: Scanner, hit: Hit) -> None:
    scanner.wrapping = with_rules(scanner.wrapping, only_rule(hit.row))
    scanner.mentioned = without_rules(scanner.mentioned, only_rule(hit.row))


def _take_lone_closer(scanner: Scanner, hit: Hit) -> None:
    """If anything visible follows, the message starts here. If nothing does, that does no harm."""
    hit.kind = Found.LONE_CLOSER
    scanner.closed_alone = scanner.had_lone_closer = True
    scanner.opening = scanner.lead = hit.end
    scanner.has_opening_tag = False
    scanner.data = Data()
    scanner.mentioned = scanner.wrapping = NO_RULES
    note_standing(scanner.standing, hit.end, AT_START | AFTER_REASONING)
    start_afresh(scanner.markdown, hit.end)
    restart_pairs(scanner.pairs, hit.end)


def deciding_closer(scanner: Scanner) -> int:
    """For a whole text: the index of the last lone closer that retracts, or 0 if it has none."""
    hits = scanner.hits
    index = len(hits) - 1 if scanner.had_lone_closer else 0
    while index > 0 and hits[index].kind != Found.RETRACTION:
        index -= 1
    while index > 0 and hits[index].kind != Found.LONE_CLOSER:
        index -= 1
    return max(index, 0)


def retracts(scanner: Scanner) -> bool:
    """Whether the last run has found that earlier text was reasoning."""
    index = len(scanner.hits) - 1 if scanner.had_lone_closer else -1
    while index >= 0 and scanner.hits[index].kind != Found.RETRACTION:
        index -= 1
    return index >= 0
