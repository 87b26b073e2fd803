# The resumable pass: find a marker, match its directive, ask whether it stands in code.
#
# Everything before `position` is decided. In a stream the scanner stops at the first thing that
# more text could change, and starts there again when it has more. It needs no GIL.

cdef enum Outcome:
    MISSED
    MATCHED
    NEEDS_MORE


cdef struct Scanner:
    bint images
    bint tool
    # No tag has opened the message yet; the start of the text has not been looked at.
    bint first
    bint fresh
    int64_t position
    # Up to here its line has only blanks and tags.
    int64_t lead
    # Up to here the message has only whitespace and tags.
    int64_t opening
    Array hits
    Context context


cdef inline void open_scanner(Scanner *scanner, bint images, bint tool) noexcept nogil:
    memset(scanner, 0, sizeof(Scanner))
    scanner.images, scanner.tool = images, tool
    scanner.first = scanner.fresh = True


cdef inline void close_scanner(Scanner *scanner) noexcept nogil:
    release(&scanner.hits)
    release(&scanner.context.openers)
    release(&scanner.context.spans)


cdef inline Hit *hit_at(const Scanner *scanner, int64_t index) noexcept nogil:
    return <Hit *>scanner.hits.items + index


cdef bint leads(const Scanner *scanner, const Text *text, int64_t position) noexcept nogil:
    """Whether only blanks and tags stand before `position` on its line."""
    cdef int64_t start = skip_blanks_back(text, max(scanner.lead, 0), position)
    return start == scanner.lead or (start > 0 and unit(text, start - 1) == c'\n')


cdef inline void extend_opening(Scanner *scanner, const Text *text) noexcept nogil:
    cdef Cursor cursor = Cursor(text, text.end, False)
    if scanner.opening >= scanner.position:
        scanner.opening = skip_whitespace(&cursor, scanner.opening)


cdef void start_block(Scanner *scanner, const Text *previous) noexcept nogil:
    """Go on with the same message in a new text. Blocks carry over; spans do not."""
    advance(&scanner.context, previous, previous.end)
    start_without_spans(&scanner.context, 0)
    scanner.opening = 0 if scanner.opening == previous.end else -1
    scanner.position = scanner.lead = 0
    scanner.fresh = True


cdef int64_t forget(Scanner *scanner, const Text *text) noexcept nogil:
    """Give up the start of the text that no later decision needs, and return its length."""
    advance(&scanner.context, text, scanner.position)
    cdef int64_t needed = min(scanner.position, scanner.context.position)
    if leads(scanner, text, needed):
        scanner.lead = max(scanner.lead, needed)
    # Keep one unit to look back at, and the backslash that escapes it.
    cdef int64_t count = max(needed - 1, 0)
    count -= is_escaped(text, count)
    shift_context(&scanner.context, count)
    scanner.position -= count
    scanner.lead -= count
    scanner.opening -= count
    return count


cdef inline bint match_inline(
    const Scanner *scanner, Cursor *cursor, int64_t start, Hit *hit
) noexcept nogil:
    if unit(cursor.text, start) == c'!':
        return scanner.images and match_image(cursor, start, hit)
    cdef bint first = scanner.first and start == scanner.opening
    return match_tag(cursor, start, scanner.tool, first, hit) \
        or (not scanner.tool and match_embed(cursor, start, hit))


cdef Outcome take_inline(Scanner *scanner, const Text *text, int64_t start) noexcept nogil:
    cdef Hit hit
    # Measuring the window reads far ahead, so try a safe part of it first.
    cdef Cursor cursor = Cursor(text, min(text.end, start + SURELY_WITHIN_LIMIT), False)
    cdef bint matched = match_inline(scanner, &cursor, start, &hit)
    if cursor.starved and cursor.end < text.end:
        cursor = Cursor(text, window_end(text, start), False)
        matched = match_inline(scanner, &cursor, start, &hit)
    cdef bint unsure = cursor.starved and window_may_grow(text, start)
    if not (matched or unsure) or is_escaped(text, start):
        return MISSED
    cdef Place place = inline_place(&scanner.context, text, start)
    if place == IN_CODE:
        return MISSED
    if unsure or place == UNDECIDED:
        return NEEDS_MORE
    if hit.kind < EMBED:
        if leads(scanner, text, start):
            scanner.lead = hit.end
        if start == scanner.opening:
            scanner.opening, scanner.first = hit.end, False
            start_after_tag(&scanner.context, hit.end)
    append(&scanner.hits, &hit, 1, sizeof(Hit))
    scanner.position = hit.end
    return MATCHED


cdef Outcome take_media(Scanner *scanner, const Text *text, int64_t start) noexcept nogil:
    if not leads(scanner, text, start):
        return MISSED
    # A line of the greatest length has its CRLF beyond the limit.
    cdef int64_t reach = min(text.end, start + LIMIT + 2)
    cdef int64_t newline = find(text, RS_NEWLINE, start, reach)
    cdef int64_t end = before_line_ending(text, start, newline) if newline < reach else reach
    if end - start > SURELY_WITHIN_LIMIT and utf8_size(text, start, end) > LIMIT:
        return MISSED
    cdef Cursor cursor = Cursor(text, end, False)
    cdef int64_t first = scanner.hits.count
    cdef bint whole = newline < reach or text.final
    if not (
        read_media_line(&cursor, start, scanner.tool, &scanner.hits) if whole
        else could_be_media_line(&cursor, start)
    ):
        return MISSED
    cdef Place place = block_place(&scanner.context, text, start)
    if whole and place == IN_TEXT:
        scanner.position = hit_at(scanner, first).cut_end
        return MATCHED
    scanner.hits.count = first
    return MISSED if place == IN_CODE else NEEDS_MORE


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


cdef inline rs_pattern marker_pattern(bint images) noexcept nogil:
    return RS_MARKER_OR_IMAGE if images else RS_MARKER


cdef inline int64_t next_marker(const Scanner *scanner, const Text *text) noexcept nogil:
    cdef rs_pattern pattern = marker_pattern(scanner.images)
    cdef Cursor cursor = Cursor(text, text.end, False)
    cdef int64_t marker = find(text, pattern, scanner.position, text.end)
    while marker < text.end:
        if not is_letter(unit(text, marker)):
            return marker
        if marker - 4 >= scanner.position and has_word(&cursor, marker - 4, b"media:"):
            return marker - 4
        marker = find(text, pattern, marker + 2, text.end)
    return marker if text.final else unfinished_marker(text, scanner.position)


cdef void run(Scanner *scanner, const Text *text) noexcept nogil:
    """Put the hits that have become certain into `hits`."""
    cdef int64_t start
    cdef Outcome outcome
    scanner.hits.count = 0
    if scanner.fresh and text.end:
        scanner.fresh = False
        scanner.position = scanner.lead = bom_length(text)
        scanner.opening = scanner.position if scanner.opening == 0 else -1
        start_line(&scanner.context, scanner.position)
    while True:
        extend_opening(scanner, text)
        start = scanner.position = next_marker(scanner, text)
        if start == text.end:
            return
        if is_letter(unit(text, start)):
            outcome = take_media(scanner, text, start)
        else:
            outcome = take_inline(scanner, text, start)
        if outcome == NEEDS_MORE:
            return
        if outcome == MISSED:
            scanner.position += 1
