# Rows as the extractor leaves them: numbers, and cells that point into one heap of strings.
#
# A string is UTF-8 as far as its source was. A lone surrogate takes three bytes, and a byte that
# is invalid stands for the surrogate that Python's `surrogateescape` gives it.

# Where a string starts in the heap, after its length. 0 is null.
ctypedef uint32_t Cell

cdef struct Row:
    # A negative place is null.
    int64_t places[PLACE_COUNT]
    Cell cells[ROW_CELLS]
    uint32_t message
    uint32_t dropped

cdef struct About:
    Cell cells[MESSAGE_CELLS]

cdef struct Table:
    Array rows
    Array messages
    Array heap

cdef struct TableEnd:
    # How much a table held at some time.
    int64_t rows
    int64_t messages
    int64_t heap


cdef inline TableEnd end_of_table(const Table *table) noexcept nogil:
    return TableEnd(table.rows.count, table.messages.count, table.heap.count)


cdef inline void rewind_table(Table *table, TableEnd end) noexcept nogil:
    table.rows.count, table.messages.count, table.heap.count = end.rows, end.messages, end.heap


cdef inline Row *row_at(const Table *table, int64_t index) noexcept nogil:
    return <Row *>table.rows.items + index


cdef inline bint table_failed(const Table *table) noexcept nogil:
    return table.rows.failed or table.messages.failed or table.heap.failed


cdef inline void release_table(Table *table) noexcept nogil:
    release(&table.rows)
    release(&table.messages)
    release(&table.heap)


cdef inline int64_t number_in(const Row *row, int column) noexcept nogil:
    if column < PLACE_COUNT:
        return row.places[column]
    return row.message if column == COLUMN_MESSAGE else row.dropped


cdef inline Cell *cell_in(const Table *table, Row *row, int column) noexcept nogil:
    if column < FIRST_MESSAGE_CELL:
        return &row.cells[column - FIRST_ROW_CELL]
    return &(<About *>table.messages.items)[row.message].cells[column - FIRST_MESSAGE_CELL]


cdef inline const uint8_t *cell_data(const Array *heap, Cell cell) noexcept nogil:
    return <const uint8_t *>heap.items + cell


cdef inline int64_t cell_size(const Array *heap, Cell cell) noexcept nogil:
    cdef uint32_t size = 0
    if cell:
        memcpy(&size, heap.items + cell - 4, 4)
    return size


cdef inline uint8_t *room_in(Array *array, int64_t size) noexcept nogil:
    """Space for so many bytes after the last, or NULL."""
    if array.count + size < array.capacity or grow(array, array.count + size + 1, 1):
        return <uint8_t *>array.items + array.count
    return NULL


cdef inline uint8_t *start_cell(Array *heap, int64_t most) noexcept nogil:
    if heap.count + most + 4 >> 32:
        heap.failed = True
        return NULL
    cdef uint8_t *room = room_in(heap, most + 4)
    return room + 4 if room else NULL


cdef inline Cell end_cell(Array *heap, uint32_t size) noexcept nogil:
    memcpy(heap.items + heap.count, &size, 4)
    heap.count += 4 + size
    return heap.count - size


cdef Cell put(Array *heap, const uint8_t *data, int64_t size, bint escaped) noexcept nogil:
    cdef uint8_t *room = start_cell(heap, size)
    if room == NULL:
        return 0
    if escaped:
        size = rs_unescape(data, size, room)
    elif size:
        memcpy(room, data, size)
    return end_cell(heap, size)


cdef Cell put_str(Array *heap, str text) except 0:
    cdef bytes utf8 = text.encode("utf-8", "surrogatepass")
    cdef Cell cell = put(heap, utf8, len(utf8), False)
    if not cell:
        raise MemoryError
    return cell


cdef inline uint32_t take_code(const uint8_t **at, const uint8_t *end) noexcept nogil:
    """Pass one character."""
    cdef const uint8_t *data = at[0]
    cdef uint32_t code = data[0]
    cdef int index, size = 2 if code < 0xE0 else 3 if code < 0xF0 else 4
    at[0] += 1
    if code < 0x80:
        return code
    if not 0xC2 <= code <= 0xF4 or end - data < size:
        return 0xDC00 + data[0]
    code &= 0x7F >> size
    for index in range(1, size):
        if not is_continuation(data[index]):
            return 0xDC00 + data[0]
        code = code << 6 | data[index] & 0x3F
    if code < (0x80 if size == 2 else 0x800 if size == 3 else 0x10000) or code > 0x10FFFF:
        return 0xDC00 + data[0]
    at[0] = data + size
    return code


cdef str cell_str(const Array *heap, Cell cell):
    cdef const uint8_t *data = cell_data(heap, cell)
    cdef const uint8_t *end = data + cell_size(heap, cell)
    try:
        return PyUnicode_DecodeUTF8(<const char *>data, end - data, b"surrogatepass")
    except UnicodeDecodeError:
        pass
    cdef Array codes = no_items()
    cdef uint32_t code
    try:
        while data < end:
            code = take_code(&data, end)
            add_item(&codes, &code, 4)
        return PyUnicode_FromKindAndData(4, codes.items, codes.count)
    finally:
        release(&codes)
