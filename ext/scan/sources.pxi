# The scanner's step at a `MEDIA:` keyword: frame its line, read it, and keep its sources.

cdef bint frame_media_line(
    Scanner *scanner, const Text *text, int64_t start, int64_t value, Cursor *line, bint *whole
) noexcept nogil:
    """Find the end of the line from `start`, as far as it has come. False if it is too long."""
    # A line of the greatest length has its CRLF beyond the limit.
    cdef int64_t reach = min(text.end, start + LIMIT + 2)
    cdef int64_t newline = find(text, RS_NEWLINE, start, reach)
    cdef int64_t end = before_line_ending(text, start, newline) if newline < reach else reach
    line[0] = Cursor(text, end, False)
    whole[0] = newline < reach or (text.final and not scanner.cut_off)
    if end - start > SURELY_WITHIN_LIMIT \
            and (end - start > LIMIT or utf8_size(text, start, end) > LIMIT):
        return False
    if text.final and not whole[0] and value < end:
        whole[0] = goes_on_in_prose(line, scanner.rules, start, value, &scanner.hits)
        line.starved = False
    if whole[0]:
        line.end = before_a_delimiter(scanner.rules, line[0], value)
    return True


cdef inline int64_t before_a_delimiter(
    const Rules *rules, Cursor line, int64_t start
) noexcept nogil:
    """A source knows to end at a bracket. For any other delimiter its line ends there."""
    cdef Hit hit
    cdef int64_t position = start - 1
    while (position := find_trigger(line.text, rules.in_text, position + 1, line.end)) < line.end:
        if unit(line.text, position) not in (c'<', c'[') \
                and match_delimiter(&line, rules, position, AS_TEXT, &hit) and hit.start >= start:
            return hit.start
    return line.end


cdef Outcome take_sources(
    Scanner *scanner, const Text *text, int64_t first, int64_t start, Place place
) noexcept nogil:
    """Keep the hits from `first` on if they stand in text. There are none on an unfinished line."""
    cdef int64_t index, count = scanner.hits.count
    cdef int doubt
    cdef Hit fragment
    scanner.hits.count = first
    if place == IN_TEXT and first < count:
        if (doubt := doubt_of(scanner, text, start)) == UNKNOWN_YET:
            return NEEDS_MORE
        for index in range(first, count):
            hit_at(scanner, index).in_reasoning = doubt
        pass_sources(scanner, text, hit_at(scanner, first))
        scanner.hits.count = count
        scanner.position = scanner.floor = hit_at(scanner, first).cut_end
        return MATCHED
    if place == IN_CODE:
        return MISSED
    if not text.final:
        return NEEDS_MORE
    found_fragment(&fragment, start, text.end)
    add_hit(scanner, &fragment)
    return MATCHED


cdef Outcome take_linked_source(Scanner *scanner, const Text *text, const Hit *hit) noexcept nogil:
    cdef int64_t first = scanner.hits.count
    cdef Place place = IN_CODE if scanner.context.quoted else IN_TEXT
    append(&scanner.hits, hit, 1, sizeof(Hit))
    return take_sources(scanner, text, first, hit.start, place)


cdef Outcome take_media(Scanner *scanner, const Text *text, int64_t start) noexcept nogil:
    cdef Cursor line = Cursor(text, text.end, False)
    cdef bint whole
    cdef int64_t first = scanner.hits.count, value = start + KEYWORD_LENGTH
    cdef bint has_keyword = has_word(&line, start, RS_KEYWORD)
    if not (has_keyword or line.starved) or not leads(scanner, text, start) \
            or not frame_media_line(scanner, text, start, value, &line, &whole):
        return MISSED
    if whole:
        if not has_keyword \
                or not read_media_line(&line, scanner.rules, start, value, False, &scanner.hits):
            return MISSED
    elif not could_be_media_line(&line, start) or (text.final and not is_cut_keyword(&line, start)):
        return MISSED
    return take_sources(scanner, text, first, start, line_place(&scanner.context, text, start))


cdef Outcome take_loose_media(Scanner *scanner, const Text *text, int64_t start) noexcept nogil:
    cdef Cursor line = near_cursor(text, start)
    cdef int64_t marks = marks_before(text, scanner.floor, start)
    cdef int64_t value = skip_loose_keyword(&line, start)
    if not (value != NOWHERE or line.starved) or not starts_a_word(text, marks, start) \
            or opens_a_destination(text, start):
        return MISSED
    if value == NOWHERE:
        return MISSED if text.final else NEEDS_MORE
    # `**MEDIA:** /a.png` closes its emphasis early.
    cdef bint whole, in_span = marks < start and unit(text, marks) == c'`'
    cdef bint closed = not in_span and repeats_marks(&line, marks, start, value)
    value += (start - marks) * closed
    if not is_before_rooted(&line, skip_blanks(&line, value)) and not line.starved:
        return MISSED
    if not frame_media_line(scanner, text, start, value, &line, &whole):
        return MISSED
    cdef int64_t first = scanner.hits.count
    cdef Place place
    if not whole:
        place = inline_place(&scanner.context, text, start) if text.final \
            else block_place(&scanner.context, text, start)
        return take_sources(scanner, text, first, marks, place)
    cdef Cursor inside = line
    if not closed:
        inside.end = find_closing_marks(&line, marks, start, value)
    if not is_before_rooted(&inside, skip_blanks(&inside, value)) or not read_media_line(
        &inside, scanner.rules, start, value, not leads(scanner, text, start), &scanner.hits
    ):
        return MISSED
    cdef Hit *hit = hit_at(scanner, first)
    if not has_rooted_value(text, hit):
        scanner.hits.count = first
        return MISSED
    cdef bint around = inside.end < line.end and skip_blanks(&inside, hit.cut_end) == inside.end
    cdef int64_t end = inside.end + start - marks if around else hit.cut_end
    cdef bint ends_line = skip_blanks(&line, end) == line.end
    in_span &= around and ends_line and leads(scanner, text, marks)
    place = block_place(&scanner.context, text, start) if in_span \
        else inline_place(&scanner.context, text, start)
    if closed or around:
        hit.cut_start, hit.cut_end = marks, end
    cdef int64_t opener = bracket_before(text, scanner.floor, hit.cut_start)
    ends_line |= settle_brackets(&line, opener, leads(scanner, text, opener), hit)
    cdef int64_t marker = list_marker_before(text, scanner.floor, hit.cut_start, False)
    if ends_line and marker != NOWHERE and leads(scanner, text, marker):
        hit.cut_start = marker
    return take_sources(scanner, text, first, start, IN_CODE if scanner.context.quoted else place)
