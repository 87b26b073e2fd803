"""Reading a text: one character, a fixed word, a run of characters, or up to the next marker.

A position counts *units*. Here those are always bytes of UTF-8. The extension reads a `str` in
place, and then its units are characters.
"""

import re
from dataclasses import dataclass
from typing import ClassVar

from richscan._grammar.triggers import Trigger
from richscan._model.extensions import KNOWN

Character = str
# For a record's field that 32 bits always hold.
SmallInt = int
# A set of characters, for `skip_all`.
Characters = re.Pattern[bytes]

# What is read past either end of a text. It is too long to be decoded, so no text gives it.
END: Character = "\U0010ffff"
# What a function that skips something gives if that thing is not there.
NOWHERE = -1

_BLANKS = re.compile(rb"(?>(?:[ \t]++|\xc2\xa0|\xe3\x80\x80)*)")
_WHITESPACE = re.compile(rb"(?>(?:[ \t\n]++|\r\n|\xc2\xa0|\xe3\x80\x80)*)")
# The rules name no character from U+0800 to U+0FFF, nor any of four bytes.
_WIDE = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xe1-\xef][\x80-\xbf]{2}")
_LAST_WIDE = re.compile(rb"(?:%b)\Z" % _WIDE.pattern)
_NEWLINE = re.compile(rb"\n")
_NEWLINE_OR_BACKTICK = re.compile(rb"[\n`]")
_FENCE = re.compile(rb"```|~~~")
_LAST_LINE_START = re.compile(rb".*\n", re.DOTALL)
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


@dataclass(slots=True)
class Text:
    """The text at hand. Unless it is `final`, more may follow `end`."""

    data: bytes | bytearray | memoryview
    end: int
    final: bool
    # The caller gave a `str`, which may hold lone surrogates.
    from_str: bool = False
    # The caller counts characters where this text has more bytes.
    encoded: bool = False
    utf8: ClassVar[bool] = True


@dataclass(slots=True)
class Cursor:
    """A matcher reads through a cursor, as if the text ended at `end`."""

    text: Text
    end: int
    # The matcher tried to read further, so more text could change its answer.
    starved: bool = False


class Name:
    """A word from the dialect, such as a tag's name."""

    __slots__ = ("written", "lower")
    written: bytes
    lower: bytes


class Triggers:
    """The starts of all markers, ready for one search."""

    __slots__ = ("pattern",)
    pattern: re.Pattern[bytes]


def unit(text: Text, position: int) -> Character:
    """The unit at a position that is surely in the text. Beyond ASCII it may be a mere byte."""
    return chr(text.data[position])


def peek(cursor: Cursor, position: int) -> Character:
    """`unit`, or `END`."""
    if position < cursor.end:
        return chr(cursor.text.data[position])
    cursor.starved = True
    return END


def character_at(cursor: Cursor, position: int) -> Character:
    """The whole character that starts here, or `END`. A broken one is U+FFFD."""
    if position >= cursor.end:
        cursor.starved = True
        return END
    if (first := cursor.text.data[position]) < 0x80:
        return chr(first)
    wide = _WIDE.match(cursor.text.data, position, cursor.end)
    return wide[0].decode("utf-8", "surrogatepass") if wide else "\ufffd"


def skip_character(cursor: Cursor, position: int) -> int:
    wide = _WIDE.match(cursor.text.data, position, cursor.end)
    return wide.end() if wide else position + 1


def character_before(text: Text, position: int) -> Character:
    """The character that ends at `position`, or `END` at the start of the text."""
    if position <= 0:
        return END
    if (last := text.data[position - 1]) < 0x80:
        return chr(last)
    wide = _LAST_WIDE.search(text.data, max(position - 3, 0), position)
    return wide[0].decode("utf-8", "surrogatepass") if wide else "\ufffd"


def is_any_letter(character: Character) -> bool:
    """Of any script, as in the next two."""
    return character.isalpha()


def is_any_alphanumeric(character: Character) -> bool:
    return character.isalnum()


def is_any_lower_case(character: Character) -> bool:
    return character.islower()


def has_word(cursor: Cursor, position: int, word: bytes) -> bool:
    """Whether `word`, given in lower case, is there in any ASCII case."""
    data, end = cursor.text.data, position + len(word)
    if end <= cursor.end:
        return (data[position] ^ word[0]) | 0x20 == 0x20 and (
            bytes(data[position:end]).lower() == word
        )
    cursor.starved |= word.startswith(bytes(data[position : cursor.end]).lower())
    return False


def has_exactly(cursor: Cursor, position: int, word: bytes) -> bool:
    data, end = cursor.text.data, position + len(word)
    if end <= cursor.end:
        return data[position:end] == word
    cursor.starved |= word.startswith(data[position : cursor.end])
    return False


def spell(name: Name, written: str) -> None:
    name.written = written.encode()
    name.lower = name.written.lower()


