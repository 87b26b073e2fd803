# The resumable pass: find a marker, match what it starts, ask whether that stands in code.
#
# Everything before `position` is decided. In a stream the scanner stops at the first thing that
# more text could change, and starts there again when it has more. It needs no GIL.

cdef inline bint match_inline(
    Scanner *scanner, Cursor *cursor, int64_t start, Hit *hit
) noexcept nogil:
    cdef const Rules *rules = scanner.rules
    cdef uint32_t first = unit(cursor.text, start)
    cdef bint matched = False
    if first == c'!':
        return rules.markers == RS_MARKER_OR_IMAGE and match_image(cursor, rules, start, hit)
    if first == c'[':
        matched = match_tag(cursor, rules, start, scanner.first and start == scanner.opening, hit) \
            or (rules.embeds and match_embed(cursor, start, hit))
    elif first == c'<':
        matched = match_markup(cursor, rules, start, hit)
    if matched:
        return not is_element_tag(hit) or judge_element(scanner, cursor, hit)
    return rules.token_count and match_token(
        cursor, rules, &scanner.standing, scanner.floor, start, &scanner.hits, hit
    )


cdef bint is_fragment(const Text *text, int64_t start) noexcept nogil:
    """Whether enough of a marker ends a text that was cut off to tell it from prose."""
    cdef int64_t length = text.end - start
    if is_letter(unit(text, start)):
        return length >= SHORTEST_FRAGMENT
    length = count_characters(text.data + start, length)  # A stream's text is UTF-8.
    return length > 2 or (length == 2 and not is_letter(unit(text, start + 1)))


cdef Outcome take_fragment(Scanner *scanner, const Text *text, int64_t start) noexcept nogil:
    cdef Hit hit
    found(&hit, FRAGMENT, start, text.end)
    add_hit(scanner, &hit)
    return MATCHED


cdef Outcome take_inline(Scanner *scanner, const Text *text, int64_t start) noexcept nogil:
    cdef Hit hit
    cdef Cursor cursor = near_cursor(text, start)
    cdef bint matched
    while True:
        matched = match_inline(scanner, &cursor, start, &hit)
        if not widen(&cursor, start):
            break
    cdef bint unsure = cursor.starved and window_may_grow(text, start)
    cdef bint fragment = scanner.cut_off and not matched and cursor.starved \
        and cursor.end == text.end and is_fragment(text, start)
    if not (matched or unsure or fragment) or is_escaped(text, start):
        return MISSED
    cdef Place place = inline_place(&scanner.context, text, start)
    if place == IN_CODE:
        return MISSED
    if unsure or place == UNDECIDED:
        return NEEDS_MORE
    if fragment:
        note_fragment(scanner, text, start)
        return take_fragment(scanner, text, start)
    if hit.kind in (TAG, MARKUP):
        pass_markup(scanner, text, &hit)
    elif hit.kind in (EMBED, IMAGE):
        hit.in_reasoning = scanner.may_close_alone
        pass_over(scanner, text, &hit)
    elif is_element_tag(&hit):
        take_element_tag(scanner, text, &hit)
    elif note_mention(scanner, &hit):
        return MISSED
    add_hit(scanner, &hit)
    return MATCHED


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
    return True


cdef Outcome take_sources(
    Scanner *scanner, const Text *text, int64_t first, int64_t start, Place place
) noexcept nogil:
    """Keep the hits from `first` on if they stand in text. There are none on an unfinished line."""
    cdef int64_t index
    if place == IN_TEXT and first < scanner.hits.count:
        for index in range(first, scanner.hits.count):
            hit_at(scanner, index).in_reasoning = scanner.may_close_alone
        pass_sources(scanner, text, hit_at(scanner, first))
        scanner.position = scanner.floor = hit_at(scanner, first).cut_end
        return MATCHED
    scanner.hits.count = first
    if place == IN_CODE:
        return MISSED
    return take_fragment(scanner, text, start) if text.final else NEEDS_MORE


cdef Outcome take_media(Scanner *scanner, const Text *text, int64_t start) noexcept nogil:
    cdef Cursor line
    cdef bint whole
    cdef int64_t first = scanner.hits.count, value = start + KEYWORD_LENGTH
    if not leads(scanner, text, start) \
            or not frame_media_line(scanner, text, start, value, &line, &whole):
        return MISSED
    if whole:
        if not read_media_line(&line, scanner.rules, start, value, False, &scanner.hits):
            return MISSED
    elif not could_be_media_line(&line, start) or (text.final and not is_cut_keyword(&line, start)):
        return MISSED
    return take_sources(scanner, text, first, start, block_place(&scanner.context, text, start))


cdef Outcome take_loose_media(Scanner *scanner, const Text *text, int64_t start) noexcept nogil:
    cdef Cursor line = near_cursor(text, start)
    cdef int64_t marks = marks_before(text, scanner.floor, start)
    cdef int64_t value = skip_loose_keyword(&line, start)
    if not (value != NOWHERE or line.starved) or not starts_a_word(text, marks, start):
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
    cdef bint around = inside.end < line.end and skip_blanks(&inside, hit.cut_end) == inside.end
    cdef int64_t end = inside.end + start - marks if around else hit.cut_end
    cdef bint ends_line = skip_blanks(&line, end) == line.end
    in_span &= around and ends_line and leads(scanner, text, marks)
    place = block_place(&scanner.context, text, start) if in_span \
        else inline_place(&scanner.context, text, start)
    if closed or around:
        hit.cut_start, hit.cut_end = marks, end
    cdef int64_t marker = list_marker_before(text, scanner.floor, hit.cut_start, False)
    if ends_line and marker != NOWHERE and leads(scanner, text, marker):
        hit.cut_start = marker
    return take_sources(scanner, text, first, start, IN_CODE if scanner.context.quoted else place)


