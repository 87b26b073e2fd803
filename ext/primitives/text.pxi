# Reading a text in place. `_core/primitives/text.py` is the twin, and explains each function.
#
# Positions count units: bytes of UTF-8, or the characters of a `str` in its own width.

from richscan._grammar import triggers as trigger_table
from richscan._model.extensions import KNOWN

cdef extern from "Python.h" nogil:
    bint Py_UNICODE_ISALNUM(uint32_t)
    bint Py_UNICODE_ISALPHA(uint32_t)
    bint Py_UNICODE_ISLOWER(uint32_t)

cdef enum:
    # No character has this value.
    END = 0x110000
    NOWHERE = -1
    ROOM_FOR_A_NAME = 64
    # A power of two, and well over the number of known extensions.
    EXTENSION_SLOTS = 512

# Says for each ASCII character whether it is in the set. The last entry stands for all others.
ctypedef const uint8_t *Characters


cdef struct Text:
    const char *data
    int64_t end
    int width
    bint utf8
    bint final
    bint from_str
    bint encoded


cdef struct Cursor:
    Text *text
    int64_t end
    bint starved


cdef struct Name:
    int length
    uint8_t written[ROOM_FOR_A_NAME]
    # Or-ing a text with `fold` gives `lower` if it spells the name in any case.
    uint8_t lower[ROOM_FOR_A_NAME]
    uint8_t fold[ROOM_FOR_A_NAME]


cdef struct Triggers:
    # For the units of a `str`, and for UTF-8.
    rs_triggers by_encoding[2]


cdef inline Text utf8_text(const void *data, int64_t size) noexcept nogil:
    return Text(<const char *>data, size, 1, True, True, False, False)


cdef inline Cursor *new_Cursor(Cursor *room, Text *text, int64_t end) noexcept nogil:
    room.text, room.end, room.starved = text, end, False
    return room


cdef inline uint32_t unit(const Text *text, int64_t position) noexcept nogil:
    if text.width == 1:
        return (<const uint8_t *>text.data)[position]
    if text.width == 2:
        return (<const uint16_t *>text.data)[position]
    return (<const uint32_t *>text.data)[position]


cdef inline bint is_continuation(uint32_t byte) noexcept nogil:
    return byte & 0xC0 == 0x80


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


cdef inline uint32_t character_at(Cursor *cursor, int64_t position) noexcept nogil:
    cdef int size
    return peek_character(cursor, position, &size)


cdef inline int64_t skip_character(Cursor *cursor, int64_t position) noexcept nogil:
    cdef int size
    peek_character(cursor, position, &size)
    return position + size


cdef inline uint32_t character_before(Text *text, int64_t position) noexcept nogil:
    if position <= 0:
        return END
    cdef uint32_t last = unit(text, position - 1)
    return last if last < 0x80 or not text.utf8 else decode_before(text, position)


cdef uint32_t decode_before(Text *text, int64_t position) noexcept nogil:
    cdef Cursor cursor = Cursor(text, position, False)
    cdef int64_t start = position - 1
    cdef int size
    while start > max(position - 3, 0) and is_continuation(unit(text, start)):
        start -= 1
    cdef uint32_t character = peek_character(&cursor, start, &size)
    return character if start + size == position else 0xFFFD


cdef inline bint is_decoded(uint32_t character) noexcept nogil:
    """Whether `peek_character` reads it from UTF-8 too, so that all forms of a text agree."""
    return character < 0x800 or 0x1000 <= character <= 0xFFFF


cdef inline bint is_any_alphanumeric(uint32_t character) noexcept nogil:
    return is_decoded(character) and Py_UNICODE_ISALNUM(character)


cdef inline bint is_any_letter(uint32_t character) noexcept nogil:
    return is_decoded(character) and Py_UNICODE_ISALPHA(character)


cdef inline bint is_any_lower_case(uint32_t character) noexcept nogil:
    return is_decoded(character) and Py_UNICODE_ISLOWER(character)


cdef inline uint32_t case_bit(uint32_t character) noexcept nogil:
    return 0x20 if c'a' <= character | 0x20 <= c'z' else 0


cdef inline bint has_word(Cursor *cursor, int64_t position, const char *word) noexcept nogil:
    cdef int64_t index
    # The word is a constant, so this unrolls to one comparison for each unit.
    for index in range(<int64_t>strlen(word)):
        if peek(cursor, position + index) | case_bit(word[index]) != <uint8_t>word[index]:
            return False
    return True


cdef inline bint has_exactly(Cursor *cursor, int64_t position, const char *word) noexcept nogil:
    cdef int64_t index
    for index in range(<int64_t>strlen(word)):
        if peek(cursor, position + index) != <uint8_t>word[index]:
            return False
    return True


cdef int spell(Name *name, str written) except -1:
    cdef int index
    cdef uint8_t character
    if len(written) > ROOM_FOR_A_NAME or not written.isascii():
        raise ValueError(f"{written!r} is too long for a name, or not ASCII")
    name.length = len(written)
    for index, character in enumerate(written.encode()):
        name.written[index] = character
        name.fold[index] = case_bit(character)
        name.lower[index] = name.written[index] | name.fold[index]
    return 0


cdef inline int64_t skip_name(Cursor *cursor, int64_t position, const Name *name) noexcept nogil:
    cdef int index = 0
    cdef uint64_t word, fold, lower
    if cursor.text.width == 1 and position + name.length <= cursor.end:
        while index + 8 <= name.length:
            memcpy(&word, cursor.text.data + position + index, 8)
            memcpy(&fold, name.fold + index, 8)
            memcpy(&lower, name.lower + index, 8)
            if word | fold != lower:
                return NOWHERE
            index += 8
    while index < name.length:
        if peek(cursor, position + index) | name.fold[index] != name.lower[index]:
            return NOWHERE
        index += 1
    return position + index


