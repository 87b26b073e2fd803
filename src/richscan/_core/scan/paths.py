"""One source on a `MEDIA:` line: where a URL or a path starts, and where it ends.

Models write sources in quotes, as links, with spaces in them, and with prose glued on. A source is
*rooted* if its start shows that it is one: `/`, `./`, `~/`, a drive or a URL's scheme. The cursor
that these functions get ends before the line ending.
"""

from dataclasses import dataclass

from richscan._core.primitives.text import (
    END,
    NOWHERE,
    Character,
    Cursor,
    Text,
    character_at,
    count_of,
    has_exactly,
    has_word,
    is_known_extension,
    only,
    peek,
    skip_all,
    skip_blanks,
    skip_blanks_back,
    skip_character,
    unit,
)
from richscan._core.scan.characters import (
    ALPHANUMERIC,
    BACKTICKS,
    is_alphanumeric,
    is_blank,
    is_letter,
    is_wide_punctuation,
)
from richscan._core.scan.elements import match_markup
from richscan._core.scan.inline import has_file_scheme, match_link, skip_scheme
from richscan._core.scan.rules import Rules
from richscan._core.scan.spellings import (
    EMBED_LENGTH,
    EMBED_OPENER,
    KEYWORD_LENGTH,
    MEDIA_IN_CAPITALS,
    MEDIA_KEYWORD,
)

_VISIBLE_ASCII = bytes(range(33, 127))
# No URL or path ends at one of these. In a path, an `m` may start the keyword again.
_PLAIN_IN_URL = only(_VISIBLE_ASCII.translate(None, b'{}"\\<,['))
_PLAIN_IN_PATH = only(_VISIBLE_ASCII.translate(None, b"\\<,;[.mM"))
_IN_EXTENSION = only(ALPHANUMERIC)
_IN_USER_NAME = only(ALPHANUMERIC + b"_.-")
_IN_CLOSING_TAG = only(ALPHANUMERIC + b"_:-")


@dataclass(slots=True)
class WrittenSource:
    # Without the quotes or the link around it.
    value_start: int
    value_end: int
    end: int
    # Where the line goes on: after punctuation that was dropped, or after written-out line breaks.
    resume: int


def match_source(line: Cursor, rules: Rules, start: int, mid_line: bool) -> WrittenSource | None:
    """`mid_line` says that words precede the keyword, so that more words are likely to follow."""
    if start == line.end or _has_closing_tag(line, start) or match_markup(line, rules, start):
        return None
    if wrapped := _match_wrapped(line, start):
        return wrapped
    bracket = start + (peek(line, start) == "!")
    if link := match_link(line, bracket, False) or match_link(line, bracket, True):
        return WrittenSource(link.value_start, link.value_end, link.end, link.end)
    after_scheme = skip_scheme(line, start)
    if after_scheme == NOWHERE:
        return _read_path(line, rules, start, mid_line)
    stop = _url_end(line, rules, after_scheme)
    end = _without_punctuation(line.text, after_scheme, stop)
    return WrittenSource(start, end, end, _skip_written_breaks(line, stop))


def has_root(cursor: Cursor, start: int) -> bool:
    first = peek(cursor, start)
    if first == ".":
        return has_word(cursor, start, b"./") or has_word(cursor, start, b"../")
    if first == "~":
        is_named = is_letter(peek(cursor, start + 1)) or peek(cursor, start + 1) == "_"
        name_end = skip_all(cursor, start + 1, _IN_USER_NAME) if is_named else start + 1
        return peek(cursor, name_end) == "/"
    if not is_letter(first):
        return first == "/" or has_word(cursor, start, b"\\\\")
    if peek(cursor, start + 1) == ":":
        return peek(cursor, start + 2) in "/\\"
    return has_file_scheme(cursor, start) or skip_scheme(cursor, start) != NOWHERE


def is_rooted(text: Text, value_start: int, value_end: int) -> bool:
    return has_root(Cursor(text, value_end), value_start)


