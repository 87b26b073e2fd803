"""Embeds, Markdown links and Markdown images, by their spelling alone."""

from richscan._core.primitives.text import (
    END,
    NOWHERE,
    Character,
    Cursor,
    all_but,
    find_trigger,
    has_word,
    only,
    peek,
    skip_all,
    skip_blanks,
    skip_whitespace,
    unit,
)
from richscan._core.scan.characters import (
    ALPHANUMERIC,
    NAME_CHARACTERS,
    SPACES,
    is_escaped,
    is_letter,
    is_punctuation,
    skip_line_ending,
)
from richscan._core.scan.elements import IN_TEXT, match_marker
from richscan._core.scan.hits import Found, Hit, found_value
from richscan._core.scan.rules import Rules
from richscan._core.scan.spellings import (
    EMBED_CLOSER,
    EMBED_CLOSER_LENGTH,
    EMBED_LENGTH,
    EMBED_OPENER,
)

# Brackets and parentheses nest this deep, so that a run of openers fails soon.
_MOST_NESTED = 32

_IN_DOUBLE_QUOTES, _IN_SINGLE_QUOTES = all_but(b'"\n'), all_but(b"'\n")
_IN_SCHEME = only(ALPHANUMERIC + b"+.-")
_IN_LINK_TEXT = all_but(b"]\n")
# No part of a link ends or nests at these.
_PLAIN_IN_LINK = all_but(bytes(range(33)) + b"\x7f\\[]()")


def match_embed(cursor: Cursor, start: int) -> Hit | None:
    """`[embed a="1" /]` or `[embed a="1"][/embed]`, with the attributes as the value."""
    if not has_word(cursor, start, EMBED_OPENER):
        return None
    first = last = position = _skip_gap(cursor, start + EMBED_LENGTH)
    if position == start + EMBED_LENGTH:
        return None
    end = _skip_attribute(cursor, position)
    while end != NOWHERE:
        last, position = end, _skip_gap(cursor, end)
        end = _skip_attribute(cursor, position) if position > end else NOWHERE
    if has_word(cursor, position, b"/]"):
        return found_value(Found.EMBED, start, position + 2, first, last)
    if peek(cursor, position) != "]":
        return None
    position = skip_whitespace(cursor, position + 1)
    if not has_word(cursor, position, EMBED_CLOSER):
        return None
    return found_value(Found.EMBED, start, position + EMBED_CLOSER_LENGTH, first, last)


def _skip_gap(cursor: Cursor, position: int) -> int:
    """Pass whitespace with at most one line break."""
    return skip_blanks(cursor, skip_line_ending(cursor, skip_blanks(cursor, position)))


def _skip_attribute(cursor: Cursor, position: int) -> int:
    if not is_letter(first := peek(cursor, position)) and first != "_":
        return NOWHERE
    position = skip_all(cursor, position, NAME_CHARACTERS)
    if peek(cursor, position) != "=" or (quote := peek(cursor, position + 1)) not in "\"'":
        return NOWHERE
    end = skip_all(cursor, position + 2, _IN_DOUBLE_QUOTES if quote == '"' else _IN_SINGLE_QUOTES)
    return end + 1 if peek(cursor, end) == quote else NOWHERE


def match_link(cursor: Cursor, start: int, with_spaces: bool) -> Hit | None:
    """`[text](destination "title")` on one line, with the destination as the value."""
    if peek(cursor, start) != "[":
        return None
    position = skip_link_text(cursor, start)
    if position == NOWHERE or not has_word(cursor, position, b"]("):
        return None
    first = skip_all(cursor, position + 2, SPACES)
    if angled := peek(cursor, first) == "<":
        last = _skip_quoted(cursor, first, ">")
    else:
        last = _skip_balanced(cursor, first, "(", ")", with_spaces)
    if last == NOWHERE:
        return None
    position = skip_all(cursor, last, SPACES)
    mark = peek(cursor, position)
    if position > last and mark in "\"'(":
        position = _skip_quoted(cursor, position, ")" if mark == "(" else mark)
        if position == NOWHERE:
            return None
        position = skip_all(cursor, position, SPACES)
    if peek(cursor, position) != ")":
        return None
    return found_value(Found.IMAGE, start, position + 1, first + angled, last - angled)


