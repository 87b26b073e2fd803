"""The scanner's step at a `MEDIA:` keyword: frame its line, read it, and keep its sources."""

from richscan._core.twin.scan import loose, reasoning
from richscan._core.twin.scan.elements import IN_TEXT, match_delimiter
from richscan._core.twin.scan.hits import Found, Hit
from richscan._core.twin.scan.markdown import Place
from richscan._core.twin.scan.media import (
    KEYWORD,
    MediaLine,
    could_be_media_line,
    could_be_rooted,
    is_before_rooted,
    is_cut_keyword,
    is_rooted,
)
from richscan._core.twin.scan.scanner_state import Outcome, ScannerState
from richscan._core.twin.scan.text import LIMIT, Cursor, Text, find_line_end, skip_blanks


def _frame_media_line(
    scanner: ScannerState, text: Text, start: int, value: int
) -> tuple[int, bool] | None:
    """The end of the line as far as it has come, and whether it is whole; unless too long."""
    # A line of the greatest length has its CRLF beyond the limit.
    reach = min(text.end, start + LIMIT + len(b"\r\n"))
    end = find_line_end(text.data, start, reach)
    whole = end is not None or (text.final and not scanner.cut_off)
    end = reach if end is None else end
    if end - start > LIMIT:
        return None
    if text.final and not whole and value < end:
        whole = MediaLine(text.data, end, scanner.grammar).goes_on_in_prose(start, value)
    return _before_a_delimiter(scanner, text, value, end) if whole else end, whole


def _before_a_delimiter(scanner: ScannerState, text: Text, start: int, end: int) -> int:
    """A source knows to end at a bracket. For any other delimiter its line ends there."""
    line = Cursor(text.data, end)
    for found in scanner.grammar.in_text.finditer(text.data, start, end):
        if found[0] not in b"<[":
            hit = match_delimiter(line, scanner.grammar, found.start(), IN_TEXT)
            if hit and hit.start >= start:
                return hit.start
    return end


def take_sources(
    scanner: ScannerState, text: Text, hits: list[Hit], start: int, place: Place
) -> Outcome:
    """Keep the hits if they stand in text. There are none on an unfinished line."""
    if place is Place.TEXT and hits:
        if (doubt := reasoning.doubt_of(scanner, text, start)) is None:
            return Outcome.NEEDS_MORE
        for hit in hits:
            hit.in_reasoning = doubt
        scanner.pass_sources(text, hits[0])
        scanner.hits += hits
        scanner.position = scanner.floor = hits[0].cut_end
        return Outcome.MATCHED
    if place is Place.CODE:
        return Outcome.MISSED
    if not text.final:
        return Outcome.NEEDS_MORE
    scanner.add_hit(Hit(Found.FRAGMENT, start, text.end, tag=-1))
    return Outcome.MATCHED


def take_media(scanner: ScannerState, text: Text, start: int) -> Outcome:
    data, hits = text.data, []
    keyword = bytes(data[start : min(start + len(KEYWORD), text.end)])
    if not KEYWORD.startswith(keyword.upper()) or not scanner.leads(text, start):
        return Outcome.MISSED
    if (frame := _frame_media_line(scanner, text, start, start + len(KEYWORD))) is None:
        return Outcome.MISSED
    end, whole = frame
    if whole:
        if len(keyword) == len(KEYWORD):
            hits = MediaLine(data, end, scanner.grammar).read(start, start + len(KEYWORD))
        if not hits:
            return Outcome.MISSED
    elif not (is_cut_keyword if text.final else could_be_media_line)(data, start, end):
        return Outcome.MISSED
    return take_sources(scanner, text, hits, start, scanner.context.block_place(text, start))


def take_loose_media(scanner: ScannerState, text: Text, start: int) -> Outcome:
    data, context, cursor = text.data, scanner.context, Cursor(text.data, text.end)
    first = loose.marks_before(data, scanner.floor, start)
    value = loose.skip_loose_keyword(cursor, start)
    if not (value or cursor.starved) or not loose.starts_a_word(data, first, start):
        return Outcome.MISSED
    if loose.opens_a_destination(data, start):
        return Outcome.MISSED
    if value is None:
        return Outcome.MISSED if text.final else Outcome.NEEDS_MORE
    marks = bytes(data[first:start])
    in_span = marks.startswith(b"`")
    # `**MEDIA:** /a.png` closes its emphasis early.
    closed = bool(marks) and not in_span and cursor.has_exactly(value, marks)
    value += len(marks) * closed
    if not (cursor.starved or could_be_rooted(data, value, text.end)):
        return Outcome.MISSED
    if (frame := _frame_media_line(scanner, text, start, value)) is None:
        return Outcome.MISSED
    line_end, whole = frame
    if not whole:
        ask = context.inline_place if text.final else context.block_place
        return take_sources(scanner, text, [], first, ask(text, start))
    inside = line_end if closed else loose.find_closing_marks(data, marks, value, line_end)
    line = MediaLine(data, inside, scanner.grammar, mid_line=not scanner.leads(text, start))
    if not is_before_rooted(data, value, inside) or not (hits := line.read(start, value)):
        return Outcome.MISSED
    if not is_rooted(data, hit := hits[0]):
        return Outcome.MISSED
    around = skip_blanks(data, hit.cut_end, inside) == inside < line_end
    end = inside + len(marks) if around else hit.cut_end
    ends_line = skip_blanks(data, end, line_end) == line_end
    in_span = in_span and around and ends_line and scanner.leads(text, first)
    place = (context.block_place if in_span else context.inline_place)(text, start)
    if closed or around:
        hit.cut_start, hit.cut_end = first, end
    opener = loose.bracket_before(data, scanner.floor, hit.cut_start)
    ends_line |= loose.settle_brackets(data, opener, scanner.leads(text, opener), hits, line_end)
    marker = loose.list_marker_before(data, scanner.floor, hit.cut_start, False)
    if ends_line and marker is not None and scanner.leads(text, marker):
        hit.cut_start = marker
    return take_sources(scanner, text, hits, start, Place.CODE if context.quoted else place)
