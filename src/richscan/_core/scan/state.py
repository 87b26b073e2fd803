"""What the scanner remembers of the text before its position, and how a hit changes that.

The scanner never reads old text again, apart from a few characters. All that later decisions need
is in `Scanner`, so a stream can forget the text and a turn can go on in its next block.
"""

from dataclasses import dataclass, field
from enum import IntEnum, auto

from richscan._core.primitives.sets import NO_RULES, RuleSet
from richscan._core.primitives.text import (
    NOWHERE,
    Cursor,
    Text,
    skip_blanks_back,
    skip_whitespace,
    unit,
)
from richscan._core.scan.characters import is_escaped
from richscan._core.scan.data import Data, Layout, follow_data, layout_of
from richscan._core.scan.hits import NO_ROW, Found, Hit, found
from richscan._core.scan.loose import bracket_before, list_marker_before, marks_before
from richscan._core.scan.markdown import (
    Markdown,
    Region,
    advance,
    inline_region,
    shift_markdown,
    start_afresh,
    start_after_tag,
    start_without_spans,
)
from richscan._core.scan.pairs import Pairs, count_pairs, restart_pairs
from richscan._core.scan.rules import Rules
from richscan._core.scan.silence import MAY_HOLD_A_TOKEN, stars_before
from richscan._core.scan.standing import (
    AFTER_SENTENCE,
    AT_LINE_START,
    AT_START,
    Standing,
    note_standing,
    standing_at,
)
from richscan._core.scan.window import must_wait
from richscan._grammar.rows import Role

# No decision looks further back than this many units.
_LOOK_BACK = 32


class Attempt(IntEnum):
    """How a try to take something at one position ended."""

    MISSED = auto()
    MATCHED = auto()
    NEEDS_MORE = auto()


@dataclass(slots=True)
class JsonWalk:
    """How far the JSON in the open element has come."""

    # The element may end with its JSON.
    is_followed: bool = False
    # A header, such as the tool's name, may precede the JSON.
    after_header: bool = False
    depth: int = 0
    in_string: bool = False
    after_backslash: bool = False


@dataclass(slots=True)
class Scanner:
    rules: Rules
    # The rule of the open element that hides its content, or `NO_ROW`.
    element: int
    # No reasoning opener has come yet, so a reasoning closer would be a lone one.
    may_close_alone: bool
    # Everything before this position is decided.
    position: int = 0
    # The hits that the last run has found. A run pauses once it has `most_hits`, unless that is 0.
    hits: list[Hit] = field(default_factory=list)
    most_hits: int = 0
    # No trigger before this position needs a look.
    searched: int = 0
    # Where the caller has found the first trigger of a whole text, if it has looked.
    first_trigger: int = 0
    # The start of the text, with its BOM, has been looked at.
    started: bool = False
    # The text was cut off, so what it ends in may be a part of a directive.
    cut_off: bool = False
    # The end of the last hit.
    floor: int = 0
    standing: Standing = field(default_factory=Standing)
    markdown: Markdown = field(default_factory=Markdown)
    pairs: Pairs = field(default_factory=lambda: Pairs(0, 0))
    data: Data = field(default_factory=Data)
    # The position is inside a `data:` URL, all of which goes.
    in_payload: bool = False

    # Up to here the line has only blanks and markup, so a `MEDIA:` here would open its line.
    lead: int = 0
    # Up to here the message, or what follows a lone closer, has only whitespace and markup.
    opening: int = 0
    # A tag has opened the message.
    has_opening_tag: bool = False

    # The standing at the open element's opener, and whether that led its line and the message.
    outer_standing: int = AT_START
    element_leads: bool = True
    element_opens: bool = True
    # Inside the element, the current line has mentioned its opener.
    reopened: bool = False
    json: JsonWalk = field(default_factory=JsonWalk)

    # The rules whose closers would belong to an opener that was read as prose.
    mentioned: RuleSet = NO_RULES
    # The open wrappers.
    wrapping: RuleSet = NO_RULES
    # A lone closer has come; nothing visible has followed the last one.
    had_lone_closer: bool = False
    closed_alone: bool = False
    had_call: bool = False

    # For the rule for files: the closers that would refuse what has come; there are some.
    feared: RuleSet = NO_RULES
    has_doubts: bool = False
    had_refusal: bool = False
    # A reasoning opener has been read as prose.
    had_prose_opener: bool = False