def skip_link_text(cursor: Cursor, bracket: int) -> int:
    return _skip_balanced(cursor, bracket + 1, "[", "]", True)


def _skip_balanced(
    cursor: Cursor, position: int, opener: Character, closer: Character, with_spaces: bool
) -> int:
    """Pass text in which `opener` and `closer` pair up or are escaped."""
    depth = 0
    while depth <= _MOST_NESTED:
        position = skip_all(cursor, position, _PLAIN_IN_LINK)
        character = peek(cursor, position)
        if character in ("\n", END) or (
            not with_spaces and (character <= " " or character == "\x7f")
        ):
            return NOWHERE if depth else position
        if character == closer and not depth:
            return position
        depth += (character == opener) - (character == closer)
        position += 1 + (character == "\\" and is_punctuation(peek(cursor, position + 1)))
    return NOWHERE


def _skip_quoted(cursor: Cursor, position: int, closer: Character) -> int:
    """Pass the opening mark at `position`, the text after it, and `closer`."""
    opener = peek(cursor, position)
    position += 1
    while (character := peek(cursor, position)) not in (opener, closer, "\n", END):
        position += 1 + (character == "\\" and peek(cursor, position + 1) not in ("\n", END))
    return position + 1 if character == closer else NOWHERE


def skip_scheme(cursor: Cursor, start: int) -> int:
    """Pass `scheme://`. A single letter would be a drive."""
    if not is_letter(peek(cursor, start)):
        return NOWHERE
    end = skip_all(cursor, start, _IN_SCHEME)
    return end + 3 if end - start > 1 and has_word(cursor, end, b"://") else NOWHERE


def has_file_scheme(cursor: Cursor, start: int) -> bool:
    """Models that have worked in a code sandbox write `sandbox:/a.png` for `file:/a.png`."""
    return has_word(cursor, start, b"file:") or has_word(cursor, start, b"sandbox:/")


def match_image(cursor: Cursor, rules: Rules, start: int) -> Hit | None:
    """An image that is not a link's text, and holds no other directive or markup."""
    image = match_link(cursor, start + 1, False)
    if image is None:
        return None
    if not _takes_destination(Cursor(cursor.text, image.value_end), rules, image.value_start):
        return None
    if _is_link_text(cursor, rules, start, image.end):
        return None
    inside, position = Cursor(cursor.text, image.end), start
    while (
        position := find_trigger(cursor.text, rules.in_text, position + 1, image.end)
    ) < image.end:
        if _starts_a_marker(inside, rules, position):
            return None
    image.start = image.cut_start = start
    return image


def _takes_destination(destination: Cursor, rules: Rules, start: int) -> bool:
    if has_file_scheme(destination, start):
        return rules.local_images
    if skip_scheme(destination, start) != NOWHERE:
        return rules.remote_images
    # `data:` and `#anchor` name no file. One letter before a colon is a drive.
    scheme_end = skip_all(destination, start, _IN_SCHEME)
    has_scheme = scheme_end - start > 1 and peek(destination, scheme_end) == ":"
    return rules.local_images and not has_scheme and peek(destination, start) not in ("#", END)


def _is_link_text(cursor: Cursor, rules: Rules, start: int, end: int) -> bool:
    """As in `[![alt](a.png)](https://example.com)`."""
    if start == 0 or unit(cursor.text, start - 1) != "[" or is_escaped(cursor.text, start - 1):
        return False
    end = skip_all(cursor, end, _IN_LINK_TEXT)
    return (
        peek(cursor, end) == "]"
        and peek(cursor, end + 1) in "(["
        and not _starts_a_marker(cursor, rules, end + 1)
    )


def _starts_a_marker(cursor: Cursor, rules: Rules, start: int) -> bool:
    return bool(match_marker(cursor, rules, start, IN_TEXT) or match_embed(cursor, start))