def skip_opening_mark(cursor: Cursor, start: int) -> int:
    """Pass a quote, an angle bracket, `**` or backticks, if one is there."""
    if character_at(cursor, start) in "\"'<“":
        return skip_character(cursor, start)
    return start + 2 if has_word(cursor, start, b"**") else skip_all(cursor, start, BACKTICKS)


def is_before_rooted(cursor: Cursor, position: int) -> bool:
    return has_root(cursor, skip_opening_mark(cursor, position))


def has_repeated_keyword(cursor: Cursor, start: int) -> bool:
    """As at a line's start, a keyword in another case counts only before a rooted source."""
    return has_word(cursor, start, MEDIA_KEYWORD) and (
        has_exactly(cursor, start, MEDIA_IN_CAPITALS)
        or is_before_rooted(cursor, skip_blanks(cursor, start + KEYWORD_LENGTH))
    )


def is_separator(character: Character) -> bool:
    return is_blank(character) or character in ",;，、"


def has_directive(cursor: Cursor, rules: Rules, start: int) -> bool:
    """Whether markup or an embed starts here, which ends a source."""
    if match_markup(cursor, rules, start):
        return True
    name_end = start + EMBED_LENGTH
    return has_word(cursor, start, EMBED_OPENER) and skip_blanks(cursor, name_end) > name_end


def extension_start(text: Text, start: int, end: int) -> int:
    """Where the letters and digits after the last dot start, if those end the stretch."""
    extension = end
    while extension > start and is_alphanumeric(unit(text, extension - 1)):
        extension -= 1
    return extension if start < extension < end and unit(text, extension - 1) == "." else NOWHERE


def ends_in_known_extension(text: Text, start: int, end: int) -> bool:
    extension = extension_start(text, start, end)
    return extension != NOWHERE and is_known_extension(text, extension, end)


def _has_closing_tag(cursor: Cursor, start: int) -> bool:
    return (
        has_word(cursor, start, b"</")
        and is_letter(peek(cursor, start + 2))
        and peek(cursor, skip_all(cursor, start + 2, _IN_CLOSING_TAG)) == ">"
    )


def _match_wrapped(line: Cursor, start: int) -> WrittenSource | None:
    """A source between an opening mark and its partner."""
    mark = character_at(line, start)
    closer = ">" if mark == "<" else "”" if mark == "“" else mark
    value = position = skip_opening_mark(line, start)
    length, matched = value - start, 0
    while length and position < line.end:
        after = skip_character(line, position)
        matched = matched + after - position if character_at(line, position) == closer else 0
        position = after
        if matched == length:
            return WrittenSource(value, position - length, position, position)
    return None


def _skip_written_breaks(line: Cursor, position: int) -> int:
    r"""Pass a run of `\n` and `\r\n` that a model wrote out with backslashes."""
    while peek(line, position) == "\\":
        newline = position + 2 * (peek(line, position + 1) == "r")
        if not has_exactly(line, newline, b"\\n"):
            break
        position = newline + 2
    return position


def _url_end(line: Cursor, rules: Rules, start: int) -> int:
    """A quote ends a URL, except in braces, where it is JSON in the query."""
    position, braces, has_backslash = start, 0, False
    while True:
        position = skip_all(line, position, _PLAIN_IN_URL)
        character = character_at(line, position)
        if character == "{":
            braces += 1
        elif character == "}":
            braces = max(braces - 1, 0)
        elif character == '"' or (character == "\\" and peek(line, position + 1) == '"'):
            if not braces:
                return position
        elif character == "\\":
            breaks = not has_backslash and _skip_written_breaks(line, position) > position
            if breaks and ends_in_known_extension(line.text, start, position):
                return position
            has_backslash = True
        elif (
            character in ("<", END)
            or is_blank(character)
            or is_wide_punctuation(character)
            or (character == "," and skip_scheme(line, position + 1) != NOWHERE)
            or (character == "[" and has_directive(line, rules, position))
        ):
            return position
        position = skip_character(line, position)


