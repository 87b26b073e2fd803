"""The text under the scanner, and the character classes that every part of it shares."""

import re

from richscan._grammar import keywords, limits, patterns
from richscan._model.buffer import Buffer

Data = bytes | memoryview

LIMIT = limits.LOOK_AHEAD
BOM = keywords.BOM.encode()
BLANK_CHARACTERS = patterns.BLANKS
WIDE_PUNCTUATION = "（），。；：！？、"


def any_of(characters: str) -> bytes:
    """A pattern for one of `characters` in UTF-8."""
    return b"(?:%b)" % b"|".join(re.escape(character.encode()) for character in characters)


def or_end(literal: bytes) -> bytes:
    """A pattern for `literal`, or as much of it as comes before the end."""
    return b"".join(rb"(?:%b|\Z)" % re.escape(bytes([byte])) for byte in literal)


BLANK = any_of(BLANK_CHARACTERS)
BLANKS = rb"(?>(?:[ \t]++|\xc2\xa0|\xe3\x80\x80)*)"
WHITESPACE = rb"(?>(?:[ \t\n]++|\r\n|\xc2\xa0|\xe3\x80\x80)*)"

_BLANKS = re.compile(BLANKS)
_WHITESPACE = re.compile(WHITESPACE)
# The grammar names no character from U+0800 to U+0FFF, nor any longer one.
_CHARACTER = re.compile(rb"[\0-\x7f]|[\xc2-\xdf][\x80-\xbf]|[\xe1-\xef][\x80-\xbf]{2}")
_LAST_CHARACTER = re.compile(rb"(?:%b)\Z" % _CHARACTER.pattern)
_NEWLINE = re.compile(rb"\n")
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


def utf8_of(data: str | Buffer) -> Data:
    if isinstance(data, str):
        return data.encode("utf-8", "surrogatepass")
    if type(data) is bytes:
        return data
    try:
        view = memoryview(data)
    except TypeError:
        raise TypeError(f"expected str or a bytes-like object, not {type(data).__name__}") from None
    if view.itemsize != 1 or not view.c_contiguous:
        raise TypeError("expected a contiguous buffer of single bytes")
    return view.cast("B") if view.nbytes else b""


def decode(data: Data, from_str: bool) -> str:
    return str(data, "utf-8", "surrogatepass" if from_str else "replace")


def count_characters(data: Data) -> int:
    return len(bytes(data).translate(None, _CONTINUATION_BYTES))


def skip(pattern: re.Pattern[bytes], data: Data, start: int, end: int) -> int:
    """The end of `pattern` at `start`, or `start` if it is not there."""
    match = pattern.match(data, start, end)
    return match.end() if match else start


def find(pattern: re.Pattern[bytes], data: Data, start: int, end: int) -> int:
    """The start of the first `pattern` from `start` on, or `end`."""
    match = pattern.search(data, start, end)
    return match.start() if match else end


def skip_blanks(data: Data, start: int, end: int) -> int:
    return skip(_BLANKS, data, start, end)


def skip_blanks_back(data: Data, floor: int, position: int) -> int:
    while position > floor:
        if data[position - 1] in b" \t":
            position -= 1
        elif position - 2 >= floor and data[position - 2 : position] == b"\xc2\xa0":
            position -= 2
        elif position - 3 >= floor and data[position - 3 : position] == b"\xe3\x80\x80":
            position -= 3
        else:
            break
    return position


def skip_whitespace_back(data: Data, floor: int, position: int) -> int:
    position = skip_blanks_back(data, floor, position)
    while position > floor and data[position - 1] == ord("\n"):
        position -= 1 + (position - 1 > floor and data[position - 2] == ord("\r"))
        position = skip_blanks_back(data, floor, position)
    return position


def character_before(data: Data, position: int) -> str:
    """The character that ends at `position`; nothing at the start of the text."""
    found = _LAST_CHARACTER.search(data, max(position - 3, 0), position)
    return decode(found[0], True) if found else "\ufffd" * (position > 0)


def is_escaped(data: Data, position: int) -> bool:
    start = position
    while start and data[start - 1] == ord("\\"):
        start -= 1
    return (position - start) % 2 == 1


def find_line_end(data: Data, start: int, end: int) -> int | None:
    """Where the line's content ends, if its line ending lies before `end`."""
    newline = _NEWLINE.search(data, start, end)
    if newline is None:
        return None
    position = newline.start()
    return position - (position > start and data[position - 1] == ord("\r"))


class Text:
    """The bytes at hand. Unless `final`, more may follow `end`."""

    __slots__ = ("data", "end", "final")

    def __init__(self, data: Data, end: int, final: bool) -> None:
        self.data = data
        self.end = end
        self.final = final

    def window(self, start: int) -> tuple[int, bool]:
        """How far a decision at `start` may look, and whether more text could widen that."""
        if self.end - start <= LIMIT:
            return self.end, not self.final
        end = start + LIMIT
        while end > start + LIMIT - 3 and self.data[end] & 0xC0 == 0x80:
            end -= 1
        return end, False


class Cursor:
    """A matcher reads through this, as if the text ended at `end`."""

    __slots__ = ("data", "end", "starved")

    def __init__(self, data: Data, end: int) -> None:
        self.data = data
        self.end = end
        # It tried to read further, so more text could change its answer.
        self.starved = False

    def has(self, position: int, word: bytes, any_case: bool = True) -> bool:
        """Whether `word` is there. To be found in any ASCII case, it is given in lower case."""
        end = position + len(word)
        found = bytes(self.data[position : end if end <= self.end else self.end])
        if any_case:
            found = found.lower()
        if end > self.end and word.startswith(found):
            self.starved = True
        return found == word

    def has_exactly(self, position: int, word: bytes) -> bool:
        return self.has(position, word, any_case=False)

    def character(self, position: int) -> tuple[str, int]:
        """The character at `position`, which is empty at the end, and where the next one starts."""
        if position >= self.end:
            self.starved = True
            return "", position
        found = _CHARACTER.match(self.data, position, self.end)
        return (decode(found[0], True), found.end()) if found else ("\ufffd", position + 1)

    def skip(self, pattern: re.Pattern[bytes], position: int) -> int:
        position = skip(pattern, self.data, position, self.end)
        self.starved |= position >= self.end
        return position

    def skip_blanks(self, position: int) -> int:
        if position < self.end and ord(" ") < self.data[position] < 0x80:
            return position
        return self.skip(_BLANKS, position)

    def skip_whitespace(self, position: int) -> int:
        return self.skip(_WHITESPACE, position)

    def skip_line_ending(self, position: int) -> int:
        newline = position + self.has(position, b"\r")
        return newline + 1 if self.has(newline, b"\n") else position
