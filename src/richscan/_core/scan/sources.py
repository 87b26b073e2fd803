"""The scanner's step at a `MEDIA:` keyword: find the line's end, read it, and keep its sources.

A line is read only once it is whole, since any further character could change its last source. So
a stream waits at a keyword until the line ends, or until it is plainly prose.
"""

from richscan._core.primitives.text import (
    NOWHERE,
    Cursor,
    Text,
    find_newline,
    find_trigger,
    has_word,
    skip_blanks,
    unit,
    utf8_size,
)
from richscan._core.scan.characters import before_line_ending
from richscan._core.scan.doubt import begin_doubt
from richscan._core.scan.elements import IN_TEXT, match_delimiter
from richscan._core.scan.hits import NO_ROW, Found, Hit, found
from richscan._core.scan.loose import (
    bracket_before,
    find_closing_marks,
    list_marker_before,
    marks_before,
    opens_a_destination,
    repeats_marks,
    settle_brackets,
    skip_loose_keyword,
    starts_a_word,
)
from richscan._core.scan.markdown import Region, block_region, inline_region, word_region
from richscan._core.scan.media import (
    could_be_media_line,
    goes_on_in_prose,
    is_cut_keyword,
    read_media_line,
)
from richscan._core.scan.paths import is_before_rooted, is_rooted
from richscan._core.scan.rules import Rules
from richscan._core.scan.spellings import KEYWORD_LENGTH, MEDIA_KEYWORD
from richscan._core.scan.state import Attempt, Scanner, add_hit, leads, pass_sources
from richscan._core.scan.window import NEAR, near_cursor
from richscan._grammar.limits import LOOK_AHEAD


def take_media(scanner: Scanner, text: Text, start: int) -> Attempt:
    """A keyword that opens its line."""
    keyword, first, value = Cursor(text, text.end), len(scanner.hits), start + KEYWORD_LENGTH
    has_keyword = has_word(keyword, start, MEDIA_KEYWORD)
    if not (has_keyword or keyword.starved) or not leads(scanner, text, start):
        return Attempt.MISSED
    line = _frame_media_line(scanner, text, start, value)
    if line is None:
        return Attempt.MISSED
    if line.starved:
        line.starved = False
        is_media = could_be_media_line(line, start) and (
            not text.final or is_cut_keyword(line, start)
        )
    else:
        is_media = has_keyword and read_media_line(
            line, scanner.rules, start, value, False, scanner.hits
        )
    if not is_media:
        return Attempt.MISSED
    return _take_sources(scanner, text, first, start, word_region(scanner.markdown, text, start))


def take_linked_source(scanner: Scanner, text: Text, hit: Hit) -> Attempt:
    first = len(scanner.hits)
    scanner.hits.append(hit)
    region = Region.CODE if scanner.markdown.quoted else Region.TEXT
    return _take_sources(scanner, text, first, hit.start, region)


def take_loose_media(scanner: Scanner, text: Text, start: int) -> Attempt:
    """A keyword at the start of any word."""
    ahead, marks = near_cursor(text, start), marks_before(text, scanner.floor, start)
    value = skip_loose_keyword(ahead, start)
    if value == NOWHERE and not ahead.starved:
        return Attempt.MISSED
    if not starts_a_word(text, marks, start) or opens_a_destination(text, start):
        return Attempt.MISSED
    if value == NOWHERE:
        return Attempt.MISSED if text.final else Attempt.NEEDS_MORE
    # `**MEDIA:** /a.png` closes its emphasis early.
    closes_early = unit(text, marks) != "`" and repeats_marks(ahead, marks, start, value)
    value += (start - marks) * closes_early
    if not is_before_rooted(ahead, skip_blanks(ahead, value)) and not ahead.starved:
        return Attempt.MISSED
    line = _frame_media_line(scanner, text, start, value)
    if line is None:
        return Attempt.MISSED
    if not line.starved:
        return _take_loose_line(scanner, line, marks, start, value, closes_early)
    markdown = scanner.markdown
    region = (
        inline_region(markdown, text, start) if text.final else block_region(markdown, text, start)
    )
    return _take_sources(scanner, text, len(scanner.hits), marks, region)