def new_scanner(rules: Rules) -> Scanner:
    """Whoever makes a scanner ends with `close_scanner`."""
    return Scanner(rules, 0 if rules.starts_in_reasoning else NO_ROW, rules.lone_closers)


def close_scanner(scanner: Scanner) -> None:
    scanner.hits.clear()
    scanner.markdown.waiting_runs.clear()
    scanner.markdown.spans.clear()


def is_in_reasoning(scanner: Scanner) -> bool:
    element = scanner.element
    return element != NO_ROW and scanner.rules.markup[element].role == Role.REASONING


def leads(scanner: Scanner, text: Text, position: int) -> bool:
    """Whether only blanks and markup stand before `position` on its line."""
    start = skip_blanks_back(text, max(scanner.lead, 0), position)
    return start == scanner.lead or (start > 0 and unit(text, start - 1) == "\n")


def stands_in_text(scanner: Scanner, cursor: Cursor, start: int, matched: bool) -> Attempt:
    """`MATCHED` if something was matched for certain, and is neither escaped nor in code."""
    is_unsure = must_wait(cursor, start)
    if not (matched or is_unsure) or is_escaped(cursor.text, start):
        return Attempt.MISSED
    region = inline_region(scanner.markdown, cursor.text, start)
    if region == Region.CODE:
        return Attempt.MISSED
    return Attempt.NEEDS_MORE if is_unsure or region == Region.UNDECIDED else Attempt.MATCHED


def extend_opening(scanner: Scanner, text: Text) -> None:
    if scanner.opening >= scanner.position:
        scanner.opening = skip_whitespace(Cursor(text, text.end), scanner.opening)


def add_hit(scanner: Scanner, hit: Hit) -> None:
    scanner.hits.append(hit)
    scanner.position = scanner.floor = hit.cut_end


def pass_over(scanner: Scanner, text: Text, hit: Hit) -> None:
    """What follows the hit stands where the hit stood."""
    note_standing(scanner.standing, hit.cut_end, standing_at(scanner.standing, text, hit.cut_start))


def pass_sources(scanner: Scanner, text: Text, hit: Hit) -> None:
    """A full stop that goes with the sources has still ended the sentence."""
    ended = standing_at(scanner.standing, text, hit.cut_end) & AFTER_SENTENCE
    pass_over(scanner, text, hit)
    scanner.standing.flags |= ended


def pass_markup(scanner: Scanner, text: Text, hit: Hit) -> None:
    """`pass_over` for tags and markup, which may open the message and may precede `MEDIA:`."""
    pass_over(scanner, text, hit)
    if leads(scanner, text, hit.start):
        scanner.lead = hit.end
    if hit.start == scanner.opening:
        scanner.opening = hit.end
        scanner.has_opening_tag |= hit.kind == Found.TAG
        start_after_tag(scanner.markdown, hit.end)


def pass_header(scanner: Scanner, header: Hit) -> None:
    """A turn's header leaves a paragraph break, so what follows it starts a line."""
    scanner.lead = header.end
    scanner.standing.flags |= AT_LINE_START
    start_afresh(scanner.markdown, header.end)
    restart_pairs(scanner.pairs, header.end)


def walk_data(scanner: Scanner, text: Text, target: int) -> None:
    """The visible text starts at the scanner's `opening`."""
    data, start = scanner.data, max(scanner.floor, scanner.opening)
    if data.layout == Layout.UNSEEN and start < target:
        data.layout = layout_of(scanner.rules, unit(text, start))
    if data.layout not in (Layout.UNSEEN, Layout.PROSE):
        follow_data(data, scanner.rules, text, start, target)


