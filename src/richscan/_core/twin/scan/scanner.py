"""The resumable pass: find a marker, match what it starts, ask whether that stands in code.

Everything before `position` is decided. In a stream the scanner stops at the first thing that
more text could change, and starts there again when it has more.
"""

import re
from enum import Enum, auto

from richscan._core.twin.scan import loose, reasoning
from richscan._core.twin.scan.elements import match_markup
from richscan._core.twin.scan.grammar import Grammar
from richscan._core.twin.scan.hits import DIRECTIVES, ELEMENT_TAGS, Found, Hit
from richscan._core.twin.scan.inline import match_embed, match_image
from richscan._core.twin.scan.markdown import Place
from richscan._core.twin.scan.media import (
    KEYWORD,
    MediaLine,
    could_be_media_line,
    could_be_rooted,
    is_before_rooted,
    is_cut_keyword,
)
from richscan._core.twin.scan.scanner_state import ScannerState
from richscan._core.twin.scan.silence import SHORTEST_FRAGMENT, match_token
from richscan._core.twin.scan.standing import Standing
from richscan._core.twin.scan.tags import match_tag
from richscan._core.twin.scan.text import (
    BOM,
    LIMIT,
    Cursor,
    Data,
    Text,
    count_characters,
    find_line_end,
    is_escaped,
    or_end,
    skip_blanks,
)

# Each starts with a plain byte, which `re` searches for quickly. A match ends the marker.
_BRACKET = re.compile(rb"\[(?:(?=\[|[eE][mM])|(?<=!\[))")
_COLON = re.compile(rb":(?<=[mM][eE][dD][iI][aA]:)")
_UNFINISHED_MARKER = re.compile(rb"(?:\[e?|!|m%b)\Z" % or_end(b"edia"), re.IGNORECASE)
_MAY_BE_MARKER = re.compile(rb"[\[!]|[mM](?:[eE][dD]|[eE]?\Z)")
_LETTER = re.compile(rb"[A-Za-z]")


