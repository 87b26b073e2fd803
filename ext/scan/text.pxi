# The text under the scanner, and the character classes that every part of it shares.
#
# Positions count code units: bytes of UTF-8, or the characters of a `str` in its own width.

cdef extern from "Python.h" nogil:
    bint Py_UNICODE_ISALNUM(uint32_t)
    bint Py_UNICODE_ISALPHA(uint32_t)
    bint Py_UNICODE_ISLOWER(uint32_t)

cdef enum:
    # No decision looks further ahead than this many bytes of UTF-8, which bounds a stream's memory.
    LIMIT = 16 * 1024
    # This many units are within the limit, whatever they hold.
    SURELY_WITHIN_LIMIT = LIMIT // 4

    # What a cursor reads past its end; no character has this value.
    END = 0x110000
    BOM = 0xFEFF


cdef struct Text:
    const char *data
    int width
    bint utf8
    int64_t end
    # Unless final, more text may follow `end`.
    bint final


cdef struct Cursor:
    # A matcher reads through this, as if the text ended at `end`.
    const Text *text
    int64_t end
    # It tried to read further, so more text could change its answer.
    bint starved


cdef inline uint32_t unit(const Text *text, int64_t position) noexcept nogil:
    if text.width == 1:
        return (<const uint8_t *>text.data)[position]
    if text.width == 2:
        return (<const uint16_t *>text.data)[position]
    return (<const uint32_t *>text.data)[position]


cdef inline int64_t find(
    const Text *text, rs_pattern pattern, int64_t start, int64_t end
) noexcept nogil:
    return active_kernel.find(pattern, text.data, text.width, start, end)


cdef inline int64_t find_trigger(
    const Text *text, const rs_triggers *pair, int64_t start, int64_t end
) noexcept nogil:
    """The first place where a marker may start. The pair is for a `str`, and for UTF-8."""
    return active_kernel.find_trigger(pair + text.utf8, text.data, text.width, start, end)


cdef inline int64_t find_line_start(
    const Text *text, int64_t floor, int64_t position
) noexcept nogil:
    return active_kernel.line_start(text.data, text.width, floor, position)


cdef inline int64_t before_line_ending(
    const Text *text, int64_t start, int64_t newline
) noexcept nogil:
    return newline - (newline > start and unit(text, newline - 1) == c'\r')


cdef inline bint is_continuation(uint32_t byte) noexcept nogil:
    return byte & 0xC0 == 0x80


cdef int64_t count_characters(const char *utf8, int64_t size) noexcept nogil:
    cdef int64_t start = 0, position, count = size
    # A counter of one byte lets the compiler take a whole vector at a time.
    cdef uint8_t continuations
    while start < size:
        continuations = 0
        for position in range(start, min(start + 192, size)):
            continuations += <signed char>utf8[position] < -0x40
        count -= continuations
        start += 192
    return count


cdef inline int utf8_length(uint32_t character) noexcept nogil:
    return 1 + (character >= 0x80) + (character >= 0x800) + (character >= 0x10000)


cdef int64_t utf8_size(const Text *text, int64_t start, int64_t end) noexcept nogil:
    cdef int64_t position, size = 0
    if text.utf8:
        return end - start
    for position in range(start, end):
        size += utf8_length(unit(text, position))
    return size


cdef int64_t window_end(const Text *text, int64_t start) noexcept nogil:
    """How far a decision at `start` may look."""
    cdef int64_t end = start, size = 0
    if text.utf8:
        if text.end - start <= LIMIT:
            return text.end
        end = start + LIMIT
        while end > start + LIMIT - 3 and is_continuation(unit(text, end)):
            end -= 1
        return end
    while end < text.end:
        size += utf8_length(unit(text, end))
        if size > LIMIT:
            break
        end += 1
    return end


cdef inline bint window_may_grow(const Text *text, int64_t start) noexcept nogil:
    return not text.final and text.end - start <= LIMIT


