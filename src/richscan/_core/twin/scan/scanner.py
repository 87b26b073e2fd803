"""The resumable pass: find a marker, match what it starts, ask whether that stands in code.

Everything before `position` is decided. In a stream the scanner stops at the first thing that
more text could change, and starts there again when it has more.
"""

import re

from richscan._core.twin.scan import joins, loose, reasoning, sources
from richscan._core.twin.scan.content import read_content
from richscan._core.twin.scan.elements import IN_TEXT, match_delimiter
from richscan._core.twin.scan.grammar import Grammar
from richscan._core.twin.scan.hits import DIRECTIVES, DOUBTED, ELEMENT_TAGS, TAGS, Found, Hit
from richscan._core.twin.scan.inline import match_embed, match_image
from richscan._core.twin.scan.markdown import Place
from richscan._core.twin.scan.media import KEYWORD
from richscan._core.twin.scan.scanner_state import Outcome, ScannerState
from richscan._core.twin.scan.silence import SHORTEST_FRAGMENT, match_token
from richscan._core.twin.scan.standing import AFTER_SENTENCE, AT_LINE_START, Standing
from richscan._core.twin.scan.tags import match_tag
from richscan._core.twin.scan.text import BOM, Cursor, Data, Text, count_characters, find
from richscan._grammar.compile import Where
from richscan._grammar.rows import Role

_LETTER = re.compile(rb"[A-Za-z]")


