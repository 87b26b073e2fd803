"""How elements open and close in the text, and which directives their mentions put in doubt."""

from richscan._core.twin.scan import prose
from richscan._core.twin.scan.hits import DOUBTED, VEILED, Found, Hit
from richscan._core.twin.scan.scanner_state import AT_START, ScannerState
from richscan._core.twin.scan.standing import AFTER_REASONING, AT_LINE_START, Standing
from richscan._core.twin.scan.text import LIMIT, Cursor, Text
from richscan._grammar.rows import Counts, Role


def judge_markup(scanner: ScannerState, cursor: Cursor, hit: Hit) -> Hit | None:
    """A row's delimiter as it is, as a mention if it is prose, or nothing."""
    grammar, rule = scanner.grammar, scanner.grammar.rules[hit.tag]
    if hit.kind is Found.MARKUP:
        return hit if prose.mark_counts(cursor, grammar, hit) else None
    if cursor.data[hit.end - 1] == ord("]") and cursor.has(hit.end, b"("):
        return None  # A link's text.
    flags = scanner.standing.at(cursor.data, hit.cut_start)
    if hit.kind is not Found.CLOSER:
        if prose.opener_counts(cursor, grammar, hit, flags):
            return hit
        if hit.kind is Found.EMPTY_ELEMENT:
            return None
        hit.kind = Found.MENTIONED_OPENER
        return hit
    if scanner.mentioned >> hit.tag & 1:
        hit.kind = Found.MENTIONED_CLOSER
        return hit
    if prose.is_quoted(cursor, hit):
        return None
    if scanner.wrapping >> hit.tag & 1:
        return hit
    if rule.counts is Counts.AFTER_REASONING or prose.is_an_item(cursor, hit, flags):
        return None
    if not prose.is_in_a_sentence(cursor, hit, rule.role is Role.REASONING):
        # Part of it may have left a stream, which only a retraction takes back.
        return hit if hit.start == hit.cut_start or scanner.may_close_alone else None
    hit.kind, may_close = Found.DOUBTFUL_CLOSER, rule.role is Role.REASONING
    may_close &= scanner.may_close_alone
    return hit if may_close and not prose.is_set_off(cursor, hit) else None


def note_mention(scanner: ScannerState, hit: Hit) -> bool:
    if hit.kind is Found.MENTIONED_OPENER:
        scanner.mentioned |= scanner.grammar.rules[hit.tag].closers
        scanner.last_mention = hit.start
    elif hit.kind is Found.MENTIONED_CLOSER:
        scanner.mentioned &= ~(1 << hit.tag)
    else:
        return False
    return True


def doubt_of(scanner: ScannerState, text: Text, start: int) -> int | None:
    """In what way an item here may stand in reasoning. `None` if that takes more text."""
    mention, hiding = scanner.last_mention, scanner.mentioned & ~scanner.grammar.wrappers
    if hiding and start >= scanner.veil_end and mention is not None and start - mention < LIMIT:
        hiding |= scanner.grammar.reasoning if hiding & scanner.grammar.reasoning else 0
        end, may_grow = text.window(mention)
        cursor = Cursor(text.data, end)
        search, end = prose.find_closer(cursor, scanner.grammar, hiding, start, True)
        if cursor.starved and may_grow:
            return None
        if search is prose.Search.NOT_FOUND:
            scanner.last_mention = None
        else:
            scanner.veil_end = end
    return DOUBTED * scanner.may_close_alone | VEILED * (start < scanner.veil_end)


def note_fragment(scanner: ScannerState, text: Text, hit: Hit) -> None:
    """Half a closer is taken for a lone one, since a file cannot be unsent."""
    closes = text.data[hit.start : hit.start + 2] in (b"</", b"[/")
    reasons = hit.tag < 0 or scanner.grammar.rules[hit.tag].role is Role.REASONING
    if closes and reasons and scanner.may_close_alone and not scanner.wrapping:
        scanner.closed_alone, scanner.opening = True, text.end


def take_element_tag(scanner: ScannerState, text: Text, hit: Hit) -> None:
    """An element's tag that counts, with no element open."""
    rule = scanner.grammar.rules[hit.tag]
    if hit.kind is Found.CLOSER and rule.role is Role.REASONING and scanner.may_close_alone:
        _take_lone_closer(scanner, hit)
        return
    scanner.pass_markup(text, hit)
    scanner.may_close_alone &= rule.role is not Role.REASONING
    if hit.kind is Found.CLOSER:
        scanner.wrapping &= ~(1 << hit.tag)
    elif hit.kind is Found.OPENER and rule.role is Role.WRAPPER:
        open_wrapper(scanner, hit)
    elif hit.kind is Found.OPENER:
        scanner.element, scanner.reopened = hit.tag, False
        scanner.mentioned &= ~rule.closers
        scanner.json_depth = 0 if rule.json else None
        scanner.in_json_string = scanner.after_backslash = False
        scanner.element_leads = scanner.lead == hit.end
        scanner.element_opens = scanner.opening == hit.end
        scanner.outer_standing = scanner.standing.flags
        scanner.standing = Standing(hit.end, AT_LINE_START)


def open_wrapper(scanner: ScannerState, hit: Hit) -> None:
    scanner.wrapping |= 1 << hit.tag
    scanner.mentioned &= ~(1 << hit.tag)


def _take_lone_closer(scanner: ScannerState, hit: Hit) -> None:
    """If anything visible follows, the message starts here. If nothing does, that does no harm."""
    hit.kind = Found.LONE_CLOSER
    scanner.first = scanner.closed_alone = scanner.had_lone_closer = True
    scanner.opening = scanner.lead = hit.end
    scanner.standing = Standing(hit.end, AT_START | AFTER_REASONING)
    scanner.mentioned = scanner.wrapping = scanner.veil_end = 0
    scanner.context.start_afresh(hit.end)