class Outcome(Enum):
    MISSED = auto()
    MATCHED = auto()
    NEEDS_MORE = auto()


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
        starts = iter([*self._starts(text), text.end])
        while self.element is None or reasoning.read_content(self, text, self.element):
            self.extend_opening(text)
            while (start := next(starts)) < self.position:
                pass
            self.position = start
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
        for hit in self.hits[closer:] if last and self.grammar.lone_closers else ():
            hit.in_reasoning = False
        return deciding

    def retracts(self) -> bool:
        return self.had_lone_closer and any(hit.kind is Found.RETRACTION for hit in self.hits)

    def passes_prose(self, text: Text) -> bool:
        """Pass the new text if it merely goes on with what is visible, as most chunks do."""
        start = self.position
        if self.opening >= start or _MAY_BE_MARKER.search(text.data, start, text.end):
            return False
        self.position = text.end
        if (starts := self.grammar.starts) and (
            self.element is not None
            or starts.search(text.data, start, text.end)
            or self.certain_end(text) < text.end
        ):
            self.position = start
        return self.position > start

    def _starts(self, text: Text) -> list[int]:
        data, start, end = text.data, self.position, text.end
        starts = []
        if self.grammar.starts:
            starts += [found.start() for found in self.grammar.starts.finditer(data, start, end)]
        # For a short chunk, one slow search beats three quick ones.
        if text.final or _MAY_BE_MARKER.search(data, start, end):
            starts += [colon.end() - len(KEYWORD) for colon in _COLON.finditer(data, start, end)]
            for bracket in _BRACKET.finditer(data, start, end):
                at = bracket.start()
                starts += (at - 1, at) if at and data[at - 1] == ord("!") else (at,)
            if self.cut_off or not text.final:
                tail = _UNFINISHED_MARKER.search(data, max(start, end - len(KEYWORD)), end)
                starts += [tail.start()] if tail else []
        return sorted(starts)

    def _take(self, text: Text, start: int) -> Outcome:
        if _LETTER.match(text.data, start):
            outcome = self._take_media(text, start)
            if outcome is Outcome.MISSED and self.grammar.loose_media:
                outcome = self._take_loose_media(text, start)
            if outcome is not Outcome.MISSED or not self.grammar.tokens:
                return outcome
        return self._take_inline(text, start)

    def _match_inline(self, cursor: Cursor, start: int, text_end: int) -> Hit | None:
        grammar, first, hit = self.grammar, cursor.data[start], None
        if first == ord("!"):
            takes_images = grammar.remote_images or grammar.local_images
            return match_image(cursor, grammar, start) if takes_images else None
        if first == ord("["):
            hit = match_tag(cursor, grammar, start, self.first and start == self.opening)
            if hit is None and grammar.embeds:
                hit = match_embed(cursor, start)
        elif first == ord("<"):
            hit = match_markup(cursor, grammar, start)
        if hit:
            return reasoning.judge_element(self, cursor, hit) if hit.kind in ELEMENT_TAGS else hit
        if not grammar.tokens:
            return None
        return match_token(cursor, grammar, self.standing, self.floor, start, text_end)

    def _take_inline(self, text: Text, start: int) -> Outcome:
        end, may_grow = text.window(start)
        cursor = Cursor(text.data, end)
        hit = self._match_inline(cursor, start, text.end)
        unsure = cursor.starved and may_grow
        if hit is None and self.cut_off and cursor.starved and end == text.end:
            hit = Hit(Found.FRAGMENT, start, end) if _is_fragment(text.data, start, end) else None
        if not (hit or unsure) or is_escaped(text.data, start):
            return Outcome.MISSED
        place = self.context.inline_place(text, start)
        if place is Place.CODE:
            return Outcome.MISSED
        if hit is None or unsure or place is Place.UNDECIDED:
            return Outcome.NEEDS_MORE
        if hit.kind in (Found.TAG, Found.MARKUP):
            self.pass_markup(text, hit)
        elif hit.kind in (Found.EMBED, Found.IMAGE):
            hit.in_reasoning = self.may_close_alone
            self.pass_over(text, hit)
        elif hit.kind in ELEMENT_TAGS:
            reasoning.take_element_tag(self, text, hit)
        elif hit.kind is Found.FRAGMENT:
            reasoning.note_fragment(self, text, hit)
        elif reasoning.note_mention(self, hit):
            return Outcome.MISSED
        self.add_hit(hit)
        return Outcome.MATCHED

    def _frame_media_line(self, text: Text, start: int, value: int) -> tuple[int, bool] | None:
        """The end of the line as far as it has come, and whether it is whole; unless too long."""
        # A line of the greatest length has its CRLF beyond the limit.
        reach = min(text.end, start + LIMIT + len(b"\r\n"))
        end = find_line_end(text.data, start, reach)
        whole = end is not None or (text.final and not self.cut_off)
        end = reach if end is None else end
        if end - start > LIMIT:
            return None
        if text.final and not whole and value < end:
            whole = MediaLine(text.data, end, self.grammar).goes_on_in_prose(start, value)
        return end, whole

    def _take_sources(self, text: Text, hits: list[Hit], start: int, place: Place) -> Outcome:
        """Keep the hits if they stand in text. There are none on an unfinished line."""
        if place is Place.TEXT and hits:
            for hit in hits:
                hit.in_reasoning = self.may_close_alone
            self.pass_sources(text, hits[0])
            self.hits += hits
            self.position = self.floor = hits[0].cut_end
            return Outcome.MATCHED
        if place is Place.CODE:
            return Outcome.MISSED
        if not text.final:
            return Outcome.NEEDS_MORE
        self.add_hit(Hit(Found.FRAGMENT, start, text.end))
        return Outcome.MATCHED

    def _take_media(self, text: Text, start: int) -> Outcome:
        data, hits = text.data, []
        keyword = bytes(data[start : min(start + len(KEYWORD), text.end)])
        if not KEYWORD.startswith(keyword.upper()) or not self.leads(text, start):
            return Outcome.MISSED
        if (frame := self._frame_media_line(text, start, start + len(KEYWORD))) is None:
            return Outcome.MISSED
        end, whole = frame
        if whole:
            if len(keyword) == len(KEYWORD):
                hits = MediaLine(data, end, self.grammar).read(start, start + len(KEYWORD))
            if not hits:
                return Outcome.MISSED
        elif not (is_cut_keyword if text.final else could_be_media_line)(data, start, end):
            return Outcome.MISSED
        return self._take_sources(text, hits, start, self.context.block_place(text, start))

    def _take_loose_media(self, text: Text, start: int) -> Outcome:
        data, context, cursor = text.data, self.context, Cursor(text.data, text.end)
        first = loose.marks_before(data, self.floor, start)
        value = loose.skip_loose_keyword(cursor, start)
        if not (value or cursor.starved) or not loose.starts_a_word(data, first, start):
            return Outcome.MISSED
        if value is None:
            return Outcome.MISSED if text.final else Outcome.NEEDS_MORE
        marks = bytes(data[first:start])
        in_span = marks.startswith(b"`")
        # `**MEDIA:** /a.png` closes its emphasis early.
        closed = bool(marks) and not in_span and cursor.has_exactly(value, marks)
        value += len(marks) * closed
        if (frame := self._frame_media_line(text, start, value)) is None:
            return Outcome.MISSED
        line_end, whole = frame
        if not whole:
            if not (cursor.starved or could_be_rooted(data, value, line_end)):
                return Outcome.MISSED
            ask = context.inline_place if text.final else context.block_place
            return self._take_sources(text, [], first, ask(text, start))
        inside = line_end if closed else loose.find_closing_marks(data, marks, value, line_end)
        line = MediaLine(data, inside, self.grammar, mid_line=not self.leads(text, start))
        if not is_before_rooted(data, value, inside) or not (hits := line.read(start, value)):
            return Outcome.MISSED
        hit = hits[0]
        around = skip_blanks(data, hit.cut_end, inside) == inside < line_end
        end = inside + len(marks) if around else hit.cut_end
        ends_line = skip_blanks(data, end, line_end) == line_end
        in_span = in_span and around and ends_line and self.leads(text, first)
        place = (context.block_place if in_span else context.inline_place)(text, start)
        if closed or around:
            hit.cut_start, hit.cut_end = first, end
        marker = loose.list_marker_before(data, self.floor, hit.cut_start, False)
        if ends_line and marker is not None and self.leads(text, marker):
            hit.cut_start = marker
        return self._take_sources(text, hits, start, Place.CODE if context.quoted else place)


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
