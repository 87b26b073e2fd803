# What precedes a position in the text that is left. Openers and silence tokens depend on it.

cdef enum:
    # Only blanks and what goes precede it on its line; or only those and empty lines in the text.
    AT_LINE_START = 1
    AT_TEXT_START = 2
    # Blanks aside, it follows the end of a sentence; or the marker of a list, a quote or a cell.
    AFTER_SENTENCE = 4
    AS_AN_ITEM = 8
    # Blanks and asterisks aside, it follows the end of a sentence or a parenthesis.
    AFTER_CLAUSE = 16
    # Blanks aside, it follows a colon; whitespace and what goes aside, it follows reasoning.
    AFTER_COLON = 32
    AFTER_REASONING = 64

    LONGEST_MARKER = 6
    # After so many spaces it is indented, wherever the line starts.
    DEEP_INDENT = 8


cdef struct Standing:
    # A look back stops at the last cut, or where a stream forgot, and takes the flags kept here.
    int64_t position
    int flags


cdef inline bint ends_sentence(uint32_t character) noexcept nogil:
    return character in (c'.', c'!', c'?', 0x3002, 0xFF01, 0xFF1F)


cdef inline bint ends_item_marker(const Text *text, int64_t end) noexcept nogil:
    cdef uint32_t last = unit(text, end - 1)
    cdef bint numbered = last in (c'.', c')')
    cdef int64_t indent, start = end - numbered
    while start > max(end - (3 if numbered else LONGEST_MARKER), 0) and (
        is_digit(unit(text, start - 1)) if numbered
        else unit(text, start - 1) in (c'-', c'+', c'*', c'>', c'#')
    ):
        start -= 1
    if start == end - numbered:
        return last == c'|'
    indent = start
    while indent > max(start - DEEP_INDENT, 0) and unit(text, indent - 1) == c' ':
        indent -= 1
    return indent in (0, start - DEEP_INDENT) or unit(text, indent - 1) == c'\n'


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
        return AT_LINE_START | known.flags & (AT_TEXT_START | AFTER_REASONING)
    cdef int flags = AS_AN_ITEM * ends_item_marker(text, position) \
        | AFTER_COLON * (last in (c':', 0xFF1A))
    if ends_sentence(last):
        return flags | AFTER_SENTENCE | AFTER_CLAUSE
    while last == c'*':
        position = skip_blanks_back(text, known.position, position - 1)
        if position == known.position:
            return flags | known.flags & AFTER_CLAUSE
        last = character_before(text, position, &size)
    return flags | AFTER_CLAUSE * (last == c')' or ends_sentence(last))
