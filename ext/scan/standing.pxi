# What precedes a position in the text that is left. Openers and silence tokens depend on it.

cdef enum:
    # Only blanks and what goes precede it on its line; or only those and empty lines in the text.
    AT_LINE_START = 1
    AT_TEXT_START = 2
    # Blanks aside, it follows the end of a sentence; or a dot that may be a list number's.
    AFTER_SENTENCE = 4
    AFTER_NUMBER = 8
    # Blanks and asterisks aside, it follows the end of a sentence or a parenthesis.
    AFTER_CLAUSE = 16


cdef struct Standing:
    # A look back stops at the last cut, or where a stream forgot, and takes the flags kept here.
    int64_t position
    int flags


cdef inline bint ends_sentence(uint32_t character) noexcept nogil:
    return character in (c'.', c'!', c'?', 0x3002, 0xFF01, 0xFF1F)


cdef bint is_list_number(const Text *text, int64_t dot) noexcept nogil:
    cdef int64_t digits = dot, start
    while digits > max(dot - 2, 0) and is_digit(unit(text, digits - 1)):
        digits -= 1
    start = digits
    while start > max(digits - 3, 0) and unit(text, start - 1) == c' ':
        start -= 1
    return digits < dot and (start == 0 or unit(text, start - 1) == c'\n')


cdef int standing_at(const Standing *known, const Text *text, int64_t position) noexcept nogil:
    cdef int size
    if position < known.position:
        return 0
    position = skip_blanks_back(text, known.position, position)
    if position == known.position:
        return known.flags
    cdef uint32_t last = character_before(text, position, &size)
    if last == c'\n':
        if skip_whitespace_back(text, known.position, position) > known.position:
            return AT_LINE_START
        return AT_LINE_START | known.flags & AT_TEXT_START
    if last == c'.' and is_list_number(text, position - 1):
        return AFTER_NUMBER | AFTER_CLAUSE
    if ends_sentence(last):
        return AFTER_SENTENCE | AFTER_CLAUSE
    while last == c'*':
        position = skip_blanks_back(text, known.position, position - 1)
        if position == known.position:
            return known.flags & AFTER_CLAUSE
        last = character_before(text, position, &size)
    return AFTER_CLAUSE if last == c')' or ends_sentence(last) else 0


cdef bint opener_counts(const Standing *known, Cursor *cursor, const Hit *opener) noexcept nogil:
    cdef int flags = standing_at(known, cursor.text, opener.start)
    # `1. <think>` is an item of a list, and `42.<think>` an answer.
    return flags & (AT_LINE_START | AFTER_SENTENCE) \
        or (flags & AFTER_NUMBER and unit(cursor.text, opener.start - 1) == c'.') \
        or opens_a_payload(cursor, opener)