def note_retraction(scanner: Scanner, index: int) -> None:
    """Something visible has followed a lone closer. Say so before the hit at `index`."""
    scanner.closed_alone = False
    scanner.hits.insert(index, found(Found.RETRACTION, scanner.opening, scanner.opening, NO_ROW))


def certain_end(scanner: Scanner, text: Text) -> int:
    """How much of what was scanned may leave a stream."""
    position = scanner.position
    if text.final or scanner.element != NO_ROW or position == 0:
        return position
    may_wait = scanner.rules.loose_media or unit(text, position - 1) == "*"
    return _before_what_may_go(scanner, text, position) if may_wait else position


def _before_what_may_go(scanner: Scanner, text: Text, position: int) -> int:
    """Asterisks may yet go with a silence token, and a list marker with a loose keyword."""
    end = position
    if scanner.rules.tokens:
        start = stars_before(text, scanner.floor, position)
        if start < position and standing_at(scanner.standing, text, start) & MAY_HOLD_A_TOKEN:
            end = start
    if scanner.rules.loose_media:
        position = bracket_before(text, scanner.floor, marks_before(text, scanner.floor, position))
        start = list_marker_before(text, scanner.floor, position, True)
        end = min(end, start if start != NOWHERE and leads(scanner, text, start) else position)
    return end


def is_in_prose(scanner: Scanner) -> bool:
    """Whether the visible text has begun, and goes on until the next trigger."""
    is_hidden = scanner.element != NO_ROW or scanner.in_payload
    return not is_hidden and scanner.opening < scanner.position


def start_block(scanner: Scanner, previous: Text) -> None:
    """Go on with the same message in a new text. Blocks and elements carry over; spans do not."""
    if scanner.element == NO_ROW:
        advance(scanner.markdown, previous, previous.end)
        walk_data(scanner, previous, previous.end)
    if scanner.data.in_string:
        scanner.data.layout, scanner.data.in_string = Layout.PROSE, False
    restart_pairs(scanner.pairs, 0)
    note_standing(scanner.standing, 0, AT_START if scanner.element == NO_ROW else AT_LINE_START)
    scanner.outer_standing, scanner.element_leads, scanner.reopened = AT_START, True, False
    start_without_spans(scanner.markdown, 0)
    scanner.opening = 0 if scanner.opening == previous.end else -1
    scanner.position = scanner.lead = scanner.floor = scanner.data.position = 0
    scanner.searched, scanner.started, scanner.in_payload = 0, False, False


def forget(scanner: Scanner, text: Text, needed: int) -> int:
    """Give up the text before `needed` that no later decision needs, and give its length."""
    if scanner.element == NO_ROW:
        advance(scanner.markdown, text, scanner.position)
        walk_data(scanner, text, scanner.position)
        if scanner.data.layout not in (Layout.UNSEEN, Layout.PROSE):
            needed = min(needed, scanner.data.position)
    else:
        start_afresh(scanner.markdown, scanner.position)
    needed = min(needed, scanner.markdown.position)
    count_pairs(scanner.pairs, text, needed)
    if leads(scanner, text, needed):
        scanner.lead = max(scanner.lead, needed)
    if needed > scanner.standing.position:
        note_standing(scanner.standing, needed, standing_at(scanner.standing, text, needed))
    count = max(needed - _LOOK_BACK, 0)
    # A backslash is kept with what it escapes.
    count -= is_escaped(text, count)
    shift_markdown(scanner.markdown, count)
    scanner.position -= count
    scanner.lead -= count
    scanner.opening -= count
    scanner.floor -= count
    scanner.searched -= count
    scanner.data.position -= count
    scanner.pairs.position -= count
    scanner.standing.position -= count
    return count