def _without_punctuation(text: Text, start: int, end: int) -> int:
    """Drop the sentence's punctuation from the end, but keep brackets that the source opened."""
    bare = end
    while bare > start and unit(text, bare - 1) in ".,;:!*')]}>":
        bare -= 1
    if bare == end:
        return end
    return max(
        _after_own_closers(text, start, bare, end, "(", ")"),
        _after_own_closers(text, start, bare, end, "[", "]"),
        _after_own_closers(text, start, bare, end, "{", "}"),
        _after_own_closers(text, start, bare, end, "<", ">"),
    )


def _after_own_closers(
    text: Text, start: int, bare: int, end: int, opener: Character, closer: Character
) -> int:
    unclosed = count_of(text, start, bare, opener) - count_of(text, start, bare, closer)
    kept = bare
    for position in range(bare, end):
        if unclosed > 0 and unit(text, position) == closer:
            unclosed, kept = unclosed - 1, position + 1
    return kept


def _read_path(line: Cursor, rules: Rules, start: int, mid_line: bool) -> WrittenSource:
    """A path may hold spaces. It ends at a known extension, or else before the next source."""
    position, glued_word, first_blank, has_backslash = start, NOWHERE, NOWHERE, False
    while True:
        position = skip_all(line, position, _PLAIN_IN_PATH)
        character = character_at(line, position)
        has_backslash = has_backslash or character == "\\"
        if is_separator(character):
            after, has_blank = position, False
            while is_separator(character := character_at(line, after)):
                after, has_blank = skip_character(line, after), has_blank or is_blank(character)
            if is_before_rooted(line, after) or has_repeated_keyword(line, after):
                break
            if first_blank == NOWHERE and has_blank:
                first_blank = position
            position = after
        elif character == ".":
            position += 1
            end = skip_all(line, position, _IN_EXTENSION)
            if is_known_extension(line.text, position, end):
                resume = end if has_backslash else _skip_written_breaks(line, end)
                if resume > end or not _name_goes_on(line, end):
                    return WrittenSource(start, end, end, resume)
            elif glued_word == NOWHERE:
                glued_word = _glued_word_start(line, position, end)
        elif _ends_a_path(line, rules, position, character):
            break
        else:
            position = skip_character(line, position)
    end = skip_blanks_back(line.text, start, position)
    if glued_word != NOWHERE:
        end = glued_word
    elif mid_line and end > start:
        end = end if first_blank == NOWHERE else min(first_blank, end)
        end = _without_punctuation(line.text, start + 1, end)
    return WrittenSource(start, end, end, end)


def _ends_a_path(line: Cursor, rules: Rules, position: int, character: Character) -> bool:
    if character in "mM":
        return has_repeated_keyword(line, position)
    if character == "<" and (
        _has_closing_tag(line, position) or character_at(line, position + 1) in "|｜"
    ):
        return True
    return character == END or (character in "[<" and has_directive(line, rules, position))


def _name_goes_on(line: Cursor, position: int) -> bool:
    """As after `.tar` in `a.tar.gz`, or after `.pdf` in `a.pdf/page.png`."""
    following = peek(line, position)
    return following in "_-/\\" or (following == "." and is_alphanumeric(peek(line, position + 1)))


def _glued_word_start(line: Cursor, start: int, end: int) -> int:
    """Where a capitalised word follows a known extension at once, as in `q3.pdfThe totals`."""
    if skip_blanks(line, end) in (end, line.end):
        return NOWHERE
    text, word, has_lower_case = line.text, end - 1, False
    while word > start and is_letter(letter := unit(text, word)):
        has_lower_case = has_lower_case or letter >= "a"
        # All in capitals, as in `a.CD copy`, nothing shows where a word would start.
        starts_a_word = letter < "a" and (has_lower_case or not "A" <= unit(text, word - 1) <= "Z")
        if starts_a_word and is_known_extension(text, start, word):
            return word
        word -= 1
    return NOWHERE
