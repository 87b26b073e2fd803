"""A `MEDIA:` line: which of its words are sources, and how much of the line goes with them.

`Media: TV and radio` is prose, and `MEDIA:/a.png and more` has one source and some words. So a
value counts if it is rooted, or if it looks like a file and stands where no sentence would.
`paths.py` finds the ends of each value. The cursor `line` ends before the line ending.
"""

from richscan._core.primitives.text import (
    END,
    NOWHERE,
    Cursor,
    Text,
    all_but,
    character_at,
    count_of,
    has_exactly,
    is_known_extension,
    peek,
    skip_all,
    skip_blanks,
    skip_character,
    unit,
)
from richscan._core.scan.characters import is_blank
from richscan._core.scan.elements import match_markup
from richscan._core.scan.hits import Found, Hit, found_value, is_tag
from richscan._core.scan.inline import skip_scheme
from richscan._core.scan.paths import (
    WrittenSource,
    ends_in_known_extension,
    extension_start,
    has_directive,
    has_repeated_keyword,
    has_root,
    is_before_rooted,
    is_rooted,
    is_separator,
    match_source,
    skip_opening_mark,
)
from richscan._core.scan.rules import Rules
from richscan._core.scan.spellings import KEYWORD_LENGTH, MEDIA_IN_CAPITALS
from richscan._core.scan.tags import match_tag

_NO_SMALL_LETTER = all_but(b"abcdefghijklmnopqrstuvwxyz")
_BEFORE_QUERY, _BEFORE_SLASH = all_but(b"?#"), all_but(b"/")


def read_media_line(
    line: Cursor, rules: Rules, start: int, after_keyword: int, mid_line: bool, hits: list[Hit]
) -> bool:
    """Add the sources and the tags between them to `hits`. False if the line is text."""
    position = _skip_separators(line, after_keyword)
    source = match_source(line, rules, position, mid_line)
    if source is None or not _may_be_first(line, rules, source, start):
        return False
    if not _suits_the_keyword(line.text, source, start, position):
        return False
    first = len(hits)
    while True:
        hits.append(
            found_value(Found.MEDIA, start, source.end, source.value_start, source.value_end)
        )
        count, end, resume = len(hits), source.end, source.resume
        gap, start = resume, _skip_separators(line, resume)
        is_listed = resume > end and unit(line.text, resume - 1) == ","
        is_listed = is_listed or _lists_another(line, gap, start)
        while (tag := match_tag(line, rules, start, False)) and is_tag(tag):
            hits.append(tag)
            gap, start = tag.end, _skip_separators(line, tag.end)
            is_listed = is_listed or _lists_another(line, gap, start)
        source = match_source(line, rules, start, mid_line) if start > end else None
        if source is None or not _may_follow(line.text, source, is_listed):
            break
        if not _suits_the_keyword(line.text, source, gap, start):
            break
    del hits[count:]
    # Where memory has run out, the extension's list lacks what was added.
    if count > first:
        hits[first].line_hits, hits[first].cut_end = count - first, _cut_end(line, rules, resume)
    return count > first


def goes_on_in_prose(
    line: Cursor, rules: Rules, start: int, after_keyword: int, scratch: list[Hit]
) -> bool:
    """Whether a line that was cut off has left its sources behind, by a whole word."""
    first = len(scratch)
    if not read_media_line(line, rules, start, after_keyword, False, scratch):
        return False
    last, rest = scratch[len(scratch) - 1], skip_blanks(line, scratch[first].cut_end)
    is_whole = ends_in_known_extension(line.text, last.value_start, last.value_end)
    del scratch[first:]
    return is_whole and not _is_one_word(line.text, rest, line.end)


def is_cut_keyword(line: Cursor, start: int) -> bool:
    """Whether a last line that was cut off is surely meant as a `MEDIA:` line."""
    word = Cursor(line.text, min(line.end, start + KEYWORD_LENGTH - 1))
    if skip_all(word, start, _NO_SMALL_LETTER) == word.end:
        return line.end - start > 2
    return is_before_rooted(line, skip_blanks(line, start + KEYWORD_LENGTH))


