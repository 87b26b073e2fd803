# A `MEDIA:` that has no line of its own: what may stand around it, and goes with it.

cdef enum:
    # The limits on what a stream holds back before a keyword that may never come.
    MOST_MARKS = 3
    MOST_LIST_DIGITS = 3
    MOST_LIST_SPACES = 4


cdef inline bint has_capital_word(Cursor *cursor, int64_t start) noexcept nogil:
    """The keyword in capitals, without its colon."""
    cdef int index
    for index in range(KEYWORD_LENGTH - 1):
        if peek(cursor, start + index) != <uint8_t>RS_MEDIA[index] - 0x20u:
            return False
    return True


cdef int64_t skip_loose_keyword(Cursor *cursor, int64_t start) noexcept nogil:
    cdef int size
    if not has_capital_word(cursor, start):
        return NOWHERE
    if peek_character(cursor, start + KEYWORD_LENGTH - 1, &size) not in (c':', 0xFF1A):
        return NOWHERE
    return start + KEYWORD_LENGTH - 1 + size


cdef int64_t marks_before(const Text *text, int64_t floor, int64_t position) noexcept nogil:
    """Where the emphasis or the backticks that end at `position` start."""
    floor = max(floor, position - MOST_MARKS, 0)
    cdef uint32_t mark = unit(text, position - 1) if position > floor else 0
    while position > floor and mark in (c'*', c'_', c'`') and unit(text, position - 1) == mark:
        position -= 1
    return position


cdef bint starts_a_word(const Text *text, int64_t marks, int64_t keyword) noexcept nogil:
    if marks < keyword and unit(text, marks) != c'_':
        return not is_escaped(text, marks)
    cdef uint32_t before = unit(text, marks - 1) if marks else 0
    return not (is_alphanumeric(before) or before == c'_' or is_escaped(text, marks))


cdef int64_t list_marker_before(
    const Text *text, int64_t floor, int64_t position, bint unfinished
) noexcept nogil:
    """Where the list marker before `position` starts. An `unfinished` one may lack its end."""
    floor = max(floor, 0)
    cdef int64_t start, end = position
    while end > max(floor, position - MOST_LIST_SPACES) and unit(text, end - 1) in (c' ', c'\t'):
        end -= 1
    if end == floor or (end == position and not unfinished):
        return NOWHERE
    if unit(text, end - 1) in (c'-', c'+', c'*'):
        return end - 1
    if unit(text, end - 1) in (c'.', c')'):
        end -= 1
    elif end < position:
        return NOWHERE
    start = end
    while start > max(floor, end - MOST_LIST_DIGITS) and is_digit(unit(text, start - 1)):
        start -= 1
    return start if start < end else NOWHERE


cdef inline bint repeats_marks(
    Cursor *cursor, int64_t marks, int64_t keyword, int64_t position
) noexcept nogil:
    cdef int64_t index
    for index in range(keyword - marks):
        if peek(cursor, position + index) != unit(cursor.text, marks):
            return False
    return marks < keyword


cdef int64_t find_closing_marks(
    Cursor *line, int64_t marks, int64_t keyword, int64_t position
) noexcept nogil:
    """Where the marks before the keyword close, or the line's end. `a_b` closes nothing."""
    while marks < keyword and position < line.end:
        if repeats_marks(line, marks, keyword, position) \
                and not is_alphanumeric(peek(line, position + keyword - marks)):
            return position
        position += 1
    return line.end


cdef inline int64_t bracket_before(
    const Text *text, int64_t floor, int64_t position
) noexcept nogil:
    """Where the opening bracket before `position` is, or else `position`."""
    return position - (position > max(floor, 0) and unit(text, position - 1) in (c'(', c'['))


cdef inline bint opens_a_destination(const Text *text, int64_t keyword) noexcept nogil:
    """A link that was whole has been taken by now, so this one is cut off, and is text."""
    return keyword >= 2 and unit(text, keyword - 2) == c']' and unit(text, keyword - 1) == c'('


cdef bint match_linked_source(Cursor *cursor, int64_t start, Hit *hit) noexcept nogil:
    """`[label](MEDIA:…)` or `![alt](MEDIA:…)`, which goes whole."""
    if not match_link(cursor, start + (unit(cursor.text, start) == c'!'), False, hit):
        return False
    cdef Cursor destination = Cursor(cursor.text, hit.value_end, False)
    hit.value_start = skip_loose_keyword(&destination, hit.value_start)
    found(hit, MEDIA, start, hit.end)
    hit.line_hits = 1
    return hit.value_start != NOWHERE and has_rooted_value(cursor.text, hit)


cdef bint settle_brackets(Cursor *line, int64_t opener, bint leading, Hit *hit) noexcept nogil:
    """A bracket goes with its partner or not at all. True if a pair went that ended the line."""
    cdef int64_t marks = hit[hit.line_hits - 1].end, closer = marks
    while closer < marks + MOST_MARKS and peek(line, closer) in (c'*', c'_', c'`'):
        closer += 1
    if peek(line, closer) not in (c')', c']'):
        return False
    if opener < hit.cut_start:
        # After words, the punctuation that follows is their sentence's.
        hit.cut_start, hit.cut_end = opener, max(hit.cut_end * leading, closer + 1)
        return skip_blanks(line, hit.cut_end) == line.end
    if skip_blanks_back(line.text, 0, hit.cut_start) < hit.cut_start:
        hit.cut_end = closer
    return False
