"""The classes of characters, and the small steps over text, that all parts of the scanner share."""

from richscan._core.primitives.text import (
    Character,
    Cursor,
    Text,
    character_at,
    only,
    peek,
    skip_blanks_back,
    skip_character,
    unit,
)
from richscan._grammar.keywords import BOM

ALPHANUMERIC = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
# Of an attribute's or a tool's name.
NAME_CHARACTERS = only(ALPHANUMERIC + b"_:.-")
SPACES = only(b" \t")
BACKTICKS = only(b"`")


def is_letter(character: Character) -> bool:
    """Of ASCII, as in the next three."""
    return "a" <= character <= "z" or "A" <= character <= "Z"


def is_digit(character: Character) -> bool:
    return "0" <= character <= "9"


def is_alphanumeric(character: Character) -> bool:
    return is_letter(character) or is_digit(character)


def is_punctuation(character: Character) -> bool:
    return "!" <= character <= "~" and not is_alphanumeric(character)


def is_blank(character: Character) -> bool:
    return character in " \t\xa0\u3000"


def is_wide_punctuation(character: Character) -> bool:
    return character in "（），。；：！？、"


def ends_sentence(character: Character) -> bool:
    return character in ".!?。！？"


def is_cjk_letter(character: Character) -> bool:
    return (
        "\u3041" <= character <= "\u30fa"
        or "\u3400" <= character <= "\u9fff"
        or "\uac00" <= character <= "\ud7a3"
        or "\uf900" <= character <= "\ufaff"
    )


def continues_a_character(text: Text, position: int) -> bool:
    """Whether the unit here is a later byte of a character in UTF-8."""
    return text.utf8 and "\x80" <= unit(text, position) <= "\xbf"


def skip_run(cursor: Cursor, position: int, mark: Character) -> int:
    while peek(cursor, position) == mark:
        position += 1
    return position


def skip_line_ending(cursor: Cursor, position: int) -> int:
    """Pass one LF or CRLF, if it is there."""
    newline = position + (peek(cursor, position) == "\r")
    return newline + 1 if peek(cursor, newline) == "\n" else position


def before_line_ending(text: Text, floor: int, newline: int) -> int:
    return newline - (newline > floor and unit(text, newline - 1) == "\r")


def skip_whitespace_back(text: Text, floor: int, position: int) -> int:
    position = skip_blanks_back(text, floor, position)
    while position > floor and unit(text, position - 1) == "\n":
        position = skip_blanks_back(text, floor, before_line_ending(text, floor, position - 1))
    return position


def is_escaped(text: Text, position: int) -> bool:
    """Whether an odd number of backslashes precedes `position`."""
    start = position
    while start > 0 and unit(text, start - 1) == "\\":
        start -= 1
    return (position - start) % 2 == 1


def bom_length(text: Text) -> int:
    cursor = Cursor(text, text.end)
    return skip_character(cursor, 0) if character_at(cursor, 0) == BOM else 0
