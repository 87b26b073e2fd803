"""The visible text: what is left when directives are cut out.

Text leaves at once. Whitespace is held until the next text, cut or end shows how much of it stays.
"""

import re
from string import ascii_letters

from richscan._core.twin.scan.text import BLANK_CHARACTERS, LIMIT, WIDE_PUNCTUATION

WORD = ascii_letters + "_"
_NO_SPACE_BEFORE = ".,;:!?" + WIDE_PUNCTUATION
_WHITESPACE = re.compile(rf"(?>(?:[{BLANK_CHARACTERS}\n]++|\r\n)*)")
# For reversed text, in which a CRLF is a LF and then a CR.
_REVERSED_WHITESPACE = re.compile(rf"(?>(?:[{BLANK_CHARACTERS}]++|\n\r?)*)")
_LINE = re.compile(r"([^\r\n]*)(\r?\n)?")


class Cutter:
    __slots__ = (
        "pieces", "held", "line_start", "text_end", "fresh", "bom", "first_line",
        "seen_text", "line_has_text", "cutting", "after_empty_line", "swallowing", "lost_line",
        "on_closers_line", "tight", "in_a_word",
    )  # fmt: skip

    def __init__(self) -> None:
        self.pieces: list[str] = []
        # In `held`, the last line with text ends at `text_end`; this one starts at `line_start`.
        self.held = bytearray()
        self.line_start = self.text_end = 0
        self.fresh = self.first_line = True
        self.bom = self.seen_text = self.line_has_text = self.after_empty_line = False
        # Since the last text: a cut on this line; empty lines are going; a line was left empty.
        self.cutting = self.swallowing = self.lost_line = False
        self.on_closers_line = self.tight = self.in_a_word = False

    @property
    def has_ended_its_word(self) -> bool:
        return self.cutting or not self.line_has_text or bool(self.held)

    def add(self, text: str) -> None:
        # Most chunks go on with a line of text, and end in text.
        if self.line_has_text and not self.cutting and text and not text[-1].isspace():
            self._release(len(self.held))
            self.pieces.append(text)
            return
        if self.fresh and text:
            self.fresh = False
            self.bom = text[0] == "\ufeff"
            text = text[self.bom :]
        start = _length(_WHITESPACE, text)
        self._add_whitespace(text[:start])
        if start == len(text):
            return
        tail = text[len(text.rstrip(BLANK_CHARACTERS + "\r\n")) :]
        end = len(text) - _length(_REVERSED_WHITESPACE, tail[::-1])
        self._release(len(self.held))
        joins = self.tight and not (self.in_a_word and text[start] in WORD)
        if self.cutting and self.line_has_text and not (joins or text[start] in _NO_SPACE_BEFORE):
            self.pieces.append(" ")
        self.pieces.append(text[start:end])
        self.seen_text = self.line_has_text = True
        self.cutting = self.swallowing = self.lost_line = False
        self._add_whitespace(text[end:])

    def cut(self, tight: bool = False, in_a_word: bool = False) -> None:
        """A `tight` one that touches the text on both sides leaves no space, but within a word."""
        if not self.cutting:
            self.tight, self.in_a_word = not self.held, in_a_word
        self.tight &= tight
        if self.line_has_text or self.first_line:
            del self.held[self.line_start :]
        self.fresh = self.bom = False
        self.cutting = True

    def start_over(self) -> None:
        """All that was taken was reasoning. Go on as if the lone closer had opened the message."""
        later_line = not self.on_closers_line
        del self.held[: self.line_start if later_line else len(self.held)]
        self.text_end = self.line_start = 0
        self.seen_text = self.line_has_text = self.after_empty_line = False
        self.fresh = self.bom = self.on_closers_line = False
        self.lost_line = self.swallowing = later_line
        self.first_line = not later_line

    def end(self) -> None:
        ends_in_lost_line = self.lost_line or (self.cutting and not self.line_has_text)
        self._release(self.text_end if ends_in_lost_line else len(self.held))

    def take(self) -> list[str]:
        """The text that has become certain since the last call, if there is any."""
        pieces, self.pieces = self.pieces, []
        return ["".join(pieces)] if pieces else []

    def _add_whitespace(self, whitespace: str) -> None:
        if whitespace:
            self.tight = False
            for blanks, ending in _LINE.findall(whitespace):
                if blanks and not self.cutting:
                    self._hold(blanks)
                if ending:
                    self._end_line(ending)

    def _end_line(self, ending: str) -> None:
        if self.line_has_text or not (self.cutting or self.swallowing):
            if self.line_has_text:
                self.text_end = len(self.held)
            self.after_empty_line = not self.line_has_text
            self._hold(ending)
        else:
            del self.held[self.line_start if self.seen_text else 0 :]
            self.lost_line = True
            self.swallowing = self.after_empty_line or not self.seen_text
        self.line_start = len(self.held)
        self.cutting = self.line_has_text = self.first_line = self.on_closers_line = False

    def _hold(self, whitespace: str) -> None:
        held = self.held
        held += whitespace.encode()
        excess = len(held) - LIMIT
        if excess > 0:
            while held[excess] & 0xC0 == 0x80 or held[excess - 1] == ord("\r"):
                excess += 1
            self._release(excess)

    def _release(self, count: int) -> None:
        """The first `count` bytes that are held stay in the text."""
        if self.bom:
            self.bom = False
            self.pieces.append("\ufeff")
        if count:
            self.pieces.append(self.held[:count].decode())
            del self.held[:count]
            self.line_start = max(self.line_start - count, 0)
            self.text_end = max(self.text_end - count, 0)


def _length(pattern: re.Pattern[str], text: str) -> int:
    match = pattern.match(text)
    return match.end() if match else 0