cdef inline int64_t skip_exact_name(
    Cursor *cursor, int64_t position, const Name *name
) noexcept nogil:
    cdef int index
    for index in range(name.length):
        if peek(cursor, position + index) != name.written[index]:
            return NOWHERE
    return position + name.length


cdef inline bint is_name(Text *text, int64_t start, int64_t end, const Name *name) noexcept nogil:
    cdef Cursor cursor = Cursor(text, end, False)
    return name.length == end - start and skip_name(&cursor, start, name) != NOWHERE


# A hash set of the known extensions, each packed into an integer.
cdef uint64_t known_extensions[EXTENSION_SLOTS]


cdef inline uint64_t *extension_slot(uint64_t packed) noexcept nogil:
    cdef uint64_t slot = packed % (EXTENSION_SLOTS - 3)
    while known_extensions[slot] not in (0, packed):
        slot = (slot + 1) % EXTENSION_SLOTS
    return &known_extensions[slot]


cdef load_extensions():
    cdef uint64_t packed
    if len(KNOWN) > EXTENSION_SLOTS // 2:
        raise ImportError("EXTENSION_SLOTS is too small for the known extensions")
    for extension in KNOWN:
        packed = int.from_bytes(extension.encode(), "big")
        extension_slot(packed)[0] = packed


load_extensions()


cdef bint is_known_extension(const Text *text, int64_t start, int64_t end) noexcept nogil:
    cdef uint64_t packed = 0
    cdef int64_t position
    if end - start > 8:
        return False
    for position in range(start, end):
        packed = packed << 8 | unit(text, position) | 0x20
    return extension_slot(packed)[0] != 0


cdef Characters only(bytes ascii_characters) except NULL:
    """The table lives as long as the module."""
    cdef uint8_t *table = <uint8_t *>allocate(256, 1)
    cdef uint8_t byte
    for byte in ascii_characters:
        table[byte] = True
    return table


cdef Characters all_but(bytes ascii_characters) except NULL:
    return only(bytes(range(256)).translate(None, ascii_characters))


cdef inline int64_t skip_all(Cursor *cursor, int64_t position, Characters table) noexcept nogil:
    if cursor.text.width == 1:
        while position < cursor.end and table[<uint8_t>cursor.text.data[position]]:
            position += 1
    else:
        while position < cursor.end and table[min(unit(cursor.text, position), <uint32_t>0xFF)]:
            position += 1
    cursor.starved |= position >= cursor.end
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


cdef inline int64_t skip_whitespace(Cursor *cursor, int64_t position) noexcept nogil:
    if position < cursor.end and c' ' < unit(cursor.text, position) < 0x80:
        return position
    return skip_some_whitespace(cursor, position)


cdef int64_t skip_some_whitespace(Cursor *cursor, int64_t position) noexcept nogil:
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


cdef fill_triggers(Triggers *triggers, list starts):
    cdef int index, bucket, place, utf8
    cdef uint8_t byte
    cdef bytes choices
    for index, trigger in enumerate(starts):
        bucket = trigger_table.bucket_of(trigger)
        for utf8 in range(2):
            place = 0
            for choices in trigger_table.places_of(trigger, utf8):
                for byte in choices:
                    rs_accept(triggers.by_encoding + utf8, index, bucket, place, byte)
                place += 1
            rs_end_trigger(triggers.by_encoding + utf8, index, bucket, place)


cdef inline int64_t find_trigger(
    const Text *text, const Triggers *triggers, int64_t start, int64_t end
) noexcept nogil:
    if start >= end:
        return end
    return active_kernel.find_trigger(
        triggers.by_encoding + text.utf8, text.data, text.width, start, end
    )


cdef inline int64_t find_newline(const Text *text, int64_t start, int64_t end) noexcept nogil:
    return active_kernel.find(RS_NEWLINE, text.data, text.width, start, end)


cdef inline int64_t find_newline_or_backtick(
    const Text *text, int64_t start, int64_t end
) noexcept nogil:
    return active_kernel.find(RS_NEWLINE_OR_BACKTICK, text.data, text.width, start, end)


cdef inline int64_t find_fence(const Text *text, int64_t start, int64_t end) noexcept nogil:
    return active_kernel.find(RS_FENCE, text.data, text.width, start, end)


cdef inline int64_t find_line_start(
    const Text *text, int64_t floor, int64_t position
) noexcept nogil:
    return active_kernel.line_start(text.data, text.width, floor, position)


cdef int64_t count_of(const Text *text, int64_t start, int64_t end, uint32_t wanted) noexcept nogil:
    cdef int64_t position, count = 0
    for position in range(start, end):
        count += unit(text, position) == wanted
    return count


cdef inline int64_t count_characters(const Text *text, int64_t start, int64_t end) noexcept nogil:
    return count_in_utf8(text.data + start, end - start) if text.utf8 else end - start


cdef int64_t count_in_utf8(const char *utf8, int64_t size) noexcept nogil:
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


cdef inline int64_t utf8_size(const Text *text, int64_t start, int64_t end) noexcept nogil:
    cdef int64_t position, size = 0
    if text.utf8:
        return end - start
    for position in range(start, end):
        size += utf8_length(unit(text, position))
    return size


cdef int64_t skip_utf8_bytes(const Text *text, int64_t start, int64_t size) noexcept nogil:
    cdef int64_t end = start + size
    if text.utf8:
        while start + size - 3 < end < text.end and is_continuation(unit(text, end)):
            end -= 1
        return min(end, text.end)
    while start < text.end and (size := size - utf8_length(unit(text, start))) >= 0:
        start += 1
    return start
