"""The resumable pass: find a marker, match its directive, ask whether it stands in code.

Everything before `position` is decided. In a stream the scanner stops at the first thing that
more text could change, and starts there again when it has more.
"""

from __future__ import annotations

import re

from richscan._twin import inline
from richscan._twin.inline import Found, Hit, or_end
from richscan._twin.markdown import Context, Place
from richscan._twin.media import KEYWORD, MediaLine, could_be_media_line
from richscan._twin.text import (
    BOM,
    LIMIT,
    WHITESPACE,
    Text,
    find_line_end,
    is_escaped,
    skip,
    skip_blanks_back,
)

# Each starts with a plain byte, which `re` searches for quickly. A match ends the marker.
_BRACKET = re.compile(rb"\[(?:(?=\[|[eE][mM])|(?<=!\[))")
_COLON = re.compile(rb":(?<=[mM][eE][dD][iI][aA]:)")
_UNFINISHED_MARKER = re.compile(rb"(?:\[e?|!|m%b)\Z" % or_end(b"edia"), re.IGNORECASE)
_MAY_BE_MARKER = re.compile(rb"[\[!]|[mM](?:[eE][dD]|[eE]?\Z)")
_WHITESPACE = re.compile(WHITESPACE)


class Scanner:
    __slots__ = ("images", "tool", "context", "position", "lead", "opening", "first", "fresh")

    def __init__(self, images: bool, tool: bool) -> None:
        self.images = images
        self.tool = tool
        self.context = Context()
        self.position = 0
        # Up to here its line has only blanks and tags.
        self.lead = 0
        # Up to here the message has only whitespace and tags.
        self.opening = 0
        self.first = True
        self.fresh = True

    def start_block(self, previous: Text) -> None:
        """Go on with the same message in a new text. Blocks carry over; spans do not."""
        self.context.advance(previous, previous.end)
        self.context.start_without_spans(0)
        self.opening = 0 if self.opening == previous.end else -1
        self.position = self.lead = 0
        self.fresh = True

    def forget(self, text: Text) -> int:
        """Give up the start of the text that no later decision needs, and return its length."""
        self.context.advance(text, self.position)
        needed = min(self.position, self.context.position)
        if self._leads(text, needed):
            self.lead = max(self.lead, needed)
        # Keep one byte to look back at, and the backslash that escapes it.
        count = max(needed - 1, 0)
        count -= is_escaped(text.data, count)
        self.context.shift(count)
        self.position -= count
        self.lead -= count
        self.opening -= count
        return count

    def run(self, text: Text) -> list[Hit]:
        if self.fresh and text.end:
            self.fresh = False
            if text.data[: len(BOM)] == BOM:
                self.position = self.lead = len(BOM)
                self.opening = len(BOM) if self.opening == 0 else -1
                self.context.start_line(len(BOM))
        hits: list[Hit] = []
        self._extend_opening(text)
        for start in self._markers(text):
            if start < self.position:
                continue
            self.position = start
            found = (self._inline if text.data[start] in b"![" else self._media)(text, start)
            if found is None:
                return hits
            hits += found
            self.position = max(found[0].end, found[0].cut_end) if found else start + 1
            self._extend_opening(text)
        self.position = text.end
        return hits

    def _markers(self, text: Text) -> list[int]:
        data, start, end = text.data, self.position, text.end
        if not (text.final or _MAY_BE_MARKER.search(data, start, end)):
            return []  # For a short chunk, one slow search beats three quick ones.
        markers = [colon.end() - len(KEYWORD) for colon in _COLON.finditer(data, start, end)]
        for bracket in _BRACKET.finditer(data, start, end):
            at = bracket.start()
            markers += (at - 1, at) if at and data[at - 1] == ord("!") else (at,)
        if not text.final:
            tail = _UNFINISHED_MARKER.search(data, max(start, end - len(KEYWORD)), end)
            markers += [tail.start()] if tail else []
        return sorted(markers)

    def _inline(self, text: Text, start: int) -> list[Hit] | None:
        """The tag, embed or image at `start`; `None` if it takes more text to tell."""
        data = text.data
        end, may_grow = text.window(start)
        opens = start == self.opening
        if data[start] == ord("!"):
            if not self.images:
                return []
            unsure = may_grow and inline.could_be_image(data, start, end)
            hit = inline.match_image(data, start, end)
        else:
            unsure = may_grow and (
                inline.could_be_tag(data, start, end) or inline.could_be_embed(data, start, end)
            )
            hit = inline.match_tag(data, start, end, self.tool, opens and self.first)
            if hit is None and not self.tool:
                hit = inline.match_embed(data, start, end)
        if not (hit or unsure) or is_escaped(data, start):
            return []
        place = self.context.inline_place(text, start)
        if place is Place.CODE:
            return []
        if hit is None or unsure or place is Place.UNDECIDED:
            return None
        if hit.kind < Found.EMBED:
            if self._leads(text, start):
                self.lead = hit.end
            if opens:
                self.opening, self.first = hit.end, False
                self.context.start_after_tag(hit.end)
        return [hit]

    def _media(self, text: Text, start: int) -> list[Hit] | None:
        if not self._leads(text, start):
            return []
        data = text.data
        # A line of the greatest length has its CRLF beyond the limit.
        reach = min(text.end, start + LIMIT + len(b"\r\n"))
        end = find_line_end(data, start, reach)
        if (reach if end is None else end) - start > LIMIT:
            return []
        hits = None
        if end is not None or text.final:
            hits = MediaLine(data, reach if end is None else end, self.tool).read(start)
            if not hits:
                return []
        elif reach - start > len(KEYWORD) and not could_be_media_line(data, start, reach):
            return []
        place = self.context.block_place(text, start)
        return [] if place is Place.CODE else hits if place is Place.TEXT else None

    def _leads(self, text: Text, position: int) -> bool:
        """Whether only blanks and tags stand before `position` on its line."""
        start = skip_blanks_back(text.data, max(self.lead, 0), position)
        return start == self.lead or (start > 0 and text.data[start - 1] == ord("\n"))

    def _extend_opening(self, text: Text) -> None:
        if self.opening >= self.position:
            self.opening = skip(_WHITESPACE, text.data, self.opening, text.end)