cdef inline Cursor near_cursor(const Text *text, int64_t start) noexcept nogil:
    """Measuring the window reads far ahead, so a matcher tries a safe part of it first."""
    return Cursor(text, min(text.end, start + SURELY_WITHIN_LIMIT), False)


cdef inline bint widen(Cursor *cursor, int64_t start) noexcept nogil:
    """Give a near cursor that was too short the whole window. True if it is worth another try."""
    if not cursor.starved or cursor.end != start + SURELY_WITHIN_LIMIT:
        return False
    cdef int64_t end = window_end(cursor.text, start)
    if end == cursor.end:
        return False
    cursor.end, cursor.starved = end, False
    return True


cdef inline uint32_t peek(Cursor *cursor, int64_t position) noexcept nogil:
    if position < cursor.end:
        return unit(cursor.text, position)
    cursor.starved = True
    return END


cdef inline uint32_t peek_character(Cursor *cursor, int64_t position, int *size) noexcept nogil:
    size[0] = 1
    cdef uint32_t first = peek(cursor, position)
    if first < 0xC2 or first > 0xEF or not cursor.text.utf8:
        return first if first < 0x80 or first == END or not cursor.text.utf8 else 0xFFFD
    return decode_character(cursor, position, size)


cdef uint32_t decode_character(Cursor *cursor, int64_t position, int *size) noexcept nogil:
    """Two or three bytes of UTF-8: the grammar names no longer character."""
    cdef uint32_t first = unit(cursor.text, position)
    cdef int index, length = 2 if first < 0xE0 else 3
    cdef uint32_t byte, character = first & (0x1F if length == 2 else 0x0F)
    if first == 0xE0:
        return 0xFFFD
    for index in range(1, length):
        byte = peek(cursor, position + index)
        if not is_continuation(byte):
            return 0xFFFD
        character = character << 6 | byte & 0x3F
    size[0] = length
    return character


cdef uint32_t character_before(const Text *text, int64_t position, int *size) noexcept nogil:
    """The character that ends at `position`, or END at the start of the text."""
    cdef Cursor cursor = Cursor(text, position, False)
    cdef int64_t start = position - 1
    if start < 0:
        return END
    while text.utf8 and start > max(position - 3, 0) and is_continuation(unit(text, start)):
        start -= 1
    cdef uint32_t character = peek_character(&cursor, start, size)
    return character if start + size[0] == position else 0xFFFD


cdef inline bint is_decoded(uint32_t character) noexcept nogil:
    """Whether `peek_character` reads it from UTF-8 too, so that all forms of a text agree."""
    return character < 0x800 or 0x1000 <= character <= 0xFFFF


cdef inline bint is_any_alphanumeric(uint32_t character) noexcept nogil:
    return is_decoded(character) and Py_UNICODE_ISALNUM(character)


cdef inline bint is_any_letter(uint32_t character) noexcept nogil:
    return is_decoded(character) and Py_UNICODE_ISALPHA(character)


cdef inline bint is_any_lower_case(uint32_t character) noexcept nogil:
    return is_decoded(character) and Py_UNICODE_ISLOWER(character)


cdef inline bint is_letter(uint32_t character) noexcept nogil:
    return c'a' <= character | 0x20 <= c'z'


cdef inline bint is_digit(uint32_t character) noexcept nogil:
    return c'0' <= character <= c'9'


cdef inline bint is_alphanumeric(uint32_t character) noexcept nogil:
    return is_letter(character) or is_digit(character)


cdef inline bint is_one_of(uint32_t character, const char *choices) noexcept nogil:
    while choices[0]:
        if character == <uint8_t>choices[0]:
            return True
        choices += 1
    return False


cdef inline bint is_blank(uint32_t character) noexcept nogil:
    return character in (c' ', c'\t', 0xA0, 0x3000)


cdef inline bint is_wide_punctuation(uint32_t character) noexcept nogil:
    # （ ） ， 。 ； ： ！ ？ 、
    return character in (0xFF08, 0xFF09, 0xFF0C, 0x3002, 0xFF1B, 0xFF1A, 0xFF01, 0xFF1F, 0x3001)


