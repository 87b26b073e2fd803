"""How elements open and close in the visible text, and what a lone closer does.

Many chat templates write `<think>` for the model, so that the reply has only `</think>`. That is a
*lone closer*. If anything visible follows it, all before it was reasoning, and the message starts
again there. A file cannot be unsent, so an attachment is *doubted* while a lone closer may follow.
"""

from richscan._core.primitives.sets import (
    NO_RULES,
    has_any_rule,
    has_rule,
    only_rule,
    with_rules,
    without_rules,
)
from richscan._core.primitives.text import Cursor, Text, peek, unit
from richscan._core.scan.hits import NO_ROW, Found, Hit
from richscan._core.scan.markdown import start_afresh
from richscan._core.scan.prose import (
    find_closer,
    is_an_item,
    is_in_a_sentence,
    is_quoted,
    is_set_off,
    mark_counts,
    opener_counts,
)
from richscan._core.scan.rules import role_of
from richscan._core.scan.standing import (
    AFTER_REASONING,
    AT_LINE_START,
    AT_START,
    note_standing,
    standing_at,
)
from richscan._core.scan.state import JsonWalk, Scanner, pass_markup
from richscan._core.scan.window import must_wait, near_cursor, widen
from richscan._grammar.limits import LOOK_AHEAD
from richscan._grammar.rows import Counts, Role


def judge_markup(scanner: Scanner, cursor: Cursor, hit: Hit) -> bool:
    """Turn a delimiter that is prose into a mention. False if it is nothing at all."""
    rules, rule = scanner.rules, scanner.rules.markup[hit.row]
    if hit.kind == Found.MARKUP:
        return mark_counts(cursor, rules, hit)
    if unit(cursor.text, hit.end - 1) == "]" and peek(cursor, hit.end) == "(":
        return False  # A link's text.
    standing = standing_at(scanner.standing, cursor.text, hit.cut_start)
    if hit.kind != Found.CLOSER:
        if opener_counts(cursor, rules, hit, standing):
            return True
        if hit.kind == Found.EMPTY_ELEMENT:
            return False
        hit.kind = Found.MENTIONED_OPENER
        return True
    if has_rule(scanner.mentioned, hit.row):
        hit.kind = Found.MENTIONED_CLOSER
        return True
    if is_quoted(cursor, hit):
        return False
    if has_rule(scanner.wrapping, hit.row):
        return True
    if rule.counts == Counts.AFTER_REASONING or is_an_item(cursor, hit, standing):
        return False
    if not is_in_a_sentence(cursor, hit, rule.role == Role.REASONING):
        # The start of a closer that is a word may have left a stream, for a retraction to undo.
        return hit.start == hit.cut_start or scanner.may_close_alone
    hit.kind = Found.DOUBTFUL_CLOSER
    return rule.role == Role.REASONING and scanner.may_close_alone and not is_set_off(cursor, hit)


def note_mention(scanner: Scanner, hit: Hit) -> bool:
    """False if the hit is no mention."""
    if hit.kind == Found.MENTIONED_OPENER:
        scanner.mentioned = with_rules(scanner.mentioned, scanner.rules.markup[hit.row].closers)
        scanner.last_mention, scanner.has_mention = hit.start, True
    elif hit.kind == Found.MENTIONED_CLOSER:
        scanner.mentioned = without_rules(scanner.mentioned, only_rule(hit.row))
    else:
        return False
    return True


def note_doubt(scanner: Scanner, text: Text, start: int, item: Hit) -> bool:
    """Note in what way an item may stand in reasoning. False if that takes more text."""
    is_near = scanner.mention_end <= start < scanner.last_mention + LOOK_AHEAD
    if scanner.has_mention and is_near and not _find_mention_end(scanner, text, start):
        return False
    item.doubted, item.in_reasoning = scanner.may_close_alone, start < scanner.mention_end
    return True


def _find_mention_end(scanner: Scanner, text: Text, start: int) -> bool:
    """Look for the closer of an opener that was read as prose. False if that takes more text."""
    rules = scanner.rules
    closers = without_rules(scanner.mentioned, rules.wrappers)
    if not has_any_rule(closers):
        return True
    if has_any_rule(without_rules(closers, without_rules(closers, rules.reasoning))):
        closers = with_rules(closers, rules.reasoning)
    cursor = near_cursor(text, scanner.last_mention)
    closer = find_closer(cursor, rules, closers, start, True)
    if widen(cursor, scanner.last_mention):
        closer = find_closer(cursor, rules, closers, start, True)
    if must_wait(cursor, scanner.last_mention):
        return False
    if closer is None:
        scanner.has_mention = False
    else:
        scanner.mention_end = closer.cut_start
    return True


def note_fragment(scanner: Scanner, text: Text, hit: Hit) -> None:
    """Half a closer is taken for a lone closer, since a file cannot be unsent."""
    closes = unit(text, hit.start) in "<[" and peek(Cursor(text, text.end), hit.start + 1) == "/"
    reasons = hit.row == NO_ROW or role_of(scanner.rules, hit) == Role.REASONING
    if closes and reasons and scanner.may_close_alone and not has_any_rule(scanner.wrapping):
        scanner.closed_alone, scanner.opening = True, text.end


def take_element_tag(scanner: Scanner, text: Text, hit: Hit) -> None:
    """An element's tag that counts, with no element open."""
    rule = scanner.rules.markup[hit.row]
    if hit.kind == Found.CLOSER and rule.role == Role.REASONING and scanner.may_close_alone:
        _take_lone_closer(scanner, hit)
        return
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
        scanner.json.is_followed = rule.json
        scanner.element_leads = scanner.lead == hit.end
        scanner.element_opens = scanner.opening == hit.end
        scanner.outer_standing = scanner.standing.flags
        note_standing(scanner.standing, hit.end, AT_LINE_START)


def open_wrapper(scanner: Scanner, hit: Hit) -> None:
    scanner.wrapping = with_rules(scanner.wrapping, only_rule(hit.row))
    scanner.mentioned = without_rules(scanner.mentioned, only_rule(hit.row))


def _take_lone_closer(scanner: Scanner, hit: Hit) -> None:
    """If anything visible follows, the message starts here. If nothing does, that does no harm."""
    hit.kind = Found.LONE_CLOSER
    scanner.closed_alone = scanner.had_lone_closer = True
    scanner.opening = scanner.lead = hit.end
    scanner.has_opening_tag, scanner.mention_end = False, 0
    scanner.mentioned = scanner.wrapping = NO_RULES
    note_standing(scanner.standing, hit.end, AT_START | AFTER_REASONING)
    start_afresh(scanner.markdown, hit.end)


def settle_lone_closers(scanner: Scanner, is_last: bool) -> int:
    """For a whole text: the index of the lone closer that decides, or 0 if it has none.

    If the text is the last of its message, what follows every lone closer is no longer doubted.
    """
    if not scanner.rules.lone_closers:
        return 0
    hits = scanner.hits
    index = len(hits) - 1 if is_last and not scanner.closed_alone else -1
    while index >= 0 and hits[index].kind not in (Found.LONE_CLOSER, Found.DOUBTFUL_CLOSER):
        hits[index].doubted = False
        index -= 1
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
