"""The rule for files: an attachment is refused if a reasoning closer follows it in the message.

Whether a closer is markup or prose is sometimes a guess, and a file cannot be unsent. So this rule
does not rest on that guess. An attachment or an embed is *doubted* from the moment it is found, and
the closers that would refuse it are *feared*. When one comes, the scanner lists a `REFUSAL`. Only a
closer in closed code is passed over, and one that belongs to an element which opened later.

A lone closer needs no `REFUSAL`. If text follows it, the retraction takes the items back; if none
does, the scanner is still `closed_alone` when the message ends, and they are refused then.
"""

from richscan._core.primitives.sets import has_any_rule, has_rule, with_rules, without_rules
from richscan._core.primitives.text import Cursor, Text, find_trigger, peek, unit
from richscan._core.scan.elements import IN_TEXT, match_delimiter
from richscan._core.scan.hits import NO_ROW, Found, Hit, found
from richscan._core.scan.markdown import Region, advance, block_region, inline_region
from richscan._core.scan.state import Scanner
from richscan._core.scan.window import must_wait, near_cursor, widen


def begin_doubt(scanner: Scanner) -> bool:
    """Something is at stake from here on: an item, or a tool call. True if it is doubted.

    Besides reasoning closers, it fears the closer of any opener that was read as prose. After
    `My <relevant-memories> are`, a file may stand in context that should have been hidden.
    """
    rules = scanner.rules
    feared = with_rules(scanner.feared, without_rules(scanner.mentioned, rules.wrappers))
    if rules.doubts_files or scanner.had_prose_opener:
        feared = with_rules(feared, rules.reasoning)
    scanner.feared, scanner.has_doubts = feared, has_any_rule(feared)
    return scanner.has_doubts


def is_watching(scanner: Scanner, start: int) -> bool:
    """Whether a trigger here has to be shown to the next two functions."""
    if scanner.has_doubts:
        return start != scanner.opening or scanner.had_call
    return not scanner.rules.doubts_files and has_any_rule(scanner.rules.reasoning)


def watch_what_stays(scanner: Scanner, text: Text, start: int, where: int) -> bool:
    """At a trigger that the scanner has left in the text. False if this takes more text."""
    cursor, markdown = near_cursor(text, start), scanner.markdown
    hit = match_delimiter(cursor, scanner.rules, start, where)
    if widen(cursor, start):
        hit = match_delimiter(cursor, scanner.rules, start, where)
    if must_wait(cursor, start):
        return False
    if hit is None:
        return True
    opens = hit.kind == Found.OPENER and has_rule(scanner.rules.reasoning, hit.row)
    if not (opens or is_feared(scanner, hit)):
        return True
    region = block_region(markdown, text, start)
    if region == Region.CODE and markdown.blocks.fence_length:
        markdown.blocks.holds_a_closer |= not opens
        return True
    # Indented code has no closing mark, so it is no closed code.
    region = Region.TEXT if region == Region.CODE else inline_region(markdown, text, start)
    if region == Region.TEXT and opens:
        scanner.had_prose_opener = True
    elif region == Region.TEXT:
        refuse(scanner, start)
    return region != Region.UNDECIDED


def watch_what_goes(scanner: Scanner, text: Text, start: int, hit: Hit) -> None:
    """After a hit at `start`: it may be a closer, or half of one, or have a closer inside it."""
    taken = Cursor(text, scanner.position)
    if hit.kind == Found.FRAGMENT and unit(text, start) in "<[" and peek(taken, start + 1) == "/":
        is_unknown = hit.row == NO_ROW and not has_any_rule(scanner.wrapping)
        refuses = is_unknown or (hit.row != NO_ROW and has_rule(scanner.feared, hit.row))
    else:
        refuses = is_feared(scanner, hit) or _hides_a_closer(scanner, taken, start, hit)
    if refuses:
        refuse(scanner, scanner.position)


def _hides_a_closer(scanner: Scanner, taken: Cursor, start: int, hit: Hit) -> bool:
    """A bare source ends at a closer. A fragment does not, nor does a value in quotes."""
    is_enclosed = hit.value_start < hit.value_end < hit.end
    if not (is_enclosed or hit.kind == Found.FRAGMENT or hit.start > start):
        return False
    rules, last = scanner.rules, taken.end - 1
    while (start := find_trigger(taken.text, rules.in_content, start + 1, taken.end)) < last:
        inner = match_delimiter(taken, rules, start, IN_TEXT)
        if inner and is_feared(scanner, inner):
            return True
    return False


def watch_the_end(scanner: Scanner, text: Text) -> None:
    """A closer in a fence counts after all if the text ends with that fence still open."""
    blocks = scanner.markdown.blocks
    advance(scanner.markdown, text, text.end)
    if blocks.fence_length and blocks.holds_a_closer:
        refuse(scanner, text.end)
    blocks.holds_a_closer = False


def is_feared(scanner: Scanner, hit: Hit) -> bool:
    return hit.kind in (Found.CLOSER, Found.MARKUP) and has_rule(scanner.feared, hit.row)


def refuse(scanner: Scanner, position: int) -> None:
    scanner.had_refusal = True
    scanner.hits.append(found(Found.REFUSAL, position, position, NO_ROW))


def clear_last_doubts(scanner: Scanner) -> None:
    """The message is over, so the items after its last refusal are doubted no more."""
    hits = scanner.hits
    index = -1 if scanner.closed_alone else len(hits) - 1
    while index >= 0 and hits[index].kind != Found.REFUSAL:
        hits[index].doubted = False
        index -= 1