cdef inline int64_t unfinished_marker(const Text *text, int64_t floor) noexcept nogil:
    """Where the text ends in the start of a marker, or its end."""
    cdef int64_t start = text.end - 1
    if start < floor:
        return text.end
    cdef uint32_t last = unit(text, start)
    if last in (c'[', c'!'):
        return start
    cdef Cursor cursor = Cursor(text, text.end, False)
    cdef const char *keyword = b"media"
    cdef int index
    for index in range(KEYWORD_LENGTH - 1):
        if last | 0x20 == <uint8_t>keyword[index] and start - index >= floor:
            has_word(&cursor, start - index, b"media:")
            return start - index if cursor.starved else text.end
    return text.end


cdef inline int64_t next_marker(
    const Scanner *scanner, const Text *text, int64_t clear
) noexcept nogil:
    """Where the next of the protocol's markers starts. No search finds one before `clear`."""
    cdef rs_pattern pattern = scanner.rules.markers
    cdef Cursor cursor = Cursor(text, text.end, False)
    cdef int64_t marker = find(text, pattern, clear, text.end)
    while marker < text.end:
        if not is_letter(unit(text, marker)):
            return marker
        if marker - 4 >= scanner.position and has_word(&cursor, marker - 4, b"media:"):
            return marker - 4
        marker = find(text, pattern, marker + 2, text.end)
    if text.final and not scanner.cut_off:
        return marker
    return unfinished_marker(text, scanner.position)


cdef inline Outcome take(
    Scanner *scanner, const Text *text, int64_t start, bint is_marker
) noexcept nogil:
    cdef Outcome outcome = MISSED
    if is_letter(unit(text, start)):
        if is_marker:
            outcome = take_media(scanner, text, start)
        if outcome == MISSED and scanner.rules.loose_media:
            outcome = take_loose_media(scanner, text, start)
        if outcome != MISSED or not scanner.rules.token_count:
            return outcome
    return take_inline(scanner, text, start)


cdef void run(Scanner *scanner, const Text *text) noexcept nogil:
    """Put the hits that have become certain into `hits`."""
    cdef int64_t start, count, marker = -1
    cdef Outcome outcome
    scanner.hits.count = 0
    if scanner.fresh and text.end:
        scanner.fresh = False
        scanner.position = scanner.lead = scanner.standing.position = bom_length(text)
        scanner.opening = scanner.position if scanner.opening == 0 else -1
        start_line(&scanner.context, scanner.position)
    while scanner.element == NO_ELEMENT or read_content(scanner, text):
        extend_opening(scanner, text)
        start = max(scanner.position, scanner.clear)
        if scanner.rules.extended:
            start = find_pair(text, &scanner.rules.starts, start, text.end)
        if marker < scanner.position:
            marker = next_marker(scanner, text, start)
        scanner.position = start = min(start, marker) if scanner.rules.extended else marker
        if scanner.closed_alone and scanner.opening < start:
            note_retraction(scanner, scanner.hits.count)
        if start == text.end:
            return
        count = scanner.hits.count
        outcome = take(scanner, text, start, start == marker)
        if outcome == NEEDS_MORE:
            return
        if outcome == MISSED:
            scanner.position += 1
        if scanner.closed_alone and scanner.opening < scanner.position:
            note_retraction(scanner, count)
        if scanner.hits.count >= scanner.most_hits:
            return


cdef int64_t settle_lone_closers(Scanner *scanner, bint last) noexcept nogil:
    """For a whole text: the index of the lone closer that decides, or 0 if it has none.

    If it is the `last` of its message, what follows every lone closer is no reasoning.
    """
    cdef int64_t index = scanner.hits.count - 1
    if not scanner.rules.lone_closers:
        return 0
    while last and index >= 0 and hit_at(scanner, index).kind != LONE_CLOSER:
        hit_at(scanner, index).in_reasoning = False
        index -= 1
    index = scanner.hits.count - 1 if scanner.had_lone_closer else 0
    while index > 0 and hit_at(scanner, index).kind != RETRACTION:
        index -= 1
    while index > 0 and hit_at(scanner, index).kind != LONE_CLOSER:
        index -= 1
    return max(index, 0)


cdef inline bint retracts(const Scanner *scanner) noexcept nogil:
    cdef int64_t index
    for index in range(scanner.hits.count if scanner.had_lone_closer else 0):
        if hit_at(scanner, index).kind == RETRACTION:
            return True
    return False


cdef inline void keep_directives(Scanner *scanner) noexcept nogil:
    cdef int64_t index, count = 0
    for index in range(settle_lone_closers(scanner, True), scanner.hits.count):
        if is_directive(hit_at(scanner, index)):
            hit_at(scanner, count)[0] = hit_at(scanner, index)[0]
            count += 1
    scanner.hits.count = count


cdef void find_directives(Scanner *scanner, const Text *text) noexcept nogil:
    """Put the directives of a whole message into `hits`, and nothing else."""
    run(scanner, text)
    keep_directives(scanner)
