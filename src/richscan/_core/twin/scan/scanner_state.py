"""What the scanner remembers of the text before its position, and how each hit changes that."""

import re
from enum import Enum, auto

from richscan._core.twin.scan.grammar import Grammar
from richscan._core.twin.scan.hits import Found, Hit
from richscan._core.twin.scan.loose import bracket_before, list_marker_before, marks_before
from richscan._core.twin.scan.markdown import Context, Place
from richscan._core.twin.scan.silence import MAY_HOLD_A_TOKEN, stars_before
from richscan._core.twin.scan.standing import AFTER_SENTENCE, AT_LINE_START, AT_TEXT_START, Standing
from richscan._core.twin.scan.text import WHITESPACE, Text, is_escaped, skip, skip_blanks_back

# No decision looks further back than this many bytes.
LOOK_BACK = 16
AT_START = AT_LINE_START | AT_TEXT_START

_WHITESPACE = re.compile(WHITESPACE)
_NEW_STANDING = Standing(0, AT_START)


class Outcome(Enum):
    MISSED = auto()
    MATCHED = auto()
    NEEDS_MORE = auto()


class ScannerState:
    __slots__ = (
        "grammar", "first", "fresh", "cut_off", "position", "lead", "opening", "floor", "standing",
        "element", "outer_standing", "element_leads", "element_opens", "mentioned", "wrapping",
        "may_close_alone", "closed_alone", "had_lone_closer", "hits", "context", "reopened",
        "last_mention", "veil_end", "json_depth", "in_json_string", "after_backslash",
    )  # fmt: skip

    def __init__(self, grammar: Grammar) -> None:
        self.grammar = grammar
        # No tag has opened the message yet; the start of the text has not been looked at.
        self.first = self.fresh = True
        # The text was cut off, so what it ends in may be part of a directive.
        self.cut_off = False
        self.position = 0
        # Up to here its line has only blanks and markup.
        self.lead = 0
        # Up to here the message, or what follows a lone closer, has only whitespace and markup.
        self.opening = 0
        # The end of the last hit.
        self.floor = 0
        self.standing = _NEW_STANDING
        # The open element that hides its content, and the state of the text around it.
        self.element = 0 if grammar.syntax.starts_in_reasoning else None
        self.outer_standing = AT_START
        self.element_leads = self.element_opens = True
        # Its line has mentioned its opener. If it may end with its JSON, how deep that is by now.
        self.reopened = self.in_json_string = self.after_backslash = False
        self.json_depth: int | None = None
        # Sets of rules: those that would close an opener which prose has, and the open wrappers.
        self.mentioned = self.wrapping = 0
        # The mention whose closer has not been looked for in vain, and the closer that was found.
        self.last_mention: int | None = None
        self.veil_end = 0
        # No reasoning opener has come; nothing visible has followed the last lone closer; one came.
        self.may_close_alone = grammar.syntax.lone_closers
        self.closed_alone = self.had_lone_closer = False
        self.hits: list[Hit] = []
        self.context = Context()

    def leads(self, text: Text, position: int) -> bool:
        """Whether only blanks and markup stand before `position` on its line."""
        start = skip_blanks_back(text.data, max(self.lead, 0), position)
        return start == self.lead or (start > 0 and text.data[start - 1] == ord("\n"))

    def stands_in_text(self, text: Text, start: int, found: bool, unsure: bool) -> Outcome | None:
        """`None` if something was found, and is in no code."""
        if not (found or unsure) or is_escaped(text.data, start):
            return Outcome.MISSED
        place = self.context.inline_place(text, start)
        if place is Place.CODE:
            return Outcome.MISSED
        return Outcome.NEEDS_MORE if unsure or place is Place.UNDECIDED else None

    def extend_opening(self, text: Text) -> None:
        if self.opening >= self.position:
            self.opening = skip(_WHITESPACE, text.data, self.opening, text.end)

    def add_hit(self, hit: Hit) -> None:
        self.hits.append(hit)
        self.position = self.floor = hit.cut_end

    def pass_over(self, text: Text, hit: Hit) -> None:
        """What follows the hit stands where the hit stood."""
        self.standing = Standing(hit.cut_end, self.standing.at(text.data, hit.cut_start))

    def pass_sources(self, text: Text, hit: Hit) -> None:
        """A full stop that goes with the sources has still ended the sentence."""
        ended = self.standing.at(text.data, hit.cut_end) & AFTER_SENTENCE
        self.pass_over(text, hit)
        self.standing = Standing(hit.cut_end, self.standing.flags | ended)

    def pass_markup(self, text: Text, hit: Hit) -> None:
        """Markup may open the message, and precede `MEDIA:`."""
        self.pass_over(text, hit)
        if self.leads(text, hit.start):
            self.lead = hit.end
        if hit.start == self.opening:
            self.opening = hit.end
            self.first &= hit.kind is not Found.TAG
            self.context.start_after_tag(hit.end)

    def note_retraction(self, index: int) -> None:
        """If something visible has followed a lone closer, say so before the hit at `index`."""
        if self.closed_alone and self.opening < self.position:
            self.closed_alone = False
            self.hits.insert(index, Hit(Found.RETRACTION, self.opening, self.opening))

    def certain_end(self, text: Text) -> int:
        """How much of what was scanned is decided. Marks may yet go with what follows them."""
        end = position = self.position
        if text.final or self.element is not None:
            return position
        if self.grammar.tokens:
            start = stars_before(text.data, self.floor, position)
            if start < position and self.standing.at(text.data, start) & MAY_HOLD_A_TOKEN:
                end = start
        if self.grammar.syntax.loose_media:
            position = marks_before(text.data, self.floor, position)
            position = bracket_before(text.data, self.floor, position)
            marker = list_marker_before(text.data, self.floor, position, True)
            end = min(end, marker if marker is not None and self.leads(text, marker) else position)
        return end

    def start_block(self, previous: Text) -> None:
        """Go on with the same message in a new text. Blocks and elements carry over, not spans."""
        if self.element is None:
            self.context.advance(previous, previous.end)
            self.standing = _NEW_STANDING
        else:
            self.standing, self.reopened = Standing(0, AT_LINE_START), False
        self.outer_standing, self.element_leads = AT_START, True
        self.context.start_without_spans(0)
        self.opening = 0 if self.opening == previous.end else -1
        self.position = self.lead = self.floor = self.veil_end = self.last_mention = 0
        self.fresh = True

    def forget(self, text: Text, needed: int) -> int:
        """Give up the text before `needed` that no later decision needs, and return its length."""
        if self.element is None:
            self.context.advance(text, self.position)
        else:
            self.context.start_afresh(self.position)
        needed = min(needed, self.context.position)
        if self.leads(text, needed):
            self.lead = max(self.lead, needed)
        if needed > self.standing.position:
            self.standing = Standing(needed, self.standing.at(text.data, needed))
        # A backslash is kept with what it escapes.
        count = max(needed - LOOK_BACK, 0)
        count -= is_escaped(text.data, count)
        self.context.shift(count)
        self.position -= count
        self.lead -= count
        self.opening -= count
        self.floor -= count
        self.veil_end -= count
        if self.last_mention is not None:
            self.last_mention -= count
        self.standing = Standing(self.standing.position - count, self.standing.flags)
        return count
