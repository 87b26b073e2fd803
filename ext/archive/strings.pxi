# A column of strings in one of Arrow's layouts, each the plain text of one message.

cdef enum:
    # A view has its text's length, and then either the text or where that lies.
    ARROW_VIEW = 16
    ARROW_INLINE = 12
    # How far beyond a row to search, if the rows lie back to back.
    CLEAN_LOOKAHEAD = 64 * 1024

cdef struct ArrowBytes:
    const uint8_t *data
    int64_t size

cdef struct ArrowStrings:
    const uint8_t *validity
    # Offsets of 4 or 8 bytes, or views.
    const uint8_t *places
    int width
    const ArrowBytes *buffers
    int64_t buffer_count
    # No marker starts from `clean` to `marker`. The last row ended at `previous_end`.
    const uint8_t *clean
    const uint8_t *marker
    const uint8_t *previous_end


cdef inline int64_t arrow_number(const uint8_t *at, int width) noexcept nogil:
    cdef int narrow
    cdef int64_t wide
    if width == 4:
        memcpy(&narrow, at, 4)
        return narrow
    memcpy(&wide, at, 8)
    return wide


cdef inline int64_t arrow_string(
    const ArrowStrings *strings, int64_t index, ArrowBytes *rest
) noexcept nogil:
    """A row's size, with all of its buffer from its start on. Negative if it lies outside."""
    cdef const uint8_t *place = strings.places + index * strings.width
    cdef int64_t buffer = 0, start, size
    if strings.width == ARROW_VIEW:
        size = arrow_number(place, 4)
        if size <= ARROW_INLINE:
            rest[0] = ArrowBytes(place + 4, size)
            return size
        buffer, start = arrow_number(place + 8, 4), arrow_number(place + 12, 4)
    else:
        start = arrow_number(place, strings.width)
        size = arrow_number(place + strings.width, strings.width)
        size = size - start if 0 <= start <= size else -1
    if not (0 <= buffer < strings.buffer_count and start >= 0):
        return -1
    if size > strings.buffers[buffer].size - start:
        return -1
    rest[0] = ArrowBytes(
        strings.buffers[buffer].data + start, strings.buffers[buffer].size - start
    )
    return size


cdef inline bint row_has_marker(
    ArrowStrings *strings, const Program *program, ArrowBytes rest, int64_t size
) noexcept nogil:
    """Most messages are short and have none, so one search serves many rows."""
    cdef const uint8_t *end = rest.data + size
    cdef int64_t unused = 0
    if size <= ARROW_INLINE and strings.width == ARROW_VIEW:
        return holds_needle(program, rest.data, 0, size, True)
    if not (strings.clean <= rest.data <= strings.marker and end <= strings.marker):
        if rest.data == strings.previous_end:
            size = min(rest.size, size + CLEAN_LOOKAHEAD)
        size = program.kernel.find_needle(&program.filter, rest.data, 0, size, True, &unused)
        strings.clean, strings.marker = rest.data, rest.data + size
    strings.previous_end = end
    return strings.marker < end


cdef int64_t read_strings(
    Extraction *state, ArrowStrings *strings, int64_t index, int64_t stop, int64_t shift
) noexcept nogil:
    """The index that it came to, or -1 for a row that lies outside its buffer."""
    cdef ArrowBytes rest
    cdef Entry entry
    cdef int64_t size, row, first
    while index < stop:
        if strings.validity == NULL or strings.validity[index >> 3] >> (index & 7) & 1:
            if (size := arrow_string(strings, index, &rest)) < 0:
                return -1
            if size and row_has_marker(strings, state.program, rest, size):
                first = state.records.rows.count
                entry = Entry(rest.data, size, size, 0, 0, False, False)
                read_text(state, &entry)
                for row in range(first, state.records.rows.count):
                    row_at(state.records, row).places[AT_LINE] = index + shift
                if is_full(state, 1) or table_failed(state.records):
                    return index + 1
        index += 1
    return stop


cdef int64_t read_held_strings(
    Extraction *state, list buffers, int width, int64_t first, int64_t stop, int64_t shift
) except -1:
    cdef list held = [hold_json(b"" if buffer is None else buffer, 0, 0) for buffer in buffers]
    cdef HeldJson validity = held[0], places = held[1], data
    cdef Array table = no_items()
    cdef ArrowBytes one
    cdef ArrowStrings strings
    if not (
        width in (4, 8, ARROW_VIEW)
        and 0 <= first <= stop <= places.view.len // width - (width != ARROW_VIEW)
        and (buffers[0] is None or stop <= 8 * validity.view.len)
    ):
        raise ValueError("the column's buffers are too short")
    try:
        for data in held[2:]:
            one = ArrowBytes(data.data, data.view.len)
            add_item(&table, &one, sizeof(ArrowBytes))
        memset(&strings, 0, sizeof(ArrowStrings))
        strings.places, strings.width = places.data, width
        strings.buffers, strings.buffer_count = <const ArrowBytes *>table.items, table.count
        if buffers[0] is not None:
            strings.validity = validity.data
        with nogil:
            first = read_strings(state, &strings, first, stop, shift)
    finally:
        release(&table)
    if first < 0:
        raise ValueError("a row of the column lies outside its buffer")
    return first