class Scanner(ScannerState):
    __slots__ = ()

    def run(self, text: Text) -> list[Hit]:
        """The hits that have become certain."""
        if self.fresh and text.end:
            self.fresh = False
            if text.data[: len(BOM)] == BOM:
                self.position = self.lead = len(BOM)
                self.standing = Standing(len(BOM), self.standing.flags)
                self.opening = len(BOM) if self.opening == 0 else -1
                self.context.start_line(len(BOM))
        hits: list[Hit] = []
        self.hits = hits
        while self.element is None or read_content(self, text, self.element):
            self.extend_opening(text)
            self.position = start = find(self.grammar.in_text, text.data, self.position, text.end)
            self.note_retraction(len(hits))
            if start == text.end:
                break
            count, outcome = len(hits), self._take(text, start)
            if outcome is Outcome.NEEDS_MORE:
                break
            self.position += outcome is Outcome.MISSED
            self.note_retraction(count)
        return hits

    def settle_lone_closers(self, last: bool) -> int:
        """For a whole text: the index of the lone closer that decides, or 0 if it has none.

        If it is the `last` of its message, what follows every lone closer is no reasoning.
        """
        closer = deciding = 0
        for index, hit in enumerate(self.hits if self.had_lone_closer else ()):
            closer = index if hit.kind is Found.LONE_CLOSER else closer
            deciding = closer if hit.kind is Found.RETRACTION else deciding
        for hit in reversed(self.hits) if last and not self.closed_alone else ():
            if hit.kind in (Found.LONE_CLOSER, Found.DOUBTFUL_CLOSER):
                break
            hit.in_reasoning &= ~DOUBTED
        return deciding

    def retracts(self) -> bool:
        return self.had_lone_closer and any(hit.kind is Found.RETRACTION for hit in self.hits)

    def passes_prose(self, text: Text) -> bool:
        """Pass the new text if it merely goes on with what is visible, as most chunks do."""
        start = self.position
        if self.opening >= start or self.element is not None:
            return False
        if self.grammar.in_text.search(text.data, start, text.end):
            return False
        self.position = text.end
        if self.certain_end(text) < text.end:
            self.position = start
        return self.position > start

    def _take(self, text: Text, start: int) -> Outcome:
        outcome, first = Outcome.MISSED, text.data[start]
        if first in b"mM":
            outcome = sources.take_media(self, text, start)
            if outcome is Outcome.MISSED and self.grammar.syntax.loose_media:
                outcome = sources.take_loose_media(self, text, start)
        if outcome is Outcome.MISSED:
            outcome = self._take_inline(text, start)
        if outcome is Outcome.MISSED and first in b"mM[!":
            outcome = joins.take_split(self, text, start)
        return outcome

    def _where(self, text: Text, start: int) -> int:
        """Delimiters that start with a letter are looked for only where a word starts."""
        if not _LETTER.match(text.data, start) or (start and _LETTER.match(text.data, start - 1)):
            return IN_TEXT
        opens = self.standing.at(text.data, start) & (AT_LINE_START | AFTER_SENTENCE)
        return IN_TEXT | Where.AT_A_WORD.value | Where.AT_A_SENTENCE.value * bool(opens)

    def _match_inline(self, text: Text, cursor: Cursor, start: int) -> Hit | None:
        grammar, syntax, first = self.grammar, self.grammar.syntax, cursor.data[start]
        hit = None
        if first in b"![" and syntax.loose_media:
            hit = loose.match_linked_source(cursor, start)
        if hit is None and first == ord("!") and (syntax.remote_images or syntax.local_images):
            hit = match_image(cursor, grammar, start)
        if hit is None and first == ord("["):
            hit = match_tag(cursor, grammar, start, self.first and start == self.opening)
            hit = hit or (match_embed(cursor, start) if syntax.embeds else None)
        hit = hit or self._match_delimiter(text, cursor, start)
        if hit and (hit.kind in ELEMENT_TAGS or hit.kind is Found.MARKUP):
            return reasoning.judge_markup(self, cursor, hit)
        if hit or not grammar.tokens:
            return hit
        return match_token(cursor, grammar, self.standing, self.floor, start, text.end)

    def _match_delimiter(self, text: Text, cursor: Cursor, start: int) -> Hit | None:
        """Or the fragment of one that the message's end has cut off."""
        probe, where = Cursor(cursor.data, cursor.end), self._where(text, start)
        hit = match_delimiter(probe, self.grammar, start, where)
        is_last = probe.starved and text.final and cursor.end == text.end
        if is_last and not (hit and (hit.end == text.end or self._opens_context(hit))):
            patterns = self.grammar.patterns(text.data[start], where, cut_off=True)
            if patterns and (rule := patterns.cut_off_rule(probe, start)) is not None:
                return Hit(Found.FRAGMENT, start, text.end, tag=rule)
        # A text that was cut off in a word such as `Chat` has not been cut off in a delimiter.
        cursor.starved |= probe.starved and not (is_last and _LETTER.match(text.data, start))
        return hit

    def _opens_context(self, hit: Hit) -> bool:
        """That hides the rest as a fragment would, and goes on in a turn's next block."""
        return hit.kind is Found.OPENER and self.grammar.rules[hit.tag].role is Role.HIDDEN

    def _take_inline(self, text: Text, start: int) -> Outcome:
        end, may_grow = text.window(start)
        cursor = Cursor(text.data, end)
        hit = self._match_inline(text, cursor, start)
        ends_a_fence = self._ends_a_fence(text, cursor, start, hit)
        unsure = cursor.starved and may_grow
        is_cut = hit is None and self.cut_off and cursor.starved and end == text.end
        if is_cut and _is_fragment(text.data, start, end):
            hit = Hit(Found.FRAGMENT, start, end, tag=-1)
        if ends_a_fence and unsure:
            return Outcome.NEEDS_MORE
        if ends_a_fence and hit:
            self.context.start_afresh(start)
        if (outcome := self.stands_in_text(text, start, hit is not None, unsure)) or hit is None:
            return outcome or Outcome.MISSED
        if hit.kind is Found.MEDIA:
            return sources.take_sources(
                self, text, [hit], start, Place.CODE if self.context.quoted else Place.TEXT
            )
        if hit.kind in (Found.EMBED, Found.IMAGE):
            if (doubt := reasoning.doubt_of(self, text, start)) is None:
                return Outcome.NEEDS_MORE
            hit.in_reasoning = doubt
            self.pass_over(text, hit)
        elif hit.kind is Found.MARKUP:
            hit = self._pass_mark(text, hit)
        elif hit.kind in TAGS:
            self.pass_markup(text, hit)
        elif hit.kind in ELEMENT_TAGS:
            reasoning.take_element_tag(self, text, hit)
        elif hit.kind is Found.SILENCE:
            self.pass_over(text, hit)
        elif hit.kind is Found.FRAGMENT:
            reasoning.note_fragment(self, text, hit)
        elif reasoning.note_mention(self, hit):
            return Outcome.MISSED
        self.add_hit(hit)
        return Outcome.MATCHED

    def _ends_a_fence(self, text: Text, cursor: Cursor, start: int, hit: Hit | None) -> bool:
        """A turn's last mark may be glued to a closing fence, which Markdown then does not see."""
        if text.data[max(start - 4, 0) : start] != b"\n```":
            return False
        if hit and hit.kind in (Found.MARKUP, Found.CLOSER):
            may_be_last = cursor.character(hit.end)[0] in "\r\n<"
        else:
            may_be_last = not hit and cursor.starved and not text.final
        place = self.context.block_place(text, start) if may_be_last else Place.TEXT
        return place is not Place.TEXT and self.context.blocks.fence == b"```"

    def _pass_mark(self, text: Text, mark: Hit) -> Hit:
        """One that keeps a name is two marks around it. This adds the first, and gives the last."""
        self.mentioned &= ~(1 << mark.tag)
        name = Cursor(text.data, mark.value_end)
        if mark.value_start == mark.value_end or name.has(mark.value_start, KEYWORD.lower()):
            self.pass_markup(text, mark)
            return mark
        head = Hit(Found.MARKUP, mark.start, mark.value_start, tag=mark.tag)
        tail = Hit(Found.MARKUP, mark.value_end, mark.end, tag=mark.tag)
        self.add_hit(head)
        self.standing = Standing(tail.end, 0)
        return tail


def _is_fragment(data: Data, start: int, end: int) -> bool:
    """Whether enough of a marker ends a text that was cut off to tell it from prose."""
    if _LETTER.match(data, start):
        return end - start >= SHORTEST_FRAGMENT
    length = count_characters(data[start:end])
    return length > 2 or (length == 2 and not _LETTER.match(data, start + 1))


def find_directives(data: Data, grammar: Grammar) -> list[Hit]:
    """The directives of a whole message, and nothing else."""
    scanner = Scanner(grammar)
    hits = scanner.run(Text(data, len(data), True))
    return [hit for hit in hits[scanner.settle_lone_closers(True) :] if hit.kind in DIRECTIVES]