def skip_name(cursor: Cursor, position: int, name: Name) -> int:
    """Pass `name` in any ASCII case."""
    return position + len(name.lower) if has_word(cursor, position, name.lower) else NOWHERE


def skip_exact_name(cursor: Cursor, position: int, name: Name) -> int:
    return position + len(name.lower) if has_exactly(cursor, position, name.written) else NOWHERE


def is_name(text: Text, start: int, end: int, name: Name) -> bool:
    """Whether the text from `start` to `end` is an ASCII `name`, in any case."""
    return end - start == len(name.lower) and bytes(text.data[start:end]).lower() == name.lower


def is_known_extension(text: Text, start: int, end: int) -> bool:
    """Whether these ASCII letters and digits are a file's extension, in any case."""
    return end - start <= 8 and str(text.data[start:end], "ascii").lower() in KNOWN


def only(ascii_characters: bytes) -> Characters:
    return re.compile(b"[%b]*" % re.escape(ascii_characters))


def all_but(ascii_characters: bytes) -> Characters:
    return re.compile(b"[^%b]*" % re.escape(ascii_characters))


def skip_all(cursor: Cursor, position: int, characters: Characters) -> int:
    """Pass a run of `characters`, which may be empty."""
    run = characters.match(cursor.text.data, position, cursor.end)
    if run and run.end() > position:
        position = run.end()
    if position >= cursor.end:
        cursor.starved = True
    return position


def skip_blanks(cursor: Cursor, position: int) -> int:
    """A *blank* is a space, a tab, a no-break space or an ideographic space."""
    if position < cursor.end and 0x20 < cursor.text.data[position] < 0x80:
        return position
    return skip_all(cursor, position, _BLANKS)


def skip_whitespace(cursor: Cursor, position: int) -> int:
    """*Whitespace* is blanks and line endings."""
    return skip_all(cursor, position, _WHITESPACE)


def skip_blanks_back(text: Text, floor: int, position: int) -> int:
    data = text.data
    while position > floor:
        if (last := data[position - 1]) in b" \t":
            position -= 1
        elif last == 0xA0 and position - 2 >= floor and data[position - 2] == 0xC2:
            position -= 2
        elif (
            last == 0x80
            and position - 3 >= floor
            and data[position - 3 : position - 1] == b"\xe3\x80"
        ):
            position -= 3
        else:
            break
    return position


def fill_triggers(triggers: Triggers, starts: list[Trigger]) -> None:
    """There is one branch for each first byte, since `re` tries them all at each such byte."""
    branches: dict[bytes, set[bytes]] = {}
    for first, *rest in starts:
        places = (b"|".join(re.escape(each.encode()) for each in choices) for choices in rest)
        ahead = [rb"(?:%b|\Z)" % place for place in places]
        for character in first:
            lead, tail = character.encode()[:1], character.encode()[1:]
            branches.setdefault(lead, set()).add(re.escape(tail) + b"".join(ahead))
    triggers.pattern = re.compile(
        b"|".join(
            b"%b(?=%b)" % (re.escape(lead), b"|".join(sorted(rests)))
            for lead, rests in sorted(branches.items())
        )
    )


def find_trigger(text: Text, triggers: Triggers, start: int, end: int) -> int:
    """The first place where a marker may start. Each of these searches gives `end` for none."""
    found = triggers.pattern.search(text.data, start, end)
    return found.start() if found else end


def find_newline(text: Text, start: int, end: int) -> int:
    found = _NEWLINE.search(text.data, start, end)
    return found.start() if found else end


def find_newline_or_backtick(text: Text, start: int, end: int) -> int:
    found = _NEWLINE_OR_BACKTICK.search(text.data, start, end)
    return found.start() if found else end


def find_fence(text: Text, start: int, end: int) -> int:
    """The first three backticks or three tildes."""
    found = _FENCE.search(text.data, start, end)
    return found.start() if found else end


def find_line_start(text: Text, floor: int, position: int) -> int:
    """The start of the line that `position` is on, or `floor`."""
    found = _LAST_LINE_START.match(text.data, floor, position)
    return found.end() if found else floor


def count_of(text: Text, start: int, end: int, ascii_character: Character) -> int:
    return bytes(text.data[start:end]).count(ord(ascii_character))


def count_characters(text: Text, start: int, end: int) -> int:
    return len(bytes(text.data[start:end]).translate(None, _CONTINUATION_BYTES))


def utf8_size(text: Text, start: int, end: int) -> int:
    return end - start


def skip_utf8_bytes(text: Text, start: int, size: int) -> int:
    """Pass as many whole characters as fit into `size` bytes of UTF-8."""
    end = start + size
    if end >= text.end:
        return text.end
    while end > start + size - 3 and text.data[end] & 0xC0 == 0x80:
        end -= 1
    return end
