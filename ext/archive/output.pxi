# Rows as JSON Lines, and as Arrow's buffers.

cdef inline uint8_t *write_unit(uint8_t *out, uint32_t code) noexcept nogil:
    cdef const char *digits = b"0123456789abcdef"
    cdef int index
    out[0], out[1] = c'\\', c'u'
    for index in range(4):
        out[2 + index] = digits[code >> (12 - 4 * index) & 15]
    return out + 6


cdef inline bint is_plain_word(const uint8_t *data) noexcept nogil:
    """Whether eight bytes need no escape. A byte that does sets its top bit in one of the sums."""
    cdef uint64_t word, ones = 0x0101010101010101
    memcpy(&word, data, 8)
    return not (
        word | (word + ones) | (word - 0x20 * ones) | ((word ^ 0x22 * ones) - ones)
        | ((word ^ 0x5C * ones) - ones)
    ) & 0x80 * ones


cdef uint8_t *write_json_string(uint8_t *out, const uint8_t *data, int64_t size) noexcept nogil:
    """In ASCII, which takes up to six bytes for each."""
    cdef const uint8_t *end = data + size
    cdef const char *short_forms = b"btn fr"
    cdef uint32_t code
    out[0] = c'"'
    out += 1
    while data < end:
        if end - data >= 8 and is_plain_word(data):
            out, data = write_bytes(out, data, 8), data + 8
            continue
        code = data[0]
        if c' ' <= code <= c'~' and code != c'"' and code != c'\\':
            out[0] = code
            out += 1
            data += 1
            continue
        code = take_code(&data, end)
        if code == c'"' or code == c'\\' or (8 <= code <= 13 and code != 11):
            out[0], out[1] = c'\\', code if code > 13 else <uint8_t>short_forms[code - 8]
            out += 2
        elif code < 0x10000:
            out = write_unit(out, code)
        else:
            out = write_unit(write_unit(out, 0xD7C0 + (code >> 10)), 0xDC00 + (code & 0x3FF))
    out[0] = c'"'
    return out + 1


cdef inline uint8_t *write_number(uint8_t *out, uint64_t number) noexcept nogil:
    cdef uint64_t rest = number // 10
    cdef uint8_t *end = out + 1
    while rest:
        end, rest = end + 1, rest // 10
    cdef uint8_t *at = end
    while at > out:
        at -= 1
        at[0], number = c'0' + number % 10, number // 10
    return end


cdef inline uint8_t *write_bytes(uint8_t *out, const void *data, int64_t size) noexcept nogil:
    memcpy(out, data, size)
    return out + size


cdef struct JsonField:
    int column
    bint holds_json
    # All that stands before the value.
    const char *opening
    int64_t opening_size


cdef void write_json_line(
    Array *text, const Table *table, Row *row, const JsonField *fields, int count
) noexcept nogil:
    cdef const Array *heap = &table.heap
    cdef const JsonField *field
    cdef uint8_t *out
    cdef Cell cell
    cdef int64_t number, size
    cdef int index
    for index in range(count):
        field = fields + index
        cell = cell_in(table, row, field.column)[0] if field.column >= FIRST_ROW_CELL else 0
        number = number_in(row, field.column) if field.column < FIRST_ROW_CELL else -1
        size = cell_size(heap, cell)
        out = room_in(text, field.opening_size + 6 * size + 24)
        if out == NULL:
            return
        out = write_bytes(out, field.opening, field.opening_size)
        if number >= 0:
            out = write_number(out, number)
        elif not cell:
            out = write_bytes(out, b"null", 4)
        elif field.holds_json:
            out = write_bytes(out, cell_data(heap, cell), size)
        else:
            out = write_json_string(out, cell_data(heap, cell), size)
        text.count = out - <uint8_t *>text.items
    append(text, b"}\n", 2, 1)


cdef void append_arrow_text(Array *text, const uint8_t *data, int64_t size) noexcept nogil:
    """Arrow's strings have no surrogates, so those are spelled out."""
    cdef const uint8_t *end = data + size
    cdef const uint8_t *character
    cdef uint8_t spelled[6]
    cdef uint32_t code
    cdef const uint8_t *copied = data
    while data < end:
        character = data
        code = take_code(&data, end)
        if code >> 11 == 0xD800 >> 11:
            append(text, copied, character - copied, 1)
            append(text, spelled, write_unit(spelled, code) - spelled, 1)
            copied = data
    append(text, copied, end - copied, 1)


cdef void fill_arrow(
    const Table *table, int column, int64_t first, int64_t stop, uint8_t *validity, Array *values,
    Array *text,
) noexcept nogil:
    """`values` are 64-bit numbers, or for strings the 32-bit offsets into `text`."""
    cdef Row *row
    cdef Cell cell
    cdef int64_t index, number = 0
    cdef uint32_t offset = 0
    cdef bint valid
    cdef bint is_text = column >= FIRST_ROW_CELL and column != FIRST_MESSAGE_CELL + ABOUT_TIME
    if is_text:
        append(values, &offset, 4, 1)
    for index in range(stop - first):
        row = row_at(table, first + index)
        if column < FIRST_ROW_CELL:
            number = number_in(row, column)
            valid = number >= 0
        else:
            cell = cell_in(table, row, column)[0]
            valid = cell != 0 if is_text else read_utc(&table.heap, cell, &number)
            if valid and is_text:
                append_arrow_text(text, cell_data(&table.heap, cell), cell_size(&table.heap, cell))
                offset = text.count
        append(values, <void *>&offset if is_text else <void *>&number, 4 if is_text else 8, 1)
        validity[index // 8] |= valid << index % 8
    text.failed |= text.count >> 31 != 0