def could_be_media_line(line: Cursor, start: int) -> bool:
    """False once an unfinished line is plainly prose, such as `Media: TV and radio`."""
    if line.end - start <= KEYWORD_LENGTH or has_exactly(line, start, MEDIA_IN_CAPITALS):
        return True
    value = _skip_separators(line, start + KEYWORD_LENGTH)
    return (
        peek(line, value) in "[!"
        or skip_opening_mark(line, value) > value
        or has_root(line, value)
        or line.starved
    )


def _skip_separators(line: Cursor, position: int) -> int:
    """Pass blanks, commas, semicolons and repeats of the keyword."""
    while True:
        character = character_at(line, position)
        if is_separator(character):
            position = skip_character(line, position)
        elif character in "mM" and has_repeated_keyword(line, position):
            position += KEYWORD_LENGTH
        else:
            return position


def _lists_another(line: Cursor, position: int, end: int) -> bool:
    """Whether these separators hold a comma, or the colon of a repeated keyword."""
    while position < end and character_at(line, position) not in ",，、:":
        position = skip_character(line, position)
    return position < end


def _may_be_first(line: Cursor, rules: Rules, source: WrittenSource, keyword: int) -> bool:
    text = line.text
    if is_rooted(text, source.value_start, source.value_end):
        return True
    if not has_exactly(line, keyword, MEDIA_IN_CAPITALS) or not _looks_like_a_file(text, source):
        return False
    if source.resume > source.value_end or _is_one_word(text, source.value_start, source.value_end):
        return True
    # A bare name with spaces in it has to be the whole line.
    position = skip_blanks(line, source.end)
    while markup := match_markup(line, rules, position):
        position = skip_blanks(line, markup.end)
    return position == line.end


def _may_follow(text: Text, source: WrittenSource, is_listed: bool) -> bool:
    if is_rooted(text, source.value_start, source.value_end):
        return True
    is_wrapped = source.end > source.value_end
    return _looks_like_a_file(text, source) and (
        is_wrapped or (is_listed and _is_one_word(text, source.value_start, source.value_end))
    )


def _looks_like_a_file(text: Text, source: WrittenSource) -> bool:
    start, end = source.value_start, source.value_end
    extension = extension_start(text, start, end)
    if extension == NOWHERE or count_of(text, start, end, ":"):
        return False
    if is_known_extension(text, extension, end):
        return True
    slashes = count_of(text, start, end, "/") + count_of(text, start, end, "\\")
    return slashes > 0 and _is_one_word(text, start, end)


def _is_one_word(text: Text, position: int, end: int) -> bool:
    cursor = Cursor(text, end)
    while position < end and not is_blank(character_at(cursor, position)):
        position = skip_character(cursor, position)
    return position >= end


def _suits_the_keyword(text: Text, source: WrittenSource, keyword: int, keyword_end: int) -> bool:
    """A keyword in another case is mostly a label, as in `Media: /var/www/media/`.

    After such a keyword, a source needs a known extension.
    """
    if skip_all(Cursor(text, keyword_end), keyword, _NO_SMALL_LETTER) >= keyword_end:
        return True
    value = Cursor(text, source.value_end)
    host = skip_scheme(value, source.value_start)
    if host == NOWHERE:
        return ends_in_known_extension(text, source.value_start, source.value_end)
    value.end = skip_all(value, host, _BEFORE_QUERY)
    return ends_in_known_extension(text, skip_all(value, host, _BEFORE_SLASH), value.end)


def _cut_end(line: Cursor, rules: Rules, start: int) -> int:
    """The cut takes along the rest of a JSON object, as in `"}]`, or stray punctuation."""
    end = start + (peek(line, start) == "\\")
    if peek(line, end) == '"' and peek(line, end + 1) in "}],:":
        while end < line.end and not has_directive(line, rules, end):
            end += 1
        return end
    end = stray = skip_blanks(line, start)
    while (character := character_at(line, end)) in ".,;:!)]}\"'。，":
        end = skip_character(line, end)
    if end > stray and (character == END or is_blank(character) or match_markup(line, rules, end)):
        return end
    return start