cdef inline bint has_word(Cursor *cursor, int64_t position, const char *word) noexcept nogil:
    """Whether `word`, given in lower case, is there in any ASCII case."""
    cdef int64_t index
    cdef uint32_t wanted
    # The word is a constant, so this unrolls to one comparison for each unit.
    for index in range(<int64_t>strlen(word)):
        wanted = word[index]
        if peek(cursor, position + index) | (0x20 if is_letter(wanted) else 0) != wanted:
            return False
    return True


cdef inline int64_t skip_run(Cursor *cursor, int64_t position, uint32_t mark) noexcept nogil:
    while peek(cursor, position) == mark:
        position += 1
    return position


cdef inline int64_t skip_spaces(Cursor *cursor, int64_t position) noexcept nogil:
    while peek(cursor, position) in (c' ', c'\t'):
        position += 1
    return position


cdef inline int64_t skip_name(Cursor *cursor, int64_t position, const char *marks) noexcept nogil:
    """Pass ASCII letters, digits and `marks`."""
    while is_alphanumeric(peek(cursor, position)) or is_one_of(peek(cursor, position), marks):
        position += 1
    return position


cdef inline int64_t skip_plain(
    Cursor *cursor, int64_t position, const uint8_t *plain
) noexcept nogil:
    """Pass the ASCII characters that a table of 256 calls plain."""
    if cursor.text.width == 1:
        while position < cursor.end and plain[<uint8_t>cursor.text.data[position]]:
            position += 1
    else:
        while position < cursor.end and plain[min(unit(cursor.text, position), <uint32_t>0xFF)]:
            position += 1
    return position


cdef inline int64_t skip_blanks(Cursor *cursor, int64_t position) noexcept nogil:
    # Mostly there is none, and that much is worth having inline.
    if position < cursor.end and c' ' < unit(cursor.text, position) < 0x80:
        return position
    return skip_some_blanks(cursor, position)


cdef int64_t skip_some_blanks(Cursor *cursor, int64_t position) noexcept nogil:
    cdef int size
    while is_blank(peek_character(cursor, position, &size)):
        position += size
    return position


cdef inline int64_t skip_line_ending(Cursor *cursor, int64_t position) noexcept nogil:
    cdef int64_t newline = position + (peek(cursor, position) == c'\r')
    return newline + 1 if peek(cursor, newline) == c'\n' else position


cdef int64_t skip_whitespace(Cursor *cursor, int64_t position) noexcept nogil:
    cdef int64_t start = -1
    while position > start:
        start = position
        position = skip_line_ending(cursor, skip_blanks(cursor, position))
    return position


cdef int64_t skip_blanks_back(const Text *text, int64_t floor, int64_t position) noexcept nogil:
    cdef uint32_t last
    while position > floor:
        last = unit(text, position - 1)
        if last < 0x80 or not text.utf8:
            if not is_blank(last):
                break
            position -= 1
        elif last == 0xA0 and position - 2 >= floor and unit(text, position - 2) == 0xC2:
            position -= 2
        elif last == 0x80 and position - 3 >= floor and unit(text, position - 2) == 0x80 \
                and unit(text, position - 3) == 0xE3:
            position -= 3
        else:
            break
    return position


cdef inline int64_t skip_whitespace_back(
    const Text *text, int64_t floor, int64_t position
) noexcept nogil:
    position = skip_blanks_back(text, floor, position)
    while position > floor and unit(text, position - 1) == c'\n':
        position = skip_blanks_back(text, floor, before_line_ending(text, floor, position - 1))
    return position


cdef inline bint is_escaped(const Text *text, int64_t position) noexcept nogil:
    cdef int64_t start = position
    while start > 0 and unit(text, start - 1) == c'\\':
        start -= 1
    return (position - start) & 1


cdef inline int bom_length(const Text *text) noexcept nogil:
    cdef Cursor cursor = Cursor(text, text.end, False)
    cdef int size
    return size if peek_character(&cursor, 0, &size) == BOM else 0