def _take_loose_line(
    scanner: Scanner, line: Cursor, marks: int, start: int, value: int, closes_early: bool
) -> Attempt:
    """Read the sources between the marks, and widen their cut by what stands around them."""
    text, hits, markdown, first = line.text, scanner.hits, scanner.markdown, len(scanner.hits)
    inside = Cursor(
        text, line.end if closes_early else find_closing_marks(line, marks, start, value)
    )
    if not is_before_rooted(inside, skip_blanks(inside, value)):
        return Attempt.MISSED
    if not read_media_line(
        inside, scanner.rules, start, value, not leads(scanner, text, start), hits
    ):
        return Attempt.MISSED
    hit = hits[first]
    if not is_rooted(text, hit.value_start, hit.value_end):
        del hits[first:]
        return Attempt.MISSED
    is_enclosed = inside.end < line.end and skip_blanks(inside, hit.cut_end) == inside.end
    end = inside.end + start - marks if is_enclosed else hit.cut_end
    ends_line = skip_blanks(line, end) == line.end
    # A code span that is the whole line is only emphasis.
    if unit(text, marks) == "`" and is_enclosed and ends_line and leads(scanner, text, marks):
        region = block_region(markdown, text, start)
    else:
        region = inline_region(markdown, text, start)
    if closes_early or is_enclosed:
        hit.cut_start, hit.cut_end = marks, end
    opener, last_end = bracket_before(text, scanner.floor, hit.cut_start), hits[len(hits) - 1].end
    ends_line |= settle_brackets(line, opener, leads(scanner, text, opener), hit, last_end)
    marker = list_marker_before(text, scanner.floor, hit.cut_start, False)
    if ends_line and marker != NOWHERE and leads(scanner, text, marker):
        hit.cut_start = marker
    return _take_sources(scanner, text, first, start, Region.CODE if markdown.quoted else region)


def _frame_media_line(scanner: Scanner, text: Text, start: int, value: int) -> Cursor | None:
    """A cursor to the line's end, starved if the line is unfinished. `None` if it is too long."""
    # A line of the greatest length has its CRLF beyond the limit.
    reach = min(text.end, start + LOOK_AHEAD + 2)
    newline = find_newline(text, start, reach)
    end = before_line_ending(text, start, newline) if newline < reach else reach
    if end - start > NEAR and (
        end - start > LOOK_AHEAD or utf8_size(text, start, end) > LOOK_AHEAD
    ):
        return None
    line = Cursor(text, end)
    is_whole = newline < reach or (text.final and not scanner.cut_off)
    if text.final and not is_whole and value < end:
        is_whole = goes_on_in_prose(line, scanner.rules, start, value, scanner.hits)
    if is_whole:
        line.end = _before_a_delimiter(line, scanner.rules, value)
    line.starved = not is_whole
    return line


def _before_a_delimiter(line: Cursor, rules: Rules, start: int) -> int:
    """A source knows to end at a bracket. At any other delimiter, its line ends."""
    position = start - 1
    while (position := find_trigger(line.text, rules.in_text, position + 1, line.end)) < line.end:
        if unit(line.text, position) not in "<[":
            hit = match_delimiter(line, rules, position, IN_TEXT)
            if hit and hit.start >= start:
                return hit.start
    return line.end


def _take_sources(scanner: Scanner, text: Text, first: int, start: int, region: Region) -> Attempt:
    """Keep the hits from `first` on if they stand in text. An unfinished line has none."""
    hits = scanner.hits
    if region == Region.TEXT and first < len(hits):
        is_doubted = begin_doubt(scanner)
        for index in range(first, len(hits)):
            hits[index].doubted = is_doubted
        pass_sources(scanner, text, hits[first])
        scanner.position = scanner.floor = hits[first].cut_end
        return Attempt.MATCHED
    del hits[first:]
    if region == Region.CODE:
        return Attempt.MISSED
    if not text.final:
        return Attempt.NEEDS_MORE
    add_hit(scanner, found(Found.FRAGMENT, start, text.end, NO_ROW))
    return Attempt.MATCHED
